"""Reads a graph into ordered steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from esgen.cpu.binding import Form, form_of, form_of_input
from esgen.cpu.implementations import find_implementation
from esgen.cpu.values import NodeError, Origin, TensorType, layout_of, located
from esgen.graph.binding import results_for_owner, why_opaque
from esgen.graph.enums import Format
from esgen.graph.graph import Endpoint, Graph, InputSlot, Node
from esgen.graph.order import cycle_edges, needed_nodes, targets_of
from esgen.graph.updates import owner_slot, updates_of
from gen_esb.console import collector_paused

MAX_NESTING = 64

Source = tuple["Step", int]
_T = TypeVar("_T")


@dataclass(eq=False, slots=True)
class Step:
    """A node, ready to be lowered."""

    origin: Origin
    node: Node
    form: Form
    sources: list[Source | None] = field(default_factory=list)  # For each input slot.
    attrs: dict[str, Any] = field(default_factory=dict)  # The keywords for its implementation.
    subgraphs: Sequence[Plan] = ()

    @property
    def results(self) -> list[Source]:
        return [(self, index) for index in range(len(self.form.output_formats))]

    @property
    def is_lowering(self) -> bool:
        """Whether ONNX operators are the only way to run it."""
        return (
            self.form.implementation is not None and self.form.implementation.kind == "lowering" and not self.subgraphs
        )

    def arranged(self, slots: list[Any]) -> list[Any]:
        """The arguments for its implementation, from what each input slot holds."""
        return [None if place is None else slots[place] for place in self.form.arrangement]

    def outputs_in(self, returned: object) -> list[Any]:
        """One entry for each output, from what its implementation returned."""
        outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
        if len(outputs) != len(self.form.output_formats):
            raise ValueError(f"it has {len(self.form.output_formats)} outputs, but gives {len(outputs)} results")
        return outputs


@dataclass(eq=False)
class Plan:
    name: str
    inputs: list[Step]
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
        if stop == len(self.steps):  # The usual case, in which the last uses are not needed.
            given = {*self.inputs, *self.steps[:start]}
            return [source for source in (*self.outputs, *self.watched) if source[0] not in given]
        results = (source for step in self.steps[start:stop] for source in step.results)
        return [source for source in results if self.last_uses.get(source, -1) >= stop]

    def pick(self, offered: Sequence[_T], caller: Step) -> list[_T]:
        """The arguments that this subgraph takes."""
        picked = []
        for parameter in self.inputs:
            # The owner does not pass on its first inputs: a condition, or a For's bounds. Slot 0 is a For's counter.
            slot = owner_slot(caller.node, parameter.node)
            index = 0 if slot == 0 and caller.form.type == "For" else slot - (len(caller.sources) - len(offered))
            if not 0 <= index < len(offered):
                cause = f"its index is {index}, but {caller.origin.name!r} passes {len(offered)}"
                raise NodeError(parameter.origin, cause)
            picked.append(offered[index])
        return picked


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
        raise NodeError(first, f"the operator is not covered{also}; esgen.reference can add it")
    return plan


class _Planner:
    """`uncovered` gains a node of each type that the CPU cannot run."""

    def __init__(
        self,
        graph: Graph,
        chosen: Sequence[Endpoint] | None,
        watched: Sequence[Endpoint],
        uncovered: dict[str, Origin],
        depth: int,
    ) -> None:
        self._graph, self._name, self._uncovered, self._depth = graph, graph.name, uncovered, depth
        self._outputs = chosen if chosen is not None else results_for_owner(graph) if depth else graph.outputs
        self._whole = chosen is None
        self._watched = watched
        self._variables: dict[str, None] = {}

    def plan(self) -> Plan:
        steps = {node: self._input(node) for node in self._graph.inputs}
        inputs, ordered = list(steps.values()), []
        for step in inputs:
            if step.form.type == "RefData" and _is_updated(step.node):
                steps[step.node] = _reference_to(step)
                ordered.append(steps[step.node])

        own_watched = [each for each in self._watched if each.node.graph == self._graph]
        targets = [node for node, _ in (*self._outputs, *own_watched)]
        in_cycles = {consumer: producer for producer, consumer in cycle_edges(self._graph)}
        for node in needed_nodes(self._graph, targets + (targets_of(self._graph) if self._whole else [])):
            if node in in_cycles:
                raise NodeError(self._origin(in_cycles[node]), "it depends on a cycle of edges")
            if node not in steps and node.type != "NetOutput":
                steps[node] = step = self._step(node, slots := node.inputs)
                step.sources = [source and (steps[source.node], source.output) for _, _, source in slots]
                ordered.append(step)

        outputs = [(steps[node], output) for node, output in self._outputs if output >= 0]
        watched = {(steps[end.node], end.output): end for end in own_watched if end.output >= 0}
        return Plan(self._name, inputs, ordered, outputs, watched, self._variables)

    def _origin(self, node: Node) -> Origin:
        return Origin(node.name, node.type, self._name)

    def _input(self, node: Node) -> Step:
        with located(origin := self._origin(node)):
            return Step(origin, node, form_of_input(node))

    def _step(self, node: Node, slots: list[InputSlot]) -> Step:
        origin = self._origin(node)
        if reason := why_opaque(node):
            raise NodeError(origin, f"it cannot run: {reason}")
        implementation = find_implementation(origin.type)
        if implementation is None:
            self._uncovered.setdefault(origin.type, origin)
        step = Step(origin, node, Form(origin.type, None))
        if implementation and not self._uncovered:  # Otherwise we go on only to list all the uncovered operators.
            with located(origin):
                step.form = form_of(node, implementation, slots)
                step.attrs = step.form.attributes(node.attrs)

        if subgraphs := node.subgraphs:
            if self._depth == MAX_NESTING:
                raise NodeError(origin, f"subgraphs nest deeper than the limit of {MAX_NESTING}")
            step.subgraphs = [
                _Planner(each, None, self._watched, self._uncovered, self._depth + 1).plan() for each in subgraphs
            ]
            self._variables.update(each for plan in step.subgraphs for each in plan.variables.items())
        if origin.type == "Variable":
            self._variables[origin.name] = None
        return step


def _is_updated(node: Node) -> bool:
    return any(updates_of(reader) for reader, _ in node.get_out_data_nodes_and_port_indexes(0))


def _reference_to(given: Step) -> Step:
    formats = given.form.output_formats
    form = Form("RefData", find_implementation("RefData"), [0], input_formats=formats, output_formats=formats)
    return Step(given.origin, given.node, form, [(given, 0)])
