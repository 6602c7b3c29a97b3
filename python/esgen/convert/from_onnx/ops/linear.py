"""Matrix products, and quantization."""

from __future__ import annotations

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import FLOAT, INT32, INT64, INTEGERS, cast, data_type, int32, integer_range
from esgen.convert.from_onnx.operands import MAX_TABLE, constant_ints, fixed, rank_of, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import along, counting, scalar, size, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType


@importer("MatMul")
def mat_mul(node: OnnxNode, a: TensorHolder, b: TensorHolder) -> TensorHolder:
    y = ops.BatchMatMulV2(a, b)
    if all(each.shape is not None and len(each.shape) == 1 for each in (a, b)):
        node.parser_differs("the product of two vectors is a matrix, not a scalar")
        return scalar(y)
    return y


@importer("Gemm")
def gemm(
    node: OnnxNode,
    a: TensorHolder,
    b: TensorHolder,
    c: TensorHolder | None = None,
    *,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
    broadcast: int = 0,
) -> TensorHolder:
    require(node.opset < 29 or rank_of(a) == 2, "for matrices")  # ONNX's definition then takes over.
    y = ops.MatMulV2(a, b, transpose_x1=bool(transA), transpose_x2=bool(transB))
    if c is None:
        node.parser_differs("without C, it ignores alpha", alpha != 1)
        return y if alpha == 1 else ops.Muls(y, value=alpha)
    return y + c if alpha == beta == 1 else ops.Muls(y, value=alpha) + ops.Muls(c, value=beta)


@importer("Einsum")
def einsum(node: OnnxNode, *inputs: TensorHolder, equation: str) -> TensorHolder:
    return ops.Einsum(list(inputs), equation=equation, N=len(inputs))


@importer("STFT")
def short_time_fourier(
    node: OnnxNode,
    signal: TensorHolder,
    step: TensorHolder,
    window: TensorHolder | None = None,
    frame_length: TensorHolder | None = None,
    *,
    onesided: int,
) -> TensorHolder:
    """The frames, multiplied by a constant matrix that gives the real and the imaginary part of each frequency."""
    [length] = constant_ints(node, frame_length, "frame_length") if window is None else fixed(shape_of(window))
    require(shape_of(signal)[2:] in ((), (1,)) and length**2 <= MAX_TABLE, "for real signals, in frames up to 8192")
    starts = ops.Range(np.int64(0), size(signal, 1) - (length - 1), cast(scalar(step), INT64))
    frames = ops.GatherV2(ops.Flatten(signal, axis=1), unsqueezed(starts, [1]) + np.arange(length), int32(1))
    turns = np.outer(np.arange(length), np.arange(length // 2 + 1 if onesided else length)) % length / length
    angles = 2 * np.pi * turns
    basis = node.const(np.stack([np.cos(angles), -np.sin(angles)], -1).reshape(length, -1), type_of(signal))
    return ops.Reshape(ops.BatchMatMulV2(frames if window is None else frames * window, basis), [0, 0, -1, 2])


def _spread(table: TensorHolder, x: TensorHolder, axis: int, block_size: int = 0) -> TensorHolder:
    """A scale or a zero point, ready to broadcast: for the whole of `x`, for each index of an axis, or for blocks."""
    if block_size:
        return ops.GatherV2(table, counting(size(x, axis)) // block_size, int32(axis))
    if shape_of(table) in ((), (1,)):
        return scalar(table)
    return along(table, axis, rank_of(x)) if rank_of(table) == 1 else table


def _centered(
    x: TensorHolder, zero: TensorHolder | None, axis: int, block_size: int = 0, wide: DataType = FLOAT
) -> TensorHolder:
    return cast(x, wide) if zero is None else cast(x, wide) - _spread(cast(zero, wide), x, axis, block_size)


def _saturated(steps: TensorHolder, zero: TensorHolder | None, element: DataType) -> TensorHolder:
    require(element in INTEGERS or element is DataType.DT_INT4, "for integers")
    low, high = integer_range(element)
    whole = cast(ops.Round(steps), FLOAT)
    return cast(ops.ClipByValue(whole if zero is None else whole + zero, float(low), float(high)), element)


@importer("QuantizeLinear")
def quantize(
    node: OnnxNode,
    x: TensorHolder,
    scale: TensorHolder,
    zero: TensorHolder | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    saturate: int = 1,
) -> TensorHolder:
    """`saturate` is only for the 8-bit floats."""
    element = type_of(zero) if zero is not None else data_type(output_dtype) if output_dtype else DataType.DT_UINT8
    steps = ops.RealDiv(cast(x, type_of(scale)), _spread(scale, x, axis, block_size))
    return _saturated(steps, None if zero is None else _spread(cast(zero, FLOAT), x, axis, block_size), element)


@importer("DequantizeLinear")
def dequantize(
    node: OnnxNode,
    x: TensorHolder,
    scale: TensorHolder,
    zero: TensorHolder | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> TensorHolder:
    y = _centered(x, zero, axis, block_size) * _spread(cast(scale, FLOAT), x, axis, block_size)
    return cast(y, data_type(output_dtype) if output_dtype else type_of(scale))


@importer("MatMulInteger")
def mat_mul_integer(
    node: OnnxNode,
    a: TensorHolder,
    b: TensorHolder,
    a_zero: TensorHolder | None = None,
    b_zero: TensorHolder | None = None,
) -> TensorHolder:
    return mat_mul(node, _centered(a, a_zero, -2, wide=INT32), _centered(b, b_zero, -1, wide=INT32))


@importer("QLinearMatMul")
def quantized_mat_mul(
    node: OnnxNode,
    a: TensorHolder,
    a_scale: TensorHolder,
    a_zero: TensorHolder,
    b: TensorHolder,
    b_scale: TensorHolder,
    b_zero: TensorHolder,
    scale: TensorHolder,
    zero: TensorHolder,
) -> TensorHolder:
    require(type_of(a) in INTEGERS and type_of(b) in INTEGERS, "for integers")
    factor = _spread(cast(a_scale, FLOAT), a, -2) * _spread(cast(b_scale, FLOAT), b, -1) / cast(scale, FLOAT)
    steps = cast(mat_mul_integer(node, a, b, a_zero, b_zero), FLOAT) * factor
    return _saturated(steps, cast(zero, FLOAT), type_of(zero))
