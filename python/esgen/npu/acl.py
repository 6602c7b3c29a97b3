"""The classes and functions of `esgen.acl`."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from esgen.npu.device import plain_memory
from esgen.npu.extension import cann
from esgen.npu.lifetimes import ACL, Resource

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from esgen.graph.tensor import SupportsArray


_T = TypeVar("_T")


class Runtime(Resource):
    """ACL itself, initialised with an optional acl.json. Without one of these, ACL runs from first use until exit."""

    def __init__(self, config: str | os.PathLike[str] | None = None) -> None:
        with self._opening() as cleanup:
            if not _join_acl(cleanup, None if config is None else os.fsencode(config)) and config is not None:
                raise RuntimeError(f"ACL is already initialised, so {os.fspath(config)} would have no effect")


class Device(Resource):
    """One NPU, which becomes this thread's current device. Its streams and buffers work on any thread."""

    def __init__(self, id: int = 0) -> None:
        self.id = operator.index(id)
        if not 0 <= self.id < 2**31:
            raise ValueError(f"there is no device {id}")
        with self._opening() as cleanup:
            _need_acl(cleanup)
            self._context = cann.open_device(self.id)
            cleanup.callback(cann.close_device, self.id)

    def make_current(self) -> None:
        """Points this thread at the device, for other code that calls ACL or aclnn."""
        with self._use():
            cann.make_current(self._context)

    def synchronize(self) -> None:
        """Waits for the work of all streams."""
        with self._use():
            cann.synchronize_device(self._context)


class Stream(Resource):
    """A queue of work on a device. Closing it waits for that work."""

    def __init__(self, device: Device) -> None:
        self.device = _expect(device, Device)
        with self._opening() as cleanup:
            cleanup.enter_context(device._use())
            self._handle = cann.create_stream(device._context)
            cleanup.callback(cann.destroy_stream, device._context, self._handle)
            cleanup.callback(cann.synchronize_stream, device._context, self._handle)

    @property
    def handle(self) -> int:
        """The aclrtStream, valid until the stream is closed."""
        with self._use():
            return self._handle

    def synchronize(self) -> None:
        """Waits for all the work in the stream."""
        with self._use():
            cann.synchronize_stream(self.device._context, self._handle)


class Buffer(Resource):
    """`size` bytes of device memory. Reading, writing and closing first wait for the device's queued work."""

    def __init__(self, device: Device, size: int) -> None:
        self.device = _expect(device, Device)
        self._size = operator.index(size)
        if not 0 <= self._size < 2**63:
            raise ValueError(f"a buffer cannot have {size} bytes")
        with self._opening() as cleanup:
            cleanup.enter_context(device._use())
            self._address = cann.allocate(device._context, max(self._size, 1))  # ACL refuses a size of 0.
            cleanup.callback(cann.free, device._context, self._address)
            cleanup.callback(cann.synchronize_device, device._context)

    @classmethod
    def from_array(cls, device: Device, data: SupportsArray | bytes | bytearray | memoryview) -> Buffer:
        """A buffer of the data's size that holds a copy of it."""
        memory = _host_memory(data)
        with ExitStack() as on_failure:
            buffer = on_failure.enter_context(cls(device, memory.nbytes))
            buffer.write(memory)
            on_failure.pop_all()
        return buffer

    @property
    def size(self) -> int:
        """In bytes."""
        return self._size

    @property
    def address(self) -> int:
        """The device pointer, valid until the buffer is closed."""
        with self._use():
            return self._address

    def write(self, data: SupportsArray | bytes | bytearray | memoryview) -> None:
        """Copies bytes, or an array's elements in C order, to the start of the buffer."""
        memory = _host_memory(data)
        with self._use():
            if self._fitting(memory.nbytes):
                cann.copy_to_device(self.device._context, self._address, memory.ctypes.data, memory.nbytes)

    def read(self, dtype: DTypeLike = np.uint8, shape: Sequence[int] | None = None) -> NDArray[Any]:
        """Copies the start of the buffer into a new array; all of the buffer if there is no `shape`."""
        dtype = np.dtype(dtype)
        _check_plain(dtype)
        if shape is None:
            if self._size % dtype.itemsize:
                raise ValueError(f"{self._size} bytes are not a whole number of {dtype} elements")
            shape = (self._size // dtype.itemsize,)
        with self._use():
            size = self._fitting(math.prod(map(operator.index, shape)) * dtype.itemsize)
            array = np.empty(shape, dtype.newbyteorder("="))
            if size:
                cann.copy_to_host(self.device._context, array.ctypes.data, self._address, array.nbytes)
        return array

    def copy_from(self, source: Buffer, stream: Stream | None = None) -> None:
        """Copies all of another buffer of this device to the start of this one. With a stream, only queues the copy."""
        devices = {self.device.id, _expect(source, Buffer).device.id}
        if stream is not None:
            devices.add(_expect(stream, Stream).device.id)
        if len(devices) > 1:
            raise ValueError(f"a copy must stay on one device, but this one involves {sorted(devices)}")
        with self._use(), source._use(), stream._use() if stream else nullcontext():
            if self._fitting(source._size) and source is not self:
                handle = stream._handle if stream else None
                cann.copy_on_device(self.device._context, self._address, source._address, source._size, handle)

    def _fitting(self, size: int) -> int:
        if size > self._size:
            raise ValueError(f"the copy takes {size} bytes, but the buffer has {self._size}")
        return size


class ArgumentDump(Resource):
    """Records the arguments of each distinct aclnn call. The files appear below `folder` when this is closed."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()  # The working directory may change before the files are written.
        with self._opening() as cleanup:
            _need_acl(cleanup)
            cann.start_argument_dump(os.fsencode(self.folder))
            cleanup.callback(cann.stop_argument_dump)

    @property
    def files(self) -> list[Path]:
        """The records in this process's folder, one JSON file each."""
        if not self.closed:
            raise RuntimeError("CANN writes the files when the dump is closed")
        return sorted((self.folder / f"{self._process}_debug").glob("*.json"))


class DumpType(IntEnum):
    """What a dump records."""

    AIC_ERR_BRIEF_DUMP = 1
    AIC_ERR_NORM_DUMP = 2
    AIC_ERR_DETAIL_DUMP = 3
    DATA_DUMP = 4
    OVERFLOW_DUMP = 5


def dump_path(dump_type: DumpType) -> Path | None:
    """The folder of a dump that ACL's configuration has switched on, or None. It is never an ArgumentDump's."""
    path = cann.dump_path(DumpType(dump_type))
    if path is None:
        raise NotImplementedError("this CANN has no acldumpGetPath, which came with 9.0")
    return Path(os.fsdecode(path)) if path else None


def device_count() -> int:
    """How many devices there are."""
    with ExitStack() as cleanup:
        _need_acl(cleanup)
        return cann.device_count()


def soc_version() -> str:
    """The name of this machine's chip, as `Graph.compile` takes it."""
    with ExitStack() as cleanup:
        _need_acl(cleanup)
        return cann.soc_version()


_until_exit: list[Runtime] = []


def _join_acl(cleanup: ExitStack, config: bytes | None) -> bool:
    """Keeps ACL initialised until `cleanup` runs, and tells whether this call initialised it."""
    cleanup.enter_context(ACL)
    with ACL.starting() as first:
        if not first:
            return False
        initialized_here = cann.initialize_acl(config)
        ACL.cleanup.callback(cann.finalize_acl, initialized_here)
        return initialized_here


def _need_acl(cleanup: ExitStack) -> None:
    """CANN 8.1 allows one aclInit in a process, so an ACL that nobody asked for by name stays until exit."""
    if _join_acl(cleanup, None):
        _until_exit.append(Runtime())


def _host_memory(data: SupportsArray | bytes | bytearray | memoryview) -> NDArray[Any]:
    if isinstance(data, (bytes, bytearray, memoryview)):
        data = np.asarray(memoryview(data))
    elif not hasattr(data, "__array__"):
        raise TypeError(f"expected an array or bytes, not {type(data).__name__}")
    array = np.asarray(data)
    _check_plain(array.dtype)
    return plain_memory(array)


def _check_plain(dtype: np.dtype[Any]) -> None:
    if dtype.hasobject or dtype.itemsize == 0:
        raise TypeError(f"device memory cannot hold elements of type {dtype}")


def _expect(value: _T, expected: type[_T]) -> _T:
    if not isinstance(value, expected):
        raise TypeError(f"expected a {expected.__name__}, not {type(value).__name__}")
    return value
