"""The values of constant expressions, with C++'s arithmetic and conversions on a 64-bit Linux."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gen_esb.schema.dtypes import DATA_TYPES
from gen_esb.schema.model import ELEMENT_TYPES, AttrType, AttrValue, to_float32


class EvaluationError(Exception):
    """The expression has no value that we can be sure of."""


class UnsupportedValueError(EvaluationError):
    """The value is fine in C++, but generated code cannot carry it."""


@dataclass(frozen=True, slots=True)
class NumberType:
    name: str
    bits: int
    signed: bool = True
    floating: bool = False

    @property
    def highest(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    @property
    def lowest(self) -> int:
        return -self.highest - 1 if self.signed else 0


BOOL = NumberType("bool", 1, signed=False)
INT32, UINT32 = NumberType("int32_t", 32), NumberType("uint32_t", 32, signed=False)
INT64, UINT64 = NumberType("int64_t", 64), NumberType("uint64_t", 64, signed=False)
FLOAT, DOUBLE = NumberType("float", 32, floating=True), NumberType("double", 64, floating=True)
DATA_TYPE = NumberType("DataType", 32)


@dataclass(frozen=True, slots=True)
class Number:
    value: int | float
    type: NumberType


class EmptyTensor:
    pass


Value = Number | str | EmptyTensor | tuple["Value", ...]

_DATA_TYPE_NAMES = {number: name for name, number in DATA_TYPES.items()}
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,128}|0[0-7]{0,32}|[1-9][0-9]{0,32})(u?l{0,2}|l{1,2}u)")
_REAL = re.compile(r"((?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,5})?|[0-9]+e[+-]?[0-9]{1,5})([fl]?)")
_HEX_REAL = re.compile(r"(0x(?:[0-9a-f]+(?:\.[0-9a-f]*)?|\.[0-9a-f]+)p[+-]?[0-9]{1,3})([fl]?)")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
_SIMPLE_ESCAPES = dict(zip(b"abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE: dict[str, Callable[[int, int], int]] = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def number_literal(token: str) -> Number:
    text = token.lower().replace("'", "")
    if match := _INTEGER.fullmatch(text):
        digits, suffix = match.groups()
        value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
        for candidate in (INT32, UINT32, INT64, UINT64):
            right_sign = not candidate.signed if "u" in suffix else candidate.signed or digits[0] == "0"
            if right_sign and value <= candidate.highest and (candidate.bits == 64 or "l" not in suffix):
                return Number(value, candidate)
        raise EvaluationError(f"{token} does not fit in 64 bits")
    if match := _REAL.fullmatch(text):
        return Number(_decimal_to_float32(match[1]), FLOAT) if match[2] == "f" else Number(float(match[1]), DOUBLE)
    if match := _HEX_REAL.fullmatch(text):
        try:
            return convert(Number(float.fromhex(match[1]), DOUBLE), FLOAT if match[2] == "f" else DOUBLE)
        except OverflowError:
            pass
    raise EvaluationError(f"{token[:40]} is not a number")


def _decimal_to_float32(text: str) -> float:
    """Rounds once, as a compiler does: the nearest double may lie exactly between two floats."""
    nearest = float(text)
    below, above = (to_float32(math.nextafter(nearest, side)) for side in (-math.inf, math.inf))
    if below != above:
        from decimal import Decimal  # Slow to import, and almost never needed.

        if Decimal(text) != Decimal(nearest):
            return below if Decimal(text) < Decimal(nearest) else above
    return to_float32(nearest)


def string_literal(token: str) -> str:
    if "\ufffd" in token:
        raise EvaluationError("the string is not UTF-8; save the file as UTF-8")
    prefix, _, body = token[:-1].partition('"')
    if prefix.removesuffix("R") not in ("", "u8"):
        raise EvaluationError("a wide string is no String")
    if prefix.endswith("R"):
        return body[body.find("(") + 1 : body.rfind(")")]
    try:
        return _ESCAPE.sub(_unescape, body.encode()).decode()
    except (ValueError, KeyError, OverflowError):
        raise EvaluationError("the string has an unknown escape, or escapes that are not UTF-8") from None


def character_literal(token: str) -> Number:
    """Only ASCII: whether a `char` has a sign goes with the processor."""
    text = string_literal('"' + token.partition("'")[2][:-1] + '"')
    if len(text) != 1 or not text.isascii():
        raise EvaluationError(f"{token[:40]} is not one ASCII character")
    return Number(ord(text), INT32)


def _unescape(match: re.Match[bytes]) -> bytes:
    octal, hexadecimal, universal, simple = match.groups()
    if universal:
        return chr(int(universal[1:], 16)).encode()
    return bytes([int(octal, 8) if octal else int(hexadecimal, 16) if hexadecimal else _SIMPLE_ESCAPES[simple[0]]])


def as_number(value: Value) -> Number:
    if not isinstance(value, Number):
        raise EvaluationError(f"expected a number, found {_kind_of(value)}")
    return value


def convert(number: Number, target: NumberType) -> Number:
    value = number.value
    if target is BOOL:
        return Number(int(value != 0), BOOL)
    if target.floating:
        return Number(to_float32(value) if target is FLOAT else float(value), target)
    if isinstance(value, float) and not target.lowest - 1 < value < target.highest + 1:
        raise EvaluationError(f"{value} does not fit in {target.name}")
    return Number((int(value) - target.lowest) % (1 << target.bits) + target.lowest, target)


def common_type(*numbers: Number) -> NumberType:
    return max((INT32, *(n.type for n in numbers)), key=lambda type_: (type_.floating, type_.bits, not type_.signed))


def apply_unary(symbol: str, operand: Number) -> Number:
    if symbol == "!":
        return Number(int(not operand.value), BOOL)
    value = ~_integer(operand) if symbol == "~" else -operand.value if symbol == "-" else operand.value
    return _result(value, common_type(operand))


def apply_binary(symbol: str, left: Number, right: Number) -> Number:
    if symbol in ("&&", "||"):
        return Number(int((all if symbol == "&&" else any)((left.value, right.value))), BOOL)
    if symbol in ("<<", ">>"):
        result_type, value, count = common_type(left), _integer(left), _integer(right)
        if not 0 <= count < result_type.bits:
            raise EvaluationError(f"cannot shift {result_type.name} by {count}")
        return convert(Number(value << count if symbol == "<<" else value >> count, result_type), result_type)
    result_type = common_type(left, right)
    left, right = convert(left, result_type), convert(right, result_type)
    if symbol in _COMPARISONS:
        return Number(int(_COMPARISONS[symbol](left.value, right.value)), BOOL)
    if symbol in _ARITHMETIC:
        return _result(_ARITHMETIC[symbol](left.value, right.value), result_type)
    if symbol in _BITWISE:
        return _result(_BITWISE[symbol](_integer(left), _integer(right)), result_type)
    if symbol == "/" and result_type.floating:
        quotient = left.value / right.value if right.value else left.value * math.copysign(math.inf, right.value)
        return _result(quotient, result_type)
    dividend, divisor = _integer(left), _integer(right)
    if divisor == 0:
        raise EvaluationError("division by zero")
    truncated = abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    return _result(truncated if symbol == "/" else dividend - truncated * divisor, result_type)


def _integer(number: Number) -> int:
    if isinstance(number.value, float):
        raise EvaluationError(f"expected an integer, found {number.value}")
    return number.value


def _result(value: float, result_type: NumberType) -> Number:
    if result_type.signed and not result_type.floating and not result_type.lowest <= value <= result_type.highest:
        raise EvaluationError(f"{value} overflows {result_type.name}")
    return convert(Number(value, result_type), result_type)


def to_attr_value(value: Value, attr_type: AttrType) -> AttrValue:
    """What a C++ variable of the attribute's type holds when it is initialised with `value`."""
    if attr_type in ELEMENT_TYPES and isinstance(value, tuple):
        return tuple([to_attr_value(item, ELEMENT_TYPES[attr_type]) for item in value])
    if isinstance(value, tuple) and len(value) <= 1:
        zero: Value = "" if attr_type is AttrType.STRING else Number(0, DATA_TYPE)
        return to_attr_value(value[0] if value else zero, attr_type)
    match attr_type, value:
        case AttrType.INT, Number() as number:
            return convert(number, INT64).value
        case AttrType.FLOAT, Number() as number:
            return convert(number, FLOAT).value
        case AttrType.BOOL, Number() as number:
            return number.value != 0
        case AttrType.TYPE, Number() as number if number.type is DATA_TYPE:
            if number.value not in _DATA_TYPE_NAMES:
                raise UnsupportedValueError(f"data type {number.value} has no name")
            return _DATA_TYPE_NAMES[int(number.value)]
        case AttrType.STRING, str() as text:
            return text.partition("\0")[0]
    raise EvaluationError(f"expected {attr_type.value}, found {_kind_of(value)}")


def to_default(value: Value, attr_type: AttrType) -> AttrValue | None:
    """As `to_attr_value`, with None for the empty tensor."""
    is_empty_tensor = attr_type is AttrType.TENSOR and (isinstance(value, EmptyTensor) or value == ())
    return None if is_empty_tensor else to_attr_value(value, attr_type)


def _kind_of(value: Value) -> str:
    if isinstance(value, Number):
        return f"the number {value.value}"
    return "a string" if isinstance(value, str) else "a list" if isinstance(value, tuple) else "a tensor"
