"""The gradients of activations and of other element-wise operators."""

from __future__ import annotations

from collections.abc import Sequence

from esgen.cpu.lowering import Op
from esgen.cpu.ops.activation import GELU_CUBIC, GELU_SCALE, gelu_gate, sigmoid, softmax_axes
from esgen.cpu.ops.operands import channel_axis, elementwise, promoted, sum_over
from esgen.cpu.ops.reduction import reduced, summed
from esgen.cpu.table import lowering
from esgen.cpu.values import Value


@elementwise("ReluGrad")
def relu_grad(op: Op, gradients: Value, features: Value) -> Value:
    return op.where(features > 0, gradients, 0)


@elementwise("Relu6Grad")
def relu6_grad(op: Op, gradients: Value, features: Value) -> Value:
    return op.where((features > 0) & (features < 6), gradients, 0)


@elementwise("LeakyReluGrad")
def leaky_relu_grad(op: Op, gradients: Value, features: Value, *, negative_slope: float) -> Value:
    return op.where(features > 0, gradients, gradients * negative_slope)


@elementwise("ThresholdGradV2D")
def threshold_grad(op: Op, gradients: Value, features: Value, *, threshold: float) -> Value:
    return op.where((features < threshold) | features.equals(threshold), 0, gradients)


@elementwise("HardtanhGrad")
def hardtanh_grad(op: Op, result: Value, grad: Value, *, min_val: float, max_val: float) -> Value:
    return op.where((result <= min_val) | (result >= max_val), 0, grad)


@elementwise("EluGrad")
def elu_grad(op: Op, grads: Value, activations: Value) -> Value:
    return op.where(activations < 0, grads * (activations + 1), grads)


@elementwise("SigmoidGrad")
def sigmoid_grad(op: Op, y: Value, dy: Value) -> Value:
    return (1 - y) * dy * y


@elementwise("LogSigmoidGrad")
def log_sigmoid_grad(op: Op, grads: Value, features: Value) -> Value:
    return grads * sigmoid(op, -features)


@elementwise("TanhGrad", common=promoted)
def tanh_grad(op: Op, y: Value, dy: Value) -> Value:
    return (1 - y * y) * dy


@elementwise("SqrtGrad")
def sqrt_grad(op: Op, y: Value, dy: Value) -> Value:
    return dy / (2 * y)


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
