"""What a check finds."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from esgen.graph.graph import Node


class Severity(str, Enum):
    """No CANN release accepts an error. A warning is doubtful, or costs speed or precision."""

    ERROR = "error"
    WARNING = "warning"

    def __str__(self) -> str:
        return self.value


class Problem(NamedTuple):
    """One finding about one node."""

    node: Node
    severity: Severity
    message: str

    def __str__(self) -> str:
        return f"{self.severity}: {self.node.name} ({self.node.type}): {self.message}"


def error(node: Node, message: str) -> Problem:
    return Problem(node, Severity.ERROR, message)


def warning(node: Node, message: str) -> Problem:
    return Problem(node, Severity.WARNING, message)
