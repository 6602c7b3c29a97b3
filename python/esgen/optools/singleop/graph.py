"""A case with fixed shapes as a graph of one node."""

from __future__ import annotations

from esgen import DataType, Format, Graph, GraphBuilder, TensorDesc, TensorHolder
from esgen.graph.enums import AttrValueType
from esgen.optools.singleop.atc_json import plain_dims
from esgen.optools.singleop.call import argument, call
from esgen.optools.singleop.case import Case
from esgen.optools.singleop.tensors import Tensor
from gen_esb.schema.enums import VALUE_TYPES


def to_graph(case: Case) -> Graph:
    """Constants become Const nodes, the other inputs the graph's, and each output an output of the graph."""
    builder = GraphBuilder(case.name, check=False)  # Reading the case has reported what its rule says.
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

    try:
        outputs = call(
            builder, case.operator, fed, {port: len(each) for port, each in case.outputs.items()}, case.attrs
        )
    except ValueError as error:
        case.source.fail(str(error))
    if not case.output_slots():
        case.source.fail(f"{case.operator.name} has no outputs, so its graph would compute nothing")

    node = outputs[0].node
    for name, (attr_type, attr_value) in case.private_attrs.items():
        node.set_attr(name, argument(attr_value, attr_type), AttrValueType(VALUE_TYPES[attr_type].number))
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
