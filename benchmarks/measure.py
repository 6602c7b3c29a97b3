"""Runs a command and says what it cost."""

from __future__ import annotations

import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

Figures = dict[str, float]
COUNT_CPU_TIME = False


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int  # Of the largest process that the command ran.
    output: str

    def figures(self) -> Figures:
        """What a workload printed as its last line."""
        return dict(json.loads(self.output.splitlines()[-1]))


def run(*command: object, env: Mapping[str, str] | None = None) -> Usage:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=log, stderr=log, env=env)
        _, process.returncode, resources = os.wait4(process.pid, 0)
        seconds = resources.ru_utime + resources.ru_stime if COUNT_CPU_TIME else time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{output[-4000:]}")
    return Usage(seconds, resources.ru_maxrss * 1024, output)


def typical(measure: Callable[[], Figures], *, runs: int = 3, budget: float = 8.0) -> Figures:
    """The median of each figure over `runs` runs, or over as many as begin within `budget` seconds."""
    deadline = time.perf_counter() + budget
    results = [measure()]
    while len(results) < runs and time.perf_counter() < deadline:
        results.append(measure())
    return {name: statistics.median(result[name] for result in results) for name in results[0]}


def show(value: float, unit: str) -> str:
    scales = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "us")], "B": [(1e9, "GB"), (1e6, "MB"), (1e3, "KB"), (1, "B")]}
    if unit not in scales:
        return f"{round(value, 2):g}"
    size, name = next(((size, name) for size, name in scales[unit] if value >= size), scales[unit][-1])
    return f"{float(f'{value / size:.3g}'):g} {name}"


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for cells in itertools.chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
