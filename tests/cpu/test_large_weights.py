"""The faster forms that large weights take give the results of the plain ones."""

import ml_dtypes
import numpy as np
import pytest

from esgen import GraphBuilder, Session, ops

RANDOM = np.random.default_rng(0)


def run(function, x):
    builder = GraphBuilder()
    return Session(device="cpu").run(builder.build_and_reset([function(builder.create_input(0))]), [x])[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("rows", [(1,), (5,), (2, 150), (0,)])
@pytest.mark.parametrize("form", ["plain", "attribute", "node"])
def test_a_product_with_a_large_weight(dtype, rows, form):
    weight = RANDOM.integers(-2, 3, (1100, 1000)).astype(dtype)
    x = RANDOM.integers(-2, 3, (*rows, 1100)).astype(dtype)
    products = {
        "plain": lambda x: ops.BatchMatMul(x, weight),
        "attribute": lambda x: ops.BatchMatMul(x, weight.T, adj_x2=True),
        "node": lambda x: ops.BatchMatMul(x, ops.Transpose(x.node.graph.builder.create_const(weight.T), [1, 0])),
    }
    np.testing.assert_array_equal(run(products[form], x), (x.astype("f4") @ weight.astype("f4")).astype(dtype))


def test_an_optimized_convolution_keeps_nan_infinity_and_rounding():
    weight, bias = RANDOM.integers(1, 3, (32, 32, 1, 1)).astype("f4"), RANDOM.integers(-9, 9, 32).astype("f4")
    x = RANDOM.integers(-3, 3, (1, 32, 8, 8)).astype("f4")
    x[0, 0, 0, :3] = np.nan, np.inf, -np.inf

    def layer(x):
        y = ops.Conv2D(x, weight, bias, strides=[1] * 4, pads=[0] * 4, data_format="NCHW")
        rounded = ops.Cast(ops.Cast(ops.Relu(y + x) + 0.1, dst_type=1), dst_type=0)
        return 1.0 / (rounded + 3.0) * rounded

    with np.errstate(invalid="ignore"):
        y = np.einsum("nchw,oc->nohw", x, weight[..., 0, 0]) + bias[:, None, None]
        rounded = (np.maximum(y + x, 0) + np.float32(0.1)).astype("f2").astype("f4")
        np.testing.assert_array_equal(run(layer, x), 1 / (rounded + 3) * rounded)
