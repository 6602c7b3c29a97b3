"""`esgen run`: scripts that know only CANN's `ge` package."""

import os
import re
import sys
import textwrap
from pathlib import Path

import pytest

from support.cmake import prototype, run


def esgen_run(folder, source, *options, arguments=(), **run_options):
    script = folder / "scripts" / "main.py"
    script.parent.mkdir(exist_ok=True)
    script.write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).encode())
    return run(sys.executable, "-m", "esgen", "run", *options, script, *arguments, cwd=folder, **run_options).strip()


def test_a_script_builds_dumps_and_runs_a_graph(tmp_path):
    pytest.importorskip("onnxruntime")
    source = """
        from ge.es.all import *
        from ge.es.graph_builder import attr_scope
        from ge.ge_global import GeApi
        from ge.graph import DumpFormat
        from ge.session import Session

        builder = GraphBuilder("g")
        with attr_scope({"_stream_label": "s"}):
            top = TopKV2(Relu(builder.create_input(0, shape=[3]) - 1.0), 2)
        graph = builder.build_and_reset([top.values])
        graph.dump_to_file(format=DumpFormat.kOnnx, suffix="mine")
        status = GeApi().ge_initialize({"ge.exec.deviceId": "0"})
        session = Session()
        print(isinstance(top, TopKV2Output), status, session.add_graph(1, graph))
        print(session.run_graph(1, [Tensor([0.0, 3.0, 2.0], None, DataType.DT_FLOAT, Format.FORMAT_ND, [3])])[0].data)
        GeApi.ge_finalize()
    """
    assert esgen_run(tmp_path, source, "--device=cpu").splitlines() == ["True 0 0", "[2.0, 1.0]"]
    assert len(list(tmp_path.glob("ge_onnx_*_mine.pbtxt"))) == 1


def test_global_options_reach_each_session(tmp_path):
    source = """
        import esgen.session
        from ge.ge_global import GeApi
        from ge.session import Session

        esgen.session.Session.__init__ = lambda self, options, device: print(options, device)
        GeApi.ge_initialize({"a": "1", "b": "1"})
        Session({"b": "2"})
        GeApi.ge_finalize()
        Session()
    """
    assert esgen_run(tmp_path, source, "--device=npu").splitlines() == ["{'a': '1', 'b': '2'} npu", "{} npu"]


def test_the_script_runs_as_python_would_run_it(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/sibling.py").write_text("from ge.graph.types import DataType")
    source = "\ufeffimport sys, sibling\r\nprint(__name__, sys.argv[1:], '图')\r\nsys.exit('stopped')".encode()
    output = esgen_run(tmp_path, source, arguments=["--device", "-h"], fails=True, PYTHONUNBUFFERED=1)
    assert output.splitlines() == ["__main__ ['--device', '-h'] 图", "stopped"]


@pytest.mark.parametrize(
    ("source", "last_line"),
    [
        ("open('absent')", "FileNotFoundError"),
        ("def", "SyntaxError"),
        ("import ge.offline_compile", "ModuleNotFoundError: ESGen has nothing in place of CANN's ge.offline_compile"),
        ("import ge.es._loader", "ModuleNotFoundError: ESGen has nothing in place of CANN's ge.es._loader"),
        ("import ge.es.mine", "ModuleNotFoundError: there is no ge.es.mine: install es_mine"),
    ],
)
def test_a_failure_shows_the_scripts_own_traceback(tmp_path, source, last_line):
    output = esgen_run(tmp_path, source, fails=True)
    assert 'main.py", line 1' in output
    assert "runpy" not in output
    assert output.splitlines()[-1].startswith(last_line)


def test_a_missing_script(tmp_path):
    assert "absent.py is not a file" in run(sys.executable, "-m", "esgen", "run", "absent.py", cwd=tmp_path, fails=True)


def test_an_installed_ge_and_its_plugins_are_passed_over(tmp_path, odd_folder):
    for package in ("ge", "es_math", "es_theirs"):
        (tmp_path / "site" / package).mkdir(parents=True)
        (tmp_path / "site" / package / "__init__.py").write_text("raise SystemExit('the real one')")
    source = """
        import ge.es, es_math, esgen.ops
        from ge.es.odd import Keywords
        from ge.es.tensor_like import convert_to_tensor_holder, resolve_builder

        print(ge.es.math.Add is es_math.Add is ge.es.get_plugin("all").Add is esgen.ops.Add, Keywords)
        print("odd" in ge.es.list_plugins(), "theirs" in ge.es.list_plugins(), ge.es.get_plugin("theirs"))
        x = ge.es.GraphBuilder().create_input(0)
        print(convert_to_tensor_holder([1], resolve_builder(None, x)).name, ge.graph.types.DataType.DT_BOOL.name)
    """
    output = esgen_run(tmp_path, source, PYTHONPATH=os.pathsep.join([str(tmp_path / "site"), str(odd_folder)]))
    assert output.splitlines() == ["True <operator es_odd.Keywords>", "True False None", "Const_0 DT_BOOL"]


def test_prototypes_add_operators_without_a_build(tmp_path):
    (tmp_path / "mine.h").write_text(prototype("Mine", "ATTR(k, Int, 1)"))
    source = """
        from ge.es import GraphBuilder
        from ge.es.custom import Mine
        from ge.es.all import Relu

        print(Mine(Relu(GraphBuilder().create_input(0)), k=2).node.attrs)
    """
    assert esgen_run(tmp_path, source, "--protos=mine.h") == "{'k': 2}"


def test_ge_is_the_package_esgen_ge_under_another_name(tmp_path):
    source = """
        import ge.passes.pattern, ge.graph.tensor, esgen.ge.graph, esgen.passes
        from ge.es.all import GraphBuilder, Tensor

        print(ge.graph is esgen.ge.graph, ge.passes.pattern is esgen.passes.pattern, ge.es.get_plugin(None))
        print(GraphBuilder is ge.es.GraphBuilder, Tensor is ge.graph.tensor.Tensor)
    """
    assert esgen_run(tmp_path, source).splitlines() == ["True True None", "True True"]


def test_an_attention_mask_in_float16(tmp_path):
    source = """
        from ge.graph import DataType, Tensor

        print(Tensor([-1e9, 0.0], data_type=DataType.DT_FLOAT16, shape=[2]).data)
    """
    assert esgen_run(tmp_path, source) == "[-inf, 0.0]"


CANN_EXAMPLES = (
    "control_edge",
    "control_op",
    "dynamic_input",
    "dynamic_output",
    "normal_attributes",
    "normal_input",
    "operator_overload",
    "optional_input",
    "private_attributes",
    "transformer",
    "transformer_nz",
)


@pytest.mark.skipif(not os.environ.get("ESGEN_GE_SOURCE_DIR"), reason="ESGEN_GE_SOURCE_DIR is not set")
@pytest.mark.parametrize("example", CANN_EXAMPLES)
def test_canns_examples_run_unchanged(tmp_path, example):
    [script] = Path(os.environ["ESGEN_GE_SOURCE_DIR"], "examples/es", example).resolve().glob("python/src/*.py")
    output = run(sys.executable, "-m", "esgen", "run", "--device=cpu", script, cwd=tmp_path)
    # They catch every exception and exit with 0, so only what they print tells.
    assert "[Error]" not in output
    assert "图运行成功" in output


@pytest.mark.skipif(not os.environ.get("ESGEN_GE_SOURCE_DIR"), reason="ESGEN_GE_SOURCE_DIR is not set")
def test_canns_tensor_parallel_example_runs_as_one_rank_without_its_int8_result(tmp_path):
    """As written, it multiplies int8 by float16, and the kernel that the device's compiler picks decides the type."""
    [script] = Path(os.environ["ESGEN_GE_SOURCE_DIR"], "examples/es/hccl_tp").glob("python/src/*.py")
    text = re.sub(r"quant_\w+_fp16,( *# quant_)", r"None,\1", script.read_text("utf-8"))
    (tmp_path / "example.py").write_text(text, "utf-8")
    output = run(sys.executable, "-m", "esgen", "run", "--device=cpu", "example.py", cwd=tmp_path)
    assert "图运行成功" in output
    assert "[[[512. 512. 512." in output
