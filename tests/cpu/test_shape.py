"""Reading a tensor's shape, giving it another, and making tensors of a shape."""

import numpy as np
import pytest

from esgen import DataType, ops
from support.cpu import EVERY_TYPE, Draw, Fixed, check, check_unary, either, ints, with_stored

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = Draw("x").tensor([3, 4, 5])
ROWS = np.int64([[2], [0]])
ZERO = np.zeros((), "f4")
FACTOR = np.float32([0.75])


# Each with its formula, its types and any attributes.
UNARY = {
    "ZerosLike": (np.zeros_like, EVERY_TYPE),
    "OnesLike": (np.ones_like, EVERY_TYPE),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check_unary(name, *UNARY[name])


CASES = [
    ("TransposeD", [X], {"perm": [2, 0, 1]}, X.transpose(2, 0, 1)),
    ("Permute", [X], {"order": [1, 2, 0]}, X.transpose(1, 2, 0)),
    ("FlattenV2", [X], {"axis": 0, "end_axis": -2}, X.reshape(12, 5)),
    ("SqueezeV3", [X[:1, :, :1], [-1]], {}, X[:1, :, 0]),
    ("UnsqueezeV3", [X, [0, -1]], {}, X[None, ..., None]),
    ("Expand", [X[:, :1], [2, -1, 4, 1]], {}, np.broadcast_to(X[:, :1], (2, 3, 4, 5))),
    ("Empty", [np.int32([2, 3])], {"init": True}, np.zeros((2, 3), "i4")),
    ("LinSpace", [np.ones((), "f4"), ZERO - 2, 7], {}, np.linspace(1, -2, 7, dtype="f4")),
    ("Rank", [X], {}, np.int32(3)),
    ("ShapeN", [[X, ROWS], 2], {}, [np.int32([3, 4, 5]), np.int32([2, 1])]),
    ("TileD", [X], {"multiples": [1, 2, 3]}, np.tile(X, [1, 2, 3])),
    ("FillD", [FACTOR], {"dims": [2, 3]}, np.full((2, 3), 0.75, "f4")),
    ("BroadcastToD", [X[:, :1]], {"shape": [2, 3, 4, 5]}, np.broadcast_to(X[:, :1], (2, 3, 4, 5))),
    ("FlattenV2", [ZERO], {"axis": 0}, ZERO[None]),
    (with_stored("Reshape", allowzero=1), [X[:2, :0, 0], [0, 0]], {}, np.zeros((0, 0), "f4")),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def test_shape_and_size(draw, dtype):
    x = draw.tensor(draw.shape(smallest=0), dtype)
    check("Shape", [x], np.array(x.shape, "i4"))
    check("Size", [x], np.array(x.size, "i8"), dtype=DataType.DT_INT64)


def test_reshaping(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    shape = [-1, *x.shape[:0:-1]]
    check("Reshape", [x, either(draw, shape)], x.reshape(shape))
    axis = draw.int(0, x.ndim)
    count = draw.int(0, x.ndim - axis)
    expected = x.reshape(*x.shape[:axis], 1, -1, *x.shape[axis + count :])
    check("Reshape", [x, ints([1, -1])], expected, axis=draw.choice(axis, axis - x.ndim - 1), num_axes=count)
    axis = draw.int(-x.ndim, x.ndim)
    check("Flatten", [x], x.reshape(int(np.prod(x.shape[:axis])), -1), axis=axis)
    perm = draw.axes(x.ndim, least=x.ndim)
    check("Transpose", [x, ints(perm)], x.transpose(perm))


def test_zero_in_a_shape_is_a_size():
    check("Reshape", [np.zeros((3, 0), "f4"), ints([0, 5])], np.zeros((0, 5), "f4"))


def test_axes_of_size_one(draw, dtype):
    x = draw.tensor(draw.shape(), dtype)
    axes = draw.axes(x.ndim + 2, least=2)[:2]
    wider = np.expand_dims(x, axes)
    check("Unsqueeze", [x], wider, axes=axes)
    check("Squeeze", [wider], x, axis=axes)
    check("Squeeze", [wider], x.squeeze())
    axis = draw.axis(x.ndim + 1)
    check("ExpandDims", [x, ints(axis)], np.expand_dims(x, axis))


def test_repeating(draw, dtype):
    shape = draw.shape(smallest=0)
    x, one = draw.tensor(draw.broadcastable(shape), dtype), draw.tensor(draw.choice([], [1]), dtype)
    check("BroadcastTo", [x, ints(shape)], np.broadcast_to(x, shape))
    check(lambda x, like: ops.BroadcastTo(x, ops.Shape(like)), [x, np.zeros(shape, "f4")], np.broadcast_to(x, shape))
    check("Fill", [either(draw, shape), one], np.full(shape, one.reshape(())))
    multiples = [draw.int(0, 3) for _ in x.shape]
    check("Tile", [x, either(draw, multiples)], np.tile(x, multiples))


@pytest.mark.parametrize("kind", ["i4", "i8", "f4", "f8"])
def test_range(draw, kind):
    for _ in range(6):
        start, delta, closed = draw.int(-9, 9), draw.choice(1, 2, 3, -1, -4), draw.flag()
        limit = start + draw.int(0, 12) * np.sign(delta)
        unit = 0.25 if kind[0] == "f" else 1
        expected = (np.arange(start, limit + closed * np.sign(delta), delta) * unit).astype(kind)
        bounds = [np.array(bound * unit, kind) for bound in (start, limit, delta)]
        check("Range", bounds, expected, is_closed=closed)
        check("Range", list(map(Fixed, bounds)), expected, is_closed=closed)


def test_shape_arithmetic_counts_as_constant():
    def swap_last_two(x):
        rank = ops.Size(ops.Shape(x))
        perm = ops.ConcatV2([ops.Range(np.int32(0), rank - np.int32(2), np.int32(1)), rank - np.int32([1, 2])], 0, N=2)
        return ops.Transpose(x, perm)

    x = Draw("swap").tensor([2, 3, 4])
    check(swap_last_two, [x], x.swapaxes(1, 2))
