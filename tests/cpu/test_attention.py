"""The attention operators."""

import numpy as np
import pytest

from esgen import GraphError, ops
from esgen.onnx import NodeError
from support.cpu import BF16, Draw, Fixed, check, graph_of, run
from support.oracles import log_sum_exp, softmax

HEADS, KEY_HEADS, SIZE, SCALE = 4, 2, 8, 0.3
GROUPED = {"num_heads": HEADS, "num_key_value_heads": KEY_HEADS}
TRIANGLE = Fixed(~np.tri(2048, dtype=bool))


def drawn(seed, batch=2, queries=5, keys=7, dtype="f2"):
    """Query, key and value as BNSD."""
    draw = Draw(seed)
    shapes = [(HEADS, queries), (KEY_HEADS, keys), (KEY_HEADS, keys)]
    return [draw.tensor([batch, heads, length, SIZE], dtype, -2, 2) for heads, length in shapes]


def attention(q, k, v, hidden=False, shift=0.0):
    """A query that sees no key gives zeros."""
    k, v = (each.astype("f8").repeat(HEADS // KEY_HEADS, axis=1) for each in (k, v))
    weights = np.where(hidden, 0, np.exp(q.astype("f8") @ k.swapaxes(2, 3) * SCALE + shift))
    return (weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1e-300)).astype(q.dtype)


def laid_out(x, layout):
    axes = layout.replace("H", "ND")
    x = x.transpose(["BNSD".index(axis) for axis in axes])
    return x.reshape(*x.shape[:2], -1) if "H" in layout else x


def packed(x, lengths):
    return np.concatenate([each[:, :length].swapaxes(0, 1) for each, length in zip(x, lengths, strict=True)])


def beyond(lengths, room):
    return (np.arange(room) >= np.reshape(lengths, (-1, 1)))[:, None, None]


def prompt(q, k, v, *inputs, **attrs):
    return ops.PromptFlashAttention(q, k, v, *inputs, scale_value=SCALE, **GROUPED, **attrs)


def incremental(q, k, v, *inputs, **attrs):
    lists = [each if isinstance(each, list) else [each] for each in (k, v)]
    return ops.IncreFlashAttention(q, *lists, *inputs, scale_value=SCALE, **GROUPED, **attrs)


def fused(q, k, v, *inputs, **attrs):
    return ops.FusedInferAttentionScore(q, [k], [v], *inputs, scale=SCALE, **GROUPED, **attrs).attention_out


def training(q, k, v, *inputs, **attrs):
    return ops.FlashAttentionScore(q, k, v, *inputs, scale_value=SCALE, head_num=HEADS, **attrs).attention_out


def agrees(function, arguments, expected, **attrs):
    check(function, arguments, expected, slack=1e-5, **attrs)


@pytest.mark.parametrize(
    ("function", "layout", "dtype"),
    [
        *(
            (function, layout, "f2")
            for function in (prompt, incremental, fused, training)
            for layout in ("BSH", "BSND", "BNSD")
        ),
        (prompt, "BNSD_BSND", BF16),
        (fused, "BSH_NBSD", BF16),
        (training, "SBH", "f4"),
    ],
)
def test_layouts_and_grouped_heads(function, layout, dtype):
    tensors = drawn(layout, queries=1 if function is incremental else 5, dtype=dtype)
    given, result = layout.split("_")[0], layout.split("_")[-1]
    agrees(function, [laid_out(x, given) for x in tensors], laid_out(attention(*tensors), result), input_layout=layout)


@pytest.mark.parametrize("function", [prompt, fused])
@pytest.mark.parametrize("mode", range(5))
@pytest.mark.parametrize("lengths", [None, ([5, 4], [6, 2]), ([3], [6])])
def test_sparse_modes(function, mode, lengths):
    q, k, v = drawn(mode)
    used, keys_used = (np.reshape(each, (-1, 1, 1, 1)) for each in lengths or (5, 7))
    row, column = np.arange(5)[:, None], np.arange(7)
    diagonal = row + keys_used - used
    mask = Draw(mode).tensor([2, 6, 8], bool)  # Larger than the scores.
    hidden = [
        mask[:, None, :5, :7] | (column < row - 2) | (column > row + 1),
        mask[:, None, :5, :7],
        column > row,
        column > diagonal,
        (column < diagonal - 2) | (column > diagonal + 1),
    ][mode]
    expected = attention(q, k, v, hidden | (row >= used) | (column >= keys_used))
    arguments = [q, k, v, None, mask if mode < 2 else TRIANGLE, *map(np.int64, lengths or ())]
    agrees(function, arguments, expected, input_layout="BNSD", sparse_mode=mode, pre_tokens=2, next_tokens=1)


def test_without_a_mask_the_band_does_not_count():
    q, k, v = drawn("shift")
    shift = Draw("shift").tensor([1, HEADS, 5, 8], "f2")
    agrees(prompt, [q, k, v, shift], attention(q, k, v, shift=shift[..., :7]), input_layout="BNSD", pre_tokens=1)


@pytest.mark.parametrize("lengths", [[6, 2], [3], [0, 7], [0]])
def test_what_lies_past_the_length_of_a_cache_does_not_count(lengths):
    q, k, v = drawn("cache", queries=1)
    mask, unused = Draw("mask").tensor([2, 7], "u1", 0, 1), beyond(lengths, 7)
    expected = attention(q, k, v, unused | (mask[:, None, None] != 0))
    k, v = (np.where(unused.swapaxes(2, 3), np.nan, each) for each in (k, v))
    agrees(incremental, [q, k, v, None, mask, np.int64(lengths)], expected, input_layout="BNSD")
    # With one query, the fused operator ignores the sparse mode and the lengths of the queries.
    agrees(fused, [q, k, v, None, mask, np.int64([0]), np.int64(lengths)], expected, input_layout="BNSD", sparse_mode=2)


def test_a_cache_for_each_sequence():
    q, k, v = drawn("lists", queries=1)
    lists = [[x[:1, :, :3], x[1:]] for x in (k, v)]
    agrees(incremental, [q, *lists], attention(q, k, v, beyond([3, 7], 7)), input_layout="BNSD")


@pytest.mark.parametrize("pool_layout", ["BSH", "BNSD"])
@pytest.mark.parametrize("queries", [1, 3])
def test_a_paged_cache(pool_layout, queries):
    q, k, v = drawn("pages", queries=queries, keys=12)
    table, lengths = np.int32([[4, 0, 2, -1], [3, -1, 99, -1]]), np.int64([10, 4])
    pools = np.full((2, 5, KEY_HEADS, 4, SIZE), np.nan, "f2")
    for sequence, block in [(0, 0), (0, 1), (0, 2), (1, 0)]:
        pools[:, table[sequence, block]] = np.stack([k, v])[:, sequence, :, block * 4 : block * 4 + 4]

    def paged(q, k, v, lengths, table):
        common = {"block_table": table, "input_layout": "BNSD", "block_size": 4}
        if queries == 1:
            return incremental(q, k, v, actual_seq_lengths=lengths, **common)
        return fused(q, k, v, actual_seq_lengths_kv=lengths, **common)

    arguments = [q, *(laid_out(pool, pool_layout) for pool in pools), lengths, table]
    agrees(paged, arguments, attention(q, k, v, beyond(lengths, 12)))
    with pytest.raises(NodeError, match="block_table names no block"):
        run(paged, *arguments[:3], lengths + 1, table)
    with pytest.raises(NodeError, match="with block_size=4, a paged cache is covered only with the shape"):
        run(paged, q, *(laid_out(pool[:, :, :2], pool_layout) for pool in pools), lengths // 2, table)


def test_inputs_that_would_have_no_effect_are_refused():
    q, k, v = drawn("idle", queries=1)
    with pytest.raises(NodeError, match="only for a tensor of integers"):
        run(lambda *qkv: incremental(*qkv, antiquant_scale=np.ones((2, 1), "f2"), input_layout="BNSD"), q, k, v)
    with pytest.raises(GraphError, match="query_rope and key_rope come together"):
        run(lambda q, k, v: fused(q, k, v, query_rope=q, input_layout="BNSD"), q, k, v)


def test_sequences_end_to_end():
    q, k, v = drawn("packed", batch=3)
    used, keys_used = np.int64([2, 0, 5]), np.int64([4, 1, 6])
    hidden = np.arange(7) > np.arange(5)[:, None] + (keys_used - used).reshape(3, 1, 1, 1)
    expected = packed(attention(q, k, v, hidden), used)
    tensors, ends = [packed(q, used), packed(k, keys_used), packed(v, keys_used)], [used.cumsum(), keys_used.cumsum()]
    agrees(fused, [*tensors, None, TRIANGLE, *ends], expected, input_layout="TND", sparse_mode=3)
    agrees(training, [*tensors, None, None, None, TRIANGLE, None, *ends], expected, input_layout="TND", sparse_mode=3)


def test_an_int8_cache_and_an_int8_result():
    draw, q = Draw("int8"), drawn("int8", queries=1)[0]
    k, v = draw.tensor([2, 2, KEY_HEADS, 7, SIZE], "i1")
    scale, offset = draw.tensor([2, KEY_HEADS, 1, SIZE], "f2", 0.01, 0.02), draw.tensor([2, KEY_HEADS, 1, SIZE], "f2")
    expected = attention(q.astype("f8"), *((x.astype("f8") + offset[i]) * scale[i] for i, x in enumerate([k, v])))
    agrees(incremental, [q, k, v, *[None] * 8, scale, offset], expected.astype("f2"), input_layout="BNSD")
    factor = draw.tensor([1, HEADS, 1, SIZE], "f4", 50, 300)
    rounded = np.rint(expected * factor + 3).clip(-128, 127).astype("i1")
    arguments = [q, k, v, *[None] * 6, factor, np.full_like(factor, 3), scale, offset]
    agrees(incremental, arguments, rounded, input_layout="BNSD")

    def by_token(q, k, v, key_scale, value_scale):
        scales = {"key_antiquant_scale": key_scale, "value_antiquant_scale": value_scale}
        return fused(q, k, v, **scales, key_antiquant_mode=1, value_antiquant_mode=1, input_layout="BNSD")

    scales = draw.tensor([2, 1, 2, 7], "f4", 0.01, 0.02)
    expected = attention(q, *(x * each.reshape(2, 1, 7, 1) for x, each in zip([k, v], scales, strict=True)))
    agrees(by_token, [q, k, v, *scales], expected)


def test_an_int4_cache_with_one_scale():
    q, (k, v) = drawn("int4", queries=1)[0], Draw("int4").tensor([2, 2, KEY_HEADS, 7, SIZE], "i1", -8, 7)

    def scaled(q, k, v, scale):
        return fused(q, k, v, key_antiquant_scale=scale, value_antiquant_scale=scale, input_layout="BNSD")

    agrees(scaled, [q, k.astype("int4"), v.astype("int4"), np.float16([0.25])], attention(q, k / 4, v / 4))


def test_one_sequence_needs_no_batch_axis():
    tensors = drawn("single", batch=1)
    agrees(prompt, [x[0] for x in tensors], attention(*tensors)[0], input_layout="NSD")


def test_rope_lengthens_the_heads_and_lse_is_the_log_of_the_denominator():
    (q, k, v), (q_rope, k_rope, _) = drawn("latent"), drawn("rope")
    long_q, long_k = np.concatenate([q, q_rope], -1), np.concatenate([k, k_rope], -1)
    scores = long_q.astype("f8") @ long_k.repeat(2, axis=1).swapaxes(2, 3) * SCALE

    def latent(q, k, v, q_rope, k_rope):
        attrs = {"scale": SCALE, "input_layout": "BNSD", "softmax_lse_flag": True, **GROUPED}
        return ops.FusedInferAttentionScore(q, [k], [v], query_rope=q_rope, key_rope=k_rope, **attrs)

    lse = log_sum_exp(scores).astype("f4")
    agrees(latent, [q, k, v, q_rope, k_rope], [attention(long_q, long_k, v), lse])


@pytest.mark.parametrize("pse_type", [0, 1])
def test_where_the_shift_joins_in_training(pse_type):
    q, k, v = drawn("training", dtype="f4")
    shift = Draw("shift").tensor([2, HEADS, 1, 7])
    expected = attention(q, k, v, shift=shift * (SCALE if pse_type else 1))
    agrees(training, [q, k, v, shift], expected, input_layout="BNSD", pse_type=pse_type)


def test_a_ring_update_gives_attention_to_all_the_keys():
    q, k, v = drawn("ring", dtype="f4")

    def ring(q, k1, v1, k2, v2):
        attrs = {"scale_value": SCALE, "head_num": HEADS, "input_layout": "SBH"}
        parts = [ops.FlashAttentionScore(q, *pair, **attrs) for pair in [(k1, v1), (k2, v2)]]
        return ops.RingAttentionUpdate(*(x for part in parts for x in (part.attention_out, *part[:2])))

    scores = q @ k.repeat(2, axis=1).swapaxes(2, 3) * SCALE
    largest = scores.max(-1, keepdims=True)
    statistics = [each.repeat(8, -1) for each in (largest, np.exp(scores - largest).sum(-1, keepdims=True))]
    arguments = [laid_out(x, "SBH") for x in (q, k[:, :, :3], v[:, :, :3], k[:, :, 3:], v[:, :, 3:])]
    agrees(ring, arguments, [laid_out(attention(q, k, v), "SBH"), *statistics])


def test_masked_softmaxes():
    draw = Draw("softmax")
    x, mask, bias = draw.tensor([6, 2, 4, 5]), draw.tensor([3, 4, 5]), draw.tensor([2, 4, 5])
    expected = softmax(x.reshape(2, 3, 2, 4, 5) * 0.5 + mask[:, None] + bias).reshape(x.shape)
    check("MaskedSoftmaxWithRelPosBias", [x, mask, bias], expected, scale_value=0.5)
    hidden = draw.tensor([6, 1, 4, 5], bool)
    expected = softmax(np.where(hidden, -10000, x * 0.5))
    check("ScaledMaskedSoftmax", [x, hidden], expected, scale=0.5)


@pytest.mark.parametrize(
    ("inputs", "attrs", "message"),
    [
        ([None, Fixed(np.tri(2048, dtype=bool))], {"sparse_mode": 3}, "must be true above its diagonal"),
        ([None, None, None, np.int64([8])], {}, "more than the tokens given"),
        ([None] * 4 + [np.float32([1])], {}, "deq_scale1 is not covered"),
    ],
)
def test_refusals(inputs, attrs, message):
    with pytest.raises(NodeError, match=message):
        run(lambda *operands: prompt(*operands, input_layout="BNSD", **attrs), *drawn("refused"), *inputs)


@pytest.mark.parametrize("function", [prompt, incremental, fused])
@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda k, v: (k[:1], v[:1]), "must have a sequence for each"),
        (lambda k, v: (k[:, :1], v[:, :1]), "does not have the 2 heads"),
        (lambda k, v: (k, v[:, :, :3]), "the same sequences and heads"),
        (lambda k, v: (k[..., :4], v), "must have 8 columns"),
    ],
)
def test_a_cache_that_does_not_fit_is_refused_at_the_call(function, cut, message):
    q, k, v = drawn("unfit", queries=1)
    with pytest.raises(GraphError, match=message):
        graph_of(lambda *operands: function(*operands, input_layout="BNSD"), q, *cut(k, v))
