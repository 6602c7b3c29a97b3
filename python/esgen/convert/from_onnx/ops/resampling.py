"""Resizing, sampling and rearranging images, and regions of interest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import FLOAT, FLOATS, INT32, INT64, cast, int32
from esgen.convert.from_onnx.operands import (
    MAX_TABLE,
    Ints,
    axis_of,
    constant_ints,
    fixed,
    rank_of,
    require,
    shape_of,
    type_of,
)
from esgen.convert.from_onnx.pieces import moved, operator, sizes, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import Format
from esgen.graph.errors import GraphError


class _Resizing(NamedTuple):
    """The attributes of Resize that CANN's Resize has too."""

    mode: str = "nearest"
    coordinate_transformation_mode: str = "asymmetric"
    nearest_mode: str = "floor"
    cubic_coeff_a: float = -0.75
    exclude_outside: int = 0
    extrapolation_value: float = 0.0


# How ResizeNearestNeighborV2 rounds, for each way to place the pixels.
_NEAREST_MODES = {"asymmetric": "floor", "half_pixel": "round_prefer_ceil", "align_corners": "round_prefer_ceil"}


@importer("Upsample")
def upsample(
    node: OnnxNode, x: TensorHolder, factors: TensorHolder | None = None, *, mode: str, scales: Sequence[float] = ()
) -> TensorHolder:
    node.parser_differs("it places the pixels as half_pixel does", mode != "nearest")
    how = _Resizing(mode.removeprefix("bi"))
    factors = node.const(scales, FLOAT) if factors is None else factors
    return ops.Resize(x, np.zeros(8, np.float32), factors, **how._asdict())


@importer("Resize")
def resize(
    node: OnnxNode,
    x: TensorHolder,
    roi: TensorHolder | None = None,
    scales: TensorHolder | None = None,
    target: TensorHolder | None = None,
    *,
    antialias: int = 0,
    axes: Ints = (),
    keep_aspect_ratio_policy: str = "stretch",
    **attributes: Any,
) -> TensorHolder:
    how = _Resizing(**attributes)
    placing = how.coordinate_transformation_mode
    if node.opset < 11:
        roi, scales = None, roi
        node.parser_differs("it places the pixels as half_pixel does", how.mode != "nearest")
    target = None if target is None or target.shape == (0,) else target
    factors = node.value_of(scales) if target is None else None
    if node.opset < 11 and how.mode == "nearest" and factors is not None:
        # That opset does not say how to round, and runtimes differ when they shrink an image.
        require(all(each >= 1 or float(1 / each).is_integer() for each in factors), "for shrinking by a whole divisor")
    is_exact = target is not None or (factors is not None and _gives_whole_sizes(x, factors, axes))
    keeps_ratio = keep_aspect_ratio_policy != "stretch" and target is not None
    ignored = {
        "antialias": antialias,
        "axes": axes,
        "keep_aspect_ratio_policy": keeps_ratio,
        "cubic_coeff_a": how.mode == "cubic" and how.cubic_coeff_a != -0.75,
        "exclude_outside": how.mode == "cubic" and how.exclude_outside,
        "extrapolation_value": placing == "tf_crop_and_resize" and how.extrapolation_value,
    }
    for name, matters in ignored.items():
        node.parser_differs(f"it ignores {name}", matters)
    if placing == "align_corners" and not keeps_ratio and not is_exact:
        # If a size is not whole, ONNX Runtime and PyTorch align the corners of the rounded size, and ONNX's
        # reference those of the exact one. Constant scales follow the first two, as `atc` does.
        require(factors is not None, "with constant scales for align_corners")
        is_exact = True
    node.parser_differs("it rounds the scales to give whole sizes", not is_exact)
    if placing == "half_pixel_symmetric" and is_exact and not keeps_ratio:
        how = how._replace(coordinate_transformation_mode="half_pixel")
    if antialias or keeps_ratio or how.coordinate_transformation_mode == "half_pixel_symmetric":
        return _resized_by_weights(node, x, factors, target, axes, how, antialias, keep_aspect_ratio_policy)
    if axes:
        places = np.array([axis_of(axis, rank_of(x)) for axis in axes])
        if roi is not None and placing == "tf_crop_and_resize":
            whole = node.const([0] * rank_of(x) + [1] * rank_of(x), roi.data_type)
            roi = ops.ScatterElements(whole, np.concatenate([places, places + rank_of(x)]), roi)
        if target is not None:
            target = ops.ScatterElements(sizes(x), places, target)
        elif scales is not None:
            scales, factors = ops.ScatterElements(np.ones(rank_of(x), np.float32), places, scales), None
    if how.mode == "nearest":
        if is_exact and _is_nearest_neighbor(node, x, factors, target, how):
            return _nearest_neighbor(node, x, roi, scales, target, how)
        node.parser_differs(
            "for the mode 'nearest', it ignores nearest_mode and resizes only the last two of four axes"
        )
    x, empty = ops.Identity(x), np.zeros(0, np.float32)
    roi, scales = (None if each is None else ops.Identity(each) for each in (roi, scales))
    wanted = _new_sizes(x, scales, target) if is_exact else None
    y = ops.Resize(x, empty if roi is None else roi, empty if scales is None else scales, wanted, **how._asdict())
    y.node.set_attr("resize_original_type", "onnx_resize")  # `atc`'s parser marks the node in this way.
    return y


def _gives_whole_sizes(x: TensorHolder, factors: NDArray[Any], axes: Ints) -> bool:
    lengths = [1] * factors.size if x.shape is None else [abs(x.shape[axis]) for axis in axes or range(len(x.shape))]
    return bool((np.array(lengths, np.float32) * factors % 1 == 0).all())


def _new_sizes(x: TensorHolder, scales: TensorHolder | None, target: TensorHolder | None) -> TensorHolder:
    if target is not None:
        return ops.Cast(ops.Identity(target), dst_type=INT32)
    if scales is None:
        raise GraphError("it needs scales or sizes")
    return ops.Cast(ops.Cast(ops.Shape(x), dst_type=FLOAT) * scales, dst_type=INT32)


def _is_nearest_neighbor(
    node: OnnxNode, x: TensorHolder, factors: NDArray[Any] | None, target: TensorHolder | None, how: _Resizing
) -> bool:
    """Whether ResizeNearestNeighborV2, which `atc`'s parser always makes, picks the same pixels as ONNX."""
    if x.shape is None or len(x.shape) != 4:
        return False
    placing = how.coordinate_transformation_mode
    if target is None and (factors is None or factors[:2].tolist() != [1, 1]):
        return False
    lengths = node.ints_of(target) or []  # Exporters that compute the sizes take the first two from `x`.
    if any(-1 != old != new for new, old in zip(lengths[:2], x.shape, strict=False)):
        return False
    has_no_ties = factors is not None and all(float(each).is_integer() for each in factors)
    if placing in ("half_pixel", "pytorch_half_pixel") and has_no_ties:
        return how.nearest_mode.startswith("round")
    return _NEAREST_MODES.get(placing) == how.nearest_mode


def _nearest_neighbor(
    node: OnnxNode,
    x: TensorHolder,
    roi: TensorHolder | None,
    scales: TensorHolder | None,
    target: TensorHolder | None,
    how: _Resizing,
) -> TensorHolder:
    x = ops.Identity(x).set_format(Format.FORMAT_NCHW)
    roi, scales = (each if each is None or node.opset < 11 else ops.Identity(each) for each in (roi, scales))
    placing = how.coordinate_transformation_mode
    image = ops.Slice(_new_sizes(x, scales, target), int32([2]), int32([2]))
    y = ops.ResizeNearestNeighborV2(
        x, image, align_corners=placing == "align_corners", half_pixel_centers="half" in placing
    )
    unread = (roi, None if target is None else scales)
    node.builder.add_control_dependency(y, [each for each in unread if each is not None])
    return y


def _resized_by_weights(
    node: OnnxNode,
    x: TensorHolder,
    factors: NDArray[Any] | None,
    target: TensorHolder | None,
    axes: Ints,
    how: _Resizing,
    antialias: int,
    policy: str,
) -> TensorHolder:
    """For what CANN's Resize lacks. Each axis is multiplied by a constant matrix."""
    axes = axes or range(rank_of(x))
    lengths = [shape_of(x)[axis] for axis in axes]
    if factors is not None:
        scales = factors.tolist()
        wanted = [int(np.float32(length) * np.float32(scale)) for length, scale in zip(lengths, scales, strict=True)]
    else:
        wanted = constant_ints(node, target, "sizes or scales")
        scales = [new / old for new, old in zip(wanted, fixed(lengths), strict=True)]
        if policy != "stretch":
            scales = [{"not_larger": min, "not_smaller": max}[policy](scales)] * len(scales)
            wanted = [int(length * scales[0] + 0.5) for length in lengths]
    y = x if type_of(x) in FLOATS else cast(x, FLOAT)
    require(y is x or how.mode == "nearest", "in this form for floats")
    for axis, old, new, scale in zip(axes, lengths, wanted, scales, strict=True):
        if scale != 1:
            require(0 < fixed([old])[0] * new <= MAX_TABLE, "in this form for smaller images")
            places = _source_places(old, new, scale, how.coordinate_transformation_mode)
            if how.mode == "nearest":
                y = ops.GatherV2(y, _rounded(places, how.nearest_mode).clip(0, old - 1), int32(axis))
            else:
                weights = _weights(places, old, min(scale, 1) if antialias else 1, how)
                y = moved(ops.BatchMatMulV2(moved(y, axis, -1), node.const(weights.transpose(), y.data_type)), -1, axis)
    return cast(y, type_of(x))


def _source_places(old: int, new: int, scale: float, placing: str) -> NDArray[Any]:
    steps = np.arange(new)
    centers = (steps + 0.5) / scale - 0.5
    places = {
        "asymmetric": steps / scale,
        "align_corners": steps * (old - 1) / max(new - 1, 1),
        "half_pixel": centers,
        "pytorch_half_pixel": centers * (new > 1),
        "half_pixel_symmetric": centers + old / 2 * (1 - new / (old * scale)),
    }
    require(placing in places, f"in this form without {placing}")
    return places[placing]


def _rounded(places: NDArray[Any], nearest_mode: str) -> NDArray[np.int64]:
    shift = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5, "floor": 0, "ceil": 0}[nearest_mode]
    rounding = np.ceil if nearest_mode in ("ceil", "round_prefer_floor") else np.floor
    return np.asarray(rounding(places + shift), np.int64)


def _weights(places: NDArray[Any], old: int, narrowing: float, how: _Resizing) -> NDArray[Any]:
    """[new, old]. Antialiasing widens the filter, by a `narrowing` of the distances."""
    reach = math.ceil(2 / narrowing)
    sources = np.floor(places).astype(np.int64)[:, None] + np.arange(-reach, reach + 1)
    gap, a = np.abs(sources - places[:, None]) * narrowing, how.cubic_coeff_a
    if how.mode == "cubic":
        near, far = ((a + 2) * gap - (a + 3)) * gap**2 + 1, a * (((gap - 5) * gap + 8) * gap - 4)
        taps = np.where(gap <= 1, near, far * (gap < 2))
    else:
        taps = np.maximum(1 - gap, 0)
    if how.exclude_outside:
        taps *= (sources >= 0) & (sources < old)
    weights = np.zeros((len(places), old))
    np.add.at(weights, (np.arange(len(places))[:, None], sources.clip(0, old - 1)), taps / taps.sum(1, keepdims=True))
    return weights


@importer("GridSample")
def grid_sample(
    node: OnnxNode, x: TensorHolder, grid: TensorHolder, *, mode: str, padding_mode: str, align_corners: int
) -> TensorHolder:
    given = {attribute.name for attribute in node.proto.attribute}
    node.parser_differs("an omitted mode or padding_mode becomes empty", not given >= {"mode", "padding_mode"})
    node.parser_differs("it takes a volume for an image", rank_of(x) == 5)
    sample = {4: ops.GridSampler2D, 5: ops.GridSampler3D}.get(rank_of(x))
    if sample is None:
        raise NotImplementedError("it is supported only for images and volumes")
    mode = {"linear": "bilinear", "cubic": "bicubic"}.get(mode, mode)
    return sample(x, grid, interpolation_mode=mode, padding_mode=padding_mode, align_corners=bool(align_corners))


@importer("DepthToSpace")
def depth_to_space(node: OnnxNode, x: TensorHolder, *, blocksize: int, mode: str = "DCR") -> TensorHolder:
    node.parser_refuses("with a blocksize of 1", blocksize == 1)
    return x if blocksize == 1 else ops.DepthToSpace(x, block_size=blocksize, mode=mode, data_format="NCHW")


@importer("SpaceToDepth")
def space_to_depth(node: OnnxNode, x: TensorHolder, *, blocksize: int) -> TensorHolder:
    return x if blocksize == 1 else ops.SpaceToDepth(x, block_size=blocksize, data_format="NCHW")


@importer("RoiAlign")
def roi_align(
    node: OnnxNode,
    x: TensorHolder,
    rois: TensorHolder,
    batches: TensorHolder,
    *,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> TensorHolder:
    node.parser_differs("it takes the mode 'max' for 'avg'", mode != "avg")
    require(mode == "avg", "with the mode 'avg'")
    columns = [ops.Cast(each, dst_type=FLOAT) for each in (unsqueezed(batches, [-1]), rois)]
    end_mode = 0 if coordinate_transformation_mode == "output_half_pixel" else 2
    boxes = ops.Concat(int32(1), columns, N=2)
    cells = {"pooled_height": output_height, "pooled_width": output_width, "sample_num": sampling_ratio}
    return operator("ROIAlign")(x, boxes, spatial_scale=spatial_scale, **cells, roi_end_mode=end_mode)


@importer("MaxRoiPool")
def max_roi_pool(
    node: OnnxNode, x: TensorHolder, rois: TensorHolder, *, pooled_shape: Ints, spatial_scale: float
) -> TensorHolder:
    height, width = pooled_shape
    return ops.ROIPooling(
        x, rois, pooled_h=height, pooled_w=width, spatial_scale_h=spatial_scale, spatial_scale_w=spatial_scale
    )


@importer("NonMaxSuppression")
def non_max_suppression(node: OnnxNode, *inputs: Any, center_point_box: int) -> TensorHolder:
    return ops.Cast(ops.NonMaxSuppressionV6(*inputs, center_point_box=center_point_box), dst_type=INT64)
