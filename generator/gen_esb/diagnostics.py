"""Errors and warnings that say where and why."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Location:
    path: str
    line: int = 0  # Lines and columns count from 1; 0 means that the format has none.
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.path, self.line, self.column) if part)


class InputError(Exception):
    """Bad input. Commands print it and exit non-zero; any other exception is a bug."""

    def __init__(self, cause: str, location: Location | None = None, source_line: str = "") -> None:
        super().__init__(describe("error", cause, location, source_line))
        self.cause = cause
        self.location = location


class SeveralErrors(InputError):
    """Lets the user fix many errors at once. `cause` and `location` are those of the first."""

    _SHOWN = 20

    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__(errors[0].cause, errors[0].location)
        lines = [str(error) for error in errors[: self._SHOWN]]
        if len(errors) > self._SHOWN:
            lines.append(f"and {len(errors) - self._SHOWN} more errors")
        self.args = ("\n".join(lines),)


Warn = Callable[[str, Location | None], None]


def describe(severity: str, cause: str, location: Location | None, source_line: str = "") -> str:
    text = f"{location}: {severity}: {cause}" if location else f"{severity}: {cause}"
    return f"{text}\n    {source_line.strip()}" if source_line else text


def warn_on_stderr(cause: str, location: Location | None) -> None:
    print(describe("warning", cause, location), file=sys.stderr)


def odd_character(text: str) -> str:
    """What to append to a message about text that should be ASCII: the name of its first other character, if any."""
    from unicodedata import name

    odd = next((character for character in text if not character.isascii() and not character.isspace()), None)
    return f"; {odd!r} is U+{ord(odd):04X} {name(odd, 'without a name')}" if odd else ""


def nearest_hint(name: str, known: Iterable[str]) -> str:
    """What to append to a message about a misspelt name: "; did you mean X?", or nothing."""
    from difflib import get_close_matches  # Only failing runs pay for the import.

    by_lower_case = {candidate.lower(): candidate for candidate in sorted(known)}
    nearest = get_close_matches(name.lower()[:200], by_lower_case, n=1)
    return f"; did you mean {by_lower_case[nearest[0]]}?" if nearest else ""
