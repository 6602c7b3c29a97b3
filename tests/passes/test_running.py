"""The order of passes, their hooks, and what is left when one fails."""

import pytest

from esgen import DataType, Graph, GraphBuilder, GraphError, passes
from esgen.ops import Abs, Exp, If, MatMul, Neg, Relu, Reshape, Sub
from esgen.passes import PassStage, SubgraphBoundary, SubgraphInput, SubgraphOutput, SubgraphRewriter
from esgen.testing import assert_same_graph
from support.passes import by_hand, graph_of, rule, types_of


def register(name, stage, body):
    return passes.register_fusion_pass(name=name, stage=stage)(type(by_hand(body)))


def boundary_of(first, last):
    boundary = SubgraphBoundary()
    assert boundary.add_input(0, SubgraphInput([(first, 0)])) == boundary.add_output(0, SubgraphOutput(last, 0)) == 0
    return boundary


def test_registered_passes_run_by_stage_and_name_on_each_graph():
    seen = []
    stages = {"c": "BeforeInferShape", "a": "AfterOriginGraphOptimize", "d": "AfterInferShape", "b": "BeforeInferShape"}
    for name, stage in stages.items():
        register(name, PassStage(stage), lambda graph, context: seen.append(context.get_pass_name() + graph.name))
    branches = [graph_of(lambda x: Abs(x), name) for name in "TE"]
    passes.run(graph_of(lambda x: If(x, [x], 1, *branches)[0], "G"))
    assert " ".join(seen) == "bG bT bE cG cT cE dG dT dE aG aT aE"
    with pytest.raises(ValueError, match="'a' already exists"):
        register("a", PassStage.BEFORE_INFER_SHAPE, print)


def test_shapes_and_defaults_are_there_from_the_second_stage_on():
    seen = []

    def look(graph, context):
        seen.append((list(graph.nodes[1].get_output_desc(0).shape), graph.nodes[1].has_attr("transpose_x1")))

    early = register("early", PassStage.BEFORE_INFER_SHAPE, look)
    late = register("late", PassStage.AFTER_INFER_SHAPE, look)
    passes.run(graph_of(lambda x: MatMul(x, x)), late, early)
    assert seen == [([], False), ([3, 3], True)]


def test_hooks_take_what_their_parameters_ask_for():
    class Hooks(passes.PatternFusionPass):
        @passes.pattern
        def negated(self, inputs):
            x, y = inputs[:2]
            return x + Neg(y)

        def meet_requirements(self, match, context):
            return context.get_option_value("fuse") == "yes"

        def replacement(self, inputs, match_result, context):
            self.names = [match_result.get_captured_tensor(index).node.name for index in range(3)]
            return Sub(inputs[0], inputs[1])

    graph, hooks = graph_of(lambda a, b: b + Neg(a)), Hooks()
    assert not passes.run(graph, hooks, options={"fuse": "no"}).replaced
    assert passes.run(graph, hooks, options={"fuse": "yes"}).replaced
    assert hooks.names == ["in1", "in0", "Add_1"]
    assert graph.nodes[2].get_attr("pass_name") == ["Hooks"]


def test_numbers_in_hooks_have_canns_types():
    class AddsOne(passes.PatternFusionPass):
        @passes.pattern
        def negated(self, inputs):
            return Neg(inputs[0])

        def replacement(self, match):
            builder = GraphBuilder(check=False)
            return builder.build_and_reset([builder.create_input(0, data_type=DataType.DT_FLOAT16, shape=[3]) + 1.0])

    graph = graph_of(lambda x: Neg(x))
    passes.run(graph, AddsOne)
    assert graph.nodes[1].get_attr("value").data_type == DataType.DT_FLOAT


def test_a_pattern_is_not_checked_for_its_types_and_shapes():
    graph = graph_of(lambda x: Reshape(x, [9]))
    assert passes.run(graph, rule(lambda x: Reshape(x, [-5]), lambda x: Abs(x))).replaced


@pytest.mark.parametrize(
    "members",
    [
        {"run": lambda self, graph, context: True},
        {"meet_requirements": lambda self: True},
        {"replacement": lambda self, inputs, a, b: None},
        {"patterns": lambda self: [], "one": passes.pattern(lambda self, inputs: None)},
    ],
)
def test_a_class_that_ge_would_refuse_is_refused(members):
    with pytest.raises(TypeError):
        type("Wrong", (passes.PatternFusionPass,), members)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (lambda: None, "gave no replacement for 'Neg_2'"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: "text", "must be a Graph, not str"),
        (lambda: graph_of(lambda x, y: x + y), "has 2 inputs, but what it replaces has 1"),
    ],
)
def test_a_failing_pattern_pass_keeps_the_replacements_before(second, message):
    makers = iter([lambda: graph_of(lambda x: Abs(x)), second])

    class Fails(passes.DecomposePass):
        op_types = ("Neg",)

        def replacement(self, node):
            return next(makers)()

    graph = graph_of(lambda x: Neg(Exp(Neg(x))))
    with pytest.raises(passes.PassError, match=f"pass 'Fails' failed: .*{message}") as caught:
        passes.run(graph, Fails)
    assert len(caught.value.report.replaced) == 1
    assert_same_graph(graph, graph_of(lambda x: Neg(Exp(Abs(x)))))


@pytest.mark.parametrize("ending", [lambda: False, lambda: 7, lambda: 1 / 0])
def test_a_pass_that_fails_halfway_through_its_own_edits_is_undone(ending):
    def body(graph, context):
        graph.nodes[2].set_attr("_touched", 1)
        graph.remove_node(graph.nodes[1])
        return ending()

    graph = graph_of(lambda x: Neg(Abs(x)))
    with pytest.raises(passes.PassError):
        passes.run(graph, by_hand(body))
    assert_same_graph(graph, graph_of(lambda x: Neg(Abs(x))))


@pytest.mark.parametrize(
    "edit",
    [
        lambda graph: graph.add_control_edge(*graph.nodes[1:3]),
        lambda graph: graph.nodes[1].output().set_name("other"),
        lambda graph: graph.set_attr("mark", 2),
    ],
)
def test_an_edit_that_changes_no_tensor_is_undone_and_reported(edit):
    graph = graph_of(lambda x: [Abs(x), Neg(x)])
    graph.set_attr("mark", 1)
    before = graph.to_bytes()
    with pytest.raises(passes.PassError):
        passes.run(graph, by_hand(lambda graph, _: (edit(graph), False)[1]))
    assert graph.to_bytes() == before
    assert len(passes.run(graph, by_hand(lambda graph, _: (edit(graph), True)[1])).replaced) == 1


def test_a_pass_that_infers_and_fails_leaves_the_same_file():
    graph = graph_of(lambda x: Exp(Neg(Abs(x))))
    graph.replace_node(graph.nodes[1], Exp(graph.nodes[0].output(0)))
    before = graph.to_bytes()
    with pytest.raises(passes.PassError):
        passes.run(graph, by_hand(lambda graph, _: not graph.infer()))
    assert graph.to_bytes() == before


def test_a_hook_that_removes_a_matched_node_fails_the_pass():
    graph = graph_of(lambda x: Exp(Neg(Abs(x))))
    removes = rule(lambda x: Neg(Abs(x)), lambda x: x, meets=lambda match: not graph.remove_node(graph.nodes[2]))
    with pytest.raises(passes.PassError, match="'Neg_1' is not in graph"):
        passes.run(graph, removes)


def test_unreported_edits_are_reported():
    def body(graph, context):
        graph.replace_node(graph.nodes[1], [graph.nodes[0].output()])

    report = passes.run(graph_of(lambda x: Neg(Abs(x))), by_hand(body), by_hand(lambda graph, context: None))
    assert [str(each) for each in report.replaced] == ["removed Abs_0"]


def test_a_boundary_is_replaced_and_recorded():
    def body(graph, context):
        assert passes.can_fuse(graph.nodes[1:3]).ok
        assert "cycle" in passes.can_fuse([graph.nodes[1], graph.nodes[3]]).reason
        SubgraphRewriter.replace(boundary_of(*graph.nodes[1:3]), graph_of(lambda x: Relu(x)), context=context)

    graph = graph_of(lambda x: Exp(Neg(Abs(x))))
    (replacement,) = passes.run(graph, by_hand(body)).replaced
    assert replacement.nodes == ("Neg_1", "Abs_0")
    assert types_of(graph) == ["Relu", "Exp"]


def test_an_open_boundary_is_refused(capfd):
    graph = graph_of(lambda x: [Neg(a := Abs(x)), a])
    boundary, replacement = boundary_of(*graph.nodes[1:3]), graph_of(lambda x: Relu(x))
    assert SubgraphRewriter.replace(boundary, replacement) != 0
    assert "not closed" in capfd.readouterr().err
    with pytest.raises(GraphError, match="'Abs_0' is also an output"):
        SubgraphRewriter.replace(boundary, replacement, context=passes.PassContext("mine"))
    assert types_of(graph) == ["Abs", "Neg"]


def test_infer_shape_sees_the_matchs_shapes_and_constants():
    graph = graph_of(lambda x: Reshape(x, [9, -1]))
    replacement = graph_of(lambda x, shape: Reshape(Abs(x), shape), shape=None)
    passes.infer_shape(replacement, graph.outputs[0].node)
    assert list(replacement.outputs[0].node.get_output_desc(0).shape) == [9, 1]
    assert list(replacement.outputs[0].node.get_input_desc(1).shape) == [2]
    assert types_of(replacement) == ["Abs", "Reshape"]
    with pytest.raises(GraphError, match="has 0 inputs"):
        passes.infer_shape(Graph(), graph.outputs[0].node)


def test_a_wrong_new_node_is_an_error_of_the_report():
    graph = graph_of(lambda x: Neg(x), shape=(2, 3))
    with pytest.warns(passes.PassWarning, match="MatMul_0_Neg_0_0"):
        report = passes.run(graph, rule(lambda x: Neg(x), lambda x: MatMul(x, x)))
    assert len(report.errors) == 1
