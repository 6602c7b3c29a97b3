"""Turns a rule into one expression for the type and one for the shape of each output, to translate them elsewhere."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gen_esb.rules.terms import NONE, RuleError, RuleFunction, Term, integer
from gen_esb.schema.model import Operator

_MAX_PATHS = 256

_Variables = Mapping[str, Term]


class InlinedCall(NamedTuple):
    """The names in these terms are the prototype's inputs and attributes."""

    dtype: Term
    shape: Term


def results_of(rule: RuleFunction, operator: Operator) -> list[InlinedCall]:
    """The rule's checks are left out. What a loop computes becomes a "for" term."""
    signature = rule.signature
    inputs = [Term("name", value=port.name) for port in operator.inputs]
    attrs = {attr.name: Term("name", value=attr.name) for attr in operator.attrs}
    arguments = signature.defaults | dict(zip(signature.positional, inputs, strict=False))
    arguments |= {name: attrs[name] for name in signature.keywords if name in attrs}
    arguments[signature.rest] = Term("list", tuple(inputs[len(signature.positional) :]))
    return _results(_Inliner().run(rule, rule.body.operands, arguments))


def _results(term: Term) -> list[InlinedCall]:
    match term.operation, term.operands:
        case "list", items:
            return [result for item in items for result in _results(item)]
        case "choose", (condition, first, second):
            pairs = zip(_results(first), _results(second), strict=False)
            return [InlinedCall(*map(_choice, [condition] * 2, *pair)) for pair in pairs]
    return [InlinedCall(*(_simplified(Term(part, (term,), term.line)) for part in (".dtype", ".shape")))]


def _choice(condition: Term, first: Term, second: Term) -> Term:
    return first if first == second else Term("choose", (condition, first, second), condition.line)


def _simplified(term: Term) -> Term:
    match term.operation, term.operands:
        case ".dtype" | ".shape", (Term("tensor", parts),):
            return parts[term.operation == ".shape"]
        case ".shape", (tensor,):
            return tensor
        case "same", (Term("list", (first, *_)),):
            return first
        case "[]", (Term("list", items), Term("integer", value=int(index))) if _is_flat(items):
            return items[index] if -len(items) <= index < len(items) else term
        case "list", items:
            spread = [item.operands[0].operands if _spreads_list(item) else (item,) for item in items]
            return term._replace(operands=tuple(item for part in spread for item in part))
    return term


def _is_flat(items: Sequence[Term]) -> bool:
    return all(item.operation != "star" for item in items)


def _spreads_list(item: Term) -> bool:
    return item.operation == "star" and item.operands[0].operation == "list"


class _Inliner:
    def __init__(self) -> None:
        self._paths = 0

    def run(self, function: RuleFunction, statements: Sequence[Term], given: _Variables) -> Term:
        variables = dict(given)
        for position, statement in enumerate(statements):
            match statement.operation, statement.operands:
                case "return", (value,):
                    return self._expression(function, value, variables)
                case "set", (target, value):
                    variables |= _bound(target, self._expression(function, value, variables))
                case "for", _:
                    variables |= dict.fromkeys(_assigned(statement), Term("for", (), statement.line))
                case "if", (condition, *branches):
                    self._paths += 1
                    if self._paths > _MAX_PATHS:
                        raise RuleError(f"the rule has more than {_MAX_PATHS} paths", statement.line)
                    rest = statements[position + 1 :]
                    results = [self.run(function, [*branch.operands, *rest], variables) for branch in branches]
                    return _choice(self._expression(function, condition, variables), *results)
        return NONE

    def _expression(self, function: RuleFunction, term: Term, variables: _Variables) -> Term:
        if term.operation == "name":
            return variables.get(str(term.value), term)
        operands = tuple(self._expression(function, operand, variables) for operand in term.operands)
        if term.operation != "call":
            return _simplified(term._replace(operands=operands))
        callee = function.callees[str(term.value)]
        return self.run(callee, callee.body.operands, dict(zip(callee.signature.names, operands, strict=True)))


def _bound(target: Term, value: Term) -> dict[str, Term]:
    if target.operation == "name":
        return {str(target.value): value}
    bound: dict[str, Term] = {}
    count, after_star = len(target.operands), False
    for index, part in enumerate(target.operands):
        if part.operation == "star":
            stop = integer(index + 1 - count) if index + 1 < count else NONE
            bound |= _bound(part.operands[0], Term("[:]", (value, integer(index), stop, NONE), target.line))
            after_star = True
        else:
            position = integer(index - count if after_star else index)
            bound |= _bound(part, _simplified(Term("[]", (value, position), target.line)))
    return bound


def _assigned(term: Term) -> list[str]:
    own = list(_bound(term.operands[0], NONE)) if term.operation in ("set", "for") else []
    return own + [name for operand in term.operands for name in _assigned(operand)]
