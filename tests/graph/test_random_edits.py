"""Seeded runs of random edits: inference stays current, and an edit that should change no result changes none."""

import random

import numpy as np
import pytest

from esgen import DataType, Format, Graph, GraphBuilder, Session, ops, passes

LAYOUTS = [Format.FORMAT_NCHW, Format.FORMAT_NHWC]
IMAGE = np.random.default_rng(0).normal(size=(1, 3, 3, 3)).astype(np.float32)
KERNEL = np.random.default_rng(1).normal(size=(1, 1, 3, 3)).astype(np.float32)
UNARY = {"Relu": ops.Relu, "Neg": ops.Neg, "Abs": ops.Abs}


def reloaded(graph):
    return Graph.from_bytes(graph.to_bytes())


def subgraph(name, count, body):
    builder = GraphBuilder(name, check=False)
    return builder.build_and_reset(body(*builder.create_inputs(count)))


def loop(x, name):
    condition = subgraph(f"{name}_cond", 2, lambda i, _: [i < np.int32(2)])
    body = subgraph(f"{name}_body", 2, lambda i, a: [i + np.int32(1), ops.Neg(ops.Relu(a))])
    return ops.While([x.get_owner_builder().create_const(np.int32(0)), x], 2, condition, body)[1]


def choice(x, name):
    branches = (subgraph(f"{name}_{key}", 1, lambda a, op=op: [op(a)]) for key, op in [*UNARY.items()][:2])
    return ops.If(x.get_owner_builder().create_const(True), [x], 1, *branches)[0]


def convolution(x):
    kernel = x.get_owner_builder().create_const(KERNEL, format=Format.FORMAT_HWCN)
    return ops.Conv2D(x, kernel, strides=[1] * 4, pads=[0] * 4)


def unary_nodes(graph):
    """By name, since loading may order them otherwise."""
    return sorted((node for node in graph.get_all_nodes() if node.type in UNARY), key=lambda node: node.name)


RESHAPINGS = [
    ops.Relu,
    ops.Neg,
    ops.Abs,
    lambda x: ops.Abs(ops.ConcatD([x, x], concat_dim=0)),
    lambda x: ops.Neg(ops.Cast(x, dst_type=DataType.DT_FLOAT16)),
    lambda x: ops.Relu(ops.Reshape(x, ops.Shape(x))),
]


def graph_of_many_shapes(rng):
    builder = GraphBuilder("g", check=False)
    tensors = [builder.create_input(0, name="x", shape=[2, 3])]
    for step in range(10):
        x = rng.choice(tensors[-3:])
        tensors.append(rng.choice([loop, choice])(x, f"s{step}") if step % 4 == 1 else rng.choice(RESHAPINGS)(x))
    return builder.build_and_reset(tensors[-3:])


def edit_shapes(graph, rng, name):
    """Changes a type or a shape, but never makes a node wrong."""
    node = rng.choice(unary_nodes(graph))
    # A loop and the branches of an If must keep their types.
    reshape = rng.choice(RESHAPINGS if node.graph == graph else RESHAPINGS[:4])
    kind = rng.randrange(6)
    if kind == 0:
        graph.inputs[0].output().set_shape([rng.choice([-1, 1, 2]), rng.choice([-1, 3])])
    elif kind == 1:
        graph.inputs[0].output().set_data_type(rng.choice([DataType.DT_FLOAT, DataType.DT_DOUBLE]))
    elif kind == 2:
        node.graph.replace_node(node, reshape(node.input(0)).set_name(name))
    elif kind == 3:
        node.graph.insert_after(node.output(), reshape(node.output()).set_name(name))
    elif kind == 4:
        node.set_input(0, node.graph.inputs[-1].output())
    elif concats := [node for node in graph.get_all_nodes() if node.type == "ConcatD"]:
        for each in concats:
            each.set_attr("concat_dim", 1 - each.get_attr("concat_dim"))


def types_and_shapes(nodes):
    return [(node.name, node.output().data_type, node.output().shape) for node in nodes]


@pytest.mark.parametrize("seed", range(30))
def test_inference_follows_edits_whatever_was_stored_or_asked_before(seed):
    """The twin gets the same edits, but is never inferred or saved, and only fresh copies of it are asked."""
    graph, twin, rng = (*(graph_of_many_shapes(random.Random(seed)) for _ in range(2)), random.Random(seed))
    for step in range(12):
        if rng.random() < 0.3:
            graph.infer()
        if rng.random() < 0.3:
            graph = rng.choice([reloaded, Graph.copy])(graph)
        for each in graph, twin:
            edit_shapes(each, random.Random(f"{seed} {step}"), f"new{step}")
        expected, nodes = types_and_shapes(unary_nodes(twin.copy())), unary_nodes(graph)
        asked = rng.sample(range(len(nodes)), 3)
        assert types_and_shapes(nodes[i] for i in asked) == [expected[i] for i in asked]
        for node, loaded, (_, data_type, shape) in zip(nodes, unary_nodes(reloaded(graph)), expected, strict=True):
            saved = loaded.get_output_desc(0)
            if saved.shape:  # A file may say less than is known, but nothing else.
                assert saved.data_type == data_type
                assert all(size in (-1, known) for size, known in zip(saved.shape, shape, strict=True))
            assert saved == node.get_output_desc(0)
        assert graph.copy().to_bytes() == graph.to_bytes()


def graph_with_layouts_and_updates(rng):
    builder = GraphBuilder("g")
    variable = builder.create_variable(0, "v").set_shape(IMAGE.shape).set_data_type(DataType.DT_FLOAT)
    tensors = [builder.create_input(0, shape=IMAGE.shape)]
    steps = [
        lambda x: rng.choice([*UNARY.values()])(x),
        lambda x: rng.choice([*UNARY.values()])(x).set_format(rng.choice(LAYOUTS)),
        lambda x: convolution(x) + x,
        lambda x: rng.choice([*UNARY.values()])(variable),
        lambda x: ops.Neg(ops.AssignAdd(variable, x)),
        lambda x: rng.choice([loop, choice])(x, f"s{len(tensors)}"),
    ]
    for step in rng.choices(steps, [2, 3, 3, 2, 2, 1], k=12):
        tensors.append(step(rng.choice(tensors[-3:])))
    return builder.build_and_reset([ops.Abs(tensors[-1]), *rng.sample(tensors, 3)])


class ReluToMaximum(passes.PatternFusionPass):
    @passes.pattern
    def relu(self, inputs):
        return ops.Relu(inputs[0])

    def replacement(self, inputs):
        return ops.Maximum(inputs[0], 0.0)


def rewire_by_hand(graph, node, new):
    for reader, slot in node.get_out_data_nodes_and_port_indexes(0):
        if reader != new.node:
            graph.remove_edge(node, 0, reader, slot)
            graph.add_data_edge(new.node, 0, reader, slot)


def spliced(graph, node, op):
    [result] = graph.splice(subgraph("piece", 1, lambda x: [op(x)]), [node.input(0)])
    return result


NEUTRAL_EDITS = [
    lambda graph, node, op: node.graph.replace_node(node, op(node.input(0))),
    lambda graph, node, op: node.graph.replace_node(node, spliced(node.graph, node, op)),
    lambda graph, node, op: node.graph.replace_all_uses(node.output(), op(node.input(0))),
    lambda graph, node, op: node.graph.insert_after(node.output(), ops.Identity(node.output())),
    lambda graph, node, op: node.graph.insert_after(node.output(), ops.Reshape(node.output(), IMAGE.shape)),
    lambda graph, node, op: rewire_by_hand(node.graph, node, ops.Reshape(node.output(), IMAGE.shape)),
    lambda graph, node, op: graph.remove_dead_nodes(),
    lambda graph, node, op: graph.infer(),
    lambda graph, node, op: passes.run(graph, ReluToMaximum),
]


def results_and_variable(graph):
    def on_variable(op):
        builder = GraphBuilder()
        return builder.build_and_reset([op(builder.create_variable(0, "v").set_shape(IMAGE.shape))])

    with Session(device="cpu") as session:
        session.run(on_variable(lambda v: ops.Assign(v, -IMAGE)))
        return [*session.run(graph, [IMAGE]), *session.run(on_variable(ops.Identity))]


@pytest.mark.parametrize("seed", range(20))
def test_edits_that_should_change_no_result_change_none(seed):
    rng = random.Random(seed)
    graph = graph_with_layouts_and_updates(rng)
    expected = results_and_variable(graph)
    for _ in range(8):
        node = rng.choice(unary_nodes(graph))
        rng.choice(NEUTRAL_EDITS)(graph, node, UNARY[node.type])
        if rng.random() < 0.15:
            graph = rng.choice([reloaded, Graph.copy])(graph)
    np.testing.assert_allclose(results_and_variable(graph), expected, rtol=1e-5, atol=1e-5)
