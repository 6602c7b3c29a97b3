"""Roots, powers, logarithms and the trigonometric functions."""

import math
from functools import partial

import numpy as np
import pytest

from esgen import GraphError, ops
from support.cpu import (
    FLOATS,
    NO_DOUBLE,
    check_attributes,
    check_in_session,
    check_unary,
    graph_of,
)
from support.oracles import (
    erf,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Each with its formula, its types and any attributes.
UNARY = {
    "Sqrt": (np.sqrt, FLOATS),
    "Rsqrt": (lambda x: 1 / np.sqrt(x), FLOATS),
    "Exp": (np.exp, FLOATS),
    "Log": (np.log, FLOATS),
    "Sin": (np.sin, FLOATS),
    "Cos": (np.cos, NO_DOUBLE),
    "Erf": (np.vectorize(math.erf, otypes=["f8"]), NO_DOUBLE),
    "Tan": (np.tan, NO_DOUBLE),
    "Asin": (np.arcsin, NO_DOUBLE),
    "Acos": (np.arccos, NO_DOUBLE),
    "Atan": (np.arctan, NO_DOUBLE),
    "Sinh": (np.sinh, NO_DOUBLE),
    "Cosh": (np.cosh, NO_DOUBLE),
    "Asinh": (np.arcsinh, NO_DOUBLE),
    "Acosh": (np.arccosh, NO_DOUBLE),
    "Atanh": (np.arctanh, NO_DOUBLE),
    "Expm1": (np.expm1, NO_DOUBLE),
    "Log1p": (np.log1p, NO_DOUBLE),
    "Power": (lambda x: (2 * x + 1) ** 3, NO_DOUBLE, {"power": 3.0, "scale": 2.0, "shift": 1.0}),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check_unary(name, *UNARY[name])


WITH_ATTRIBUTES = {
    "Exp": (lambda x, base, scale, shift: base ** (scale * x + shift), ["base", "scale", "shift"]),
    "Log": (lambda x, base, scale, shift: np.log(scale * x + shift) / np.log(base), ["base", "scale", "shift"]),
}


@pytest.mark.parametrize("name", WITH_ATTRIBUTES)
def test_float_attributes(name):
    check_attributes(name, *WITH_ATTRIBUTES[name])


NOT_EXPORTED = [
    ("Atan2", [np.float32([1, -0.0, 0]), np.float32([-1, -1, 2])], {}, np.float32([0.75, -1, 0]) * np.float32(np.pi)),
    ("Erfc", [np.float32([0, 1, -1, 6])], {}, np.float32([1, 0.15729921, 1.8427008, 2.1519737e-17])),
    ("Erfinv", [erf([-2, 1e-9, 0.5])], {}, np.float64([-2, 1e-9, 0.5])),
    ("Erfinv", [np.float32([1, -1, 2])], {}, np.float32([np.inf, -np.inf, np.nan])),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), NOT_EXPORTED)
def test_operators_that_run_in_numpy(operator, arguments, attrs, expected):
    check_in_session(operator, arguments, expected, **attrs)


@pytest.mark.parametrize("operator", [ops.Exp, ops.Log])
def test_a_negative_base_is_refused_at_the_call(operator):
    with pytest.raises(GraphError, match="must be positive, or -1"):
        graph_of(partial(operator, base=-2.0), np.ones(2, "f4"))
