"""One entry of a spec: an operator's tensors and attributes by name."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import Template
from typing import Any

from esgen.optools.singleop.case import (
    MAX_MEMBERS,
    MAX_NAME_LENGTH,
    Case,
    PrivateAttr,
    find_attr,
    is_private,
    is_valid_name,
    make_case,
    name_of_shape,
    read_attr,
    read_constant,
    read_range,
)
from esgen.optools.singleop.tensors import Tensor
from esgen.optools.specs.document import find_operator
from esgen.optools.specs.dtypes import read_dtype, read_format
from esgen.optools.specs.expressions import BOOL, INT, SHAPE, SHAPES, evaluate, parse_field
from esgen.optools.specs.field import Field, suggest
from esgen.optools.specs.shapes import Dim, Range, Shape
from gen_esb.diagnostics import Warn
from gen_esb.rules.kinds import describe
from gen_esb.rules.terms import RuleError
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, AttrValue, Operator, Port, PortKind
from gen_esb.signatures.counts import counted_port, counts_inputs

MAX_RANK = 32
MAX_CONSTANT_ELEMENTS = 1_000_000

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_VARIABLE = re.compile(rf"\$({VARIABLE_NAME.pattern})")
CORE_COUNTS = ("ai_cores", "vector_cores")
_ATTR_KINDS = {AttrType.INT: INT, AttrType.BOOL: BOOL, AttrType.LIST_INT: SHAPE}
_LIST_TYPES = {element: whole for whole, element in ELEMENT_TYPES.items()}


def keys_of(entry: Field) -> dict[str, Field]:
    return entry.record(["op"], ["name", "sweep", "inputs", "outputs", "attrs"])


def brief(value: Field, depth: int = 2) -> str:
    if value.is_list and depth:
        return f"[{', '.join(brief(item, depth - 1) for item in value.items()[:MAX_RANK])}]"
    return "..." if value.is_list or value.is_mapping else "null" if value.is_null else str(value.value)[:60]


class CaseReader:
    """Reads an entry with one value for each variable."""

    def __init__(self, entry: Field, operators: Mapping[str, Operator], variables: Mapping[str, Field]) -> None:
        self.entry = entry
        self.keys = keys_of(entry)
        self.operator = find_operator(self.keys["op"], operators)
        self.variables = variables
        self.used: set[str] = set()
        self.attr_sources = self._section("attrs")
        self.input_sources = self._section("inputs")
        # Each is read when first needed, so that the order of the keys does not matter.
        self.attrs: dict[str, AttrValue | None] = {}
        self.inputs: dict[str, tuple[Tensor, ...]] = {}
        self.started: set[tuple[str, str]] = set()

    def read(self, warn: Warn) -> Case:
        private: dict[str, PrivateAttr] = {}
        for name, source in self.attr_sources.items():
            if not is_private(self.operator, name):
                self._attr(find_attr(self.operator, name, source), source)
            elif not self._resolve(source).is_null:
                attr_type = self._type_of(source)
                private[name] = PrivateAttr(attr_type, read_attr(source, attr_type, self._resolve_attr))
        inputs = {name: self._input(name, source) for name, source in self.input_sources.items()}
        outputs = {
            name: self._port(name, source, self.operator.outputs, "output")
            for name, source in self._section("outputs").items()
        }
        attrs = {
            attr.name: value for attr in self.operator.attrs if (value := self._attr(attr, self.entry)) is not None
        }
        return make_case(self.entry, self.operator, self._name(), inputs, outputs, attrs, private, warn)

    def _section(self, key: str) -> dict[str, Field]:
        return self.keys[key].entries() if key in self.keys else {}

    def _start(self, kind: str, name: str, place: Field) -> None:
        if (kind, name) in self.started:
            place.fail(f"the {kind} '{name}' depends on itself")
        self.started.add((kind, name))

    def _input(self, name: str, place: Field) -> tuple[Tensor, ...]:
        if name in self.input_sources and name not in self.inputs:
            self._start("input", name, place)
            self.inputs[name] = self._port(name, self.input_sources[name], self.operator.inputs, "input")
        return self.inputs.get(name, ())

    def _attr(self, attr: Attr, place: Field) -> AttrValue | None:
        """None if it keeps its default."""
        if attr.name not in self.attrs:
            self._start("attribute", attr.name, place)
            source = self.attr_sources.get(attr.name)
            value = None
            if source and not self._resolve(source).is_null:
                value = read_attr(source, attr.type, self._resolve_attr)
            elif counts_inputs(self.operator, attr):
                count = len(self._input(counted_port(self.operator.inputs).name, place))
                value = None if count == attr.default else count
            self.attrs[attr.name] = value
        return self.attrs[attr.name]

    def _variable(self, name: str, place: Field) -> Field:
        if name not in self.variables:
            hint = "; it needs --soc" if name in CORE_COUNTS else suggest(name, self.variables)
            place.fail(f"the sweep has no variable '{name}'{hint}")
        self.used.add(name)
        return self.variables[name]

    def _resolve(self, source: Field) -> Field:
        match = isinstance(source.value, str) and _VARIABLE.fullmatch(source.value)
        return self._variable(match[1], source) if match else source

    def _resolve_attr(self, source: Field, attr_type: AttrType) -> Field:
        if not isinstance(source.value, str) or "$" not in source.value:
            return source
        if attr_type is AttrType.STRING and source.value.startswith("$$"):
            return Field(source.value[1:], source.key, source.path, source.line)
        if attr_type in (AttrType.INT, AttrType.LIST_INT) and not _VARIABLE.fullmatch(source.value):
            return Field(self._evaluate(source, _ATTR_KINDS[attr_type]), source.key, source.path, source.line)
        return self._resolve(source)

    def _type_of(self, source: Field, depth: int = 0) -> AttrType:
        """The type that a private attribute's value shows."""
        source = self._resolve(source)
        if not source.is_list or depth == 2:
            if source.is_boolean or source.is_text:
                return AttrType.BOOL if source.is_boolean else AttrType.STRING
            return AttrType.INT if source.is_integer else AttrType.FLOAT
        types = {self._type_of(item, depth + 1) for item in source.items()} or {AttrType.INT}
        if types == {AttrType.INT, AttrType.FLOAT}:
            return AttrType.LIST_FLOAT
        if len(types) > 1 or not types <= _LIST_TYPES.keys():
            source.fail("expected a list of one type, or lists of integers")
        return _LIST_TYPES[types.pop()]

    def _name(self) -> str:
        if "name" not in self.keys:
            return ""
        source = self.keys["name"]

        def substitute(match: re.Match[str]) -> str:
            if not (name := match["named"] or match["braced"]):
                return match[0]
            value = self._variable(name, source)
            return name_of_shape(self._dims(value)) if value.is_list else brief(value)

        name = Template.pattern.sub(substitute, source.text())
        if not is_valid_name(name):
            source.fail(f"atc ignores or cuts {name!r}; use up to {MAX_NAME_LENGTH} letters, digits, '.', '_' or '-'")
        return name

    def _port(self, name: str, source: Field, ports: Sequence[Port], side: str) -> tuple[Tensor, ...]:
        by_name = {port.name: port for port in ports}
        if name not in by_name:
            source.fail(f"{self.operator.name} has no {side} '{name}'{suggest(name, by_name)}")
        source = self._resolve(source)
        dynamic = by_name[name].kind is PortKind.DYNAMIC
        if source.is_null:
            return ()
        if source.is_list and not dynamic:
            source.fail(f"expected one tensor, as in {{dtype: float16, shape: [8, 16]}}; '{name}' is not dynamic")
        tensors: list[Tensor] = []
        for member in source.items() if source.is_list else [source]:
            tensors += self._tensors(self._resolve(member), dynamic, side)
            if len(tensors) > (MAX_MEMBERS if dynamic else 1):
                source.fail(f"'{name}' takes {f'{MAX_MEMBERS} tensors' if dynamic else 'one tensor'} at most")
        return tuple(tensors)

    def _tensors(self, source: Field, dynamic: bool, side: str) -> list[Tensor]:
        if source.is_text:
            if source.text() not in self.input_sources:
                source.fail(f"'{source.text()}' is neither a tensor's description nor an input of this entry")
            return [replace(tensor, value=None, source=source) for tensor in self._input(source.text(), source)]

        optional = ["format", "origin_shape", "origin_format", *["value"] * (side == "input"), *["count"] * dynamic]
        keys = {key: self._resolve(value) for key, value in source.record([], ["dtype", "shape", *optional]).items()}
        keys = {key: value for key, value in keys.items() if not value.is_null}
        source.require(keys, ["dtype"] if "value" in keys else ["dtype", "shape"])

        dtype = self._dtype(keys["dtype"])
        shape: Shape | None
        elements, shape = self._flatten(keys["value"]) if "value" in keys else ([], ())
        if "shape" in keys:
            shape = self._shape(keys["shape"])
        # A shape means nothing without its format, so naming an input takes both.
        like = self._input_named(keys["shape"]) if "shape" in keys and "format" not in keys else None
        format = self._format(keys["format"]) if "format" in keys else like.format if like else "FORMAT_ND"
        origin_shape, origin_format = (like.origin_shape, like.origin_format) if like else (shape, format)
        tensor = Tensor(
            dtype,
            shape,
            format,
            self._shape(keys["origin_shape"]) if "origin_shape" in keys else origin_shape,
            self._format(keys["origin_format"]) if "origin_format" in keys else origin_format,
            read_constant(keys["value"], elements, dtype, shape) if "value" in keys else None,
            source,
        )
        if "count" not in keys:
            return [tensor]
        count = self._dim(keys["count"])
        if isinstance(count, Range) or not 0 <= count <= MAX_MEMBERS:
            keys["count"].fail(f"expected an integer from 0 to {MAX_MEMBERS}")
        return [tensor] * count

    def _flatten(self, source: Field) -> tuple[list[Field], Shape]:
        """The elements and the shape of a number or of nested lists."""
        level, shape = [source], []
        while level and level[0].is_list:
            rows = [row.items() for row in level]
            shape.append(len(rows[0]))
            if len(set(map(len, rows))) > 1:
                source.fail("the rows differ in length")
            level = [self._resolve(item) for row in rows for item in row]
            if len(shape) > MAX_RANK or len(level) > MAX_CONSTANT_ELEMENTS:
                source.fail(f"a constant may have {MAX_RANK} dimensions and {MAX_CONSTANT_ELEMENTS:,} elements")
        return level, tuple(shape)

    def _input_named(self, source: Field) -> Tensor | None:
        tensors = self._input(source.text(), source) if source.is_text else ()
        return tensors[0] if tensors else None

    def _dtype(self, source: Field) -> str:
        if tensor := self._input_named(source):
            return tensor.dtype
        for attr in self.operator.attrs:
            if attr.type is AttrType.TYPE and attr.name == source.value:
                return str(self._attr_value(attr.name, source))
        return read_dtype(source)

    def _format(self, source: Field) -> str:
        tensor = self._input_named(source)
        return tensor.format if tensor else read_format(source)

    def _shape(self, source: Field) -> Shape | None:
        shape: Shape | None = self._dims(source) if source.is_list else self._evaluate(source, SHAPE)
        if shape is None or (shape == (-2,) and source.is_list):
            return None
        for dim in shape:
            if isinstance(dim, int) and not 0 <= dim < 2**63:
                source.fail(
                    f"a dimension cannot be {dim}; write a dynamic one as its range, as in [[1, 128], 64] "
                    "or [[1, -1], 64], and an unknown rank as [-2]"
                )
        if len(shape) > MAX_RANK:
            source.fail(f"a shape may have {MAX_RANK} dimensions at most")
        return shape

    def _dims(self, source: Field) -> Shape:
        return tuple(self._dim(self._resolve(item)) for item in source.items())

    def _dim(self, source: Field) -> Dim:
        if source.is_list:
            bounds = [self._resolve(bound) for bound in source.items()]
            numbers = [self._evaluate(bound, INT) if bound.is_text else bound.integer() for bound in bounds]
            return read_range(Field(numbers, source.key, source.path, source.line))
        dim: Dim = self._evaluate(source, INT) if source.is_text else source.integer()
        return dim

    def _evaluate(self, source: Field, expected: str) -> Any:
        try:
            kind, value = evaluate(parse_field(source), lambda name: self._look_up(name, source))
        except RuleError as error:
            source.fail(str(error))
        if kind != expected:
            source.fail(f"the rule gives {describe(kind)}, not {describe(expected)}")
        return value

    def _look_up(self, name: str, place: Field) -> tuple[str, Any]:
        if name.startswith("$"):
            value = self._variable(name[1:], place)
            if value.is_list:
                return SHAPE, tuple(read_range(dim) if dim.is_list else dim.integer() for dim in value.items())
            return (BOOL, value.boolean()) if value.is_boolean else (INT, value.integer())
        for port in self.operator.inputs:
            if port.name == name:
                shapes = tuple(tensor.shape for tensor in self._input(name, place))
                if port.kind is PortKind.DYNAMIC:
                    return SHAPES, shapes
                return SHAPE, shapes[0] if shapes else place.fail(f"the input '{name}' is absent")
        kinds = {attr.name: _ATTR_KINDS[attr.type] for attr in self.operator.attrs if attr.type in _ATTR_KINDS}
        if name not in kinds:
            hint = f"; did you mean ${name}?" if name in self.variables else ""
            place.fail(f"'{name}' is not an input, or an Int, Bool or ListInt attribute, of {self.operator.name}{hint}")
        return kinds[name], self._attr_value(name, place)

    def _attr_value(self, name: str, place: Field) -> Any:
        attr = find_attr(self.operator, name, place)
        value = self._attr(attr, place)
        if value is None and attr.default is None:
            place.fail(f"{self.operator.name} needs the attribute '{name}'")
        return attr.default if value is None else value
