"""The table of ESGen beside its peers: what is measured, against whom, and how much better ESGen aims to be."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import builds
import graphs
from contenders import Contender
from measure import Figures

Measurement = Callable[[Contender], Figures]


@dataclass(frozen=True)
class Row:
    key: str
    description: str
    measurement: Measurement  # It may give the figures of several rows.
    target: float | None = None
    cann_target: float | None = None  # Only rows with this, which may be 0, are measured on the CANN backend.
    peer: str | None = "original"
    unit: str = "s"
    peer_key: str = ""  # Where the peer's figure is that of another row.


# fmt: off
ROWS = [
    Row("generate", "Prototypes to generated sources", builds.generating, 120),
    Row("history", "The same with a one-release history", builds.generating_with_history, 100),
    Row("clean", "Clean configure and build", builds.clean, 40, 30),
    Row("clean_compiled", "The same where the runtime must be compiled", builds.clean_compiled, 15, peer_key="clean"),
    Row("edit", "Change one operator, rebuild", builds.edit, 200, 100),
    Row("recompiled", "Files recompiled when nothing changed", builds.edit, None, 0, unit=""),
    Row("build_memory", "Largest process during the build", builds.clean, 6, 6, unit="B"),
    Row("size", "Stripped library", builds.clean, 5, 5, unit="B"),
    Row("include", "Compile a file that includes every operator", builds.including, 3.5, 2),
    Row("custom", "One custom operator: shared library and Python package, clean", builds.custom, 2, 1),
    Row("import", "Import every operator in Python", graphs.python_add, 8),
    Row("python_add", "Python, per `Add` node", graphs.python_add, 50, 1),
    Row("python_conv", "Python, per `Conv2D` node with six attributes", graphs.python_conv, 15, 1),
    Row("cpp_add", "C++, per `Add` node", graphs.cpp_add, 60, 1),
    Row("cpp_conv", "C++, per `Conv2D` node with six attributes", graphs.cpp_conv, 30, 1),
    Row("cpp_unequal", "The same, with other attributes and shapes on every node", graphs.cpp_unequal, 20, 1),
    Row("node_memory", "Memory per `Add` node", graphs.cpp_add, 30, 0, unit="B"),
    Row("save", f"Save {graphs.NODES:,} `Add` nodes", graphs.saving, 100),
    Row("load", "Load them", graphs.saving, 60),
    Row("fan_out", f"Save with one input feeding {graphs.FAN_OUT:,} nodes", graphs.saving_fan_out),
    Row("copies_in", "Copies of a 1 GB NumPy constant when it is added", graphs.constant, peer=None, unit=""),
    Row("copies_on_save", "Further copies when it is saved", graphs.constant, peer=None, unit=""),
    Row("infer", "Infer a loaded graph, per node", graphs.inferring, 5, peer="onnx"),
    Row("fuse", f"{graphs.FUSIONS:,} fusions of MatMul and Add, Python hooks", graphs.fusing, 5, peer="onnxscript"),
    Row("fuse_cpp", "The same in C++", graphs.fusing_in_cpp, 30, peer="onnxscript", peer_key="fuse"),
    Row("to_python", "Graph to Python source, per node", graphs.exporting, 4, peer="before"),
    Row("to_cpp", "Graph to C++ source, per node", graphs.exporting, 4, peer="before"),
    Row("to_onnx", "ONNX export, per node", graphs.exporting, 3, peer="before"),
    Row("add_graph", "`Session.add_graph` on the CPU, per node", graphs.exporting, 3, peer="before"),
    Row("to_viewer", "The viewer's model, per node", graphs.exporting, 3, peer="before"),
    Row("step", "SmolLM2-135M on the CPU, float32: a decoding step", graphs.decoding, 1, peer="torch"),
    Row("peak", "Its peak memory, as a multiple of the weights", graphs.decoding, peer="torch", unit=""),
]
# fmt: on
