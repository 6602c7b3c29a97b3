"""An edit changes what it was asked to: no other node's layout, no update of a variable, and no stale descriptor."""

import os
from pathlib import Path

import numpy as np
import pytest

from esgen import DataType, Format, Graph, GraphBuilder, Session, Tensor, ops, passes

NCHW, HALF = Format.FORMAT_NCHW, DataType.DT_FLOAT16
IMAGE = np.random.default_rng(0).normal(size=(1, 3, 3, 3)).astype(np.float32)
KERNEL = np.random.default_rng(1).normal(size=(1, 1, 3, 3)).astype(np.float32)


def graph_of(body, shape, name="g", **declared):
    builder = GraphBuilder(name)
    return builder.build_and_reset([body(builder.create_input(0, name="x", shape=shape, **declared))])


def reloaded(graph):
    return Graph.from_bytes(graph.to_bytes())


def the(graph, op_type):
    [node] = [node for node in graph.get_all_nodes() if node.type == op_type]
    return node


def run(graph, *inputs):
    with Session(device="cpu") as session:
        return session.run(graph, inputs)


def convolution(x):
    kernel = x.get_owner_builder().create_const(KERNEL, format=Format.FORMAT_HWCN)
    return ops.Conv2D(x, kernel, strides=[1] * 4, pads=[0] * 4)


def in_branches(x):
    branches = [graph_of(convolution, None, name) for name in ("then", "else")]
    return ops.If(x.get_owner_builder().create_const(True), [x], 1, *branches)[0]


class DropIdentity(passes.PatternFusionPass):
    @passes.pattern
    def identity(self, inputs):
        return ops.Identity(inputs[0])

    def replacement(self, inputs):
        return inputs[0]


def by_hand(graph, node):
    [(reader, slot)] = node.get_out_data_nodes_and_port_indexes(0)
    graph.remove_node(node)
    graph.add_data_edge(graph.inputs[0], 0, reader, slot)


LAYOUT_EDITS = {
    "replace_node": lambda graph, node: graph.replace_node(node, node.input(0) * 1.0),
    "bypass": lambda graph, node: graph.replace_node(node, node.input(0)),
    "replace_all_uses": lambda graph, node: graph.replace_all_uses(node.output(), node.input(0)),
    "insert_after": lambda graph, node: graph.insert_after(node.output(), ops.Reshape(node.output(), IMAGE.shape)),
    "set_input": lambda graph, node: the(graph, "Neg").set_input(0, node.input(0)),
    "by hand": by_hand,
    "pass": lambda graph, node: passes.run(graph, DropIdentity),
}


@pytest.mark.parametrize("prepare", [lambda graph: graph, Graph.infer, reloaded], ids=["built", "inferred", "loaded"])
@pytest.mark.parametrize("reader", [convolution, in_branches])
@pytest.mark.parametrize("edit", LAYOUT_EDITS)
def test_a_convolution_keeps_its_layout_when_the_node_that_declared_it_goes(edit, reader, prepare):
    graph = prepare(graph_of(lambda x: reader(ops.Neg(ops.Identity(x).set_format(NCHW))), IMAGE.shape))
    LAYOUT_EDITS[edit](graph, the(graph, "Identity"))
    expected = np.einsum("nchw,co->nohw", -IMAGE, KERNEL[0, 0])
    for each in graph, reloaded(graph):
        np.testing.assert_allclose(run(each, IMAGE)[0], expected, rtol=1e-4)


def test_a_new_layout_does_not_spread_to_an_old_convolution():
    graph = graph_of(lambda x: convolution(ops.Relu(x)), IMAGE.shape)
    [expected], relu = run(graph, IMAGE), the(graph, "Relu")
    graph.replace_node(relu, ops.Relu(relu.input(0)).set_format(NCHW))
    np.testing.assert_allclose(run(graph, IMAGE)[0], expected, rtol=1e-4)


def test_only_a_new_node_takes_the_layout_of_the_node_that_it_replaces():
    def layout_after(replacement):
        graph = graph_of(lambda x: ops.Abs(ops.Relu(ops.Exp(x)).set_format(NCHW)), IMAGE.shape)
        relu = the(graph, "Relu")
        graph.replace_node(relu, replacement(relu.input(0)))
        return the(graph, "Abs").input(0).format

    assert layout_after(ops.Neg) == NCHW
    assert layout_after(lambda old: old) != NCHW


def test_a_convolution_keeps_its_layout_when_a_branch_gets_other_outputs():
    def choice(x):
        branches = [graph_of(lambda a: ops.Relu(a).set_format(NCHW), None, name) for name in ("then", "else")]
        return ops.If(x.get_owner_builder().create_const(True), [x], 1, *branches)[0]

    graph = graph_of(lambda x: convolution(choice(x)), IMAGE.shape)
    [expected] = run(graph, IMAGE)
    for branch in graph.get_all_subgraphs():
        branch.set_outputs([ops.Relu(branch.inputs[0].output())])
    np.testing.assert_allclose(run(graph, IMAGE)[0], expected, rtol=1e-4)


def test_a_convolution_takes_the_layout_of_an_input_that_it_is_given_and_then_keeps_it():
    graph = graph_of(convolution, IMAGE.shape)
    the(graph, "Conv2D").set_input(0, ops.Neg(ops.Identity(graph.inputs[0].output()).set_format(NCHW)))
    expected = np.einsum("nchw,co->nohw", -IMAGE, KERNEL[0, 0])
    np.testing.assert_allclose(run(graph, IMAGE)[0], expected, rtol=1e-4)
    passes.run(graph, DropIdentity)
    np.testing.assert_allclose(run(graph, IMAGE)[0], expected, rtol=1e-4)


def test_a_convolution_keeps_its_layout_when_a_rank_becomes_unknown():
    graph = graph_of(lambda x: convolution(ops.Identity(x) + x), IMAGE.shape, format=NCHW)
    [expected], unknown = run(graph, IMAGE), graph.builder.create_input(1, format=NCHW)
    graph.replace_node(the(graph, "Identity"), unknown)
    np.testing.assert_allclose(run(reloaded(graph), IMAGE, IMAGE)[0], expected, rtol=1e-4)


def test_a_spliced_piece_keeps_the_layout_of_its_input():
    piece, graph = graph_of(convolution, IMAGE.shape, format=NCHW), graph_of(ops.Identity, IMAGE.shape)
    graph.set_outputs(graph.splice(piece, graph.outputs))
    np.testing.assert_allclose(run(graph, IMAGE)[0], run(piece, IMAGE)[0], rtol=1e-4)


def test_a_replacement_reads_a_variable_when_the_old_node_did():
    builder = GraphBuilder()
    variable = builder.create_variable(0, "v").set_shape([1])
    assigned = ops.Assign(variable, builder.create_input(0, shape=[1]))
    results = [ops.Neg(variable), ops.AssignAdd(variable, np.float32([10]))]
    for result in results:
        builder.add_control_dependency(result, [assigned])
    graph = builder.build_and_reset(results)
    graph.replace_node(results[0].node, the(graph, "Neg").input(0) * -1.0)
    for each in graph, reloaded(graph):
        np.testing.assert_equal(run(each, np.float32([1])), [[-1], [11]])


def test_the_inputs_of_a_loop_follow_an_edit_of_its_body():
    condition = graph_of(lambda x: ops.ReduceSum(x, [0, 1]) < 9.0, None, "condition")
    graph = graph_of(lambda x: ops.While([x], 1, condition, graph_of(ops.Relu, None, "body"))[0], [2, 3])
    relu = the(graph, "Relu")
    x = relu.input(0)
    assert x.shape == (2, 3)
    relu.graph.replace_node(relu, ops.ConcatD([x, x], concat_dim=0))
    assert x.shape == graph.get_subgraph("condition").inputs[0].output().shape == graph.outputs[0].shape == (-1, 3)


@pytest.mark.parametrize("prepare", [lambda graph: graph, reloaded], ids=["inferred", "loaded"])
class TestWhatInferenceStored:
    def test_a_size_can_be_opened_again(self, prepare):
        graph = prepare(graph_of(ops.Relu, [-1, 4]).infer({"x": [2, 4]}))
        graph.inputs[0].output().set_shape([-1, 4])
        assert graph.outputs[0].shape == reloaded(graph).outputs[0].shape == (-1, 4)

    def test_a_save_after_an_edit_states_the_new_type_and_shape(self, prepare):
        graph = prepare(graph_of(lambda x: ops.Abs(ops.Relu(x)), [2, 4]).infer())
        y = the(graph, "Relu").output()
        graph.insert_after(y, ops.Cast(ops.ConcatD([y, y], concat_dim=0), dst_type=HALF))
        node = the(reloaded(graph), "Abs")
        for desc in node.get_input_desc(0), node.get_output_desc(0):
            assert (desc.data_type, desc.shape) == (HALF, [4, 4])


def test_a_stored_shape_fills_gaps_until_the_operands_change():
    graph = reloaded(graph_of(lambda x: ops.NonZero(ops.Relu(x)).set_shape([5, 2]), [4, 4]))
    graph.replace_node(the(graph, "Relu"), ops.Abs(graph.inputs[0].output()))
    assert graph.outputs[0].shape == (5, 2)
    graph.inputs[0].output().set_shape([2, 2])
    assert graph.outputs[0].shape == (-1, 2)


@pytest.mark.parametrize(
    ("name", "value", "rows"),
    [("transpose", False, 5), ("_note", 1, 5), ("limit", 1, -1), ("table", Tensor([1.0], shape=[1]), -1)],
)
def test_a_stored_shape_goes_with_an_attribute_that_may_matter(name, value, rows):
    graph = reloaded(graph_of(lambda x: ops.NonZero(x).set_shape([5, 2]), [4, 4]))
    the(graph, "NonZero").set_attr(name, value)
    assert graph.outputs[0].shape == (rows, 2)


def test_infer_keeps_a_partial_declaration():
    graph = graph_of(lambda x: ops.Abs(ops.NonZero(x).set_shape([5, -1])), [4, 4])
    assert graph.infer().infer().outputs[0].shape == (5, 2)
    assert graph.infer({"x": [4, 4, 4]}).outputs[0].shape == (5, 3)


def test_a_failed_pass_that_only_inferred_is_undone():
    class Fails(passes.FusionBasePass):
        def run(self, graph, context):
            return not graph.infer()

    graph = graph_of(ops.Relu, [2])
    before = graph.to_bytes()
    with pytest.raises(passes.PassError):
        passes.run(graph, Fails)
    assert graph.to_bytes() == before


def test_a_removed_constant_is_freed_with_its_last_handle():
    def resident_mebibytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

    graph = graph_of(lambda x: x + np.ones(1 << 18, np.float32), [1])
    first, before = the(graph, "Const"), resident_mebibytes()
    for step in range(200):
        graph.replace_node(the(graph, "Const"), graph.builder.create_const(np.full(1 << 18, step, np.float32)))
    assert resident_mebibytes() - before < 50
    assert first.get_attr("value").numpy().all()
