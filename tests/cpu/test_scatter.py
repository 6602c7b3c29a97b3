"""Writing into chosen elements of a tensor."""

import numpy as np
import pytest

from esgen import Session, ops
from esgen.onnx import NodeError
from support.cpu import NUMBERS, Draw, assert_close, check, exact, graph_of, run

X = Draw("x").tensor([3, 4, 5])
ZERO = np.zeros((), "f4")


CASES = [
    ("ScatterNd", [np.int64([[1], [1]]), np.float32([2, 3]), [3]], {}, np.float32([0, 5, 0])),
    ("SparseToDense", [np.int64([[0, 1], [1, 0]]), [2, 2], ZERO + 1, ZERO + 9], {}, np.float32([[9, 1], [1, 9]])),
    (
        "InplaceIndexAdd",
        [X[0, :2, :3], np.int32([2, 2]), np.ones((2, 2), "f4"), ZERO + 4],
        {"axis": 1},
        X[0, :2, :3] + np.float32([0, 0, 8]),
    ),
    (
        "ArgMaxGrad",
        [np.zeros((2, 2), "f4"), np.int32([1, 0]), np.float32([5, 6])],
        {"dimension": 0},
        np.float32([[0, 6], [5, 0]]),
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def test_scatter_elements(draw, dtype):
    x = draw.tensor(draw.shape(1), dtype)
    axis = draw.axis(x.ndim)
    shape = [draw.int(1, size) for size in x.shape]
    index = draw.tensor(shape, draw.choice("i4", "i8"), 0, x.shape[axis] - 1)
    places = list(np.indices(shape))
    places[axis] = index

    updates = draw.tensor(shape, dtype)
    for reduction, combine in {"add": np.add, "mul": np.multiply}.items() if dtype in NUMBERS else ():
        expected = exact(x).copy()
        combine.at(expected, tuple(places), exact(updates))
        check(
            "ScatterElements", [x, index, updates], expected.astype(dtype), axis=axis, reduction=reduction, slack=1e-6
        )
    places[axis] = index = x.shape[axis] - 1 - np.indices(shape)[axis]
    expected = x.copy()
    expected[tuple(places)] = updates
    check("ScatterElements", [x, index, updates], expected, axis=axis)


UFUNCS = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum, "Min": np.minimum}


SCATTERS = [
    *("ScatterAdd", "ScatterSub", "ScatterMul", "ScatterMax", "ScatterMin", "ScatterUpdate"),
    *("ScatterNdAdd", "ScatterNdSub", "ScatterNdMax", "ScatterNdMin", "ScatterNdUpdate"),
    *("InplaceAdd", "InplaceSub", "InplaceUpdate", "TensorScatterAdd", "TensorScatterUpdate", "ScatterNonAliasingAdd"),
]


@pytest.mark.parametrize("name", SCATTERS)
def test_scattering_to_places_that_repeat(name):
    coordinates = any(word in name for word in ("Nd", "Tensor", "Aliasing"))
    indices = np.int32([[2, 1], [0, 3], [2, 1]] if coordinates else [2, 0, 2])
    places, expected = tuple(indices.T) if coordinates else indices, X.copy()
    updates = Draw(name).tensor(X[places].shape)
    if name.endswith("Update"):
        expected[places] = updates
    else:
        UFUNCS[name[-3:]].at(expected, places, updates)
    check(name, [X, indices, updates], expected, slack=1e-6)


def test_scattering_into_a_variable_lasts():
    def variable(x):
        return x.get_owner_builder().create_variable(0, "v")

    session = Session(device="cpu")
    session.run(*graph_of(lambda x: ops.Assign(variable(x), x), np.float32([1, 2])))
    session.add_graph(1, graph_of(lambda x: ops.ScatterAdd(variable(x), np.int32([1]), x), np.float32([5]))[0])
    assert_close([session.run(1, [[5]])[0] for _ in range(2)], np.float32([[1, 7], [1, 12]]))


def test_scatter_nd_update_fills_slots():
    pool, tokens, slots = Draw("pool").tensor([3, 4, 2]), Draw("tokens").tensor([1, 2, 2]), np.int32([[[2, 1], [0, 3]]])
    expected = pool.copy()
    expected[[2, 0], [1, 3]] = tokens[0]
    check("ScatterNdUpdate", [pool, slots, tokens], expected)
    with pytest.raises(NodeError, match="negative"):
        run(ops.ScatterNdUpdate, pool, slots - 1, tokens)
