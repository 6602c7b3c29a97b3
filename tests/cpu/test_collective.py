"""Collective operators, for a group of one rank."""

import numpy as np
import pytest

from esgen import ops
from esgen.onnx import NodeError
from support.cpu import Draw, Fixed, check, ints, run

X, Y = Draw("x").tensor([6, 8], "f4", -1, 1), Draw("y").tensor([6, 4])
WEIGHT, BIAS = Draw("weight").tensor([8, 8], "f2", -1, 1), Draw("bias").tensor([8], "f2")
WORLD = {"group": "hccl_world_group"}


def test_one_rank_gets_what_it_sends():
    check("HcomAllReduce", [X], X, reduction="sum", **WORLD)
    check("HcomReduce", [X], X, reduction="max", root_rank=0, **WORLD)
    check("HcomAllGather", [X], X, rank_size=1, **WORLD)
    check("HcomReduceScatter", [X], X, reduction="sum", rank_size=1, **WORLD)
    check("HcomAllToAll", [X], X, **WORLD)
    check("HcomBroadcast", [[X, Y], 2], [X, Y], root_rank=0, **WORLD)
    check("HcomAllToAllV", [X, ints([5]), ints([2]), ints([5]), ints([0])], X.ravel()[2:7], **WORLD)
    with pytest.raises(NodeError, match="needs 2 ranks"):
        run(lambda x: ops.HcomAllGather(x, rank_size=2, **WORLD), X)


def test_products_across_one_rank():
    x, weight, bias = X.astype("f2"), WEIGHT, BIAS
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
