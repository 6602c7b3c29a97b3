"""`esgen new`, and the wheel of the project that it writes."""

import json
import platform
import shutil
import sys

import pytest

from esgen.commands import main
from support.cmake import run
from support.wheels import members


def build_wheel(project, generator):
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "wheel", *offline, "--wheel-dir", project / "dist", project]
    run(*pip, CMAKE_GENERATOR=generator, CCACHE_DISABLE=1)
    (wheel,) = (project / "dist").iterdir()
    return wheel


def test_the_wheel_needs_no_index_has_the_projects_version_and_is_reproducible(tmp_path):
    wheels = []
    other_generator = "Unix Makefiles" if shutil.which("make") else "Ninja"
    for folder, generator in (("here", "Ninja"), ("some other place", other_generator)):
        project = tmp_path / folder / "my-ops"
        assert main(["new", str(project)]) == 0
        settings = project / "pyproject.toml"
        settings.write_text(settings.read_text().replace('version = "0.1.0"', 'version = "2.5.1"'))
        wheels.append(build_wheel(project, generator))

    assert wheels[0].name == f"my_ops-2.5.1-cp310-abi3-linux_{platform.machine()}.whl"
    assert wheels[0].read_bytes() == wheels[1].read_bytes()
    assert {"my_ops/_ops.abi3.so", "my_ops/__init__.pyi", "my_ops/py.typed"} <= members(wheels[0]).keys()

    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", tmp_path / "site", wheels[0])
    assert "libc.so" in run("readelf", "--dynamic", tmp_path / "site/my_ops/_ops.abi3.so")  # for auditwheel
    assert "1 passed" in run(sys.executable, "-m", "pytest", cwd=project, PYTHONPATH=tmp_path / "site")


def test_a_project_from_msopgens_json_passes_its_own_test(tmp_path):
    ports = {"input_desc": [{"name": "image", "type": "fp16"}], "output_desc": [{"name": "y", "param_type": "dynamic"}]}
    (tmp_path / "blur.json").write_text(
        json.dumps([{"op": "Blur", **ports, "attr": [{"name": "k", "type": "list_int"}]}])
    )
    project = tmp_path / "blurs"
    assert main(["new", str(project), "--from", str(tmp_path / "blur.json")]) == 0
    assert [path.name for path in (project / "protos").iterdir()] == ["blur.json"]
    wheel = build_wheel(project, "Ninja")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", tmp_path / "site", wheel)
    assert "1 passed" in run(sys.executable, "-m", "pytest", cwd=project, PYTHONPATH=tmp_path / "site")


def test_a_file_that_cannot_stand_alone_starts_no_project(tmp_path, capsys):
    (tmp_path / "k.h").write_text("const int k = 1;")
    (tmp_path / "a.h").write_text('#include "k.h"\nREG_OP(A).ATTR(k, Int, k).OP_END_FACTORY_REG(A)')
    assert main(["new", str(tmp_path / "mine"), "--from", str(tmp_path / "a.h")]) == 1
    assert ("from this file alone" in capsys.readouterr().err, (tmp_path / "mine").exists()) == (True, False)


@pytest.mark.parametrize("name", ["3d", "my ops", "a.b", 'x"y', "ops_", "class", "json", "esgen", "算子"])
def test_a_name_that_cannot_be_imported_is_refused(tmp_path, capsys, name):
    assert main(["new", str(tmp_path / name)]) == 1
    assert "cannot name a package" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_existing_files_are_never_overwritten(tmp_path, capsys):
    project = tmp_path / "mine"
    project.mkdir()
    (project / "pyproject.toml").write_text("mine")
    assert main(["new", str(project)]) == 1
    assert "pyproject.toml: error: exists already" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in project.iterdir()] == [("pyproject.toml", "mine")]
