"""Finds what GE refuses before it compiles, and what it computes in a way that the author hardly expects."""

from __future__ import annotations

from collections.abc import Iterator

from esgen.checking.problems import Problem, error, warning
from esgen.graph import updates
from esgen.graph.binding import results_for_owner, why_opaque
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import READS_ONLY_SHAPES, VARIABLES
from esgen.graph.order import needed_nodes

_INTERNAL_FORMATS = ("FRACTAL_", "C0", "ND_RNN_BIAS", "NYUV")  # Parts of their names.


def surprises(graph: Graph) -> Iterator[Problem]:
    """Checks the graph and all its subgraphs."""
    for update in updates.overwritten_constants(graph):
        yield error(update.node, updates.OVERWRITES_CONSTANT)
    for node in graph.inputs:
        yield from _internal_format(node)
    for each in (graph, *graph.get_all_subgraphs()):
        yield from _dropped_updates(each)
        yield from _readers_of_old_values(each)
    for node in graph.get_all_nodes():
        if node.type in VARIABLES and _has_no_shape(node) and not node.get_output_desc(0).has_origin_shape:
            yield warning(node, "GE takes a variable with no shape for a scalar; declare its shape and data type")
    for node in updates.owners_in(graph):
        yield from _variables_as_loop_values(node, node.subgraphs[-1])


def inputs_without_shape(graph: Graph) -> Iterator[Problem]:
    """Only for a graph that is to be compiled: a Session takes the shapes from its caller."""
    if all(map(_has_no_shape, graph.inputs)):  # Beside inputs with shapes, it is most likely meant as a scalar.
        for node in graph.inputs:
            yield warning(node, "atc takes an input with no shape for a scalar; declare one, or give atc --input_shape")


def _has_no_shape(node: Node) -> bool:
    return bool(node.get_outputs_size()) and Endpoint(node, 0).shape is None and not node.get_output_desc(0).shape


def _internal_format(node: Node) -> Iterator[Problem]:
    if not node.get_outputs_size():
        return
    name = getattr(node.get_output_desc(0).origin_format, "name", "").removeprefix("FORMAT_")
    readers = {reader.type for reader, _ in node.get_out_data_nodes_and_port_indexes(0)}
    if any(part in name for part in _INTERNAL_FORMATS) and "TransData" not in readers:
        advice = "give its descriptor the origin format and origin shape that the blocks stand for"
        yield warning(node, f"atc refuses an input whose origin format is {name}; {advice}")


def _dropped_updates(graph: Graph) -> Iterator[Problem]:
    updating = dict.fromkeys(update.node for update in updates.find_updates(graph) if update.changes_variable)
    needed = set(needed_nodes(graph)) if updating else set()
    for node in updating:
        if node not in needed and not why_opaque(node):
            yield warning(node, "GE drops this update, since no output needs it; add a control edge to an output")


def _readers_of_old_values(graph: Graph) -> Iterator[Problem]:
    for update, readers in updates.later_readers(graph).items():
        if not update.target.node.has_attr("_inner_identity") and not why_opaque(update.node):
            for reader in [reader for reader, _ in readers if reader.type not in READS_ONLY_SHAPES][:1]:
                cause = f"it overwrites {update.target.node.name!r}, so {reader.name!r} reads the new value"
                yield warning(update.node, f"{cause}; to keep the old one, put a TensorMove before this node")


def _variables_as_loop_values(loop: Node, body: Graph) -> Iterator[Problem]:
    for parameter, slot, variable in updates.passed_variables(loop, body):
        output = updates.loop_output(loop, slot)
        if output is not None and output < len(body.outputs):
            result, seen = results_for_owner(body)[output].node, set()
            while result not in seen and (own := updates.updates_of(result)):
                seen.add(result)
                result = own[0].target.node
            if result != parameter:
                cause = f"GE does not carry the variable {variable.name!r} from round to round as a loop value"
                yield warning(loop, f"{cause}; pass an Identity of it, or update it in the body")
