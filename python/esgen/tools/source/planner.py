"""Finds the calls that build a graph.

Each call is also made, on a twin of the graph. Comparing the twin's node with the original shows what else the
program must set, and a call that the builder refuses fails here rather than in the user's hands.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import AttrValueType, DataType, InputType
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.prototypes import declare_operator
from esgen.tools.source import steps, values
from esgen.tools.source.matching import match_attrs, match_node, match_slots
from esgen.tools.source.recorder import Recorder, Shared, UnknownOperatorError
from esgen.tools.source.slots import in_call_order, slots_by_port
from esgen.tools.source.steps import Argument, Holder, Implicit, Program, Value
from gen_esb.diagnostics import Warn
from gen_esb.output import Companions
from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind
from gen_esb.signatures.layout import Result, Role
from gen_esb.signatures.python import signature

MAX_NESTING = 100  # The program's functions call each other as deeply as the graphs nest.

_INPUT_TYPES = {member.value: member for member in InputType}
_signature = cache(signature)

# As the program spells an argument, and as the twin's call takes it.
_Both = tuple[Argument, Any]


def plan(graph: Graph, operators: Mapping[str, Operator], constants: Companions, on_loss: Warn | None) -> Program:
    shared = Shared(operators, constants, on_loss)
    _Planner(shared, graph, "build", 0).run()
    shared.program.constants_folder = constants.folder.name if constants else None
    return shared.program


class _Planner(Recorder):
    def __init__(self, shared: Shared, graph: Graph, function_name: str, depth: int) -> None:
        super().__init__(shared, graph, function_name)
        self._graph, self._depth = graph, depth
        self._variables = values.Identifiers(shared.may_be_function)

    def run(self) -> Graph:
        """Adds the graph's function to the program, and returns the twin."""
        with self.at(None):
            self._builder = GraphBuilder(values.name(self.function.graph_name))
        net_outputs = []
        for node in self._graph.sorted_nodes(control_edges=False):
            if node.type == "NetOutput":
                net_outputs.append(node)
                continue
            with self.at(node):
                variable = self._variables.new(values.name(node.name), node.type)
                if not self._add_source(node, variable):
                    self._add_call(node, variable)
        with self.at(None):
            built = self._build(net_outputs)
        for node, action in self.once_built:
            with self.at(node):
                action()
        with self.at(None):
            match_attrs(self, self._graph, built, None)
            for subgraph in self._graph.get_all_subgraphs():
                if subgraph.name and built.get_subgraph(subgraph.name) is None:
                    self.lose(f"subgraph {subgraph.name!r}, which belongs to no node")
        self.shared.program.functions.append(self.function)
        return built

    def _build(self, net_outputs: list[Node]) -> Graph:
        if len(net_outputs) > 1:
            raise GraphError("it has more than one NetOutput")
        outputs = [self.tensor(endpoint) for endpoint in self._graph.outputs]
        built = self._builder.build_and_reset([twin for _, twin in outputs])
        self.emit(steps.Build([holder for holder, _ in outputs]))
        if missing := {node.name for node in self._graph.inputs} - {node.name for node in built.inputs}:
            raise GraphError(f"a builder cannot create its input {min(missing)!r}")
        for node in net_outputs:
            twin = self.twins[node] = built.nodes[-1]
            self.once_built.append((node, partial(match_node, self, node, twin.name, range(len(outputs)), ())))
        return built

    def _add_source(self, node: Node, variable: str) -> bool:
        """Inputs, variables and constants, which the builder makes itself. False for any other node."""
        inputs = node.inputs
        if len(inputs) > 1 or len(node.outputs) != 1 or (inputs and inputs[0].source) or node.subgraphs:
            return False
        types = node.attr_types
        index = node.get_attr("index") if types.get("index") is AttrValueType.VT_INT else None
        settled = []
        if node.type in _INPUT_TYPES and index is not None:
            tensor = self._add_input(node, variable, index)
        elif node.type == "Variable":
            self.emit(steps.Variable(variable, index or 0, node.name))
            tensor = self._builder.create_variable(index or 0, node.name)
        elif node.type == "Const" and types.get("value") is AttrValueType.VT_TENSOR and not inputs:
            value = node.get_attr("value")
            self.emit(steps.Constant(variable, self.value("value", value, AttrValueType.VT_TENSOR, variable)))
            tensor = self._builder.create_const(value)
            settled.append("value")
        else:
            return False
        self.tensors[Endpoint(node, 0)] = self._adopt(node, Holder(variable), tensor)
        if node.type not in _INPUT_TYPES or not inputs:
            match_node(self, node, Holder(variable), range(len(inputs)), [0], settled)
            return True
        # Building copies an input node's output descriptor to its input, so what only the output has must wait.
        only_on_output = node.get_output_desc(0).attr_types.keys() - node.get_input_desc(0).attr_types.keys()
        match_slots(self, node, Holder(variable), False, [0], only_on_output)
        match_node(self, node, Holder(variable), (), ())
        for is_input in (True, False):
            self.once_built.append((node, partial(match_slots, self, node, node.name, is_input, [0])))
        return True

    def _add_input(self, node: Node, variable: str, index: int) -> TensorHolder:
        step = steps.Input(variable, index, node.name, _INPUT_TYPES[node.type])
        if step.type is InputType.DATA:  # C++ takes either a type or a descriptor.
            desc = node.get_output_desc(0)
            step.data_type, step.format, step.shape = desc.data_type, desc.format, tuple(desc.shape)
        self.emit(step)
        return self._builder.create_input(
            index, name=step.name, type_str=step.type, data_type=step.data_type, format=step.format, shape=step.shape
        )

    def _adopt(self, node: Node, holder: Holder, tensor: TensorHolder) -> tuple[Holder, TensorHolder]:
        self.twins[node], self.handles[node] = tensor.node, holder
        if tensor.name != node.name:
            tensor.set_name(node.name)
            self.emit(steps.Describe(self.use(holder), {"name": node.name}))
        return holder, tensor

    def _add_call(self, node: Node, variable: str) -> None:
        operator = self.shared.operators.get(node.type)
        if operator is None:
            raise UnknownOperatorError(f"{self.place}: there is no prototype of this operator")
        self.shared.program.operators[operator.name] = operator
        inputs = slots_by_port(node.inputs, node.get_input_desc, operator.inputs)
        outputs = slots_by_port(node.outputs, node.get_output_desc, operator.outputs)
        arguments, settled = self._arguments(node, operator, inputs, outputs, variable)
        given = {name: twin for name, (argument, twin) in arguments.items() if argument is not Implicit.DEFAULT}
        result = declare_operator(operator).function(**given)
        self.emit(steps.Call(variable, operator, [argument for argument, _ in arguments.values()]))

        input_order, output_order = in_call_order(inputs, operator.inputs), in_call_order(outputs, operator.outputs)
        tensors = list(_tensors_of(result, operator, variable))
        for number, tensor in zip(output_order, tensors, strict=False):
            if number is not None:
                self.tensors[Endpoint(node, number)] = tensor
        if tensors:
            holder, _ = self._adopt(node, *tensors[0])
            match_node(self, node, holder, input_order, output_order, settled)
            return
        # An empty list of outputs gives no way to the node until the graph is built.
        twin = self.twins[node] = self._builder.graph.nodes[-1]
        if twin.name != node.name:
            self.lose("the name of a node without outputs")
        self.once_built.append((node, partial(match_node, self, node, twin.name, input_order, (), settled)))

    def _arguments(
        self, node: Node, operator: Operator, inputs: list[list[int]], outputs: list[list[int]], variable: str
    ) -> tuple[dict[str, _Both], set[str]]:
        """By parameter name; and the attributes that they settle."""
        sources, types = [slot.source for slot in node.inputs], node.attr_types
        subgraphs = self._subgraph_arguments(node, operator)
        arguments: dict[str, _Both] = {}
        settled = set()
        function = _signature(operator)
        for parameter in (*function.positional, *function.keyword):
            source = parameter.source
            both: _Both = Implicit.BUILDER, self._builder
            if parameter.role is Role.SUBGRAPH:
                both = subgraphs.pop(0)
            elif isinstance(source, Port) and parameter.role is Role.INPUT:
                both = self._input_argument(source, [sources[number] for number in inputs[parameter.arg_index]])
            elif isinstance(source, Port):
                count = len(outputs[operator.outputs.index(source)])
                both = Value(AttrType.INT, count), count
            elif isinstance(source, Attr):
                both = self._attr_argument(node, source, types.get(source.name), variable)
                if isinstance(both[0], Value) and values.ATTR_TYPES[types[source.name]] is source.type:
                    settled.add(source.name)
            arguments[parameter.name] = both
        return arguments, settled

    def _input_argument(self, port: Port, sources: list[Endpoint | None]) -> _Both:
        tensors = [self.tensor(source) for source in sources if source]
        if port.kind is not PortKind.DYNAMIC:
            return tensors[0] if tensors else (Implicit.ABSENT, None)
        if len(tensors) < len(sources):
            raise GraphError(f"an element of input {port.name!r} has no producer")
        return [holder for holder, _ in tensors], [twin for _, twin in tensors]

    def _attr_argument(self, node: Node, attr: Attr, stored_type: AttrValueType | None, variable: str) -> _Both:
        """An attribute that is stored with another type than its prototype's is set after the call."""
        if stored_type is None:
            return Implicit.DEFAULT, None
        value = node.get_attr(attr.name)
        if attr.required and attr.type is AttrType.TYPE and stored_type is AttrValueType.VT_INT:
            value, stored_type = DataType(value), AttrValueType.VT_DATA_TYPE
        if values.ATTR_TYPES.get(stored_type) is not attr.type:
            if attr.required:
                raise GraphError(f"attribute {attr.name!r} is not of its prototype's type, {attr.type.value}")
            return Implicit.DEFAULT, None
        argument = self.value(attr.name, value, stored_type, variable)
        return (Implicit.DEFAULT if argument == values.EMPTY_TENSOR and not attr.required else argument), value

    def _subgraph_arguments(self, node: Node, operator: Operator) -> list[_Both]:
        graphs = node.subgraphs
        spare = len(graphs) - sum(not port.dynamic for port in operator.subgraphs)
        dynamic = sum(port.dynamic for port in operator.subgraphs)
        if spare < 0 or (spare > 0 and dynamic != 1):
            raise GraphError(f"its {len(graphs)} subgraphs cannot be shared out among those of its prototype")
        if graphs and self._depth == MAX_NESTING:
            raise GraphError(f"subgraphs nest more than {MAX_NESTING} deep")
        calls, twins = [], []
        for graph in graphs:
            calls.append(steps.Subgraph(self.shared.functions.new(graph.name, "subgraph", prefix="build_")))
            twins.append(_Planner(self.shared, graph, calls[-1].function, self._depth + 1).run())
        arguments: list[_Both] = []
        start = 0
        for port in operator.subgraphs:
            end = start + (spare if port.dynamic else 1)
            arguments.append((calls[start:end], twins[start:end]) if port.dynamic else (calls[start], twins[start]))
            start = end
        return arguments


def _tensors_of(result: Any, operator: Operator, variable: str) -> Iterator[tuple[Holder, TensorHolder]]:
    """Each output of a call; or for an operator that has none, its control handle."""
    if not operator.outputs:
        yield Holder(variable), result
        return
    of_ports = result if _signature(operator).result is Result.STRUCT else [result]
    for number, (port, tensors) in enumerate(zip(operator.outputs, of_ports, strict=True)):
        for element, tensor in enumerate(tensors) if port.kind is PortKind.DYNAMIC else [(None, tensors)]:
            yield Holder(variable, operator, number, element), tensor
