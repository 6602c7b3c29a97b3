"""What a prototype says, in terms that know no source format and no target language."""

from __future__ import annotations

import json
import math
import struct
from dataclasses import dataclass, field
from enum import Enum

from gen_esb.diagnostics import Location


class PortKind(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and tables by kind and type are everywhere.

    REQUIRED = "required"
    OPTIONAL = "optional"
    DYNAMIC = "dynamic"


class AttrType(Enum):
    """The attribute types that all three languages can carry; the values are REG_OP's spellings."""

    __hash__ = object.__hash__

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

ELEMENT_TYPES = {each: AttrType(each.value.removeprefix("List")) for each in AttrType if each.value.startswith("List")}


def to_float32(value: float) -> float:
    """The nearest 32-bit value. Every NaN becomes the one `math.nan`, which lets operators compare equal."""
    try:
        rounded: float = struct.unpack("<f", struct.pack("<f", float(value)))[0]
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    return math.nan if math.isnan(rounded) else rounded


@dataclass(frozen=True, slots=True)
class Port:
    name: str
    kind: PortKind
    dtype: str = ""  # Opaque text: REG_OP never compiles it, so real headers put anything here.
    on_host: bool = field(default=False, compare=False)  # An OpDef marks it as a scalar, or as value-dependent.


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
    rule: str = field(default="", compare=False)  # The compiled program that infers its outputs, in ASCII.
    rule_file: str = field(default="", compare=False)  # Where the user wrote that rule; empty for ESGen's own.


def format_default(attr: Attr) -> str:
    """An optional attribute's default as REG_OP would spell it."""
    return "Tensor()" if attr.default is None else _format_value(attr.default, attr.type)


def _format_value(value: AttrValue, attr_type: AttrType) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(_format_value(item, ELEMENT_TYPES[attr_type]) for item in value) + "}"
    if isinstance(value, float):
        return shortest_float32(value).replace("inf", "INFINITY").replace("nan", "NAN")
    return str(value) if attr_type is AttrType.TYPE else json.dumps(value, ensure_ascii=False)


def shortest_float32(value: float) -> str:
    """The shortest decimal that rounds to this 32-bit value, in Python's spelling."""
    # Six digits give back any shorter decimal, except among the subnormal numbers.
    for digits in range(6 if abs(value) > 1e-37 else 1, 10):
        if to_float32(candidate := float(f"{value:.{digits}g}")) == value:
            return repr(candidate)
    return repr(value)
