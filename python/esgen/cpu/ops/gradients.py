"""The gradients of activations and of other element-wise operators."""

from __future__ import annotations

from collections.abc import Sequence

from esgen.cpu.lowering import Op
from esgen.cpu.ops.activation import GELU_CUBIC, GELU_SCALE, gelu_gate, sigmoid, softmax_axes
from esgen.cpu.ops.operands import channel_axis, elementwise, formulas, promoted, sum_over
from esgen.cpu.ops.reduction import reduced, summed
from esgen.cpu.table import lowering
from esgen.cpu.values import Value

formulas(
    ReluGrad=lambda op, dy, x: op.where(x > 0, dy, 0),
    Relu6Grad=lambda op, dy, x: op.where((x > 0) & (x < 6), dy, 0),
    LeakyReluGrad=lambda op, dy, x, *, negative_slope: op.where(x > 0, dy, dy * negative_slope),
    ThresholdGradV2D=lambda op, dy, x, *, threshold: op.where(x <= threshold, 0, dy),
    HardtanhGrad=lambda op, y, dy, *, min_val, max_val: op.where((y <= min_val) | (y >= max_val), 0, dy),
    EluGrad=lambda op, dy, y: op.where(y < 0, dy * (y + 1), dy),
    SigmoidGrad=lambda op, y, dy: (1 - y) * dy * y,
    LogSigmoidGrad=lambda op, dy, x: dy * sigmoid(op, -x),
    SqrtGrad=lambda op, y, dy: dy / (2 * y),
)


@elementwise("TanhGrad", common=promoted)
def tanh_grad(op: Op, y: Value, dy: Value) -> Value:
    return (1 - y * y) * dy


@elementwise("GeluGrad")
def gelu_grad(op: Op, dy: Value, x: Value, y: Value) -> Value:
    square = x * x
    gate = gelu_gate(op, x, tanh=True)
    return dy * gate * (1 + (1 - gate) * x * GELU_SCALE * (1 + 3 * GELU_CUBIC * square))


@elementwise("FastGeluGrad")
def fast_gelu_grad(op: Op, dy: Value, x: Value) -> Value:
    gate = sigmoid(op, 1.702 * x)
    return dy * gate * (1 + (1 - gate) * 1.702 * x)


@elementwise("SoftmaxGrad")
def softmax_grad(op: Op, softmax: Value, grad_softmax: Value, *, axes: Sequence[int]) -> Value:
    return (grad_softmax - sum_over(op, grad_softmax * softmax, softmax_axes(axes, softmax))) * softmax


@elementwise("LogSoftmaxGrad")
def log_softmax_grad(op: Op, grad: Value, x: Value, *, axis: Sequence[int]) -> Value:
    return grad - op.emit("Exp", x) * sum_over(op, grad, softmax_axes(axis, x))


@lowering("BiasAddGrad")
def bias_add_grad(op: Op, x: Value, *, data_format: str) -> Value:
    channel = channel_axis(op, x, data_format)
    return reduced(op, x, [axis for axis in range(x.rank) if axis != channel], False, summed)
