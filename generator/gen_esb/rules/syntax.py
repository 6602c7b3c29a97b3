"""Reads Python's syntax into terms. Nothing is ever run."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterable, Sequence
from typing import Protocol

from gen_esb.diagnostics import Location, nearest_hint
from gen_esb.rules.terms import (
    FALSE,
    FUNCTIONS,
    MAX_DEPTH,
    NONE,
    TRUE,
    UNKNOWN,
    RuleError,
    RuleFunction,
    Signature,
    Term,
    integer,
    text,
)
from gen_esb.schema.dtypes import DATA_TYPES

_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
_COMPARISONS = {ast.Eq: "==", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.In: "in", ast.Is: "=="}
_NEGATED = {ast.NotEq: "==", ast.NotIn: "in", ast.IsNot: "=="}
_WORDS = {"unknown": UNKNOWN, "true": TRUE, "false": FALSE, "output_count": Term("output_count")}
_PROPERTIES = ("shape", "dtype", "format", "value", "has_value")
_METHODS = {"index": 1, "upper": 0}


class RuleNames(Protocol):
    """The constants and helpers that a function can see."""

    def find(self, name: str, line: int) -> Term | RuleFunction | None: ...
    def names(self) -> Iterable[str]: ...


def parse(source: str, first_line: int = 1) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse("\n" * (first_line - 1) + source).body
    except SyntaxError as error:
        raise RuleError(error.msg, error.lineno or first_line) from None
    except (ValueError, MemoryError, RecursionError):
        raise RuleError(f"a rule may be nested {MAX_DEPTH} deep at most", first_line) from None


def read_function(node: ast.FunctionDef, path: str, scope: RuleNames) -> RuleFunction:
    spec = node.args
    if spec.kwarg or spec.posonlyargs:
        raise RuleError("a rule names each attribute that it takes, after a '*'", node.lineno)
    positional, keywords = (tuple(arg.arg for arg in args) for args in (spec.args, spec.kwonlyargs))
    given = [
        *zip(reversed(positional), reversed(spec.defaults), strict=False),
        *zip(keywords, spec.kw_defaults, strict=True),
    ]
    defaults = {name: read_constant(value, scope) for name, value in given if value}
    signature = Signature(positional, spec.vararg.arg if spec.vararg else "", keywords, defaults)
    if len(set(signature.names)) < len(signature.names):
        raise RuleError("two parameters have one name", node.lineno)
    reader = Reader(scope, signature.names)
    body = reader.block(node.body)
    return RuleFunction(
        node.name, Location(path, node.lineno), signature, body, reader.callees, tuple(reader.variables)
    )


def read_constant(node: ast.expr, scope: RuleNames) -> Term:
    reader = Reader(scope, ())
    term = reader.expression(node)
    if reader.variables or reader.callees:
        raise RuleError("a constant cannot call a helper or hold a 'for'", node.lineno)
    return term


class Reader:
    """Reads one function, and gathers its variables and the helpers that it calls."""

    def __init__(self, scope: RuleNames, parameters: Iterable[str]) -> None:
        self.variables = dict.fromkeys(parameters)
        self.callees: dict[str, RuleFunction] = {}
        self._scope = scope
        self._hidden: dict[str, str] = {}  # A comprehension's variables get names of their own.
        self._depth = 0
        self._loops = 0

    def block(self, nodes: Sequence[ast.stmt]) -> Term:
        self._descend(nodes[0] if nodes else None)
        statements = tuple(statement for node in nodes if (statement := self._statement(node)))
        self._depth -= 1
        return Term("block", statements)

    def _descend(self, node: ast.stmt | ast.expr | None) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise RuleError(f"a rule may be nested {MAX_DEPTH} deep at most", node.lineno if node else 0)

    def _statement(self, node: ast.stmt) -> Term | None:
        line = node.lineno
        match node:
            case ast.Return() if self._loops:
                raise RuleError("a 'for' cannot hold a 'return'", line)
            case ast.Return():
                return Term("return", (self.expression(node.value) if node.value else NONE,), line)
            case ast.Assign(targets=[target]):
                return self._assign(target, self.expression(node.value))
            case ast.AugAssign() if type(node.op) in _ARITHMETIC:
                operands = self.expression(node.target), self.expression(node.value)
                return self._assign(node.target, Term(_ARITHMETIC[type(node.op)], operands, line))
            case ast.Assert():
                message = self.expression(node.msg) if node.msg else text(f"{ast.unparse(node.test)} must hold")
                return Term("assert", (self.expression(node.test), message), line)
            case ast.If():
                return Term("if", (self.expression(node.test), self.block(node.body), self.block(node.orelse)), line)
            case ast.For(orelse=[]):
                items, target_term = self.expression(node.iter), self._target(node.target)
                self._loops += 1
                body = self.block(node.body)
                self._loops -= 1
                return Term("for", (target_term, items, body), line)
            case ast.Expr(value=ast.Call()):
                return self.expression(node.value)
            case ast.Pass() | ast.Expr(value=ast.Constant(value=str())):
                return None
        raise _refusal(node)

    def _assign(self, target: ast.expr, value: Term) -> Term:
        if isinstance(target, ast.Subscript) and isinstance(target.value, ast.Name):
            operands = self.expression(target.value), self.expression(target.slice), value
            target, value = target.value, Term("replace", operands, target.lineno)
        return Term("set", (self._target(target), value), target.lineno)

    def _target(self, node: ast.expr, *, hidden: bool = False, starred: bool = False) -> Term:
        match node:
            case ast.Name(id=name):
                if hidden:
                    self._hidden[name] = name = f"{name}.{len(self.variables)}"
                self.variables[name] = None
                return Term("name", (), node.lineno, name)
            case ast.Starred() if starred:
                return Term("star", (self._target(node.value, hidden=hidden),), node.lineno)
            case ast.Tuple() | ast.List() if sum(isinstance(item, ast.Starred) for item in node.elts) < 2:
                targets = tuple(self._target(item, hidden=hidden, starred=True) for item in node.elts)
                return Term("list", targets, node.lineno)
        raise _refusal(node)

    def expression(self, node: ast.expr) -> Term:
        if type(node) is ast.Name:
            return self._name(node.id, node.lineno)
        self._descend(node)
        term = self._compound(node)
        self._depth -= 1
        return term

    def _apply(self, operation: str, node: ast.expr, *operands: ast.expr | None) -> Term:
        return Term(operation, tuple([self.expression(item) if item else NONE for item in operands]), node.lineno)

    def _compound(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant():
                return _literal(node.value, node)
            case ast.Call():
                return self._call(node)
            case ast.Attribute() if node.attr in _PROPERTIES:
                return self._apply(f".{node.attr}", node, node.value)
            case ast.Attribute():
                raise RuleError(f"a tensor has {', '.join(_PROPERTIES)}, but no '{node.attr}'", node.lineno)
            case ast.Subscript(slice=ast.Slice(lower=start, upper=stop, step=step)):
                return self._apply("[:]", node, node.value, start, stop, step)
            case ast.Subscript():
                return self._apply("[]", node, node.value, node.slice)
            case ast.List() | ast.Tuple():
                return self._list(node.elts, node.lineno)
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return self._apply(_ARITHMETIC[type(node.op)], node, node.left, node.right)
            case ast.Compare():
                return self._compare(node)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
                return _literal(-number, node)
            case ast.UnaryOp(op=ast.USub()):
                return Term("-", (integer(0), self.expression(node.operand)), node.lineno)
            case ast.UnaryOp(op=ast.Not()):
                return self._apply("not", node, node.operand)
            case ast.BoolOp():
                return self._apply("and" if isinstance(node.op, ast.And) else "or", node, *node.values)
            case ast.IfExp():
                return self._apply("choose", node, node.test, node.body, node.orelse)
            case ast.JoinedStr():
                return self._apply("message", node, *node.values)
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.expression(node.value)
            case ast.ListComp(generators=[source]) | ast.GeneratorExp(generators=[source]):
                return self._comprehension(node.elt, source)
        raise _refusal(node)

    def _name(self, name: str, line: int) -> Term:
        name = self._hidden.get(name, name)
        if name in self.variables:
            return Term("name", (), line, name)
        if name in DATA_TYPES:
            return Term("type", (), line, name)
        found = _WORDS.get(name) or self._scope.find(name, line)
        if isinstance(found, Term):
            return found
        if found or name in FUNCTIONS:
            raise RuleError(f"'{name}' is a function, and must be called", line)
        known = [*self.variables, *DATA_TYPES, *_WORDS, *self._scope.names()]
        raise RuleError(f"'{name}' is not defined{nearest_hint(name, known)}", line)

    def _list(self, items: Sequence[ast.expr], line: int) -> Term:
        return Term("list", tuple([self._item(item) for item in items]), line)

    def _item(self, node: ast.expr) -> Term:
        return self._apply("star", node, node.value) if type(node) is ast.Starred else self.expression(node)

    def _compare(self, node: ast.Compare) -> Term:
        sides = [self.expression(side) for side in (node.left, *node.comparators)]
        tests = []
        for operator, left, right in zip([type(op) for op in node.ops], sides, sides[1:], strict=False):
            test = Term(_COMPARISONS.get(operator) or _NEGATED[operator], (left, right), node.lineno)
            tests.append(Term("not", (test,), node.lineno) if operator in _NEGATED else test)
        return tests[0] if len(tests) == 1 else Term("and", tuple(tests), node.lineno)

    def _comprehension(self, element: ast.expr, source: ast.comprehension) -> Term:
        items, outer = self.expression(source.iter), dict(self._hidden)
        target = self._target(source.target, hidden=True)
        condition = self._apply("and", element, *source.ifs) if source.ifs else TRUE
        term = Term("each", (target, items, condition, self.expression(element)), element.lineno)
        self._hidden = outer
        return term

    def _call(self, node: ast.Call) -> Term:
        callee, line = node.func, node.lineno
        if isinstance(callee, ast.Attribute) and _METHODS.get(callee.attr) == len(node.args) and not node.keywords:
            return self._apply(f".{callee.attr}", node, callee.value, *node.args)
        if not isinstance(callee, ast.Name):
            raise _refusal(node)
        name = callee.id
        if name in FUNCTIONS:
            operands = self._arguments(name, FUNCTIONS[name], node)
            if name in ("min", "max") and len(node.args) == 1 and type(node.args[0]) is not ast.Starred:
                operands = operands[0].operands
            return Term(name, operands, line)
        helper = self._scope.find(name, line)
        if not isinstance(helper, RuleFunction):
            hint = nearest_hint(name, [*FUNCTIONS, *self._scope.names()])
            raise RuleError(f"there is no function '{name}'{hint}", line)
        self.callees[name] = helper
        return Term("call", self._arguments(name, helper.signature, node), line, name)

    def _arguments(self, name: str, signature: Signature, node: ast.Call) -> tuple[Term, ...]:
        """One for each parameter, in their order."""
        count = len(signature.positional)
        given = dict(zip(signature.positional, map(self.expression, node.args[:count]), strict=False))
        if signature.rest:
            given[signature.rest] = self._list(node.args[count:], node.lineno)
        elif len(node.args) > count:
            raise RuleError(f"{name}() takes {count} arguments, not {len(node.args)}", node.lineno)
        for keyword in node.keywords:
            if keyword.arg is None or keyword.arg in given or keyword.arg not in signature.names:
                raise RuleError(f"{name}() takes no further argument '{keyword.arg or '**'}'", node.lineno)
            given[keyword.arg] = self.expression(keyword.value)
        try:
            return tuple([given.get(key) or signature.defaults[key] for key in signature.names])
        except KeyError as missing:
            raise RuleError(f"{name}() needs the argument {missing}", node.lineno) from None


def _literal(value: object, node: ast.expr) -> Term:
    match value:
        case None | True | False:
            return NONE if value is None else TRUE if value else FALSE
        case int() if -(2**63) <= value < 2**63:
            return integer(value)
        case float():
            return Term("real", value=value)
        case str():
            return text(value)
    raise _refusal(node)


def _refusal(node: ast.stmt | ast.expr) -> RuleError:
    try:
        shown = ast.unparse(node).partition("\n")[0][:80]
    except (ValueError, RecursionError):
        shown = "this"
    return RuleError(f"a rule cannot contain '{shown}'", node.lineno)
