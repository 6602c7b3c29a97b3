"""The steps that remove nodes which change nothing, or which no output needs."""

from __future__ import annotations

from esgen.graph.graph import Graph, Node
from esgen.graph.op_types import CONSTANTS
from esgen.graph.order import needed_nodes, targets_of
from esgen.graph.updates import find_updates
from esgen.passes.preparation.editing import is_read, isolate
from esgen.passes.preparation.options import Options

# For each operator that may pass its first input on unchanged, GE's pass that removes it.
_REMOVED_BY = {
    "Dropout": "DropOutPass",
    "GuaranteeConst": "GuaranteeConstPass",
    "Identity": "IdentityPass",
    "IdentityN": "IdentityPass",
    "PlaceholderWithDefault": "PlaceholderWithDefaultPass",
    "PreventGradient": "PreventGradientPass",
    "Reshape": "NoUseReshapeRemovePass",
    "Snapshot": "SnapshotPass",
    "StopGradient": "StopGradientPass",
    "Transpose": "UnchangedTransposeRemovePass",
}


def remove_pass_through_nodes(graph: Graph, options: Options, *, casts: bool, is_subgraph: bool) -> None:
    """With `casts`, also each Cast to the type that its operand has."""
    steps = _REMOVED_BY | ({"Cast": "CastRemovePass"} if casts else {})
    for node in [node for node in graph.sorted_nodes() if node.type in steps and options.runs(steps[node.type])]:
        if node.input(0) is None or not _changes_nothing(node, is_subgraph):
            continue
        if node.type in ("Reshape", "Transpose"):
            for operand in [slot.source.node for slot in node.inputs[1:] if slot.source]:
                if operand.type in CONSTANTS:
                    graph.remove_edge(operand, 0, node, 1)
                    graph.add_control_edge(operand, node)
                    if not is_read(operand):
                        isolate(operand)
        isolate(node, range(node.get_outputs_size()) if node.type == "IdentityN" else [0])


def prune(graph: Graph, *, keeps_updates: bool) -> None:
    """Removes the nodes that no output needs. The first time, GE still keeps each update that nothing follows."""
    if any(node.type == "NetOutput" for node in graph.nodes):
        updates = [update.node for update in find_updates(graph)] if keeps_updates else []
        unread = [node for node in updates if not is_read(node) and not node.get_out_control_nodes()]
        needed = set(needed_nodes(graph, [*targets_of(graph), *graph.inputs, *unread]))
        for node in reversed(graph.sorted_nodes()):
            if node not in needed:
                graph.remove_node(node)


def _changes_nothing(node: Node, is_subgraph: bool) -> bool:
    operand, result = node.get_in_data_nodes_and_port_indexes(0), node.output()
    shape = operand.shape
    if node.type == "Cast":
        return operand.data_type is not None and operand.data_type == result.data_type
    if node.type == "Reshape":
        return shape is not None and -1 not in shape and shape == result.shape
    if node.type == "Transpose":
        perm = node.get_in_data_nodes_and_port_indexes(1).node
        if shape is None or perm.type not in CONSTANTS or not perm.has_attr("value"):
            return False
        axes = perm.get_attr("value").data
        return len(axes) == len(shape) and all(axis == at or shape[at] == 1 for at, axis in enumerate(axes))
    if node.type.startswith("Identity"):  # GE keeps its own, and those that are next to a subgraph or a Switch.
        producer = operand.node
        readers = [reader for reader, _ in node.get_out_data_nodes_and_port_indexes(0)][:1]
        return not (
            node.has_attr("no_need_constant_folding")
            or node.has_attr("_is_inserted_by_cann")
            or any(each.subgraphs for each in (producer, *readers))
            or (is_subgraph and (producer.type == "Data" or any(each.type == "NetOutput" for each in readers)))
            or (producer.type.endswith("Switch") and bool(node.get_out_control_nodes()))
        )
    return True
