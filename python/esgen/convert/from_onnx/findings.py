"""What importing a model found out about its ONNX nodes. This module does not need the `onnx` package."""

from __future__ import annotations

from typing import NamedTuple

from esgen.graph.graph import Graph

# How the reason of an opaque node starts. A saved graph keeps the reason.
NOT_IMPORTED = "the ONNX node cannot be imported: "
INVALID = "the ONNX node is not valid: "


class ParserFinding(NamedTuple):
    """Something that `atc --framework=5` cannot parse, or parses wrongly."""

    graph_name: str
    node_name: str
    message: str


class ImportedGraph(Graph):
    """A graph that comes from ONNX. Its findings are about the ONNX file, so a copy or a saved file has none."""

    __slots__ = ("parser_findings",)

    parser_findings: list[ParserFinding]
