"""A graph as plain lists, for code that walks every node. Even large graphs have few kinds of node."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from esgen import _core
from esgen.graph.graph import Graph, Node


class Outline(NamedTuple):
    """The first three lists have an entry for each node, in the order of `Graph.sorted_nodes`.

    Nodes of one form differ only in their names, their producers and the values of their attributes.
    Nodes of one kind also have the same values. An input, a variable or the owner of a subgraph is alone in both.
    """

    names: list[str]
    kinds: list[int]
    # For each input slot and then each control edge: the producer's position and output (-1 for control), or None.
    edges: list[tuple[tuple[int, int] | None, ...]]
    examples: list[Node]  # The first node of each kind.
    forms: list[int]  # The form of each kind.
    slot_formats: list[list[int | None]]  # For each form and input slot; None if it is not connected.
    found: list[int]  # The position of each node that was sought.


def outline_of(graph: Graph, sought: Sequence[Node] = (), *, control_edges: bool = True) -> Outline:
    """Without the nodes of subgraphs. `control_edges` is as for `Graph.sorted_nodes`."""
    natives = [node._native for node in sought]
    names, kinds, edges, examples, forms, formats, found = _core.outline(graph._native, natives, control_edges)
    return Outline(names, kinds, edges, graph._wrap_nodes(examples), forms, formats, found)


def operator_types(graph: Graph) -> set[str]:
    """Of the graph's nodes and those of its subgraphs."""
    return _core.operator_types(graph._native)
