"""What is wrong or not covered fails by node name, and never gives numbers."""

import pickle

import numpy as np
import pytest

from esgen import DataType, DumpFormat, Graph, Session, ops
from esgen.onnx import NodeError
from support.cpu import Formatted, graph_of, ints, run


def ones(*shape, dtype="f4"):
    return np.ones(shape, dtype)


IMAGE, MATRIX, VECTOR, WHOLE = Formatted(ones(1, 3, 5, 5), "NCHW"), ones(2, 3), ones(3), ones(3, dtype="i4")
FILTER = ones(4, 3, 3, 3)
CONV = {"strides": [1] * 4, "pads": [0] * 4}
POOL = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2]}

BEFORE_RUNNING = [
    ("Add", [MATRIX, ones(2)], {}, r"cannot be broadcast \(x1: float32\[2, 3\], x2: float32\[2\]\)"),
    ("Pow", [ones(3, dtype="u4"), WHOLE], {}, "uint32 and int32 have no common type"),
    ("Add", [ones(3, dtype="i2"), WHOLE], {}, "one data type"),
    ("Mul", [WHOLE, VECTOR], {}, "one data type"),
    ("OneHot", [WHOLE, 2, 1.0, 0.0], {"axis": -2}, "axis -2 is out of range"),
    ("Sub", [VECTOR, ones(3, dtype="f2")], {}, "one data type"),
    ("Greater", [WHOLE, VECTOR], {}, "one data type"),
    ("BiasAdd", [Formatted(ones(1, 3, 1, 1, 3), "NCDHW"), VECTOR], {}, "format NCDHW, but data_format is NHWC"),
    ("MaskedFill", [WHOLE, ones(3, dtype=bool), np.float32(1.5)], {}, "value must not be a float"),
    ("PadV3", [WHOLE, [1, 1], np.float32(1.5)], {}, "constant_values must not be a float"),
    ("ArgMaxV2", [VECTOR, 0], {"dtype": DataType.DT_INT8}, "int32, int64"),
    ("GatherV2", [VECTOR, ints([2**64 - 1], "u8"), 0], {"negative_index_support": True}, "must fit in int64"),
    ("Sqrt", [WHOLE], {}, "its data type is not covered"),
    ("Exp", [VECTOR], {"base": -2.0}, "must be positive"),
    ("Cast", [VECTOR], {"dst_type": DataType.DT_COMPLEX64}, "DT_COMPLEX64 is not covered"),
    ("Div", [WHOLE, ints(0, "i4")], {}, "division by zero"),
    ("LogicalAnd", [WHOLE, WHOLE], {}, "must be of type bool"),
    ("Select", [ones(3, dtype=bool), MATRIX, MATRIX], {}, r"condition is covered only with the shape \[2\]"),
    ("MatMul", [MATRIX, MATRIX], {}, "3 columns"),
    ("MatMul", [MATRIX, ones(3, 2, dtype="f2")], {}, "one data type"),
    ("MatMul", [MATRIX, ones(3, 2), VECTOR], {}, "must have 2 elements"),
    ("MatMulV2", [MATRIX, ones(3, 2)], {"offset_x": 1}, "attribute offset_x=1 is not covered"),
    ("Conv2D", [IMAGE, FILTER, None, ones(4, dtype="i1")], CONV, "input offset_w is not covered"),
    ("Conv2D", [IMAGE, ones(4, 2, 3, 3)], CONV, "4 filters of 2 channels"),
    ("Conv2D", [IMAGE, ones(4, 3, 6, 6)], CONV, "window of 6 does not fit"),
    ("Conv2D", [IMAGE, FILTER], {**CONV, "strides": [1, 2, 2, 1]}, "with 1 for N and C"),
    ("Conv2D", [IMAGE.array, FILTER], CONV, "x needs a format"),
    ("AdaptiveAvgPool2d", [Formatted(IMAGE.array, "NHWC")], {"output_size": [1, 1]}, "NHWC is not covered"),
    ("AddN", [[VECTOR, ones(1)]], {"N": 2}, r"only with the shape \[3\]"),
    ("MaxPool", [IMAGE], {**POOL, "padding": "SAME"}, "format NCHW, but data_format is NHWC"),
    ("MaxPool", [IMAGE], {**POOL, "padding": "same", "data_format": "NCHW"}, "SAME, VALID"),
    ("MaxPoolV3", [IMAGE], {**POOL, "pads": [2] * 4}, "as large as the window"),
    ("AvgPoolV2", [IMAGE], {**POOL, "pads": [1] * 4, "ceil_mode": True}, "outside the image"),
    ("AvgPoolV2", [IMAGE], {**POOL, "ceil_mode": True, "exclusive": False}, "only with exclusive"),
    ("BNInfer", [IMAGE.array, *[VECTOR] * 4], {"epsilon": 0.1}, "x needs a format"),
    ("BatchNorm", [IMAGE, VECTOR, VECTOR], {"data_format": "NCHW"}, "output 4 is not covered"),
    ("BatchNorm", [IMAGE, VECTOR, VECTOR], {"exponential_avg_factor": 0.5}, "exponential_avg_factor=0.5"),
    ("LayerNorm", [MATRIX, VECTOR, VECTOR], {}, r"gamma is covered only with the shape \[2, 3\]"),
    ("ReduceSum", [MATRIX, ints(2)], {}, "out of range for rank 2"),
    ("ReduceMax", [ones(0, dtype="i4"), ints(0)], {}, "size 0"),
    ("TopKV2", [VECTOR, ints(4)], {}, "is 4, but"),
    ("Reshape", [MATRIX, ints([4, -1])], {}, r"6 elements do not fill the shape \[4, -1\]"),
    ("Reshape", [MATRIX, ints([-1, -1])], {}, "not a shape"),
    ("Squeeze", [MATRIX], {"axis": [0]}, "size 2, not 1"),
    ("Transpose", [MATRIX, ints([0, 0])], {}, "an axis twice"),
    ("BroadcastTo", [MATRIX, ints([2, 1])], {}, "does not broadcast"),
    ("Range", [ints(0), ints(5), ints(0)], {}, "must lead"),
    ("ConcatV2", [[MATRIX, ones(2, 4)], 0], {"N": 2}, r"float32\[2, 4\]"),
    ("Split", [1, MATRIX, 2], {"num_split": 2}, "does not divide"),
    ("SplitV", [MATRIX, ints([1, 1]), 1, 2], {"num_split": 2}, "do not make up axis 1"),
    ("Slice", [VECTOR, ints([2]), ints([2])], {}, "do not fit"),
    ("PadV3", [VECTOR, ints([3, 0])], {"mode": "reflect"}, "too short"),
    ("GatherV2", [VECTOR, ints([-1]), 0], {}, "negative or out of range"),
    ("ScatterElements", [VECTOR, WHOLE, VECTOR], {"reduction": "mean"}, "'mean' is not covered"),
]

WHILE_RUNNING = [
    ("Erf", [ones(3, dtype="f8")], {}, "data type is not covered"),
    ("FloorMod", [WHOLE, WHOLE - 1], {}, "division by zero"),
    ("GatherV2", [VECTOR, -WHOLE, 0], {}, "negative or out of range"),
    ("GatherElements", [VECTOR, WHOLE * 3], {}, "out of range"),
    ("GatherNd", [MATRIX, np.array([[0, 3]])], {}, "out of range"),
    ("ScatterElements", [VECTOR, WHOLE * 3, VECTOR], {}, "out of range"),
    ("Slice", [VECTOR, np.array([2]), ints([2])], {}, "does not lie within"),
    ("BroadcastTo", [MATRIX, np.array([2, 1])], {}, "cannot be broadcast"),
    ("Reshape", [MATRIX, np.array([5])], {}, "cannot be reshaped"),
    ("TopKV2", [VECTOR, np.array(4)], {}, "should not be greater"),
    ("Range", [np.array(5), 0, 1], {}, "delta must lead"),
]


def one_node(name, arguments, attrs):
    return graph_of(lambda *operands: getattr(ops, name)(*operands, **attrs), *arguments, check=False)


@pytest.mark.parametrize(("name", "arguments", "attrs", "message"), BEFORE_RUNNING)
def test_refused_on_adding(name, arguments, attrs, message):
    graph, _ = one_node(name, arguments, attrs)
    with pytest.raises(NodeError, match=rf"^node '{name}_\d+' \({name}\) of graph 'test': .*{message}"):
        Session(device="cpu").add_graph(1, graph)


@pytest.mark.parametrize(("name", "arguments", "attrs", "message"), WHILE_RUNNING)
def test_wrong_values_fail_the_run(name, arguments, attrs, message, capfd):
    graph, feeds = one_node(name, arguments, attrs)
    session = Session(device="cpu")
    session.add_graph(1, graph)
    with pytest.raises(NodeError, match=rf"^node '{name}_\d+' \({name}\) of graph 'test': .*{message}"):
        session.run(1, feeds)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("argument", "message"),
    [(Formatted(ones(1, 1, 16, 16), "C1HWNCoC0"), "FORMAT_C1HWNCoC0"), (ones(2, dtype="c8"), "DT_COMPLEX64")],
)
def test_inputs_that_are_not_covered(argument, message):
    with pytest.raises(NodeError, match=f"'input_0'.*{message} is not covered"):
        run(ops.Identity, argument)


def test_odd_node_names_are_traced_and_errors_cross_processes():
    with pytest.raises(NodeError) as caught:
        run(lambda x: ops.Neg(ops.Mod(x, x).set_name("a#0') b")), WHOLE - 1)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.node, str(copy)) == ("a#0') b", str(caught.value))


def test_a_cycle():
    graph, _ = graph_of(lambda x: ops.Neg(ops.Abs(x)), VECTOR)
    graph = type(graph).from_bytes(graph.to_bytes().replace(b"Abs_0:0", b"Neg_1:0"))
    with pytest.raises(NodeError, match=r"'Neg_1'.*cycle"):
        Session(device="cpu").add_graph(1, graph)


def test_a_failure_while_running_gives_the_cause_without_onnx_runtimes_source():
    with pytest.raises(NodeError, match=r"'Reshape_0'.*'test': The input tensor cannot be reshaped"):
        run(ops.Reshape, VECTOR, np.int32([2, 2]))


def test_a_constant_whose_values_a_dump_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph, feeds = graph_of(lambda x: x + np.float32([1, 2, 3]), VECTOR)
    with pytest.raises(NodeError, match=r"\(Const\).*no values"):
        Session(device="cpu").run(Graph.load(graph.dump_to_file(DumpFormat.kTxt)), feeds)
