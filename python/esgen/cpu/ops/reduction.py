"""Empty axes reduce nothing, as in TensorFlow, unless `noop_with_empty_axes` is false."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import esgen.ops as ops
from esgen.cpu.implementations import composite, reference
from esgen.cpu.lowering import Op
from esgen.cpu.ops.arithmetic import real_div
from esgen.cpu.ops.operands import (
    accumulator,
    axis_of,
    count_over,
    indices_of,
    known_int,
    known_ints,
    mean_over,
    scalar,
    sum_over,
)
from esgen.cpu.table import lowering
from esgen.cpu.values import BOOLS, FLOATS, TensorType, Value, covered_dtype
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType

_Reduce = Callable[[Op, Value, list[int]], Value]


def reduced(op: Op, x: Value, axes: Sequence[int], keep_dims: bool, reduce: _Reduce) -> Value:
    """`reduce` gets a widened tensor and at least one axis, and keeps the axes."""
    over = sorted({axis_of(axis, x.rank or 1) for axis in axes})
    if over and x.rank:
        y = reduce(op, x.widened(), over)
        y = y if keep_dims else op.emit("Squeeze", y, over)
    else:
        y = op.emit("Squeeze", reduce(op, op.emit("Unsqueeze", x.widened(), [0]), [0]), [0])
    return y if y.dtype in BOOLS else y.cast(x.dtype)


def _reduction(op_type: str, reduce: _Reduce, *, noop: bool = True) -> None:
    """`noop` is CANN's default for `noop_with_empty_axes`."""

    @lowering(op_type)
    def lower(op: Op, x: Value, axes: Value, *, keep_dims: bool, noop_with_empty_axes: bool = noop) -> Value:
        over = known_ints(op, axes, "axes")
        return x if noop_with_empty_axes and not over else reduced(op, x, over or range(x.rank), keep_dims, reduce)


def _reduction_with_attribute(op_type: str, reduce: _Reduce) -> None:
    @lowering(op_type)
    def lower(op: Op, x: Value, *, axes: Sequence[int], keep_dims: bool, noop_with_empty_axes: bool = False) -> Value:
        return x if noop_with_empty_axes and not axes else reduced(op, x, axes or range(x.rank), keep_dims, reduce)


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


def summed(op: Op, x: Value, axes: list[int]) -> Value:
    return _accumulate(op, x, axes, "add")


def _product(op: Op, x: Value, axes: list[int]) -> Value:
    return _accumulate(op, x, axes, "mul")


def _largest(op: Op, x: Value, axes: list[int]) -> Value:
    return extreme(op, "ReduceMax", _or_filled(op, x, axes, -math.inf), axes)


def _smallest(op: Op, x: Value, axes: list[int]) -> Value:
    return extreme(op, "ReduceMin", _or_filled(op, x, axes, math.inf), axes)


def _or_filled(op: Op, x: Value, axes: list[int], filler: float) -> Value:
    """As in TensorFlow, the extreme of no floats is an infinity."""
    if x.dtype in FLOATS and (empty := [axis for axis in axes if x.shape[axis] == 0]):
        return op.emit("Pad", x, [0] * len(empty) + [1] * len(empty), filler, empty)
    return _not_empty(x, axes)


def _log_sum_exp(op: Op, x: Value, axes: list[int]) -> Value:
    x = _or_filled(op, x, axes, -math.inf)
    largest = op.emit("ReduceMax", x, axes)
    shift = op.emit("Where", op.emit("IsInf", largest), 0, largest)
    return op.emit("Log", sum_over(op, op.emit("Exp", x - shift), axes)) + shift


def norm(op: Op, x: Value, axes: Sequence[int], p: float) -> Value:
    """For floats. The axes stay."""
    size = op.emit("Abs", x)
    if math.isinf(p):
        return extreme(op, "ReduceMax" if p > 0 else "ReduceMin", size, axes)
    if p == 0:
        return sum_over(op, (~x.equals(0)).cast(x.dtype), axes)
    return op.emit("Pow", op.emit("ReduceSum", op.emit("Pow", size.cast(np.float64), p), axes), 1 / p).cast(x.dtype)


_reduction("ReduceSum", summed)
_reduction("ReduceProd", _product)
_reduction("ReduceMean", _mean)
_reduction("ReduceMax", _largest)
_reduction("ReduceMin", _smallest)
_reduction("ReduceLogSumExp", _log_sum_exp, noop=False)
_reduction("ReduceAny", lambda op, x, axes: op.emit("ReduceSum", (~x.equals(0)).widened(), axes) > 0)
_reduction("ReduceAll", lambda op, x, axes: op.emit("ReduceSum", x.equals(0).widened(), axes).equals(0))
_reduction_with_attribute("ReduceSumD", summed)
_reduction_with_attribute("ReduceProdD", _product)
_reduction_with_attribute("ReduceMeanD", _mean)
_reduction_with_attribute("ReduceMaxD", _largest)
_reduction_with_attribute("ReduceMinD", _smallest)


@lowering("ReduceLogSum")
def reduce_log_sum(op: Op, x: Value, axes: Value, *, keep_dims: bool) -> Value:
    total = reduced(op, x.widened(), known_ints(op, axes, "axes") or range(x.rank), keep_dims, sum_over)
    return op.emit("Log", total).cast(x.dtype)


@composite("ReduceMeanWithCast")
def reduce_mean_with_cast(x: TensorHolder, axes: TensorHolder, *, dtype: int, **attrs: Any) -> Any:
    return ops.ReduceMean(x if dtype == DataType.DT_UNDEFINED else ops.Cast(x, dst_type=dtype), axes, **attrs)


@lowering("SquareSumV1")
def square_sum(op: Op, x: Value, *, axis: Sequence[int], keep_dims: bool, noop_with_empty_axes: bool = False) -> Value:
    over = axis if axis or noop_with_empty_axes else range(x.rank)
    return reduced(op, x, over, keep_dims, lambda op, x, axes: sum_over(op, x * x, axes))


@lowering("ReduceStdWithMean")
def standard_deviation(
    op: Op,
    x: Value,
    mean: Value,
    *,
    dim: Sequence[int],
    unbiased: bool,
    keepdim: bool,
    invert: bool,
    epsilon: float,
    correction: int,
) -> Value:
    squares = square_sum(op, x.widened() - mean.widened(), axis=dim, keep_dims=keepdim)
    count = count_over(op, x, dim or range(x.rank)) - (correction if unbiased else 0)
    variance = squares / count.cast(squares.dtype)
    return (1 / op.emit("Sqrt", variance + epsilon) if invert else op.emit("Sqrt", variance)).cast(x.dtype)


@lowering("ReduceStdV2")
def deviation_and_mean(
    op: Op, x: Value, *, dim: Sequence[int], correction: int, keepdim: bool, is_mean_out: bool
) -> list[Value | None]:
    wide, axes = x.widened(), dim or range(x.rank)
    squares = square_sum(op, wide - reduced(op, wide, axes, True, mean_over), axis=dim, keep_dims=keepdim)
    count = op.emit("Relu", (count_over(op, x, axes if x.rank else []) - correction).cast(squares.dtype))
    mean = reduced(op, x, axes, keepdim, mean_over) if is_mean_out else None
    return [op.emit("Sqrt", squares / count).cast(x.dtype), mean]


@lowering("L2Loss")
def l2_loss(op: Op, x: Value) -> Value:
    return (square_sum(op, x.widened(), axis=[], keep_dims=False) / 2).cast(x.dtype)


@lowering("LpNormV2")
def lp_norm(op: Op, x: Value, *, p: float, axes: Sequence[int], keepdim: bool, epsilon: float) -> Value:
    if abs(p) == 2**31:  # The limits of int32 stand for the infinities. As a float32, the upper one is rounded up.
        p *= math.inf
    least = max(epsilon, 1e-7) if epsilon and x.dtype == np.float16 else epsilon  # Or float16 would round it to 0.
    return reduced(
        op, x, axes or range(x.rank), keepdim, lambda op, x, over: op.emit("Max", norm(op, x, over, p), least)
    )


def _not_empty(x: Value, axes: Sequence[int]) -> Value:
    if any(x.shape[axis] == 0 for axis in axes):
        raise ValueError("an axis of size 0 has no largest or smallest value")
    return x


def first_extreme(op: Op, onnx_type: str, x: Value, axis: int) -> Value:
    """ArgMax or ArgMin, with the first NaN beating all numbers. The axis stays."""
    wide = _not_empty(x.widened(), [axis])
    index = op.emit(onnx_type, wide, axis=axis)
    if x.dtype not in FLOATS:
        return index
    first_nan = op.emit("ArgMax", op.emit("IsNaN", wide).cast(np.uint8), axis=axis)
    return op.where(_any_nan(op, wide, [axis]), first_nan, index)


def _arg_extreme(op_type: str, onnx_type: str) -> None:
    @lowering(f"{onnx_type}WithValue")
    def with_value(
        op: Op, x: Value, *, dimension: int, keep_dims: bool, indice_dtype: int = DataType.DT_INT32
    ) -> list[Value]:
        if not x.rank:
            return [op.constant(0, covered_dtype(indice_dtype)), x]
        axis = axis_of(dimension, x.rank)
        index = first_extreme(op, onnx_type, x, axis)
        results = [index.cast(covered_dtype(indice_dtype)), op.emit("GatherElements", x, index, axis=axis)]
        return results if keep_dims else [op.emit("Squeeze", each, [axis]) for each in results]

    @lowering(op_type)
    def index_only(op: Op, x: Value, dimension: Value, *, dtype: int) -> Value:
        axis = known_int(op, dimension, "dimension")
        return with_value(op, x, dimension=axis, keep_dims=False, indice_dtype=dtype)[0]

    @lowering(f"{onnx_type}D")
    def with_attribute(op: Op, x: Value, *, dimension: int, dtype: int) -> Value:
        return with_value(op, x, dimension=dimension, keep_dims=False)[0]


_arg_extreme("ArgMaxV2", "ArgMax")
_arg_extreme("ArgMin", "ArgMin")


@lowering("Cumsum")
def cumsum(op: Op, x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
    if not x.rank:
        return op.constant(0, x.dtype) if exclusive else x
    along = axis_of(known_int(op, axis, "axis"), x.rank)
    terms = accumulator(x.widened(), [along])
    sums = op.emit("CumSum", terms, op.constant(along, np.int64), exclusive=int(exclusive), reverse=int(reverse))
    return sums.cast(x.dtype)


@reference("Cumprod")
def cumprod(x: NDArray[Any], axis: NDArray[Any], *, exclusive: bool, reverse: bool) -> Any:
    step = -1 if reverse else 1
    factors = np.moveaxis(np.atleast_1d(x), axis.item(), 0)[::step]
    if exclusive:
        factors = np.concatenate([np.ones_like(factors[:1]), factors[:-1]])
    products = np.cumprod(factors.astype(np.float64) if x.dtype in FLOATS else factors, 0)
    return np.moveaxis(products[::step], 0, axis.item()).astype(x.dtype).reshape(x.shape)


@lowering("TopK", "TopKV2")
def top_k(
    op: Op, x: Value, k: Value, *, sorted: bool, dim: int, largest: bool, indices_dtype: int = DataType.DT_INT32
) -> list[Value]:
    """The results are in order even when they need not be."""
    axis = axis_of(dim, x.rank)
    count = known_int(op, k, "k") if k.static else None
    wanted = op.emit("Unsqueeze", indices_of(scalar(op, k, "k"), "k"), [0])
    wide, dims = x.widened(), (*x.shape[:axis], count, *x.shape[axis + 1 :])
    types = [TensorType(wide.dtype, dims), TensorType(np.dtype(np.int64), dims)]
    attrs = {"axis": axis, "largest": int(largest)}
    if x.dtype not in FLOATS:
        values, indices = op.emit_typed("TopK", [wide, wanted], attrs, types)
    else:  # NaN counts as largest. ONNX Runtime's order is undefined with one, so it gets a key above all others.
        key = op.emit("Clip", wide.cast(np.float64), None, 1e300 if x.dtype != np.float64 else math.inf)
        key = op.emit("Where", op.emit("IsNaN", wide), math.inf, key)
        indices = op.emit_typed("TopK", [key, wanted], attrs, [TensorType(key.dtype, dims), types[1]])[1]
        values = op.emit("GatherElements", wide, indices, axis=axis)
    return [values.cast(x.dtype), indices.cast(covered_dtype(indices_dtype))]


@lowering("Sort")
def sort(
    op: Op, x: Value, *, axis: int, descending: bool, stable: bool, y2_dtype: int = DataType.DT_INT32
) -> list[Value]:
    """Always stable."""
    if not x.rank:
        return [x, op.constant(0, covered_dtype(y2_dtype))]
    count = count_over(op, x, [axis_of(axis, x.rank)])
    return top_k(op, x, count, sorted=True, dim=axis, largest=descending, indices_dtype=y2_dtype)
