from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from esgen.cpu.axes import reshaped, sizes_of, sliced, spread
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed, size_of
from esgen.cpu.ops.scaling import affine, given, no_antiquant, quantized, real, refuse
from esgen.cpu.ops.sequences import (
    Attention,
    Masking,
    Sequences,
    by_head,
    in_layout,
    read,
    read_list,
    read_pages,
    written,
)
from esgen.cpu.table import lowering
from esgen.cpu.values import FLOATS, Value

_STATISTIC_COPIES = 8
_MASKED_SCORE = -10000
_PER_CHANNEL, _PER_TOKEN = 0, 1


class _Cache(NamedTuple):
    """Where keys and values lie."""

    layout: str
    heads: int
    lengths: Value | None
    block_table: Value | None = None
    block_size: int = 0

    def read(
        self,
        op: Op,
        tensors: list[Value],
        scale: Value | None = None,
        offset: Value | None = None,
        mode: int = _PER_CHANNEL,
    ) -> Sequences:
        """Integers stand for (x + offset) * scale."""
        if self.block_table is None:
            found = read_list(op, tensors, self.layout, self.heads, self.lengths)
        else:
            found = read_pages(op, tensors[0], self.heads, self.block_table, self.block_size, self.lengths)
        if found.tokens.dtype in FLOATS:
            no_antiquant(scale, offset)
            return found
        if scale is None or found.tokens.dtype == np.int32 or mode not in (_PER_CHANNEL, _PER_TOKEN):
            raise ValueError("an integer cache is covered as int8 or int4, with scales per tensor, channel or token")
        tokens = real(found.tokens)
        if offset is not None:
            tokens += _per_channel(op, offset, tokens) if mode == _PER_CHANNEL else _per_token(op, offset, tokens)
        tokens *= _per_channel(op, scale, tokens) if mode == _PER_CHANNEL else _per_token(op, scale, tokens)
        return Sequences(tokens, found.lengths)


def _per_channel(op: Op, table: Value, tokens: Value) -> Value:
    _, heads, _, size = sizes_of(op, tokens)
    if fixed(size_of(table.shape), "the shape of a scale") == 1:
        return reshaped(op, real(table))
    return reshaped(op, real(table), heads, 1, size)


def _per_token(op: Op, table: Value, tokens: Value) -> Value:
    batch, length = sizes_of(op, table)[-2:]
    return sliced(op, reshaped(op, real(table), batch, 1, length, 1), 2, 0, sizes_of(op, tokens)[2])


def _for_keys_and_values(op: Op, both: Value | None) -> list[Value | None]:
    return [None, None] if both is None else [sliced(op, both, 0, index, index + 1) for index in range(2)]


def _mask(op: Op, mask: Value | None, *, decoding: bool = False) -> Value | None:
    """With four axes. Of two, the first runs along the batch in decoding, and otherwise along the queries."""
    if (mask := given(mask)) is None:
        return None
    sizes = sizes_of(op, mask)
    if mask.rank == 2:
        return reshaped(op, mask, *([sizes[0], 1, 1, sizes[1]] if decoding else [1, 1, *sizes]))
    return reshaped(op, mask, sizes[0], 1, *sizes[1:]) if mask.rank == 3 else mask


def _result(op: Op, result: Value, query: Value, scale: Value | None, offset: Value | None) -> Value:
    if query.dtype not in FLOATS:
        raise ValueError("an int8 query is not covered")
    if (scale := given(scale)) is None:
        return result.cast(query.dtype)
    shift = None if (offset := given(offset)) is None else _per_channel(op, offset, result)
    return quantized(op, affine(result, _per_channel(op, scale, result), shift))


def _layouts(name: str) -> tuple[str, str]:
    """Those of the inputs and of the result."""
    inputs, _, result = name.upper().partition("_")
    return inputs, result or inputs


@lowering("PromptFlashAttention")
def prompt_attention(
    op: Op,
    query: Value,
    key: Value,
    value: Value,
    pse_shift: Value | None,
    atten_mask: Value | None,
    lengths: Value | None,
    key_lengths: Value | None,
    deq_scale1: Value | None,
    quant_scale1: Value | None,
    deq_scale2: Value | None,
    quant_scale2: Value | None,
    quant_offset2: Value | None,
    *,
    num_heads: int,
    scale_value: float,
    pre_tokens: int,
    next_tokens: int,
    input_layout: str,
    num_key_value_heads: int,
    sparse_mode: int,
    inner_precise: int,
) -> Value:
    refuse(deq_scale1=deq_scale1, quant_scale1=quant_scale1, deq_scale2=deq_scale2)
    layout, result_layout = _layouts(input_layout)
    cache = _Cache(layout, num_key_value_heads or num_heads, given(key_lengths))
    queries = read(op, query, layout, num_heads, given(lengths))
    masking = Masking(_mask(op, atten_mask), sparse_mode, pre_tokens, next_tokens)
    attention = Attention(op, queries, cache.read(op, [key]), scale_value, given(pse_shift), masking)
    result = _result(op, attention.of(cache.read(op, [value])), query, quant_scale2, quant_offset2)
    return written(op, result, result_layout, queries)


@lowering("IncreFlashAttention")
def incremental_attention(
    op: Op,
    query: Value,
    key: list[Value],
    value: list[Value],
    pse_shift: Value | None,
    atten_mask: Value | None,
    lengths: Value | None,
    dequant_scale1: Value | None,
    quant_scale1: Value | None,
    dequant_scale2: Value | None,
    quant_scale2: Value | None,
    quant_offset2: Value | None,
    antiquant_scale: Value | None,
    antiquant_offset: Value | None,
    block_table: Value | None,
    *,
    num_heads: int,
    scale_value: float,
    input_layout: str,
    num_key_value_heads: int,
    block_size: int,
    inner_precise: int,
) -> Value:
    refuse(dequant_scale1=dequant_scale1, quant_scale1=quant_scale1, dequant_scale2=dequant_scale2)
    cache = _Cache(input_layout, num_key_value_heads or num_heads, given(lengths), given(block_table), block_size)
    scales, offsets = (_for_keys_and_values(op, given(each)) for each in (antiquant_scale, antiquant_offset))
    keys, values = (cache.read(op, *each) for each in zip((key, value), scales, offsets, strict=True))
    queries = read(op, query, input_layout, num_heads, None)
    masking = Masking(_mask(op, atten_mask, decoding=True))
    result = Attention(op, queries, keys, scale_value, given(pse_shift), masking).of(values)
    return in_layout(op, _result(op, result, query, quant_scale2, quant_offset2), input_layout)


@lowering("FusedInferAttentionScore")
def fused_attention(
    op: Op,
    query: Value,
    key: list[Value],
    value: list[Value],
    pse_shift: Value | None,
    atten_mask: Value | None,
    lengths: Value | None,
    key_lengths: Value | None,
    dequant_scale1: Value | None,
    quant_scale1: Value | None,
    dequant_scale2: Value | None,
    quant_scale2: Value | None,
    quant_offset2: Value | None,
    antiquant_scale: Value | None,
    antiquant_offset: Value | None,
    block_table: Value | None,
    query_padding_size: Value | None,
    kv_padding_size: Value | None,
    key_scale: Value | None,
    key_offset: Value | None,
    value_scale: Value | None,
    value_offset: Value | None,
    key_shared_prefix: Value | None,
    value_shared_prefix: Value | None,
    actual_shared_prefix_len: Value | None,
    query_rope: Value | None,
    key_rope: Value | None,
    *,
    num_heads: int,
    scale: float,
    pre_tokens: int,
    next_tokens: int,
    input_layout: str,
    num_key_value_heads: int,
    sparse_mode: int,
    inner_precise: int,
    block_size: int,
    antiquant_mode: int,
    softmax_lse_flag: bool,
    key_antiquant_mode: int,
    value_antiquant_mode: int,
) -> list[Value]:
    refuse(dequant_scale1=dequant_scale1, quant_scale1=quant_scale1, dequant_scale2=dequant_scale2)
    refuse(query_padding_size=query_padding_size, kv_padding_size=kv_padding_size)
    refuse(key_shared_prefix=key_shared_prefix, value_shared_prefix=value_shared_prefix)
    layout, result_layout = _layouts(input_layout)
    packed = "T" in layout
    decoding = not packed and fixed(query.shape[layout.find("S")], "the number of queries") == 1
    lengths = None if decoding else given(lengths)
    queries = read(op, query, layout, num_heads, lengths)

    cache = _Cache(layout, num_key_value_heads or num_heads, given(key_lengths), given(block_table), block_size)
    if given(key_scale) is None:
        scales, offsets = (_for_keys_and_values(op, given(each)) for each in (antiquant_scale, antiquant_offset))
        modes = [antiquant_mode if decoding else _PER_CHANNEL] * 2
    else:
        scales, offsets = [key_scale, value_scale], [given(key_offset), given(value_offset)]
        modes = [key_antiquant_mode, value_antiquant_mode]
    keys, values = (cache.read(op, *each) for each in zip((key, value), scales, offsets, modes, strict=True))
    query_rope, key_rope = given(query_rope), given(key_rope)
    if query_rope is not None and key_rope is not None:
        queries = queries.longer_heads(op, read(op, query_rope, layout, num_heads, lengths))
        keys = keys.longer_heads(op, cache.read(op, [key_rope]))

    ignores_mode = decoding and query_rope is None
    mask = _mask(op, atten_mask, decoding=ignores_mode)
    masking = Masking(mask) if ignores_mode else Masking(mask, sparse_mode, pre_tokens, next_tokens)
    attention = Attention(op, queries, keys, scale, given(pse_shift), masking)
    result = written(op, _result(op, attention.of(values), query, quant_scale2, quant_offset2), result_layout, queries)
    if not softmax_lse_flag:
        return [result, op.constant([], np.float32)]
    largest, total = attention.statistics()
    # For a query that sees no key, CANN's two kernels differ.
    lse = op.emit("Where", total > 0, largest + op.emit("Log", total), -3.4e38 if decoding else math.inf)
    return [result, written(op, lse, "TND", queries) if packed else lse]


@lowering("FlashAttentionScore")
def training_attention(
    op: Op,
    query: Value,
    key: Value,
    value: Value,
    real_shift: Value | None,
    drop_mask: Value | None,
    padding_mask: Value | None,
    atten_mask: Value | None,
    prefix: Value | None,
    lengths: Value | None,
    key_lengths: Value | None,
    *,
    scale_value: float,
    pre_tockens: int,
    next_tockens: int,
    head_num: int,
    input_layout: str,
    inner_precise: int,
    sparse_mode: int,
    pse_type: int,
) -> list[Value | None]:
    refuse(drop_mask=drop_mask, padding_mask=padding_mask, prefix=prefix)
    layout = input_layout.upper()
    packed = "T" in layout
    queries = read(op, query, layout, head_num, lengths if packed else None)
    size = fixed(queries.tokens.shape[3], "the size of a head")
    cache = _Cache(layout, fixed(key.shape[-1], "the hidden size") // size, key_lengths if packed else None)
    if (shift := given(real_shift)) is not None:
        if packed or pse_type not in (0, 1) or shift.shape[2] not in (1, None, queries.tokens.shape[2]):
            raise ValueError("real_shift is covered only whole, with pse_type 0 or 1, and not in the layout TND")
        shift = real(shift) * scale_value if pse_type == 1 else shift
    masking = Masking(_mask(op, atten_mask), sparse_mode, pre_tockens, next_tockens)
    attention = Attention(op, queries, cache.read(op, [key]), scale_value, shift, masking)
    result = written(op, attention.of(cache.read(op, [value])).cast(query.dtype), layout, queries)
    # How packed statistics are ordered differs between releases.
    statistics = [None] * 2 if packed else [_repeated(op, each) for each in attention.statistics()]
    return [*statistics, op.constant(np.empty((0, 0, 0, 0)), query.dtype), result]


def _repeated(op: Op, statistic: Value) -> Value:
    return spread(op, statistic, *sizes_of(op, statistic)[:-1], _STATISTIC_COPIES)


@lowering("RingAttentionUpdate")
def ring_update(op: Op, out1: Value, max1: Value, sum1: Value, out2: Value, max2: Value, sum2: Value) -> list[Value]:
    heads, largest = fixed(max1.shape[1], "the number of heads"), op.emit("Max", max1, max2)
    weights = [sum1 * op.emit("Exp", max1 - largest), sum2 * op.emit("Exp", max2 - largest)]
    total = weights[0] + weights[1]
    first, second = (
        by_head(op, real(part), "SBH", heads) * sliced(op, weight / total, 3, 0, 1)
        for part, weight in zip((out1, out2), weights, strict=True)
    )
    return [in_layout(op, first + second, "SBH").cast(out1.dtype), largest, total]


@lowering("ScaledMaskedSoftmax")
def scaled_masked_softmax(op: Op, x: Value, mask: Value | None, *, scale: float) -> Value:
    scores = real(x) * scale
    return op.emit("Softmax", scores if mask is None else op.emit("Where", mask, _MASKED_SCORE, scores)).cast(x.dtype)


@lowering("MaskedSoftmaxWithRelPosBias")
def window_softmax(
    op: Op, x: Value, atten_mask: Value | None, relative_pos_bias: Value, *, scale_value: float
) -> Value:
    *_, heads, rows, columns = sizes = sizes_of(op, x)
    scores = real(x) * scale_value + reshaped(op, real(relative_pos_bias), heads, rows, columns)
    if atten_mask is not None:
        windows = fixed(size_of(atten_mask.shape[:-2]), "the number of windows")
        batch = fixed(size_of(x.shape[:-3]), "the batch size") // windows
        scores = reshaped(op, scores, batch, windows, heads, rows, columns)
        scores += reshaped(op, real(atten_mask), windows, 1, rows, columns)
    return reshaped(op, op.emit("Softmax", scores), *sizes).cast(x.dtype)
