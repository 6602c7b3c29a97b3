"""Runs the C and C++ tests beside this file."""

import re
from pathlib import Path

import pytest

from support.air import decode
from support.native import build_program, generate, run, runtime_library

HERE = Path(__file__).parent
SOURCES = sorted(HERE.glob("*.cpp"))
CASES = [name for source in SOURCES for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)]


def build(folder, sources, **options):
    shards = generate(folder / "ops", HERE / "protos.h")
    return build_program(folder / "program", [*sources, *shards], includes=[folder / "ops"], **options)


@pytest.fixture(scope="module")
def cpp_tests(tmp_path_factory):
    return build(tmp_path_factory.mktemp("cpp"), SOURCES)


@pytest.mark.parametrize("case", CASES)
def test_cpp(cpp_tests, case, tmp_path):
    run(cpp_tests, case, cwd=tmp_path)


@pytest.mark.slow
def test_cpp_under_sanitizers(tmp_path):
    assert run(build(tmp_path, SOURCES, sanitize=True), cwd=tmp_path).stdout == f"ran {len(CASES)} cases\n"


@pytest.mark.parametrize("sanitize", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_c(tmp_path, sanitize):
    errors = run(build(tmp_path, [HERE / "from_c.c"], sanitize=sanitize), cwd=tmp_path).stderr
    assert errors.count("esgen: error: ") == 9
    root, *branches = decode(tmp_path / "from_c.air").graph
    assert [op.name for op in root.op] == ["x", "Const_0", "Add_1", "SplitD_2", "If_3", "NetOutput_from_c"]
    assert [branch.name for branch in branches] == ["a", "b"]


def test_no_symbol_could_bind_to_canns():
    names = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", runtime_library()).stdout.split()
    assert "esgen_EsCreateGraphBuilder" in names
    in_canns_namespaces = [name for name in names if re.match(r"_ZNK?(2ge|\d+EsC)|Es[A-Z]", name)]
    assert [name for name in in_canns_namespaces if not re.search("portable|B5esgen", name)] == []
