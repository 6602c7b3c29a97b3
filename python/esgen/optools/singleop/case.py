"""One operator with fixed tensors and attributes, checked against its prototype."""

from __future__ import annotations

import hashlib
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from esgen.graph.errors import GraphError
from esgen.optools.singleop.call import ruled_outputs
from esgen.optools.singleop.tensors import Slot, Tensor, Tensors, slots_of
from esgen.optools.specs.dtypes import check_allowed, dtype_name, read_dtype
from esgen.optools.specs.field import Field, suggest
from esgen.optools.specs.shapes import Range, Shape, format_shape
from gen_esb.diagnostics import Warn
from gen_esb.schema.dtypes import type_symbol
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, AttrValue, Operator, PortKind, to_float32
from gen_esb.signatures.counts import counted_port, counts_outputs

MAX_NAME_LENGTH = 128  # atc cuts longer names, so two cases could share a file.
MAX_MEMBERS = 4096  # Of a dynamic port.
FLOAT32_MAX = 3.4028235e38

_LARGEST_FLOATS = {"DT_FLOAT16": 65504.0, "DT_FLOAT": FLOAT32_MAX, "DT_DOUBLE": sys.float_info.max}
_INTEGER_RANGES = {
    **{f"DT_INT{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"DT_UINT{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}


class PrivateAttr(NamedTuple):
    """A setting for the engine, such as `_op_impl_mode_enum`. No prototype declares it, so it brings its type."""

    type: AttrType
    value: AttrValue


@dataclass(frozen=True, slots=True)
class Case:
    """One operator with fixed tensors and attributes, which compiles to one model."""

    name: str  # The model is `<name>.om`.
    operator: Operator = field(repr=False)
    inputs: Tensors
    outputs: Tensors
    attrs: Mapping[str, AttrValue]  # Only those that were set, in the prototype's order.
    private_attrs: Mapping[str, PrivateAttr]
    source: Field = field(compare=False, repr=False)
    fuzzy: bool = False  # Whether it came after a `compile_flag` entry.

    def input_slots(self) -> list[Slot]:
        """In order; an absent optional input has no tensor."""
        return list(slots_of(self.operator.inputs, self.inputs))

    def output_slots(self) -> list[Slot]:
        """In order."""
        return list(slots_of(self.operator.outputs, self.outputs))


def make_case(
    source: Field,
    operator: Operator,
    name: str,
    inputs: Tensors,
    outputs: Tensors,
    attrs: Mapping[str, AttrValue],
    private_attrs: Mapping[str, PrivateAttr],
    warn: Warn,
) -> Case:
    """Checks the parts against the prototype and the rule, which fills in outputs that are left out.

    An empty name becomes one that no different case has.
    """
    if operator.subgraphs:
        source.fail(f"{operator.name} takes subgraphs, which a single operator cannot have")
    for attr in operator.attrs:
        if attr.required and attr.name not in attrs:
            source.fail(f"{operator.name} needs the attribute '{attr.name}' ({attr.type.value})")
    attrs = {attr.name: attrs[attr.name] for attr in operator.attrs if attr.name in attrs}
    inputs = {port.name: inputs.get(port.name, ()) for port in operator.inputs}
    input_slots = _checked_slots(source, operator, "input", inputs)
    _check_dtypes(operator, input_slots)
    outputs = _with_rule(source, operator, inputs, outputs, attrs, warn)
    slots = input_slots + _checked_slots(source, operator, "output", outputs)
    _check_dtypes(operator, slots)
    private = {key: (attr.type.value, attr.value) for key, attr in sorted(private_attrs.items())}
    name = name or _unique_name(operator, slots, attrs | private)
    return Case(name, operator, inputs, outputs, attrs, private_attrs, source)


def _checked_slots(source: Field, operator: Operator, side: str, tensors: Tensors) -> list[Slot]:
    slots = list(slots_of(operator.inputs if side == "input" else operator.outputs, tensors))
    names: set[str] = set()
    for slot in slots:
        if slot.tensor is None and (slot.port.kind is PortKind.REQUIRED or side == "output"):
            source.fail(f"{operator.name} needs the {side} '{slot.name}'")
        if slot.name in names:
            source.fail(f"two {side}s of {operator.name} would be named '{slot.name}', and GE keeps only one")
        names.add(slot.name)
    return slots


def _with_rule(
    source: Field, operator: Operator, inputs: Tensors, given: Tensors, attrs: Mapping[str, AttrValue], warn: Warn
) -> Tensors:
    """What a file states is kept, with a warning where the rule disagrees: atc has the last word."""
    outputs = {port.name: given.get(port.name, ()) for port in operator.outputs}
    counted = [attrs.get(attr.name, attr.default) for attr in operator.attrs if counts_outputs(operator, attr)]
    sizes = {port.name: len(outputs[port.name]) if port.kind is PortKind.DYNAMIC else 1 for port in operator.outputs}
    if counted and isinstance(counted[0], int) and counted_port(operator.outputs).name not in given:
        sizes[counted_port(operator.outputs).name] = counted[0] if counted[0] <= MAX_MEMBERS else 0
    try:
        ruled = iter(ruled_outputs(source, operator, inputs, sizes, attrs))
    except GraphError as error:
        if any(size and port not in given for port, size in sizes.items()):
            source.fail(f"{operator.name}: {error}")
        warn(source.explain(f"{operator.name}: {error}"), source.location)
        return outputs
    for port, size in sizes.items():
        expected = [next(ruled, None) for _ in range(size)]
        for tensor, other in zip(outputs[port], expected, strict=False):
            if other and _contradicts(tensor, other):
                cause = f"the rule of {operator.name} gives {dtype_name(other.dtype)}{format_shape(other.shape)}"
                warn(tensor.source.explain(cause), tensor.source.location)
        if port not in given:
            if not all(expected):
                source.fail(f"{operator.name} needs the output '{port}': no rule gives all of its type and shape")
            outputs[port] = tuple(filter(None, expected))
    return outputs


def _contradicts(given: Tensor, ruled: Tensor) -> bool:
    if given.dtype != ruled.dtype or given.origin_shape is None or ruled.shape is None:
        return given.dtype != ruled.dtype
    pairs = zip(given.origin_shape, ruled.shape, strict=False)
    differs = any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in pairs)
    return differs or len(given.origin_shape) != len(ruled.shape)


def _check_dtypes(operator: Operator, slots: list[Slot]) -> None:
    first_with_symbol: dict[int, tuple[str, str]] = {}
    for name, port, tensor in slots:
        if tensor is None:
            continue
        check_allowed(operator, port, tensor.dtype, tensor.source)
        if symbol := type_symbol(operator, port):
            other, dtype = first_with_symbol.setdefault(symbol, (name, tensor.dtype))
            if dtype != tensor.dtype:
                tensor.source.fail(
                    f"'{name}' is {dtype_name(tensor.dtype)} and '{other}' is {dtype_name(dtype)}, "
                    f"but {operator.name} gives both the type {port.dtype}"
                )


def _unique_name(operator: Operator, slots: list[Slot], attrs: Mapping[str, AttrValue]) -> str:
    tensors = {index: (name, tensor) for index, (name, _, tensor) in enumerate(slots) if tensor}
    content = [
        [index, name, t.dtype, format_shape(t.shape), t.format, format_shape(t.origin_shape), t.origin_format, t.value]
        for index, (name, t) in tensors.items()
    ]
    digest = hashlib.sha256(json.dumps([operator.name, content, attrs]).encode()).hexdigest()[:10]
    words = [operator.name]
    for _, first in list(tensors.values())[:1]:
        words += [dtype_name(first.dtype), name_of_shape(first.shape)]
    return f"{'_'.join(words)[: MAX_NAME_LENGTH - len(digest) - 1]}_{digest}"


def name_of_shape(shape: Shape | None) -> str:
    return format_shape(shape, "x").strip("[]").replace("..", "to") or "scalar"


def is_valid_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9._-]+", name)) and name not in (".", "..") and len(name) <= MAX_NAME_LENGTH


def without_repeats(cases: Iterable[Case]) -> list[Case]:
    by_name: dict[str, Case] = {}
    for case in cases:
        first = by_name.setdefault(case.name, case)
        if first != case:
            case.source.fail(
                f"two different cases would write {case.name}.om (the first is from {first.source.key or 'the caller'})"
                "; put the sweep's variables in the name, or leave the name out"
            )
    return list(by_name.values())


def is_private(operator: Operator, name: str) -> bool:
    return name.startswith("_") and all(attr.name != name for attr in operator.attrs)


def find_attr(operator: Operator, name: str, source: Field) -> Attr:
    attrs = {attr.name: attr for attr in operator.attrs}
    return attrs.get(name) or source.fail(f"{operator.name} has no attribute '{name}'{suggest(name, attrs)}")


def read_attr(
    source: Field, attr_type: AttrType, resolve: Callable[[Field, AttrType], Field] = lambda source, _: source
) -> AttrValue:
    """`resolve` may put another field in the place of the value, or of an element of it."""
    source = resolve(source, attr_type)
    match attr_type:
        case AttrType.INT:
            return source.integer()
        case AttrType.FLOAT:
            return to_float32(source.number(FLOAT32_MAX))
        case AttrType.BOOL:
            return source.boolean()
        case AttrType.STRING:
            return source.text()
        case AttrType.TYPE:
            return read_dtype(source)
        case AttrType.TENSOR:
            source.fail("a single operator cannot be given a Tensor attribute")
    return tuple(read_attr(item, ELEMENT_TYPES[attr_type], resolve) for item in source.items())


def read_range(source: Field) -> Range:
    bounds = source.items()
    if len(bounds) != 2:
        source.fail("a range is [low, high], with a high of -1 for no bound")
    low, high = bounds[0].integer(0), bounds[1].integer(-1)
    if 0 <= high < low:
        source.fail(f"the range from {low} to {high} is empty")
    return Range(low, high)


def read_constant(source: Field, elements: list[Field], dtype: str, shape: Shape | None) -> tuple[float, ...]:
    dims = [dim for dim in shape or () if isinstance(dim, int)]
    if shape is None or len(dims) < len(shape):
        source.fail("a constant needs a fixed shape")
    if len(elements) != math.prod(dims):
        source.fail(f"the shape {format_shape(shape)} holds {math.prod(dims)} elements, not {len(elements)}")
    if dtype in _INTEGER_RANGES:
        return tuple(element.integer(*_INTEGER_RANGES[dtype]) for element in elements)
    if dtype not in _LARGEST_FLOATS:
        source.fail(f"atc drops a {dtype_name(dtype)} constant's value; it takes integers, float16, float and double")
    return tuple(element.number(_LARGEST_FLOATS[dtype]) for element in elements)
