"""A history registry's operators.json, in both directions and in the format of CANN's gen_esb."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.readers.definition import Definition, UnsupportedError, check_members, is_name, not_a_name
from gen_esb.schema.dtypes import DATA_TYPES
from gen_esb.schema.model import (
    ELEMENT_TYPES,
    Attr,
    AttrType,
    AttrValue,
    Operator,
    Port,
    PortKind,
    Subgraph,
    to_float32,
)

_T = TypeVar("_T")
JsonObject = dict[str, Any]

_INPUT_KINDS = {"INPUT": PortKind.REQUIRED, "OPTIONAL_INPUT": PortKind.OPTIONAL, "DYNAMIC_INPUT": PortKind.DYNAMIC}
_OUTPUT_KINDS = {"OUTPUT": PortKind.REQUIRED, "DYNAMIC_OUTPUT": PortKind.DYNAMIC}
_SUBGRAPH_KINDS = {"STATIC": False, "DYNAMIC": True}
_ATTR_TYPES = {attr_type.value: attr_type for attr_type in AttrType}
_EMPTY_TENSOR = "Tensor()"
# JSON has no infinity. CANN's tool writes null, which loses the value; this number becomes infinite at 32 bits.
_INFINITY = 1e39
_NAN = "nan"
_JSON_NAMES = {str: "a string", bool: "true or false", list: "an array"}


def format_operators(operators: Iterable[Operator]) -> str:
    """The text of an operators.json."""
    records = [operator_to_json(operator) for operator in sorted(operators, key=lambda operator: operator.name)]
    return json.dumps({"operators": records}, indent=2, sort_keys=True, ensure_ascii=False)


def operator_to_json(operator: Operator) -> JsonObject:
    return {
        "attrs": [_attr_to_json(attr) for attr in operator.attrs],
        "inputs": _ports_to_json(operator.inputs, _INPUT_KINDS),
        "op_type": operator.name,
        "outputs": _ports_to_json(operator.outputs, _OUTPUT_KINDS),
        "subgraphs": [
            {"name": graph.name, "type": "DYNAMIC" if graph.dynamic else "STATIC"} for graph in operator.subgraphs
        ],
    }


def _ports_to_json(ports: Iterable[Port], kinds: dict[str, PortKind]) -> list[JsonObject]:
    spellings = {kind: spelling for spelling, kind in kinds.items()}
    return [
        {**({"dtype": port.dtype} if port.dtype else {}), "name": port.name, "type": spellings[port.kind]}
        for port in ports
    ]


def _attr_to_json(attr: Attr) -> JsonObject:
    record = {"name": attr.name, "required": attr.required, "type": attr.type.value}
    if attr.required:
        return record
    default = json.dumps(_value_to_json(attr.default), separators=(",", ":"), ensure_ascii=False)
    return {"default_value": default, **record}


def _value_to_json(value: AttrValue | None) -> object:
    if isinstance(value, tuple):
        return [_value_to_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return _NAN if math.isnan(value) else math.copysign(_INFINITY, value)
    return _EMPTY_TENSOR if value is None else value


def read_operators_json(document: JsonObject, location: Location, warn: Warn) -> Iterator[Definition]:
    reader = _RecordReader(location, warn)
    for index, record in enumerate(reader.records(document, "operators")):
        reader.context = f"operators[{index}]"
        name = reader.context = reader.name(record, "op_type")
        try:
            yield Definition(name, reader.location, reader.operator(name, record))
        except InputError as error:
            yield Definition(name, reader.location, error)


class _RecordReader:
    def __init__(self, location: Location, warn: Warn) -> None:
        self.location = location
        self.context = "top level"
        self._warn = warn
        self._ports: dict[tuple[str, str, str], Port] = {}  # Most ports recur, and looking one up beats making it.

    def operator(self, name: str, record: JsonObject) -> Operator:
        operator = Operator(
            name,
            tuple([self._port(port, _INPUT_KINDS) for port in self.records(record, "inputs")]),
            tuple([self._port(port, _OUTPUT_KINDS) for port in self.records(record, "outputs")]),
            tuple([self._attr(attr) for attr in self.records(record, "attrs")]),
            tuple([self._subgraph(graph) for graph in self.records(record, "subgraphs")]),
            location=self.location,
        )
        return check_members(operator)

    def records(self, record: JsonObject, key: str) -> list[JsonObject]:
        items = self._field(record, key, list, [])
        for item in items:
            if not isinstance(item, dict):
                raise self._error(f'each item of "{key}" must be an object')
        return items

    def name(self, record: JsonObject, key: str = "name") -> str:
        name = self._field(record, key, str)
        if not is_name(name):
            raise self._error(not_a_name(name))
        return name

    def _port(self, record: JsonObject, kinds: dict[str, PortKind]) -> Port:
        kind = self._kind(record, kinds)
        key = (self._field(record, "name", str), record["type"], self._field(record, "dtype", str, ""))
        if key not in self._ports:
            self._ports[key] = Port(self.name(record), kind, self._text(key[2]))
        return self._ports[key]

    def _subgraph(self, record: JsonObject) -> Subgraph:
        return Subgraph(self.name(record), self._kind(record, _SUBGRAPH_KINDS))

    def _attr(self, record: JsonObject) -> Attr:
        name, spelling = self.name(record), self._field(record, "type", str)
        if spelling not in _ATTR_TYPES:
            raise UnsupportedError(f"attribute {name} has the unsupported type {spelling!r}", self.location)
        attr_type = _ATTR_TYPES[spelling]
        if self._field(record, "required", bool):
            return Attr(name, attr_type, required=True)
        if record.get("default_value") is None:
            raise UnsupportedError(f"optional attribute {name} has no default_value", self.location)
        text = self._field(record, "default_value", str)
        try:
            value = json.loads(text)
            is_empty_tensor = attr_type is AttrType.TENSOR and value == _EMPTY_TENSOR
            return Attr(name, attr_type, False, None if is_empty_tensor else self._value(value, attr_type))
        except (RecursionError, ValueError):
            raise self._error(f"the default of {name} is no {spelling}: {text[:80]!r}") from None

    def _value(self, value: Any, attr_type: AttrType) -> AttrValue:
        match attr_type, value:
            case AttrType.BOOL, bool():
                return bool(value)
            case _, bool():
                pass
            case AttrType.INT, int() if -(2**63) <= value < 2**63:
                return int(value)
            case AttrType.FLOAT, int() | float():
                return to_float32(value)
            case AttrType.FLOAT, str() if value == _NAN:
                return math.nan
            case AttrType.FLOAT, None:
                self._warn(
                    f"{self.context}: a default that is not finite was stored as null; taking +inf", self.location
                )
                return math.inf
            case AttrType.STRING, str() if "\0" not in value:
                return self._text(value)
            case AttrType.TYPE, str() if value in DATA_TYPES:
                return str(value)
            case _, list() if attr_type in ELEMENT_TYPES:
                return tuple([self._value(item, ELEMENT_TYPES[attr_type]) for item in value])
        raise ValueError(value)

    def _text(self, text: str) -> str:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self._error(f"{text[:80]!r} holds half of a surrogate pair") from None
        return text

    def _kind(self, record: JsonObject, kinds: dict[str, _T]) -> _T:
        spelling = self._field(record, "type", str)
        if spelling not in kinds:
            raise self._error(f'"type" must be one of {", ".join(kinds)}, not {spelling[:80]!r}')
        return kinds[spelling]

    def _field(self, record: JsonObject, key: str, expected: type[_T], default: _T | None = None) -> _T:
        value = record.get(key, default)
        if not isinstance(value, expected):
            raise self._error(f'"{key}" must be {_JSON_NAMES[expected]}')
        return value

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.context}: {cause}", self.location)
