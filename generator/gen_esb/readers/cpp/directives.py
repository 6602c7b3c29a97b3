"""Obeys a unit's directives, and yields the text that they leave to be compiled."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from gen_esb.diagnostics import InputError
from gen_esb.readers.cpp import conditions, predefined
from gen_esb.readers.cpp.builtins import STANDARD_MACROS
from gen_esb.readers.cpp.headers import HEADER_SUFFIXES, SOURCE_SUFFIXES, HeaderSearch, is_familiar
from gen_esb.readers.cpp.macros import BudgetError, Expansion, Macro, is_canns, parse_macro
from gen_esb.readers.cpp.source import Directive, Source
from gen_esb.readers.cpp.tokens import Token, scan, stringify
from gen_esb.readers.cpp.unit import Inactive, Missing, Segment, Unit
from gen_esb.readers.cpp.values import EvaluationError

MAX_INCLUDE_DEPTH = 200

_HEADER_NAME = re.compile(r'"[^"\n]+"|<[^>\n]+>')
_IF_NOT_DEFINED = re.compile(r"!\s*defined\b[\s(]*(\w+)[\s)]*")
_MACRO_STACK = re.compile(r'(push|pop)_macro\s*\(\s*"(\w+)"\s*\)')
_OPERATOR_GUARD_PREFIX = "OPS_PROTO_DEF_"
_OPENERS = ("if", "ifdef", "ifndef")
_ALTERNATIVES = ("elif", "elifdef", "elifndef", "else")


class _InheritedDoubtError(EvaluationError):
    """A condition uses a macro that an earlier, undecided one defines. That is the one to settle."""

    def __init__(self, doubt: InputError) -> None:
        self.doubt = doubt


@dataclass(frozen=True, slots=True)
class _Branch:
    live: bool = True
    settled: bool = False  # No later branch of this conditional can be live.
    guard: str = ""
    doubt: InputError | None = None
    decided_at: int | None = None  # For a branch that is not live, the directive that has it so.
    is_repeat: bool = False  # It is not live because of an include guard that this file has defined.


@dataclass(slots=True)
class _OpenFile:
    source: Source
    owner: Source
    branches: list[_Branch]
    changes: int  # How often the macros had changed when it was opened.
    index: int = 0  # Of the next directive.
    position: int = 0


@dataclass(slots=True)
class Directives:
    unit: Unit
    macros: dict[str, Macro]
    defines: Mapping[str, str | None]  # The user's. None undefines.
    search: HeaderSearch
    load: Callable[[str], Source]
    place: tuple[Source, int] | None = None  # What `__LINE__` and `__FILE__` speak of.
    _files: list[_OpenFile] = field(default_factory=list)
    _seen: set[Source] = field(default_factory=set)
    _once: set[Source] = field(default_factory=set)
    _guards: set[tuple[Source, str]] = field(default_factory=set)
    _undefined: set[str] = field(default_factory=set)  # Since the last missing header.
    _pushed: dict[str, list[Macro | None]] = field(default_factory=dict)
    _stop: InputError | None = None  # An #error that the compiler would have met.
    _has_standard_macros: bool = False
    _changes: int = 0
    _counter: int = -1

    def live_text(self) -> Iterator[tuple[Segment, int]]:
        """Each stretch between two directives, with its end in the source. `macros` is as it stands there."""
        self._open(self.unit.main, self.unit.main, _Branch())
        while self._files:
            file = self._files[-1]
            source, branch, start = file.source, file.branches[-1], file.position
            directive = source.directives[file.index] if file.index < len(source.directives) else None
            end = directive.start if directive else len(source.code)
            if branch.live and (end > start + 1 or not directive or source.code[start:end].strip()):
                yield Segment(source, start, True, file.owner, branch.guard, branch.doubt or self._stop), end
            elif branch.decided_at is not None:
                self.unit.inactive.append(Inactive(source, start, end, branch.decided_at))
            if directive:
                file.index, file.position = file.index + 1, directive.end
                self.place = source, directive.start
                if doubt := self._obey(file, directive):
                    yield Segment(source, directive.end, False, file.owner, branch.guard, doubt), directive.end
            elif branch.live or file.branches[1].is_repeat:  # Real headers leave a guard unclosed.
                self._files.pop()
            else:
                raise source.error("an #if is never closed, which hides the rest of the file", start)

    def owner_of(self, macro: Macro, otherwise: Source) -> Source:
        """A file that defines a macro and then includes its calls owns what they define."""
        return next((file.owner for file in self._files if file.source is macro.source), otherwise)

    def expansion(self, *, condition: bool = False) -> Expansion:
        return Expansion(self.macros, self.unit.budget, self._computed, condition=condition)

    def _computed(self, name: str) -> str | None:
        if name not in predefined.COMPUTED or self.place is None:
            return None
        source, offset = self.place
        if name == "__COUNTER__":
            self._counter += 1
            return str(self._counter)
        if name == "__FILE__":
            return '"' + str(source.path).replace("\\", "\\\\").replace('"', '\\"') + '"'
        return str(source.location(offset).line if name == "__LINE__" else len(self._files) - 1)

    def _open(self, source: Source, owner: Source, branch: _Branch) -> None:
        if source in self._seen:
            self.unit.budget.spend(len(source.text) // 8 + 40 * len(source.directives) + 100)
        else:
            self._seen.add(source)
            self.unit.budget.allow_for(source.text)
        self._files.append(_OpenFile(source, owner, [branch], self._changes))

    def _obey(self, file: _OpenFile, directive: Directive) -> InputError | None:
        """Returns the doubt that an #include leaves, if its text cannot be had."""
        name, source, branch = directive.name, file.source, file.branches[-1]
        if name in _OPENERS:
            file.branches.append(self._first_branch(file, directive))
        elif name in _ALTERNATIVES or name == "endif":
            if len(file.branches) == 1:
                raise source.error(f"#{name} without #if", directive.start)
            file.branches.pop()
            if name != "endif":
                file.branches.append(self._next_branch(source, directive, branch, file.branches[-1]))
        elif not branch.live:
            pass
        elif name in ("define", "undef"):
            self._define(source, directive, branch.doubt)
        elif name in ("include", "include_next", "import"):
            return self._include(file, directive)
        elif name == "pragma":
            self._pragma(source, directive, branch.doubt)
        elif name == "error" and not branch.doubt:
            self._stop = self._stop or source.error("a compiler would stop at this #error", directive.start)
        return None

    def _define(self, source: Source, directive: Directive, doubt: InputError | None) -> None:
        name, macro = _definition(source, directive)
        if macro and is_canns(name, macro):
            self.unit.redefines_reg_op |= name == "REG_OP"
        else:
            self._set(name, macro, doubt)

    def _set(self, name: str, macro: Macro | None, doubt: InputError | None) -> None:
        previous = self.macros.get(name)
        if doubt:
            # Whichever could hold an operator is kept, so that the operator is refused and not overlooked.
            possible = [each for each in (macro, previous) if each] or [Macro([Token(name)])]
            macro = replace(max(possible, key=lambda each: len(each.body)), doubt=doubt)
        self._changes += macro != previous
        if macro:
            self.macros[name] = macro
        else:
            self.macros.pop(name, None)
            self._undefined.add(name)

    def _pragma(self, source: Source, directive: Directive, doubt: InputError | None) -> None:
        if source.argument(directive) == "once":
            self._once.add(source)
        elif match := _MACRO_STACK.search(source.text, directive.argument_start, directive.end):
            stack = self._pushed.setdefault(match[2], [])
            if match[1] == "push":
                stack.append(self.macros.get(match[2]))
            elif stack:
                self._set(match[2], stack.pop(), doubt)

    def _include(self, file: _OpenFile, directive: Directive) -> InputError | None:
        source, branch = file.source, file.branches[-1]
        start = directive.end - len(source.code[directive.argument_start : directive.end].lstrip())
        match = _HEADER_NAME.match(source.text, start, directive.end)
        header = match[0] if match else self._computed_header(source, directive)
        if not _HEADER_NAME.fullmatch(header):
            found = None
        elif directive.name == "include_next":
            found = self.search.find_next(header, str(source.path))
        else:
            found = self.search.find(header, source.folder)
        if found is None:
            self._has_standard_macros = True
            if is_familiar(header):
                return None
            self.unit.missing.append(Missing(header.strip('"<>'), source.location(start)))
            self._undefined.clear()
            return InputError(f"this definition includes text of which {self.unit.missing[-1]}", source.location(start))
        included = self.load(found)
        is_endless = any(each.source is included and each.changes == self._changes for each in self._files)
        if included not in self._once and not is_endless:
            if len(self._files) > MAX_INCLUDE_DEPTH:
                raise source.error(f"#includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}", directive.start)
            stands_alone = found.lower().endswith(HEADER_SUFFIXES + SOURCE_SUFFIXES)
            self._open(included, included if stands_alone else file.owner, branch)
        return None

    def _computed_header(self, source: Source, directive: Directive) -> str:
        tokens = scan(source.text, directive.argument_start, directive.end)
        try:
            expansion = self.expansion()
            expanded = expansion.expand(tokens)
        except BudgetError:
            raise
        except EvaluationError:
            return stringify(tokens)[1:-1]
        return "".join([token.text for token in (tokens if expansion.doubt else expanded)])

    def _first_branch(self, file: _OpenFile, directive: Directive) -> _Branch:
        source, outer = file.source, file.branches[-1]
        if not outer.live:
            return replace(outer, settled=True)
        guard = _guard(source, file.index - 1)
        if guard is None:
            return self._decide(source, directive, outer.guard, outer.doubt)
        # Unrelated headers of real repositories share a guard, and to obey that would lose their operators.
        macro = self.macros.get(guard)
        is_shared = macro and macro.source and (macro.source, guard) in self._guards and _has_operators(source)
        if macro and (source, guard) in self._guards:
            return _Branch(False, False, outer.guard, outer.doubt, is_repeat=True)
        if macro and not (is_shared or macro.doubt):
            return _Branch(False, False, outer.guard, outer.doubt, directive.start)
        if not outer.doubt:
            self._guards.add((source, guard))
        return _Branch(True, True, guard if guard.startswith(_OPERATOR_GUARD_PREFIX) else outer.guard, outer.doubt)

    def _next_branch(self, source: Source, directive: Directive, previous: _Branch, outer: _Branch) -> _Branch:
        if previous.settled:
            return _Branch(False, True, decided_at=directive.start if outer.live else outer.decided_at)
        if directive.name == "else":
            return _Branch(True, True, outer.guard, previous.doubt)
        return self._decide(source, directive, outer.guard, previous.doubt)

    def _decide(self, source: Source, directive: Directive, guard: str, doubt: InputError | None) -> _Branch:
        tokens = scan(source.text, directive.argument_start, directive.end)
        if directive.name.endswith("def"):
            tokens = [Token("!")] * directive.name.endswith("ndef") + [Token("defined"), *tokens[:1]]
        try:
            holds = self._holds([token.text for token in self.expansion(condition=True).expand(tokens) if token.text])
        except BudgetError:
            raise
        except _InheritedDoubtError as error:
            return _Branch(True, False, guard, error.doubt)
        except EvaluationError as error:
            # This only matters if a definition turns out to depend on it.
            return _Branch(True, False, guard, source.error(f"cannot decide this condition: {error}", directive.start))
        return _Branch(holds, holds, guard, doubt, None if holds else directive.start)

    def _holds(self, tokens: list[str]) -> bool:
        varying = predefined.TARGET_MACROS.intersection(tokens)
        targets = predefined.targets(self.defines) if varying else [{}]
        outcomes = {conditions.holds(tokens, _Facts(self, target)) for target in targets}
        if len(outcomes) > 1:
            raise EvaluationError(f"{min(varying)} goes with the compiler or the processor; say which with --define")
        return outcomes.pop()

    def value_without_macro(self, name: str, target: Mapping[str, int]) -> int | None:
        """What a condition sees of a name that has no sure definition here: a number, or None for no macro."""
        if name in self.macros and (doubt := self.macros[name].doubt):
            raise _InheritedDoubtError(doubt)
        if name in self.macros or name in self._undefined or (name in self.defines and self.defines[name] is None):
            return None
        if name in predefined.TARGET_MACROS:
            return target.get(name)
        if name in STANDARD_MACROS and self._has_standard_macros:
            return STANDARD_MACROS[name]
        if predefined.UNKNOWABLE.match(name):
            raise EvaluationError(f"{name} goes with the compiler and its flags; settle it with --define or --undefine")
        if self.unit.missing and not predefined.FOREIGN.match(name):
            raise EvaluationError(f"{self.unit.missing[0]}, or settle {name} with --define or --undefine")
        return None


@dataclass(frozen=True, slots=True)
class _Facts:
    directives: Directives
    target: Mapping[str, int]

    def is_defined(self, name: str) -> bool:
        if name in predefined.COMPUTED or name == "__has_include":
            return True
        return self.directives.value_without_macro(name, self.target) is not None or name in self.directives.macros

    def value(self, name: str) -> int:
        return self.directives.value_without_macro(name, self.target) or 0

    def has_include(self, header: str) -> bool:
        place, unit = self.directives.place, self.directives.unit
        if place is None or not _HEADER_NAME.fullmatch(header):
            raise EvaluationError("__has_include needs the name of a header")
        if self.directives.search.find(header, place[0].folder):
            return True
        if header[0] == "<" or is_familiar(header) or unit.missing:
            raise EvaluationError(f"the compiler may find {header}; name its folder with --include_dir")
        return False


@lru_cache(maxsize=4096)  # A header is obeyed again for each file that includes it.
def _definition(source: Source, directive: Directive) -> tuple[str, Macro | None]:
    name, *tokens = scan(source.text, directive.argument_start, directive.end) or [Token("")]
    if not name.text.isidentifier():
        return "#", None
    try:
        return name.text, parse_macro(tokens, source) if directive.name == "define" else None
    except EvaluationError as error:
        return name.text, Macro([name], doubt=source.error(f"cannot read this macro: {error}", directive.start))


def _guard(source: Source, index: int) -> str | None:
    """The name that the conditional at `index` tests, if the next directive defines just that."""
    directive, *following = source.directives[index : index + 2]
    argument = source.argument(directive)
    negated = _IF_NOT_DEFINED.fullmatch(argument) if directive.name == "if" else None
    tested = negated[1] if negated else argument if directive.name == "ifndef" else None
    if not tested or not following or following[0].name != "define":
        return None
    defined = source.argument(following[0]).split()
    return tested if defined == [tested] or (index == 0 and defined == [tested, "1"]) else None


def _has_operators(source: Source) -> bool:
    return "REG_OP" in source.code or "OP_ADD" in source.code
