"""What passes replaced, and why they left the rest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from esgen.graph.errors import GraphError
from esgen.passes.base import PassStage

# Of the native journal: kind, graph, nodes, new nodes, text.
Entry = tuple[str, str, tuple[str, ...], tuple[str, ...], str]

_WHOLE_MATCHES = ("meet_requirements", "cycle", "scope", "repeat")
_NAMES_SHOWN = 8
_LONGEST_NAME, _LONGEST_NEW_NAME, _LONGEST_LIST = 64, 32, 100  # Characters.


class Replacement(NamedTuple):
    """The names of the nodes that a pass replaced, and of those that it added for them."""

    pass_name: str
    graph: str
    nodes: tuple[str, ...]
    new_nodes: tuple[str, ...]

    def __str__(self) -> str:
        old, new = listed(self.nodes), listed(self.new_nodes, _LONGEST_NEW_NAME)
        if not old:
            return f"added {new}" if new else "changed attributes or edges"
        return f"replaced {old} with {new}" if new else f"removed {old}"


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
        message = shortened(self.message)
        return f"skipped {listed(self.nodes)} ({self.reason}): {message}" if self.nodes else message


@dataclass
class PassReport:
    """One pass. `warnings` say where GE would do otherwise, and `errors` what is wrong with the new nodes."""

    name: str
    stage: PassStage
    replaced: list[Replacement] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    edits_by_hand: bool = False  # It reported no replacement itself, so `replaced` has one entry for all its changes.

    def add(self, entries: Iterable[Entry]) -> None:
        """Sorts the native journal's entries into the lists. They have the closest near misses first."""
        skipped: list[Skip] = []
        for kind, graph, nodes, new_nodes, text in entries:
            if kind == "replaced":
                self.replaced.append(Replacement(self.name, graph, nodes, new_nodes))
                self.edits_by_hand |= bool(text)
            elif kind == "warning":
                self.warnings.append(text)
            elif kind == "error":
                self.errors.append(f"{nodes[0]}: {text}")
            else:
                skipped.append(Skip(self.name, graph, nodes, kind, text))
        self.warnings = list(dict.fromkeys(self.warnings))
        # Several patterns may miss at one node. Only the closest is of interest, and none if another one matched.
        settled = {(each.graph, name) for each in self.replaced for name in each.nodes} if skipped else set()
        for skip in skipped:
            names = skip.nodes if skip.reason in _WHOLE_MATCHES else skip.nodes[:1] or (skip.message,)
            if not settled.issuperset(places := [(skip.graph, name) for name in names]):
                settled.update(places)
                self.skipped.append(skip)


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

    def miscount(self, expected: int | None) -> str | None:
        """A message if a number of replacements is expected and there is another."""
        count = len(self.replaced)
        return None if expected in (None, count) else f"{expected} replacements were expected, but {count} were made"

    def describe(self, limit: int | None = None) -> str:
        """A line for each pass, and under it at most `limit` lines of each kind."""
        lines = []
        for report in self.passes:
            counts = f"{len(report.replaced)} replaced, {sum(bool(each.nodes) for each in report.skipped)} skipped"
            lines.append(f"{report.name} ({report.stage.value}): {counts}")
            for entries in (report.replaced, report.skipped):
                lines += _first([self._placed(each) for each in entries[:limit]], len(entries))
            for label, texts in (("warning", report.warnings), ("error", report.errors)):
                lines += _first([f"{label}: {shortened(text)}" for text in texts[:limit]], len(texts))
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


def listed(names: Sequence[str], longest: int = _LONGEST_NAME) -> str:
    """As many names as fit into about a line, and the number of the others."""
    shown = [shortened(name, longest) for name in names[:_NAMES_SHOWN]]
    while len(shown) > 1 and len(", ".join(shown)) > _LONGEST_LIST:
        shown.pop()
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(names) > len(shown) else "")


def shortened(text: str, longest: int = _LONGEST_NAME) -> str:
    """`text` without the middle of long names. GE names a new node after all the nodes that it replaced."""
    kept = longest // 2 - 2
    return re.sub(rf"[^\s',]{{{longest + 1},}}", lambda name: f"{name[0][:kept]}...{name[0][-kept:]}", text)
