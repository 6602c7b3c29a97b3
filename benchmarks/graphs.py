"""Building, saving and rewriting long chains of nodes. Each figure is of the first such work in a new process."""

from __future__ import annotations

import sys
from functools import cache

from contenders import WORKLOADS, Build, Contender
from measure import Figures, run, typical

NODES = 100_000
FUSIONS = 10_000


@cache
def _programs(contender: Contender) -> Build:
    """The workloads, and the operators that they call. The original's come with CANN."""
    build = Build(contender, contender.work / "programs", contender.inputs.protos)
    build.configure("-DUSE_INSTALLED=ON" if contender.name == "original" else "-DWITH_PYTHON=ON")
    build.make()
    build.make("graphs")
    return build


def _cpp(contender: Contender, *arguments: object) -> Figures:
    build = _programs(contender)
    return typical(lambda: build.run(build.folder / "graphs", *arguments).figures(), runs=5)


def python_add(contender: Contender) -> Figures:
    build = _programs(contender)
    command = sys.executable, WORKLOADS / "graphs.py"
    if contender.name == "original":  # CANN installs this plugin, which the original made.
        figures = typical(lambda: build.run(*command, "ge.es", "ge.es.all", NODES).figures(), runs=5)
    else:
        path = str(build.folder / "python")
        figures = typical(lambda: build.run(*command, "esgen", "es_bench", NODES, PYTHONPATH=path).figures(), runs=5)
    return {"python_add": figures["build"] / NODES}


def cpp_conv(contender: Contender) -> Figures:
    return {"cpp_conv": _cpp(contender, "conv", NODES)["build"] / NODES}


def saving(contender: Contender) -> Figures:
    return _cpp(contender, "add", NODES, contender.work / "graph.air")


@cache
def fusing(contender: Contender, count: int = FUSIONS) -> Figures:
    command = sys.executable, WORKLOADS / "fusions.py", "onnxscript" if contender.name == "onnxscript" else "esgen"
    return typical(lambda: run(*command, count).figures())


def fusing_growth(contender: Contender) -> Figures:
    return {"growth": fusing(contender)["fuse"] / fusing(contender, FUSIONS // 10)["fuse"]}
