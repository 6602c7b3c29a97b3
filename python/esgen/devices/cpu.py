"""The CPU behind `Session`: graphs are lowered to ONNX and run by ONNX Runtime."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.graph.enums import Format
from esgen.graph.graph import Graph
from esgen.graph.tensor import Tensor
from esgen.onnx.convert import convert
from esgen.onnx.plan import Plan, Step, plan_graph
from esgen.onnx.runtime import Executable
from esgen.onnx.values import TensorType, check_format, located

_KEPT_SHAPES = 16
_Arrays = dict[str, NDArray[Any]]


class CpuDevice:
    def __init__(self, options: dict[str, str]) -> None:
        self._graphs: dict[int, _LoadedGraph] = {}
        self._variables: _Arrays = {}
        self._variable_lock = Lock()

    def add_graph(self, graph_id: int, graph: Graph, options: dict[str, str]) -> None:
        self._graphs[graph_id] = _LoadedGraph(plan_graph(graph))

    def run_graph(self, graph_id: int, inputs: Sequence[Tensor | NDArray[Any]]) -> list[NDArray[Any]]:
        graph = self._graphs[graph_id]
        with self._variable_lock if graph.plan.variables else nullcontext():
            return graph.run(inputs, self._variables)

    def remove_graph(self, graph_id: int) -> None:
        del self._graphs[graph_id]

    def close(self) -> None:
        self._graphs.clear()
        self._variables.clear()


class _LoadedGraph:
    """Compiles a graph for each set of input types that it meets, so that shape errors show before anything runs."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._compiled = lru_cache(_KEPT_SHAPES)(lambda inputs, variables: _Compiled(plan, inputs, variables))
        declared = tuple(step.declared for step in plan.inputs)
        if not plan.variables and all(kind.shape and None not in kind.shape for kind in declared):
            self._compiled(tuple((kind, Format.FORMAT_ND) for kind in declared), ())

    def run(self, inputs: Sequence[Tensor | NDArray[Any]], variables: _Arrays) -> list[NDArray[Any]]:
        arrays = list(map(_input_array, inputs, self.plan.inputs))
        formats = (value.format if isinstance(value, Tensor) else Format.FORMAT_ND for value in inputs)
        given = tuple(zip(map(TensorType.of, arrays), formats, strict=True))
        held = tuple((name, TensorType.of(variables[name])) for name in self.plan.variables if name in variables)
        return self._compiled(given, held).run(arrays, variables)


class _Compiled:
    def __init__(
        self, plan: Plan, inputs: Sequence[tuple[TensorType, Format]], variables: Sequence[tuple[str, TensorType]]
    ) -> None:
        program = convert(plan, inputs, dict(variables))
        self._read, self._written = list(program.reads), list(program.writes)
        self._executable = Executable(
            [*program.inputs, *program.reads.values()], [*program.outputs, *program.writes.values()]
        )

    def run(self, inputs: list[NDArray[Any]], variables: _Arrays) -> list[NDArray[Any]]:
        results = self._executable.run([*inputs, *(variables[name] for name in self._read)])
        outputs = len(results) - len(self._written)
        variables.update(zip(self._written, results[outputs:], strict=True))
        return results[:outputs]


def _input_array(value: Tensor | NDArray[Any], step: Step) -> NDArray[Any]:
    with located(step.origin):
        if isinstance(value, Tensor):
            check_format(value.format)
            return value.numpy()
        return np.require(value, value.dtype.newbyteorder("="), ["C", "A"])
