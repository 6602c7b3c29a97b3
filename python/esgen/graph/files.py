"""What tools ask about the files that hold graphs."""

from __future__ import annotations

import os
from collections.abc import Callable

from esgen import _core
from esgen.graph.enums import Format, decode_format
from esgen.graph.errors import GraphError
from esgen.graph.graph import Graph, Node


def is_from_compiler(path: str | os.PathLike[str]) -> bool:
    """Whether the file is a ge_proto dump or an .om."""
    return _core.is_from_compiler(os.fsencode(path))


def lacks_value(node: Node) -> bool:
    """Whether the node is a constant whose values a dump left out."""
    return node.type in ("Const", "Constant") and not node.has_attr("value")


def require_values(graph: Graph) -> None:
    """Refuses a graph with such a constant, which GE would take for an empty one."""
    for node in filter(lacks_value, graph.get_all_nodes()):
        raise GraphError(f"constant {node.name!r} has no values; GE leaves them out of its dumps")


def formats_to_save(node: Node) -> list[Format]:
    """The format that a file would state for each input slot, and then for each output. Saving adds layouts."""
    return list(map(decode_format, _core.formats_to_save(node._native)))


def has_descs_of(node: Node, other: Node, *, once_saved: bool = False) -> bool:
    """Whether their descriptors are equal in a file: as they are, or by the layouts that saving adds to `node`."""
    return _core.has_descs_of(node._native, other._native, once_saved)


def save_model(
    path: str | os.PathLike[str], folder: str, weights: list[memoryview], encode: Callable[[list[str]], bytes]
) -> None:
    """Saves a model of another format as `save_to_air` saves a large one, with a file in `folder` for each weight.

    The weights must be contiguous. `encode` gives the model's bytes for their locations.
    """
    _core.save_model(os.fsencode(path), f"{folder}/", weights, encode)
