"""Products of matrices, and biases."""

import numpy as np
import pytest

from support.cpu import FLOATS, Draw, check, check_in_session, check_rounded, exact

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
Z = Draw("z").tensor([3, 4, 5])
FACTOR = np.float32([0.75])


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("i4"), np.dtype("i1")], ids=str)
def test_matrix_products(dtype):
    draw = Draw("MatMul", dtype)
    result = np.dtype("i4") if dtype == "i1" else dtype
    for name in ("MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2") * 2:
        batch = draw.shape(0, 2) if name.startswith("Batch") else []
        rows, inner, columns = (draw.int(0, 5) for _ in range(3))
        a, b = (
            draw.tensor([*batch, rows, inner], dtype),
            draw.tensor([*draw.broadcastable(batch), inner, columns], dtype),
        )
        bias = [draw.tensor([columns], result)] if name != "BatchMatMul" and draw.flag() else []
        expected = sum(map(exact, bias), exact(a.astype(result)) @ exact(b.astype(result))).astype(result)
        swaps = [draw.flag(), draw.flag()]
        operands = [x.swapaxes(-1, -2).copy() if swap else x for x, swap in zip((a, b), swaps, strict=True)]
        prefix = "adj" if name.startswith("Batch") else "transpose"
        check(name, operands + bias, expected, slack=1e-5, **{f"{prefix}_x1": swaps[0], f"{prefix}_x2": swaps[1]})


IMAGE = X.reshape(1, 3, 4, 5)

FORMULAS = [
    ("MatMulV2", [X[0], Y[0].T, Z[0, :1, :4]], {}, X[0] @ Y[0].T + Z[0, 0, :4]),
    ("BatchMatMulV2", [X[0, 0], Y[0, 0]], {}, [[X[0, 0] @ Y[0, 0]]] * np.ones((1, 1))),
    ("BiasAdd", [IMAGE, Y[:, 0, 0]], {"data_format": "NCHW"}, IMAGE + Y[:, :1, :1]),
    ("BiasAdd", [IMAGE, Y[0, 0]], {"data_format": "NHWC"}, IMAGE + Y[0, 0]),
    (
        "GEMM",
        [X[0], Y[0], Z[0, :, :4], FACTOR, -2 * FACTOR],
        {"transpose_b": True},
        0.75 * X[0] @ Y[0].T - 1.5 * Z[0, :, :4],
    ),
    ("FullyConnection", [X, Y[:2], Z[0, 0, :2]], {"num_output": 2}, np.einsum("nij,fij->nf", X, Y[:2]) + Z[0, 0, :2]),
    ("FullyConnection", [X, Y[0].T], {"num_output": 4, "axis": 2, "transpose": True}, X @ Y[0].T),
    *(
        ("Einsum", [[X, Y]], {"equation": each, "N": 2}, np.einsum(each, X, Y))
        for each in ("bik,bjk->bji", "...ik,...jk")
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=3e-5, **attrs)


def test_transpose_batch_mat_mul():
    x1, x2 = Draw("x1").tensor([3, 4, 5]), Draw("x2").tensor([4, 5, 2])
    y, attrs = np.einsum("mbk,bkn->mbn", x1, x2), {"perm_x1": [1, 0, 2], "perm_x2": [0, 1, 2], "perm_y": [1, 0, 2]}
    check("TransposeBatchMatMul", [x1, x2], y, slack=1e-5, **attrs)
    check(
        "TransposeBatchMatMul", [x1, x2], y.reshape(3, 2, 4).swapaxes(0, 1), slack=1e-5, batch_split_factor=2, **attrs
    )


def test_determinants():
    check_in_session("MatrixDeterminant", [np.float32([[[1, 2], [3, 4]], [[2, 0], [7, 3]]])], np.float32([-2, 6]))
