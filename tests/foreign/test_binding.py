"""A node that another tool wrote is bound to its operator, and rules, `check` and the CPU agree on the result."""

import dataclasses

import numpy as np
import pytest

from esgen import Format, Graph, GraphBuilder, Session, declare_operator, ops
from esgen.graph.binding import binding_of, why_unchecked
from gen_esb.readers import read_operators
from support.codegen import unary
from support.dumps import attr, data, desc, graph_text, ints, loaded, op, slot_names

X = np.float32([[1, 2], [3, 4]])
SQUARE, BLANK, ABSENT = desc([2, 2]), desc([]), desc([], "DT_UNDEFINED")
AXIS = op("axis", "Const", [], [BLANK], attr("value", r't { desc { dtype: DT_INT32 layout: "ND" } data: "\0\0\0\0" }'))


def run(graph, *inputs):
    return Session(device="cpu").run(graph, list(inputs))[0]


def with_node(op_type, sources, *attrs, result=None):
    inputs = [(source, SQUARE if source == "x" else BLANK if source else ABSENT) for source in sources]
    node = op("y", op_type, inputs, [result or BLANK], *attrs)
    return loaded(data("x", 0, SQUARE), AXIS, node, op("out", "NetOutput", [("y", BLANK)]))


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    ("op_type", "slots", "attrs", "expected"),
    [
        ("MatMulV2", {"x1": "x", "x2": "x"}, "", X @ X),
        ("MatMulV2", {"x1": "x", "x2": "x", "bias": None, "offset_w": None, "newer": None}, "", X @ X),
        ("ConcatV2", {"x0": "x", "x1": "x", "concat_dim": "axis"}, attr("N", "i: 2"), np.concatenate([X, X])),
        ("Pack", {"x0": "x"}, attr("N", "i: 1"), X[None]),
    ],
)
def test_slots_are_bound_by_their_names_or_else_by_position(op_type, slots, attrs, expected, is_named):
    graph = with_node(op_type, slots.values(), attrs, slot_names(slots, ["y"]) * is_named)
    assert (graph.check(), graph.outputs[0].shape) == ([], expected.shape)
    np.testing.assert_array_equal(run(graph, X), expected)


def test_names_share_the_slots_out_among_two_dynamic_ports():
    names = ["x0", "weight0", "weight1"]
    node = with_node("GroupedMatmul", "xxx", slot_names(names, ["y0"])).find_node_by_name("y")
    assert [(port.name, list(port.slots)) for port in binding_of(node).inputs[:2]] == [("x", [0]), ("weight", [1, 2])]
    assert "no names" in why_unchecked(with_node("GroupedMatmul", "x" * 9).find_node_by_name("y"))


def test_a_mistake_in_a_node_without_names_is_found():
    nodes = (
        data("a", 0, desc([2, 3])),
        data("b", 1, desc([5, 7])),
        op("y", "MatMul", [("a", BLANK), ("b", BLANK)], [BLANK]),
    )
    assert [(problem.node.name, problem.severity) for problem in loaded(*nodes).check()][:1] == [("y", "error")]


def test_an_input_that_the_prototype_lacks_is_never_ignored():
    with pytest.raises(RuntimeError, match=r"no place for input 1 \('gate'\)"):
        run(with_node("Relu", "xx", slot_names(["x", "gate"], ["y"])), X)


@pytest.mark.parametrize("mark", [attr("_is_fusion_op", "b: true"), attr("fusion_scope", "i: 3")])
def test_a_fused_node_is_not_taken_for_its_first_operator(mark):
    graph = with_node("Mul", "xx", mark, result=desc([4], "DT_INT8"))
    assert (graph.check(), graph.outputs[0].type_text) == ([], "int8[4]")
    with pytest.raises(RuntimeError, match="fused"):
        run(graph, X)


def test_a_compiled_tensor_has_the_shape_and_format_that_the_file_states():
    with_c0 = attr("format_for_int", f"i: {0x5000003}"), attr("origin_shape", ints([1, 16, 4, 4]))
    blocked = desc([1, 1, 4, 4, 16], "DT_FLOAT16", "NC1HWC0", *with_c0, attr("origin_shape_initialized", "b: true"))
    graph = with_node("Conv2D", "xx", attr("_ge_attr_op_kernel_lib_name", 's: "AIcoreEngine"'), result=blocked)
    assert graph.outputs[0].type_text == "float16[1, 1, 4, 4, 16] NC1HWC0"


@pytest.mark.parametrize(
    ("stated", "claim"),
    [
        (desc([2, 3]), "the file states float32[2, 3]"),
        (desc([], "DT_INT64", "ND", attr("_meta", 's: "Tensor(dtype=torch.int64"')), "PyTorch expected int64"),
        (desc([], "DT_FLOAT", "ND", attr("_meta", 's: "Tensor(shape=torch.Size([5])"')), "PyTorch expected float32[5]"),
    ],
)
def test_only_the_first_node_that_contradicts_its_file_gets_a_warning(stated, claim):
    first, second = op("first", "Floor", [("x", BLANK)], [stated]), op("second", "Neg", [("first", BLANK)], [stated])
    [problem] = loaded(data("x", 0, SQUARE), first, second, op("out", "NetOutput", [("second", BLANK)])).check()
    assert (problem.node.name, problem.severity) == ("first", "warning")
    assert claim in problem.message


@pytest.mark.parametrize(("name", "value"), [("padding", "SAME"), ("auto_pad", "SAME_UPPER")])
def test_an_attribute_that_an_importer_added_is_honoured(name, value):
    builder = GraphBuilder()
    x = builder.create_input(0, shape=[1, 1, 5, 5])
    y = ops.Conv2D(x, np.ones((1, 1, 3, 3), np.float32), strides=[1] * 4, pads=[0] * 4, data_format="NCHW")
    y.node.set_attr(name, value)
    graph = Graph.from_bytes(builder.build_and_reset([y + x]).to_bytes())
    assert (graph.check(), graph.outputs[0].shape) == ([], (1, 1, 5, 5))
    assert run(graph, np.ones((1, 1, 5, 5), np.float32))[0, 0, 0].tolist() == [5, 7, 7, 7, 5]


def test_sizes_that_the_onnx_parser_scales_in_floats_are_followed():
    x = GraphBuilder().create_input(0, shape=[1, 4, 6, 5], format=Format.FORMAT_NCHW)
    scaled = ops.Cast(ops.Cast(ops.Shape(x), dst_type=0) * np.float32([1, 1, 2, 0.7]), dst_type=3)
    assert ops.ResizeNearestNeighborV2(x, ops.Slice(scaled, [2], [2])).shape == (1, 4, 12, 3)


@pytest.mark.parametrize(
    ("op_type", "first_operand", "branches"), [("If", 1, 2), ("Case", 1, 2), ("PartitionedCall", 0, 1)]
)
def test_a_subgraph_that_ge_wired_gets_the_right_operands(op_type, first_operand, branches):
    def branch(name):
        inputs = [data(f"in{i}", 0, BLANK, attr("_parent_node_index", f"i: {first_operand + i}")) for i in range(2)]
        difference = op("difference", "Sub", [("in0", BLANK), ("in1", BLANK)], [BLANK])
        return graph_text(name, *inputs, difference, op("out", "NetOutput", [("difference", BLANK)]))

    names = [f"branch{number}" for number in range(branches)]
    operands = [("axis", BLANK)] * first_operand + [("x", BLANK), ("row", BLANK)]
    owner = op("y", op_type, operands, [BLANK], *(f'subgraph_name: "{name}"' for name in names))
    nodes = data("x", 0, SQUARE), data("row", 1, desc([2])), AXIS, owner, op("out", "NetOutput", [("y", BLANK)])
    graph = loaded(*nodes, subgraphs=map(branch, names))
    assert (graph.check(), graph.outputs[0].shape) == ([], (2, 2))
    assert run(graph, X, X[0]).tolist() == [[0, 0], [2, 2]]


def test_a_node_that_lists_no_attributes_does_not_prefer_a_prototype_without_any(tmp_path):
    (tmp_path / "bare.h").write_text(unary("Elu"))
    declare_operator(dataclasses.replace(read_operators([tmp_path / "bare.h"]).operators["Elu"], rule=""))
    graph = with_node("Elu", ["x"], slot_names(["x"], ["y"]))
    assert graph.find_node_by_name("y").output().shape == (2, 2)
