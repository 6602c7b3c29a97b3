"""Finds each operator's rule: in a `.rules` file beside a prototype, or else among ESGen's own."""

from __future__ import annotations

import ast
import filecmp
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gen_esb.diagnostics import InputError, Location, nearest_hint
from gen_esb.files import read_text
from gen_esb.resources import share_dir
from gen_esb.schema.model import Operator, PortKind
from gen_esb.schema.rules import program, syntax
from gen_esb.schema.rules.terms import FUNCTIONS, MAX_DEPTH, Function, RuleError, Term
from gen_esb.two_cores import both

_DEFINITION = re.compile(r"^(?:(?P<rule>@rule\b(?:\((?P<operators>[^)]*)\))?.*\n)?def (?P<def>\w+)|(\w+) =)", re.M)
_ARITY = re.compile(r"^(\d+\**) -> (\d+):(.*(?:\n .*)*)", re.M)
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
        self._read: dict[_Definition, Term | Function] = {}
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

    def rule_of(self, operator: str) -> Function:
        rule = self._get(self.rules[operator])
        assert isinstance(rule, Function)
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

    def find(self, name: str, line: int) -> Term | Function | None:
        if name not in self._shared:
            return self._common.find(name, line) if self._common else None
        if self._shared[name] in self._reading:
            raise RuleError(f"'{name}' cannot use itself", line)
        if len(self._reading) > MAX_DEPTH // 5:
            raise RuleError(f"helpers may call each other {MAX_DEPTH // 5} deep at most", line)
        return self._get(self._shared[name])

    def names(self) -> Iterable[str]:
        return [*self._shared, *(self._common.names() if self._common else ())]

    def _get(self, definition: _Definition) -> Term | Function:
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


def _by_operator(files: Iterable[RuleFile]) -> dict[str, RuleFile]:
    found: dict[str, RuleFile] = {}
    for file in files:
        for name, definition in file.rules.items():
            if (first := found.setdefault(name, file)) is not file:
                cause = f"{name} already has a rule at {first.path}:{first.rules[name].line}"
                raise InputError(cause, Location(str(file.path), definition.line))
    return found


def _rule_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.[Rr][Uu][Ll][Ee][Ss]") if not path.name.startswith("."))


@cache
def built_in_files() -> list[RuleFile]:
    """ESGen's own. The first holds the helpers that every file can use."""
    common = RuleFile(share_dir() / "ops" / "common.rules")
    return [common, *(RuleFile(path, common) for path in _rule_paths(common.path.parent) if path != common.path)]


@cache
def _built_in() -> dict[str, RuleFile]:
    return _by_operator(built_in_files())


@cache
def _arities() -> dict[tuple[str, str], int]:
    """The fewest outputs, by name and by inputs."""
    lines = _ARITY.findall(read_text(share_dir() / "ops" / "arities.txt"))
    return {(name, inputs): int(outputs) for inputs, outputs, names in lines for name in names.split()}


def is_canns(operator: Operator) -> bool:
    """Whether it has the ports of CANN's operator of its name, as far as releases agree on them."""
    kinds = [port.kind for port in operator.inputs]
    inputs = f"{kinds.count(PortKind.REQUIRED)}{'*' * kinds.count(PortKind.DYNAMIC)}"
    fewest = _arities().get((operator.name, inputs))
    return fewest is not None and len(operator.outputs) >= fewest


_encoded = cache(program.encode)


def misfit(rule: Function, operator: Operator) -> str:
    """Why the rule's parameters do not fit the prototype; empty if they do."""
    signature = rule.signature
    for name in signature.positional[len(operator.inputs) :]:
        if name not in signature.defaults:
            return f"{operator.name} has {len(operator.inputs)} inputs, so none for '{name}'; attributes follow a '*'"
    members = {attr.name for attr in operator.attrs} | {subgraph.name for subgraph in operator.subgraphs}
    for name in signature.keywords:
        if name not in members and name not in signature.defaults:
            return f"{operator.name} has no attribute '{name}'{nearest_hint(name, members)}"
    return ""


class Rules:
    """The rules for operators whose prototypes lie in `folders`."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        common = built_in_files()[0]
        own = {folder.resolve(): folder for folder in folders}
        paths = [path for folder in sorted(own.values()) for path in _rule_paths(folder)]
        self._files = [RuleFile(path, common) for path in paths if not _is_built_in(path)]
        for file in self._files:
            file.read_all()
        self._own = _by_operator(self._files)

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self._files]

    def rule_of(self, operator: Operator) -> Function | None:
        if operator.name in self._own:
            from gen_esb.schema.rules.kinds import check_rule  # ESGen's own rules are checked by its tests.

            rule = self._own[operator.name].rule_of(operator.name)
            if cause := misfit(rule, operator):
                raise InputError(cause, rule.location)
            check_rule(rule, operator)
            return rule
        if (file := _built_in().get(operator.name)) and is_canns(operator):
            rule = file.rule_of(operator.name)
            return None if misfit(rule, operator) else rule
        return None

    def encoded(self, operators: Iterable[Operator]) -> dict[str, str]:
        """The value of `Operator.rule`, for each that has one."""
        return {operator.name: _encoded(rule) for operator in operators if (rule := self.rule_of(operator))}

    def check_names(self, known: Collection[str]) -> None:
        """Refuses a rule for an operator that is not `known`, unless a file beside it mentions that name."""
        for name, file in self._own.items():
            if name not in known and not any(re.search(rf"\b{name}\b".encode(), data) for data in _beside(file.path)):
                cause = f"there is no operator {name}{nearest_hint(name, known)}"
                raise InputError(cause, Location(str(file.path), file.rules[name].line))


def _is_built_in(path: Path) -> bool:
    """Also true of a copy, as a checkout's `ops/` is to an installed ESGen."""
    original = share_dir() / "ops" / path.name
    return original.is_file() and filecmp.cmp(path, original)


def _beside(path: Path) -> Iterator[bytes]:
    suffixes = (".h", ".hh", ".hpp", ".cc", ".cpp", ".cxx", ".json")
    return (other.read_bytes() for other in path.parent.iterdir() if other.suffix in suffixes and other.is_file())


def with_rules(operators: Mapping[str, Operator], known: Collection[str]) -> tuple[dict[str, Operator], list[Path]]:
    """The operators with their rules, and the `.rules` files beside them."""
    rules = Rules(_folders(operators.values()))
    rules.check_names(known)
    listed, half = list(operators.values()), len(operators) // 2
    first, second = both(
        lambda: rules.encoded(listed[:half]), lambda: rules.encoded(listed[half:]), worthwhile=half >= 400
    )
    attached = {name: replace(operators[name], rule=rule) for name, rule in (first | second).items()}
    return {**operators, **attached}, rules.paths


def rule_of(operator: Operator) -> Function | None:
    """The source of `operator.rule`."""
    return Rules(_folders([operator])).rule_of(operator)


def _folders(operators: Iterable[Operator]) -> set[Path]:
    return {Path(path).parent for path in {operator.location.path for operator in operators if operator.location}}
