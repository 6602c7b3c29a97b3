"""ACL, CANN's runtime: devices, streams, device memory and dumps.

Each class is a context manager. Close them in any order: a device outlasts its streams and buffers, and ACL its
devices.
"""

from esgen.npu.acl import ArgumentDump, Buffer, Device, DumpType, Runtime, Stream, device_count, dump_path, soc_version
from esgen.npu.extension import CannError

__all__ = [
    "ArgumentDump",
    "Buffer",
    "CannError",
    "Device",
    "DumpType",
    "Runtime",
    "Stream",
    "device_count",
    "dump_path",
    "soc_version",
]
