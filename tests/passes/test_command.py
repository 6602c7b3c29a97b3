"""`esgen passes` and `esgen diff`, with the examples and with the C++ passes beside this file."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from esgen import DumpFormat, Graph
from esgen.ops import Abs, BiasAdd, MatMul, Neg, Sigmoid, Swish
from esgen.testing import assert_same_graph
from support import ROOT, cmake
from support.native import PASS_HEADERS, build_program, compile_objects, generate, run, runtime_library
from support.passes import graph_of, types_of
from support.shared import shared_folder

EXAMPLE = ROOT / "examples/fusion_pass"
SOURCE = Path(__file__).with_name("library.cpp")
CASES = re.findall(r"^TEST\((\w+)\)", SOURCE.read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with libpasses.so, and with the programs `cases` and `example`."""

    def fill(folder):
        shards = generate(folder / "ops", ROOT / "ops", flags=["--ops=Abs,BiasAdd,MatMul,Neg,Relu"])
        sources = [SOURCE, ROOT / "tests/portable/main.cpp", EXAMPLE / "fuse_bias_test.cpp", EXAMPLE / "fuse_bias.cpp"]
        includes = [folder / "ops", PASS_HEADERS, ROOT / "ops"]
        cases, main, example, *common = compile_objects(sources + shards, folder, includes=includes, flags=["-fPIC"])
        run("g++", "-shared", cases, main, *common, runtime_library(), "-o", folder / "libpasses.so")
        build_program(folder / "cases", [cases, main, *common])
        build_program(folder / "example", [example, *common])

    return shared_folder(tmp_path_factory, "passes", fill)


@pytest.fixture
def esgen(tmp_path):
    def body(x, bias):
        dense = BiasAdd(MatMul(x, x), bias.set_shape([3]))
        return Neg(Abs(dense * Sigmoid(dense)))

    def command(*arguments, status=0):
        words = [sys.executable, "-B", "-m", "esgen", *map(str, arguments)]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    graph_of(body).save_to_air(tmp_path / "model.air")
    return command


@pytest.mark.parametrize("case", CASES)
def test_cpp(built, case, tmp_path):
    run(built / "cases", case, cwd=tmp_path)


def test_the_examples_pass_their_own_tests(built, esgen, tmp_path):
    assert run(built / "example", cwd=tmp_path).stdout == "passed\n"
    assert "Ran 2 tests" in esgen("run", EXAMPLE / "test_swish.py").stderr
    shutil.copytree(EXAMPLE, tmp_path / "example")
    assert "5 passed" in run(sys.executable, "-m", "pytest", "example", cwd=tmp_path).stdout


def test_a_module_runs_with_ge(esgen, tmp_path):
    (tmp_path / "tool.py").write_text("import sys, ge.passes\nprint(sys.argv[1:])")
    assert esgen("run", "-m", "tool", "-q").stdout == "['-q']\n"


@pytest.mark.parametrize("model", ["llama_static", "qwen2_fp16_dynamic"])
def test_the_example_fuses_each_norm_that_torchair_wrote(esgen, tmp_path, reference_dir, model):
    source, file = (EXAMPLE / "rms_norm.py").read_text(), reference_dir / f"torchair/{model}.air"
    esgen("passes", file, EXAMPLE / "rms_norm.py", "--verify", "--expect", 3 + 2)
    (tmp_path / "wrong.py").write_text(
        source.replace("epsilon=value", "epsilon=0.0").replace("(epsilon, dst", "(0 * epsilon, dst")
    )
    assert "changed a result" in esgen("passes", file, "wrong.py", "--verify", status=3).stderr


def test_each_verdict_has_its_status_and_is_in_the_json(esgen, tmp_path):
    def verdict(*options, status, edit=("", "")):
        (tmp_path / "mine.py").write_text((EXAMPLE / "swish.py").read_text().replace(*edit))
        done = esgen("passes", "model.air", "mine.py", "--verify", "--json", "-o", "out.air", *options, status=status)
        assert (tmp_path / "out.air").exists() == (status == 0)
        return json.loads(done.stdout)

    assert verdict(edit=("Swish(inputs[0])", "inputs[0] * 2.0"), status=3)["verdict"] == "different"
    unmatched = verdict(edit=("Sigmoid(inputs[0])", "Swish(inputs[0])"), status=4)
    assert (unmatched["verdict"], unmatched["reason"]) == ("not verified", "no replacement was made")
    assert verdict("--expect", 2, status=3)["error"] == "2 replacements were expected, but 1 were made"
    assert verdict("--expect", 1, status=0)["verdict"] == "same"


def test_a_constant_that_a_pass_left_unread_is_not_saved(esgen, tmp_path):
    source = (
        (EXAMPLE / "swish.py")
        .read_text()
        .replace("return inputs[0] * Sigmoid(inputs[0])", "return inputs[0] * inputs[1]")
    )
    (tmp_path / "mine.py").write_text(source.replace("Swish(inputs[0])", "Swish(inputs[:2][0])"))
    graph_of(lambda x: x * 2.0).save_to_air(tmp_path / "model.air")
    esgen("passes", "model.air", "mine.py", "-o", "out.air")
    assert types_of(Graph.load(tmp_path / "out.air")) == ["Swish"]


def test_python_and_compiled_passes_run_in_ges_order(built, esgen, tmp_path):
    sources = [EXAMPLE / "swish.py", built / "libpasses.so"]
    done = esgen("passes", "model.air", *sources, "--verify", "--json", "-o", "out.air")
    counts = [(each["name"], len(each["replaced"])) for each in json.loads(done.stdout)["passes"]]
    assert counts == [("Thrower", 0), ("Idle", 0), ("FuseBias", 1), ("FuseSwish", 1), ("AbsToRelu", 0)]
    expected = graph_of(lambda x, bias: Neg(Abs(Swish(MatMul(x, x, bias.set_shape([3]))))))
    assert_same_graph(Graph.load(tmp_path / "out.air"), expected)
    assert "- Sigmoid_2 = Sigmoid(BiasAdd_1)\n" in esgen("diff", "model.air", "out.air", status=3).stdout
    assert esgen("diff", "out.air", "out.air").stdout == "No differences\n"


def test_two_passes_of_one_name_are_refused(built, esgen, tmp_path):
    (tmp_path / "namesake.py").write_text((EXAMPLE / "swish.py").read_text().replace("FuseSwish", "FuseBias"))
    done = esgen("passes", "model.air", "namesake.py", built / "libpasses.so", status=1)
    assert "2 passes are named 'FuseBias'" in done.stderr


def test_dumps_are_compared_as_graphs(esgen, tmp_path):
    (tmp_path / "a.txt").write_text(graph_of(lambda x: Abs(x)).dump_to_stream(DumpFormat.kTxt))
    (tmp_path / "b.txt").write_text(graph_of(lambda x: Neg(x)).dump_to_stream(DumpFormat.kTxt))
    assert "+ Neg_0 = Neg(in0)" in esgen("diff", "a.txt", "b.txt", status=3).stdout


def test_verify_names_a_compiled_passs_wrong_replacement_and_writes_nothing(built, esgen, tmp_path):
    done = esgen("passes", "model.air", built / "libpasses.so", "--soc", "910B3", "--verify", "-o", "out.air", status=3)
    assert "pass 'AbsToRelu' changed a result when it replaced Abs_4" in done.stderr
    assert not (tmp_path / "out.air").exists()


def test_an_exception_in_a_library_is_a_failure_of_its_pass(built, esgen):
    done = esgen("passes", "model.air", built / "libpasses.so", "--option", "throw=1", status=3)
    assert done.stderr == "model.air: error: pass 'Thrower' failed: as asked\n"


def test_a_pass_that_aborts_is_named(built, esgen):
    done = esgen("passes", "model.air", built / "libpasses.so", "--option", "abort=1", status=-signal.SIGABRT)
    assert "pass 'Thrower' crashed" in done.stderr


@pytest.mark.parametrize(
    ("code", "message"),
    [('const char *esgen_passes_version(void) { return "0.0.1"; }', "built with ESGen 0.0.1"), ("int x;", "no pass")],
)
def test_a_library_of_another_release_or_kind_is_refused(esgen, tmp_path, code, message):
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libother.so", input=code)
    assert message in esgen("passes", "model.air", "libother.so", status=1).stderr


def test_a_folder_is_read_as_ge_reads_it(esgen, tmp_path):
    (tmp_path / "mine").mkdir()
    shutil.copy(EXAMPLE / "swish.py", tmp_path / "mine")
    (tmp_path / "mine/a_user.py").write_text("import swish")
    (tmp_path / "mine/_private.py").write_text("1 / 0")
    assert "FuseSwish (BeforeInferShape): 1 replaced" in esgen("passes", "model.air", "mine").stdout


def test_an_old_node_that_a_replacement_makes_wrong_is_named(esgen, tmp_path):
    source = (EXAMPLE / "swish.py").read_text().replace("Swish(inputs[0])", "MatMul(inputs[0], [[1.0] * 2] * 3)")
    (tmp_path / "narrow.py").write_text(f"{source}\nfrom esgen.ops import MatMul\n")
    graph_of(lambda x: x * Sigmoid(x) + x).save_to_air(tmp_path / "model.air")
    assert "after the passes, 'Add_2' is wrong" in esgen("passes", "model.air", "narrow.py").stderr


def test_a_mistake_in_a_python_pass_is_shown_at_its_line(esgen, tmp_path):
    (tmp_path / "wrong.py").write_text((EXAMPLE / "swish.py").read_text().replace("Swish(inputs[0])", "Swish()"))
    errors = esgen("passes", "model.air", "wrong.py", status=3).stderr
    assert re.findall(r'File ".*/(\w+.py)", line \d+, in (\w+)', errors) == [("wrong.py", "replacement")]


@pytest.mark.slow
def test_the_example_builds_with_cmake(esgen, tmp_path):
    project = cmake.Project(Path(shutil.copytree(EXAMPLE, tmp_path / "example")))
    project.configure()
    project.build()
    assert project.run("fuse_bias_test") == "passed\n"
    assert "1 replaced" in esgen("passes", "model.air", project.binary / "libfuse_bias.so", "--verify").stdout
