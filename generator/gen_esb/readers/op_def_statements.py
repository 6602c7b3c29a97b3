"""Finds the `Input(...)`, `Output(...)` and `Attr(...)` statements that an OpDef's constructor is sure to run.

A constructor is a program. We follow straight-line code, loops over constant names, and member functions without
parameters that are called once. If anything else in sight could declare a member, the operator is refused.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gen_esb.diagnostics import InputError, Location, odd_character
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.outline import Block, Outline
from gen_esb.readers.cpp.source import MAX_NESTING, WORD, Source
from gen_esb.readers.cpp.values import EvaluationError
from gen_esb.readers.definition import UnsupportedError

_ON_THIS = r"\s*(?:this\s*->\s*|\(\s*\*\s*this\s*\)\s*\.\s*|OpDef::)?"
_DECLARATION = re.compile(_ON_THIS + r"(Input|Output|Attr)\s*\(")
_HELPER_CALL = re.compile(_ON_THIS + r"(\w+)\s*\(\s*\)\s*")
_RANGE_LOOP = re.compile(r"\s*for\s*\((?:[\w\s*&]|::){0,80}?\b(\w+)\s*:(?!:)([^();]{1,4000})\)\s*\{")
_CHAINED_CALL = re.compile(r"\s*\.\s*(\w+)\s*\(")
_DECLARING_CALL = re.compile(r"(Input|Output|Attr)\s*\(")
_RECEIVER = re.compile(r"(?<![\w.>])(\w+)\s*(?:\.|->)\s*\Z")
_CHIP_CONFIG = re.compile(r"OpAICoreConfig\b[\s&*]*(\w+)|auto\b[\s&]*(\w+)\s*=\s*[\w>-]{0,80}?Config\w{0,80}\(")
_GIVEN_THIS = re.compile(r"\b(\w+)\s*\([^(){};]{0,200}?\bthis\b(?!\s*->)")
_FIRST_WORD = re.compile(_ON_THIS + r"(\w+)\b\s*(\(|\Z|(?=\w))")
_LAMBDA = re.compile(r"\b(\w+)\s*=\s*\[")
_JUMP = re.compile(r"\b(?:return\s*(?:;|\Z)|goto\b)")
_NOT_CPP = re.compile(r"[^\0-\x7f\w\s]")
_KEYWORDS = {"if", "for", "while", "switch", "return", "static_assert"}
_OP_DEF_METHODS = {
    *("AICore", "AICPU", "HostCPU", "MC2", "Comment", "FormatMatchMode", "EnableFallBack"),
    *("SetInferShape", "SetInferShapeRange", "SetInferDataType"),
}
_CANN_FOLDERS = ("register", "graph")


@dataclass(frozen=True, slots=True)
class MethodCall:
    name: str
    start: int  # Of its arguments.
    end: int


@dataclass(frozen=True, slots=True)
class Statement:
    calls: list[MethodCall]
    name: str | None = None  # The member's name, when a loop gives it.


@dataclass(frozen=True, slots=True)
class Constructor:
    class_start: int
    statements: list[Statement]


class Constructors:
    """The OpDef constructors of one translation unit."""

    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        self._followed: set[int] = set()

    def find(self, name: str, registered_at: Location) -> Constructor:
        constructor = self._constructors.get(name)
        if constructor is None:
            cause = f"cannot find a constructor {name}(...) : OpDef(...) {{ ... }}"
            raise UnsupportedError(cause + self.constants.unit.missing_hint(), registered_at)
        if isinstance(constructor, InputError):
            raise constructor
        stray, on_chip = self._other_declarations
        if stray:
            raise stray
        if on_chip and all(statement.calls[0].name == "Attr" for statement in constructor.statements):
            raise on_chip
        return constructor

    @cached_property
    def _outline(self) -> Outline:
        """Of all but CANN's own headers, which declare `Input` and its like."""
        unit = self.constants.unit
        pieces = [
            " " * (end - start) if _is_canns(segment.source, unit.main) else unit.code[start:end]
            for start, end, segment in unit.segments()
        ]
        return Outline("".join(pieces))

    @cached_property
    def _constructors(self) -> dict[str, Constructor | InputError]:
        constructors: dict[str, Constructor | InputError] = {}
        walker = _Walker(self._outline, self.constants)
        for name, block in self._outline.constructors.items():
            try:
                constructors[name] = walker.constructor(name, block)
            except InputError as error:
                constructors[name] = error
        self._followed = walker.followed
        return constructors

    @cached_property
    def _other_declarations(self) -> tuple[InputError | None, InputError | None]:
        """The first declaring call that was not followed, and the first on a chip's configuration."""
        on_chip = None
        code, unit = self._outline.code, self.constants.unit
        configs = {match[1] or match[2] for match in _CHIP_CONFIG.finditer(code)}
        for call in _DECLARING_CALL.finditer(code):
            before = code[max(call.start() - 120, 0) : call.start()]
            if call.end() in self._followed or before[-1:].isalnum() or before.endswith("_"):
                continue
            receiver = _RECEIVER.search(before)
            if not (receiver and receiver[1] in configs):
                cause = f"this {call[1]}() is in code that takes a compiler; make it a statement of the constructor"
                return unit.error(cause, call.start(), UnsupportedError), None
            cause = "its ports are declared only on a chip's configuration"
            on_chip = on_chip or unit.error(cause, call.start(), UnsupportedError)
        return None, on_chip


def _is_canns(source: Source, main: Source) -> bool:
    return source is not main and source.folder.rpartition("/")[2] in _CANN_FOLDERS


class _Walker:
    def __init__(self, outline: Outline, constants: Constants) -> None:
        self.followed: set[int] = set()
        self._outline = outline
        self._unit = constants.unit
        self._constants = constants
        self._jump: int | None = None

    def constructor(self, name: str, block: Block) -> Constructor:
        if block.base != "OpDef":
            raise self._refusal(f"it derives from {block.base}, not directly from OpDef", block.head)
        self._jump = None
        statements = []
        for statement in self._walk(block, depth=0):
            if self._jump is not None:
                raise self._refusal("a jump past declarations takes a compiler", self._jump)
            statements.append(statement)
        return Constructor(self._outline.classes.get(name, block).head, statements)

    def _refusal(self, cause: str, offset: int) -> InputError:
        return self._unit.error(cause, offset, UnsupportedError)

    def _not_found(self, function: str, offset: int) -> InputError:
        return self._refusal(f"{function}, and its body was not found{self._unit.missing_hint()}", offset)

    def _unknown_macro(self, name: str, offset: int) -> InputError:
        return self._refusal(f"the macro {name} is not defined here{self._unit.missing_hint()}", offset)

    def _walk(self, block: Block, depth: int) -> Iterator[Statement]:
        code = self._unit.code
        self._unit.require_certain(block.start, block.end)
        for start, end in self._outline.statements(block):
            if declaration := _DECLARATION.match(code, start, end):
                yield Statement(self._calls(declaration, end))
            elif (loop := _RANGE_LOOP.match(code, start, end)) and _DECLARATION.match(code, loop.end(), end):
                yield from self._loop(loop, end - 1)
            elif depth < MAX_NESTING and (helper := self._helper(start, end)):
                yield from self._walk(helper, depth + 1)
            else:
                self._check_other(start, end)

    def _calls(self, declaration: re.Match[str], limit: int) -> list[MethodCall]:
        code, unit = self._unit.code, self._unit
        self.followed.add(declaration.end())
        calls: list[MethodCall] = []
        match: re.Match[str] | None = declaration
        while match:
            if match[1].isupper() and match[1] not in _OP_DEF_METHODS:
                raise self._unknown_macro(match[1], match.start(1))
            calls.append(MethodCall(match[1], match.end(), unit.closing_parenthesis(match.end(), limit)))
            match = _CHAINED_CALL.match(code, calls[-1].end + 1, limit)
        if rest := code[calls[-1].end + 1 : limit].strip():
            raise unit.error(f"expected another call or a semicolon after this{odd_character(rest)}", calls[-1].end)
        return calls

    def _loop(self, loop: re.Match[str], body_end: int) -> Iterator[Statement]:
        code, variable = self._unit.code, loop[1]
        try:
            names = self._constants.value(*loop.span(2))
            if not isinstance(names, tuple) or not all(isinstance(name, str) for name in names):
                raise EvaluationError("expected a list of names")
            self._unit.budget.spend(4 * len(names) * (body_end - loop.end()))
        except EvaluationError as error:
            raise self._refusal(f"cannot evaluate the loop's range: {error}", loop.start(2)) from None
        body = []
        for start, end in self._outline.statements(Block(loop.start(), "", loop.end(), body_end)):
            declaration = _DECLARATION.match(code, start, end)
            calls = self._calls(declaration, end) if declaration else []
            if calls and code[calls[0].start : calls[0].end].strip() in (variable, f"{variable}.c_str()"):
                body.append(calls)
            elif code[start:end].strip():
                raise self._refusal(f"each statement of this loop must declare the member {variable}", loop.start(1))
        for name in names:
            for calls in body:
                yield Statement(calls, str(name))

    def _helper(self, start: int, end: int) -> Block | None:
        call = _HELPER_CALL.fullmatch(self._unit.code, start, end)
        helper = self._outline.functions.get(call[1]) if call else None
        return helper if call and helper and self._mentions[call[1]] == 2 else None

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(WORD.findall(self._outline.code))

    @cached_property
    def _callables(self) -> set[str]:
        lambdas = set(_LAMBDA.findall(self._unit.code))
        return lambdas.union(_KEYWORDS, _OP_DEF_METHODS, self._outline.functions)

    def _check_other(self, start: int, end: int) -> None:
        """Code that we have found cannot declare a member unnoticed, but code that we have not found can."""
        code = self._unit.code
        if odd := _NOT_CPP.search(code, start, end):
            raise self._unit.error(f"this is not C++{odd_character(odd[0])}", odd.start())
        if code.find("this", start, end) >= 0:
            for call in _GIVEN_THIS.finditer(code, start, end):
                if call[1] not in self._callables:
                    raise self._not_found(f"{call[1]} is given the operator", call.start())
        if word := _FIRST_WORD.match(code, start, end):
            if word[1].isupper() and word[1] not in self._callables:
                raise self._unknown_macro(word[1], word.start(1))
            if word[2] and word[1] not in self._callables:
                raise self._not_found(f"{word[1]} may declare members", word.start(1))
        if jump := _JUMP.search(code, start, end):
            self._jump = jump.start()
