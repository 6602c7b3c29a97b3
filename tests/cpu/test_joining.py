"""Concatenating and splitting."""

import numpy as np
import pytest

from support.cpu import Draw, check, ints

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])


CASES = [
    ("Concat", [1, [X, Y]], {"N": 2}, np.hstack([X, Y])),
    ("ConcatV2D", [[X, Y]], {"concat_dim": -1, "N": 2}, np.dstack([X, Y])),
    ("PhonyConcat", [[X, Y]], {"concat_dim": [0], "N": [2]}, np.vstack([X, Y])),
    ("PhonySplit", [X, 2], {"split_dim": [1], "num_split": [2]}, np.hsplit(X, 2)),
    ("SplitVD", [X, 2], {"size_splits": [-1, 2], "split_dim": 2, "num_split": 2}, np.dsplit(X, [3])),
    ("Pack", [[np.array(7, "i4"), np.array(2, "i8")]], {"N": 2}, np.int32([7, 2])),
    ("ConcatD", [[np.array(7), np.int64([2, 3])]], {"concat_dim": 0, "N": 2}, np.int64([7, 2, 3])),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def test_joining_and_splitting(draw, dtype):
    shape, count = draw.shape(1), draw.int(1, 3)
    parts, axis = [draw.tensor(shape, dtype) for _ in range(count)], draw.axis(len(shape))
    joined = np.concatenate(parts, axis)
    check("ConcatV2", [parts, ints(axis)], joined, N=count)
    check("ConcatD", [parts], joined, concat_dim=axis, N=count)
    check("Split", [ints(axis), joined, count], parts, num_split=count)
    check("SplitD", [joined, count], parts, split_dim=axis, num_split=count)
    cut = draw.int(0, joined.shape[axis])
    check("SplitV", [joined, ints([cut, -1]), ints(axis), 2], np.split(joined, [cut], axis), num_split=2)
    axis = draw.axis(len(shape) + 1)
    check("Pack", [parts], np.stack(parts, axis), axis=axis, N=count)
    check("Unpack", [np.stack(parts, axis), count], parts, num=count, axis=axis)
