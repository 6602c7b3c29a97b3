"""Runs every check on a graph."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from esgen.checking.engine import HANDLED_BY_GE
from esgen.checking.kernels import DeclaredKernels, KernelTables, opp_folder
from esgen.checking.onnx_import import onnx_problems
from esgen.checking.placement import NodePlacement, Verdict, place_nodes
from esgen.checking.problems import Problem, Severity, error, warning
from esgen.checking.structure import structural_problems
from esgen.checking.surprises import inputs_without_shape, surprises
from esgen.graph.binding import why_unchecked
from esgen.graph.graph import Graph, Node
from esgen.graph.rules import findings, for_soc
from esgen.prototypes import declare_operator
from gen_esb.diagnostics import InputError
from gen_esb.readers import Catalog, read_operators
from gen_esb.readers.opp import installed_sources

# Each yields its findings for a graph and all its subgraphs. Findings with equal messages are printed as one.
_CHECKS: tuple[Callable[[Graph], Iterable[Problem]], ...] = (
    structural_problems,  # Missing inputs and attributes, cycles, repeated names.
    surprises,  # What GE refuses or changes before it compiles.
    onnx_problems,  # ONNX nodes that could not be imported, or that atc reads wrongly.
)
_DOUBTFUL = (Verdict.CAST, Verdict.AI_CPU, Verdict.NO_KERNEL)
_Path = str | os.PathLike[str]


class Report(NamedTuple):
    """`family` names the kernel tables that were read. Without a chip it is None, and there are no placements.

    `unchecked` has the nodes that no rule could check, each with the reason. `checked` counts the others.
    """

    problems: list[Problem]
    placements: list[NodePlacement]
    family: str | None
    unchecked: dict[Node, str]
    checked: int


def check_graph(
    graph: Graph, soc: str | None = None, *, opp_path: _Path | None = None, protos: Sequence[_Path] = ()
) -> list[Problem]:
    """What `Graph.check` does."""
    try:
        return report_on(graph, soc, opp_path=opp_path, protos=protos).problems
    except InputError as failure:
        raise ValueError(str(failure).replace("error: ", "", 1)) from None


def report_on(
    graph: Graph, soc: str | None = None, *, opp_path: _Path | None = None, protos: Sequence[_Path] | Catalog = ()
) -> Report:
    """`check_graph`, with the placement of each node too."""
    opp = opp_folder(opp_path, required=bool(soc))
    declared = _declare_prototypes(graph, protos, opp)
    tables = None if soc is None else KernelTables(soc, opp, declared)

    problems = [problem for check in _CHECKS for problem in check(graph)]
    broken = {node for node, severity, _ in problems if severity is Severity.ERROR}  # Their rules would only repeat it.
    with for_soc(graph, soc):
        found = findings(graph)
    for node, is_error, message in found:
        # GE's own operators take any type, and a chip's tables know better than a prototype.
        is_outdated = message.startswith("the prototype does not list") and (
            (tables and tables.kernels(node.type)) or node.type in HANDLED_BY_GE
        )
        if node not in broken and not is_outdated:
            problems.append((error if is_error else warning)(node, message))
    placements = list(place_nodes(graph, tables)) if tables else []
    problems += [warning(node, reason) for node, verdict, reason in placements if verdict in _DOUBTFUL]
    problems += inputs_without_shape(graph) if tables else ()
    positions = {node: position for position, node in enumerate(graph.get_all_nodes())}
    problems.sort(key=lambda problem: positions.get(problem.node, len(positions)))
    refused = {node for node, severity, _ in problems if severity is Severity.ERROR}
    unchecked = {node: reason for node in positions if node not in refused and (reason := _why_unchecked(node))}
    return Report(problems, placements, tables.family if tables else None, unchecked, len(positions) - len(unchecked))


def _why_unchecked(node: Node) -> str:
    operands = [slot.source.facts for slot in node.inputs if slot.source] if node.type != "NetOutput" else []
    is_unknown = any(operand.data_type is None or operand.shape is None for operand in operands)
    return why_unchecked(node) or ("the data type or the rank of an operand is not known" if is_unknown else "")


def _declare_prototypes(graph: Graph, protos: Sequence[_Path] | Catalog, opp: Path | None) -> DeclaredKernels:
    """Declares the graph's operators that `protos` has, and then those that only CANN has."""
    nodes = {node.type: node for node in graph.get_all_nodes()}
    sources = [protos] if isinstance(protos, str | os.PathLike) else protos
    catalog = sources if isinstance(sources, Catalog) else read_operators([*map(Path, sources)], only=nodes)
    for name in nodes.keys() & catalog.operators.keys():
        declare_operator(catalog.operators[name])
    missing = {name for name, node in nodes.items() if name not in HANDLED_BY_GE and node.prototype is None}
    if missing:
        for operator in read_operators(installed_sources(opp), only=missing, warn=lambda *_: None).operators.values():
            declare_operator(operator)
    return {name: catalog.kernels(name) for name in nodes}
