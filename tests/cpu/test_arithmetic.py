"""Arithmetic, element by element."""

import numpy as np
import pytest

from esgen import Session, ops
from support.cpu import (
    BF16,
    EVERY_TYPE,
    FLOATS,
    INTEGERS,
    NO_DOUBLE,
    NUMBERS,
    Draw,
    Fixed,
    check,
    check_attributes,
    check_binary,
    check_unary,
    exact,
    graph_of,
    rounded,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
Z = Draw("z").tensor([3, 4, 5])
FACTOR = np.float32([0.75])


def truncate_divide(a, b):
    return np.trunc(a / b) if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def floor_divide(a, b):
    return np.floor(a / b) if a.dtype.kind == "f" else a // b


# Each with its formula, its types and any attributes.
UNARY = {
    "Abs": (np.abs, NUMBERS),
    "Neg": (np.negative, NUMBERS),
    "Sign": (lambda x: np.sign(np.where(x == x, x, 0)), NUMBERS),
    "Square": (np.square, NUMBERS),
    "Reciprocal": (np.reciprocal, FLOATS),
    "Floor": (np.floor, FLOATS),
    "Ceil": (np.ceil, FLOATS),
    "Round": (np.round, NUMBERS),
    "Trunc": (np.trunc, NO_DOUBLE),
    "Rint": (np.rint, FLOATS),
    "Inv": (np.reciprocal, FLOATS),
    "NanToNum": (
        lambda x: np.nan_to_num(x, nan=1, posinf=2, neginf=3),
        NO_DOUBLE,
        {"nan": 1.0, "posinf": 2.0, "neginf": 3.0},
    ),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check_unary(name, *UNARY[name])


BINARY = {
    "Add": (np.add, EVERY_TYPE),
    "Sub": (np.subtract, NUMBERS),
    "Mul": (np.multiply, EVERY_TYPE),
    "Maximum": (np.maximum, NUMBERS),
    "Minimum": (np.minimum, NUMBERS),
    "SquaredDifference": (lambda a, b: np.square(a - b), NUMBERS),
    "AddV2": (np.add, [np.dtype("f4"), np.dtype("i4")]),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_with_broadcasting(name):
    check_binary(name, *BINARY[name])


DIVISIONS = {
    "Div": lambda a, b: a / b if a.dtype.kind == "f" else a // b,
    "RealDiv": lambda a, b: a / b if a.dtype.kind == "f" else truncate_divide(a, b),
    "FloorDiv": floor_divide,
    "TruncateDiv": truncate_divide,
    "FloorMod": np.mod,
    "Mod": np.fmod,
}


@pytest.mark.parametrize("name", DIVISIONS)
def test_division_for_every_pair_of_signs(name):
    draw = Draw(name)
    for dtype in [*NUMBERS, np.dtype("u8")]:
        a = draw.tensor([12, 1], dtype)
        b = np.array([1, 2, 3, 7, 100] if dtype.kind == "u" else [1, -1, 2, -2, 3, -7, 100]).astype(dtype)
        a[:3, 0] = [0, 6, np.iinfo(dtype).min if dtype in INTEGERS else 1]
        expected = rounded(DIVISIONS[name](exact(a), exact(b)), dtype)
        check(name, [a, b], expected)
        check(name, [a, Fixed(b)], expected)


def test_pow():
    draw = Draw("Pow")
    for dtype in NUMBERS:
        base, exponent = draw.tensor([5, 1], dtype), draw.tensor([4], dtype, low=0, high=4 if dtype in FLOATS else 70)
        exponent[:2] = [0, 3]
        expected = rounded(np.power(exact(base), exact(exponent)), dtype)
        check("Pow", [base, Fixed(exponent)], expected)
        if dtype.itemsize >= 4:
            check("Pow", [base, exponent], expected)


@pytest.mark.parametrize(("left", "right"), [("f4", "f2"), (BF16, "f4"), ("f4", "i8")])
def test_the_mixes_that_add_and_mul_take(left, right):
    draw = Draw(left, right)
    a, b = draw.tensor([6], left, -99, 1), draw.tensor([6], right, 0, 99)
    check("Add", [a, b], rounded(exact(a) + exact(b), "f4"))
    check("Mul", [a, b], rounded(exact(a) * exact(b), "f4"))


def test_sizes_in_int32_beside_int64():
    graph, _ = graph_of(lambda x: (ops.Shape(x) - np.int64([1])) * np.int64([2]), np.ones((3, 4), "f4"))
    assert graph.check() == []
    assert Session(device="cpu").run(graph, [np.ones((3, 4), "f4")])[0].tolist() == [4, 6]
    check("Add", [np.int32([1]), np.int64([2**40])], np.int64([2**40 + 1]))
    check("Minimum", [np.int32([1]), np.int64([2**40])], np.int32([1]))


WITH_ATTRIBUTES = {
    "Adds": (lambda x, value: x + value, ["value"]),
    "Muls": (lambda x, value: x * value, ["value"]),
}


@pytest.mark.parametrize("name", WITH_ATTRIBUTES)
def test_float_attributes(name):
    check_attributes(name, *WITH_ATTRIBUTES[name])


def test_whole_attributes_on_integers():
    x = np.array([2**40 + 1, -7])
    check("Adds", [x], x - 3, value=-3.0)
    check("Muls", [x], x * 5, value=5.0)


@pytest.mark.parametrize("decimals", [-2, -1, 1, 3])
def test_round_to_decimals(decimals):
    x = Draw(decimals).tensor([20], "f8", -500, 500)
    check("Round", [x], np.round(x, decimals), decimals=decimals)


@pytest.mark.parametrize("dtype", NUMBERS, ids=str)
def test_three_operands(draw, dtype):
    shape = draw.shape(least_rank=2)
    x, y, high = draw.tensor(shape, dtype), draw.tensor(shape, dtype), draw.tensor([], dtype)
    low = np.array(np.minimum(draw.tensor(draw.broadcastable(shape), dtype), high))
    check("ClipByValue", [x, low, high], np.clip(x, low, high).astype(dtype))
    check("AddN", [[x, y, x]], rounded(exact(x) + exact(y) + exact(x), dtype), N=3, slack=1e-6)


CASES = [
    ("AccumulateNV2", [[X, Y]], {"N": 2}, X + Y),
    ("MulNoNan", [np.float32([np.inf, 2]), np.float32([0, 3])], {}, np.float32([0, 6])),
    ("DivNoNan", [np.float32([1, 6]), np.float32([0, 3])], {}, np.float32([0, 2])),
    ("TruncateMod", [X, Y], {}, np.fmod(X, Y)),
    ("Axpy", [X, Y[0]], {"alpha": 0.5}, X + Y[0] / 2),
    ("Axpy", [np.int32([7, -7]), np.int32([3, -3])], {"alpha": 0.5}, np.int32([8, -8])),
    ("AxpyV2", [X, Y.astype("f2"), np.int32([3])], {}, X + 3 * Y.astype("f2").astype("f4")),
    ("Sxpy", [X, Y[0], FACTOR], {}, X - Y[0] * 0.75),
    ("Sxpy", [np.int32([5]), Y], {}, 5 - Y),
    ("Addcmul", [X, Y, Z[0], FACTOR], {}, X + 0.75 * Y * Z[0]),
    ("Addcdiv", [X, Y, Z[0], FACTOR], {}, X + 0.75 * Y / Z[0]),
    ("Lerp", [X, Y, Z / 4], {}, X + (Y - X) * Z / 4),
    ("ClipByValue", [X, Y, Z], {}, np.maximum(np.minimum(X, Z), Y)),
    ("ClipByValueV2", [X, Y, Z], {}, np.minimum(np.maximum(X, Y), Z)),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-5, **attrs)
