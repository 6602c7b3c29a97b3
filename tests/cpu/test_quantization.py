"""int8 and int4, against NumPy."""

import math
from functools import partial

import ml_dtypes
import numpy as np
import pytest

from esgen import DataType, GraphError, ops
from esgen.onnx import NodeError
from support.cpu import BF16, Draw, Fixed, Formatted, check, graph_of, run

INT4 = np.dtype(ml_dtypes.int4)
X = Draw("x").tensor([2, 3, 8], "f2")
SCALES = np.float32([0.5, 0.25, 0.125, 0.75, 0.0625, 1, -0.5, 0.375])  # Few digits, so that packing keeps them.
OFFSETS = np.float32([0, 2, -4, 100, -100, 6, 8, -2])
WIDE = Draw("wide").tensor([3, 8], "i4", -300, 300)


def narrow(x, dtype="i1", rounding=np.rint):
    limits = ml_dtypes.iinfo(dtype)
    return rounding(x).clip(limits.min, limits.max).astype(dtype)


def packed(offsets=0):
    return Fixed((SCALES.view("u4") | (np.int64(offsets) & 511) << 37 | 1 << 46).astype("u8"))


@pytest.mark.parametrize("mode", ["round", "floor", "ceil", "trunc"])
def test_static_quantization(mode):
    rounding, x = getattr(np, mode), X.astype("f4")
    attrs = {"scale": 7.0, "offset": 0.5, "sqrt_mode": True, "round_mode": mode.title()}
    check("AscendQuant", [X], narrow(x * 49 + 0.5, rounding=rounding), **attrs)
    expected = narrow(x * SCALES[:3, None] * 8 + OFFSETS[:3, None], rounding=rounding)
    check("AscendQuantV2", [x, SCALES[:3] * 8, OFFSETS[:3]], expected, axis=-2, round_mode=mode)


def test_ties_go_to_even_and_what_is_no_number_to_zero():
    x = np.float32([0.5, 1.5, -2.5, np.inf, -np.inf, np.nan])
    check("AscendQuant", [x], np.int8([0, 2, -2, 127, -128, 0]), scale=1.0, offset=0.0)
    [y] = run(lambda x: ops.AscendQuant(x, scale=1.0, offset=0.0, dst_type=DataType.DT_INT4), x)
    assert (y.dtype, y.tolist()) == (INT4, [0, 2, -2, 7, -8, 0])


@pytest.mark.parametrize(("name", "dtype"), [("qint8", "i1"), ("quint8", "u1"), ("qint32", "i4")])
def test_quantize(name, dtype):
    scales, zeros = SCALES[:3] / 64, np.int32([3, -70, 0])
    check("Quantize", [X, scales, zeros], narrow(X / scales[:, None] + zeros[:, None], dtype), dtype=f"torch.{name}")


@pytest.mark.parametrize(("data_type", "dtype", "top"), [(DataType.DT_INT8, "i1", 127), (DataType.DT_INT4, INT4, 7)])
def test_dynamic_quantization(data_type, dtype, top):
    smooth, ends = Draw("smooth").tensor([3, 8], "f2"), np.int32([4, 4, 6])
    x = X.astype("f4") * smooth[[0, 0, 0, 0, 2, 2]].reshape(X.shape)
    scale = abs(x).max(-1) / top
    check("DynamicQuant", [X, smooth, ends], [narrow(x / scale[..., None], dtype), scale], dst_type=data_type)
    check("GroupQuant", [X.reshape(6, 8), smooth, ends], narrow(x.reshape(6, 8), dtype), dst_type=data_type)

    y, scale, offset = run(lambda *operands: ops.DynamicQuantV2(*operands, dst_type=data_type), X, smooth, ends)
    y = y.astype("f4")
    assert ({*y.max(-1).flat}, {*y.min(-1).flat}) == ({top}, {-top - 1})
    assert (abs(y - offset[..., None] - x / scale[..., None]) < 0.501).all()


def test_a_row_of_zeros():
    check("DynamicQuant", [np.zeros((1, 2), "f2")], [np.zeros((1, 2), "i1"), np.zeros(1, "f4")])


def test_gelu_quant():
    x = X.astype("f4")
    gelu = x * (1 + np.vectorize(math.erf)(x.astype("f8") / math.sqrt(2))) / 2 * SCALES
    scale = abs(gelu).max(-1) / 127
    check("GeluQuant", [x, SCALES], [narrow(gelu / scale[..., None]), scale.astype("f4")])
    check(lambda *x: ops.GeluQuant(*x, quant_mode="static").y, [x, SCALES, OFFSETS], narrow(gelu + OFFSETS))


def test_back_to_floats():
    x = Draw("int8").tensor([3, 8], "i1")
    check("AscendAntiQuant", [x], (x.astype("f4") + 3) / 4, scale=0.5, offset=3.0, sqrt_mode=True)
    check("AscendAntiQuantV2", [x, SCALES, OFFSETS], ((x + OFFSETS) * SCALES).astype(BF16), dst_type=DataType.DT_BF16)
    check("AscendAntiQuantV2", [(x // 16).astype(INT4), SCALES], (x // 16 * SCALES).astype("f2"))
    tokens, bias = SCALES[:3], np.int32(OFFSETS)
    check(
        "DequantBias",
        [WIDE, SCALES, tokens, bias],
        ((WIDE + bias) * SCALES * tokens[:, None]).astype("f2"),
        output_dtype=1,
    )
    check("DequantBias", [WIDE, SCALES, None, OFFSETS], (WIDE * SCALES + OFFSETS).astype("f2"), output_dtype=1)


def test_packed_scales():
    check("TransQuantParamV2", [Fixed(SCALES * np.float32(1 + 2**-12)), Fixed(OFFSETS + 0.25)], packed(OFFSETS).array)
    check("AscendDequant", [WIDE, packed()], np.maximum(WIDE * SCALES, 0).astype("f4"), relu_flag=True)
    image, expected = Formatted(WIDE.reshape(3, 8, 1, 1), "NCHW"), (WIDE * SCALES**2).astype("f2").reshape(3, 8, 1, 1)
    check("AscendDequant", [image, SCALES.astype("f2")], expected, sqrt_mode=True, dtype=1)
    check("AscendRequant", [WIDE, packed(OFFSETS)], narrow(WIDE * SCALES + OFFSETS))
    short, total = WIDE.astype("i2"), np.maximum(WIDE + WIDE[::-1], 0)
    expected = [narrow(total * SCALES + OFFSETS), total.astype("i2")]
    check("AscendRequantS16", [short, packed(OFFSETS), short[::-1]], expected, dual_output=True, relu_flag=True)
    with pytest.raises(NodeError, match="a shift or other flags"):
        run(ops.AscendDequant, WIDE, Fixed(packed().array | 1 << 32))


@pytest.mark.parametrize("dtype", ["i1", INT4])
def test_integer_products(dtype):
    draw = Draw("product")
    x1, x2 = draw.tensor([3, 6], "i4", -8, 7), draw.tensor([6, 8], "i4", -8, 7)
    total, tokens, bias, operands = x1 @ x2, SCALES[:3], np.int32(OFFSETS), [x1.astype(dtype), x2.astype(dtype)]
    name = "QuantBatchMatmulV3"
    check(name, [*operands, packed(), None, bias], ((total + bias) * SCALES).astype("f2"), dtype=1)
    expected = (total * SCALES * tokens[:, None] + OFFSETS).astype(BF16)
    check(name, [operands[0], operands[1].T, SCALES, None, OFFSETS, tokens], expected, dtype=27, transpose_x2=True)
    check(name, [*operands, packed(OFFSETS)], narrow(total * SCALES + OFFSETS), dtype=2)
    check(name, [*operands, SCALES, None, bias], total + bias, dtype=3)


@pytest.mark.parametrize("group", [0, 32])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("stored", ["i1", INT4, "i4"])
def test_products_with_integer_weights(group, transposed, stored):
    draw, rows = Draw("weights"), 2 if group else 1
    x, weight, bias = draw.tensor([3, 40], "f2"), draw.tensor([40, 8], "i1", -8, 7), draw.tensor([8], "f2")
    scale, offset = draw.tensor([2, rows, 8], "f2", -1, 1)
    of_row = np.arange(40) // (group or 40)
    expected = x @ ((weight.astype("f8") + offset[of_row]) * scale[of_row]) + bias
    weight, scale, offset = (np.ascontiguousarray(each.T if transposed else each) for each in (weight, scale, offset))
    weight = (weight[:, ::2] & 15 | weight[:, 1::2] << 4).view("i4") if stored == "i4" else weight.astype(stored)
    attrs = {"transpose_weight": transposed, "antiquant_group_size": group, "slack": 1e-4}
    check("WeightQuantBatchMatmulV2", [x, weight, scale, offset, None, None, bias], expected.astype("f2"), **attrs)
    arguments = [x, weight, scale, offset, SCALES[None], OFFSETS[None], bias]
    check("WeightQuantBatchMatmulV2", arguments, narrow(expected * SCALES + OFFSETS), **attrs)


ROWS, BYTES, COLUMN = X[0], np.ones((8, 8), "i1"), np.ones((3, 1), "f2")


@pytest.mark.parametrize(
    ("build", "operands"),
    [
        (ops.AscendQuantV2, [ROWS, COLUMN]),
        (ops.AscendAntiQuantV2, [BYTES[:3], COLUMN.astype("f4")]),
        (ops.DynamicQuant, [ROWS, ROWS]),
        (ops.GeluQuant, [ROWS, COLUMN]),
        (ops.AddRmsNormQuant, [ROWS, ROWS, ROWS[0], COLUMN.astype("f4")]),
        (partial(ops.QuantBatchMatmulV3, dtype=1), [BYTES, BYTES, SCALES.reshape(2, 4)]),
        (partial(ops.QuantBatchMatmulV3, dtype=1), [BYTES[:3], BYTES, SCALES, None, WIDE]),
        (partial(ops.WeightQuantBatchMatmulV2, antiquant_group_size=32), [ROWS, BYTES, ROWS]),
    ],
)
def test_a_table_of_the_wrong_shape_is_refused_at_the_call(build, operands):
    with pytest.raises(GraphError, match=r"must hold one number|must have (the shape|scales)|the same for all rows"):
        graph_of(build, *operands)
