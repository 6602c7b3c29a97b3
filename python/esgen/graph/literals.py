"""Python numbers and nested lists of them, as the bytes of a tensor. Needs no NumPy."""

from __future__ import annotations

import math
import struct
from array import array
from collections.abc import Sequence
from itertools import chain
from numbers import Complex, Integral, Real
from typing import Any

from esgen.graph.enums import DataType

_NESTS = (list, tuple, range)
_MAX_NESTING = 64
_MAX_ELEMENTS = 2**28
_INTEGER_CODES = {
    DataType.DT_INT8: "b",
    DataType.DT_INT16: "h",
    DataType.DT_INT32: "i",
    DataType.DT_INT64: "q",
    DataType.DT_UINT8: "B",
    DataType.DT_UINT16: "H",
    DataType.DT_UINT32: "I",
    DataType.DT_UINT64: "Q",
}
CODES = _INTEGER_CODES | {
    DataType.DT_BOOL: "?",
    DataType.DT_FLOAT16: "e",
    DataType.DT_FLOAT: "f",
    DataType.DT_DOUBLE: "d",
}


def flatten(value: object) -> tuple[Sequence[Any], list[int], set[type]]:
    """The elements of a rectangular nest of lists, its shape, and the types among the elements."""
    shape: list[int] = []
    first = value
    while isinstance(first, _NESTS):
        if len(shape) == _MAX_NESTING:
            raise ValueError(f"the list is nested more than {_MAX_NESTING} deep")
        shape.append(len(first))
        first = first[0] if first else None
    if math.prod(filter(None, shape)) > _MAX_ELEMENTS:
        raise ValueError(f"a list of shape {shape} is too long; pass an array")
    elements: Sequence[Any] = [value]
    for depth, size in enumerate(shape):
        if not all(isinstance(row, _NESTS) and len(row) == size for row in elements):
            raise ValueError(f"the nested list is not rectangular: its items differ at depth {depth}")
        elements = elements[0] if len(elements) == 1 else list(chain.from_iterable(elements))
    types = set(map(type, elements))
    if any(issubclass(each, _NESTS) for each in types):
        raise ValueError(f"the nested list is not rectangular: its items differ at depth {len(shape)}")
    return elements, shape, types


def operand_type(types: set[type]) -> DataType:
    if types == {bool}:
        return DataType.DT_BOOL
    return DataType.DT_INT64 if all(issubclass(each, Integral) for each in types) else DataType.DT_FLOAT


def pack(elements: Sequence[Any], types: set[type], data_type: DataType) -> bytes:
    """Floats are rounded to the type; a value that would wrap, overflow or lose its fraction is refused."""
    for each in types:
        is_complex = issubclass(each, Complex) and not issubclass(each, Real)  # NumPy's would pass as their real part.
        if is_complex or not hasattr(each, "__float__"):
            raise TypeError(f"expected real numbers, not {each.__name__}")
    try:
        if data_type in _INTEGER_CODES and not types <= {int, bool}:
            elements = [_whole(element) for element in elements]
        return struct.pack(f"={len(elements)}{CODES[data_type]}", *elements)
    except (struct.error, OverflowError, ValueError) as error:
        raise ValueError(f"a value does not fit {DataType(data_type).name}: {error}") from None


def as_float32(elements: Sequence[Any]) -> list[float]:
    """Rounded as C rounds them, so that what is too large becomes infinite."""
    return array("f", elements).tolist()


def _whole(number: Any) -> int:
    if int(number) != number:
        raise ValueError(f"{number} is not a whole number")
    return int(number)
