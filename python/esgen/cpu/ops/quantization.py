from __future__ import annotations

import numpy as np

from esgen.cpu.axes import as_rows, flattened, reshaped, sizes_of, swapped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.activation import gelu
from esgen.cpu.ops.scaling import (
    OFFSET_BITS,
    OFFSET_SHIFT,
    SCALE_BITS,
    SIGNED_BIT,
    Antiquant,
    affine,
    along,
    by_column,
    dequantized,
    given,
    group_ends,
    group_of_rows,
    limits_of,
    multiplied,
    quantized,
    real,
    row_quantized,
    unpacked_int4,
    unpacked_scale,
)
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, Value, covered_dtype, layout_of

_TORCH_TYPES = {"torch.qint8": np.int8, "torch.quint8": np.uint8, "torch.qint32": np.int32}


@lowering("AscendQuant")
def quant(op: Op, x: Value, *, scale: float, offset: float, sqrt_mode: bool, round_mode: str, dst_type: int) -> Value:
    factor, shift = op.constant(scale, np.float32), op.constant(offset, np.float32)
    return quant_v2(op, x, factor, shift, sqrt_mode=sqrt_mode, round_mode=round_mode, dst_type=dst_type, axis=-1)


@lowering("AscendQuantV2")
def quant_v2(
    op: Op, x: Value, scale: Value, offset: Value | None, *, sqrt_mode: bool, round_mode: str, dst_type: int, axis: int
) -> Value:
    scale = along(op, scale, x, axis)
    y = affine(real(x), scale * scale if sqrt_mode else scale, None if offset is None else along(op, offset, x, axis))
    return quantized(op, y, covered_dtype(dst_type), round_mode)


@lowering("Quantize")
def quantize(op: Op, x: Value, scales: Value, zero_points: Value | None, *, dtype: str, axis: int) -> Value:
    if dtype not in _TORCH_TYPES:
        raise ValueError(f"dtype {dtype!r} is not covered")
    y = real(x) / along(op, scales, x, axis)
    return quantized(op, y if zero_points is None else y + along(op, zero_points, x, axis), _TORCH_TYPES[dtype])


@lowering("GroupQuant")
def group_quant(op: Op, x: Value, scale: Value, group_index: Value, offset: Value | None, *, dst_type: int) -> Value:
    return quantized(op, by_column(op, _smoothed(op, x, scale, group_index), None, offset), covered_dtype(dst_type))


def _smoothed(op: Op, x: Value, scales: Value | None, group_index: Value | None) -> Value:
    if scales is None or group_index is None:
        return by_column(op, real(x), scales)
    rows = as_rows(op, real(x))
    groups = group_of_rows(op, group_ends(op, group_index, rows, counts=False), rows)
    return reshaped(op, rows * op.emit("Gather", real(scales), groups), *sizes_of(op, x))


@lowering("DynamicQuant")
def dynamic_quant(
    op: Op, x: Value, smooth_scales: Value | None, group_index: Value | None, *, dst_type: int
) -> list[Value]:
    y, scale = row_quantized(op, _smoothed(op, x, smooth_scales, group_index), covered_dtype(dst_type))
    return [y, op.emit("Squeeze", scale, [-1])]


@lowering("DynamicQuantV2")
def dynamic_quant_v2(
    op: Op, x: Value, smooth_scales: Value | None, group_index: Value | None, *, dst_type: int
) -> list[Value]:
    x, dtype = _smoothed(op, x, smooth_scales, group_index), covered_dtype(dst_type)
    lowest, highest = limits_of(dtype)
    largest = op.emit("ReduceMax", x, [-1])
    scale = (largest - op.emit("ReduceMin", x, [-1])) * (1 / (highest - lowest))
    offset = highest - largest / scale
    return [quantized(op, x / scale + offset, dtype), *(op.emit("Squeeze", each, [-1]) for each in (scale, offset))]


@lowering("GeluQuant")
def gelu_quant(
    op: Op, x: Value, input_scale: Value | None, input_offset: Value | None, *, approximate: str, quant_mode: str
) -> list[Value | None]:
    y = gelu(op, real(x), approximate=approximate)
    if quant_mode == "static":
        return [quantized(op, by_column(op, y, input_scale, input_offset)), None]
    y, scale = row_quantized(op, by_column(op, y, input_scale))
    return [y, op.emit("Squeeze", scale, [-1])]


@lowering("AscendAntiQuant")
def anti_quant(op: Op, x: Value, *, scale: float, offset: float, dtype: int, sqrt_mode: bool) -> Value:
    factor, shift = op.constant(scale, np.float32), op.constant(offset, np.float32)
    return anti_quant_v2(op, x, factor, shift, dst_type=dtype, sqrt_mode=sqrt_mode)


@lowering("AscendAntiQuantV2")
def anti_quant_v2(op: Op, x: Value, scale: Value, offset: Value | None, *, dst_type: int, sqrt_mode: bool) -> Value:
    y = by_column(op, by_column(op, real(x), None, offset), scale)
    return (by_column(op, y, scale) if sqrt_mode else y).cast(covered_dtype(dst_type))


@lowering("AscendDequant")
def dequant(op: Op, x: Value, deq_scale: Value, *, sqrt_mode: bool, relu_flag: bool, dtype: int) -> Value:
    scale, offset = _by_channel(op, deq_scale, x)
    if offset is not None:
        raise ValueError("a packed scale that holds an offset is not covered")
    y = real(x) * scale * scale if sqrt_mode else real(x) * scale
    return (op.emit("Relu", y) if relu_flag else y).cast(covered_dtype(dtype))


@lowering("AscendRequant")
def requant(op: Op, x: Value, req_scale: Value, *, relu_flag: bool) -> Value:
    scale, offset = _by_channel(op, req_scale, x)
    if relu_flag and offset is not None:
        raise ValueError("relu_flag with a packed offset is not covered")
    y = affine(real(x), scale, offset)
    return quantized(op, op.emit("Relu", y) if relu_flag else y)


@lowering("AscendRequantS16")
def requant_s16(
    op: Op, x0: Value, req_scale: Value, x1: Value | None, *, dual_output: bool, relu_flag: bool
) -> list[Value | None]:
    total = x0.widened() if x1 is None else x0.widened() + x1.widened()
    total = op.checked(total, ~total.equals(total.cast(np.int16).widened()), "a sum beyond int16 is not covered")
    total = op.emit("Max", total, 0) if relu_flag else total
    return [requant(op, total, req_scale, relu_flag=False), total.cast(np.int16) if dual_output else None]


def _by_channel(op: Op, packed: Value, x: Value) -> tuple[Value, Value | None]:
    layout = layout_of(op.input_formats[0]) or ""
    axis = layout.index("C") if len(layout) == x.rank and layout else -1
    scale, offset = unpacked_scale(op, flattened(op, packed))
    return along(op, scale, x, axis), None if offset is None else along(op, offset, x, axis)


@lowering("DequantBias")
def dequant_bias(
    op: Op, x: Value, weight_scale: Value, activate_scale: Value | None, bias: Value | None, *, output_dtype: int
) -> Value:
    return dequantized(op, x, weight_scale, bias, activate_scale).cast(covered_dtype(output_dtype))


@lowering("TransQuantParamV2")
def trans_quant_param(op: Op, scale: Value, offset: Value | None) -> Value:
    packed = (op.known(scale, "scale").view(np.uint32) & SCALE_BITS).astype(np.int64) | SIGNED_BIT
    if (offset := given(offset)) is not None:
        whole = np.clip(np.rint(op.known(offset, "offset")), -256, 255).astype(np.int64)
        packed = packed | (whole & OFFSET_BITS) << OFFSET_SHIFT
    return op.constant(packed.astype(np.uint64))


@lowering("QuantBatchMatmulV3")
def quant_batch_matmul(
    op: Op,
    x1: Value,
    x2: Value,
    scale: Value,
    offset: Value | None,
    bias: Value | None,
    pertoken_scale: Value | None,
    *,
    dtype: int,
    transpose_x1: bool,
    transpose_x2: bool,
) -> Value:
    total = multiplied(op, swapped(op, x1) if transpose_x1 else x1, swapped(op, x2) if transpose_x2 else x2)
    result = covered_dtype(dtype)
    if result == np.int32:
        return total if bias is None else total + bias
    y = dequantized(op, total, scale, given(bias), given(pertoken_scale))
    if result in FLOATS:
        if given(offset) is not None:
            raise ValueError("an offset is covered only for an int8 result")
        return y.cast(result)
    return quantized(op, by_column(op, y, None, _offset(op, scale, offset)), result)


def _offset(op: Op, scale: Value, offset: Value | None) -> Value | None:
    return unpacked_scale(op, scale)[1] if given(offset) is None else offset


@lowering("WeightQuantBatchMatmulV2")
def weight_quant_matmul(
    op: Op,
    x: Value,
    weight: Value,
    antiquant_scale: Value,
    antiquant_offset: Value | None,
    quant_scale: Value | None,
    quant_offset: Value | None,
    bias: Value | None,
    *,
    transpose_x: bool,
    transpose_weight: bool,
    antiquant_group_size: int,
    dtype: int,
    inner_precise: int,
) -> Value:
    def upright(matrix: Value | None) -> Value | None:
        return swapped(op, matrix) if matrix is not None and transpose_weight and matrix.rank == 2 else matrix

    weight = unpacked_int4(op, weight) if weight.dtype == np.int32 else weight
    antiquant = Antiquant(upright(antiquant_scale), upright(given(antiquant_offset)), antiquant_group_size)
    weight = antiquant.applied(op, swapped(op, weight) if transpose_weight else weight)
    y = by_column(op, multiplied(op, swapped(op, x) if transpose_x else x, weight), None, given(bias))
    if (quant_scale := given(quant_scale)) is None:
        return y.cast(x.dtype if dtype == -1 else covered_dtype(dtype))
    return quantized(op, by_column(op, y, unpacked_scale(op, quant_scale)[0], _offset(op, quant_scale, quant_offset)))
