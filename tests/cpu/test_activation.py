"""Activations and softmax."""

import numpy as np
import pytest

from support.cpu import (
    FLOATS,
    NO_DOUBLE,
    NUMBERS,
    Draw,
    Formatted,
    check,
    check_attributes,
    check_rounded,
    check_unary,
    exact,
    ints,
    with_stored,
)
from support.oracles import gelu, log_softmax, sigmoid, softmax, softplus

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
FACTOR = np.float32([0.75])


# Each with its formula, its types and any attributes.
UNARY = {
    "Relu": (lambda x: np.maximum(x, 0), NUMBERS),
    "Relu6": (lambda x: np.clip(x, 0, 6), NUMBERS),
    "Elu": (lambda x: np.where(x > 0, x, np.expm1(x)), FLOATS),
    "Sigmoid": (sigmoid, FLOATS),
    "HardSwish": (lambda x: x * np.clip(x + 3, 0, 6) / 6, FLOATS),
    "Gelu": (gelu, FLOATS),
    "Tanh": (np.tanh, FLOATS),
    "Softplus": (lambda x: np.logaddexp(x, 0), NO_DOUBLE),
    "Selu": (lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)), NO_DOUBLE),
    "Mish": (lambda x: x * np.tanh(softplus(x)), NO_DOUBLE),
    "LogSigmoid": (lambda x: -softplus(-x), NO_DOUBLE),
    "Softsign": (lambda x: x / (1 + abs(x)), FLOATS),
    "FastGelu": (lambda x: x * sigmoid(1.702 * x), NO_DOUBLE),
    "SoftplusV2": (lambda x: np.where(x > 2.5, x, softplus(2 * x) / 2), NO_DOUBLE, {"beta": 2.0, "threshold": 5.0}),
    "HardShrink": (lambda x: np.where(abs(x) <= 0.5, 0, x), NO_DOUBLE),
    "SoftShrink": (lambda x: x - x.clip(-1, 1), NO_DOUBLE, {"lambd": 1.0}),
    "Shrink": (lambda x: np.where(abs(x) <= 1, 0, x - np.sign(x) / 4), NO_DOUBLE, {"lambd": 1.0, "bias": 0.25}),
    "Threshold": (lambda x: 1.0 * (x > 0.5), NO_DOUBLE, {"threshold": 0.5}),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check_unary(name, *UNARY[name])


WITH_ATTRIBUTES = {
    "LeakyRelu": (lambda x, slope: np.where(x > 0, x, slope * x), ["negative_slope"]),
    "Elu": (lambda x, a, s, i: s * np.where(x > 0, x, a * np.expm1(i * x)), ["alpha", "scale", "input_scale"]),
    "HardSigmoid": (lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1), ["alpha", "beta"]),
    "Swish": (lambda x, scale: x * sigmoid(scale * x), ["scale"]),
    "Celu": (lambda x, a, b, c: np.where(x > 0, c * x, a * np.expm1(x / b)), ["alpha1", "alpha2", "alpha3"]),
}


@pytest.mark.parametrize("name", WITH_ATTRIBUTES)
def test_float_attributes(name):
    check_attributes(name, *WITH_ATTRIBUTES[name])


SLOPES = np.float32([0.5, 2, -1, 0.25])
IMAGE = Draw("image").tensor([2, 4, 4, 4])


def prelu(x, slopes):
    return np.where(x > 0, x, x * slopes)


FORMULAS = [
    *(("GeluV2", [X], {"approximate": form}, gelu(exact(X), form)) for form in ("none", "tanh")),
    ("ThresholdV2", [X, FACTOR, -FACTOR], {}, np.where(X > 0.75, X, -0.75)),
    ("ThresholdV2", [X, X[0, 0, :1], ints(20)], {}, np.where(X[0, 0, 0] < X, X, 20)),
    ("ThresholdV2", [X, FACTOR], {}, X * (X > 0.75)),
    ("HardMax", [X], {"axis": 1}, X.max(1, keepdims=True) == X),
    ("PRelu", [X, FACTOR], {}, prelu(X, 0.75)),
    ("PRelu", [X, SLOPES], {}, prelu(X, SLOPES[:, None])),
    ("PRelu", [X, Y[0, 0]], {}, prelu(X, Y[0, 0])),
    ("PRelu", [IMAGE, SLOPES], {}, prelu(IMAGE, SLOPES[:, None, None])),
    ("PRelu", [IMAGE, SLOPES[:, None, None]], {}, prelu(IMAGE, SLOPES[:, None, None])),
    ("PRelu", [Formatted(IMAGE, "NHWC"), SLOPES], {}, prelu(IMAGE, SLOPES)),
    (with_stored("SoftmaxV2", need_fusion=1), [X], {"axes": [1]}, softmax(X.reshape(3, 20)).reshape(X.shape)),
    *((name, [np.array(3, "f4")], {}, y) for name, y in [("SoftmaxV2", 1), ("LogSoftmaxV2", 0), ("HardMax", 1)]),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=1e-6, **attrs)


def test_softmax_over_any_axes():
    draw = Draw("Softmax")
    for dtype in FLOATS * 3:
        x = draw.tensor(draw.shape(1), dtype, 100, 108)
        axes = draw.axes(x.ndim, least=1)
        logs = exact(x) - np.log(np.exp(exact(x)).sum(tuple(axes), keepdims=True))
        check("SoftmaxV2", [x], np.exp(logs).astype(dtype), axes=axes)
        check("LogSoftmaxV2", [x], logs.astype(dtype), axes=axes, slack=1e-6)
    check("SoftmaxV2", [np.array([0, 0, -np.inf], "f2")], np.array([0.5, 0.5, 0], "f4"), half_to_float=True)


def test_log_softmax_keeps_a_tiny_loss():
    x = np.float32([0, -18, -18])
    check_rounded("LogSoftmaxV2", [x], log_softmax(exact(x)))
