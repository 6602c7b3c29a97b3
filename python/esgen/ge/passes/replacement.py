"""`ge.passes.replacement`."""

from esgen.passes import create_replacement
