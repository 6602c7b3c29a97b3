import math
from itertools import product

import numpy as np
import pytest

from esgen import ops
from esgen.graph.arrays import data_type_of
from support.cpu import BF16, EVERY_TYPE, FLOATS, INTEGERS, NUMBERS, Draw, Fixed, check, exact, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NO_DOUBLE = FLOATS[:3]
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, 0.5, 1.5, -2.5, 1e-6, -1e-6, 30, -15, -30], "f4")


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def truncate_divide(a, b):
    return np.trunc(a / b) if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def floor_divide(a, b):
    return np.floor(a / b) if a.dtype.kind == "f" else a // b


def rounded(result, dtype):
    result = np.asarray(result)
    return result if result.dtype == bool else result.astype(dtype)


UNARY = {
    "Abs": (np.abs, NUMBERS),
    "Neg": (np.negative, NUMBERS),
    "Sign": (lambda x: np.sign(np.where(x == x, x, 0)), NUMBERS),
    "Square": (np.square, NUMBERS),
    "Sqrt": (np.sqrt, FLOATS),
    "Rsqrt": (lambda x: 1 / np.sqrt(x), FLOATS),
    "Reciprocal": (np.reciprocal, FLOATS),
    "Exp": (np.exp, FLOATS),
    "Log": (np.log, FLOATS),
    "Sin": (np.sin, FLOATS),
    "Cos": (np.cos, NO_DOUBLE),
    "Erf": (np.vectorize(math.erf, otypes=["f8"]), NO_DOUBLE),
    "Floor": (np.floor, FLOATS),
    "Ceil": (np.ceil, FLOATS),
    "Round": (np.round, NUMBERS),
    "IsNan": (np.isnan, FLOATS),
    "IsFinite": (np.isfinite, FLOATS),
    "LogicalNot": (np.logical_not, [bool]),
    "Relu": (lambda x: np.maximum(x, 0), NUMBERS),
    "Relu6": (lambda x: np.clip(x, 0, 6), NUMBERS),
    "Elu": (lambda x: np.where(x > 0, x, np.expm1(x)), FLOATS),
    "Sigmoid": (sigmoid, FLOATS),
    "HardSwish": (lambda x: x * np.clip(x + 3, 0, 6) / 6, FLOATS),
    "Gelu": (gelu, FLOATS),
    "Tanh": (np.tanh, FLOATS),
    "Softplus": (lambda x: np.logaddexp(x, 0), NO_DOUBLE),
    "Identity": (lambda x: x, EVERY_TYPE),
    "ZerosLike": (np.zeros_like, EVERY_TYPE),
    "OnesLike": (np.ones_like, EVERY_TYPE),
}

BINARY = {
    "Add": (np.add, EVERY_TYPE),
    "Sub": (np.subtract, NUMBERS),
    "Mul": (np.multiply, EVERY_TYPE),
    "Maximum": (np.maximum, NUMBERS),
    "Minimum": (np.minimum, NUMBERS),
    "SquaredDifference": (lambda a, b: np.square(a - b), NUMBERS),
    "Equal": (np.equal, EVERY_TYPE),
    "NotEqual": (np.not_equal, EVERY_TYPE),
    "Less": (np.less, EVERY_TYPE),
    "LessEqual": (np.less_equal, EVERY_TYPE),
    "Greater": (np.greater, EVERY_TYPE),
    "GreaterEqual": (np.greater_equal, EVERY_TYPE),
    "LogicalAnd": (np.logical_and, [bool]),
    "LogicalOr": (np.logical_or, [bool]),
}

DIVISIONS = {
    "Div": lambda a, b: a / b if a.dtype.kind == "f" else a // b,
    "RealDiv": lambda a, b: a / b if a.dtype.kind == "f" else truncate_divide(a, b),
    "FloorDiv": floor_divide,
    "TruncateDiv": truncate_divide,
    "FloorMod": np.mod,
    "Mod": np.fmod,
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    reference, dtypes = UNARY[name]
    draw = Draw(name)
    for x in [*(draw.tensor(draw.shape(), dtype) for dtype in dtypes), draw.tensor([2, 0], dtypes[0])]:
        check(name, [x], rounded(reference(exact(x)), x.dtype))
    if SPECIAL.dtype in dtypes:
        check(name, [SPECIAL], rounded(reference(exact(SPECIAL)), "f4"), slack=1e-37)


@pytest.mark.parametrize("name", BINARY)
def test_binary_with_broadcasting(name):
    reference, dtypes = BINARY[name]
    draw = Draw(name)
    for dtype in dtypes:
        shape = draw.shape(least_rank=2)
        a, b = draw.tensor(shape, dtype), draw.tensor(draw.broadcastable(shape), dtype)
        a.flat[0] = b.flat[0]
        for x1, x2 in [(a, b), (b, a)]:
            check(name, [x1, x2], rounded(reference(exact(x1), exact(x2)), dtype))
    if SPECIAL.dtype in dtypes:
        check(name, [SPECIAL[:, None], SPECIAL], reference(SPECIAL[:, None], SPECIAL))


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


@pytest.mark.parametrize("shapes", list(product([(), (3,), (2, 1), (2, 3)], repeat=3)), ids=str)
def test_selecting_keeps_the_sign_of_zero(shapes):
    draw = Draw(shapes)
    dtype = draw.choice(*FLOATS)
    condition = draw.tensor(shapes[0], bool)
    then, otherwise = (np.asarray(draw.rng.choice([-0.0, -0.0, 0.0, np.inf], shape), dtype) for shape in shapes[1:])
    [y] = run(ops.SelectV2, condition, then, otherwise)
    assert y.tobytes() == np.where(condition, then, otherwise).tobytes()


WITH_ATTRIBUTES = {
    "Adds": (lambda x, value: x + value, ["value"]),
    "Muls": (lambda x, value: x * value, ["value"]),
    "Exp": (lambda x, base, scale, shift: base ** (scale * x + shift), ["base", "scale", "shift"]),
    "Log": (lambda x, base, scale, shift: np.log(scale * x + shift) / np.log(base), ["base", "scale", "shift"]),
    "LeakyRelu": (lambda x, slope: np.where(x > 0, x, slope * x), ["negative_slope"]),
    "Elu": (lambda x, a, s, i: s * np.where(x > 0, x, a * np.expm1(i * x)), ["alpha", "scale", "input_scale"]),
    "HardSigmoid": (lambda x, alpha, beta: np.clip(alpha * x + beta, 0, 1), ["alpha", "beta"]),
    "Swish": (lambda x, scale: x * sigmoid(scale * x), ["scale"]),
}


@pytest.mark.parametrize("name", WITH_ATTRIBUTES)
def test_float_attributes(name):
    reference, attributes = WITH_ATTRIBUTES[name]
    draw = Draw(name)
    for dtype in FLOATS * 2:
        x, values = draw.tensor([9], dtype), [draw.choice(0.125, 0.375, 1.5, 2.25) for _ in attributes]
        expected = rounded(reference(exact(x), *values), dtype)
        check(name, [x], expected, slack=1e-6, **dict(zip(attributes, values, strict=True)))


def test_whole_attributes_on_integers():
    x = np.array([2**40 + 1, -7])
    check("Adds", [x], x - 3, value=-3.0)
    check("Muls", [x], x * 5, value=5.0)


@pytest.mark.parametrize("decimals", [-2, -1, 1, 3])
def test_round_to_decimals(decimals):
    x = Draw(decimals).tensor([20], "f8", -500, 500)
    check("Round", [x], np.round(x, decimals), decimals=decimals)


@pytest.mark.parametrize("source", EVERY_TYPE, ids=str)
def test_cast(source):
    draw = Draw(source)
    for target in EVERY_TYPE:
        negative = source in FLOATS and target.kind != "u"
        x = draw.tensor([8], source, -100 * negative, 100) if source in FLOATS else draw.tensor([8], source)
        x[0] = 0
        check("Cast", [x], x.astype(target), dst_type=data_type_of(target))


def test_three_operands():
    draw = Draw("three")
    for dtype in EVERY_TYPE:
        shape = draw.shape(least_rank=2)
        x, y = draw.tensor(shape, dtype), draw.tensor(shape, dtype)
        small, one = draw.tensor(draw.broadcastable(shape), dtype), draw.tensor([], dtype)
        mask, rows = draw.tensor(draw.broadcastable(shape), bool), draw.tensor(shape[:1], bool)
        full = draw.tensor(shape, bool)
        check("SelectV2", [mask, small, x], np.where(mask, small, x))
        check("MaskedFill", [x, mask, one], np.where(mask, one, x))
        check("Select", [full, x, y], np.where(full, x, y))
        check("Select", [rows, x, y], np.where(rows, x.T, y.T).T)
        if dtype in NUMBERS:
            check(
                "ClipByValue",
                [x, np.array(np.minimum(small, one)), one],
                np.clip(x, np.minimum(small, one), one).astype(dtype),
            )
            check("AddN", [[x, y, x]], rounded(exact(x) + exact(y) + exact(x), dtype), N=3, slack=1e-6)
