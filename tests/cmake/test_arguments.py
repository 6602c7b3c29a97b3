"""The arguments of esgen_add_library, and what find_package refuses."""

import re
import sys
import venv

import pytest

import gen_esb
from support.cmake import Project, prototype, run

MAJOR, MINOR = map(int, gen_esb.__version__.split(".")[:2])


def generated(project, library):
    return {path.stem[3:] for path in (project.binary / "esgen" / library).glob("es_*.cpp")}


def on_one_line(cmake_output):
    return " ".join(cmake_output.split())


def test_choosing_operators(ninja_project, tmp_path):
    project = ninja_project
    other_tree = tmp_path / "other tree"
    other_tree.mkdir()
    (other_tree / "all.h").write_text("".join(prototype(name) for name in "ABCDE"))
    project.define(
        """
        esgen_add_library(es_list PROTOS "../other tree" EXCLUDE_OPS A B)
        esgen_add_library(es_commas PROTOS "../other tree" EXCLUDE_OPS A,B)
        esgen_add_library(es_three PROTOS "../other tree" OPS A B C EXCLUDE_OPS ${none})
        esgen_add_library(es_builtin OPS Relu MatMul)
        """,
        languages="CXX",
    )
    assert "ESGen: es_three: 3 operator(s)" in project.configure()
    project.build("es_three")

    assert generated(project, "es_list") == generated(project, "es_commas") == {"C", "D", "E"}
    assert generated(project, "es_builtin") == {"MatMul", "Relu"}
    assert sorted(re.findall(r" [TW] esgen_Es(\w+)", run("nm", project.binary / "libes_three.a"))) == ["A", "B", "C"]


def test_reader_options_reach_the_generator(ninja_project):
    project = ninja_project
    project.define(
        "esgen_add_library(es_mine PROTOS a.cc protos INCLUDE_DIRS include DEFINES WITH_B IGNORE_PROTOS *old*)",
        languages="CXX",
    )
    project.write("a.cc", '#include "a_proto.h"\n')
    project.write("include/a_proto.h", prototype("A") + "#ifdef WITH_B\n" + prototype("B") + "#endif\n")
    project.write("protos/old.h", prototype("Old"))
    project.write("protos/c.h", prototype("C"))
    project.configure()
    assert generated(project, "es_mine") == {"A", "B", "C"}


@pytest.fixture(scope="module")
def reused_project(tmp_path_factory):
    """Its compiler is looked at only once."""
    return Project(tmp_path_factory.mktemp("arguments") / "project")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("PROTO a.h", "unknown arguments: PROTO a.h"),
        ("PROTOS a.h OPS", "no value for OPS"),
        ('PROTOS "${unset}"', "no value for PROTOS"),
        ("PROTOS a.h STATIC SHARED", "STATIC or SHARED, not both"),
        ("PROTOS a.h OPP_PATH opp", "PROTOS or OPP_PATH, not both"),
        ("PROTOS a.h RELEASE_VERSION 1.0", "RELEASE_VERSION needs HISTORY"),
        ("PROTOS a.h PYTHON_PACKAGE mine", "need PYTHON"),
        ("PROTOS a.h PYTHON PYTHON_PACKAGE my-ops", "Python cannot import 'my-ops'"),
        ("PROTOS missing.h", "missing.h"),
        ("PROTOS a.h HISTORY nowhere", "nowhere"),
        ("PROTOS a.h STRICT", "Bytes"),
    ],
)
def test_bad_arguments_stop_the_configuration(reused_project, arguments, message):
    reused_project.define(f"esgen_add_library(es_mine {arguments})", languages="CXX")
    reused_project.write("a.h", prototype("A") + prototype("Unmapped", "REQUIRED_ATTR(blob, Bytes)"))
    assert message in on_one_line(reused_project.configure(fails=True))


def test_a_gcc_without_cpp17_stops_the_configuration(reused_project):
    pretend = "set(CMAKE_CXX_COMPILER_ID GNU)\nset(CMAKE_CXX_COMPILER_VERSION 7.2.0)\nfind_package(ESGen REQUIRED)"
    reused_project.define("", find=pretend, languages="CXX")
    assert "GCC has from 7.3 on" in on_one_line(reused_project.configure(fails=True))


def test_a_python_without_jinja2_is_told_what_to_install(ninja_project, esgen_prefix, tmp_path):
    venv.create(tmp_path / "bare")
    bare_python = tmp_path / "bare/bin/python"
    ninja_project.define("esgen_add_library(es_mine PROTOS a.h)", languages="CXX")
    ninja_project.write("a.h", prototype("A"))
    found = {"ESGen_DIR": None, "CMAKE_PREFIX_PATH": esgen_prefix}
    assert f"{bare_python} -m pip install jinja2" in ninja_project.configure(True, ESGEN_PYTHON=bare_python, **found)
    ninja_project.configure(ESGEN_PYTHON=sys.executable, **found)


def test_versions(ninja_project):
    requests = {
        f"{MAJOR}.{MINOR}": "1",
        f"{gen_esb.__version__} EXACT": "1",
        f"{MAJOR}.{MINOR}.99": "0",
        f"{MAJOR}.{MINOR + 1}": "0",
        f"{MAJOR + 1}": "0",
        "0.1": "1",
        "0.1.0 EXACT": "0",
        "0.0.1...99": "1",
        f"0.0.1...<{gen_esb.__version__}": "0",
    }
    template = 'set(ESGen_DIR "${{given}}")\nfind_package(ESGen {0} QUIET)\nmessage("{0}: ${{ESGen_FOUND}}")\n'
    body = "".join(template.format(request) for request in requests)
    ninja_project.define(body, find='set(given "${ESGen_DIR}")', languages="CXX")
    output = ninja_project.configure().splitlines()
    assert [line for line in output if line.endswith((": 0", ": 1"))] == [
        f"{r}: {found}" for r, found in requests.items()
    ]
