"""Conditionals, macro definitions and #includes.

Each file is read once per unit, so include guards are not needed and not obeyed: unrelated headers of real
repositories share a guard, and obeying it would lose operators.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gen_esb.diagnostics import InputError
from gen_esb.files import read_text
from gen_esb.readers.cpp.macros import Macro, Macros
from gen_esb.readers.cpp.source import Directive, Source
from gen_esb.readers.cpp.values import EvaluationError

MAX_INCLUDE_DEPTH = 200

_MACRO_NAME = re.compile(r"\w*")
_HEADER_NAME = re.compile(r'\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_IF_NOT_DEFINED = re.compile(r"!\s*defined\b[\s(]*(\w+)[\s)]*")
_OPERATOR_GUARD_PREFIX = "OPS_PROTO_DEF_"


@dataclass(frozen=True, slots=True)
class Region:
    """Live code between two directives."""

    start: int
    end: int
    time: int
    guard: str  # The per-operator guard around it.
    doubt: InputError | None  # Set under a condition that could not be decided.


@dataclass
class File:
    source: Source
    regions: list[Region] = field(default_factory=list)

    @cached_property
    def code(self) -> str:
        """The source's code with directives and dead branches blanked."""
        pieces, position = [], 0
        for region in self.regions:
            pieces += [" " * (region.start - position), self.source.code[region.start : region.end]]
            position = region.end
        return "".join(pieces)

    def region_at(self, offset: int) -> Region:
        return self.regions[bisect_right(self.regions, offset, key=lambda region: region.start) - 1]

    def is_live(self, offset: int) -> bool:
        return offset < self.region_at(offset).end

    def require_certain(self, start: int, end: int) -> None:
        first, last = (bisect_right(self.regions, at, key=lambda region: region.start) for at in (start, end))
        for region in self.regions[max(first - 1, 0) : last]:
            if region.doubt:
                raise region.doubt


@dataclass
class Unit:
    """A file and all that it includes; the file itself comes first."""

    macros: Macros
    files: dict[Source, File] = field(default_factory=dict)
    missing_includes: list[InputError] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Branch:
    live: bool = True
    settled: bool = False  # No later branch of this conditional can be live.
    guard: str = ""
    doubt: InputError | None = None


class Preprocessor:
    def __init__(self, include_dirs: Sequence[Path], defines: Mapping[str, str]) -> None:
        self._include_dirs = include_dirs
        self._defines = {"__cplusplus": "201703L", **defines}
        self._sources: dict[str, Source] = {}
        self._headers: dict[tuple[Path, str], Source | None] = {}

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self._sources.values()]

    def source(self, path: Path, text: str | None = None) -> Source:
        identity = os.path.realpath(path)
        if identity not in self._sources:
            self._sources[identity] = Source(path, read_text(path, lenient=True) if text is None else text)
        return self._sources[identity]

    def run(self, source: Source) -> Unit:
        unit = Unit(Macros())
        for name, body in self._defines.items():
            unit.macros.set(name, Macro(body))
        self._process(unit, source, _Branch(), depth=0)
        return unit

    def _process(self, unit: Unit, source: Source, outermost: _Branch, depth: int) -> None:
        file = unit.files[source] = File(source)
        unit.macros.budget.allow_for(source.text)
        branches = [outermost]
        position = 0
        following = [*source.directives[1:], None]
        for directive, successor in zip(source.directives, following, strict=False):
            branch = branches[-1]
            if branch.live:
                file.regions.append(Region(position, directive.start, unit.macros.time, branch.guard, branch.doubt))
            position = directive.end
            if directive.name in ("if", "ifdef", "ifndef"):
                branches.append(_open(source, directive, successor, branch, unit.macros))
            elif directive.name in ("elif", "else", "endif"):
                if len(branches) == 1:
                    raise source.error(f"#{directive.name} without #if", directive.start)
                previous = branches.pop()
                if directive.name != "endif":
                    branches.append(_next_branch(source, directive, previous, branches[-1], unit.macros))
            elif branch.live and directive.name in ("define", "undef"):
                _define(source, directive, branch, unit.macros)
            elif branch.live and directive.name == "include":
                self._include(unit, source, directive, branch, depth)
        last = branches[-1]  # Real headers leave a guard unclosed.
        if not last.live:
            raise source.error("an #if is never closed, which hides the rest of the file", position)
        file.regions.append(Region(position, len(source.code), unit.macros.time, last.guard, last.doubt))

    def _include(self, unit: Unit, source: Source, directive: Directive, branch: _Branch, depth: int) -> None:
        name_start = directive.end - len(source.code[directive.argument_start : directive.end].lstrip())
        match = _HEADER_NAME.match(source.text, name_start, directive.end)
        header = self._find(source.path.parent, match[1] or match[2], quoted=bool(match[1])) if match else None
        if header is None:
            if match and match[1]:
                unit.missing_includes.append(source.error(f"cannot find {match[1]}", name_start))
        elif header not in unit.files:
            if depth == MAX_INCLUDE_DEPTH:
                raise source.error(f"#includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}", directive.start)
            self._process(unit, header, branch, depth + 1)

    def _find(self, folder: Path, name: str, *, quoted: bool) -> Source | None:
        key = (folder if quoted else Path(), name if quoted else f"<{name}>")
        if key not in self._headers:
            candidates = (base / name for base in ([folder, *self._include_dirs] if quoted else self._include_dirs))
            found = next(filter(os.path.isfile, candidates), None)
            self._headers[key] = self.source(found.resolve() if ".." in name else found) if found else None
        return self._headers[key]


def _macro_name(argument: str) -> str:
    match = _MACRO_NAME.match(argument)
    assert match is not None
    return match[0]


def _define(source: Source, directive: Directive, branch: _Branch, macros: Macros) -> None:
    argument = source.argument(directive)
    name = _macro_name(argument)
    if branch.doubt:
        macros.set(name, Macro("", certain=False))
    elif directive.name == "undef":
        macros.set(name, None)
    else:
        start = source.code.index(name, directive.argument_start) + len(name)
        body = source.unmask(source.code[start : directive.end], start)
        macros.set(name, Macro(body, takes_arguments=body.startswith("(")))


def _open(source: Source, directive: Directive, successor: Directive | None, outer: _Branch, macros: Macros) -> _Branch:
    if not outer.live:
        return _Branch(live=False, settled=True)
    argument = source.argument(directive)
    negated = _IF_NOT_DEFINED.fullmatch(argument) if directive.name == "if" else None
    tested = negated[1] if negated else _macro_name(argument) if directive.name == "ifndef" else None
    if tested and successor and successor.name == "define" and source.argument(successor) == tested:
        return _Branch(True, True, tested if tested.startswith(_OPERATOR_GUARD_PREFIX) else outer.guard, outer.doubt)
    if directive.name != "if":
        argument = f"{'!' if directive.name == 'ifndef' else ''}defined {_macro_name(argument)}"
    return _decide(source, directive, argument, outer.guard, outer.doubt, macros)


def _next_branch(source: Source, directive: Directive, previous: _Branch, outer: _Branch, macros: Macros) -> _Branch:
    if previous.settled:
        return _Branch(live=False, settled=True)
    condition = source.argument(directive) if directive.name == "elif" else "1"
    return _decide(source, directive, condition, outer.guard, previous.doubt, macros)


def _decide(
    source: Source, directive: Directive, condition: str, guard: str, doubt: InputError | None, macros: Macros
) -> _Branch:
    try:
        holds = macros.holds(condition)
    except EvaluationError as error:
        # This only matters if a definition turns out to depend on it.
        return _Branch(True, False, guard, source.error(f"cannot decide this condition: {error}", directive.start))
    return _Branch(holds, holds, guard, doubt)
