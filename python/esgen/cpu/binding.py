"""Maps a node to the parameters of its CPU implementation, and refuses inputs and attributes that it does not take."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from esgen.cpu.implementations import Implementation, PerNode
from esgen.cpu.values import TILINGS, Declared, check_format, covered_dtype, dims_of
from esgen.graph.enums import Format, PortKind
from esgen.graph.graph import Endpoint, InputSlot, Node

_UNSET = inspect.Parameter.empty


class Unblocked(NamedTuple):
    """What a tensor in a blocked format holds: GE's origin format and origin shape."""

    format: Format
    shape: tuple[int, ...]


@dataclass(eq=False, slots=True)
class Form:
    """How a node's slots and attributes map to the parameters of its implementation."""

    type: str
    implementation: Implementation | None  # None for an input.
    # For each argument of the implementation: its slot, the slots of a dynamic port, or None if it is not connected.
    arrangement: list[int | slice | None] = field(default_factory=list)
    input_formats: list[Format] = field(default_factory=list)
    output_formats: list[Format] = field(default_factory=list)
    updates: dict[int, int] = field(default_factory=dict)  # By output, the input slot of its name, which it overwrites.
    # By output, and only where blocks are involved: the declared shapes, and what the blocks hold.
    output_shapes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    unblocked: dict[int, Unblocked] = field(default_factory=dict)
    declared: Declared = field(default_factory=Declared)  # Of an input or a variable.
    taken: dict[str, Any] = field(default_factory=dict)  # The attributes that it takes, with their defaults,
    ignored: dict[str, Any] = field(default_factory=dict)  # and the prototype's others.

    def attributes(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords for the implementation."""
        for name, value in stored.items():
            if name in self.ignored and value != self.ignored[name]:
                raise ValueError(f"the attribute {name}={value!r} is not covered")
        attrs = {name: stored.get(name, default) for name, default in self.taken.items()}
        for name, value in attrs.items():
            if value is _UNSET:
                raise ValueError(f"the attribute {name} is not set, and no imported prototype gives it a default")
            if isinstance(value, PerNode):
                attrs[name] = PerNode()
        return attrs


def form_of_input(node: Node) -> Form:
    if node.type == "AippData":
        raise ValueError("image preprocessing is not covered")
    form = Form(node.type, None)
    _read_outputs(node, form, declared=True)
    return form


def form_of(node: Node, implementation: Implementation, slots: Sequence[InputSlot]) -> Form:
    specs = node.prototype.attrs if node.prototype else []
    defaults = dict.fromkeys(node.ir_attr_names, _UNSET) | {s.name: _UNSET if s.required else s.default for s in specs}
    inputs = {slot.name: at for at, slot in enumerate(slots)}
    implementation = implementation.taking(defaults.keys() - inputs.keys())

    form = Form(node.type, implementation, _arrangement(node, implementation, slots))
    _read_outputs(node, form, declared=node.type == "Variable")
    form.input_formats = [
        _plain_format(node.get_input_desc(at).format) if slot.source else Format.FORMAT_ND
        for at, slot in enumerate(slots)
    ]
    form.updates = {at: inputs[slot.name] for at, slot in enumerate(node.outputs) if slot.name in inputs}

    names = defaults | implementation.attrs if implementation.any_attrs else implementation.attrs
    form.taken = names | {name: defaults[name] for name in names if defaults.get(name, _UNSET) is not _UNSET}
    form.ignored = {name: default for name, default in defaults.items() if name not in names}
    return form


def _arrangement(node: Node, implementation: Implementation, slots: Sequence[InputSlot]) -> list[int | slice | None]:
    recorded = node.ir_inputs
    uncertain = sum(port.kind is not PortKind.REQUIRED for port in recorded) > 1
    ports = recorded or (node.prototype.inputs if node.prototype else [])
    arrangement: list[int | slice | None] = []
    start = 0
    for port in ports:
        dynamic = port.kind is PortKind.DYNAMIC
        size = 1
        if dynamic:
            # Other writers' files do not say which slots belong to a dynamic port: it gets those that are left over.
            size = sum(slot.port == port.name for slot in slots) if uncertain else len(slots) - len(ports) + 1
        connected = sum(slot.source is not None for slot in slots[start : start + size])
        if implementation.any_inputs or len(arrangement) < len(implementation.inputs):
            if connected < size and port.kind is not PortKind.OPTIONAL:
                raise ValueError(f"the input {port.name} is not connected")
            arrangement.append(slice(start, start + size) if dynamic else start if connected else None)
        elif connected:
            raise ValueError(f"the input {port.name} is not covered")
        start += size
    if any(slot.source is not None for slot in slots[start:]):
        raise ValueError("it has inputs that no imported prototype declares")
    return arrangement + [None] * (len(implementation.inputs) - len(arrangement))


def _read_outputs(node: Node, form: Form, *, declared: bool) -> None:
    descs = [node.get_output_desc(index) for index in range(node.get_outputs_size())]
    form.output_formats = [desc.format for desc in descs]
    for index, (desc, format) in enumerate(zip(descs, form.output_formats, strict=True)):
        check_format(format)
        if (format in TILINGS or form.type == "TransData") and desc.shape and min(desc.shape) >= 0:
            form.output_shapes[index] = tuple(desc.shape)
        if format in TILINGS and desc.origin_format not in TILINGS and desc.origin_shape not in ([], desc.shape):
            form.unblocked[index] = Unblocked(desc.origin_format, tuple(desc.origin_shape))
    if declared:
        if len(descs) != 1:
            raise ValueError(f"it must have one output, not {len(descs)}")
        data_type, shape, _ = Endpoint(node, 0).facts
        dims = None if shape is None else dims_of(shape)
        form.declared = Declared(None if data_type is None else covered_dtype(data_type), dims)


def _plain_format(format: Format) -> Format:
    """Whether an operand lies in blocks is for its source to say."""
    check_format(format)
    return Format.FORMAT_ND if format in TILINGS else format
