"""How GE treats in-place operators and variables. The CPU, `check` and the preparation for passes all follow it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from esgen._core import preparation
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import CASES, CONSTANTS, IFS, VARIABLES, WHILES

PARENT_INDEX = "_parent_node_index"
OVERWRITES_CONSTANT = "GE refuses to overwrite a constant; put a TensorMove in between"

_REFERENCES = VARIABLES | {"RefData", "RefSwitch", "RefMerge", "ReadVariableOp"}

Reader = tuple[Node, int]  # A node and one of its input slots.


class Update(NamedTuple):
    """An output that is named like an input, and therefore overwrites it."""

    node: Node
    output: int
    slot: int

    @property
    def target(self) -> Endpoint:
        """The tensor that is overwritten."""
        return self.node.get_in_data_nodes_and_port_indexes(self.slot)

    @property
    def changes_variable(self) -> bool:
        """Whether the target has the memory of a variable."""
        node, output = self.target
        seen = set()  # A file can hold a cycle.
        while node not in seen:
            seen.add(node)
            shared = {update.output: update.slot for update in updates_of(node)}
            slot = output if node.type in WHILES or node.type == "Reshape" else shared.get(output)
            if slot is None or slot >= node.get_inputs_size() or node.input(slot) is None:
                break
            node, output = node.get_in_data_nodes_and_port_indexes(slot)
        return node.type in _REFERENCES


def updates_of(node: Node) -> list[Update]:
    """Empty unless the node works in place."""
    slots = {slot.name: index for index, slot in enumerate(node.inputs) if slot.source and slot.name}
    return [Update(node, index, slots[slot.name]) for index, slot in enumerate(node.outputs) if slot.name in slots]


def find_updates(graph: Graph) -> list[Update]:
    """The updates that the graph's own nodes make, producers first."""
    nodes = graph.sorted_nodes()
    examples = {node.type: node for node in nodes}
    in_place = {
        op_type
        for op_type, node in examples.items()
        if {slot.name for slot in node.inputs} & {slot.name for slot in node.outputs}
    }
    return [update for node in nodes if node.type in in_place for update in updates_of(node)]


def overwritten_constants(graph: Graph) -> list[Update]:
    """GE refuses these in the outermost graph."""
    return [update for update in find_updates(graph) if update.target.node.type in CONSTANTS]


def later_readers(graph: Graph) -> dict[Update, list[Reader]]:
    """For each update of a plain tensor, the nodes that read that tensor and also depend on the update.

    GE lets them see the new value. A reader that is listed under several updates sees the result of the last one.
    """
    updates = [update for update in find_updates(graph) if not update.changes_variable]
    later: dict[Update, list[Reader]] = {update: [] for update in updates}
    readers: dict[Endpoint | Update, list[Reader]] = {
        target: target.node.get_out_data_nodes_and_port_indexes(target.output)
        for target in {update.target for update in updates}
    }
    if all(len(each) == 1 for each in readers.values()):
        return later

    bits = {update.node: 1 << position for position, update in enumerate(updates)}
    upstream: dict[Node, int] = {}  # The bits of the updates that each node depends on.
    for node in graph.sorted_nodes():
        upstream[node] = 0
        for producer in producers_of(node):
            upstream[node] |= upstream.get(producer, 0) | bits.get(producer, 0)
    moved: dict[Reader, Update] = {}
    for update in updates:
        source = moved.get((update.node, update.slot), update.target)
        bit = bits[update.node]
        later[update] = readers[update] = [reader for reader in readers[source] if upstream[reader[0]] & bit]
        readers[source] = [reader for reader in readers[source] if not upstream[reader[0]] & bit]
        moved.update(dict.fromkeys(later[update], update))
    return later


def producers_of(node: Node) -> list[Node]:
    """The nodes that it reads or waits for."""
    return [slot.source.node for slot in node.inputs if slot.source] + node.control_inputs


def owners_in(graph: Graph) -> list[Node]:
    """The nodes that have subgraphs, at any depth, outermost first."""
    return [node for node in graph.get_all_nodes() if node.subgraphs] if graph.get_all_subgraphs() else []


def owner_slot(owner: Node, parameter: Node) -> int:
    """The input slot of `owner` that an input of one of its subgraphs stands for."""
    attrs = parameter.attrs
    index = attrs.get(PARENT_INDEX, attrs.get("index"))
    if not isinstance(index, int):
        return -1
    if PARENT_INDEX in attrs:
        return index
    if owner.type == "For":  # The counter stands for `start`.
        return index and index + 2
    return index + (owner.type in IFS or owner.type in CASES)


def passed_variables(owner: Node, subgraph: Graph) -> Iterator[tuple[Node, int, Node]]:
    """Each input of the subgraph that is read and is given a variable, with the owner's slot and that variable."""
    sources = dict(enumerate(slot.source for slot in owner.inputs))
    for parameter in subgraph.inputs:
        slot = owner_slot(owner, parameter)
        source = None if owner.type == "For" and slot == 0 else sources.get(slot)
        if source and source.node.type in VARIABLES and preparation.has_readers(parameter._native):
            yield parameter, slot, source.node


def loop_output(owner: Node, slot: int) -> int | None:
    """The output that gives the last value of this input, if the node is a loop."""
    output = slot if owner.type in WHILES else slot - 3 if owner.type == "For" else -1
    return output if 0 <= output < owner.get_outputs_size() else None


def copy_variables_into_subgraphs(graph: Graph) -> None:
    """A subgraph that is passed a variable uses the variable itself. So a loop does not carry it as a value."""
    for owner in owners_in(graph):
        for subgraph in (subgraphs := owner.subgraphs):
            for parameter, slot, variable in list(passed_variables(owner, subgraph)):
                copy = _variable_in(subgraph, variable)
                subgraph.replace_all_uses(parameter.output(), copy.output())
                subgraph.add_control_edge(parameter, copy)
                if subgraph == subgraphs[-1] and (output := loop_output(owner, slot)) is not None:
                    for reader, reader_slot in owner.get_out_data_nodes_and_port_indexes(output):
                        reader.set_input(reader_slot, variable.output())
                        owner.graph.add_control_edge(owner, reader)


def _variable_in(subgraph: Graph, variable: Node) -> Node:
    """A variable is identified by its name, so another node that has this name must give it up."""
    for node in subgraph.nodes:
        if node.name == variable.name:
            if node.type in VARIABLES:
                return node
            node.output().set_name(f"{subgraph.name}/{node.name}")
    copy: Node = preparation.copy_node(subgraph._native, variable._native, variable.name)
    return copy
