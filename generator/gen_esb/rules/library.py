"""Finds each operator's rule: in a `.rules` file beside a prototype, or else among ESGen's own."""

from __future__ import annotations

import filecmp
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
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


class _OwnRules:
    """The `.rules` files in the folders of some operators' prototypes."""

    def __init__(self, operators: Iterable[Operator]) -> None:
        sources = {operator.location.path for operator in operators if operator.location}
        folders = {folder.resolve(): folder for folder in {Path(source).parent for source in sources}}
        paths = (path for folder in sorted(folders.values()) for path in _rule_paths(folder))
        self.paths = [path for path in paths if not _is_built_in(path)]
        self._files: dict[str, RuleFile] = {}
        if self.paths:
            from gen_esb.rules.files import RuleFile, by_operator

            files = [RuleFile(path, built_in_files()[0]) for path in self.paths]
            for file in files:
                file.read_all()
            self._files = by_operator(files)

    def rule_of(self, operator: Operator) -> RuleFunction | None:
        if operator.name not in self._files:
            return None
        from gen_esb.rules.kinds import check_rule  # ESGen's own rules are checked by its tests.

        rule = self._files[operator.name].rule_of(operator.name)
        if cause := misfit(rule, operator):
            raise InputError(cause, rule.location)
        check_rule(rule, operator)
        return rule

    def check_names(self, known: Collection[str]) -> None:
        """Refuses a rule for an operator that is not `known`, unless a file beside it mentions that name."""
        for name, file in self._files.items():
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
    own = _OwnRules(operators.values())
    own.check_names(known)

    def ruled(operator: Operator) -> Operator:
        program = _compile(rule).program if (rule := own.rule_of(operator)) else _built_in_program(operator)
        return replace(operator, rule=program) if program else operator

    return {name: ruled(operator) for name, operator in operators.items()}, own.paths


def rule_of(operator: Operator) -> RuleFunction | None:
    """The source of `operator.rule`."""
    if own := _OwnRules([operator]).rule_of(operator):
        return own
    return _built_in()[operator.name].rule_of(operator.name) if _built_in_program(operator) else None
