"""Findings about the ONNX model that a graph was imported from."""

from __future__ import annotations

from collections.abc import Iterator

from esgen.checking.problems import Problem, error, warning
from esgen.convert.from_onnx.findings import INVALID, NOT_IMPORTED, ImportedGraph
from esgen.graph.binding import why_opaque
from esgen.graph.graph import Graph


def onnx_problems(graph: Graph) -> Iterator[Problem]:
    """The nodes that could not be imported, and those that `atc --framework=5` would refuse or get wrong."""
    nodes = graph.get_all_nodes()
    for node in nodes:
        reason = why_opaque(node) if "::" in node.type else ""
        if reason.startswith((INVALID, NOT_IMPORTED)):
            yield (error if reason.startswith(INVALID) else warning)(node, reason)
    if isinstance(graph, ImportedGraph) and graph.parser_findings:
        by_name = {(node.graph.name, node.name): node for node in nodes}
        for graph_name, node_name, message in graph.parser_findings:
            if (graph_name, node_name) in by_name:  # An edit may have removed it.
                yield warning(by_name[graph_name, node_name], message)
