"""Finds a rule's faults before any call does, by following the kind of each value through it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple

from gen_esb.diagnostics import InputError
from gen_esb.rules.terms import RuleError, RuleFunction, Term
from gen_esb.schema.model import ELEMENT_TYPES, AttrType, Operator, PortKind

# A kind is one of these words, or a kind in brackets for a list. What cannot be told is "any", which fits everywhere.
_WORDS = {
    "int": "an integer",
    "float": "a real number",
    "bool": "a boolean",
    "text": "text",
    "type": "a data type",
    "tensor": "a tensor",
    "graph": "a subgraph",
    "none": "None",
    "any": "a value",
    "[int]": "a shape",
    "[tensor]": "a list of tensors",
}
_LEAVES = {"integer": "int", "real": "float", "true": "bool", "false": "bool", "unknown": "any"}
_SCALARS = {"Int": "int", "Float": "float", "Bool": "bool", "String": "text", "Type": "type", "Tensor": "tensor"}
_NUMBERS = "int int > int; float float > float"

# The forms of each operation, tried in order. T stands for any one kind.
_FORMS = {
    "+": f"{_NUMBERS}; [T] [T] > [T]",
    "*": f"{_NUMBERS}; [T] int > [T]",
    "- / // %": _NUMBERS,
    "< <= > >=": "float float > bool",
    "==": "float float > bool; [any] [any] > bool; T T > bool",
    "in": "text text > bool; T [T] > bool",
    "[]": "[T] int > T",
    "[:]": "text int int int > text; [T] int int int > [T]",
    "replace": "[T] int T > [T]",
    ".shape": "tensor > [int]",
    ".dtype": "tensor > type",
    ".format": "tensor > text",
    ".value": "tensor > [any]",
    ".has_value": "tensor > bool",
    ".index": "[T] T > int",
    ".upper": "text > text",
    "abs": "int > int; float > float",
    "int floor ceil": "float > int; type > int",
    "float": "float > float",
    "known not": "any > bool",
    "name": "any > text",
    "data_type": "int > type; type > type",
    "bits": "type > int",
    "len": "[any] > int",
    "prod sum min max": "[int] > int; [float] > float",
    "all any": "[any] > bool",
    "enumerate": "[any] > [[any]]",
    "zip": "[[any]] > [[any]]",
    "reversed sorted": "[T] > [T]",
    "range": "[int] > [int]",
    "broadcast": "[[int]] > [int]",
    "same": "[[int]] > [int]; [T] > T",
    "either": "[T] > T",
    "ceil_div axis_of": "int int > int",
    "tensor": "type [int] text [any] > tensor",
    "reduce": "[int] [int] bool > [int]",
    "window": "int int int int int int bool > int",
    "reorder": "[T] text text > [T]",
    "layout": "tensor text > none",
    "doubt assert": "any text > none",
    "run loop": "graph [tensor] > [tensor]",
    "output_count": " > int",
}


class _Form(NamedTuple):
    parameters: list[str]
    result: str


@cache
def _forms() -> dict[str, list[_Form]]:
    return {
        operation: [_Form(left.split(), right) for left, right in (form.split(" > ") for form in forms.split("; "))]
        for operations, forms in _FORMS.items()
        for operation in operations.split()
    }


def describe(kind: str) -> str:
    return _WORDS.get(kind, "a list")


def kind_of_attr(attr_type: AttrType) -> str:
    return f"[{kind_of_attr(ELEMENT_TYPES[attr_type])}]" if attr_type in ELEMENT_TYPES else _SCALARS[attr_type.value]


def _element(kind: str) -> str | None:
    """The kind of the items of what can stand for a list."""
    return kind[1:-1] if kind[0] == "[" else {"tensor": "int", "text": "text", "any": "any", "none": "any"}.get(kind)


def _common(first: str, second: str) -> str | None:
    if first == second or "none" in (first, second):
        return second if first == "none" else first
    if "any" in (first, second):
        return "any"
    if {first, second} <= {"bool", "int", "float"}:
        return "float" if "float" in (first, second) else "int"
    items = _element(first), _element(second)
    common = items[0] and items[1] and _common(items[0], items[1])
    return f"[{common}]" if common else None


def _either(first: str, second: str) -> str:
    return _common(first, second) or "any"


def _fits(kind: str, wanted: str, bound: dict[str, str]) -> bool:
    if wanted[0] == "[":
        return (item := _element(kind)) is not None and _fits(item, wanted[1:-1], bound)
    if wanted == "T":
        common = _common(bound.get("T", kind), kind)
        bound["T"] = common or kind
        return common is not None
    return wanted == "any" or kind in ("any", "none", wanted) or _common(kind, wanted) == wanted


def result_kind(operation: str, kinds: Sequence[str], line: int = 0) -> str:
    results = []
    for parameters, result in _forms()[operation]:
        bound: dict[str, str] = {}
        if all(_fits(kind, wanted, bound) for kind, wanted in zip(kinds, parameters, strict=True)):
            results.append(result.replace("T", bound.get("T", "any")))
    if results:
        return "any" if len(set(results)) > 1 and any("any" in kind for kind in kinds) else results[0]
    accepted = dict.fromkeys(" and ".join(map(describe, form.parameters)) for form in _forms()[operation])
    found = " and ".join(map(describe, kinds))
    raise RuleError(f"'{operation}' takes {', or '.join(accepted)}, not {found}", line)


class Checker:
    """Follows one function, for arguments of given kinds."""

    def __init__(self, variables: Mapping[str, str], callees: Mapping[str, RuleFunction], path: str = "") -> None:
        self.returns: list[tuple[Term, str]] = []
        self._variables = dict(variables)
        self._callees = callees
        self._path = path

    def kind(self, term: Term) -> str:
        operation, operands, line, value = term
        match operation:
            case "name":
                return self._variables.get(str(value), "any")
            case "text" | "type" | "none":
                return operation
            case "set":
                self._assign(operands[0], self.kind(operands[1]))
                return "none"
            case "for" | "each":
                self._assign(operands[0], self._items(operands[1]))
                return f"[{[self.kind(operand) for operand in operands[2:]][-1]}]"
            case "if":
                self._branch(*operands)
                return "none"
            case "star":
                return self._items(operands[0])
        kinds = [self.kind(operand) for operand in operands]
        match operation:
            case "return":
                self.returns.append((operands[0]._replace(line=line), kinds[0]))
            case "call":
                return self._call(self._callees[str(value)], tuple(kinds), line)
            case "list":
                return f"[{reduce(_either, kinds) if kinds else 'none'}]"
            case "choose":
                return _either(kinds[1], kinds[2])
            case "and" | "or" | "message" | "block":
                return "text" if operation == "message" else "bool"
        return _LEAVES.get(operation) or ("none" if operation == "return" else result_kind(operation, kinds, line))

    def _call(self, helper: RuleFunction, kinds: tuple[str, ...], line: int) -> str:
        try:
            return _follow(helper, kinds)[0]
        except InputError as error:
            if helper.location.path == self._path:
                raise
            # The fault is the caller's, not that of a helper that every file shares.
            raise RuleError(
                f"{helper.name}() cannot take {' and '.join(map(describe, kinds))}: {error.cause}", line
            ) from None

    def _items(self, term: Term) -> str:
        kind = self.kind(term)
        return _element(kind) or _fail(f"expected a list, not {describe(kind)}", term)

    def _assign(self, target: Term, kind: str) -> None:
        if target.operation == "name":
            self._variables[str(target.value)] = kind
            return
        item = _element(kind) or _fail(f"{describe(kind)} cannot be unpacked", target)
        for part in target.operands:
            self._assign(*((part.operands[0], f"[{item}]") if part.operation == "star" else (part, item)))

    def _branch(self, condition: Term, first: Term, second: Term) -> None:
        self.kind(condition)
        before = dict(self._variables)
        self.kind(first)
        after, self._variables = self._variables, before
        self.kind(second)
        for name, kind in after.items():
            self._variables[name] = _either(kind, self._variables.get(name, kind))


def _fail(cause: str, term: Term) -> str:
    raise RuleError(cause, term.line)


@cache
def _follow(function: RuleFunction, kinds: tuple[str, ...]) -> tuple[str, list[tuple[Term, str]]]:
    checker = Checker(dict(zip(function.signature.names, kinds, strict=True)), function.callees, function.location.path)
    try:
        checker.kind(function.body)
    except RuleError as error:
        raise error.at(function.location.path) from None
    return reduce(_either, (kind for _, kind in checker.returns), "none"), checker.returns


def parameter_kinds(rule: RuleFunction, operator: Operator) -> tuple[str, ...]:
    signature = rule.signature
    inputs = ["[tensor]" if port.kind is PortKind.DYNAMIC else "tensor" for port in operator.inputs]
    members = {attr.name: kind_of_attr(attr.type) for attr in operator.attrs}
    members |= {subgraph.name: "[graph]" if subgraph.dynamic else "graph" for subgraph in operator.subgraphs}
    count = len(signature.positional)
    rest = ["[tensor]"] * bool(signature.rest)
    return (*(inputs + ["none"] * count)[:count], *rest, *(members.get(name, "any") for name in signature.keywords))


def check_rule(rule: RuleFunction, operator: Operator, *, counts: bool = True) -> None:
    """Raises an InputError at the first fault. Without `counts`, it may give another number of results."""
    returns = _follow(rule, parameter_kinds(rule, operator))[1]
    ports = operator.outputs
    counts = counts and all(port.kind is not PortKind.DYNAMIC for port in ports)
    try:
        if ports and not returns:
            raise RuleError("the rule returns nothing", rule.location.line)
        for result, kind in returns:
            if kind.strip("[]") not in ("tensor", "any", "none"):
                _fail(f"a result is a tensor, as from tensor(dtype, shape), not {describe(kind)}", result)
            listed = result.operation == "list" and all(item.operation != "star" for item in result.operands)
            count = 1 if kind == "tensor" else len(result.operands) if listed and kind == "[tensor]" else None
            if counts and count not in (None, len(ports)):
                _fail(f"{operator.name} has {len(ports)} outputs, but the rule gives {count}", result)
    except RuleError as error:
        raise error.at(rule.location.path) from None
