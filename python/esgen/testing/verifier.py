"""Decides whether a rewritten graph computes what the old one did: region by region, and then as a whole."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from esgen.graph.enums import DataType
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import CONSTANTS, VARIABLES
from esgen.graph.tensor import Tensor
from esgen.passes import PassReport, Replacement
from esgen.passes.report import listed
from esgen.session import ordered_inputs
from esgen.testing.models import Model
from esgen.testing.neighbours import compensating_consumers, limiting_producers
from esgen.testing.pairing import exact_form, operator_attrs, unchanged_nodes
from esgen.testing.programs import Program, variables_of
from esgen.testing.regions import Changes, Origin, Region, Side
from esgen.testing.rounding import CannotCompareError, Comparison, Difference, Tolerance
from esgen.testing.samples import Sampler, Trial, may_be_shape

if TYPE_CHECKING:
    from esgen.session import Inputs

_ROUNDS = 5  # How often a region that differs may take in its neighbours.
_SMALL_CONSTANT = 128  # Bytes.
_COMPARING = re.compile(r"Clip.*|(Not)?Equal|Greater.*|Less.*|M(ax|in)(imum|s)|.*Shrink|Threshold.*")
_MOST_THRESHOLDS = 8


class _Fault(NamedTuple):
    region: Region
    trial: Trial
    difference: Difference


class Verifier:
    """Collects what `compare` finds: the first `difference`, the first `gap` in the proof, and `notes`."""

    def __init__(
        self, inputs: Inputs | None = None, *, seed: int = 0, rtol: float | None = None, atol: float | None = None
    ) -> None:
        self._inputs, self._tolerance, self._sampler = inputs, Tolerance(rtol, atol), Sampler(seed)
        self._proved: set[Hashable] = set()
        self.difference: str | None = None
        self.gap: str | None = None
        self.notes: list[str] = []

    def compare(self, old: Graph, new: Graph, report: PassReport | None = None) -> None:
        """With a `report`, `new` is what that pass made of `old`. This is also the `watch` for `passes.run`."""
        if self.difference or (report and report.errors):
            return
        who = f"pass {report.name!r} changed a result" if report else "a result changed"
        whole = f"{who} when it {report.replaced[0]}" if report and len(report.replaced) == 1 else who
        if how := _changed_signature(old, new):
            self.difference = f"{whole}: {how}"
            return
        levels = list(self._changes(old, new, report))
        regions = [changes.regions() for changes in levels]
        if report and not report.replaced and not any(regions):
            return
        model = Model(old, variables_of(new, old), self._inputs, self._sampler, regions[0])
        for changes, found in zip(levels, regions, strict=True):
            by_hand = report is None or not all(region.replacements for region in found)
            if fault := self._first_fault(model, changes, found, by_hand):
                place = _place(changes, fault.region, report)
                place += "" if changes is levels[0] else f" in subgraph {changes.new.name!r}"
                self.difference = f"{who} {place}: on {fault.trial.description}, {fault.difference.text}"
                return
        if how := self._compare_whole(model, new, levels[0]):
            self.difference = f"{whole}: {how}"
        self.notes += [note for note in model.notes if note not in self.notes]

    def _changes(self, old: Graph, new: Graph, report: PassReport | None) -> Iterator[Changes]:
        """Those of the graph, and of each subgraph whose owner is unchanged."""
        given = [] if self._inputs is None else ordered_inputs(old, self._inputs)
        settings = [node for node, value in zip(old.inputs, given, strict=False) if not len(value.shape)]
        pending = [(old, new)]
        for before, after in pending:
            twins = unchanged_nodes(before, after, by_name=report is not None)
            replaced = _recorded(before, after) if report is None else [] if report.edits_by_hand else report.replaced
            replaced = [each for each in replaced if each.graph == after.name]
            yield Changes(before, after, twins, replaced, settings)
            pending += [pair for b, a in twins.items() for pair in zip(a.subgraphs, b.subgraphs, strict=True)]

    def _first_fault(self, model: Model, changes: Changes, regions: list[Region], by_hand: bool) -> _Fault | None:
        """A region that differs may be right together with its neighbours, so it is tried again with them."""
        first_faults: list[_Fault] = []
        for _ in range(_ROUNDS):
            faults, neighbours, gaps = [], set[Node](), list[str]()
            for fault in self._faults(model, changes, regions, gaps):
                producers = limiting_producers(changes, fault.region) if fault.trial.model is None else set()
                # A pattern states its boundary, and no later node brings lost precision back.
                if not producers and (not by_hand or fault.difference.is_rounding):
                    return fault
                faults.append(fault)
                neighbours |= producers
            if not faults:
                self.gap = self.gap or next(iter(gaps), None)
                return None
            first_faults = first_faults or faults
            differing = [fault.region for fault in faults]
            if by_hand:
                changes.enlarge(neighbours | compensating_consumers(changes, differing), differing)
            else:
                changes.enlarge(neighbours, [])
            smaller, regions = regions, changes.regions()
            if [each.nodes for each in smaller] == [each.nodes for each in regions]:
                break
        # The region as it was first found says best where the mistake is, unless it has joined others.
        within = [each for each in first_faults if each.region.nodes <= faults[0].region.nodes]
        return faults[0]._replace(region=within[0].region) if len(within) == 1 else faults[0]

    def _faults(self, model: Model, changes: Changes, regions: list[Region], gaps: list[str]) -> Iterator[_Fault]:
        """Skips a region that equals a proved one. If only its weights differ, it gets just the model's values."""
        for region in regions:
            exact, alike = _keys(changes, region)
            if exact in self._proved:
                continue
            try:
                samples = model.samples_for(changes, region, regions)
                fault = self._try(model, changes, region, samples, draws=alike not in self._proved)
            except CannotCompareError as error:
                gaps.append(f"{_place(changes, region, None)}, {error}")
                continue
            if fault:
                yield fault
            else:
                self._proved |= {exact, alike}

    def _try(
        self, model: Model, changes: Changes, region: Region, samples: list[Trial], *, draws: bool
    ) -> _Fault | None:
        graphs = [side.as_graph(len(region.inputs)) for side in (region.old, region.new)]
        variables = variables_of(*graphs)
        old, new = (Program(graph, variables) for graph in graphs)
        computed = _computed(changes, list(region.old.nodes))
        names = [repr(node.name + f":{index}" * bool(index)) for node, index in region.old.outputs]
        comparison = Comparison(
            old, new, names, [each.data_type for each in computed], self._tolerance, self._sampler.random
        )
        free: list[int | str] = [i for i, each in enumerate(region.inputs) if changes.origins[each.node] is Origin.DATA]
        trials: list[Iterator[Trial]] = [iter(samples)]
        types = {each.data_type for each in (*region.inputs, *computed)}
        has_fixed_sizes = all(each.shape is not None and -1 not in each.shape for each in computed)
        for values, *_ in samples if draws else ():
            keys = [*free, *(name for name in variables if name in values)]
            has_float16 = DataType.DT_FLOAT16 in types or any(each.dtype == "float16" for each in values.values())
            trials += [
                self._sampler.region_trials(
                    values, keys, has_float16=has_float16, gives_nan=lambda: comparison.gave_nan
                ),
                self._sampler.integer_trials(values, keys, large=has_fixed_sizes),
            ]
            elements = [key for key in keys if has_fixed_sizes or not may_be_shape(values[key])]
            trials += [self._sampler.threshold_trials(values, elements, each) for each in _thresholds(changes, region)]
            if all(each.size for each in values.values()):  # Other sizes are tried with the model's values alone.
                break
        for trial in chain(*trials, model.long_samples_for(region) if draws else ()):
            if (difference := comparison.difference(trial)) and (trial.model is None or model.accepts(trial.model)):
                return _Fault(region, trial, difference)
        if gap := comparison.gap():
            if not draws:
                return self._try(model, changes, region, samples, draws=True)
            raise CannotCompareError(gap)
        return None

    def _compare_whole(self, model: Model, new: Graph, changes: Changes) -> str | None:
        types = [each.data_type for each in _computed(changes, list(changes.old_nodes))]
        programs = model.program, Program(new, model.program.variables)
        names = [f"output {index}" for index in range(len(new.outputs))]
        comparison = Comparison(*programs, names, types, self._tolerance, self._sampler.random, whole=True)
        try:
            for values, results, _ in model.runs:
                if difference := comparison.difference(Trial(values, "its inputs"), results):
                    return f"in the whole graph, {difference.text}"
            gap = model.failure or comparison.gap()
        except CannotCompareError as error:
            gap = str(error)
        self.gap = model.failure or self.gap or (gap and f"in the whole graph, {gap}")
        return None


def _changed_signature(old: Graph, new: Graph) -> str | None:
    try:
        outputs, *_ = (graph.outputs for graph in (new, *new.get_all_subgraphs()))
    except GraphError as error:
        return f"the graph no longer runs: {error}"
    counts = {"inputs": (len(new.inputs), len(old.inputs)), "outputs": (len(outputs), len(old.outputs))}
    return next((f"there are {now} {what}, not {was}" for what, (now, was) in counts.items() if now != was), None)


def _computed(changes: Changes, nodes: Sequence[Node]) -> list[Endpoint]:
    """The outputs of those nodes that compute on data."""
    busy = [node for node in nodes if any(changes.sources[node]) and changes.origins[node] is Origin.DATA]
    return [Endpoint(node, index) for node in busy for index in range(node.get_outputs_size())]


def _thresholds(changes: Changes, region: Region) -> list[float]:
    """The numbers that its nodes compare with or clip to, largest first."""
    found: set[float] = set()
    for node in (each for each in region.nodes if _COMPARING.fullmatch(each.type)):
        found.update(value for value in operator_attrs(node).values() if isinstance(value, float))
        for source in filter(None, changes.sources[node]):
            while source.node.type == "Cast" and (operand := changes.sources[source.node][0]):
                source = operand
            if source.node.type in CONSTANTS and source.shape in ((), (1,)) and source.node.has_attr("value"):
                found.add(float(source.node.get_attr("value").numpy().item()))
    return sorted(filter(math.isfinite, found - {0}), key=lambda each: (-abs(each), each))[:_MOST_THRESHOLDS]


def _keys(changes: Changes, region: Region) -> tuple[Hashable, Hashable]:
    """Equal for regions that compute the same; and equal also where their large constants or settings differ."""
    # What has no known shape or content is like nothing else.
    own: list[Hashable] = [each for each in region.inputs if changes.origins[each.node] is not Origin.DATA]
    shared: list[Hashable] = [
        (each.facts, changes.origins[each.node], each.shape is None and each) for each in region.inputs
    ]
    for side in (region.old, region.new):
        numbers = {node: number for number, node in enumerate(side.nodes)}

        def places(
            tensors: Sequence[Endpoint | None], side: Side = side, numbers: dict[Node, int] = numbers
        ) -> Hashable:
            return tuple(each and side.inputs.get(each, (numbers.get(each.node), each.output)) for each in tensors)

        for node in side.nodes:
            attrs = operator_attrs(node)
            for name, value in attrs.items():
                is_large = isinstance(value, Tensor) and value.raw.nbytes > _SMALL_CONSTANT
                attrs[name] = None if is_large else exact_form(value)
                own += [node] * is_large
            outputs = tuple(Endpoint(node, index).facts for index in range(node.get_outputs_size()))
            identity = node if node.type in VARIABLES or node.subgraphs else node.type
            shared.append((identity, tuple(attrs.items()), places(changes.sources[node]), outputs))
        shared.append(places(side.outputs))
    return (tuple(shared), tuple(own)), tuple(shared)


def _recorded(old: Graph, new: Graph) -> list[Replacement]:
    """The replacements that the new nodes record, for two graphs whose passes are not at hand."""
    made: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    earlier = {node.name for node in old.nodes}
    for node in new.sorted_nodes():
        passes, names = node.attrs.get("pass_name"), node.attrs.get("_datadump_original_op_names")
        if passes and names and node.name not in earlier:
            made.setdefault((passes[-1], tuple(names)), []).append(node.name)
    return [Replacement(name, new.name, nodes, tuple(added)) for (name, nodes), added in made.items()]


def _place(changes: Changes, region: Region, report: PassReport | None) -> str:
    """As in "when it replaced A, B with C"."""
    if region.replacements:
        first, *others = (changes.replaced[number] for number in region.replacements)
        who = "when it" if report else f"where pass {first.pass_name!r}"
        return f"{who} {first}" + (f", or in the {len(others)} replacements that join it" if others else "")
    old, new = (listed([node.name for node in reversed(_shown_nodes(side))]) for side in (region.old, region.new))
    return f"where it changed {old}" if report and old == new else f"where {old} became {new}"


def _shown_nodes(side: Side) -> list[Node]:
    return [node for node in side.nodes if node.type not in CONSTANTS] or [each.node for each in side.outputs]
