"""`graph.check` and `esgen check` on graphs that the builder would not have made."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from esgen import AttrValueType, DataType, Graph, GraphBuilder
from esgen.commands import main
from esgen.ops import Add, Cast, MatMul, Relu, SplitD
from support.prototypes import reg_op, write_tree


def found(graph, **options):
    return [(problem.node.type, problem.severity, problem.message) for problem in graph.check(**options)]


def small_graph():
    builder = GraphBuilder("net")
    x, y = (builder.create_input(index, shape=[2, 4]) for index in range(2))
    return builder.build_and_reset([Cast(Relu(Add(x, y)), dst_type=1)])


def node_of(graph, op_type):
    return next(node for node in graph.nodes if node.type == op_type)


def with_bytes_replaced(graph, old, new):
    assert len(old) == len(new)
    assert old in graph.to_bytes()
    return Graph.from_bytes(graph.to_bytes().replace(old, new))


def wrong_graph():
    builder = GraphBuilder("net", check=False)
    x, y = builder.create_input(0, shape=[2, 3]), builder.create_input(1, shape=[5, 7])
    return builder.build_and_reset([Relu(MatMul(x, y)), Add(x, y), *SplitD(x, 2, split_dim=1, num_split=2)])


def test_a_sound_graph_has_no_problem():
    assert small_graph().check() == []


def test_every_wrong_node_is_listed_in_order_and_none_that_follows_one():
    problems = wrong_graph().check()
    assert [(problem.node.type, problem.severity) for problem in problems] == [
        ("MatMul", "error"),
        ("Add", "error"),
        ("SplitD", "error"),
    ]
    assert "3 columns" in problems[0].message
    assert str(problems[0]).startswith(f"error: {problems[0].node.name} (MatMul): ")


def test_a_constant_declared_otherwise_than_its_value():
    builder = GraphBuilder("net")
    reshaped = builder.create_const_float([1.0, 2.0]).set_shape([2, 1])
    retyped = builder.create_const_float([1.0, 2.0]).set_data_type(DataType.DT_INT32)
    assert found(builder.build_and_reset([reshaped, retyped])) == [
        ("Const", "warning", "its declared shape is not that of its value"),
        ("Const", "warning", "its declared type is not that of its value"),
    ]


def test_an_unconnected_input():
    graph = small_graph()
    graph.remove_edge(graph.inputs[1], 0, node_of(graph, "Add"), 1)
    assert found(graph) == [("Add", "error", "input 'x2' is not connected")]


def test_a_missing_attribute():
    graph = with_bytes_replaced(small_graph(), b"\n\x08dst_type", b"\n\x08dst_typo")
    assert found(graph) == [("Cast", "error", "the required attribute 'dst_type' is missing")]


@pytest.mark.parametrize(
    ("value", "value_type", "severity", "stored"),
    [("half", None, "error", "String"), (1, AttrValueType.VT_DATA_TYPE, "warning", "Type")],
)
def test_an_attribute_of_another_type(value, value_type, severity, stored):
    graph = small_graph()
    node_of(graph, "Cast").set_attr("dst_typo", value, value_type)
    graph = with_bytes_replaced(graph, b"\n\x08dst_type", b"\n\x08old_type")
    graph = with_bytes_replaced(graph, b"dst_typo", b"dst_type")
    assert found(graph) == [("Cast", severity, f"attribute 'dst_type' is stored as {stored}, not Int")]


def test_input_indexes_with_a_gap():
    graph = small_graph()
    graph.inputs[1].set_attr("index", 5)
    assert found(graph) == [
        ("Data", "warning", "the inputs have the indexes [0, 5], so GE numbers them again, in stored order")
    ]


def test_a_cycle():
    builder = GraphBuilder("net")
    graph = builder.build_and_reset([Relu(Relu(Relu(Relu(builder.create_input(0)))))])
    [(_, severity, message)] = found(with_bytes_replaced(graph, b"Relu_0:0", b"Relu_2:0"))
    assert (severity, message) == ("error", "its edge from 'Relu_1' closes a cycle")


def test_an_unknown_operator_is_checked_once_its_prototype_is_named(tmp_path):
    graph = with_bytes_replaced(small_graph(), b"Relu", b"Ulre")
    assert found(graph) == [("Ulre", "warning", "no prototype of Ulre is known, so its nodes are not checked")]
    clauses = "INPUT(x, TensorType::ALL())", "OUTPUT(y, TensorType::ALL())", "REQUIRED_ATTR(gain, Float)"
    (tmp_path / "ulre.h").write_text(reg_op("Ulre", *clauses))
    assert found(graph, protos=[tmp_path]) == [("Ulre", "error", "the required attribute 'gain' is missing")]


def test_an_installed_cann_supplies_prototypes_and_we_their_rules(tmp_path, monkeypatch):
    headers = tmp_path / "built-in" / "op_proto" / "inc"
    headers.mkdir(parents=True)
    (headers / "ops.h").write_text(reg_op("BNLL", "INPUT(x, TensorType::ALL())", "OUTPUT(y, TensorType::ALL())"))
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path))
    graph = with_bytes_replaced(small_graph(), b"Relu", b"BNLL")
    assert graph.check() == []
    assert graph.outputs[0].shape == (2, 4)


def test_files_of_the_real_ge_have_no_error(reference_dir):
    paths = [*reference_dir.glob("graphs/*.air"), *reference_dir.glob("passes/*/before.air")]
    errors = {path: [str(p) for p in Graph.load(path).check() if p.severity == "error"] for path in paths}
    assert len(errors) > 20
    assert {path: listed for path, listed in errors.items() if listed} == {}


@pytest.mark.skipif("ESGEN_GE_SOURCE_DIR" not in os.environ, reason="needs a checkout of GE")
def test_dumps_from_the_middle_of_a_compilation_have_no_error():
    paths = list(Path(os.environ["ESGEN_GE_SOURCE_DIR"], "tests/engines").rglob("ge_proto_*.txt"))
    assert paths
    assert [str(found) for path in paths for found in Graph.load(path).check() if found.severity == "error"] == []


def test_like_findings_are_one_line(tmp_path, capsys):
    builder = GraphBuilder("net", check=False)
    x, y, w = (builder.create_input(at, shape=shape) for at, shape in enumerate([[2, 3], [4, 3], [5, 7]]))
    builder.build_and_reset([MatMul(x, w), MatMul(y, w)]).save_to_air(tmp_path / "net.air")
    assert main(["check", str(tmp_path / "net.air")]) == 3
    finding, summary = capsys.readouterr().out.splitlines()
    assert finding.endswith("(and 1 more node)")
    assert summary.startswith("2 errors")


def test_what_no_rule_looked_at_is_counted(tmp_path, capsys):
    with_bytes_replaced(small_graph(), b"Relu", b"Unkn").save_to_air(tmp_path / "net.air")
    assert main(["check", str(tmp_path / "net.air"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["checked"], [each["type"] for each in report["unchecked"]]) == (4, ["Unkn", "Cast"])


def test_the_command(tmp_path, capsys):
    small_graph().save_to_air(tmp_path / "sound.air")
    assert main(["check", str(tmp_path / "sound.air")]) == 0
    assert capsys.readouterr().out == "0 errors, 0 warnings; 6 nodes checked, 0 not checked\n"

    wrong_graph().save_to_air(tmp_path / "wrong.air")
    assert main(["check", str(tmp_path / "wrong.air")]) == 3
    assert capsys.readouterr().out.splitlines() == [
        *map(str, wrong_graph().check()),
        "not checked: Relu: the data type or the rank of an operand is not known",
        "3 errors, 0 warnings; 6 nodes checked, 1 not checked",
    ]
    assert main(["check", str(tmp_path / "wrong.air"), "--json"]) == 3
    first = json.loads(capsys.readouterr().out)["problems"][0]
    assert (first["graph"], first["type"], first["severity"]) == ("net", "MatMul", "error")

    (tmp_path / "text.air").write_text("no graph")
    assert main(["check", str(tmp_path / "text.air")]) == 1
    assert "text.air" in capsys.readouterr().err


def test_commands_find_an_installed_package(tmp_path):
    """The package stands in for a wheel: it has a wheel's files, but declares its operator in Python."""
    package = """
import pathlib, esgen, gen_esb.readers
operators = gen_esb.readers.read_operators([pathlib.Path(__file__).with_name("op.h")]).operators
Mine = esgen.declare_operator(operators["Mine"]).function
__all__ = ["Mine"]
"""
    header = reg_op("Mine", "INPUT(x, TensorType({DT_FLOAT}))", "OUTPUT(y, TensorType::ALL())", "REQUIRED_ATTR(n, Int)")
    files = {f"{name}/{file}": "" for name in ("my_ops", "broken_ops") for file in ("_docs.json", "_ops.pyi")}
    files |= {"my_ops/op.h": header, "my_ops/__init__.py": package, "broken_ops/__init__.py": "1 / 0"}
    environment = os.environ | {"PYTHONPATH": str(write_tree(tmp_path / "site", files))}
    with_bytes_replaced(small_graph(), b"Relu", b"Mine").save_to_air(tmp_path / "net.air")

    def esgen(*arguments):
        command = [sys.executable, "-m", "esgen", *arguments]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)

    checked = esgen("check", "net.air")
    assert "the required attribute 'n' is missing" in checked.stdout
    assert "broken_ops cannot be imported: division by zero" in checked.stderr
    assert "x  required  TensorType({DT_FLOAT})" in esgen("show", "Mine").stdout
    assert esgen("list", "Mine").stdout.split() == ["Mine"]
