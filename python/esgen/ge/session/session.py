"""`ge.session.session`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

import esgen
from esgen.ge._look_alike import Uncopyable
from esgen.ge.error import as_ge_error
from esgen.ge.ge_global import GeApi

if TYPE_CHECKING:
    from esgen.session import Inputs


class Session(Uncopyable, esgen.Session):
    """A session with the options of `GeApi.ge_initialize`, whose failures are GeErrors."""

    default_device: ClassVar[Literal["cpu", "npu"] | None] = None

    def __init__(self, options: Mapping[str, str] | None = None) -> None:
        super().__init__({**GeApi.options, **(options or {})}, device=self.default_device)

    def add_graph(self, graph_id: int, add_graph: esgen.Graph, options: Mapping[str, str] | None = None) -> int:
        """Adds a graph under a number of your choice, and returns 0."""
        with as_ge_error("AddGraph", graph_id=graph_id):
            return super().add_graph(graph_id, add_graph, options)

    def remove_graph(self, graph_id: int) -> None:
        """Frees a graph."""
        with as_ge_error("RemoveGraph", graph_id=graph_id):
            super().remove_graph(graph_id)

    def run_graph(self, graph_id: int, inputs: Inputs) -> list[esgen.Tensor]:
        """Runs an added graph, and returns its outputs."""
        with as_ge_error("RunGraph", graph_id=graph_id):
            return super().run_graph(graph_id, inputs)
