"""`esgen diff`: what changed between two graphs or sets of prototypes, with an exit status that can gate a release."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from esgen.commands import _graphs, _protos
from gen_esb.compatibility import Change, Impact, Verdict, compare

_GATE_FAILED = 3  # 1 is bad input and 2 a bad command line.
_GRAPH_SUFFIXES = {".onnx", ".air", ".om", ".txt", ".pbtxt"}  # GE's dumps end in the last two.
_BREAKING = (Verdict.REMOVED, Verdict.BROKEN)
_GATES = {"broken": _BREAKING, "default": (*_BREAKING, Verdict.DEFAULT_CHANGED), "any": tuple(Verdict), "never": ()}
_HEADINGS = {
    Verdict.REMOVED: "Removed",
    Verdict.BROKEN: "Broken",
    Verdict.DEFAULT_CHANGED: "Default changed; graphs do not store defaults, so saved graphs change meaning too",
    Verdict.EXTENDED: "Compatibly extended",
    Verdict.TYPES_CHANGED: "Only tensor types changed",
    Verdict.ADDED: "Added",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        type=Path,
        metavar="OLD",
        help="a graph (ONNX, .air, .om, a dump), a header, source, folder or registry",
    )
    parser.add_argument("new", type=Path, metavar="NEW")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--types", action="store_true", help="spell out changes to tensor types in the text report")
    parser.add_argument(
        "--fail-on",
        choices=_GATES,
        default="default",
        help=f"exit with {_GATE_FAILED} for: a removed or broken operator; that or a changed default (the default); "
        "any difference; nothing. For graphs, the first three mean any difference",
    )
    _graphs.add_arguments(parser)
    _protos.add_arguments(parser, sources=False)


def run(args: argparse.Namespace) -> int:
    if _GRAPH_SUFFIXES & {args.old.suffix.lower(), args.new.suffix.lower()}:
        return _compare_graphs(args)
    old, new = (_protos.read_catalog(args, [source]).operators for source in (args.old, args.new))
    report = compare(old, new)
    print(_json(report) if args.json else _text(report, with_types=args.types))
    return _GATE_FAILED if any(report[verdict] for verdict in _GATES[args.fail_on]) else 0


def _compare_graphs(args: argparse.Namespace) -> int:
    from esgen.testing.structure import graph_differences, not_compared

    with _graphs.loaded(str(args.old), args) as old, _graphs.loaded(str(args.new), args) as new:
        lines, gaps = graph_differences(old, new), not_compared(old, new)
    if args.json:
        print(json.dumps({"differences": lines, "not_compared": gaps}, indent=2))
    else:
        verdict = "No differences in what was compared" if gaps else "No differences"
        print(*lines or [verdict], *(f"Not compared: {gap}" for gap in gaps), sep="\n")
    return _GATE_FAILED if lines and _GATES[args.fail_on] else 0


def _json(report: dict[Verdict, dict[str, list[Change]]]) -> str:
    document = {
        verdict.value: {
            name: [{"impact": change.impact.name.lower(), "description": change.description} for change in changes]
            for name, changes in operators.items()
        }
        for verdict, operators in report.items()
    }
    return json.dumps(document, indent=2)


def _text(report: dict[Verdict, dict[str, list[Change]]], *, with_types: bool) -> str:
    lines = []
    for verdict, operators in report.items():
        if operators:
            lines.append(f"{_HEADINGS[verdict]}:")
            for name, changes in operators.items():
                lines.append(f"  {name}")
                lines += [f"    {c.description}" for c in changes if with_types or c.impact is not Impact.TYPES]
            lines.append("")
    counts = [f"{len(names)} {verdict.value.replace('_', ' ')}" for verdict, names in report.items() if names]
    return "\n".join([*lines, ", ".join(counts) or "No differences"])
