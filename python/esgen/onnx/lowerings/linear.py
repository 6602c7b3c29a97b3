from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.graph.enums import Format
from esgen.onnx.convert import Op
from esgen.onnx.lowerings.operands import (
    channel_axis,
    computed,
    expect_window_fits,
    explicit_pads,
    fixed,
    image_layout,
    onnx_pads,
    per_channel,
    same_dtype,
    same_pads,
    spatial,
    transposed,
)
from esgen.onnx.table import lowering
from esgen.onnx.values import FLOATS, NUMBERS, Value, layout_of

_MATRIX_DTYPES = FLOATS | {np.dtype(name) for name in ("int8", "int32", "int64")}


@lowering("MatMul", "MatMulV2")
def matmul(op: Op, x1: Value, x2: Value, bias: Value | None, *, transpose_x1: bool, transpose_x2: bool) -> Value:
    if x1.rank != 2 or x2.rank != 2:
        raise ValueError("x1 and x2 must be matrices; BatchMatMul takes more axes")
    return batch_matmul(op, x1, x2, bias, adj_x1=transpose_x1, adj_x2=transpose_x2)


@lowering("BatchMatMul", "BatchMatMulV2")
def batch_matmul(op: Op, x1: Value, x2: Value, bias: Value | None, *, adj_x1: bool, adj_x2: bool) -> Value:
    same_dtype(x1, x2)
    if min(x1.rank, x2.rank) < 2:
        raise ValueError("x1 and x2 must have at least two axes")
    columns, rows = x1.shape[-2 if adj_x1 else -1], x2.shape[-1 if adj_x2 else -2]
    if columns != rows and None not in (columns, rows):
        raise ValueError(f"cannot multiply {columns} columns by {rows} rows")
    left, right = computed(x1, _MATRIX_DTYPES), x2.widened()
    if x1.rank == x2.rank == 2 and x1.dtype in FLOATS:
        product = op.emit("Gemm", left, right, transA=int(adj_x1), transB=int(adj_x2))
    else:
        product = op.emit("MatMul", _swapped(op, left) if adj_x1 else left, _swapped(op, right) if adj_x2 else right)
    if bias is not None:
        product += per_channel(op, bias, "bias", product, product.rank - 1)
    return product if x1.dtype == np.int8 else product.cast(x1.dtype)


def _swapped(op: Op, x: Value) -> Value:
    return op.emit("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


@lowering("BiasAdd")
def bias_add(op: Op, x: Value, bias: Value, *, data_format: str) -> Value:
    channel = channel_axis(op, x, data_format)
    wide = computed(x, NUMBERS)
    return (wide + per_channel(op, bias, "bias", wide, channel)).cast(x.dtype)


@lowering("Conv2D")
def conv2d(
    op: Op,
    x: Value,
    filter: Value,
    bias: Value | None,
    *,
    strides: Sequence[int],
    pads: Sequence[int],
    dilations: Sequence[int],
    groups: int,
    data_format: str,
    padding: str = "",  # The prototype lacks these two, but GE's TensorFlow and ONNX importers set them.
    auto_pad: str = "NOTSET",
) -> Value:
    if padding not in ("", "EXPLICIT", "SAME", "VALID") or auto_pad != "NOTSET":
        raise ValueError(f"padding={padding!r} with auto_pad={auto_pad!r} is not covered")
    same_dtype(x, filter)
    if op.input_formats[:2] == [Format.FORMAT_ND, Format.FORMAT_NCHW] and data_format != "NCHW":
        raise ValueError("filter is NCHW, but x has no format and data_format is not NCHW; give x a format")
    layout = image_layout(op, x, layout_of(op.input_formats[0]) or data_format)
    image = transposed(op, computed(x, FLOATS), layout, "NCHW")
    weights = transposed(op, filter.widened(), _filter_layout(filter, op.input_formats[1], layout), "NCHW")
    filters, depth, *window = (fixed(size, "the shape of filter") for size in weights.shape)
    if groups < 1 or filters % groups or image.shape[1] not in (None, depth * groups):
        raise ValueError(f"{filters} filters of {depth} channels in {groups} groups do not fit x, read as {layout}")

    steps, gaps = spatial(strides, layout, "strides"), spatial(dilations, layout, "dilations")
    spans = [(size - 1) * gap + 1 for size, gap in zip(window, gaps, strict=True)]
    if padding == "SAME":
        margins = list(map(same_pads, image.shape[2:], spans, steps))
    else:
        margins = explicit_pads([0] * 4 if padding == "VALID" else pads)
    for size, span, margin in zip(image.shape[2:], spans, margins, strict=True):
        expect_window_fits(size, span, margin)
    y = op.emit("Conv", image, weights, strides=steps, dilations=gaps, group=groups, pads=onnx_pads(margins))
    if bias is not None:
        y += per_channel(op, bias, "bias", y, axis=1)
    return transposed(op, y, "NCHW", layout).cast(x.dtype)


def _filter_layout(filter: Value, format: Format, image: str) -> str:
    if filter.rank != 4:
        raise ValueError("filter must have four axes")
    layout = layout_of(format) or ("NCHW" if image == "NCHW" else None)
    if layout not in ("NCHW", "NHWC", "HWCN"):
        raise ValueError(f"x is read as {image}, so filter needs a format: FORMAT_HWCN, FORMAT_NCHW or FORMAT_NHWC")
    return layout
