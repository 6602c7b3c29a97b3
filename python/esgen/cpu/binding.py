"""Maps a node to the parameters of its CPU implementation, and refuses inputs and attributes that it does not take."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from esgen import _core
from esgen.cpu.implementations import Implementation, PerNode
from esgen.cpu.values import TILINGS, Declared, check_format, covered_dtype, dims_of
from esgen.graph.binding import binding_of, changed_attrs
from esgen.graph.enums import Format, PortKind, decode_format
from esgen.graph.graph import Endpoint, InputSlot, Node
from esgen.graph.updates import updates_of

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
    if prototype := node.prototype:
        defaults = {spec.name: _UNSET if spec.required else spec.default for spec in prototype.attrs}
        _refuse_namesake(node.type, implementation, defaults.keys())
        defaults |= dict.fromkeys(changed_attrs(node), _UNSET)
    else:
        defaults = dict.fromkeys(node.ir_attr_names, _UNSET)
    implementation = implementation.taking(defaults.keys() - {slot.name for slot in slots})

    form = Form(node.type, implementation, _arrangement(node, implementation, slots))
    _read_outputs(node, form, declared=node.type == "Variable")
    form.input_formats = [
        _plain_format(node.get_input_desc(at).format) if slot.source else Format.FORMAT_ND
        for at, slot in enumerate(slots)
    ]
    form.updates = {update.output: update.slot for update in updates_of(node)}

    names = defaults | implementation.attrs if implementation.any_attrs else implementation.attrs
    form.taken = names | {name: defaults[name] for name in names if defaults.get(name, _UNSET) is not _UNSET}
    form.ignored = {name: default for name, default in defaults.items() if name not in names}
    return form


def _refuse_namesake(op_type: str, implementation: Implementation, attrs: Set[str]) -> None:
    """A vendor's operator may have the name of one of CANN's, and an attribute that makes it compute something else."""
    if (others := attrs - implementation.attrs.keys()) and implementation.function.__module__.startswith("esgen."):
        from gen_esb.rules.declarations import built_in_declarations

        declared = built_in_declarations().get(op_type)
        if declared and (extra := others - declared.attrs - set(_core.added_attrs(op_type))):
            raise ValueError(
                f"it is not covered: CANN's operator of this name has no attribute {min(extra)}; "
                "esgen.reference can add this one"
            )


def _arrangement(node: Node, implementation: Implementation, slots: Sequence[InputSlot]) -> list[int | slice | None]:
    ports = binding_of(node).inputs
    arrangement: list[int | slice | None] = []
    for name, kind, numbers in ports:
        connected = sum(slots[number].source is not None for number in numbers)
        if not implementation.any_inputs and len(arrangement) == len(implementation.inputs):
            if connected:
                raise ValueError(f"the input {name} is not covered")
        elif kind is PortKind.DYNAMIC and connected == len(numbers):
            arrangement.append(slice(numbers.start, numbers.stop))
        elif kind is PortKind.OPTIONAL or connected == len(numbers) == 1:
            arrangement.append(numbers.start if connected else None)
        else:
            raise ValueError(f"the input {name} is not connected")
    if not ports and any(slot.source for slot in slots):
        raise ValueError("it has inputs that no imported prototype declares")
    return arrangement + [None] * (len(implementation.inputs) - len(arrangement))


def _read_outputs(node: Node, form: Form, *, declared: bool) -> None:
    descs = [node.get_output_desc(index) for index in range(node.get_outputs_size())]
    form.output_formats = [_without_c0(desc.format) for desc in descs]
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


def _without_c0(format: Format) -> Format:
    """GE's compiler puts the width of a block in bits 24 to 27. The tensor's shape has it too."""
    return decode_format(format & ~0x0F000000)


def _plain_format(format: Format) -> Format:
    """Whether an operand lies in blocks is for its source to say."""
    check_format(format := _without_c0(format))
    return Format.FORMAT_ND if format in TILINGS else format
