"""ESGen's two backends and their peers, each driven as its users drive it."""

from __future__ import annotations

import os
import shutil
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from measure import Usage, run

from gen_esb.resources import share_dir

WORKLOADS = Path(__file__).resolve().parent / "workloads"
ESGEN_CMAKE = share_dir() / "cmake"
RELEASE = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2")  # The original always compiles at -O2.
ESGEN_GENERATOR = (sys.executable, "-m", "gen_esb")


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    protos: Path
    work: Path  # A folder of its own.
    env: dict[str, str]
    cmake_options: tuple[str, ...] = ()
    runtime: str = "esgen"  # The Python package whose builder its operators use.
    python: str = sys.executable

    def copy_of_protos(self) -> Path:
        return shutil.copytree(self.protos, self.work / "protos")


def available(protos: Path, work: Path, before: str | None) -> Iterator[Contender]:
    """The portable backend and the installed peers. ASCEND_HOME_PATH adds the CANN backend and the original."""
    env = {name: value for name, value in os.environ.items() if not name.endswith("_COMPILER_LAUNCHER")}
    env["CCACHE_DISABLE"] = "1"

    def contender(name: str, *options: str, **fields: Any) -> Contender:
        (work / name).mkdir()
        return replace(Contender(name, protos, work / name, env, options), **fields)

    python = f"-DPython_EXECUTABLE={sys.executable}"
    yield contender("portable", f"-DESGen_DIR={ESGEN_CMAKE}", "-DESGEN_BACKEND=portable", python)
    yield from (contender(name) for name in ("onnx", "onnxscript", "torch") if find_spec(name))
    if before:
        yield contender("before", python=before)
    if "ASCEND_HOME_PATH" in env:
        cann = Path(env["ASCEND_HOME_PATH"])
        yield contender("cann", f"-DMODULE_DIR={ESGEN_CMAKE}", "-DESGEN_BACKEND=cann", python, runtime="ge")
        if (cann / "bin/gen_esb").exists():
            options = (f"-DMODULE_DIR={cann / 'include/ge/cmake'}", f"-DPython3_EXECUTABLE={sys.executable}")
            yield contender("original", *options, env=env | {"PATH": f"{cann / 'bin'}:{env['PATH']}"}, runtime="ge")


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

    def library(self) -> Path:
        return min(self.folder.rglob("libes_bench.so"))

    def cpp_workload(self, *arguments: object) -> Usage:
        return self.run(self.folder / "graphs", *arguments)

    def python_workload(self, *arguments: object) -> Usage:
        script = (sys.executable, WORKLOADS / "graphs.py", self.contender.runtime)
        if self.contender.name == "original":  # CANN installs this plugin, which the original made.
            return self.run(*script, "ge.es.all", *arguments)
        packages = self.folder / "python"
        if self.contender.runtime == "esgen":
            return self.run(*script, "es_bench", *arguments, PYTHONPATH=str(packages))
        if not packages.exists():
            zipfile.ZipFile(next(self.folder.glob("out/whl/*.whl"))).extractall(packages)
        return self.run(*script, "ge.es.bench", *arguments, PYTHONPATH=self._search_path("PYTHONPATH", packages))

    def _search_path(self, variable: str, first: Path) -> str:
        return os.pathsep.join(filter(None, [str(first), self.contender.env.get(variable)]))
