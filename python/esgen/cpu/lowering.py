"""Lowers the steps of a plan to ONNX operations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any

from esgen.cpu.binding import Unblocked
from esgen.cpu.blocks import from_blocks, tile_width, to_blocks
from esgen.cpu.composition import DEEPEST_COMPOSITE, composed
from esgen.cpu.emitter import Emitter, NeedsData
from esgen.cpu.plan import Plan, Source, Step
from esgen.cpu.rules import Ruling, first_set, is_followed
from esgen.cpu.values import BLOCK_RANK, INTEGERS, TILINGS, NodeError, Value, layout_of, located
from esgen.cpu.variables import Declaration, Temporary, Variable, Variables
from esgen.graph.enums import Format

Lowered = tuple[Value | Variable | None, Format]  # What an output holds; None if the CPU does not compute it.
Results = dict[Source, Lowered]

_UNCONNECTED: Lowered = (None, Format.FORMAT_ND)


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
        self.input_formats: list[Format] = []  # How the operator reads each input slot; ND if nothing says.
        self._composite_depth = 0
        self._unblocked: dict[Value, Unblocked] = {}

    @property
    def output_count(self) -> int:
        """How many outputs the node has."""
        return len(self.step.form.output_formats)

    def call(self, subgraph: Plan, arguments: Sequence[Value]) -> list[Value]:
        """Lowers a subgraph of this node in place. `arguments` stand for the node's last inputs."""
        formats = self.input_formats[len(self.input_formats) - len(arguments) :]
        with self._nested():
            return self.lower_plan(subgraph, subgraph.pick(list(zip(arguments, formats, strict=True)), self.step))

    def lower_plan(self, plan: Plan, arguments: Sequence[tuple[Value, Format]]) -> list[Value]:
        """The outputs of a whole plan."""
        results: Results = {
            (step, 0): (value, first_set(*step.form.output_formats, format))
            for step, (value, format) in zip(plan.inputs, arguments, strict=True)
        }
        for step in plan.steps:
            self.lower_step(step, results)
        outputs = []
        for source in plan.outputs:
            with located(source[0].origin):
                outputs.append(_value(source, results[source]))
        return outputs

    def lower_step(self, step: Step, results: Results) -> None:
        """Adds the step's results to those of the steps before it."""
        self.step, self.origin = step, step.origin
        slots = [_UNCONNECTED if source is None else results[source] for source in step.sources]
        for index, result in enumerate(self._lower(slots)):
            results[step, index] = result

    def _lower(self, slots: list[Lowered]) -> list[Lowered]:
        """Runs the implementation of the current step."""
        step = self.step
        operands: list[Any] = []
        try:
            slots = [
                self._plain(source, slot) if source else slot for source, slot in zip(step.sources, slots, strict=True)
            ]
            operands = _operands(step, slots)
            if self.staged and any(None in value.shape for value in _values_in(operands)):
                raise NeedsData("a size depends on data")
            ruling = self._rule_on(slots)
            self.input_formats = ruling.input_formats
            with self.variables.apart() as written:  # A step that needs data half way is done again from its start.
                outputs = _updated(step, slots, self._apply(step, operands))
                results = [(self._stored(*each), ruling.format_of(*each)) for each in enumerate(outputs)]
            self.variables.written.update(written)
            return results
        except NodeError:
            raise
        except Exception as error:  # A file may hold attributes of any type, and lowerings are users' code too.
            if self.staged and isinstance(error, NeedsData):
                raise
            raise NodeError.among(step.origin, error, operands) from error

    def _rule_on(self, slots: list[Lowered]) -> Ruling:
        tensors = [(content.peek() if isinstance(content, Variable) else content, format) for content, format in slots]
        values = [tensor for tensor, _ in tensors if tensor is not None]
        if not all(value.static for value in values):  # Shape arithmetic is worked out where it ends, in one go.
            for value in values:
                if value.static and value.dtype in INTEGERS and is_followed(value):
                    self.known(value, "an operand")
        return Ruling(self.step, tensors)

    def into_blocks(self, x: Value, plain: Format, blocked: Format, index: int = 0) -> Value:
        """`x` in blocks, as the node's output `index`."""
        declared = self.step.form.output_shapes.get(index, x.shape)
        blocks = to_blocks(self, x, plain, blocked, (declared != x.shape and declared[-1]) or tile_width(x))
        self._unblocked[blocks] = Unblocked(plain, tuple(size or 0 for size in x.shape))
        return blocks

    def held_by(self, blocks: Value, source: Source) -> Unblocked | None:
        """What an operand in a blocked format holds, if that is known."""
        return self._unblocked.get(blocks) or source[0].form.unblocked.get(source[1])

    def _plain(self, source: Source, result: Lowered) -> Lowered:
        """All operators but TransData work on what blocks hold."""
        value, format = result
        if format not in TILINGS or value is None or self.step.form.type == "TransData":
            return result
        blocks = value.read() if isinstance(value, Variable) else value
        if blocks.rank < BLOCK_RANK:  # It cannot hold tiles, so its format is only a label.
            return value, Format.FORMAT_ND
        form = self.step.form
        if isinstance(value, Variable) and (form.updates or (form.implementation and form.implementation.in_place)):
            raise ValueError(f"updating a variable in {layout_of(format)} is not covered")
        if (plain := self.held_by(blocks, source)) is None:
            raise ValueError(f"{source[0].origin.name!r} is in {layout_of(format)}, but has no origin shape and format")
        return from_blocks(self, blocks, format, *plain), plain.format

    def _stored(self, index: int, output: Value | Variable | None) -> Value | Variable | None:
        plain = self.step.form.unblocked.get(index)
        if plain is None or not isinstance(output, Value) or output.shape != plain.shape:
            return output
        return self.into_blocks(output, plain.format, self.step.form.output_formats[index], index)

    def _apply(self, step: Step, operands: list[Any]) -> list[Value | Variable | None]:
        implementation = step.form.implementation
        assert implementation
        returned: object
        if implementation.folds and all(value.static for value in operands):
            returned = self.constant(implementation.function(*(self.known(x, "x") for x in operands), **step.attrs))
        elif implementation.kind == "reference":
            raise NeedsData("it is implemented in NumPy, which an ONNX model cannot hold")
        elif implementation.kind == "composite":
            returned = self._expand(step, operands)
        else:
            returned = implementation.function(self, *operands, **step.attrs)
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
        try:
            yield
        finally:
            self.step, self.origin, self.input_formats = step, step.origin, formats


def _operands(step: Step, slots: list[Lowered]) -> list[Any]:
    assert step.form.implementation
    numbers = list(range(len(slots)))
    places = {at for position in step.form.implementation.in_place for at in _listed(step.arranged(numbers)[position])}

    def operand(at: int, source: Source, slot: Lowered) -> Value | Variable | Temporary:
        if at not in places:
            return _value(source, slot)
        return slot[0] if isinstance(slot[0], Variable) else Temporary(_value(source, slot))

    each = enumerate(zip(step.sources, slots, strict=True))
    return step.arranged([source and operand(at, source, slot) for at, (source, slot) in each])


def _updated(step: Step, slots: list[Lowered], outputs: list[Any]) -> list[Value | Variable | None]:
    for index, slot in step.form.updates.items():
        if isinstance(variable := slots[slot][0], Variable) and isinstance(outputs[index], Value):
            outputs[index] = variable.write(outputs[index])
    return outputs


def _listed(argument: Any) -> list[Any]:
    return argument if isinstance(argument, list) else [argument]


def _value(source: Source, result: Lowered) -> Value:
    content = result[0]
    if content is None:
        raise not_covered(source)
    return content.read() if isinstance(content, Variable) else content


def not_covered(source: Source) -> NodeError:
    return NodeError(source[0].origin, f"its output {source[1]} is not covered")


def _values_in(operands: Sequence[Any]) -> Iterator[Value]:
    for operand in operands:
        if isinstance(operand, list):
            yield from _values_in(operand)
        elif isinstance(operand, Value):
            yield operand
        elif isinstance(operand, Temporary):
            yield operand.read()
