"""A translation unit after preprocessing: one text, and the way back from each part of it to its file."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from gen_esb.diagnostics import InputError, Location
from gen_esb.readers.cpp.macros import Budget
from gen_esb.readers.cpp.source import MAX_NESTING, Source, closing_parenthesis

_MASKED_LITERAL = re.compile(r"""(["'])\0*\1""")


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of the unit that was copied from a file, or that a macro put in its place."""

    source: Source
    offset: int  # In the source. For an expansion, that of the macro's name.
    copied: bool
    owner: Source  # The file whose operators these are. A list of macro calls belongs to the file that includes it.
    guard: str  # The per-operator guard around it.
    doubt: InputError | None  # Why the compiler might see something else here.


@dataclass(frozen=True, slots=True)
class Missing:
    """An #include of a header that could hold anything, and was not found."""

    header: str
    location: Location

    def __str__(self) -> str:
        return f"{self.header} (included at {self.location}) was not found; name its folder with --include_dir"


@dataclass(frozen=True, slots=True)
class Inactive:
    """Text that a conditional leaves out."""

    source: Source
    start: int
    end: int
    directive: int  # Where the line that decides it starts.


class Unit:
    """`code` lines up with `text`, but comments are blank and literals hold only NULs, so it is safe to search."""

    def __init__(self, main: Source) -> None:
        self.main = main
        self.text = self.code = ""
        self.budget = Budget()
        self.missing: list[Missing] = []
        self.inactive: list[Inactive] = []
        self.failures: list[InputError] = []  # Macros that could have defined operators, and did not expand.
        self.redefines_reg_op = False
        self._segments: list[Segment] = []
        self._starts = [0]  # Of each segment, and then the end of the last.
        self._pieces: list[tuple[str, str]] = []

    def append(self, segment: Segment, text: str, code: str) -> None:
        self._segments.append(segment)
        self._starts.append(self._starts[-1] + len(code))
        self._pieces.append((text, code))

    def finish(self) -> None:
        """Makes `text` and `code` from all that was appended."""
        self.text, self.code = ("".join(pieces) for pieces in zip(*self._pieces, strict=True))
        self._pieces.clear()

    def segment_at(self, offset: int) -> Segment:
        return self._segments[self._index(offset)]

    def segments(self, start: int = 0, end: int | None = None) -> list[tuple[int, int, Segment]]:
        """Those that overlap the span, each with its own span."""
        last = len(self._segments) if end is None else min(bisect_left(self._starts, end), len(self._segments))
        return [(self._starts[i], self._starts[i + 1], self._segments[i]) for i in range(self._index(start), last)]

    def _index(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self._segments)) - 1

    def origin(self, offset: int) -> tuple[Source, int]:
        index = self._index(offset)
        segment = self._segments[index]
        return segment.source, segment.offset + (offset - self._starts[index] if segment.copied else 0)

    def location(self, offset: int) -> Location:
        source, offset = self.origin(offset)
        return source.location(offset)

    def error(self, cause: str, offset: int, kind: type[InputError] = InputError) -> InputError:
        source, offset = self.origin(offset)
        return source.error(cause, offset, kind)

    def missing_hint(self) -> str:
        """What to append to a message about a name that a missing header could have declared."""
        return f"; {self.missing[0]}" if self.missing else ""

    def require_certain(self, start: int, end: int) -> None:
        for _, _, segment in self.segments(start, end):
            if segment.doubt:
                raise segment.doubt

    def unmasked(self, start: int, end: int) -> str:
        """A span of the code with its literals put back."""
        code = self.code[start:end]
        if "\0" not in code:
            return code
        restored = _MASKED_LITERAL.sub(lambda match: self.text[start + match.start() : start + match.end()], code)
        if "\0" in restored:
            raise self.error("this string is never closed", start + code.index("\0") - 1)
        return restored

    def closing_parenthesis(self, start: int, end: int) -> int:
        """Where the parenthesis that opens just before `start` closes."""
        closer = closing_parenthesis(self.code, start, end)
        if closer is None:
            raise self.error(f"this parenthesis is never closed, or nests deeper than {MAX_NESTING}", start - 1)
        return closer
