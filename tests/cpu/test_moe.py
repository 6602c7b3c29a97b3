"""Choosing experts, and routing tokens to them and back."""

import numpy as np
import pytest

from esgen import DataType, ops
from support.cpu import Draw, check
from support.oracles import softmax

TOKENS, EXPERTS, K = 6, 4, 2
DRAW = Draw("experts")
X, LOGITS = DRAW.tensor([TOKENS, 8], "f4", -1, 1), DRAW.tensor([TOKENS, EXPERTS])
WEIGHTS, BIASES = DRAW.tensor([EXPERTS, 8, 8], "f4", -1, 1), DRAW.tensor([EXPERTS, 8])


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
        ends = ops.Cast(ends, dst_type=DataType.DT_INT64)
        [rows] = ops.GroupedMatmul([rows], [weights], *[[]] * 5, ends, None, 1, split_item=3, group_type=0)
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
