"""How to call an operator so as to get a node. The nodes of one form share one recipe."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from esgen.convert.source import values
from esgen.convert.source.layout import per_operator
from esgen.convert.source.matching import Matcher
from esgen.convert.source.recorder import Made
from esgen.convert.source.slots import in_call_order, slots_by_port
from esgen.convert.source.steps import Argument, Holder, Implicit, Value
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import AttrValueType
from esgen.graph.errors import GraphError
from esgen.graph.graph import InputSlot, Node
from esgen.prototypes import declare_operator
from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind, Subgraph
from gen_esb.signatures.layout import ResultKind, Role
from gen_esb.signatures.python import signature

_Place = tuple[int, str]  # A parameter's position and name.
_signature = per_operator(signature)
_function = per_operator(lambda operator: declare_operator(operator).function)


class Recipe:
    """Raises GraphError if the node does not fit the operator."""

    def __init__(self, node: Node, operator: Operator, builder: GraphBuilder, *, slot_by_slot: bool = False) -> None:
        self.operator = operator
        self.function: Callable[..., Any] = _function(operator)
        # What is the same in each call: as the program spells it, and as the twin's call takes it.
        self.arguments: list[Argument] = []
        self.given: dict[str, Any] = {}
        # The parameters that vary, each with its slots or with the number and the type of its attribute.
        self.inputs: list[tuple[_Place, int]] = []
        self.input_lists: list[tuple[_Place, list[int]]] = []
        self.attrs: list[tuple[_Place, int, Attr, AttrValueType]] = []
        self.subgraphs: list[_Place] = []

        input_slots, output_slots, attr_types = node.inputs, node.outputs, node.attr_types
        if slot_by_slot:
            inputs, outputs = ([[slot] for slot in range(len(side))] for side in (input_slots, output_slots))
        else:
            inputs = slots_by_port(input_slots, node.get_input_desc, operator.inputs)
            outputs = slots_by_port(output_slots, node.get_output_desc, operator.outputs)
        function = _signature(operator)
        for position, parameter in enumerate((*function.positional, *function.keyword)):
            place, source = (position, parameter.name), parameter.source
            self.arguments.append(Implicit.DEFAULT)
            if parameter.role is Role.SUBGRAPH:
                self.subgraphs.append(place)
            elif isinstance(source, Attr):
                self._take_attr(place, source, attr_types)
            elif not isinstance(source, Port):
                self._fix(place, Implicit.BUILDER, builder)
            elif parameter.role is Role.INPUT:
                self._take_input(place, source, inputs[parameter.arg_index], input_slots)
            else:
                count = len(outputs[operator.outputs.index(source)])
                self._fix(place, Value(AttrType.INT, count), count)

        self._gives_struct = function.result is ResultKind.STRUCT
        self._gives_one = len(operator.outputs) < 2 and function.result is not ResultKind.LIST
        settled = {attr.name for _, _, attr, stored in self.attrs if values.ATTR_TYPES[stored] is attr.type}
        input_order, output_order = in_call_order(inputs, operator.inputs), in_call_order(outputs, operator.outputs)
        self.matcher = Matcher(node, input_order, output_order, settled)

    def tensors(self, result: Any, variable: str) -> list[Made]:
        """The node's outputs in its own order, from what the call returned; or else any way to the node."""
        if self._gives_one:
            return [(Holder(variable), result)]
        tensors = list(self._in_call_order(result if self._gives_struct else [result], variable))
        numbered = dict(zip(self.matcher.outputs, tensors, strict=False))
        return [numbered[number] for number in range(len(numbered.keys() - {None}))] or tensors[:1]

    def _in_call_order(self, by_port: list[Any], variable: str) -> Iterator[tuple[Holder, TensorHolder]]:
        for number, (port, tensors) in enumerate(zip(self.operator.outputs, by_port, strict=True)):
            for element, tensor in enumerate(tensors) if port.kind is PortKind.DYNAMIC else [(None, tensors)]:
                yield Holder(variable, self.operator, number, element), tensor

    def _fix(self, place: _Place, argument: Argument, value: object) -> None:
        self.arguments[place[0]], self.given[place[1]] = argument, value

    def _take_input(self, place: _Place, port: Port, slots: list[int], sources: list[InputSlot]) -> None:
        connected = [slot for slot in slots if sources[slot].source]
        if port.kind is PortKind.DYNAMIC:
            if len(connected) < len(slots):
                raise GraphError(f"an element of input {port.name!r} has no producer")
            self.input_lists.append((place, slots))
        elif connected:
            self.inputs.append((place, connected[0]))
        else:
            self._fix(place, Implicit.ABSENT, None)

    def _take_attr(self, place: _Place, attr: Attr, types: dict[str, AttrValueType]) -> None:
        """An attribute that is stored with another type than its prototype's is set after the call."""
        if (stored := types.get(attr.name)) is None:
            return
        is_type_by_number = attr.required and attr.type is AttrType.TYPE and stored is AttrValueType.VT_INT
        if is_type_by_number or values.ATTR_TYPES.get(stored) is attr.type:
            self.attrs.append((place, list(types).index(attr.name), attr, stored))
        elif attr.required:
            raise GraphError(f"attribute {attr.name!r} is not of its prototype's type, {attr.type.value}")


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
