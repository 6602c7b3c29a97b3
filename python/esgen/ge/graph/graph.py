"""`ge.graph.graph`."""

from __future__ import annotations

import os

import esgen
from esgen import DumpFormat
from esgen.ge._look_alike import LookAlike, Uncopyable
from esgen.ge.error import as_ge_error


class Graph(Uncopyable, esgen.Graph, metaclass=LookAlike):
    """A graph that fails as CANN's does."""

    __slots__ = ()

    def load_from_air(self, file_path: str | os.PathLike[str]) -> None:
        """Makes this object the graph in the file."""
        with as_ge_error("LoadFromAir"):
            super().load_from_air(file_path)

    def save_to_air(self, file_path: str | os.PathLike[str]) -> None:
        """Writes the graph to an .air file."""
        with as_ge_error("SaveToAir"):
            super().save_to_air(file_path)

    def add_subgraph(self, subgraph: esgen.Graph) -> None:
        """Adds a copy: CANN takes a subgraph of another graph here, and ESGen's graphs share none."""
        super().add_subgraph(subgraph.copy() if isinstance(subgraph, esgen.Graph) else subgraph)

    def remove_subgraph(self, name: str) -> None:
        """Does nothing if there is none of this name."""
        if self.get_subgraph(name):
            super().remove_subgraph(name)
