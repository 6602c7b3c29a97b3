"""Evaluates C++ constant expressions: literals, operators, casts, braced lists and named constants."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from gen_esb.readers.cpp import values
from gen_esb.readers.cpp.builtins import NUMBER_TYPES, NUMERIC_LIMITS
from gen_esb.readers.cpp.source import MAX_NESTING
from gen_esb.readers.cpp.values import EmptyTensor, EvaluationError, Number, NumberType, Value, as_number

MAX_EXPRESSION_LENGTH = 100_000
TOO_DEEP = f"the expression nests deeper than the limit of {MAX_NESTING}"

_TOKEN = re.compile(
    r'(?:u8)?R"([^\s()\\"]{0,16})\((?s:.*?)\)\1"'
    r'|(?:u8)?"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
    r"|\.?[0-9](?:[eEpP][+-]|[\w.'])*"
    r"|\w+|::|&&|\|\||<<|>>|[<>=!]=|\S"
)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_TRANSPARENT_SCOPES = ("ge", "std", "op", "ops", "DataType", "Format")
_INTEGER_WORDS = ("signed", "unsigned", "long", "int")
_END = ""


@dataclass(frozen=True, slots=True)
class _Vector:
    element: _Type


_Type = NumberType | _Vector | type[str] | type[EmptyTensor]
_NAMED_TYPES: dict[str, _Type] = {
    **NUMBER_TYPES,
    **dict.fromkeys(("string", "AscendString", "char", "char_t"), str),  # Pointers lose their star.
    "Tensor": EmptyTensor,
}

# Takes a name, with any scope other than GE's and the standard library's, and the nesting so far.
Lookup = Callable[[str, int], Value]


class Budget:
    """Characters of evaluation for one unit. Macros, constants and loops can multiply a short text without end."""

    _BASE = 500_000
    _PER_CHARACTER = 4

    def __init__(self) -> None:
        self.spent = 0
        self._limit = self._BASE

    def allow_for(self, text: str) -> None:
        self._limit += self._PER_CHARACTER * len(text)

    def spend(self, characters: int) -> None:
        self.spent += characters
        if self.spent > self._limit:
            raise EvaluationError(f"macros, constants and loops expand past the limit of {self._limit:,} characters")


def tokenize(text: str) -> list[str]:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise EvaluationError(f"the expression is longer than the limit of {MAX_EXPRESSION_LENGTH:,} characters")
    return [match[0] for match in _TOKEN.finditer(text)]


def evaluate(tokens: list[str], lookup: Lookup, depth: int = 0) -> Value:
    parser = _Parser(tokens, lookup, depth)
    value = parser.expression()
    parser.expect(_END)
    return value


def as_declared(value: Value, type_tokens: list[str], lookup: Lookup) -> Value:
    """The value of a variable of the given type that is initialised with `value`."""
    if type_tokens == ["auto"]:
        return value
    parser = _Parser(type_tokens, lookup, 0)
    declared = parser.type_name()
    if declared is None or not parser.is_at_end():
        raise EvaluationError(f"the type {' '.join(type_tokens).replace(' :: ', '::')} is unknown")
    return _cast(value, declared)


def _cast(value: Value, target: _Type) -> Value:
    if isinstance(target, _Vector):
        if not isinstance(value, tuple):
            raise EvaluationError("expected a braced list")
        if len(value) == 1 and isinstance(value[0], tuple) and not isinstance(target.element, _Vector):
            value = value[0]  # `vector<int64_t>{{1, 2}}` copies its one argument.
        return tuple([_cast(item, target.element) for item in value])
    if isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    if isinstance(target, NumberType):
        return values.convert(Number(0, target) if value == () else as_number(value), target)
    if value == ():
        return target()
    if not isinstance(value, target):
        raise EvaluationError("expected a string")
    return value


class _Parser:
    def __init__(self, tokens: list[str], lookup: Lookup, depth: int) -> None:
        self._pending = [_END, *reversed(tokens)]
        self._lookup = lookup
        self._depth = depth

    def _accept(self, token: str) -> bool:
        if self._pending[-1] != token:
            return False
        self._pending.pop()
        return True

    def is_at_end(self) -> bool:
        return self._pending[-1] == _END

    def expect(self, token: str) -> None:
        if token == ">" and self._pending[-1] == ">>":
            self._pending[-1] = ">"
        elif not self._accept(token):
            raise self._unexpected(repr(token) if token else "the end of the value")

    def _unexpected(self, wanted: str) -> EvaluationError:
        found = self._pending[-1]
        return EvaluationError(f"expected {wanted}, found {repr(found[:40]) if found else 'nothing'}")

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise EvaluationError(TOO_DEEP)

    def expression(self) -> Value:
        value = self._binary(0)
        if not self._accept("?"):
            return value
        self._descend()
        if_true = self.expression()
        self.expect(":")
        if_false = self.expression()
        self._depth -= 1
        chosen = if_true if as_number(value).value else if_false
        if isinstance(if_true, Number) and isinstance(if_false, Number) and if_true.type is not if_false.type:
            return values.convert(as_number(chosen), values.common_type(if_true, if_false))
        return chosen

    def _binary(self, lowest_level: int) -> Value:
        self._descend()
        value = self._unary()
        while (level := _PRECEDENCE.get(self._pending[-1], -1)) >= lowest_level:
            symbol = self._pending.pop()
            value = values.apply_binary(symbol, as_number(value), as_number(self._binary(level + 1)))
        self._depth -= 1
        return value

    def _operand(self) -> Value:
        return self._binary(len(_LEVELS))

    def _unary(self) -> Value:
        token = self._pending[-1]
        if token in ("+", "-", "!", "~"):
            return values.apply_unary(self._pending.pop(), as_number(self._operand()))
        if self._accept("{"):
            return self._items("}")
        if self._accept("("):
            return self._parenthesised()
        if len(token) > 1 and token[-1] == '"':
            parts = []
            while len(self._pending[-1]) > 1 and self._pending[-1][-1] == '"':
                parts.append(values.string_literal(self._pending.pop()))
            return "".join(parts)
        if token.lstrip(".")[:1].isdigit():
            return values.number_literal(self._pending.pop())
        return self._named(self._name())

    def _items(self, closer: str) -> tuple[Value, ...]:
        items = []
        while not self._accept(closer):
            items.append(self.expression())
            if self._pending[-1] != closer:
                self.expect(",")
        return tuple(items)

    def _parenthesised(self) -> Value:
        if self._pending[-1].isidentifier():
            name = self._name()
            if name in NUMBER_TYPES and self._accept(")"):
                return _cast(self._operand(), NUMBER_TYPES[name])
            self._pending.append(name)
        value = self.expression()
        self.expect(")")
        return value

    def _name(self) -> str:
        self._accept("::")
        parts = []
        while True:
            if not self._pending[-1][:1].isidentifier():
                raise self._unexpected("a value")
            parts.append(self._pending.pop())
            while (
                parts[-1].split()[-1] in _INTEGER_WORDS and self._pending[-1] in _INTEGER_WORDS and len(parts[-1]) < 32
            ):
                parts[-1] += " " + self._pending.pop()
            if not self._accept("::"):
                return "::".join([part for part in parts[:-1] if part not in _TRANSPARENT_SCOPES] + parts[-1:])

    def _named(self, name: str) -> Value:
        if name == "static_cast":
            target = self._type_argument()
            self.expect("(")
            return _cast(self._parenthesised(), target)
        if name == "numeric_limits":
            return self._numeric_limit(self._type_argument())
        if (constructed := self._type_named(name)) is not None:
            return self._construct(constructed)
        if self._pending[-1] == "(":
            raise EvaluationError(f"calling {name} takes a compiler")
        return self._lookup(name, self._depth)

    def type_name(self) -> _Type | None:
        return self._type_named(self._name())

    def _type_named(self, name: str) -> _Type | None:
        return _Vector(self._type_argument()) if name in ("vector", "initializer_list") else _NAMED_TYPES.get(name)

    def _type_argument(self) -> _Type:
        self._descend()
        self.expect("<")
        name = self._name()
        argument = self._type_named(name)
        if argument is None:
            raise EvaluationError(f"the type {name} is unknown")
        self.expect(">")
        self._depth -= 1
        return argument

    def _construct(self, target: _Type) -> Value:
        braced = self._accept("{")
        if not braced:
            self.expect("(")
        if target is EmptyTensor and self._pending[-1] not in (")", "}"):
            raise values.UnsupportedValueError("the only tensor that can be a default is the empty one")
        arguments = self._items("}" if braced else ")")
        if braced or not isinstance(target, _Vector) or not arguments:
            return _cast(arguments, target)
        if len(arguments) > 1 or not isinstance(arguments[0], tuple):
            raise EvaluationError("write the vector as a braced list")
        return _cast(arguments[0], target)

    def _numeric_limit(self, target: _Type) -> Value:
        self.expect("::")
        name = self._name()
        self.expect("(")
        self.expect(")")
        limits = NUMERIC_LIMITS.get(target, {}) if isinstance(target, NumberType) else {}
        if name not in limits:
            raise EvaluationError(f"numeric_limits has no {name} that is known here")
        return limits[name]
