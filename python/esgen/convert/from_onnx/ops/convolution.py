"""Convolutions. One of a single spatial axis runs on an image of one row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import INT32, cast
from esgen.convert.from_onnx.operands import Ints, fixed, require, shape_of
from esgen.convert.from_onnx.ops.windows import Windows
from esgen.convert.from_onnx.pieces import END, operator, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, importer
from esgen.graph.builder import TensorHolder

_LAYOUTS = {2: "NCHW", 3: "NCDHW"}


def _convolved(
    op_type: str,
    windows: Windows,
    first: Sequence[TensorHolder | NDArray[Any]],
    x: TensorHolder,
    weights: TensorHolder,
    bias: TensorHolder | None,
    group: int,
    **more: Any,
) -> TensorHolder:
    """`op_type` has a {} for the number of spatial axes."""
    is_line = len(windows.kernel) == 1
    if is_line:
        windows, x, weights = windows.with_axis(0), unsqueezed(x, [2]), unsqueezed(weights, [2])
    count = len(windows.kernel)
    geometry = {"strides": [1, 1, *windows.strides], "dilations": [1, 1, *windows.dilations], "pads": windows.pads}
    auto_pad = more.pop("auto_pad", None)
    y = operator(op_type.format(count))(
        *first, x, weights, bias, **geometry, groups=group, data_format=_LAYOUTS[count], **more
    )
    if auto_pad:
        y.node.set_attr("auto_pad", auto_pad)
    return ops.Squeeze(y, axis=[2]) if is_line else y


@importer("Conv")
def conv(
    node: OnnxNode,
    x: TensorHolder,
    weights: TensorHolder,
    bias: TensorHolder | None = None,
    *,
    auto_pad: str,
    group: int,
    kernel_shape: Ints = (),
    **geometry: Ints,
) -> TensorHolder:
    windows = Windows.of(x, kernel_shape or fixed(shape_of(weights)[2:]), **geometry)
    is_same = auto_pad.startswith("SAME")
    node.parser_refuses("without kernel_shape, strides, dilations or pads", not (kernel_shape or geometry))
    node.parser_refuses(f"with {auto_pad} in three dimensions", is_same and len(windows.kernel) == 3)
    if is_same and not windows.has_known_same_pads and len(windows.kernel) < 3:
        return _convolved("Conv{}D", windows, [], x, weights, bias, group, auto_pad=auto_pad)
    return _convolved("Conv{}D", windows.auto_padded(auto_pad), [], x, weights, bias, group)


@importer("ConvTranspose")
def conv_transpose(
    node: OnnxNode,
    x: TensorHolder,
    weights: TensorHolder,
    bias: TensorHolder | None = None,
    *,
    auto_pad: str,
    group: int,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    **geometry: Ints,
) -> TensorHolder:
    node.parser_refuses("without kernel_shape", not kernel_shape)
    windows = Windows.of(x, kernel_shape or fixed(shape_of(weights)[2:]), **geometry)
    count = len(windows.kernel)
    extra = list(output_padding or [0] * count)
    if output_shape or auto_pad.startswith("SAME"):
        # What must go from the whole result, to leave `stride` cells for each one of the input.
        totals = [
            span + more - stride for span, more, stride in zip(windows.spans, extra, windows.strides, strict=True)
        ]
        if output_shape:
            each = zip(totals, fixed(windows.image), windows.strides, output_shape[-count:], strict=True)
            totals = [total + length * stride - wanted for total, length, stride, wanted in each]
            extra = [more - min(total, 0) for more, total in zip(extra, totals, strict=True)]
        else:
            require(min(totals) >= 0, f"with {auto_pad} for strides up to the kernel's size")
        windows = windows.padded_by([max(total, 0) for total in totals], odd_cell_last=auto_pad == "SAME_UPPER")
    else:
        windows = windows.auto_padded(auto_pad)
    rank = max(count, 2) + 2
    open_size = np.zeros(rank, np.int64)  # GE infers the result's shape if this is all zeros.
    return _convolved(
        "Conv{}DTranspose", windows, [open_size], x, weights, bias, group, output_padding=[0] * (rank - count) + extra
    )


@importer("Col2Im")
def col2im(
    node: OnnxNode,
    x: TensorHolder,
    image: TensorHolder,
    block: TensorHolder,
    *,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
) -> TensorHolder:
    node.parser_refuses("with the attributes that ONNX defines")
    require(shape_of(image) == (2,), "for two spatial axes")
    top, left, bottom, right = pads or [0] * 4
    geometry = {"dilation": dilations or [1, 1], "stride": strides or [1, 1]}
    if (top, left) == (bottom, right):
        return ops.Col2ImV2(x, cast(image, INT32), block, padding=[top, left], **geometry)
    y = ops.Col2ImV2(x, cast(ops.Add(image, [top + bottom, left + right]), INT32), block, padding=[0, 0], **geometry)
    return ops.StridedSliceV2(y, [top, left], [-bottom or END, -right or END], [2, 3])
