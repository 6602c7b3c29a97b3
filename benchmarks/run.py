"""Measures the installed ESGen and prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import measure
from contenders import WORKLOADS, Contender, available
from measure import Figures, print_table, show
from rows import ROWS, Measurement, Row
from scaling import scale, scale_features

BY_KEY = {row.key: row for row in ROWS}
CHOICES = [*BY_KEY, "growth", "features"]  # The last two are tables of their own.


class Results:
    """Measures each figure once. The peers' may come from a file, and go to it."""

    def __init__(self, contenders: Mapping[str, Contender], kept: Path | None) -> None:
        self._contenders = contenders
        self._kept = kept
        self._peers: dict[str, Figures] = json.loads(kept.read_text()) if kept and kept.exists() else {}

    def ours(self, name: str, row: Row) -> float | None:
        return _measured(row.measurement, self._contenders[name]).get(row.key) if name in self._contenders else None

    def peers(self, row: Row) -> float | None:
        row = BY_KEY[row.peer_key or row.key]
        if row.peer is None:
            return None
        figures = self._peers.setdefault(row.peer, {})
        if row.key not in figures and row.peer in self._contenders:
            figures |= _measured(row.measurement, self._contenders[row.peer])
            if self._kept:
                self._kept.write_text(json.dumps(self._peers, indent=2))
        return figures.get(row.key)


@cache
def _measured(measurement: Measurement, contender: Contender) -> Figures:
    print(f"{contender.name}: {measurement.__name__}", file=sys.stderr, flush=True)
    return measurement(contender)


def _cell(row: Row, ours: float | None, peers: float | None, target: float | None) -> str:
    if ours is None:
        return ""
    if not peers or not row.unit:
        return show(ours, row.unit)
    ratio = peers / ours
    verdict = f"; {'target' if ratio >= target else '**misses**'} {target:g}x" if target else ""
    return f"{show(ours, row.unit)} ({float(f'{ratio:.3g}'):g}x{verdict})"


def _cells(row: Row, results: Results) -> list[str]:
    peers = results.peers(row)
    on_cann = None if row.cann_target is None else results.ours("cann", row)
    return [
        row.description,
        _cell(row, results.ours("portable", row), peers, row.target),
        _cell(row, on_cann, peers, row.cann_target),
        "" if peers is None else f"{show(peers, row.unit)} ({row.peer})",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"rows: {' '.join(CHOICES)}")
    parser.add_argument("rows", nargs="*", default=CHOICES, metavar="ROW", help="what to measure (default: all)")
    parser.add_argument("--protos", type=Path, default=WORKLOADS.parents[1] / "ops", help="a folder of REG_OP headers")
    parser.add_argument("--peers", type=Path, help="a JSON file that keeps the peers' figures, which take minutes")
    parser.add_argument("--before", metavar="PYTHON", help="a Python that has an earlier ESGen, as a peer")
    parser.add_argument("--without", action="append", default=[], metavar="NAME", help="a peer, or cann, to leave out")
    parser.add_argument("--cpu-time", action="store_true", help="count commands' processor time, on a busy machine")
    args = parser.parse_args()
    if unknown := set(args.rows) - set(CHOICES):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    measure.COUNT_CPU_TIME = args.cpu_time

    with tempfile.TemporaryDirectory() as work:
        found = available(args.protos.resolve(), Path(work), args.before)
        contenders = {contender.name: contender for contender in found if contender.name not in args.without}
        results = Results(contenders, args.peers)
        if rows := [row for row in ROWS if row.key in args.rows]:
            print_table(["Work", "Portable backend", "CANN backend", "Peer"], (_cells(row, results) for row in rows))
        if "growth" in args.rows:
            scale(contenders["portable"], Path(work))
        if "features" in args.rows:
            scale_features()


if __name__ == "__main__":
    main()
