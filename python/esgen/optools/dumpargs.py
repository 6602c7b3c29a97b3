"""The records that aclopStartDumpArgs and aclopStopDumpArgs leave behind: one for each distinct aclnn call."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from esgen.optools.singleop.case import Case, find_attr, read_attr
from esgen.optools.singleop.spec import case_of_entry
from esgen.optools.specs.document import SPEC_VERSION, find_operator, load_json
from esgen.optools.specs.dtypes import dtype_name
from esgen.optools.specs.field import Field
from esgen.optools.specs.shapes import format_shape
from esgen.optools.specs.yaml_text import Inline, dump_yaml
from gen_esb.diagnostics import InputError, Location, Warn, warn_on_stderr
from gen_esb.schema.dtypes import DATA_TYPES
from gen_esb.schema.model import AttrType, AttrValue, Operator, Port, PortKind, shortest_float32, to_float32

_DTYPE_NAMES = {number: dtype_name(name) for name, number in DATA_TYPES.items()}


@dataclass(frozen=True, slots=True)
class DumpedTensor:
    name: str
    dtype: str  # In the dump's spelling, as the format is: "float16", "ND".
    shape: tuple[int, ...]
    format: str
    origin_shape: tuple[int, ...]
    origin_format: str
    has_sub_format: bool
    value: tuple[float | None, ...] | None  # The elements of an input whose value the operator depends on.


DumpedPort = tuple[DumpedTensor, ...]  # Empty for an absent optional input.


@dataclass(frozen=True, slots=True)
class Record:
    op_type: str
    inputs: tuple[DumpedPort, ...]
    outputs: tuple[DumpedPort, ...]
    attrs: tuple[tuple[str, Any], ...]
    source: Field = field(compare=False, repr=False)


def read_dump(folder: str | PathLike[str], *, warn: Warn = warn_on_stderr) -> list[Record]:
    """The distinct records of every process in the folder. A file that cannot be read gives a warning."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError("not a folder", Location(str(folder)))
    # <pid>_debug has every record; <pid>_opcompile and <pid> repeat some of them.
    folders = sorted(folder.glob("*_debug")) or sorted(folder.glob("*_opcompile")) or [folder]
    paths = sorted((path for folder in folders for path in folder.glob("*.json")), key=_natural_order)
    if not paths:
        raise InputError(
            "no records here; they are written by aclopStopDumpArgs, for aclnn calls only and not for graphs",
            Location(str(folder)),
        )
    records: dict[Record, None] = {}
    for path in paths:
        try:
            records[_read_record(load_json(path))] = None
        except InputError as error:
            warn(f"skipped: {error.cause}", error.location)
    return list(records)


def _natural_order(path: Path) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split("([0-9]+)", path.name))]


def _keys(source: Field, *required: str) -> dict[str, Field]:
    """Releases add keys, so unknown ones are no fault."""
    keys = {key: value for key, value in source.entries().items() if not value.is_null}
    source.require(keys, required)
    return keys


def _read_record(document: Field) -> Record:
    keys = _keys(document, "op_type")
    inputs, outputs, attrs = (keys[key].items() if key in keys else [] for key in ("inputs", "outputs", "attrs"))
    return Record(
        keys["op_type"].text(),
        tuple(map(_read_port, inputs)),
        tuple(map(_read_port, outputs)),
        tuple(_read_attr(attr) for attr in attrs if not attr.is_null),
        document,
    )


def _read_port(source: Field) -> DumpedPort:
    members = source.items() if source.is_list else [source]
    return tuple(_read_tensor(member) for member in members if not member.is_null)


def _read_tensor(source: Field) -> DumpedTensor:
    keys = _keys(source, "dtype", "shape", "format")
    data = keys.get("const_data")  # The text "NULL" when the value was not at hand.
    return DumpedTensor(
        keys["name"].text() if "name" in keys else "",
        keys["dtype"].text(),
        tuple(dim.integer() for dim in keys["shape"].items()),
        keys["format"].text(),
        tuple(dim.integer() for dim in keys.get("origin_shape", keys["shape"]).items()),
        keys.get("origin_format", keys["format"]).text(),
        "sub_format" in keys or "c0_format" in keys,
        tuple(map(_read_element, data.items())) if data and data.is_list else None,
    )


def _read_element(source: Field) -> float | None:
    if source.is_null:  # How the writer's JSON library prints infinity and NaN.
        return None
    return source.value if isinstance(source.value, int) else source.number(sys.float_info.max)


def _read_attr(source: Field) -> tuple[str, Any]:
    def scalar(item: Field) -> object:
        if item.is_text:
            return item.text()
        number = _read_element(item)
        return float(shortest_float32(to_float32(number))) if isinstance(number, float) else number

    keys = _keys(source, "name")
    value = keys.get("value", Field(None))
    return keys["name"].text(), tuple(map(scalar, value.items())) if value.is_list else scalar(value)


def format_table(records: Iterable[Record]) -> str:
    """A block of lines for each record, with one tensor or attribute to a cell."""
    rows = [["Operator", "Inputs", "Outputs", "Attributes"]]
    for record in records:
        attrs = [f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in record.attrs]
        columns = [[record.op_type], _tensor_cells(record.inputs), _tensor_cells(record.outputs), attrs]
        for line in range(max(map(len, columns))):
            rows.append([_printable(column[line]) if line < len(column) else "" for column in columns])
    widths = [max(len(row[column]) for row in rows) for column in range(3)] + [0]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _tensor_cells(ports: Sequence[DumpedPort]) -> list[str]:
    cells = []
    for port in ports:
        for index, tensor in enumerate(port):
            cell = f"{tensor.name}{index if len(port) > 1 else ''}: {tensor.dtype}{format_shape(tensor.shape)}"
            cell += f" {tensor.format}"
            if (tensor.origin_shape, tensor.origin_format) != (tensor.shape, tensor.format):
                cell += f" from {format_shape(tensor.origin_shape)} {tensor.origin_format}"
            if tensor.value is not None:
                cell += f" = {json.dumps(tensor.value[:8])}{'...' * (len(tensor.value) > 8)}"
            cells.append(cell)
        cells += [] if port else ["-"]
    return cells


def to_case(record: Record, operators: Mapping[str, Operator]) -> Case:
    """The record, checked against its prototype."""
    return case_of_entry(Field(to_spec_entry(record, operators), path=record.source.path), operators)


def to_spec_entry(record: Record, operators: Mapping[str, Operator]) -> dict[str, object]:
    """The record as an entry of a single-operator spec, without the attributes that have their defaults."""
    operator = find_operator(Field(record.op_type, "op_type", record.source.path), operators)
    attrs = {}
    for name, value in record.attrs:
        source = Field(value, f"attrs.{name}", record.source.path)
        attr = find_attr(operator, name, source)
        if attr.type is AttrType.TYPE and isinstance(value, int):  # Kernels declare these as integers.
            value = _DTYPE_NAMES.get(value) or source.fail(f"no data type has the number {value}")
        if read_attr(Field(value, source.key, source.path), attr.type) != attr.default:
            attrs[name] = _as_spec_value(value)
    sections = {
        "inputs": _spec_ports(record, record.inputs, operator.inputs, "inputs"),
        "outputs": _spec_ports(record, record.outputs, operator.outputs, "outputs"),
        "attrs": attrs,
    }
    return {"op": operator.name} | {key: section for key, section in sections.items() if section}


def _as_spec_value(value: AttrValue) -> AttrValue:
    if isinstance(value, tuple):
        return tuple(map(_as_spec_value, value))
    return f"${value}" if isinstance(value, str) and value.startswith("$") else value


def _spec_ports(record: Record, dumped: Sequence[DumpedPort], ports: Sequence[Port], side: str) -> dict[str, object]:
    """By position, since a kernel may name its tensors otherwise than the prototype does."""
    if any(dumped[len(ports) :]):
        record.source.fail(f"the record has {len(dumped)} {side}, but {record.op_type}'s prototype has {len(ports)}")
    spec: dict[str, object] = {}
    for port, tensors in zip(ports, dumped, strict=False):
        members = [_spec_tensor(record, tensor) for tensor in tensors]
        if members:
            spec[port.name] = members if port.kind is PortKind.DYNAMIC or len(members) > 1 else members[0]
    return spec


def _spec_tensor(record: Record, tensor: DumpedTensor) -> Inline:
    if tensor.has_sub_format:
        record.source.fail(f"'{tensor.name}' has a sub_format or c0_format, which a spec cannot describe")
    # The runtime stores a scalar as one element.
    is_scalar = tensor.origin_shape == () and tensor.shape == (1,) and tensor.format == tensor.origin_format
    shape = () if is_scalar else tensor.shape
    spec = Inline(dtype=tensor.dtype, shape=shape)
    if tensor.format != "ND":
        spec["format"] = tensor.format
    if tensor.origin_shape != shape:
        spec["origin_shape"] = tensor.origin_shape
    if tensor.origin_format != tensor.format:
        spec["origin_format"] = tensor.origin_format
    if tensor.value is not None:  # The whole buffer is dumped, with any padding.
        spec["value"] = tensor.value[: math.prod(shape)]
    return spec


def format_spec(entries: Iterable[Mapping[str, object]], suffix: str) -> str:
    """JSON for a file that ends in `.json`, and YAML for any other."""
    spec = {"version": SPEC_VERSION, "ops": list(entries)}
    return json.dumps(spec) + "\n" if suffix.lower() == ".json" else dump_yaml(spec)
