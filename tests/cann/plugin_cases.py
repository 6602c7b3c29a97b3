"""Run by test_plugin.py in a Python of its own, with `ge` or its stand-in, and the plugin `es_mine`, on its path."""

import gc
import inspect
import math

import es_mine as mine
import pytest
from es_mine._esgen_plugin import GraphError
from ge.es import graph_builder
from ge.es.graph_builder import GraphBuilder
from ge.graph import DataType, Tensor

import esgen


@pytest.fixture
def builder():
    return GraphBuilder("g")


@pytest.fixture
def x(builder):
    return builder.create_input(0)


def branch(name, outputs=1):
    inner = GraphBuilder(name)
    return inner.build_and_reset(inner.create_inputs(outputs))


@pytest.fixture
def nodes(builder, tmp_path):
    """Builds the graph, and gives the nodes that the test added."""

    def build():
        builder.build_and_reset().save_to_air(str(tmp_path / "g.air"))
        loaded = esgen.Graph.load(tmp_path / "g.air").nodes
        return {node.name: node for node in loaded if node.type not in ("Data", "NetOutput")}

    return build


def test_the_default_tensor_serves_every_call(builder, nodes):
    mine.Const(builder), mine.Const(builder)
    assert list(nodes()) == ["Const_0", "Const_1"]


def test_values_arrive_whole(x, nodes):
    mine.Norm(x, epsilon=5e-7, shift=math.inf, rows=[[1], [], [2**40, 3]], words=("é", ""))
    mine.ConcatD((x, x), concat_dim=0)
    mine.Add(2.5, x)
    norm, concat, constant, add = nodes().values()
    rest = {"shift": math.inf, "rows": [[1], [], [2**40, 3]], "words": ["é", ""]}
    assert {name: norm.attrs[name] for name in rest} == rest
    assert (norm.attrs["epsilon"], concat.attrs["N"]) == (pytest.approx(5e-7), 2)
    assert (constant.attrs["value"].data, add.type) == (2.5, "Add")
    assert inspect.signature(mine.Norm).parameters["epsilon"].default == 1e-7


def test_results_and_names_that_python_reserves(x, nodes):
    result = mine.Awkward(in_lambda=x, _operator=x, out_in_num=2, attr_from="é")
    assert len(result.out_in) == 2
    assert list(result) == [result.out_in, result.count, result._hidden]
    assert mine.Awkward(x, x, 0).out_in == []
    assert mine.SplitD(GraphBuilder().create_input(0), 0, split_dim=0, num_split=0) == []
    assert nodes()["Awkward_0"].attrs["from"] == "é"
    assert 'a """ quote \\n' in mine.Awkward.__doc__


def test_scopes_apply_to_the_node(x, nodes):
    mine.Sink(x)
    with graph_builder.attr_scope({"stream": 3}):
        mine.Bias(x), mine.SplitD(x, 2, split_dim=0, num_split=2)
    assert [node.attrs.get("stream") for node in nodes().values()] == [None, 3, 3]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: mine.Add(None, x), TypeError, "Add: 'x1' must be a ge.es.TensorHolder or numbers, not NoneType"),
        (lambda x: mine.Sink(1.0), TypeError, "Sink: 'x' must be a ge.es.TensorHolder, not float"),
        (lambda x: mine.Add(1.0, 2.0), GraphError, "Add: no input is a tensor"),
        (lambda x: mine.Add(x, 2**64 + 5), OverflowError, "Add: 'x2' does not fit"),
        (lambda x: mine.Add(x, GraphBuilder().create_input(0)), GraphError, "'x2' belongs to another builder"),
        (lambda x: mine.Maybe(x, GraphBuilder()), GraphError, "input 'x' belongs to another builder"),
        (lambda x: mine.Norm(x, mode="a\0b"), ValueError, "Norm: 'mode' must not hold a NUL"),
        (lambda x: mine.Norm(x, words="ab"), TypeError, "Norm: 'words' must be a list, not str"),
        (lambda x: mine.Norm(x, rows=[[2**63]]), OverflowError, "Norm: 'rows' does not fit"),
        (lambda x: mine.Norm(x, rows=[[0.5]]), TypeError, "Norm: 'rows' must be an int, not float"),
        (lambda x: mine.Norm(x, shift="1"), TypeError, "Norm: 'shift' must be a float, not str"),
        (lambda x: mine.Norm(x, shift=1e39), OverflowError, "Norm: 'shift' does not fit"),
        (lambda x: mine.Norm(x, type=900), GraphError, "Norm: attribute 'type' holds 900"),
        (lambda x: mine.SplitD(x, -1, split_dim=0, num_split=1), GraphError, "SplitD: output 'y' has size -1"),
        (lambda x: mine.ConcatD([x], concat_dim=0, N=3), GraphError, "ConcatD: attribute 'N' is 3"),
        (lambda x: mine.If(x, [1.0], 1, branch("a"), "b"), TypeError, "'else_branch' must be a ge.graph.Graph"),
        (lambda x: mine.If(x, [x], 1, *[branch("a")] * 2), GraphError, "a second graph named 'a'"),
    ],
)
def test_a_refused_call_leaves_the_graph_as_it_was(x, nodes, call, error, message):
    with pytest.raises(error, match=message):
        call(x)
    mine.Bias(x)
    assert list(nodes()) == ["Bias_0"]


def test_a_built_graph_takes_no_more_nodes(builder, x):
    builder.build_and_reset([x])
    with pytest.raises(RuntimeError, match="Bias: input 'x' belongs to a graph that is already built"):
        mine.Bias(x)


def test_what_was_handed_over_stays_valid_and_cannot_be_handed_over_again(builder, x):
    good, bad = branch("good"), branch("bad", outputs=2)
    with pytest.raises(GraphError, match="subgraph 'else_branch' has 2 outputs"):
        mine.If(x, [x], 1, good, bad)
    gc.collect()
    assert (good.name, bad.name) == ("good", "bad")

    value = Tensor([1], None, DataType.DT_INT32, shape=[1])
    mine.Const(builder, value=value)
    with pytest.raises(RuntimeError, match="Const: 'value' already belongs to a graph"):
        mine.Const(builder, value=value)
