"""Finds the calls that build a graph.

Each call is also made, on a twin of the graph. Comparing the twin's node with the original shows what else the
program must set, and a call that the builder refuses fails here rather than in the user's hands.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from esgen.convert.source import steps, values
from esgen.convert.source.matching import Matcher, match_attrs, match_slots
from esgen.convert.source.recipes import Recipe, operator_shown_by
from esgen.convert.source.recorder import LossError, Made, Recorder, Shared, SourceError, UnknownOperatorError
from esgen.convert.source.steps import Argument, Holder, Program
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import AttrValueType, DataType, InputType
from esgen.graph.errors import GraphError
from esgen.graph.files import has_descs_of, lacks_value
from esgen.graph.graph import Graph, Node
from esgen.graph.outline import outline_of
from gen_esb.diagnostics import Warn
from gen_esb.output import ExternalData
from gen_esb.schema.model import AttrType, Operator

MAX_NESTING = 100  # The program's functions call each other as deeply as the graphs nest.

_INPUT_TYPES = {member.value: member for member in InputType}
_SOURCE_TYPES = {*_INPUT_TYPES, "Const", "Variable"}

# A node's name, type and form, its edges as an outline has them, and the values of its attributes.
_Row = tuple[str, str, int, tuple[Any, ...], list[Any]]


def plan(
    graph: Graph, operators: Mapping[str, Operator], constants: ExternalData, on_loss: Warn | None, can_declare: bool
) -> Program:
    """The program's builders check their calls, unless that would refuse the graph."""

    def attempt(checks: bool) -> Shared:
        shared = Shared(operators, constants, Program(checks), on_loss is not None, can_declare)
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


class _Planner(Recorder):
    def __init__(self, shared: Shared, graph: Graph, function_name: str, depth: int) -> None:
        super().__init__(shared, graph, function_name)
        self._depth = depth
        self._variables = values.Identifiers(shared.operators, reserved_prefixes=("build_", "op_"))
        self._recipes: dict[int, Recipe] = {}  # By the form of their nodes.
        self._constants: dict[int, tuple[Matcher, int, values.TensorSpeller]] = {}
        self._indexes = _input_indexes(graph)
        self._net_outputs: list[Node] = []

    def run(self) -> Graph:
        """Adds the graph's function to the program, and returns the twin."""
        with self.naming_the_place():
            self._builder = GraphBuilder(values.name(self.function.graph_name), check=self.shared.program.checks)
            self._add_nodes()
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

    def _add_nodes(self) -> None:
        outline = outline_of(self.graph, control_edges=False)
        self._names = outline.names
        types = {form: node.type for form, node in dict(zip(outline.forms, outline.examples, strict=True)).items()}
        attr_values = [list(node.attrs.values()) for node in outline.examples]
        for name, kind, edges in zip(outline.names, outline.kinds, outline.edges, strict=True):
            form = outline.forms[kind]
            self._add((name, types[form], form, edges, attr_values[kind]))

    def _operand(self, edge: tuple[int, int]) -> Made:
        return self.tensor(self._names[edge[0]], edge[1])

    def _add(self, row: _Row) -> None:
        name, op_type, form, _, _ = row
        self.current = name
        if op_type == "NetOutput":
            self._net_outputs.append(self.node(name))
            return
        variable = self._variables.new(values.name(name), op_type)
        if recipe := self._recipes.get(form):
            self._call(recipe, row, variable)
        elif form in self._constants:
            self._add_constant(row, variable)
        elif op_type not in _SOURCE_TYPES or not self._add_source(self.node(name), row, variable):
            self._add_first_call(self.node(name), row, variable)

    def _build(self) -> Graph:
        if len(self._net_outputs) > 1:
            raise GraphError("it has more than one NetOutput")
        outputs = [self.tensor(node.name, output) for node, output in self.graph.outputs]
        built = self._builder.build_and_reset([twin for _, twin in outputs])
        self.emit(steps.Build([holder for holder, _ in outputs]))
        if missing := self._indexes.keys() - {node.name for node in built.inputs}:
            raise GraphError(f"a builder cannot create its input {min(missing)!r}")
        for node in self._net_outputs:
            twin = self.unreachable[node.name] = built.find_node_by_name(f"NetOutput_{built.name}")
            self._match_once_built(node, twin, Matcher(node, range(len(outputs)), ()))
        return built

    def _match_once_built(self, node: Node, twin: Node, matcher: Matcher) -> None:
        self.once_built.append((node.name, partial(matcher.match, self, node.name, twin.name, [*node.attrs.values()])))

    def _add_source(self, node: Node, row: _Row, variable: str) -> bool:
        """Inputs, variables and constants, which the builder makes itself. False for any other node."""
        name, op_type, form, _, attr_values = row
        sources = node.inputs
        if len(sources) > 1 or (sources and sources[0].source) or len(node.outputs) != 1 or node.subgraphs:
            return False
        types = node.attr_types
        if op_type == "Const" and types.get("value") is AttrValueType.VT_TENSOR and not sources:
            number = list(types).index("value")
            self.value("value", attr_values[number], AttrValueType.VT_TENSOR, variable)  # It says what is lost.
            speller = values.TensorSpeller(attr_values[number])
            self._constants[form] = Matcher(node, (), [0], ["value"]), number, speller
            self._add_constant(row, variable)
        elif op_type == "Variable":
            index = node.get_attr("index") if types.get("index") is AttrValueType.VT_INT else 0
            self.emit(steps.Variable(variable, index, name))
            self._adopt(name, [(Holder(variable), self._builder.create_variable(index, name))])
            Matcher(node, range(len(sources)), [0]).match(self, name, Holder(variable), attr_values)
        elif op_type in _INPUT_TYPES:
            self._add_input(node, variable, attr_values)
        else:
            return False
        return True

    def _add_constant(self, row: _Row, variable: str) -> None:
        name, _, form, _, attr_values = row
        matcher, number, speller = self._constants[form]
        value, holder = attr_values[number], Holder(variable)
        spelt = speller.spell(value.raw, self.shared.files, variable)
        self.emit(steps.Constant(variable, steps.Value(AttrType.TENSOR, spelt)))
        self._adopt(name, [(holder, self._builder.create_const(value))])
        matcher.match(self, name, holder, attr_values)

    def _add_input(self, node: Node, variable: str, attr_values: list[Any]) -> None:
        step, holder = (
            steps.Input(variable, self._indexes[node.name], node.name, _INPUT_TYPES[node.type]),
            Holder(variable),
        )
        if step.type is InputType.DATA:  # C++ takes either a type or a descriptor.
            desc = node.get_output_desc(0)
            step.data_type, step.format, step.shape = desc.data_type, desc.format, tuple(desc.shape)
        self.emit(step)
        # A descriptor does not tell a float32 scalar from a tensor of which nothing is known, so neither is declared.
        data_type = None if step.data_type is DataType.DT_FLOAT else step.data_type
        tensor = self._builder.create_input(
            step.index,
            name=step.name,
            type_str=step.type,
            data_type=data_type,
            format=step.format,
            shape=step.shape or None,
        )
        self._adopt(node.name, [(holder, tensor)])
        settled = ["index"] if self._depth == 0 else []  # A subgraph's index says which operand it gets, so it stays.
        if not node.get_inputs_size():
            Matcher(node, (), [0], settled).match(self, node.name, holder, attr_values)
            return
        if has_descs_of(self._as_built(tensor), node):
            Matcher(node, (), (), settled).match(self, node.name, holder, attr_values)
            return
        # Building copies an input node's output descriptor to its input, so what only the output has must wait.
        only_on_output = node.get_output_desc(0).attr_types.keys() - node.get_input_desc(0).attr_types.keys()
        match_slots(self, node, holder, False, [0], only_on_output)
        Matcher(node, (), (), settled).match(self, node.name, holder, attr_values)
        for is_input in (True, False):
            self.once_built.append((node.name, partial(match_slots, self, node, node.name, is_input, [0])))

    @staticmethod
    def _as_built(input_tensor: TensorHolder) -> Node:
        node = input_tensor.node
        node.update_input_desc(0, node.get_output_desc(0))
        return node

    def _adopt(self, name: str, tensors: list[Made]) -> None:
        self.made[name] = tensors
        holder, tensor = tensors[0]
        if tensor.name != name:
            tensor.set_name(name)
            self.emit(steps.Describe(self.use(holder), {"name": name}))

    def _add_first_call(self, node: Node, row: _Row, variable: str) -> None:
        shared = self.shared
        # Calling Const would store its default, an empty tensor, in the place of values that were left out.
        recipe = None if shared.can_declare and lacks_value(node) else self._call_prototype(node, row, variable)
        if not recipe:
            operator = operator_shown_by(node)
            operator = shared.shown.setdefault(operator, operator)  # Equal ones are then identical, for the caches.
            if operator not in shared.program.declared:
                shared.program.declared[operator] = shared.functions.new(node.type, prefix="op_")
            recipe = Recipe(node, operator, self._builder, slot_by_slot=True)
            self._call(recipe, row, variable)
        self._recipes[row[2]] = recipe

    def _call_prototype(self, node: Node, row: _Row, variable: str) -> Recipe | None:
        """None if the node fits no prototype, and the program is to declare one."""
        shared, recipe = self.shared, None
        may_declare = shared.can_declare and shared.lossy
        if (operator := shared.operators.get(node.type)) is None:
            if may_declare:
                return None
            raise UnknownOperatorError(self.place, node.type)
        try:
            recipe = Recipe(node, operator, self._builder)
            self._call(recipe, row, variable)
        except (TypeError, ValueError):
            # What a checking builder refuses is first tried without checks.
            has_begun = recipe and (shared.program.checks or recipe.subgraphs or node.name in self.made)
            if has_begun or not may_declare:
                raise
            return None
        shared.program.operators[operator.name] = operator
        return recipe

    def _call(self, recipe: Recipe, row: _Row, variable: str) -> None:
        name, _, _, sources, attr_values = row
        arguments, given = recipe.arguments.copy(), recipe.given.copy()
        for (position, parameter), slot in recipe.inputs:
            arguments[position], given[parameter] = self._operand(sources[slot])
        for (position, parameter), slots in recipe.input_lists:
            tensors = [self._operand(sources[slot]) for slot in slots]
            arguments[position], given[parameter] = [holder for holder, _ in tensors], [twin for _, twin in tensors]
        for (position, parameter), number, attr, stored_type in recipe.attrs:
            value = attr_values[number]
            if attr.type is AttrType.TYPE:
                value, stored_type = DataType(value), AttrValueType.VT_DATA_TYPE
            argument = self.value(attr.name, value, stored_type, variable)
            if attr.type is not AttrType.TENSOR or attr.required or argument != values.EMPTY_TENSOR:
                arguments[position], given[parameter] = argument, value
        if recipe.subgraphs or recipe.matcher.has_subgraphs:
            subgraphs = self._subgraph_arguments(self.node(name), recipe.operator)
            for (position, parameter), both in zip(recipe.subgraphs, subgraphs, strict=True):
                arguments[position], given[parameter] = both

        tensors = recipe.tensors(recipe.function(**given), variable)
        if recipe.matcher.lacks_value:
            self.emit(steps.LeftOut("the values of this constant, which the graph does not hold"))
        self.emit(steps.CallStep(variable, recipe.operator, arguments))
        if tensors:
            self._adopt(name, tensors)
            recipe.matcher.match(self, name, tensors[0][0], attr_values)
            return
        # An empty list of outputs gives no way to the node until the graph is built.
        twin = self.unreachable[name] = self._builder.graph.nodes[-1]
        if twin.name != name:
            self.lose("the name of a node without outputs")
        self._match_once_built(self.node(name), twin, recipe.matcher)

    def _subgraph_arguments(self, node: Node, operator: Operator) -> list[tuple[Argument, Any]]:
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
        arguments: list[tuple[Argument, Any]] = []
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
