"""The steps that rewrite control flow."""

from __future__ import annotations

from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.builtin import operator
from esgen.graph.enums import DataType
from esgen.graph.graph import Graph, Node
from esgen.graph.op_types import CASES, CONSTANTS, IFS, VARIABLES, WHILES
from esgen.graph.updates import PARENT_INDEX, owner_slot, owners_in
from esgen.passes.preparation.editing import Edges, call, named

_FOR_BOUNDS = 3  # start, limit and delta.


def for_to_while(node: Node) -> None:
    """The loop counts its rounds and calls the old body. It runs while rounds * |delta| < |limit - start|."""
    graph, name, count = node.graph, node.name, node.get_outputs_size()
    start, limit, delta, *values = _operands(node)
    [body] = node.subgraphs
    add, mul, absolute = operator("Add"), operator("Mul"), operator("Abs")
    zero = named(graph.builder.create_scalar_int32(0), f"{name}_i")
    carried = [
        named(operator("Identity")(zero), f"{name}_i_Identity"),
        named(absolute(delta), f"{name}_Abs_0"),
        named(absolute(named(operator("Sub")(limit, start), f"{name}_Sub_0")), f"{name}_Abs_1"),
        start,
        delta,
        *values,
    ]
    called = _renumbered(node, body, {0: 0} | {_FOR_BOUNDS + at: 1 + at for at in range(len(values))})
    edges = Edges(node)
    node.graph.remove_node(node)  # This frees the names of its subgraphs.

    builder, (rounds, stride, span, *_) = _loop_graph(f"{called.name}_Cond", len(carried))
    goes_on = operator("Less")(mul(rounds, stride).set_name("Mul"), span).set_name("Less")
    condition = _with_prefix(builder.build_and_reset([goes_on]))

    builder, (rounds, stride, span, first, step, *rest) = _loop_graph(f"{called.name}_Body", len(carried))
    counter = add(first, mul(rounds, step).set_name("Mul")).set_name("Add_1")
    results = call("PartitionedCall", [counter, *rest], count, called)
    named(results[0], called.name)
    next_round = add(rounds, builder.create_scalar_int32(1).set_name("Const")).set_name("Add_0")
    loop_body = _with_prefix(builder.build_and_reset([next_round, stride, span, first, step, *results]))

    last = call("While", carried, len(carried), condition, loop_body)
    first_value = len(carried) - len(values)
    edges.give_to(named(last[0], f"{name}_While").node, {at: first_value + at for at in range(count)})


def wire_subgraphs(graph: Graph) -> None:
    """Ties the inputs and outputs of subgraphs to their owners, and gives their nodes a prefix.

    A While is left as it is, because saving wires it.
    """
    for owner in owners_in(graph):
        for subgraph in () if owner.type in WHILES else owner.subgraphs:
            parameters = subgraph.inputs
            if any(each.has_attr(PARENT_INDEX) for each in parameters) or _has_prefix(subgraph, owner):
                continue
            for parameter in parameters:
                parameter.set_attr(PARENT_INDEX, owner_slot(owner, parameter))
            for node in subgraph.nodes:
                if node.type == "NetOutput":
                    for slot in range(node.get_inputs_size()):
                        node.set_input_attr(PARENT_INDEX, slot, slot)
                elif node.type not in VARIABLES:
                    node.output().set_name(f"{owner.name}_{subgraph.name}/{node.name}")


def chosen_branch(node: Node) -> Graph | None:
    """The one subgraph that an If or a Case on a constant runs."""
    condition = node.get_in_data_nodes_and_port_indexes(0).node
    if condition.type not in CONSTANTS or not condition.has_attr("value") or not (branches := node.subgraphs):
        return None
    value = condition.get_attr("value")
    if node.type in CASES and value.data_type != DataType.DT_INT32:
        return None
    if value.shape:
        index = int(0 not in value.shape)
    elif value.data_type in (DataType.DT_FLOAT, DataType.DT_DOUBLE):
        index = int(value.data) if abs(value.data) < 2**31 else -1
    elif value.data_type == DataType.DT_STRING:
        return None
    else:  # GE reads at most 32 bits, whatever the type.
        index = int.from_bytes(value.raw[:4], "little", signed=value.raw.nbytes > 1)
    if index < 0:
        return None
    return branches[min(int(index == 0) if node.type in IFS else index, len(branches) - 1)]


def branch_to_call(node: Node, branch: Graph) -> Node:
    """Replaces an If or a Case by a call of one of its subgraphs."""
    condition, *arguments = _operands(node)
    count = node.get_outputs_size()
    called = _renumbered(node, branch, {at + 1: at for at in range(len(arguments))})
    edges = Edges(node)
    node.graph.remove_node(node)  # This frees the names of its subgraphs.
    # A call needs an argument to find its graph.
    caller = named(call("PartitionedCall", arguments or [condition], count, called)[0], called.name).node
    edges.give_to(caller, {at: at for at in range(count)})
    return caller


def cast_condition(node: Node) -> None:
    """GE gives an If or a While an int32 condition: the size of a tensor, or a scalar after a Cast."""
    if node.type in WHILES:
        readers = [each for subgraph in node.subgraphs[:1] for each in subgraph.nodes if each.type == "NetOutput"]
    else:
        readers = [node] if node.type in IFS else []
    for reader in readers:
        condition = reader.get_in_data_nodes_and_port_indexes(0).tensor
        if condition.shape:
            reader.set_input(0, named(operator("Size")(condition), f"{reader.name}_Size"))
        elif condition.shape == () and condition.data_type not in (None, DataType.DT_INT32, DataType.DT_STRING):
            reader.set_input(0, named(operator("Cast")(condition, dst_type=DataType.DT_INT32), f"{reader.name}_Cast"))


def _operands(node: Node) -> list[TensorHolder]:
    return [node.get_in_data_nodes_and_port_indexes(slot).tensor for slot in range(node.get_inputs_size())]


def _renumbered(owner: Node, subgraph: Graph, slots: dict[int, int]) -> Graph:
    """A copy of the subgraph for another owner, which has each old input slot in a new place."""
    copy = subgraph.copy()
    for parameter in copy.inputs:
        if parameter.has_attr(PARENT_INDEX):
            parameter.set_attr(PARENT_INDEX, slots.get(owner_slot(owner, parameter), -1))
    return copy


def _loop_graph(name: str, count: int) -> tuple[GraphBuilder, list[TensorHolder]]:
    builder = GraphBuilder(name)
    return builder, [builder.create_input(index, name=f"Data_{index}") for index in range(count)]


def _with_prefix(graph: Graph) -> Graph:
    for node in graph.nodes:
        node.output().set_name(f"{graph.name}/{'Node_Output' if node.type == 'NetOutput' else node.name}")
    return graph


def _has_prefix(subgraph: Graph, owner: Node) -> bool:
    return any(node.name.startswith(f"{owner.name}_{subgraph.name}/") for node in subgraph.nodes)
