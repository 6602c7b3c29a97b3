"""The numbers that C, C++ and Python agree on. `gen_esb.emit.enums` writes their copies, and those of `dtypes`."""

from __future__ import annotations

from typing import NamedTuple

from gen_esb.schema.attr_types import FORMS
from gen_esb.schema.model import PortKind


class ValueType(NamedTuple):
    """A member of GE's AttrValueType."""

    name: str
    number: int


VALUE_TYPES = {
    attr_type: ValueType(f"VT_{attr_type.name.replace('TYPE', 'DATA_TYPE')}", forms.number)
    for attr_type, forms in FORMS.items()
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
