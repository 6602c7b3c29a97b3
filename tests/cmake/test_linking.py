"""Generated libraries are ordinary targets: they link, install and export as hand-written ones do."""

import dataclasses
import json
import shutil
import sys

import pytest

from esgen import Graph
from support import ROOT
from support.cmake import Project, prototype, run, saves_a_chain
from support.native import require


def take_chain(folder):
    path = folder / "chain.air"
    types = [node.type for node in Graph.load(path).nodes if node.type not in ("Data", "NetOutput")]
    path.unlink()
    return types


def test_plugins_and_libraries_that_overlap(project):
    project.define(
        """
        esgen_add_library(es_one PROTOS foo.h one.h STATIC PYTHON)
        esgen_add_library(es_two PROTOS foo.h two.h STATIC PYTHON)
        esgen_add_library(es_shared PROTOS foo.h two.h SHARED)
        add_executable(both_static both.c)
        target_link_libraries(both_static PRIVATE es_one es_two)
        add_executable(mixed both.c)
        target_link_libraries(mixed PRIVATE es_shared es_one)
        add_library(plugin MODULE plugin.c)
        target_link_libraries(plugin PRIVATE es_one)
        """
    )
    ones, twos = ([f"{name}{index}" for index in range(2)] for name in ("One", "Two"))
    for header, names in (("foo.h", ["Foo"]), ("one.h", ones), ("two.h", twos)):
        project.write(header, "".join(map(prototype, names)))
    project.write("both.c", saves_a_chain("Foo", *ones, *twos))
    project.write("plugin.c", saves_a_chain("Foo", function="save"))
    project.configure()
    project.build(jobs=16)

    for program in ("both_static", "mixed"):
        project.run(program)
        assert take_chain(project.binary) == ["Foo", *ones, *twos]
    assert project.python("import ctypes; print(ctypes.CDLL('./libplugin.so').save())") == "0"
    assert take_chain(project.binary) == ["Foo"]

    project.python(
        "import es_one, es_two, esgen\n"
        "builder = esgen.GraphBuilder('chain')\n"
        "y = es_two.Foo(es_one.Foo(es_two.Two0(builder.create_input(0))))\n"
        "builder.build_and_reset([y]).save_to_air('chain.air')"
    )
    assert take_chain(project.binary) == ["Two0", "Foo", "Foo"]
    exported = run("nm", "--dynamic", "--defined-only", project.binary / "python/es_one/_ops.abi3.so")
    assert exported.split()[2::3] == ["PyInit__ops"]


@pytest.mark.slow
def test_a_third_project_uses_an_installed_and_moved_export(project, esgen_prefix, tmp_path):
    project.define(
        """
        esgen_add_library(es_static PROTOS a.h STATIC)
        set(BUILD_SHARED_LIBS ON)
        esgen_add_library(es_shared PROTOS b.h PYTHON PYTHON_DESTINATION lib/python)
        target_link_libraries(es_static INTERFACE ESGen::ops)
        add_executable(tool tool.c)
        target_link_libraries(tool PRIVATE es_shared)
        set_target_properties(tool PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
        install(TARGETS es_shared tool EXPORT mine)
        install(TARGETS es_static EXPORT mine PUBLIC_HEADER DESTINATION include/a INCLUDES DESTINATION include/a)
        install(EXPORT mine NAMESPACE Mine:: DESTINATION lib/cmake/Mine)
        install(FILES MineConfig.cmake DESTINATION lib/cmake/Mine)
        """
    )
    project.write(
        "MineConfig.cmake",
        """
        include(CMakeFindDependencyMacro)
        find_dependency(ESGen)
        include("${CMAKE_CURRENT_LIST_DIR}/mine.cmake")
        """,
    )
    project.write("a.h", prototype("A"))
    project.write("b.h", prototype("B"))
    project.write("tool.c", saves_a_chain("B"))
    project.configure(ESGen_DIR=None, CMAKE_PREFIX_PATH=esgen_prefix)
    project.build()
    project.install(tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved prefix")
    shutil.rmtree(project.binary)
    shutil.rmtree(project.source)

    assert (prefix / "lib/libes_shared.so").exists()
    run(prefix / "bin/tool", cwd=tmp_path)
    assert take_chain(tmp_path) == ["B"]
    imported = run(sys.executable, "-c", "from es_shared import B; print(B.__name__)", PYTHONPATH=prefix / "lib/python")
    assert imported == "B\n"

    third = dataclasses.replace(project, source=tmp_path / "third project")
    third.define(
        """
        add_executable(app app.c)
        target_link_libraries(app PRIVATE Mine::es_static Mine::es_shared)
        """,
        find="find_package(Mine REQUIRED)",
        languages="C",
    )
    third.write("app.c", saves_a_chain("A", "B", "Relu"))
    third.configure(ESGen_DIR=None, CMAKE_PREFIX_PATH=f"{prefix};{esgen_prefix}")
    third.build()
    third.run("app")
    assert take_chain(third.binary) == ["A", "B", "Relu"]


@pytest.mark.parametrize(
    "find",
    [
        pytest.param(f'add_subdirectory("{ROOT}" vendored)', marks=pytest.mark.slow),
        "add_subdirectory(finds_it)",
    ],
    ids=["add_subdirectory", "find_package in a sibling"],
)
def test_each_way_of_finding_gives_the_same_names(ninja_project, find, tmp_path):
    project = ninja_project
    project.define("add_subdirectory(app)", find=find)
    project.write("finds_it/CMakeLists.txt", "find_package(ESGen REQUIRED)\nfind_package(ESGen REQUIRED)")
    project.write(
        "app/CMakeLists.txt",
        """
        esgen_add_library(es_mine PROTOS a.h)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE es_mine ESGen::ops ESGen::runtime)
        """,
    )
    project.write("app/a.h", prototype("A"))
    project.write("app/app.c", saves_a_chain("A", "Relu"))
    project.configure()
    project.build()
    project.run("app/app")
    assert take_chain(project.binary) == ["A", "Relu"]

    project.install(tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_a_projects_warning_flags_break_nothing_of_esgens(ninja_project):
    project = ninja_project
    flags = "-Werror -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wpedantic"
    project.define(
        """
        esgen_add_library(es_mine PROTOS a.h STATIC)
        target_compile_options(es_mine PRIVATE -Wmissing-declarations -Wpadded)
        add_library(app OBJECT app.cpp)
        target_link_libraries(app PRIVATE es_mine)
        """,
        find=f"add_compile_options({flags})\nfind_package(ESGen REQUIRED)",
        languages="CXX",
    )
    project.write("a.h", prototype("A", "ATTR(sizes, ListInt, {1})", "ATTR(flags, ListBool, {true})"))
    project.write("app.cpp", '#include "es_mine_ops.h"\nauto Use(ge::es::EsTensorHolder x) { return ge::es::A(x); }')
    project.configure(ESGEN_READY_MADE="OFF", CMAKE_EXPORT_COMPILE_COMMANDS="ON")
    project.build("CMakeFiles/app.dir/app.cpp.o", "es_mine")
    commands = json.loads((project.binary / "compile_commands.json").read_text())
    assert [each["file"] for each in commands if " -w " not in each["command"]] == [str(project.source / "app.cpp")]


@pytest.mark.slow
def test_address_sanitizer(ninja_project):
    project = ninja_project
    project.define(
        """
        esgen_add_library(es_mine PROTOS a.h SHARED)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE es_mine)
        """
    )
    project.write("a.h", prototype("A"))
    project.write("app.c", saves_a_chain("A"))
    project.configure(CMAKE_C_FLAGS="-fsanitize=address", CMAKE_CXX_FLAGS="-fsanitize=address")
    project.build()
    project.run("app")
    assert take_chain(project.binary) == ["A"]
    assert "__asan_" in run("nm", project.binary / "libesgen_runtime.a")


def test_build_folders_give_equal_bytes_and_share_a_compiler_cache(tmp_path):
    def build(name, **variables):
        project = Project(tmp_path / name / "project")
        project.define("esgen_add_library(es_mine PROTOS a.h PYTHON)", languages="CXX")
        project.write("a.h", prototype("A"))
        project.configure(CMAKE_BUILD_TYPE="Release", CMAKE_CXX_COMPILER_LAUNCHER=require("ccache"))
        project.build(CCACHE_DIR=tmp_path / "cache", CCACHE_BASEDIR=tmp_path, **variables)
        return [(project.binary / name).read_bytes() for name in ("libes_mine.a", "python/es_mine/_ops.abi3.so")]

    first = build("first")
    assert build("in another place", CCACHE_DISABLE=1) == first

    build("third", CCACHE_STATSLOG=tmp_path / "statistics")
    statistics = (tmp_path / "statistics").read_text().split()
    assert "direct_cache_hit" in statistics
    assert "cache_miss" not in statistics
