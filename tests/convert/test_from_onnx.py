"""Importing an ONNX model: names, functions, opaque nodes, findings, the commands, and bad input."""

import os
import random
from pathlib import Path

import numpy as np
import onnx
import pytest

from esgen import Graph, GraphError, Session, ops
from esgen.commands import main
from esgen.convert.from_onnx.table import IMPORTERS
from esgen.onnx import from_onnx, importer
from support.onnx_cases import outcome, parsed, random_inputs, runtime_results

DENSE = """(float[N,2] x) => (float[N,2] y) <float[2,2] w = {1,2,3,4}> {
    [product] p = MatMul(x, w) [activation] y = Relu(p) }"""
ACME = ', "com.acme": 1, "com.microsoft": 1'


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = dict(IMPORTERS)
    yield
    IMPORTERS.clear()
    IMPORTERS.update(before)


def run(graph, *inputs):
    return Session(device="cpu").run(graph, list(inputs))[0].tolist()


def findings(graph):
    return [(str(severity), node.name, message) for node, severity, message in graph.check()]


def test_default_attributes_are_stored_as_by_the_parser():
    graph = from_onnx(parsed("(float[2,3] x) => (float[2,3] y) { [softmax] y = Softmax(x) }"))
    assert graph.find_node_by_name("softmax").get_attr("axes") == [-1]


def with_external_data(location="model.data", **entries):
    model = parsed(DENSE)
    weights = model.graph.initializer[0]
    Path("model.data").write_bytes(b"head" + onnx.numpy_helper.to_array(weights).tobytes())
    weights.ClearField("float_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, "offset": 4, **entries}.items():
        weights.external_data.add(key=key, value=str(value))
    Path("model.onnx").write_bytes(model.SerializeToString())
    return model


@pytest.mark.parametrize("name", ["model.onnx", "MODEL.ONNX", "model.bin"])
def test_load(name):
    Path(name).write_bytes(parsed(DENSE).SerializeToString())
    for graph in (Graph.load(name), Graph.from_bytes(Path(name).read_bytes())):
        assert [node.name for node in graph.nodes[:-1]] == ["x", "w_Initializer_0", "product", "activation"]
        assert graph.outputs[0].shape == (-1, 2)
        assert run(graph, [[1, 1]]) == [[4, 6]]


def test_input_shapes():
    assert from_onnx(parsed(DENSE), {"x": [7, 2]}).outputs[0].shape == (7, 2)
    with pytest.raises(GraphError, match=r"has the inputs \['x'\], but no 'z'"):
        from_onnx(parsed(DENSE), {"z": [7, 2]})
    with pytest.raises(GraphError, match="wrong rank"):
        from_onnx(parsed(DENSE), {"x": [7]})


def test_nodes_in_any_order_and_with_any_names():
    model = parsed("(float[1] x) => (float[1] y) { y = Neg(b) b = Exp(a) a = Abs(x) }")
    for name in ("x", "a\0'\"\n{}", "Node_Output", "NetOutput"):
        for node in model.graph.node:
            node.name = name
        graph = Graph.from_bytes(from_onnx(model).to_bytes())
        assert graph.inputs[0].name == "x"
        assert len({node.name for node in graph.nodes}) == 5
        assert run(graph, [0]) == [-1]


def test_functions_take_attributes_and_may_omit_inputs():
    functions = """
        <domain: "com.acme", opset_import: ["": 17]>
        Leaky <slope: float = 0.5> (x, low) => (y) { c = Clip(x, low) y = LeakyRelu<alpha: float = @slope>(c) }
        <domain: "com.acme", opset_import: ["": 17, "com.acme": 1]>
        Twice <first> (x) => (y) { a = com.acme.Leaky<slope: float = @first>(x) y = com.acme.Leaky(a) }"""
    text = "(float[2] x) => (float[2] y) { [call] y = com.acme.Twice<first=0.25>(x) }"
    graph = from_onnx(parsed(text, functions=functions, domains=ACME))
    assert run(graph, [-8, 8]) == [-1, 8]
    assert any(
        name == "call" and "no published parser for com.acme::Twice" in text for _, name, text in findings(graph)
    )


def test_an_importer_of_one_s_own():
    model = parsed("(float[2] x) => (float[2] y) { y = com.acme.Scaled<factor=3.0>(x) }", domains=ACME)

    @importer("Scaled", domain="com.acme")
    def scaled(node, x, *, factor):
        return x * factor

    assert run(from_onnx(model), [1, 2]) == [3, 6]


def test_a_failed_importer_leaves_no_nodes():
    @importer("Relu")
    def halfway(node, x):
        ops.Neg(x)
        raise ValueError("no further")

    assert [node.type for node in from_onnx(parsed(DENSE)).nodes[3:-1]] == ["ai.onnx::17::Relu"]


@pytest.mark.parametrize(
    ("call", "op_type"),
    [
        ("com.acme.Muls<value=2.0>(x)", "Muls"),
        ("NPUFastGelu(x)", "FastGelu"),
        ("com.microsoft.FastGelu(x)", "com.microsoft::1::FastGelu"),  # It has another formula than CANN's.
        ("AscendAntiQuant<scale=1.0, offset=1.0>(x)", "ai.onnx::17::AscendAntiQuant"),  # Its plugin negates offset.
        ("com.acme.Muls<value=2.0, mode=1>(x)", "com.acme::1::Muls"),
        ("Relu<mode=1>(x)", "ai.onnx::17::Relu"),
    ],
)
def test_what_maps_by_name(call, op_type):
    graph = from_onnx(parsed(f"(float[2] x) => (float[2] y) {{ [it] y = {call} }}", domains=ACME))
    assert graph.find_node_by_name("it").type == op_type


def test_one_node_does_not_hide_the_rest():
    text = """(float[2,3] x) => (float[2,3] y) <float[2,3] a, float[2,3] b> {
        [custom] a = com.acme.Mystery(x) [product] b = MatMul(a, a) [turn] c = Transpose(b) [fine] y = Relu(c) }"""
    graph = from_onnx(parsed(text, domains=ACME))
    found = findings(graph)
    assert [(severity, name) for severity, name, _ in found] == [
        ("warning", "custom"),
        ("warning", "custom"),
        ("error", "product"),
        ("warning", "turn"),
    ]
    assert "cannot multiply the 3 columns" in found[2][2]
    assert found[3][2] == "atc's parser refuses Transpose without perm; the converted .air avoids this"
    assert findings(Graph.from_bytes(graph.to_bytes())) == [found[0], found[2]]
    with pytest.raises(Exception, match="Mystery"):
        run(graph, np.ones((2, 3), np.float32))


@pytest.mark.parametrize(
    ("opset", "call", "messages"),
    [
        (18, "ReduceL2(x)", ["no published parser for ReduceL2 at opset 18, only at 8 to 17"]),
        (20, "Gelu(x)", ["no published parser for Gelu at any opset"]),
        (20, "Transpose(x)", ["parsers end at opset 18, and the model has opset 20", "refuses Transpose without perm"]),
    ],
)
def test_findings_about_opsets(opset, call, messages):
    found = findings(from_onnx(parsed(f"(float[2,3] x) => (float[] y) {{ y = {call} }}", opset)))
    assert all(part in message for part, (_, _, message) in zip(messages, found, strict=True))


def test_onnx_infers_what_an_opaque_node_gives():
    graph = from_onnx(parsed("(float[1,8,1] x) => (float[] y) { f = DFT(x) [wrong] y = MatMul(f, f) }"))
    assert [name for severity, name, _ in findings(graph) if severity == "error"] == ["wrong"]


def test_a_reshape_to_an_empty_shape_is_checked_like_any_other():
    text = "(float[3] x) => (float[] y) <int64[1] s = {0}> { [it] y = Reshape<allowzero=1>(x, s) }"
    assert [found[:2] for found in findings(from_onnx(parsed(text)))] == [("error", "it")]


def test_commands(capsys):
    onnx.save(parsed(DENSE, 20), "dense.onnx")
    assert main(["check", "dense.onnx", "--input_shape", "x:4,2"]) == 0
    report = capsys.readouterr().out
    assert "atc's published parsers end at opset 18, and the model has opset 20" in report
    assert "product" in report
    assert main(["convert", "dense.onnx", "--to", "air", "--input_shape", "x:4,2;"]) == 0
    converted = Graph.load("dense.air")
    assert (converted.outputs[0].shape, converted.check()) == ((4, 2), [])
    assert main(["diff", "dense.onnx", "dense.air", "--input_shape", "x:3,2"]) == 0
    assert main(["convert", "dense.onnx", "--to", "onnx", "-o", "dense.onnx"]) == 1


def test_commands_take_importers_and_prototypes(capsys):
    text = "(float[2] x) => (float[2] y) { a = com.acme.Doubled(x) y = com.acme.OnnxTestOp<flag=1>(a) }"
    onnx.save(parsed(text, domains=ACME), "own.onnx")
    assert main(["convert", "own.onnx", "--to", "air", "-o", "own.air"]) == 0
    assert capsys.readouterr().err.count("is opaque") == 2
    Path("mine.py").write_text(
        "import esgen.onnx\nesgen.onnx.importer('Doubled', domain='com.acme')(lambda _, x: x + x)"
    )
    Path("op.h").write_text(
        "REG_OP(OnnxTestOp).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL()).ATTR(flag, Bool, false)"
        ".OP_END_FACTORY_REG(OnnxTestOp)"
    )
    assert (
        main(["convert", "own.onnx", "--to", "air", "-o", "own.air", "--importer", "mine.py", "--protos", "op.h"]) == 0
    )
    nodes = Graph.load("own.air").nodes
    assert ([node.type for node in nodes[1:3]], nodes[2].attrs) == (["Add", "OnnxTestOp"], {"flag": True})


def test_external_data():
    model = with_external_data()
    assert run(Graph.load("model.onnx"), [[1, 1]]) == [[4, 6]]
    with pytest.raises(GraphError, match="import the model by its path"):
        from_onnx(model)

    Path("snapshot").mkdir()  # As in Hugging Face's cache.
    for name in ("model.onnx", "model.data"):
        Path("snapshot", name).symlink_to(Path("..", name))
    assert run(Graph.load("snapshot/model.onnx"), [[1, 1]]) == [[4, 6]]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"location": "other.data"}, "'other.data' is missing"),
        ({"location": "pipe"}, "'pipe' is missing"),
        ({"offset": 8}, "truncated: it has 20 bytes, and needs 24"),
        ({"offset": -4}, "at -4"),
        ({"offset": "x"}, "'x'"),
        ({"length": 12}, "needs 16 bytes"),
        ({"location": "../secret"}, "outside the model's folder"),
        ({"location": "link"}, "outside the model's folder"),
        ({"location": "{folder}/secret"}, "outside the model's folder"),
    ],
)
def test_bad_external_data(tmp_path, monkeypatch, entries, cause):
    Path("secret").write_bytes(bytes(20))
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    Path("link").symlink_to("../secret")
    os.mkfifo("pipe")
    with_external_data(**{key: str(value).format(folder=tmp_path) for key, value in entries.items()})
    with pytest.raises(GraphError, match=f"cannot import model.onnx: tensor 'w': .*{cause}"):
        Graph.load("model.onnx")


def doubling_functions(count):
    header = '<domain: "com.acme", opset_import: ["com.acme": 1]>'
    return "".join(
        f"{header} F{i} (x) => (y) {{ a = com.acme.F{i + 1}(x) y = com.acme.F{i + 1}(a) }}" for i in range(count)
    )


def encoded(body, opset=17, **more):
    return parsed(f"(float[1] x) => (float[1] y) {body}", opset, domains=ACME, **more).SerializeToString()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an ONNX model"),
        (encoded("{ y = Neg(x) }")[:25], "truncated or damaged"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (encoded("{ [a] p = Add(x, y) [b] y = Neg(p) }"), "cycle: 'a' -> 'b' -> 'a'"),
        (encoded("{ [a] y = Add(x, z) }"), "'a' reads the value 'z', which nothing gives"),
        (encoded("{ y = Neg(x) y = Abs(x) }"), "two nodes give the value 'y'"),
        (encoded("<float[3] w = {1, 2}> { y = Add(x, w) }"), "tensor 'w'"),
        (encoded("{ y = Neg(x) }", 999), "upgrade onnx"),
        (encoded("{ y = com.acme.F0(x) }", functions=doubling_functions(30)), "more than 1,000,000 nodes"),
        (encoded("{ y = com.acme.F0(x) }", functions=doubling_functions(1).replace("F1", "F0")), "recursive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_models(capsys, content, cause):
    Path("bad.onnx").write_bytes(content)
    assert main(["convert", "bad.onnx", "--to", "air"]) == 1
    message = capsys.readouterr().err
    assert "cannot import bad.onnx" in message
    assert cause in message
    assert not Path("bad.air").exists()


def test_changed_bytes_give_a_graph_or_a_clear_error():
    model = parsed("""(float[1,2,4,4] x, bool c) => (float[] y) <float[2,2,1,1] w = {1,2,3,4}, float[4] s = {1,1,2,2}> {
        a = Conv<kernel_shape=[1,1], strides=[1,1]>(x, w) b = Resize<mode="linear">(a, "", s)
        y = If(c) <then_branch = t () => (float[] p) { p = MaxPool<kernel_shape=[2,2]>(b) },
                   else_branch = e () => (float[] q) { q = Softmax<axis=1>(b) }> }""")
    inputs = random_inputs(model)
    assert outcome(from_onnx(model), inputs, runtime_results(model, inputs)) == ("same", "")
    chance, refused = random.Random(0), 0
    for _ in range(600):
        content = bytearray(model.SerializeToString())
        content[chance.randrange(len(content))] = chance.choice([0, 1, 2, 7, 127, 255, chance.randrange(256)])
        try:
            graph = from_onnx(bytes(content))
        except GraphError as error:
            assert str(error).startswith("cannot import")
            refused += 1
        else:
            Graph.from_bytes(graph.to_bytes()).check()
    assert 0 < refused < 600
