"""Finds the calls that build a graph.

Each call is also made, on a twin of the graph. Comparing the twin's node with the original shows what else the
program must set, and a call that the builder refuses fails here rather than in the user's hands.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

from esgen.convert.source import steps, values
from esgen.convert.source.calls import NodeCall, Passed, operator_shown_by
from esgen.convert.source.constant_files import ConstantFiles
from esgen.convert.source.matching import Matcher, match_attrs, match_slots
from esgen.convert.source.recorder import LossError, Recorder, Shared, SourceError, UnknownOperatorError
from esgen.convert.source.steps import Holder, Program
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import AttrValueType, DataType, InputType
from esgen.graph.errors import GraphError
from esgen.graph.files import has_descs_of, lacks_value
from esgen.graph.graph import Graph, Node
from gen_esb.diagnostics import Warn
from gen_esb.schema.model import Operator

MAX_NESTING = 100  # The program's functions call each other as deeply as the graphs nest.

_INPUT_TYPES = {member.value: member for member in InputType}
_SOURCE_TYPES = {*_INPUT_TYPES, "Const", "Variable"}


def plan(
    graph: Graph, operators: Mapping[str, Operator], constants: ConstantFiles, on_loss: Warn | None, is_python: bool
) -> Program:
    """The program's builders check their calls, unless that would refuse the graph."""

    def attempt(checks: bool) -> Shared:
        shared = Shared(operators, constants, Program(checks), on_loss is not None, is_python, _is_from_builder(graph))
        _Planner(shared, graph, "build", 0).run()
        return shared

    try:
        shared = attempt(checks=True)
    except (LossError, UnknownOperatorError):
        raise
    except SourceError:
        shared = attempt(checks=False)
    if on_loss:
        for loss in shared.losses:
            on_loss(loss, None)
    shared.program.constants_folder = constants.folder.name if constants else None
    return shared.program


def _is_from_builder(graph: Graph) -> bool:
    """Only builders name the output node after its graph."""
    return all(node.name.startswith("NetOutput_") for node in graph.nodes if node.type == "NetOutput")


class _Planner(Recorder):
    def __init__(self, shared: Shared, graph: Graph, function_name: str, depth: int) -> None:
        super().__init__(shared, graph, function_name)
        self._depth = depth
        self._variables = values.Identifiers(shared.operators, reserved_prefixes=("build_", "op_"))
        self._indexes = _input_indexes(graph)
        self._net_outputs: list[Node] = []

    def run(self) -> Graph:
        """Adds the graph's function to the program, and returns the twin."""
        with self.naming_the_place():
            self.builder = GraphBuilder(values.name(self.function.graph_name), check=self.shared.program.checks)
            for node in self._in_program_order():
                self._add(node)
            self.current = None
            built = self._build()
            for self.current, action in self.once_built:  # noqa: B020
                action()
            self.current = None
            match_attrs(self, self.graph, built, None)
            for subgraph in self.graph.get_all_subgraphs():
                if subgraph.name and built.get_subgraph(subgraph.name) is None:
                    self.lose(f"subgraph {subgraph.name!r}, which belongs to no node")
        self.shared.program.functions.append(self.function)
        return built

    def _in_program_order(self) -> Iterable[Node]:
        """Exporters put the constants first. People put each before its first use."""
        nodes = self.graph.sorted_nodes(control_edges=False)
        if self.shared.exact:
            return nodes
        constants = dict.fromkeys(node for node in nodes if node.type == "Const" and not node.get_inputs_size())
        ordered: dict[Node, None] = {}
        for node in nodes:
            if node not in constants:
                ordered |= {source.node: None for _, _, source in node.inputs if source and source.node in constants}
                ordered[node] = None
        return ordered | constants

    def _add(self, node: Node) -> None:
        self.current = node.name
        if node.type == "NetOutput":
            self._net_outputs.append(node)
            return
        # torchair names an input that is changed in place after its address, and notes the name in the model.
        wish = str(node.get_attr("_origin_data_name")) if node.has_attr("_origin_data_name") else ""
        variable = self._variables.new(wish or values.name(node.name), node.type)
        if node.type not in _SOURCE_TYPES or not self._add_source(node, variable):
            self._add_call(node, variable)

    def _build(self) -> Graph:
        if len(self._net_outputs) > 1:
            raise GraphError("it has more than one NetOutput")
        outputs = [self.tensor(node.name, output) for node, output in self.graph.outputs]
        built = self.builder.build_and_reset([twin for _, twin in outputs])
        self.emit(steps.Build([holder for holder, _ in outputs]))
        if missing := self._indexes.keys() - {node.name for node in built.inputs}:
            raise GraphError(f"a builder cannot create its input {min(missing)!r}")
        for node in self._net_outputs:
            Matcher(self, node, range(len(outputs)), ()).match_once_built(
                built.find_node_by_name(f"NetOutput_{built.name}")
            )
        return built

    def _add_source(self, node: Node, variable: str) -> bool:
        """Inputs, variables and constants, which the builder makes itself. False for any other node."""
        sources = node.inputs
        if len(sources) > 1 or (sources and sources[0].source) or len(node.outputs) != 1 or node.subgraphs:
            return False
        types, holder = node.attr_types, Holder(variable)
        if node.type == "Const" and types.get("value") is AttrValueType.VT_TENSOR and not sources:
            value = node.get_attr("value")
            self.emit(steps.Constant(variable, self.value("value", value, AttrValueType.VT_TENSOR, variable)))
            self.adopt(node, [(holder, self.builder.create_const(value))])
            Matcher(self, node, (), [0], ["value"]).match(holder)
        elif node.type == "Variable":
            index = node.get_attr("index") if types.get("index") is AttrValueType.VT_INT else 0
            self.emit(steps.Variable(variable, index, node.name))
            self.adopt(node, [(holder, self.builder.create_variable(index, node.name))])
            Matcher(self, node, range(len(sources)), [0]).match(holder)
        elif node.type in _INPUT_TYPES:
            self._add_input(node, variable)
        else:
            return False
        return True

    def _add_input(self, node: Node, variable: str) -> None:
        step, holder = (
            steps.Input(variable, self._indexes[node.name], node.name, _INPUT_TYPES[node.type]),
            Holder(variable),
        )
        if step.type is InputType.DATA or self.shared.is_python:  # C++ takes either a type or a descriptor.
            desc = node.get_output_desc(0)
            step.data_type, step.format, step.shape = desc.data_type, desc.format, tuple(desc.shape)
        self.emit(step)
        # A descriptor does not tell a float32 scalar from a tensor of which nothing is known, so neither is declared.
        data_type = None if step.data_type is DataType.DT_FLOAT else step.data_type
        tensor = self.builder.create_input(
            step.index,
            name=step.name,
            type_str=step.type,
            data_type=data_type,
            format=step.format,
            shape=step.shape or None,
        )
        self.adopt(node, [(holder, tensor)])
        settled = ["index"] if self._depth == 0 else []  # A subgraph's index says which operand it gets, so it stays.
        if not (node.get_inputs_size() and self.shared.exact):
            Matcher(self, node, (), [0], settled).match(holder)
            return
        if not has_descs_of(self._as_built(tensor), node):
            # Building copies an input node's output descriptor to its input, so what only the output has must wait.
            only_on_output = node.get_output_desc(0).attr_types.keys() - node.get_input_desc(0).attr_types.keys()
            match_slots(self, node, holder, False, [0], only_on_output)
            for is_input in (True, False):
                self.once_built.append((node.name, partial(match_slots, self, node, node.name, is_input, [0])))
        Matcher(self, node, (), (), settled).match(holder)

    @staticmethod
    def _as_built(input_tensor: TensorHolder) -> Node:
        node = input_tensor.node
        node.update_input_desc(0, node.get_output_desc(0))
        return node

    def _add_call(self, node: Node, variable: str) -> None:
        shared = self.shared
        if lacks_value(node):
            self.emit(steps.LeftOut("the values of this constant, which the graph does not hold"))
        # Calling Const would store its default, an empty tensor, in the place of values that were left out.
        if (shared.is_python and lacks_value(node)) or not self._call_prototype(node, variable):
            operator = operator_shown_by(node)
            if operator not in shared.program.declared:
                shared.program.declared[operator] = shared.functions.new(node.type, prefix="op_")
            NodeCall(self, node, operator, slot_by_slot=True).make(variable, self._subgraph_arguments)

    def _call_prototype(self, node: Node, variable: str) -> bool:
        """False if the node fits no prototype, and the program is to declare one."""
        shared, call = self.shared, None
        may_declare = shared.is_python and shared.lossy
        if (operator := shared.operators.get(node.type)) is None:
            if may_declare:
                return False
            raise UnknownOperatorError(self.place, node.type)
        try:
            call = NodeCall(self, node, operator)
            call.make(variable, self._subgraph_arguments)
        except (TypeError, ValueError):
            # What a checking builder refuses is first tried without checks.
            has_begun = call and (shared.program.checks or operator.subgraphs or node.name in self.made)
            if has_begun or not may_declare:
                raise
            return False
        shared.program.operators[operator.name] = operator
        return True

    def _subgraph_arguments(self, node: Node, operator: Operator) -> list[Passed]:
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
        arguments: list[Passed] = []
        start = 0
        for port in operator.subgraphs:
            end = start + (spare if port.dynamic else 1)
            arguments.append((calls[start:end], twins[start:end]) if port.dynamic else (calls[start], twins[start]))
            start = end
        return arguments


def _input_indexes(graph: Graph) -> dict[str, int]:
    """By name. Indexes that are not 0, 1 and so on count as not set: GE then numbers the inputs in their order."""
    inputs = graph.inputs
    if [node.attrs.get("index") for node in inputs] != list(range(len(inputs))):
        inputs = list(filter(set(inputs).__contains__, graph.nodes))
    return {node.name: index for index, node in enumerate(inputs)}
