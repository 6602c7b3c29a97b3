"""The `esgen convert` command."""

import re
import runpy
import sys
from pathlib import Path

import onnx
import pytest

from esgen import DumpFormat, Graph, GraphBuilder
from esgen.commands import main
from esgen.prototypes import declare_operator
from gen_esb.readers import read_operators
from support import ROOT
from support.air import assert_same_graph, decode
from support.air_samples import convolution, model, names_in
from support.codegen import unary
from support.native import build_program, generate, run
from support.random_graphs import PROTOS, operators


@pytest.fixture(autouse=True)
def in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    convolution().save_to_air("net.air")


def test_all_three_dumps():
    printed = run(sys.executable, "-m", "esgen", "convert", "net.air").stdout.split()
    assert printed == [
        f"ge_{kind}_00000000_graph_0_net.{end}"
        for kind, end in [("readable", "txt"), ("proto", "txt"), ("onnx", "pbtxt")]
    ]
    assert names_in(Path()) == sorted([*printed, "net.air"])


def test_one_dump_printed_or_written(tmp_path, capfd):
    assert main(["convert", "net.air", "--to", "readable"]) == 0
    assert capfd.readouterr().out == str(convolution())
    assert main(["convert", "net.air", "--to", "proto", "-o", "net.txt"]) == 0
    assert (tmp_path / "net.txt").read_text() == Graph.load("net.air").dump_to_stream(DumpFormat.kTxt)


def test_the_python_program_runs_from_any_folder(tmp_path):
    assert main(["convert", "net.air", "--to", "python"]) == 0
    run(sys.executable, tmp_path / "net.py", tmp_path / "again.air", cwd=tmp_path.parent)
    assert_same_graph("again.air", "net.air", exact=True)


def test_the_cpp_program_builds_alone(tmp_path):
    assert main(["convert", "net.air", "--to", "cpp"]) == 0
    shards = generate(tmp_path / "ops", ROOT / "ops", flags=["--ops=Conv2D,Relu"])
    program = build_program(tmp_path / "net", [tmp_path / "net.cpp", *shards], includes=[tmp_path / "ops"])
    run(program, tmp_path / "again.air", tmp_path / "net_constants", cwd=tmp_path.parent)
    assert_same_graph("again.air", "net.air", exact=True)


def test_custom_operators(tmp_path, capsys):
    builder = GraphBuilder()
    custom = declare_operator(operators()["NoInputs"]).function(builder)
    builder.build_and_reset([custom + 1]).save_to_air("custom.air")
    assert main(["convert", "custom.air", "--to", "python"]) == 1
    assert "of type 'NoInputs': there is no prototype of this operator; give its header" in capsys.readouterr().err
    assert main(["convert", "custom.air", "--to", "python", f"--protos={PROTOS[0]}", "--package=es_mine"]) == 0
    assert {"from es_mine import NoInputs", "from esgen.ops import Add"} < {
        *(tmp_path / "custom.py").read_text().split("\n")
    }


def test_lossy(tmp_path, capsys):
    source = decode("net.air")
    source.graph[0].attr["binary"].bt = b""
    (tmp_path / "net.air").write_bytes(source.SerializeToString())
    assert main(["convert", "net.air", "--to", "cpp"]) == 1
    assert "--lossy leaves it out" in capsys.readouterr().err
    assert main(["convert", "net.air", "--to", "cpp", "--lossy"]) == 0
    assert "warning: graph 'net': left out attribute 'binary'" in capsys.readouterr().err


def test_onnx():
    assert main(["convert", "net.air", "--to", "onnx", "--input_shape", "image:2,3,8,8"]) == 0
    (output,) = onnx.load("net.onnx").graph.output
    assert [size.dim_value for size in output.type.tensor_type.shape.dim] == [2, 4, 3, 3]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.air", "missing.air: No such file"),
        ("net.py", "net.py: not an .air file, a ge_proto dump or an .om, but text"),
        ("net.air --to python", "net.py exists; name it with --output"),
        ("net.air --to proto -o net.air", "is an input"),
        ("net.air -o out", "--output needs --to"),
        ("net.air --to cpp --package a", "--package goes with --to python"),
        ("net.air --to python -o out --package a;b", "not the name of a Python package"),
        ("net.air --to onnx --input_shape image:1x3", "not of the form NAME:1,8"),
        ("net.air --to onnx --input_shape image:1,5,8,8", "has 5 channels"),
    ],
)
def test_refusals(tmp_path, capsys, arguments, cause):
    (tmp_path / "net.py").write_text("# the script that made net.air\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["convert", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("target", ["proto", "python", "cpp"])
def test_the_output_is_a_file_whose_folder_is_created(target, capfd):
    for folder in (".", "new/"):
        assert main(["convert", "net.air", "--to", target, "-o", folder]) == 1
        assert capfd.readouterr().err == f"error: {folder} is a folder; --output names a file\n"
    assert main(["convert", "net.air", "--to", target, "-o", "new/deeper/out"]) == 0
    assert Path("new/deeper/out").stat().st_size > 0


def test_no_program_imports_what_esgen_ops_lacks(capfd):
    Path("mine.h").write_text(unary("Mine"))
    builder = GraphBuilder("mine")
    mine = declare_operator(read_operators([Path("mine.h")]).operators["Mine"]).function
    builder.build_and_reset([mine(builder.create_input(0))]).save_to_air("mine.air")
    assert main(["convert", "mine.air", "--to", "python", "--protos", "mine.h"]) == 1
    assert "esgen.ops lacks Mine; name the package to import from with --package" in capfd.readouterr().err
    assert not Path("mine.py").exists()
    assert main(["convert", "net.air", "--to", "python", "--protos", str(ROOT / "ops")]) == 0
    assert "from esgen.ops import Conv2D, Relu" in Path("net.py").read_text()


@pytest.mark.parametrize("target", ["python", "cpp"])
def test_the_constants_of_a_program_are_never_removed(target):
    def convert(value):
        builder = GraphBuilder()
        builder.build_and_reset([builder.create_const([value] * 100)]).save_to_air("net.air")
        assert main(["convert", "net.air", "--to", target, "-o", "link"]) == 0

    Path("link").symlink_to("out/net")
    convert(1)
    Path("out/net").rename("out/first")
    Path("out/net_constants/mine-0123456789ab.bin").write_bytes(b"\x09")
    convert(2)
    convert(3)
    assert sorted(path.read_bytes()[0] for path in Path("out/net_constants").iterdir()) == [1, 2, 3, 9]


def converted(*arguments):
    assert main(["convert", *arguments, "--to", "python", "-o", "out.py"]) == 0
    return runpy.run_path("out.py")["build"]()


def test_prototypes_of_the_nodes_that_a_builder_makes_need_no_package():
    Path("data.h").write_text(unary("Data", "NetOutput"))
    assert converted("net.air", "--protos", "data.h").to_bytes() == convolution().to_bytes()


@pytest.mark.parametrize("index", ["", 'attr { key: "index" value { i: 0 } }'])
def test_inputs_whose_indexes_were_not_set_are_numbered_in_order(index):
    inputs = [f'op {{ name: "{name}" type: "Data" input_desc {{}} output_desc {{}} {index} }}' for name in "ba"]
    Path("unset.air").write_bytes(model(f"graph {{ {' '.join(inputs)} }}").SerializeToString())
    assert [(node.name, node.get_attr("index")) for node in converted("unset.air").inputs] == [("b", 0), ("a", 1)]


def test_a_dump_converts_with_the_compilers_operators_and_without_values(capfd):
    source = model(convolution().dump_to_stream(DumpFormat.kTxt))
    conv, relu = source.graph[0].op[2:4]
    relu.type, relu.attr["tiling"].bt = "Added'ByTheCompiler", b"?"
    del conv.attr["strides"]
    Path("ge_proto.txt").write_text(str(source))
    graph = converted("ge_proto.txt")
    assert [(node.name, node.type) for node in graph.nodes] == [(op.name, op.type) for op in source.graph[0].op]
    kernel = graph.find_node_by_name("kernel")
    assert (kernel.attrs, kernel.output().shape) == ({}, (4, 3, 3, 3))
    assert "left out attribute 'tiling'" in capfd.readouterr().err


def test_a_dump_without_values_is_not_exported(capfd):
    Path("ge_proto.txt").write_text(convolution().dump_to_stream(DumpFormat.kTxt))
    assert main(["convert", "ge_proto.txt", "--to", "onnx"]) == 1
    assert re.search("'kernel'.*it has no values", capfd.readouterr().err)
