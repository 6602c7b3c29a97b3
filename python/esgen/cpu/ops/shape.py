from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, count_over, fixed, int_vector, known_int, known_ints, scalar, size_of
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, Dims, Value, covered_dtype, show_dims


@lowering("Shape")
def shape_(op: Op, x: Value, *, dtype: int) -> Value:
    return _narrowed(op, op.shape_of(x), dtype)


@lowering("ShapeN")
def shape_n(op: Op, x: list[Value], *, dtype: int) -> list[Value]:
    return [shape_(op, each, dtype=dtype) for each in x]


@lowering("Rank")
def rank(op: Op, x: Value) -> Value:
    return op.constant(x.rank, np.int32)


@lowering("Size")
def size_(op: Op, x: Value, *, dtype: int) -> Value:
    return _narrowed(op, count_over(op, x, range(x.rank)), dtype)


def _narrowed(op: Op, sizes: Value, data_type: int) -> Value:
    dtype = covered_dtype(data_type)
    return op.checked(sizes, sizes > np.iinfo(dtype).max, f"the size does not fit in {dtype.name}").cast(dtype)


@lowering("Reshape")
def reshape(op: Op, x: Value, shape: Value, *, axis: int, num_axes: int, allowzero: int = 0) -> Value:
    """The prototype lacks `allowzero`, but GE's ONNX importer sets it."""
    start = axis if axis >= 0 else axis + x.rank + 1
    stop = x.rank if num_axes == -1 else start + num_axes
    target, sizes = int_vector(op, shape, "shape")
    if not allowzero and (0 in sizes or None in sizes):
        target, sizes = _with_copied_sizes(op, x, start, target, sizes)
    if (start, stop) != (0, x.rank):
        old = op.shape_of(x)
        target = op.emit(
            "Concat", op.emit("Slice", old, [0], [start]), target, op.emit("Slice", old, [stop], [x.rank]), axis=0
        )
    dims = (*x.shape[:start], *_resolved(sizes, size_of(x.shape[start:stop])), *x.shape[stop:])
    return op.emit("Reshape", x, target, allowzero=1, shape=dims)


def _with_copied_sizes(op: Op, x: Value, start: int, target: Value, sizes: Dims) -> tuple[Value, Dims]:
    """A 0 stands for the size that `x` has at its place, unless it takes a real 0 to hold an empty `x`."""
    places = op.constant(np.minimum(np.arange(len(sizes)) + start, x.rank), np.int64)
    old = op.emit("Gather", op.emit("Concat", op.shape_of(x), [0], axis=0), places)
    copied = op.where(target.equals(0), old, target)
    stays_empty = op.emit("ReduceProd", copied, keepdims=0).equals(0)
    overflows = count_over(op, x, range(x.rank)).equals(0) & ~stays_empty & (op.emit("ReduceMin", copied) > 0)
    return int_vector(op, op.where(overflows, target, copied), "shape")


def _resolved(sizes: Dims, elements: int | None) -> Dims:
    """`sizes` with its -1 worked out."""
    if None in sizes:
        return sizes
    given = math.prod(size or 0 for size in sizes if size != -1)
    if -1 in sizes and not given:
        raise ValueError(f"the -1 in {show_dims(sizes)} could be any size")
    rest = elements // given if elements is not None and given else None
    return tuple(rest if size == -1 else size for size in sizes)


@lowering("Flatten")
def flatten(op: Op, x: Value, *, axis: int) -> Value:
    return op.emit("Flatten", x, axis=min(axis, x.rank))


@lowering("FlattenV2")
def flatten_v2(op: Op, x: Value, *, axis: int, end_axis: int) -> Value:
    x = x if x.rank else unsqueeze(op, x, axes=[0])
    start, stop = axis_of(axis, x.rank), axis_of(end_axis, x.rank) + 1
    merged = op.emit("Unsqueeze", count_over(op, x, range(start, stop)), [0])
    return reshape(op, x, merged, axis=start, num_axes=stop - start, allowzero=1)


@lowering("Squeeze")
def squeeze(op: Op, x: Value, *, axis: Sequence[int]) -> Value:
    axes = {axis_of(each, x.rank) for each in axis} or {
        index for index, size in enumerate(x.shape) if fixed(size, "without axis, the shape of x") == 1
    }
    return op.emit("Squeeze", x, sorted(axes)) if axes else x


@lowering("Unsqueeze")
def unsqueeze(op: Op, x: Value, *, axes: Sequence[int]) -> Value:
    return op.emit("Unsqueeze", x, [axis_of(axis, x.rank + len(axes)) for axis in axes]) if axes else x


@lowering("SqueezeV3")
def squeeze_v3(op: Op, x: Value, axes: Value | None) -> Value:
    return squeeze(op, x, axis=[] if axes is None else known_ints(op, axes, "axes"))


@lowering("UnsqueezeV3")
def unsqueeze_v3(op: Op, x: Value, axes: Value) -> Value:
    return unsqueeze(op, x, axes=known_ints(op, axes, "axes"))


@lowering("ExpandDims")
def expand_dims(op: Op, x: Value, axis: Value) -> Value:
    return unsqueeze(op, x, axes=[known_int(op, axis, "axis")])


@lowering("Transpose")
def transpose(op: Op, x: Value, perm: Value) -> Value:
    return transpose_d(op, x, perm=known_ints(op, perm, "perm"))


@lowering("Permute")
def permute(op: Op, x: Value, *, order: Sequence[int]) -> Value:
    """Axes that `order` leaves out follow in their own order."""
    named = [axis_of(axis, x.rank) for axis in order]
    return transpose_d(op, x, perm=[*named, *(axis for axis in range(x.rank) if axis not in named)])


@lowering("TransposeD")
def transpose_d(op: Op, x: Value, *, perm: Sequence[int]) -> Value:
    order = [axis_of(axis, x.rank) for axis in perm]
    return op.emit("Transpose", x, perm=order) if order else x


@lowering("BroadcastTo")
def broadcast_to(op: Op, x: Value, shape: Value) -> Value:
    target, dims = int_vector(op, shape, "shape")
    # ONNX's Expand would also stretch a 1 in `shape`.
    sizes = op.shape_of(unsqueeze(op, x, axes=range(len(dims) - x.rank)))
    if -1 in dims:  # It keeps a size.
        target, dims = int_vector(op, op.where(target.equals(-1), sizes, target), "shape")
    misfit = (target < 0) | ~(sizes.equals(1) | sizes.equals(target))
    target = op.checked(target, misfit, f"x cannot be broadcast to the shape {show_dims(dims)}")
    return op.emit("Expand", x.widened(), target, shape=dims).cast(x.dtype)


@lowering("BroadcastToD")
def broadcast_to_d(op: Op, x: Value, *, shape: Sequence[int]) -> Value:
    return broadcast_to(op, x, op.constant(shape, np.int64))


@lowering("Expand")
def expand(op: Op, x: Value, shape: Value) -> Value:
    """Unlike in BroadcastTo, a size of 1 or -1 in `shape` yields to that of `x`."""
    sizes = [1 if size == -1 else size for size in known_ints(op, shape, "shape")]
    return op.emit("Expand", x.widened(), sizes).cast(x.dtype)


@lowering("Tile")
def tile(op: Op, x: Value, multiples: Value) -> Value:
    repeats, counts = int_vector(op, multiples, "multiples")
    x = unsqueeze(op, x, axes=range(len(counts) - x.rank))
    if missing := x.rank - len(counts):
        repeats, counts = op.emit("Concat", [1] * missing, repeats, axis=0), (1,) * missing + counts
    repeats = op.checked(repeats, repeats < 0, "multiples must not be negative")
    dims = tuple(map(size_of, zip(x.shape, counts, strict=True)))
    return op.emit("Tile", x.widened(), repeats, shape=dims).cast(x.dtype) if dims else x


@lowering("TileD")
def tile_d(op: Op, x: Value, *, multiples: Sequence[int]) -> Value:
    return tile(op, x, op.constant(multiples, np.int64))


@lowering("Fill")
def fill(op: Op, dims: Value, value: Value) -> Value:
    return broadcast_to(op, scalar(op, value, "value"), dims)


@lowering("FillD")
def fill_d(op: Op, value: Value, *, dims: Sequence[int]) -> Value:
    return fill(op, op.constant(dims, np.int64), value)


@lowering("Empty")
def empty(op: Op, shape: Value, *, dtype: int, init: bool) -> Value:
    return broadcast_to(op, op.constant(0, covered_dtype(dtype)), shape)


@lowering("ZerosLike", "OnesLike")
def constant_like(op: Op, x: Value) -> Value:
    number = op.constant(op.step.form.type == "OnesLike", x.dtype)
    return op.emit("Expand", number.widened(), op.shape_of(x), shape=x.shape).cast(x.dtype)


@lowering("Range")
def range_(op: Op, start: Value, limit: Value, delta: Value, *, is_closed: bool) -> Value:
    dtype = start.dtype if start.dtype == limit.dtype == delta.dtype else np.dtype(np.float32)
    start, limit, delta = (
        scalar(op, value, what).cast(np.float64 if dtype in FLOATS else np.int64)
        for what, value in {"start": start, "limit": limit, "delta": delta}.items()
    )
    wrong = delta.equals(0) | ((delta > 0) & (limit < start)) | ((delta < 0) & (limit > start))
    step = op.where(wrong, 1, op.emit("Abs", delta))
    if dtype in FLOATS:
        span = op.emit("Abs", limit - start)
        count = (op.emit("Floor", span / step) + 1 if is_closed else op.emit("Ceil", span / step)).cast(np.int64)
    else:
        span, step = op.where(delta < 0, start - limit, limit - start).cast(np.uint64), step.cast(np.uint64)
        whole = span / step  # Unsigned, since the span may be beyond int64.
        count = whole.cast(np.int64) + (1 if is_closed else (~(whole * step).equals(span)).cast(np.int64))
    count = op.checked(count, wrong, "delta must lead from start toward limit")
    # Multiplying keeps the rounding errors of floats from adding up, as they do in ONNX Runtime's Range.
    steps = op.emit("Range", 0, count, 1, shape=(known_int(op, count, "count") if count.static else None,))
    return (start + steps.cast(delta.dtype) * delta).cast(dtype)


@lowering("LinSpace")
def lin_space(op: Op, start: Value, stop: Value, num: Value) -> Value:
    first, last = (scalar(op, each, "start and stop").cast(np.float64) for each in (start, stop))
    count = known_int(op, num, "num")
    steps = op.constant(np.arange(count), np.float64)
    points = op.emit(
        "Where", steps.equals(max(count - 1, 1)), last, first + steps * ((last - first) / max(count - 1, 1))
    )
    return points.cast(start.dtype)
