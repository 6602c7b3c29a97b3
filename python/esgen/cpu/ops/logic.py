from __future__ import annotations

import math
from typing import Any

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.arithmetic import maximum, minimum
from esgen.cpu.ops.operands import expect_shape, filler_for, formulas, promoted, same_in_onnx
from esgen.cpu.table import lowering
from esgen.cpu.values import Value

same_in_onnx("Equal", "Greater", "IsInf", "BitwiseAnd", "BitwiseOr", "BitwiseXor", Invert="BitwiseNot", IsNan="IsNaN")
same_in_onnx("Less", common=promoted)
formulas(
    LessEqual=lambda op, x1, x2: x1 <= x2,
    GreaterEqual=lambda op, x1, x2: x1 >= x2,
    NotEqual=lambda op, x1, x2: ~x1.equals(x2),
    IsFinite=lambda op, x: op.emit("Abs", x) < math.inf,
)


@lowering("LogicalAnd")
def logical_and(op: Op, x1: Value, x2: Value) -> Value:
    return x1.cast(bool) & x2.cast(bool)


@lowering("LogicalOr")
def logical_or(op: Op, x1: Value, x2: Value) -> Value:
    return x1.cast(bool) | x2.cast(bool)


@lowering("LogicalNot")
def logical_not(op: Op, x: Value) -> Value:
    return ~x.cast(bool)


def _shifted(op: Op, bits: Value, count: Value, dtype: np.dtype[Any], direction: str) -> Value:
    """CANN clamps the count to the bits of the type."""
    places = minimum(op, maximum(op, count.widened(), 0), 8 * dtype.itemsize - 1)
    return op.emit("BitShift", bits.cast(np.uint64), places.cast(np.uint64), direction=direction).cast(np.int64)


@lowering("LeftShift")
def left_shift(op: Op, x: Value, y: Value) -> Value:
    return _shifted(op, x, y, x.dtype, "LEFT").cast(x.dtype)


@lowering("RightShift")
def right_shift(op: Op, x: Value, y: Value) -> Value:
    signs = -(x.widened() < 0).cast(np.int64)  # ONNX shifts only zeros in, so negative numbers are inverted meanwhile.
    shifted = _shifted(op, op.emit("BitwiseXor", x.cast(np.int64), signs), y, x.dtype, "RIGHT")
    return op.emit("BitwiseXor", shifted, signs).cast(x.dtype)


@lowering("SelectV2")
def select_v2(op: Op, condition: Value, then: Value, otherwise: Value) -> Value:
    return op.where(condition.cast(bool), then, otherwise)


@lowering("Select")
def select(op: Op, condition: Value, x1: Value, x2: Value) -> Value:
    expect_shape(condition, "condition", x1.shape[: condition.rank])
    if 0 < condition.rank < x1.rank:
        condition = op.emit("Unsqueeze", condition, range(condition.rank, x1.rank))
    return select_v2(op, condition, x1, x2)


@lowering("MaskedFill")
def masked_fill(op: Op, x: Value, mask: Value, value: Value) -> Value:
    return op.where(mask.cast(bool), filler_for(x, value, "value"), x)
