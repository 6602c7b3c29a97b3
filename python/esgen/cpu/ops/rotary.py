from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.cpu.axes import reshaped, sizes_of, sliced
from esgen.cpu.lowering import Op
from esgen.cpu.ops.gated import halves
from esgen.cpu.ops.operands import fixed, sum_over
from esgen.cpu.table import lowering
from esgen.cpu.values import Value
from esgen.cpu.variables import Variable

_HALVES, _NEIGHBOURS = 0, 1


def _quarter_turn(op: Op, x: Value, mode: int) -> Value:
    """Each pair (a, b) of the last axis becomes (-b, a)."""
    if mode == _HALVES:
        first, second = halves(op, x, -1)
        return op.emit("Concat", -second, first, axis=-1)
    if mode != _NEIGHBOURS:
        raise ValueError(f"mode {mode} is not covered")
    *leading, _ = sizes = sizes_of(op, x)
    pairs = reshaped(op, x, *leading, fixed(x.shape[-1], "the size of a head") // 2, 2)
    return reshaped(op, _quarter_turn(op, pairs, _HALVES), *sizes)


@lowering("RotaryMul", "RotaryPositionEmbedding")
def rotary(op: Op, x: Value, cos: Value, sin: Value, *, mode: int = _HALVES) -> Value:
    wide = x.widened()
    return (wide * cos.widened() + _quarter_turn(op, wide, mode) * sin.widened()).cast(x.dtype)


@lowering("RotaryPositionEmbeddingGrad")
def rotary_grad(op: Op, dy: Value, cos: Value, sin: Value, x: Value | None, *, mode: int) -> list[Value | None]:
    wide = dy.widened()
    dx = (wide * cos.widened() - _quarter_turn(op, wide * sin.widened(), mode)).cast(dy.dtype)
    if x is None:
        return [dx, None, None]
    shared = [axis for axis, size in enumerate(cos.shape) if fixed(size, "the shape of cos") == 1]
    terms = [wide * x.widened(), wide * _quarter_turn(op, x.widened(), mode)]
    return [dx, *((sum_over(op, term, shared) if shared else term).cast(cos.dtype) for term in terms)]


@lowering("RotaryMulGrad")
def rotary_mul_grad(op: Op, x: Value, r1: Value, r2: Value, dy: Value, *, need_backward: bool) -> list[Value | None]:
    return rotary_grad(op, dy, r1, r2, x if need_backward else None, mode=_HALVES)


@lowering("ApplyRotaryPosEmb", in_place=(0, 1))
def apply_rotary(op: Op, query: Variable, key: Variable, cos: Value, sin: Value) -> list[Variable]:
    return [each.write(rotary(op, each.read(), cos, sin)) for each in (query, key)]


@lowering("RopeWithSinCosCache")
def rope_with_cache(
    op: Op,
    positions: Value,
    query: Value,
    key: Value,
    cache: Value,
    *,
    numQHeads: int,
    numKHeads: int,
    headSize: int,
    mropeSection: Sequence[int],
    isNeoxStyle: bool,
    qStride: int,
    kStride: int,
) -> list[Value]:
    if qStride not in (0, numQHeads * headSize) or kStride not in (0, numKHeads * headSize):
        raise ValueError("a stride that is not the length of a row is not covered")
    width, tokens = fixed(cache.shape[-1], "the width of the cache"), sizes_of(op, query)[0]
    positions = positions.cast(np.int64)
    rows = op.emit("Gather", cache, op.checked(positions, positions < 0, "a position is negative")).widened()
    if positions.rank == 2:
        sections = np.tile(np.repeat(np.arange(len(mropeSection)), mropeSection), 2)
        chosen = op.constant(sections == np.arange(len(mropeSection))[:, None, None])
        rows = op.emit("ReduceSum", op.emit("Where", chosen, rows, 0), [0], keepdims=0)
    angles = np.arange(width // 2)
    columns = op.constant(np.tile(angles, 2) if isNeoxStyle else np.repeat(angles, 2), np.int64)
    cos, sin = (
        op.emit("Gather", half, columns, axis=2) for half in halves(op, reshaped(op, rows, tokens, 1, width), 2)
    )

    def turned(x: Value, count: int) -> Value:
        heads = reshaped(op, x, tokens, count, headSize)
        front = rotary(op, sliced(op, heads, 2, 0, width), cos, sin, mode=_HALVES if isNeoxStyle else _NEIGHBOURS)
        return reshaped(op, op.emit("Concat", front, sliced(op, heads, 2, width, headSize), axis=2), *sizes_of(op, x))

    return [turned(query, numQHeads), turned(key, numKHeads)]
