"""Which nodes a check could not look at."""

from __future__ import annotations

from esgen.graph.binding import why_unchecked
from esgen.graph.graph import Endpoint, Graph, Node

_UNKNOWN_OPERAND = "the data type or the rank of an operand is not known"


def unchecked_nodes(graph: Graph) -> dict[Node, str]:
    """Those of the graph and its subgraphs, each with the reason."""
    nodes = graph.get_all_nodes()
    unchecked = {node: reason for node in nodes if (reason := why_unchecked(node))}
    for node in nodes:
        for output in range(node.get_outputs_size()):
            data_type, shape, _ = Endpoint(node, output).facts
            if data_type is None or shape is None:
                for reader, _ in node.get_out_data_nodes_and_port_indexes(output):
                    if reader.type != "NetOutput":
                        unchecked.setdefault(reader, _UNKNOWN_OPERAND)
    return {node: unchecked[node] for node in nodes if node in unchecked}
