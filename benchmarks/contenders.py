"""ESGen's two backends and their peers, each driven as its users drive it."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from measure import Usage, run

from gen_esb.resources import share_dir

WORKLOADS = Path(__file__).resolve().parent / "workloads"
ROOT = WORKLOADS.parents[1]
ESGEN_CMAKE = share_dir() / "cmake"
RELEASE = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2")  # The original always compiles at -O2.
ESGEN_GENERATOR = (sys.executable, "-m", "gen_esb")


class Inputs(NamedTuple):
    protos: Path
    llama: Path | None
    ops_math: Path | None
    before: Path | None


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    inputs: Inputs
    work: Path  # A folder of its own.
    env: dict[str, str]
    cmake_options: tuple[str, ...] = ()


def available(inputs: Inputs, work: Path) -> Iterator[Contender]:
    """The portable backend and the installed peers. ASCEND_HOME_PATH adds those that need CANN."""
    env = {name: value for name, value in os.environ.items() if not name.endswith("_COMPILER_LAUNCHER")}
    env["CCACHE_DISABLE"] = "1"

    def contender(name: str, *options: str, **fields: Any) -> Contender:
        (work / name).mkdir()
        return replace(Contender(name, inputs, work / name, env, options), **fields)

    python = f"-DPython_EXECUTABLE={sys.executable}"
    yield contender("portable", f"-DESGen_DIR={ESGEN_CMAKE}", "-DESGEN_BACKEND=portable", python)
    if inputs.before:
        yield contender("before")
    yield from (contender(name) for name in ("onnx", "onnxruntime", "onnxscript", "torch") if find_spec(name))
    if "ASCEND_HOME_PATH" in env:
        cann = Path(env["ASCEND_HOME_PATH"])
        yield contender("cann", f"-DMODULE_DIR={ESGEN_CMAKE}", "-DESGEN_BACKEND=cann", python)
        yield contender("g++")
        if (cann / "bin/gen_esb").exists():
            options = (f"-DMODULE_DIR={cann / 'include/ge/cmake'}", f"-DPython3_EXECUTABLE={sys.executable}")
            yield contender("original", *options, env=env | {"PATH": f"{cann / 'bin'}:{env['PATH']}"})


@dataclass(frozen=True)
class Build:
    contender: Contender
    folder: Path
    protos: Path

    def configure(self, *options: str) -> Usage:
        options = (*self.contender.cmake_options, f"-DPROTOS={self.protos}", *options)
        return self.run("cmake", "-GNinja", "-S", WORKLOADS, "-B", self.folder, *RELEASE, *options)

    def make(self, target: str = "all") -> Usage:
        return self.run("cmake", "--build", self.folder, "--target", target, "--parallel", os.cpu_count())

    def run(self, *command: object, **variables: str) -> Usage:
        return run(*command, env={**self.contender.env, **variables})

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
