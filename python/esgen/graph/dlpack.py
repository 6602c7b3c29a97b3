"""Views another library's tensor as a NumPy array, also where NumPy's own reader refuses its data type."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.graph.enums import DataType

_CPU = 1
_UNSIGNED = 1
_BEYOND_NUMPY = {
    (4, 16): DataType.DT_BF16,
    (10, 8): DataType.DT_FLOAT8_E4M3FN,
    (12, 8): DataType.DT_FLOAT8_E5M2,
    (14, 8): DataType.DT_FLOAT8_E8M0,
}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Header(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
    )


class _VersionedHeader(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("owner", ctypes.c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("tensor", _Header),
    )


class _AsUnsigned:
    """Relabels elements that NumPy lacks as unsigned integers, which leaves strides and ownership to NumPy."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.data_type: DataType | None = None

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        name = _capsule_name(capsule)
        address = _capsule_pointer(capsule, name)
        if name == b"dltensor":
            self._relabel(_Header.from_address(address))
        elif name == b"dltensor_versioned" and (versioned := _VersionedHeader.from_address(address)).major == 1:
            self._relabel(versioned.tensor)
        return capsule

    def _relabel(self, header: _Header) -> None:
        self.data_type = _BEYOND_NUMPY.get((header.code, header.bits))
        if self.data_type is not None:
            header.code = _UNSIGNED


def is_on_cpu(tensor: Any) -> bool:
    """Whether a DLPack tensor is in the host's memory."""
    return bool(tensor.__dlpack_device__()[0] == _CPU)


def view(tensor: Any) -> tuple[NDArray[Any], DataType | None]:
    """The elements, uncopied. With a data type, the array holds their bits as unsigned integers."""
    if hasattr(tensor, "resolve_neg"):  # PyTorch keeps gradients and lazy signs beside the elements.
        tensor = tensor.detach().resolve_conj().resolve_neg()
    source = _AsUnsigned(tensor)
    return np.from_dlpack(source), source.data_type
