"""Lowers each kind of call once. Large graphs make the same few calls on the same few types, layer after layer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from esgen.cpu.emitter import SMALL, Emitter, NeedsData
from esgen.cpu.model import needed_by
from esgen.cpu.plan import OperatorCall
from esgen.cpu.values import FLOATS, TILINGS, WITH_BODIES, NodeError, TensorType, Value
from esgen.cpu.variables import Variable, Variables
from esgen.graph.enums import Format

# What an output holds (None if its meaning does not cover it), its format, and a number that it shares with the
# outputs that no lowering could tell from it (None if that is not known).
Result = tuple[Value | Variable | None, Format, int | None]

UNCONNECTED: Result = (None, Format.FORMAT_ND, -1)


class _Operation(NamedTuple):
    op_type: str
    inputs: list[int]
    attrs: dict[str, Any]
    types: list[TensorType]
    failure: str | None


class _Recording:
    """The operations that lead from some operands to some results, for any operands of those types."""

    def __init__(self, operands: Sequence[Result], results: Sequence[Result]) -> None:
        operations, constants = needed_by(value for value, _, _ in results if isinstance(value, Value))
        self._constants: list[Value | None] = [None, *constants]
        values = [*(value for value, _, _ in operands), *self._constants]
        values += (output for operation in operations for output in operation.outputs)
        places = {id(value): place for place, value in enumerate(values)}
        self.operations = [
            _Operation(
                each.op_type,
                [places[id(x)] for x in each.inputs],
                each.attrs,
                list(map(TensorType.of, each.outputs)),
                each.failure,
            )
            for each in operations
        ]
        self._results = [(places[id(value)], format, number) for value, format, number in results]

    def replay(self, emitter: Emitter, operands: Sequence[Result]) -> list[Result]:
        values: list[Any] = [operand[0] for operand in operands]
        values += self._constants
        for op_type, inputs, attrs, types, failure in self.operations:
            values += emitter.add(op_type, [values[place] for place in inputs], attrs, types, False, failure)
        return [(values[place], format, number) for place, format, number in self._results]


class Repeats:
    """Stands before `lower`, which lowers the current step for its input slots.

    When a call comes a second time, it is lowered on stand-ins for its operands, so that nothing of their elements can
    get into the recording. If that fails or gives other types, the lowering needs the real ones, each time.
    """

    def __init__(self, emitter: Emitter, variables: Variables, lower: Callable[[list[Result]], list[Result]]) -> None:
        self._emitter, self._variables, self._lower = emitter, variables, lower
        self._numbers: dict[object, int] = {}
        self._first_results: dict[object, list[int | None]] = {}
        self._recordings: dict[object, _Recording] = {}

    def result(self, content: Value | Variable | None, format: Format) -> Result:
        """Numbers it. Constants of floats are weights, and go by their type; others may be sizes, and go by value."""
        if not isinstance(content, Value) or format in TILINGS:
            return content, format, None
        elements: bool | bytes = content.static
        if content.static and content.dtype not in FLOATS:
            if content.array is None or content.array.size > SMALL:
                return content, format, None
            elements = content.array.tobytes()
        number = self._numbers.setdefault((content.dtype, content.shape, format, elements), len(self._numbers))
        return content, format, number

    def results_of(self, call: OperatorCall, slots: list[Result]) -> list[Result]:
        """The results of the current step."""
        key = (call, *[slot[2] for slot in slots])
        if recording := self._recordings.get(key):
            return recording.replay(self._emitter, slots)
        if key in self._first_results and (recording := self._record(slots, self._first_results[key])):
            self._recordings[key] = recording
            return recording.replay(self._emitter, slots)

        declarations = self._variables.declarations
        results = self._lower(slots)
        repeatable = not call.subgraphs and None not in key and declarations == self._variables.declarations
        if repeatable and not slots and all(_is_constant(content) for content, _, _ in results):
            self._recordings[key] = _Recording(slots, results)
        elif key in self._first_results:
            self._first_results[key] = []
        elif repeatable and all(_may_repeat(result) for result in results):
            self._first_results[key] = [number for _, _, number in results]
        return results

    def _record(self, slots: list[Result], expected: list[int | None]) -> _Recording | None:
        if not expected:
            return None
        stand_ins: list[Result] = [(self._stand_in(content), format, number) for content, format, number in slots]
        try:
            results = self._lower(stand_ins)
        except (NodeError, NeedsData):
            return None
        if [number for _, _, number in results] != expected:
            return None
        recording = _Recording(stand_ins, results)
        return None if any(each.op_type in WITH_BODIES for each in recording.operations) else recording

    def _stand_in(self, content: Value | Variable | None) -> Value | Variable | None:
        if not isinstance(content, Value) or (content.array is not None and content.dtype not in FLOATS):
            return content
        return self._emitter.placeholder(TensorType.of(content))


def _is_constant(content: Value | Variable | None) -> bool:
    return isinstance(content, Value) and content.array is not None


def _may_repeat(result: Result) -> bool:
    content, _, number = result
    return content is None or (number is not None and isinstance(content, Value) and not content.static)
