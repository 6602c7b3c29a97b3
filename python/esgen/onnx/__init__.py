"""Turns GE graphs into runnable ONNX. `lowering` teaches it another operator."""

import os
from importlib.util import find_spec

# Newer ONNX Runtimes upload usage data from a thread of their own, for which a forked child waits for ever as it exits.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

for _package in ("onnx", "onnxruntime"):
    if find_spec(_package) is None:
        raise ModuleNotFoundError(
            f"running on the CPU and exporting to ONNX need {_package}: pip install 'esgen[cpu]'", name=_package
        )

import esgen.onnx.lowerings  # noqa: E402, F401
from esgen.onnx.convert import Op  # noqa: E402
from esgen.onnx.export import save_onnx, to_onnx  # noqa: E402
from esgen.onnx.table import lowered_operators, lowering  # noqa: E402
from esgen.onnx.values import NodeError, Value  # noqa: E402
from esgen.onnx.variables import Variable  # noqa: E402

__all__ = ["NodeError", "Op", "Value", "Variable", "lowered_operators", "lowering", "save_onnx", "to_onnx"]
