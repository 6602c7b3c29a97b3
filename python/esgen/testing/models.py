"""Runs the old model, for its results and for the values that reach its changed regions."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import CONSTANTS, VARIABLES
from esgen.graph.rules import findings
from esgen.graph.tensor import Tensor
from esgen.session import ordered_inputs
from esgen.testing.pairing import has_effects
from esgen.testing.programs import RUN_ERRORS, Array, Program, Values, is_float
from esgen.testing.regions import Changes, Origin, Region
from esgen.testing.rounding import CannotCompareError
from esgen.testing.samples import Sampler, Shapes, Trial, shape_choices

if TYPE_CHECKING:
    from esgen.session import Inputs

# Each is just beyond a likely limit, such as the length of a table or of an attention window, and a multiple of 32.
_LONG_SIZES = (160, 288, 544, 1056, 2080, 4128)
_LARGEST_LONG_TENSOR = 1 << 21  # Elements.


class Run(NamedTuple):
    """One run of the model, with the inner tensors that were asked for so far."""

    values: Values
    results: Values
    tensors: dict[Endpoint, Array]


class Model:
    """The `runs` of a graph on the given inputs, or else on drawn ones. If there are none, `failure` says why.

    Given inputs are also cut or repeated, to try other values of the open sizes.
    """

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
        given = enumerate(() if inputs is None else ordered_inputs(graph, inputs))
        self._given: Values = {index: each.numpy() if isinstance(each, Tensor) else each for index, each in given}
        nodes: dict[int | str, Node] = dict(enumerate(graph.inputs))
        self._fed = {
            key: end for key, node in (nodes | dict(variables)).items() if (end := Endpoint(node, 0)).shape is not None
        }
        self._smallest: Shapes | None = None  # Of the chosen shapes that ran.
        is_open = any(-1 in (each.shape or ()) for each in self._fed.values())
        self._checks_shapes = is_open and not any(is_error for _, is_error, _ in findings(graph))
        self._long_shapes: dict[tuple[int, int], tuple[Shapes, set[str]]] = {}

        for key in nodes.keys() - self._fed.keys() - self._given.keys():
            self.failure = f"input {nodes[key].name!r} has no known shape, so the inputs must be given"
            return
        open_inputs = [
            nodes[key].name for key in self._given if key in self._fed and -1 in (self._fed[key].shape or ())
        ]
        if inputs is not None:
            self._run({key: shape for key, shape in next(shape_choices(self._fed))[0].items() if key in variables})
        if inputs is None or (self.runs and open_inputs):
            self._try_sizes()
        if self.runs and open_inputs and self._smallest is None:
            self.notes.append(f"the graph ran only with the given sizes of {open_inputs[0]!r}, so no others were tried")
        self.failure = None if self.runs else self.failure

    def _try_sizes(self) -> None:
        """Token ids and their mask may run with unequal sizes by chance, so equal shapes are tried as well."""
        for choices in shape_choices(self._fed):
            shapes = {(tensor.shape, choices[0][key]) for key, tensor in self._fed.items()}
            if self._run_all(choices) and len(shapes) == len(dict(shapes)):
                return

    def _run_all(self, choices: list[Shapes]) -> bool:
        """Small and large sizes. Then a size of 1 if one of those ran, and else only large sizes."""
        ran = [shapes for shapes in choices[:2] if self._run(shapes)]
        ran += [shapes for shapes in (choices[2:3] if ran else choices[3:]) if self._run(shapes)]
        if not ran:
            return False
        self._smallest = min(ran, key=lambda shapes: sum(map(math.prod, shapes.values())))
        for key, tensor in self._fed.items():
            sizes = _open_sizes(tensor, choices[0][key])
            if len(set(sizes)) < len(sizes):
                name = tensor.node.name
                self.notes.append(f"the graph ran only with equal open sizes in {name!r}, so no others were tried")
        return True

    def _run(self, shapes: Shapes) -> bool:
        """With both signs, and once more with positive values if that fails or gives a NaN."""
        count = len(self.runs)
        for positive in (False, True) if shapes.keys() - self._given.keys() else (False,):
            try:
                if self._checks_shapes:
                    self._with_shapes(shapes).infer()  # This fails sooner than a run.
                values = self._values(shapes, positive=positive)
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
                break
        return len(self.runs) > count

    def _values(self, shapes: Shapes, *, positive: bool) -> Values:
        given = {key: _resized(array, shapes.get(key, array.shape)) for key, array in self._given.items()}
        drawn = {key: shape for key, shape in shapes.items() if key not in given}
        return given | self._sampler.model_values(self._fed, drawn, positive=positive)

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
        reached = [run for run in self.runs if all(each in run.tensors for each in region.inputs)]
        if reached:
            return [self._trial(region, run.values, run.tensors, "the values that reach it") for run in reached]

        for each in region.inputs:
            if each.shape is None or each.data_type is None or changes.origins[each.node] is not Origin.DATA:
                raise CannotCompareError(f"no run of the graph reached {each.node.name!r}, and it cannot be drawn")
        tensors: dict[int | str, Endpoint] = dict(enumerate(region.inputs))
        tensors |= {name: self._fed[name] for name in self._variables_in(region)}
        choices = [small for small, *_ in shape_choices(tensors)][::-1]  # Equal sizes are the likeliest to fit.
        return [Trial(self._sampler.model_values(tensors, each, positive=True), "drawn values") for each in choices]

    def long_samples_for(self, region: Region) -> Iterator[Trial]:
        """The inputs of a region while one open size grows. Only the nodes before the region run, which is quick."""
        if self._smallest is None or any(node.graph != self.program.graph for node in region.old.nodes):
            return
        names = {node.name for node in region.old.nodes}
        for short in sorted(
            {size for key, each in self._fed.items() for size in _open_sizes(each, self._smallest[key])}
        ):
            for size in _LONG_SIZES:
                try:
                    shapes, too_large = self._lengthened(short, size)
                    if not too_large.isdisjoint([*names, *(each.node.name for each in region.inputs)]):
                        break
                    values = self._values(shapes, positive=True)
                    tensors = self._tensors(values, region.inputs)
                except RUN_ERRORS:
                    break
                yield self._trial(region, values, tensors, f"the values that reach it with an open size of {size}")

    def accepts(self, values: Values) -> bool:
        """Whether the whole model runs on these. A pass may rely on a limit that other nodes set."""
        with suppress(*RUN_ERRORS):
            return any(values is run.values for run in self.runs) or self.program.run(values) is not None
        return False

    def _lengthened(self, short: int, size: int) -> tuple[Shapes, set[str]]:
        """The shapes with `size` for the open size `short`, and the nodes that would then take too long to reach."""
        if (short, size) not in self._long_shapes:
            shapes: Shapes = {}
            for key, shape in (self._smallest or {}).items():
                sizes = zip(shape, self._fed[key].shape or (), strict=True)
                shapes[key] = tuple(size if declared < 0 and each == short else each for each, declared in sizes)
            too_large = set[str]()
            for node in self._with_shapes(shapes).sorted_nodes():
                sources = [slot.source.node for slot in node.inputs if slot.source]
                if any(each.name in too_large for each in sources) or _is_too_large(node, sources, size):
                    too_large.add(node.name)
            self._long_shapes[short, size] = shapes, too_large
        return self._long_shapes[short, size]

    def _with_shapes(self, shapes: Shapes) -> Graph:
        graph = self.program.graph.copy()
        for key, node in enumerate(graph.inputs):
            node.output(0).set_shape(shapes[key] if key in shapes else self._given[key].shape)
        return graph

    def _variables_in(self, region: Region) -> list[str]:
        return [node.name for node in region.nodes if node.type in VARIABLES and node.name in self._fed]

    def _trial(self, region: Region, values: Values, tensors: dict[Endpoint, Array], description: str) -> Trial:
        operands: Values = {index: tensors[each] for index, each in enumerate(region.inputs)}
        return Trial(operands | {name: values[name] for name in self._variables_in(region)}, description, model=values)


def _is_too_large(node: Node, sources: list[Node], unknown_size: int) -> bool:
    if all(each.type in CONSTANTS for each in sources) and node.type != "Data":  # Weights do not grow.
        return False
    shapes = [Endpoint(node, index).shape or () for index in range(node.get_outputs_size())]
    return any(math.prod(unknown_size if size < 0 else size for size in each) > _LARGEST_LONG_TENSOR for each in shapes)


def _open_sizes(tensor: Endpoint, shape: Sequence[int]) -> list[int]:
    return [size for size, declared in zip(shape, tensor.shape or (), strict=True) if declared < 0]


def _resized(array: Array, shape: Sequence[int]) -> Array:
    if array.shape == shape or not array.size:
        return array
    return array[np.ix_(*(np.arange(size) % old for size, old in zip(shape, array.shape, strict=True)))]
