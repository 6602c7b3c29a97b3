"""An operator's C++ function: an inline wrapper that converts its arguments and calls the C function."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from gen_esb.schema.attr_types import FORMS
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, Operator, Port, PortKind, Subgraph
from gen_esb.signatures import layout, names
from gen_esb.signatures.layout import Field, ResultKind, Role, Slot
from gen_esb.signatures.literals import cpp_literal


class Type(NamedTuple):
    spelling: str
    to_c: str  # The C arguments for a parameter called `{0}`. For an input that may be a number: its EsTensorLike.
    may_be_number: bool = False
    builder: str = ""  # The builder that a parameter called `{0}` names, unless it may be a number.
    header: str = "esgen_cpp.h"


def _vector(element: str, data: str) -> Type:
    row_sizes = ", wrap::RowSizes({0}).data" if element.startswith("std::vector") else ""
    return Type(f"const std::vector<{element}> &", data + ", wrap::Size({0})" + row_sizes)


LIKE = Type("const EsTensorLike &", "&{0}", may_be_number=True)
HOLDER = Type("const EsTensorHolder &", "wrap::Handle({0})")
HOLDERS = _vector("EsTensorHolder", "wrap::Handles({0}).data")._replace(builder="wrap::BuilderOf({0})")
BUILDER_REFERENCE = Type("const EsGraphBuilder &", "{0}.GetCGraphBuilder()")
BUILDER_POINTER = Type("const EsGraphBuilder *", "wrap::BuilderOf({0})", builder="wrap::BuilderOf({0})")
_GRAPH = Type("std::unique_ptr<ge::Graph> ", "wrap::Release({0})")
_GRAPHS = Type("std::vector<std::unique_ptr<ge::Graph>> ", "wrap::Release({0}).data, wrap::Size({0})")
ATTR_TYPES = {
    each: (_vector if each in ELEMENT_TYPES else Type)(forms.cpp, forms.cpp_to_c) for each, forms in FORMS.items()
}


@dataclass(slots=True)
class Parameter:
    name: str
    role: Role
    type: Type
    default: str | None

    def __str__(self) -> str:
        declaration = self.type.spelling + self.name
        return declaration if self.default is None else f"{declaration} = {self.default}"


@dataclass(slots=True)
class Signature:
    name: str
    parameters: list[Parameter]
    result: ResultKind
    returns: str
    fields: list[Field]

    def __str__(self) -> str:
        return f"{self.returns} {self.name}({', '.join(map(str, self.parameters))})"


class OverloadSet(NamedTuple):
    """The overloads of an operator that has changed between releases."""

    overloads: list[list[Parameter]]  # Newest first. Each has some of the signature's parameters, by name.
    warnings: list[str]


def signature(op: Operator, operators: Container[str] = ()) -> Signature:
    """`operators` has the names of the whole module, which the function and its result struct must not take."""
    plan = layout.lay_out(op, names.C_RESERVED, "owner_builder", names.C_RESERVED_PREFIXES)
    tensor = LIKE if layout.takes_numbers(op) else HOLDER
    first_default = layout.first_trailing_optional(op) if _inputs_can_have_defaults(op) else len(plan.slots)
    parameters = []
    for index, slot in enumerate(plan.slots):
        if isinstance(attr := slot.source, Attr):
            parameters.append(Parameter(slot.name, slot.role, ATTR_TYPES[attr.type], _default(attr)))
        else:
            default = "nullptr" if index >= first_default else None
            parameters.append(Parameter(slot.name, slot.role, _type(op, slot, tensor), default))
    result = layout.result_of(op)
    if result is ResultKind.STRUCT:
        returns = names.result_name(op.name, operators)
    else:
        returns = "EsTensorHolder" if result is ResultKind.TENSOR else "std::vector<EsTensorHolder>"
    return Signature(names.function_name(op.name, _TAKEN, operators), parameters, result, returns, plan.fields)


_TAKEN = names.C_RESERVED | {"wrap", "CompliantNodeBuilder"}


def _inputs_can_have_defaults(op: Operator) -> bool:
    return bool(op.inputs) and not layout.has_counts_or_subgraphs(op) and not any(attr.required for attr in op.attrs)


def _type(op: Operator, slot: Slot, tensor: Type) -> Type:
    source = slot.source
    if isinstance(source, Port):
        if slot.role is Role.OUTPUT_COUNT:
            return ATTR_TYPES[AttrType.INT]
        return HOLDERS if source.kind is PortKind.DYNAMIC else tensor
    if isinstance(source, Subgraph):
        return _GRAPHS if source.dynamic else _GRAPH
    return BUILDER_POINTER if op.inputs else BUILDER_REFERENCE


def _default(attr: Attr) -> str | None:
    if attr.default is not None:
        return cpp_literal(attr.type, attr.default)
    return None if attr.required else "nullptr"  # The backends read a null Tensor as the empty one.
