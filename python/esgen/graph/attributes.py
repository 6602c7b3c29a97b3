"""The attributes of graphs, nodes and tensor descriptors."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

from esgen import _core
from esgen.graph.enums import AttrValueType, DataType
from esgen.graph.errors import AttrTypeError, GraphError

_VALUE_TYPES = {int(member): member for member in AttrValueType}
_LIST_TYPES = {
    AttrValueType.VT_INT: AttrValueType.VT_LIST_INT,
    AttrValueType.VT_FLOAT: AttrValueType.VT_LIST_FLOAT,
    AttrValueType.VT_BOOL: AttrValueType.VT_LIST_BOOL,
    AttrValueType.VT_DATA_TYPE: AttrValueType.VT_LIST_DATA_TYPE,
    AttrValueType.VT_STRING: AttrValueType.VT_LIST_STRING,
    AttrValueType.VT_LIST_INT: AttrValueType.VT_LIST_LIST_INT,
}
# In this order: a bool and a DataType are integers too, and an integer is a real.
_SCALAR_TYPES: tuple[tuple[type, AttrValueType], ...] = (
    (str, AttrValueType.VT_STRING),
    (bool, AttrValueType.VT_BOOL),
    (DataType, AttrValueType.VT_DATA_TYPE),
    (Integral, AttrValueType.VT_INT),
    (Real, AttrValueType.VT_FLOAT),
)


class HasAttrs:
    """What graphs, nodes and descriptors have in common."""

    __slots__ = ()

    _native: Any

    @property
    def attrs(self) -> dict[str, Any]:
        """A copy of the stored attributes. An operator's attribute that equals its default is not stored."""
        values: dict[str, Any] = self._native.attrs.values()
        return values

    @property
    def attr_types(self) -> dict[str, AttrValueType]:
        """The type of each stored attribute, which an empty list would not tell."""
        return {name: _VALUE_TYPES[number] for name, number in self._native.attrs.types().items()}

    @property
    def encoded_attrs(self) -> dict[str, bytes]:
        """The attributes of kinds that only a file can hold, as it encodes them. `attrs` has None for these."""
        encoded: dict[str, bytes] = self._native.attrs.encoded()
        return encoded

    def has_attr(self, attr_name: str) -> bool:
        """Whether the attribute is stored."""
        return self._native.attrs.find(attr_name) is not None

    def get_attr(self, key: str) -> Any:
        """A stored attribute. Raises GraphError if there is none."""
        found = self._native.attrs.find(key)
        if found is None:
            raise GraphError(f"{self!r} has no attribute {key!r}")
        return found[0]

    def set_attr(self, key: str, value: object, value_type: AttrValueType | None = None) -> None:
        """Without `value_type` the value tells its type, which an empty list cannot."""
        self._native.attrs.set(key, type_number(key, value, value_type), value)


def type_number(name: str, value: object, value_type: AttrValueType | None = None) -> int:
    """The type under which `value` is stored."""
    if value_type is None:
        value_type = _infer(value)
        if value_type is AttrValueType.VT_NONE:
            raise AttrTypeError(f"attribute {name!r} cannot hold {_describe(value)}")
    if not value_type or value_type not in _VALUE_TYPES.values():
        raise ValueError(f"attribute {name!r} cannot be set as {value_type!r}")
    return int(value_type)


def _infer(value: Any, depth: int = 0) -> AttrValueType:
    if hasattr(value, "tolist"):  # NumPy
        value = value.tolist()
    if isinstance(getattr(value, "_native", None), _core.Tensor):
        return AttrValueType.VT_TENSOR
    if not isinstance(value, (list, tuple, range)) or depth == 2:
        return next((found for kind, found in _SCALAR_TYPES if isinstance(value, kind)), AttrValueType.VT_NONE)
    if isinstance(value, range) or (depth == 1 and not value):
        return AttrValueType.VT_LIST_INT
    types = {_infer(item, depth + 1) for item in value}
    if types == {AttrValueType.VT_INT, AttrValueType.VT_FLOAT}:
        return AttrValueType.VT_LIST_FLOAT
    return _LIST_TYPES.get(types.pop(), AttrValueType.VT_NONE) if len(types) == 1 else AttrValueType.VT_NONE


def _describe(value: object) -> str:
    if not isinstance(value, (list, tuple)):
        return f"a {type(value).__name__}"
    if not value:
        return "an empty list without a value_type"
    return "a list of " + " and ".join(sorted({type(item).__name__ for item in value}))
