"""The derived classes, constructors and functions of a unit, found without parsing its declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_BRACE = re.compile(r"[{}]")
_CLASS = re.compile(r"\b(?:class|struct)\s+(\w+)\b\s*(?:final\b\s*)?:([\w\s:,<>]{1,200})\{")
_CONSTRUCTOR = re.compile(r"\b(\w+)\s*\([^(){};]{0,200}\)\s*:\s*([\w:]+)\s*[({][^(){};]{0,200}[)}][^{};]{0,400}\{")
_FUNCTION = re.compile(r"\b(\w+)\s*\([^(){};]{0,1000}\)()[\w\s]{0,200}\{")
_STATEMENT_SYNTAX = re.compile(r"[;{}()]")


@dataclass(frozen=True, slots=True)
class Block:
    head: int  # Where its declaration starts.
    base: str  # The class that it derives from, or whose constructor it calls.
    start: int  # Between the braces.
    end: int


class Outline:
    def __init__(self, code: str) -> None:
        self.code = code
        self._closers: dict[int, int] = {}
        openers = []
        for brace in _BRACE.finditer(code):
            if brace[0] == "{":
                openers.append(brace.end())
            elif openers:
                self._closers[openers.pop()] = brace.start()
        self._closers |= dict.fromkeys(openers, len(code))

    @cached_property
    def classes(self) -> dict[str, Block]:
        return self._blocks(_CLASS)

    @cached_property
    def constructors(self) -> dict[str, Block]:
        return self._blocks(_CONSTRUCTOR)

    @cached_property
    def functions(self) -> dict[str, Block]:
        return self._blocks(_FUNCTION)

    def _blocks(self, pattern: re.Pattern[str]) -> dict[str, Block]:
        """Only the outermost ones, so that no text is looked at once for each level around it."""
        blocks, position = {}, 0
        while match := pattern.search(self.code, position):
            position = self._closers[match.end()]
            blocks[match[1]] = Block(match.start(), re.split(r"\W", match[2].strip())[-1], match.end(), position)
        return blocks

    def statements(self, block: Block) -> Iterator[tuple[int, int]]:
        """The spans of a block's own statements. A nested block is part of the statement that it ends."""
        code = self.code
        start = position = block.start
        parentheses = 0
        while match := _STATEMENT_SYNTAX.search(code, position, block.end):
            symbol = match[0]
            position = self._closers[match.end()] + 1 if symbol == "{" else match.end()
            parentheses += (symbol == "(") - (symbol == ")")
            if symbol in ";{" and parentheses <= 0:
                yield start, position - (symbol == ";")
                start, parentheses = position, 0
        yield start, block.end
