"""When and how the wheel gets esgen._cann."""

import platform
import shutil
import sys
from zipfile import ZipFile

import pytest

from support import ROOT
from support.cmake import Project, run
from support.recorder import build_libraries
from support.wheels import UNOPTIMISED, Venv, copy_checkout


def install(home, recording_cann):
    """Lays out an installation as 8.1 and later releases do."""
    native = home / f"{platform.machine()}-linux"
    for name in ("include", "lib64"):
        shutil.copytree(recording_cann / name, native / name, symlinks=True)
        (home / name).symlink_to(native / name)
    return home


@pytest.mark.parametrize(
    ("setting", "removed", "fails", "message"),
    [
        (None, None, False, "NPU support: yes (CANN at"),
        ("off", None, False, "NPU support: no (ESGEN_NPU=OFF)"),
        (None, "lib64/libge_runner.so", False, "lacks ge_runner for"),
        (None, "include", False, "NPU support: no (no CANN was found)"),
        ("ON", "include", True, "ESGEN_NPU is ON, but no CANN was found"),
        ("maybe", None, True, "it must be AUTO, ON or OFF"),
    ],
)
def test_the_build_says_whether_it_has_npu_support(recording_cann, tmp_path, setting, removed, fails, message):
    home = install(tmp_path / "cann", recording_cann)
    if removed:
        (home / removed).unlink()
    project = Project(tmp_path / "project")
    body = f"""
        macro(_esgen_add_extension name)
          add_library(${{name}} MODULE ${{ARGN}})
        endmacro()
        add_subdirectory("{ROOT}/csrc/python/cann" cann)
    """
    project.define(body, languages="CXX")
    assert message in " ".join(project.configure(fails=fails, ESGEN_NPU=setting, CANN_ROOT=home).split())
    if not fails:
        assert ("_cann" in (project.binary / "build.ninja").read_text().split()) == ("yes" in message)


@pytest.mark.slow
def test_pip_install_finds_cann_and_the_result_runs(recording_cann, tmp_path):
    home = install(tmp_path / "Ascend/ascend-toolkit/latest", recording_cann)
    venv = Venv.create(tmp_path / "venv")
    venv.pip("install", ".", cwd=copy_checkout(tmp_path / "checkout"), ASCEND_TOOLKIT_HOME=home)

    (extension,) = venv.folder.glob("lib/*/site-packages/esgen/_cann.*.so")
    assert run("nm", "--dynamic", "--defined-only", "--format=just-symbols", extension).split() == ["PyInit__cann"]
    script = """if True:
        import numpy as np
        from esgen import GraphBuilder, Session, acl
        builder = GraphBuilder("echo")
        graph = builder.build_and_reset([builder.create_input(0)])
        with Session() as session:
            print(session.device, *session.run(graph, [np.arange(3)]))
        print(graph.compile("m", soc_version=acl.soc_version()))
    """
    assert "set_env.sh" in venv.run("python", "-c", script, cwd=tmp_path, fails=True)
    variables = {"LD_LIBRARY_PATH": home / "lib64", "RECORDER_LOG": tmp_path / "log"}
    assert venv.run("python", "-c", script, cwd=tmp_path, **variables) == "npu [0 1 2]\nm.om\n"
    assert (tmp_path / "m.om").read_text() == "ge.socVersion=Recorder1"
    assert "FAULT" not in (tmp_path / "log").read_text()


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="cross-compiles from x86-64")
def test_a_cross_build_links_the_stubs_and_does_not_remember_them(recording_cann, tmp_path):
    home, sysroot = install(tmp_path / "cann", recording_cann), tmp_path / "sysroot"
    stubs = home / "x86_64-linux/devlib/linux/aarch64"
    build_libraries(stubs, home / "include", compiler="aarch64-linux-gnu-g++")
    cross = [sys.executable, "-m", "esgen", "cross"]
    run(*cross, "sysroot", sysroot)
    run(*cross, "wheel", ROOT, "--sysroot", sysroot, "-w", tmp_path, ASCEND_HOME_PATH=home, **UNOPTIMISED)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")

    (extension,) = (tmp_path / "site/esgen").glob("_cann.*aarch64*.so")
    assert str(home) not in run("readelf", "--dynamic", extension)
    python = ["qemu-aarch64", "-L", sysroot, "-E", f"LD_LIBRARY_PATH={stubs}", sysroot / "usr/bin/python3"]
    code = "from esgen import _cann; print(_cann.soc_version())"
    assert run(*python, "-c", code, cwd=tmp_path / "site") == "Recorder1\n"
