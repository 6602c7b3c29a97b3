from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.onnx.convert import Op
from esgen.onnx.lowerings.operands import (
    axis_of,
    computed,
    expect_count,
    expect_shape,
    filler_for,
    fixed,
    indices_of,
    known_int,
    known_ints,
    onnx_pads,
    same_dtype,
    scalar,
)
from esgen.onnx.table import lowering
from esgen.onnx.values import COVERED, FLOATS, NUMBERS, TensorType, Value, may_equal


@lowering("ConcatD")
def concat_d(op: Op, x: list[Value], *, concat_dim: int, N: int) -> Value:
    _expect_joinable(x, N)
    return op.emit("Concat", *x, axis=axis_of(concat_dim, x[0].rank))


@lowering("ConcatV2")
def concat_v2(op: Op, x: list[Value], concat_dim: Value, *, N: int) -> Value:
    return concat_d(op, x, concat_dim=known_int(op, concat_dim, "concat_dim"), N=N)


@lowering("Pack", keeps_format=False)
def pack(op: Op, x: list[Value], *, axis: int, N: int) -> Value:
    _expect_joinable(x, N)
    axis = axis_of(axis, x[0].rank + 1)
    return op.emit("Concat", *(op.emit("Unsqueeze", each, [axis]) for each in x), axis=axis)


def _expect_joinable(x: list[Value], declared: int) -> None:
    expect_count(x, len(x) if declared == 1 else declared)  # 1 is the default, so N was not given.
    same_dtype(*x)


@lowering("Unpack", keeps_format=False)
def unpack(op: Op, x: Value, *, num: int, axis: int) -> list[Value]:
    axis = axis_of(axis, x.rank)
    return [op.emit("Squeeze", part, [axis]) for part in _split(op, x, axis, [1] * _parts(op, num))]


@lowering("SplitD")
def split_d(op: Op, x: Value, *, split_dim: int, num_split: int) -> list[Value]:
    axis = axis_of(split_dim, x.rank)
    size = fixed(x.shape[axis], "the size of the axis to split")
    if size % _parts(op, num_split):
        raise ValueError(f"{size} does not divide into {num_split} equal parts")
    return _split(op, x, axis, [size // num_split] * num_split)


@lowering("Split")
def split(op: Op, split_dim: Value, x: Value, *, num_split: int) -> list[Value]:
    return split_d(op, x, split_dim=known_int(op, split_dim, "split_dim"), num_split=num_split)


@lowering("SplitV")
def split_v(op: Op, x: Value, size_splits: Value, split_dim: Value, *, num_split: int) -> list[Value]:
    axis = axis_of(known_int(op, split_dim, "split_dim"), x.rank)
    sizes = known_ints(op, size_splits, "size_splits")
    if len(sizes) != _parts(op, num_split):
        raise ValueError(f"size_splits must have num_split={num_split} entries")
    if -1 in sizes:
        sizes[sizes.index(-1)] = fixed(x.shape[axis], "the size of the axis to split") - sum(sizes) - 1
    return _split(op, x, axis, sizes)


def _parts(op: Op, count: int) -> int:
    if count < 1 or count != op.output_count:
        raise ValueError(f"it has {op.output_count} outputs for {count} parts")
    return count


def _split(op: Op, x: Value, axis: int, sizes: list[int]) -> list[Value]:
    if min(sizes) < 0 or x.shape[axis] not in (None, sum(sizes)):
        raise ValueError(f"parts of the sizes {sizes} do not make up axis {axis}")
    types = [TensorType(x.dtype, (*x.shape[:axis], size, *x.shape[axis + 1 :])) for size in sizes]
    return op.emit_typed("Split", [x, op.constant(sizes, np.int64)], {"axis": axis}, types)


@lowering("PadV3")
def pad_v3(
    op: Op, x: Value, paddings: Value, constant_values: Value | None, *, mode: str, paddings_contiguous: bool
) -> Value:
    if mode not in ("constant", "reflect", "edge"):
        raise ValueError(f"mode {mode!r} is not covered")
    amounts = known_ints(op, paddings, "paddings")
    if len(amounts) != 2 * x.rank or min(amounts, default=0) < 0:
        raise ValueError(f"paddings must be two amounts for each axis, none negative; not {amounts}")
    sides = (amounts[::2], amounts[1::2]) if paddings_contiguous else (amounts[: x.rank], amounts[x.rank :])
    pairs = list(zip(*sides, strict=True))
    for size, pair in zip(x.shape, pairs, strict=True):
        if mode != "constant" and any(pair) and size is not None and size <= (max(pair) if mode == "reflect" else 0):
            raise ValueError(f"an axis of size {size} is too short to {mode}-pad by {max(pair)}")
    filler = None
    if constant_values is not None:
        filler = filler_for(x, scalar(op, constant_values, "constant_values"), "constant_values").widened()
    return op.emit("Pad", x.widened(), onnx_pads(pairs), filler, mode=mode).cast(x.dtype) if any(amounts) else x


@lowering("Pad")
def pad(op: Op, x: Value, paddings: Value) -> Value:
    return pad_v3(op, x, paddings, None, mode="constant", paddings_contiguous=True)


@lowering("GatherV2", keeps_format=False)
def gather_v2(op: Op, x: Value, indices: Value, axis: Value, *, batch_dims: int, negative_index_support: bool) -> Value:
    along = axis_of(known_int(op, axis, "axis"), x.rank)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if not 0 <= batch <= min(along, indices.rank) or not may_equal(x.shape[:batch], indices.shape[:batch]):
        raise ValueError(f"batch_dims={batch_dims} must count axes before axis {along} that x and indices share")
    indices = _in_range(op, indices, x, along, negative_index_support)
    if not batch:
        return op.emit("Gather", x, indices, axis=along)
    # GatherND indexes the axis right after the batch, so move it there and its results back.
    between, picked = range(batch, along), indices.rank - batch
    moved = op.emit("Transpose", x, perm=[*range(batch), along, *between, *range(along + 1, x.rank)])
    dims = (*indices.shape, *moved.shape[batch + 1 :])
    y = op.emit("GatherND", moved, op.emit("Unsqueeze", indices, [indices.rank]), batch_dims=batch, shape=dims)
    order = [*range(batch), *(axis + picked for axis in between), *range(batch, batch + picked)]
    return op.emit("Transpose", y, perm=[*order, *range(len(order), y.rank)])


@lowering("GatherNd", keeps_format=False)
def gather_nd(op: Op, x: Value, indices: Value, *, negative_index_support: bool) -> Value:
    if not indices.rank or not 1 <= fixed(indices.shape[-1], "the last size of indices") <= x.rank:
        raise ValueError("the last axis of indices must hold coordinates in x")
    leading = range(indices.shape[-1] or 0)
    dims = (*indices.shape[:-1], *x.shape[len(leading) :])
    return op.emit("GatherND", x, _in_range(op, indices, x, leading, negative_index_support), shape=dims)


@lowering("GatherElements")
def gather_elements(op: Op, x: Value, index: Value, *, dim: int) -> Value:
    axis = _element_axis(x, index, dim)
    return op.emit("GatherElements", x, _in_range(op, index, x, axis, negative=True), axis=axis)


@lowering("ScatterElements")
def scatter_elements(op: Op, data: Value, indices: Value, updates: Value, *, axis: int, reduction: str) -> Value:
    if reduction not in ("none", "add", "mul"):
        raise ValueError(f"reduction {reduction!r} is not covered")
    same_dtype(data, updates)
    expect_shape(updates, "updates", indices.shape)
    axis = _element_axis(data, indices, axis)
    wide = computed(data, COVERED if reduction == "none" else NUMBERS)
    indices = _in_range(op, indices, data, axis, negative=True)
    return op.emit("ScatterElements", wide, indices, updates.widened(), axis=axis, reduction=reduction).cast(data.dtype)


def _element_axis(x: Value, index: Value, axis: int) -> int:
    axis = axis_of(axis, x.rank)
    sizes = enumerate(zip(x.shape, index.shape, strict=False))
    if index.rank != x.rank or any(i != axis and a is not None and (b or 0) > a for i, (a, b) in sizes):
        raise ValueError(f"the indices must have the rank of the data, and be no larger except along axis {axis}")
    return axis


def _in_range(op: Op, indices: Value, x: Value, axes: int | Sequence[int], negative: bool) -> Value:
    indices = indices_of(indices, "the indices")
    shape, where = op.shape_of(x), np.array(axes, np.int64)
    sizes = op.emit("Gather", shape, op.constant(where)) if shape.array is None else op.constant(shape.array[where])
    outside = ~(indices < sizes) | (indices < (-sizes if negative else 0))
    return op.checked(indices, outside, f"an index is {'' if negative else 'negative or '}out of range for {x}")


@lowering("OneHot", keeps_format=False)
def one_hot(op: Op, x: Value, depth: Value, on_value: Value, off_value: Value, *, axis: int) -> Value:
    same_dtype(on_value, off_value)
    if axis < -1:
        raise ValueError(f"axis must be -1 or more, not {axis}")
    axis, size = axis_of(axis, x.rank + 1), known_int(op, depth, "depth")
    positions = op.emit("Range", op.constant(0, np.int64), size, 1, shape=(size,))
    positions = op.emit("Reshape", positions, [size] + [1] * (x.rank - axis), allowzero=1)
    hot = op.emit("Unsqueeze", indices_of(x, "x"), [axis]).equals(positions)
    return op.where(hot, scalar(op, on_value, "on_value"), scalar(op, off_value, "off_value"))


def _triangle(op_type: str, upper: int) -> None:
    @lowering(op_type)
    def lower(op: Op, x: Value, *, diagonal: int) -> Value:
        if x.rank < 2:
            raise ValueError("x must have at least two axes")
        wide = x.widened() if x.dtype in FLOATS else x.cast(np.int64)
        return op.emit("Trilu", wide, op.constant(diagonal, np.int64), upper=upper).cast(x.dtype)


_triangle("Tril", upper=0)
_triangle("Triu", upper=1)
