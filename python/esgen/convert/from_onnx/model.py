"""Imports a whole model: its inputs, its nodes and its outputs."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import esgen.cpu.dependencies

# isort: split
import numpy as np
import onnx

import esgen.convert.from_onnx.ops  # noqa: F401  It fills the table of importers.
from esgen import _core
from esgen.convert.from_onnx import reading
from esgen.convert.from_onnx.findings import ImportedGraph, ParserFinding
from esgen.convert.from_onnx.opaque import add_opaque
from esgen.convert.from_onnx.reading import DamagedModelError, domain_name, text
from esgen.convert.from_onnx.scope import Model, Scope, opsets_of
from esgen.convert.from_onnx.table import Value
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import Format
from esgen.graph.errors import GraphError
from esgen.graph.graph import Graph
from esgen.graph.scopes import for_cann
from gen_esb.console import collector_paused

_Shapes = Mapping[str, Sequence[int | None]]


def from_onnx(model: str | os.PathLike[str] | bytes | onnx.ModelProto, input_shapes: _Shapes | None = None) -> Graph:
    """The graph of an ONNX model, with its weights. `input_shapes` sets shapes by input name; -1 or None is open.

    A node that cannot be imported becomes opaque, and `check` says why. A damaged model raises GraphError.
    """
    path = None if isinstance(model, bytes | onnx.ModelProto) else Path(os.fsdecode(model))
    try:
        if not isinstance(model, onnx.ModelProto):
            model = reading.parse(model if isinstance(model, bytes) else Path(os.fsdecode(model)))
        with collector_paused(), for_cann(False), np.errstate(all="ignore"):
            return _imported(model, path, input_shapes or {})
    except DamagedModelError as error:
        raise GraphError(f"cannot import {path or 'the ONNX model'}: {error}") from None


def _imported(model: onnx.ModelProto, path: Path | None, input_shapes: _Shapes) -> ImportedGraph:
    if not model.graph.output:
        raise DamagedModelError("it is not an ONNX model, or its graph has no outputs")
    opsets = opsets_of(model.opset_import)
    if "" not in opsets and model.ir_version > 2 and any(not domain_name(node.domain) for node in model.graph.node):
        raise DamagedModelError("it does not state its opset, so it may be truncated")
    functions = {(domain_name(each.domain), text(each.name), each.overload): each for each in model.functions}
    reading.check_size(model.graph, functions)
    builder = GraphBuilder(text(model.graph.name))
    inputs = _add_inputs(builder, model.graph, input_shapes)
    scope = Scope(Model(path, functions), builder, opsets, dict(inputs))
    values = zip(model.graph.output, scope.import_graph(model.graph), strict=True)
    outputs = [_output_tensor(builder, scope.unique(text(stated.name)), value) for stated, value in values]
    connected = _connected_names(model.graph, inputs)
    for stated, tensor in zip(model.graph.output, outputs, strict=True):
        builder.set_tensor_attr_string(tensor, "_origin_output_tensor_name", text(stated.name))
        if stated.name not in connected and tensor.node.type != "Const":
            message = "atc's parser drops an output that depends on no input; the converted .air avoids this"
            scope.model.findings.append(ParserFinding(builder.name, tensor.name, message))
    graph = ImportedGraph.__new__(ImportedGraph)
    builder._graph().checks = False  # An attribute that was set after a call may make it wrong. `check` lists that.
    graph._native = graph._root = builder.build_and_reset(outputs)._native
    _core.write_defaults(graph._native)  # As atc's parser does, so that a pass can read them at every stage.
    graph._native.checks = True
    graph.parser_findings = scope.model.findings
    return graph


def _add_inputs(builder: GraphBuilder, graph: onnx.GraphProto, input_shapes: _Shapes) -> dict[str, Value]:
    """An input that has an initializer is a constant, as it is for `atc`."""
    initialized = {each.name for each in graph.initializer}
    stated = [each for each in graph.input if each.name not in initialized]
    names = [text(each.name) for each in stated]
    if len(set(names)) < len(names) or not all(names):
        raise DamagedModelError(f"its inputs need names that differ, but have {names}")
    for name in sorted(input_shapes.keys() - set(names)):
        raise GraphError(f"the model has the inputs {names}, but no {name!r}")
    inputs: dict[str, Value] = {}
    for index, (name, each) in enumerate(zip(names, stated, strict=True)):
        data_type, shape, _ = reading.stated_info(each.type)
        if name in input_shapes:
            given = tuple(-1 if size is None else size for size in input_shapes[name])
            if shape is not None and len(given) != len(shape):
                raise GraphError(f"input {name!r} has the shape {list(shape)}, so {list(given)} has the wrong rank")
            shape = given
        if data_type is None:
            raise DamagedModelError(f"its input {name!r} has no data type")
        layout = Format.FORMAT_NCHW if shape is not None and len(shape) == 4 else Format.FORMAT_ND
        sizes = (-2,) if shape is None else shape
        inputs[each.name] = builder.create_input(index, name=name, data_type=data_type, format=layout, shape=sizes)
    return inputs


def _output_tensor(builder: GraphBuilder, name: str, value: Value) -> TensorHolder:
    if isinstance(value, TensorHolder):
        return value
    cause = NotImplementedError("a sequence is not supported as an output of the graph")
    return add_opaque(builder, "ai.onnx::Sequence", name, value, cause)[0]


def _connected_names(graph: onnx.GraphProto, inputs: Mapping[str, Value]) -> set[str]:
    """The values that `atc`'s parser keeps: it follows edges from the inputs, in both directions."""
    groups = [{*reading.names_read(node), *filter(None, node.output)} for node in graph.node]
    touching = defaultdict(list)
    for group in groups:
        for name in group:
            touching[name].append(group)
    connected, waiting = set(inputs), list(inputs)
    while waiting:
        for group in touching[waiting.pop()]:
            waiting += group - connected
            connected |= group
            group.clear()
    return connected
