"""What the commands that read an .air file share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from esgen.graph.graph import Graph
from gen_esb.diagnostics import InputError, Location


@contextmanager
def loaded(path: str) -> Iterator[Graph]:
    """Inside the block, a refusal of the graph or a missing extra becomes an InputError."""
    try:
        graph = Graph.load(path)
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        yield graph
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from None
    except (ValueError, RuntimeError) as error:
        raise InputError(str(error), Location(path)) from None
