from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.axes import counting, flattened, permuted, reshaped, sizes_of
from esgen.cpu.implementations import reference
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, fixed, fixed_sizes, in_range, indices_of, known_int, known_ints, scalar
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, Value


@lowering("GatherV2")
def gather_v2(op: Op, x: Value, indices: Value, axis: Value, *, batch_dims: int, negative_index_support: bool) -> Value:
    x = x if x.rank else reshaped(op, x, 1)
    along = axis_of(known_int(op, axis, "axis"), x.rank)
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if batch > along:
        raise ValueError(f"batch_dims={batch_dims} is covered only for axes before axis {along}")
    indices = in_range(op, indices, x, along, negative_index_support)
    if not batch:
        return op.emit("Gather", x, indices, axis=along)
    # GatherND indexes the axis right after the batch, so move it there and its results back.
    between, picked = range(batch, along), indices.rank - batch
    moved = op.emit("Transpose", x, perm=[*range(batch), along, *between, *range(along + 1, x.rank)])
    dims = (*indices.shape, *moved.shape[batch + 1 :])
    y = op.emit("GatherND", moved, op.emit("Unsqueeze", indices, [indices.rank]), batch_dims=batch, shape=dims)
    order = [*range(batch), *(axis + picked for axis in between), *range(batch, batch + picked)]
    return op.emit("Transpose", y, perm=[*order, *range(len(order), y.rank)])


@lowering("GatherV2D")
def gather_v2_d(op: Op, x: Value, indices: Value, *, axis: int) -> Value:
    return gather_v2(op, x, indices, op.constant(axis), batch_dims=0, negative_index_support=False)


@lowering("Gather")
def gather(
    op: Op, x: Value, indices: Value, *, validate_indices: bool, batch_dims: int, negative_index_support: bool
) -> Value:
    axis = op.constant(batch_dims + indices.rank if batch_dims < 0 else batch_dims)
    return gather_v2(op, x, indices, axis, batch_dims=batch_dims, negative_index_support=negative_index_support)


@lowering("IndexByTensor")
def index_by_tensor(op: Op, x: Value, indices: list[Value], *, indices_mask: Sequence[int]) -> Value:
    """As in NumPy, the indexed axes give way to those of the indices, which go first if others lay between them."""
    axes = [axis for axis, indexed in enumerate(indices_mask or [1] * len(indices)) if indexed]
    indices = [indices_of(each, "indices") for each in indices]
    zeros = reduce(add, indices) * 0  # Of the shape that they broadcast to.
    columns = [op.emit("Unsqueeze", each + zeros, [-1]) for each in indices]
    moved = permuted(op, x, *axes, *(axis for axis in range(x.rank) if axis not in axes))
    y = gather_nd(op, moved, op.emit("Concat", *columns, axis=-1), negative_index_support=True)
    count, before = zeros.rank, axes[0] if axes[-1] - axes[0] < len(axes) else 0
    return (
        permuted(op, y, *range(count, count + before), *range(count), *range(count + before, y.rank)) if before else y
    )


@lowering("GatherNd")
def gather_nd(op: Op, x: Value, indices: Value, *, negative_index_support: bool) -> Value:
    leading = range(fixed(indices.shape[-1], "the last size of indices"))
    dims = (*indices.shape[:-1], *x.shape[len(leading) :])
    return op.emit("GatherND", x, in_range(op, indices, x, leading, negative_index_support), shape=dims)


@lowering("GatherElements")
def gather_elements(op: Op, x: Value, index: Value, *, dim: int) -> Value:
    if not x.rank or not index.rank:
        y = gather_elements(op, flattened(op, x), flattened(op, index), dim=0)
        return reshaped(op, y, *sizes_of(op, index))
    axis = axis_of(dim, x.rank)
    return op.emit("GatherElements", x, in_range(op, index, x, axis, negative=True), axis=axis)


@reference("EmbeddingBag")
def embedding_bag(
    weight: NDArray[Any], indices: NDArray[Any], offsets: NDArray[Any] | None, scales: NDArray[Any] | None, **attrs: Any
) -> list[NDArray[Any] | None]:
    """An empty bag gives zeros. As in CANN's kernels, a negative `padding_idx` names no row."""
    mode = attrs["mode"]
    if offsets is None or indices.ndim != 1 or (scales is not None and mode != "sum"):
        raise ValueError("only a vector of indices with offsets is covered, and per_sample_weights only for a sum")
    bounds = offsets.tolist() if attrs["include_last_offset"] else [*offsets.tolist(), len(indices)]
    if ((indices < 0) | (indices >= len(weight))).any() or (np.diff([0, *bounds, len(indices)]) < 0).any():
        raise ValueError("an index or an offset is out of range")
    rows = weight[indices].astype(np.float64) * (1 if scales is None else scales.astype(np.float64)[:, None])
    y = np.zeros((len(bounds) - 1, weight.shape[1]))
    for bag, (start, stop) in enumerate(pairwise(bounds)):
        if len(members := rows[start:stop][indices[start:stop] != attrs["padding_idx"]]):
            y[bag] = getattr(np, mode)(members, 0)
    return [y.astype(weight.dtype), None, None, None]


@lowering("OneHot")
def one_hot(op: Op, x: Value, depth: Value, on_value: Value, off_value: Value, *, axis: int) -> Value:
    axis, size = axis_of(axis, x.rank + 1), known_int(op, depth, "depth")
    hot = op.emit("Unsqueeze", indices_of(x, "x"), [axis]).equals(counting(op, size, trailing=x.rank - axis))
    return op.where(hot, scalar(op, on_value, "on_value"), scalar(op, off_value, "off_value"))


@lowering("OneHotD")
def one_hot_d(op: Op, x: Value, on_value: Value, off_value: Value, *, depth: int, axis: int) -> Value:
    return one_hot(op, x, op.constant(depth), on_value, off_value, axis=axis)


@lowering("MatrixDiagV2")
def matrix_diag(op: Op, diagonal: Value, k: Value, num_rows: Value, num_cols: Value, padding_value: Value) -> Value:
    """Several diagonals come from the highest down, each at the start of its row."""
    offsets, length = known_ints(op, k, "k"), fixed_sizes(diagonal)[-1]
    low, high = offsets[0], offsets[-1]
    least = (length - min(high, 0), length + max(low, 0))
    sizes = [known_int(op, each, "num_rows and num_cols") for each in (num_rows, num_cols)]
    rows, columns = (
        max(least) if sizes == [-1, -1] else most if size == -1 else size
        for size, most in zip(sizes, least, strict=True)
    )
    row, column = np.indices((rows, columns))
    inside = (low <= column - row) & (column - row <= high)
    places = np.where(inside, (high - column + row) * length + np.minimum(row, column), 0)
    flat = diagonal if low == high else reshaped(op, diagonal, *fixed_sizes(diagonal)[:-2], (high - low + 1) * length)
    cells = op.emit("Gather", flat, op.constant(places, np.int64), axis=-1)
    return op.where(op.constant(inside), cells, scalar(op, padding_value, "padding_value"))


@lowering("Trilu")
def trilu(op: Op, x: Value, k: Value | None, *, upper: int) -> Value:
    wide = x.widened() if x.dtype in FLOATS else x.cast(np.int64)
    diagonal = None if k is None else indices_of(scalar(op, k, "k"), "k")
    return op.emit("Trilu", wide, diagonal, upper=upper).cast(x.dtype)


@lowering("Tril", "Triu")
def triangle(op: Op, x: Value, *, diagonal: int) -> Value:
    return trilu(op, x, op.constant(diagonal), upper=int(op.step.form.type == "Triu"))
