"""What matches, why the rest does not, and what a replacement leaves behind."""

import pytest

from esgen import attr_scope, control_dependency_scope, passes
from esgen.ops import Abs, Add, AddN, Exp, MatMul, Muls, Neg, Relu, RmsNorm, Sigmoid, Square, Sub, Swish
from esgen.testing import assert_same_graph, assert_same_results
from support.passes import chain, graph_of, rule, types_of


def labelled(name, value, make):
    with attr_scope({name: value}):
        return make()


def after(tensors, make):
    with control_dependency_scope(tensors):
        return make()


def neg_abs(x):
    return Neg(Abs(x))


def leaking_sibling(x):
    return [a := Abs(x), Neg(a), Exp(x)]


@pytest.mark.parametrize(
    ("body", "pattern", "config", "nodes", "reason", "message"),
    [
        (lambda x: Neg(Exp(x)), neg_abs, {}, ("Neg_1", "Exp_0"), "type", "is of type Exp, where the pattern has Abs"),
        (lambda x: [Neg(a := Abs(x)), Exp(a)], neg_abs, {}, ("Neg_1", "Abs_0"), "consumer", "also feeds 'Exp_2'"),
        (lambda x: [Neg(a := Abs(x)), a], neg_abs, {}, ("Neg_1", "Abs_0"), "consumer", "output of the graph"),
        (lambda x: Swish(x, scale=2), lambda x: Swish(x), {"attrs": True}, ("Swish_0",), "attribute", "scale"),
        (lambda x: x + 1.0, lambda x: x + 0.0, {"const_values": True}, ("Add_1", "Const_0"), "constant", "bytes"),
        (lambda x, y: x * y, lambda x: x * x, {}, ("Mul_0",), "connection", "uses 'in0' again"),
        (neg_abs, neg_abs, {"meets": lambda _: False}, ("Abs_0", "Neg_1"), "meet_requirements", "refused"),
        (leaking_sibling, lambda x: [Exp(x), neg_abs(x)], {}, ("Exp_2", "Abs_0"), "consumer", "output of the graph"),
        (leaking_sibling, lambda x: [neg_abs(x), Exp(x)], {}, ("Neg_1", "Abs_0"), "consumer", "output of the graph"),
        (lambda x: Abs(x), neg_abs, {}, (), "type", "no node is of type Neg"),
        (lambda x: [Abs(x), Exp(Neg(x))], lambda x: [Abs(x), Exp(x)], {}, ("Abs_0", "in0"), "type", "no Exp behind"),
    ],
)
def test_a_near_miss_names_the_node_and_the_reason(body, pattern, config, nodes, reason, message):
    graph = graph_of(body)
    (skip,) = passes.run(graph, rule(pattern, lambda x: x, **config)).skipped
    assert (skip.nodes, skip.reason) == (nodes, reason)
    assert message in skip.message
    assert_same_graph(graph, graph_of(body))


@pytest.mark.parametrize("through_control", [False, True])
def test_a_path_that_leaves_and_returns_is_skipped(through_control):
    def body(x, y):
        between = Relu(first := Abs(x))
        return [first, after([between], lambda: Exp(y)) if through_control else Exp(between)]

    report = passes.run(graph_of(body), rule(lambda x, y: [Abs(x), Exp(y)], lambda x, y: [Abs(x), Exp(y)]))
    assert [skip.reason for skip in report.skipped] == ["cycle"]


def test_an_output_may_feed_another_part_whose_replacement_keeps_them_apart():
    graph = graph_of(lambda x: Exp(Abs(x)))
    passes.run(graph, rule(lambda x, y: [Abs(x), Exp(y)], lambda x, y: [Square(x), Sigmoid(y)]))
    assert_same_graph(graph, graph_of(lambda x: Sigmoid(Square(x))))


def test_later_outputs_are_searched_with_backtracking():
    def body(x):
        leaking = Neg(x)
        return [Abs(x), Exp(leaking), leaking, Exp(Neg(x))]

    report = passes.run(graph_of(body), rule(lambda x: [Abs(x), Exp(Neg(x))], lambda x: [Square(x), Sigmoid(x)]))
    assert [each.nodes for each in report.replaced] == [("Abs_1", "Neg_3", "Exp_4")]


def test_siblings_are_found_again_once_their_producer_is_replaced():
    def pair(x):
        return Abs(x) + Exp(x)

    graph = graph_of(lambda x: pair(Abs(x)) + Exp(x))
    passes.run(graph, rule(lambda x: [Abs(x), Exp(x)], lambda x: [Square(x), Sigmoid(x)]))
    assert_same_graph(graph, graph_of(lambda x: (Square(s := Square(x)) + Sigmoid(s)) + Sigmoid(x)))


def test_a_pattern_input_that_a_matched_node_makes_keeps_that_node():
    graph = graph_of(lambda x: Add(n := Neg(x), n))
    passes.run(graph, rule(lambda a, b: Add(Neg(a), b), lambda a, b: Sub(b, a)))
    assert_same_graph(graph, graph_of(lambda x: Sub(Neg(x), x)))


def test_the_next_pattern_meets_new_nodes_in_the_place_of_the_old():
    graph = graph_of(lambda x: [Neg(Abs(x)), Relu(x)])
    report = passes.run(graph, rule(neg_abs, lambda x: Relu(x)), rule(lambda x: Relu(x), lambda x: Exp(x)))
    assert [each.nodes for each in report.replaced[1:]] == [("Relu_0_Neg_1_Abs_0_0",), ("Relu_2",)]


def test_a_replacement_may_hold_its_pattern_while_each_round_differs():
    class Halve(passes.PatternFusionPass):
        @passes.pattern
        def scaled(self, inputs):
            return Muls(inputs[0], value=1.0)

        def meet_requirements(self, match):
            return match.get_captured_tensor(1).node.get_attr("value") > 2

        def replacement(self, inputs, match):
            return Muls(Muls(inputs[0], value=match.get_captured_tensor(1).node.get_attr("value") / 2), value=2.0)

    report = assert_same_results(graph_of(lambda x: Muls(x, value=16.0)), Halve)
    assert (len(report.replaced), report.warnings) == (3, [])


def test_rounds_that_differ_without_end_are_an_error():
    values = iter(range(10**9))
    graph = graph_of(lambda x: Muls(x, value=0.5))
    with pytest.raises(passes.PassError, match="no end in sight"):
        passes.run(graph, rule(lambda x: Muls(x, value=1.0), lambda x: Muls(x, value=float(next(values)))))
    assert types_of(graph) == ["Muls"]


def test_names_and_origins_stop_growing():
    graph = graph_of(lambda x: chain(Relu, x, 2000))
    passes.run(graph, rule(lambda x: Relu(Relu(x)), lambda x: Relu(x)))
    (_, node, _) = graph.nodes
    assert len(node.name) < 600
    assert len(node.get_attr("_datadump_original_op_names")) <= 256


def test_a_new_name_never_repeats_an_old_one():
    graph = graph_of(lambda x: Exp(Neg(x)).set_name("Abs_0_Neg_0_0"))
    passes.run(graph, rule(lambda x: Neg(x), lambda x: Abs(x)))
    assert len({node.name for node in graph.nodes}) == 4


def test_new_nodes_store_their_defaults_and_rejected_ones_do_not():
    graph = graph_of(lambda x: [Neg(x), MatMul(x, x, transpose_x2=True)])
    passes.run(graph, rule(lambda x: MatMul(x, x), Abs, attrs=True), rule(lambda x: Neg(x), lambda x: MatMul(x, x)))
    assert ["transpose_x1" in node.attrs for node in graph.nodes if node.type == "MatMul"] == [True, False]


@pytest.mark.parametrize(
    ("name", "inner", "outer", "expected"),
    [
        ("_super_kernel_options", "a", "a", "a"),
        ("_op_vectorcore_num", "8", "8", "8"),
        ("_deterministic_level", "3", "3", "3"),
        ("_op_compile_strategy", "inner", "", "inner"),
        ("_keep_dtype", 1, 0, 1),
        ("_recompute", True, False, True),
        ("_op_custom_impl_mode_enum", 0x4, 0x2, 0x4),
        ("_backward", True, True, True),
        ("_backward", True, False, None),
        ("_stream_label", "a", "a", None),
    ],
)
def test_private_attributes_are_inherited_as_in_ge(name, inner, outer, expected):
    graph = graph_of(lambda x: labelled(name, outer, lambda: Neg(labelled(name, inner, lambda: Abs(x)))))
    passes.run(graph, rule(neg_abs, lambda x: Relu(x)))
    assert graph.nodes[1].attrs.get(name) == expected


@pytest.mark.parametrize(("name", "inner"), [("_op_aicore_num", "2"), ("_deterministic", "0"), ("_deterministic", 1)])
def test_nodes_of_two_scopes_are_skipped(name, inner):
    graph = graph_of(lambda x: labelled(name, "1", lambda: Neg(labelled(name, inner, lambda: Abs(x)))))
    with pytest.warns(passes.PassWarning, match=f"GE would fail the whole pass.*{name}"):
        assert passes.run(graph, rule(neg_abs, lambda x: Relu(x))).skipped[0].reason == "scope"


def test_many_control_edges_meet_in_one_node():
    def body(x):
        inner = after([Exp(x) for _ in range(50)], lambda: Abs(x))
        return [Neg(inner), AddN([after([inner], lambda: Relu(x)) for _ in range(50)], N=50)]

    graph = graph_of(body)
    passes.run(graph, rule(neg_abs, lambda x: x))
    assert sum(len(node.control_inputs) for node in graph.nodes) == 101


def test_a_capture_that_ge_cannot_read_is_warned_of():
    class ReadsUnusedOutput(passes.PatternFusionPass):
        def patterns(self):
            graph = graph_of(lambda x, gamma: RmsNorm(x, gamma).y, shape=None)
            return [passes.Pattern(graph).capture_tensor(graph.outputs[0].node, 1)]

        def meet_requirements(self, match):
            return match.get_captured_tensor(0).index != 1

    with pytest.warns(passes.PassWarning, match="GE would fail to read capture 0"):
        report = passes.run(graph_of(lambda x, gamma: RmsNorm(x, gamma).y), ReadsUnusedOutput)
    assert report.skipped[0].reason == "meet_requirements"
