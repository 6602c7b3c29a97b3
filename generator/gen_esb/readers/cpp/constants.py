"""Evaluates expressions with the macros, constants and enumerators that their unit declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gen_esb.diagnostics import InputError
from gen_esb.readers.cpp.builtins import CONSTANTS
from gen_esb.readers.cpp.expressions import as_declared, evaluate, tokenize
from gen_esb.readers.cpp.preprocessor import File, Unit
from gen_esb.readers.cpp.values import (
    INT32,
    EmptyTensor,
    EvaluationError,
    Number,
    UnsupportedValueError,
    Value,
    apply_binary,
    as_number,
    to_attr_value,
)
from gen_esb.readers.definition import UnsupportedError
from gen_esb.schema.model import AttrType, AttrValue

_STATEMENT = re.compile(r"[^;]+")
_CONST = re.compile(r"\bconst(?:expr)?\b")
# What lies between the start of a statement and its initialiser, such as `static const std::vector<int> kAxes =`.
_DECLARATOR = re.compile(r"([\w\s:<>*&]{1,200}?)\b(\w{1,200})\s{0,200}(\[\w{0,200}\]\s{0,200})?(?:=|(?=\{))")
# The part of a type that stands before `const`: all of it in `int const`, and some in `unsigned const int`.
_TYPE_BEFORE = re.compile(r"\b((?:(?:signed|unsigned|long)\s+)*)([\w:]+(?:<[\w\s:<>]*>)?\s*)?\Z")
_ENUM = re.compile(r"\benum\b\s*(?:(?:class|struct)\b\s*)?(?:(\w+)\b\s*)?(?::[\w\s:]{0,80})?\{([^{}]*)\}")
_ENUMERATOR = re.compile(r"(\w+)\s*(?:=([^,]*))?")
_QUALIFIERS = ("static", "inline", "extern", "const", "constexpr", "*", "&")


@dataclass(frozen=True, slots=True)
class _Declaration:
    file: File
    start: int  # Of the initialiser, which is empty for an enumerator that counts from zero.
    end: int
    type_name: str = "auto"
    increment: int = 0  # How far an enumerator comes after the last one that has a value.


class Constants:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._values: dict[str, tuple[Value, int]] = {}  # With what each cost.
        self.budget = unit.macros.budget

    def value(self, file: File, start: int, end: int, depth: int = 0) -> Value:
        self.budget.spend(end - start)
        tokens = tokenize(file.source.unmask(file.code[start:end], start))
        return evaluate(self.unit.macros.expand(tokens, file.region_at(start).time), self._look_up, depth)

    def default(self, file: File, start: int, end: int, name: str, attr_type: AttrType) -> AttrValue | None:
        try:
            value = self.value(file, start, end)
            if attr_type is AttrType.TENSOR and (isinstance(value, EmptyTensor) or value == ()):
                return None
            return to_attr_value(value, attr_type)
        except EvaluationError as error:
            kind = UnsupportedError if isinstance(error, UnsupportedValueError) else InputError
            offset = end - len(file.code[start:end].lstrip())
            raise file.source.error(f"cannot evaluate the default of {name}: {error}", offset, kind) from None

    def _look_up(self, name: str, depth: int) -> Value:
        if name in CONSTANTS:
            return CONSTANTS[name]
        if name in self._values:
            self.budget.spend(self._values[name][1])
            return self._values[name][0]
        # Scopes are not tracked, so a name counts only if all its declarations agree.
        parts = name.split("::")
        declarations = self._declarations.get("::".join(parts[-2:])) or self._declarations.get(parts[-1])
        if not declarations:
            raise EvaluationError(f"{name} is not a constant of this file or of a header that was found")
        spent_before = self.budget.spent
        value, *others = [self._declared_value(declaration, depth) for declaration in declarations]
        if any(other != value for other in others):
            raise EvaluationError(f"{name} is declared more than once, with different values")
        self._values[name] = value, self.budget.spent - spent_before
        return value

    def _declared_value(self, declaration: _Declaration, depth: int) -> Value:
        file, start, end = declaration.file, declaration.start, declaration.end
        self.budget.spend(len(declaration.type_name))
        value = self.value(file, start, end, depth) if start < end else Number(0, INT32)
        file.require_certain(start, end)
        if declaration.increment:
            return apply_binary("+", as_number(value), Number(declaration.increment, INT32))
        return as_declared(value, tokenize(declaration.type_name), self._look_up)

    @cached_property
    def _declarations(self) -> dict[str, list[_Declaration]]:
        declarations: dict[str, list[_Declaration]] = {}
        for file in self.unit.files.values():
            for name, declaration in (*_variables(file), *_enumerators(file)):
                declarations.setdefault(name, []).append(declaration)
        return declarations


def _variables(file: File) -> Iterator[tuple[str, _Declaration]]:
    code = file.code
    for statement in _STATEMENT.finditer(code):
        for keyword in _CONST.finditer(code, *statement.span()):
            if declarator := _DECLARATOR.match(code, keyword.end(), statement.end()):
                type_tokens = _type_tokens(code[max(keyword.start() - 80, 0) : keyword.start()], declarator[1])
                if declarator[3] and (type_tokens != ["char"] or "*" in declarator[1]):
                    type_tokens = ["vector", "<", *type_tokens, ">"]
                if type_tokens:
                    yield declarator[2], _Declaration(file, declarator.end(), statement.end(), " ".join(type_tokens))
                    break


def _type_tokens(before_const: str, after_const: str) -> list[str]:
    def tokens(text: str) -> list[str]:
        return [token for token in tokenize(text) if token not in _QUALIFIERS]

    after, before = tokens(after_const), _TYPE_BEFORE.search(before_const)
    return tokens(before[1] if after else before[0]) + after if before else after


def _enumerators(file: File) -> Iterator[tuple[str, _Declaration]]:
    for enum in _ENUM.finditer(file.code):
        start = end = enum.start(2)
        increment = -1
        for enumerator in _ENUMERATOR.finditer(file.code, *enum.span(2)):
            increment += 1
            if enumerator[2]:
                (start, end), increment = enumerator.span(2), 0
            declaration = _Declaration(file, start, end, increment=increment)
            yield enumerator[1], declaration
            yield f"{enum[1]}::{enumerator[1]}", declaration
