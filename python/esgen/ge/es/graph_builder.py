"""`ge.es.graph_builder`."""

from __future__ import annotations

from collections.abc import Sequence

import esgen
from esgen import DataType, Format, InputType, TensorHolder, attr_scope, control_dependency_scope
from esgen.ge._look_alike import Uncopyable
from esgen.ge.graph.graph import Graph
from esgen.graph.scopes import for_cann


class GraphBuilder(Uncopyable, esgen.GraphBuilder):
    """Builds what CANN's would: a number is int64 or float32, whatever stands beside it, and `==` is `is`."""

    def __init__(self, name: str | None = None) -> None:
        with for_cann():
            super().__init__(name)

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        """At least one input."""
        if num < 1 or start_index < 0:
            raise TypeError(f"CANN needs a positive 'num' and no negative 'start_index', not {num} and {start_index}")
        return super().create_inputs(num, start_index)

    def build_and_reset(self, outputs: Sequence[TensorHolder] | None = None) -> esgen.Graph:
        """The graph, as a `ge.graph.Graph`."""
        graph = super().build_and_reset(outputs)
        graph.__class__ = Graph
        return graph
