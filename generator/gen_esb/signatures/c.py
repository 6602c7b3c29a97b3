"""An operator's C function. Libraries of any origin export the same symbol, so its shape is CANN's exactly."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from gen_esb.schema.attr_types import FORMS
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, Operator, Port, PortKind, Subgraph
from gen_esb.signatures import layout, names
from gen_esb.signatures.layout import Field, ResultKind, Role, Slot


class Passing(NamedTuple):
    """How one argument travels through the C function."""

    types: tuple[str, ...]  # The value or array, then its length, then the lengths of its rows.
    value: str  # The EsgenValue that holds it, with a `%s` for each of those.


def _single(c_type: str) -> Passing:
    if c_type.endswith("*"):
        return Passing((c_type,), "{%s, 0, nullptr, 0}")
    return Passing((c_type,), "{nullptr, 0, nullptr, %s}" if c_type == "float " else "{nullptr, %s, nullptr, 0}")


def _array(c_type: str) -> Passing:
    return Passing((c_type, "int64_t "), "{%s, %s, nullptr, 0}")


ATTR_PASSING = {each: (_array if each in ELEMENT_TYPES else _single)(forms.c) for each, forms in FORMS.items()}
ATTR_PASSING[AttrType.LIST_LIST_INT] = Passing(
    (*ATTR_PASSING[AttrType.LIST_LIST_INT].types, "const int64_t *"), "{%s, %s, %s, 0}"
)
_TENSOR, _TENSORS = _single("EsCTensorHolder *"), _array("EsCTensorHolder **")
_GRAPH, _GRAPHS = _single("EsCGraph *"), _array("EsCGraph **")
_BUILDER, _COUNT = _single("EsCGraphBuilder *"), _single("int64_t ")
_LENGTH_SUFFIXES = ("_num", "_inner_num")


@dataclass(slots=True)
class Argument:
    slot: Slot
    passing: Passing
    names: tuple[str, ...]  # One for each of `passing.types`.


@dataclass(slots=True)
class Output:
    name: str
    count: str | None  # The field that holds the size of a dynamic output.


@dataclass(slots=True)
class Signature:
    name: str
    struct: str | None  # The result's type, unless that is a single holder.
    arguments: list[Argument]
    outputs: list[Output]

    @property
    def parameters(self) -> list[str]:
        return [
            c_type + name
            for argument in self.arguments
            for c_type, name in zip(argument.passing.types, argument.names, strict=True)
        ]

    def __str__(self) -> str:
        returns = f"{self.struct} " if self.struct else "EsCTensorHolder *"
        return f"{returns}{self.name}({', '.join(self.parameters)})"


def signature(op: Operator, operators: Container[str] = ()) -> Signature:
    """`operators` has the names of the whole module, which the result struct must not take."""
    plan = layout.lay_out(op, names.C_RESERVED, "owner_graph_builder", names.C_RESERVED_PREFIXES)
    arguments = []
    for slot in plan.slots:
        passing = _passing(slot)
        parts: tuple[str, ...] = (slot.name,)
        for suffix in _LENGTH_SUFFIXES[: len(passing.types) - 1]:
            parts += (plan.scope.claim(slot.name + suffix),)
        arguments.append(Argument(slot, passing, parts))
    if layout.result_of(op) is ResultKind.TENSOR:
        return Signature(f"Es{op.name}", None, arguments, [])
    return Signature(f"Es{op.name}", f"Es{names.result_name(op.name, operators)}", arguments, outputs(plan.fields))


def outputs(fields: list[Field]) -> list[Output]:
    scope = names.UsedNames([field.name for field in fields])
    return [
        Output(name, scope.claim(f"{name}_num") if port.kind is PortKind.DYNAMIC else None) for name, port in fields
    ]


def _passing(slot: Slot) -> Passing:
    source = slot.source
    if isinstance(source, Port):
        if slot.role is Role.OUTPUT_COUNT:
            return _COUNT
        return _TENSORS if source.kind is PortKind.DYNAMIC else _TENSOR
    if isinstance(source, Attr):
        return ATTR_PASSING[source.type]
    if isinstance(source, Subgraph):
        return _GRAPHS if source.dynamic else _GRAPH
    return _BUILDER
