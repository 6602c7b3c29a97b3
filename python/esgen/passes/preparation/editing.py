"""The edits that the steps of the preparation share."""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import suppress

from esgen._core import preparation
from esgen.graph.builder import TensorHolder
from esgen.graph.builtin import operator
from esgen.graph.errors import GraphError
from esgen.graph.graph import Node
from esgen.graph.op_types import INPUTS
from esgen.graph.updates import producers_of


def named(tensor: TensorHolder, name: str) -> TensorHolder:
    """Gives a new node GE's name for it. If that is taken, it keeps the one that the builder chose."""
    with suppress(GraphError):
        tensor.set_name(name)
    return tensor


def call(op_type: str, *arguments: object, **attrs: object) -> list[TensorHolder]:
    """Adds an operator that has a dynamic output."""
    results = operator(op_type)(*arguments, **attrs)
    assert isinstance(results, list)
    return results


def is_read(node: Node) -> bool:
    return preparation.has_readers(node._native)


def isolate(node: Node, passed_on: Sequence[int] = ()) -> None:
    """Removes a node as GE does: what came after it now waits for what came before it.

    The readers of the outputs in `passed_on` get the inputs with the same indexes.
    """
    graph = node.graph
    readers = [node.get_out_data_nodes_and_port_indexes(index) for index in range(node.get_outputs_size())]
    connected = set()
    for index in passed_on:
        source = node.get_in_data_nodes_and_port_indexes(index)
        graph.replace_all_uses(node.output(index), source)
        connected |= {(source.node, reader) for reader, _ in readers[index]}
    followers = node.get_out_control_nodes() + [reader for each in readers for reader, _ in each]
    for producer in producers_of(node):
        for follower in followers:
            if (producer, follower) not in connected:
                graph.add_control_edge(producer, follower)
    graph.remove_node(node)


def isolate_with_producers(node: Node, through: Container[Node] | None = None) -> list[Node]:
    """Also removes each producer that is left unread. With `through`, only the producers of those nodes go.

    Returns the nodes that it removed.
    """
    removed = [node]
    for current in removed:  # The list grows meanwhile.
        producers = dict.fromkeys(slot.source.node for slot in current.inputs if slot.source)
        goes_on = through is None or current == node or current in through
        isolate(current)
        if goes_on:
            removed += [each for each in producers if each.type not in (*INPUTS, "Enter") and not is_read(each)]
    return removed


class Edges:
    """The edges that lead from a node and its control edges, for the nodes that take its place."""

    def __init__(self, node: Node) -> None:
        self._readers = [node.get_out_data_nodes_and_port_indexes(index) for index in range(node.get_outputs_size())]
        self._before, self._after = node.control_inputs, node.get_out_control_nodes()

    def give_to(self, node: Node, outputs: dict[int, int]) -> None:
        """`outputs` has the new node's output for each of the old node's that it stands for."""
        preparation.move_after(node._native, producers_of(node)[-1]._native)
        for old, new in outputs.items():
            for reader, slot in self._readers[old]:
                reader.set_input(slot, node.output(new))
        for source, target in [(each, node) for each in self._before] + [(node, each) for each in self._after]:
            node.graph.add_control_edge(source, target)
