"""Finding, counting and binning values."""

import numpy as np
import pytest

from esgen import DataType
from support.cpu import Draw, check, check_in_session

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
ZERO = np.zeros((), "f4")
SPARSE = np.where(X > 2, X, 0)
SORTED, WHOLE = np.sort(X), np.int32([[3, 1], [3, 7]])


CASES = [
    ("NonZero", [SPARSE], {"transpose": True, "dtype": DataType.DT_INT32}, np.int32(np.nonzero(SPARSE))),
    ("Where", [SPARSE], {}, np.argwhere(SPARSE)),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


NOT_EXPORTED = [
    (
        "UniqueWithCountsAndSorting",
        [WHOLE],
        {"return_inverse": True, "return_counts": True},
        [np.int32([1, 3, 7]), np.int64([[1, 0], [1, 2]]), np.int64([1, 2, 1])],
    ),
    ("Bucketize", [WHOLE], {"boundaries": [1.0, 3.5]}, np.int32([[1, 1], [1, 2]])),
    ("Bucketize", [WHOLE], {"boundaries": [1.0, 3.5], "right": False}, np.int32([[1, 0], [1, 2]])),
    ("SearchSorted", [SORTED, Y], {}, (SORTED[..., None, :] < Y[..., None]).sum(-1)),
    ("SearchSorted", [X, X, X.argsort()], {"right": True}, X.argsort().argsort() + 1),
    ("HistogramV2", [X, ZERO[None] - 2, ZERO[None] + 3], {"bins": 7}, np.histogram(X, 7, (-2, 3))[0].astype("i4")),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), NOT_EXPORTED)
def test_operators_that_run_in_numpy(operator, arguments, attrs, expected):
    check_in_session(operator, arguments, expected, slack=1e-6, **attrs)
