"""Inference over whole graphs: late declarations, edits, subgraphs, files."""

import numpy as np
import pytest

from esgen import DataType, Format, Graph, GraphBuilder, GraphError, Tensor, TensorDesc, attr_scope, declare_operator
from esgen.graph.rules import apply_rule, findings
from esgen.graph.tensor_info import TensorInfo
from esgen.ops import Case, ConcatD, Conv2D, If, MatMul, Relu, Reshape, Shape, While
from gen_esb.readers import read_operators
from support.prototypes import reg_op
from support.ruled import Inputs, declare

WINDOW = {"strides": [1, 1, 1, 1], "pads": [0, 0, 0, 0]}


def subgraph(name, function, count=1, **options):
    new = Inputs(name, **options)
    results = function(*(new() for _ in range(count)))
    return new.builder.build_and_reset(results if isinstance(results, list) else [results])


def only(graph, op_type):
    [node] = [node for node in graph.get_all_nodes() if node.type == op_type]
    return node


def test_what_is_not_declared_is_unknown_and_no_scalar():
    new = Inputs()
    assert Relu(new()).facts == (None, None, Format.FORMAT_ND)
    texts = [Relu(new(*declared)).type_text for declared in ([None, "float"], [[]], [[-1, 8], "int8"], [[-2]])]
    assert texts == ["float32[...]", "float32[]", "int8[-1, 8]", "float32[...]"]
    assert MatMul(new(), new([3, 4])).shape == (-1, 4)
    assert repr(new([1, 2, 3, 4], "float16", "NCHW")) == "<TensorHolder input_7:0 float16[1, 2, 3, 4] NCHW>"


def test_a_wrong_call_leaves_the_graph_as_it_was():
    def build(fail):
        new = Inputs()
        x = new([2, 3], "float16")
        if fail:
            with pytest.raises(GraphError, match=r"^MatMul: .*'x1'.*\(x1: float16\[2, 3\], x2: bool\[5, 7\]\)$"):
                MatMul(x, np.ones((5, 7), bool))
        return new.builder.build_and_reset([Relu(x)]).to_bytes()

    assert build(fail=True) == build(fail=False)


def test_without_checks_it_infers_what_it_can():
    new = Inputs(check=False)
    x = Relu(new([2, 3]))
    wrong = MatMul(x, x)
    graph = new.builder.build_and_reset([Relu(wrong)]).infer()
    assert (x.shape, wrong.shape, graph.outputs[0].shape) == ((2, 3), None, None)
    assert [(node.type, is_error) for node, is_error, _ in findings(graph)] == [("MatMul", True)]
    with pytest.raises(GraphError, match=r"node 'MatMul_1' \(MatMul\) of graph 'g'"):
        Graph.from_bytes(graph.to_bytes()).infer()


def test_a_late_declaration_is_followed():
    new = Inputs()
    x, w = new(), new()
    with attr_scope({"_label": 1}):
        y = Relu(MatMul(Relu(x), w))
    x.set_shape([2, 3]).set_data_type(DataType.DT_FLOAT16)
    w.set_data_type(DataType.DT_FLOAT16).set_shape([3, 5])
    assert y.type_text == "float16[2, 5]"
    w.set_shape([4, 5])
    assert y.shape is None
    with pytest.raises(GraphError, match=r"node 'MatMul_1' \(MatMul\) of graph 'g': .*float16\[4, 5\]"):
        new.builder.build_and_reset([y])
    w.set_shape([3, 6])
    assert new.builder.build_and_reset([y]).outputs[0].shape == (2, 6)


def test_a_declaration_fills_gaps_and_overrules_nothing(tmp_path):
    new, unruled = Inputs(), declare(tmp_path, '.INPUT(x, "T").OUTPUT(y, "T")', "")
    assert Relu(unruled(new([2], "int8")).set_shape([7])).type_text == "?[7]"
    assert Relu(new([-1, 3], "int8")).set_shape([5, 9]).set_data_type(DataType.DT_BOOL).type_text == "int8[5, 3]"


def test_edits_are_followed():
    new = Inputs()
    x = new([2, 3])
    graph = new.builder.build_and_reset([Relu(MatMul(x, np.ones((3, 3), np.float32)))])
    product = only(graph, "MatMul")
    only(graph, "Const").set_attr("value", Tensor(np.ones((3, 7), np.float32)))
    assert graph.outputs[0].shape == (2, 7)
    product.set_attr("transpose_x2", True)
    assert [node for node, *_ in findings(graph)] == [product]
    graph.replace_node(product, product.input(0))
    assert graph.outputs[0].shape == graph.copy().outputs[0].shape == (2, 3)


def test_shapes_flow_through_values():
    new = Inputs()
    assert Reshape(new([-1]), Shape(new([2, -1, 4]))).shape == (2, -1, 4)


def test_a_long_chain_is_inferred_without_recursion():
    new = Inputs()
    x = y = new()
    for _ in range(200_000):
        y = Relu(y)
    x.set_shape([3])
    assert y.shape == (3,)


def test_branches():
    new = Inputs()
    twice = subgraph("twice", lambda x: ConcatD([x, x], concat_dim=0))
    [y] = If(new([], "bool"), [new([2, 3], "int8")], 1, twice, subgraph("same", Relu))
    assert (y.type_text, twice.outputs[0].type_text) == ("int8[-1, 3]", "int8[4, 3]")
    branches = [subgraph("first", Relu), subgraph("second", lambda x: ConcatD([x, x], concat_dim=1))]
    assert Case(new.builder.create_const(np.int32(1)), [y], 1, branches)[0].shape == (-1, 6)


def test_a_mistake_in_a_branch_is_reported_at_the_call_and_the_branch_stays_usable():
    new = Inputs()
    square, same = subgraph("square", lambda x: MatMul(x, x)), subgraph("same", Relu)
    with pytest.raises(GraphError, match=r"^If: in node 'MatMul_0' \(MatMul\) of graph 'square': .*float32\[2, 3\]"):
        If(new([], "bool"), [new([2, 3])], 1, square, same)
    assert square.outputs[0].shape == (-1, -1)
    assert If(new([], "bool"), [new([3, 3])], 1, square, same)[0].shape == (3, 3)


def growing_loop(name, x, inner=None):
    grow = lambda x: ConcatD([inner(x) if inner else x, x], concat_dim=0)  # noqa: E731
    return While([x], 1, subgraph(f"{name}_cond", lambda x: x), subgraph(f"{name}_body", grow))[0]


def test_a_loop_keeps_what_holds_in_every_round():
    new = Inputs()
    x = new([2, 3], "int8")
    y = growing_loop("loop", x)
    assert y.type_text == "int8[-1, 3]"
    x.set_shape([2, 5])
    loaded = Graph.from_bytes(new.builder.build_and_reset([y]).to_bytes())
    assert only(loaded, "ConcatD").output().type_text == "int8[-1, 5]"
    loaded.inputs[0].output().set_shape([2, 6])
    assert only(loaded, "ConcatD").output().type_text == "int8[-1, 6]"
    only(loaded, "ConcatD").set_attr("concat_dim", 1)
    assert loaded.outputs[0].type_text == "int8[2, -1]"


def test_a_counted_loop_keeps_its_types_and_shapes(tmp_path):
    bounds = [f"INPUT({name}, TensorType::ALL())" for name in ("start", "limit", "delta")]
    carried = "DYNAMIC_INPUT(input, TensorType::ALL())", "DYNAMIC_OUTPUT(output, TensorType::ALL())"
    (tmp_path / "for.h").write_text(reg_op("For", *bounds, *carried, "GRAPH(body)"))
    counted = declare_operator(read_operators([tmp_path]).operators["For"]).function
    new = Inputs()
    count = new([], "int32")
    [y] = counted(count, count, count, [new([2], "int8")], 1, subgraph("body", lambda _, x: x + x, 2))
    assert y.type_text == "int8[2]"


def test_deeply_nested_loops():
    def nest(depth):
        return lambda x: growing_loop(f"loop{depth}", x, nest(depth - 1) if depth else None)

    assert nest(3)(Inputs()([2, 3])).shape == (-1, 3)
    assert nest(60)(Inputs()([2, 3])).shape in ((-1, 3), None)


def test_infer_writes_descriptors_and_can_be_repeated_for_other_inputs():
    new = Inputs()
    graph = new.builder.build_and_reset([Relu(MatMul(new([-1, 3], "float16"), np.ones((3, 5), np.float16)))])
    desc = lambda graph: only(graph, "Relu").get_output_desc(0)  # noqa: E731
    assert list(desc(graph).shape) == []
    for shapes, expected in (None, [-1, 5]), ({"input_0": [2, 3]}, [2, 5]), ([[-1, 3]], [-1, 5]), ([[4, 3]], [4, 5]):
        assert (desc(graph.infer(shapes)).data_type, list(desc(graph).shape)) == (DataType.DT_FLOAT16, expected)
    assert list(desc(Graph.from_bytes(graph.to_bytes()).infer([[-1, 3]])).shape) == [-1, 5]

    before = graph.to_bytes()
    for shapes, cause in ([[2, 4]], "MatMul"), ({"x": [2, 3]}, "but no 'x'"), ([], "the list has 0"), ([[-5]], "-5"):
        with pytest.raises(GraphError, match=cause):
            graph.infer(shapes)
    assert (graph.to_bytes(), graph.outputs[0].shape) == (before, (4, 5))


def saved_formats(graph):
    conv = only(Graph.from_bytes(graph.to_bytes()), "Conv2D")
    descs = [conv.get_input_desc(0), conv.get_input_desc(1), conv.get_output_desc(0)]
    assert all(desc.format == desc.origin_format for desc in descs)
    return [desc.format.name.removeprefix("FORMAT_") for desc in descs]


def test_a_file_states_the_layouts_of_a_convolution():
    new = Inputs()
    y = Conv2D(Relu(new([1, 3, 8, 8])), np.ones((4, 3, 3, 3), np.float32), data_format="NCHW", **WINDOW)
    assert saved_formats(new.builder.build_and_reset([y])) == ["NCHW"] * 3


def test_what_the_user_set_wins():
    new = Inputs()
    y = Conv2D(new([1, 8, 8, 3]), new(), data_format="NHWC", **WINDOW)
    y.node.update_input_desc(1, TensorDesc(format=Format.FORMAT_NCHW).set_origin_format(Format.FORMAT_NCHW))
    y.node.input(1).set_shape([4, 3, 3, 3])
    assert y.type_text == "float32[1, 6, 6, 4] NHWC"
    assert saved_formats(new.builder.build_and_reset([y])) == ["NHWC", "NCHW", "NHWC"]


def test_a_graph_that_declares_nothing_gains_nothing():
    builder = GraphBuilder("g")
    assert saved_formats(builder.build_and_reset([Conv2D(*builder.create_inputs(2), **WINDOW)])) == ["ND"] * 3


def test_a_rule_can_be_applied_to_other_operands():
    new = Inputs()
    node = MatMul(new(), new()).node
    half = lambda *shape: TensorInfo(DataType.DT_FLOAT16, shape)  # noqa: E731
    assert apply_rule(node, [half("batch", 3), half(3, 4), None]).outputs[0].shape == ("batch", 4)
    with pytest.raises(GraphError, match=r"x2: float16\[2, 4\]"):
        apply_rule(node, [half(2, 3), half(2, 4), None])
    assert node.output().shape == (-1, -1)


def test_a_call_that_earlier_graphs_made_too_gets_its_own_answer():
    for _ in range(3):
        for transpose, rows in ((False, 2), (True, 3)):
            new = Inputs()
            assert MatMul(new([2, 3]), new(), transpose_x1=transpose).shape == (rows, -1)
        for layout in ("NHWC", "NCHW"):
            new = Inputs()
            y = Conv2D(new([1, 8, 8, 8]), new(), data_format=layout, **WINDOW)
            assert saved_formats(new.builder.build_and_reset([y]))[::2] == [layout] * 2


def test_a_long_run_of_calls_follows_whichever_number_changes():
    new = Inputs()
    for i in range(200):
        size, kernel, stride, pad = 20 + i // 50, 1 + i % 3, 1 + i // 7 % 2, i // 11 % 3
        x, weight = new([1, 4, size, 20]), new([6, 4, kernel, 3], format="NCHW")
        y = Conv2D(x, weight, strides=[1, 1, stride, 1], pads=[pad, 0, 0, 0], data_format="NCHW")
        assert y.shape == (1, 6, (size + pad - kernel) // stride + 1, 18)
