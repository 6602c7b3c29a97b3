"""Compiles a stretch of a plan for the tensors that reach it.

A stage ends where lowering needs something that only running tells: a size or a value that depends on data, or the
result of a NumPy function. So every node is lowered, and checked, with the exact sizes of its operands.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.emitter import SMALL, NeedsData
from esgen.cpu.lowering import Lowered, Op, not_covered
from esgen.cpu.model import needed_by
from esgen.cpu.plan import Plan, Source
from esgen.cpu.runtime import Executable
from esgen.cpu.values import TensorType, Value
from esgen.cpu.variables import Declaration, Variable
from esgen.graph.enums import Format
from gen_esb.console import collector_paused

Key = Source | str  # An output of a step, or the name of a variable.


class RuntimeTensor(NamedTuple):
    """What an output or a variable holds between stages."""

    content: NDArray[Any] | Declaration | None  # None: an output that is not covered, or a variable with no value.
    format: Format = Format.FORMAT_ND
    constant: bool = False  # The next stage may compile it in.


NOTHING = RuntimeTensor(None)


class Stage:
    """The steps from `start` to `stop`. If there are none, the step at `start` must run outside ONNX Runtime.

    With `dry`, only the types of `data` are real.
    """

    @collector_paused()
    def __init__(
        self, plan: Plan, start: int, limit: int, data: Mapping[Key, RuntimeTensor], *, dry: bool = False
    ) -> None:
        lowered = _StageResults(data)
        self.stop = start
        self.incomplete = False
        while self.stop < limit:
            step = plan.steps[self.stop]
            try:
                lowered.op.lower_step(step, lowered)
            except NeedsData as need:
                self.incomplete = dry and self.stop == start
                if dry or self.stop > start or not step.is_lowering or not lowered.pin(need):
                    break
            else:
                self.stop += 1

        self._expects = {key: _signature(data.get(key, NOTHING), key in lowered.pinned) for key in lowered.taken}
        self._pinned = lowered.pinned
        fed = {key: value for key, value in lowered.fed.items() if value.array is None}
        self._fed = list(fed)
        kept: dict[Key, Lowered] = {source: lowered[source] for source in plan.needed_after(start, self.stop)}
        kept |= {name: (value, Format.FORMAT_ND) for name, value in lowered.op.variables.written.items()}

        places = {value: place for place, value in enumerate(fed.values())}
        self._known: dict[Key, RuntimeTensor] = {}
        self._computed: list[tuple[Key, int, Format, bool]] = []
        for key, (result, format) in kept.items():
            if result is None:
                assert not isinstance(key, str)
                raise not_covered(key)
            if isinstance(result, Variable):
                self._known[key] = RuntimeTensor(result.declaration, format)
            elif result.array is not None:
                self._known[key] = RuntimeTensor(read_only(result.array), format, constant=not isinstance(key, str))
            else:
                constant = result.static and not isinstance(key, str)
                self._computed.append((key, places.setdefault(result, len(places)), format, constant))
        self._executable = Executable(list(fed.values()), list(places)[len(fed) :])

    def fits(self, data: Mapping[Key, RuntimeTensor]) -> bool:
        """Whether it was compiled for such tensors."""
        pinned = self._pinned
        return all(_signature(data.get(key, NOTHING), key in pinned) == each for key, each in self._expects.items())

    def run(self, data: Mapping[Key, RuntimeTensor]) -> dict[Key, RuntimeTensor]:
        """The results that later steps need, and the variables that changed."""
        arrays: list[Any] = [data[key].content for key in self._fed]
        arrays += self._executable.run(arrays)
        return self._known | {
            key: RuntimeTensor(arrays[at], format, constant) for key, at, format, constant in self._computed
        }


class _StageResults(dict[Source, Lowered]):
    """The results of a stage's steps. Those of earlier stages join them when they are first asked for."""

    def __init__(self, data: Mapping[Key, RuntimeTensor]) -> None:
        self._data = data
        self.op = Op(self._variable, staged=True)
        self.taken: set[Key] = set()
        self.fed: dict[Key, Value] = {}
        self.pinned: set[Key] = set()

    def __missing__(self, source: Source) -> Lowered:
        content, format, _ = self._data[source]
        value: Value | Variable | None = self._take(source)
        if isinstance(content, Declaration):
            value = self.op.variables.declare(content)
        result = self[source] = value, format
        return result

    def _variable(self, variable: Declaration, needed: bool) -> Value | None:
        return self._take(variable.name)

    def _take(self, key: Key) -> Value | None:
        self.taken.add(key)
        content, _, constant = self._data.get(key, NOTHING)
        if key not in self.fed and isinstance(content, np.ndarray):
            self.fed[key] = self.op.placeholder(TensorType.of(content))
            if constant and content.size <= SMALL:
                self._pin(key)
        return self.fed.get(key)

    def pin(self, need: NeedsData) -> bool:
        """Compiles in the tensors that a needed value follows from. Tells whether there were any."""
        if need.value is None:
            return False
        operands = {need.value, *(each for operation in needed_by([need.value])[0] for each in operation.inputs)}
        keys = [key for key, value in self.fed.items() if value in operands and key not in self.pinned]
        for key in keys:
            self._pin(key)
        return bool(keys)

    def _pin(self, key: Key) -> None:
        self.pinned.add(key)
        value = self.fed[key]
        value.array, value.static = np.array(self._data[key].content), True


def _signature(runtime_tensor: RuntimeTensor, pinned: bool) -> object:
    content, format, _ = runtime_tensor
    if not isinstance(content, np.ndarray):
        return content, format
    return content.dtype, content.shape, format, pinned and content.tobytes()


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view: NDArray[Any] = array.view()
    view.flags.writeable = False
    return view
