"""Cross builds of CMake projects and of wheels."""

from __future__ import annotations

import os
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from esgen.project.cross.sysroot import find_python
from esgen.project.cross.tools import require, run
from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_atomically
from gen_esb.resources import share_dir

_ELF_MAGIC = b"\x7fELF"
_ELF_MACHINE = slice(18, 20)
_AARCH64 = (183).to_bytes(2, "little")


def toolchain_file() -> Path:
    return share_dir() / "cmake" / "aarch64-linux-gnu.cmake"


def build_project(project: Path, build_dir: Path, sysroot: Path | None = None, defines: Sequence[str] = ()) -> None:
    """Configures and builds a CMake project. `defines` are NAME=VALUE."""
    require("cmake", "install it")
    _require_compiler(defines)
    _refuse_other_toolchain(build_dir)
    settings = [f"CMAKE_TOOLCHAIN_FILE={toolchain_file()}", f"ESGEN_PYTHON={sys.executable}"]
    if not (build_dir / "CMakeCache.txt").exists():
        settings.append("CMAKE_BUILD_TYPE=Release")
    if sysroot:
        settings += _sysroot_settings(sysroot)
    run("cmake", "--no-warn-unused-cli", "-S", project, "-B", build_dir, *(f"-D{s}" for s in (*settings, *defines)))
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
    run("cmake", "--build", build_dir, "--parallel", jobs)


def build_wheel(
    project: Path, wheel_dir: Path, sysroot: Path, defines: Sequence[str] = (), pip_options: Sequence[str] = ()
) -> Path:
    """Builds the wheel of a scikit-build-core project or sdist, and returns its path."""
    _require_compiler(defines)
    major, minor = find_python(sysroot).version
    cmake_settings = [f"ESGEN_PYTHON={sys.executable}", *_sysroot_settings(sysroot), *defines]
    settings = [
        f"cmake.toolchain-file={toolchain_file()}",
        "cmake.python-hints=false",
        *(f"cmake.define.{setting}" for setting in cmake_settings),
        # For CMake alone: in pip's own environment, these would have it install aarch64 build tools.
        "env._PYTHON_HOST_PLATFORM=linux-aarch64",
        f"env.SETUPTOOLS_EXT_SUFFIX=.cpython-{major}{minor}-aarch64-linux-gnu.so",
    ]
    env = {name: value for name, value in os.environ.items() if name != "SETUPTOOLS_EXT_SUFFIX"}
    if (major, minor) != sys.version_info[:2]:
        env["SKBUILD_WHEEL_TAGS"] = f"cp{major}{minor}-cp{major}{minor}-linux_aarch64"

    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch]
        options = [*(f"--config-settings={setting}" for setting in settings), *pip_options]
        run(*pip, *options, project.resolve(strict=True), env=env)
        (built,) = Path(scratch).glob("*.whl")
        check_wheel(built)
        wheel_dir.mkdir(parents=True, exist_ok=True)
        write_atomically(wheel_dir / built.name, built.read_bytes())
    return wheel_dir / built.name


def check_wheel(wheel: Path) -> None:
    """Refuses a wheel whose tag, extension suffixes and code are not all for aarch64."""
    if not wheel.name.endswith("_aarch64.whl"):
        raise InputError("is not tagged aarch64; the project must build with scikit-build-core", Location(wheel.name))
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            with archive.open(name) as file:
                header = file.read(_ELF_MACHINE.stop)
            if not header.startswith(_ELF_MAGIC):
                continue
            if header[_ELF_MACHINE] != _AARCH64:
                raise InputError(f"{name} is not aarch64 code", Location(wheel.name))
            if ".cpython-" in name and "-aarch64-" not in name:
                raise InputError(f"{name} has the suffix of another processor", Location(wheel.name))


def _sysroot_settings(sysroot: Path) -> list[str]:
    return [f"CMAKE_FIND_ROOT_PATH={sysroot.resolve()}", f"Python_INCLUDE_DIR={find_python(sysroot).include_dir}"]


def _require_compiler(defines: Sequence[str]) -> None:
    if not any(define.startswith("CMAKE_CXX_COMPILER=") for define in defines):
        require("aarch64-linux-gnu-g++", "install g++-aarch64-linux-gnu, or pass -D CMAKE_CXX_COMPILER=...")


def _refuse_other_toolchain(build_dir: Path) -> None:
    """CMake reads a toolchain file only in a new build folder, and would go on with the host's compiler."""
    for system in build_dir.glob("CMakeFiles/*/CMakeSystem.cmake"):
        if 'set(CMAKE_SYSTEM_PROCESSOR "aarch64")' not in system.read_text(encoding="utf-8"):
            raise InputError("is configured for another processor; choose a new folder", Location(str(build_dir)))
