"""Whether a rewritten graph still computes the same, on the CPU."""

from __future__ import annotations

import bisect
import copy
import io
import warnings
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from typing import TYPE_CHECKING, Any

from esgen.graph.builder import GraphBuilder
from esgen.graph.graph import Graph, Node
from esgen.passes import PassLike, PassWarning, Report, run
from esgen.session import Session
from esgen.testing.pairing import VARIABLES

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from esgen.session import Inputs

_OPEN_SIZE = 3
_TOLERANCES = {
    "bfloat16": 5e-2,
    "float16": 1e-2,
    "float32": 1e-4,
    "complex64": 1e-4,
    "float64": 1e-7,
    "complex128": 1e-7,
}
_TRIED_IN_TURN = 16  # Replacements; a search by halves could miss a wrong one that a later one makes up for.


def assert_same_results(
    graph: Graph,
    *rewritten: Graph | PassLike,
    inputs: Inputs | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    options: Mapping[str, str] | None = None,
) -> Report | None:
    """Compares `graph` with a second graph, or with what these passes make of a copy; then it returns their report.

    The AssertionError names the first replacement that changes a result. The rest is as for ResultCheck.
    """
    __tracebackhide__ = True
    passes = [each for each in rewritten if not isinstance(each, Graph)]
    if not rewritten or (len(passes) < len(rewritten) and len(rewritten) > 1):
        raise TypeError("assert_same_results takes a graph, and then either one more graph or passes")
    check = ResultCheck(graph, inputs, seed=seed, rtol=rtol, atol=atol)
    if isinstance(rewritten[0], Graph):
        report, fault = None, check.locate(rewritten[0])
    else:
        after = graph.copy()
        report = run(after, *map(copy.copy, passes), options=options)
        fault = check.blame(after, report, passes, options)
    if fault:
        raise AssertionError(fault)
    return report


class ResultCheck:
    """Runs a graph once, and then tells how other graphs' results differ. Each method returns None if they do not.

    Without `inputs` it draws two sets from `seed`, the second of them positive, with 3 for each open size.
    `rtol` goes by the data type unless given, and `atol` is `rtol` times the mean size of the expected elements.
    """

    def __init__(
        self,
        graph: Graph,
        inputs: Inputs | None = None,
        *,
        seed: int = 0,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> None:
        self._graph = graph.copy()
        self._rtol, self._atol = rtol, atol
        self._trials: list[tuple[Inputs, dict[str, NDArray[Any]]]] = []
        failure = None
        for trial in _drawn_inputs(graph, seed) if inputs is None else [inputs]:
            try:
                self._trials.append((trial, _effects(graph, trial)))
            except (RuntimeError, ValueError) as error:  # A drawn index may be out of range, or a divisor 0.
                failure = error
        if not self._trials:
            raise ValueError(f"graph {graph.name!r} does not run, so nothing can be compared: {failure}") from failure
        values = [each for _, effects in self._trials for each in effects.values() if each.size]
        if inputs is None and values and all((each != each).all() for each in values):
            raise ValueError(f"graph {graph.name!r} gives only NaN on drawn inputs, so its inputs must be given")

    def difference(self, other: Graph) -> str | None:
        """The first output or variable of `other` that differs, and how."""
        for inputs, expected in self._trials:
            try:
                actual = _effects(other, inputs)
            except (RuntimeError, ValueError, TypeError) as error:
                return f"the graph no longer runs: {error}"
            if len(other.outputs) != len(self._graph.outputs):
                return f"there are {len(other.outputs)} outputs, not {len(self._graph.outputs)}"
            if unshared := actual.keys() ^ expected.keys():
                return f"{min(unshared)} is assigned by only one of the graphs"
            for label, value in expected.items():
                if how := self._compare(actual[label], value):
                    return f"{label} {how}"
        return None

    def blame(
        self, after: Graph, report: Report, passes: Sequence[PassLike], options: Mapping[str, str] | None = None
    ) -> str | None:
        """The first replacement that changes a result, found by running copies of the passes again, ever further."""

        def rewritten(count: int) -> tuple[Graph, Report]:
            graph = self._graph.copy()
            with redirect_stdout(io.StringIO()), warnings.catch_warnings():
                warnings.simplefilter("ignore", PassWarning)
                return graph, run(graph, *map(copy.copy, passes), options=options, limit=count)

        def differs_after(count: int) -> bool:
            return self.difference(rewritten(count)[0]) is not None

        if report.errors:
            return report.errors[0]
        how = self.difference(after)
        if how is None or not report.replaced:
            return how
        counts = range(1, len(report.replaced))
        index = next((count - 1 for count in counts[:_TRIED_IN_TURN] if differs_after(count)), None)
        if index is None:
            index = bisect.bisect_left(counts, True, min(_TRIED_IN_TURN, len(counts)), key=differs_after)
        if index < len(counts):
            after, report = rewritten(index + 1)
            how = self.difference(after) or how
        suspects = report.replaced[index:] or report.replaced[-1:]  # Several if the pass edits by hand: it cannot stop.
        traceable = all(each.new_nodes and each.graph == after.name for each in suspects)
        if len(suspects) > 1 and traceable and (node := self._first_wrong_node(after)):
            suspects = [each for each in suspects if node.name in each.new_nodes] or suspects
        what = f"when it {suspects[0]}" if len(suspects) == 1 else f"in one of its {len(suspects)} replacements"
        if len(suspects) == 1 and suspects[0].graph != after.name:
            what += f" in subgraph {suspects[0].graph!r}"
        return f"pass {suspects[0].pass_name!r} changed a result {what}: {how}"

    def locate(self, other: Graph) -> str | None:
        """The same for a graph whose passes are not at hand: the first of its tensors that differs from the old one."""
        difference = self.difference(other)
        node = self._first_wrong_node(other) if difference else None
        return f"{difference}; the first node to differ is {node.name}{_origin(node)}" if node else difference

    def _first_wrong_node(self, other: Graph) -> Node | None:
        old_nodes = {node.name: node for node in self._graph.nodes}
        pairs = [(node, old_nodes.get(_former_name(node))) for node in other.sorted_nodes() if _is_comparable(node)]
        places = [(new, old) for new, old in pairs if old and new.get_outputs_size() == old.get_outputs_size() == 1]
        for inputs, _ in self._trials:
            try:
                actual = _tensors(other, inputs, [new.name for new, _ in places])
                expected = _tensors(self._graph, inputs, [old.name for _, old in places])
            except (RuntimeError, ValueError, TypeError):
                break
            for (node, _), *pair in zip(places, actual, expected, strict=True):
                if self._compare(*pair):
                    return node
        return None

    def _compare(self, actual: NDArray[Any], expected: NDArray[Any]) -> str | None:
        import numpy as np

        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return f"is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
        rtol = _TOLERANCES.get(expected.dtype.name, 0.0) if self._rtol is None else self._rtol
        if expected.dtype.kind in "biu" and not (rtol or self._atol):
            close = actual == expected
        else:
            a, b = (each.astype(complex if each.dtype.kind == "c" else float) for each in (actual, expected))
            sizes = np.abs(b[np.isfinite(b)])
            atol = rtol * sizes.sum() / max(sizes.size, 1) if self._atol is None else self._atol
            close = np.isclose(a, b, rtol, atol, equal_nan=True)
        if close.all():
            return None
        first = np.unravel_index(np.argmin(close), close.shape)
        count = f"{close.size - np.count_nonzero(close)} of {close.size}"
        place = list(map(int, first))
        return f"differs in {count} elements: at {place} it is {actual[first]!s}, not {expected[first]!s}"


def _effects(graph: Graph, inputs: Inputs) -> dict[str, NDArray[Any]]:
    """What a run returns and what it leaves in variables, under labels such as "output 0"."""
    with Session(device="cpu") as session:
        effects = {f"output {index}": value for index, value in enumerate(session.run(graph, inputs))}
        for node in graph.get_all_nodes():
            if node.type in VARIABLES:
                builder = GraphBuilder("reader")
                variable = builder.create_variable(0, node.name)
                variable.node.update_output_desc(0, node.get_output_desc(0))
                with suppress(RuntimeError):  # The run did not assign it.
                    [effects[f"variable {node.name!r}"]] = session.run(builder.build_and_reset([variable]))
    return effects


def _tensors(graph: Graph, inputs: Inputs, outputs: list[str]) -> list[NDArray[Any]]:
    with Session(device="cpu") as session:
        return session.run(graph, inputs, outputs=outputs)


def _drawn_inputs(graph: Graph, seed: int) -> list[Inputs]:
    import numpy as np

    from esgen.graph.arrays import numpy_dtype

    generator = np.random.default_rng(seed)

    def draw(node: Node, positive: bool) -> NDArray[Any]:
        desc = node.get_output_desc(0)
        if list(desc.shape) == [-2]:
            raise ValueError(f"input {node.name!r} has no known rank, so its values must be given")
        shape = [_OPEN_SIZE if size < 0 else size for size in desc.shape]
        dtype = numpy_dtype(desc.data_type)
        if dtype.kind in "bui":
            low = 0 if dtype.kind == "b" else 1 if positive else -3 * (dtype.kind == "i")
            return np.asarray(generator.integers(low, 2 if dtype.kind == "b" else 4, shape), dtype)
        values = generator.uniform(0.25, 1.5, shape) if positive else generator.standard_normal(shape)
        return np.asarray(values + 1j * generator.standard_normal(shape) if dtype.kind == "c" else values, dtype)

    return [[draw(node, positive) for node in graph.inputs] for positive in (False, True)]


def _former_name(node: Node) -> str:
    """A new node lists the nodes that it replaced, the last one first."""
    return str((node.attrs.get("_datadump_original_op_names") or [node.name])[0])


def _is_comparable(node: Node) -> bool:
    """Of the nodes of one replacement, only the last stands for an old one."""
    uses = node.get_out_data_nodes_and_port_indexes(0) if node.get_outputs_size() else []
    return any(_former_name(consumer) != _former_name(node) for consumer, _ in uses)


def _origin(node: Node) -> str:
    passes, names = node.attrs.get("pass_name"), node.attrs.get("_datadump_original_op_names")
    return f", which pass {passes[-1]!r} made of {', '.join(names)}" if passes and names else ""
