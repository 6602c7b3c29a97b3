"""Reads the JSON from which CANN's msopgen starts an operator, as the Ascend C class that it would write."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.readers.cpp.builtins import CONSTANTS, BuiltInNames
from gen_esb.readers.cpp.expressions import evaluate, tokenize
from gen_esb.readers.cpp.values import EvaluationError, Value, to_attr_value, to_default
from gen_esb.readers.definition import Definition, Form, UnsupportedError, check_members, is_name, not_a_name
from gen_esb.schema.dtypes import TYPE_FAMILIES, data_type_named
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, AttrValue, Operator, Port, PortKind

_Record = dict[str, Any]

_ATTR_TYPES = {attr_type.name.lower(): attr_type for attr_type in AttrType}
# Spellings of CANN's other files, which get into these.
_NEAR_ATTR_TYPES = {name.replace("_", ""): each for name, each in _ATTR_TYPES.items()} | {
    "str": AttrType.STRING,
    "liststr": AttrType.LIST_STRING,
}
_FAMILIES = {name.lower(): types for name, types in TYPE_FAMILIES.items() if name != "FLOAT"}
_FAMILIES |= {"quantizedtype": _FAMILIES["quantifiedtype"], "all": _FAMILIES["all"] | {"DT_VARIANT"}}
_MINDSPORE_TYPE = re.compile(r"(?:([IUF])(8|16|32|64)|BOOL)_\w+")
_MINDSPORE_KINDS = {"I": "int", "U": "uint", "F": "float"}
_TEST_CASE_KEY = re.compile(rb'"(?:shape|case_name)"\s*:')


def looks_like(data: bytes) -> bool:
    """Test cases and single-operator descriptions have the same keys, and shapes as well."""
    has_ports = b'"input_desc"' in data or b'"output_desc"' in data
    return has_ports and b'"op"' in data and b'"name"' in data and not _TEST_CASE_KEY.search(data)


def read(document: object, location: Location, warn: Warn) -> Iterator[Definition | InputError]:
    """An error on its own is about an entry that names no operator."""
    entries = [document] if isinstance(document, dict) else document
    if not isinstance(entries, list) or not any(isinstance(entry, dict) and "op" in entry for entry in entries):
        cause = 'holds no prototypes: expected msopgen\'s [{"op": ...}], or a registry\'s {"operators": [...]}'
        raise InputError(cause, location)
    by_name: dict[str, _Record] = {}
    for index, entry in enumerate(entries, 1):
        name = entry.get("op") if isinstance(entry, dict) else None
        if not isinstance(name, str):
            yield InputError(f'entry {index} is lost: it has no "op" with a name', location)
            continue
        if name.strip() in by_name:
            warn(f"{name[:80]!r} is described twice; the last counts, as for msopgen", location)
        by_name[name.strip()] = entry
    for name, entry in by_name.items():
        try:
            yield Definition(name, location, _Entry(name, location, warn).operator(entry), Form.MSOPGEN)
        except InputError as error:
            yield Definition(name, location, error, Form.MSOPGEN)


class _Entry:
    def __init__(self, name: str, location: Location, warn: Warn) -> None:
        self._name = name
        self._location = location
        self._report = warn

    def operator(self, entry: _Record) -> Operator:
        if not is_name(self._name):
            raise InputError(not_a_name(self._name), self._location)
        for key in sorted(entry.keys() & {"inputs", "input", "outputs", "output", "attrs", "attributes", "attr_desc"}):
            self._warn(f'"{key}" is not read; the keys are "input_desc", "output_desc" and "attr"')
        given_inputs, given_outputs = (list(self._members(entry, key)) for key in ("input_desc", "output_desc"))
        inputs = [self._port(*each, ("optional", "dynamic")) for each in given_inputs]
        outputs = [self._port(*each, ("dynamic",)) for each in given_outputs]
        self._warn_of_dropped(given_inputs + given_outputs)
        attrs = [self._attr(*each) for each in self._members(entry, "attr")]
        return check_members(Operator(self._name, tuple(inputs), tuple(outputs), tuple(attrs), location=self._location))

    def _fail(self, cause: str, kind: type[InputError] = InputError) -> NoReturn:
        raise kind(f"{self._name}: {cause}", self._location)

    def _warn(self, cause: str) -> None:
        self._report(f"{self._name}: {cause}", self._location)

    def _members(self, entry: _Record, key: str) -> Iterator[tuple[str, _Record]]:
        records = entry.get(key) or []
        if not isinstance(records, list):
            self._fail(f'"{key}" must be an array')
        members: dict[str, _Record] = {}
        for record in records:
            if not isinstance(record, dict) or not isinstance(record.get("name"), str):
                self._fail(f'each item of "{key}" must be an object with a "name"')
            if not is_name(name := record["name"].strip()):
                self._fail(not_a_name(name))
            if name in members:
                self._warn(f'{name} is in "{key}" twice; the last counts')
            members[name] = record
        return iter(members.items())

    def _param_type(self, name: str, record: _Record, *known: str) -> str:
        given = record.get("param_type")
        if given is not None and given not in known:
            self._warn(f"the param_type of {name} is none of {', '.join(known)}, so it is required, as for msopgen")
        return given if given in known else "required"

    def _port(self, name: str, record: _Record, kinds: tuple[str, ...]) -> Port:
        kind = self._param_type(name, record, "required", "optional", "dynamic")
        given = record.get("type") or []
        spellings = [given] if isinstance(given, str) else given
        if not isinstance(spellings, list) or not all(isinstance(each, str) for each in spellings):
            self._fail(f'the "type" of {name} must be a string or an array of strings')
        types = ", ".join(
            dict.fromkeys([found for each in spellings for found in self._data_types(name, each.strip())])
        )
        return Port(name, PortKind(kind if kind in kinds else "required"), f"TensorType({{{types}}})" if types else "")

    def _warn_of_dropped(self, ports: list[tuple[str, _Record]]) -> None:
        """msopgen goes on without such a port, so that those after it get other numbers than here."""
        for key in ("type", "format"):
            lacking = [name for name, record in ports if key not in record and not _has_mindspore_types(record)]
            if lacking and any(key in record for _, record in ports):
                self._warn(f'msopgen drops {", ".join(lacking)}, unless given a "{key}"')

    def _data_types(self, port: str, spelling: str) -> list[str]:
        if match := _MINDSPORE_TYPE.fullmatch(spelling):
            spelling = _MINDSPORE_KINDS[match[1]] + match[2] if match[1] else "bool"
        if data_type := data_type_named(spelling):
            return [data_type]
        if spelling.lower() not in _FAMILIES and spelling != "None_None":
            self._warn(f"{spelling[:80]!r} of {port} is not a data type, and is left out")
        return sorted(_FAMILIES.get(spelling.lower(), ()))

    def _attr(self, name: str, record: _Record) -> Attr:
        if not isinstance(record.get("type"), str):
            self._fail(f'attribute {name} needs a "type"')
        spelling = record["type"].strip()
        attr_type = _ATTR_TYPES.get(spelling) or _NEAR_ATTR_TYPES.get(spelling.lower().replace("_", ""))
        if attr_type is None:
            self._fail(f"attribute {name} has the unsupported type {spelling[:80]!r}", UnsupportedError)
        if spelling not in _ATTR_TYPES:
            self._warn(f'msopgen drops attribute {name}, unless its type is written "{attr_type.name.lower()}"')
        if self._param_type(name, record, "required", "optional") == "required":
            return Attr(name, attr_type, required=True)
        if record.get("default_value") is None:
            self._warn(f'optional attribute {name} has no "default_value", so its default is zero, false or empty')
        try:
            return Attr(name, attr_type, False, _default(record.get("default_value"), attr_type))
        except (EvaluationError, RecursionError, UnicodeError) as error:
            self._fail(f"cannot evaluate the default of {name}: {error}")


def _has_mindspore_types(port: _Record) -> bool:
    """Those hold the format too."""
    return _MINDSPORE_TYPE.search(str(port.get("type"))) is not None


def _default(given: object, attr_type: AttrType) -> AttrValue | None:
    """msopgen pastes the value into C++, so a string may hold an expression. Nothing means zero, false or empty."""
    given = given.strip() if isinstance(given, str) else given
    if attr_type is AttrType.STRING and not isinstance(given, list | dict):
        text = "" if given is None else given if isinstance(given, str) else json.dumps(given)
        return to_attr_value(text.encode().decode(), attr_type)
    if isinstance(given, list) and attr_type in ELEMENT_TYPES:
        items = [_default(item, ELEMENT_TYPES[attr_type]) for item in given]
        return tuple([item for item in items if item is not None])
    text = "{}" if given in (None, "") else given if isinstance(given, str) else json.dumps(given)
    tokens = [{"[": "{", "]": "}"}.get(token, token) for token in tokenize(text.encode().decode())]
    return to_default(evaluate(tokens, _Names()), attr_type)


class _Names(BuiltInNames):
    """C++'s and GE's constants, with Python's and JSON's spellings, and data types as ports have them."""

    def value(self, name: str, depth: int) -> Value:
        spellings = name.lower(), name.upper(), data_type_named(name) or name
        return super().value(next((each for each in spellings if each in CONSTANTS), name), depth)
