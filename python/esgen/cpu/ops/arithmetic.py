from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from operator import add, mul

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.casts import to_integers
from esgen.cpu.ops.operands import (
    elementwise,
    expect_shape,
    formulas,
    one_type,
    promoted,
    same_in_onnx,
    scalar,
    sum_type,
)
from esgen.cpu.table import lowering
from esgen.cpu.values import BOOLS, FLOATS, Value

same_in_onnx("Add", "Mul", common=sum_type)
same_in_onnx("Sub", "Abs", "Reciprocal", "Floor", "Ceil", AddV2="Add", Inv="Reciprocal")


# ONNX Runtime 1.23, the last for Python 3.10, misjudges some int64 values in Max, Min, Clip and Sign.
@elementwise("Maximum")
def maximum(op: Op, x1: Value, x2: Value | float) -> Value:
    return op.emit("Max", x1, x2) if x1.dtype in FLOATS else op.where(x1 < x2, x2, x1)


@elementwise("Minimum")
def minimum(op: Op, x1: Value, x2: Value | float) -> Value:
    return op.emit("Min", x1, x2) if x1.dtype in FLOATS else op.where(x1 > x2, x2, x1)


@elementwise("Sign")
def sign(op: Op, x: Value) -> Value:
    return (x > 0).cast(x.dtype) - (x < 0).cast(x.dtype)  # Which is 0 for NaN, as in CANN.


@lowering("AddN", "AccumulateNV2")
def add_n(op: Op, x: list[Value], *, N: int) -> Value:
    for term in x:
        expect_shape(term, "each of x", x[0].shape)
    return reduce(add, (term.widened() for term in x)).cast(x[0].dtype)


@elementwise("Adds")
def adds(op: Op, x: Value, *, value: float) -> Value:
    return _with_number(op, x, value, add)


@elementwise("Muls")
def muls(op: Op, x: Value, *, value: float) -> Value:
    return _with_number(op, x, value, mul)


def _with_number(op: Op, x: Value, number: float, combine: Callable[[Value, float], Value]) -> Value:
    if x.dtype in FLOATS or (float(number).is_integer() and np.iinfo(x.dtype).min <= number < np.iinfo(x.dtype).max):
        return combine(x, number)
    return to_integers(op, combine(x.cast(np.float32), number), x.dtype)


@elementwise("NanToNum")
def nan_to_num(op: Op, x: Value, *, nan: float, posinf: float, neginf: float) -> Value:
    finite = op.where(x.equals(math.inf), posinf, op.where(x.equals(-math.inf), neginf, x))
    return op.where(op.emit("IsNaN", x), nan, finite)


@elementwise("Axpy")
def axpy(op: Op, x1: Value, x2: Value, *, alpha: float) -> Value:
    if x1.dtype in FLOATS or float(alpha).is_integer():
        return x1 + x2 * alpha
    return to_integers(op, x1.cast(np.float32) + x2.cast(np.float32) * alpha, x1.dtype)


@elementwise("AxpyV2", common=promoted)
def axpy_v2(op: Op, x1: Value, x2: Value, alpha: Value) -> Value:
    return x1 + x2 * alpha


@lowering("Sxpy")
def sxpy(op: Op, x1: Value, x2: Value, alpha: Value | None) -> Value:
    dtype = promoted(*(each.dtype for each in (x1, x2, alpha) if each is not None))
    term = x2.cast(dtype).widened()
    if alpha is not None:
        term *= scalar(op, alpha, "alpha").cast(dtype).widened()
    return (x1.cast(dtype).widened() - term).cast(dtype)


@lowering("Addcmul")
def addcmul(op: Op, input_data: Value, x1: Value, x2: Value, value: Value) -> Value:
    base = input_data.widened()
    return (base + scalar(op, value, "value").cast(base.dtype) * x1.widened() * x2.widened()).cast(input_data.dtype)


@lowering("Addcdiv")
def addcdiv(op: Op, input_data: Value, x1: Value, x2: Value, value: Value) -> Value:
    base = input_data.widened()
    step = real_div(op, scalar(op, value, "value").cast(base.dtype) * x1.widened(), x2.widened())
    return (base + step).cast(input_data.dtype)


@lowering("Lerp")
def lerp(op: Op, start: Value, end: Value, weight: Value) -> Value:
    dtype, start, end, weight = start.dtype, start.widened(), end.widened(), weight.widened()
    span = end - start  # From the nearer end, so that a weight of 1 gives exactly `end`.
    return op.where(op.emit("Abs", weight) < 0.5, start + weight * span, end - span * (1 - weight)).cast(dtype)


@lowering("RealDiv")
def real_div_of_any(op: Op, x1: Value, x2: Value) -> Value:
    dtype = np.float32 if one_type(x1.dtype, x2.dtype) in BOOLS else x1.dtype
    return real_div(op, x1.cast(dtype).widened(), x2.cast(dtype).widened()).cast(dtype)


def real_div(op: Op, x1: Value, x2: Value) -> Value:
    if x1.dtype in FLOATS:
        return x1 / x2
    x2 = op.checked(x2, x2.equals(0), "integer division by zero")
    if x1.dtype.kind == "u":
        return x1 / x2
    negates = x2.equals(-1)  # Dividing the lowest integer by -1 would stop the process.
    return op.where(negates, -x1, x1 / op.where(negates, 1, x2))


@elementwise("TruncateDiv", common=promoted)
def truncate_div(op: Op, x1: Value, x2: Value) -> Value:
    return trunc(op, real_div(op, x1, x2))


@elementwise("Trunc")
def trunc(op: Op, x: Value) -> Value:
    return op.where(x < 0, op.emit("Ceil", x), op.emit("Floor", x)) if x.dtype in FLOATS else x


@elementwise("FloorDiv")
def floor_div(op: Op, x1: Value, x2: Value) -> Value:
    quotient = real_div(op, x1, x2)
    if x1.dtype in FLOATS:
        return op.emit("Floor", quotient)
    return quotient - _signs_differ(x1 - quotient * x2, x2).cast(x1.dtype)


@elementwise("Div")
def div(op: Op, x1: Value, x2: Value) -> Value:
    return x1 / x2 if x1.dtype in FLOATS else floor_div(op, x1, x2)


@elementwise("Mod", "TruncateMod")
def mod(op: Op, x1: Value, x2: Value) -> Value:
    # ONNX Runtime takes integers through double here, and loses their low bits.
    return op.emit("Mod", x1, x2, fmod=1) if x1.dtype in FLOATS else x1 - real_div(op, x1, x2) * x2


@elementwise("FloorMod")
def floor_mod(op: Op, x1: Value, x2: Value) -> Value:
    remainder = mod(op, x1, x2)
    return op.where(_signs_differ(remainder, x2), remainder + x2, remainder)


def _signs_differ(remainder: Value, divisor: Value) -> Value:
    return ~remainder.equals(0) & ((remainder < 0) ^ (divisor < 0))


@elementwise("Pow", common=promoted)
def pow_(op: Op, x1: Value, x2: Value) -> Value:
    if x1.dtype in FLOATS:
        return op.emit("Pow", x1, x2)
    # Square and multiply, since ONNX Runtime takes integers through double.
    is_negative, vanishes = x2 < 0, ~op.emit("Abs", x1).equals(1)
    exponent = op.where(is_negative, op.emit("BitwiseAnd", x2, 1), x2)  # Only 1 and -1 have an integer reciprocal.
    bits = int(op.known(x2, "x2").max(initial=1)).bit_length() if x2.static else 8 * x2.dtype.itemsize
    power = (~(is_negative & vanishes)).cast(x1.dtype)
    for _ in range(bits):
        power = op.where(op.emit("BitwiseAnd", exponent, 1).equals(1), power * x1, power)
        x1, exponent = x1 * x1, exponent / 2
    return power


@elementwise("Round", "Rint")
def round_(op: Op, x: Value, *, decimals: int = 0) -> Value:
    if decimals == 0:
        return op.emit("Round", x) if x.dtype in FLOATS else x
    if x.dtype not in FLOATS or abs(decimals) > 38:  # 10 ** 39 is beyond float32.
        raise ValueError(f"decimals={decimals} is not covered for this data type")
    unit = 10.0 ** abs(decimals)
    return op.emit("Round", x * unit) / unit if decimals > 0 else op.emit("Round", x / unit) * unit


formulas(
    Neg=lambda op, x: -x,
    Square=lambda op, x: x * x,
    SquaredDifference=lambda op, x1, x2: (difference := x1 - x2) * difference,
    ClipByValue=lambda op, x, low, high: maximum(op, minimum(op, x, high), low),
    ClipByValueV2=lambda op, x, low, high: minimum(op, maximum(op, x, low), high),
    MulNoNan=lambda op, x1, x2: op.where(x2.equals(0), 0, x1 * x2),
    DivNoNan=lambda op, x1, x2: op.where(x2.equals(0), 0, div(op, x1, op.where(x2.equals(0), 1, x2))),
)
