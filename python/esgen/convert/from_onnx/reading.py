"""Reads an ONNX file: its tensors, with their external data, its types, and the order of its nodes."""

from __future__ import annotations

import graphlib
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import AttributeProto, GraphProto, NodeProto, TensorProto, numpy_helper

from esgen import _core
from esgen.convert.from_onnx.datatypes import OTHER_TYPE, data_type
from esgen.graph.enums import DataType, Format
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_info import TensorInfo

FunctionKey = tuple[str, str, str]  # The domain, the name and the overload.

MAX_DEPTH = 32
MAX_NODES = 1_000_000


class DamagedModelError(Exception):
    """A fault of the file that stops the whole import. It is no ValueError, which makes only one node opaque."""


def parse(source: Path | bytes) -> onnx.ModelProto:
    if (len(source) if isinstance(source, bytes) else source.stat().st_size) >= 2**31:
        raise DamagedModelError("an ONNX file cannot have 2 GiB or more; save it with external data")
    data = source if isinstance(source, bytes) else source.read_bytes()
    if data.startswith(b"version https://git-lfs"):
        raise DamagedModelError("it is a Git LFS pointer, not the model; `git lfs pull` downloads that")
    try:
        return onnx.load_model_from_string(data)
    except (DecodeError, UnicodeDecodeError):
        raise DamagedModelError("it is not an ONNX model, or it is truncated or damaged") from None


def text(name: str | bytes) -> str:
    """A string of the file. Protobuf gives bytes for one that is not UTF-8, and GE's names end at a NUL."""
    return (name if isinstance(name, str) else name.decode(errors="backslashreplace")).replace("\0", "\\0")


def domain_name(domain: str) -> str:
    """The standard domain has two spellings. ONNX's schemas use the empty one."""
    return "" if domain == "ai.onnx" else text(domain)


def callee(node: NodeProto) -> FunctionKey:
    return domain_name(node.domain), text(node.op_type), node.overload


def check_size(graph: GraphProto, functions: Mapping[FunctionKey, onnx.FunctionProto]) -> None:
    """Refuses a model that inlining would make too large or too deep, before any work is spent on it."""

    @cache
    def inlined(key: FunctionKey, depth: int) -> int:
        return count(functions[key].node, depth) if key in functions else 0

    def count(nodes: Sequence[NodeProto], depth: int) -> int:
        if depth > MAX_DEPTH:
            raise DamagedModelError(f"its functions and subgraphs are recursive, or nested more than {MAX_DEPTH} deep")
        in_subgraphs = sum(count(inner.node, depth + 1) for node in nodes for inner in _subgraphs(node))
        return len(nodes) + in_subgraphs + sum(inlined(callee(node), depth + 1) for node in nodes)

    if count(graph.node, 0) > MAX_NODES:
        raise DamagedModelError(f"with its functions inlined, it has more than {MAX_NODES:,} nodes")


def stated_info(stated: onnx.TypeProto | None) -> TensorInfo:
    """The type and shape that the file states for a value."""
    if stated is None or stated.WhichOneof("value") is None:
        return TensorInfo()
    if not stated.HasField("tensor_type"):
        return TensorInfo(OTHER_TYPE)
    tensor = stated.tensor_type
    sizes = tuple(max(size.dim_value, -1) if size.HasField("dim_value") else -1 for size in tensor.shape.dim)
    try:
        element = data_type(tensor.elem_type) if tensor.elem_type else None
    except NotImplementedError:
        element = OTHER_TYPE
    return TensorInfo(element, sizes if tensor.HasField("shape") else None)


def read_tensor(proto: TensorProto | onnx.SparseTensorProto, model_path: Path | None) -> Tensor:
    """A copy of the tensor. External data is read straight into it."""
    if isinstance(proto, onnx.SparseTensorProto):
        raise NotImplementedError("sparse tensors are not supported")
    element, shape = data_type(proto.data_type), list(proto.dims)
    try:
        if proto.data_location == TensorProto.EXTERNAL:
            return _external_tensor(proto, element, model_path)
        if proto.HasField("raw_data"):
            return Tensor(proto.raw_data, data_type=element, shape=shape)
        _core.byte_size(element, shape)  # Refuses a negative size, which NumPy would work out.
        return Tensor(numpy_helper.to_array(proto))
    except (ValueError, OverflowError, OSError) as error:
        raise DamagedModelError(f"tensor {text(proto.name)!r}: {error}") from None


def _external_tensor(proto: TensorProto, element: DataType, model_path: Path | None) -> Tensor:
    entries = {entry.key: text(entry.value) for entry in proto.external_data}
    location = entries.get("location", "")
    if model_path is None:
        raise ValueError(f"its data is in {location!r}; import the model by its path, so that this file can be found")
    path = Path(os.path.realpath(model_path.parent / location))
    # Hugging Face's cache links both the model and its data into one other folder.
    if not any(path.is_relative_to(folder) for folder in (model_path.parent.resolve(), model_path.resolve().parent)):
        raise ValueError(f"its data file {location!r} is outside the model's folder")
    if not path.is_file():
        raise ValueError(f"its data file {location!r} is missing; it belongs beside the model")
    size, offset = _core.byte_size(element, proto.dims[:]), int(entries.get("offset", 0))
    if offset < 0 or int(entries.get("length", size)) != size:
        raise ValueError(f"its shape needs {size} bytes, but it has the length {entries.get('length')} at {offset}")
    if path.stat().st_size < offset + size:
        raise ValueError(f"{location!r} is truncated: it has {path.stat().st_size} bytes, and needs {offset + size}")
    native = _core.Tensor.allocate(element, Format.FORMAT_ND, proto.dims[:])
    with path.open("rb") as file:
        file.seek(offset)
        if size and file.readinto(memoryview(native)) != size:
            raise ValueError(f"{location!r} changed while it was read")
    return Tensor._wrap(native)


def read_initializers(graph: GraphProto, model_path: Path | None) -> dict[str, Tensor | NotImplementedError]:
    """Each initializer, or the reason why GE cannot hold it."""
    tensors: dict[str, Tensor | NotImplementedError] = {}
    # Protobuf copies a tensor's bytes to hand them over. With the largest first, that does not add to the peak memory.
    for proto in [*sorted(graph.initializer, key=lambda each: -math.prod(each.dims)), *graph.sparse_initializer]:
        name = proto.name if isinstance(proto, TensorProto) else proto.values.name
        try:
            tensors[name] = read_tensor(proto, model_path)
        except NotImplementedError as cause:
            tensors[name] = cause
    return tensors


def captured_names(node: NodeProto) -> set[str]:
    """The values that the node's subgraphs read from outside."""
    names: set[str] = set()
    for graph in _subgraphs(node):
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        read = {each.name for each in graph.output}.union(*map(names_read, graph.node))
        names |= read - own
    return names


def names_read(node: NodeProto) -> set[str]:
    return {*node.input, *captured_names(node)} - {""}


def _subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        if attribute.type == AttributeProto.GRAPH:
            yield attribute.g
        yield from attribute.graphs


def producers_first(nodes: Sequence[NodeProto], reads: Sequence[set[str]]) -> Sequence[int]:
    """The positions of the nodes in an order that can be imported. It is the file's order, if that is possible."""
    producers: dict[str, int] = {}
    for position, node in enumerate(nodes):
        for name in filter(None, node.output):
            if name in producers:
                raise DamagedModelError(f"two nodes give the value {text(name)!r}")
            producers[name] = position
    sources = [sorted({producers[name] for name in names if name in producers}) for names in reads]
    if all(not each or each[-1] < position for position, each in enumerate(sources)):
        return range(len(nodes))
    try:
        return list(graphlib.TopologicalSorter(dict(enumerate(sources))).static_order())
    except graphlib.CycleError as error:
        cycle = [repr(text(nodes[position].name or nodes[position].op_type)) for position in error.args[1]]
        raise DamagedModelError(f"these nodes form a cycle: {' -> '.join(cycle[:20])}") from None
