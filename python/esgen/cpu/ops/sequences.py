"""Brings the many layouts of queries, keys and values to one, and computes attention in it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.axes import Size, counting, flattened, padded, permuted, reshaped, sizes_of, sliced, spread, swapped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import expect_shape, fixed
from esgen.cpu.ops.scaling import group_ends, real, starts_of
from esgen.cpu.values import Value

_LAYOUTS = ("BSH", "SBH", "BSND", "BNSD", "NBSD", "NSD", "TND", "NTD")
_LOWEST = float(np.finfo(np.float32).min)
_ENDLESS = 214748647  # What CANN passes for no limit.


class Sequences(NamedTuple):
    """Tokens as [batch, heads, length, size of a head]. `lengths` tells how many are in use in each sequence."""

    tokens: Value
    lengths: Value | None = None
    packed: Size | None = None  # How many tokens there were, if they came end to end.

    def longer_heads(self, op: Op, more: Sequences) -> Sequences:
        """With the features of `more` at the end of each head."""
        return self._replace(tokens=op.emit("Concat", real(self.tokens), real(more.tokens), axis=3))

    def used(self, op: Op) -> Size:
        """The lengths, ready to broadcast against scores."""
        if self.lengths is None:
            return sizes_of(op, self.tokens)[2]
        return reshaped(op, self.lengths, *sizes_of(op, self.lengths), 1, 1, 1)

    def trimmed(self, op: Op) -> Sequences:
        """Without what lies past the longest sequence, which in a cache is most of it."""
        if self.lengths is None:
            return self
        return Sequences(sliced(op, self.tokens, 2, 0, op.emit("ReduceMax", self.lengths, keepdims=0)), self.lengths)

    def cleared(self, op: Op) -> Value:
        """Trimmed tokens with zeros where none is in use, since a weight of zero does not hide a NaN."""
        if self.lengths is None or self.lengths.shape == (1,):
            return self.tokens
        return op.emit("Where", counting(op, sizes_of(op, self.tokens)[2], trailing=1) < self.used(op), self.tokens, 0)


def _axes_of(layout: str) -> str:
    if layout not in _LAYOUTS:
        raise ValueError(f"the layout {layout!r} is not covered")
    axes = layout.replace("H", "ND").replace("T", "S")
    return axes if "B" in axes else "B" + axes


def by_head(op: Op, x: Value, layout: str, heads: int) -> Value:
    """`x` as BNSD. A layout without a batch axis gets one."""
    if x.shape[-1] == 0:
        raise ValueError("a head of size 0 is not covered")
    axes, sizes = _axes_of(layout), sizes_of(op, x)
    if "H" in layout:
        sizes[-1:] = [heads, fixed(x.shape[-1], "the hidden size") // heads]
    return permuted(op, reshaped(op, x, *[1] * ("B" not in layout), *sizes), *map(axes.index, "BNSD"))


def in_layout(op: Op, x: Value, layout: str) -> Value:
    """The reverse of `by_head`."""
    x = permuted(op, x, *map("BNSD".index, _axes_of(layout)))
    sizes = sizes_of(op, x)["B" not in layout :]
    return reshaped(op, x, *([*sizes[:-2], sizes[-2] * sizes[-1]] if "H" in layout else sizes))


def read(op: Op, x: Value, layout: str, heads: int, lengths: Value | None) -> Sequences:
    """Sequences that lie side by side or, in a layout with T, end to end with running totals as lengths."""
    tokens = by_head(op, x, layout, heads)
    if "T" not in layout:
        return Sequences(tokens, None if lengths is None else _lengths(op, lengths, *sizes_of(op, tokens)[::2]))
    if lengths is None:
        raise ValueError(f"the layout {layout} needs the lengths of the sequences")
    rows = in_layout(op, tokens, "TND")
    ends = group_ends(op, lengths, rows, counts=False)
    starts = starts_of(op, ends)
    places = op.emit("Unsqueeze", starts, [1]) + counting(op, op.emit("ReduceMax", ends - starts, keepdims=0))
    tokens = op.emit("Gather", rows, op.emit("Min", places, sizes_of(op, rows)[0] - 1))
    return Sequences(permuted(op, tokens, 0, 2, 1, 3), ends - starts, sizes_of(op, rows)[0])


def written(op: Op, result: Value, layout: str, queries: Sequences) -> Value:
    """The reverse of `read`, for a result that has a token for each of `queries`."""
    if queries.packed is None or queries.lengths is None:
        return in_layout(op, result, layout)
    batch, heads, longest, size = sizes_of(op, result)
    in_use = flattened(op, counting(op, longest) < op.emit("Unsqueeze", queries.lengths, [1]))
    rows = reshaped(op, permuted(op, result, 0, 2, 1, 3), batch * longest, heads, size)
    rows = op.emit("Gather", rows, op.emit("Squeeze", op.emit("NonZero", in_use, shape=(1, None)), [0]))
    return in_layout(op, by_head(op, padded(op, rows, 0, queries.packed), "TND", 0), layout)


def _lengths(op: Op, lengths: Value, batch: Size, most: Size) -> Value:
    """One length serves all sequences, and those beyond the batch do not count."""
    lengths = flattened(op, lengths).cast(np.int64)
    if fixed(lengths.shape[0], "the number of lengths") != 1:
        lengths = sliced(op, lengths, 0, 0, batch)
    return op.checked(lengths, (lengths < 0) | (lengths > most), "a length is negative, or more than the tokens given")


def read_list(op: Op, tensors: Sequence[Value], layout: str, heads: int, lengths: Value | None) -> Sequences:
    """One tensor for the batch, or one for each sequence."""
    if len(tensors) == 1:
        return read(op, tensors[0], layout, heads, lengths)
    parts = [by_head(op, each, layout, heads) for each in tensors]
    sizes = [fixed(part.shape[2], "the length of each key") for part in parts]
    most = op.constant(sizes, np.int64)
    tokens = op.emit("Concat", *(padded(op, part, 2, max(sizes)) for part in parts), axis=0)
    return Sequences(tokens, most if lengths is None else _lengths(op, lengths, len(parts), most))


def read_pages(op: Op, pool: Value, heads: int, table: Value, block_size: int, lengths: Value | None) -> Sequences:
    """Sequences whose blocks lie in a pool, where the rows of `table` find them."""
    if lengths is None or pool.rank not in (3, 4):
        raise ValueError("a paged cache is covered only with the lengths of the keys, and with three or four axes")
    batch, width = sizes_of(op, table)
    block_size = block_size or fixed(pool.shape[-2], "the size of a block")
    expect_shape(pool, f"with {block_size=}, a paged cache", [None, *[heads] * (pool.rank - 3), block_size, None])
    lengths = _lengths(op, lengths, batch, width * block_size)
    width = (op.emit("ReduceMax", lengths, keepdims=0) + (block_size - 1)) / block_size
    in_use = counting(op, width) * block_size < op.emit("Unsqueeze", lengths, [1])
    numbers = op.emit("Where", in_use, sliced(op, table.cast(np.int64), 1, 0, width), 0)
    numbers = op.checked(numbers, (numbers < 0) | ~(numbers < sizes_of(op, pool)[0]), "block_table names no block")
    blocks = by_head(op, op.emit("Gather", pool, flattened(op, numbers)), "BSH" if pool.rank == 3 else "BNSD", heads)
    size = sizes_of(op, blocks)[3]
    blocks = permuted(op, reshaped(op, blocks, batch, width, heads, block_size, size), 0, 2, 1, 3, 4)
    return Sequences(reshaped(op, blocks, batch, heads, width * block_size, size), lengths)


class Masking(NamedTuple):
    """A mask as [batch, heads, queries, keys], where any size may be 1, and CANN's sparse mode."""

    mask: Value | None
    mode: int = 1
    before: int = _ENDLESS
    after: int = _ENDLESS

    def hidden(self, op: Op, queries: Sequences, keys: Sequences) -> Value | None:
        """Which keys each query must not see."""
        rows, columns = sizes_of(op, queries.tokens)[2], sizes_of(op, keys.tokens)[2]
        if not 0 <= self.mode <= 4:
            raise ValueError(f"sparse_mode {self.mode} is not covered")
        reasons = []
        if queries.lengths is not None:
            reasons.append(~(counting(op, rows, trailing=1) < queries.used(op)))
        if keys.lengths is not None and keys.lengths.shape != (1,):  # A single length has trimmed the keys.
            reasons.append(~(counting(op, columns) < keys.used(op)))
        if self.mask is not None:
            if self.mode in (0, 1):
                reasons.append(corner(op, self.mask, rows, columns).cast(bool))
            else:
                _check_triangle(self.mask, self.mode)
            ahead = counting(op, columns) - counting(op, rows, trailing=1)
            if self.mode in (3, 4):
                ahead -= keys.used(op) - queries.used(op)
            before, after = {1: (_ENDLESS, _ENDLESS), 2: (_ENDLESS, 0), 3: (_ENDLESS, 0)}.get(self.mode, self[2:])
            reasons += [ahead < -before] if before < _ENDLESS else []
            reasons += [ahead > after] if after < _ENDLESS else []
        return reduce(Value.__or__, reasons) if reasons else None


def corner(op: Op, table: Value, rows: Size, columns: Size) -> Value:
    """A mask or a bias may be larger than the scores. One of a single row serves all queries."""
    table = table if fixed(table.shape[2], "the height of a mask or bias") == 1 else sliced(op, table, 2, 0, rows)
    return sliced(op, table, 3, 0, columns)


@lru_cache(1)
def _past(rows: int, columns: int) -> NDArray[np.bool_]:
    return np.tri(rows, columns, dtype=np.bool_)


def _check_triangle(mask: Value, mode: int) -> None:
    """The NPU builds the real mask from pieces of this one, so any other gives nonsense there."""
    if mask.array is not None and (mask.array.astype(bool, copy=False) == _past(*mask.array.shape[-2:])).any():
        raise ValueError(f"with sparse_mode {mode}, atten_mask must be true above its diagonal, and only there")


class Attention:
    """softmax(queries @ keys^T * scale + shift) @ values. A query that sees no key gives zeros."""

    def __init__(
        self, op: Op, queries: Sequences, keys: Sequences, scale: float, shift: Value | None, masking: Masking
    ) -> None:
        self._op = op
        keys = keys.trimmed(op)
        batch, heads, rows, size = sizes_of(op, queries.tokens)
        columns = sizes_of(op, keys.tokens)[2]
        groups = fixed(keys.tokens.shape[1], "the number of heads")
        # The heads that share a key become more rows, so that no key is repeated.
        self._grouped = [batch, groups, fixed(queries.tokens.shape[1], "the number of heads") // groups * rows]
        self._separate = [batch, heads, rows]
        grouped = reshaped(op, real(queries.tokens) * scale, *self._grouped, size)
        scores = reshaped(op, op.emit("MatMul", grouped, swapped(op, real(keys.tokens))), *self._separate, columns)
        if shift is not None:
            scores += real(corner(op, shift, rows, columns))
        self._blind = None
        if (hidden := masking.hidden(op, queries, keys)) is not None:
            scores = op.emit("Where", hidden, _LOWEST, scores)
            self._blind = op.emit("ReduceSum", (~hidden).cast(np.int32), [hidden.rank - 1]).equals(0)
        self._scores = scores

    def of(self, values: Sequences) -> Value:
        """The weighted values, as float32."""
        op = self._op
        values = values.trimmed(op)
        tokens = Sequences(real(values.tokens), values.lengths).cleared(op)
        _, _, columns, size = sizes_of(op, tokens)
        weights = reshaped(op, op.emit("Softmax", self._scores), *self._grouped, columns)
        result = reshaped(op, op.emit("MatMul", weights, tokens), *self._separate, size)
        return self._unless_blind(result)

    def statistics(self) -> tuple[Value, Value]:
        """The largest score of each query, and the sum of exp(score - largest)."""
        op = self._op
        largest = op.emit("ReduceMax", self._scores, [-1])
        total = op.emit("ReduceSum", op.emit("Exp", self._scores - largest), [-1])
        return reshaped(op, largest, *self._separate, 1), self._unless_blind(reshaped(op, total, *self._separate, 1))

    def _unless_blind(self, result: Value) -> Value:
        if self._blind is None:
            return result
        return spread(self._op, self._op.emit("Where", self._blind, 0, result), *sizes_of(self._op, result))
