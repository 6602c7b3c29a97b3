"""Run by test_plugin.py in a Python of its own, with CANN's `ge` and the plugin `mine` on its path."""

import gc
import inspect
import math

import pytest
from ge.es import GraphBuilder, mine
from ge.es.graph_builder import attr_scope, control_dependency_scope
from ge.graph import DataType, Tensor


@pytest.fixture
def builder():
    return GraphBuilder("g")


@pytest.fixture
def x(builder):
    return builder.create_input(0)


def branch(name, outputs=1):
    inner = GraphBuilder(name)
    return inner.build_and_reset(inner.create_inputs(outputs))


def node_of(tensor):
    return tensor._get_node_snapshot()


def test_the_default_tensor_serves_every_call(builder):
    assert [mine.Const(builder).name, mine.Const(builder).name] == ["Const_0", "Const_1"]


def test_values_near_the_default_are_stored(x):
    assert node_of(mine.Norm(x, epsilon=5e-7)).get_attr("epsilon") == pytest.approx(5e-7)
    assert node_of(mine.Norm(x, shift=math.inf)).get_attr("shift") == math.inf
    assert node_of(mine.ConcatD((x, x), concat_dim=0)).get_attr("N") == 2
    assert inspect.signature(mine.Norm).parameters["epsilon"].default == 1e-7


def test_results_and_names_that_python_reserves(x):
    result = mine.Awkward(in_lambda=x, _operator=x, out_in_num=2, attr_from="é")
    assert (len(result.out_in), result.count.name) == (2, "Awkward_0")
    assert list(result) == [result.out_in, result.count, result._hidden]
    assert node_of(result.count).get_attr("from") == "é"
    assert mine.Awkward(x, x, 0).out_in == []
    assert mine.SplitD(x, 0, split_dim=0, num_split=0) == []
    assert 'a """ quote \\n' in mine.Awkward.__doc__


def test_scopes_apply_to_the_node(x):
    done = mine.Sink(x)
    with attr_scope({"stream": 3}), control_dependency_scope([done]):
        nodes = [node_of(mine.Bias(x)), node_of(mine.SplitD(x, 2, split_dim=0, num_split=2)[1])]
    for node in nodes:
        assert node.get_attr("stream") == 3
        assert [before.name for before in node.get_in_control_nodes()] == ["Sink_0"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: mine.Add(None, x), TypeError, "Add: 'x1' must be a ge.es.TensorHolder or numbers, not NoneType"),
        (lambda x: mine.Sink(1.0), TypeError, "Sink: 'x' must be a ge.es.TensorHolder, not float"),
        (lambda x: mine.Add(1.0, 2.0), ValueError, "Add: no input is a tensor"),
        (lambda x: mine.Add(x, 2**64 + 5), OverflowError, "Add: 'x2' does not fit"),
        (lambda x: mine.Add(x, [[1], [2, 3]]), ValueError, "Add: 'x2' has rows of different lengths"),
        (lambda x: mine.Add(x, GraphBuilder().create_input(0)), ValueError, "'x2' belongs to another builder"),
        (lambda x: mine.Maybe(x, GraphBuilder()), ValueError, "'owner_builder' belongs to another builder"),
        (lambda x: mine.Norm(x, mode="a\0b"), ValueError, "Norm: 'mode' must not hold a NUL"),
        (lambda x: mine.Norm(x, words="ab"), TypeError, "Norm: 'words' must be a list, not str"),
        (lambda x: mine.Norm(x, rows=[[2**63]]), OverflowError, "Norm: 'rows' does not fit"),
        (lambda x: mine.Norm(x, rows=[[0.5]]), TypeError, "Norm: 'rows' must be an int, not float"),
        (lambda x: mine.Norm(x, shift="1"), TypeError, "Norm: 'shift' must be a float, not str"),
        (lambda x: mine.Norm(x, shift=1e39), OverflowError, "Norm: 'shift' does not fit"),
        (lambda x: mine.Norm(x, type=900), ValueError, "Norm: attribute 'type' holds 900"),
        (lambda x: mine.SplitD(x, -1, split_dim=0, num_split=1), ValueError, "SplitD: output 'y' has size -1"),
        (lambda x: mine.ConcatD([x], concat_dim=0, N=3), ValueError, "ConcatD: attribute 'N' is 3"),
        (lambda x: mine.If(x, [1.0], 1, branch("a"), "b"), TypeError, "'else_branch' must be a ge.graph.Graph"),
        (lambda x: mine.If(x, [x], 1, *[branch("a")] * 2), ValueError, "'else_branch' is passed twice"),
    ],
)
def test_a_refused_call_leaves_the_graph_as_it_was(builder, x, call, error, message):
    with pytest.raises(error, match=message):
        call(x)
    assert mine.Bias(x).name == "Bias_0"
    assert len(builder.build_and_reset().get_all_nodes()) == 3


def test_a_built_graph_takes_no_more_nodes(builder, x):
    builder.build_and_reset([x])
    with pytest.raises(RuntimeError, match="Bias: 'x' belongs to a graph that is already built"):
        mine.Bias(x)


def test_what_was_handed_over_stays_valid_and_cannot_be_handed_over_again(builder, x):
    good, bad = branch("good"), branch("bad", outputs=2)
    with pytest.raises(ValueError, match="subgraph 'else_branch' has 2 outputs"):
        mine.If(x, [x], 1, good, bad)
    gc.collect()
    assert (good.name, bad.name) == ("good", "bad")

    value = Tensor([1], None, DataType.DT_INT32, shape=[1])
    mine.Const(builder, value=value)
    with pytest.raises(RuntimeError, match="Const: 'value' already belongs to a graph"):
        mine.Const(builder, value=value)
