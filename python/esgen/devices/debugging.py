"""Looking inside a run: tensors by name, and the first NaN."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.devices.runner import Watch
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.onnx.plan import Source
from esgen.onnx.values import FLOATS, NodeError, TensorType


def find_tensor(graph: Graph, name: str) -> Endpoint:
    """A node stands for its first output; `node:1` and `node:rstd` name another."""
    node_name, _, port = (name, "", "0") if _find(graph, name) or ":" not in name else name.rpartition(":")
    node = _find(graph, node_name)
    if node is None:
        raise ValueError(_missing(graph, node_name))
    names = [slot.name for slot in node.outputs]
    for index, each in enumerate(names):
        if port in (each, str(index)):
            return Endpoint(node, index)
    raise ValueError(f"node {node_name!r} has no output {port}; its outputs are {names}")


def _find(graph: Graph, name: str) -> Node | None:
    try:
        return graph.find_node_by_name(name)
    except GraphError:
        return None


def _missing(graph: Graph, name: str) -> str:
    from gen_esb.diagnostics import nearest_hint

    for node in graph.get_all_nodes():
        if node.name == name:
            return f"node {name!r} is in the subgraph {node.graph.name!r}, where it may run any number of times"
    return f"graph {graph.name!r} has no node {name!r}{nearest_hint(name, [node.name for node in graph.nodes])}"


def stop_at_first(kind: str) -> Watch:
    """`kind` is "nan" or "nonfinite"."""

    def watch(source: Source, array: NDArray[Any]) -> None:
        if array.dtype not in FLOATS:
            return
        wrong = np.isnan(array) if kind == "nan" else ~np.isfinite(array)
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), array.shape)
            found = f"{float(array[place])} at {list(map(int, place))} ({wrong.sum()} of {array.size} values)"
            raise NodeError(source[0].origin, f"its output {source[1]}, {TensorType.of(array)}, has {found}")

    return watch
