"""Lowers the steps of a plan to ONNX operations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any

from esgen.graph.enums import Format
from esgen.onnx.composition import DEEPEST_COMPOSITE, composed
from esgen.onnx.emitter import Emitter, NeedsData
from esgen.onnx.plan import Plan, Source, Step
from esgen.onnx.values import NodeError, Value, layout_of, located
from esgen.onnx.variables import Declaration, Temporary, Variable, Variables

Result = tuple[Value | Variable | None, Format]  # None: the meaning does not cover this output.
Results = dict[Source, Result]


class Op(Emitter):
    """What a lowering works with: the emitter, and the node that is being lowered.

    With `staged`, the caller can run a part of the graph and then lower the rest. So all operands have known sizes,
    and a step that needs more than is known raises `NeedsData`.
    """

    step: Step

    def __init__(self, initial: Callable[[Declaration, bool], Value | None], *, staged: bool = False) -> None:
        super().__init__(staged=staged)
        self.variables = Variables(initial)
        self.loop_findings: dict[Step, tuple[dict[str, None], set[tuple[int, int]]]] = {}
        self.input_formats: list[Format] = []  # A format per input slot, ND if none is set or inherited.
        self.output_format = Format.FORMAT_ND
        self._composite_depth = 0

    @property
    def output_count(self) -> int:
        """How many outputs the node has."""
        return len(self.step.output_formats)

    def call(self, subgraph: Plan, arguments: Sequence[Value]) -> list[Value]:
        """Lowers a subgraph of this node in place. `arguments` stand for the node's last inputs."""
        formats = self.input_formats[len(self.input_formats) - len(arguments) :]
        with self._nested():
            return self.lower_plan(subgraph, subgraph.pick(list(zip(arguments, formats, strict=True)), self.step))

    def lower_plan(self, plan: Plan, arguments: Sequence[tuple[Value, Format]]) -> list[Value]:
        """The outputs of a whole plan."""
        results: Results = {
            (step, 0): (value, first_set(*step.output_formats, format))
            for step, (value, format) in zip(plan.inputs, arguments, strict=True)
        }
        for step in plan.steps:
            self.lower_step(step, results)
        outputs = []
        for source in plan.outputs:
            with located(source[0].origin):
                outputs.append(_value(source, results))
        return outputs

    def lower_step(self, step: Step, results: Results) -> None:
        """Adds the step's results to those of the steps before it."""
        self.step, self.origin = step, step.origin
        operands: list[Any] = []
        try:
            operands = _operands(step, results)
            if self.staged and any(None in value.shape for value in _values_in(operands)):
                raise NeedsData("a size depends on data")
            self._take_formats(step, results)
            outputs = self._apply(step, operands)
        except NodeError:
            raise
        except Exception as error:  # A file may hold attributes of any type, and lowerings are users' code too.
            if self.staged and isinstance(error, NeedsData):
                raise
            raise NodeError.among(step.origin, error, operands) from error
        for index, (output, format) in enumerate(zip(outputs, step.output_formats, strict=True)):
            inherits = not isinstance(output, Value) or output.rank == len(layout_of(self.output_format) or "")
            results[step, index] = (output, first_set(format, self.output_format) if inherits else format)

    def _take_formats(self, step: Step, results: Results) -> None:
        assert step.meaning
        self.input_formats = [
            first_set(format, results[source][1]) if source else format
            for format, source in zip(step.input_formats, step.sources, strict=False)
        ]
        self.output_format = first_set(*self.input_formats) if step.meaning.keeps_format else Format.FORMAT_ND

    def _apply(self, step: Step, operands: list[Any]) -> list[Value | Variable | None]:
        meaning = step.meaning
        assert meaning
        if meaning.kind == "reference":
            raise NeedsData("its meaning is given in NumPy, which an ONNX model cannot hold")
        if meaning.kind == "composite":
            returned = self._expand(step, operands)
        else:
            returned = meaning.function(self, *operands, **step.attrs)
        outputs = step.outputs_in(returned)
        if not all(isinstance(output, Value | Variable | None) for output in outputs):
            raise TypeError("its lowering must return Values")
        return outputs

    def _expand(self, step: Step, operands: list[Any]) -> list[Value | None]:
        if self._composite_depth == DEEPEST_COMPOSITE:
            raise ValueError("its composite comes back to itself")
        plan, given = composed(step, operands, list(compress(self.input_formats, step.sources)))
        self._composite_depth += 1
        try:
            with self._nested():
                outputs = iter(self.lower_plan(plan, [(value, Format.FORMAT_ND) for value in _values_in(operands)]))
        finally:
            self._composite_depth -= 1
        return [next(outputs) if is_given else None for is_given in given]

    @contextmanager
    def _nested(self) -> Iterator[None]:
        """Comes back to this node after others were lowered for it."""
        step, formats = self.step, self.input_formats
        yield
        self.step, self.origin, self.input_formats, self.output_format = step, step.origin, formats, Format.FORMAT_ND


def _operands(step: Step, results: Results) -> list[Any]:
    assert step.meaning
    if not step.meaning.in_place:
        return step.arranged(lambda source: _value(source, results))
    first = step.operands[0]
    if not isinstance(first, tuple):
        raise ValueError("its first input must be one tensor")
    target = results[first][0]
    return [
        target if isinstance(target, Variable) else Temporary(_value(first, results)),
        *step.arranged(lambda source: _value(source, results), start=1),
    ]


def _value(source: Source, results: Mapping[Source, Result]) -> Value:
    result = results[source][0]
    if result is None:
        raise not_covered(source)
    return result.read() if isinstance(result, Variable) else result


def not_covered(source: Source) -> NodeError:
    return NodeError(source[0].origin, f"its output {source[1]} is not covered")


def _values_in(operands: Sequence[Any]) -> Iterator[Value]:
    for operand in operands:
        if isinstance(operand, list):
            yield from operand
        elif isinstance(operand, Value):
            yield operand
        elif isinstance(operand, Temporary):
            yield operand.read()


def first_set(*formats: Format) -> Format:
    for format in formats:
        if format != Format.FORMAT_ND:
            return format
    return Format.FORMAT_ND
