"""Tensors with data, and what else can stand for one."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

from esgen import _core
from esgen.graph import literals
from esgen.graph.enums import DataType, Format, Placement
from esgen.graph.tensor_desc import Shape, TensorDesc

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from esgen.graph.builder import TensorHolder


class SupportsArray(Protocol):
    """A NumPy array or scalar, or an esgen.Tensor."""

    def __array__(self) -> NDArray[Any]: ...


class SupportsDLPack(Protocol):
    """A tensor of PyTorch, JAX or another library, on the CPU."""

    def __dlpack__(self) -> object: ...


# In a list that is given to an operator, such as a shape, some items may be tensors of the graph.
TensorLike: TypeAlias = Union[int, float, SupportsArray, SupportsDLPack, Sequence["TensorLike | TensorHolder"]]  # noqa: UP007


class Tensor:
    """A descriptor and the elements' bytes. The bytes never change, so graphs share them instead of copying.

    `data` is an array or any DLPack tensor, which keeps its dtype and shape and is copied once; numbers, DT_FLOAT
    unless `data_type` says otherwise; or raw bytes. `file_path` names a file of raw bytes. With neither, the tensor is
    empty. `format` is FORMAT_ND by default, or that of `data` if it is a Tensor.
    """

    __slots__ = ("_native",)

    _native: _core.Tensor

    def __init__(
        self,
        data: TensorLike | bytes | bytearray | memoryview | None = None,
        file_path: str | os.PathLike[str] | None = None,
        data_type: DataType | None = None,
        format: Format | None = None,
        shape: Sequence[int] | None = None,
        placement: Placement = Placement.PLACEMENT_HOST,
    ) -> None:
        if placement != Placement.PLACEMENT_HOST:
            raise ValueError("an esgen Tensor lives on the host; a Session moves its inputs to the device")
        if data is not None and file_path is not None:
            raise ValueError("give data or file_path, not both")
        format = _format_for(data, format)
        if is_array(data):
            self._native = _from_array(data, data_type, format, shape)
            return
        data_type = DataType.DT_FLOAT if data_type is None else data_type
        dims = () if shape is None else shape
        if file_path is not None:
            self._native = _core.Tensor.read(os.fsencode(file_path), data_type, format, dims)
        elif isinstance(data, (bytes, bytearray, memoryview)):
            self._native = _from_bytes(data, data_type, format, dims)
        elif data is not None:
            self._native = _from_numbers(data, data_type, format, shape)
        elif len(dims) > 0:
            self._native = _from_bytes(b"", data_type, format, dims)
        elif (data_type, format) != (DataType.DT_FLOAT, Format.FORMAT_ND):
            self._native = _core.Tensor().with_desc(TensorDesc(dims, format, data_type)._native)
        else:
            self._native = _core.Tensor()

    @classmethod
    def _wrap(cls, native: _core.Tensor) -> Tensor:
        tensor = cls.__new__(cls)
        tensor._native = native
        return tensor

    def get_tensor_desc(self) -> TensorDesc:
        """A copy of the descriptor."""
        return TensorDesc._wrap(self._native.desc())

    @property
    def data_type(self) -> DataType:
        """The type of the elements."""
        return self.get_tensor_desc().data_type

    @property
    def format(self) -> Format:
        """The layout of the elements."""
        return self.get_tensor_desc().format

    @property
    def shape(self) -> Shape:
        """The sizes; empty for a scalar."""
        return self.get_tensor_desc().shape

    @property
    def placement(self) -> Placement:
        """Always the host."""
        return Placement.PLACEMENT_HOST

    @property
    def raw(self) -> memoryview:
        """The elements' bytes, for types that NumPy lacks."""
        return memoryview(self._native).toreadonly()

    @property
    def data(self) -> Any:
        """The elements as nested lists, or a number for a scalar."""
        return [] if self._is_empty() else self.numpy().tolist()

    def numpy(self) -> NDArray[Any]:
        """A read-only view of the elements."""
        from esgen.graph import arrays

        desc = self.get_tensor_desc()
        _check_size(self.raw.nbytes, desc.data_type, desc.shape)
        return arrays.read_from(self.raw, desc.data_type, desc.shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = self.numpy()
        if copy is False and dtype is not None and array.dtype != dtype:
            raise ValueError(f"the tensor cannot become {dtype} without a copy")
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def get_data_type(self) -> DataType:
        """The same as `data_type`."""
        return self.data_type

    def get_format(self) -> Format:
        """The same as `format`."""
        return self.format

    def get_shape(self) -> Shape:
        """The same as `shape`."""
        return self.shape

    def get_placement(self) -> Placement:
        """The same as `placement`."""
        return self.placement

    def get_data(self) -> Any:
        """The same as `data`."""
        return self.data

    def set_data_type(self, data_type: DataType) -> Tensor:
        """Reads the same bytes as another type of the same size; nothing is converted."""
        desc = self.get_tensor_desc().set_data_type(data_type)
        if not self._is_empty():
            _check_size(self.raw.nbytes, data_type, desc.shape)
        self._native = self._native.with_desc(desc._native)
        return self

    def set_format(self, format: Format) -> Tensor:
        """Relabels the layout; no element moves."""
        self._native = self._native.with_desc(self.get_tensor_desc().set_format(format)._native)
        return self

    def _is_empty(self) -> bool:
        return not self.raw and not self.shape

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tensor):
            return NotImplemented
        return (self.data_type, self.format, self.shape, self.raw) == (
            other.data_type,
            other.format,
            other.shape,
            other.raw,
        )

    def __reduce__(self) -> tuple[object, ...]:
        data = None if self._is_empty() else bytes(self.raw)
        return Tensor, (data, None, self.data_type, self.format, self.shape)

    def __repr__(self) -> str:
        return repr(self.get_tensor_desc()).replace("TensorDesc", "Tensor", 1)

    def __str__(self) -> str:
        try:
            return f"{self!r}\n{self.numpy()}"
        except (TypeError, ValueError):
            return f"{self!r} with {self.raw.nbytes} bytes"


def as_constant(
    value: object, data_type: DataType | None = None, format: Format | None = None, shape: Sequence[int] | None = None
) -> Tensor | None:
    """What `value` means as an operator's input, or None if it is nothing like a tensor.

    Arrays keep their dtype. Python numbers are DT_INT64, DT_FLOAT if any is a float, or DT_BOOL if all are bools.
    """
    if isinstance(value, Tensor) and data_type is None and format is None and shape is None:
        return value
    format = _format_for(value, format)
    if is_array(value):
        return Tensor._wrap(_from_array(value, data_type, format, shape))
    if isinstance(value, (int, float, list, tuple, range)):
        return Tensor._wrap(_from_numbers(value, data_type, format, shape))
    return None


def as_cann_constant(
    value: object, data_type: DataType | None = None, format: Format | None = None, shape: Sequence[int] | None = None
) -> Tensor | None:
    """`as_constant` by CANN's rules: a bool is an integer, NumPy's float64 is a float, and floats may overflow."""
    if isinstance(value, (int, float, list, tuple)):
        elements, nested_shape, types = literals.flatten(value)
        if all(issubclass(each, (int, float)) for each in types):
            if data_type is None:
                data_type = DataType.DT_FLOAT if any(issubclass(each, float) for each in types) else DataType.DT_INT64
            value = literals.as_float32(elements) if data_type == DataType.DT_FLOAT else elements
            shape = nested_shape if shape is None else shape
    return as_constant(value, data_type, format, shape)


def is_array(value: object) -> bool:
    """Whether `value` has a data type of its own, unlike Python's numbers and lists."""
    return hasattr(value, "__array__") or hasattr(value, "__dlpack__")


def _format_for(value: object, format: Format | None) -> Format:
    if format is not None:
        return format
    return value.format if isinstance(value, Tensor) else Format.FORMAT_ND


def _from_numbers(
    value: object, data_type: DataType | None, format: Format, shape: Sequence[int] | None
) -> _core.Tensor:
    elements, nested_shape, types = literals.flatten(value)
    if _needs_numpy(types, data_type):
        import numpy as np

        if any(hasattr(each, "mask") for each in types):
            _refuse_masks(elements)
        array = np.asarray(value)
        # NumPy joins uint64 and signed integers as doubles, which round; Python's integers do not.
        rounded = array.dtype.kind == "f" and all(np.asarray(each).dtype.kind in "iub" for each in elements)
        if not rounded or (data_type is not None and data_type not in literals.CODES):
            return _from_array(array, data_type, format, shape)
        elements = [number for each in elements for number in np.ravel(each).tolist()]
        nested_shape, types = list(array.shape), {int}
    data_type = literals.operand_type(types) if data_type is None else data_type
    shape = nested_shape if shape is None else shape
    _check_count(len(elements), data_type, shape)
    return _from_bytes(literals.pack(elements, types, data_type), data_type, format, shape)


def _needs_numpy(types: set[type], data_type: DataType | None) -> bool:
    """For a list of arrays, a list of NumPy scalars that keep their dtype, or a type that `struct` cannot pack."""
    from_numpy = [each for each in types if hasattr(each, "__array__")]
    if any(hasattr(each, "__len__") for each in from_numpy):
        return True
    return 0 < len(from_numpy) == len(types) if data_type is None else data_type not in literals.CODES


def _from_array(value: Any, data_type: DataType | None, format: Format, shape: Sequence[int] | None) -> _core.Tensor:
    from esgen.graph import arrays

    _refuse_masks([value])
    array = arrays.as_array(value)
    own_type = arrays.data_type_of(array.dtype)
    data_type = own_type if data_type is None else data_type
    shape = array.shape if shape is None else shape
    _check_count(array.size, data_type, shape)
    native = _core.Tensor.allocate(data_type, format, shape)
    arrays.copy_into(memoryview(native), array, data_type)
    return native


def _refuse_masks(arrays: Sequence[Any]) -> None:
    import numpy as np

    if any(hasattr(array, "mask") and np.ma.is_masked(array) for array in arrays):
        raise ValueError("a tensor cannot keep an array's mask; use filled()")


def _from_bytes(
    data: bytes | bytearray | memoryview, data_type: DataType, format: Format, shape: Sequence[int]
) -> _core.Tensor:
    view = memoryview(data)
    _check_size(view.nbytes, data_type, shape)
    native = _core.Tensor.allocate(data_type, format, shape)
    if view.nbytes:
        memoryview(native)[:] = view.cast("B") if view.c_contiguous else view.tobytes()
    return native


def _check_count(count: int, data_type: DataType, shape: Sequence[int]) -> None:
    _core.byte_size(data_type, shape)
    if count != math.prod(shape):
        raise ValueError(f"shape {list(shape)} has {math.prod(shape)} elements, but {count} were given")


def _check_size(size: int, data_type: DataType, shape: Sequence[int]) -> None:
    needed = _core.byte_size(data_type, shape)
    if size != needed:
        raise ValueError(f"{DataType(data_type).name} of shape {list(shape)} needs {needed} bytes, not {size}")


_core.use_tensor_class(Tensor._wrap, as_constant, as_cann_constant)
