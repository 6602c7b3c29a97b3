import numpy as np
import pytest

from esgen import DataType, Session, ops
from support.cpu import Draw, check, graph_of

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
ZERO = np.zeros((), "f4")


SHAPE, SEED = np.int32([100, 100]), {"seed": 1}
SHARES = np.log(np.float32([[1, 3]]))

# Each with its type, bounds, mean and deviation.
DRAWS = [
    ("RandomUniform", [SHAPE], SEED | {"dtype": DataType.DT_FLOAT16}, "f2", (0, 1 - 2**-10), 0.5, 12**-0.5),
    ("RandomUniformInt", [SHAPE, np.array(-1), np.array(2)], SEED, "i8", (-1, 1), 0, (2 / 3) ** 0.5),
    ("RandomStandardNormal", [SHAPE], SEED | {"dtype": DataType.DT_FLOAT}, "f4", (-6, 6), 0, 1),
    ("TruncatedNormal", [SHAPE], SEED, "f4", (-2, 2), 0, 0.8796),
    ("Multinomial", [SHARES, np.array(10000, "i4")], SEED, "i8", (0, 1), 0.75, 0.433),
    ("StatelessBernoulliV2", [np.full(SHAPE, 0.75, "f4"), np.array(1), np.array(0)], {}, "f4", (0, 1), 0.75, 0.433),
]


def two_runs(name, arguments, attrs):
    graph, feeds = graph_of(lambda *operands: getattr(ops, name)(*operands, **attrs), *arguments)
    session = Session(device="cpu")
    session.add_graph(1, graph)
    return [session.run(1, feeds)[0] for _ in range(2)]


@pytest.mark.parametrize(("name", "arguments", "attrs", "dtype", "bounds", "mean", "deviation"), DRAWS)
def test_distributions_and_seeds(name, arguments, attrs, dtype, bounds, mean, deviation):
    first, second = two_runs(name, arguments, attrs)
    assert (first.dtype, first.size) == (dtype, 10000)
    assert bounds[0] <= first.min() and first.max() <= bounds[1]
    assert (first.mean(dtype="f8"), first.std(dtype="f8")) == pytest.approx((mean, deviation), abs=0.03)
    assert np.array_equal(first, second) == name.startswith("Stateless")
    np.testing.assert_array_equal(two_runs(name, arguments, attrs), [first, second])


def test_without_a_seed_sessions_differ():
    assert not np.array_equal(*(two_runs("TruncatedNormal", [SHAPE], {}) for _ in range(2)))


CASES = [
    (
        "DropOutDoMask",
        [X, np.packbits(np.resize(Y > 0, 128), bitorder="little"), ZERO + 0.5],
        {},
        np.where(Y > 0, 2 * X, 0),
    ),
    ("Dropout", [X], {"dropout_ratio": 0.9}, X),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)
