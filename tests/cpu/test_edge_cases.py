"""Values at the edges of their types, and operands that CANN takes though NumPy's habits would not."""

import numpy as np
import pytest

from esgen import ops
from esgen.onnx import NodeError
from support.cpu import Draw, Fixed, assert_close, check, ints, run

MOST, LEAST = 2**63 - 1, -(2**63)
X = Draw("x").tensor([2, 3, 4])


@pytest.mark.parametrize(
    "bounds", [(0, 10, MOST), (LEAST, MOST, MOST), (MOST, LEAST, LEAST), (MOST - 2, MOST, 1), (5, -5, -MOST), (3, 3, 1)]
)
def test_range_does_not_overflow(bounds):
    start, limit, delta = bounds
    for wrap in (ints, np.array):
        check("Range", list(map(wrap, bounds)), np.array(range(*bounds), "i8"))
        check(
            "Range",
            list(map(wrap, bounds)),
            np.array(range(start, limit + delta // abs(delta), delta), "i8"),
            is_closed=True,
        )


MASK = X[..., 0] > 0
VOLUME, CHANNELS = X.reshape(2, 3, 2, 2, 1), np.float32([1, 2, 4])


@pytest.mark.parametrize(
    ("operator", "arguments", "attrs", "expected"),
    [
        ("Sign", [np.float32([np.nan, -3])], {}, np.float32([0, -1])),
        *(
            (f"Reduce{kind}", [X[0, 0, :1].reshape(()), axis], {}, X[0, 0, 0])
            for kind, axis in (("Sum", 0), ("Max", -1))
        ),
        ("Tile", [X[0, 0], [2, 3]], {}, np.tile(X[0, 0], [2, 3])),
        ("Tile", [X, [2]], {}, np.tile(X, [2])),
        ("Muls", [np.int32([7, -7, 2**31 - 1])], {"value": 1.5}, np.int32([10, -10, 2**31 - 1])),
        ("Adds", [np.int64([7, -7])], {"value": 0.5}, np.int64([7, -6])),
        ("RealDiv", [np.array([True, False]), np.array([True])], {}, np.float32([1, 0])),
        ("Select", [MASK, X, -X], {}, np.where(MASK[..., None], X, -X)),
        ("Reshape", [X, [0, -1]], {}, X.reshape(2, 12)),
        ("Reshape", [X, np.array([-1, 0])], {}, X.reshape(8, 3)),
        ("Reshape", [X[:, :, :0], [0, 5]], {}, np.zeros((0, 5), "f4")),
        ("Less", [np.int32([1, 2]), np.float32([1.5])], {}, np.array([True, False])),
        ("Pow", [np.int32([4]), np.float16([0.5])], {}, np.float16([2])),
        ("Pow", [np.int32([2, 1, -1, -1, 0]), np.int32([-1, -5, -3, -2, 0])], {}, np.int32([0, 1, -1, 1, 1])),
        ("Sub", [np.array([True, False]), np.array([True])], {}, np.array([False, True])),
        ("ScatterElements", [np.zeros(3, "f4"), np.int32([2]), np.float32([5, 6])], {}, np.float32([0, 0, 5])),
        ("InplaceAdd", [np.zeros(3, "f4"), np.int32([-1, 3]), np.float32([5, 6])], {}, np.float32([6, 0, 5])),
        ("Lerp", [np.float16([0]), np.float16([8]), np.float32([0.25])], {}, np.float16([2])),
        ("Unpack", [np.arange(65), 65], {"num": 65}, list(np.arange(65))),
        ("SplitD", [np.arange(400), 200], {"split_dim": 0, "num_split": 200}, np.split(np.arange(400), 200)),
        (
            lambda x, *rest, **attrs: ops.BatchNorm(x, *rest, **attrs).y,
            [VOLUME, CHANNELS, CHANNELS, CHANNELS * 0, CHANNELS**2],
            {"data_format": "NCDHW", "is_training": False, "epsilon": 0.0},
            VOLUME + CHANNELS[:, None, None, None],
        ),
    ],
)
def test_what_cann_takes(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def assign_twice(x):
    first = ops.Assign(x.get_owner_builder().create_variable(0, "v"), np.ones(3, "f4"))
    return ops.Assign(first, x)


@pytest.mark.parametrize(
    ("build", "good", "bad"),
    [
        (assign_twice, 3, 5),
        (lambda x: ops.AddN([x, x.get_owner_builder().create_const(np.ones(3, "f4"))], N=2), 3, 1),
        (lambda x: ops.LayerNormV4(x, [7]).y, 7, 3),
        (lambda x: ops.Select(np.ones(3, bool), x, np.ones(3, "f4")), 3, 1),
        (lambda x: ops.BiasAdd(np.ones((2, 3), "f4"), x), 3, 1),
        (lambda x: ops.Split(0, x, 2, num_split=2)[0], 4, 3),
    ],
)
def test_a_size_that_depends_on_data_is_checked_like_any_other(build, good, bad):
    def with_size(size):
        return run(lambda n: build(ops.Fill(n, np.float32(1))), size)

    assert_close(with_size(np.array([good])), with_size(ints([good])))
    with pytest.raises(NodeError, match=f"float32\\[{bad}\\]"):
        with_size(np.array([bad]))


def test_axes_and_bounds_may_depend_on_data():
    assert_close(run(ops.ReduceMax, X, np.array([2, 0])), [X.max((0, 2))])
    assert_close(run(ops.Transpose, X, np.array([2, 0, 1])), [X.transpose(2, 0, 1)])
    assert_close(run(ops.StridedSlice, X[0, 0], np.array([9]), np.array([-9]), Fixed(np.array([-2]))), [X[0, 0, ::-2]])


def test_repeated_calls_follow_their_own_fed_permutations():
    x = np.float32([[1, 2], [3, 4]])
    results = run(lambda x, a, b: [ops.Transpose(x, each) for each in (a, a, b)], x, np.int64([1, 0]), np.int64([0, 1]))
    assert np.array_equal(results, [x.T, x.T, x])
