"""Mixtures of experts and collectives, against NumPy."""

import numpy as np
import pytest

from esgen import ops
from esgen.onnx import NodeError
from support.cpu import Draw, Fixed, check, ints, run

TOKENS, EXPERTS, K = 6, 4, 2
DRAW = Draw("experts")
X, LOGITS = DRAW.tensor([TOKENS, 8], "f4", -1, 1), DRAW.tensor([TOKENS, EXPERTS])
WEIGHTS, BIASES = DRAW.tensor([EXPERTS, 8, 8], "f4", -1, 1), DRAW.tensor([EXPERTS, 8])
COUNTS = np.int64([2, 0, 3, 1])
OWNER = np.repeat(range(EXPERTS), COUNTS)
WORLD = {"group": "hccl_world_group"}


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def silu(x):
    return x / (1 + np.exp(-x))


def by_owner(x, weights):
    return np.einsum("tk,tkn->tn", x.astype("f8"), weights[OWNER].astype("f8"))


def grouped(x, weight, group_list=None, per_token_scale=None, *, outputs=1, **others):
    names = ["bias", "scale", "offset", "antiquant_scale", "antiquant_offset"]
    lists = [[others.pop(name)] if name in others else [] for name in names]
    attrs = {"split_item": 3, "group_type": 0, "group_list_type": 1} | others
    return ops.GroupedMatmul(x, weight, *lists, group_list, per_token_scale, outputs, **attrs)


def test_gating():
    finished = np.arange(TOKENS) == 2
    chosen = np.argsort(-LOGITS)[:, :K]
    y, experts = np.take_along_axis(softmax(LOGITS), chosen, 1), np.int32(np.where(finished[:, None], EXPERTS, chosen))
    check("MoeGatingTopKSoftmax", [LOGITS, finished], [y, experts, np.arange(12, dtype="i4").reshape(K, -1).T], k=K)
    check(
        "MoeGatingTopKSoftmaxV2",
        [LOGITS, finished],
        [y, experts, softmax(LOGITS)],
        k=K,
        output_softmax_result_flag=True,
    )
    check(
        "MoeGatingTopKSoftmaxV2",
        [LOGITS, finished],
        [y / y.sum(1, keepdims=True), experts, np.float32([])],
        k=K,
        renorm=1,
    )


@pytest.mark.parametrize("version", [1, 2])
def test_a_routed_layer_is_the_weighted_sum_of_the_chosen_experts(version):
    def layer(x, logits, weights, biases):
        scales, experts, numbers = ops.MoeGatingTopKSoftmax(logits, k=K)
        if version == 1:
            rows, places, in_order = ops.MoeInitRouting(x, numbers, experts, active_num=TOKENS)
            ends = ops.MoeComputeExpertTokens(in_order, num_experts=EXPERTS)
        else:
            rows, places, ends, _ = ops.MoeInitRoutingV2(
                x, experts, expert_num=EXPERTS, expert_tokens_count_or_cumsum_flag=1
            )
        [rows] = grouped([rows], [weights], ops.Cast(ends, dst_type=9), group_list_type=0)
        if version == 1:
            return ops.MoeFinalizeRouting(rows, x, x, biases, scales, places, experts)
        return ops.MoeFinalizeRoutingV2(rows, places, x, x, biases, scales, experts, drop_pad_mode=2)

    share = softmax(LOGITS) * (np.sort(LOGITS)[:, [-K]] <= LOGITS)
    expected = 2 * X + np.einsum("te,etn->tn", share, X @ WEIGHTS + BIASES[:, None])
    check(layer, [X, LOGITS, WEIGHTS, BIASES], expected, slack=1e-5)


def test_routing_keeps_the_order_of_tokens_and_drops_the_last():
    x, experts = np.float32([[1], [2], [3]]), np.int32([[2, 0], [0, 2], [0, 1]])

    def dropless(x, experts):
        return ops.MoeInitRoutingV2(x, experts, active_num=5, expert_num=4, expert_tokens_count_or_cumsum_flag=2)[:3]

    def dropping(x, experts):
        attrs = {"expert_capacity": 2, "expert_num": 3, "drop_pad_mode": 1, "expert_tokens_before_capacity_flag": True}
        rows, places, _, counts = ops.MoeInitRoutingV2(x, experts, **attrs)
        return (
            rows,
            places,
            counts,
            ops.MoeFinalizeRoutingV2(rows, places, scales=np.ones((3, 2), "f4"), drop_pad_mode=3),
        )

    check(dropless, [x, experts], [x[[0, 1, 2, 2, 0]], np.int32([4, 0, 1, 5, 2, 3]), np.int32([3, 1, 2, 0])])
    rows = np.float32([[1, 2], [3, 0], [1, 2]])[..., None]
    check(
        dropping, [x, experts], [rows, np.int32([4, 0, 1, 5, -1, 2]), np.int32([3, 1, 2]), np.float32([[2], [4], [3]])]
    )


def test_grouped_products_of_floats():
    y = by_owner(X, WEIGHTS).astype("f4")
    check(lambda x, w, n, b: grouped([x], [w], n, bias=b), [X, WEIGHTS, COUNTS, BIASES], y + BIASES[OWNER], slack=1e-5)
    check(lambda x, w, n: grouped([x], w, n), [X, list(WEIGHTS), COUNTS], y, slack=1e-5)
    parts = np.split(X, COUNTS.cumsum()[:-1])
    check(grouped, [parts, list(WEIGHTS)], y, slack=1e-5)
    expected = np.split(y, COUNTS.cumsum()[:-1])
    check(grouped, [parts, list(WEIGHTS)], expected, slack=1e-5, outputs=EXPERTS, split_item=0, group_type=-1)
    with pytest.raises(NodeError, match="within the rows"):
        run(lambda x, w, n: grouped([x], [w], n), X, WEIGHTS, COUNTS + 1)


def test_grouped_products_of_integers():
    draw = Draw("integers")
    x, weights, biases = (
        draw.tensor(X.shape, "i1"),
        draw.tensor(WEIGHTS.shape, "i1"),
        draw.tensor([EXPERTS, 8], "i4", -99, 99),
    )
    scales, tokens = draw.tensor([EXPERTS, 8], "f4", 0, 1e-3), draw.tensor([TOKENS], "f4", 0.5, 1)
    expected = silu((by_owner(x, weights) + biases[OWNER]) * scales[OWNER] * tokens[:, None]).astype("f2")
    arguments = [x, weights, COUNTS, tokens, biases, scales]
    check(lambda x, w, n, t, b, s: grouped([x], [w], n, t, bias=b, scale=s, act_type=5), arguments, expected)

    half, scale, offset = X.astype("f2"), scales.astype("f2"), BIASES.astype("f2")
    expected = by_owner(half, (weights.astype("f8") + offset[:, None]) * scale[:, None]).astype("f2")
    arguments = [half, weights, COUNTS, scale, offset]
    check(
        lambda x, w, n, s, o: grouped([x], [w], n, antiquant_scale=s, antiquant_offset=o),
        arguments,
        expected,
        slack=1e-6,
    )

    rows, shared = np.int64([2, 0, 1, 1, 0, 2]), draw.tensor([1, 8], "bfloat16")
    expected = np.zeros((3, 8))
    np.add.at(expected, rows, by_owner(x, weights) * scales[OWNER] * (tokens * LOGITS[:, 0])[:, None])
    expected[1] += shared[0].astype("f8") / 2
    arguments = [x, weights, scales, None, tokens, COUNTS, shared, LOGITS[:, 0], rows]
    attrs = {"shared_input_weight": 0.5, "shared_input_offset": 1, "output_bs": 3}
    check("GroupedMatmulFinalizeRouting", arguments, expected.astype("f4"), slack=1e-5, **attrs)


def test_grouped_bias_add_grad():
    sums = np.float32([X[expert == OWNER].sum(0) for expert in range(EXPERTS)])
    check("GroupedBiasAddGrad", [X, COUNTS.cumsum()], sums, slack=1e-6)
    check("GroupedBiasAddGrad", [WEIGHTS], WEIGHTS.sum(1), slack=1e-6)


def test_feed_forward():
    x, weights, biases = X.astype("f2"), WEIGHTS.astype("f2"), BIASES.astype("f2")
    expected = by_owner(np.maximum(by_owner(x, weights) + biases[OWNER], 0), weights[::-1]) - biases[OWNER]
    check(
        "FFN",
        [x, weights, weights[::-1], COUNTS, biases, -biases],
        expected.astype("f2"),
        activation="relu",
        slack=1e-5,
    )
    linear, gate = np.split(x.astype("f8") @ weights[0], 2, axis=1)
    expected = (linear * silu(gate) @ weights[1, :4]).astype("f2")
    check(
        "FFN",
        [x.reshape(2, 3, 8), weights[0], weights[1, :4]],
        expected.reshape(2, 3, 8),
        activation="swiglu",
        slack=1e-5,
    )


def test_add_lora():
    draw = Draw("lora")
    y, x, a, b = (draw.tensor(shape, "f2") for shape in ([3, 40], [3, 16], [2, 2, 4, 16], [2, 2, 16, 4]))
    expected = y.astype("f8")
    for row, adapter in [(0, 1), (2, 0)]:
        expected[row, 8:24] += b[adapter, 1].astype("f8") @ a[adapter, 1] @ x[row] / 4
    attrs = {"layer_idx": 1, "scale": 0.25, "y_offset": 8, "y_slice_size": 16}
    check("AddLora", [y, x, b, np.int32([1, -1, 0]), a], expected.astype("f2"), slack=1e-4, **attrs)


def test_one_rank_gets_what_it_sends():
    check("HcomAllReduce", [X], X, reduction="sum", **WORLD)
    check("HcomReduce", [X], X, reduction="max", root_rank=0, **WORLD)
    check("HcomAllGather", [X], X, rank_size=1, **WORLD)
    check("HcomReduceScatter", [X], X, reduction="sum", rank_size=1, **WORLD)
    check("HcomAllToAll", [X], X, **WORLD)
    check("HcomBroadcast", [[X, LOGITS], 2], [X, LOGITS], root_rank=0, **WORLD)
    check("HcomAllToAllV", [X, ints([5]), ints([2]), ints([5]), ints([0])], X.ravel()[2:7], **WORLD)
    with pytest.raises(NodeError, match="needs 2 ranks"):
        run(lambda x: ops.HcomAllGather(x, rank_size=2, **WORLD), X)


def test_products_across_one_rank():
    x, weight, bias = X.astype("f2"), WEIGHTS[0].astype("f2"), BIASES[0].astype("f2")
    y, attrs = x.astype("f8") @ weight, {"slack": 1e-5, **WORLD}
    check("MatmulReduceScatter", [x, weight.T], y.astype("f2"), is_trans_b=True, **attrs)
    check("AllGatherMatmul", [x, weight], [y.astype("f2"), x], **attrs)
    check("MatmulAllReduce", [x[None], weight, bias, x[None]], (y + bias + x).astype("f2")[None], **attrs)
    whole, scale = Draw("whole").tensor([8, 8], "i1"), np.full(8, 2**-7, "f4")
    expected = (whole.astype("i4") @ whole * scale).astype("f2")
    check("MatmulAllReduce", [whole, whole, *[None] * 4, Fixed(scale.view("u4").astype("u8"))], expected, **attrs)
    total = y + bias + x
    normal = total / np.sqrt(np.mean(total**2, -1, keepdims=True) + 1e-6) * bias
    check(
        "MatmulAllReduceAddRmsNorm",
        [x, weight, bias, x[None], bias],
        [total.astype("f2")[None], normal.astype("f2")[None]],
        **attrs,
    )
