"""The NPU behind a Session: a GE session that is handed .air bytes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from esgen.graph.arrays import data_type_of, numpy_dtype
from esgen.graph.enums import DataType, Format, decode_data_type, decode_format
from esgen.graph.errors import GraphError
from esgen.graph.files import require_values
from esgen.graph.tensor import Tensor
from esgen.npu.extension import cann
from esgen.npu.lifetimes import ACL, GE, Resource

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from esgen.graph.graph import Graph
    from esgen.session import Array

_DEFAULTS = {"ge.exec.deviceId": "0", "ge.graphRunMode": "0"}
# With any of these, GE's options say which shapes a graph takes, and GE checks them.
_SHAPE_OPTIONS = ("ge.dynamicDims", "ge.exec.dataInputsShapeRange")
_UNKNOWN_RANK = (-2,)
_RUNNING = Lock()  # GE runs one graph at a time in a process, and refuses a second instead of waiting.


class _Kind(NamedTuple):
    data_type: DataType
    format: Format
    shape: tuple[int, ...]

    def __str__(self) -> str:
        data_type, format = (getattr(value, "name", value) for value in (self.data_type, self.format))
        return f"{data_type} {list(self.shape)}" + ("" if self.format == Format.FORMAT_ND else f" in {format}")


class NpuDevice(Resource):
    """GE runs from the first of these to the last, unless something else in the process had started it."""

    def __init__(self, options: dict[str, str]) -> None:
        self._options = options = _DEFAULTS | options
        device = options.setdefault("ge.session_device_id", options["ge.exec.deviceId"])
        if not (device.isascii() and device.isdecimal() and int(device) < 2**31):  # GE would pick another device.
            raise ValueError(f"the device id must be a number from 0 up, not {device!r}")
        self._graphs: dict[int, tuple[int, _Signature]] = {}
        self._ge_ids = count()  # Not the caller's, since GE reserves the largest.
        self._lock = Lock()
        with self._opening() as cleanup:
            cleanup.enter_context(ACL)  # GE needs no aclInit, but does not survive aclFinalize.
            cleanup.enter_context(GE)
            with GE.starting() as first:
                if first and cann.initialize_engine(options):
                    GE.cleanup.callback(cann.finalize_engine)
            self._session = cann.open_session(options)
            cleanup.callback(cann.close_session, self._session)

    def add_graph(self, graph_id: int, graph: Graph, options: dict[str, str]) -> None:
        require_values(graph)
        signature = _Signature(graph, self._options | options)
        options = signature.options | options
        with self._use(), self._lock:
            ge_id = next(self._ge_ids)
            try:
                air = graph.to_bytes()
            except GraphError:
                self._add_large_graph(ge_id, graph, options)
            else:
                cann.add_graph(self._session, ge_id, air, options)
            self._graphs[graph_id] = ge_id, signature

    def _add_large_graph(self, ge_id: int, graph: Graph, options: dict[str, str]) -> None:
        """Above 2 GiB the constants need files of their own, which GE reads while loading."""
        with TemporaryDirectory(prefix="esgen-") as folder:
            path = Path(folder, "graph.air")
            graph.save_to_air(path)
            cann.add_graph_file(self._session, ge_id, os.fsencode(path), options)

    def run_graph(self, graph_id: int, inputs: Sequence[Array]) -> list[Array]:
        given = list(map(_from_array, inputs))
        with self._use(), self._lock:
            ge_id, signature = self._graphs[graph_id]
            kinds = signature.accept([kind for kind, _ in given])
            tensors = [(*kind, data.ctypes.data, data.nbytes) for kind, (_, data) in zip(kinds, given, strict=True)]
            with _RUNNING:
                outputs = cann.run_graph(self._session, ge_id, tensors)
        return [_to_array(*output) for output in outputs]

    def remove_graph(self, graph_id: int) -> None:
        with self._use(), self._lock:
            ge_id, _ = self._graphs.pop(graph_id)
            cann.remove_graph(self._session, ge_id)


class _Signature:
    """The inputs that a graph takes. GE compiles it for the first that it sees, and reads later ones as if they
    were of that kind too: it refuses nothing but too few bytes. An input declared with unknown sizes stays as declared.
    """

    def __init__(self, graph: Graph, options: dict[str, str]) -> None:
        self._names = [node.name for node in graph.inputs]
        descs = [node.get_output_desc(0) for node in graph.inputs]
        self._formats = [desc.format for desc in descs]
        self._ge_checks_shapes = any(map(options.get, _SHAPE_OPTIONS))
        keeps_unknown = self._ge_checks_shapes or options.get("ge.jit_compile") != "1"
        self._kinds: list[_Kind | None] = [
            _Kind(desc.data_type, desc.format, tuple(desc.shape))
            if keeps_unknown and desc.shape.is_unknown_shape()
            else None
            for desc in descs
        ]
        self._declared = [kind is not None for kind in self._kinds]
        # On some chips GE's default is 1, which replaces unknown sizes with those of the first run.
        self.options = {"ge.jit_compile": options.get("ge.jit_compile", "2")} if any(self._declared) else {}

    def accept(self, offered: list[_Kind]) -> list[_Kind]:
        """The inputs as GE must be told of them. It puts what it is told in the place of what the graph declares."""
        given = list(map(_with_declared_format, self._names, offered, self._formats))
        for name, declared, expected, kind in zip(self._names, self._declared, self._kinds, given, strict=True):
            if expected is None or self._fits(kind, expected):
                continue
            if declared:
                raise ValueError(f"input {name!r} is {kind}, but is declared as {expected}")
            advice = "add the graph again, or declare the sizes that vary as -1"
            raise ValueError(f"input {name!r} is {kind}, but the first run compiled the graph for {expected}: {advice}")
        self._kinds = [expected or kind for expected, kind in zip(self._kinds, given, strict=True)]
        return given

    def _fits(self, kind: _Kind, expected: _Kind) -> bool:
        if (kind.data_type, kind.format) != (expected.data_type, expected.format):
            return False
        if self._ge_checks_shapes or expected.shape == _UNKNOWN_RANK:
            return True
        sizes = zip(kind.shape, expected.shape, strict=False)
        return len(kind.shape) == len(expected.shape) and all(wanted in (size, -1) for size, wanted in sizes)


def _with_declared_format(name: str, kind: _Kind, declared: Format) -> _Kind:
    """An array has no format of its own."""
    if kind.format == Format.FORMAT_ND:
        return kind._replace(format=declared)
    if declared not in (Format.FORMAT_ND, kind.format):
        raise ValueError(f"input {name!r} is {kind}, but is declared as {kind._replace(format=declared)}")
    return kind


def _from_array(value: Array) -> tuple[_Kind, NDArray[Any]]:
    if not isinstance(value, Tensor) and data_type_of(value.dtype) == DataType.DT_INT4:
        value = Tensor(value)  # It packs two elements into a byte, as GE does.
    if isinstance(value, Tensor):
        return _Kind(value.data_type, value.format, tuple(value.shape)), np.frombuffer(value.raw, np.uint8)
    return _Kind(data_type_of(value.dtype), Format.FORMAT_ND, value.shape), plain_memory(value)


def plain_memory(array: NDArray[Any]) -> NDArray[Any]:
    """The elements without gaps, in C order and in this machine's byte order."""
    return np.require(array, array.dtype.newbyteorder("="), ["C", "E"])


def _to_array(type_number: int, format_number: int, shape: list[int], data: bytearray) -> Array:
    """A Tensor where an array would lose the format, or cannot hold the type."""
    data_type, format = decode_data_type(type_number), decode_format(format_number)
    if format == Format.FORMAT_ND and data_type != DataType.DT_INT4:
        with suppress(TypeError):
            return np.frombuffer(data, numpy_dtype(data_type)).reshape(shape)
    return Tensor(data, data_type=data_type, format=format, shape=shape)
