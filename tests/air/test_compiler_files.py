"""Graph.load reads what GE's compiler writes, its ge_proto dumps and .om files, and names other formats."""

import gzip
import io
import json
import os
import pickle
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format

from esgen import DataType, DumpFormat, Graph, GraphBuilder, GraphError, Session, ops
from support.air import as_text, assert_same_graph, decode, wired
from support.air_samples import convolution, foreign_model, loop, model
from support.offline_models import compress, merge_weights, om
from support.random_graphs import random_graph


def parse(text):
    return Graph.from_bytes(text.encode() if isinstance(text, str) else text)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "style", [{}, {"as_one_line": True, "pointy_brackets": True, "use_short_repeated_primitives": True}]
)
def test_text_that_protobuf_prints_loads_as_the_file_does(seed, style):
    source = decode(random_graph(seed, size=4))
    assert_same_graph(parse(text_format.MessageToString(source, **style)), source)


def test_a_dump_loads_and_dumps_the_same_again():
    source = decode(loop())
    source.graph[0].op[0].MergeFromString(b"\xc2\x3e\x03new\xc8\x3e\x07\xd5\x3e\x01\x02\x03\x04")  # Unknown fields.
    text = parse(source.SerializeToString()).dump_to_stream(DumpFormat.kTxt)
    assert parse(text).dump_to_stream(DumpFormat.kTxt) == text


@pytest.mark.parametrize(
    "saved",
    [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: f"\n# mine\n\n{text}\n#"],
)
def test_a_dump_as_an_editor_saves_it(saved):
    text = as_text(foreign_model())
    assert parse(saved(text)).to_bytes() == parse(text).to_bytes()


def test_strings_and_numbers_in_every_spelling():
    values = r"""s: "a\n\x41\1011" 'b"' """, "i: -0x10", "f: 1e-3f", "f: -inf", "b: true", "list { i: [] val_type: 2 }"
    attrs = [f'attr {{ key: "{number}"; value: {{ {value} }} }},' for number, value in enumerate(values)]
    graph = parse(f"graph {{ {' '.join(attrs)} }}")
    assert [graph.get_attr(str(number)) for number in range(6)] == [
        'a\nAA1b"',
        -16,
        pytest.approx(1e-3),
        -np.inf,
        True,
        [],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('graph {\n op {\n name: "a', "line 3: the dump is cut short"),
        ("graph {\n op {\n ty", "line 3: the dump is cut short"),
        ("graph {\n nodes { } }", "line 2: GE's graphs have no field 'nodes' here"),
        ('graph { name: "a\n" }', "line 1: a string does not end"),
        ("graph { op { id: 99999999999999999999 } }", "is no integer of 64 bits"),
        ("graph { op { output_desc { dtype: DT_NEW } } }", "'DT_NEW' is no value of this field"),
        ("graph { name: 3 }", "expected a string, not '3 }'"),
        ("graph { " + "attr { value { func { " * 1000, "nest more than 100 messages deep"),
    ],
)
def test_a_bad_dump_is_refused_at_its_line(text, cause):
    with pytest.raises(GraphError, match=cause):
        parse(text)


def test_a_dump_of_a_part_of_a_graph():
    graph = parse('graph { output: "gone:0" op { name: "if" type: "If" subgraph_name: "elsewhere" } }')
    assert (graph.outputs, [(each.name, each.nodes) for each in graph.nodes[0].subgraphs]) == ([], [("elsewhere", [])])


def emptied():
    source = decode(convolution())
    source.graph[0].op[1].attr["value"].t.data = b""
    source.graph[0].op[1].output_desc[0].Clear()
    return as_text(source)


@pytest.mark.parametrize("dump", [lambda: convolution().dump_to_stream(DumpFormat.kTxt), emptied])
def test_a_constant_whose_values_were_left_out_has_none(dump):
    graph = parse(dump())
    for each in graph, pickle.loads(pickle.dumps(graph)):
        kernel = each.find_node_by_name("kernel")
        assert "value" not in kernel.attr_types
        assert (kernel.get_output_desc(0).data_type, kernel.get_output_desc(0).shape) == (
            DataType.DT_FLOAT,
            [4, 3, 3, 3],
        )


@pytest.mark.parametrize("wide", [True, False])
def test_an_om_gives_its_graph_with_attributes_and_weights(tmp_path, wide):
    source = decode(convolution())
    weights = merge_weights(source.graph[0])
    compress(source)
    (tmp_path / "net.om").write_bytes(om((source, weights), wide=wide))
    assert_same_graph(Graph.load(tmp_path / "net.om"), convolution())


def test_a_subgraph_that_was_compiled_apart_has_its_own_weights():
    source = wired(loop())
    weights = merge_weights(source.graph[2])
    graph = parse(om((source, b"\xff" * len(weights)), (model('graph { name: "step" }'), weights)))
    assert [node.get_attr("value").numpy().item() for node in graph.get_all_nodes() if node.type == "Const"] == [1]


def test_an_om_without_its_weights():
    source = decode(convolution())
    weights = merge_weights(source.graph[0])
    assert "value" not in parse(om((source, weights[:-1]))).find_node_by_name("kernel").attr_types


def test_an_om_that_cannot_be_read():
    source = decode(convolution()), b""
    for data, cause in (
        (om(source)[:-1], "cut short"),
        (om(source, encrypted=1), "encrypted"),
        (om(source, kind=5), "bundle"),
    ):
        with pytest.raises(GraphError, match=cause):
            parse(data)


def archive(open_archive):
    file = io.BytesIO()
    with open_archive(file) as opened:
        opened.writestr("a", "") if isinstance(opened, zipfile.ZipFile) else opened.addfile(tarfile.TarInfo("a"))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b'\x0a\x10\x0a\x01x\x12\x0bPlaceholder"\x00', "a TensorFlow graph"),
        (b'node {\n  name: "x"\n}', "a TensorFlow graph as text"),
        (b'name: "net"\nlayer {\n}', "a Caffe network"),
        (b'\x08\0\0\0\0\0\0\0{"a":{}}', "a safetensors file"),
        (b"\x0a\x050.1.1\x12\x09MindSpore", "a MindIR model"),
        (b'{"model_type": "bert"}', "JSON"),
        ("graph { }".encode("utf-16"), "UTF-16 text"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (gzip.compress(b"a"), "a gzip archive"),
        (archive(lambda file: zipfile.ZipFile(file, "w")), "a zip archive"),
        (archive(lambda file: tarfile.TarFile(fileobj=file, mode="w")), "a tar archive"),
        (loop().dump_to_stream(DumpFormat.kOnnx).encode(), "ONNX text"),
        (loop().dump_to_stream(DumpFormat.kReadable).encode(), "GE's readable dump"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(tmp_path, content, name):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(GraphError, match=f"model: not an .air file, a ge_proto dump or an .om, but {name}"):
        Graph.load(tmp_path / "model")


def test_another_format_is_named_at_any_size(tmp_path):
    with (tmp_path / "model").open("wb") as file:
        file.write(b"GGUF")
        file.truncate(1 << 40)
    with pytest.raises(GraphError, match="a GGUF model"):
        Graph.load(tmp_path / "model")


@pytest.mark.skipif("ESGEN_GE_SOURCE_DIR" not in os.environ, reason="needs a checkout of GE")
def test_the_dumps_and_models_in_ges_own_tests():
    tests = Path(os.environ["ESGEN_GE_SOURCE_DIR"], "tests")
    dumps = sorted((tests / "engines/nn_engine/st").rglob("ge_proto_*.txt"))
    assert len(dumps) >= 4
    for path in dumps:
        graph = Graph.load(path)
        assert sum(node.type == "Conv2D" for node in graph.nodes) == 53
        expected = model(path.read_text()).graph[0].op
        assert [(op.name, list(filter(None, op.input)), set(op.attr)) for op in decode(graph).graph[0].op] == [
            (op.name, list(filter(None, op.input)), set(op.attr)) for op in expected
        ]
    for path in (tests / "ge/st/st_run_data/origin_model").glob("*.om"):
        assert Graph.load(path).nodes


def test_torchairs_dump_has_no_model_around_its_graph():
    source = decode(convolution())
    assert_same_graph(parse(text_format.MessageToString(source.graph[0])), parse(as_text(source)))


@pytest.mark.parametrize("style", [{}, {"indent": 2, "sort_keys": True, "ensure_ascii": False}])
def test_atcs_json(style):
    note = {"key": "note", "value": {"s": r"é \"a\"\n\001/😀"}}  # atc escapes bytes as C does, before JSON does.
    source = {
        "name": "x",
        "type": "Data",
        "attr": [note, {"key": "scale", "value": {"list": {"f": [0.5, None], "val_type": 3}}}],
        "output_desc": [{"dtype": "DT_INT8", "layout": "NCHW", "shape": {"dim": [-1, 2]}}],
    }
    relu = {"name": "relu", "type": "Relu", "input": ["x:0"], "input_desc": [None], "output_desc": [{"shape": None}]}
    x, y = parse(json.dumps({"name": "net", "graph": [{"name": "net", "op": [source, relu]}]}, **style)).nodes
    assert (x.get_attr("note"), str(x.get_attr("scale"))) == ('é "a"\n\1/😀', "[0.5, nan]")
    assert y.output().type_text == "int8[-1, 2] NCHW"


def test_the_weights_of_a_moved_export_are_found_beside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    builder = GraphBuilder()
    graph = builder.build_and_reset(
        [ops.FileConstant(builder, file_path="export_file/w", shape=[2], dtype=DataType.DT_FLOAT)]
    )
    graph.set_attr("_executor_type", 0)
    for folder, weights in {"moved": [1, 2], "export_file": [3, 4]}.items():  # The second is a later export.
        graph.save_to_air(f"{folder}/export.air")
        np.float32(weights).tofile(f"{folder}/w")
    assert Session(device="cpu").run(Graph.load("moved/export.air"), [])[0].tolist() == [1, 2]
