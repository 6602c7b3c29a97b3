"""Looking inside a run: tensors by name, and the first NaN."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.plan import Plan, Source, plan_graph
from esgen.cpu.runner import Runner
from esgen.cpu.values import FLOATS, NodeError, TensorType
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.updates import updates_of


class View:
    """A way to run a graph that gives the named tensors, or stops at a "nan" or a "nonfinite" value."""

    def __init__(self, graph: Graph, names: Sequence[str] | None, stop_at: str | None) -> None:
        nodes = _by_name(graph) if names else {}
        self._wanted = None if names is None else [_find(nodes, name) for name in names]
        self._stop_at = stop_at
        # These are gone, or overwritten, by the end of the run.
        self._passing = [each for each in self._wanted or () if each.node.graph != graph or _is_reference(each.node)]
        self._seen: dict[Endpoint, NDArray[Any]] = {}
        self._lock = Lock()
        outer = self._wanted and [each for each in self._wanted if each not in self._passing]
        plan = plan_graph(graph, outer, [*self._passing, *_owners(graph, self._passing)])
        self._runner = Runner(plan, self._watch if stop_at or self._passing else None)

    def results(self, run: Callable[[Runner], list[NDArray[Any]]]) -> list[NDArray[Any]]:
        with self._lock:
            self._seen = {}
            outputs, seen = iter(run(self._runner)), self._seen
        for node, _ in set(self._passing) - seen.keys():
            raise ValueError(f"node {node.name!r} has no value, since its subgraph {node.graph.name!r} did not run")
        if self._wanted is None:
            return list(outputs)
        return [seen[each].copy() if each in self._passing else next(outputs) for each in self._wanted]

    def _watch(self, plan: Plan, source: Source, array: NDArray[Any]) -> None:
        if source in plan.watched:
            self._seen[plan.watched[source]] = array
        if self._stop_at and array.dtype in FLOATS:
            wrong = np.isnan(array) if self._stop_at == "nan" else ~np.isfinite(array)
            if wrong.any():
                place = np.unravel_index(wrong.argmax(), array.shape)
                found = f"{float(array[place])} at {list(map(int, place))} ({wrong.sum()} of {array.size} values)"
                raise NodeError(source[0].origin, f"its output {source[1]}, {TensorType.of(array)}, has {found}")


def _is_reference(node: Node) -> bool:
    return node.type == "RefData" or bool(updates_of(node))


def _by_name(graph: Graph) -> dict[str, Node]:
    """A subgraph's nodes are called "subgraph/node", since their names need not differ from those of other graphs."""
    inner = {f"{each.name}/{node.name}": node for each in graph.get_all_subgraphs() for node in each.nodes}
    return inner | {node.name: node for node in graph.nodes}


def _find(nodes: dict[str, Node], name: str) -> Endpoint:
    """A node stands for its first output; `node:1` and `node:rstd` name another."""
    node_name, _, port = (name, "", "0") if name in nodes or ":" not in name else name.rpartition(":")
    if node_name not in nodes:
        from gen_esb.diagnostics import nearest_hint

        raise ValueError(f"the graph has no node {node_name!r}{nearest_hint(node_name, list(nodes))}")
    names = [slot.name for slot in nodes[node_name].outputs]
    for index, each in enumerate(names):
        if port in (each, str(index)):
            return Endpoint(nodes[node_name], index)
    raise ValueError(f"node {node_name!r} has no output {port}; its outputs are {names}")


def _owners(graph: Graph, inner: Sequence[Endpoint]) -> Iterator[Endpoint]:
    """The nodes that must run for these, which lie in their subgraphs."""
    owners = {subgraph: node for node in (graph.get_all_nodes() if inner else ()) for subgraph in node.subgraphs}
    for node, _ in inner:
        while node.graph in owners:
            node = owners[node.graph]
            yield Endpoint(node, -1)
