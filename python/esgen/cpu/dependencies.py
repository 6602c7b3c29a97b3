"""Import this before `onnx` or `onnxruntime`: it says how to install them, and sets ONNX Runtime up."""

import os
from importlib.util import find_spec

# Newer ONNX Runtimes upload usage data from a thread of their own, for which a forked child waits for ever as it exits.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

for _package in ("onnx", "onnxruntime"):
    if find_spec(_package) is None:
        raise ModuleNotFoundError(
            f"running on the CPU and exporting to ONNX need {_package}: pip install 'esgen[cpu]'", name=_package
        )
