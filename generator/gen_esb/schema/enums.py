"""The numbers that C, C++ and Python agree on. `gen_esb.emit.enums` writes their copies, and those of `dtypes`."""

from __future__ import annotations

from typing import NamedTuple

from gen_esb.schema.model import AttrType, PortKind


class ValueType(NamedTuple):
    """A member of GE's AttrValueType."""

    name: str
    number: int


VALUE_TYPES = {
    AttrType.STRING: ValueType("VT_STRING", 1),
    AttrType.FLOAT: ValueType("VT_FLOAT", 2),
    AttrType.BOOL: ValueType("VT_BOOL", 3),
    AttrType.INT: ValueType("VT_INT", 4),
    AttrType.TENSOR: ValueType("VT_TENSOR", 6),
    AttrType.LIST_LIST_INT: ValueType("VT_LIST_LIST_INT", 10),
    AttrType.TYPE: ValueType("VT_DATA_TYPE", 11),
    AttrType.LIST_STRING: ValueType("VT_LIST_STRING", 1001),
    AttrType.LIST_FLOAT: ValueType("VT_LIST_FLOAT", 1002),
    AttrType.LIST_BOOL: ValueType("VT_LIST_BOOL", 1003),
    AttrType.LIST_INT: ValueType("VT_LIST_INT", 1004),
    AttrType.LIST_TYPE: ValueType("VT_LIST_DATA_TYPE", 1011),
}

PORT_KINDS = {PortKind.REQUIRED: 0, PortKind.OPTIONAL: 1, PortKind.DYNAMIC: 2}

# Some Int attributes only repeat the size of the operator's dynamic inputs, or of its dynamic output.
ATTR_ROLES = {"PLAIN": 0, "COUNTS_INPUTS": 1, "COUNTS_OUTPUTS": 2}

# The node types that are a graph's inputs. GE's graph library spells the last one AnnData, and its builder AnyData.
INPUT_TYPES = {
    "DATA": "Data",
    "REF_DATA": "RefData",
    "AIPP_DATA": "AippData",
    "ANN_DATA": "AnnData",
    "ANY_DATA": "AnyData",
}
