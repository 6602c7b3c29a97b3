"""The three verdicts, on right and wrong passes."""

import numpy as np
import pytest

from esgen import GraphBuilder, passes
from esgen.ops import Abs, ArgMaxV2, Erfinv, Exp, Identity, Maximum, Muls, Neg, RandomUniform, Relu, Sqrt, Swish, Tanh
from esgen.testing import NotVerifiedError, Verdict, assert_same_results, verify
from support import fusions
from support.passes import by_hand, chain, graph_of, rule

TO_MULS = rule(lambda x: Neg(x), lambda x: Muls(x, value=-1.0))


@pytest.mark.parametrize("name", fusions.RIGHT)
def test_a_right_pass_is_the_same(name):
    assert verify(*fusions.RIGHT[name]())[:3] == (Verdict.SAME, None, [])


@pytest.mark.filterwarnings("ignore:.*without end")
@pytest.mark.parametrize("name", fusions.WRONG)
def test_a_wrong_pass_is_different(name):
    verdict, reason, _, report = verify(*fusions.WRONG[name]())
    assert (verdict, report.errors) == (Verdict.DIFFERENT, [])
    assert "no longer runs" not in reason


def test_two_graphs_that_were_built_apart_are_compared_where_they_differ():
    def model(middle):
        return graph_of(lambda x: ArgMaxV2(middle(Exp(x)), -1))

    assert_same_results(model(fusions.swish), model(Swish))
    with pytest.raises(AssertionError, match="where Sigmoid_1, Mul_2 became Tanh_1"):
        assert_same_results(model(fusions.swish), model(Tanh))


def test_no_replacement_proves_nothing_unless_none_is_expected():
    graph = graph_of(lambda x: Abs(x))
    with pytest.raises(NotVerifiedError, match="no replacement was made"):
        assert_same_results(graph, TO_MULS)
    assert not assert_same_results(graph, TO_MULS, expect=0).replaced
    with pytest.raises(AssertionError, match="3 replacements were expected, but 2 were made"):
        assert_same_results(graph_of(lambda x: chain(Neg, x, 2)), TO_MULS, expect=3)


@pytest.mark.parametrize(
    ("body", "shape", "reason"),
    [
        (lambda x: Neg(x), None, "'in0' has no known shape"),
        (lambda x: Sqrt(Neg(Exp(x)) - 1.0), [3], "in the whole graph, output 0 is empty, NaN or infinite"),
        (lambda x: Neg(x[:0]), [3], "replaced Neg_.* 'Neg_4' is empty"),
        (lambda x: Neg(x) + RandomUniform(x.get_owner_builder().create_const([3]), dtype=0), [3], "other results in"),
    ],
)
def test_what_cannot_be_compared_is_said(body, shape, reason):
    with pytest.raises(NotVerifiedError, match=reason):
        assert_same_results(graph_of(body, shape=shape), TO_MULS)


def test_an_operator_that_the_cpu_lacks_is_no_difference(monkeypatch):
    from esgen.cpu.implementations import IMPLEMENTATIONS

    assert_same_results(graph_of(lambda x: Neg(x)), TO_MULS)
    monkeypatch.delitem(IMPLEMENTATIONS, "Erfinv")
    with pytest.raises(NotVerifiedError, match=r"the CPU cannot run the new nodes: .*Erfinv"):
        assert_same_results(graph_of(lambda x: Neg(x)), rule(lambda x: Neg(x), lambda x: Erfinv(x)))
    model = graph_of(lambda x: Neg(Erfinv(x)))
    with pytest.raises(NotVerifiedError, match="the old graph does not run"):
        assert_same_results(model, TO_MULS)
    assert verify(model, rule(lambda x: Neg(x), lambda x: Abs(x))).verdict is Verdict.DIFFERENT


def test_open_sizes_that_had_to_be_equal_are_mentioned():
    with pytest.warns(passes.PassWarning, match="only with equal open sizes in 'in0'"):
        assert_same_results(graph_of(lambda x: Neg(x @ x), shape=[-1, -1]), TO_MULS)


def test_a_limit_on_an_open_size_is_found():
    graph = fusions.model(fusions.with_position_table, [-1, -1, 8])
    with pytest.raises(AssertionError, match="with an open size of 288"):
        assert_same_results(graph, by_hand(lambda graph, _: fusions.cut_table(256)(graph)))


def test_other_sizes_than_the_given_ones_are_tried():
    graph, wrong = fusions.WRONG["the batch for the length"]()
    assert verify(graph, wrong, inputs=[np.ones((4, 4, 8), np.float32)]).verdict is Verdict.DIFFERENT


def test_a_given_scalar_is_a_setting_and_is_not_drawn():
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([Maximum(builder.create_input(0, shape=[8]), builder.create_input(1, shape=[]))])
    to_relu = rule(lambda x, floor: Maximum(x, floor), lambda x, floor: Relu(x))
    assert_same_results(graph, to_relu, inputs=[np.ones(8, np.float32), 0.0])
    assert verify(graph.copy(), to_relu, inputs=[np.ones(8, np.float32), 0.5]).verdict is Verdict.DIFFERENT
    assert verify(graph, to_relu).verdict is Verdict.DIFFERENT


def test_a_given_tolerance_accepts_an_approximation_and_can_demand_equal_bits():
    graph, approximation = fusions.WRONG["tanh for erf in Gelu"]()
    assert_same_results(graph, approximation, atol=1e-3)
    with pytest.raises(AssertionError, match="in the whole graph"):
        assert_same_results(*fusions.RIGHT["Tanh from Sigmoid"](), rtol=0, atol=0)


def test_a_changed_layout_shows_in_the_whole_graph():
    def forget_layout(graph, context):
        [conv] = fusions.nodes_of(graph, "Conv2D")
        conv.input(1).set_format(fusions.Format.FORMAT_HWCN)
        graph.insert_after(conv.output(0), Identity(conv.output(0)))

    assert verify(fusions.model(fusions.conv, fusions.IMAGE), by_hand(forget_layout)).verdict is Verdict.DIFFERENT


def test_equal_replacements_are_run_once(monkeypatch):
    from esgen.testing.regions import Side

    built, as_graph = [], Side.as_graph
    monkeypatch.setattr(Side, "as_graph", lambda side, count: built.append(side) or as_graph(side, count))
    assert_same_results(graph_of(lambda x: chain(Neg, x, 200)), TO_MULS, expect=200)
    assert len(built) == 2
