"""Branches and loops. GE's subgraphs cannot read outer tensors, so those become further inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from onnx import GraphProto

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import INT64, int32
from esgen.convert.from_onnx.operands import Ints, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import END, concat, flat, moved, reshaped, scalar, size, sizes, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, Results, Value, importer
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import DataType

_Tensors = Sequence[TensorHolder]
_Body = Callable[..., _Tensors]


def _tensors(values: Sequence[Value]) -> list[TensorHolder]:
    tensors = [value for value in values if isinstance(value, TensorHolder)]
    require(len(tensors) == len(values), "with tensors, not sequences, going into and out of its subgraphs")
    return tensors


def _input(builder: GraphBuilder, index: int, element: DataType | None = None, shape: Ints = ()) -> TensorHolder:
    name = f"{builder.name}/input_{index}"
    return builder.create_input(index, name=name, data_type=element, shape=None if element is None else shape)


def _inputs_like(builder: GraphBuilder, tensors: _Tensors, changing: range = range(0)) -> list[TensorHolder]:
    """The sizes of the `changing` ones are left open."""
    inputs = []
    for index, tensor in enumerate(tensors):
        shape = (-2,) if tensor.shape is None else (-1,) * len(tensor.shape) if index in changing else tensor.shape
        inputs.append(_input(builder, index, tensor.data_type, shape))
    return inputs


def _captured(node: OnnxNode, captures: dict[str, Value], inputs: _Tensors) -> dict[str, Value]:
    for inner, outer in zip(inputs, _tensors(list(captures.values())), strict=True):
        node.mark_captured(inner, outer)
    return dict(zip(captures, inputs, strict=True))


@importer("If")
def if_(node: OnnxNode, condition: TensorHolder, *, then_branch: GraphProto, else_branch: GraphProto) -> Results:
    node.parser_differs("a condition with axes always holds", condition.shape)
    captures = node.captures()
    outer, branches = _tensors(list(captures.values())), []
    for port, graph in {"then_branch": then_branch, "else_branch": else_branch}.items():
        builder = node.subgraph_builder(port)
        values = _captured(node, captures, _inputs_like(builder, outer))
        branches.append(builder.build_and_reset(_tensors(node.import_subgraph(graph, builder, values))))
    return tuple(ops.If(scalar(condition), outer, node.output_count, *branches))


def _repeated(
    node: OnnxNode,
    body: GraphProto,
    limit: TensorHolder,
    goes_on: TensorHolder,
    states: _Tensors,
    fixed_inputs: _Tensors,
    step: Callable[[_Body, TensorHolder, TensorHolder, _Tensors, _Tensors], _Tensors],
    *,
    states_change_shape: bool,
) -> tuple[list[TensorHolder], list[TensorHolder]]:
    """A While node. It returns the last states, and the further outputs of all rounds, stacked.

    `step(run, round, goes_on, states, fixed_inputs)` gives the next `goes_on`, the next states and the further
    outputs, where `run(*inputs)` adds the nodes of `body`.
    """
    captures = node.captures()
    unchanged = [limit, *fixed_inputs, *_tensors(list(captures.values()))]
    first = [node.const(0, INT64), scalar(goes_on), *states, *unchanged]
    changing = range(2, 2 + len(states) * states_change_shape)
    builder = node.subgraph_builder("body")
    number, condition, *rest = _inputs_like(builder, first, changing)
    inner_states, inner_unchanged = rest[: len(states)], rest[len(states) :]
    values = _captured(node, captures, inner_unchanged[1 + len(fixed_inputs) :])

    def run(*inputs: TensorHolder) -> list[TensorHolder]:
        named = dict(zip((each.name for each in body.input), inputs, strict=True))
        return _tensors(node.import_subgraph(body, builder, values | named))

    condition, *results = step(run, number, condition, inner_states, inner_unchanged[1 : 1 + len(fixed_inputs)])
    outputs = [number + 1, scalar(condition), *results[: len(states)], *inner_unchanged]
    # The shape of a further output may show only while running. So the loop carries its elements flat, and its shape.
    for piece in results[len(states) :]:
        element, shape = type_of(piece), [max(length, 0) for length in shape_of(piece)]
        elements = _input(builder, len(first), element, [-1])
        _input(builder, len(first) + 1, INT64, [len(shape)])
        first += [node.const([], element), node.const(shape, INT64)]
        outputs += [concat([elements, flat(piece)], 0), sizes(piece)]

    tester = node.subgraph_builder("cond")
    tested = [_input(tester, index) for index in range(len(first))]
    cond = tester.build_and_reset([ops.LogicalAnd(tested[1], tested[0] < tested[2 + len(states)])])
    last = ops.While(first, len(first), cond, builder.build_and_reset(outputs))
    collected = last[2 + len(states) + len(unchanged) :]
    rounds = [unsqueezed(last[0], [0])] if collected else []
    pairs = zip(collected[::2], collected[1::2], strict=True)
    return last[2 : 2 + len(states)], [reshaped(elements, concat([*rounds, shape], 0)) for elements, shape in pairs]


@importer("Loop")
def loop(
    node: OnnxNode,
    limit: TensorHolder | None = None,
    condition: TensorHolder | None = None,
    *states: TensorHolder,
    body: GraphProto,
) -> Results:
    def step(run: _Body, number: TensorHolder, goes_on: TensorHolder, now: _Tensors, _: _Tensors) -> _Tensors:
        again, *results = run(number, goes_on, *now)
        return [goes_on if condition is None else again, *results]

    limit = node.const(END, INT64) if limit is None else scalar(limit)
    goes_on = node.const(True) if condition is None else condition
    last, stacked = _repeated(node, body, limit, goes_on, states, [], step, states_change_shape=True)
    return *last, *stacked


@importer("Scan")
def scan(
    node: OnnxNode,
    *inputs: TensorHolder,
    body: GraphProto,
    num_scan_inputs: int,
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
) -> Results:
    require(node.opset >= 9, "from opset 9 on")

    def flipped(x: TensorHolder, directions: Ints, index: int) -> TensorHolder:
        return ops.ReverseV2(x, int32([0])) if directions and directions[index] else x

    def step(run: _Body, number: TensorHolder, goes_on: TensorHolder, now: _Tensors, scanned: _Tensors) -> _Tensors:
        return [goes_on, *run(*now, *(ops.GatherV2(each, number, int32(0)) for each in scanned))]

    scanned = [
        flipped(moved(x, scan_input_axes[index], 0) if scan_input_axes else x, scan_input_directions, index)
        for index, x in enumerate(inputs[-num_scan_inputs:])
    ]
    states = inputs[:-num_scan_inputs]
    last, stacked = _repeated(
        node, body, size(scanned[0], 0), node.const(True), states, scanned, step, states_change_shape=False
    )
    stacked = [flipped(y, scan_output_directions, index) for index, y in enumerate(stacked)]
    return *last, *(moved(y, 0, scan_output_axes[index]) if scan_output_axes else y for index, y in enumerate(stacked))
