"""Patterns with choices."""

import pytest

from esgen import passes
from esgen.ops import Abs, Add, Exp, Identity, Neg, Relu, Tanh
from esgen.passes import commutative, one_of, optional, pattern_variants
from support.passes import graph_of, types_of


class Choices(passes.PatternFusionPass):
    @pattern_variants
    def sum(self, inputs):
        return commutative(Add, optional(Identity, one_of(Abs, Neg)(inputs[0])), inputs[1])

    def replacement(self, inputs):
        return Relu(inputs[0]) * inputs[1]


def test_each_combination_is_one_plain_pattern():
    patterns = Choices().patterns()
    assert len(patterns) == 8
    assert all(type(each) is passes.Pattern for each in patterns)
    assert {tuple(types_of(each.graph)) for each in patterns} == {
        (first, *middle, "Add") for first in ("Abs", "Neg") for middle in ([], ["Identity"])
    }


@pytest.mark.parametrize("body", [lambda x, y: Abs(x) + y, lambda x, y: y + Identity(Neg(x))])
def test_the_inputs_keep_their_roles_in_every_variant(body):
    graph = graph_of(body)
    passes.run(graph, Choices)
    assert types_of(graph) == ["Relu", "Mul"]
    assert graph.outputs[0].node.input(0).node.input(0).node.name == "in0"


def test_a_later_choice_may_depend_on_an_earlier_one():
    class Nested(passes.PatternFusionPass):
        @pattern_variants
        def first(self, inputs):
            return one_of(Exp, lambda x: one_of(Abs, Neg)(x))(inputs[0])

        @pattern_variants
        def second(self, inputs):
            return Tanh(inputs[0])

    assert [types_of(each.graph) for each in Nested().patterns()] == [["Exp"], ["Abs"], ["Neg"], ["Tanh"]]


def test_a_choice_outside_a_variant_method_is_refused():
    with pytest.raises(RuntimeError, match="only in a method marked @pattern_variants"):
        graph_of(lambda x: optional(Identity, x))


def test_too_many_variants_are_refused(monkeypatch):
    monkeypatch.setattr(passes.variants, "MAX_VARIANTS", 7)
    with pytest.raises(ValueError, match="'sum' has more than 7 variants"):
        Choices().patterns()


def test_the_closest_near_miss_comes_first_and_each_place_once():
    graph = graph_of(lambda x, y: [Exp(x) + y, Identity(Exp(x)) + y, (shared := Abs(x)) + y, shared])
    skipped = passes.run(graph, Choices).skipped
    assert [(each.nodes[0], each.reason) for each in skipped] == [
        ("Add_6", "consumer"),
        ("Add_4", "type"),
        ("Add_1", "type"),
    ]
