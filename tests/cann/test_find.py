"""Finding CANN and choosing the backend, in folders that are laid out like installations."""

import platform

import pytest

from support.cmake import CMAKE_DIR, Project, Tools, run
from support.native import require
from support.prototypes import write_tree

HOST = platform.machine()
OTHER = "aarch64" if HOST == "x86_64" else "x86_64"
REPORT = """
    foreach(component graph es ge_runner ge_compiler ascendcl)
      if(CANN_${component}_FOUND AND TARGET CANN::${component})
        string(APPEND found " ${component}")
      endif()
    endforeach()
    message("found ${CANN_VERSION}:${found} in ${CANN_HOME}.")
"""
CHOOSE = f'include("{CMAKE_DIR}/ESGenGenerate.cmake")\ninclude("{CMAKE_DIR}/ESGenCann.cmake")'


def install(root, version):
    headers = ["graph/graph.h", "ge/ge_api.h", "ge/ge_ir_build.h", "acl/acl.h"]
    libraries = ["graph", "graph_base", "ge_runner", "ge_compiler", "ascendcl"]
    if not version.startswith("8.1"):
        headers.append("ge/es_graph_builder.h")
        libraries.append("eager_style_graph_builder_base")
    files = {f"include/{name}": "" for name in headers} | {f"lib64/lib{name}.so": "" for name in libraries}
    files["ascend_toolkit_install.info"] = f"innerversion=1.2\nversion={version}\ncompatible_version=[7]\n"
    write_tree(root / f"{HOST}-linux", files)
    for link in ("include", "lib64"):
        (root / link).symlink_to(f"{HOST}-linux/{link}")
    return root


def configure(tmp_path, text, *settings, fails=False, **variables):
    write_tree(tmp_path, {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.16...4.0)\nproject(p NONE)\n{text}"})
    command = ["cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_MODULE_PATH={CMAKE_DIR}"]
    return " ".join(run(*command, *settings, fails=fails, **variables).split())


@pytest.mark.parametrize(
    ("variable", "named", "below", "version", "components"),
    [
        ("ASCEND_HOME_PATH", "my ascend/cann", "cann", "9.0.0", "graph es ge_runner ge_compiler ascendcl"),
        ("ASCEND_TOOLKIT_HOME", "my ascend/cann", "cann", "8.5.0", "graph es ge_runner ge_compiler ascendcl"),
        ("ASCEND_HOME", "my ascend", "ascend-toolkit/latest", "8.1.RC1", "graph ge_runner ge_compiler ascendcl"),
    ],
)
def test_layouts_and_variables(tmp_path, variable, named, below, version, components):
    root = install(tmp_path / "my ascend" / below, version)
    output = configure(tmp_path, f"find_package(CANN 8.1 REQUIRED)\n{REPORT}", **{variable: tmp_path / named})
    assert f"found {version}: {components} in {root}." in output


def test_a_missing_component_or_version_is_refused(tmp_path):
    root = f"-DCANN_ROOT={install(tmp_path / 'cann', '8.1.RC1')}"
    assert "missing: es" in configure(tmp_path, "find_package(CANN REQUIRED COMPONENTS es)", root, fails=True)
    assert "unsuitable version" in configure(tmp_path, "find_package(CANN 8.5 REQUIRED)", root, fails=True)


def test_the_choice_outlasts_the_shell_but_not_cann_root(tmp_path):
    first, second = install(tmp_path / "first", "9.0.0"), install(tmp_path / "second", "9.1.0")
    text = f"{CHOOSE}\n_esgen_choose_backend(one)\n_esgen_choose_backend(again)"
    assert configure(tmp_path, text, ASCEND_HOME_PATH=first).count("ESGen backend") == 1
    assert f"backend: cann (CANN 9.0.0 at {first})" in configure(tmp_path, text)
    assert f"backend: cann (CANN 9.1.0 at {second})" in configure(tmp_path, text, f"-DCANN_ROOT={second}")


@pytest.mark.parametrize(
    ("backend", "version", "fails", "expected"),
    [
        ("auto", None, False, "backend: portable (no CANN was found)"),
        ("auto", "8.1.RC1", False, "has no eager-style builder, which came with 8.5)"),
        ("portable", "9.0.0", False, "backend: portable (ESGEN_BACKEND=portable)"),
        ("cann", None, True, "ESGEN_BACKEND is cann, but no CANN was found"),
        ("cann", "8.1.RC1", True, "ESGEN_BACKEND is cann, but CANN 8.1.RC1 at"),
        ("npu", "9.0.0", True, "must be auto, portable or cann"),
    ],
)
def test_backend_choice(tmp_path, backend, version, fails, expected):
    if version:
        install(tmp_path / "cann", version)
    settings = [f"-DESGEN_BACKEND={backend}", f"-DCANN_ROOT={tmp_path / 'cann'}"]
    assert expected in configure(tmp_path, f"{CHOOSE}\n_esgen_choose_backend(chosen)", *settings, fails=fails)


@pytest.mark.slow
def test_cross_builds_link_the_stubs_and_keep_them_out_of_the_rpath(tmp_path):
    compiler = require(f"{OTHER}-linux-gnu-g++")
    root = install(tmp_path / "my cann", "9.0.0")
    stubs = write_tree(root / f"{HOST}-linux/devlib/linux/{OTHER}", {"stub.cpp": "int Stub() { return 0; }"})
    run(compiler, "-shared", "-Wl,-soname,libgraph.so", stubs / "stub.cpp", "-o", stubs / "libgraph.so")

    settings = {"CMAKE_SYSTEM_NAME": "Linux", "CMAKE_SYSTEM_PROCESSOR": OTHER, "CMAKE_CXX_COMPILER": compiler}
    project = Project(tmp_path / "app", Tools(settings=settings))
    project.write("main.cpp", "int Stub();\nint main() { return Stub(); }")
    body = f"{REPORT}\nadd_executable(app main.cpp)\ntarget_link_libraries(app CANN::graph)"
    project.define(body, find="find_package(CANN REQUIRED)", languages="CXX")
    assert "found 9.0.0: graph in" in project.configure(CANN_ROOT=root, CMAKE_MODULE_PATH=CMAKE_DIR)
    project.build()
    dynamic_section = run("readelf", "-d", project.binary / "app")
    assert "[libgraph.so]" in dynamic_section
    assert "devlib" not in dynamic_section
