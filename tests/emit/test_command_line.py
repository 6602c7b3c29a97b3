import os
import subprocess
import sys

import pytest

from support import native
from support.codegen import contents, gen_esb, reg_op, succeed, unary, write_protos


@pytest.fixture
def protos(tmp_path, monkeypatch):
    """Three operators, with an empty current folder beside them."""
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    monkeypatch.delenv("ASCEND_OPP_PATH", raising=False)
    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH", raising=False)
    return write_protos(tmp_path, unary("Foo", "Bar", "Relu"))


def operators_in(folder):
    return sorted(path.name[3:-4] for path in folder.glob("es_*.cpp"))


@pytest.mark.parametrize(
    "spelling",
    [
        "--output_dir=out --module_name=m --h_guard_prefix=_P --exclude_ops=Foo",
        "--output_dir out --module_name m --h_guard_prefix _P --exclude_ops Foo",
        "-output_dir=out -module_name m -h_guard_prefix=_P -exclude_ops=Foo",
        "--output-dir=out --module-name=m --h-guard-prefix=_P -exclude-ops Foo",
        "--o=out --m=m --h_=_P --ex=Foo --es=codegen",
        "--output_dir=x --output_dir=out --module_name=m --h_guard_prefix=_P --exclude_ops=Bar --exclude_ops=Foo --",
        "--out=out --mod=m --h_g=_P --ex=Foo --history_registry= --release_version= --release_date= --branch_name -x",
    ],
)
def test_every_spelling_of_canns_tool(protos, tmp_path, spelling):
    succeed(f"--protos={protos}", *spelling.split())
    out = tmp_path / "cwd/out"
    assert os.listdir() == ["out"]  # noqa: PTH208
    assert operators_in(out) == ["Bar", "Relu"]
    guard = "#ifndef AIR_CXX_COMPILER_GRAPH_EAGER_STYLE_GRAPH_BUILDER_P"
    tails = {"Bar_c": "OP_Bar_H_", "Bar": "OP_Bar_CPP_H_", "m_ops_c": "m_OPS_H_", "m_ops": "m_OPS_CPP_H"}
    for name, tail in tails.items():
        assert f"{guard}_{tail}\n" in (out / f"es_{name}.h").read_text()


@pytest.mark.parametrize("flag", ["-h", "--h", "--help", "-help"])
def test_help(flag):
    assert "--history_registry" in succeed(flag).out


def test_the_defaults_are_the_installed_prototypes_and_the_current_folder(protos, tmp_path, monkeypatch):
    installed = tmp_path / "opp/built-in/op_proto/inc"
    installed.mkdir(parents=True)
    write_protos(installed, unary("Installed"))
    monkeypatch.setenv("ASCEND_OPP_PATH", str(tmp_path / "opp"))
    succeed()
    assert '"es_Installed.h"' in (tmp_path / "cwd/es_all_ops.h").read_text()


@pytest.mark.parametrize(
    ("argument", "status", "cause"),
    [
        ("--nonsense", 2, "unknown flag --nonsense"),
        ("--release", 2, "--release_date or --release_version"),
        ("--module_name", 2, "needs a value"),
        ("stray", 2, "unexpected argument"),
        ("--es_mode=build", 2, "invalid choice"),
        ("--output_dir=", 2, "empty"),
        ("--module_name=my-ops", 2, "not an identifier"),
        ("--module_name=../x", 2, "not an identifier"),
        ("--h_guard_prefix=a b", 2, "only ASCII letters"),
        ("--shards=-1", 2, "from 0 to"),
        ("--output_dir=../protos.h/out", 1, "Not a directory"),
        ("--ops=Rleu", 1, "did you mean Relu?"),
        ("--exclude_ops=Foo,Bar,Relu", 1, "no operators remain"),
        ("--protos=missing.h", 1, "missing.h"),
        ("--history_registry=missing", 1, "not a history registry"),
    ],
)
def test_a_bad_request_gets_one_line_and_writes_nothing(protos, tmp_path, argument, status, cause):
    outcome = gen_esb(f"--protos={protos}", argument)
    assert (outcome.status, outcome.err.count("\n")) == (status, 1)
    assert cause in outcome.err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["cwd", "protos.h"]


def test_no_prototypes_is_an_error(protos, tmp_path):
    assert "ASCEND_OPP_PATH" in gen_esb().err
    outcome = gen_esb(protos=write_protos(tmp_path, "// nothing\n"))
    assert outcome.status == 1
    assert "no operators found" in outcome.err
    assert not contents(tmp_path / "cwd")


def test_exclusions_are_trimmed_and_a_misspelt_one_is_named(protos, tmp_path):
    outcome = succeed(protos=protos, exclude_ops="Foo, Bar, relu")
    assert operators_in(tmp_path / "cwd") == ["Relu"]
    assert "'relu'; did you mean Relu?" in outcome.err


def test_only_the_operators_asked_for(protos, tmp_path):
    assert succeed("--quiet", protos=protos, ops="Foo,Relu") == (0, "", "")
    assert operators_in(tmp_path / "cwd") == ["Foo", "Relu"]


def test_operators_without_a_function_are_reported(protos, tmp_path):
    write_protos(tmp_path, unary("Foo", "Data", "Switch", "Variable", "NetOutput"))
    outcome = succeed("--strict", protos=protos)
    assert operators_in(tmp_path / "cwd") == ["Foo"]
    assert "Left out Switch: v1 control flow" in outcome.out
    assert "Variable is left out: the builder makes variables" in (tmp_path / "cwd/es_all_ops_c.h").read_text()


@pytest.mark.parametrize(
    ("prototype", "reason"),
    [
        (reg_op("Odd", "REQUIRED_ATTR(raw, Bytes)"), "Bytes"),
        (unary("SetShape"), "EsSetShape is a name of the base API"),
    ],
)
def test_an_unsupported_operator_is_skipped_unless_strict(protos, tmp_path, prototype, reason):
    write_protos(tmp_path, unary("Foo") + prototype)
    refused = gen_esb("--strict", protos=protos)
    assert (refused.status, contents(tmp_path / "cwd")) == (1, {})
    for outcome in (refused, succeed(protos=protos)):
        assert outcome.err.startswith(f"{protos}:")
        assert reason in outcome.err
    assert operators_in(tmp_path / "cwd") == ["Foo"]


def test_a_broken_prototype_leaves_earlier_output_alone(protos, tmp_path):
    succeed(protos=protos)
    before = contents(tmp_path / "cwd")
    write_protos(tmp_path, unary("New") + reg_op("Foo", "ATTR(k, Int, Unknown())"))
    outcome = gen_esb(protos=protos)
    assert outcome.status == 1
    assert outcome.err.startswith(f"{protos}:6:")
    assert contents(tmp_path / "cwd") == before


def test_equal_input_gives_equal_bytes(tmp_path):
    outputs = []
    for seed, names in enumerate([("A", "b", "B", "Switch", "Enter"), ("Enter", "B", "Switch", "b", "A")]):
        folder = tmp_path / str(seed)
        folder.mkdir()
        flags = [f"--protos={write_protos(folder, unary(*names))}", "--output_dir=out", "--shards=3"]
        environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
        native.run(sys.executable, "-m", "gen_esb", *flags, "--python_package", cwd=folder, env=environment)
        outputs.append(contents(folder / "out"))
    assert outputs[0] == outputs[1]


def test_an_operator_stays_in_its_shard(protos, tmp_path):
    names = [f"Op{index}" for index in range(40)]
    succeed(protos=write_protos(tmp_path, unary(*names)), shards=8)
    before = contents(tmp_path / "cwd/shards")
    assert sorted(before) == [f"all_{index}.cpp" for index in range(8)]
    assert b"".join(before.values()).count(b"#include") == len(names)
    succeed(protos=write_protos(tmp_path, unary("First", *names)), shards=8)
    assert sum(text != before[name] for name, text in contents(tmp_path / "cwd/shards").items()) == 1


def test_cmake_reads_the_manifest_whatever_the_paths(tmp_path):
    folder = tmp_path / 'a "b" ${c}'
    folder.mkdir()
    protos = write_protos(folder, unary("Foo"))
    succeed(protos=protos, output_dir=folder, cmake_manifest=tmp_path / "files.cmake")
    script = tmp_path / "show.cmake"
    script.write_text('include(files.cmake)\nmessage("${ESGEN_OPERATORS}\\n${ESGEN_INPUTS}\\n${ESGEN_HEADERS}")')
    operators, inputs, headers = native.run(native.require("cmake"), "-P", script, cwd=tmp_path).stderr.splitlines()
    assert (operators, inputs) == ("Foo", str(protos))
    assert headers.split(";") == sorted(str(path) for path in folder.glob("es*.h"))


@pytest.mark.parametrize("flags", [[], ["--help"]])
def test_a_reader_that_has_gone_draws_no_traceback(protos, flags):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        command = [sys.executable, "-m", "gen_esb", f"--protos={protos}", *flags]
        assert subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False).stderr == b""
