"""Empty axes reduce nothing, as in TensorFlow, unless `noop_with_empty_axes` is false."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence, Set
from typing import Any

import numpy as np

from esgen.onnx.convert import Op
from esgen.onnx.lowerings.arithmetic import real_div
from esgen.onnx.lowerings.operands import (
    accumulator,
    axis_of,
    computed,
    count_over,
    index_dtype,
    indices_of,
    known_int,
    known_ints,
    mean_over,
    scalar,
)
from esgen.onnx.table import lowering
from esgen.onnx.values import BOOLS, COVERED, FLOATS, NUMBERS, TensorType, Value

_Reduce = Callable[[Op, Value, list[int]], Value]


def _reduction(op_type: str, dtypes: Set[np.dtype[Any]], reduce: _Reduce) -> None:
    """`reduce` gets a widened tensor and at least one axis, and keeps the axes."""

    @lowering(op_type)
    def lower(op: Op, x: Value, axes: Value, *, keep_dims: bool, noop_with_empty_axes: bool = True) -> Value:
        wide = computed(x, dtypes)
        over = sorted({axis_of(axis, x.rank or 1) for axis in known_ints(op, axes, "axes")})
        over = over or ([] if noop_with_empty_axes else list(range(x.rank)))
        if not over or not x.rank:
            return x
        reduced = reduce(op, wide, over)
        return (reduced if keep_dims else op.emit("Squeeze", reduced, over)).cast(x.dtype)


def extreme(op: Op, onnx_type: str, x: Value, axes: Sequence[int]) -> Value:
    """ReduceMax or ReduceMin with NaN as the result wherever there is one. ONNX Runtime's may skip it."""
    if x.dtype in FLOATS:
        return op.where(_any_nan(op, x, axes), math.nan, op.emit(onnx_type, x, axes))
    for axis in axes:  # ONNX Runtime 1.23 misjudges some int64 values when it reduces them directly.
        x = op.emit("GatherElements", x, op.emit(onnx_type.replace("Reduce", "Arg"), x, axis=axis), axis=axis)
    return x


def _any_nan(op: Op, x: Value, axes: Sequence[int]) -> Value:
    return op.emit("ReduceMax", op.emit("IsNaN", x).cast(np.uint8), axes).cast(bool)


def _accumulate(op: Op, x: Value, axes: list[int], how: str) -> Value:
    if x.dtype in FLOATS:
        return op.emit("ReduceSum" if how == "add" else "ReduceProd", accumulator(x, axes), axes)
    # ONNX Runtime reduces integers through double, which loses low bits and saturates. Scattering does neither.
    for axis in axes:
        shape = op.shape_of(x)
        collapsed = op.where(op.constant(np.arange(x.rank) == axis), 1, shape)
        dims = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        neutral = op.emit("Expand", op.constant(how == "mul", x.dtype), collapsed, shape=dims)
        first = op.emit("Expand", op.constant(0, np.int32), shape, shape=x.shape)
        x = op.emit("ScatterElements", neutral, first, x, axis=axis, reduction=how)
    return x


def _mean(op: Op, x: Value, axes: list[int]) -> Value:
    if x.dtype in FLOATS:
        return mean_over(op, x, axes)
    total = _accumulate(op, x if x.dtype == np.uint64 else x.cast(np.int64), axes, "add")
    return real_div(op, total, count_over(op, x, axes).cast(total.dtype))


_reduction("ReduceSum", NUMBERS, lambda op, x, axes: _accumulate(op, x, axes, "add"))
_reduction("ReduceProd", NUMBERS, lambda op, x, axes: _accumulate(op, x, axes, "mul"))
_reduction("ReduceMean", NUMBERS, _mean)
_reduction("ReduceMax", COVERED, lambda op, x, axes: extreme(op, "ReduceMax", _not_empty(x, axes), axes))
_reduction("ReduceMin", COVERED, lambda op, x, axes: extreme(op, "ReduceMin", _not_empty(x, axes), axes))
_reduction("ReduceAny", BOOLS, lambda op, x, axes: op.emit("ReduceSum", x, axes) > 0)
_reduction("ReduceAll", BOOLS, lambda op, x, axes: op.emit("ReduceSum", 1 - x, axes).equals(0))


def _not_empty(x: Value, axes: Sequence[int]) -> Value:
    if any(x.shape[axis] == 0 for axis in axes):
        raise ValueError("an axis of size 0 has no largest or smallest value")
    return x


def _arg_extreme(op_type: str, onnx_type: str) -> None:
    @lowering(op_type)
    def lower(op: Op, x: Value, dimension: Value, *, dtype: int) -> Value:
        axis = axis_of(known_int(op, dimension, "dimension"), x.rank)
        wide = _not_empty(computed(x, NUMBERS), [axis])
        index = op.emit(onnx_type, wide, axis=axis)
        if x.dtype in FLOATS:
            first_nan = op.emit("ArgMax", op.emit("IsNaN", wide).cast(np.uint8), axis=axis)
            index = op.where(_any_nan(op, wide, [axis]), first_nan, index)
        return op.emit("Squeeze", index, [axis]).cast(index_dtype(dtype))


_arg_extreme("ArgMaxV2", "ArgMax")
_arg_extreme("ArgMin", "ArgMin")


@lowering("Cumsum")
def cumsum(op: Op, x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
    along = axis_of(known_int(op, axis, "axis"), x.rank)
    terms = accumulator(computed(x, NUMBERS), [along])
    sums = op.emit("CumSum", terms, op.constant(along, np.int64), exclusive=int(exclusive), reverse=int(reverse))
    return sums.cast(x.dtype)


@lowering("TopKV2")
def top_k(op: Op, x: Value, k: Value, *, sorted: bool, dim: int, largest: bool) -> list[Value]:
    """The results are in order even when they need not be."""
    axis = axis_of(dim, x.rank)
    count = known_int(op, k, "k") if k.static else None
    size = x.shape[axis]
    if count is not None and (count < 0 or (size is not None and count > size)):
        raise ValueError(f"k is {count}, but axis {axis} has {size} values")
    wanted = op.emit("Unsqueeze", indices_of(scalar(op, k, "k"), "k"), [0])
    wide, dims = computed(x, NUMBERS), (*x.shape[:axis], count, *x.shape[axis + 1 :])
    types = [TensorType(wide.dtype, dims), TensorType(np.dtype(np.int64), dims)]
    values, indices = op.emit_typed("TopK", [wide, wanted], {"axis": axis, "largest": int(largest)}, types)
    return [values.cast(x.dtype), indices.cast(np.int32)]
