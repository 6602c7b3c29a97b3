"""ONNX's data types as GE's, and casts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from onnx import TensorProto, helper

import esgen.ops as ops
from esgen.graph.arrays import data_type_of, numpy_dtype
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType

BOOL, INT32, INT64, FLOAT = DataType.DT_BOOL, DataType.DT_INT32, DataType.DT_INT64, DataType.DT_FLOAT
FLOATS = frozenset({DataType.DT_FLOAT16, DataType.DT_BF16, FLOAT, DataType.DT_DOUBLE})
UNSIGNED = frozenset({DataType.DT_UINT8, DataType.DT_UINT16, DataType.DT_UINT32, DataType.DT_UINT64})
INTEGERS = UNSIGNED | {DataType.DT_INT8, DataType.DT_INT16, INT32, INT64}
# Stands for the type of every other value: strings, sequences, maps, and the number types that GE lacks.
OTHER_TYPE = DataType.DT_VARIANT


@cache
def data_type(number: int) -> DataType:
    """GE's type for one of ONNX's."""
    try:
        return data_type_of(helper.tensor_dtype_to_np_dtype(number))
    except (KeyError, TypeError):
        name = TensorProto.DataType.Name(number) if number in TensorProto.DataType.values() else number
        raise NotImplementedError(f"the data type {name} is not supported") from None


def integer_range(element: DataType) -> tuple[int, int]:
    if element is DataType.DT_INT4:
        return -8, 7
    limits = np.iinfo(numpy_dtype(element))
    return limits.min, limits.max


def int32(values: int | Sequence[int]) -> np.typing.NDArray[np.int32]:
    """`atc`'s parser gives axes and other small constants this type."""
    return np.array(values, np.int32)


def cast(x: TensorHolder, data_type: DataType) -> TensorHolder:
    return x if x.data_type is data_type else ops.Cast(x, dst_type=data_type)
