"""Checks and conversions of operands that many lowerings share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce, wraps
from typing import Any, TypeVar

import numpy as np

from esgen.cpu.axes import reshaped, sizes_of
from esgen.cpu.lowering import Op
from esgen.cpu.table import lowering
from esgen.cpu.values import BOOLS, FLOATS, HALVES, INTEGERS, Dims, Value, layout_of, may_equal, show_dims

_Function = TypeVar("_Function", bound=Callable[..., Value])
_Common = Callable[..., np.dtype[Any]]

_SHORT_SUM = 1024
_INDEX_TYPES = {np.dtype(np.int32), np.dtype(np.int64)}


def one_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """The type of the first operand. GE casts one of two that differ, but it is not documented which.

    For sizes in int32 and int64, that makes no difference to the numbers. Other mixes are refused.
    """
    if len(set(dtypes)) > 1 and set(dtypes) != _INDEX_TYPES:
        raise ValueError("the operands must have one data type; use Cast, or a NumPy scalar for a number")
    return dtypes[0]


def sum_type(first: np.dtype[Any], second: np.dtype[Any]) -> np.dtype[Any]:
    """For Add and Mul, whose kernels take float32 beside a type of half its width."""
    if {first, second} - HALVES == {single := np.dtype(np.float32)}:
        return single
    if {first, second} == _INDEX_TYPES:
        return np.dtype(np.int64)
    # GE casts an integer that follows a float, and every release then gives that float.
    return first if first in FLOATS and second in INTEGERS else one_type(first, second)


def promoted(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """For operators whose kernels ask GE to cast their operands."""
    return reduce(promote, dtypes)


def elementwise(*op_types: str, common: _Common = one_type) -> Callable[[_Function], _Function]:
    """A lowering whose operands arrive in their `common` type, and widened. Its result is rounded back once."""

    def register(function: _Function) -> _Function:
        @lowering(*op_types)
        @wraps(function)
        def lower(op: Op, *operands: Value, **attrs: Any) -> Value:
            dtypes = [operand.dtype for operand in operands]
            dtype = common(*dtypes)
            exact = np.int64 if set(dtypes) == _INDEX_TYPES else dtype
            result = function(op, *(operand.cast(exact).widened() for operand in operands), **attrs)
            return result if result.dtype in BOOLS else result.cast(dtype)

        return function

    return register


def formulas(**by_type: Callable[..., Value]) -> None:
    """A table of `elementwise` lowerings that are one expression each."""
    for op_type, formula in by_type.items():
        elementwise(op_type)(formula)


def same_in_onnx(*op_types: str, common: _Common = one_type, **renamed: str) -> None:
    """Each is one ONNX operator: that of the same name, or the one that its keyword gives."""
    for op_type in (*op_types, *renamed):
        elementwise(op_type, common=common)(partial(_emitted, renamed.get(op_type, op_type)))


def _emitted(onnx_type: str, op: Op, *operands: Value) -> Value:
    return op.emit(onnx_type, *operands)


def promote(left: np.dtype[Any], right: np.dtype[Any]) -> np.dtype[Any]:
    """GE's rule, which is PyTorch's: a float beats any integer, and otherwise the type that holds both wins."""
    if left == right:
        return left
    if any(dtype.kind == "u" and dtype.itemsize > 1 for dtype in (left, right)):
        raise ValueError(f"{left.name} and {right.name} have no common type")
    if left in FLOATS and right in FLOATS:
        return np.dtype(np.float64 if np.float64 in (left, right) else np.float32)
    return left if left in FLOATS else right if right in FLOATS else np.promote_types(left, right)


def expect_shape(value: Value, what: str, shape: Sequence[int | None]) -> None:
    """For a shape that the rule only warns of, since some release of CANN may accept others."""
    if not may_equal(value.shape, shape):
        raise ValueError(f"{what} is covered only with the shape {show_dims(shape)}")


def size_of(dims: Iterable[int | None]) -> int | None:
    sizes = list(dims)
    return None if None in sizes else math.prod(size or 0 for size in sizes)


def fixed(size: int | None, what: str) -> int:
    if size is None:
        raise ValueError(f"{what} must be known before the graph runs")
    return size


def fixed_sizes(x: Value, start: int = 0) -> list[int]:
    return [fixed(size, "the shape") for size in x.shape[start:]]


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def indices_of(value: Value, what: str) -> Value:
    if value.dtype not in INTEGERS:
        raise ValueError(f"{what} must hold integers")
    signed = value.cast(np.int64)
    if value.dtype == np.uint64:  # A wrapped index would count from the end.
        return value.emitter.checked(signed, signed < 0, f"{what} must fit in int64")
    return signed


def in_range(op: Op, indices: Value, x: Value, axes: int | Sequence[int], negative: bool) -> Value:
    indices = indices_of(indices, "the indices")
    shape, where = op.shape_of(x), np.array(axes, np.int64)
    sizes = op.emit("Gather", shape, op.constant(where)) if shape.array is None else op.constant(shape.array[where])
    outside = ~(indices < sizes) | (indices < (-sizes if negative else 0))
    return op.checked(indices, outside, f"an index is {'' if negative else 'negative or '}out of range for {x}")


def known_ints(op: Op, value: Value, what: str) -> list[int]:
    return [int(number) for number in op.known(indices_of(value, what), what).flat]


def known_int(op: Op, value: Value, what: str) -> int:
    return known_ints(op, scalar(op, value, what), what)[0]


def scalar(op: Op, value: Value, what: str) -> Value:
    """GE takes a tensor of one element wherever it asks for a scalar."""
    if size_of(value.shape) not in (1, None):
        raise ValueError(f"{what} is covered only as a single value")
    if value.array is not None:
        return op.constant(value.array.reshape(()))
    return op.emit("Reshape", value, [], shape=()) if value.rank else value


def filler_for(x: Value, value: Value, what: str) -> Value:
    """`value` in the type of `x`. It may have another, since that of a Python number is int64 or float32."""
    if value.dtype in FLOATS and x.dtype not in FLOATS:
        raise ValueError(f"{what} must not be a float, since x is {x.dtype.name}")
    return value.cast(x.dtype)


def int_vector(op: Op, value: Value, what: str) -> tuple[Value, Dims]:
    """An int64 vector of known length, and its entries where they are known."""
    if value.static:
        entries = known_ints(op, value, what)
        return op.constant(entries, np.int64), tuple(entries)
    length = fixed(size_of(value.shape), f"the length of {what}")
    return op.emit("Reshape", indices_of(value, what), [length], allowzero=1), (None,) * length


def transposed(op: Op, x: Value, source: str, target: str) -> Value:
    """`x`, whose axes are named by the letters of `source`, in the order of `target`."""
    return x if source == target else op.emit("Transpose", x, perm=[source.index(axis) for axis in target])


def channel_axis(op: Op, x: Value, data_format: str) -> int:
    """For operators that only ask whether the channels come second or last, whatever the rank."""
    if data_format not in ("NHWC", "NCHW", "NDHWC", "NCDHW"):
        raise ValueError(f"data_format {data_format!r} is not covered")
    channel = x.rank - 1 if data_format.endswith("C") or x.rank == 1 else 1
    layout = layout_of(op.input_formats[0]) or ""
    if len(layout) == x.rank and layout[channel] != "C":
        raise ValueError(f"x has the format {layout}, but data_format is {data_format}")
    return channel


def per_channel(op: Op, vector: Value, x: Value, axis: int) -> Value:
    """A widened parameter with one element for each index along `axis`, ready to broadcast against `x`."""
    size = sizes_of(op, x)[axis]
    return reshaped(op, vector.widened(), size, *[1] * (x.rank - axis - 1))


def accumulator(x: Value, axes: Sequence[int]) -> Value:
    """`x` in a type fit for adding along `axes`. ONNX Runtime adds in sequence: 4 million float32 come out 4% off."""
    terms = size_of(x.shape[axis] for axis in axes)
    return x.cast(np.float64) if x.dtype in FLOATS and (terms is None or terms > _SHORT_SUM) else x


def sum_over(op: Op, x: Value, axes: Sequence[int]) -> Value:
    """For floats. The axes stay."""
    return op.emit("ReduceSum", accumulator(x, axes), axes).cast(x.dtype)


def mean_over(op: Op, x: Value, axes: Sequence[int]) -> Value:
    """For floats. ONNX Runtime's ReduceMean gives 0 for no elements, where the mean is NaN."""
    return sum_over(op, x, axes) / count_over(op, x, axes).cast(x.dtype)


def count_over(op: Op, x: Value, axes: Sequence[int]) -> Value:
    if (count := size_of(x.shape[axis] for axis in axes)) is not None:
        return op.constant(count, np.int64)
    return op.emit("ReduceProd", op.emit("Gather", op.shape_of(x), axes), keepdims=0)
