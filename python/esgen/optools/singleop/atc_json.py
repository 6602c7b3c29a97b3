"""The JSON that `atc --singleop` reads: what it can hold, writing it, and checking a file written by hand."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from esgen.optools.singleop.case import (
    MAX_NAME_LENGTH,
    Case,
    PrivateAttr,
    find_attr,
    is_private,
    is_valid_name,
    make_case,
    read_attr,
    read_constant,
    read_range,
    without_repeats,
)
from esgen.optools.singleop.tensors import Slot, Tensor
from esgen.optools.specs.document import find_operator, load_json
from esgen.optools.specs.dtypes import dtype_name, format_name, read_dtype, read_format
from esgen.optools.specs.field import Field, suggest
from esgen.optools.specs.shapes import Range, Shape, format_shape
from gen_esb.diagnostics import InputError, Warn, warn_on_stderr
from gen_esb.output import write_atomically
from gen_esb.schema.dtypes import DATA_TYPES, FORMATS, data_type_named
from gen_esb.schema.model import AttrType, AttrValue, Operator, Port, PortKind, shortest_float32

MAX_ELEMENTS = 2**31 - 1

# atc looks each name up in two tables that disagree. These are the names that pass both.
_DTYPES = frozenset(
    {"bool", "int4", "uint1", "float16", "float", "float32", "double", "bfloat16"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
    | {"complex32", "complex64", "complex128", "hifloat8", "hifloat4", "float8_e5m2", "float8_e4m3fn"}
)
_FORMATS = frozenset(format_name(name) for name, number in FORMATS.items() if number < FORMATS["FORMAT_RESERVED"])
_FORMATS -= {"C1HWNCoC0", "FRACTAL_ZZ"}
_ATTR_TYPES = {
    AttrType.BOOL: "bool",
    AttrType.INT: "int",
    AttrType.FLOAT: "float",
    AttrType.STRING: "string",
    AttrType.TYPE: "data_type",
    AttrType.LIST_BOOL: "list_bool",
    AttrType.LIST_INT: "list_int",
    AttrType.LIST_FLOAT: "list_float",
    AttrType.LIST_STRING: "list_string",
    AttrType.LIST_LIST_INT: "list_list_int",
}
_ATTR_TYPES_BY_NAME = {name: attr_type for attr_type, name in _ATTR_TYPES.items()}
_DTYPE_TEXTS = {f"DT_{dtype_name(dtype).upper()}" for dtype in DATA_TYPES} | {"DT_FLOAT32"}
_DTYPE_NAMES = {number: name for name, number in DATA_TYPES.items()}
_UNKNOWN_SIZE = Range(0, -1)


def check_for_atc(case: Case) -> Case:
    """Refuses what the prototype allows but the JSON cannot say."""
    for _, _, tensor in case.input_slots() + case.output_slots():
        if tensor is None:
            continue
        if dtype_name(tensor.dtype) not in _DTYPES:
            tensor.source.fail(f"atc --singleop does not take the data type {dtype_name(tensor.dtype)}")
        for format in map(format_name, (tensor.format, tensor.origin_format)):
            if format not in _FORMATS:
                tensor.source.fail(f"atc --singleop does not take the format {format}")
        if math.prod(dim.low if isinstance(dim, Range) else dim for dim in tensor.shape or ()) > MAX_ELEMENTS:
            tensor.source.fail(f"{format_shape(tensor.shape)} is over atc's limit of {MAX_ELEMENTS:,} elements")
        if tensor.origin_shape == () and tensor.shape != ():
            tensor.source.fail("atc takes an empty origin_shape as unset, so only a scalar can have one")
    for attr in case.operator.attrs:
        if attr.name in case.attrs and attr.type not in _ATTR_TYPES:
            case.source.fail(f"atc --singleop cannot be given the {attr.type.value} attribute '{attr.name}'")
    return case


def write_json(cases: Iterable[Case], path: str | PathLike[str]) -> None:
    """Writes `to_json` of the cases to a file."""
    write_atomically(Path(path), to_json(cases).encode())


def to_json(cases: Iterable[Case]) -> str:
    """The cases as `atc --singleop` reads them."""
    cases = without_repeats(cases)
    entries = [_format_entry(case) for case in cases if not case.fuzzy]
    if fuzzy := [_format_entry(case) for case in cases if case.fuzzy]:
        entries += ['  {"compile_flag": 1}', *fuzzy]
    return "[\n" + ",\n".join(entries) + "\n]\n"


def _format_entry(case: Case) -> str:
    """One line for each tensor and attribute."""
    types = {attr.name: attr.type for attr in case.operator.attrs}
    attrs = {name: (types[name], value) for name, value in case.attrs.items()} | dict(
        sorted(case.private_attrs.items())
    )
    lists = {
        "input_desc": [_describe(slot, is_input=True) for slot in case.input_slots()],
        "output_desc": [_describe(slot, is_input=False) for slot in case.output_slots()],
        "attr": [
            {"name": name, "type": _ATTR_TYPES[attr_type], "value": _attr_value(value, attr_type)}
            for name, (attr_type, value) in attrs.items()
        ],
    }
    members = [f'"op": {json.dumps(case.operator.name)}', f'"name": {json.dumps(case.name)}']
    for key, items in lists.items():
        if items:
            members.append(f'"{key}": [\n      ' + ",\n      ".join(map(json.dumps, items)) + "\n    ]")
    return "  {\n    " + ",\n    ".join(members) + "\n  }"


def _describe(slot: Slot, *, is_input: bool) -> dict[str, object]:
    name, port, tensor = slot
    if tensor is None:
        return {"name": name, "type": "UNDEFINED", "format": "RESERVED", "shape": []}
    desc: dict[str, object] = {
        "name": name,
        "type": dtype_name(tensor.dtype),
        "format": format_name(tensor.format),
        "shape": plain_dims(tensor.shape),
    }
    if is_input and port.kind is PortKind.DYNAMIC:
        desc["dynamic_input"] = port.name
    if ranges := [[dim.low, dim.high] for dim in tensor.shape or () if isinstance(dim, Range)]:
        desc["shape_range"] = ranges
    if (tensor.origin_format, tensor.origin_shape) != (tensor.format, tensor.shape):
        desc |= {"origin_format": format_name(tensor.origin_format), "origin_shape": plain_dims(tensor.origin_shape)}
    if tensor.value is not None:
        desc |= {"is_const": True, "const_value": tensor.value}
    return desc


def plain_dims(shape: Shape | None) -> list[int]:
    """The shape as GE writes it."""
    return [-2] if shape is None else [-1 if isinstance(dim, Range) else dim for dim in shape]


def _attr_value(value: AttrValue, attr_type: AttrType) -> object:
    if attr_type is AttrType.TYPE:
        return DATA_TYPES[str(value)]  # As text, atc would read DT_BF16 as undefined.
    if isinstance(value, tuple):
        return [_attr_value(item, attr_type) for item in value]
    return float(shortest_float32(value)) if isinstance(value, float) else value


def read_json(
    path: str | PathLike[str], operators: Mapping[str, Operator], *, warn: Warn = warn_on_stderr
) -> list[Case]:
    """Checks a file by atc's rules and by the prototypes. The error lists the first fault of every entry."""
    return cases_of_json(load_json(Path(path)), operators, warn)


def cases_of_json(document: Field, operators: Mapping[str, Operator], warn: Warn) -> list[Case]:
    reader = _JsonReader(operators, warn)
    cases: list[Case] = []
    faults: list[InputError] = []
    for entry in document.items() or document.fail("the list of operators is empty"):
        try:
            if case := reader.read(entry):
                cases.append(case)
        except InputError as fault:
            faults.append(fault)
    if faults:
        raise InputError("\n".join([faults[0].cause, *map(str, faults[1:])]), faults[0].location)
    return without_repeats(cases)


class _JsonReader:
    def __init__(self, operators: Mapping[str, Operator], warn: Warn) -> None:
        self.operators = operators
        self.warn = warn
        self.ignored_keys: set[str] = set()
        self.fuzzy = False

    def read(self, entry: Field) -> Case | None:
        keys = self._keys(entry, [], ["op", "name", "input_desc", "output_desc", "attr", "compile_flag"])
        if "compile_flag" in keys and keys["compile_flag"].integer() == 1:
            if "op" in keys:
                entry.fail("atc does not compile an entry whose compile_flag is 1; give the flag an entry of its own")
            self.fuzzy = True
            return None
        entry.require(keys, ["op"])
        operator = find_operator(keys["op"], self.operators)
        inputs, outputs, attrs = (
            keys[key].items() if key in keys else [] for key in ("input_desc", "output_desc", "attr")
        )
        stated: dict[str, tuple[Tensor, ...]] = {port.name: () for port in operator.outputs}  # atc knows no rule.
        case = make_case(
            entry,
            operator,
            self._name(keys["name"]) if "name" in keys else "",
            self._bind(inputs, operator.inputs, is_input=True),
            stated | self._bind(outputs, operator.outputs, is_input=False),
            *self._attrs(attrs, operator),
            self.warn,
        )
        return replace(check_for_atc(case), fuzzy=self.fuzzy)

    def _keys(self, source: Field, required: list[str], optional: list[str]) -> dict[str, Field]:
        keys = source.entries()
        for key, value in keys.items():
            if key not in required and key not in optional and key not in self.ignored_keys:
                self.ignored_keys.add(key)
                self.warn(value.explain(f"atc ignores this key{suggest(key, required + optional)}"), value.location)
        source.require(keys, required)
        return {key: keys[key] for key in required + optional if key in keys}

    def _name(self, source: Field) -> str:
        name = source.text()
        if is_valid_name(name):
            return name
        if is_valid_name(name[:MAX_NAME_LENGTH]):
            self.warn(source.explain(f"atc cuts the file's name to {MAX_NAME_LENGTH} characters"), source.location)
            return name[:MAX_NAME_LENGTH]
        self.warn(source.explain("atc names files only with letters, digits, '.', '_' and '-'"), source.location)
        return ""

    def _attrs(self, sources: list[Field], operator: Operator) -> tuple[dict[str, AttrValue], dict[str, PrivateAttr]]:
        values: dict[str, AttrValue] = {}
        private: dict[str, PrivateAttr] = {}
        for source in sources:
            keys = self._keys(source, ["name", "type", "value"], [])
            name, type_name = keys["name"].text(), keys["type"].text()
            if name in values or name in private:
                keys["name"].fail(f"the attribute '{name}' appears twice")
            declared = [attr.name for attr in operator.attrs]
            if name and name not in declared:
                if not is_private(operator, name):
                    cause = f"{operator.name} has no attribute '{name}', which atc passes on unchecked"
                    self.warn(keys["name"].explain(cause + suggest(name, declared)), keys["name"].location)
                if type_name not in _ATTR_TYPES_BY_NAME:
                    keys["type"].fail(f"atc has no type '{type_name}'{suggest(type_name, _ATTR_TYPES_BY_NAME)}")
                attr_type = _ATTR_TYPES_BY_NAME[type_name]
                private[name] = PrivateAttr(attr_type, _read_value(keys["value"], attr_type))
                continue
            attr_type = find_attr(operator, name, keys["name"]).type
            if attr_type not in _ATTR_TYPES:
                source.fail(f"atc --singleop cannot be given the {attr_type.value} attribute '{name}'")
            if type_name != _ATTR_TYPES[attr_type]:
                keys["type"].fail(f"'{name}' has the type '{_ATTR_TYPES[attr_type]}', not '{type_name}'")
            values[name] = _read_value(keys["value"], attr_type)
        return values, private

    def _bind(self, sources: list[Field], ports: Sequence[Port], *, is_input: bool) -> dict[str, tuple[Tensor, ...]]:
        """Gives the tensors to the ports by position, as atc does."""
        optional = ["name", "shape_range", "origin_shape", "origin_format"]
        optional += ["dynamic_input", "is_const", "const_value"] if is_input else []
        descs = [self._keys(source, ["shape", "format", "type"], optional) for source in sources]
        names = [_slot_name(desc) for desc in descs]
        port_names = {port.name for port in ports}
        seen: set[str] = set()
        for source, desc, name in zip(sources, descs, names, strict=True):
            if name in seen and "dynamic_input" not in desc:
                source.fail(f"the name '{name}' appears twice, so atc would overwrite the earlier tensor")
            seen |= {name} if name else set()

        bound: dict[str, tuple[Tensor, ...]] = {}
        index = 0
        for port in ports:
            start = index
            if port.kind is PortKind.DYNAMIC:
                while index < len(descs) and names[index] == _member_name(descs[index], port, index - start):
                    index += 1
                if start == index < len(descs) and not names[index] and len(descs) - index > _fixed_after(port, ports):
                    hint = f'"dynamic_input": "{port.name}"' if is_input else f'"name": "{port.name}0" and so on'
                    sources[index].fail(f"'{port.name}' is dynamic, so its members need {hint}")
            elif index < len(descs):
                if "dynamic_input" in descs[index]:
                    sources[index].fail(f"'{port.name}' is not dynamic, but the tensor at its place has dynamic_input")
                if names[index] != port.name and names[index] in port_names:
                    sources[index].fail(f"tensors bind by position, and '{port.name}' comes here, not '{names[index]}'")
                index += 1
            tensors = [_read_tensor(sources[member], descs[member]) for member in range(start, index)]
            if None in tensors and port.kind is not PortKind.OPTIONAL:
                sources[start + tensors.index(None)].fail(f"'{port.name}' is not an optional input")
            bound[port.name] = tuple(tensor for tensor in tensors if tensor)
        if index < len(descs):
            sources[index].fail(f"no port is left for this tensor; the ports are: {', '.join(p.name for p in ports)}")
        return bound


def _read_value(source: Field, attr_type: AttrType) -> AttrValue:
    return _read_data_type(source) if attr_type is AttrType.TYPE else read_attr(source, attr_type)


def _slot_name(desc: Mapping[str, Field]) -> str:
    name = desc.get("dynamic_input") or desc.get("name")
    return name.text() if name else ""


def _member_name(desc: Mapping[str, Field], port: Port, member: int) -> str:
    return port.name if "dynamic_input" in desc else f"{port.name}{member}"


def _fixed_after(port: Port, ports: Sequence[Port]) -> int:
    return sum(later.kind is not PortKind.DYNAMIC for later in ports[ports.index(port) :])


def _read_tensor(source: Field, keys: Mapping[str, Field]) -> Tensor | None:
    no_dtype = keys["type"].text().upper() == "UNDEFINED"
    no_format = bool(re.fullmatch("(FORMAT_)?RESERVED|UNDEFINED", keys["format"].text().upper()))
    if no_dtype != no_format:
        source.fail('an absent input needs both "type": "UNDEFINED" and "format": "RESERVED"')
    shape = _read_shape(keys["shape"], keys.get("shape_range"))
    if no_dtype:
        return None

    dtype = read_dtype(keys["type"])
    if keys["type"].text().lower() not in _DTYPES and dtype_name(dtype) in _DTYPES:
        keys["type"].fail(f"atc does not take '{keys['type'].text()}'; write '{dtype_name(dtype)}'")
    format = _read_format(keys["format"])
    origin_dims = [dim.integer(-2) for dim in keys["origin_shape"].items()] if "origin_shape" in keys else []
    origin_shape = None if origin_dims == [-2] else tuple(_UNKNOWN_SIZE if dim < 0 else dim for dim in origin_dims)

    is_const = "is_const" in keys and keys["is_const"].boolean()
    if is_const != ("const_value" in keys):
        source.fail('a constant needs both "is_const": true and "const_value"')
    return Tensor(
        dtype,
        shape,
        format,
        origin_shape if origin_dims else shape,
        _read_format(keys["origin_format"]) if "origin_format" in keys else format,
        read_constant(keys["const_value"], keys["const_value"].items(), dtype, shape) if is_const else None,
        source,
    )


def _read_format(source: Field) -> str:
    format = read_format(source)
    if source.text().upper() != format_name(format).upper():
        source.fail(f"atc does not take '{source.text()}'; write '{format_name(format)}'")
    return format


def _read_shape(source: Field, range_source: Field | None) -> Shape | None:
    dims = [dim.integer(-2) for dim in source.items()]
    ranges = [read_range(pair) for pair in range_source.items()] if range_source else []
    if -2 in dims and dims != [-2]:
        source.fail("-2 means an unknown rank, and must be the only dimension")
    if len(ranges) != dims.count(-1):
        (range_source or source).fail(
            f"shape_range needs one pair for each -1 in the shape: {dims.count(-1)}, not {len(ranges)}"
        )
    remaining = iter(ranges)
    return None if dims == [-2] else tuple(next(remaining) if dim < 0 else dim for dim in dims)


def _read_data_type(source: Field) -> str:
    if not source.is_text:
        return _DTYPE_NAMES.get(source.integer()) or source.fail(f"no data type has the number {source.value}")
    if source.text() not in _DTYPE_TEXTS:
        source.fail(f"atc would read '{source.text()}' as undefined; write the number {DATA_TYPES[read_dtype(source)]}")
    return data_type_named(source.text()) or "DT_UNDEFINED"
