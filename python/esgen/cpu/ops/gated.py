from __future__ import annotations

import math

from esgen.cpu.lowering import Op
from esgen.cpu.ops.activation import GELU_CUBIC, GELU_SCALE, gelu_gate, sigmoid
from esgen.cpu.table import lowering
from esgen.cpu.values import Value


def halves(op: Op, x: Value, axis: int) -> list[Value]:
    """The two halves of an axis, widened."""
    return op.emit_many("Split", x.widened(), results=2, axis=axis, num_outputs=2)


def silu(op: Op, x: Value, steepness: float = 1) -> Value:
    """x * sigmoid(x * steepness), for a widened `x`."""
    return x / (1 + op.emit("Exp", x * -steepness))


@lowering("SwiGlu")
def swi_glu(op: Op, x: Value, *, dim: int) -> Value:
    gate, linear = halves(op, x, dim)
    return (silu(op, gate) * linear).cast(x.dtype)


@lowering("SwiGluGrad")
def swi_glu_grad(op: Op, y_grad: Value, x: Value, *, dim: int) -> Value:
    (gate, linear), dy = halves(op, x, dim), y_grad.widened()
    opening = sigmoid(op, gate)
    slope = opening * (1 + gate * (1 - opening))
    return op.emit("Concat", dy * linear * slope, dy * gate * opening, axis=dim).cast(x.dtype)


@lowering("GLU")
def glu(op: Op, x: Value, *, dim: int) -> Value:
    linear, gate = halves(op, x, dim)
    return (linear * sigmoid(op, gate)).cast(x.dtype)


@lowering("GLUGrad")
def glu_grad(op: Op, y_grad: Value, x: Value, *, dim: int) -> Value:
    linear, gate = halves(op, x, dim)
    d_linear = y_grad.widened() * sigmoid(op, gate)
    return op.emit("Concat", d_linear, d_linear * linear * sigmoid(op, -gate), axis=dim).cast(x.dtype)


@lowering("GeGluV2")
def ge_glu(op: Op, x: Value, *, dim: int, approximate: int, activate_left: bool) -> list[Value]:
    linear, gate = halves(op, x, dim)[:: -1 if activate_left else 1]
    gelu = gate * gelu_gate(op, gate, tanh=approximate == 1)
    return [(linear * gelu).cast(x.dtype), gelu.cast(x.dtype)]


@lowering("GeGluGradV2")
def ge_glu_grad(op: Op, dy: Value, x: Value, gelu: Value, *, dim: int, approximate: int, activate_left: bool) -> Value:
    order = -1 if activate_left else 1
    linear, gate = halves(op, x, dim)[::order]
    opening = gelu_gate(op, gate, tanh=approximate == 1)
    if approximate == 1:
        density = opening * (1 - opening) * (GELU_SCALE * (1 + 3 * GELU_CUBIC * gate * gate))
    else:
        density = op.emit("Exp", gate * gate * -0.5) / math.sqrt(2 * math.pi)
    gradients = [dy.widened() * gelu.widened(), dy.widened() * linear * (opening + gate * density)]
    return op.emit("Concat", *gradients[::order], axis=dim).cast(x.dtype)
