"""A `.rules` file: its rules by operator, and the helpers and constants that they share."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_text
from gen_esb.rules import syntax
from gen_esb.rules.terms import FUNCTIONS, MAX_DEPTH, RuleError, RuleFunction, Term

_DEFINITION = re.compile(r"^(?:(?P<rule>@rule\b(?:\((?P<operators>[^)]*)\))?.*\n)?def (?P<def>\w+)|(\w+) *=)", re.M)
_WORD = re.compile(r"#.*|(\w+)")


class _Definition(NamedTuple):
    name: str
    line: int
    source: str


class RuleFile:
    """Definitions are parsed when they are first needed: a run for one operator must not pay for hundreds."""

    def __init__(self, path: Path, common: RuleFile | None = None) -> None:
        self.path = path
        self.rules: dict[str, _Definition] = {}  # By operator.
        self._shared: dict[str, _Definition] = {}  # Helpers and constants, by name.
        self._common = common
        self._read: dict[_Definition, Term | RuleFunction] = {}
        self._reading: list[_Definition] = []
        self._text = read_text(path)

        starts = list(_DEFINITION.finditer(self._text))
        line, counted = 1, 0
        for start, end in zip(starts, [*(start.start() for start in starts[1:]), len(self._text)], strict=False):
            line, counted = line + self._text.count("\n", counted, start.start()), start.start()
            definition = _Definition(start["def"] or start[4], line, self._text[counted:end])
            names = filter(None, _WORD.findall(start["operators"] or definition.name))
            table = self.rules if start["rule"] else self._shared
            for name in names:
                if name in table:
                    raise self._error(f"{name} is already defined at line {table[name].line}", line)
                table[name] = definition

    def rule_of(self, operator: str) -> RuleFunction:
        rule = self._get(self.rules[operator])
        assert isinstance(rule, RuleFunction)
        return rule

    def read_all(self) -> None:
        """Finds the faults of definitions that no operator uses, and of what stands between definitions."""
        starts = {definition.line for definition in (*self.rules.values(), *self._shared.values())}
        try:
            for node in syntax.parse(self._text):
                first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                if first not in starts and not isinstance(getattr(node, "value", None), ast.Constant):
                    raise RuleError("expected '@rule' right above a 'def', a helper's 'def', or 'NAME = ...'", first)
        except RuleError as error:
            raise error.at(str(self.path)) from None
        for definition in (*self._shared.values(), *self.rules.values()):
            self._get(definition)
        for name in self._shared.keys() & FUNCTIONS.keys():
            raise self._error(f"'{name}' is a function of the language", self._shared[name].line)

    def find(self, name: str, line: int) -> Term | RuleFunction | None:
        if name not in self._shared:
            return self._common.find(name, line) if self._common else None
        if self._shared[name] in self._reading:
            raise RuleError(f"'{name}' cannot use itself", line)
        if len(self._reading) > MAX_DEPTH // 5:
            raise RuleError(f"helpers may call each other {MAX_DEPTH // 5} deep at most", line)
        return self._get(self._shared[name])

    def names(self) -> Iterable[str]:
        return [*self._shared, *(self._common.names() if self._common else ())]

    def _get(self, definition: _Definition) -> Term | RuleFunction:
        if definition not in self._read:
            self._reading.append(definition)
            try:
                match syntax.parse(definition.source, definition.line):
                    case [ast.FunctionDef() as node, *_]:
                        self._read[definition] = syntax.read_function(node, str(self.path), self)
                    case [ast.Assign(targets=[ast.Name()], value=value), *_]:
                        self._read[definition] = syntax.read_constant(value, self)
                    case _:
                        raise RuleError("expected 'NAME = ...'", definition.line)
            except RuleError as error:
                raise error.at(str(self.path)) from None
            finally:
                self._reading.pop()
        return self._read[definition]

    def _error(self, cause: str, line: int) -> InputError:
        return InputError(cause, Location(str(self.path), line))


def by_operator(files: Iterable[RuleFile]) -> dict[str, RuleFile]:
    """Refuses a second rule for one operator."""
    found: dict[str, RuleFile] = {}
    for file in files:
        for name, definition in file.rules.items():
            if (first := found.setdefault(name, file)) is not file:
                cause = f"{name} already has a rule at {first.path}:{first.rules[name].line}"
                raise InputError(cause, Location(str(file.path), definition.line))
    return found
