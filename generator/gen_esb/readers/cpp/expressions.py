"""Evaluates C++ constant expressions: literals, operators, casts, braced lists and named constants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from gen_esb.diagnostics import odd_character
from gen_esb.readers.cpp import values
from gen_esb.readers.cpp.builtins import NUMBER_TYPES, NUMERIC_LIMITS, built_in_name
from gen_esb.readers.cpp.source import MAX_NESTING
from gen_esb.readers.cpp.tokens import TOKEN
from gen_esb.readers.cpp.values import EmptyTensor, EvaluationError, Number, NumberType, Value, as_number

MAX_EXPRESSION_LENGTH = 100_000
TOO_DEEP = f"the expression nests deeper than the limit of {MAX_NESTING}"

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_INTEGER_WORDS = ("signed", "unsigned", "long", "short", "char", "int")
_END = ""


@dataclass(frozen=True, slots=True)
class _Vector:
    element: Type


Type = NumberType | _Vector | type[str] | type[EmptyTensor]
_NAMED_TYPES: dict[str, Type] = {
    **NUMBER_TYPES,
    **dict.fromkeys(("string", "AscendString", "char", "char_t"), str),  # Pointers lose their star.
    "Tensor": EmptyTensor,
}


class Names(Protocol):
    """What the program declares. Each method takes a name as it is written, and the nesting so far."""

    def value(self, name: str, depth: int) -> Value:
        """Raises `EvaluationError` unless the name is a constant."""

    def type(self, name: str, depth: int) -> Type | None:
        """What an alias or an enumeration stands for."""


def tokenize(text: str) -> list[str]:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise EvaluationError(f"the expression is longer than the limit of {MAX_EXPRESSION_LENGTH:,} characters")
    return [match[0] for match in TOKEN.finditer(text)]


def evaluate(tokens: list[str], names: Names, depth: int = 0) -> Value:
    parser = _Parser(tokens, names, depth)
    value = parser.expression()
    parser.expect_end()
    return value


def parse_type(tokens: list[str], names: Names, depth: int) -> Type:
    parser = _Parser(tokens, names, depth)
    declared = parser.type_name()
    if declared is None or not parser.is_at_end():
        raise EvaluationError(f"the type {' '.join(tokens).replace(' :: ', '::')} is unknown")
    return declared


def as_declared(value: Value, type_tokens: list[str], names: Names, depth: int) -> Value:
    """The value of a variable of the given type that is initialised with `value`."""
    return value if type_tokens == ["auto"] else _cast(value, parse_type(type_tokens, names, depth))


def _cast(value: Value, target: Type) -> Value:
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


class TokenReader:
    """The footing of a parser by recursive descent."""

    def __init__(self, tokens: list[str], depth: int) -> None:
        self._pending = [_END, *reversed(tokens)]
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
            raise self._unexpected(repr(token))

    def expect_end(self) -> None:
        if not self.is_at_end():
            raise self._unexpected("the end of the value")

    def _unexpected(self, wanted: str) -> EvaluationError:
        found = self._pending[-1]
        spelled = repr(found[:40]) + odd_character(found[:1]) if found else "nothing"
        return EvaluationError(f"expected {wanted}, found {spelled}")

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise EvaluationError(TOO_DEEP)


class _Parser(TokenReader):
    def __init__(self, tokens: list[str], names: Names, depth: int) -> None:
        super().__init__(tokens, depth)
        self._names = names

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
        while (level := PRECEDENCE.get(self._pending[-1], -1)) >= lowest_level:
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
        if len(token) > 1 and token[-1] == "'":
            return values.character_literal(self._pending.pop())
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
            if self._pending[-1] == ")" and isinstance(target := self._type_named(name), NumberType):
                self.expect(")")
                return _cast(self._operand(), target)
            self._pending.append(name)
        value = self.expression()
        self.expect(")")
        return value

    def _name(self) -> str:
        parts = [""] if self._accept("::") else []
        while True:
            if not self._pending[-1].lstrip(":")[:1].isidentifier():
                raise self._unexpected("a value")
            parts.append(self._pending.pop())
            while (
                parts[-1].split()[-1] in _INTEGER_WORDS and self._pending[-1] in _INTEGER_WORDS and len(parts[-1]) < 32
            ):
                parts[-1] += " " + self._pending.pop()
            if not self._accept("::"):
                return "::".join(parts)

    def _named(self, name: str) -> Value:
        if name == "static_cast":
            target = self._type_argument()
            self.expect("(")
            return _cast(self._parenthesised(), target)
        if built_in_name(name) == "numeric_limits":
            return self._numeric_limit(self._type_argument())
        if self._pending[-1] in ("(", "{", "<") and (constructed := self._type_named(name)) is not None:
            return self._construct(constructed)
        if self._pending[-1] == "(":
            raise EvaluationError(f"calling {name} takes a compiler")
        return self._names.value(name, self._depth)

    def type_name(self) -> Type | None:
        self._descend()
        return self._type_named(self._name())

    def _type_named(self, name: str) -> Type | None:
        if built_in_name(name) in ("vector", "initializer_list"):
            return _Vector(self._type_argument())
        return _NAMED_TYPES.get(built_in_name(name)) or self._names.type(name, self._depth)

    def _type_argument(self) -> Type:
        self._descend()
        self.expect("<")
        name = self._name()
        argument = self._type_named(name)
        if argument is None:
            raise EvaluationError(f"the type {name} is unknown")
        self.expect(">")
        self._depth -= 1
        return argument

    def _construct(self, target: Type) -> Value:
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

    def _numeric_limit(self, target: Type) -> Value:
        self.expect("::")
        name = self._name()
        self.expect("(")
        self.expect(")")
        limits = NUMERIC_LIMITS.get(target, {}) if isinstance(target, NumberType) else {}
        if name not in limits:
            raise EvaluationError(f"numeric_limits has no {name} that is known here")
        return limits[name]
