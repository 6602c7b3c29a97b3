"""The wheel's compiled runtime and ESGen::ops stand in for their sources where they certainly fit, and only there."""

import re

import pytest

from esgen import Graph
from support.cmake import CMAKE_DIR, Project, prototype, run, saves_a_chain
from support.native import require

pytestmark = pytest.mark.skipif(not (CMAKE_DIR.parent / "ready").exists(), reason="ESGen is not installed as a wheel")


def status(output):
    (line,) = re.findall(r"ESGen runtime: (.*)", output)
    return line


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("ready") / "project")

    def status_with(before="", after=""):
        project.define(after, find=f"{before}\nfind_package(ESGen REQUIRED)", languages="CXX")
        return status(project.configure())

    return status_with


def test_a_first_operator_compiles_nothing_of_esgens(ninja_project):
    project = ninja_project
    project.define(
        """
        esgen_add_library(es_mine PROTOS a.h SHARED)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE es_mine ESGen::ops)
        """
    )
    project.write("a.h", prototype("A"))
    project.write("app.c", saves_a_chain("A", "Relu"))
    assert status(project.configure(CMAKE_BUILD_TYPE="Debug")) == "prebuilt, with ESGen::ops"
    assert set(re.findall(r"object CMakeFiles/(\w+)", project.build())) == {"es_mine", "app"}
    project.run("app")
    assert [node.type for node in Graph.load(project.binary / "chain.air").nodes][1:3] == ["A", "Relu"]
    assert "esgen" not in " ".join(re.findall(r"NEEDED.*", run("readelf", "--dynamic", project.binary / "app")))


def test_flags_of_no_consequence_keep_it(configure):
    flags = "add_compile_options(-Wall -Werror -g -O1 -DNDEBUG)\nset(CMAKE_CXX_STANDARD 20)"
    flags += '\nadd_definitions(-Wextra -DNAME="a b")  # add_definitions(-m32)'
    flags += "\nif(OLD_ABI)\n  add_definitions(-Wall -D_GLIBCXX_USE_CXX11_ABI=0)\nendif()"
    assert configure(flags, "add_compile_definitions(MINE=1 _GLIBCXX_USE_CXX11_ABI=1)").startswith("prebuilt")


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("add_compile_options(-fsanitize=undefined)", "", "flags: -fsanitize=undefined, but"),
        ("", 'string(APPEND CMAKE_CXX_FLAGS " -fsanitize=address")', "flags: -fsanitize=address, but"),
        ("set(CMAKE_BUILD_TYPE Odd)", "set(CMAKE_CXX_FLAGS_ODD -fshort-enums)", "flags: -fshort-enums"),
        ("", "add_definitions(-D_GLIBCXX_USE_CXX11_ABI=0)", "string ABI: _GLIBCXX_USE_CXX11_ABI 0, but"),
        ('add_definitions("-Wall -D_GLIBCXX_USE_CXX11_ABI=0")', "", "string ABI: _GLIBCXX_USE_CXX11_ABI 0, but"),
        ('set(OLD "-D_GLIBCXX_USE_CXX11_ABI=0 -g")\nadd_definitions(${OLD})', "", "_GLIBCXX_USE_CXX11_ABI 0, but"),
        (
            "add_definitions(-D_GLIBCXX_USE_CXX11_ABI=0)",
            'if(NEVER)\n  add_definitions("-g -D_GLIBCXX_USE_CXX11_ABI=1")\nendif()',
            "flags: -D_GLIBCXX_USE_CXX11_ABI=0 -D_GLIBCXX_USE_CXX11_ABI=1, but",
        ),
        ("", "add_compile_definitions(_GLIBCXX_DEBUG)", "flags: -D_GLIBCXX_DEBUG"),
        ("add_compile_options(-Wp,-D_GLIBCXX_DEBUG)", "", "flags: -Wp,-D_GLIBCXX_DEBUG"),
        ("add_compile_options($<$<CONFIG:Debug>:--coverage>)", "", "--coverage"),
        ("add_definitions(-DMINE -fsanitize=address)", "", "flags: -fsanitize=address, but"),
        ("", 'set(BITS -m32)\nADD_DEFINITIONS("-DF=f(x)"  # a comment\n ${BITS})', "flags: -m32, but"),
        ('add_definitions("-D_GLIBCXX_DEBUG -g")', "", "flags: -D_GLIBCXX_DEBUG, but"),
        ("set(mine -m32)\nadd_definitions(${mine})", "", "flags: ${mine}, but"),
        ("set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)", "", "flags: -flto"),
        ("add_library(settings INTERFACE)\nlink_libraries(settings)", "", "flags: settings"),
        ("set(ESGEN_READY_MADE OFF)", "", "ESGEN_READY_MADE is off"),
    ],
)
def test_other_settings_have_it_compiled(configure, before, after, reason):
    line = configure(before, after)
    assert line.startswith("compiled here")
    assert reason in line


def test_flags_that_a_parent_directory_includes_count(ninja_project):
    ninja_project.write("cmake/Flags.cmake", "include(${CMAKE_CURRENT_LIST_DIR}/more.cmake)")
    ninja_project.write("cmake/more.cmake", "add_definitions(-fshort-enums)")
    ninja_project.write("inner/CMakeLists.txt", "find_package(ESGen REQUIRED)")
    top = 'list(APPEND CMAKE_MODULE_PATH "${CMAKE_SOURCE_DIR}/cmake")\ninclude(Flags)'
    ninja_project.define("add_subdirectory(inner)", find=top, languages="CXX")
    assert "flags: -fshort-enums" in status(ninja_project.configure())


@pytest.mark.parametrize(("compiler", "reason"), [("clang++", "compiler: Clang"), ("aarch64-linux-gnu-g++", "aarch64")])
def test_other_compilers_have_it_compiled(ninja_project, compiler, reason):
    ninja_project.define("", languages="CXX")
    assert reason in status(ninja_project.configure(CMAKE_CXX_COMPILER=require(compiler)))


def test_other_prototypes_have_only_the_operators_compiled(configure):
    assert "prebuilt (ESGen::ops has prototypes of its own" in configure("set(ESGEN_OPS_PROTOS mine.h)")
