"""What the quantizing operators, and the products of their results, share."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from esgen.cpu.axes import counting, flattened, product_of, reshaped, sizes_of, spread
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, expect_shape, per_channel, size_of
from esgen.cpu.values import FLOATS, INT4, Value

# The fields of a scale that is packed in 64 bits.
SCALE_BITS = 0xFFFFE000
OFFSET_SHIFT, OFFSET_BITS = 37, 0x1FF
SIGNED_BIT = 1 << 46

_ROUNDINGS = {"round": "Round", "floor": "Floor", "ceil": "Ceil"}


def refuse(**inputs: Value | None) -> None:
    """For optional inputs that stand before covered ones."""
    for name, value in inputs.items():
        if given(value) is not None:
            raise ValueError(f"the input {name} is not covered")


def no_antiquant(scale: Value | None, offset: Value | None) -> None:
    """For a tensor of floats, which CANN's kernels do not scale."""
    if given(scale) is not None or given(offset) is not None:
        raise ValueError("antiquant scales and offsets are only for a tensor of integers")


def given(value: Value | None) -> Value | None:
    """Frameworks pass an empty tensor for an input that they leave out."""
    return None if value is None or size_of(value.shape) == 0 else value


def real(x: Value) -> Value:
    """`x` as float32, in which all scales are applied."""
    return x.cast(np.float32)


def affine(x: Value, scale: Value | float | None, offset: Value | float | None = None) -> Value:
    """x * scale + offset, for a float32 `x`."""
    if scale is not None:
        x *= real(scale) if isinstance(scale, Value) else scale
    if offset is not None:
        x += real(offset) if isinstance(offset, Value) else offset
    return x


def along(op: Op, table: Value, x: Value, axis: int = -1) -> Value:
    """One number, or one for each index of an axis of `x`, as float32 and ready to broadcast."""
    if size_of(table.shape) == 1:
        return reshaped(op, real(table))
    if None in table.shape:  # An exported model may still get one number.
        return reshaped(op, real(table), product_of(sizes_of(op, table)), *[1] * (x.rank - 1 - axis_of(axis, x.rank)))
    return per_channel(op, real(table), x, axis_of(axis, x.rank))


def by_column(op: Op, x: Value, scale: Value | None, offset: Value | None = None) -> Value:
    """`affine`, where both run along the last axis."""
    return affine(x, *(None if each is None else along(op, each, x) for each in (scale, offset)))


def limits_of(dtype: DTypeLike) -> tuple[int, int]:
    """The lowest and the highest number of an integer type."""
    kind: np.dtype[Any] = np.dtype(dtype)
    return (-8, 7) if kind == INT4 else (np.iinfo(kind).min, np.iinfo(kind).max)


def quantized(op: Op, x: Value, dtype: DTypeLike = np.int8, round_mode: str = "round") -> Value:
    """Rounds, by default to even, and saturates. NaN becomes 0, as on the NPU."""
    x = x.cast(np.float64) if np.dtype(dtype).itemsize > 2 else x
    x = op.emit("Clip", op.emit("Where", op.emit("IsNaN", x), 0, x), *limits_of(dtype))
    if round_mode.lower() == "trunc":
        return x.cast(dtype)
    if round_mode.lower() not in _ROUNDINGS:
        raise ValueError(f"round_mode {round_mode!r} is not covered")
    return op.emit(_ROUNDINGS[round_mode.lower()], x).cast(dtype)


def row_quantized(op: Op, x: Value, dtype: DTypeLike = np.int8) -> tuple[Value, Value]:
    """Integers, and a scale per row that keeps the last axis, whose product is about the float32 `x`."""
    scale = op.emit("ReduceMax", op.emit("Abs", x), [-1]) * (1 / limits_of(dtype)[1])
    return quantized(op, x / scale, dtype), scale


def unpacked_scale(op: Op, scale: Value) -> tuple[Value, Value | None]:
    """A scale as float32, and the offset if one is packed with it."""
    if scale.dtype in FLOATS:
        return real(scale), None
    bits = op.known(scale, "a packed scale").astype(np.uint64)
    if (bits & ~np.uint64(0xFFFFFFFF | OFFSET_BITS << OFFSET_SHIFT | SIGNED_BIT)).any():
        raise ValueError("a packed scale with a shift or other flags is not covered")
    offsets = ((bits >> OFFSET_SHIFT & OFFSET_BITS).astype(np.int32) ^ 256) - 256
    factors = (bits & SCALE_BITS).astype(np.uint32).view(np.float32)
    return op.constant(factors), op.constant(offsets, np.float32) if offsets.any() else None


def unpacked_int4(op: Op, words: Value) -> Value:
    """The eight int4 of each int32 along the last axis, the lowest bits first."""
    *leading, last = sizes_of(op, words)
    unsigned = reshaped(op, op.emit("Mod", words.cast(np.int64), 1 << 32), *leading, last, 1)
    digits = op.emit("Mod", unsigned / op.constant(16 ** np.arange(8), np.int64), 16)
    return reshaped(op, digits.cast(INT4), *leading, last * 8)


def multiplied(op: Op, x: Value, weight: Value) -> Value:
    """x @ weight: exactly, as int32, for integers, and otherwise as float32."""
    return op.emit("MatMul", x.widened(), weight.widened())


class Antiquant(NamedTuple):
    """Makes weights of integers. With a `group_size`, each stretch of so many rows has its own row of scales."""

    scale: Value | None
    offset: Value | None
    group_size: int = 0

    def applied(self, op: Op, weight: Value) -> Value:
        """(weight + offset) * scale, or a float `weight` as it is."""
        if weight.dtype in FLOATS:
            no_antiquant(self.scale, self.offset)
            return weight
        if self.scale is None or self.scale.dtype not in FLOATS:
            raise ValueError("integer weights for a float x are covered only with a float antiquant_scale")
        weight = real(weight)
        if self.offset is not None:
            weight += self._by_row(op, self.offset, weight)
        return weight * self._by_row(op, self.scale, weight)

    def _by_row(self, op: Op, table: Value, weight: Value) -> Value:
        if not self.group_size:
            return along(op, flattened(op, table), weight)
        depth, columns = weight.shape
        expect_shape(table, "scales and offsets by group", [depth and -(-depth // self.group_size), columns])
        rows = counting(op, sizes_of(op, weight)[0]) / self.group_size
        return op.emit("Gather", real(table), rows)


def dequantized(
    op: Op, total: Value, scale: Value | None, bias: Value | None = None, token_scale: Value | None = None
) -> Value:
    """A product times its scales, by column and by row. An integer bias is added first, and any other last."""
    if bias is not None and bias.dtype not in FLOATS:
        total, bias = total + bias.cast(total.dtype), None
    total = by_column(op, real(total), None if scale is None else unpacked_scale(op, scale)[0])
    if token_scale is not None:
        total *= along(op, token_scale, total, -2)
    return affine(total, None, bias)


def group_ends(op: Op, groups: Value, rows: Value, *, counts: bool) -> Value:
    """Where each stretch of the first axis of `rows` ends, from counts or from running totals."""
    ends = flattened(op, groups).cast(np.int64)
    ends = op.emit("CumSum", ends, op.constant(0, np.int64)) if counts else ends
    wrong = (ends < starts_of(op, ends)) | (ends > sizes_of(op, rows)[0])
    return op.checked(ends, wrong, "the groups must follow each other, within the rows that there are")


def starts_of(op: Op, ends: Value) -> Value:
    """Each stretch starts where the one before it ends."""
    return op.emit("Slice", op.emit("Concat", [0], ends, axis=0), [0], [-1], shape=ends.shape)


def group_of_rows(op: Op, ends: Value, rows: Value) -> Value:
    """The number of the stretch that holds each row. Rows past the last one count toward it."""
    count = sizes_of(op, rows)[0]
    passed = ~(spread(op, counting(op, count, trailing=1), count, *sizes_of(op, ends)) < ends)
    return op.emit("Min", op.emit("ReduceSum", passed.cast(np.int64), [1], keepdims=0), sizes_of(op, ends)[0] - 1)
