"""NumPy arrays as the elements of tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.graph import dlpack
from esgen.graph.enums import DataType

_NUMPY_NAMES = {
    DataType.DT_BOOL: "bool",
    DataType.DT_INT8: "int8",
    DataType.DT_INT16: "int16",
    DataType.DT_INT32: "int32",
    DataType.DT_INT64: "int64",
    DataType.DT_UINT8: "uint8",
    DataType.DT_UINT16: "uint16",
    DataType.DT_UINT32: "uint32",
    DataType.DT_UINT64: "uint64",
    DataType.DT_FLOAT16: "float16",
    DataType.DT_FLOAT: "float32",
    DataType.DT_DOUBLE: "float64",
    DataType.DT_COMPLEX64: "complex64",
    DataType.DT_COMPLEX128: "complex128",
}
_ML_DTYPES_NAMES = {
    DataType.DT_BF16: "bfloat16",
    DataType.DT_FLOAT8_E5M2: "float8_e5m2",
    DataType.DT_FLOAT8_E4M3FN: "float8_e4m3fn",
    DataType.DT_FLOAT8_E8M0: "float8_e8m0fnu",
    DataType.DT_INT4: "int4",  # ml_dtypes gives each element a byte; GE packs two in one, the first in the low bits.
}
_DATA_TYPES = {name: data_type for data_type, name in (_NUMPY_NAMES | _ML_DTYPES_NAMES).items()}


def data_type_of(dtype: np.dtype[Any]) -> DataType:
    """The DataType of a NumPy dtype of either byte order."""
    try:
        return _DATA_TYPES[dtype.name]
    except KeyError:
        raise TypeError(f"GE has no data type for NumPy's {dtype}") from None


def numpy_dtype(data_type: DataType) -> np.dtype[Any]:
    """The NumPy dtype of a DataType; bfloat16, int4 and the 8-bit floats need the ml_dtypes package."""
    if data_type in _NUMPY_NAMES:
        return np.dtype(_NUMPY_NAMES[data_type])
    if data_type not in _ML_DTYPES_NAMES:
        raise TypeError(f"NumPy has no dtype for {getattr(data_type, 'name', data_type)}; use the tensor's raw bytes")
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError(f"NumPy needs the ml_dtypes package for {data_type.name}: pip install ml_dtypes") from None
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _ML_DTYPES_NAMES[data_type]))
    return dtype


def as_array(value: Any) -> NDArray[Any]:
    """A view, where there can be one, of anything with `__dlpack__` or `__array__`."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if not dlpack.is_on_cpu(value):
        if not hasattr(value, "__array__"):
            raise TypeError(f"the {type(value).__name__} is on a device; move it to the CPU first")
        return np.asarray(value)
    array, data_type = dlpack.view(value)
    return array if data_type is None else array.view(numpy_dtype(data_type))


def read_from(memory: memoryview, data_type: DataType, shape: Sequence[int]) -> NDArray[Any]:
    """A view of the elements in `memory`; for DT_INT4, an unpacked copy."""
    dtype = numpy_dtype(data_type)
    if data_type != DataType.DT_INT4:
        return np.frombuffer(memory, dtype).reshape(shape)
    pairs = np.frombuffer(memory, np.uint8)
    elements = np.stack([pairs & 15, pairs >> 4], axis=-1).reshape(-1)[: math.prod(shape)]
    elements.flags.writeable = False
    return elements.view(dtype).reshape(shape)


def copy_into(memory: memoryview, array: NDArray[Any], data_type: DataType) -> None:
    """Copies in one pass, for any strides and byte order. A conversion may round floats, but must lose nothing else."""
    if data_type != DataType.DT_INT4:
        _convert(read_from(memory, data_type, array.shape), array, data_type)
        return
    nibbles = np.zeros(2 * memory.nbytes, np.uint8)
    _convert(nibbles[: array.size].view(numpy_dtype(data_type)).reshape(array.shape), array, data_type)
    np.bitwise_or(nibbles[::2] & 15, nibbles[1::2] << 4, out=np.frombuffer(memory, np.uint8))


def _convert(target: NDArray[Any], array: NDArray[Any], data_type: DataType) -> None:
    widens = data_type in (DataType.DT_FLOAT, DataType.DT_DOUBLE) and np.can_cast(array.dtype, target.dtype)
    if widens or target.dtype.name == array.dtype.name:
        np.copyto(target, array)
        return
    if array.dtype.kind == "c" and target.dtype.kind != "c":
        raise ValueError(f"complex values do not fit {DataType(data_type).name}")
    with np.errstate(all="ignore"):
        np.copyto(target, array, casting="unsafe")
    if target.dtype.kind in "iu":
        lost = target != array
    elif data_type == DataType.DT_INT4:
        lost = target.astype(np.int8) != array
    else:  # Some 8-bit floats have no infinity, and turn it into NaN.
        lost = ~np.isfinite(target) & (np.isfinite(array) | (np.isnan(target) != np.isnan(array)))
    if np.any(lost):
        raise ValueError(f"a value does not fit {DataType(data_type).name}")
