"""`esgen check`: all that is wrong or doubtful in a graph file, with an exit status that can gate a release."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator

from esgen.checking import Problem, Report, Severity, Verdict, report_on
from esgen.commands import _protos
from esgen.commands._graphs import loaded
from esgen.graph.graph import Node

_FOUND_ERRORS = 3  # 1 is bad input and 2 a bad command line.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="FILE", help="an .air file")
    parser.add_argument("--soc", metavar="CHIP", help="also tell where each node runs on this chip, such as 910B3")
    parser.add_argument("--opp_path", "--opp-path", metavar="DIR", help="CANN's opp folder (default: $ASCEND_OPP_PATH)")
    parser.add_argument("--json", action="store_true", help="print the report as JSON, with every node's placement")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with loaded(args.graph) as graph:
        protos = _protos.read_catalog(args, only={node.type for node in graph.get_all_nodes()}) if args.protos else ()
        report = report_on(graph, args.soc, opp_path=args.opp_path, protos=protos)
        print(_json(report) if args.json else "\n".join(_text(report)))
    return _FOUND_ERRORS if any(problem.severity is Severity.ERROR for problem in report.problems) else 0


def _json(report: Report) -> str:
    def about(node: Node) -> dict[str, str]:
        return {"graph": node.graph.name, "node": node.name, "type": node.type}

    problems = [about(node) | {"severity": severity, "message": text} for node, severity, text in report.problems]
    placements = [about(node) | {"placement": verdict, "reason": text} for node, verdict, text in report.placements]
    return json.dumps({"problems": problems, "tables": report.family, "placements": placements}, indent=2)


def _text(report: Report) -> Iterator[str]:
    alike: dict[tuple[str, str, str], list[Problem]] = {}
    for problem in report.problems:  # Each layer of a model repeats the warnings of the first.
        which = problem.node.type if problem.severity is Severity.WARNING else str(len(alike))
        alike.setdefault((which, problem.severity, problem.message), []).append(problem)
    for first, *others in alike.values():
        yield _printable(f"{first} (and {_count(len(others), 'more node')})" if others else str(first))

    if report.family:
        yield f"By the kernel tables of {report.family}:"
        for verdict in Verdict:
            types = Counter(node.type for node, found, _ in report.placements if found is verdict)
            if types:
                listed = ", ".join(name if count == 1 else f"{name} x{count}" for name, count in types.most_common())
                yield _printable(f"  {verdict}: {listed}")
    errors = sum(problem.severity is Severity.ERROR for problem in report.problems)
    yield f"{_count(errors, 'error')}, {_count(len(report.problems) - errors, 'warning')}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _printable(line: str) -> str:
    """Names come from the file, and must not steer the terminal."""
    return line if line.isprintable() else repr(line)[1:-1]
