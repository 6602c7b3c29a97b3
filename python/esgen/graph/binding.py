"""How a node relates to its operator: which slots belong to which port, and whether it is that operator at all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from esgen import _core
from esgen.graph.enums import PortKind
from esgen.graph.graph import Endpoint, Graph, Node

if TYPE_CHECKING:
    from esgen.graph.builder import GraphBuilder, TensorHolder
    from esgen.prototypes import Prototype

_PORT_KINDS = {int(kind): kind for kind in PortKind}


class BoundPort(NamedTuple):
    """A port and its slots. `slots` is empty where a file leaves the port out."""

    name: str
    kind: PortKind
    slots: range


class Binding(NamedTuple):
    """The ports of the prototype, in its order. With no prototype, they are the ports that the node records."""

    inputs: list[BoundPort]
    outputs: list[BoundPort]
    renames_ports: bool  # The node lists its prototype's inputs, and they are not these.


def binding_of(node: Node, prototype: Prototype | None = None) -> Binding:
    """The binding to the node's own prototype, or to another one of its type."""
    *sides, renames_ports = _core.binding_of(node._native, None if prototype is None else prototype._entry)
    inputs, outputs = (
        [BoundPort(name, _PORT_KINDS[kind], range(first, first + count)) for name, kind, first, count in side]
        for side in sides
    )
    return Binding(inputs, outputs, renames_ports)


def changed_attrs(node: Node) -> list[str]:
    """The stored attributes that the prototype lacks, but that may change the result, such as `padding="SAME"`."""
    return _core.stored_added_attrs(node._native, True)


def neutral_attrs(node: Node) -> list[str]:
    """The stored attributes that the prototype lacks, and that have their default, such as `allowzero=0`."""
    return _core.stored_added_attrs(node._native, False)


def why_opaque(node: Node) -> str:
    """Why the node cannot be taken for a call of its operator, as a fused node cannot; empty if it can.

    An opaque node has the types and shapes that its descriptors state. It is never checked, matched or run.
    """
    return _core.why_opaque(node._native)


def why_unchecked(node: Node) -> str:
    """Why no rule checks the node; empty if one does, or if it is an input, a constant, a variable or the NetOutput."""
    return _core.why_unchecked(node._native)


def results_for_owner(subgraph: Graph) -> list[Endpoint]:
    """`subgraph.outputs`, in the order of its owner's outputs."""
    outputs = subgraph.outputs
    return [outputs[index] for index in _core.result_order(subgraph._native)]


def add_opaque_node(
    builder: GraphBuilder,
    op_type: str,
    name: str,
    inputs: Sequence[TensorHolder | None],
    output_count: int,
    reason: str,
) -> Node:
    """Adds a node of any type. Declare what is known of its outputs with `node.output(i).set_shape` and the like."""
    graph = builder.graph
    return Node(_core.add_opaque_node(graph._native, op_type, name, list(inputs), output_count, reason), graph._root)
