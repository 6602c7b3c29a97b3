"""Finds each operator's rule: in a `.rules` file of the user's, or else among ESGen's own."""

from __future__ import annotations

import filecmp
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from os.path import commonpath
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gen_esb.diagnostics import InputError, Location, nearest_hint
from gen_esb.resources import share_dir
from gen_esb.rules.declarations import built_in_declarations, input_signature
from gen_esb.schema.model import Operator, PortKind

# The compiler is imported where it is needed: with a wheel and no rules of their own, users never do need it.
if TYPE_CHECKING:
    from gen_esb.rules.files import RuleFile
    from gen_esb.rules.terms import RuleFunction

_PORTS = re.compile(r"(\d+\**) -> (\d+)")
_Ports = list[tuple[str, int]]  # Each signature of inputs that a release has, with the fewest outputs.


class _Compiled(NamedTuple):
    """A rule, with the parameters that have no default."""

    inputs: list[str]
    members: list[str]
    program: str

    def misfit(self, operator: Operator) -> str:
        for name in self.inputs[len(operator.inputs) :]:
            return f"{operator.name} has {len(operator.inputs)} inputs, so none for '{name}'; attributes follow a '*'"
        members = {attr.name for attr in operator.attrs} | {subgraph.name for subgraph in operator.subgraphs}
        for name in self.members:
            if name not in members:
                return f"{operator.name} has no attribute '{name}'{nearest_hint(name, members)}"
        return ""


@cache
def _compile(rule: RuleFunction) -> _Compiled:
    from gen_esb.rules.program import encode

    positional, _, keywords, defaults = rule.signature
    inputs, members = ([name for name in names if name not in defaults] for names in (positional, keywords))
    return _Compiled(inputs, members, encode(rule))


def misfit(rule: RuleFunction, operator: Operator) -> str:
    """Why the rule's parameters do not fit the prototype; empty if they do."""
    return _compile(rule).misfit(operator)


def _rule_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.[Rr][Uu][Ll][Ee][Ss]") if not path.name.startswith("."))


@cache
def built_in_files() -> list[RuleFile]:
    """ESGen's own. The first holds the helpers that every file can use."""
    from gen_esb.rules.files import RuleFile

    common = RuleFile(share_dir() / "ops" / "common.rules")
    return [common, *(RuleFile(path, common) for path in _rule_paths(common.path.parent) if path != common.path)]


@cache
def _built_in() -> dict[str, RuleFile]:
    from gen_esb.rules.files import by_operator

    return by_operator(built_in_files())


def precompile(path: str) -> None:
    """Writes ESGen's own rules as the wheel holds them."""
    rules = {name: (_compile(file.rule_of(name)), cann_ports(name)) for name, file in _built_in().items()}
    Path(path).write_text(json.dumps(rules))


@cache
def _precompiled() -> dict[str, tuple[_Compiled, _Ports]] | None:
    path = share_dir() / "ready" / "rules.json"
    if not path.exists():
        return None
    return {name: (_Compiled(*rule), ports) for name, (rule, ports) in json.loads(path.read_bytes()).items()}


def _built_in_program(operator: Operator) -> str:
    """Empty if ESGen has no rule that fits."""
    precompiled = _precompiled()
    if operator.name not in (precompiled or _built_in()):
        return ""
    if precompiled:
        rule, ports = precompiled[operator.name]
    else:
        rule, ports = _compile(_built_in()[operator.name].rule_of(operator.name)), cann_ports(operator.name)
    return rule.program if has_ports(operator, ports) and not rule.misfit(operator) else ""


def cann_ports(name: str) -> _Ports:
    """The ports of CANN's operator, from its declaration and from a comment such as `@rule  # 2* -> 1`.

    The comment is for an operator that ESGen does not declare, or that another release declares differently.
    """
    heading = _built_in()[name].rules[name].source.partition("\ndef ")[0]
    ports = [(inputs, int(outputs)) for inputs, outputs in _PORTS.findall(heading)]
    declared = built_in_declarations().get(name)
    return [*ports, (declared.inputs, declared.output_count)] if declared else ports


def has_ports(operator: Operator, ports: _Ports) -> bool:
    kinds = [port.kind for port in operator.inputs]
    signature = input_signature(kinds.count(PortKind.REQUIRED), kinds.count(PortKind.DYNAMIC))
    return any(signature == inputs and len(operator.outputs) >= fewest for inputs, fewest in ports)


class _UsersRules:
    """The rules in some `.rules` files of the user's."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = sorted({path.resolve(): path for path in paths if not _is_built_in(path)}.values())
        self._files: dict[str, list[RuleFile]] = {}  # By operator.
        for path in self.paths:
            from gen_esb.rules.files import RuleFile

            file = RuleFile(path, built_in_files()[0])
            file.read_all()
            for name in file.rules:
                self._files.setdefault(name, []).append(file)

    def rule_of(self, operator: Operator) -> RuleFunction | None:
        """Where versions of an operator each have a rule, the one nearest to its prototype counts."""
        if operator.name not in self._files:
            return None
        from gen_esb.rules.kinds import check_rule  # ESGen's own rules are checked by its tests.

        prototype = Path(operator.location.path if operator.location else "").absolute()

        def distance(file: RuleFile) -> tuple[int, bool]:
            folder = file.path.absolute().parent
            return -len(commonpath([folder, prototype])), folder != prototype.parent

        first, *others = sorted(self._files[operator.name], key=distance)
        if others and distance(others[0]) == distance(first):
            cause = f"{operator.name} already has a rule at {first.path}:{first.rules[operator.name].line}"
            raise InputError(cause, Location(str(others[0].path), others[0].rules[operator.name].line))
        rule = first.rule_of(operator.name)
        if cause := misfit(rule, operator):
            raise InputError(cause, rule.location)
        check_rule(rule, operator)
        return rule

    def unused(self, known: Collection[str], listed: Collection[Path]) -> Iterator[InputError]:
        """The rules for operators that are not `known`.

        A file that was not `listed` in a folder lies beside a named prototype, and may serve other prototypes there.
        """
        for name, files in self._files.items():
            for file in files if name not in known else ():
                neighbours = () if file.path in listed else _beside(file.path)
                if not any(re.search(rf"\b{name}\b".encode(), data) for data in neighbours):
                    cause = f"this rule is not used: there is no operator {name}{nearest_hint(name, known)}"
                    yield InputError(cause, Location(str(file.path), file.rules[name].line))


def _is_built_in(path: Path) -> bool:
    """Also true of a copy, as a checkout's `ops/` is to an installed ESGen."""
    original = share_dir() / "ops" / path.name
    return original.is_file() and filecmp.cmp(path, original)


def _beside(path: Path) -> Iterator[bytes]:
    suffixes = (".h", ".hh", ".hpp", ".cc", ".cpp", ".cxx", ".json")
    return (other.read_bytes() for other in path.parent.iterdir() if other.suffix in suffixes and other.is_file())


def with_rules(
    operators: Mapping[str, Operator], known: Collection[str], listed: Collection[Path]
) -> tuple[dict[str, Operator], list[Path], list[InputError]]:
    """The operators with their rules, the user's `.rules` files, and the rules in those that serve no operator.

    Those files are the `listed` ones, and any beside a prototype.
    """
    folders = {Path(source).parent for source in {op.location.path for op in operators.values() if op.location}}
    users = _UsersRules([*(path for folder in sorted(folders) for path in _rule_paths(folder)), *listed])

    def ruled(operator: Operator) -> Operator:
        if rule := users.rule_of(operator):
            return replace(operator, rule=_compile(rule).program, rule_file=rule.location.path)
        program = _built_in_program(operator)
        return replace(operator, rule=program) if program else operator

    return {name: ruled(op) for name, op in operators.items()}, users.paths, list(users.unused(known, listed))


def rule_of(operator: Operator) -> RuleFunction | None:
    """The source of `operator.rule`."""
    if operator.rule_file:
        return _UsersRules([Path(operator.rule_file)]).rule_of(operator)
    return _built_in()[operator.name].rule_of(operator.name) if _built_in_program(operator) else None
