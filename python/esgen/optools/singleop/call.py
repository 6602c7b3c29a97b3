"""A case as a call of its operator, so that the builder's checks and the operator's rule serve it too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import esgen
from esgen import DataType, Format, GraphBuilder, GraphError, TensorHolder
from esgen.graph.rules import apply_rule
from esgen.graph.tensor_info import TensorInfo
from esgen.optools.singleop.tensors import Tensor, Tensors, slots_of
from esgen.optools.specs.field import Field
from esgen.prototypes import declare_operator
from gen_esb.schema.model import AttrType, AttrValue, Operator, Port, PortKind
from gen_esb.signatures import counts, python
from gen_esb.signatures.layout import Role


def call(
    builder: GraphBuilder,
    operator: Operator,
    inputs: Mapping[str, Sequence[TensorHolder]],
    output_counts: Mapping[str, int],
    attrs: Mapping[str, AttrValue],
) -> list[TensorHolder]:
    """Adds the node, and returns its outputs in order."""
    arguments: list[object] = []
    for parameter in python.signature(operator).positional:
        source = parameter.source
        if not isinstance(source, Port):
            arguments.append(builder)
        elif parameter.role is Role.OUTPUT_COUNT:
            arguments.append(output_counts[source.name])
        else:
            holders = inputs[source.name]
            arguments.append(holders if source.kind is PortKind.DYNAMIC else holders[0] if holders else None)
    prototype = declare_operator(operator)
    names = prototype.attr_parameters
    keywords = {
        names[attr.name]: argument(attrs[attr.name], attr.type) for attr in operator.attrs if attr.name in attrs
    }
    return _flatten(prototype.function(*arguments, **keywords))


def argument(value: Any, attr_type: AttrType) -> object:
    """An attribute's value as a call takes it."""
    if isinstance(value, tuple):
        return [argument(item, attr_type) for item in value]
    return DataType[value] if attr_type in (AttrType.TYPE, AttrType.LIST_TYPE) else value


def _flatten(result: Any) -> list[TensorHolder]:
    return [result] if isinstance(result, TensorHolder) else [holder for item in result for holder in _flatten(item)]


def ruled_outputs(
    source: Field, operator: Operator, inputs: Tensors, output_counts: Mapping[str, int], attrs: Mapping[str, AttrValue]
) -> list[Tensor | None]:
    """Each output slot as the rule gives it, or None where that leaves anything open.

    Fails at `source` if the call does not fit the prototype, and raises GraphError if the rule refuses it.
    """
    builder = GraphBuilder(check=False)
    anything = builder.create_input(0)
    fed = {port: [anything] * len(tensors) for port, tensors in inputs.items()}
    if not any(fed.values()) and any(port.kind is PortKind.DYNAMIC for port in operator.inputs):
        return []  # No tensor would name the builder.
    try:
        outputs = call(builder, operator, fed, output_counts, attrs)
        for attr in operator.attrs if outputs else ():
            if counts.role(operator, attr) != "PLAIN":  # The builder would fill it in, but atc does not.
                outputs[0].node.set_attr(attr.name, attrs.get(attr.name, attr.default))
    except GraphError as error:
        source.fail(str(error))
    if not outputs:
        return []

    operands = [_operand(tensor) if tensor else None for _, _, tensor in slots_of(operator.inputs, inputs)]
    return [_tensor(info, source) for info in apply_rule(outputs[0].node, operands).outputs]


def _operand(tensor: Tensor) -> esgen.Tensor | TensorInfo:
    data_type, format = DataType[tensor.dtype], Format[tensor.origin_format]
    shape: Any = tensor.origin_shape  # The rule passes its ranges on.
    if tensor.value is None or shape is None or shape != tensor.shape:
        return TensorInfo(data_type, shape, format)
    return esgen.Tensor(list(tensor.value), data_type=data_type, format=format, shape=shape)


def _tensor(info: TensorInfo, source: Field) -> Tensor | None:
    if info.data_type is None or info.shape is None or -1 in info.shape:
        return None
    format = "FORMAT_ND" if info.format is None else info.format.name
    return Tensor(info.data_type.name, info.shape, format, info.shape, format, None, source)
