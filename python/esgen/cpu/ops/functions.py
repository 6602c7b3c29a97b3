"""Roots, powers, logarithms and the trigonometric functions."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.implementations import reference
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import elementwise, same_in_onnx
from esgen.cpu.values import Value

same_in_onnx("Sqrt", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh")


@elementwise("Rsqrt")
def rsqrt(op: Op, x: Value) -> Value:
    return 1 / op.emit("Sqrt", x)


@elementwise("Erf")
def erf(op: Op, x: Value) -> Value:
    # ONNX Runtime 1.23 gives 1 for NaN. Max and Min bring the NaN back, and change no other result.
    return op.emit("Max", op.emit("Erf", x), op.emit("Min", x, -1))


@reference("Erfc")
def erfc(x: NDArray[Any]) -> Any:
    return np.vectorize(math.erfc, [np.float64])(x.astype(np.float64)).astype(x.dtype)  # 1 - erf(x) would cancel.


@elementwise("Exp")
def exp(op: Op, x: Value, *, base: float, scale: float, shift: float) -> Value:
    exponent = _affine(x, scale, shift)
    return op.emit("Exp", exponent) if base == -1 else op.emit("Pow", base, exponent)


@elementwise("Log")
def log(op: Op, x: Value, *, base: float, scale: float, shift: float) -> Value:
    natural = op.emit("Log", _affine(x, scale, shift))
    return natural if base == -1 else natural / math.log(base)


def _affine(x: Value, scale: float, shift: float) -> Value:
    return x if (scale, shift) == (1, 0) else x * scale + shift


@elementwise("Expm1")
def expm1(op: Op, x: Value) -> Value:
    return op.emit("Tanh", x / 2) * (op.emit("Exp", x) + 1)  # exp(x) - 1 would cancel near zero.


@elementwise("Log1p")
def log1p(op: Op, x: Value) -> Value:
    rounded = x + 1  # The last factor makes up for what this loses.
    return op.where(rounded.equals(1) | x.equals(math.inf), x, op.emit("Log", rounded) * (x / (rounded - 1)))


@elementwise("Power")
def power(op: Op, x: Value, *, power: float, scale: float, shift: float) -> Value:
    return op.emit("Pow", _affine(x, scale, shift), power)


@reference("Atan2")
def atan2(x1: NDArray[Any], x2: NDArray[Any]) -> Any:
    return np.arctan2(x1.astype(np.float64), x2.astype(np.float64)).astype(x1.dtype)


@reference("Erfinv")
def erfinv(x: NDArray[Any]) -> Any:
    def one(y: float) -> float:
        if abs(y) < 1e-6:  # Where 1 + y would lose digits.
            return y * math.sqrt(math.pi) / 2
        if not abs(y) < 1:
            return y * math.inf if abs(y) == 1 else math.nan
        return NormalDist().inv_cdf((1 + y) / 2) / math.sqrt(2)

    return np.array(list(map(one, x.astype(np.float64).ravel().tolist()))).reshape(x.shape).astype(x.dtype)
