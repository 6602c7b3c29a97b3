"""ONNX in and out. `importer` adds an operator to `from_onnx`, and `lowering` adds one to `to_onnx`."""

import esgen.cpu.ops  # noqa: F401
from esgen.convert import export as export
from esgen.convert.export import save_onnx, to_onnx
from esgen.convert.from_onnx.model import from_onnx
from esgen.convert.from_onnx.table import OnnxNode, importer
from esgen.cpu.lowering import Op
from esgen.cpu.table import lowered_operators, lowering
from esgen.cpu.values import NodeError, Value
from esgen.cpu.variables import Variable

__all__ = [
    "NodeError",
    "OnnxNode",
    "Op",
    "Value",
    "Variable",
    "from_onnx",
    "importer",
    "lowered_operators",
    "lowering",
    "save_onnx",
    "to_onnx",
]
