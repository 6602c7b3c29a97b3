"""Reads the chips that an Ascend C class has a kernel for, and the data types of each variant of that kernel."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.unit import Unit
from gen_esb.readers.cpp.values import EvaluationError, to_attr_value
from gen_esb.readers.definition import Kernels
from gen_esb.readers.op_def_statements import Constructor, MethodCall
from gen_esb.schema.model import AttrType

_ADD_CONFIG = re.compile(r'AddConfig\s*\(\s*"(\w+)"\s*(?:,\s*(\w+)\s*(\()?[^;]{0,200}?)?\)\s*[;.]')
_TYPES = re.compile(r"\.\s*DataType\s*\(")


def read_kernels(constructor: Constructor, constants: Constants, end: int, on_ai_cpu: bool) -> Kernels:
    """`end` is where the class is registered. A kernel whose types take a compiler to find has no ports."""
    unit = constants.unit
    calls = (
        (statement.name or _text(unit, statement.calls[0]).strip('"'), call)
        for statement in constructor.statements
        for call in statement.calls
        if call.name == "DataType"
    )
    shared = _types(constants, calls)
    if on_ai_cpu:
        return {"aicpu": shared}
    kernels = {}
    for config in _ADD_CONFIG.finditer(unit.text, constructor.class_start, end):
        if not unit.code.startswith("AddConfig", config.start()):  # In a comment.
            continue
        chip, variable, is_call = config.groups()
        before = unit.code[constructor.class_start : config.start()]
        if not variable:
            kernels[chip] = shared
        elif is_call or not _is_filled_in_sight(variable, before):
            kernels[chip] = {}
        else:
            own = dict(_config_calls(unit, variable, constructor.class_start, config.start()))
            kept = {name: types for name, types in shared.items() if name not in own}
            kernels[chip] = kept | _types(constants, own.items())
    return kernels


def _is_filled_in_sight(variable: str, code: str) -> bool:
    handed_on = re.search(rf"[(,]\s*&?\s*{variable}\s*[,)]", re.sub(r"AddConfig\s*\([^;]*", "", code))
    return not handed_on and re.search(rf"OpAICoreConfig\s+{variable}\s*;", code) is not None


def _config_calls(unit: Unit, variable: str, start: int, end: int) -> Iterator[tuple[str, MethodCall]]:
    port = re.compile(rf'\b{variable}\s*\.\s*(?:Input|Output)\s*\(\s*"(\w+)"')
    for match in port.finditer(unit.text, start, end):
        statement_end = unit.code.find(";", match.end())
        if unit.code.startswith(variable, match.start()) and (
            types := _TYPES.search(unit.code, match.end(), statement_end)
        ):
            yield match[1], MethodCall("DataType", types.end(), unit.closing_parenthesis(types.end(), end))


def _types(constants: Constants, calls: Iterable[tuple[str, MethodCall]]) -> dict[str, tuple[str, ...]]:
    found = {}
    for name, call in calls:
        try:
            types = to_attr_value(constants.value(call.start, call.end), AttrType.LIST_TYPE)
        except EvaluationError:
            return {}
        found[name] = tuple(map(str, types)) if isinstance(types, tuple) else ()
    return found


def _text(unit: Unit, call: MethodCall) -> str:
    return unit.text[call.start : call.end].strip()
