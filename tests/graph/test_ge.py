"""Where the classes of `esgen.ge` follow CANN. The expected values are those of CANN's own `ge` package."""

import copy
from math import inf

import numpy as np
import pytest

import esgen
from esgen import ops
from esgen.ge.error import GeError
from esgen.ge.es import GraphBuilder
from esgen.ge.es.graph_builder import attr_scope
from esgen.ge.es.tensor_like import convert_to_tensor_holder
from esgen.ge.graph import DataType, Format, Graph, Tensor, TensorDesc
from esgen.ge.session import Session


def constant_graph(name="g"):
    builder = GraphBuilder(name)
    return builder.build_and_reset([builder.create_scalar_float(1)])


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (-1e9, -inf),
        (65519.0, 65504.0),
        (65520.0, inf),
        (1 + 2**-11 + 2**-40, 1.0),  # A tie, once it is float32.
        (0.9 * 2**-24, 0.0),
        (2**-24, 2**-24),
        (2**-14 - 2**-25, 0.0),
        (2**-14, 2**-14),
    ],
)
def test_float16_rounds_as_in_cann(number, expected):
    assert Tensor([number], data_type=DataType.DT_FLOAT16).data == [expected]


def test_only_canns_tensor_overflows():
    assert Tensor([[1e39], [1]]).data == [[inf], [1]]
    with pytest.raises(ValueError, match="does not fit"):
        esgen.Tensor([-1e9, 0.0], data_type=DataType.DT_FLOAT16)


@pytest.mark.parametrize(
    ("value", "type_text", "data"),
    [
        (True, "int64[]", 1),
        ([[True], [False]], "int64[2, 1]", [[1], [0]]),
        ([True, 2.5], "float32[2]", [1, 2.5]),
        ([], "int64[0]", []),
        (-1e300, "float32[]", -inf),
        ([1e39, 1], "float32[2]", [inf, 1]),
        (np.float64(0.5), "float32[]", 0.5),
        ([np.float64(0.5)], "float32[1]", [0.5]),
    ],
)
def test_numbers_become_canns_constants(value, type_text, data):
    builder = GraphBuilder()
    x = builder.create_input(0, data_type=DataType.DT_FLOAT16)
    operands = [(x * value).node.input(1), ops.Maximum(value, x).node.input(0)]
    for constant in [*operands, convert_to_tensor_holder(value, builder)]:
        assert (constant.type_text, constant.node.get_attr("value").data) == (type_text, data)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: Tensor(1), TypeError),
        (lambda: Tensor(np.ones(2)), TypeError),
        (lambda: Tensor([1.0], placement=1), TypeError),
        (lambda: Tensor([1.0], "weights.bin"), RuntimeError),
        (lambda: Tensor(file_path="absent.bin"), RuntimeError),
        (lambda: Tensor([1.0], data_type=DataType.DT_DOUBLE), RuntimeError),
        (lambda: Tensor([1, 0], data_type=DataType.DT_BOOL), RuntimeError),
        (lambda: Tensor([1.0]).to_host(), ValueError),
        (lambda: GraphBuilder().create_inputs(0), TypeError),
        (lambda: GraphBuilder().create_inputs(1, -1), TypeError),
        (lambda: GraphBuilder().create_input(0) * [[1, 2], [3]], ValueError),
        (lambda: attr_scope({"k": {}}).__enter__(), ValueError),
        (lambda: constant_graph().nodes[0].set_attr("k", [1, "a"]), ValueError),
        (lambda: constant_graph().dump_to_stream(123), TypeError),
        (lambda: constant_graph().save_to_air(f"{__file__}/g.air"), RuntimeError),
        (lambda: Graph().load_from_air("absent.air"), RuntimeError),
    ],
)
def test_errors_have_canns_types(call, error):
    with pytest.raises(error):
        call()


@pytest.mark.parametrize("edit", [Graph.add_data_edge, Graph.remove_edge])
def test_an_index_of_the_wrong_type_is_named_before_one_out_of_range(edit):
    graph = constant_graph()
    with pytest.raises(TypeError, match="dst_port_index"):
        edit(graph, graph.nodes[0], 5, graph.nodes[1], "0")


@pytest.mark.parametrize("make", [GraphBuilder, Graph, constant_graph, Tensor, TensorDesc])
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_nothing_is_copied(make, duplicate):
    with pytest.raises(RuntimeError, match=f"does not support {duplicate.__name__}"):
        duplicate(make())


def test_what_a_graph_hands_out_is_of_ges_classes():
    class Mine(Tensor):
        pass

    node = constant_graph().nodes[0]
    value = node.get_attr("value")
    assert isinstance(value, Tensor) and isinstance(node.get_output_desc(0), TensorDesc)
    assert isinstance(node.graph, Graph) and isinstance(Mine(), Mine)
    assert not isinstance(value, (Mine, Graph))


def test_a_subgraph_of_one_graph_is_added_to_another():
    builder = GraphBuilder("owner")
    results = ops.If(builder.create_input(0), [], 1, constant_graph("then"), constant_graph("else"))
    owner, other = builder.build_and_reset(results), Graph()
    other.add_subgraph(owner.get_subgraph("then"))
    assert [node.type for node in other.get_subgraph("then").nodes] == ["Const", "NetOutput"]
    with pytest.raises(RuntimeError, match="already"):
        other.add_subgraph(owner.get_subgraph("then"))
    other.remove_subgraph("then")
    other.remove_subgraph("then")
    assert (len(other.get_all_subgraphs()), len(owner.get_all_subgraphs())) == (0, 2)


def test_the_ends_of_the_enumerations_are_no_types_or_formats():
    assert (DataType.DT_MAX, Format.FORMAT_END) == (43, 55)
    for wrong in ({"data_type": DataType.DT_MAX}, {"format": Format.FORMAT_END}):
        with pytest.raises(ValueError):
            TensorDesc([1], **wrong)


def test_a_session_fails_with_ge_errors(monkeypatch):
    pytest.importorskip("onnxruntime")
    monkeypatch.setattr(Session, "default_device", "cpu")
    with pytest.raises(GeError, match="RunGraph failed; graph_id=7") as failure:
        Session().run_graph(7, [])
    error = failure.value
    assert (error.api_name, error.context) == ("RunGraph", {"graph_id": 7})
    assert error.error_message == "the session has no graph 7"
