"""Which nodes of a graph run, and which edges keep them from running. Neither looks into subgraphs."""

from __future__ import annotations

from collections.abc import Sequence

from esgen import _core
from esgen.graph.graph import Graph, Node


def targets_of(graph: Graph) -> list[Node]:
    """The nodes that GE runs for their own sake, such as the NetOutput. An unread update of a variable is not one."""
    return graph._wrap_nodes(_core.targets(graph._native))


def needed_nodes(graph: Graph, targets: Sequence[Node] | None = None) -> list[Node]:
    """The targets, by default the graph's own, and all that they read or wait for, as in `Graph.sorted_nodes`."""
    natives = [node._native for node in (targets_of(graph) if targets is None else targets)]
    return graph._wrap_nodes(_core.needed_nodes(graph._native, natives))


def cycle_edges(graph: Graph) -> list[tuple[Node, Node]]:
    """The producer and the consumer of each edge that closes a cycle. GE expects those from a NextIteration."""
    edges = _core.cycle_edges(graph._native)
    return [(Node(producer, graph._root), Node(consumer, graph._root)) for producer, consumer in edges]
