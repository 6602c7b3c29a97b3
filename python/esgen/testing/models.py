"""Runs the old model, for its results and for the values that reach its changed regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.tensor import Tensor
from esgen.session import ordered_inputs
from esgen.testing.pairing import VARIABLES, has_effects
from esgen.testing.programs import RUN_ERRORS, Array, Program, Values, is_float
from esgen.testing.regions import Changes, Origin, Region
from esgen.testing.rounding import CannotCompareError
from esgen.testing.samples import Sampler, Shapes, Trial, shape_choices

if TYPE_CHECKING:
    from esgen.session import Inputs

MODEL_VALUES = "the values that reach it"


class Run(NamedTuple):
    """One run of the model, with the inner tensors that were asked for so far."""

    values: Values
    results: Values
    tensors: dict[Endpoint, Array]


class Model:
    """The `runs` of a graph on the given inputs, or else on drawn ones. If there are none, `failure` says why."""

    def __init__(
        self,
        graph: Graph,
        variables: Mapping[str, Node],
        inputs: Inputs | None,
        sampler: Sampler,
        regions: Sequence[Region],
    ) -> None:
        self.program, self._sampler = Program(graph, variables), sampler
        self.runs: list[Run] = []
        self.failure: str | None = None
        self.notes: list[str] = []
        self._wanted = list(dict.fromkeys(each for region in regions for each in region.inputs))
        self._has_effects = bool(variables) or any(map(has_effects, graph.nodes))
        self._asked: set[Endpoint] = set() if self._has_effects else set(self._wanted)
        self._given: Values = {}
        self._drawn: dict[int | str, Endpoint] = {}
        if inputs is None:
            self._drawn = {index: Endpoint(node, 0) for index, node in enumerate(graph.inputs)}
        else:
            given = enumerate(ordered_inputs(graph, inputs))
            self._given = {index: each.numpy() if isinstance(each, Tensor) else each for index, each in given}
        for node, _ in (each for each in self._drawn.values() if each.shape is None):
            self.failure = f"input {node.name!r} has no known shape, so the inputs must be given"
            return
        self._drawn |= {name: end for name, node in variables.items() if (end := Endpoint(node, 0)).shape is not None}

        for small, *others in shape_choices(self._drawn):
            self._run(small)
            for number, shapes in enumerate(others):  # Large sizes; a size of 1; all sizes large, as a last resort.
                if number == 0 or bool(self.runs) == (number == 1):
                    self._run(shapes)
            if self.runs:
                self.failure = None
                self._note_equal_sizes(small)
                break

    def _run(self, shapes: Shapes) -> None:
        """With both signs, and once more with positive values if that fails or gives a NaN."""
        for positive in (False, True) if self._drawn else (False,):
            try:
                values = self._given | self._sampler.model_values(self._drawn, shapes, positive=positive)
                if self._has_effects:
                    run = Run(values, self.program.run(values), {})
                else:  # One run then gives both.
                    outputs = self.program.graph.outputs
                    found = self._tensors(values, [*outputs, *self._wanted])
                    run = Run(values, dict(enumerate(found[each] for each in outputs)), found)
            except RUN_ERRORS as error:
                inputs = "the given inputs" if self._given else "drawn inputs"
                self.failure = self.failure or f"the old graph does not run on {inputs}: {error}"
                continue
            self.runs.append(run)
            if not any(is_float(each) and np.isnan(each).any() for each in run.results.values()):
                return

    def _note_equal_sizes(self, shapes: Shapes) -> None:
        for key, tensor in self._drawn.items():
            sizes = [size for size, declared in zip(shapes[key], tensor.shape or (), strict=True) if declared < 0]
            if len(set(sizes)) < len(sizes):
                self.notes.append(
                    f"the graph ran only with equal open sizes in {tensor.node.name!r}, so no others were tried"
                )

    def _tensors(self, values: Values, tensors: Sequence[Endpoint]) -> dict[Endpoint, Array]:
        graph, wanted = self.program.graph, list(dict.fromkeys(tensors))
        names = [f"{'' if node.graph == graph else f'{node.graph.name}/'}{node.name}:{index}" for node, index in wanted]
        return dict(zip(wanted, self.program.tensors(values, names), strict=True))

    def samples_for(self, changes: Changes, region: Region, regions: Sequence[Region]) -> list[Trial]:
        """The inputs of a region in each run, with the variables. It fetches those of all `regions` at once."""
        if not self._asked.issuperset(region.inputs):
            missing = [each for other in regions for each in other.inputs if each not in self._asked]
            self._asked.update(missing)
            for run in self.runs:
                with suppress(*RUN_ERRORS):  # This run did not take the branch.
                    run.tensors.update(self._tensors(run.values, missing))
        names = {node.name for node in region.nodes if node.type in VARIABLES} & self._drawn.keys()
        samples = [
            {index: run.tensors[each] for index, each in enumerate(region.inputs)} | {n: run.values[n] for n in names}
            for run in self.runs
            if all(each in run.tensors for each in region.inputs)
        ]
        if samples:
            return [Trial(values, MODEL_VALUES) for values in samples]

        for each in region.inputs:
            if each.shape is None or each.data_type is None or changes.origins[each.node] is not Origin.DATA:
                raise CannotCompareError(f"no run of the graph reached {each.node.name!r}, and it cannot be drawn")
        tensors: dict[int | str, Endpoint] = dict(enumerate(region.inputs))
        tensors |= {name: self._drawn[name] for name in names}
        choices = [small for small, *_ in shape_choices(tensors)]  # Equal sizes are the likeliest to fit.
        return [
            Trial(self._sampler.model_values(tensors, each, positive=True), "drawn values") for each in choices[::-1]
        ]
