"""Moving, picking, scattering and reinterpreting elements, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

from esgen import DataType, Session, ops
from support.cpu import BF16, INTEGERS, Draw, Fixed, assert_close, check, check_in_session, graph_of, ints

X, Y = Draw("x").tensor([3, 4, 5]), Draw("y").tensor([3, 4, 5])
ROWS, COLUMNS, ZERO = np.int64([[2], [0]]), np.int64([1, -1, 3]), np.zeros((), "f4")
SPARSE = np.where(X > 2, X, 0)
PADS = [[1, 2], [0, 0], [3, 1]]

CASES = [
    ("TensorMove", [X], {}, X),
    ("IdentityN", [[X, ROWS], 2], {}, [X, ROWS]),
    ("AccumulateNV2", [[X, Y]], {"N": 2}, X + Y),
    ("Concat", [1, [X, Y]], {"N": 2}, np.hstack([X, Y])),
    ("ConcatV2D", [[X, Y]], {"concat_dim": -1, "N": 2}, np.dstack([X, Y])),
    ("PhonyConcat", [[X, Y]], {"concat_dim": [0], "N": [2]}, np.vstack([X, Y])),
    ("PhonySplit", [X, 2], {"split_dim": [1], "num_split": [2]}, np.hsplit(X, 2)),
    ("TransposeD", [X], {"perm": [2, 0, 1]}, X.transpose(2, 0, 1)),
    ("Permute", [X], {"order": [1, 2, 0]}, X.transpose(1, 2, 0)),
    ("FlattenV2", [X], {"axis": 0, "end_axis": -2}, X.reshape(12, 5)),
    ("SqueezeV3", [X[:1, :, :1], [-1]], {}, X[:1, :, 0]),
    ("UnsqueezeV3", [X, [0, -1]], {}, X[None, ..., None]),
    ("Expand", [X[:, :1], [2, -1, 4, 1]], {}, np.broadcast_to(X[:, :1], (2, 3, 4, 5))),
    ("Empty", [np.int32([2, 3])], {"init": True}, np.zeros((2, 3), "i4")),
    ("LinSpace", [np.ones((), "f4"), ZERO - 2, 7], {}, np.linspace(1, -2, 7, dtype="f4")),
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
    ("PadV2", [X, PADS, ZERO + 9], {}, np.pad(X, PADS, constant_values=9)),
    ("PadV3", [X, [0, -1, 0, 0, -2, 1]], {"mode": "circular"}, X[:2, :, [2, 3, 4, 0]]),
    *(("MirrorPad", [X, PADS], {"mode": mode.upper()}, np.pad(X, PADS, mode)) for mode in ("reflect", "symmetric")),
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
    ("NonZero", [SPARSE], {"transpose": True, "dtype": DataType.DT_INT32}, np.int32(np.nonzero(SPARSE))),
    ("Where", [SPARSE], {}, np.argwhere(SPARSE)),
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
    ("CastLike", [X, ROWS.astype("i4")], {}, X.astype("i4")),
    ("AdaCast", [np.uint16([0, 510, 65535])], {"pixel": 255}, np.float16([0, 2, 257])),
    ("MulNoNan", [np.float32([np.inf, 2]), np.float32([0, 3])], {}, np.float32([0, 6])),
    ("DivNoNan", [np.float32([1, 6]), np.float32([0, 3])], {}, np.float32([0, 2])),
    ("TruncateMod", [X, Y], {}, np.fmod(X, Y)),
    (
        "DropOutDoMask",
        [X, np.packbits(np.resize(Y > 0, 128), bitorder="little"), ZERO + 0.5],
        {},
        np.where(Y > 0, 2 * X, 0),
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_against_numpy(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


NIBBLES = np.array([[1, -2, 3, -8, 7, 0, -1, -7]], ml_dtypes.int4)
SORTED, WHOLE = np.sort(X), np.int32([[3, 1], [3, 7]])

IN_NUMPY = [
    ("Bitcast", [X], {"type": DataType.DT_INT32}, X.view("i4")),
    ("Bitcast", [X], {"type": DataType.DT_BF16}, X.view(BF16).reshape(3, 4, 5, 2)),
    ("Bitcast", [np.uint8([[1, 2]])], {"type": DataType.DT_INT16}, np.int16([0x0201])),
    ("Bitcast", [NIBBLES], {"type": DataType.DT_UINT32}, np.uint32([0x9F0783E1])),
    ("Bitcast", [np.uint32([0x9F0783E1])], {"type": DataType.DT_INT4}, NIBBLES),
    (
        "SignBitsUnpack",
        [np.uint8([0b0110_0001])],
        {"size": 2, "dtype": DataType.DT_FLOAT16},
        np.float16([[1, -1, -1, -1], [-1, 1, 1, -1]]),
    ),
    ("Atan2", [np.float32([1, -0.0, 0]), np.float32([-1, -1, 2])], {}, np.float32([0.75, -1, 0]) * np.float32(np.pi)),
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


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), IN_NUMPY)
def test_meanings_in_numpy(operator, arguments, attrs, expected):
    check_in_session(operator, arguments, expected, **attrs)


def test_a_bitcast_of_weights_is_folded_and_so_exports():
    def shifted(x, bits):
        return x + ops.Bitcast(bits, type=DataType.DT_FLOAT)

    check(shifted, [X, Fixed(Y.view("i4"))], X + Y)


@pytest.mark.parametrize("dtype", [*INTEGERS, np.dtype("u8")], ids=str)
def test_bits(dtype):
    draw, width = Draw(dtype), 8 * dtype.itemsize
    a, b, counts = draw.tensor([9], dtype), draw.tensor([9], dtype), draw.tensor([9], dtype, -2, width + 2)
    for name in ("And", "Or", "Xor"):
        check(f"Bitwise{name}", [a, b], getattr(np, f"bitwise_{name.lower()}")(a, b))
    check("Invert", [a], ~a)
    check("LeftShift", [a, counts], a << counts.clip(0, width - 1))
    check("RightShift", [a, counts], a >> counts.clip(0, width - 1))


UFUNCS = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum, "Min": np.minimum}
SCATTERS = [
    *(f"{family}{how}" for family in ("Scatter", "ScatterNd") for how in ("Add", "Sub", "Max", "Min")),
    *("ScatterMul", "ScatterUpdate", "InplaceAdd", "InplaceSub", "InplaceUpdate"),
    *("TensorScatterAdd", "TensorScatterUpdate", "ScatterNonAliasingAdd"),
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
