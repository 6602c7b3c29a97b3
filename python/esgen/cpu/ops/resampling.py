"""Resizing, sampling and rearranging images."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from esgen.cpu.axes import permuted, reshaped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed_sizes, known_ints
from esgen.cpu.ops.windows import Ints, Layout
from esgen.cpu.table import lowering
from esgen.cpu.values import TensorType, Value, covered_dtype
from esgen.graph.enums import DataType


def _sources(old: int, new: int, factor: float, align_corners: bool, half_pixel: bool) -> Any:
    """Where each new cell lies in the old image. In float32, since that decides CANN's ties.

    A positive `factor`, from the attribute `scales` of CANN 9, replaces the ratio of the sizes.
    """
    step = (old - 1) / max(new - 1, 1) if align_corners else 1 / factor if factor > 0 else old / new
    return (np.arange(new, dtype=np.float32) + np.float32(half_pixel / 2)) * np.float32(step)


def _picked(op: Op, x: Value, axis: int, places: Any) -> Value:
    return op.emit("Gather", x, op.constant(places.clip(0, fixed_sizes(x, axis)[0] - 1), np.int64), axis=axis)


@lowering("ResizeNearestNeighborV2")
def resize_nearest(
    op: Op, x: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool, scales: Sequence[float] = (0, 0)
) -> Value:
    axes = map(Layout.of_input(op).letters.index, "HW")
    for axis, new, factor in zip(axes, known_ints(op, size, "size"), scales, strict=True):
        places = _sources(fixed_sizes(x, axis)[0], new, factor, align_corners, half_pixel_centers)
        x = _picked(op, x, axis, np.floor(places + np.float32(align_corners / 2)))
    return x


@lowering("ResizeNearestNeighborV2D")
def resize_nearest_d(op: Op, x: Value, *, size: Ints, **attrs: Any) -> Value:
    return resize_nearest(op, x, op.constant(size), **attrs)


@lowering("ResizeBilinearV2")
def resize_bilinear(
    op: Op,
    x: Value,
    size: Value,
    *,
    align_corners: bool,
    half_pixel_centers: bool,
    dtype: int,
    scales: Sequence[float] = (0, 0),
) -> Value:
    axes, y = map(Layout.of_input(op).letters.index, "HW"), x.cast(np.float32)
    for axis, new, factor in zip(axes, known_ints(op, size, "size"), scales, strict=True):
        places = _sources(fixed_sizes(x, axis)[0], new, factor, align_corners, half_pixel_centers)
        places -= np.float32(half_pixel_centers / 2)
        low, high = _picked(op, y, axis, np.floor(places)), _picked(op, y, axis, np.ceil(places))
        y = low + (high - low) * op.constant((places % 1).reshape(-1, *[1] * (x.rank - axis - 1)), np.float32)
    return y.cast(covered_dtype(dtype))


@lowering("ResizeBilinearV2D")
def resize_bilinear_d(op: Op, x: Value, *, size: Ints, **attrs: Any) -> Value:
    return resize_bilinear(op, x, op.constant(size), dtype=DataType.DT_FLOAT, **attrs)


@lowering("Resize")
def resize(op: Op, x: Value, roi: Value | None, scales: Value | None, sizes: Value | None, **attrs: object) -> Value:
    """ONNX's own, attribute for attribute."""
    roi = (
        None if roi is None or attrs["coordinate_transformation_mode"] != "tf_crop_and_resize" else roi.cast(np.float32)
    )
    if sizes is not None and sizes.shape != (0,):
        dims = known_ints(op, sizes, "sizes")
        wanted: list[Value | None] = [None, op.constant(dims, np.int64)]
    else:
        assert scales is not None
        factors = op.known(scales, "scales").astype(np.float32)
        dims = [math.floor(np.float32(size) * factor) for size, factor in zip(fixed_sizes(x), factors, strict=True)]
        wanted = [op.constant(factors)]
    wide = x.widened()  # The type is stated, since ONNX 1.19's inference takes omitted scales for given ones.
    return op.emit_typed("Resize", [wide, roi, *wanted], attrs, [TensorType(wide.dtype, tuple(dims))])[0].cast(x.dtype)


@lowering("GridSampler2D", "GridSampler3D")
def grid_sample(
    op: Op,
    x: Value,
    grid: Value,
    *,
    interpolation_mode: str,
    padding_mode: str,
    align_corners: bool,
    data_format: str = "NCDHW",
) -> Value:
    layout = Layout.named(op, "NCHW" if x.rank == 4 else data_format)
    mode = interpolation_mode.removeprefix("bi")
    attrs = {"mode": mode, "padding_mode": padding_mode, "align_corners": int(align_corners)}
    return layout.leave(op.emit("GridSample", layout.enter(x), grid.widened(), shape=None, **attrs), x)


@lowering("AffineGrid")
def affine_grid(op: Op, theta: Value, output_size: Value, *, align_corners: bool) -> Value:
    batch, _, *sizes = known_ints(op, output_size, "output_size")
    axes = [np.linspace(-1, 1, size) * (size > 1) * (1 if align_corners else 1 - 1 / size) for size in sizes]
    points = np.stack([*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(sizes)], axis=-1).reshape(-1, len(sizes) + 1)
    wide = theta.widened()
    grid = op.emit("MatMul", op.constant(points, wide.dtype), permuted(op, wide, 0, 2, 1))
    return reshaped(op, grid, batch, *sizes, len(sizes)).cast(theta.dtype)


@lowering("DepthToSpace")
def depth_to_space(op: Op, x: Value, *, block_size: int, mode: str, data_format: str) -> Value:
    layout = Layout.named(op, data_format)
    image, block = layout.enter(x), [block_size] * 2
    batch, channels, height, width = fixed_sizes(image)
    depth = channels // block_size**2
    split, order = {"DCR": ([*block, depth], (3, 4, 1, 5, 2)), "CRD": ([depth, *block], (1, 4, 2, 5, 3))}[mode]
    cells = permuted(op, reshaped(op, image, batch, *split, height, width), 0, *order)
    return layout.leave(reshaped(op, cells, batch, depth, height * block_size, width * block_size), x)


@lowering("SpaceToDepth")
def space_to_depth(op: Op, x: Value, *, block_size: int, data_format: str) -> Value:
    layout = Layout.named(op, data_format)
    image = layout.enter(x)
    batch, channels, height, width = fixed_sizes(image)
    rows, columns = height // block_size, width // block_size
    cells = permuted(op, reshaped(op, image, batch, channels, rows, block_size, columns, block_size), 0, 3, 5, 1, 2, 4)
    return layout.leave(reshaped(op, cells, batch, channels * block_size**2, rows, columns), x)


@lowering("Col2ImV2")
def col2im_v2(
    op: Op, x: Value, output_size: Value, kernel_size: Value, *, dilation: Ints, padding: Ints, stride: Ints
) -> Value:
    sizes, window = known_ints(op, output_size, "output_size"), known_ints(op, kernel_size, "kernel_size")
    pads = list(padding) * (4 // len(padding))
    return op.emit("Col2Im", x.widened(), sizes, window, dilations=dilation, pads=pads, strides=stride).cast(x.dtype)


@lowering("Col2im")
def col2im(
    op: Op, x: Value, output_size: Value, *, kernel_size: Ints, dilation: Ints, padding: Ints, stride: Ints
) -> Value:
    batch, channels, cells, blocks = fixed_sizes(x)
    columns = reshaped(op, x, batch, channels * cells, blocks)
    return col2im_v2(
        op, columns, output_size, op.constant(kernel_size), dilation=dilation, padding=padding, stride=stride
    )
