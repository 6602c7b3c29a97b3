"""Turns GE graphs into runnable ONNX. `lowering` teaches it another operator."""

import esgen.cpu.ops  # noqa: F401
from esgen.convert import export as export
from esgen.convert.export import save_onnx, to_onnx
from esgen.cpu.lowering import Op
from esgen.cpu.table import lowered_operators, lowering
from esgen.cpu.values import NodeError, Value
from esgen.cpu.variables import Variable

__all__ = ["NodeError", "Op", "Value", "Variable", "lowered_operators", "lowering", "save_onnx", "to_onnx"]
