"""Decides the condition of an #if. A part that is not known does no harm where the rest decides without it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from gen_esb.readers.cpp import values
from gen_esb.readers.cpp.expressions import PRECEDENCE, TokenReader
from gen_esb.readers.cpp.values import INT64, UINT64, EvaluationError, Number

_Result = Number | EvaluationError  # The error says why the value is not known.
_SPELLED_OUT = {"and": "&&", "or": "||", "not": "!", "not_eq": "!=", "bitand": "&", "bitor": "|", "xor": "^"}


class MacroKnowledge(Protocol):
    """What a condition can ask. Each method raises `EvaluationError` if there is no telling."""

    def is_defined(self, name: str) -> bool:
        """For `defined(name)`."""

    def value(self, name: str) -> int:
        """For a name that is left after expansion."""

    def has_include(self, header: str) -> bool:
        """For `__has_include(header)`, with the header's quotes or angle brackets."""


def holds(tokens: list[str], facts: MacroKnowledge) -> bool:
    """Takes the condition with its macros expanded."""
    parser = _Parser([_SPELLED_OUT.get(token, token) for token in tokens], facts)
    result = parser.expression()
    parser.expect_end()
    if isinstance(result, EvaluationError):
        raise result
    return result.value != 0


def _attempt(compute: Callable[[], Number | int]) -> _Result:
    """Every integer of a condition has 64 bits."""
    try:
        result = compute()
    except EvaluationError as error:
        return error
    if isinstance(result, int):
        return Number(int(result), INT64 if result <= INT64.highest else UINT64)
    if result.type.floating:
        return EvaluationError("a condition takes only integers")
    return result if result.type is UINT64 else Number(result.value, INT64)


def _apply(symbol: str, left: _Result, right: _Result) -> _Result:
    if symbol in ("&&", "||"):
        decisive = symbol == "||"
        if any(isinstance(side, Number) and bool(side.value) == decisive for side in (left, right)):
            return Number(int(decisive), INT64)
    if isinstance(left, EvaluationError):
        return left
    if isinstance(right, EvaluationError):
        return right
    return _attempt(lambda: values.apply_binary(symbol, left, right))


class _Parser(TokenReader):
    def __init__(self, tokens: list[str], facts: MacroKnowledge) -> None:
        super().__init__(tokens, 0)
        self._facts = facts

    def expression(self) -> _Result:
        condition = self._binary(0)
        if not self._accept("?"):
            return condition
        self._descend()
        if_true = self.expression()
        self.expect(":")
        if_false = self.expression()
        self._depth -= 1
        if isinstance(condition, EvaluationError):
            return condition
        chosen = if_true if condition.value else if_false
        is_unsigned = any(isinstance(side, Number) and side.type is UINT64 for side in (if_true, if_false))
        return values.convert(chosen, UINT64) if is_unsigned and isinstance(chosen, Number) else chosen

    def _binary(self, lowest_level: int) -> _Result:
        self._descend()
        result = self._unary()
        while (level := PRECEDENCE.get(self._pending[-1], -1)) >= lowest_level:
            result = _apply(self._pending.pop(), result, self._binary(level + 1))
        self._depth -= 1
        return result

    def _unary(self) -> _Result:
        if self.is_at_end():
            raise self._unexpected("a value")
        token = self._pending.pop()
        if token in ("+", "-", "!", "~"):
            operand = self._binary(len(PRECEDENCE))
            return _attempt(lambda: values.apply_unary(token, operand)) if isinstance(operand, Number) else operand
        if token == "(":
            result = self.expression()
            self.expect(")")
            return result
        if token.isidentifier():
            return self._named(token)
        return _attempt(lambda: _literal(token))

    def _named(self, name: str) -> _Result:
        if name == "defined":
            operand = self._parenthesised() if self._accept("(") else "" if self.is_at_end() else self._pending.pop()
            if not operand.isidentifier():
                raise EvaluationError("`defined` needs a name")
            return _attempt(lambda: self._facts.is_defined(operand))
        if not self._accept("("):
            return _attempt(lambda: int(name == "true") if name in ("true", "false") else self._facts.value(name))
        argument = self._parenthesised()
        if name == "__has_include":
            return _attempt(lambda: self._facts.has_include(argument))
        unknown = _attempt(lambda: self._facts.value(name))
        return unknown if isinstance(unknown, EvaluationError) else EvaluationError(f"{name} is not a macro")

    def _parenthesised(self) -> str:
        """The text up to the parenthesis that closes the one just read."""
        tokens, depth = [], 0
        while not self.is_at_end() and (depth or self._pending[-1] != ")"):
            tokens.append(self._pending.pop())
            depth += (tokens[-1] == "(") - (tokens[-1] == ")")
        self.expect(")")
        return "".join(tokens)


def _literal(token: str) -> Number:
    if token[-1] == "'":
        return values.character_literal(token)
    with suppress(EvaluationError):
        return values.number_literal(token + "l")
    return values.number_literal(token)
