"""The order and the names of parameters and results, which all three languages share."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from gen_esb.schema.model import Attr, Operator, Port, PortKind, Subgraph
from gen_esb.signatures.names import UsedNames


class Role(Enum):
    INPUT = auto()
    BUILDER = auto()
    OUTPUT_COUNT = auto()
    SUBGRAPH = auto()
    ATTR = auto()


class ResultKind(Enum):
    TENSOR = auto()  # One static output, or the control handle of an operator without outputs.
    LIST = auto()  # One dynamic output.
    STRUCT = auto()


@dataclass(slots=True)
class Slot:
    name: str
    role: Role
    source: Port | Subgraph | Attr | None  # None for the builder.
    arg_index: int  # The place among EsgenAddNode's arguments; -1 for the builder.


class Field(NamedTuple):
    name: str
    port: Port


@dataclass(slots=True)
class Layout:
    slots: list[Slot]
    fields: list[Field]
    scope: UsedNames  # For further parameters, such as the lengths that C needs.


def lay_out(op: Operator, reserved: frozenset[str], builder_name: str, prefixes: tuple[str, ...] = ()) -> Layout:
    """Inputs, builder, output counts, subgraphs, required attributes, optional attributes.

    A name is replaced if it is `reserved`, or starts with one of the `prefixes`.
    """
    declared = [item.name for group in (op.inputs, op.subgraphs, op.attrs) for item in group]
    output_names = [port.name for port in op.outputs]
    scope, output_scope = UsedNames(declared), UsedNames(output_names)
    every_name = declared + output_names
    if prefixes and any(prefix in " ".join(every_name) for prefix in prefixes):
        reserved = reserved.union([name for name in every_name if name.startswith(prefixes)])
    # Nearly every prototype's names can stay as they are.
    is_plain = reserved.isdisjoint(every_name) and len(set(every_name)) == len(every_name)
    inputs = {} if is_plain else {port.name: "in_" * (port.name in reserved) + port.name for port in op.inputs}

    def claim(among: UsedNames, name: str, if_like_input: str, if_reserved: str) -> str:
        if is_plain:
            return name
        wanted = if_like_input + inputs[name] if name in inputs else if_reserved * (name in reserved) + name
        return among.claim(wanted, name)

    fields = [Field(claim(output_scope, port.name, "ref_", "out_"), port) for port in op.outputs]
    slots = [Slot(claim(scope, port.name, "", ""), Role.INPUT, port, i) for i, port in enumerate(op.inputs)]
    for name, port in fields:
        if port.kind is PortKind.DYNAMIC:
            slots.append(Slot(scope.claim(f"{name}_num"), Role.OUTPUT_COUNT, port, len(slots)))
    for graph in op.subgraphs:
        slots.append(Slot(claim(scope, graph.name, "subgraph_", "subgraph_"), Role.SUBGRAPH, graph, len(slots)))
    optional = []
    for index, attr in enumerate(op.attrs, len(slots)):
        slot = Slot(claim(scope, attr.name, "attr_", "attr_"), Role.ATTR, attr, index)
        if attr.required:
            slots.append(slot)
        else:
            optional.append(slot)
    slots += optional
    if needs_builder(op):
        slots.insert(len(op.inputs), Slot(scope.claim(builder_name), Role.BUILDER, None, -1))
    return Layout(slots, fields, scope)


def needs_builder(op: Operator) -> bool:
    """Whether a call may have no tensor that names its builder."""
    return first_trailing_optional(op) == 0


def takes_numbers(op: Operator) -> bool:
    """A number becomes a constant in the graph of another input, so a lone required input cannot be one."""
    return len(op.inputs) > 1 or (len(op.inputs) == 1 and op.inputs[0].kind is PortKind.OPTIONAL)


def first_trailing_optional(op: Operator) -> int:
    index = len(op.inputs)
    while index and op.inputs[index - 1].kind is PortKind.OPTIONAL:
        index -= 1
    return index


def has_counts_or_subgraphs(op: Operator) -> bool:
    """These follow the inputs and have no defaults, so the inputs can have none either."""
    return bool(op.subgraphs) or PortKind.DYNAMIC in [port.kind for port in op.outputs]


def result_of(op: Operator) -> ResultKind:
    if len(op.outputs) > 1:
        return ResultKind.STRUCT
    return ResultKind.LIST if op.outputs and op.outputs[0].kind is PortKind.DYNAMIC else ResultKind.TENSOR
