"""Between the extension's operator descriptors and the generator's model, whose signatures they follow."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from esgen import _core
from esgen.graph.enums import DataType
from esgen.graph.tensor import Tensor
from esgen.prototypes import Prototype
from gen_esb.diagnostics import Location
from gen_esb.schema.dtypes import type_mask, type_symbol
from gen_esb.schema.enums import ATTR_ROLES, PORT_KINDS, VALUE_TYPES
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, Operator, Port, PortKind, Subgraph, shortest_float32
from gen_esb.signatures import counts, python
from gen_esb.signatures.function_table import table_entry

_ATTR_TYPES = {value_type.number: attr_type for attr_type, value_type in VALUE_TYPES.items()}
_PORT_KINDS = {number: kind for kind, number in PORT_KINDS.items()}


class _Annotation(str):
    """Shows without quotes in `help`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def entry_for(op: Operator) -> _core.Entry:
    """What a compiled package would hold for this operator."""

    def ports(group: Sequence[Port]) -> list[_core.Port]:
        return [_core.Port(p.name, PORT_KINDS[p.kind], type_symbol(op, p), type_mask(op, p)) for p in group]

    subgraphs = [Port(graph.name, PortKind.DYNAMIC if graph.dynamic else PortKind.REQUIRED) for graph in op.subgraphs]
    attrs = [
        _core.Attr(attr.name, VALUE_TYPES[attr.type].number, ATTR_ROLES[counts.role(op, attr)], _default(attr))
        for attr in op.attrs
    ]
    native = _core.Op(
        op.name, ports(op.inputs), ports(op.outputs), ports(subgraphs), attrs, op.rule, bool(op.rule_file)
    )
    return _core.Entry(native, **table_entry(python.signature(op))._asdict())


def operator_of(prototype: Prototype) -> Operator:
    """The generator's model of an operator that has a function. Its location is the function's package."""
    op, types = _operator(prototype._entry), prototype.data_types

    def typed(ports: tuple[Port, ...]) -> tuple[Port, ...]:
        names = [", ".join(each.name for each in sorted(types[port.name] or ())) for port in ports]
        return tuple(
            replace(port, dtype=text and f"TensorType({{{text}}})") for port, text in zip(ports, names, strict=True)
        )

    location = Location(prototype.function.__module__)
    return replace(
        op,
        inputs=typed(op.inputs),
        outputs=typed(op.outputs),
        doc=prototype.doc,
        location=location,
        rule=prototype._entry.op.rule,
    )


def _operator(entry: _core.Entry) -> Operator:
    def ports(group: Sequence[_core.Port]) -> tuple[Port, ...]:
        return tuple(Port(port.name, _PORT_KINDS[port.kind]) for port in group)

    op = entry.op
    attrs = tuple(Attr(a.name, _ATTR_TYPES[a.type], a.default is None, _model_value(a.default)) for a in op.attrs)
    subgraphs = tuple(Subgraph(port.name, port.kind is PortKind.DYNAMIC) for port in ports(op.subgraphs))
    return Operator(op.type, ports(op.inputs), ports(op.outputs), attrs, subgraphs)


def signature_of(entry: _core.Entry) -> inspect.Signature:
    signature = python.signature(_operator(entry))
    # The names are the package's own: another release of the generator may have made it.
    names = entry.parameters.split()
    shown = [
        _parameter(name, each, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        for name, each in zip(names, signature.positional, strict=False)
    ]
    shown += [
        _parameter(names[each.arg_index + entry.takes_builder], each, inspect.Parameter.KEYWORD_ONLY)
        for each in signature.keyword
    ]
    returns = entry.result.split()[0] if entry.result else signature.returns
    return inspect.Signature(shown, return_annotation=_Annotation(returns))


def _parameter(name: str, parameter: python.Parameter, kind: inspect._ParameterKind) -> inspect.Parameter:
    default: object = inspect.Parameter.empty if parameter.default is None else None
    if isinstance(parameter.source, Attr) and parameter.source.default is not None:
        default = _python_value(parameter.source.type, parameter.source.default)
    return inspect.Parameter(name, kind, default=default, annotation=_Annotation(parameter.annotation))


def _default(attr: Attr) -> object:
    if attr.required:
        return None
    return Tensor() if attr.default is None else _python_value(attr.type, attr.default)


def _python_value(attr_type: AttrType, value: Any) -> object:
    if attr_type in ELEMENT_TYPES:
        return [_python_value(ELEMENT_TYPES[attr_type], element) for element in value]
    if attr_type is AttrType.FLOAT:
        return float(shortest_float32(value))
    return DataType[value] if attr_type is AttrType.TYPE else value


def _model_value(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_model_value, value))
    if isinstance(value, Tensor):
        return None
    return value.name if isinstance(value, DataType) else value
