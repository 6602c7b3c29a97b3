"""Writes a rule as the text that csrc/portable/infer/program.cpp reads.

The text lists terms in prefix order, between spaces. An operation is `<name>(<number of operands>`. A leaf starts with
a letter for its kind: `v` a variable's number, `i` an integer, `r` the bits of a real, `t` a data type's number, `'`
text in percent-encoding. The entry, which says where each parameter comes from, precedes the rule and its helpers.
"""

from __future__ import annotations

import struct
from urllib.parse import quote_plus

from gen_esb.rules.terms import NONE, RuleFunction, Term, text
from gen_esb.schema.dtypes import DATA_TYPES


def encode(rule: RuleFunction) -> str:
    """Names no prototype, so that operators which share a rule share its text."""
    signature = rule.signature
    sources = [Term("input")] * len(signature.positional) + [Term("inputs")] * bool(signature.rest)
    sources += [Term("attribute", (text(name), signature.defaults.get(name, NONE))) for name in signature.keywords]
    tokens: list[str] = []
    _write(Term("entry", tuple(sources)), {}, tokens)
    functions = [rule]
    for function in functions:
        functions += [callee for callee in function.callees.values() if callee not in functions]
    for function in functions:
        # A function's text numbers its own callees, so it is the same in every program that holds it.
        callees = (f"i{functions.index(callee)}" for callee in function.callees.values())
        tokens += [f"def({len(function.callees) + 2} i{len(function.variables)}", _body(function), *callees]
    return " ".join(tokens)


def _body(function: RuleFunction) -> str:
    if not function.encoded:
        numbers = {name: number for number, name in enumerate(function.variables)}
        numbers |= {f"{name}()": number for number, name in enumerate(function.callees)}
        tokens: list[str] = []
        _write(function.body, numbers, tokens)
        function.encoded = " ".join(tokens)
    return function.encoded


def _write(term: Term, numbers: dict[str, int], tokens: list[str]) -> None:
    operation, operands, _, value = term
    if value is None:
        tokens.append(f"{operation}({len(operands)}")
    elif operation == "name":
        tokens.append(f"v{numbers[str(value)]}")
    elif operation == "call":
        tokens.append(f"call({len(operands) + 1} i{numbers[f'{value}()']}")
    elif operation == "text":
        tokens.append("'" + quote_plus(str(value), safe=",:;'()[]=<>", errors="replace"))
    elif operation == "type":
        tokens.append(f"t{DATA_TYPES[str(value)]}")
    elif isinstance(value, float):
        tokens.append(f"r{_bits(value)}")
    else:
        tokens.append(f"i{value}")
    for operand in operands:
        _write(operand, numbers, tokens)


def _bits(real: float) -> int:
    """C's strtod depends on the locale."""
    bits: int = struct.unpack("<q", struct.pack("<d", real))[0]
    return bits
