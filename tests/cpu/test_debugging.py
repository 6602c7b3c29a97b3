import numpy as np
import pytest

from esgen import GraphBuilder, Session, ops
from esgen.onnx import NodeError
from support.cpu import assert_close, graph_of

X = np.float32([[4, 0, 1]])


@pytest.fixture
def session():
    """Graph 1 is log(x) * 0, beside two nodes that no output needs."""

    def build(x):
        ops.Sqrt(x).set_name("root:0")
        ops.TopKV2(x, 1).values.set_name("top")
        return ops.Muls(ops.Log(x).set_name("log"), value=0.0).set_name("product")

    session = Session(device="cpu")
    session.add_graph(1, graph_of(build, X)[0])
    return session


def test_any_tensor_by_name(session):
    results = session.run(1, [X], outputs=["root:0", "top:1", "top:values", "input_0", "top"])
    assert_close(results, [np.sqrt(X), np.int32([[0]]), X[:, :1], X, X[:, :1]])
    assert len(set(map(id, [X, *results]))) == 6


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"outputs": ["produce"]}, ValueError, "no node 'produce'.*product"),
        ({"outputs": ["top:2"]}, ValueError, r"no output 2; its outputs are \['values', 'indices'\]"),
        ({"outputs": "top"}, TypeError, "list of names"),
        ({"stop_at": True}, ValueError, "nonfinite"),
        ({"stop_at": "nonfinite"}, NodeError, r"'log'.*float32\[1, 3\], has -inf at \[0, 1\] \(1 of 3 values\)"),
        ({"stop_at": "nan"}, NodeError, r"'product'.*has nan at \[0, 1\]"),
    ],
)
def test_stops_and_mistakes(session, options, error, message):
    with pytest.raises(error, match=message):
        session.run(1, [X], **options)
    assert_close(session.run(1, [X + 1], stop_at="nonfinite"), [X * 0])


def test_the_first_nan_may_be_an_input_or_lie_in_a_subgraph():
    inner = GraphBuilder("inner")
    body = inner.build_and_reset([ops.Relu(ops.Sqrt(inner.create_input(0)).set_name("root"))])
    graph, _ = graph_of(lambda x: ops.PartitionedCall([x], 1, body), X)
    for x, culprit in ((-X, "'root'.*graph 'inner'"), (X * np.nan, "'input_0'.*graph 'test'")):
        with pytest.raises(NodeError, match=culprit):
            Session(device="cpu").run(graph, [x], stop_at="nan")


def test_only_what_the_named_tensors_need_runs():
    graph, _ = graph_of(lambda x: ops.FloorDiv(x, ops.Neg(x).set_name("divisor")), np.array(0))
    assert_close(Session(device="cpu").run(graph, [0], outputs=["divisor"]), [np.array(0)])


def test_a_tensor_of_a_subgraph_has_the_last_value_that_it_took():
    cond, body = GraphBuilder("cond"), GraphBuilder("body")
    n = body.create_input(0)
    ops.Square(n).set_name("unused")
    subgraphs = cond.build_and_reset([ops.Less(cond.create_input(0), 5)]), body.build_and_reset([n + 1])
    graph, _ = graph_of(lambda n: (ops.While([n], 1, *subgraphs), n)[1], np.array(0))
    session = Session(device="cpu")
    session.add_graph(1, graph)
    assert session.run(1, [1], outputs=["body/unused", "input_0", "body/input_0"]) == [16, 1, 4]
    with pytest.raises(ValueError, match="'unused' has no value, since its subgraph 'body' did not run"):
        session.run(1, [5], outputs=["body/unused"])


def test_each_update_shows_what_it_wrote():
    builder = GraphBuilder("updates")
    given = builder.create_input(0, name="given", type_str="RefData")
    graph = builder.build_and_reset([ops.AssignAdd(ops.AssignAdd(given, 1.0).set_name("first"), 10.0).set_name("last")])
    assert Session(device="cpu").run(graph, [1.0], outputs=["given", "first", "last"]) == [1, 2, 12]
