"""A saved file says what GE and atc need to compile it as meant, and loads as the graph that was saved."""

import numpy as np
import pytest

from esgen import Format, Graph, GraphBuilder, ops
from support.air import decode, ops_by_name
from support.air_samples import loop

KEEP_FORMAT = "_enable_storage_format_spread"


def parent_indexes(things):
    return [each.attr["_parent_node_index"].i for each in things if "_parent_node_index" in each.attr]


@pytest.mark.parametrize("names", [("test", "step"), ("body", "cond")])
def test_a_while_is_saved_wired(names, tmp_path):
    loop(*names).save_to_air(tmp_path / "loop.air")
    _, cond, body = decode(tmp_path / "loop.air").graph
    assert parent_indexes(cond.op) == parent_indexes(body.op) == [0, 1]
    assert (parent_indexes(cond.op[-1].input_desc), parent_indexes(body.op[-1].input_desc)) == ([], [0, 1])
    assert [op.name for op in cond.op[2:]] == [f"While_0_{names[0]}/Less_0", f"NetOutput_{names[0]}"]
    assert list(cond.op[-1].input) == list(cond.output) == [f"While_0_{names[0]}/Less_0:0"]


def test_nested_loops_load_as_they_were_built():
    cond, body, builder = GraphBuilder("outer_test"), GraphBuilder("outer_step"), GraphBuilder()
    test, step = cond.build_and_reset([ops.Less(*cond.create_inputs(2))]), GraphBuilder("step")
    inner_cond = GraphBuilder("test")
    inner_test = inner_cond.build_and_reset([ops.Less(*inner_cond.create_inputs(2))])
    inner = ops.While(body.create_inputs(2), 2, inner_test, step.build_and_reset(step.create_inputs(2)))
    graph = builder.build_and_reset(ops.While(builder.create_inputs(2), 2, test, body.build_and_reset(inner)))
    loaded = Graph.from_bytes(graph.to_bytes())
    assert [(node.name, node.attr_types) for node in loaded.get_all_nodes()] == [
        (node.name, node.attr_types) for node in graph.get_all_nodes()
    ]
    assert not loaded.get_subgraph("step").nodes[-1].get_input_desc(1).attr_types
    assert loaded.to_bytes() == graph.to_bytes()


def test_a_condition_without_inputs_gets_one_to_tie():
    cond, body, builder = GraphBuilder("test"), GraphBuilder("step"), GraphBuilder()
    test = cond.build_and_reset([cond.create_const(np.False_).set_name("unused_input")])
    graph = builder.build_and_reset(
        ops.While(builder.create_inputs(1), 1, test, body.build_and_reset(body.create_inputs(1)))
    )
    saved = decode(graph).graph[1]
    assert [op.type for op in saved.op] == ["Const", "NetOutput", "Data"]
    assert parent_indexes(saved.op) == [0]
    assert len(Graph.from_bytes(graph.to_bytes()).get_subgraph("test").nodes) == 2


def test_a_loop_that_a_parser_wired_stays_as_it_is():
    source = decode(loop())
    source.graph[1].op[0].attr["_parent_node_index"].i = 1
    graph = Graph.from_bytes(source.SerializeToString())
    assert graph.get_subgraph("test").nodes[0].name == "While_0_test/input_0"
    assert parent_indexes(decode(graph).graph[1].op) == [1, 1]


def format_that_atc_compiles(op):
    """With --framework=1 and no --input_format, by the test in atc's ConstructAndUpdateInputTensors."""
    desc = op.input_desc[0]
    keeps = KEEP_FORMAT in op.attr and desc.attr["origin_shape_initialized"].b and desc.attr["origin_format_is_set"].b
    return desc.layout if keeps else "NCHW"


@pytest.mark.parametrize(("layout", "shape"), [("NHWC", [1, 8, 8, 3]), ("NDHWC", [-1, 2, 8, 8, 3]), ("NCHW", [1] * 4)])
def test_atc_keeps_a_declared_format(layout, shape):
    builder = GraphBuilder()
    graph = builder.build_and_reset([builder.create_input(0, name="x", format=Format[f"FORMAT_{layout}"], shape=shape)])
    assert format_that_atc_compiles(ops_by_name(graph)["x"]) == layout
    assert list(Graph.from_bytes(graph.to_bytes()).inputs[0].attr_types) == ["index"]


def test_atc_does_not_take_an_unlabelled_image_for_nchw_if_a_node_reads_it_as_nhwc():
    builder = GraphBuilder()
    y = ops.Relu(builder.create_input(0, name="x", shape=[1, 8, 8, 3]))
    graph = builder.build_and_reset([y])
    assert KEEP_FORMAT not in ops_by_name(graph)["x"].attr
    relu = graph.outputs[0].node
    relu.update_input_desc(0, relu.get_input_desc(0).set_format(Format.FORMAT_NHWC))
    assert format_that_atc_compiles(ops_by_name(graph)["x"]) == "ND"
