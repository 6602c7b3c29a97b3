"""Finds which node of one graph stands for which of another, without trusting names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from esgen.graph.bookkeeping import BOOKKEEPING_ATTRS, needless_attrs
from esgen.graph.graph import Graph, Node
from esgen.graph.op_types import CONSTANTS, VARIABLES
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc
from esgen.graph.updates import updates_of

_POSITION = "position among the inputs"  # Their `index` may be unset, or the same for all.


@dataclass(eq=False, slots=True)
class PairedNode:
    """What is compared of one node."""

    node: Node
    type: str
    facts: dict[str, Any]  # Its attributes, and what an input or a variable declares.
    exact: dict[str, Hashable]  # The same, in `exact_form`.
    sources: dict[int, tuple[PairedNode, int]] = field(default_factory=dict)
    awaited: list[PairedNode] = field(default_factory=list)
    upstream: int = 0  # A hash of the node and of all that it is computed from.
    context: int = 0  # The same, with all that uses it.
    twin: PairedNode | None = None


def read_items(graph: Graph, *, is_outermost: bool) -> list[PairedNode]:
    """Producers first. A subgraph's inputs have the types and shapes of its owner's, whatever they declare."""
    positions = {node: position for position, node in enumerate(graph.inputs)}
    items = {node: _item(node, positions.get(node), is_outermost) for node in graph.sorted_nodes()}
    for node, item in items.items():
        slots = enumerate(slot.source for slot in node.inputs)
        item.sources = {slot: (items[source.node], source.output) for slot, source in slots if source}
        item.awaited = [items[each] for each in node.control_inputs]
        sources = [(slot, source.upstream, output) for slot, (source, output) in item.sources.items()]
        awaited = sorted(each.upstream for each in item.awaited)
        item.context = item.upstream = hash((item.type, frozenset(item.exact.items()), *sources, *awaited))
    for item in reversed(items.values()):
        for slot, (source, output) in item.sources.items():
            source.context += hash((item.context, slot, output))
        for source in item.awaited:
            source.context += hash((item.context,))
    return list(items.values())


def pair(first: list[PairedNode], second: list[PairedNode]) -> None:
    """Sets `twin`: from the outputs backwards, and for the rest by ever weaker likeness."""
    keys: list[Callable[[PairedNode], Hashable | None]] = [
        lambda item: item.facts.get(_POSITION),
        lambda item: item.type == "NetOutput" or None,
        lambda item: item.context,
        lambda item: item.upstream,
        lambda item: (item.type, item.node.name),
    ]
    for key in keys:
        _pair_by(key, reversed(first), second)


def unchanged_nodes(old: Graph, new: Graph, *, by_name: bool) -> dict[Node, Node]:
    """The old node for each new one that is the same call, though perhaps of other operands.

    Names are reliable only if `new` began as a copy of `old`.
    """
    if by_name:
        named = {node.name: node for node in old.nodes}
        twins = {node: named[node.name] for node in new.nodes if node.name in named}
    else:
        old_items, new_items = (read_items(each, is_outermost=False) for each in (old, new))
        pair(old_items, new_items)
        twins = {item.node: item.twin.node for item in new_items if item.twin}
    inputs, old_inputs = set(new.inputs), set(old.inputs)
    twins = {b: a for b, a in twins.items() if b not in inputs and a not in old_inputs and _is_same_call(a, b)}
    return twins | dict(zip(new.inputs, old.inputs, strict=False))


def _is_same_call(old: Node, new: Node) -> bool:
    def form(node: Node) -> object:
        ports = [slot.source and (slot.port,) for slot in node.inputs]
        subgraphs = [(len(each.inputs), len(each.outputs)) for each in node.subgraphs]
        return node.type, ports, node.get_outputs_size(), subgraphs, node.type in VARIABLES and node.name

    a, b = operator_attrs(old), operator_attrs(new)
    return form(old) == form(new) and a.keys() == b.keys() and all(_is_same_value(a[name], b[name]) for name in a)


def _is_same_value(old: object, new: object) -> bool:
    if isinstance(old, Tensor) and isinstance(new, Tensor):
        import numpy as np

        a, b = (np.frombuffer(each.raw, np.uint8) for each in (old, new))
        is_alike = (old.data_type, list(old.shape)) == (new.data_type, list(new.shape))
        return is_alike and (a.ctypes.data == b.ctypes.data or np.array_equal(a, b))  # A copy shares its weights.
    return exact_form(old) == exact_form(new)


def operator_attrs(node: Node) -> dict[str, Any]:
    """The attributes that are not private, with their defaults."""
    return {name: value for name, value in node.all_attrs.items() if name[:1] != "_" and name not in BOOKKEEPING_ATTRS}


def has_effects(node: Node) -> bool:
    """Whether it, or a node of its subgraphs, overwrites an operand."""
    return bool(updates_of(node)) or any(has_effects(inner) for graph in node.subgraphs for inner in graph.nodes)


def _pair_by(
    key: Callable[[PairedNode], Hashable | None], first: Iterable[PairedNode], second: Iterable[PairedNode]
) -> None:
    waiting: dict[Hashable, list[PairedNode]] = defaultdict(list)
    for item in second:
        if item.twin is None:
            waiting[key(item)].append(item)
    waiting.pop(None, None)
    for item in first:
        candidates = waiting.get(key(item), []) if item.twin is None else []
        while candidates and item.twin is None:
            _pair_upwards(item, candidates.pop())


def _pair_upwards(first: PairedNode, second: PairedNode) -> None:
    pending = [(first, second)]
    gates: list[tuple[PairedNode, PairedNode]] = []
    while pending or gates:
        a, b = (pending or gates).pop()  # Data edges first, since their slots leave no choice.
        if a.twin or b.twin or a.type != b.type:
            continue
        a.twin, b.twin = b, a
        pending += [(source, b.sources[slot][0]) for slot, (source, _) in a.sources.items() if slot in b.sources]
        if len(a.awaited) == len(b.awaited) == 1:
            gates.append((a.awaited[0], b.awaited[0]))


def _item(node: Node, input_position: int | None, is_outermost: bool) -> PairedNode:
    needless = needless_attrs(node)
    facts = {name: value for name, value in (node.all_attrs | node.encoded_attrs).items() if name not in needless}
    if input_position is not None:
        facts[_POSITION] = input_position
    if node.type in VARIABLES:
        facts["name"] = node.name  # Graphs share a variable by its name.
    is_fed = input_position is not None and is_outermost
    if (is_fed or node.type in VARIABLES or lacks_value(node)) and node.get_outputs_size():
        desc = node.get_output_desc(0)
        facts.update(data_type=desc.data_type, shape=list(desc.shape))
        if desc.shape_range:
            facts["shape_range"] = desc.shape_range
    for slot, desc in descriptors(node):
        stored = (desc.attrs | desc.encoded_attrs).items()
        facts |= {f"{name} of {slot}": value for name, value in stored if name not in BOOKKEEPING_ATTRS}
    return PairedNode(node, node.type, facts, {name: exact_form(value) for name, value in facts.items()})


def lacks_value(node: Node) -> bool:
    """GE leaves the values of constants out of its dumps."""
    return node.type in CONSTANTS and not node.has_attr("value")


def descriptors(node: Node) -> Iterator[tuple[str, TensorDesc]]:
    """Each with the name of its slot, as in "output 0"."""
    for index in range(node.get_outputs_size()):
        yield f"output {index}", node.get_output_desc(index)
    for index in range(node.get_inputs_size()):
        yield f"input {index}", node.get_input_desc(index)


def exact_form(value: object) -> Hashable:
    """Tells 0 from -0 and 1 from True, and takes NaN for itself."""
    if isinstance(value, Tensor):
        return value.data_type, tuple(value.shape), blake2b(value.raw).digest()
    return repr(value)
