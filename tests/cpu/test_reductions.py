import numpy as np
import pytest

from esgen import DataType
from support.cpu import FLOATS, INTEGERS, NUMBERS, Draw, check, exact, ints

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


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


def test_softmax_over_any_axes():
    draw = Draw("Softmax")
    for dtype in FLOATS * 3:
        x = draw.tensor(draw.shape(1), dtype, 100, 108)
        axes = draw.axes(x.ndim, least=1)
        logs = exact(x) - np.log(np.exp(exact(x)).sum(tuple(axes), keepdims=True))
        check("SoftmaxV2", [x], np.exp(logs).astype(dtype), axes=axes)
        check("LogSoftmaxV2", [x], logs.astype(dtype), axes=axes, slack=1e-6)
    check("SoftmaxV2", [np.array([0, 0, -np.inf], "f2")], np.array([0.5, 0.5, 0], "f4"), half_to_float=True)
