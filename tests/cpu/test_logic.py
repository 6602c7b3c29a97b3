"""Comparing, logic and choosing."""

from itertools import product

import numpy as np
import pytest

from esgen import ops
from support.cpu import EVERY_TYPE, FLOATS, INTEGERS, NO_DOUBLE, Draw, check, check_binary, check_unary, graph_of, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Each with its formula, its types and any attributes.
UNARY = {
    "IsNan": (np.isnan, FLOATS),
    "IsFinite": (np.isfinite, FLOATS),
    "LogicalNot": (np.logical_not, [bool]),
    "IsInf": (np.isinf, NO_DOUBLE),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check_unary(name, *UNARY[name])


BINARY = {
    "Equal": (np.equal, EVERY_TYPE),
    "NotEqual": (np.not_equal, EVERY_TYPE),
    "Less": (np.less, EVERY_TYPE),
    "LessEqual": (np.less_equal, EVERY_TYPE),
    "Greater": (np.greater, EVERY_TYPE),
    "GreaterEqual": (np.greater_equal, EVERY_TYPE),
    "LogicalAnd": (np.logical_and, [bool]),
    "LogicalOr": (np.logical_or, [bool]),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_with_broadcasting(name):
    check_binary(name, *BINARY[name])


@pytest.mark.parametrize("shapes", list(product([(), (3,), (2, 1), (2, 3)], repeat=3)), ids=str)
def test_selecting_keeps_the_sign_of_zero(shapes):
    draw = Draw(shapes)
    dtype = draw.choice(*FLOATS)
    condition = draw.tensor(shapes[0], bool)
    then, otherwise = (np.asarray(draw.rng.choice([-0.0, -0.0, 0.0, np.inf], shape), dtype) for shape in shapes[1:])
    [y] = run(ops.SelectV2, condition, then, otherwise)
    assert y.tobytes() == np.where(condition, then, otherwise).tobytes()


def test_selecting(draw, dtype):
    shape = draw.shape(least_rank=2)
    x, y = draw.tensor(shape, dtype), draw.tensor(shape, dtype)
    small, one = draw.tensor(draw.broadcastable(shape), dtype), draw.tensor([], dtype)
    mask, rows, full = (draw.tensor(each, bool) for each in (draw.broadcastable(shape), shape[:1], shape))
    check("SelectV2", [mask, small, x], np.where(mask, small, x))
    check("MaskedFill", [x, mask, one], np.where(mask, one, x))
    check("Select", [full, x, y], np.where(full, x, y))
    check("Select", [rows, x, y], np.where(rows, x.T, y.T).T)


@pytest.mark.parametrize("dtype", [*INTEGERS, np.dtype("u8")], ids=str)
def test_bits(dtype):
    draw, width = Draw(dtype), 8 * dtype.itemsize
    a, b, counts = draw.tensor([9], dtype), draw.tensor([9], dtype), draw.tensor([9], dtype, -2, width + 2)
    check("BitwiseAnd", [a, b], a & b)
    check("BitwiseOr", [a, b], a | b)
    check("BitwiseXor", [a, b], a ^ b)
    check("Invert", [a], ~a)
    check("LeftShift", [a, counts], a << counts.clip(0, width - 1))
    check("RightShift", [a, counts], a >> counts.clip(0, width - 1))


def test_sizes_are_followed_through_a_choice():
    """As PyTorch exports `expand`."""

    def expand(x, like):
        sizes = ops.ConcatD([ops.Shape(like), x.get_owner_builder().create_const(np.int32([-1]))], concat_dim=0, N=2)
        ones = ops.Fill(ops.Shape(sizes), np.int32(1))
        return ops.Expand(x, ops.SelectV2(ops.Equal(sizes, ones * -1), ones, sizes))

    graph, _ = graph_of(expand, np.ones((1, 5), "f4"), np.ones(7, "f4"))
    assert graph.outputs[0].shape == (7, 5)
