"""Operators and edits on built and loaded graphs."""

import itertools
import random

import pytest

from esgen import DataType, Graph, GraphBuilder, GraphError, Tensor, attr_scope
from esgen.ops import Abs, Add, AddN, AssignAdd, Identity, If, MatMul, Neg, Relu, SplitD


def formula(tensor):
    node = tensor.node
    sources = [] if node.type == "Data" else [formula(slot.source) for slot in node.inputs if slot.source]
    return f"{node.type}({', '.join(sources)})" if sources else node.name


def formulas(graph):
    return [formula(output) for output in Graph.from_bytes(graph.to_bytes()).outputs]


def the(graph, op_type):
    [node] = [node for node in graph.nodes if node.type == op_type]
    return node


@pytest.fixture(params=["built", "loaded", "copied"])
def graph(request):
    builder = GraphBuilder("g")
    x = builder.create_input(0, name="x", shape=(2, 2))
    relu = Relu(x)
    built = builder.build_and_reset([Add(Abs(relu), relu), relu])
    return {"built": built, "loaded": Graph.from_bytes(built.to_bytes()), "copied": built.copy()}[request.param]


def test_operators_add_to_a_finished_graph(graph):
    extra = graph.builder.create_input(1, name="z", shape=(2, 2))
    graph.set_outputs([Neg(graph.outputs[1].tensor) * extra])
    assert formulas(graph) == ["Mul(Neg(Relu(x)), z)"]
    assert graph.remove_dead_nodes() == 2
    assert [node.type for node in graph.sorted_nodes()] == ["Data", "Relu", "Data", "Neg", "Mul", "NetOutput"]


def test_the_holders_of_a_finished_builder_still_add_nothing(x):
    graph = x.get_owner_builder().build_and_reset([x])
    editing = graph.inputs[0].output()
    with pytest.raises(GraphError, match="already built"):
        Relu(x)
    graph.insert_after(x, Relu(editing))
    assert formulas(graph) == [f"Relu({x.name})"]


def test_new_names_avoid_those_of_the_file(graph):
    size = len(graph.nodes)
    the(graph, "Abs").output().set_name(f"Neg_{size}")
    with pytest.raises(GraphError, match="already has a node named 'x'"):
        the(graph, "Abs").output().set_name("x")
    with pytest.raises(GraphError, match="already has input 0"):
        graph.builder.create_input(0, name="again")
    Neg(graph.inputs[0].output())
    assert len({node.name for node in graph.nodes}) == size + 1


def test_replace_all_uses_reaches_the_outputs(graph):
    relu = the(graph, "Relu")
    graph.replace_all_uses(relu.output(), Neg(relu.input(0)))
    assert formulas(graph) == ["Add(Abs(Neg(x)), Neg(x))", "Neg(x)"]


def test_insert_after_spares_the_new_nodes(graph):
    relu = the(graph, "Relu").output()
    graph.insert_after(relu, Neg(Neg(relu)))
    assert formulas(graph)[1] == "Neg(Neg(Relu(x)))"


def test_an_edit_that_would_make_a_cycle_changes_nothing(graph):
    relu, absolute, add = (the(graph, op_type) for op_type in ("Relu", "Abs", "Add"))
    before = graph.to_bytes()
    for edit in (
        lambda: graph.replace_all_uses(relu.output(), add.output()),
        lambda: graph.replace_all_uses(relu.output(), absolute.output()),
        lambda: graph.replace_node(relu, absolute.output()),
        lambda: graph.add_control_edge(add, relu),
        lambda: relu.set_input(0, add.output()),
        lambda: graph.builder.add_control_dependency(absolute.output(), [graph.inputs[0].output(), add.output()]),
    ):
        with pytest.raises(GraphError, match=r"cycle|own input|depends on"):
            edit()
        assert graph.to_bytes() == before


def test_cycles_are_refused_exactly_when_a_path_leads_back():
    rng = random.Random(0)
    builder = GraphBuilder()
    x = builder.create_input(0)
    graph = builder.build_and_reset([x])
    nodes, sources = [], {}

    def ancestors(node):
        found = [node]
        for each in found:
            found.extend({source for source in sources.get(each, ()) if source not in found})
        return found

    for _ in range(1500):
        if len(nodes) < 60:
            nodes.append(Add(*[graph.inputs[0].output()] * 2).node)
            sources[nodes[-1]] = [None, None]
        source, target, slot = rng.choice(nodes), rng.choice(nodes), rng.randrange(2)
        if target in ancestors(source):
            with pytest.raises(GraphError):
                target.set_input(slot, source.output())
        else:
            target.set_input(slot, source.output())
            sources[target][slot] = source
    place = {node: index for index, node in enumerate(graph.sorted_nodes())}
    assert all(place[source] < place[node] for node in nodes for source in sources[node] if source)


def test_many_insertions_at_one_place_stay_in_order(graph):
    relu = the(graph, "Relu").output()
    added = []
    for _ in range(300):
        added.append(Neg(relu))
        graph.insert_after(relu, added[-1])
    for later, earlier in itertools.pairwise(added):
        with pytest.raises(GraphError, match="cycle"):
            graph.add_control_edge(later.node, earlier.node)


def test_a_replacement_takes_over_the_control_edges(graph):
    absolute, x = the(graph, "Abs"), graph.inputs[0]
    first, last = Identity(x.output()).node, Identity(x.output()).node
    graph.add_control_edge(first, absolute)
    graph.add_control_edge(absolute, last)
    inner = Neg(absolute.input(0))
    outer = Neg(inner)
    graph.replace_node(absolute, outer)
    assert inner.node.control_inputs == outer.node.control_inputs == [first]
    assert last.control_inputs == [outer.node]

    graph.replace_node(outer.node, x.output())
    assert the(graph, "Add").control_inputs == [first]
    assert last.control_inputs == [first, x]


def test_only_an_unused_output_can_go_without_a_replacement(graph):
    x = graph.inputs[0].output()
    halves = SplitD(x, 2, split_dim=0, num_split=2)
    graph.set_outputs([halves[1]])
    with pytest.raises(GraphError, match="2 outputs, but 1"):
        graph.replace_node(halves[0].node, x)
    with pytest.raises(GraphError, match=r"output 1 .* is in use"):
        graph.replace_node(halves[0].node, [x, None])
    graph.replace_node(halves[0].node, [None, x])
    assert formulas(graph) == ["x"]


def test_a_node_keeps_to_its_prototype(graph):
    x = graph.inputs[0].output()
    product, total = MatMul(x, x).node, AddN([x, x], N=2).node
    for node in (product, the(Graph.from_bytes(graph.to_bytes()), "MatMul")):
        with pytest.raises(TypeError, match="transpose_x2"):
            node.set_attr("transpose_x2", "yes")
        assert node.attrs == {}
    with pytest.raises(GraphError, match="counts the 2 tensors"):
        total.set_attr("N", 3)
    with pytest.raises(GraphError, match="'x1' is required"):
        product.set_input(0, None)
    size = len(graph.nodes)
    with pytest.raises(TypeError, match="has type Bool, not String"), attr_scope({"transpose_x1": "yes"}):
        MatMul(x, [[1.0, 2.0], [3.0, 4.0]])
    assert len(graph.nodes) == size


def test_a_constant_describes_its_new_value():
    node = GraphBuilder().create_const(1.5).node
    node.set_attr("value", Tensor([1, 2, 3], data_type=DataType.DT_INT32, shape=[3]))
    desc = node.get_output_desc(0)
    assert (desc.data_type, list(desc.shape), list(desc.origin_shape)) == (DataType.DT_INT32, [3], [3])


def choice(name, depth):
    builder = GraphBuilder(name)
    x = builder.create_input(0, name="in", shape=(2, 2))
    if depth == 0:
        return builder.build_and_reset([Neg(x)])
    return builder.build_and_reset(If(x, [x], 1, choice(f"{name}a", depth - 1), choice(f"{name}b", depth - 1)))


def test_a_piece_can_be_spliced_in_twice(graph):
    piece = choice("piece", 2)
    before = piece.to_bytes()
    graph.set_outputs(graph.splice(piece, graph.splice(piece, [graph.inputs[0].output()])))
    assert formulas(graph) == ["If(If(x, x), If(x, x))"]
    assert len({subgraph.name for subgraph in graph.get_all_subgraphs()}) == 12
    assert piece.to_bytes() == before
    with pytest.raises(GraphError, match="has 1 inputs, but 0"):
        graph.splice(piece, [])


def test_a_copy_is_equal_and_independent():
    original = choice("g", 2)
    before = original.to_bytes()
    copy = original.copy()
    assert copy.to_bytes() == before
    inner = copy.get_subgraph("gaa")
    inner.set_outputs([Abs(inner.outputs[0].tensor)])
    with pytest.raises(GraphError, match="must keep its 1 outputs"):
        inner.set_outputs([])
    assert original.to_bytes() == before != copy.to_bytes()
    assert [each.name for each in original.get_subgraph("ga").copy("alone").get_all_subgraphs()] == ["gaa", "gab"]


def test_an_update_of_a_variable_is_dead_unless_an_output_waits_for_it(graph):
    count = graph.builder.create_variable(0, "count")
    awaited = AssignAdd(count, 1.0)
    graph.add_control_edge(awaited.node, the(graph, "Abs"))
    AssignAdd(AssignAdd(count, 2.0), 3.0)
    Neg(AssignAdd(count, 4.0))
    assert graph.remove_dead_nodes() == 7
    assert the(graph, "AssignAdd") == awaited.node
    with pytest.raises(GraphError, match="no outputs yet"):
        GraphBuilder().create_input(0).node.graph.remove_dead_nodes()


def test_inferred_shapes_follow_any_run_of_edits():
    rng = random.Random(1)
    builder = GraphBuilder(check=False)
    tensors = [builder.create_input(index, shape=shape) for index, shape in enumerate([(1,), (3, 1), (1, 2), (5,)])]
    for _ in range(40):
        tensors.append(Add(*rng.choices(tensors[-6:], k=2)))
    for _ in range(150):
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(4, len(tensors))
            source = rng.choice(tensors[:place])
            tensors[place].node.set_input(rng.randrange(2), rng.choice([source, Neg(source)]))
        afresh = builder.graph.copy()
        for tensor in rng.sample(tensors, 5):
            assert tensor.shape == afresh.find_node_by_name(tensor.name).output().shape
