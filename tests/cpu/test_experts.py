"""Matrix products with other weights for each range of rows."""

import numpy as np
import pytest

from esgen import ops
from esgen.onnx import NodeError
from support.cpu import Draw, check, run
from support.oracles import silu

TOKENS, EXPERTS, K = 6, 4, 2
DRAW = Draw("experts")
X, LOGITS = DRAW.tensor([TOKENS, 8], "f4", -1, 1), DRAW.tensor([TOKENS, EXPERTS])
WEIGHTS, BIASES = DRAW.tensor([EXPERTS, 8, 8], "f4", -1, 1), DRAW.tensor([EXPERTS, 8])
COUNTS = np.int64([2, 0, 3, 1])
OWNER = np.repeat(range(EXPERTS), COUNTS)


def by_owner(x, weights):
    return np.einsum("tk,tkn->tn", x.astype("f8"), weights[OWNER].astype("f8"))


def grouped(x, weight, group_list=None, per_token_scale=None, *, outputs=1, **others):
    names = ["bias", "scale", "offset", "antiquant_scale", "antiquant_offset"]
    lists = [[others.pop(name)] if name in others else [] for name in names]
    attrs = {"split_item": 3, "group_type": 0, "group_list_type": 1} | others
    return ops.GroupedMatmul(x, weight, *lists, group_list, per_token_scale, outputs, **attrs)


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
