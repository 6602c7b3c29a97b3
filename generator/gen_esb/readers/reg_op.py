"""Reads `REG_OP(Name).INPUT(...)....OP_END_FACTORY_REG(Name)` chains."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.docs import doc_comment
from gen_esb.readers.cpp.preprocessor import File
from gen_esb.readers.definition import Definition, UnsupportedError, check_members, is_name, not_a_name
from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind, Subgraph

_REG_OP = re.compile(r"REG_OP(?<!\wREG_OP)\s*\(([^()]*)\)?")
_CLAUSE = re.compile(r"\s*\.\s*(\w+)\s*\(")
_INPUTS = {"INPUT": PortKind.REQUIRED, "OPTIONAL_INPUT": PortKind.OPTIONAL, "DYNAMIC_INPUT": PortKind.DYNAMIC}
_OUTPUTS = {"OUTPUT": PortKind.REQUIRED, "DYNAMIC_OUTPUT": PortKind.DYNAMIC}
_ATTR_TYPES = {
    **{attr_type.value: attr_type for attr_type in AttrType},
    "AscendString": AttrType.STRING,
    "ListAscendString": AttrType.LIST_STRING,
}
_STRING_OR_BLANKS = re.compile(r'("(?:[^"\\]|\\.)*")|\s+')


def read_reg_ops(file: File, constants: Constants, warn: Warn) -> Iterator[Definition]:
    source = file.source
    heads = list(_REG_OP.finditer(file.code))
    limits = [head.start() for head in heads[1:]] + [len(file.code)]
    for head, limit in zip(heads, limits, strict=False):
        name, location = head[1].strip(), source.location(head.start())
        result: Operator | InputError
        try:
            result = _Chain(file, constants, name).read(head, limit, location, doc_comment(file, head.start(), warn))
        except InputError as error:
            result = error
        yield Definition(name, location, result, guard=file.region_at(head.start()).guard)


class _Chain:
    def __init__(self, file: File, constants: Constants, name: str) -> None:
        self._file = file
        self._source = file.source
        self._constants = constants
        self._name = name

    def read(self, head: re.Match[str], limit: int, location: Location, doc: str) -> Operator:
        code, source = self._file.code, self._source
        self._checked_name(self._name, head.start(1))
        inputs, outputs, attrs, subgraphs, type_symbols = [], [], [], [], []
        position = head.end()
        while True:
            match = _CLAUSE.match(code, position, limit)
            if match is None:
                raise self._cut_short(position, limit)
            clause, start = match[1], match.end()
            end = source.closing_parenthesis(code, start, limit)
            position = end + 1
            if clause in _INPUTS:
                inputs.append(self._port(_INPUTS[clause], start, end))
            elif clause in _OUTPUTS:
                outputs.append(self._port(_OUTPUTS[clause], start, end))
            elif clause in ("ATTR", "REQUIRED_ATTR"):
                attrs.append(self._attr(start, end, required=clause == "REQUIRED_ATTR"))
            elif clause in ("GRAPH", "DYNAMIC_GRAPH"):
                subgraphs.append(Subgraph(self._checked_name(code[start:end], start), clause == "DYNAMIC_GRAPH"))
            elif clause == "DATATYPE":
                symbol = self._port(PortKind.REQUIRED, start, end)
                type_symbols.append((symbol.name, symbol.dtype))
            elif clause == "OP_END_FACTORY_REG":
                break
            else:
                raise source.error(f"{clause[:80]} is not a clause of REG_OP", match.start(1))
        if code[start:end].strip() != self._name:
            raise source.error(f"REG_OP({self._name}) ends with another name", start)
        self._file.require_certain(head.start(), end)
        members = tuple(inputs), tuple(outputs), tuple(attrs), tuple(subgraphs), tuple(type_symbols)
        return check_members(Operator(self._name, *members, doc, location))

    def _cut_short(self, position: int, limit: int) -> InputError:
        rest = self._file.code[position:limit].lstrip()
        cause = f"REG_OP({self._name}) is cut short: expected a clause or .OP_END_FACTORY_REG({self._name})"
        return self._source.error(cause, limit - len(rest) if rest[:1] not in ("", "}") else position - 1)

    def _checked_name(self, text: str, offset: int) -> str:
        name = text.strip()
        if not is_name(name):
            raise self._source.error(not_a_name(name), offset)
        return name

    def _port(self, kind: PortKind, start: int, end: int) -> Port:
        arguments = self._source.unmask(self._file.code[start:end], start)
        port = _parse_port(arguments, kind)
        if port is None:
            self._checked_name(arguments.partition(",")[0], start)
            raise self._source.error("expected a name, a comma and the tensor's types", start)
        return port

    def _attr(self, start: int, end: int, *, required: bool) -> Attr:
        arguments = self._file.code[start:end].split(",", 2)
        name = self._checked_name(arguments[0], start)
        if len(arguments) != (2 if required else 3):
            form = "REQUIRED_ATTR(name, type)" if required else "ATTR(name, type, default)"
            raise self._source.error(f"attribute {name} must be written {form}", start)
        spelling = self._checked_name(arguments[1], start)
        if spelling not in _ATTR_TYPES:
            raise self._source.error(f"attribute {name} has the unsupported type {spelling}", start, UnsupportedError)
        attr_type = _ATTR_TYPES[spelling]
        if required:
            return Attr(name, attr_type, required)
        default = self._constants.default(self._file, end - len(arguments[2]), end, name, attr_type)
        return Attr(name, attr_type, required, default)


@lru_cache(maxsize=4096)  # The same few ports make up most operators.
def _parse_port(arguments: str, kind: PortKind) -> Port | None:
    name, comma, types = arguments.partition(",")
    if not comma or not is_name(name.strip()):
        return None
    return Port(name.strip(), kind, _stringify(types).removeprefix('"').removesuffix('"'))


def _stringify(text: str) -> str:
    """What the preprocessor's `#` makes of a macro argument."""
    if '"' not in text:
        return " ".join(text.split())
    return _STRING_OR_BLANKS.sub(lambda match: match[1] or " ", text.strip())
