"""Runs a plan stage by stage. Between stages it calls NumPy implementations, and runs the subgraphs that have any."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.composition import DEEPEST_COMPOSITE, composed
from esgen.cpu.lowering import not_covered
from esgen.cpu.plan import Plan, Source, Step
from esgen.cpu.rules import Ruling, first_set
from esgen.cpu.stages import NOTHING, Key, RuntimeTensor, Stage, read_only
from esgen.cpu.values import BLOCK_RANK, COVERED, TILINGS, NodeError, TensorType, located
from esgen.cpu.variables import Declaration, unassigned

Watch = Callable[[Plan, Source, NDArray[Any]], None]
Store = MutableMapping[Key, RuntimeTensor]

_KEPT_STAGES = 16


class Runner:
    """Compiles stages as it meets new types. With `watch`, each step is a stage, and its results are shown to it."""

    def __init__(self, plan: Plan, watch: Watch | None = None, depth: int = 0) -> None:
        self.plan, self._watch, self._depth = plan, watch, depth
        self._stages: dict[int, list[Stage]] = {}  # By their first step, the last used first.
        self._subgraphs: dict[Plan, Runner] = {}
        self._composites: dict[Step, tuple[object, Runner, list[bool]]] = {}

    def prepare(self, types: Sequence[TensorType]) -> None:
        """Compiles, and so checks, as much as the inputs' types decide."""
        blanks = [
            RuntimeTensor(np.broadcast_to(np.zeros((), dtype), [size or 0 for size in shape])) for dtype, shape in types
        ]
        stage = Stage(self.plan, 0, len(self.plan.steps), self._bound(blanks), dry=True)
        if not stage.incomplete:
            self._stages[0] = [stage]

    def run(self, arguments: Sequence[RuntimeTensor], variables: Store) -> list[NDArray[Any]]:
        """The outputs, which may be the very arrays of inputs, constants or variables. Updates `variables`."""
        plan, results = self.plan, self._bound(arguments)
        data = ChainMap(results, variables)
        self._show(plan.inputs, data)
        start = 0
        while start < len(plan.steps):
            stage = None if self._runs_here(plan.steps[start]) else self._stage(start, data)
            if stage and stage.stop > start:
                stop, changes = stage.stop, stage.run(data)
            else:
                stop, changes = start + 1, self._run_step(plan.steps[start], data, variables)
            for key, runtime_tensor in changes.items():
                (variables if isinstance(key, str) else results)[key] = runtime_tensor
            if self._watch:
                self._show(plan.steps[start:stop], data)
            if stop < len(plan.steps):
                self._forget(results, start, stop)
            start = stop
        return [_array(source, data) for source in plan.outputs]

    def _bound(self, arguments: Sequence[RuntimeTensor]) -> dict[Key, RuntimeTensor]:
        return {
            (step, 0): tensor._replace(format=first_set(*step.form.output_formats, tensor.format))
            for step, tensor in zip(self.plan.inputs, arguments, strict=True)
        }

    def _runs_here(self, step: Step) -> bool:
        implementation = step.form.implementation
        assert implementation
        return (implementation.kind == "reference" and not implementation.folds) or bool(self._watch and step.subgraphs)

    def _stage(self, start: int, data: Store) -> Stage:
        kept = self._stages.get(start, [])
        stage = next((each for each in kept if each.fits(data)), None)
        stage = stage or Stage(self.plan, start, start + 1 if self._watch else len(self.plan.steps), data)
        if not kept or stage is not kept[0]:  # A new list, since another thread may be reading the old one.
            self._stages[start] = [stage, *(each for each in kept if each is not stage)][:_KEPT_STAGES]
        return stage

    def _forget(self, results: Store, start: int, stop: int) -> None:
        for step in self.plan.steps[start:stop]:
            for source in step.sources:
                if source and self.plan.last_uses[source] < stop:
                    results.pop(source, None)

    def _show(self, steps: Sequence[Step], data: Store) -> None:
        if self._watch is None:
            return
        for step in steps:
            for source in step.results:
                content = data[source].content if source in data else None
                if isinstance(content, Declaration) and (source in self.plan.watched or step.form.type != "Variable"):
                    content = data.get(content.name, NOTHING).content
                if isinstance(content, np.ndarray):
                    self._watch(self.plan, source, content)

    def _run_step(self, step: Step, data: Store, variables: Store) -> dict[Key, RuntimeTensor]:
        arrays = [source and read_only(_array(source, data, reader=step)) for source in step.sources]
        given = [NOTHING if source is None else data[source] for source in step.sources]
        ruling = Ruling(step, [(array, tensor.format) for array, tensor in zip(arrays, given, strict=True)])
        slots = [
            RuntimeTensor(array, first_set(format, tensor.format), tensor.constant)
            for array, format, tensor in zip(arrays, ruling.input_formats, given, strict=True)
            if array is not None
        ]
        operands = step.arranged(arrays)
        try:
            outputs = step.outputs_in(self._apply(step, operands, slots, variables))
            results: dict[Key, RuntimeTensor] = {
                (step, at): RuntimeTensor(output, ruling.format_of(at, output)) for at, output in enumerate(outputs)
            }
            for at, slot in step.form.updates.items():
                if isinstance(variable := given[slot].content, Declaration) and outputs[at] is not None:
                    variable.check(TensorType.of(outputs[at]), TensorType.of(np.asarray(arrays[slot])))
                    results[variable.name] = RuntimeTensor(outputs[at])
                    results[step, at] = results[step, at]._replace(content=variable)
            return results
        except NodeError:
            raise
        except Exception as error:
            raise NodeError.among(step.origin, error, operands) from error

    def _apply(self, step: Step, operands: list[Any], slots: list[RuntimeTensor], variables: Store) -> list[Any]:
        implementation = step.form.implementation
        assert implementation
        if implementation.kind == "composite":
            return self._composite(step, operands, slots, variables)
        if implementation.kind == "lowering":
            return self._control(step, slots, variables)
        if any(slot.format in TILINGS and np.asarray(slot.content).ndim >= BLOCK_RANK for slot in slots):
            raise ValueError("it is implemented in NumPy, for which blocked formats are not covered")
        returned = step.outputs_in(implementation.function(*operands, **step.attrs))
        return [None if output is None else _owned(output) for output in returned]

    def _composite(self, step: Step, operands: list[Any], slots: list[RuntimeTensor], variables: Store) -> list[Any]:
        if self._depth == DEEPEST_COMPOSITE:
            raise ValueError("its composite comes back to itself")
        types = [(TensorType.of(np.asarray(slot.content)), slot.format) for slot in slots]
        kept = self._composites.get(step)
        if kept is None or kept[0] != types:
            plan, given = composed(step, operands, [slot.format for slot in slots])
            kept = self._composites[step] = (types, Runner(plan, depth=self._depth + 1), given)
        outputs = iter(kept[1].run(slots, variables))
        return [next(outputs) if is_given else None for is_given in kept[2]]

    def _control(self, step: Step, slots: list[RuntimeTensor], variables: Store) -> list[NDArray[Any]]:
        def call(subgraph: Plan, arguments: Sequence[RuntimeTensor]) -> list[NDArray[Any]]:
            if subgraph not in self._subgraphs:
                self._subgraphs[subgraph] = Runner(subgraph, self._watch, self._depth)
            return self._subgraphs[subgraph].run(subgraph.pick(arguments, step), variables)

        match step.form.type.removeprefix("Stateless"), step.subgraphs:
            case "PartitionedCall", [body]:
                return call(body, slots)
            case "If", [then, otherwise]:
                return call(then if _holds(slots[0].content) else otherwise, slots[1:])
            case "Case", [*branches] if branches:
                index = np.asarray(slots[0].content).item()
                return call(branches[index if 0 <= index < len(branches) else -1], slots[1:])
            case "For", [body]:
                start, limit, delta = (np.asarray(slot.content).reshape(()) for slot in slots[:3])
                slots, rounds = [RuntimeTensor(slot.content, slot.format) for slot in slots[3:]], 0
                while rounds * abs(int(delta)) < abs(int(limit) - int(start)):
                    results = call(body, [RuntimeTensor(np.asarray(start + rounds * delta)), *slots])
                    slots = [RuntimeTensor(new, old.format) for new, old in zip(results, slots, strict=True)]
                    rounds += 1
                return [np.asarray(slot.content) for slot in slots]
            case "While", [cond, body]:
                slots = [RuntimeTensor(slot.content, slot.format) for slot in slots]
                while _holds(*call(cond, slots)):
                    slots = [RuntimeTensor(new, old.format) for new, old in zip(call(body, slots), slots, strict=True)]
                return [np.asarray(slot.content) for slot in slots]
        raise ValueError("it needs a size or a value that depends on data")


def _holds(condition: Any) -> bool:
    if condition.ndim:
        return bool(condition.size)
    if condition.dtype in (np.float32, np.float64):  # GE casts a scalar to int32 first.
        return bool(abs(condition) >= 1)
    return bool(condition.astype(np.int32) if condition.dtype == np.int64 else condition)


def _array(source: Source, data: Store, reader: Step | None = None) -> NDArray[Any]:
    content = data[source].content
    if isinstance(content, Declaration):
        if content.name not in data:
            with located((reader or source[0]).origin):
                raise unassigned(content)
        content = data[content.name].content
    if not isinstance(content, np.ndarray):
        raise not_covered(source)
    return content


def _owned(output: object) -> NDArray[Any]:
    """A copy, since the function may keep its result and change it later."""
    if not isinstance(output, np.ndarray | np.generic):
        raise TypeError(f"its reference must return NumPy arrays, not {type(output).__name__}")
    array = np.array(output, output.dtype.newbyteorder("=") if not output.dtype.isnative else None, order="C")
    if array.dtype not in COVERED:
        raise ValueError(f"its reference gives the data type {array.dtype}, which is not covered")
    return array
