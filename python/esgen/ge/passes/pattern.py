"""`ge.passes.pattern`."""

from esgen.passes import NodeIo, Pattern, PatternInputs, create_pattern, pattern
