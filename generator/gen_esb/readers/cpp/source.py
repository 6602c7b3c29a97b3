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
_MASKED_LITERAL = re.compile(r"""(["'])\0*\1""")
_DIRECTIVE = re.compile(r"\n[^\S\n]*#[^\S\n]*(\w*)([^\n]*)")
_NOT_PARENTHESES = "[^()]*"
_BALANCED = re.compile(
    rf"{_NOT_PARENTHESES}(?:\(" * MAX_NESTING + _NOT_PARENTHESES + rf"\){_NOT_PARENTHESES})*" * MAX_NESTING
)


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
        self._saved_text = text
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

    def unmask(self, code: str, start: int) -> str:
        """Puts the literals back into a piece of code that begins at `start`."""
        if "\0" not in code:
            return code
        restored = _MASKED_LITERAL.sub(lambda match: self.text[start + match.start() : start + match.end()], code)
        if "\0" in restored:
            raise self.error("this string is never closed", start + code.index("\0") - 1)
        return restored

    def argument(self, directive: Directive) -> str:
        return self.code[directive.argument_start : directive.end].strip()

    def comments_between(self, start: int, end: int) -> list[tuple[int, int]]:
        return self._comments[bisect_left(self._comments, (start,)) : bisect_left(self._comments, (end,))]

    def closing_parenthesis(self, code: str, start: int, end: int) -> int:
        """Where the parenthesis that opens just before `start` closes. Braces need not balance."""
        match = _BALANCED.match(code, start, end)
        assert match is not None
        if code.startswith(")", match.end(), end):
            return match.end()
        raise self.error(f"this parenthesis is never closed, or nests deeper than {MAX_NESTING}", start - 1)

    @cached_property
    def _lines(self) -> list[str]:
        return self._saved_text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def location(self, offset: int) -> Location:
        line = bisect_right(self._line_starts, offset)
        splices = bisect_right(self._splices, offset)
        line_start = max(self._line_starts[line - 1], self._splices[splices - 1] if splices else 0)
        return Location(str(self.path), line + splices, offset - line_start + 1)

    def error(self, cause: str, offset: int, kind: type[InputError] = InputError) -> InputError:
        location = self.location(offset)
        start = max(location.column - 160, 0)
        return kind(cause, location, self._lines[location.line - 1][start : start + 240])
