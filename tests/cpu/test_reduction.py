"""Reductions, scans and sorting."""

import numpy as np
import pytest

from esgen import DataType
from support.cpu import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    Draw,
    check,
    check_in_session,
    check_rounded,
    exact,
    ints,
    with_stored,
)
from support.oracles import log_sum_exp

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = Draw("x").tensor([3, 4, 5])
ZERO = np.zeros((), "f4")


def mean(x, axis, keepdims):
    if x.dtype.kind == "f":
        return np.mean(x, axis, keepdims=keepdims)
    total, count = np.sum(x, axis, "i8", keepdims=keepdims), int(np.prod([x.shape[each] for each in axis]))
    return np.sign(total) * (abs(total) // count)


REDUCTIONS = {
    "ReduceSum": (np.sum, NUMBERS),
    "ReduceProd": (np.prod, NUMBERS),
    "ReduceMean": (mean, NUMBERS),
    "ReduceMax": (np.max, NUMBERS),
    "ReduceMin": (np.min, NUMBERS),
    "ReduceAll": (np.all, [bool] * 8),
    "ReduceAny": (np.any, [bool] * 8),
}


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduction(name):
    reference, dtypes = REDUCTIONS[name]
    draw = Draw(name)
    for dtype in dtypes * 2:
        x, keep = draw.tensor(draw.shape(1, 3), dtype), draw.flag()
        axes = draw.axes(x.ndim, least=1)
        expected = np.asarray(reference(exact(x), tuple(axes), keepdims=keep)).astype(dtype)
        check(name, [x, ints(axes, draw.choice("i4", "i8"))], expected, keep_dims=keep, slack=1e-5)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_empty_axes_reduce_nothing(name):
    x = Draw(name).tensor([2, 3], REDUCTIONS[name][1][0])
    check(name, [x, ints([])], x)


def test_long_sums_stay_accurate():
    x = np.full((2**18, 2), 0.1, "f4")
    check("ReduceSum", [x, ints(0)], x[0] * 2**18)
    check("ReduceMean", [x, ints(0)], x[0])
    check("Cumsum", [x, ints(0)], np.cumsum(exact(x), 0).astype("f4"))


def test_empty_axes_can_mean_all():
    x = Draw("all").tensor([2, 3])
    check("ReduceMean", [x, ints([])], x.mean(), noop_with_empty_axes=False)


@pytest.mark.parametrize(
    ("name", "neutral"),
    [
        ("ReduceSum", np.float32(0)),
        ("ReduceSum", np.int32(0)),
        ("ReduceProd", np.float32(1)),
        ("ReduceProd", np.int64(1)),
        ("ReduceMean", np.float32("nan")),
        ("ReduceMax", np.float32("-inf")),
        ("ReduceMin", np.float32("inf")),
        ("ReduceLogSumExp", np.float32("-inf")),
        ("ReduceAll", np.True_),
        ("ReduceAny", np.False_),
    ],
)
def test_no_elements(name, neutral):
    check(name, [np.zeros((2, 0), neutral.dtype), ints(-1)], np.full(2, neutral))
    check(name, [np.zeros((0, 2), neutral.dtype), ints(-1)], np.full(0, neutral))


@pytest.mark.parametrize("width", [3, 40])
def test_nan_and_infinity_in_extremes(width):
    x = Draw(width).tensor([6, width])
    x[0, 0] = x[1, 1] = x[2, -1] = np.nan
    x[1, 2], x[3], x[4] = np.inf, -np.inf, np.inf
    for name, reference in {
        "ReduceMax": np.max,
        "ReduceMin": np.min,
        "ArgMaxV2": np.argmax,
        "ArgMin": np.argmin,
    }.items():
        check(name, [x, ints(1)], reference(x, 1))
        check(name, [x.T.copy(), ints(0)], reference(x, 1))


@pytest.mark.parametrize(("name", "reference"), [("ArgMaxV2", np.argmax), ("ArgMin", np.argmin)])
def test_index_of_the_first_extreme(name, reference):
    draw = Draw(name)
    for dtype in NUMBERS:
        x = draw.tensor(draw.shape(1), "i4", 0, 2).astype(dtype)
        axis = draw.axis(x.ndim)
        check(name, [x, ints(axis)], reference(exact(x), axis))
    check(name, [x, ints(axis)], np.int32(reference(x, axis)), dtype=DataType.DT_INT32)


def test_cumsum():
    draw = Draw("Cumsum")
    for dtype in NUMBERS * 2:
        x, exclusive, reverse = draw.tensor(draw.shape(1), dtype), draw.flag(), draw.flag()
        axis = draw.axis(x.ndim)
        flip = (lambda array, axis=axis: np.flip(array, axis)) if reverse else np.asarray
        sums = flip(np.cumsum(flip(exact(x)), axis))
        expected = (sums - exact(x) if exclusive else sums).astype(dtype)
        check("Cumsum", [x, ints(axis)], expected, exclusive=exclusive, reverse=reverse, slack=1e-5)


def test_top_k_prefers_the_first_of_equals():
    draw = Draw("TopKV2")
    for dtype in (FLOATS + INTEGERS) * 2:
        x, largest = draw.tensor(draw.shape(1), "i4", 0, 5), draw.flag()
        dim = draw.axis(x.ndim)
        k = draw.int(0, x.shape[dim])
        order = np.argsort(-x if largest else x, dim, kind="stable").take(range(k), dim)
        expected = [np.take_along_axis(x, order, dim).astype(dtype), order.astype("i4")]
        count = draw.choice(ints(k, "i4"), np.array(k, "i4"))
        check("TopKV2", [x.astype(dtype), count], expected, dim=dim, largest=largest)


def test_cumprod():
    x = np.float32([[2, 0, 3], [-1, 4, 0.5]])
    check_in_session("Cumprod", [x, ints(1)], np.float32([[2, 0, 0], [-1, -4, -2]]))
    check_in_session("Cumprod", [x, ints(-1)], np.float32([[0, 3, 1], [2, 0.5, 1]]), exclusive=True, reverse=True)


NO_AXES, MEANS = ints([]), np.broadcast_to(X.mean(1, keepdims=True), X.shape).copy()

FORMULAS = [
    *(
        ("LpNormV2", [X], {"p": p, "axes": [0, -1]}, (abs(exact(X)) ** p).sum((0, 2)) ** (1 / p))
        for p in (1.0, 2.0, -1.5)
    ),
    ("LpNormV2", [X * (X > 0)], {"p": 0.0, "axes": [1]}, (X > 0).sum(1)),
    *(("LpNormV2", [X], {"p": p}, abs(X).max()) for p in (np.inf, 2147483647.0)),
    *(("LpNormV2", [X], {"p": p}, abs(X).min()) for p in (-np.inf, -2147483648.0)),
    ("LpNormV2", [X * 0], {"epsilon": 0.5}, 0.5),
    ("ReduceLogSumExp", [X * 50, [1]], {"keep_dims": True}, log_sum_exp(exact(X * 50), 1)),
    ("ReduceLogSumExp", [X, NO_AXES], {}, np.log(np.exp(X).sum())),
    ("ReduceLogSum", [abs(X), [0, 2]], {}, np.log(abs(X).sum((0, 2)))),
    ("ReduceLogSum", [abs(X), NO_AXES], {}, np.log(abs(X).sum())),
    ("ReduceSumD", [X], {"axes": []}, X.sum()),
    ("ReduceProdD", [X], {"axes": [1]}, X.prod(1)),
    ("ReduceMeanD", [X], {"axes": [0, 2], "keep_dims": True}, X.mean((0, 2), keepdims=True)),
    ("ReduceMeanD", [X], {"axes": [], "noop_with_empty_axes": True}, X),
    ("ReduceMaxD", [X], {"axes": [1]}, X.max(1)),
    ("ReduceMinD", [X], {"axes": [-1]}, X.min(-1)),
    ("ReduceMeanWithCast", [X.astype("i4"), [1]], {"dtype": DataType.DT_FLOAT}, np.trunc(X).mean(1)),
    (with_stored("ReduceSum", noop_with_empty_axes=False), [X, NO_AXES], {}, X.sum()),
    ("SquareSumV1", [X], {"axis": [1]}, np.square(X).sum(1)),
    ("SquareSumV1", [X], {"axis": []}, np.square(X).sum()),
    (with_stored("SquareSumV1", noop_with_empty_axes=True), [X], {"axis": []}, np.square(X)),
    ("L2Loss", [X], {}, np.square(X).sum() / 2),
    ("ReduceStdWithMean", [X, MEANS], {"dim": [1]}, X.std(1, ddof=1)),
    (
        "ReduceStdWithMean",
        [X, MEANS],
        {"dim": [1], "unbiased": False, "invert": True, "epsilon": 0.5},
        (X.var(1) + 0.5) ** -0.5,
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=3e-5, **attrs)


CASES = [
    ("ArgMaxWithValue", [X], {"dimension": 1}, [np.int32(X.argmax(1)), X.max(1)]),
    ("ArgMinWithValue", [X], {"dimension": 0, "keep_dims": True}, [np.int32(X.argmin(0))[None], X.min(0)[None]]),
    ("ArgMaxD", [X], {"dimension": 1}, np.int32(X.argmax(1))),
    ("ArgMinD", [X], {"dimension": -1}, np.int32(X.argmin(-1))),
    ("ReduceLogSumExp", [exact(X), [1]], {}, log_sum_exp(exact(X), 1)[:, 0]),
    ("ArgMaxV2", [ZERO, 0], {}, np.int64(0)),
    ("Cumsum", [np.array(2, "f4"), 0], {"exclusive": True}, ZERO),
    ("Sort", [ZERO], {}, [ZERO, np.int32(0)]),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


@pytest.mark.parametrize(("descending", "order"), [(False, [4, 5, 0, 3, 7, 2, 1, 6]), (True, [1, 6, 2, 0, 3, 7, 5, 4])])
def test_sorting_is_stable_and_puts_nan_above_infinity(descending, order):
    x, order = np.float32([2, np.nan, np.inf, 2, -np.inf, 0, np.nan, 2]), np.int32(order)
    check("Sort", [x], [x[order], order], descending=descending)
    check("TopK", [x, 3], [x[order[:3]], order[:3]], largest=descending)


@pytest.mark.parametrize(("dim", "correction", "keepdim"), [([], 1, False), ([-1, 0], 0, True), ([1], 2, False)])
def test_deviation_and_mean(draw, dim, correction, keepdim):
    x, axes = draw.tensor([2, 4, 3]), tuple(dim) or None
    expected = [exact(x).std(axes, ddof=correction, keepdims=keepdim), exact(x).mean(axes, keepdims=keepdim)]
    check_rounded("ReduceStdV2", [x], expected, slack=1e-6, dim=dim, correction=correction, keepdim=keepdim)
