"""Running and compiling graphs with CANN. Its libraries load on first use, not on import."""

from esgen.npu.compiler import compile_graph
from esgen.npu.device import NpuDevice
from esgen.npu.extension import CannError

__all__ = ["CannError", "NpuDevice", "compile_graph"]
