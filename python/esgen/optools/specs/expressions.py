"""A spec's expressions, such as `x[:-1] + [w[1] / $n]`, in the rule language."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from esgen.graph.errors import GraphError
from esgen.graph.rules import evaluate_program
from esgen.optools.specs.field import Field
from esgen.optools.specs.shapes import Range
from gen_esb.diagnostics import Location
from gen_esb.rules import kinds, program, syntax
from gen_esb.rules.terms import RuleError, RuleFunction, Signature, Term, integer

MAX_LENGTH = 1000
INT, BOOL, SHAPE, SHAPES = "int", "bool", "[int]", "[[int]]"  # The kinds that specs have.

_DOLLAR = "\N{GREEK SMALL LETTER SIGMA}"  # Python's parser takes this in a name, and expressions are ASCII.

# A name's kind and value. A shape of unknown rank is None.
LookUp = Callable[[str], tuple[str, Any]]


class _NoHelpers:
    def find(self, name: str, line: int) -> None:
        return None

    def names(self) -> Iterable[str]:
        return ()


def parse_field(field: Field) -> Term:
    """Reads an expression, or a YAML list of them for one dimension each."""
    if field.is_list:
        return Term(
            "list", tuple(parse_field(item) if item.is_text else integer(item.integer()) for item in field.items())
        )
    if not field.is_text:
        field.fail("expected a shape, such as [8, 16], or a rule, such as x[:-1]")
    try:
        return _parse(field.text())
    except RuleError as error:
        field.fail(str(error).replace(_DOLLAR, "$"))


@lru_cache(maxsize=1024)
def _parse(text: str) -> Term:
    if len(text) > MAX_LENGTH:
        raise RuleError(f"a rule may have {MAX_LENGTH} characters at most")
    if not text.isascii() or "#" in text:
        raise RuleError(f"the rule '{text}' has a character that rules do not use")
    try:
        [statement] = syntax.parse(" ".join(text.split()).replace("$", _DOLLAR))
        expression = statement.value if isinstance(statement, ast.Expr) else None
    except (RuleError, ValueError):
        expression = None
    if expression is None:
        raise RuleError(f"cannot parse the rule '{text}'")
    names = [node for node in ast.walk(expression) if isinstance(node, ast.Name)]
    for node in names:
        node.id = node.id.replace(_DOLLAR, "$")
    return syntax.Reader(_NoHelpers(), {node.id for node in names} - {"true", "false"}).expression(expression)


def names_in(term: Term) -> list[str]:
    """Each once, in the order of reading."""
    if term.operation == "each":
        raise RuleError("a spec cannot hold a 'for'; a .rules file can")
    inner = [name for operand in term.operands for name in names_in(operand)]
    return [str(term.value)] if term.operation == "name" else list(dict.fromkeys(inner))


def kind_of(term: Term, names: Mapping[str, str]) -> str:
    """Raises RuleError if the operations do not take these kinds."""
    kind = kinds.Checker(names, {}).kind(term)
    if term.operation == "list" and kind not in (SHAPE, "[none]"):
        found = " and ".join(kinds.describe(kind_of(item, names)) for item in term.operands)
        raise RuleError(f"a shape is a list of integers, not of {found}; join shapes with +")
    return SHAPE if kind == "[none]" else kind


def evaluate(term: Term, look_up: LookUp) -> tuple[str, Any]:
    """The kind and the value. Only the names in the branches that are taken are looked up."""
    if term.operation == "name":
        return look_up(str(term.value))
    term = _taken(term, look_up)
    arguments = {name: look_up(name) for name in names_in(term)}
    kind, text = _compile(term, tuple((name, kind) for name, (kind, _) in arguments.items()))
    values = [value for _, value in arguments.values()]
    try:
        result = evaluate_program(text, values)
    except GraphError as error:
        raise RuleError(str(error)) from None
    if ... not in _leaves(result):
        return kind, result
    given = _leaves(tuple(values))
    if None in given:
        raise RuleError("a rule cannot compute with a shape of unknown rank")
    if any(isinstance(size, Range) for size in given):
        raise RuleError("a rule cannot compute with a dynamic dimension; give the result's own range")
    raise RuleError("the result does not fit in 64 bits")


def _taken(term: Term, look_up: LookUp) -> Term:
    if term.operation != "choose":
        return term._replace(operands=tuple(_taken(operand, look_up) for operand in term.operands))
    kind, holds = evaluate(term.operands[0], look_up)
    if kind != BOOL:
        raise RuleError(f"the condition of 'if' must be a boolean, not {kinds.describe(kind)}")
    return _taken(term.operands[1 if holds else 2], look_up)


@lru_cache(maxsize=1024)
def _compile(term: Term, parameters: tuple[tuple[str, str], ...]) -> tuple[str, str]:
    names = tuple(name for name, _ in parameters)
    function = RuleFunction("", Location(""), Signature(names), Term("block", (Term("return", (term,)),)), {}, names)
    return kind_of(term, dict(parameters)), program.encode(function)


def _leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, tuple) else [value]
