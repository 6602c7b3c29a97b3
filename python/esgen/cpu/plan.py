"""Reads a graph into ordered steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar

from esgen.cpu.binding import Form, form_of, form_of_input
from esgen.cpu.implementations import PerNode, find_implementation
from esgen.cpu.values import NodeError, Origin, TensorType, layout_of, located
from esgen.graph.enums import Format
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.outline import outline_of
from gen_esb.console import collector_paused

MAX_NESTING = 64

Source = tuple["Step", int]
_T = TypeVar("_T")


@dataclass(eq=False, slots=True)
class OperatorCall:
    """An operator with its attributes. All the nodes that make such a call share one."""

    form: Form
    attrs: dict[str, Any]
    node: Node  # One of them.
    subgraphs: Sequence[Plan] = ()


@dataclass(eq=False, slots=True)
class Step:
    """A node, ready to be lowered."""

    origin: Origin
    call: OperatorCall
    sources: list[Source | None]  # For each input slot.

    @property
    def form(self) -> Form:
        return self.call.form

    @property
    def results(self) -> list[Source]:
        return [(self, index) for index in range(len(self.form.output_formats))]

    @property
    def is_lowering(self) -> bool:
        """Whether ONNX operators are the only way to run it."""
        return self.form.meaning is not None and self.form.meaning.kind == "lowering" and not self.call.subgraphs

    def arranged(self, slots: list[Any]) -> list[Any]:
        """The arguments for its meaning, from what each input slot holds."""
        return [None if place is None else slots[place] for place in self.form.arrangement]

    def outputs_in(self, returned: object) -> list[Any]:
        """An entry per output, from what its meaning returned."""
        outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
        if len(outputs) != len(self.form.output_formats):
            raise ValueError(f"it has {len(self.form.output_formats)} outputs, but gives {len(outputs)} results")
        return outputs


@dataclass(eq=False)
class Plan:
    name: str
    inputs: list[Step]
    input_indexes: list[int]  # A subgraph need not take all that it is offered.
    steps: list[Step]
    outputs: list[Source]
    watched: dict[Source, Endpoint]
    variables: dict[str, None]  # The names, subgraphs' included.

    @cached_property
    def last_uses(self) -> dict[Source, int]:
        """The position of the last step that reads each result. Outputs are read after the last step."""
        uses = {source: at for at, step in enumerate(self.steps) for source in step.sources if source}
        return uses | dict.fromkeys([*self.outputs, *self.watched], len(self.steps))

    def needed_after(self, start: int, stop: int) -> list[Source]:
        """The results of these steps that later steps read, or that are outputs."""
        if stop == len(self.steps):  # The usual case, which spares finding all the last uses.
            given = {*self.inputs, *self.steps[:start]}
            return [source for source in (*self.outputs, *self.watched) if source[0] not in given]
        results = (source for step in self.steps[start:stop] for source in step.results)
        return [source for source in results if self.last_uses.get(source, -1) >= stop]

    def pick(self, offered: Sequence[_T], caller: Step) -> list[_T]:
        """The arguments that this subgraph takes."""
        for index, parameter in zip(self.input_indexes, self.inputs, strict=True):
            if not 0 <= index < len(offered):
                cause = f"its index is {index}, but {caller.origin.name!r} passes {len(offered)}"
                raise NodeError(parameter.origin, cause)
        return [offered[index] for index in self.input_indexes]


def check_input(step: Step, given: TensorType, format: Format) -> None:
    with located(step.origin):
        step.form.declared.check(given)
        [declared] = step.form.output_formats
        if format != declared and Format.FORMAT_ND not in (format, declared):
            raise ValueError(f"it is declared as {layout_of(declared)}, but is given as {layout_of(format)}")


@collector_paused()
def plan_graph(graph: Graph, outputs: Sequence[Endpoint] | None = None, watched: Sequence[Endpoint] = ()) -> Plan:
    """With `outputs`, only what those and the `watched` ones need. The graph must not change while the plan is used.

    A watched endpoint may lie in a subgraph, if the nodes that own it are watched too. Its output may be -1.
    """
    uncovered: dict[str, Origin] = {}
    plan = _Planner(graph, outputs, watched, uncovered, depth=0).plan()
    if uncovered:
        first, *others = uncovered.values()
        also = "".join(f", nor is {each.type} (node {each.name!r})" for each in others)
        raise NodeError(first, f"the operator is not covered{also}; esgen.reference can give an operator its meaning")
    return plan


class _Planner:
    """Nodes go by their position in the graph's outline. `uncovered` gains a node of each type with no meaning."""

    def __init__(
        self,
        graph: Graph,
        chosen: Sequence[Endpoint] | None,
        watched: Sequence[Endpoint],
        uncovered: dict[str, Origin],
        depth: int,
    ) -> None:
        self._graph, self._name, self._uncovered, self._depth = graph, graph.name, uncovered, depth
        self._inputs, self._outputs = graph.inputs, graph.outputs if chosen is None else chosen
        self._whole = chosen is None
        self._watched = watched
        self._ends = [*self._outputs, *(each for each in watched if each.node.graph == graph)]
        self._outline = outline_of(graph, [*self._inputs, *(node for node, _ in self._ends)])
        self._types = [node.type for node in self._outline.examples]
        self._stored = [node.attrs for node in self._outline.examples]
        self._forms: dict[int, Form] = {}
        self._calls: dict[int, OperatorCall] = {}
        self._variables: dict[str, None] = {}

    def plan(self) -> Plan:
        names, kinds, edges, *_, found = self._outline
        input_positions, end_positions = found[: len(self._inputs)], found[len(self._inputs) :]
        inputs = list(map(self._input, self._inputs))
        steps: list[Any] = [None] * len(names)
        ordered = []
        for position, step in zip(input_positions, inputs, strict=True):
            steps[position] = step
            if step.form.type == "RefData" and position in self._updated:
                steps[position] = _reference_to(step)
                ordered.append(steps[position])

        for position in self._needed(end_positions + (self._targets() if self._whole else [])):
            kind = kinds[position]
            if steps[position] is None and self._types[kind] != "NetOutput":
                origin = Origin(names[position], self._types[kind], self._name)
                call = self._calls.get(kind) or self._call(kind, origin)
                slots = edges[position][: len(call.form.input_formats)]
                steps[position] = step = Step(origin, call, [edge and (steps[edge[0]], edge[1]) for edge in slots])
                ordered.append(step)

        indexes = [node.attrs.get("index", position) for position, node in enumerate(self._inputs)]
        ends = [(steps[position], end) for position, end in zip(end_positions, self._ends, strict=True)]
        outputs = [(step, end.output) for step, end in ends[: len(self._outputs)] if end.output >= 0]
        watched = {(step, end.output): end for step, end in ends[len(self._outputs) :] if end.output >= 0}
        return Plan(self._name, inputs, indexes, ordered, outputs, watched, self._variables)

    def _input(self, node: Node) -> Step:
        origin = Origin(node.name, node.type, self._name)
        with located(origin):
            return Step(origin, OperatorCall(form_of_input(node), {}, node), [])

    def _call(self, kind: int, origin: Origin) -> OperatorCall:
        node, number = self._outline.examples[kind], self._outline.forms[kind]
        meaning = find_implementation(origin.type)
        if meaning is None:
            self._uncovered.setdefault(origin.type, origin)
        if meaning is None or self._uncovered:  # Only to find the other uncovered operators.
            call = OperatorCall(Form(origin.type, None), {}, node)
        else:
            try:
                if number not in self._forms:
                    self._forms[number] = form_of(node, meaning, self._outline.slot_formats[number])
                form = self._forms[number]
                call = OperatorCall(form, form.attributes(self._stored[kind]), node)
            except (TypeError, ValueError) as error:
                raise NodeError(origin, str(error)) from error

        if subgraphs := node.subgraphs:
            if self._depth == MAX_NESTING:
                raise NodeError(origin, f"subgraphs nest deeper than the limit of {MAX_NESTING}")
            call.subgraphs = [
                _Planner(each, None, self._watched, self._uncovered, self._depth + 1).plan() for each in subgraphs
            ]
            self._variables.update(each for plan in call.subgraphs for each in plan.variables.items())
        if origin.type == "Variable":
            self._variables[origin.name] = None
        if PerNode not in map(type, call.attrs.values()):
            self._calls[kind] = call
        return call

    def _needed(self, targets: list[int]) -> list[int]:
        """The targets and what they depend on, producers first."""
        names, kinds, edges, *_ = self._outline
        needed = [False] * len(names)
        for position in targets:
            needed[position] = True
        for position in reversed(range(len(names))):
            for edge in edges[position] if needed[position] else ():
                if edge:
                    if edge[0] >= position:
                        origin = Origin(names[edge[0]], self._types[kinds[edge[0]]], self._name)
                        raise NodeError(origin, "it depends on a cycle of edges")
                    needed[edge[0]] = True
        return list(compress(range(len(names)), needed))

    def _targets(self) -> list[int]:
        """The nodes that GE's NetOutputPass and PrunePass keep for their own sake."""
        _, kinds, edges, examples, *_ = self._outline
        ends = [kind for kind, name in enumerate(self._types) if name == "NetOutput"]
        keeps_all_leaves = not ends or self._stored[ends[0]].get("_inner_net_output", False)
        leaves = set(range(len(kinds))) - {edge[0] for incoming in edges for edge in incoming if edge}
        leaf_kinds = {kinds[leaf] for leaf in leaves}
        kept = {kind for kind in leaf_kinds if keeps_all_leaves or kind in ends or updates_variable(examples[kind])}
        spared = {kind for kind, attrs in enumerate(self._stored) if attrs.get("_force_skip_prune")}
        return [at for at, kind in enumerate(kinds) if kind in spared or (kind in kept and at in leaves)]

    @cached_property
    def _updated(self) -> set[int]:
        """The nodes whose result an operator may overwrite."""
        _, kinds, edges, examples, *_ = self._outline
        updates = list(map(updates_variable, examples))
        return {edge[0] for kind, each in zip(kinds, edges, strict=True) if updates[kind] for edge in each if edge}


def updates_variable(node: Node) -> bool:
    """GE's rule: an output named like an input is that input, changed in place."""
    return bool({slot.name for slot in node.inputs} & {slot.name for slot in node.outputs})


def _reference_to(given: Step) -> Step:
    formats = given.form.output_formats
    form = Form("RefData", find_implementation("RefData"), [0], input_formats=formats, output_formats=formats)
    return Step(given.origin, OperatorCall(form, {}, given.call.node), [(given, 0)])
