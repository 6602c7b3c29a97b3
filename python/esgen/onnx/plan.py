"""Reads a graph into ordered steps, and refuses what is not covered whatever the shapes."""

from __future__ import annotations

import heapq
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from esgen.graph.enums import Format, PortKind
from esgen.graph.graph import Endpoint, Graph, InputSlot, Node
from esgen.graph.tensor_desc import TensorDesc
from esgen.meanings import Meaning, PerNode, find_meaning
from esgen.onnx.values import (
    COVERED,
    TILINGS,
    NodeError,
    Origin,
    TensorType,
    check_format,
    covered_dtype,
    layout_of,
    located,
    may_equal,
)
from esgen.prototypes import Prototype, find_prototype

UNDECLARED = TensorType(np.dtype(np.float32), ())  # What the builder gives an input or variable by default.

MAX_NESTING = 64

Source = tuple["Step", int]
_T = TypeVar("_T")


class Unblocked(NamedTuple):
    """What a tensor in a blocked format holds: GE's origin format and origin shape."""

    format: Format
    shape: tuple[int, ...]


@dataclass(eq=False, slots=True)
class Step:
    origin: Origin
    type: str  # That of its origin, but for the parts of a composite.
    meaning: Meaning | None = None  # None for an input.
    operands: list[Source | list[Source] | None] = field(default_factory=list)
    attrs: dict[str, Any] = field(default_factory=dict)
    subgraphs: list[Plan] = field(default_factory=list)
    input_formats: list[Format] = field(default_factory=list)
    output_formats: list[Format] = field(default_factory=list)
    # By output, and only where blocks are involved: the declared shapes, and what the blocks hold.
    output_shapes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    unblocked: dict[int, Unblocked] = field(default_factory=dict)
    declared: TensorType = UNDECLARED  # Of an input or a variable. No shape was declared if it is a scalar's.

    @property
    def sources(self) -> list[Source | None]:
        """The operands, slot by slot."""
        return [each for operand in self.operands for each in (operand if isinstance(operand, list) else [operand])]

    @property
    def results(self) -> list[Source]:
        return [(self, index) for index in range(len(self.output_formats))]

    @property
    def is_lowering(self) -> bool:
        """Whether ONNX operators are the only way to run it."""
        return self.meaning is not None and self.meaning.kind == "lowering" and not self.subgraphs

    def arranged(self, read: Callable[[Source], _T], skip: Sequence[int] = ()) -> list[Any]:
        """The arguments for its meaning: what `read` gives for each operand, but None at the positions `skip`."""
        operands = (None if position in skip else operand for position, operand in enumerate(self.operands))
        return [
            list(map(read, operand)) if isinstance(operand, list) else operand and read(operand) for operand in operands
        ]

    def outputs_in(self, returned: object) -> list[Any]:
        """An entry per output, from what its meaning returned."""
        outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
        if len(outputs) != len(self.output_formats):
            raise ValueError(f"it has {len(self.output_formats)} outputs, but gives {len(outputs)} results")
        return outputs


@dataclass(eq=False)
class Plan:
    name: str
    inputs: list[Step]
    input_indexes: list[int]  # A subgraph need not take all that it is offered.
    steps: list[Step]
    outputs: list[Source]
    variables: dict[str, None]  # The names, subgraphs' included.

    @cached_property
    def last_uses(self) -> dict[Source, int]:
        """The position of the last step that reads each result. Outputs are read after the last step."""
        uses = {source: at for at, step in enumerate(self.steps) for source in step.sources if source}
        return uses | dict.fromkeys(self.outputs, len(self.steps))

    def pick(self, offered: Sequence[_T], caller: Step) -> list[_T]:
        """The arguments that this subgraph takes."""
        for index, parameter in zip(self.input_indexes, self.inputs, strict=True):
            if not 0 <= index < len(offered):
                cause = f"its index is {index}, but {caller.origin.name!r} passes {len(offered)}"
                raise NodeError(parameter.origin, cause)
        return [offered[index] for index in self.input_indexes]


def check_declared(declared: TensorType, given: TensorType) -> None:
    if given.dtype not in COVERED:
        raise ValueError(f"the data type {given.dtype} is not covered")
    wrong_shape = declared.shape and not may_equal(declared.shape, given.shape)
    if declared != UNDECLARED and (wrong_shape or declared.dtype != given.dtype):
        raise ValueError(f"{given} does not fit the declared {declared if declared.shape else declared.dtype}")


def check_input(step: Step, given: TensorType, format: Format) -> None:
    with located(step.origin):
        check_declared(step.declared, given)
        [declared] = step.output_formats
        if format != declared and Format.FORMAT_ND not in (format, declared):
            raise ValueError(f"it is declared as {layout_of(declared)}, but is given as {layout_of(format)}")


def plan_graph(graph: Graph, outputs: Sequence[Endpoint] | None = None) -> Plan:
    """The plan is a snapshot: it shares constants' bytes with the graph, and nothing else."""
    uncovered: dict[str, Origin] = {}
    plan = _plan(graph, outputs, uncovered, depth=0)
    if uncovered:
        first, *others = uncovered.values()
        also = "".join(f", nor is {each.type} (node {each.name!r})" for each in others)
        raise NodeError(first, f"the operator is not covered{also}; esgen.reference can give an operator its meaning")
    return plan


def _plan(graph: Graph, chosen: Sequence[Endpoint] | None, uncovered: dict[str, Origin], depth: int) -> Plan:
    inputs, outputs = graph.inputs, graph.outputs if chosen is None else chosen
    slots = {node: node.inputs for node in graph.nodes}
    steps: dict[Node, Step] = {}
    for node in inputs:
        steps[node] = step = Step(Origin(node.name, node.type, graph.name), node.type)
        with located(step.origin):
            if node.type == "AippData":
                raise ValueError("image preprocessing is not covered")
            _read_descriptors(node, step, declared=True)

    prototype_of = cache(find_prototype)
    input_steps = list(steps.values())
    references = {node: _reference_to(steps[node]) for node in _updated_inputs(slots, inputs)}
    steps |= references
    ordered = list(references.values())
    variables: dict[str, None] = {}
    for node in _execution_order(
        graph, slots, [node for node, _ in outputs] + (_targets(slots) if chosen is None else [])
    ):
        if node in steps or node.type == "NetOutput":
            continue
        steps[node] = step = Step(Origin(node.name, node.type, graph.name), node.type)
        with located(step.origin):
            step.meaning = find_meaning(node.type)
            if step.meaning is None:
                uncovered.setdefault(node.type, step.origin)
            elif not uncovered:
                _bind(node, slots[node], step, steps, prototype_of(node.type))
            if node.subgraphs and depth == MAX_NESTING:
                raise ValueError(f"subgraphs nest deeper than the limit of {MAX_NESTING}")
        step.subgraphs = [_plan(subgraph, None, uncovered, depth + 1) for subgraph in node.subgraphs]
        if node.type == "Variable":
            variables[node.name] = None
        for subgraph in step.subgraphs:
            variables |= subgraph.variables
        ordered.append(step)

    return Plan(
        graph.name,
        input_steps,
        [node.attrs.get("index", position) for position, node in enumerate(inputs)],
        ordered,
        [(steps[node], index) for node, index in outputs if index >= 0],
        variables,
    )


def _updated_inputs(slots: dict[Node, list[InputSlot]], inputs: Sequence[Node]) -> list[Node]:
    """The RefData nodes that an operator may overwrite."""
    references = [node for node in inputs if node.type == "RefData"]
    updaters = filter(_updates_variable, slots) if references else ()
    read = {slot.source.node for node in updaters for slot in slots[node] if slot.source}
    return [node for node in references if node in read]


def _reference_to(given: Step) -> Step:
    meaning, formats = find_meaning("RefData"), given.output_formats
    return Step(given.origin, "RefData", meaning, [(given, 0)], input_formats=formats, output_formats=formats)


def _execution_order(graph: Graph, slots: dict[Node, list[InputSlot]], targets: list[Node]) -> list[Node]:
    """The nodes that the targets need, each after those that it depends on, and otherwise in the graph's order."""
    nodes = list(slots)
    position = {node: index for index, node in enumerate(nodes)}
    before = [
        [position[slot.source.node] for slot in slots[node] if slot.source]
        + [position[control] for control in node.control_inputs]
        for node in nodes
    ]
    after: dict[int, list[int]] = {}
    kept = {position[node] for node in targets}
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


def _targets(slots: dict[Node, list[InputSlot]]) -> list[Node]:
    """The nodes that GE's NetOutputPass and PrunePass keep for their own sake."""
    ends = [node for node in slots if node.type == "NetOutput"]
    keeps_all_leaves = not ends or ends[0].attrs.get("_inner_net_output", False)
    used = {slot.source.node for each in slots.values() for slot in each if slot.source}
    used.update(control for node in slots for control in node.control_inputs)
    return [
        node
        for node in slots
        if node.attrs.get("_force_skip_prune")
        or (node not in used and (keeps_all_leaves or node in ends or _updates_variable(node)))
    ]


def _updates_variable(node: Node) -> bool:
    """GE's rule: an output named like an input is that input, changed in place."""
    return bool({slot.name for slot in node.inputs} & {slot.name for slot in node.outputs})


def _bind(node: Node, slots: list[InputSlot], step: Step, steps: dict[Node, Step], prototype: Prototype | None) -> None:
    meaning = step.meaning
    assert meaning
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
        if meaning.input_count is None or len(step.operands) < meaning.input_count:
            if len(sources) < size and port.kind is not PortKind.OPTIONAL:
                raise ValueError(f"the input {port.name} is not connected")
            step.operands.append(sources if dynamic else next(iter(sources), None))
        elif sources:
            raise ValueError(f"the input {port.name} is not covered")
    if any(slot.source for slot in slots[start:]):
        raise ValueError("it has inputs that no imported prototype declares")
    step.operands += [None] * ((meaning.input_count or 0) - len(step.operands))

    step.attrs = _attributes(node, meaning, prototype)


def _attributes(node: Node, meaning: Meaning, prototype: Prototype | None) -> dict[str, Any]:
    specs = prototype.attrs if prototype else []
    defaults = {spec.name: spec.default for spec in specs if not spec.required}
    declared = dict.fromkeys([*node.ir_attr_names, *(spec.name for spec in specs)], inspect.Parameter.empty)
    taken = declared | meaning.attrs if meaning.any_attrs else meaning.attrs
    stored = node.attrs
    for name, value in stored.items():
        if name in declared and name not in taken and value != defaults.get(name):
            raise ValueError(f"the attribute {name}={value!r} is not covered")
    attrs = {name: stored.get(name, defaults.get(name, fallback)) for name, fallback in taken.items()}
    for name, value in attrs.items():
        if value is inspect.Parameter.empty:
            raise ValueError(f"the attribute {name} is not set, and no imported prototype gives it a default")
        if isinstance(value, PerNode):
            attrs[name] = PerNode()
    return attrs


def _read_descriptors(node: Node, step: Step, *, declared: bool) -> None:
    descs = [node.get_output_desc(index) for index in range(node.get_outputs_size())]
    step.output_formats = [desc.format for desc in descs]
    for index, desc in enumerate(descs):
        check_format(desc.format)
        if (desc.format in TILINGS or node.type == "TransData") and desc.shape and min(desc.shape) >= 0:
            step.output_shapes[index] = tuple(desc.shape)
        if desc.format in TILINGS and desc.origin_format not in TILINGS and desc.origin_shape not in ([], desc.shape):
            step.unblocked[index] = Unblocked(desc.origin_format, tuple(desc.origin_shape))
    if declared:
        if len(descs) != 1:
            raise ValueError(f"it must have one output, not {len(descs)}")
        dims = [] if -2 in descs[0].shape else descs[0].shape  # -2 leaves even the rank open.
        step.declared = TensorType(covered_dtype(descs[0].data_type), tuple(None if dim < 0 else dim for dim in dims))


def _plain_format(desc: TensorDesc) -> Format:
    """Whether an operand lies in blocks is for its source to say."""
    check_format(desc.format)
    return Format.FORMAT_ND if desc.format in TILINGS else desc.format
