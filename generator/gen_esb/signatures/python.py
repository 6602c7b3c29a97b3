"""An operator's Python function, as both the `esgen` package and the `ge.es` plugin present it."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from gen_esb.schema.attr_types import FORMS
from gen_esb.schema.model import ELEMENT_TYPES, Attr, Operator, Port, PortKind, Subgraph
from gen_esb.signatures import layout, names
from gen_esb.signatures.layout import Field, ResultKind, Role, Slot
from gen_esb.signatures.literals import python_literal, visible


@dataclass(slots=True)
class Parameter:
    name: str
    role: Role
    source: Port | Subgraph | Attr | None  # None for the builder.
    arg_index: int  # The place among EsgenAddNode's arguments; -1 for the builder.
    annotation: str
    default: str | None  # Source text. The default of a Tensor attribute is "None", which means the empty tensor.

    def __str__(self) -> str:
        return f"{self.name}: {self.annotation}" + ("" if self.default is None else f" = {self.default}")


@dataclass(slots=True)
class Signature:
    name: str
    positional: list[Parameter]
    keyword: list[Parameter]
    result: ResultKind
    result_class: str  # Only used when the result is a struct.
    fields: list[Field]
    takes_numbers: bool

    @property
    def returns(self) -> str:
        if self.result is ResultKind.STRUCT:
            return self.result_class
        return "list[TensorHolder]" if self.result is ResultKind.LIST else "TensorHolder"

    def __str__(self) -> str:
        parameters = [*self.positional, "*", *self.keyword] if self.keyword else self.positional
        return f"{self.name}({', '.join(map(str, parameters))}) -> {self.returns}"


def signature(op: Operator, operators: Container[str] = ()) -> Signature:
    """`operators` has the names of the whole module, which the function and its result class must not take."""
    plan = layout.lay_out(op, names.PYTHON_RESERVED, "owner_builder" if op.inputs else "owner_graph_builder")
    takes_numbers = layout.takes_numbers(op)
    inputs_have_defaults = bool(op.inputs) and not layout.has_counts_or_subgraphs(op)
    first_default = layout.first_trailing_optional(op)
    positional, keyword = [], []
    for index, slot in enumerate(plan.slots):
        if isinstance(slot.source, Attr):
            keyword.append(_attr_parameter(slot, slot.source))
        else:
            default = "None" if inputs_have_defaults and index >= first_default else None
            annotation = _annotation(op, slot, takes_numbers)
            positional.append(Parameter(slot.name, slot.role, slot.source, slot.arg_index, annotation, default))
    return Signature(
        names.function_name(op.name, names.PYTHON_RESERVED, operators),
        positional,
        keyword,
        layout.result_of(op),
        names.result_name(op.name, operators),
        plan.fields,
        takes_numbers,
    )


def output_annotation(port: Port) -> str:
    return "list[TensorHolder]" if port.kind is PortKind.DYNAMIC else "TensorHolder"


def docstring(text: str) -> str:
    """A triple-quoted literal whose value is `text`."""
    return '"""' + visible(text).replace("\\", "\\\\").replace('"', '\\"') + '"""'


def _annotation(op: Operator, slot: Slot, takes_numbers: bool) -> str:
    source = slot.source
    if isinstance(source, Port):
        if slot.role is Role.OUTPUT_COUNT:
            return "int"
        tensor = "TensorHolder | TensorLike" if takes_numbers else "TensorHolder"
        if source.kind is PortKind.REQUIRED:
            return tensor
        return f"Sequence[{tensor}]" if source.kind is PortKind.DYNAMIC else f"{tensor} | None"
    if isinstance(source, Subgraph):
        return "Sequence[Graph]" if source.dynamic else "Graph"
    return "GraphBuilder | None" if op.inputs else "GraphBuilder"


def _attr_parameter(slot: Slot, attr: Attr) -> Parameter:
    annotation, default = FORMS[attr.type].python, None
    if attr.type in ELEMENT_TYPES:
        annotation = f"Sequence[{annotation}]"
    if attr.default is not None:
        default = python_literal(attr.type, attr.default)
    elif not attr.required:
        annotation, default = f"{annotation} | None", "None"
    return Parameter(slot.name, slot.role, attr, slot.arg_index, annotation, default)
