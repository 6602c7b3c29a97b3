"""Normalizations that are fused with the step before or after them."""

import numpy as np
import pytest

from support.cpu import NO_DOUBLE, Draw, check_rounded, exact
from support.oracles import gradient, group_norm, normalized, rms_norm, sigmoid, silu

EPSILON = 0.01


def layer_norm(x, gamma, beta):
    y, mean, variance = normalized(x, -1, EPSILON)
    return [y * gamma + beta, mean, (variance + EPSILON) ** -0.5]


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
def test_norms_of_sums(dtype):
    operands = [*Draw("x").tensor([2, 2, 3, 8], dtype), *Draw("parameters").tensor([3, 8], dtype)]
    (x1, x2, gamma, beta, _), (a, b, scale, offset, bias) = operands, map(exact, operands)
    attrs = {"epsilon": EPSILON, "slack": 1e-5}
    expected = [*layer_norm(a + b + bias, scale, offset), a + b + bias]
    for name in ("AddLayerNorm", "InplaceAddLayerNorm"):
        check_rounded(name, operands, expected, [dtype, "f4", "f4", dtype], additional_output=True, **attrs)
    y, mean, rstd = layer_norm(a * 0.5 + b, scale, offset)
    check_rounded("DeepNorm", [x1, x2, beta, gamma], [mean, rstd, y], ["f4", "f4", dtype], alpha=0.5, **attrs)

    scales, zeros = Draw("scales").tensor([8], dtype, 0.02, 0.1), Draw("zeros").tensor([8], dtype)
    y = rms_norm(a + b, scale, EPSILON)[0] / exact(scales)
    expected = [*(np.rint(y + zero).clip(-128, 127) for zero in (exact(zeros), 0)), a + b]
    check_rounded("AddRmsNormQuant", [x1, x2, gamma, scales, scales, zeros], expected, ["i1", "i1", dtype], **attrs)


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
def test_rms_norm_grad(dtype):
    (x, dy), gamma = Draw("x").tensor([2, 2, 3, 8], dtype), Draw("gamma").tensor([8], dtype)
    rstd = rms_norm(exact(x), exact(gamma), EPSILON)[1].astype("f4")
    dx = gradient(lambda x: rms_norm(x, exact(gamma), EPSILON)[0], x, dy)
    dgamma = gradient(lambda gamma: rms_norm(exact(x), gamma, EPSILON)[0], gamma, dy)
    check_rounded("RmsNormGrad", [dy, x, rstd, gamma], [dx, dgamma], [dtype, "f4"], slack=1e-5)


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
def test_group_norms(dtype):
    operands = [Draw("x").tensor([2, 6, 3, 2], dtype), *Draw("parameters").tensor([2, 6], dtype)]
    y, mean, variance = group_norm(*map(exact, operands), 3, EPSILON)
    statistics, attrs = [mean, (variance + EPSILON) ** -0.5], {"num_groups": 3, "eps": EPSILON, "slack": 1e-5}
    check_rounded("GroupNormSilu", operands, [silu(y), *statistics], dtype, **attrs)
    check_rounded("GroupNormSilu", operands, [y, *statistics], dtype, activate_silu=False, **attrs)
    check_rounded("GroupNormSwish", operands, [y * sigmoid(2 * y), *statistics], dtype, swish_scale=2.0, **attrs)
