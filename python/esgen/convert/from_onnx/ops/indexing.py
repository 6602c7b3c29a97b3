"""Gathering, scattering and searching."""

from __future__ import annotations

from functools import reduce

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import INT32, INT64, INTEGERS, cast, int32
from esgen.convert.from_onnx.operands import axis_of, fixed, rank_of, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import (
    END,
    along,
    concat,
    counting,
    flat,
    moved,
    reshaped,
    scalar,
    size,
    sizes,
    sliced,
)
from esgen.convert.from_onnx.table import OnnxNode, Results, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType


def _positions(x: TensorHolder) -> TensorHolder:
    """In the shape of `x`, the place that each element has when `x` is flattened."""
    return reshaped(counting(ops.Size(x, dtype=INT64)), sizes(x))


@importer("Gather")
def gather(node: OnnxNode, x: TensorHolder, indices: TensorHolder, *, axis: int) -> TensorHolder:
    return ops.GatherV2(x, indices, int32(axis), negative_index_support=True)


@importer("GatherND")
def gather_nd(node: OnnxNode, x: TensorHolder, indices: TensorHolder, *, batch_dims: int = 0) -> TensorHolder:
    if batch_dims:
        node.parser_refuses("with batch_dims")
        rank, zeros = rank_of(indices), ops.ZerosLike(sliced(indices, -1, 0, 1))
        require(0 < batch_dims < rank, "with batch_dims below the rank of the indices")
        batches = [
            along(cast(counting(size(indices, axis)), type_of(indices)), axis, rank) for axis in range(batch_dims)
        ]
        indices = concat([*(zeros + each for each in batches), indices], -1)
    return ops.GatherNd(x, indices, negative_index_support=True)


@importer("Scatter", "ScatterElements")
def scatter_elements(
    node: OnnxNode, x: TensorHolder, indices: TensorHolder, updates: TensorHolder, *, axis: int, reduction: str = "none"
) -> TensorHolder:
    if reduction != "mean":
        return ops.ScatterElements(x, indices, updates, axis=axis, reduction=reduction)
    require(node.opset >= 29, "with a reduction that its opset defines")
    wide = INT64 if type_of(x) in INTEGERS else DataType.DT_DOUBLE
    values, terms = cast(x, wide), cast(updates, wide)
    require(x.data_type not in (INT64, DataType.DT_UINT64), "for a mean of types whose sums fit in 64 bits")
    total = ops.ScatterElements(values, indices, terms, axis=axis, reduction="add")
    count = ops.ScatterElements(ops.OnesLike(values), indices, ops.OnesLike(terms), axis=axis, reduction="add")
    return cast(total / count, type_of(x))  # For integers, Div rounds down, as ONNX does here.


@importer("ScatterND")
def scatter_nd(
    node: OnnxNode, x: TensorHolder, indices: TensorHolder, updates: TensorHolder, *, reduction: str = "none"
) -> TensorHolder:
    node.parser_differs("one of its two plugins ignores reduction", reduction != "none")
    known = node.value_of(indices)
    if reduction == "none" and (known is None or (known >= 0).all()) and (indices.shape or ())[-1:] != (0,):
        return ops.TensorScatterUpdate(x, indices, updates)
    places = ops.GatherNd(_positions(x), indices, negative_index_support=True)
    return reshaped(scatter_elements(node, flat(x), flat(places), flat(updates), axis=0, reduction=reduction), sizes(x))


@importer("TensorScatter")
def tensor_scatter(
    node: OnnxNode,
    cache: TensorHolder,
    update: TensorHolder,
    starts: TensorHolder | None = None,
    *,
    axis: int,
    mode: str,
) -> TensorHolder:
    places = along(counting(size(update, axis)), axis, rank_of(cache))
    if starts is not None:
        places = places + along(starts, 0, rank_of(cache))
    if mode == "circular":
        places = places % size(cache, axis)
    return ops.ScatterElements(cache, ops.BroadcastTo(places, sizes(update)), update, axis=axis)


@importer("OneHot")
def one_hot(
    node: OnnxNode, indices: TensorHolder, depth: TensorHolder, values: TensorHolder, *, axis: int
) -> TensorHolder:
    node.parser_differs("an index that is out of range wraps around")
    indices, depth = cast(indices, INT64), scalar(cast(depth, INT64))
    axis = axis if axis >= -1 else axis_of(axis, rank_of(indices) + 1)
    off, on = ops.Split(int32(0), values, 2, num_split=2)
    return ops.OneHot(ops.SelectV2(indices < 0, indices + depth, indices), cast(depth, INT32), on, off, axis=axis)


@importer("Compress")
def compress(node: OnnxNode, x: TensorHolder, condition: TensorHolder, *, axis: int | None = None) -> TensorHolder:
    places = ops.Squeeze(ops.Where(condition), axis=[1])
    if axis is None:
        x = ops.Squeeze(ops.Flatten(x, axis=0), axis=[0])
    return ops.GatherV2(x, places, int32(axis or 0))


@importer("TopK")
def top_k(
    node: OnnxNode,
    x: TensorHolder,
    count: TensorHolder | None = None,
    *,
    axis: int,
    largest: int = 1,
    sorted: int = 1,
    k: int = 0,
) -> tuple[TensorHolder, TensorHolder]:
    values, indices = ops.TopK(
        x, int32(k) if count is None else count, sorted=bool(sorted), largest=bool(largest), dim=axis
    )
    node.parser_differs("the indices are int32 in place of int64", node.is_used(1))
    return values, cast(indices, INT64) if node.is_used(1) else indices


@importer("Unique")
def unique(node: OnnxNode, x: TensorHolder, *, sorted: int, axis: int | None = None) -> Results:
    if axis is not None and x.shape is not None and len(x.shape) == 1:
        axis = None
    node.parser_differs("it ignores axis", axis is not None)
    node.parser_differs("the indices of the first occurrences are all 0", node.is_used(1))
    node.parser_differs("sorted=0 does not promise the order of first occurrence", not sorted)
    if axis is None:
        x = x if x.shape is not None and len(x.shape) == 1 else flat(x)
    keys = x if axis is None else _slice_ranks(x, axis)
    values, inverse, counts = _sorted_unique(keys)
    if sorted and axis is None and not node.is_used(1):
        return values, values, inverse, counts
    places = _positions(inverse)
    first = ops.ScatterElements(ops.Fill(sizes(counts), np.int64(END)), inverse, places, reduction="min")
    if not sorted:
        first, order = ops.Sort(first)
        counts = ops.GatherV2(counts, order, int32(0))
        inverse = ops.GatherV2(cast(ops.Sort(order).y2, INT64), inverse, int32(0))
    return ops.GatherV2(x, first, int32(axis or 0)), first, inverse, counts


def _sorted_unique(vector: TensorHolder) -> tuple[TensorHolder, TensorHolder, TensorHolder]:
    values, inverse, counts = ops.UniqueWithCountsAndSorting(vector, return_inverse=True, return_counts=True)
    return values, inverse, counts


def _slice_ranks(x: TensorHolder, axis: int) -> TensorHolder:
    """A number for each slice along the axis. The numbers are in the lexicographic order of the slices."""
    rows = ops.Flatten(moved(x, axis, 0), axis=1)
    [width] = fixed(shape_of(rows)[1:])
    require(0 < width <= 64, "with axis for slices of at most 64 elements")
    ranks = [_sorted_unique(ops.GatherV2(rows, int32(column), int32(1)))[1] for column in range(width)]
    return reduce(lambda major, minor: _sorted_unique(major * size(rows, 0) + minor)[1], ranks)
