"""Boxes, as object detectors use them. A box is (x0, y0, x1, y1) unless its operator says otherwise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.implementations import reference
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import scalar
from esgen.cpu.ops.windows import Layout
from esgen.cpu.table import lowering
from esgen.cpu.values import Value

_Array = NDArray[Any]
_TINY = 1e-9


def _area(low: _Array, high: _Array, margin: float = 0) -> Any:
    return np.maximum(high - low + margin, 0).prod(0)


def _overlap(a: _Array, b: _Array, mode: str, margin: float = 0, shared_margin: float = 0) -> tuple[_Array, _Array]:
    """The area that boxes share, and what it is measured by. The four coordinates come first."""
    shared = _area(np.maximum(a[:2], b[:2]), np.minimum(a[2:], b[2:]), shared_margin)
    first, second = ((box[2:] - box[:2] + margin).prod(0) for box in (a, b))
    return shared, first + second - shared if mode == "iou" else second


@reference("Iou")
def iou(bboxes: _Array, gtboxes: _Array, *, mode: str, eps: float, aligned: bool) -> Any:
    a, b = bboxes.astype(np.float64), gtboxes.astype(np.float64)
    if aligned:
        shared, whole = _overlap(a[..., None], b[..., None], mode, eps, eps)
    else:  # Below 1, eps only keeps the divisor from 0. Otherwise the last row and column count as inside.
        shared, whole = _overlap(a.T[:, None], b.T[..., None], mode, min(eps, 1), eps >= 1)
    return (shared / whole).astype(bboxes.dtype)


class _Pairs:
    """Two sets of boxes of the shape [4, N], each box against its partner."""

    def __init__(self, bboxes: _Array, gtboxes: _Array, trans: bool, is_cross: bool, mode: str) -> None:
        if is_cross:
            raise ValueError("is_cross=True is not covered, since CANN's kernel lacks it")
        a, b = (boxes.astype(np.float64)[:, None] for boxes in (bboxes, gtboxes))
        if trans:
            a, b = (np.concatenate([box[:2] - box[2:] / 2, box[:2] + box[2:] / 2]) for box in (a, b))
        self.sizes = a[2:] - a[:2], b[2:] - b[:2]
        shared, self.whole = _overlap(a, b, mode)
        self.iou = shared / (self.whole + 1e-16)
        self.hull = np.maximum(a[2:], b[2:]) - np.minimum(a[:2], b[:2])
        offset = (a[:2] + a[2:] - b[:2] - b[2:]) / 2
        self.diou = self.iou - (offset**2).sum(0) / ((self.hull**2).sum(0) + _TINY)


@reference("GIoU")
def giou(bboxes: _Array, gtboxes: _Array, *, trans: bool, is_cross: bool) -> Any:
    pairs = _Pairs(bboxes, gtboxes, trans, is_cross, "iou")
    hull = pairs.hull.prod(0) + 1e-16
    return (pairs.iou - (hull - pairs.whole) / hull).astype(bboxes.dtype)


@reference("DIoU")
def diou(bboxes: _Array, gtboxes: _Array, *, trans: bool, is_cross: bool, mode: str) -> Any:
    return _Pairs(bboxes, gtboxes, trans, is_cross, mode).diou.astype(bboxes.dtype)


@reference("CIoU")
def ciou(bboxes: _Array, gtboxes: _Array, *, trans: bool, is_cross: bool, mode: str, atan_sub_flag: bool) -> list[Any]:
    pairs = _Pairs(bboxes, gtboxes, trans, is_cross, mode)
    first, second = (np.arctan(width / (height + _TINY)) for width, height in pairs.sizes)
    skew = 4 / math.pi**2 * (second - first) ** 2
    overlap = pairs.diou - skew**2 / (1 + _TINY - pairs.iou + skew)
    return [overlap.astype(bboxes.dtype), (second - first).astype(bboxes.dtype) if atan_sub_flag else None]


def _centers_and_sizes(boxes: _Array) -> tuple[_Array, _Array]:
    low, high = np.split(boxes.astype(np.float64), 2, axis=1)
    return (low + high) / 2, high - low + 1


@reference("BoundingBoxEncode")
def encode(anchor_box: _Array, ground_truth_box: _Array, *, means: Sequence[float], stds: Sequence[float]) -> Any:
    (center, size), (true_center, true_size) = map(_centers_and_sizes, (anchor_box, ground_truth_box))
    deltas = np.hstack([(true_center - center) / size, np.log(true_size / size)])
    return ((deltas - means) / stds).astype(anchor_box.dtype)


@reference("BoundingBoxDecode")
def decode(
    rois: _Array,
    deltas: _Array,
    *,
    means: Sequence[float],
    stds: Sequence[float],
    max_shape: Sequence[int],
    wh_ratio_clip: float,
) -> Any:
    center, size = _centers_and_sizes(rois)
    shift, growth = np.split(deltas.astype(np.float64) * stds + means, 2, axis=1)
    limit = abs(math.log(wh_ratio_clip))
    center, reach = center + size * shift, (size * np.exp(growth.clip(-limit, limit)) - 1) / 2
    return np.hstack([center - reach, center + reach]).clip(0, np.tile(max_shape[::-1], 2) - 1).astype(rois.dtype)


@reference("AnchorResponseFlags")
def anchor_response_flags(
    gt_bboxes: _Array, *, featmap_size: Sequence[int], strides: Sequence[int], num_base_anchors: int
) -> Any:
    centers = np.nan_to_num((gt_bboxes[:, :2] + gt_bboxes[:, 2:]) / np.float32(2), posinf=0, neginf=0)
    columns, rows = (
        np.floor(centers / np.array(strides, np.float32)).clip(0, np.array(featmap_size[::-1]) - 1).astype(int).T
    )
    flags = np.zeros(featmap_size, np.uint8)
    flags[rows, columns] = 1
    return flags.repeat(num_base_anchors)


@lowering("NonMaxSuppressionV6")
def suppress_by_class(
    op: Op,
    boxes: Value,
    scores: Value,
    max_output_size: Value | None,
    iou_threshold: Value | None,
    score_threshold: Value | None,
    *,
    center_point_box: int,
) -> Value:
    limits = [(max_output_size, np.int64), (iou_threshold, np.float32), (score_threshold, np.float32)]
    given = [None if limit is None else scalar(op, limit, "each limit").cast(dtype) for limit, dtype in limits]
    wide = boxes.cast(np.float32), scores.cast(np.float32)
    return op.emit("NonMaxSuppression", *wide, *given, shape=(None, 3), center_point_box=center_point_box).cast(
        np.int32
    )


@lowering("NonMaxSuppressionV4")
def suppress(
    op: Op,
    boxes: Value,
    scores: Value,
    max_output_size: Value,
    iou_threshold: Value,
    score_threshold: Value,
    *,
    pad_to_max_output_size: bool,
) -> list[Value]:
    one_class = op.emit("Unsqueeze", boxes, [0]), op.emit("Unsqueeze", scores, [0, 1])
    chosen = suppress_by_class(op, *one_class, max_output_size, iou_threshold, score_threshold, center_point_box=0)
    indices = op.emit("Gather", chosen, op.constant(2, np.int64), axis=1)
    count = op.emit("Size", indices)
    if pad_to_max_output_size:
        most = int(op.known(max_output_size, "max_output_size").item())
        indices = op.emit("Slice", op.emit("Pad", indices, [0, most]), [0], [most], shape=(most,))
    return [indices, count.cast(np.int32)]


@lowering("ROIAlign")
def roi_align(
    op: Op,
    features: Value,
    rois: Value,
    *,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sample_num: int,
    roi_end_mode: int,
) -> Value:
    layout = Layout.of_input(op, "NCHW")
    images, corners = op.emit_many("Split", rois.widened(), [1, 4], results=2, axis=1)
    if roi_end_mode == 1:
        corners += op.constant([0, 0, 1, 1], corners.dtype)
    y = op.emit(
        "RoiAlign",
        layout.enter(features),
        corners,
        op.emit("Squeeze", images, [1]).cast(np.int64),
        output_height=pooled_height,
        output_width=pooled_width,
        sampling_ratio=max(sample_num, 0),
        spatial_scale=spatial_scale,
        coordinate_transformation_mode="half_pixel" if roi_end_mode > 1 else "output_half_pixel",
    )
    return layout.leave(y, features)


@reference("ROIPooling")
def roi_pooling(
    x: _Array,
    rois: _Array,
    *,
    pooled_h: int,
    pooled_w: int,
    spatial_scale_h: float,
    spatial_scale_w: float,
) -> _Array:
    if rois.ndim != 2:
        raise ValueError("rois are covered only with the shape [count, 5]")

    def bins(low: Any, high: Any, scale: float, count: int) -> list[slice]:
        first, last = (int(math.copysign(abs(edge * np.float32(scale)) + 0.5, edge)) for edge in (low, high))
        edges = np.arange(count + 1, dtype=np.float32) * np.float32(max(last - first + 1, 1) / count)
        starts, stops = (np.maximum(each.astype(int) + first, 0) for each in (np.floor(edges), np.ceil(edges[1:])))
        return list(map(slice, starts, stops))

    y = np.zeros((len(rois), x.shape[1], pooled_h, pooled_w), x.dtype)
    for index, (image, x0, y0, x1, y1) in enumerate(rois.astype(np.float32)):
        for row, rows in enumerate(bins(y0, y1, spatial_scale_h, pooled_h)):
            for column, columns in enumerate(bins(x0, x1, spatial_scale_w, pooled_w)):
                if (cells := x[int(image), :, rows, columns]).size:
                    y[index, :, row, column] = cells.max((1, 2))
    return y
