"""Changing the data type."""

import ml_dtypes
import numpy as np
import pytest

from esgen import DataType, ops
from esgen.graph.arrays import data_type_of
from support.cpu import BF16, EVERY_TYPE, FLOATS, Draw, Fixed, check, check_in_session, run, with_stored

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
ROWS = np.int64([[2], [0]])
NIBBLES = np.array([[1, -2, 3, -8, 7, 0, -1, -7]], ml_dtypes.int4)


@pytest.mark.parametrize("source", EVERY_TYPE, ids=str)
def test_cast(source):
    draw = Draw(source)
    for target in EVERY_TYPE:
        negative = source in FLOATS and target.kind != "u"
        x = draw.tensor([8], source, -100 * negative, 100) if source in FLOATS else draw.tensor([8], source)
        x[0] = 0
        check("Cast", [x], x.astype(target), dst_type=data_type_of(target))


MOST, LEAST = 2**63 - 1, -(2**63)


@pytest.mark.parametrize(
    ("x", "dtype", "expected"),
    [
        (np.array([1 + 2**-11 + 2**-30, 1 + 3 * 2**-11 - 2**-30, 1 + 2**-11]), "f2", [1 + 2**-10, 1 + 2**-10, 1]),
        (
            np.array([65520 - 2**-20, 65520, 2**-25 + 2**-70, -np.inf, np.nan]),
            "f2",
            [65504, np.inf, 2**-24, -np.inf, np.nan],
        ),
        (np.array([1 + 2**-8 + 2**-30, -1e300]), BF16, [1 + 2**-7, -np.inf]),
        (np.int32([2**30 + 2**22 + 1]), BF16, [2**30 + 2**23]),
        (np.float32([np.nan, np.inf, -np.inf, 3e9, -2.9]), "i4", [0, 2**31 - 1, -(2**31), 2**31 - 1, -2]),
        (np.float64([np.nan, 2**63, -1e300, 2**31 - 0.5]), "i8", [0, MOST, LEAST, 2**31 - 1]),
        (np.float16([np.nan, np.inf, -np.inf, 40000]), "i2", [0, 2**15 - 1, -(2**15), 2**15 - 1]),
        (np.float32([np.nan, np.inf, -np.inf, 257.5, -1]), "u1", [0, 255, 0, 1, 255]),
    ],
)
def test_cast_rounds_once_and_defines_every_result(x, dtype, expected):
    [y] = run(lambda x: ops.Cast(x, dst_type=data_type_of(np.dtype(dtype))), x)
    assert y.dtype == dtype
    np.testing.assert_array_equal(y.astype(object if y.dtype.kind in "iu" else "f8"), expected)


def test_cast_to_float16_agrees_with_numpy_beside_every_tie():
    halves = np.arange(0x7C00, dtype="u2").view("f2").astype("f8")
    ties = (halves[:-1] + halves[1:]) / 2
    x = np.concatenate([ties, np.nextafter(ties, 0), -np.nextafter(ties, np.inf)])
    [y] = run(lambda x: ops.Cast(x, dst_type=data_type_of(np.dtype("f2"))), x)
    assert y.tobytes() == x.astype("f2").tobytes()


CASES = [
    ("CastLike", [X, ROWS.astype("i4")], {}, X.astype("i4")),
    ("AdaCast", [np.uint16([0, 510, 65535])], {"pixel": 255}, np.float16([0, 2, 257])),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


NOT_EXPORTED = [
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
    (with_stored("Bitcast", keep_dim=True), [X], {"type": DataType.DT_INT16}, X.view("i2")),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), NOT_EXPORTED)
def test_operators_that_run_in_numpy(operator, arguments, attrs, expected):
    check_in_session(operator, arguments, expected, slack=1e-6, **attrs)


def test_a_bitcast_of_weights_is_folded_and_so_exports():
    def shifted(x, bits):
        return x + ops.Bitcast(bits, type=DataType.DT_FLOAT)

    check(shifted, [X, Fixed(Y.view("i4"))], X + Y)
