"""`ge.graph.types`."""

from esgen import AttrValueType, DataType, Format, Placement
