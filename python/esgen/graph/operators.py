"""Python's operators on tensors, as in NumPy. `+ - * /` are native, in csrc/python/core/call.cpp."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from esgen import _core
from esgen.graph.builtin import operator
from esgen.graph.enums import DataType
from esgen.graph.errors import GraphError
from esgen.graph.indexing import index
from esgen.graph.results import refuse_as_tensor
from esgen.graph.tensor import as_constant, is_array
from esgen.graph.tensor_info import Inferred

if TYPE_CHECKING:
    from esgen.graph.builder import TensorHolder
    from esgen.graph.tensor import TensorLike

    Operand: TypeAlias = TensorHolder | TensorLike

_INDEX_TYPES = (DataType.DT_INT32, DataType.DT_INT64)


def _method(name: str, *, reflected: bool = False) -> Callable[[Any, Operand], TensorHolder]:
    def method(self: Any, other: Operand) -> TensorHolder:
        return operator(name)(other, self) if reflected else operator(name)(self, other)

    method.__doc__ = f"Adds a {name} node."
    return method


def _bitwise(symbol: str, for_bool: str, for_integers: str) -> Callable[..., TensorHolder]:
    def method(*operands: Any) -> TensorHolder:
        types = {operand.data_type for operand in operands if isinstance(operand, Inferred)} - {None}
        if not types:
            raise GraphError(
                f"'{symbol}' is {for_bool} for bool and {for_integers} for integers, but the tensor's type is unknown: "
                "declare it, or call one of the two"
            )
        return operator(for_bool if DataType.DT_BOOL in types else for_integers)(*operands)

    method.__doc__ = f"Adds a {for_bool} node for bool, and a {for_integers} node for integers."
    return method


class Operators(Inferred):
    """What a TensorHolder can do beyond `+ - * /`."""

    __slots__ = ()
    __array_ufunc__ = None  # So that NumPy leaves `array + holder` to the holder.
    __iter__ = None  # Or Python would index without end.
    __hash__ = object.__hash__

    __pow__, __rpow__ = _method("Pow"), _method("Pow", reflected=True)
    __floordiv__, __rfloordiv__ = _method("FloorDiv"), _method("FloorDiv", reflected=True)
    __mod__, __rmod__ = _method("FloorMod"), _method("FloorMod", reflected=True)
    __lt__, __le__ = _method("Less"), _method("LessEqual")
    __gt__, __ge__ = _method("Greater"), _method("GreaterEqual")
    __and__ = __rand__ = _bitwise("&", "LogicalAnd", "BitwiseAnd")
    __or__ = __ror__ = _bitwise("|", "LogicalOr", "BitwiseOr")
    __xor__ = __rxor__ = _bitwise("^", "NotEqual", "BitwiseXor")
    __invert__ = _bitwise("~", "LogicalNot", "Invert")

    def __neg__(self) -> TensorHolder:
        return operator("Neg")(self)

    def __pos__(self) -> TensorHolder:
        return self._holder

    def __abs__(self) -> TensorHolder:
        return operator("Abs")(self)

    def __eq__(self, other: object) -> TensorHolder:  # type: ignore[override]
        return self._compare("Equal", other)

    def __ne__(self, other: object) -> TensorHolder:  # type: ignore[override]
        return self._compare("NotEqual", other)

    def __bool__(self) -> bool:
        if self._holder._owner._for_cann:
            return True
        raise TypeError(
            "a tensor has no truth value while its graph is being built: use Select or If to choose, "
            "& | ~ to combine conditions, and 'is' to tell tensors apart"
        )

    def __matmul__(self, other: Operand) -> TensorHolder:
        return _core.all_or_none(self._holder, lambda: _product(self._holder, other))

    def __rmatmul__(self, other: Operand) -> TensorHolder:
        return _core.all_or_none(self._holder, lambda: _product(other, self._holder))

    def __getitem__(self, key: object) -> TensorHolder:
        return _core.all_or_none(self._holder, lambda: index(self._holder, key))

    @property
    def _holder(self) -> TensorHolder:
        return cast("TensorHolder", self)

    def _compare(self, name: str, other: object) -> TensorHolder:
        is_operand = isinstance(other, (Operators, int, float, list, tuple, range)) or is_array(other)
        if self._holder._owner._for_cann or not is_operand:
            return cast("TensorHolder", NotImplemented)
        if type(other) is int and other in (0, 1) and self.data_type is DataType.DT_BOOL:
            other = bool(other)
        return operator(name)(self, other)

    def _pack(self, items: Sequence[Any]) -> TensorHolder:
        """One vector for a list of sizes, of which this tensor is one. Operator calls use it."""
        tensors = [item for item in items if isinstance(item, Operators)]
        if hasattr(items, "_fields"):
            refuse_as_tensor(items)
        for tensor in tensors:
            if tensor.data_type not in (None, *_INDEX_TYPES) or tensor.shape not in (None, (), (1,)):
                raise TypeError(f"a list can hold sizes, but not {tensor.type_text}; Pack stacks tensors")
        numbers_fit = all(abs(item) < 2**31 for item in items if isinstance(item, int))
        is_narrow = numbers_fit and all(tensor.data_type is DataType.DT_INT32 for tensor in tensors)
        data_type = DataType.DT_INT32 if is_narrow else DataType.DT_INT64

        def size(item: Any) -> TensorHolder:
            if not isinstance(item, Operators):
                return self._holder._owner.create_const(item, data_type=data_type, shape=())
            scalar = operator("Squeeze")(item) if item.shape == (1,) else item._holder
            return scalar if scalar.data_type is data_type else operator("Cast")(scalar, dst_type=data_type)

        return operator("Pack")([size(item) for item in items])


def _product(left: Any, right: Any) -> TensorHolder:
    """A vector is a matrix of one row on the left, and of one column on the right."""
    ranks = [_rank(left), _rank(right)]
    if 1 not in ranks:
        return operator("MatMul" if ranks == [2, 2] else "BatchMatMulV2")(left, right)
    if ranks[0] == 1:
        return operator("Squeeze")(_product(_with_axis(left, 0), right), axis=[-1 if ranks[1] == 1 else -2])
    return operator("Squeeze")(_product(left, _with_axis(right, 1)), axis=[-1])


def _rank(operand: Any) -> int | None:
    if isinstance(operand, Inferred) or is_array(operand):
        return None if operand.shape is None else len(operand.shape)
    constant = as_constant(operand)
    return None if constant is None else len(constant.shape)


def _with_axis(vector: Any, axis: int) -> Any:
    if isinstance(vector, Inferred):
        return operator("Unsqueeze")(vector, axes=[axis])
    if is_array(vector):
        return as_constant(vector, shape=[1, *vector.shape] if axis == 0 else [*vector.shape, 1])
    return [list(vector)] if axis == 0 else [[item] for item in vector]
