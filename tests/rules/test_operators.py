"""What ESGen's own rules give, refuse and doubt, for each kind of rule. Results are worked out by hand or by NumPy."""

import random
import re

import numpy as np
import pytest

from esgen import DataType, GraphError
from support.calls import Calls, agrees, described, flattened, vaguer_forms

SAME = {"strides": [1, 1, 1, 1], "pads": [1, 1, 1, 1]}
HALVING = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2], "data_format": "NCHW"}
QKV = "f16[2, 8, 5, 64]", "f16[2, 2, 9, 64]", "f16[2, 2, 9, 32]"
HEADS = {"num_heads": 8, "num_key_value_heads": 2}


def case(op_type, *operands, **attrs):
    return op_type, operands, attrs


def unquoted(message):
    return re.sub("['\"]", "", message)


def named(rows):
    return [pytest.param(*call, wanted, id=call[0]) for call, wanted in rows]


RESULTS = [
    (case("Relu", "f16[-1, 3, 8, 8]@NCHW"), "f16[-1, 3, 8, 8]@NCHW"),
    (case("Relu", "?"), "?[?]"),
    (case("Add", "f16[-1, 1, 4]", "f32[3, 1]"), "f32[-1, 3, 4]"),
    (case("Mul", "i32[-1]", "i32[5]"), "i32[5]"),
    (case("Pow", "i32[2]", "f16[]"), "f16[2]"),
    (case("Pow", "u8[2]", "i8[]"), "i16[2]"),
    (case("Abs", "c64[2]"), "f32[2]"),
    (case("Equal", "?", "f32[2]"), "bool[?]"),
    (case("Cast", "f32[2]", dst_type=DataType.DT_INT8), "i8[2]"),
    (case("SelectV2", "bool[2, 1]", "f32[]", "f32[3]"), "f32[2, 3]"),
    (case("SwiGlu", "bf16[4, 6]"), "bf16[4, 3]"),
    (case("ReduceSum", "f32[2, 3, 4]", "i32[2]=0,-1"), "f32[3]"),
    (case("ReduceSum", "f32[2, 3]", "i32[0]="), "f32[2, 3]"),
    (case("ReduceMean", "f32[2, 3]", "i32[0]=", noop_with_empty_axes=False), "f32[]"),
    (case("ReduceMax", "f32[2, 1, 4]", "i32[1]", keep_dims=True), "f32[-1, 1, -1]"),
    (case("ArgMaxV2", "f32[2, 3]", "i32[]=-1"), "i64[2]"),
    (case("TopKV2", "f16[2, 9]", "i32[]=3"), "f16[2, 3] i32[2, 3]"),
    (case("Reshape", "f32[2, 3, 4]", "i32[2]=-1,4"), "f32[6, 4]"),
    (case("Reshape", "f32[-1, 3, 4]", "i32[2]=0,12"), "f32[-1, 12]"),
    (case("Reshape", "?", "i64[3]"), "?[-1, -1, -1]"),
    (case("Reshape", "f32[2, 6, 5]", "i32[2]=2,-1", axis=1, num_axes=1), "f32[2, 2, 3, 5]"),
    (case("Flatten", "f32[2, 3, 4, 5]@NCHW", axis=2), "f32[6, 20]"),
    (case("Squeeze", "f32[1, 3, 1]"), "f32[3]"),
    (case("Squeeze", "f32[1, -1]"), "f32[?]"),
    (case("Unsqueeze", "f32[2, 3]", axes=[-1, 0]), "f32[1, 2, 3, 1]"),
    (case("Transpose", "f32[1, 2, 3, 4]@NCHW", "i32[4]=0,2,3,1"), "f32[1, 3, 4, 2]"),
    (case("BroadcastTo", "f32[3, 1]", "i32[3]=2,-1,4"), "f32[2, 3, 4]"),
    (case("Tile", "f32[2]", "i32[2]=3,2"), "f32[3, 4]"),
    (case("Bitcast", "f32[2]", type=DataType.DT_UINT8), "u8[2, 4]"),
    (case("Fill", "i32[2]=-1,3", "f16[]"), "f16[-1, 3]"),
    (case("Range", "i32[]=10", "i32[]=0", "i32[]=-3"), "i32[4]"),
    (case("Range", "f32[]=0.0", "f32[]=1.0", "f32[]=0.25", is_closed=True), "f32[5]"),
    (case("ConcatV2", ["f32[-1, 2]", "f32[4, 3]", "f32[0]"], "i32[]=1"), "f32[4, 5]"),
    (case("Pack", ["f32[2, -1]", "f32[-1, 3]"], axis=-1), "f32[2, 3, 2]"),
    (case("SplitV", "f32[9, 2]", "i32[2]=-1,4", "i32[]=0", 2, num_split=2), "f32[5, 2] f32[4, 2]"),
    (case("Slice", "f32[5, -1]", "i32[2]=1,0", "i32[2]=-1,3"), "f32[4, 3]"),
    (case("PadV3", "f32[2, 3]", "i32[4]=1,2,3,4", paddings_contiguous=False), "f32[6, 9]"),
    (case("GatherV2", "f32[2, 5, 7]", "i32[2, 3]", "i32[]=2", batch_dims=1), "f32[2, 5, 3]"),
    (case("GatherNd", "f32[2, 5, 7]", "i32[4, 2]"), "f32[4, 7]"),
    (case("OneHot", "i32[2, 3]", "i32[]=5", "f16[]", "f16[]", axis=1), "f16[2, 5, 3]"),
    (case("MatMul", "i8[3, 2]", "i8[3, 4]", transpose_x1=True), "i32[2, 4]"),
    (case("MatMul", "?", "f32[3, 4]"), "?[-1, 4]"),
    (case("BatchMatMul", "f32[5, 1, 2, 3]", "f32[7, 4, 3]", adj_x2=True), "f32[5, 7, 2, 4]"),
    (case("Conv2D", "f16[1, 3, 8, 8]@NCHW", "f16[4, 3, 5, 5]", **SAME), "f16[1, 4, 6, 6]@NCHW"),
    (case("Conv2D", "f16[1, 8, -1, 6]", "f16[3, 3, 3, 4]", **SAME, groups=2), "f16[1, 8, -1, 4]@NHWC"),
    (case("MaxPool", "f16[1, 3, 7, 8]", **HALVING, padding="SAME"), "f16[1, 3, 4, 4]@NCHW"),
    (case("MaxPoolV3", "f16[1, 3, 5, 4]", **HALVING, pads=[1, 1, 1, 1], ceil_mode=True), "f16[1, 3, 3, 3]@NCHW"),
    (case("GlobalAveragePool", "f16[1, 3, 5, 4]"), "f16[1, 3, 1, 1]@NCHW"),
    (case("Einsum", ["f32[7, 2, 3]", "f32[3, 4]"], equation="...ij, jk -> ...ki", N=2), "f32[7, 4, 2]"),
    (case("RmsNorm", "f16[2, 5, 8]", "f16[8]"), "f16[2, 5, 8] f32[2, 5, 1]"),
    (case("LayerNorm", "f16[2, 8]", "f32[8]", "f32[8]", begin_norm_axis=1), "f16[2, 8] f32[2, 1] f32[2, 1]"),
    (case("PromptFlashAttention", *QKV, **HEADS, input_layout="BNSD_BSND"), "f16[2, 5, 8, 32]"),
    (case("MoeInitRouting", "f16[6, 8]", "i32[6, 2]", "i32[6, 2]", active_num=4), "f16[8, 8] i32[12] i32[12]"),
    (case("DynamicQuant", "f16[2, 5, 8]"), "i8[2, 5, 8] f32[2, 5]"),
    (case("WeightQuantBatchMatmulV2", "f16[2, 64]", "i32[64, 4]", "f16[32]"), "f16[2, 32]"),
    (case("InstanceNorm", "f32[2, 4, 5, 3]", "f32[3]", "f32[3]", data_format="NHWC"),
     "f32[2, 4, 5, 3]@NHWC f32[2, 1, 1, 3]@NHWC f32[2, 1, 1, 3]@NHWC"),
]  # fmt: skip

MISTAKES = [
    (case("MatMul", "bool[2, 3]", "bool[3, 7]"), "must hold numbers"),
    (case("Conv2D", "f16[1, 3, 8, 8]@NCHW", "f16[4, 3, 5, 5]", **SAME, data_format="NCWH"), "data_format is NCWH"),
    (case("DepthToSpace", "f32[1, 2, 2, 8]", block_size=2, mode="RCD"), "mode is RCD"),
    (case("OneHot", "i32[2]", "f32[]=3.0", "f32[]", "f32[]"), "depth must hold integers"),
    (case("Add", "f32[2, 3]", "f32[4]"), "cannot be broadcast"),
    (case("Maximum", "f32[2]", "bool[2]"), "x1 and x2 must have one type"),
    (case("MatMul", "f16[2, 3]", "bool[3, 7]"), "must have one type"),
    (case("MatMul", "f16[2, 3]", "f16[5, 7]"), "the 3 columns of x1 by the 5 rows of x2"),
    (case("MatMul", "f16[2, 3]", "f16[3, 7]", "f16[3]"), "bias must have 7 elements"),
    (case("SoftmaxV2", "f32[2, 3]", axes=[2]), "axis 2 .*out of range"),
    (case("ReduceSum", "f32[2, 3]", "i32[1]=-3"), "axis -3 .*out of range"),
    (case("ReduceSum", "f32[2, 3]", "f32[1]=0.0"), "axes must hold integers"),
    (case("TopKV2", "f32[2, 3]", "i32[]=4"), "k is 4"),
    (case("SwiGlu", "f32[2, 3]"), "odd size 3"),
    (case("Reshape", "f32[2, 3]", "i32[2]=4,-1"), "6 elements do not fill"),
    (case("Reshape", "f32[2, 3]", "i32[2]=-1,-1"), "is not a shape"),
    (case("Squeeze", "f32[2, 3]", axis=[1]), "size 3, not 1"),
    (case("Transpose", "f32[2, 3]", "i32[2]=1,1"), "names an axis twice"),
    (case("BroadcastTo", "f32[2, 3]", "i32[2]=2,1"), "does not broadcast"),
    (case("ConcatV2", ["f32[2, 3]", "f32[2, 4]"], "i32[]=0"), "only axis 0 may differ"),
    (case("SplitD", "f32[5]", 2, split_dim=0, num_split=2), "does not divide into 2"),
    (case("Slice", "f32[5]", "i32[1]=3", "i32[1]=3"), "do not fit"),
    (case("Conv2D", "f16[1, 3, 8, 8]@NCHW", "f16[4, 5, 3, 3]", **SAME), "5 channels"),
    (case("Conv2D", "f16[1, 3, 2, 2]@NCHW", "f16[4, 3, 5, 5]", **SAME), "window of 5 does not fit"),
    (case("MaxPool", "f16[1, 3, 8, 8]", **HALVING, padding="FULL"), "padding is .*FULL"),
    (case("MaxPool", "f16[1, 8, 8, 3]", ksize=[1, 1, 2, 2], strides=[1] * 4, padding="SAME"), "ksize .* NHWC order"),
    (case("BiasAdd", "f32[2, 3]", "f32[2]"), "3 channels"),
    (case("RmsNorm", "f16[2, 8]", "f16[4]"), "gamma must be the end"),
    (case("PromptFlashAttention", *QKV, **HEADS, input_layout="BNDS"), "input_layout is .*BNDS"),
    (case("PromptFlashAttention", *QKV, **HEADS, input_layout="BSND"), "does not have 8 heads"),
]  # fmt: skip

DOUBTS = [
    (case("PadV2", "f32[2]", "i32[1, 2]=1,1", "f32[2]"), "constant_values should hold one element"),
    (case("SigmoidGrad", "f32[2, 1]", "f32[2, 3]"), "dy should broadcast to the shape of y"),
    (case("GridSampler2D", "f32[1, 4, 4, 3]@NHWC", "f32[1, 2, 2, 2]"), "reads it as NCHW"),
    (case("GatherV2", "f32[2, 3]", "i32[1]=2", "i32[]=0"), "an index that is out of range for axis 0"),
    (case("Sub", "f16[2]", "f32[2]"), "no kernel takes the types of x1 and x2"),
    (case("Add", "f32[2]", "i64[2]"), "no kernel takes"),
    (case("BatchMatMul", "i32[2, 3]", "f16[3, 4]"), "no kernel takes"),
    (case("Mul", "i32[2]", "f32[2]"), "no kernel takes"),
    (case("Conv2D", "f16[1, 3, 8, 8]", "f16[4, 3, 5, 5]", **SAME), "has no format and does not fit as NHWC"),
    (case("BiasAdd", "f32[1, 3, 8, 8]@NCHW", "f32[3]"), "format NCHW, but data_format is NHWC"),
]


@pytest.mark.parametrize(("op_type", "operands", "attrs", "wanted"), named(RESULTS))
def test_results(op_type, operands, attrs, wanted):
    assert described(Calls()(op_type, *operands, **attrs)) == wanted


@pytest.mark.parametrize(("op_type", "operands", "attrs", "wanted"), named(MISTAKES))
def test_mistakes(op_type, operands, attrs, wanted):
    with pytest.raises(GraphError) as error:
        Calls()(op_type, *operands, **attrs)
    assert re.search(wanted, unquoted(str(error.value)))


@pytest.mark.parametrize(("op_type", "operands", "attrs", "wanted"), named(DOUBTS))
def test_doubts(op_type, operands, attrs, wanted):
    calls = Calls()
    [problem] = calls.builder.build_and_reset([calls(op_type, *operands, **attrs)]).check()
    assert problem.severity == "warning"
    assert wanted in unquoted(problem.message)


@pytest.mark.parametrize(
    "call",
    [
        ("MaskedFill", "f16[2]", "bool[2]", 0),
        ("PadV3", "f16[2]", "i32[2]=1,1", 0.5),
        ("Lerp", "f16[2]", "f16[2]", 0.5),
        ("Addcmul", "f16[2]", "f16[2]", "f16[2]", 2),
        ("ThresholdV2", "f16[2]", 0.5, 1),
    ],
    ids=lambda call: call[0],
)
def test_a_number_for_a_filler_or_a_factor_takes_the_type_of_the_tensor(call):
    assert Calls()(*call).node.inputs[-1].source.data_type is DataType.DT_FLOAT16


@pytest.mark.parametrize(
    "call",
    [("Mul", "f16[2]", "i64[]=1"), ("PadV3", "f32[2]", "i64[2]=1,1", "i64[1]=0"), ("ThresholdV2", "f32[2]", "i64[]=0")],
    ids=lambda call: call[0],
)
def test_no_warning_for_a_python_integer_as_torchair_passes_it(call):
    calls = Calls()
    assert not calls.builder.build_and_reset([calls(*call)]).check()


def test_sizes_are_followed_through_arithmetic():
    calls = Calls()
    x = calls.tensor("f32[-1, 6, 4]")
    shape = calls("Shape", x)
    batch, rows, columns = calls("Unpack", shape, 3, num=3)
    merged = calls("Mul", rows, calls("FloorDiv", columns, "i32[]=2"))
    last = calls("Cast", calls("GatherV2", calls("Sub", shape, "i32[]=2"), "i32[1]=2", "i32[]=0"), dst_type=3)
    target = calls("ConcatV2", [calls("Pack", [batch, merged]), last], "i32[]=0")
    assert calls("Reshape", x, target).shape == (-1, 12, 2)
    assert calls("Fill", calls("StridedSlice", shape, "i32[1]=-1", "i32[1]=0", "i32[1]=-1"), "f32[]").shape == (4, 6)


def test_strided_slice_is_numpys():
    seeded = random.Random(0)
    bounds = [None, *range(-6, 7)]
    for _ in range(300):
        shape = [seeded.randint(1, 5) for _ in range(3)]
        key = [
            seeded.randint(-1, 0)
            if seeded.random() < 0.25
            else slice(*seeded.choices(bounds, k=2), seeded.choice([1, 2, -1, -3]))
            for _ in range(seeded.randint(1, 3))
        ]
        for extra in seeded.sample([None, None, ...], seeded.randint(0, 3)):
            key.insert(seeded.randint(0, len(key)), extra)
        parts = [part if isinstance(part, slice) else slice(part if isinstance(part, int) else 0, 0, 1) for part in key]
        operands = [np.array([getattr(part, field) or 0 for part in parts]) for field in ("start", "stop", "step")]
        masks = {
            "begin_mask": [part.start is None for part in parts],
            "end_mask": [part.stop is None for part in parts],
            "ellipsis_mask": [part is ... for part in key],
            "new_axis_mask": [part is None for part in key],
            "shrink_axis_mask": [isinstance(part, int) for part in key],
        }
        attrs = {name: sum(flag << bit for bit, flag in enumerate(flags)) for name, flags in masks.items()}
        assert Calls()("StridedSlice", f"f32{shape}", *operands, **attrs).shape == np.empty(shape)[tuple(key)].shape, (
            key
        )


@pytest.mark.parametrize(("op_type", "operands", "attrs", "wanted"), named(RESULTS))
def test_knowing_less_never_refuses_or_changes_an_answer(op_type, operands, attrs, wanted):
    full = Calls()(op_type, *operands, **attrs)
    for position, operand in enumerate(operands):
        if isinstance(operand, str) and operand != "?":
            for vaguer in vaguer_forms(operand):
                less = Calls()(op_type, *operands[:position], vaguer, *operands[position + 1 :], **attrs)
                assert all(map(agrees, flattened(less), flattened(full))), (vaguer, described(less))
