"""What passes replaced, and why they left the rest."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from esgen.graph.errors import GraphError
from esgen.passes.base import PassStage

# Of the native journal: kind, graph, nodes, new nodes, text.
Entry = tuple[str, str, tuple[str, ...], tuple[str, ...], str]

_NAMES_SHOWN = 8


class Replacement(NamedTuple):
    """The names of the nodes that a pass replaced, and of those that it added for them."""

    pass_name: str
    graph: str
    nodes: tuple[str, ...]
    new_nodes: tuple[str, ...]

    def __str__(self) -> str:
        if not self.nodes:
            return f"added {_listed(self.new_nodes)}" if self.new_nodes else "changed attributes or edges"
        if not self.new_nodes:
            return f"removed {_listed(self.nodes)}"
        return f"replaced {_listed(self.nodes)} with {_listed(self.new_nodes)}"


class Skip(NamedTuple):
    """A near miss: the candidate and the node that differs, or all nodes of a match that was left alone.

    `reason` is "type", "attribute", "constant", "connection", "consumer", "meet_requirements", "cycle", "scope" or
    "repeat".
    """

    pass_name: str
    graph: str
    nodes: tuple[str, ...]
    reason: str
    message: str

    def __str__(self) -> str:
        return f"skipped {_listed(self.nodes)} ({self.reason}): {self.message}" if self.nodes else self.message


@dataclass
class PassReport:
    """One pass. `warnings` say where GE would do otherwise, and `errors` what is wrong with the new nodes."""

    name: str
    stage: PassStage
    replaced: list[Replacement] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def add(self, entries: Iterable[Entry]) -> None:
        """Sorts the native journal's entries into the lists."""
        for kind, graph, nodes, new_nodes, text in entries:
            if kind == "replaced":
                self.replaced.append(Replacement(self.name, graph, nodes, new_nodes))
            elif kind == "warning":
                self.warnings.append(text)
            elif kind == "error":
                self.errors.append(f"{nodes[0]}: {text}")
            else:
                self.skipped.append(Skip(self.name, graph, nodes, kind, text))
        self.warnings = list(dict.fromkeys(self.warnings))


@dataclass
class Report:
    """The passes in the order in which they ran on the graph of this name."""

    graph: str
    passes: list[PassReport] = field(default_factory=list)

    @property
    def replaced(self) -> list[Replacement]:
        """Those of all passes, in the order of making."""
        return [each for report in self.passes for each in report.replaced]

    @property
    def skipped(self) -> list[Skip]:
        """The near misses of all passes."""
        return [each for report in self.passes for each in report.skipped]

    @property
    def warnings(self) -> list[str]:
        """Those of all passes, each after the name of its pass."""
        return [f"{report.name}: {text}" for report in self.passes for text in report.warnings]

    @property
    def errors(self) -> list[str]:
        """What is wrong with the new nodes of all passes."""
        return [f"pass {report.name!r} made a wrong node: {text}" for report in self.passes for text in report.errors]

    def describe(self, limit: int | None = None) -> str:
        """A line for each pass, and under it at most `limit` lines of each kind."""
        lines = []
        for report in self.passes:
            counts = f"{len(report.replaced)} replaced, {sum(bool(each.nodes) for each in report.skipped)} skipped"
            lines.append(f"{report.name} ({report.stage.value}): {counts}")
            for entries in (report.replaced, report.skipped):
                lines += _first([self._placed(each) for each in entries[:limit]], len(entries))
            for label, texts in (("warning", report.warnings), ("error", report.errors)):
                lines += _first([f"{label}: {text}" for text in texts[:limit]], len(texts))
        return "\n".join(lines)

    def _placed(self, entry: Replacement | Skip) -> str:
        return str(entry) if entry.graph == self.graph else f"in {entry.graph}: {entry}"

    def __str__(self) -> str:
        return self.describe(10)


class PassError(GraphError):
    """A pass failed or raised. `report` tells what was done before; the graph is whole."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


class PassWarning(UserWarning):
    """A new node is wrong, GE would do otherwise on this graph, or it would pass over a mistake in silence."""


def _first(lines: list[str], count: int) -> list[str]:
    more = [f"and {count - len(lines)} more"] if count > len(lines) else []
    return [f"  {line}" for line in lines + more]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
