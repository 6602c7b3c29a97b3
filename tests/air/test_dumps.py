"""The three text dumps."""

import os
import re
import sys

import numpy as np
import onnx
import pytest
from google.protobuf import text_format

from esgen import DumpFormat, Graph, GraphBuilder, ops
from support.air import assert_same_graph, wired
from support.air_samples import convolution, foreign_model, loop, model, names_in
from support.native import run
from support.random_graphs import random_graph


def as_ge_prints(graph, format=DumpFormat.kReadable):
    return re.sub("  # .*", "", graph.dump_to_stream(format))


def test_reference_dumps(reference_dir):
    for path in reference_dir.glob("graphs/*.air"):
        assert as_ge_prints(Graph.load(path)) == path.with_suffix(".readable.txt").read_text()
    graph = Graph.load(reference_dir / "graphs/conv2d_bias.air")
    for dump_format, kind in zip(DumpFormat, ["onnx", "proto", "readable"], strict=True):
        (path,) = reference_dir.glob(f"graphs/dumps/ge_{kind}_*")
        assert as_ge_prints(graph, dump_format) == path.read_text()


def test_readable():
    assert as_ge_prints(loop()).split("\n\n")[:3] == [
        'graph("loop"):\n'
        "  %input_0 : [#users=1] = Node[type=Data] (attrs = {index: 0})\n"
        "  %input_1 : [#users=1] = Node[type=Data] (attrs = {index: 1})\n"
        "  %While_0 : [#users=2] = Node[type=While] (inputs = (input_0=%input_0, input_1=%input_1), "
        "attrs = {cond: %test, body: %step})\n"
        "  %ret : [#users=1] = get_element[node=%While_0](0)\n"
        "  %ret_1 : [#users=1] = get_element[node=%While_0](1)",
        "  return (output_0=%ret, output_1=%ret_1)",
        'graph("test"):\n'
        "  %input_0 : [#users=1] = Node[type=Data] (attrs = {index: 0})\n"
        "  %input_1 : [#users=1] = Node[type=Data] (attrs = {index: 1})\n"
        "  %Less_0 : [#users=1] = Node[type=Less] (inputs = (x1=%input_0, x2=%input_1))",
    ]


def test_readable_without_prototypes():
    graph = Graph.from_bytes(foreign_model().SerializeToString())
    assert "Node[type=Cast] (inputs = (x=%model/join))" in str(graph)


@pytest.mark.parametrize(
    ("array", "shown"),
    [
        (np.arange(6, dtype=np.int8) - 1, "[-1 0 1 2 3 4]"),
        (np.arange(7, dtype=np.uint64), "[0 1 2 ... 4 5 6]"),
        (np.array([-0.5, 2**-20, np.inf], np.float16), "[-0.500000 0.000001 inf]"),
        (np.array([True, False]), "[true false]"),
        (np.zeros(0), "<empty>"),
        (np.zeros(1, np.complex64), "<not_supported>"),
    ],
)
def test_readable_constants(array, shown):
    builder = GraphBuilder()
    assert f"value: {shown}}}" in str(builder.build_and_reset([builder.create_const(array)]))


def test_a_name_cannot_reach_the_terminal_as_a_control_code():
    builder = GraphBuilder()
    assert r"%a\x1b[2J\x0a层 :" in str(builder.build_and_reset([builder.create_input(0, name="a\x1b[2J\n层")]))


@pytest.mark.parametrize("seed", range(5))
def test_the_proto_dump_parses_as_the_file_without_weights(seed):
    graph = random_graph(seed)
    expected, dumped = wired(graph), wired(model(graph.dump_to_stream(DumpFormat.kTxt)))
    for ours, theirs in zip(dumped.graph, expected.graph, strict=True):
        for dumped_op, op in zip(ours.op, theirs.op, strict=True):
            assert len(dumped_op.attr["_src_out_peer_index_for_ge_txt_load"].list.i) == len(op.input)
            del dumped_op.attr["_src_out_peer_index_for_ge_txt_load"]
            if op.type == "Const":
                del op.attr["value"]
    assert_same_graph(dumped, expected, exact=True)


def test_the_onnx_dump_parses_and_lists_subgraphs_as_nodes():
    dumped = text_format.Parse(loop().dump_to_stream(DumpFormat.kOnnx), onnx.ModelProto()).graph
    assert [node.op_type for node in dumped.node] == ["ge:Data"] * 2 + ["ge:While", "ge:NetOutput"] + ["subgraph"] * 2
    assert list(dumped.node[2].output) == ["While_0:0", "While_0:1"]
    assert [info.name for info in dumped.node[4].attribute[0].g.input] == ["input_0", "input_1"]


def test_control_edges_in_the_onnx_dump():
    builder = GraphBuilder()
    first, second = (ops.Relu(each) for each in builder.create_inputs(2))
    builder.add_control_dependency(second, [first])
    text = builder.build_and_reset([second]).dump_to_stream(DumpFormat.kOnnx)
    nodes = text_format.Parse(text, onnx.ModelProto()).graph.node
    assert (list(nodes[2].output), list(nodes[3].input)) == (["Relu_0:-1"], ["input_1:0", "Relu_0:-1"])


def test_file_names_count_each_format_from_zero(tmp_path):
    script = """
from esgen import DumpFormat, Graph
for each in (*DumpFormat, DumpFormat.kTxt):
    Graph().dump_to_file(each, "../a:b")
"""
    run(sys.executable, "-c", script, cwd=tmp_path)
    assert names_in(tmp_path) == [
        "ge_onnx_00000000_graph_0_.._a_b.pbtxt",
        "ge_proto_00000000_graph_0_.._a_b.txt",
        "ge_proto_00000001_graph_0_.._a_b.txt",
        "ge_readable_00000000_graph_0_.._a_b.txt",
    ]


def test_the_environment_chooses_the_folder(tmp_path, monkeypatch):
    for variable, below in [
        ("ASCEND_WORK_PATH", ""),
        ("DUMP_GRAPH_PATH", f"pid_{os.getpid()}_deviceid_0"),
        ("NPU_COLLECT_PATH", f"extra-info/graph/{os.getpid()}_0"),
    ]:
        monkeypatch.setenv(variable, str(tmp_path / variable))
        path = convolution().dump_to_file(DumpFormat.kReadable, "net")
        assert (path.parent, path.read_text()) == (tmp_path / variable / below, str(convolution()))


def test_a_dump_replaces_only_a_dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loop().save_to_air("net.air")
    mine = tmp_path / "ge_readable_00000000_graph_0_net.txt"
    mine.write_text("my notes")
    for _ in range(2):
        run(sys.executable, "-m", "esgen", "convert", "net.air")
    assert mine.read_text() == "my notes"
    assert sorted(path.name[:-4] for path in tmp_path.glob("ge_*.txt")) == [
        "ge_proto_00000000_graph_0_net",
        "ge_readable_00000000_graph_0_net",
        "ge_readable_00000001_graph_0_net",
    ]


@pytest.mark.parametrize("format", DumpFormat)
def test_a_large_dump_comes_in_small_blocks(format):
    builder, sizes = GraphBuilder(), []
    x = builder.create_input(0)
    graph = builder.build_and_reset([ops.AddN([ops.Relu(x) for _ in range(100)], N=100) for _ in range(100)])
    graph.write_dump(format, lambda block: sizes.append(len(block)))
    assert max(sizes) < 400_000 < sum(sizes)


def test_the_readable_dump_says_what_is_known_of_each_output():
    builder = GraphBuilder()
    halves = ops.SplitD(builder.create_input(0, shape=[-1, 8]), 2, split_dim=1, num_split=2)
    comments = [line.partition("  # ")[2] for line in str(builder.build_and_reset(halves)).splitlines()[1:5]]
    assert comments == ["float32[-1, 8]", "", "float32[-1, 4]", "float32[-1, 4]"]
