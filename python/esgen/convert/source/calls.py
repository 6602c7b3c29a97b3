"""Finds the call of an operator's function that makes a node."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from esgen.convert.source import steps, values
from esgen.convert.source.matching import Matcher
from esgen.convert.source.recorder import Made, Recorder
from esgen.convert.source.steps import Argument, Holder, Implicit, Value
from esgen.graph.binding import binding_of
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import AttrValueType, DataType
from esgen.graph.errors import GraphError
from esgen.graph.graph import Node
from esgen.prototypes import Prototype
from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind, Subgraph
from gen_esb.signatures.layout import ResultKind, Role
from gen_esb.signatures.python import signature

Passed = tuple[Argument, Any]  # An argument as the program writes it, and as the twin's call takes it.

_signature = cache(signature)


class NodeCall:
    """Raises GraphError if the node does not fit the operator."""

    def __init__(self, recorder: Recorder, node: Node, operator: Operator, *, slot_by_slot: bool = False) -> None:
        self._recorder, self._node, self._operator = recorder, node, operator
        self._prototype = recorder.shared.prototype_of(operator)
        self._slots, self._attr_types = node.inputs, node.attr_types
        if slot_by_slot:
            self._inputs = [[slot] for slot in range(len(self._slots))]
            self._outputs = [[slot] for slot in range(node.get_outputs_size())]
        else:
            self._inputs, self._outputs = _slots_by_port(node, self._prototype)
        for slots, port in zip(self._inputs, operator.inputs, strict=True):
            if port.kind is PortKind.DYNAMIC and not all(self._slots[slot].source for slot in slots):
                raise GraphError(f"an element of input {port.name!r} has no producer")
        self._settled = {attr.name for attr in operator.attrs if self._can_pass(attr)}  # Others are set after the call.
        for attr in operator.attrs:
            if attr.required and attr.name in self._attr_types and attr.name not in self._settled:
                raise GraphError(f"attribute {attr.name!r} is not of its prototype's type, {attr.type.value}")

    def make(self, variable: str, subgraphs_of: Callable[[Node, Operator], list[Passed]]) -> None:
        """Records the call, makes it in the twin, and records what else the node needs."""
        recorder, node, operator = self._recorder, self._node, self._operator
        function, subgraphs = _signature(operator), iter(subgraphs_of(node, operator))
        parameters = (*function.positional, *function.keyword)
        passed = [
            next(subgraphs) if each.role is Role.SUBGRAPH else self._argument(each, variable) for each in parameters
        ]
        given = zip(parameters, passed, strict=True)
        result = self._prototype.function(
            **{each.name: twin for each, (text, twin) in given if text is not Implicit.DEFAULT}
        )

        orders = _call_order(self._inputs, operator.inputs), _call_order(self._outputs, operator.outputs)
        tensors = self._tensors(result, variable, orders[1])
        twin = tensors[0][1].node if tensors else recorder.builder.graph.nodes[-1]
        at_default = self._settled - twin.attr_types.keys()  # The call does not store them.
        arguments = [
            Implicit.DEFAULT if isinstance(each.source, Attr) and each.source.name in at_default else argument
            for each, (argument, _) in zip(parameters, passed, strict=True)
        ]
        recorder.emit(steps.CallStep(variable, operator, arguments))
        matcher = Matcher(recorder, node, *orders, self._settled)
        if tensors:
            recorder.adopt(node, tensors)
            matcher.match(tensors[0][0])
        else:  # An empty list of outputs gives no way to the node until the graph is built.
            if twin.name != node.name:
                recorder.lose("the name of a node without outputs")
            matcher.match_once_built(twin)

    def _argument(self, parameter: Any, variable: str) -> Passed:
        source = parameter.source
        if isinstance(source, Attr):
            return self._attribute(source, variable)
        if not isinstance(source, Port):
            return Implicit.BUILDER, self._recorder.builder
        if parameter.role is not Role.INPUT:
            count = len(self._outputs[self._operator.outputs.index(source)])
            return Value(AttrType.INT, count), count
        producers = [self._slots[slot].source for slot in self._inputs[parameter.arg_index]]
        tensors = [self._recorder.tensor(each.node.name, each.output) for each in producers if each]
        if source.kind is PortKind.DYNAMIC:
            return [holder for holder, _ in tensors], [twin for _, twin in tensors]
        return tensors[0] if tensors else (Implicit.ABSENT, None)

    def _attribute(self, attr: Attr, variable: str) -> Passed:
        if attr.name not in self._settled:
            return Implicit.DEFAULT, None
        value, stored_type = self._node.get_attr(attr.name), self._attr_types[attr.name]
        if attr.type is AttrType.TYPE:
            value, stored_type = DataType(value), AttrValueType.VT_DATA_TYPE
        elif attr.type is AttrType.INT:
            value, stored_type = int(value), AttrValueType.VT_INT
        argument = self._recorder.value(attr.name, value, stored_type, variable)
        is_left_out = attr.type is AttrType.TENSOR and not attr.required and argument == values.EMPTY_TENSOR
        return (Implicit.DEFAULT, None) if is_left_out else (argument, value)

    def _can_pass(self, attr: Attr) -> bool:
        """Writers store a data type as such or as its number, whichever of the two the prototype has."""
        stored = values.ATTR_TYPES.get(self._attr_types.get(attr.name, AttrValueType.VT_NONE))
        return stored is attr.type or {stored, attr.type} == {AttrType.INT, AttrType.TYPE}

    def _tensors(self, result: Any, variable: str, order: list[int | None]) -> list[Made]:
        """The node's outputs in its own order, from what the call returned; or else any way to the node."""
        kind = _signature(self._operator).result
        if len(self._operator.outputs) < 2 and kind is not ResultKind.LIST:
            return [(Holder(variable), result)]
        tensors = list(self._in_call_order(result if kind is ResultKind.STRUCT else [result], variable))
        numbered = dict(zip(order, tensors, strict=False))
        return [numbered[number] for number in range(len(numbered.keys() - {None}))] or tensors[:1]

    def _in_call_order(self, by_port: list[Any], variable: str) -> Iterator[tuple[Holder, TensorHolder]]:
        for number, (port, tensors) in enumerate(zip(self._operator.outputs, by_port, strict=True)):
            for element, tensor in enumerate(tensors) if port.kind is PortKind.DYNAMIC else [(None, tensors)]:
                yield Holder(variable, self._operator, number, element), tensor


def _slots_by_port(node: Node, prototype: Prototype) -> tuple[list[list[int]], list[list[int]]]:
    """For the inputs and for the outputs. Raises GraphError if a call would lose a slot."""
    inputs, outputs, renames_ports = binding_of(node, prototype)
    names = [slot.name for slot in node.inputs], [slot.name for slot in node.outputs]
    for side, slots, ports in zip(("input", "output"), names, (inputs, outputs), strict=True):
        ports_of = {number: port.name for port in ports for number in port.slots}
        for number, name in enumerate(slots):
            fits = number in ports_of and (not renames_ports or name.startswith(ports_of[number]))
            if not fits and (side == "output" or node.input(number) is not None):
                raise GraphError(f"its prototype has no place for {side} {number} ({name!r})")
    return [list(port.slots) for port in inputs], [list(port.slots) for port in outputs]


def _call_order(by_port: list[list[int]], ports: Sequence[Port]) -> list[int | None]:
    """For each slot that a call creates, the original's. An older prototype may have lacked a port."""
    order: list[int | None] = []
    for numbers, port in zip(by_port, ports, strict=True):
        order += numbers if numbers or port.kind is PortKind.DYNAMIC else [None]
    return order


def operator_shown_by(node: Node) -> Operator:
    """A prototype with a port for each slot. GE's compiler adds operators that no header declares."""
    kinds = [PortKind.REQUIRED if slot.source else PortKind.OPTIONAL for slot in node.inputs]
    return Operator(
        node.type,
        tuple(map(Port, _names([slot.name for slot in node.inputs], "x"), kinds)),
        tuple(Port(name, PortKind.REQUIRED) for name in _names([slot.name for slot in node.outputs], "y")),
        subgraphs=tuple(Subgraph(f"graph{number}", False) for number in range(len(node.subgraphs))),
    )


def _names(recorded: list[str], stem: str) -> list[str]:
    is_usable = len(set(recorded)) == len(recorded) and all(
        re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in recorded
    )
    return recorded if is_usable else [f"{stem}{number}" for number in range(len(recorded))]
