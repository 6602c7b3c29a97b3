"""Lowers a plan, step by step, for given input types."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from esgen.graph.enums import Format
from esgen.onnx.emitter import Emitter
from esgen.onnx.plan import UNDECLARED, Plan, Source, Step
from esgen.onnx.values import COVERED, NodeError, TensorType, Value, layout_of, located, may_equal


@dataclass(frozen=True, slots=True)
class Program:
    inputs: list[Value]
    outputs: list[Value]
    reads: dict[str, Value]  # The variables' values before a run, which are further inputs,
    writes: dict[str, Value]  # and after it, which are further outputs.


def convert(
    plan: Plan, inputs: Sequence[tuple[TensorType, Format]], variables: Mapping[str, TensorType] | None
) -> Program:
    """`variables` has the types of those that hold a value. With None, each holds one of its declared type."""
    op = Op(variables)
    arguments = []
    for step, (given, format) in zip(plan.inputs, inputs, strict=True):
        op.origin = step.origin
        with located(step.origin):
            check_declared(step.declared, given)
            [declared] = step.output_formats
            if format != declared and Format.FORMAT_ND not in (format, declared):
                raise ValueError(f"it is declared as {layout_of(declared)}, but is given as {layout_of(format)}")
        arguments.append((op.placeholder(given), format))

    outputs = [op.emit("Identity", value) for value in op.lower_plan(plan, arguments)]
    writes = {name: op.emit("Identity", value) for name, value in op.written.items()}
    return Program([value for value, _ in arguments], outputs, op.initial, writes)


def check_declared(declared: TensorType, given: TensorType) -> None:
    if given.dtype not in COVERED:
        raise ValueError(f"the data type {given.dtype} is not covered")
    wrong_shape = declared.shape and not may_equal(declared.shape, given.shape)
    if declared != UNDECLARED and (wrong_shape or declared.dtype != given.dtype):
        raise ValueError(f"{given} does not fit the declared {declared if declared.shape else declared.dtype}")


@dataclass(frozen=True, slots=True)
class Variable:
    """A reference, as in GE: a node that uses it sees the value that the variable has when the node runs."""

    op: Op
    name: str
    declared: TensorType

    def read(self) -> Value:
        op = self.op
        if self.name in op.written:
            return op.written[self.name]
        if self.name not in op.initial:
            if op.held is not None and self.name not in op.held:
                raise ValueError(f"the variable {self.name!r} has no value yet; run a graph that assigns it first")
            held = self.declared if op.held is None else op.held[self.name]
            check_declared(self.declared, held)
            op.initial[self.name] = op.placeholder(held)
        return op.initial[self.name]

    def write(self, value: Value) -> Variable:
        check_declared(self.declared, TensorType.of(value))
        op = self.op
        earlier = op.written[self.name] if self.name in op.written else (op.held or {}).get(self.name)
        if earlier is not None and (earlier.dtype != value.dtype or not may_equal(earlier.shape, value.shape)):
            raise ValueError(f"the variable {self.name!r} holds {earlier}, and cannot take {value}")
        op.written[self.name] = value
        return self

    def __repr__(self) -> str:
        return f"variable {self.name!r}"


_Result = tuple[Value | Variable | None, Format]  # None: the lowering does not cover this output.


class Op(Emitter):
    """What a lowering works with: the emitter, and the node that is being lowered."""

    step: Step

    def __init__(self, held: Mapping[str, TensorType] | None) -> None:
        super().__init__()
        self.held = held
        self.initial: dict[str, Value] = {}
        self.written: ChainMap[str, Value] = ChainMap()  # A branch or a loop writes to a map of its own.
        self.variables: dict[str, Variable] = {}
        self.loop_findings: dict[Step, tuple[dict[str, None], set[tuple[int, int]]]] = {}
        self.input_formats: list[Format] = []  # A format per input slot, ND if none is set or inherited.
        self.output_format = Format.FORMAT_ND

    @property
    def output_count(self) -> int:
        return len(self.step.output_formats)

    def call(self, subgraph: Plan, arguments: Sequence[Value]) -> list[Value]:
        """Lowers a subgraph of this node in place. `arguments` stand for the node's last inputs."""
        step, formats = self.step, self.input_formats
        offered = list(zip(arguments, formats[len(formats) - len(arguments) :], strict=True))
        for index, parameter in zip(subgraph.input_indexes, subgraph.inputs, strict=True):
            if not 0 <= index < len(offered):
                raise NodeError(
                    parameter.origin, f"its index is {index}, but {step.origin.name!r} passes {len(offered)}"
                )
        outputs = self.lower_plan(subgraph, [offered[index] for index in subgraph.input_indexes])
        self.step, self.origin, self.input_formats, self.output_format = step, step.origin, formats, Format.FORMAT_ND
        return outputs

    def lower_plan(self, plan: Plan, arguments: Sequence[tuple[Value, Format]]) -> list[Value]:
        results: dict[Step, list[_Result]] = {
            step: [(value, _first_set(*step.output_formats, format))]
            for step, (value, format) in zip(plan.inputs, arguments, strict=True)
        }
        for step in plan.steps:
            results[step] = self._lower_step(step, results)
        outputs = []
        for source in plan.outputs:
            with located(source[0].origin):
                outputs.append(_read(source, results))
        return outputs

    def _lower_step(self, step: Step, results: dict[Step, list[_Result]]) -> list[_Result]:
        lowering = step.lowering
        assert lowering
        self.step, self.origin = step, step.origin
        operands: list[Any] = []
        try:
            sources: list[Source | None] = []
            for operand in step.operands:
                if isinstance(operand, list):
                    operands.append([_read(source, results) for source in operand])
                    sources += operand
                    continue
                if lowering.in_place and not operands:
                    operands.append(_variable(operand, results))
                else:
                    operands.append(operand and _read(operand, results))
                sources.append(operand)
            self.input_formats = [
                _first_set(format, results[source[0]][source[1]][1]) if source else format
                for format, source in zip(step.input_formats, sources, strict=False)
            ]
            self.output_format = _first_set(*self.input_formats) if lowering.keeps_format else Format.FORMAT_ND
            returned = lowering.function(self, *operands, **step.attrs)
            outputs = list(returned) if isinstance(returned, list | tuple) else [returned]
            if not all(isinstance(output, Value | Variable | None) for output in outputs):
                raise TypeError("its lowering must return Values")
            if len(outputs) != self.output_count:
                raise ValueError(f"it has {self.output_count} outputs, but gives {len(outputs)} results")
        except NodeError:
            raise
        except Exception as error:  # A file may hold attributes of any type, and lowerings are users' code too.
            shown = ", ".join(repr(operand) for operand in operands if operand is not None)
            raise NodeError(step.origin, f"{error} (inputs: {shown})" if shown else str(error)) from error
        return [
            (output, _first_set(format, self.output_format) if _may_have(output, self.output_format) else format)
            for output, format in zip(outputs, step.output_formats, strict=True)
        ]


def _read(source: Source, results: dict[Step, list[_Result]]) -> Value:
    step, index = source
    result = results[step][index][0]
    if result is None:
        raise NodeError(step.origin, f"its output {index} is not covered")
    return result.read() if isinstance(result, Variable) else result


def _variable(source: Source | None, results: dict[Step, list[_Result]]) -> Variable:
    result = source and results[source[0]][source[1]][0]
    if not isinstance(result, Variable):
        raise ValueError("its first input must be a variable of the same graph")
    return result


def _first_set(*formats: Format) -> Format:
    for format in formats:
        if format != Format.FORMAT_ND:
            return format
    return Format.FORMAT_ND


def _may_have(result: Value | Variable | None, format: Format) -> bool:
    return not isinstance(result, Value) or result.rank == len(layout_of(format) or "")
