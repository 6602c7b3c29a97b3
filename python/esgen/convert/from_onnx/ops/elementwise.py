"""Arithmetic, logic, activations and casts."""

from __future__ import annotations

import math
from functools import reduce

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import BOOL, FLOAT, INT32, UNSIGNED, cast, data_type
from esgen.convert.from_onnx.operands import axis_of, rank_of, require, type_of
from esgen.convert.from_onnx.pieces import operator, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, importer
from esgen.graph.arrays import numpy_dtype
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType

# These had attributes for broadcasting before opset 7.
_BINARY = {name: name for name in ("Add", "Sub", "Mul", "Equal", "Greater", "Less")} | {
    "And": "LogicalAnd",
    "Or": "LogicalOr",
    "Div": "RealDiv",
}
_SELU_ALPHA, _SELU_GAMMA = 1.67326324, 1.05070099


@importer(*_BINARY)
def binary(
    node: OnnxNode, a: TensorHolder, b: TensorHolder, *, broadcast: int = 0, axis: int | None = None
) -> TensorHolder:
    if broadcast and axis is not None:
        b = unsqueezed(b, range(rank_of(b), rank_of(a) - axis_of(axis, rank_of(a))))
    return operator(_BINARY[node.op_type])(a, b)


@importer("Pow")
def pow_(node: OnnxNode, base: TensorHolder, exponent: TensorHolder, *, broadcast: int = 0) -> TensorHolder:
    if exponent.data_type in (DataType.DT_UINT32, DataType.DT_UINT64):  # GE cannot mix these with other types.
        exponent = cast(exponent, type_of(base))
    y = ops.Pow(base, exponent)
    if base.data_type is None or exponent.data_type in (None, base.data_type) or y.data_type is base.data_type:
        return y
    node.parser_differs("the result does not have the type of the base")
    return cast(y, base.data_type)


@importer("Mod")
def mod(node: OnnxNode, a: TensorHolder, b: TensorHolder, *, fmod: int) -> TensorHolder:
    is_positive = [(value := node.value_of(each)) is not None and (value >= 0).all() for each in (a, b)]
    if fmod or a.data_type in UNSIGNED or all(is_positive):
        return ops.Mod(a, b)
    node.parser_differs("it ignores fmod=0, which matters where the operands' signs differ")
    return ops.FloorMod(a, b)


@importer("Max", "Min")
def extreme(node: OnnxNode, *inputs: TensorHolder) -> TensorHolder:
    return reduce(ops.Maximum if node.op_type == "Max" else ops.Minimum, inputs)


@importer("Sum")
def sum_(node: OnnxNode, *inputs: TensorHolder) -> TensorHolder:
    if len({each.shape for each in inputs}) > 1:  # AccumulateNV2 does not broadcast.
        return reduce(ops.Add, inputs)
    return ops.AccumulateNV2(list(inputs), N=len(inputs))


@importer("Mean")
def mean(node: OnnxNode, *inputs: TensorHolder) -> TensorHolder:
    return ops.Muls(sum_(node, *inputs), value=1 / len(inputs))


@importer("Clip")
def clip(
    node: OnnxNode,
    x: TensorHolder,
    low: TensorHolder | None = None,
    high: TensorHolder | None = None,
    *,
    min: float = -math.inf,
    max: float = math.inf,
) -> TensorHolder:
    if node.opset < 11:
        node.parser_differs("the result is always float32", x.data_type not in (None, FLOAT))
        y = ops.ClipByValue(ops.Cast(x, dst_type=FLOAT), np.float32(min), np.float32(max))
        return cast(y, x.data_type or FLOAT)
    if low is None:
        node.parser_refuses("without min and max", high is None)
        return x if high is None else ops.Minimum(x, high)
    if high is None:
        return ops.Maximum(x, low)
    least, most = node.value_of(low), node.value_of(high)
    if least is not None and most is not None and (least <= most).all():
        return ops.ClipByValue(x, low, high)
    node.parser_differs("if min is above max, the result is min in place of max")
    return ops.ClipByValueV2(x, low, high)


@importer("Xor")
def xor(node: OnnxNode, a: TensorHolder, b: TensorHolder, *, broadcast: int = 0) -> TensorHolder:
    return cast(ops.BitwiseXor(cast(a, INT32), cast(b, INT32)), BOOL)


@importer("BitShift")
def bit_shift(node: OnnxNode, x: TensorHolder, count: TensorHolder, *, direction: str) -> TensorHolder:
    y = {"LEFT": ops.LeftShift, "RIGHT": ops.RightShift}[direction](x, count)
    if node.opset < 28:
        return y
    # From this opset on, a count that is out of range shifts all bits out.
    bits = 8 * numpy_dtype(type_of(x)).itemsize
    keeps_sign = direction == "RIGHT" and x.data_type not in UNSIGNED
    emptied = ops.RightShift(x, bits - 1) if keeps_sign else ops.ZerosLike(x)
    return ops.SelectV2((count >= 0) & (count < bits), y, emptied)


@importer("IsInf")
def is_inf(node: OnnxNode, x: TensorHolder, *, detect_negative: int, detect_positive: int) -> TensorHolder:
    if detect_negative and detect_positive:
        return ops.IsInf(x)
    node.parser_refuses("for one sign only")
    return ops.Equal(x, math.inf if detect_positive else -math.inf if detect_negative else math.nan)


@importer("Selu")
def selu(node: OnnxNode, x: TensorHolder, *, alpha: float, gamma: float) -> TensorHolder:
    if abs(alpha - _SELU_ALPHA) <= 1e-5 and abs(gamma - _SELU_GAMMA) <= 1e-5:
        return ops.Selu(x)
    node.parser_refuses("with its own alpha or gamma")
    return ops.Elu(x, alpha=alpha, scale=gamma)


@importer("ThresholdedRelu")
def thresholded_relu(node: OnnxNode, x: TensorHolder, *, alpha: float) -> TensorHolder:
    x = ops.Identity(x)
    return x * ops.Threshold(x, threshold=alpha)


@importer("Gelu")
def gelu(node: OnnxNode, x: TensorHolder, *, approximate: str) -> TensorHolder:
    """CANN's Gelu is the tanh form. The exact one gets the nodes that PyTorch writes for it before opset 20."""
    if approximate == "tanh":
        return ops.Gelu(x)
    type_of(x)
    return x * (ops.Erf(ops.RealDiv(x, math.sqrt(2))) + 1) * 0.5


@importer("PRelu")
def prelu(node: OnnxNode, x: TensorHolder, slope: TensorHolder) -> TensorHolder:
    """CANN's PRelu lays a vector along axis 1 if it fits there. From opset 7 on, ONNX lays it along the last axis."""
    if x.shape is not None and slope.shape is not None:
        is_vector = len(x.shape) > 2 and len(slope.shape) == 1 and slope.shape != (1,)
        if node.opset < 7 or not is_vector or -1 != x.shape[1] != slope.shape[0] != -1:
            return ops.PRelu(x, slope)
        node.parser_differs("a vector of slopes that fits axis 1 lies along it, not along the last axis")
    return ops.SelectV2(x < 0, x * slope, x)


@importer("Cast")
def cast_(node: OnnxNode, x: TensorHolder, *, to: int, saturate: int = 1, round_mode: str = "") -> TensorHolder:
    """`round_mode` is only for a type that is not supported."""
    target = data_type(to)
    return ops.Cast(_in_range(x, target, saturate), dst_type=target)


@importer("CastLike")
def cast_like(
    node: OnnxNode, x: TensorHolder, like: TensorHolder, *, saturate: int = 1, round_mode: str = ""
) -> TensorHolder:
    return ops.CastLike(_in_range(x, like.data_type, saturate), like)


def _in_range(x: TensorHolder, target: DataType | None, saturate: int) -> TensorHolder:
    """ONNX saturates on the way to an 8-bit float."""
    require(target not in (DataType.DT_INT4, DataType.DT_FLOAT8_E8M0), "to other types than int4 and float8e8m0")
    limit = {DataType.DT_FLOAT8_E4M3FN: 448.0, DataType.DT_FLOAT8_E5M2: 57344.0, None: None}.get(target)
    return ops.ClipByValue(cast(x, FLOAT), -limit, limit) if limit and saturate else x
