"""Whether two graphs are the same but for the names and the order of their nodes."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress

from esgen.graph.bookkeeping import BOOKKEEPING_ATTRS
from esgen.graph.enums import DataType, Format
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import INPUTS
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc
from esgen.testing.pairing import PairedNode, descriptors, exact_form, lacks_value, pair, read_items

_LINES_SHOWN = 40
_BYTES_SHOWN = 64
_NO_LAYOUT = (Format.FORMAT_ND, Format.FORMAT_RESERVED)


def assert_same_graph(actual: Graph, expected: Graph) -> None:
    """Raises AssertionError with the lines of `graph_differences`, if there are any."""
    __tracebackhide__ = True
    lines = graph_differences(expected, actual)
    if lines:
        more = [f"and {len(lines) - _LINES_SHOWN} more"] if len(lines) > _LINES_SHOWN else []
        raise AssertionError("\n".join(["the graphs differ (- expected, + actual):", *lines[:_LINES_SHOWN], *more]))
    for gap in not_compared(expected, actual):
        warnings.warn(f"not compared: {gap}", stacklevel=2)


def not_compared(old: Graph, new: Graph) -> list[str]:
    """What `graph_differences` cannot see, because the graphs do not hold it."""
    nodes = [graph.get_all_nodes() for graph in (old, new)]
    counts = {
        "constants whose values a dump leaves out": [sum(map(lacks_value, each)) for each in nodes],
        "the files of FileConstant nodes": [sum(n.type == "FileConstant" for n in each) for each in nodes],
    }
    return [f"{what} ({max(count)})" for what, count in counts.items() if any(count)]


def graph_differences(old: Graph, new: Graph) -> list[str]:
    """A line for each node that only `old` has (-), that only `new` has (+), and for each change to a node (~).

    It compares types, edges, attributes with their defaults, those of descriptors and graphs, constants, subgraphs, the
    order of inputs and outputs, layouts, and the types and shapes of inputs and variables. Other types and shapes
    count where both graphs state them.
    """
    for graph in (old, new):
        if not isinstance(graph, Graph):
            raise TypeError(f"expected an esgen.Graph, not {type(graph).__name__}")
    lines: list[str] = []
    pending = [(old, new, "")]
    for first, second, place in pending:
        old_items, new_items = (read_items(each, is_outermost=not place) for each in (first, second))
        pair(old_items, new_items)
        lines += [f"- {place}{_call(item)}" for item in old_items if item.twin is None]
        for item in new_items:
            if item.twin is None:
                lines.append(f"+ {place}{_call(item)}")
                continue
            lines += [f"~ {place}{item.node.name}: {change}" for change in _changes(item.twin, item)]
            subgraphs = zip(item.twin.node.subgraphs, item.node.subgraphs, strict=False)
            pending += [(a, b, f"in {b.name}: ") for a, b in subgraphs]
        changes = [*_attribute_changes(_graph_attrs(first), _graph_attrs(second))]
        lines += [f"~ {place}{second.name}: {each}" for each in (*changes, *_result_changes(first, second, old_items))]
    return lines


def _graph_attrs(graph: Graph) -> dict[str, object]:
    return {name: value for name, value in (graph.attrs | graph.encoded_attrs).items() if name not in BOOKKEEPING_ATTRS}


def _attribute_changes(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        if name not in old or name not in new or exact_form(old[name]) != exact_form(new[name]):
            before, after = _shown(old, name), _shown(new, name)
            yield f"{name} {before} -> {after}" if before != after else f"{name} has other elements"


def _changes(old: PairedNode, new: PairedNode) -> Iterator[str]:
    if old.exact != new.exact:
        yield from _attribute_changes(old.facts, new.facts)
    for slot in sorted(old.sources.keys() | new.sources.keys()):
        a, b = old.sources.get(slot), new.sources.get(slot)
        if a is None or (a[0].twin, a[1]) != b:
            yield f"{'output' if new.type == 'NetOutput' else 'input'} {slot} {_tensor(a)} -> {_tensor(b)}"
    if {item.twin for item in old.awaited} != set(new.awaited):
        yield f"waits for {_names(old.awaited)} -> {_names(new.awaited)}"
    for what, count in (("outputs", Node.get_outputs_size), ("subgraphs", lambda node: len(node.subgraphs))):
        if count(old.node) != count(new.node):
            yield f"{count(old.node)} -> {count(new.node)} {what}"
    yield from _port_changes(old.node, new.node)
    yield from dict.fromkeys(_layout_changes(old.node, new.node))
    if "data_type" not in new.facts:  # Those of inputs and variables were compared as attributes.
        yield from _stated_changes(old.node, new.node)


def _layout_changes(old: Node, new: Node) -> Iterator[str]:
    """ND in a descriptor may mean "not stated", so the layouts that the nodes really use are compared too."""
    for (slot, a), (_, b) in zip(descriptors(old), descriptors(new), strict=False):
        layouts = {(a.format, b.format): "format"}
        layouts.setdefault((a.origin_format, b.origin_format), "origin format")
        for (was, now), what in layouts.items():
            if was != now and was not in _NO_LAYOUT and now not in _NO_LAYOUT:
                yield f"{what} of {slot} {was.name} -> {now.name}"
    for index in range(min(old.get_outputs_size(), new.get_outputs_size())):
        formats = (Endpoint(node, index).format for node in (old, new))
        was, now = (Format.FORMAT_ND if each is None else each for each in formats)
        if was != now and (old.type in INPUTS or {was, now}.isdisjoint(_NO_LAYOUT)):
            yield f"format of output {index} {was.name} -> {now.name}"


def _stated_changes(old: Node, new: Node) -> Iterator[str]:
    for index in range(min(old.get_outputs_size(), new.get_outputs_size())):
        a, b = old.get_output_desc(index), new.get_output_desc(index)
        if _is_blank(a) or _is_blank(b):
            continue
        if a.data_type != b.data_type and DataType.DT_UNDEFINED not in (a.data_type, b.data_type):
            yield f"type of output {index} {a.data_type.name} -> {b.data_type.name}"
        if a.shape != b.shape and [-2] not in (a.shape, b.shape):
            yield f"shape of output {index} {a.shape} -> {b.shape}"


def _is_blank(desc: TensorDesc) -> bool:
    """A descriptor that nobody has filled in reads as a float32 scalar."""
    return desc.data_type == DataType.DT_FLOAT and not desc.shape


def _port_changes(old: Node, new: Node) -> Iterator[str]:
    """Two dynamic ports can share the same slots out in different ways."""
    if (old.ir_inputs, old.ir_outputs) == (new.ir_inputs, new.ir_outputs):
        for side, slots in (("input", (old.inputs, new.inputs)), ("output", (old.outputs, new.outputs))):
            for index, (a, b) in enumerate(zip(*slots, strict=False)):
                if a.port and b.port and a.port != b.port:
                    yield f"port of {side} {index} {a.port} -> {b.port}"


def _result_changes(old: Graph, new: Graph, items: list[PairedNode]) -> Iterator[str]:
    """For graphs that have no NetOutput, and only list what they return. `items` are those of `old`."""
    if any(item.type == "NetOutput" for item in items):
        return
    twins = {item.node: item.twin and item.twin.node for item in items}
    if [(twins[each.node], each.output) for each in old.outputs] != [(each.node, each.output) for each in new.outputs]:
        before, after = (", ".join(f"{each.node.name}:{each.output}" for each in g.outputs) for g in (old, new))
        yield f"returns {before or 'nothing'} -> {after or 'nothing'}"


def _call(item: PairedNode) -> str:
    arguments = [_tensor(item.sources.get(slot)) for slot in range(max(item.sources, default=-1) + 1)]
    arguments += [f"{name}={_shown(item.facts, name)}" for name in item.node.attrs if name in item.facts]
    after = f" after {_names(item.awaited)}" if item.awaited else ""
    return f"{item.node.name} = {item.type}({', '.join(arguments)}){after}"


def _tensor(source: tuple[PairedNode, int] | None) -> str:
    if source is None:
        return "nothing"
    item, output = source
    return f"{item.node.name}:{output}" if output else item.node.name


def _names(items: list[PairedNode]) -> str:
    return ", ".join(item.node.name for item in items) or "nothing"


def _shown(facts: Mapping[str, object], name: str) -> str:
    if name not in facts:
        return "unset"
    value = facts[name]
    if isinstance(value, Tensor):
        text = f"{value.data_type.name}{list(value.shape)}"
        with suppress(TypeError, ValueError):  # Not every data type has elements that Python can show.
            text += f" {value.data}" if value.raw.nbytes <= _BYTES_SHOWN else ""
        return text
    if isinstance(value, bytes):
        return f"{len(value)} encoded bytes"
    return getattr(value, "name", None) or repr(value)
