"""Graphs as ONNX models and files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import numpy as np
import onnx

from esgen.cpu.lowering import Op
from esgen.cpu.model import Model, add_external_initializer, add_initializer
from esgen.cpu.plan import check_input, plan_graph
from esgen.cpu.values import NodeError, TensorType, Value
from esgen.cpu.variables import Declaration, with_updates_as_in_ge
from esgen.graph.enums import Format
from esgen.graph.files import save_model
from esgen.graph.graph import Graph
from gen_esb.console import collector_paused

_Shapes = Mapping[str, Sequence[int | None]]

EMBEDDED_BYTES = 1 << 30  # Protobuf cannot save more than 2 GiB.
_WEIGHT_FOLDER = "onnx_weight"


def to_onnx(graph: Graph, *, input_shapes: _Shapes | None = None) -> onnx.ModelProto:
    """A runnable model that holds its weights.

    `input_shapes` gives shapes by input name where the graph leaves them open; -1 or None is any size. The outputs
    are `output_0`, `output_1` and so on. A variable `v` is a further input `v`, and an output `v.new` if it changes.
    """
    return _with_weights(_model(graph, input_shapes or {}))


def save_onnx(graph: Graph, path: str | os.PathLike[str], *, input_shapes: _Shapes | None = None) -> None:
    """Saves the model that `to_onnx` gives. If its weights exceed 1 GiB, they go to `onnx_weight/` beside it."""
    model = _model(graph, input_shapes or {})
    if sum(array.nbytes for array in model.weights.values()) <= EMBEDDED_BYTES:
        save_model(path, _WEIGHT_FOLDER, [], lambda _: _with_weights(model).SerializeToString())
    else:
        weights = [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data for array in model.weights.values()]
        save_model(path, _WEIGHT_FOLDER, weights, lambda files: _with_weights_in(files, model).SerializeToString())


def _with_weights_in(locations: list[str], model: Model) -> onnx.ModelProto:
    for (value, array), location in zip(model.weights.items(), locations, strict=True):
        add_external_initializer(model.proto.graph, value.name, array, location=location, length=array.nbytes)
    return model.proto


@collector_paused()
def _model(graph: Graph, input_shapes: _Shapes) -> Model:
    plan = plan_graph(with_updates_as_in_ge(graph))
    names = [step.origin.name for step in plan.inputs]
    if unknown := input_shapes.keys() - set(names):
        raise ValueError(f"graph {graph.name!r} has no input {min(unknown)!r}; its inputs are {names}")
    types = []
    for name, step in zip(names, plan.inputs, strict=True):
        declared = step.form.declared.filled()
        shape = input_shapes.get(name, declared.shape)
        types.append(TensorType(declared.dtype, tuple(None if n is None or n < 0 else int(n) for n in shape)))
    variables: dict[str, Value] = {}

    def initial(variable: Declaration, needed: bool) -> Value | None:
        if needed and variable.name not in variables:
            variables[variable.name] = op.placeholder(variable.type.filled())
        return variables.get(variable.name)

    op = Op(initial)
    arguments = list(map(op.placeholder, types))
    try:
        for step, kind in zip(plan.inputs, types, strict=True):
            check_input(step, kind, Format.FORMAT_ND)
        results = op.lower_plan(plan, [(value, Format.FORMAT_ND) for value in arguments])
    except NodeError as error:
        scalars = [
            name
            for name, step in zip(names, plan.inputs, strict=True)
            if step.form.declared.shape is None and name not in input_shapes
        ]
        hint = f"; the inputs {scalars} have no shape, so they count as scalars" if scalars else ""
        raise NodeError(error.origin, error.cause + hint) from error.__cause__

    inputs = [*zip(names, arguments, strict=True), *variables.items()]
    outputs = [(f"output_{index}", op.emit("Identity", value)) for index, value in enumerate(results)]
    outputs += [(f"{name}.new", op.emit("Identity", value)) for name, value in op.variables.written.items()]
    if not outputs:
        raise ValueError(f"graph {graph.name!r} has no outputs, and an ONNX model needs one")
    taken = {""}
    for name, value in inputs + outputs:
        value.name = name.replace("#", "_")  # All inner names have a "#".
        while value.name in taken:
            value.name += "_"
        taken.add(value.name)
    return Model(graph.name or "graph", [value for _, value in inputs], [value for _, value in outputs])


def _with_weights(model: Model) -> onnx.ModelProto:
    for value, array in model.weights.items():
        add_initializer(model.proto.graph, value.name, array)
    return model.proto
