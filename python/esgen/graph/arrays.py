"""NumPy arrays as the elements of tensors."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
# Its 4-bit and 6-bit types are left out: ml_dtypes gives each element a byte, while GE packs them.
_ML_DTYPES_NAMES = {
    DataType.DT_BF16: "bfloat16",
    DataType.DT_FLOAT8_E5M2: "float8_e5m2",
    DataType.DT_FLOAT8_E4M3FN: "float8_e4m3fn",
    DataType.DT_FLOAT8_E8M0: "float8_e8m0fnu",
}
_DATA_TYPES = {name: data_type for data_type, name in (_NUMPY_NAMES | _ML_DTYPES_NAMES).items()}


def data_type_of(dtype: np.dtype[Any]) -> DataType:
    """The DataType of a NumPy dtype of either byte order."""
    try:
        return _DATA_TYPES[dtype.name]
    except KeyError:
        raise TypeError(f"GE has no data type for NumPy's {dtype}") from None


def numpy_dtype(data_type: DataType) -> np.dtype[Any]:
    """The NumPy dtype of a DataType; bfloat16 and the 8-bit floats need the ml_dtypes package."""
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


def copy_into(memory: memoryview, array: NDArray[Any], data_type: DataType) -> None:
    """One pass settles strides and byte order. A conversion may round floats, but must lose nothing else."""
    target = np.frombuffer(memory, numpy_dtype(data_type)).reshape(array.shape)
    if target.dtype.name == array.dtype.name:
        np.copyto(target, array)
        return
    if array.dtype.kind == "c" and target.dtype.kind != "c":
        raise ValueError(f"complex values do not fit {DataType(data_type).name}")
    with np.errstate(all="ignore"):
        np.copyto(target, array, casting="unsafe")
    if target.dtype.kind in "iu":
        lost = target != array
    else:  # Some 8-bit floats have no infinity, and turn it into NaN.
        lost = ~np.isfinite(target) & (np.isfinite(array) | (np.isnan(target) != np.isnan(array)))
    if np.any(lost):
        raise ValueError(f"a value does not fit {DataType(data_type).name}")
