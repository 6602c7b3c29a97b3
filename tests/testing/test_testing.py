"""assert_same_graph and assert_same_results, and passes on random graphs."""

import random

import pytest

from esgen import DataType, DumpFormat, Format, Graph, GraphBuilder, control_dependency_scope, passes
from esgen.ops import (
    Abs,
    Add,
    Assign,
    Cast,
    Exp,
    If,
    LeakyRelu,
    Maximum,
    Minimum,
    Muls,
    Neg,
    Relu,
    Sigmoid,
    Sub,
    Swish,
    Tanh,
)
from esgen.testing import assert_same_graph, assert_same_results, graph_differences
from support.air_samples import loop
from support.passes import by_hand, chain, graph_of, rule


def waiting(tensors, make):
    with control_dependency_scope(tensors):
        return make()


def branching(x, body):
    return If(True, [x], 1, graph_of(body, "then"), graph_of(lambda y: Abs(y), "else"))[0]


def test_the_attributes_of_graphs_are_compared():
    old, new = (graph_of(lambda x: Abs(x)) for _ in range(2))
    new.set_attr("level", 2)
    assert graph_differences(old, new) == [f"~ {new.name}: level unset -> 2"]


def test_names_order_and_stored_defaults_do_not_count():
    def other(x, y):
        second = LeakyRelu(y).set_name("second")
        second.node.set_attr("negative_slope", 0.0)
        return Abs(x) + second

    assert_same_graph(graph_of(other, "other"), graph_of(lambda x, y: Abs(x) + LeakyRelu(y)))


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (lambda x: Exp(Abs(x)), lambda x: Exp(Neg(x)), "+ Neg_0 = Neg(in0)"),
        (lambda x, y: x - y, lambda x, y: y - x, "~ Sub_0: input 0 in0 -> in1"),
        (lambda x: Muls(x, value=0.0), lambda x: Muls(x, value=-0.0), "~ Muls_0: value 0.0 -> -0.0"),
        (lambda x: x + [1.0] * 3, lambda x: x + [2.0] * 3, "~ Const_0: value DT_FLOAT[3] [1.0, 1.0, 1.0] -> DT_FLOAT"),
        (lambda x: (a := Abs(x)) + a, lambda x: Abs(x) + Abs(x), "+ Abs_"),
        (lambda x: [Abs(x), Neg(x)], lambda x: [Neg(x), Abs(x)], "~ NetOutput_g: output 0 Abs_0 -> Neg_0"),
        (lambda x: [Abs(x), Neg(x)], lambda x: [a := Abs(x), waiting([a], lambda: Neg(x))], "~ Neg_1: waits for no"),
        (lambda x: Abs(x), lambda x: (Neg(x), Abs(x))[1], "+ Neg_0"),
        (lambda x: Abs(x), lambda x: Abs(x.set_shape([9])), "~ in0: shape [3, 3] -> [9]"),
        (lambda x: branching(x, lambda y: Neg(y)), lambda x: branching(x, lambda y: Exp(y)), "- in then: Neg_0"),
    ],
)
def test_each_kind_of_difference_is_shown(old, new, line):
    assert any(each.startswith(line) for each in graph_differences(graph_of(old), graph_of(new)))
    with pytest.raises(AssertionError, match="the graphs differ"):
        assert_same_graph(graph_of(new), graph_of(old))


FILE = """graph { name: "g" output: "%(output)s"
  op { name: "%(first)s" type: "Data" output_desc {} } op { name: "%(second)s" type: "Data" output_desc {} }
  op { name: "c" type: "Const" output_desc { dtype: %(dtype)s } }
  op { name: "y" type: "Own" input: "a:0" input: "b:0" input_desc {} input_desc {}
       output_desc { attr { key: "_mark" value { i: %(mark)s } } } attr { key: "blob" value { bt: "%(blob)s" } } } }"""


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"output": "a:0"}, "~ g: returns y:0 -> a:0"),
        ({"first": "b", "second": "a"}, "~ y: input 0 a -> a"),
        ({"dtype": "DT_INT32"}, "~ c: data_type DT_FLOAT -> DT_INT32"),
        ({"mark": 2}, "~ y: _mark of output 0 1 -> 2"),
        ({"blob": "two"}, "~ y: blob has other elements"),
    ],
)
def test_what_only_other_tools_files_hold_is_compared(change, line):
    fields = {"output": "y:0", "first": "a", "second": "b", "dtype": "DT_FLOAT", "mark": 1, "blob": "one"}
    old, same, new = (Graph.from_bytes((FILE % each).encode()) for each in (fields, fields, fields | change))
    assert graph_differences(old, same) == []
    assert line in graph_differences(old, new)


def test_values_that_a_dump_lacks_are_reported_as_not_compared():
    old, new = graph_of(lambda x: x + [1.0] * 3), graph_of(lambda x: x + [2.0] * 3)
    dumps = [Graph.from_bytes(each.dump_to_stream(DumpFormat.kTxt).encode()) for each in (old, new)]
    with pytest.warns(UserWarning, match=r"not compared: constants whose values a dump leaves out \(1\)"):
        assert_same_graph(*dumps)


@pytest.mark.parametrize("layout", [Format.FORMAT_NCHW, Format.FORMAT_FRACTAL_NZ])
def test_a_layout_differs_from_none(layout):
    def model(**declared):
        builder = GraphBuilder("g")
        graph = builder.build_and_reset([Relu(builder.create_input(0, name="x", shape=[2, 2, 16, 16], **declared))])
        return Graph.from_bytes(graph.to_bytes())

    assert f"~ x: format of output 0 FORMAT_ND -> {layout.name}" in graph_differences(model(), model(format=layout))


def test_inner_types_and_shapes_count_where_both_graphs_state_them():
    blank, inferred, other = (graph_of(lambda x: Abs(Relu(x))) for _ in range(3))
    relu = other.infer().find_node_by_name("Relu_0")
    relu.update_output_desc(0, relu.get_output_desc(0).set_data_type(DataType.DT_FLOAT16).set_shape([7]))
    assert graph_differences(blank, inferred.infer()) == []
    assert {"~ Relu_0: type of output 0 DT_FLOAT -> DT_FLOAT16", "~ Relu_0: shape of output 0 [3, 3] -> [7]"} <= {
        *graph_differences(inferred, other)
    }


@pytest.mark.parametrize("wrong", [0, 5, 30, 39])
def test_the_first_wrong_replacement_is_named(wrong):
    class Doubles(passes.DecomposePass):
        op_types = ("Neg",)
        count = -1

        def replacement(self, node):
            self.count += 1
            return graph_of(lambda x: Muls(x, value=-2.0 if self.count in (wrong, 39) else -1.0))

    with pytest.raises(AssertionError, match=rf"'Doubles' changed a result when it replaced Neg_{wrong} .* 9 of 9"):
        assert_same_results(graph_of(lambda x: chain(Neg, x, 40)), Doubles())


def test_the_wrong_one_among_a_passs_own_replacements_is_named():
    def body(graph, context):
        for node in graph.nodes[1:-1]:
            boundary = passes.SubgraphBoundary()
            boundary.add_input(0, passes.SubgraphInput([(node, 0)]))
            boundary.add_output(0, passes.SubgraphOutput(node))
            piece = graph_of((lambda x: Abs(x)) if node.name == "Neg_2" else (lambda x: Muls(x, value=-1.0)))
            passes.SubgraphRewriter.replace(boundary, piece, context=context)

    with pytest.raises(AssertionError, match="when it replaced Neg_2 with Abs"):
        assert_same_results(graph_of(lambda x: chain(Neg, x, 5)), by_hand(body))


def test_two_graphs_are_compared_down_to_the_first_wrong_node():
    before = graph_of(lambda x: Exp(Abs(Neg(x))))
    after = before.copy()
    passes.run(after, rule(lambda x: Neg(x), lambda x: Muls(x, value=-1.0)))
    assert_same_results(before, after)
    passes.run(after, rule(lambda x: Abs(x), lambda x: Tanh(Relu(x)), name="Wrong"))
    with pytest.raises(AssertionError, match=r"where pass 'Wrong' replaced Abs_1 with Relu"):
        assert_same_results(before, after)


def test_what_a_run_leaves_in_a_variable_is_a_result():
    builder = GraphBuilder("g")
    x = builder.create_input(0, shape=[3])
    assigned = Assign(builder.create_variable(1, "state").set_shape([3]), Abs(x))
    builder.create_variable(2, "idle")
    graph = builder.build_and_reset([waiting([assigned], lambda: Neg(x))])
    assert_same_results(graph, rule(lambda x: Abs(x), lambda x: Maximum(x, Neg(x))))
    with pytest.raises(AssertionError, match="replaced Abs_0 "):
        assert_same_results(graph, rule(lambda x: Abs(x), lambda x: Exp(x)))
    with pytest.raises(AssertionError, match="variable 'state' differs"):
        assert_same_results(graph, by_hand(lambda graph, _: graph.remove_node(graph.find_node_by_name(assigned.name))))


def test_inference_makes_no_difference():
    assert_same_graph(loop().infer(), loop())


def test_a_changed_type_or_a_broken_graph_is_a_changed_result():
    graph = graph_of(lambda x: Neg(x))
    with pytest.raises(AssertionError, match=r"is float16\[3, 3\], not float32"):
        assert_same_results(graph, rule(lambda x: Neg(x), lambda x: Cast(Muls(x, value=-1.0), dst_type=1)))
    with pytest.raises(AssertionError, match="when it removed Neg_0: the graph no longer runs"):
        assert_same_results(graph, by_hand(lambda graph, _: graph.remove_node(graph.nodes[1])))


PRESERVING = [
    (lambda x: Neg(Neg(x)), lambda x: x),
    (lambda x: Relu(Relu(x)), lambda x: Relu(x)),
    (lambda x: Abs(Neg(x)), lambda x: Abs(x)),
    (lambda x: x * Sigmoid(x), lambda x: Swish(x)),
    (lambda x, y: x + Neg(y), lambda x, y: Sub(x, y)),
    (lambda x, y: x - y, lambda x, y: Neg(y) + x),
    (lambda x, y: x + y, lambda x, y: Add(y, x)),
    (lambda x: [n := Neg(x), Tanh(n)], lambda x: [Muls(x, value=-1.0), Neg(Tanh(x))]),
    (lambda x: [Abs(x), Relu(x)], lambda x: [(r := Relu(x)) + r - x, r]),
    (lambda x, y: [Abs(x), Tanh(y)], lambda x, y: [Maximum(x, Neg(x)), Tanh(y + x - x)]),
    (lambda x, y: Maximum(x, y), lambda x, y: Neg(Minimum(Neg(x), Neg(y)))),
]


def random_graph(choices):
    def body(x, y):
        tensors = [x, y]
        for _ in range(choices.randint(5, 40)):
            a, b = (tensors[-min(int(choices.expovariate(0.6)) + 1, len(tensors))] for _ in range(2))
            function = choices.choice([Neg, Neg, Abs, Relu, Tanh, lambda t: t * Sigmoid(t), Add, Sub, Maximum])
            with control_dependency_scope(choices.sample(tensors, int(choices.random() < 0.15))):
                tensors.append(function(a, b) if function in (Add, Sub, Maximum) else function(a))
        return [tensors[-1], *choices.sample(tensors, 2)]

    return graph_of(body)


@pytest.mark.filterwarnings("ignore::esgen.passes.PassWarning")
@pytest.mark.parametrize("seed", range(4))
def test_value_preserving_passes_preserve_the_values_of_random_graphs(seed):
    choices, replaced = random.Random(seed), 0
    for _ in range(15):
        before = random_graph(choices)
        after = before.copy()
        replaced += len(passes.run(after, *(rule(*each) for each in choices.sample(PRESERVING, 6))).replaced)
        assert_same_results(before, after, seed=seed, atol=1e-3)
        assert_same_graph(Graph.from_bytes(after.to_bytes()), after)
        assert len({node.name for node in after.nodes}) == len(after.nodes)
    assert replaced > 50
