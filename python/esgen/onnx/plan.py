"""Reads a graph into ordered steps, and refuses what is not covered whatever the shapes."""

from __future__ import annotations

import heapq
import inspect
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from esgen.graph.enums import Format, PortKind
from esgen.graph.graph import Endpoint, Graph, InputSlot, Node
from esgen.graph.tensor_desc import TensorDesc
from esgen.onnx.emitter import MAX_NESTING
from esgen.onnx.table import LOWERINGS, Lowering
from esgen.onnx.values import NodeError, Origin, TensorType, check_format, covered_dtype, located
from esgen.prototypes import Prototype, find_prototype

UNDECLARED = TensorType(np.dtype(np.float32), ())  # What the builder gives an input or variable by default.

Source = tuple["Step", int]


@dataclass(eq=False, slots=True)
class Step:
    origin: Origin
    lowering: Lowering | None = None  # None for an input.
    operands: list[Source | list[Source] | None] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    subgraphs: list[Plan] = field(default_factory=list)
    input_formats: list[Format] = field(default_factory=list)
    output_formats: list[Format] = field(default_factory=list)
    declared: TensorType = UNDECLARED  # Of an input or a variable. No shape was declared if it is a scalar's.


@dataclass(eq=False, slots=True)
class Plan:
    name: str
    inputs: list[Step]
    input_indexes: list[int]  # A subgraph need not take all that it is offered.
    steps: list[Step]
    outputs: list[Source]
    variables: dict[str, None]  # The names, subgraphs' included.


def plan_graph(graph: Graph, depth: int = 0) -> Plan:
    """The plan is a snapshot: it shares constants' bytes with the graph, and nothing else."""
    inputs, outputs = graph.inputs, graph.outputs
    slots = {node: node.inputs for node in graph.nodes}
    steps: dict[Node, Step] = {}
    for node in inputs:
        steps[node] = step = Step(Origin(node.name, node.type, graph.name))
        with located(step.origin):
            if node.type == "AippData":
                raise ValueError("image preprocessing is not covered")
            _read_descriptors(node, step, declared=True)

    prototype_of = cache(find_prototype)
    ordered = []
    variables: dict[str, None] = {}
    for node in _execution_order(graph, slots, outputs):
        if node in steps or node.type == "NetOutput":
            continue
        steps[node] = step = Step(Origin(node.name, node.type, graph.name))
        with located(step.origin):
            _bind(node, slots[node], step, steps, prototype_of(node.type))
            if node.subgraphs and depth == MAX_NESTING:
                raise ValueError(f"subgraphs nest deeper than the limit of {MAX_NESTING}")
        step.subgraphs = [plan_graph(subgraph, depth + 1) for subgraph in node.subgraphs]
        if node.type == "Variable":
            variables[node.name] = None
        for subgraph in step.subgraphs:
            variables |= subgraph.variables
        ordered.append(step)

    return Plan(
        graph.name,
        [steps[node] for node in inputs],
        [node.attrs.get("index", position) for position, node in enumerate(inputs)],
        ordered,
        [(steps[node], index) for node, index in outputs if index >= 0],
        variables,
    )


def _execution_order(graph: Graph, slots: dict[Node, list[InputSlot]], outputs: list[Endpoint]) -> list[Node]:
    """The nodes that GE would keep, each after those that it depends on, and otherwise in the graph's order."""
    nodes = list(slots)
    position = {node: index for index, node in enumerate(nodes)}
    before = [
        [position[slot.source.node] for slot in slots[node] if slot.source]
        + [position[control] for control in node.control_inputs]
        for node in nodes
    ]
    used = {index for indexes in before for index in indexes}
    pending = [position[endpoint.node] for endpoint in outputs] + [
        index
        for index, node in enumerate(nodes)
        if index not in used and (not outputs or node.type == "NetOutput" or _updates_variable(node))
    ]
    after: dict[int, list[int]] = {}
    kept = set(pending)
    pending = list(kept)
    while pending:
        index = pending.pop()
        for earlier in before[index]:
            after.setdefault(earlier, []).append(index)
            if earlier not in kept:
                kept.add(earlier)
                pending.append(earlier)

    waiting = {index: len(before[index]) for index in kept}
    ready = sorted(index for index in kept if not before[index])
    order = []
    while ready:
        index = heapq.heappop(ready)
        order.append(nodes[index])
        for later in after.get(index, ()):
            waiting[later] -= 1
            if not waiting[later]:
                heapq.heappush(ready, later)
    if len(order) < len(kept):
        stuck = nodes[min(index for index in kept if waiting[index])]
        raise NodeError(Origin(stuck.name, stuck.type, graph.name), "it depends on a cycle of edges")
    return order


def _updates_variable(node: Node) -> bool:
    """GE's rule: an output named like an input is that input, changed in place."""
    return bool({slot.name for slot in node.inputs} & {slot.name for slot in node.outputs})


def _bind(node: Node, slots: list[InputSlot], step: Step, steps: dict[Node, Step], prototype: Prototype | None) -> None:
    step.lowering = lowering = LOWERINGS.get(node.type)
    if lowering is None:
        raise ValueError("the operator is not covered; esgen.onnx.lowering can add it")
    _read_descriptors(node, step, declared=node.type == "Variable")
    step.input_formats = [
        _plain_format(node.get_input_desc(index)) if slot.source else Format.FORMAT_ND
        for index, slot in enumerate(slots)
    ]

    recorded = node.ir_inputs
    ports = recorded or (prototype.inputs if prototype else [])
    start = 0
    for port in ports:
        dynamic = port.kind is PortKind.DYNAMIC
        size = 1
        if dynamic:
            # Other writers' files do not say which slots belong to a dynamic port: it gets those that are left over.
            size = sum(slot.port == port.name for slot in slots) if recorded else len(slots) - len(ports) + 1
        sources = [(steps[slot.source.node], slot.source.output) for slot in slots[start : start + size] if slot.source]
        start += size
        if lowering.input_count is None or len(step.operands) < lowering.input_count:
            if len(sources) < size and port.kind is not PortKind.OPTIONAL:
                raise ValueError(f"the input {port.name} is not connected")
            step.operands.append(sources if dynamic else next(iter(sources), None))
        elif sources:
            raise ValueError(f"the input {port.name} is not covered")
    if any(slot.source for slot in slots[start:]):
        raise ValueError("it has inputs that no imported prototype declares")
    step.operands += [None] * ((lowering.input_count or 0) - len(step.operands))

    step.attrs = _attributes(node, lowering, prototype)


def _attributes(node: Node, lowering: Lowering, prototype: Prototype | None) -> dict[str, Any]:
    specs = prototype.attrs if prototype else []
    defaults = {spec.name: spec.default for spec in specs if not spec.required}
    declared = dict.fromkeys([*node.ir_attr_names, *(spec.name for spec in specs)], inspect.Parameter.empty)
    taken = declared | lowering.attrs if lowering.any_attrs else lowering.attrs
    stored = node.attrs
    for name, value in stored.items():
        if name in declared and name not in taken and value != defaults.get(name):
            raise ValueError(f"the attribute {name}={value!r} is not covered")
    attrs = {name: stored.get(name, defaults.get(name, fallback)) for name, fallback in taken.items()}
    for name, value in attrs.items():
        if value is inspect.Parameter.empty:
            raise ValueError(f"the attribute {name} is not set, and no imported prototype gives it a default")
    return attrs


def _read_descriptors(node: Node, step: Step, *, declared: bool) -> None:
    descs = [node.get_output_desc(index) for index in range(node.get_outputs_size())]
    step.output_formats = list(map(_plain_format, descs))
    if declared:
        if len(descs) != 1:
            raise ValueError(f"it must have one output, not {len(descs)}")
        dims = [] if -2 in descs[0].shape else descs[0].shape  # -2 leaves even the rank open.
        step.declared = TensorType(covered_dtype(descs[0].data_type), tuple(None if dim < 0 else dim for dim in dims))


def _plain_format(desc: TensorDesc) -> Format:
    check_format(desc.format)
    return desc.format
