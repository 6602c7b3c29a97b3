"""Building, saving, inferring and exporting graphs. Each figure is of the first such work in a new process."""

from __future__ import annotations

from functools import cache

from contenders import WORKLOADS, Build, Contender
from measure import Figures, run, typical

NODES = 100_000
FAN_OUT = 20_000
EXPORTED_NODES = 30_000
FUSIONS = 10_000


@cache
def _programs(contender: Contender) -> Build:
    """The workloads, and the operators that they call. The original's come with CANN."""
    build = Build(contender, contender.work / "programs", contender.protos)
    build.configure("-DUSE_INSTALLED=ON" if contender.name == "original" else "-DWITH_PYTHON=ON")
    build.make()
    build.make("graphs")
    return build


def _python(contender: Contender, kind: str) -> Figures:
    build = _programs(contender)
    return typical(lambda: build.python_workload(kind, NODES).figures(), runs=5)


def _cpp(contender: Contender, *arguments: object) -> Figures:
    build = _programs(contender)
    return typical(lambda: build.cpp_workload(*arguments).figures(), runs=5)


def python_add(contender: Contender) -> Figures:
    figures = _python(contender, "add")
    return {"python_add": figures["build"] / NODES, "import": figures["import"]}


def python_conv(contender: Contender) -> Figures:
    return {"python_conv": _python(contender, "conv")["build"] / NODES}


def cpp_add(contender: Contender) -> Figures:
    figures = _cpp(contender, "add", NODES)
    return {"cpp_add": figures["build"] / NODES, "node_memory": figures["bytes"] / NODES}


def cpp_conv(contender: Contender) -> Figures:
    return {"cpp_conv": _cpp(contender, "conv", NODES)["build"] / NODES}


def cpp_unequal(contender: Contender) -> Figures:
    return {"cpp_unequal": _cpp(contender, "conv_unequal", NODES)["build"] / NODES}


def saving(contender: Contender) -> Figures:
    figures = _cpp(contender, "add", NODES, contender.work / "graph.air")
    return {"save": figures["save"], "load": figures["load"]}


def saving_fan_out(contender: Contender) -> Figures:
    return {"fan_out": _cpp(contender, "fan_out", FAN_OUT, contender.work / "graph.air")["save"]}


def constant(contender: Contender) -> Figures:
    return _programs(contender).python_workload("constant", 10**9).figures()


def _layers(contender: Contender, work: str) -> Figures:
    command = contender.python, WORKLOADS / "layers.py", work, EXPORTED_NODES
    figures = typical(lambda: run(*command).figures(), runs=5, budget=4)
    return {name: seconds / EXPORTED_NODES for name, seconds in figures.items()}


def inferring(contender: Contender) -> Figures:
    return _layers(contender, "infer_onnx" if contender.name == "onnx" else "infer")


def fusing(contender: Contender) -> Figures:
    command = contender.python, WORKLOADS / "fusions.py", "onnxscript" if contender.name == "onnxscript" else "esgen"
    return typical(lambda: run(*command, FUSIONS).figures())


def fusing_in_cpp(contender: Contender) -> Figures:
    build = _programs(contender)
    build.make("fusions")
    return typical(lambda: {"fuse_cpp": build.run(build.folder / "fusions", FUSIONS).figures()["fuse"]})


def exporting(contender: Contender) -> Figures:
    works = ("to_python", "to_cpp", "to_onnx", "add_graph", "to_viewer")
    return {name: seconds for work in works for name, seconds in _layers(contender, work).items()}


def decoding(contender: Contender) -> Figures:
    """Gives nothing unless ESGEN_LLAMA_DIR names a download of the model."""
    if "ESGEN_LLAMA_DIR" not in contender.env:
        return {}
    runner = "torch" if contender.name == "torch" else "esgen"
    figures = run(contender.python, WORKLOADS / "decoding.py", runner, contender.env["ESGEN_LLAMA_DIR"]).figures()
    return {"step": figures["step"], "peak": figures["peak"] / figures["weights"]}
