"""Looking at, changing, saving and loading a graph."""

import copy
import gc
import sys

import numpy as np
import pytest

from esgen import (
    AttrValueType,
    DataType,
    DumpFormat,
    Endpoint,
    Graph,
    GraphBuilder,
    GraphError,
    InputSlot,
    OutputSlot,
    Placement,
    Port,
    PortKind,
    Tensor,
    TensorDesc,
)
from esgen.ops import ConcatV2, If, Relu, SplitD
from support import air
from support.native import run
from support.python_package import branch


def build():
    inner = GraphBuilder("outer_branch")
    value = inner.create_input(0)
    outer_branch = inner.build_and_reset(If(value, [value], 1, branch("deep_a"), branch("deep_b")))

    builder = GraphBuilder("g")
    y = builder.create_input(1, name="y")
    x = builder.create_input(0, name="x")
    halves = SplitD(x, 2, split_dim=0, num_split=2)
    joined = ConcatV2(halves[::-1], y).set_name("joined")
    builder.add_control_dependency(joined, [x])
    [chosen] = If(y, [joined], 1, outer_branch, branch("plain"))
    return builder.build_and_reset([chosen, halves[1], chosen])


@pytest.fixture(params=["built", "loaded"])
def graph(request):
    return build() if request.param == "built" else Graph.from_bytes(build().to_bytes())


def test_a_node_shows_its_slots_and_its_prototype(graph):
    x, y, split, joined = map(graph.find_node_by_name, ["x", "y", "SplitD_0", "joined"])
    assert joined.inputs == [
        InputSlot("x0", "x", Endpoint(split, 1)),
        InputSlot("x1", "x", Endpoint(split, 0)),
        InputSlot("concat_dim", "concat_dim", Endpoint(y, 0)),
    ]
    assert split.outputs == [OutputSlot("y0", "y"), OutputSlot("y1", "y")]
    assert joined.ir_inputs == [Port("x", PortKind.DYNAMIC), Port("concat_dim", PortKind.REQUIRED)]
    assert split.ir_outputs == [Port("y", PortKind.DYNAMIC)]
    assert (joined.type, joined.attrs, joined.ir_attr_names) == ("ConcatV2", {"N": 2}, ["N"])
    assert (joined.get_inputs_size(), joined.get_outputs_size()) == (3, 1)
    assert joined.get_in_data_nodes_and_port_indexes(0) == (split, 1)
    assert split.get_out_data_nodes_and_port_indexes(0) == [(joined, 1)]
    assert joined.get_in_control_nodes() == [x]
    assert joined.graph == graph
    assert len({joined, graph.find_node_by_name("joined"), x}) == 2


def test_a_graph_shows_its_ends_and_its_subgraphs(graph):
    assert [node.name for node in graph.inputs] == ["x", "y"]
    assert [(node.type, output) for node, output in graph.outputs] == [("If", 0), ("SplitD", 1), ("If", 0)]
    assert [each.name for each in graph.get_all_subgraphs()] == ["outer_branch", "plain", "deep_a", "deep_b"]
    assert {node.graph.name for node in graph.get_direct_nodes()} == {"g"}
    assert len({node.graph for node in graph.get_all_nodes()}) == 5
    assert graph.get_subgraph("absent") is None


def test_a_node_keeps_its_whole_tree_alive():
    node = build().outputs[0].node.subgraphs[0].outputs[0].node
    gc.collect()
    assert [each.name for each in node.subgraphs] == ["deep_a", "deep_b"]


def test_a_branch_does_not_lose_its_own_subgraphs_with_its_first_owner():
    inner = GraphBuilder("nested")
    nested = inner.build_and_reset(If(inner.create_input(0), [], 1, branch("a"), branch("b")))
    del inner
    If(GraphBuilder().create_input(0), [1], 1, nested, branch("c"))
    gc.collect()
    assert [each.name for each in nested.outputs[0].node.subgraphs] == ["a", "b"]


def test_editing_edges(graph):
    x, y, joined = map(graph.find_node_by_name, ["x", "y", "joined"])
    graph.remove_edge(y, 0, joined, 2)
    with pytest.raises(GraphError, match="no producer for input 2"):
        joined.get_in_data_nodes_and_port_indexes(2)
    graph.add_data_edge(x, 0, joined, 2)
    graph.remove_edge(x, -1, joined, -1)
    graph.add_control_edge(y, joined)
    assert air.ops_by_name(graph)["joined"].input == ["SplitD_0:1", "SplitD_0:0", "x:0", "y:-1"]


def test_a_removed_node_can_still_be_read(graph):
    joined = graph.find_node_by_name("joined")
    graph.remove_node(joined)
    assert joined.name == "joined"
    assert joined not in graph.nodes
    with pytest.raises(GraphError, match="not in graph"):
        graph.remove_node(joined)


def test_removing_a_node_frees_its_name_and_its_indexes(builder, x):
    second = builder.create_input(1)
    builder.set_graph_output(x, 0)
    x.node.graph.remove_node(x.node)
    with pytest.raises(GraphError, match="has input 1 but no input 0"):
        builder.build_and_reset([second])
    again = builder.create_input(0, name="x")
    builder.set_graph_output(again, 0)
    graph = builder.build_and_reset()
    assert air.decode(graph).graph[0].input == ["input_1:0", "x:0"]
    assert (graph.inputs, graph.outputs) == ([again.node, second.node], [(again.node, 0)])


def test_a_files_list_of_outputs_follows_the_edges(builder, x):
    graph = builder.build_and_reset([Relu(x), x])
    graph.remove_node(graph.find_node_by_name("Relu_0"))
    graph = Graph.from_bytes(graph.to_bytes())
    source, net_output = graph.nodes
    graph.add_data_edge(source, 0, net_output, 0)
    assert air.decode(graph).graph[0].output == ["x:0", "x:0"]


def test_adding_and_removing_a_subgraph(graph):
    graph.add_subgraph(branch("extra"))
    assert graph.get_subgraph("extra").name == "extra"
    graph.remove_subgraph("extra")
    assert graph.get_subgraph("extra") is None


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda g, n: g.find_node_by_name("absent"), RuntimeError, "no node 'absent'"),
        (lambda g, n: g.get_attr("absent"), RuntimeError, "no attribute 'absent'"),
        (lambda g, n: n.get_input_desc(3), GraphError, "joined"),
        (lambda g, n: n.get_output_desc(-1), GraphError, "no output -1"),
        (lambda g, n: n.get_output_desc(2**32), GraphError, "joined"),
        (lambda g, n: n.update_input_desc(0, [1]), TypeError, "'tensor_desc' must be an esgen.TensorDesc"),
        (lambda g, n: g.remove_node("joined"), TypeError, "'node' must be an esgen.Node"),
        (lambda g, n: g.add_control_edge(build().nodes[0], n), GraphError, "not in graph"),
        (lambda g, n: g.add_subgraph(g), GraphError, "already a graph named"),
        (lambda g, n: n.set_attr("a", []), TypeError, "empty list without a value_type"),
        (lambda g, n: n.set_attr("a", [1, "b"]), TypeError, "list of int and str"),
        (lambda g, n: n.set_attr("a", [[1.5]]), TypeError, "'a' cannot hold"),
        (lambda g, n: n.set_attr("a", 1, AttrValueType.VT_NONE), ValueError, "cannot be set"),
        (lambda g, n: n.set_attr("", 1), GraphError, "name cannot be empty"),
    ],
)
def test_a_wrong_edit_changes_nothing(graph, call, error, message):
    before = graph.to_bytes()
    with pytest.raises(error, match=message):
        call(graph, graph.find_node_by_name("joined"))
    assert graph.to_bytes() == before


@pytest.mark.parametrize(
    ("value", "value_type"),
    [
        (1, AttrValueType.VT_INT),
        (np.int16(1), AttrValueType.VT_INT),
        (1.0, AttrValueType.VT_FLOAT),
        (True, AttrValueType.VT_BOOL),
        (np.True_, AttrValueType.VT_BOOL),
        ("a\0b\udcff", AttrValueType.VT_STRING),
        (DataType.DT_FLOAT16, AttrValueType.VT_DATA_TYPE),
        (Tensor([1.0]), AttrValueType.VT_TENSOR),
        ([1, 2], AttrValueType.VT_LIST_INT),
        ([1, 2.5], AttrValueType.VT_LIST_FLOAT),
        ([True], AttrValueType.VT_LIST_BOOL),
        ([DataType.DT_BOOL], AttrValueType.VT_LIST_DATA_TYPE),
        (["a"], AttrValueType.VT_LIST_STRING),
        ([[], [1]], AttrValueType.VT_LIST_LIST_INT),
    ],
)
def test_a_value_tells_its_type(value, value_type):
    graph = build()
    node = graph.find_node_by_name("joined")
    graph.set_attr("a", value)
    node.set_attr("a", value)
    node.set_input_attr("a", 1, value)
    node.set_output_attr("a", 0, value)
    graph = copy.deepcopy(graph)
    node = graph.find_node_by_name("joined")
    for owner in (graph, node, node.get_input_desc(1), node.get_output_desc(0)):
        assert (owner.has_attr("a"), owner.get_attr("a"), owner.attr_types["a"]) == (True, value, value_type)
    assert node.get_input_attr("a", 1) == node.get_output_attr("a", 0) == value
    assert not node.get_input_desc(0).has_attr("a")


def test_a_descriptor_changes_only_when_written_back(graph):
    node = graph.find_node_by_name("joined")
    desc = node.get_input_desc(0).set_shape([5]).set_origin_symbol_shape(["s0"])
    desc.set_name("d").set_placement(Placement.PLACEMENT_DEVICE).set_shape_range([(1, -1)])
    assert (desc.name, desc.placement, desc.shape_range) == ("d", Placement.PLACEMENT_DEVICE, [(1, -1)])
    assert not desc.has_origin_shape
    assert not desc.has_origin_format
    assert node.get_input_desc(0) == TensorDesc()
    node.update_input_desc(0, desc)
    assert copy.copy(graph).find_node_by_name("joined").get_input_desc(0) == desc


def test_what_only_a_file_can_hold_is_shown_and_kept():
    model = air.decode(build())
    [op] = [op for op in model.graph[0].op if op.name == "joined"]
    op.attr["nested"].func.name = "opaque"
    op.attr["future"].dt = 1000
    op.output_desc[0].attr["format_for_int"].i = 0x304
    graph = Graph.from_bytes(bytearray(model.SerializeToString()))
    node = graph.find_node_by_name("joined")
    assert node.attrs == {"N": 2, "future": 1000, "nested": None}
    assert node.attr_types["nested"] is AttrValueType.VT_NONE
    assert node.get_output_desc(0).format == 0x304
    assert air.ops_by_name(graph)["joined"].attr["nested"].func.name == "opaque"


def test_every_reference_graph_is_shown_as_its_file_has_it(reference_dir):
    paths = sorted((reference_dir / "graphs").glob("*.air"))
    assert len(paths) == 21
    for path in paths:
        graph = Graph.load(path)
        for shown, stored in zip([graph, *graph.get_all_subgraphs()], air.decode(path).graph, strict=True):
            for node, op in zip(shown.nodes, stored.op, strict=True):
                sources = [
                    f"{slot.source.node.name}:{slot.source.output}" if slot.source else "" for slot in node.inputs
                ]
                assert sources + [f"{each.name}:-1" for each in node.control_inputs] == op.input
                assert (node.name, node.type, len(node.outputs)) == (op.name, op.type, len(op.output_desc))
                assert [each.name for each in node.subgraphs] == op.subgraph_name


def test_files(tmp_path, monkeypatch):
    path = tmp_path / "图 \udcff.air"
    build().save_to_air(path)
    graph = Graph()
    graph.load_from_air(str(path))
    assert path.read_bytes() == graph.to_bytes() == build().to_bytes()

    monkeypatch.chdir(tmp_path)
    for variable in ("NPU_COLLECT_PATH", "DUMP_GRAPH_PATH", "ASCEND_WORK_PATH"):
        monkeypatch.delenv(variable, raising=False)
    assert "type=ConcatV2" in str(graph)
    assert graph.dump_to_file(DumpFormat.kReadable, "mine").read_text() == str(graph)
    assert "ge:ConcatV2" in graph.dump_to_stream(DumpFormat.kOnnx)


def test_a_failed_load_leaves_the_graph_as_it_was(tmp_path, graph):
    whole = graph.to_bytes()
    path = tmp_path / "model.air"
    with pytest.raises(FileNotFoundError, match=r"model\.air"):
        graph.load_from_air(path)
    with pytest.raises(ValueError, match="NUL"):
        graph.load_from_air("a\0b")
    for content in (b"", whole[: len(whole) // 2], b"\xff" * 100):
        path.write_bytes(content)
        with pytest.raises(GraphError, match=r"model\.air"):
            graph.load_from_air(path)
    assert graph.to_bytes() == whole


def test_weights_outside_the_folder_are_refused(tmp_path):
    (tmp_path / "secret").write_bytes(b"1234")
    (tmp_path / "model").mkdir()
    model = air.decode(branch("g"))
    constant = model.graph[0].op[0]
    constant.attr["value"].t.data = b""
    constant.attr["location"].s = b"../secret"
    constant.attr["length"].i = 4
    (tmp_path / "model/m.air").write_bytes(model.SerializeToString())
    with pytest.raises(GraphError, match=r"\.\./secret"):
        Graph.load(tmp_path / "model/m.air")


def test_a_save_that_fails_half_way_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.air"
    path.write_bytes(b"old")
    code = """
import resource, signal, sys, esgen
builder = esgen.GraphBuilder()
graph = builder.build_and_reset([builder.create_const([1] * 100_000)])
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    graph.save_to_air(sys.argv[1])
except OSError as error:
    print(error)
"""
    assert "File too large" in run(sys.executable, "-c", code, path).stdout
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("model.air", b"old")]


def test_a_long_chain_is_walked_and_freed_without_recursion(builder, x):
    for _ in range(50_000):
        x = Relu(x)
    assert sum(len(node.inputs) for node in builder.build_and_reset([x]).nodes) == 50_002
