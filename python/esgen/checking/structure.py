"""Finds the mistakes that the builder prevents, but that an edited graph or another tool's file can have."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse

from esgen.checking.engine import FED_FROM_OUTSIDE, HANDLED_BY_GE
from esgen.checking.problems import Problem, error, warning
from esgen.graph.binding import binding_of, why_opaque
from esgen.graph.enums import AttrValueType, PortKind
from esgen.graph.graph import Graph, Node
from esgen.graph.order import cycle_edges
from esgen.graph.updates import PARENT_INDEX
from esgen.prototypes import AttrSpec, Prototype

# Huawei's own parsers store a data type or a flag as an integer, and some operators read either.
_CONFUSED = (
    {AttrValueType.VT_INT, AttrValueType.VT_DATA_TYPE},
    {AttrValueType.VT_INT, AttrValueType.VT_BOOL},
    {AttrValueType.VT_LIST_INT, AttrValueType.VT_LIST_DATA_TYPE},
)


def structural_problems(graph: Graph) -> Iterator[Problem]:
    """Checks the graph and all its subgraphs."""
    by_operator: dict[tuple[str, Prototype | None], list[Node]] = {}
    for each in (graph, *graph.get_all_subgraphs()):
        yield from _repeated_names(nodes := each.nodes)
        for producer, node in cycle_edges(each):
            yield error(node, f"its edge from {producer.name!r} closes a cycle")
        yield from _input_indexes(each, is_outermost=each is graph)
        for node in filterfalse(why_opaque, nodes):
            by_operator.setdefault((node.type, node.prototype), []).append(node)
    for (op_type, prototype), nodes in by_operator.items():
        if prototype:
            inputs, attrs = [port.name for port in prototype.inputs], prototype.attrs
            subgraphs = [port.name for port in prototype.subgraphs if port.kind is PortKind.REQUIRED]
            for node in nodes:
                yield from _inputs(node, inputs)
                yield from _attrs(node, attrs)
                for name in subgraphs[len(node.subgraphs) :]:
                    yield error(node, f"the subgraph {name!r} is missing")
        elif op_type not in HANDLED_BY_GE:
            yield warning(nodes[0], f"no prototype of {op_type} is known, so its nodes are not checked")


def _repeated_names(nodes: list[Node]) -> Iterator[Problem]:
    last = {node.name: node for node in nodes}
    for name, count in Counter(node.name for node in nodes).items():
        if count > 1:
            yield error(last[name], f"{count} nodes have this name, and GE gives the edges of all to the last")


def _input_indexes(graph: Graph, *, is_outermost: bool) -> Iterator[Problem]:
    """A subgraph may leave out inputs that it does not use, and may read one twice."""
    inputs = graph.inputs
    indexes = [node.attrs.get("index") for node in inputs]
    if is_outermost:
        for position, (node, index) in enumerate(zip(inputs, indexes, strict=True)):
            if index != position and len(inputs) > 1:
                yield warning(node, f"the inputs have the indexes {indexes}, so GE numbers them again, in stored order")
                return
    else:
        for node, index in zip(inputs, indexes, strict=True):
            if index is None and not node.has_attr(PARENT_INDEX):
                yield error(node, f"this input of the subgraph {graph.name!r} has no attribute 'index'")


def _inputs(node: Node, declared: list[str]) -> Iterator[Problem]:
    slots = node.inputs
    if [slot.source and slot.port for slot in slots] == declared or node.type in FED_FROM_OUTSIDE:
        return
    ports, _, renames_ports = binding_of(node)
    if renames_ports:
        theirs, ours = ", ".join(port.name for port in node.ir_inputs), ", ".join(declared)
        yield warning(node, f"the node records the inputs ({theirs}), but the prototype has ({ours})")
        return
    for name, kind, numbers in ports:
        if kind is not PortKind.OPTIONAL:
            empty = [slots[number].name for number in numbers if slots[number].source is None]
            # A Reshape that GE inserts has its shape in its descriptor.
            is_missing = kind is PortKind.REQUIRED and not numbers and (node.type, name) != ("Reshape", "shape")
            for each in [name] if is_missing else empty:
                yield error(node, f"input {each!r} is not connected")


def _attrs(node: Node, declared: list[AttrSpec]) -> Iterator[Problem]:
    stored = node.attr_types if declared else {}
    for attr in declared:
        found = stored.get(attr.name)
        if found is None:
            if attr.required:
                yield error(node, f"the required attribute {attr.name!r} is missing")
        elif found is not attr.type and node.get_attr(attr.name) != []:
            report = warning if {found, attr.type} in _CONFUSED else error
            yield report(node, f"attribute {attr.name!r} is stored as {_spelled(found)}, not {_spelled(attr.type)}")


def _spelled(value_type: AttrValueType) -> str:
    if value_type is AttrValueType.VT_NONE:
        return "a type that no prototype has"
    return value_type.name.removeprefix("VT_").title().replace("_", "").replace("DataType", "Type")
