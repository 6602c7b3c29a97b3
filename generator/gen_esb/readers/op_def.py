"""Reads Ascend C operator classes, `class Name : public OpDef { ... }; OP_ADD(Name);`, as CANN's op_build would."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from gen_esb.diagnostics import InputError, Warn, odd_character
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.docs import doc_comment
from gen_esb.readers.cpp.values import EvaluationError, to_attr_value
from gen_esb.readers.definition import Definition, Form, UnsupportedError, check_members, is_name, not_a_name
from gen_esb.readers.op_def_kernels import read_kernels
from gen_esb.readers.op_def_statements import Constructor, Constructors, MethodCall, Statement
from gen_esb.schema.dtypes import DATA_TYPES
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, AttrValue, Operator, Port, PortKind

_OP_ADD = re.compile(r"OP_ADD(?<!\wOP_ADD)\s*([(]|[^\0-\x7f\w\s]+)[\s(]*(\w*)")
_LITERAL_TYPES = re.compile(r"\s*\{(?:\s*(?:ge::)?DT_\w+\s*[,}])+\s*")
_OPTION = re.compile(r"\s*(?:ops::)?(?:Option::)?(REQUIRED|OPTIONAL|DYNAMIC|VIRTUAL|IGNORE)\s*")

# A graph has no virtual or ignored inputs, and no optional outputs.
_INPUT_KINDS = {"REQUIRED": PortKind.REQUIRED, "OPTIONAL": PortKind.OPTIONAL, "DYNAMIC": PortKind.DYNAMIC}
_OUTPUT_KINDS = {**_INPUT_KINDS, "OPTIONAL": PortKind.REQUIRED}
ZEROS: dict[AttrType, AttrValue] = {
    AttrType.INT: 0,
    AttrType.FLOAT: 0.0,
    AttrType.BOOL: False,
    AttrType.STRING: "",
    **dict.fromkeys(ELEMENT_TYPES.keys() - {AttrType.LIST_TYPE, AttrType.LIST_STRING}, ()),
}
_SETTERS = {attr_type.value: attr_type for attr_type in ZEROS}


def read_op_defs(constants: Constants, spans: list[tuple[int, int]], warn: Warn) -> Iterator[Definition]:
    """The classes that are registered in some spans of the unit."""
    unit, constructors = constants.unit, Constructors(constants)
    registrations = {match[2]: match for span in spans for match in _OP_ADD.finditer(unit.code, *span)}
    for name, registration in registrations.items():
        location = unit.location(registration.start())
        form = Form.AICPU_OP_DEF if "_aicpu_def." in location.path.rpartition("/")[2].lower() else Form.OP_DEF
        try:
            unit.require_certain(*registration.span())
            if registration[1] != "(":
                raise unit.error(f"expected ( after OP_ADD{odd_character(registration[1])}", registration.start())
            if not is_name(name):
                raise unit.error(not_a_name(name), registration.start(2))
            constructor = constructors.find(name, location)
            operator = _Class(constructor, constants).read(name, warn)
            on_ai_cpu = form is Form.AICPU_OP_DEF
            kernels = partial(read_kernels, constructor, constants, registration.start(), on_ai_cpu)
            yield Definition(name, operator.location or location, operator, form, read_kernels=kernels)
        except InputError as error:
            yield Definition(name, location, error, form)


class _Class:
    def __init__(self, constructor: Constructor, constants: Constants) -> None:
        self._constructor = constructor
        self._unit = constants.unit
        self._constants = constants

    def read(self, name: str, warn: Warn) -> Operator:
        members: dict[str, dict[str, list[MethodCall]]] = {"Input": {}, "Output": {}, "Attr": {}}
        for statement in self._constructor.statements:
            # Naming a member again reopens it.
            members[statement.calls[0].name].setdefault(self._name(statement), []).extend(statement.calls)
        operator = Operator(
            name,
            tuple(self._ports(members["Input"], _INPUT_KINDS)),
            tuple(self._ports(members["Output"], _OUTPUT_KINDS)),
            tuple([self._attr(attr_name, calls) for attr_name, calls in members["Attr"].items()]),
            doc=doc_comment(self._unit, self._constructor.class_start, warn),
            location=self._unit.location(self._constructor.class_start),
        )
        return check_members(operator)

    def _refusal(self, cause: str, call: MethodCall) -> InputError:
        return self._unit.error(cause, call.start, UnsupportedError)

    def _value(self, call: MethodCall, what: str, attr_type: AttrType) -> AttrValue:
        try:
            return to_attr_value(self._constants.value(call.start, call.end), attr_type)
        except EvaluationError as error:
            raise self._refusal(f"cannot evaluate {what}: {error}", call) from None

    def _name(self, statement: Statement) -> str:
        first = statement.calls[0]
        name = str(self._value(first, "the name", AttrType.STRING)) if statement.name is None else statement.name
        if not is_name(name):
            raise self._refusal(not_a_name(name), first)
        return name

    def _options(self, calls: list[MethodCall], setter: str) -> Iterator[str]:
        for call in calls:
            if call.name == setter:
                match = _OPTION.fullmatch(self._unit.code, call.start, call.end)
                if match is None:
                    raise self._refusal(f"{setter} must be given REQUIRED, OPTIONAL or DYNAMIC", call)
                yield match[1]

    def _ports(self, ports: dict[str, list[MethodCall]], kinds: dict[str, PortKind]) -> Iterator[Port]:
        for name, calls in ports.items():
            option = ["REQUIRED", *self._options(calls, "ParamType")][-1]
            if option in kinds:
                types = ", ".join(dict.fromkeys(self._data_types(calls)))
                on_host = any(call.name in ("Scalar", "ScalarList", "ValueDepend") for call in calls)
                yield Port(name, kinds[option], f"TensorType({{{types}}})" if types else "", on_host)

    def _data_types(self, calls: list[MethodCall]) -> list[str]:
        """No signature depends on these, so a list that takes a compiler is left out."""
        call = next((call for call in reversed(calls) if call.name in ("DataType", "DataTypeList")), None)
        if call is None:
            return []
        if _LITERAL_TYPES.fullmatch(self._unit.code, call.start, call.end):
            names = re.findall(r"DT_\w+", self._unit.code[call.start : call.end])
            return names if DATA_TYPES.keys() >= set(names) else []
        try:
            types = to_attr_value(self._constants.value(call.start, call.end), AttrType.LIST_TYPE)
        except EvaluationError:
            return []
        return [str(name) for name in types] if isinstance(types, tuple) else []

    def _attr(self, name: str, calls: list[MethodCall]) -> Attr:
        setters = [call for call in calls if call.name in _SETTERS]
        if not setters:
            raise self._refusal(f"attribute {name} is given no type", calls[0])
        attr_type = _SETTERS[setters[-1].name]
        if "OPTIONAL" not in list(self._options(calls, "AttrType")):
            return Attr(name, attr_type, required=True)
        default = ZEROS[attr_type]
        for call in setters:
            if call.name == attr_type.value and self._unit.code[call.start : call.end].strip():
                default = self._value(call, f"the default of {name}", attr_type)
        return Attr(name, attr_type, False, default)
