"""The CPU behind `Session`: graphs are lowered to ONNX and run by ONNX Runtime."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

import esgen.cpu.ops  # noqa: F401
from esgen.cpu.debugging import View
from esgen.cpu.plan import Step, check_input, plan_graph
from esgen.cpu.runner import Runner
from esgen.cpu.stages import Key, RuntimeTensor
from esgen.cpu.values import TensorType, check_format, located
from esgen.cpu.variables import with_updates_as_in_ge
from esgen.graph.enums import Format
from esgen.graph.graph import Graph
from esgen.graph.tensor import Tensor

_Inputs = Sequence[Tensor | NDArray[Any]]

_KEPT_VIEWS = 4
_devices: WeakSet[CpuDevice] = WeakSet()


class CpuDevice:
    def __init__(self, options: dict[str, str]) -> None:
        self._graphs: dict[int, _LoadedGraph] = {}
        self._variables: dict[Key, RuntimeTensor] = {}
        self.variable_lock = Lock()
        _devices.add(self)

    def add_graph(self, graph_id: int, graph: Graph, options: dict[str, str]) -> None:
        self._graphs[graph_id] = _LoadedGraph(graph)

    def run_graph(self, graph_id: int, inputs: _Inputs) -> list[NDArray[Any]]:
        return self._run(self._graphs[graph_id].runner, inputs)

    def debug(
        self, graph: Graph | int, inputs: _Inputs, outputs: tuple[str, ...] | None, stop_at: str | None
    ) -> list[NDArray[Any]]:
        if isinstance(graph, Graph):
            view = View(with_updates_as_in_ge(graph), outputs, stop_at)
        else:
            view = self._graphs[graph].view(outputs, stop_at)
        return view.results(partial(self._run, inputs=inputs))

    def remove_graph(self, graph_id: int) -> None:
        del self._graphs[graph_id]

    def close(self) -> None:
        self._graphs.clear()
        self._variables = {}

    def _run(self, runner: Runner, inputs: _Inputs) -> list[NDArray[Any]]:
        plan = runner.plan
        arguments = list(map(_argument, inputs, plan.inputs))
        with self.variable_lock if plan.variables else nullcontext():
            # A failed run changes no variable.
            variables: dict[Key, RuntimeTensor] = {
                key: self._variables[key] for key in plan.variables & self._variables.keys()
            }
            outputs = runner.run(arguments, variables)
            taken = {id(runtime_tensor.content) for runtime_tensor in arguments}
            lasting = plan.variables.keys() & variables.keys()
            self._variables |= {name: RuntimeTensor(_separate(variables[name].content, taken)) for name in lasting}
        return [_separate(output, taken) for output in outputs]


class _LoadedGraph:
    def __init__(self, graph: Graph) -> None:
        graph = with_updates_as_in_ge(graph)
        self.runner = Runner(plan := plan_graph(graph))
        self.view = lru_cache(_KEPT_VIEWS)(partial(View, graph))
        declared = [step.form.declared for step in plan.inputs]
        if not plan.variables and all(
            dtype is not None and shape is not None and None not in shape for dtype, shape in declared
        ):
            self.runner.prepare([each.filled() for each in declared])


def _argument(value: Tensor | NDArray[Any], step: Step) -> RuntimeTensor:
    with located(step.origin):
        if isinstance(value, Tensor):
            check_format(format := value.format)
            array = value.numpy()
        else:
            format, array = Format.FORMAT_ND, np.require(value, value.dtype.newbyteorder("="), ["C", "A"])
    check_input(step, TensorType.of(array), format)
    return RuntimeTensor(array, format)


def _separate(array: Any, taken: set[int]) -> NDArray[Any]:
    """`array`, or a copy if an input, a constant, a variable or another output has its memory."""
    separate: NDArray[Any] = array if array.flags.owndata and id(array) not in taken else array.copy()
    taken.add(id(separate))
    return separate


def _renew_locks() -> None:
    for device in _devices:  # The thread that may have held it did not come along.
        device.variable_lock = Lock()


os.register_at_fork(after_in_child=_renew_locks)
