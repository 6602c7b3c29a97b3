"""`esgen check`: all that is wrong or doubtful in a graph file, with an exit status for CI."""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from esgen.checking import Problem, Report, Severity, Verdict, report_on
from esgen.commands import _graphs, _protos
from esgen.graph.graph import Node

_FOUND_ERRORS = 3  # 1 is bad input and 2 a bad command line.
_OPERANDS = re.compile(r" \(\w+: [^()]*\)$")  # The end of a rule's message, such as " (x: float32[2, 3])".
_TYPES_SHOWN = 12


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="FILE", help=_graphs.FILE_HELP)
    parser.add_argument("--soc", metavar="CHIP", help="also tell where each node runs on this chip, such as 910B3")
    parser.add_argument("--opp_path", "--opp-path", metavar="DIR", help="CANN's opp folder (default: $ASCEND_OPP_PATH)")
    parser.add_argument("--json", action="store_true", help="print the report as JSON, with every node's placement")
    _graphs.add_arguments(parser)
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with _graphs.loaded(args.graph, args) as graph:
        protos = _protos.read_catalog(args, only={node.type for node in graph.get_all_nodes()}) if args.protos else ()
        report = report_on(graph, args.soc, opp_path=args.opp_path, protos=protos)
        print(_json(report) if args.json else "\n".join(map(_printable, _text(report))))
    return _FOUND_ERRORS if any(problem.severity is Severity.ERROR for problem in report.problems) else 0


def _json(report: Report) -> str:
    def about(node: Node) -> dict[str, str]:
        return {"graph": node.graph.name, "node": node.name, "type": node.type}

    problems = [about(node) | {"severity": severity, "message": text} for node, severity, text in report.problems]
    placements = [about(node) | {"placement": verdict, "reason": text} for node, verdict, text in report.placements]
    unchecked = [about(node) | {"reason": text} for node, text in report.unchecked.items()]
    fields = {"problems": problems, "tables": report.family, "placements": placements}
    return json.dumps(fields | {"checked": report.checked, "unchecked": unchecked}, indent=2)


def _text(report: Report) -> Iterator[str]:
    alike: dict[tuple[str, str], list[Problem]] = {}
    for problem in report.problems:  # Each layer of a model repeats the findings of the first, with other shapes.
        alike.setdefault((problem.severity, _OPERANDS.sub("", problem.message)), []).append(problem)
    for first, *others in alike.values():
        nodes = [problem.node for problem in others]
        types = "" if all(node.type == first.node.type for node in nodes) else f": {_types(nodes, _TYPES_SHOWN)}"
        yield f"{first} (and {_count(len(nodes), 'more node')}{types})" if nodes else str(first)

    if report.family:
        yield f"By the kernel tables of {report.family}:"
        for verdict in Verdict:
            if nodes := [node for node, found, _ in report.placements if found is verdict]:
                yield f"  {verdict}: {_types(nodes)}"
    by_reason: dict[str, list[Node]] = {}
    for node, reason in report.unchecked.items():
        by_reason.setdefault(reason, []).append(node)
    for reason, nodes in by_reason.items():
        yield f"not checked: {_types(nodes, _TYPES_SHOWN)}: {reason}"
    errors = sum(problem.severity is Severity.ERROR for problem in report.problems)
    found = f"{_count(errors, 'error')}, {_count(len(report.problems) - errors, 'warning')}"
    yield f"{found}; {_count(report.checked, 'node')} checked, {len(report.unchecked)} not checked"


def _types(nodes: Iterable[Node], most: int | None = None) -> str:
    """As in "Add x3, Relu", with the commonest types first."""
    types = Counter(node.type for node in nodes)
    shown = [name if count == 1 else f"{name} x{count}" for name, count in types.most_common(most)]
    return ", ".join(shown) + (
        f" and {_count(len(types) - len(shown), 'more type')}" if len(shown) < len(types) else ""
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _printable(line: str) -> str:
    """Names come from the file, and must not be able to control the terminal."""
    return line if line.isprintable() else repr(line)[1:-1]
