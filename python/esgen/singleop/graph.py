"""A case with fixed shapes as a graph of one node."""

from __future__ import annotations

from typing import Any

from esgen import DataType, Format, Graph, GraphBuilder, TensorDesc, TensorHolder
from esgen.graph.enums import AttrValueType
from esgen.prototypes import declare_operator
from esgen.singleop.atc_json import plain_dims
from esgen.singleop.case import Case, Tensor
from gen_esb.schema.enums import VALUE_TYPES
from gen_esb.schema.model import AttrType, Port, PortKind
from gen_esb.signatures import python
from gen_esb.signatures.layout import Role


def to_graph(case: Case) -> Graph:
    """Constants become Const nodes, the other inputs the graph's, and each output an output of the graph."""
    builder = GraphBuilder(case.name)
    fed: dict[str, list[TensorHolder]] = {port.name: [] for port in case.operator.inputs}
    input_count = 0
    for name, port, tensor in case.input_slots():
        if tensor is None:
            continue
        desc = _desc(tensor)
        if tensor.value is None:
            holder = builder.create_input(input_count, name=name)
            holder.node.update_input_desc(0, desc)
            input_count += 1
        else:
            value = list(tensor.value)
            holder = builder.create_const(value, data_type=desc.data_type, format=desc.format, shape=desc.shape)
        holder.node.update_output_desc(0, desc)
        fed[port.name].append(holder)

    arguments: list[object] = []
    for parameter in python.signature(case.operator).positional:
        source = parameter.source
        if not isinstance(source, Port):
            arguments.append(builder)
        elif parameter.role is Role.OUTPUT_COUNT:
            arguments.append(len(case.outputs[source.name]))
        else:
            holders = fed[source.name]
            arguments.append(holders if source.kind is PortKind.DYNAMIC else holders[0] if holders else None)
    prototype = declare_operator(case.operator)
    keywords = {
        prototype.attr_parameters[attr.name]: _argument(case.attrs[attr.name], attr.type)
        for attr in case.operator.attrs
        if attr.name in case.attrs
    }
    try:
        outputs = _flatten(prototype.function(*arguments, **keywords))
    except ValueError as error:
        case.source.fail(str(error))
    if not case.output_slots():
        case.source.fail(f"{case.operator.name} has no outputs, so its graph would compute nothing")

    node = outputs[0].node
    for name, (attr_type, attr_value) in case.private_attrs.items():
        node.set_attr(name, _argument(attr_value, attr_type), AttrValueType(VALUE_TYPES[attr_type].number))
    for index, (_, _, tensor) in enumerate(case.input_slots()):
        if tensor:
            node.update_input_desc(index, _desc(tensor))
    for index, (_, _, tensor) in enumerate(case.output_slots()):
        if tensor:
            node.update_output_desc(index, _desc(tensor))
    return builder.build_and_reset(outputs)


def _desc(tensor: Tensor) -> TensorDesc:
    desc = TensorDesc(plain_dims(tensor.shape), Format[tensor.format], DataType[tensor.dtype])
    return desc.set_origin_shape(plain_dims(tensor.origin_shape)).set_origin_format(Format[tensor.origin_format])


def _argument(value: Any, attr_type: AttrType) -> object:
    if isinstance(value, tuple):
        return [_argument(item, attr_type) for item in value]
    return DataType[value] if attr_type in (AttrType.TYPE, AttrType.LIST_TYPE) else value


def _flatten(result: Any) -> list[TensorHolder]:
    return [result] if isinstance(result, TensorHolder) else [holder for item in result for holder in _flatten(item)]
