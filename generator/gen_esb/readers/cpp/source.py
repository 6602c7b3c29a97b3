"""One C++ file, split into code, comments and directives."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from gen_esb.diagnostics import InputError, Location

MAX_NESTING = 32
WORD = re.compile(r"\w+")

# After U+FFFD, a backslash is the second byte of a GBK character.
_SPLICE = re.compile(r"\\(?<!\ufffd\\)[ \t]*\n")
# Each branch starts with a fixed character, which lets `re` skip plain code quickly.
_NOT_CODE = re.compile(
    r"/\*[^*]*(?:\*+[^*/][^*]*)*(?:\*+/|\**\Z)"
    r"|//[^\n]*"
    r'|"(?<=R")([^\s()\\"]{0,16})\((?s:.*?)(?:\)\1"|\Z)'
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'(?<![0-9A-Fa-f]')(?:[^'\\\n]|\\.[^'\n]{0,8})'"
)
_DIRECTIVE = re.compile(r"\n[^\S\n]*#[^\S\n]*(\w*)([^\n]*)")
_ONLY_WORDS = "".join([chr(code) if WORD.match(chr(code)) else " " for code in range(128)])
_PARENTHESIS = re.compile(r"[()]")
_SHALLOW = re.compile(r"[^()]*(?:\([^()]*(?:\([^()]*\)[^()]*)*\)[^()]*)*\)")


def closing_parenthesis(code: str, start: int, end: int) -> int | None:
    """Where the parenthesis that opens just before `start` closes, if it does. Braces need not balance."""
    if match := _SHALLOW.match(code, start, end):
        return match.end() - 1
    depth = 0
    for parenthesis in _PARENTHESIS.finditer(code, start, end):
        depth += 1 if parenthesis[0] == "(" else -1
        if not 0 <= depth <= MAX_NESTING:
            return parenthesis.start() if depth < 0 else None
    return None


@dataclass(frozen=True, slots=True)
class Directive:
    name: str
    start: int
    argument_start: int
    end: int


class Source:
    """`code` lines up with `text`, but comments are blank and literals hold only NULs, so it is safe to search."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self._name = str(path)
        self.folder = str(path.parent)
        self._words: dict[int, frozenset[str]] = {}
        self._saved_text = text
        self._last_place = 0, 1
        pieces = _SPLICE.split(text)
        self._splices = list(accumulate(map(len, pieces[:-1])))
        self.text = "".join(pieces)
        self._comments: list[tuple[int, int]] = []
        self.code = _NOT_CODE.sub(self._mask, self.text)
        self.directives = [
            Directive(match[1], match.start(), match.start(2) - 1, match.end() - 1)
            for match in _DIRECTIVE.finditer("\n" + self.code)
        ]

    def _mask(self, match: re.Match[str]) -> str:
        found = match[0]
        if found[0] != "/":
            return found[0] + "\0" * (len(found) - 2) + found[-1] if len(found) > 1 else found
        if found[1] == "*" and not found.endswith("*/", 2):
            raise self.error("this comment is never closed", match.start())
        self._comments.append(match.span())
        return " " * len(found)

    def words(self, start: int, end: int) -> frozenset[str]:
        """The names and numbers in a stretch of code."""
        if start not in self._words:
            code = self.code[start:end]
            self._words[start] = frozenset(
                code.translate(_ONLY_WORDS).split() if code.isascii() else WORD.findall(code)
            )
        return self._words[start]

    def argument(self, directive: Directive) -> str:
        return self.code[directive.argument_start : directive.end].strip()

    def comments_between(self, start: int, end: int) -> list[tuple[int, int]]:
        return self._comments[bisect_left(self._comments, (start,)) : bisect_left(self._comments, (end,))]

    @cached_property
    def _lines(self) -> list[str]:
        return self._saved_text.split("\n")

    def location(self, offset: int) -> Location:
        # Places are mostly asked for in order, so lines are counted from the last one.
        known, line = self._last_place
        line += self.text.count("\n", known, offset) - self.text.count("\n", offset, known)
        self._last_place = offset, line
        splices = bisect_right(self._splices, offset)
        line_start = max(self.text.rfind("\n", 0, offset) + 1, self._splices[splices - 1] if splices else 0)
        return Location(self._name, line + splices, offset - line_start + 1)

    def error(self, cause: str, offset: int, kind: type[InputError] = InputError) -> InputError:
        location = self.location(offset)
        start = max(location.column - 160, 0)
        return kind(cause, location, self._lines[location.line - 1][start : start + 240])
