"""Between the extension's operator descriptors and the generator's model, whose signatures they follow."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from esgen.graph.enums import DataType
from esgen.graph.tensor import Tensor
from gen_esb.schema.model import ELEMENT_TYPES, Attr, AttrType, Operator, Port, PortKind, Subgraph, shortest_float32
from gen_esb.signatures import counts, python
from gen_esb.signatures.function_table import table_entry

if TYPE_CHECKING:
    from esgen._core import _Descriptor

# The extension numbers both in the model's order.
_PORT_KINDS = list(PortKind)
_ATTR_TYPES = list(AttrType)


class _Annotation(str):
    """Shows without quotes in `help`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def descriptor_of(op: Operator) -> _Descriptor:
    subgraphs = [Port(graph.name, PortKind.DYNAMIC if graph.dynamic else PortKind.REQUIRED) for graph in op.subgraphs]
    attrs = [(attr.name, _ATTR_TYPES.index(attr.type), _role(op, attr), _default(attr)) for attr in op.attrs]
    ports = _numbered(op.inputs), _numbered(op.outputs), _numbered(subgraphs)
    return (op.name, *ports, attrs, *table_entry(python.signature(op)))


def signature_of(descriptor: _Descriptor) -> inspect.Signature:
    op_type, inputs, outputs, subgraphs, attrs, _, parameters, result, _, takes_builder, _ = descriptor
    operator = Operator(
        op_type,
        tuple(Port(name, _PORT_KINDS[kind]) for name, kind in inputs),
        tuple(Port(name, _PORT_KINDS[kind]) for name, kind in outputs),
        tuple(
            Attr(name, _ATTR_TYPES[kind], default is None, _model_value(default)) for name, kind, _, default in attrs
        ),
        tuple(Subgraph(name, _PORT_KINDS[kind] is PortKind.DYNAMIC) for name, kind in subgraphs),
    )
    signature = python.signature(operator)
    # The names are the package's own: another release of the generator may have made it.
    names = parameters.split()
    shown = [
        _parameter(name, each, inspect.Parameter.POSITIONAL_OR_KEYWORD)
        for name, each in zip(names, signature.positional, strict=False)
    ]
    shown += [
        _parameter(names[each.arg_index + takes_builder], each, inspect.Parameter.KEYWORD_ONLY)
        for each in signature.keyword
    ]
    return inspect.Signature(shown, return_annotation=_Annotation(result.split()[0] if result else signature.returns))


def _parameter(name: str, parameter: python.Parameter, kind: inspect._ParameterKind) -> inspect.Parameter:
    default: object = inspect.Parameter.empty if parameter.default is None else None
    if isinstance(parameter.source, Attr) and parameter.source.default is not None:
        default = _python_value(parameter.source.type, parameter.source.default)
    return inspect.Parameter(name, kind, default=default, annotation=_Annotation(parameter.annotation))


def _numbered(ports: Sequence[Port]) -> list[tuple[str, int]]:
    return [(port.name, _PORT_KINDS.index(port.kind)) for port in ports]


def _role(op: Operator, attr: Attr) -> int:
    """An EsgenAttrRole."""
    return 1 if counts.counts_inputs(op, attr) else 2 if counts.counts_outputs(op, attr) else 0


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
