"""`ge.graph.tensor`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import esgen
from esgen import DataType, Format, Placement
from esgen.ge._look_alike import LookAlike, Uncopyable
from esgen.ge.error import as_ge_error
from esgen.graph import literals

_TYPES_FOR_NUMBERS = literals.CODES.keys() - {DataType.DT_BOOL, DataType.DT_DOUBLE}
_HALF_OVERFLOW = 65520.0  # Halfway from the largest float16 to the next power of two.
_HALF_LEAST, _HALF_LEAST_NORMAL = 2.0**-24, 2.0**-14


class Tensor(Uncopyable, esgen.Tensor, metaclass=LookAlike):
    """Takes the lists that CANN's takes, and rounds their floats as it does."""

    __slots__ = ()

    def __init__(
        self,
        data: list[Any] | None = None,
        file_path: str | None = None,
        data_type: DataType = DataType.DT_FLOAT,
        format: Format = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
        placement: Placement = Placement.PLACEMENT_HOST,
    ) -> None:
        if not isinstance(placement, Placement):
            raise TypeError(f"parameter 'placement' must be a Placement, not {type(placement).__name__}")
        if data is None or file_path is not None:
            with as_ge_error("CreateTensor"):
                super().__init__(data, file_path, data_type, format, shape, placement)
            return
        if not isinstance(data, list):
            raise TypeError(f"CANN's Tensor takes a list, not {type(data).__name__}; esgen.Tensor takes more")
        elements, nested_shape, types = literals.flatten(data)
        if elements and data_type not in _TYPES_FOR_NUMBERS and (data_type, types) != (DataType.DT_BOOL, {bool}):
            raise RuntimeError(f"CANN's Tensor cannot make {DataType(data_type).name} of this list; esgen.Tensor can")
        if data_type in (DataType.DT_FLOAT, DataType.DT_FLOAT16):
            elements = literals.as_float32(elements)
        if data_type == DataType.DT_FLOAT16:
            elements = list(map(_within_half, elements))
        super().__init__(elements, None, data_type, format, nested_shape if shape is None else shape, placement)

    def to_host(self) -> NoReturn:
        """Raises, as CANN's does for a tensor that is on the host."""
        raise ValueError("the tensor is on the host already")

    def to_device(self) -> NoReturn:
        """Raises: a Session moves its inputs to the device."""
        raise RuntimeError("ESGen has no tensors on the device; a Session moves its inputs there")


def _within_half(number: float) -> float:
    """CANN overflows to infinity. It gives zero below the least float16, and for what rounds up to the least normal."""
    size = abs(number)
    if size >= _HALF_OVERFLOW:
        return math.copysign(math.inf, number)
    if size < _HALF_LEAST or 0 < _HALF_LEAST_NORMAL - size <= _HALF_LEAST / 2:
        return math.copysign(0.0, number)
    return number
