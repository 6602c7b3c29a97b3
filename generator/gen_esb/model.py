"""What a prototype says, in terms that know no source format and no target language."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from gen_esb.diagnostics import Location


class PortKind(Enum):
    REQUIRED = "required"
    OPTIONAL = "optional"
    DYNAMIC = "dynamic"


class AttrType(Enum):
    """The attribute types that all three languages can carry; the values are REG_OP's spellings."""

    INT = "Int"
    FLOAT = "Float"
    BOOL = "Bool"
    STRING = "String"
    TYPE = "Type"
    TENSOR = "Tensor"
    LIST_INT = "ListInt"
    LIST_FLOAT = "ListFloat"
    LIST_BOOL = "ListBool"
    LIST_TYPE = "ListType"
    LIST_STRING = "ListString"
    LIST_LIST_INT = "ListListInt"


# A float is already rounded to 32 bits, a data type is its name ("DT_FLOAT"), and a list is a tuple.
AttrValue = int | float | bool | str | tuple["AttrValue", ...]


@dataclass(frozen=True, slots=True)
class Port:
    name: str
    kind: PortKind
    dtype: str = ""  # Opaque text: REG_OP never compiles it, so real headers put anything here.


@dataclass(frozen=True, slots=True)
class Attr:
    name: str
    type: AttrType
    required: bool
    default: AttrValue | None = None  # None when required, and for the empty tensor.


@dataclass(frozen=True, slots=True)
class Subgraph:
    name: str
    dynamic: bool


@dataclass(frozen=True, slots=True)
class Operator:
    """Two operators are equal when a history registry could not tell them apart."""

    name: str
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    attrs: tuple[Attr, ...] = ()
    subgraphs: tuple[Subgraph, ...] = ()
    type_symbols: tuple[tuple[str, str], ...] = field(default=(), compare=False)  # DATATYPE(symbol, types)
    doc: str = field(default="", compare=False)  # The comment's text, without its markers.
    location: Location | None = field(default=None, compare=False)
