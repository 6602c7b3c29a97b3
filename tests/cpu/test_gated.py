"""Gated activations and their gradients."""

import numpy as np
import pytest

from support.cpu import NO_DOUBLE, Draw, check_rounded, exact
from support.oracles import gelu, gradient, sigmoid, silu


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize("dim", [0, -1])
@pytest.mark.parametrize(
    ("forward", "backward", "combine"),
    [("SwiGlu", "SwiGluGrad", lambda a, b: silu(a) * b), ("GLU", "GLUGrad", lambda a, b: a * sigmoid(b))],
)
def test_swi_glu_and_glu(forward, backward, combine, dtype, dim):
    def function(x):
        return combine(*np.split(x, 2, dim))

    x = Draw(dim).tensor([4, 6], dtype)
    y = function(exact(x))
    dy = Draw("dy").tensor(y.shape, dtype)
    check_rounded(forward, [x], y, dtype, dim=dim, slack=1e-5)
    check_rounded(backward, [dy, x], gradient(function, x, dy), dtype, dim=dim, slack=1e-5)


@pytest.mark.parametrize("approximate", [0, 1])
@pytest.mark.parametrize("left", [False, True])
def test_ge_glu(approximate, left):
    def ge_glu(x):
        activated = gelu(np.hsplit(x, 2)[not left], ["none", "tanh"][approximate])
        return [np.hsplit(x, 2)[left] * activated, activated]

    x, dy = Draw("x").tensor([3, 8]), Draw("dy").tensor([3, 4])
    expected, attrs = ge_glu(exact(x)), {"approximate": approximate, "activate_left": left, "slack": 1e-5}
    check_rounded("GeGluV2", [x], expected, **attrs)
    check_rounded("GeGluGradV2", [dy, x, expected[1].astype("f4")], gradient(lambda x: ge_glu(x)[0], x, dy), **attrs)
