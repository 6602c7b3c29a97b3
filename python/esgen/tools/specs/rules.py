"""Shape rules such as `x[:-1] + [w[1] / 16]`: Python's syntax, parsed into a few known operations and never run."""

from __future__ import annotations

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache, reduce
from itertools import zip_longest
from typing import Any, NamedTuple

from esgen.tools.specs.field import Field

MAX_RULE_LENGTH = 1000
MAX_RULE_DEPTH = 50
_END = 2**31 - 1  # Stands for the missing end of a slice.
_DOLLAR = "\N{GREEK SMALL LETTER SIGMA}"  # Python's parser takes this in a name, and rules are ASCII.


class RuleError(Exception):
    """A rule is wrong. Its reader adds the place."""


@dataclass(frozen=True, slots=True)
class Range:
    """A dynamic dimension. A `high` of -1 means no upper bound."""

    low: int
    high: int


Dim = int | Range
Shape = tuple[Dim, ...]
Value = bool | Dim | Shape | tuple[Shape | None, ...] | None  # None is a shape of unknown rank.


class Kind(Enum):
    INT = "an integer"
    BOOL = "a boolean"
    SHAPE = "a shape"
    TENSORS = "a list of tensors"


@dataclass(frozen=True, slots=True)
class Call:
    operation: str
    operands: tuple[Rule, ...]


Rule = Call | str | int  # A str is a name; an int may be a bool.


def parse_field(field: Field) -> Rule:
    """Reads a rule, or a YAML list of rules for one dimension each."""
    if field.is_list:
        return Call("list", tuple(parse_field(item) if item.is_text else item.integer() for item in field.items()))
    if not field.is_text:
        field.fail("expected a shape, such as [8, 16], or a rule, such as x[:-1]")
    try:
        return parse(field.text())
    except RuleError as error:
        field.fail(str(error))


@lru_cache(maxsize=1024)
def parse(text: str) -> Rule:
    if len(text) > MAX_RULE_LENGTH:
        raise RuleError(f"a rule may have {MAX_RULE_LENGTH} characters at most")
    if not text.isascii() or "#" in text:
        raise RuleError(f"the rule '{text}' has a character that rules do not use")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(" ".join(text.split()).replace("$", _DOLLAR), mode="eval")
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise RuleError(f"cannot parse the rule '{text}'") from None
    return _from_syntax(tree.body, 0)


_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"}
_FUNCTIONS = ("broadcast", "ceil_div", "len", "max", "min", "prod", "reduce")


def _from_syntax(node: ast.expr, depth: int) -> Rule:
    if depth > MAX_RULE_DEPTH:
        raise RuleError(f"a rule may be nested {MAX_RULE_DEPTH} deep at most")

    def call(operation: str, *operands: ast.expr) -> Call:
        return Call(operation, tuple(_from_syntax(operand, depth + 1) for operand in operands))

    match node:
        case ast.Constant(value=int(number)) if number < 2**63:
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number))) if number < 2**63:
            return -number
        case ast.UnaryOp(op=ast.USub()):
            return call("-", ast.Constant(0), node.operand)
        case ast.Name(id=name):
            return {"true": True, "false": False}.get(name, name.replace(_DOLLAR, "$"))
        case ast.List() | ast.Tuple():
            return call("list", *node.elts)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            return call(_OPERATORS[type(node.op)], node.left, node.right)
        case ast.IfExp():
            return call("if", node.test, node.body, node.orelse)
        case ast.Subscript(slice=ast.Slice(lower=start, upper=stop, step=None)):
            return call("slice", node.value, start or ast.Constant(0), stop or ast.Constant(_END))
        case ast.Subscript():
            return call("index", node.value, node.slice)
        case ast.Call(func=ast.Name(id="broadcast"), keywords=[]) if 2 < len(node.args) < MAX_RULE_DEPTH:
            shapes = call("broadcast", *node.args).operands
            return reduce(lambda left, right: Call("broadcast", (left, right)), shapes)
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            return call(name, *node.args)
    text = re.sub(_DOLLAR, "$", ast.unparse(node))
    raise RuleError(f"a rule cannot contain '{text}'; it has + - * / //, [...], if-else and {', '.join(_FUNCTIONS)}")


def _divide_exactly(dividend: int, divisor: int) -> int:
    if dividend % divisor:
        raise RuleError(f"{dividend} is not a multiple of {divisor}; to round, use // or ceil_div")
    return dividend // divisor


def _index(items: Sequence[Value], index: int) -> Value:
    if not -len(items) <= index < len(items):
        raise RuleError(f"index {index} is out of range for a length of {len(items)}")
    return items[index]


def _broadcast(left: Shape, right: Shape) -> Shape:
    dims: list[Dim] = []
    for a, b in zip_longest(reversed(left), reversed(right), fillvalue=1):
        if a == b or 1 in (a, b):
            dims.append(a if b == 1 else b)
        elif isinstance(a, Range) != isinstance(b, Range):
            dims.append(b if isinstance(a, Range) else a)
        else:
            raise RuleError(f"cannot broadcast {format_shape(left)} with {format_shape(right)}")
    return tuple(reversed(dims))


def _reduce(shape: Shape, axes: Shape, keep: bool) -> Shape:
    reduced = {_index(range(len(shape)), _fixed(axis)) for axis in axes} or set(range(len(shape)))
    return tuple(1 if axis in reduced else dim for axis, dim in enumerate(shape) if keep or axis not in reduced)


def _fixed(dim: Dim) -> int:
    if isinstance(dim, Range):
        raise RuleError("a rule cannot compute with a dynamic dimension; give the result's own range")
    return dim


class Operation(NamedTuple):
    name: str  # What a translation into another language looks up.
    result: Kind
    apply: Callable[..., Any]


_INT, _BOOL, _SHAPE, _TENSORS = Kind
_OPERATIONS: dict[tuple[str, tuple[Kind, ...]], Operation] = {
    ("+", (_INT, _INT)): Operation("add", _INT, operator.add),
    ("-", (_INT, _INT)): Operation("subtract", _INT, operator.sub),
    ("*", (_INT, _INT)): Operation("multiply", _INT, operator.mul),
    ("/", (_INT, _INT)): Operation("exact_div", _INT, _divide_exactly),
    ("//", (_INT, _INT)): Operation("floor_div", _INT, operator.floordiv),
    ("ceil_div", (_INT, _INT)): Operation("ceil_div", _INT, lambda a, b: -(-a // b)),
    ("min", (_INT, _INT)): Operation("min", _INT, min),
    ("max", (_INT, _INT)): Operation("max", _INT, max),
    ("len", (_SHAPE,)): Operation("len", _INT, len),
    ("len", (_TENSORS,)): Operation("len", _INT, len),
    ("prod", (_SHAPE,)): Operation("prod", _INT, lambda shape: math.prod(map(_fixed, shape))),
    ("index", (_SHAPE, _INT)): Operation("dim", _INT, _index),
    ("index", (_TENSORS, _INT)): Operation("member", _SHAPE, _index),
    ("slice", (_SHAPE, _INT, _INT)): Operation("slice", _SHAPE, lambda shape, start, stop: shape[start:stop]),
    ("+", (_SHAPE, _SHAPE)): Operation("concat", _SHAPE, operator.add),
    ("broadcast", (_SHAPE, _SHAPE)): Operation("broadcast", _SHAPE, _broadcast),
    ("reduce", (_SHAPE, _SHAPE, _BOOL)): Operation("reduce", _SHAPE, _reduce),
    ("if", (_BOOL, _INT, _INT)): Operation("choose_int", _INT, lambda test, a, b: a if test else b),
    ("if", (_BOOL, _SHAPE, _SHAPE)): Operation("choose_shape", _SHAPE, lambda test, a, b: a if test else b),
}


def find_operation(call: Call, kinds: tuple[Kind, ...]) -> Operation:
    if call.operation == "list" and all(kind is _INT for kind in kinds):
        return Operation("list", _SHAPE, lambda *dims: dims)
    if operation := _OPERATIONS.get((call.operation, kinds)):
        return operation
    found = " and ".join(kind.value for kind in kinds) or "nothing"
    if call.operation == "list":
        raise RuleError(f"a shape is a list of integers, not of {found}; join shapes with +")
    accepted = (" and ".join(kind.value for kind in key[1]) for key in _OPERATIONS if key[0] == call.operation)
    raise RuleError(f"'{call.operation}' takes {', or '.join(accepted)}, not {found}")


def evaluate(rule: Rule, look_up: Callable[[str], tuple[Kind, Value]]) -> tuple[Kind, Any]:
    if isinstance(rule, str):
        return look_up(rule)
    if isinstance(rule, int):
        return _BOOL if isinstance(rule, bool) else _INT, rule
    if rule.operation == "if":  # The branch that is not taken may be undefined for these shapes.
        kind, test = evaluate(rule.operands[0], look_up)
        if kind is not _BOOL:
            raise RuleError(f"the condition of 'if' must be a boolean, not {kind.value}")
        return evaluate(rule.operands[1 if test else 2], look_up)

    operands = [evaluate(operand, look_up) for operand in rule.operands]
    operation = find_operation(rule, tuple(kind for kind, _ in operands))
    values = [_fixed(value) if kind is _INT and operation.name != "list" else value for kind, value in operands]
    if None in values:
        raise RuleError("a rule cannot compute with a shape of unknown rank")
    try:
        return operation.result, operation.apply(*values)
    except ZeroDivisionError:
        raise RuleError("division by zero") from None


def format_shape(shape: Shape | None, separator: str = ", ") -> str:
    if shape is None:
        return "[-2]"
    dims = (f"{dim.low}..{'' if dim.high < 0 else dim.high}" if isinstance(dim, Range) else str(dim) for dim in shape)
    return f"[{separator.join(dims)}]"
