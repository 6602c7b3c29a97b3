"""Measures the installed ESGen beside its peers, and prints the figures of docs/performance.md."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import measure
from contenders import ROOT, Contender, Inputs, available
from measure import Figures, print_table, show
from rows import KEYS, Measurement, Row, all_rows


class Results:
    """Measures each figure once. A peer's figure that the file `recorded` holds is not measured."""

    def __init__(self, contenders: Mapping[str, Contender], recorded: Path | None) -> None:
        self._contenders = contenders
        self._recorded: dict[str, Figures] = json.loads(recorded.read_text()) if recorded else {}

    def measured(self, name: str | None, row: Row) -> float | None:
        contender = self._contenders.get(name or "")
        return _measured(row.measurement, contender).get(row.figure) if contender else None

    def recorded(self, row: Row) -> float | None:
        return self._recorded.get(row.peer or "", {}).get(f"{row.model} {row.figure}".lstrip())


@cache
def _measured(measurement: Measurement, contender: Contender) -> Figures:
    start = time.perf_counter()
    figures = measurement(contender)
    print(f"({contender.name}: {', '.join(figures)} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    return figures


def _cells(row: Row, results: Results) -> list[str]:
    ours = results.measured(row.backend, row)
    if ours is None:
        return [row.description, "not measured", "", "", ""]
    cells = [row.description, show(ours, row.unit)]
    if row.peer is None:
        goal = _goal(f"at most {show(row.target, row.unit)}", ours <= row.target) if row.target else ""
        return [*cells, "", "", goal]
    recorded = results.recorded(row)
    peers = recorded or results.measured(row.peer, row)
    if peers is None:
        return [*cells, f"not measured ({row.peer})", "", ""]
    ratio = peers / ours
    goal = _goal(f"{round(row.target, 2):g}x", ratio >= row.target) if row.target else ""
    origin = f"{row.peer}, recorded" if recorded else row.peer
    return [*cells, f"{show(peers, row.unit)} ({origin})", f"{float(f'{ratio:.3g}'):g}x", goal]


def _goal(text: str, is_met: bool) -> str:
    return text if is_met else f"{text}, **missed**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"rows: {' '.join(KEYS)}")
    parser.add_argument("rows", nargs="*", default=KEYS, metavar="ROW", help="what to measure (default: all)")
    parser.add_argument("--protos", type=Path, default=ROOT / "ops", help="a folder of REG_OP headers: all operators")
    parser.add_argument("--models", type=Path, help="a folder of ONNX files")
    parser.add_argument("--model", action="append", metavar="GLOB", help="only these files of that folder; repeatable")
    parser.add_argument("--llama", type=Path, help="a download of HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--ops-math", type=Path, help="a checkout of CANN's ops-math, for its shape functions")
    parser.add_argument("--before", type=Path, help="a checkout of an earlier ESGen, for the time to install")
    parser.add_argument("--recorded", type=Path, help='JSON of peers\' seconds, such as {"original": {"clean": 211}}')
    parser.add_argument("--cpu-time", action="store_true", help="count processor time, on a busy machine")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(KEYS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    measure.COUNT_CPU_TIME = args.cpu_time
    patterns = (args.model or ["*.onnx"]) if args.models else []
    files = sorted({path for pattern in patterns for path in args.models.glob(pattern) if path.suffix == ".onnx"})
    if args.models and not files:
        parser.error(f"no ONNX file in {args.models} matches")

    inputs = Inputs(*(path and path.resolve() for path in (args.protos, args.llama, args.ops_math, args.before)))
    with tempfile.TemporaryDirectory() as work:
        results = Results({each.name: each for each in available(inputs, Path(work))}, args.recorded)
        rows = (_cells(row, results) for row in all_rows(files) if row.key in args.rows)
        print_table(["Work", "ESGen", "Peer", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
