"""Slices, views and reversing."""

import numpy as np
import pytest

from support.cpu import Draw, check, either, ints

X = Draw("x").tensor([3, 4, 5])
ZERO = np.zeros((), "f4")


CASES = [
    ("StridedSliceV2", [X, [-1, 1], [-9, 99], [2, 0], [-2, 1]], {}, X[1:, :, ::-2]),
    ("ReverseV2", [X, [0, -1]], {}, X[::-1, :, ::-1]),
    (
        "ReverseSequence",
        [X[0, :2, :3].T, np.int32([2, 3])],
        {"seq_dim": 0, "batch_dim": 1},
        X[0, [0, 1], [[1, 2], [0, 1], [2, 0]]],
    ),
    ("Roll", [X], {"shifts": [1, -7], "dims": [0, -1]}, np.roll(X, (1, -7), (0, -1))),
    ("Roll", [X], {"shifts": [7]}, np.roll(X, 7)),
    ("AsStrided", [X, [3, 2], [1, 20], np.array([5])], {}, X[:2, 1, :3].T),
    ("SliceD", [X], {"offsets": [1, 0, 2], "size": [2, -1, 1]}, X[1:, :, 2:3]),
    ("StridedSliceD", [X], {"begin": [2, 1], "end": [0, 0], "strides": [-1, 2], "end_mask": 2}, X[2:0:-1, 1::2]),
    (
        "ViewCopy",
        [np.zeros((2, 3), "f4"), [2], [3], ints(1), np.float32([5, 6, 7, 8]), [2], [2], ints(1)],
        {},
        np.float32([[0, 6, 0], [0, 8, 0]]),
    ),
    ("ReverseV2", [ZERO, [0]], {}, ZERO),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def test_slice(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    offsets = [draw.int(0, size) for size in x.shape]
    sizes = [draw.int(-1, size - offset) for size, offset in zip(x.shape, offsets, strict=True)]
    index = tuple(slice(at, None if size < 0 else at + size) for at, size in zip(offsets, sizes, strict=True))
    check("Slice", [x, either(draw, offsets), either(draw, sizes)], x[index])


def strided_slice_arguments(index):
    def mask(test):
        return sum(bool(test(entry)) << bit for bit, entry in enumerate(index))

    slices = [
        entry if isinstance(entry, slice) else slice(entry if isinstance(entry, int) else 0, 0, 1) for entry in index
    ]
    bounds = [[getattr(entry, part) or 0 for entry in slices] for part in ("start", "stop", "step")]
    return bounds, {
        "begin_mask": mask(lambda entry: isinstance(entry, slice) and entry.start is None),
        "end_mask": mask(lambda entry: isinstance(entry, slice) and entry.stop is None),
        "ellipsis_mask": mask(lambda entry: entry is ...),
        "new_axis_mask": mask(lambda entry: entry is None),
        "shrink_axis_mask": mask(lambda entry: isinstance(entry, int)),
    }


def test_strided_slice(draw, dtype):
    for _ in range(6):
        x, constant = draw.tensor([draw.int(2, 5) for _ in range(draw.int(1, 4))], dtype), draw.flag()
        steps = (1, 2, -1, -2) if constant else (1, 2)
        index = []
        for _ in range(draw.int(1, x.ndim)):
            start, stop = (draw.choice(None, draw.int(-7, 7)) for _ in range(2))
            index.append(draw.choice(draw.int(-2, 1), *[slice(start, stop, draw.choice(*steps))] * 3))
        for extra in (..., None, None):
            if draw.flag():
                index.insert(draw.int(0, len(index)), extra)
        (begin, end, strides), masks = strided_slice_arguments(index)
        bound = ints if constant else np.array
        check("StridedSlice", [x, bound(begin), bound(end), ints(strides)], x[tuple(index)], **masks)
