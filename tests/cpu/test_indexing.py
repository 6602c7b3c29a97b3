"""Gathering, and the diagonals of matrices."""

import numpy as np
import pytest

from esgen import ops
from support.cpu import Draw, check, check_in_session, either, graph_of, ints, outputs

X = Draw("x").tensor([3, 4, 5])
ROWS = np.int64([[2], [0]])
COLUMNS = np.int64([1, -1, 3])
ZERO = np.zeros((), "f4")
FACTOR = np.float32([0.75])


CASES = [
    ("Gather", [X, ROWS], {}, X[ROWS]),
    ("Gather", [X[:2], ROWS], {"batch_dims": 1}, X[[[0], [1]], ROWS]),
    ("IndexByTensor", [X, [ROWS, COLUMNS]], {"indices_mask": [0, 1, 1]}, X[:, ROWS, COLUMNS]),
    ("IndexByTensor", [X, [ROWS, COLUMNS]], {"indices_mask": [1, 0, 1]}, X[ROWS, :, COLUMNS]),
    ("OneHotD", [ROWS[:, 0].astype("i4"), ZERO + 1, ZERO], {"depth": 3}, np.eye(3, dtype="f4")[ROWS[:, 0]]),
    ("MatrixDiagV2", [X[0, 0], *(ints(each, "i4") for each in (-1, -1, -1)), ZERO], {}, np.diag(X[0, 0], -1)),
    (
        "MatrixDiagV2",
        [np.float32([[1, 2, 0], [3, 4, 5]]), *(ints(each, "i4") for each in ([0, 1], 3, -1)), ZERO + 9],
        {},
        np.float32([[3, 1, 9], [9, 4, 2], [9, 9, 5]]),
    ),
    ("IndexByTensor", [X, [ROWS]], {}, X[ROWS]),
    ("GatherV2D", [X, ROWS], {"axis": 1}, X[:, ROWS]),
    ("GatherV2", [ZERO, ROWS * 0, 0], {}, np.zeros((2, 1), "f4")),
    ("GatherElements", [FACTOR, np.array(0)], {}, FACTOR[0]),
    ("Trilu", [X], {}, np.tril(X)),
    ("Trilu", [X, np.array(-1)], {"upper": 1}, np.triu(X, -1)),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def take_per_batch(x, indices, axis, batch):
    if not batch:
        return np.take(x, indices, axis)
    return np.stack([take_per_batch(*pair, axis - 1, batch - 1) for pair in zip(x, indices, strict=True)])


def test_gather(draw, dtype):
    for _ in range(3):
        x, negative = draw.tensor(draw.shape(1), dtype), draw.flag()
        axis = draw.int(0, x.ndim - 1)
        batch, size = draw.int(0, axis), x.shape[axis]
        indices = draw.tensor([*x.shape[:batch], *draw.shape(0, 2, smallest=0)], "i4", -size * negative, size - 1)
        arguments = [x, either(draw, indices), ints(axis - x.ndim * draw.flag())]
        expected = take_per_batch(x, indices, axis, batch)
        check("GatherV2", arguments, expected, batch_dims=batch, negative_index_support=negative)

    leading, shape = x.shape[: draw.int(1, x.ndim)], draw.shape(0, 2)
    coordinates = [draw.tensor(shape, "i4", -size * negative, size - 1) for size in leading]
    check("GatherNd", [x, np.stack(coordinates, -1)], x[tuple(coordinates)], negative_index_support=negative)


def test_gather_elements(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    axis = draw.axis(x.ndim)
    shape = [draw.int(1, size) for size in x.shape]
    index = draw.tensor(shape, draw.choice("i4", "i8"), 0, x.shape[axis] - 1)
    places = list(np.indices(shape))
    places[axis] = index
    check("GatherElements", [x, index], x[tuple(places)], dim=axis)


def test_one_hot_of_any_index(draw, dtype):
    x, (on, off) = draw.tensor(draw.shape(0, 3), "i4", -1, 4), (draw.tensor([], dtype) for _ in range(2))
    axis = draw.int(-1, x.ndim)
    expected = np.moveaxis(np.where(x[..., None] == np.arange(4), on, off), -1, axis)
    check("OneHot", [x, ints(4), on, off], expected, axis=axis)


def test_triangles(draw, dtype):
    x, diagonal = draw.tensor(draw.shape(2), dtype), draw.int(-3, 3)
    check("Tril", [x], np.tril(x, diagonal), diagonal=diagonal)
    check("Triu", [x], np.triu(x, diagonal), diagonal=diagonal)


def test_index_by_tensor_has_a_shape_at_the_call():
    graph, _ = graph_of(
        lambda x, *indices: ops.IndexByTensor(x, list(indices), indices_mask=[1, 0, 1]), X, ROWS, COLUMNS
    )
    assert graph.outputs[0].shape == (2, 3, 4)


def test_embedding_bag():
    bag, table, indices, none = outputs("EmbeddingBag", 0), X[0], np.int32([3, 0, 1, 2, 3]), np.zeros(5, "f4")
    starts = np.int32([0, 2, 2])
    for mode in ("sum", "mean", "max"):
        first, last = (getattr(np, mode)(table[rows], 0) for rows in ([3, 0], [1, 2, 3]))
        check_in_session(bag, [table, indices, starts], np.stack([first, none, last]), slack=1e-6, mode=mode)
    expected = np.stack([table[0], (table[1] + table[2]) / 2])
    check_in_session(bag, [table, indices, np.int32([0, 2, 5])], expected, padding_idx=3, include_last_offset=True)
    scales = X[1, 0]
    check_in_session(bag, [table, indices, starts[:1], scales], (scales @ table[indices])[None], slack=1e-5, mode="sum")
