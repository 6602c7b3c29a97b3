"""Reads `REG_OP(Name).INPUT(...)....OP_END_FACTORY_REG(Name)` chains."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from gen_esb.diagnostics import InputError, Location, Warn, odd_character
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.docs import doc_comment
from gen_esb.readers.cpp.unit import Unit
from gen_esb.readers.definition import Definition, UnsupportedError, check_members, is_name, not_a_name
from gen_esb.schema.model import Attr, AttrType, Operator, Port, PortKind, Subgraph

# A full-width parenthesis, or anything else that is not ASCII, is matched in order to name it.
_REG_OP = re.compile(r"REG_OP(?<!\wREG_OP)\s*(?:\(([^()]*)\)?|[^\0-\x7f\w\s]+[\s(]*(\w*))")
_STRAY_CLAUSE = re.compile(r"\.\s*(?:(?:OPTIONAL_|DYNAMIC_)?INPUT|(?:DYNAMIC_)?OUTPUT|OP_END_FACTORY_REG)\s*\(")
_CLAUSE = re.compile(r"\s*\.\s*(\w+)\s*\(")
_INPUTS = {"INPUT": PortKind.REQUIRED, "OPTIONAL_INPUT": PortKind.OPTIONAL, "DYNAMIC_INPUT": PortKind.DYNAMIC}
_OUTPUTS = {"OUTPUT": PortKind.REQUIRED, "DYNAMIC_OUTPUT": PortKind.DYNAMIC}
_ATTR_TYPES = {
    **{attr_type.value: attr_type for attr_type in AttrType},
    "AscendString": AttrType.STRING,
    "ListAscendString": AttrType.LIST_STRING,
}
_STRING_OR_BLANKS = re.compile(r'("(?:[^"\\]|\\.)*")|\s+')


def read_reg_ops(constants: Constants, start: int, end: int, warn: Warn) -> Iterator[Definition | InputError]:
    """The chains that begin in a span of the unit. An error on its own is about clauses that follow no REG_OP."""
    unit = constants.unit
    heads = [head for head in _REG_OP.finditer(unit.code, start, end) if not _is_foreign(head, unit)]
    following = _REG_OP.search(unit.code, end)
    limits = [*(head.start() for head in heads[1:]), following.start() if following else len(unit.code)]
    yield from _stray_clause(unit, start, heads[0].start() if heads else end)
    for head, limit in zip(heads, limits, strict=False):
        chain = _Chain(constants, head, limit)
        result: Operator | InputError
        try:
            result = chain.read(doc_comment(unit, head.start(), warn))
            yield from _stray_clause(unit, chain.position, min(limit, end))
        except InputError as error:
            result = error
        yield Definition(chain.name, chain.location, result, guard=unit.segment_at(head.start()).guard)


def _is_foreign(head: re.Match[str], unit: Unit) -> bool:
    """Other projects have a REG_OP of their own, which no clause follows."""
    is_plausible = head[1] is None or (head[1].strip().isidentifier() and not unit.redefines_reg_op)
    return not is_plausible and head[0].endswith(")") and not _CLAUSE.match(unit.code, head.end())


def _stray_clause(unit: Unit, start: int, end: int) -> Iterator[InputError]:
    if (clause := _STRAY_CLAUSE.search(unit.code, start, end)) and not _REG_OP.search(
        unit.code, max(unit.code.rfind("OP_END_FACTORY_REG", 0, clause.start()), 0), clause.start()
    ):
        yield unit.error(
            f"an operator is lost: no REG_OP comes before this clause{unit.missing_hint()}", clause.start()
        )


class _Chain:
    def __init__(self, constants: Constants, head: re.Match[str], limit: int) -> None:
        self._unit = constants.unit
        self._constants = constants
        self._head = head
        self._limit = limit
        self.name = head[2] if head[1] is None else head[1].replace("\0", "?").strip()
        self.location: Location = self._unit.location(head.start())
        self.position = head.end()

    def read(self, doc: str) -> Operator:
        unit, head = self._unit, self._head
        if head[1] is None:
            raise unit.error(f"expected ( after REG_OP{odd_character(head[0])}", head.start())
        self._checked_name(self.name, head.start(1))
        try:
            return self._clauses(doc)
        finally:
            unit.require_certain(head.start(), self.position)  # What is in doubt is the cause of any other fault.

    def _clauses(self, doc: str) -> Operator:
        unit, code = self._unit, self._unit.code
        inputs, outputs, attrs, subgraphs, type_symbols = [], [], [], [], []
        while True:
            match = _CLAUSE.match(code, self.position, self._limit)
            if match is None:
                raise self._cut_short()
            clause, start = match[1], match.end()
            end = unit.closing_parenthesis(start, self._limit)
            self.position = end + 1
            if clause in _INPUTS:
                inputs.append(self._port(_INPUTS[clause], start, end))
            elif clause in _OUTPUTS:
                outputs.append(self._port(_OUTPUTS[clause], start, end))
            elif clause in ("ATTR", "REQUIRED_ATTR"):
                attrs.append(self._attr(start, end, required=clause == "REQUIRED_ATTR"))
            elif clause in ("GRAPH", "DYNAMIC_GRAPH"):
                subgraphs.append(Subgraph(self._name_at(start, end), clause == "DYNAMIC_GRAPH"))
            elif clause == "DATATYPE":
                symbol = self._port(PortKind.REQUIRED, start, end)
                type_symbols.append((symbol.name, symbol.dtype))
            elif clause == "OP_END_FACTORY_REG":
                break
            else:
                raise unit.error(f"{clause[:80]} is not a clause of REG_OP{unit.missing_hint()}", match.start(1))
        if code[start:end].strip() != self.name:
            raise unit.error(f"REG_OP({self.name}) ends with another name{odd_character(code[start:end])}", start)
        members = tuple(inputs), tuple(outputs), tuple(attrs), tuple(subgraphs), tuple(type_symbols)
        return check_members(Operator(self.name, *members, doc, self.location))

    def _cut_short(self) -> InputError:
        rest = self._unit.code[self.position : self._limit].lstrip()
        cause = f"REG_OP({self.name}) is cut short: expected a clause or .OP_END_FACTORY_REG({self.name})"
        cause += odd_character(rest[:200].partition("\n")[0]) or self._unit.missing_hint()
        return self._unit.error(cause, self._limit - len(rest) if rest[:1] not in ("", "}") else self.position - 1)

    def _name_at(self, start: int, end: int) -> str:
        return self._checked_name(self._unit.unmasked(start, end), start)

    def _checked_name(self, text: str, offset: int) -> str:
        name = text.strip()
        if not is_name(name):
            raise self._unit.error(not_a_name(name), offset)
        return name

    def _port(self, kind: PortKind, start: int, end: int) -> Port:
        arguments = self._unit.unmasked(start, end)
        port = _parse_port(arguments, kind)
        if port is None:
            self._checked_name(arguments.partition(",")[0], start)
            raise self._unit.error("expected a name, a comma and the tensor's types", start)
        return port

    def _attr(self, start: int, end: int, *, required: bool) -> Attr:
        arguments = self._unit.code[start:end].split(",", 2)
        name = self._name_at(start, start + len(arguments[0]))
        if len(arguments) != (2 if required else 3):
            form = "REQUIRED_ATTR(name, type)" if required else "ATTR(name, type, default)"
            raise self._unit.error(f"attribute {name} must be written {form}{odd_character(arguments[-1])}", start)
        spelling = self._checked_name(arguments[1].replace("\0", "?"), start)
        if spelling not in _ATTR_TYPES:
            raise self._unit.error(f"attribute {name} has the unsupported type {spelling}", start, UnsupportedError)
        attr_type = _ATTR_TYPES[spelling]
        if required:
            return Attr(name, attr_type, required)
        default = self._constants.default(end - len(arguments[2]), end, name, attr_type)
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
