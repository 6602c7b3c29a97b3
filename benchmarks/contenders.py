"""The three ways to build an operator library, each driven as its users drive it."""

from __future__ import annotations

import os
import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from measure import Usage, run

from gen_esb.resources import share_dir

WORKLOADS = Path(__file__).resolve().parent / "workloads"
ESGEN_CMAKE = share_dir() / "cmake"
RELEASE = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2")  # The original always compiles at -O2.
ESGEN_GENERATOR = (sys.executable, "-m", "gen_esb")


@dataclass(frozen=True)
class Contender:
    name: str
    cmake_options: tuple[str, ...]
    env: dict[str, str]
    runtime: str  # The Python package whose builder its operators use.


def available(with_original: bool) -> list[Contender]:
    """The portable backend, and where ASCEND_HOME_PATH is set, the CANN backend and the original."""
    env = {name: value for name, value in os.environ.items() if not name.endswith("_COMPILER_LAUNCHER")}
    python = f"-DPython_EXECUTABLE={sys.executable}"
    found = [Contender("portable", (f"-DESGen_DIR={ESGEN_CMAKE}", "-DESGEN_BACKEND=portable", python), env, "esgen")]
    if "ASCEND_HOME_PATH" not in env:
        return found
    cann = Path(env["ASCEND_HOME_PATH"])
    found.append(Contender("cann", (f"-DMODULE_DIR={ESGEN_CMAKE}", "-DESGEN_BACKEND=cann", python), env, "ge"))
    if with_original and (cann / "bin/gen_esb").exists():
        options = (f"-DMODULE_DIR={cann / 'include/ge/cmake'}", f"-DPython3_EXECUTABLE={sys.executable}")
        found.append(Contender("original", options, {**env, "PATH": f"{cann / 'bin'}:{env['PATH']}"}, "ge"))
    return found


@dataclass(frozen=True)
class Build:
    contender: Contender
    folder: Path
    protos: Path

    def configure(self, *, python: bool = False) -> Usage:
        options = [*self.contender.cmake_options, f"-DPROTOS={self.protos}", f"-DWITH_PYTHON={python}"]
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
        return self.run(
            self.folder / "graphs",
            *arguments,
            LD_LIBRARY_PATH=self._search_path("LD_LIBRARY_PATH", self.library().parent),
        )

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
