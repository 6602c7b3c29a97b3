"""Turns a file into a translation unit. Text without macros, which is nearly all of it, is copied and not scanned."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from gen_esb.diagnostics import InputError
from gen_esb.files import read_text
from gen_esb.readers.cpp import predefined
from gen_esb.readers.cpp.directives import Directives
from gen_esb.readers.cpp.headers import HeaderSearch
from gen_esb.readers.cpp.macros import CANN_MACROS, SPELLED_ARGUMENTS, BudgetError, Macro, parse_macro
from gen_esb.readers.cpp.source import Source
from gen_esb.readers.cpp.tokens import SPACED_TOKEN, Token, scan, spell
from gen_esb.readers.cpp.unit import Segment, Unit
from gen_esb.readers.cpp.values import EvaluationError

# A number is matched too, so that its suffix is not taken for a name; so is the prefix of a literal.
_NAME = re.compile(r"""\.?[0-9](?:[eEpP][+-]|[\w.]|'(?=\w))*|(?:u8|[uUL])?R?["']|\w+""")
_OPENING = re.compile(r"\s*\(")
_PUNCTUATION = re.compile(r"[(),]")


class Preprocessor:
    """Keeps the files that it has read, for all the units that include them."""

    def __init__(self, search: HeaderSearch, defines: Mapping[str, str | None]) -> None:
        self._search = search
        self._defines = defines
        self._macros = {"_Pragma": Macro((), ["text"])}
        for head, body in {**predefined.MACROS, **defines}.items():
            if body is not None:
                name, *tokens = scan(f"{head} {body}")
                try:
                    self._macros[name.text] = parse_macro(tokens)
                except EvaluationError as error:
                    raise InputError(f"--define {head}: {error}") from None
        self._by_path: dict[str, Source] = {}
        self._by_identity: dict[tuple[int, int], Source] = {}

    @property
    def paths(self) -> list[str]:
        return list(self._by_path)

    def source(self, path: str, text: str | None = None) -> Source:
        """The file, read once however many paths lead to it."""
        if path not in self._by_path:
            status = os.stat(path)  # noqa: PTH116
            identity = status.st_dev, status.st_ino
            if identity not in self._by_identity:
                file = Path(path)
                self._by_identity[identity] = Source(file, read_text(file, lenient=True) if text is None else text)
            self._by_path[path] = self._by_identity[identity]
        return self._by_path[path]

    def run(self, source: Source) -> Unit:
        directives = Directives(Unit(source), dict(self._macros), self._defines, self._search, self.source)
        try:
            _Text(directives).copy_or_expand()
        except BudgetError as error:
            source, offset = directives.place or (source, 0)
            raise source.error(str(error), offset) from None
        directives.unit.finish()
        return directives.unit


class _Text:
    """A cursor over the live text. A macro's arguments can draw it across directives."""

    def __init__(self, directives: Directives) -> None:
        self._directives = directives
        self._macros = directives.macros
        self._unit = directives.unit
        self._stretches = directives.live_text()
        self._segment, self._end = next(self._stretches)
        self._position = self._segment.offset
        self._crossed_doubt: InputError | None = None

    def copy_or_expand(self) -> None:
        while True:
            words = self._segment.source.words(self._segment.offset, self._end)
            has_macros = not (self._macros.keys().isdisjoint(words) and words.isdisjoint(predefined.COMPUTED))
            while has_macros and (name := self._next_macro()):
                self._copy(name.start())
                self._expand(name)
            self._copy(self._end)
            if not self._advance():
                return

    def _advance(self) -> bool:
        while stretch := next(self._stretches, None):
            if stretch[0].copied:
                self._segment, self._end = stretch
                self._position = self._segment.offset
                return True
            self._unit.append(stretch[0], "\n", "\n")  # In place of a header that was not found.
            self._crossed_doubt = stretch[0].doubt
        return False

    def _copy(self, end: int) -> None:
        start, segment = self._position, self._segment
        segment = segment if start == segment.offset else replace(segment, offset=start)
        self._unit.append(segment, segment.source.text[start:end], segment.source.code[start:end])
        self._position = end

    def _next_macro(self) -> re.Match[str] | None:
        code, position = self._segment.source.code, self._position
        while match := _NAME.search(code, position, self._end):
            name, position = match[0], match.end()
            if macro := self._macros.get(name):
                if macro.parameters is None or _OPENING.match(code, position, self._end):
                    return match
            elif name in predefined.COMPUTED:
                return match
            elif name in SPELLED_ARGUMENTS and (opening := _OPENING.match(code, position, self._end)):
                position = self._after_arguments(opening.end(), SPELLED_ARGUMENTS[name])
        return None

    def _after_arguments(self, start: int, count: int) -> int:
        depth = 0
        for symbol in _PUNCTUATION.finditer(self._segment.source.code, start, self._end):
            depth += (symbol[0] == "(") - (symbol[0] == ")")
            count -= symbol[0] == "," and depth == 0
            if depth < 0 or count == 0:
                return symbol.end()
        return self._end

    def _expand(self, name: re.Match[str]) -> None:
        segment, macro = self._segment, self._macros.get(name[0], Macro())
        owner = self._directives.owner_of(macro, segment.owner)
        self._position, self._crossed_doubt = name.end(), None
        self._directives.place = segment.source, name.start()
        expansion = self._directives.expansion()
        try:
            text, code = spell(expansion.expand([Token(name[0])], self))
            doubt = segment.doubt or expansion.doubt or self._crossed_doubt
        except BudgetError:
            raise
        except EvaluationError as error:
            text = code = name[0]
            doubt = segment.source.error(f"cannot expand {name[0]}: {error}", name.start())
            if self._position == self._end or self._may_define_operators(name[0]):
                self._unit.failures.append(doubt)
        expanded = Segment(segment.source, name.start(), False, owner, segment.guard, doubt)
        self._unit.append(expanded, f" {text} ", f" {code} ")

    def _may_define_operators(self, name: str) -> bool:
        reached, pending = {name}, [name]
        while pending:
            if macro := self._macros.get(pending.pop()):
                self._unit.budget.spend(len(macro.body))
                found = {token.text for token in macro.body} - reached
                reached |= found
                pending += found
        return not reached.isdisjoint(CANN_MACROS)

    def opens_call(self) -> bool:
        return _OPENING.match(self._segment.source.code, self._position, self._end) is not None

    def take(self) -> Token | None:
        while True:
            match = SPACED_TOKEN.match(self._segment.source.text, self._position, self._end)
            if match and match["token"]:
                self._position = match.end()
                return Token(match["token"], bool(match["space"]))
            self._position, before = self._end, self._segment
            if not self._advance():
                return None
            self._crossed_doubt = self._crossed_doubt or before.doubt or self._segment.doubt
