from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from esgen.cpu.axes import counting, sizes_of
from esgen.cpu.lowering import Op
from esgen.cpu.ops.arithmetic import maximum, minimum
from esgen.cpu.ops.functions import expm1, log1p
from esgen.cpu.ops.operands import (
    axis_of,
    elementwise,
    filler_for,
    fixed,
    formulas,
    per_channel,
    same_in_onnx,
    scalar,
    size_of,
    sum_over,
)
from esgen.cpu.ops.reduction import first_extreme
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, Value, layout_of

GELU_SCALE, GELU_CUBIC = math.sqrt(8 / math.pi), 0.044715

same_in_onnx("Tanh", "Softplus")


@elementwise("Relu")
def relu(op: Op, x: Value) -> Value:
    return op.emit("Relu", x) if x.dtype in FLOATS else maximum(op, x, 0)


@lowering("PRelu")
def prelu(op: Op, x: Value, weight: Value) -> Value:
    """A vector as long as axis 1 lies along that axis, unless the channels come last. Any other weight broadcasts."""
    wide, slope = x.widened(), weight.widened()
    if size_of(weight.shape) == 1:
        slope = scalar(op, slope, "weight")
    elif weight.rank == 1 and x.rank > 2 and layout_of(op.input_formats[0]) not in ("NHWC", "NDHWC"):
        fits = fixed(x.shape[1], "the number of channels") == fixed(weight.shape[0], "the size of weight")
        slope = per_channel(op, weight, wide, axis=1) if fits else slope
    return _where_positive(op, wide, wide * slope).cast(x.dtype)


@elementwise("Elu")
def elu(op: Op, x: Value, *, alpha: float, scale: float, input_scale: float) -> Value:
    return _where_positive(op, x, expm1(op, x * input_scale) * alpha) * scale


@elementwise("Celu")
def celu(op: Op, x: Value, *, alpha1: float, alpha2: float, alpha3: float) -> Value:
    return op.emit("Where", x > 0, x * alpha3, expm1(op, x / alpha2) * alpha1)


def _where_positive(op: Op, x: Value, otherwise: Value) -> Value:
    return op.emit("Where", x > 0, x, otherwise)  # Cheaper than op.where, whose care for -0.0 has no use here.


@elementwise("Sigmoid")
def sigmoid(op: Op, x: Value) -> Value:
    # ONNX Runtime's Sigmoid is 17% off at -15, and 0 from -18 down.
    return 1 / (1 + op.emit("Exp", -x))


@elementwise("Swish")
def swish(op: Op, x: Value, *, scale: float) -> Value:
    return x * sigmoid(op, x * scale)


@elementwise("GeluV2")
def gelu(op: Op, x: Value, *, approximate: str) -> Value:
    return x * gelu_gate(op, x, tanh=approximate == "tanh")


def gelu_gate(op: Op, x: Value, *, tanh: bool) -> Value:
    """What GELU multiplies `x` by."""
    if tanh:  # (1 + tanh(u)) / 2 is sigmoid(2u).
        return sigmoid(op, GELU_SCALE * x * (1 + GELU_CUBIC * x * x))
    return (1 + op.emit("Erf", x * math.sqrt(0.5))) / 2


@elementwise("FastGelu")
def fast_gelu(op: Op, x: Value) -> Value:
    return swish(op, x, scale=1.702)


def _softplus(op: Op, x: Value) -> Value:
    return op.emit("Relu", x) + log1p(op, op.emit("Exp", -op.emit("Abs", x)))


@elementwise("SoftplusV2")
def softplus_v2(op: Op, x: Value, *, beta: float, threshold: float) -> Value:
    return op.emit("Where", x * beta > threshold, x, _softplus(op, x * beta) / beta)


@elementwise("Shrink")
def shrink(op: Op, x: Value, *, lambd: float, bias: float) -> Value:
    return op.where(op.emit("Abs", x) <= lambd, 0, x - op.emit("Sign", x) * bias)


@lowering("ThresholdV2")
def threshold_v2(op: Op, x: Value, threshold: Value, value: Value | None) -> Value:
    limit = filler_for(x, scalar(op, threshold, "threshold"), "threshold")
    filler = 0 if value is None else filler_for(x, scalar(op, value, "value"), "value")
    return op.where(x.widened() <= limit.widened(), filler, x)


@lowering("HardMax")
def hard_max(op: Op, x: Value, *, axis: int) -> Value:
    if not x.rank:
        return op.constant(1, x.dtype)
    axis = axis_of(axis, x.rank)
    places = counting(op, sizes_of(op, x)[axis], trailing=x.rank - axis - 1)
    return first_extreme(op, "ArgMax", x, axis).equals(places).cast(x.dtype)


@lowering("SoftmaxV2")
def softmax(op: Op, x: Value, *, axes: Sequence[int], half_to_float: bool, need_fusion: int = 0) -> Value:
    """GE's ONNX parser sets `need_fusion` up to opset 12, where the given axis and all later ones count as one."""
    dtype = np.float32 if half_to_float and x.dtype == np.float16 else x.dtype
    wide, over = x.widened(), softmax_axes(axes, x)
    if need_fusion and over:
        over = list(range(over[0], x.rank))
    if len(over) == 1:
        return op.emit("Softmax", wide, axis=over[0]).cast(dtype)
    powers = op.emit("Exp", wide - op.emit("ReduceMax", wide, over))
    return (powers / sum_over(op, powers, over)).cast(dtype)


@lowering("LogSoftmaxV2")
def log_softmax(op: Op, logits: Value, *, axes: Sequence[int]) -> Value:
    wide, over = logits.widened(), softmax_axes(axes, logits)
    shifted = wide - op.emit("ReduceMax", wide, over)
    # The largest term is 1. It stays out of the sum, where it would hide terms below the precision of the type.
    largest = shifted.equals(0)
    rest = sum_over(op, op.emit("Where", largest, 0, op.emit("Exp", shifted)), over)
    ties = sum_over(op, largest.cast(wide.dtype), over) - 1
    return (shifted - log1p(op, rest + ties)).cast(logits.dtype)


def softmax_axes(axes: Sequence[int], x: Value) -> list[int]:
    if not axes:
        raise ValueError("empty axes are not covered")
    return sorted({axis_of(axis, x.rank) for axis in axes}) if x.rank else []


formulas(
    Relu6=lambda op, x: minimum(op, relu(op, x), 6),
    LeakyRelu=lambda op, x, *, negative_slope: _where_positive(op, x, x * negative_slope),
    Selu=lambda op, x: elu(op, x, alpha=1.6732632423543772, scale=1.0507009873554805, input_scale=1),
    HardSigmoid=lambda op, x, *, alpha, beta: op.emit("Clip", x * alpha + beta, 0, 1),
    HardSwish=lambda op, x: x * (minimum(op, relu(op, x + 3), 6) / 6),
    Gelu=lambda op, x: gelu(op, x, approximate="tanh"),  # CANN's kernel has only this form.
    LogSigmoid=lambda op, x: -_softplus(op, -x),
    Mish=lambda op, x: x * op.emit("Tanh", _softplus(op, x)),
    Softsign=lambda op, x: x / (1 + op.emit("Abs", x)),
    HardShrink=lambda op, x, *, lambd: shrink(op, x, lambd=lambd, bias=0),
    SoftShrink=lambda op, x, *, lambd: shrink(op, x, lambd=lambd, bias=lambd),
    Threshold=lambda op, x, *, threshold: (x > threshold).cast(x.dtype),
)
