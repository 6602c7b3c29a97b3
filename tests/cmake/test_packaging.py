"""Each way of installing ESGen gives a working product, in a new environment outside the checkout."""

import platform
import re
import shutil
import sys
import tempfile
from importlib.metadata import metadata

import pytest

import gen_esb
from esgen import Graph
from support import ROOT
from support.air import assert_same_graph
from support.cmake import Project, prototype, run, saves_a_chain
from support.native import require
from support.wheels import Venv, copy_checkout, members, native_install

pytestmark = pytest.mark.slow

OLDEST_PYTHON = metadata("esgen")["Requires-Python"].removeprefix(">=")
IMPORT_EVERYTHING = """
import esgen, gen_esb, importlib, pkgutil
for package in (esgen, gen_esb):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return native_install(tmp_path_factory)


def check_main_job(venv, folder):
    """Builds the transformer block, and runs the commands in the README of a copy of the example project."""
    folder.mkdir()
    venv.run("python", shutil.copy(ROOT / "examples/transformer.py", folder), cwd=folder)
    (saved,) = folder.glob("*.air")
    assert any("MatMul" in node.type for node in Graph.load(saved).nodes)

    example = shutil.copytree(ROOT / "examples/custom_op", folder / "example")
    commands = re.search(r"```sh\n(.*?)```", (example / "README.md").read_text(), re.DOTALL)[1]
    commands = commands.replace(" -DCMAKE_BUILD_TYPE=Release", "").replace("--parallel", "--parallel 2")
    venv.run("sh", "-ec", commands, cwd=example)
    types = [node.type for node in Graph.load(example / "from_c.air").nodes]
    assert types[:4] == ["Data", "Data", "AddCustom", "Relu"]
    assert_same_graph(example / "from_cpp.air", example / "from_c.air")
    assert_same_graph(example / "from_python.air", example / "from_c.air")


def check_everything_knows(operator, venv, project):
    project.define("add_executable(app app.c)\ntarget_link_libraries(app ESGen::ops)")
    project.write("app.c", saves_a_chain(operator))
    for ready_made in ("OFF", "ON"):
        project.configure(ESGen_DIR=venv.run("esgen", "--cmakedir").strip(), ESGEN_READY_MADE=ready_made)
        project.build(*(["app"] if ready_made == "ON" else ["esgen_ops", "esgen_passes"]))
    assert (project.binary / f"esgen/esgen_ops/es_{operator}.h").exists()
    project.run("app")
    for command in (["show", operator], ["list"]):
        assert operator in venv.run("esgen", *command)
    venv.run("esgen", "convert", "chain.air", "--to", "python", "-o", "chain.py", cwd=project.binary)
    assert f"{operator}(" in (project.binary / "chain.py").read_text()


def test_the_wheel_runs_the_main_job(installed, tmp_path):
    _, venv = installed
    check_main_job(venv, tmp_path / "job")


def test_the_wheel_is_typed_tagged_and_free_of_build_paths(installed):
    wheel, _ = installed
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    assert wheel.name == f"esgen-{gen_esb.__version__}-{python}-{python}-linux_{platform.machine()}.whl"
    files = members(wheel)
    assert {"esgen/py.typed", "gen_esb/py.typed", "esgen/_core.pyi", "esgen/ops/__init__.pyi"} <= files.keys()
    build_paths = [str(wheel.parent).encode(), f"{tempfile.gettempdir()}/pip-".encode()]
    assert [name for name, data in files.items() if any(path in data for path in build_paths)] == []


def test_the_sdist_builds_alone_with_the_oldest_python_and_gcc(tmp_path, monkeypatch):
    tools = tmp_path / "tools"
    packages = [f"python={OLDEST_PYTHON}", "gxx_linux-64=7", "sysroot_linux-64=2.17"]
    run(require("micromamba"), "create", "-qy", "-p", tools, "-c", "conda-forge", *packages)
    monkeypatch.setenv("CC", str(tools / "bin/x86_64-conda-linux-gnu-gcc"))
    monkeypatch.setenv("CXX", str(tools / "bin/x86_64-conda-linux-gnu-g++"))
    checkout = copy_checkout(tmp_path / "checkout")
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", tmp_path, checkout)
    shutil.rmtree(checkout)

    venv = Venv.create(tmp_path / "venv", tools / "bin/python")
    assert venv.run("python", "--version").startswith(f"Python {OLDEST_PYTHON}.")
    (tmp_path / "chosen.h").write_text(prototype("Chosen"))
    protos = f"--config-settings=cmake.define.ESGEN_OPS_PROTOS=ops;{tmp_path / 'chosen.h'}"
    venv.pip("install", f"{next(tmp_path.glob('esgen-*.tar.gz'))}[cpu,view]", protos)
    (tmp_path / "chosen.h").unlink()
    assert "GNU 7." in next(venv.folder.rglob("ready/toolchain.cmake")).read_text()
    check_main_job(venv, tmp_path / "job")
    venv.run("python", "-c", IMPORT_EVERYTHING)
    check_everything_knows("Chosen", venv, Project(tmp_path / "project"))


def test_an_editable_install_follows_its_sources(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    (tmp_path / "chosen.h").write_text(prototype("Chosen"))
    venv = Venv.create(tmp_path / "venv")
    venv.pip("install", "-e", checkout, f"--config-settings=cmake.define.ESGEN_OPS_PROTOS={tmp_path / 'chosen.h'}")
    assert venv.run("esgen", "--cmakedir").strip() == str(checkout / "cmake")

    with (checkout / "python/esgen/__init__.py").open("a") as source:
        source.write("EDITED = True\n")
    code = "import esgen.ops; print(esgen.EDITED, hasattr(esgen.ops, 'Chosen'), hasattr(esgen.ops, 'Relu'))"
    assert venv.run("python", "-c", code, cwd=tmp_path) == "True True False\n"
    assert "Chosen" in venv.run("esgen", "list")

    venv.run("esgen", "new", tmp_path / "mine")
    venv.pip("install", "-e", tmp_path / "mine")
    venv.run("python", "-c", "from mine import ScaledAdd", cwd=checkout)


def test_users_wheels_work_in_one_graph(installed, tmp_path):
    wheel, _ = installed
    venv = Venv.create(tmp_path / "venv")
    venv.pip("install", wheel, "mypy")
    for name in ("first", "second"):
        project = tmp_path / "projects" / name
        venv.run("esgen", "new", project)
        (project / "protos/own.h").write_text(prototype(name.title()))
        venv.pip("install", f"{project}[test]")
    assert "1 passed" in venv.run("pytest", cwd=project)

    script = tmp_path / "both.py"
    script.write_text(
        "import esgen, first, second\n"
        "builder = esgen.GraphBuilder('both')\n"
        "x = builder.create_input(0)\n"
        "y = second.ScaledAdd(first.First(x), second.Second(x), alpha=2.0)\n"
        "print(*(node.type for node in builder.build_and_reset([y]).nodes))\n"
    )
    assert venv.run("python", script).split()[:4] == ["Data", "First", "Second", "ScaledAdd"]
    venv.run("mypy", "--strict", script, cwd=tmp_path)
    script.write_text(script.read_text().replace("2.0", "'two'"))
    assert '"alpha"' in venv.run("mypy", script, cwd=tmp_path, fails=True)


def test_extensions_of_two_pybind11_versions_work_in_one_graph(installed, tmp_path):
    wheel, _ = installed
    venv = Venv.create(tmp_path / "venv")
    venv.pip("install", wheel)
    old = tmp_path / "old"
    venv.run("esgen", "new", "--cpp", old)
    settings = old / "pyproject.toml"
    settings.write_text(settings.read_text().replace("pybind11>=2.13", "pybind11==2.13.0"))
    venv.pip("install", f"{old}[test]", shutil.copytree(ROOT / "examples/mixed", tmp_path / "mixed"))
    assert "2 passed" in venv.run("pytest", cwd=old)
    assert (
        venv.run("python", "mixed/main.py", cwd=tmp_path) == "1 fused: Data Const MatMul MatMul Gate Gate NetOutput\n"
    )

    code = (
        "import esgen, gated.layers as new, old.layers as old;"
        "x = esgen.GraphBuilder().create_input(0);"
        "print(*(node.type for node in old.residual(new.gated_linear(old.residual(x), x, x)).node.graph.nodes))"
    )
    types = venv.run("python", "-c", code, cwd=venv.folder).split()
    assert types == ["Data", "Relu", "ScaledAdd", "MatMul", "MatMul", "Sigmoid", "Mul", "Relu", "ScaledAdd"]


def test_cmake_finds_the_environments_python_without_activation(installed, tmp_path):
    _, venv = installed
    project = Project(tmp_path / "project")
    project.define("esgen_add_library(es_mine PROTOS a.h)", languages="CXX")
    project.write("a.h", prototype("A"))
    project.configure(ESGen_DIR=venv.run("esgen", "--cmakedir").strip(), ESGEN_PYTHON=None)
    assert f"ESGEN_PYTHON:FILEPATH={venv.folder}/bin/python" in (project.binary / "CMakeCache.txt").read_text()


def test_an_activated_environment_needs_no_hint(installed, tmp_path):
    _, venv = installed
    venv.run("esgen", "new", tmp_path / "mine")
    venv.run("cmake", "-S", tmp_path / "mine", "-B", tmp_path / "build")
    assert f"ESGen_DIR:PATH={venv.folder}/share/esgen" in (tmp_path / "build/CMakeCache.txt").read_text()

    venv.run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", tmp_path / "mine")  # by way of an sdist
    assert len(list(tmp_path.glob("dist/mine-*-abi3-*.whl"))) == 1
