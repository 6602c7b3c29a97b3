"""What is known of a tensor apart from its elements."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence

from esgen import _core
from esgen.graph.attributes import HasAttrs
from esgen.graph.enums import DataType, Format, Placement, decode_data_type, decode_format

_fields = operator.attrgetter(
    *("data_type", "format", "origin_format", "name", "placement"),
    *("shape", "origin_shape", "origin_symbol_shape", "shape_range"),
)


class Shape(list[int]):
    """Sizes, where -1 is an unknown size and [-2] an unknown rank."""

    def __init__(self, dims: Iterable[int] | None = None) -> None:
        super().__init__(() if dims is None else map(operator.index, dims))

    def is_unknown_shape(self) -> bool:
        """Whether a size or the rank is unknown."""
        return any(size < 0 for size in self)

    def get_shape_size(self) -> int:
        """The number of elements, or -1 if unknown. As in GE, it is 0 for a scalar."""
        if self.is_unknown_shape():
            return -1
        return math.prod(self) if self else 0


class TensorDesc(HasAttrs):
    """A tensor's type, layout and shape. A node gives out copies: write one back with `update_output_desc`."""

    __slots__ = ("_native",)

    _native: _core.Desc

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        format: Format = Format.FORMAT_ND,
        data_type: DataType = DataType.DT_FLOAT,
    ) -> None:
        self._native = _core.Desc()
        self.set_format(format)
        if shape is not None:
            self.set_shape(shape)
        if shape is not None or data_type is not DataType.DT_FLOAT:  # Otherwise it stays unknown.
            self.set_data_type(data_type)

    @classmethod
    def _wrap(cls, native: _core.Desc) -> TensorDesc:
        desc = cls.__new__(cls)
        desc._native = native
        return desc

    @property
    def data_type(self) -> DataType:
        """The type of the elements."""
        return decode_data_type(self._native.data_type)

    @property
    def format(self) -> Format:
        """The layout in memory."""
        return decode_format(self._native.format)

    @property
    def origin_format(self) -> Format:
        """The layout as the model gave it, before any change by the engine."""
        return decode_format(self._native.origin_format)

    @property
    def shape(self) -> Shape:
        """The sizes in memory."""
        return Shape(self._native.shape)

    @property
    def origin_shape(self) -> Shape:
        """The sizes as the model gave them."""
        return Shape(self._native.origin_shape)

    @property
    def origin_symbol_shape(self) -> list[str]:
        """The sizes as expressions; empty if none were given."""
        return list(self._native.origin_symbol_shape)

    @property
    def has_origin_format(self) -> bool:
        """Whether `origin_format` was set."""
        return self._native.has_origin_format

    @property
    def has_origin_shape(self) -> bool:
        """Whether `origin_shape` was set."""
        return self._native.has_origin_shape

    @property
    def shape_range(self) -> list[tuple[int, ...]]:
        """The lowest and the highest size of each dimension, where -1 sets no limit."""
        return list(map(tuple, self._native.shape_range))

    @property
    def name(self) -> str:
        """The tensor's own name, usually empty."""
        return self._native.name

    @property
    def placement(self) -> Placement:
        """Host or device."""
        return Placement.PLACEMENT_DEVICE if self._native.placement == 1 else Placement.PLACEMENT_HOST

    def get_data_type(self) -> DataType:
        """The same as `data_type`."""
        return self.data_type

    def get_format(self) -> Format:
        """The same as `format`."""
        return self.format

    def get_origin_format(self) -> Format:
        """The same as `origin_format`."""
        return self.origin_format

    def get_shape(self) -> Shape:
        """The same as `shape`."""
        return self.shape

    def get_origin_shape(self) -> Shape:
        """The same as `origin_shape`."""
        return self.origin_shape

    def set_data_type(self, data_type: DataType) -> TensorDesc:
        """Sets `data_type`, and returns this descriptor."""
        self._native.data_type = data_type
        return self

    def set_format(self, format: Format) -> TensorDesc:
        """Sets `format`, and returns this descriptor."""
        self._native.format = format
        return self

    def set_origin_format(self, format: Format) -> TensorDesc:
        """Sets `origin_format`, and returns this descriptor."""
        self._native.origin_format = format
        return self

    def set_shape(self, shape: Sequence[int]) -> TensorDesc:
        """Sets `shape`, and returns this descriptor."""
        self._native.shape = shape
        return self

    def set_origin_shape(self, shape: Sequence[int]) -> TensorDesc:
        """Sets `origin_shape`, and returns this descriptor."""
        self._native.origin_shape = shape
        return self

    def set_origin_symbol_shape(self, shape: Sequence[str]) -> TensorDesc:
        """Sets `origin_symbol_shape`, and returns this descriptor."""
        self._native.origin_symbol_shape = shape
        return self

    def set_shape_range(self, ranges: Sequence[Sequence[int]]) -> TensorDesc:
        """Sets `shape_range`, and returns this descriptor."""
        if any(len(pair) != 2 for pair in ranges):
            raise ValueError("a shape range has a (lowest, highest) pair for each dimension")
        self._native.shape_range = ranges
        return self

    def set_name(self, name: str) -> TensorDesc:
        """Sets `name`, and returns this descriptor."""
        self._native.name = name
        return self

    def set_placement(self, placement: Placement) -> TensorDesc:
        """Sets `placement`, and returns this descriptor."""
        self._native.placement = Placement(placement)
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TensorDesc):
            return NotImplemented
        types = self.attr_types
        same_fields = _fields(self._native) == _fields(other._native)
        return same_fields and types == other.attr_types and (not types or self.attrs == other.attrs)

    def __copy__(self) -> TensorDesc:
        return TensorDesc._wrap(_core.Desc(self._native))

    def __deepcopy__(self, memo: object) -> TensorDesc:
        return self.__copy__()

    def __repr__(self) -> str:
        data_type, format = (getattr(value, "name", value) for value in (self.data_type, self.format))
        return f"TensorDesc(shape={self.shape}, format={format}, data_type={data_type})"
