"""ESGen's own operators, for the parts of the graph API that add their nodes."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from esgen.graph.errors import GraphError

if TYPE_CHECKING:
    from esgen.graph.builder import TensorHolder


def operator(name: str) -> Callable[..., TensorHolder]:
    """One of `esgen.ops`."""
    function: Callable[..., TensorHolder] | None = getattr(import_module("esgen.ops"), name, None)
    if function is None:
        raise GraphError(f"this needs the operator {name}, and ESGen was built without it")
    return function
