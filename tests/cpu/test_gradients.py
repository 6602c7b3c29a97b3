"""The gradients of activations, against differences of the functions themselves."""

from functools import partial

import numpy as np
import pytest

from support.cpu import (
    Draw,
    check,
    check_rounded,
    exact,
)
from support.oracles import gelu, gradient, log_softmax, sigmoid, softmax, softplus

X, Y = Draw("x").tensor([2, 3, 4], low=-7, high=7), Draw("y").tensor([2, 3, 4])

# Each with its function, its operands in order, and its attributes. y is the function's result.
GRADIENTS = {
    "ReluGrad": (lambda x: np.maximum(x, 0), "dy x", {}),
    "Relu6Grad": (lambda x: x.clip(0, 6), "dy x", {}),
    "LeakyReluGrad": (lambda x: np.maximum(x, x / 4), "dy x", {"negative_slope": 0.25}),
    "ThresholdGradV2D": (lambda x: x * (x > 1), "dy x", {"threshold": 1.0}),
    "HardtanhGrad": (lambda x: x.clip(-1, 3), "x dy", {"max_val": 3.0}),
    "EluGrad": (lambda x: np.where(x > 0, x, np.expm1(x)), "dy y", {}),
    "SigmoidGrad": (sigmoid, "y dy", {}),
    "TanhGrad": (np.tanh, "y dy", {}),
    "SqrtGrad": (lambda x: np.sqrt(x + 8), "y dy", {}),
    "LogSigmoidGrad": (lambda x: -softplus(-x), "dy x", {}),
    "GeluGrad": (gelu, "dy x y", {}),
    "FastGeluGrad": (lambda x: x * sigmoid(1.702 * x), "dy x", {}),
    "SoftmaxGrad": (partial(softmax, axis=1), "y dy", {"axes": [1]}),
    "LogSoftmaxGrad": (log_softmax, "dy y", {}),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_gradients(name):
    function, operands, attrs = GRADIENTS[name]
    arrays = {"x": X, "dy": Y, "y": function(exact(X)).astype("f4")}
    check_rounded(name, [arrays[each] for each in operands.split()], gradient(function, X, Y), slack=3e-5, **attrs)


def test_bias_add_grad():
    check("BiasAddGrad", [Y], Y.sum((0, 2)), data_format="NCHW", slack=1e-5)
    check("BiasAddGrad", [Y], Y.sum((0, 1)), data_format="NHWC", slack=1e-5)
