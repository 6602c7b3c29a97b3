"""Pooling. Where CANN's pooling operators cannot express a node, its windows are gathered and then reduced."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import INT32, int32
from esgen.convert.from_onnx.operands import MAX_TABLE, Ints, fixed, rank_of, require
from esgen.convert.from_onnx.ops.windows import Windows
from esgen.convert.from_onnx.pieces import END, along, counting, size, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, Results, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import Format

_MODES = {"NOTSET": "CALCULATED", "": "CALCULATED", "SAME_UPPER": "SAME", "VALID": "VALID"}


class _Pool(NamedTuple):
    """`mode` is CANN's padding mode. `ceil` is true only if it adds windows, or may do so."""

    windows: Windows
    mode: str
    ceil: bool

    @classmethod
    def of(cls, node: OnnxNode, x: TensorHolder, *, auto_pad: str, ceil_mode: int = 0, **geometry: Ints) -> _Pool:
        windows = Windows.of(x, **geometry)
        is_volume, is_dilated = len(windows.kernel) == 3, max(windows.dilations) > 1
        node.parser_differs("it ignores dilations", is_dilated and not (is_volume and node.op_type == "MaxPool"))
        mode = _MODES.get(auto_pad)
        if mode is None or is_dilated or (is_volume and node.op_type != "MaxPool"):
            windows, mode = windows.auto_padded(auto_pad), "CALCULATED"
            is_uneven = auto_pad == "SAME_LOWER" and windows.before != windows.after
            node.parser_differs("it takes SAME_LOWER for SAME_UPPER", is_uneven)
            ignores_same = auto_pad.startswith("SAME") and is_volume and node.op_type != "MaxPool"
            node.parser_differs("it ignores auto_pad in three dimensions", ignores_same and any(windows.pads))
        return cls(windows, mode, bool(ceil_mode) and auto_pad in ("NOTSET", ""))

    def counts(self, *, ceil: bool) -> list[int]:
        """How many windows each axis has, if they may also start in the padding at its end."""
        w = self.windows
        each = zip(fixed(w.image), w.before, w.after, w.spans, w.strides, strict=True)
        return [
            (length + before + after - span + ceil * (stride - 1)) // stride + 1
            for length, before, after, span, stride in each
        ]

    @property
    def overhangs(self) -> bool:
        """Whether `ceil` certainly adds a window."""
        return self.ceil and -1 not in self.windows.image and self.counts(ceil=True) != self.counts(ceil=False)

    def places(self) -> list[NDArray[np.int64]]:
        """For each axis, the place in the image of each cell of each window. It may lie outside."""
        w, places = self.windows, []
        counts = self.counts(ceil=self.ceil)
        require(0 < math.prod(counts) * math.prod(w.kernel) <= MAX_TABLE, "in this form for smaller images")
        for axis, count in enumerate(counts):
            starts = np.arange(count) * w.strides[axis] - w.before[axis]
            starts = starts[starts < w.image[axis]] if self.ceil else starts
            places.append(np.add.outer(starts, np.arange(w.kernel[axis]) * w.dilations[axis]))
        return places

    @property
    def drops_a_window(self) -> bool:
        """ONNX leaves out a window that starts in the padding. CANN does not say what it does."""
        return self.overhangs and [len(each) for each in self.places()] != self.counts(ceil=True)

    def gathered(self, x: TensorHolder) -> tuple[TensorHolder, NDArray[np.int64], NDArray[np.bool_], NDArray[np.bool_]]:
        """`x` as [N, C, windows..., cells], and for each cell: its flat place, whether it lies in the image, and
        whether it lies in the padded image. A cell outside repeats the nearest one of its window."""
        w = self.windows
        pool = self._replace(windows=w.auto_padded("SAME_UPPER")) if self.mode == "SAME" else self
        count = len(w.kernel)
        table: NDArray[Any] = np.zeros((), np.int64)
        inside = padded = np.array(True)
        for axis, places in enumerate(pool.places()):
            shape = [1] * (2 * count)
            shape[axis], shape[count + axis] = places.shape
            valid = (places >= 0) & (places < w.image[axis])
            require(valid.any(axis=1).all(), "with windows that reach the image")
            first = np.where(valid, places, END).min(1, keepdims=True)
            last = np.where(valid, places, 0).max(1, keepdims=True)
            table = table * w.image[axis] + places.clip(first, last).reshape(shape)
            inside = inside & valid.reshape(shape)
            padded = padded & (places < w.image[axis] + pool.windows.after[axis]).reshape(shape)
        table, inside, padded = (each.reshape(*each.shape[:count], -1) for each in (table, inside, padded))
        return ops.GatherV2(ops.FlattenV2(x, axis=2), table, int32(2)), table, inside, padded

    def on_image(self, x: TensorHolder, pool: Callable[..., TensorHolder], **attributes: Any) -> TensorHolder:
        """Calls a 2-D operator. A single spatial axis is an image of one column."""
        is_line = len(self.windows.kernel) == 1
        w = self.windows.with_axis(1) if is_line else self.windows
        geometry = {"ksize": [1, 1, *w.kernel], "strides": [1, 1, *w.strides], "pads": w.pads}
        y = pool(unsqueezed(x, [3] * is_line), **geometry, padding_mode=self.mode, ceil_mode=self.ceil, **attributes)
        return ops.Squeeze(y, axis=[3]) if is_line else y


def _volume_geometry(windows: Windows) -> dict[str, Any]:
    return {"ksize": windows.kernel, "strides": windows.strides, "pads": windows.pads, "data_format": "NCDHW"}


@importer("MaxPool")
def max_pool(node: OnnxNode, x: TensorHolder, *, storage_order: int = 0, **attributes: Any) -> Results:
    pool = _Pool.of(node, x, **attributes)
    w = pool.windows
    node.parser_refuses("with indices", node.output_count > 1 or storage_order)
    is_volume = len(w.kernel) == 3
    if node.is_used(1):
        return _max_with_indices(x, pool, storage_order)
    if is_volume or max(w.dilations) > 1:  # Only MaxPool3D has dilations.
        added = range(2, 5 - len(w.kernel))
        w = reduce(lambda windows, _: windows.with_axis(0), added, w)
        geometry = {**_volume_geometry(w), "padding": pool.mode, "dilation": [1, 1, *w.dilations]}
        y = ops.MaxPool3D(unsqueezed(x, added), **geometry, ceil_mode=int(pool.ceil))
        return y if is_volume else ops.Squeeze(y, axis=list(added))
    if math.prod(w.kernel) > 255 or max(w.strides) > 63:
        if pool.mode != "SAME" and not pool.ceil:
            return pool.on_image(x, _large_max_pool)
        node.parser_differs("for a large kernel or stride, it ignores auto_pad and ceil_mode")
    return pool.on_image(x, ops.MaxPoolV3)


def _large_max_pool(x: TensorHolder, *, ksize: Ints, strides: Ints, pads: Ints, **_: object) -> TensorHolder:
    """`atc`'s parser sends a large window to the AI CPU, whose kernel has the channels last."""
    y = ops.TransposeD(x, perm=[0, 2, 3, 1])
    if any(pads):
        y = ops.PadV2(y, int32([0, 0, *pads, 0, 0]), -math.inf)
    y = ops.MaxPool(y, ksize=[1, *ksize[2:], 1], strides=[1, *strides[2:], 1], padding="VALID", data_format="NHWC")
    return ops.TransposeD(y, perm=[0, 3, 1, 2]).set_format(Format.FORMAT_NCHW)


def _max_with_indices(x: TensorHolder, pool: _Pool, column_major: int) -> tuple[TensorHolder, TensorHolder]:
    cells, table, _, _ = pool.gathered(x)
    y = ops.ReduceMax(cells, int32([-1]))
    image = pool.windows.image
    if column_major:
        table = np.asarray(np.ravel_multi_index(np.unravel_index(table, image), image, order="F"))
    starts = np.arange(0, table.size, table.shape[-1]).reshape(table.shape[:-1])
    in_plane = ops.GatherV2(table.flatten(), ops.ArgMaxV2(cells, int32(-1)) + starts, int32(0))
    planes = along(counting(size(x, 0)), 0, rank_of(x)) * size(x, 1) + along(counting(size(x, 1)), 1, rank_of(x))
    return y, in_plane + planes * math.prod(image)


def _average(x: TensorHolder, pool: _Pool, *, counts_pads: bool) -> TensorHolder:
    w = pool.windows
    if max(w.dilations) > 1 and counts_pads:  # ONNX's tests count the cells beyond the padding; ONNX Runtime does not.
        require(not pool.overhangs, "with at most two of dilations, count_include_pad and ceil_mode")
    if max(w.dilations) > 1 or pool.drops_a_window or (counts_pads and pool.overhangs):
        total, inside, padded = _sum_of_cells(x, pool)
        return ops.RealDiv(total, (padded if counts_pads else inside).sum(-1).tolist())
    if len(w.kernel) < 3:
        return pool.on_image(x, ops.AvgPoolV2, exclusive=not counts_pads)
    return ops.AvgPool3D(x, **_volume_geometry(w), ceil_mode=pool.ceil, count_include_pad=counts_pads)


def _sum_of_cells(x: TensorHolder, pool: _Pool) -> tuple[TensorHolder, NDArray[np.bool_], NDArray[np.bool_]]:
    cells, _, inside, padded = pool.gathered(x)
    return ops.ReduceSum(ops.SelectV2(inside, cells, 0), int32([-1])), inside, padded


@importer("AveragePool")
def average_pool(node: OnnxNode, x: TensorHolder, *, count_include_pad: int = 0, **attributes: Any) -> TensorHolder:
    return _average(x, _Pool.of(node, x, **attributes), counts_pads=bool(count_include_pad))


@importer("LpPool")
def lp_pool(node: OnnxNode, x: TensorHolder, *, p: float, **attributes: Any) -> TensorHolder:
    pool, powers = _Pool.of(node, x, **attributes), ops.Power(ops.Abs(x), power=p)
    node.parser_differs("it ignores ceil_mode", pool.ceil)
    if pool.ceil or max(pool.windows.dilations) > 1:
        total = _sum_of_cells(powers, pool)[0]
    else:
        total = ops.Muls(_average(powers, pool, counts_pads=True), value=math.prod(pool.windows.kernel))
    return ops.Power(total, power=1 / p)


@importer("GlobalMaxPool")
def global_max_pool(node: OnnxNode, x: TensorHolder) -> TensorHolder:
    node.parser_differs("it reduces only the first and the last spatial axis", rank_of(x) > 4)
    return ops.ReduceMax(x, int32(range(2, rank_of(x))), keep_dims=True)


@importer("MaxUnpool")
def max_unpool(
    node: OnnxNode, x: TensorHolder, indices: TensorHolder, shape: TensorHolder | None = None, **geometry: Ints
) -> TensorHolder:
    w, x = Windows.of(x, **geometry), ops.Identity(x)
    if shape is None:
        margins = [before + after - count for before, after, count in zip(w.before, w.after, w.kernel, strict=True)]
        shape = (ops.Shape(x) - [0, 0, *[1] * len(margins)]) * [1, 1, *w.strides] - [0, 0, *margins]
    shape, all_elements = ops.Identity(shape), node.const([-1], INT32)
    values, one = ops.Reshape(x, all_elements), node.const([1], INT32)
    zeros = ops.BroadcastTo(ops.ZerosLike(ops.StridedSlice(values, int32([0]), one, one)), shape)
    y = ops.ScatterElements(ops.Reshape(zeros, all_elements), ops.Reshape(indices, all_elements), values)
    return ops.Reshape(y, shape)
