"""Values as source text. Whatever a prototype says, its text stays text and its numbers keep every bit."""

from __future__ import annotations

import math
import re

from gen_esb.schema.model import ELEMENT_TYPES, AttrType, AttrValue, shortest_float32

_UNSAFE_IN_STRING = re.compile(r'[^ -~]|["\\]|(?<=\?)\?')  # `??` starts a trigraph.
# Controls, direction overrides and undecodable bytes cause warnings, or hide text from the reader.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def cpp_literal(attr_type: AttrType, value: AttrValue) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join([cpp_literal(ELEMENT_TYPES[attr_type], element) for element in value]) + "}"
    if isinstance(value, str):
        return f"ge::{value}" if attr_type is AttrType.TYPE else c_string(value)
    if attr_type is AttrType.BOOL:
        return "true" if value else "false"
    if attr_type is AttrType.INT:
        return "INT64_MIN" if value == -(2**63) else str(value)
    if math.isnan(value):
        return '__builtin_nanf("")'
    if math.isinf(value):
        return "__builtin_inff()" if value > 0 else "-__builtin_inff()"
    return f"{shortest_float32(value)}f"


def python_literal(attr_type: AttrType, value: AttrValue) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join([python_literal(ELEMENT_TYPES[attr_type], element) for element in value]) + "]"
    if isinstance(value, str):
        return f"DataType.{value}" if attr_type is AttrType.TYPE else repr(value)
    if attr_type is AttrType.FLOAT:
        return shortest_float32(value) if math.isfinite(value) else f'float("{value}")'
    return repr(value)


def c_string(text: str) -> str:
    return '"' + _UNSAFE_IN_STRING.sub(_escape_for_c, text) + '"'


def _escape_for_c(match: re.Match[str]) -> str:
    if match[0] in '"\\?':
        return "\\" + match[0]
    return "".join(f"\\{byte:03o}" for byte in match[0].encode(errors="surrogateescape"))


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def block_comment(text: str) -> str:
    body = visible(text).replace("\n", "\n * ").replace("*/", "*\\/").replace("/*", "/\\*").replace("??/", "?\\?/")
    if "\n" not in body:
        return f"/** {body} */"
    return "/**\n * " + body.replace(" * \n", " *\n") + "\n */"
