"""A graph in the clothes of an ONNX model, which is a format that Netron opens. It cannot be run."""

from __future__ import annotations

from typing import Any

import onnx
from onnx import helper

from esgen.drawing.labels import attr_text, is_described
from esgen.graph.enums import AttrValueType, DataType, Format
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.tensor import Tensor

MAX_NESTING = 30  # Each level takes three of the hundred messages that protobuf nests.
MAX_SHOWN_BYTES = 4096  # Of a constant. A larger one shows its type and shape.

_DOMAIN = "ge"
_ONNX_NAMES = {"BF16": "BFLOAT16", "FLOAT8_E5M2": "FLOAT8E5M2", "FLOAT8_E4M3FN": "FLOAT8E4M3FN"}
_NATIVE_ATTRS = {
    AttrValueType.VT_INT: onnx.AttributeProto.INT,
    AttrValueType.VT_FLOAT: onnx.AttributeProto.FLOAT,
    AttrValueType.VT_LIST_INT: onnx.AttributeProto.INTS,
    AttrValueType.VT_LIST_FLOAT: onnx.AttributeProto.FLOATS,
}


def to_viewable_onnx(graph: Graph) -> onnx.ModelProto:
    model = onnx.ModelProto(ir_version=10, producer_name="ESGen")
    model.opset_import.add(domain=_DOMAIN, version=1)
    _fill_graph(model.graph, graph, 0)
    return model


def _fill_graph(proto: onnx.GraphProto, graph: Graph, depth: int) -> None:
    if depth > MAX_NESTING:
        raise GraphError(f"subgraph {graph.name!r} is nested more than {MAX_NESTING} deep, too deep to view")
    proto.name = graph.name
    prefix = f"{graph.name}/" if depth else ""  # Netron joins tensors of one name, even across graphs.
    nodes = graph.nodes
    awaited = {each for node in nodes for each in node.control_inputs}
    inputs = set(graph.inputs)
    for node in nodes:
        # Netron draws inputs, constants and outputs in its own way, which has no room for control edges.
        is_plain = node not in awaited and not node.control_inputs
        sources = [slot.source for slot in node.inputs if slot.source]
        value = node.attrs.get("value") if node.type in ("Const", "Constant") else None
        if is_plain and node in inputs and len(node.outputs) == 1 and not sources:
            _describe(proto.input, prefix, Endpoint(node, 0))
        elif is_plain and isinstance(value, Tensor) and not sources:
            _fill_tensor(proto.initializer.add(name=_tensor_name(prefix, node, 0)), value)
        elif is_plain and node.type == "NetOutput" and not node.outputs:
            for source in sources:
                _describe(proto.output, prefix, source)
        else:
            _fill_node(proto.node.add(), node, prefix, node in awaited, depth)
            for number in range(len(node.outputs)):
                _describe(proto.value_info, prefix, Endpoint(node, number))


def _fill_node(proto: onnx.NodeProto, node: Node, prefix: str, is_awaited: bool, depth: int) -> None:
    proto.name, proto.op_type, proto.domain = node.name, node.type, _DOMAIN
    inputs = [(slot.name, slot.source) for slot in node.inputs if slot.source]
    inputs += [("after", Endpoint(source, -1)) for source in node.control_inputs]
    proto.input.extend(_tensor_name(prefix, *source) for _, source in inputs)
    proto.metadata_props.add(key="input_names", value=repr([name for name, _ in inputs]))  # Netron labels with these.
    proto.output.extend(_tensor_name(prefix, node, number) for number in range(len(node.outputs)))
    if is_awaited:
        proto.output.append(_tensor_name(prefix, node, -1))
    types = node.attr_types
    proto.attribute.extend(_attribute(name, value, types[name]) for name, value in node.attrs.items())
    for number, subgraph in enumerate(node.subgraphs):
        attribute = proto.attribute.add(name=f"subgraph {number}", type=onnx.AttributeProto.GRAPH)
        _fill_graph(attribute.g, subgraph, depth + 1)


def _tensor_name(prefix: str, node: Node, output: int) -> str:
    return f"{prefix}{node.name}:{output}" if output or ":" in node.name else prefix + node.name


def _element_type(data_type: DataType) -> int:
    name = attr_text(data_type).removeprefix("DT_")
    return int(dict(onnx.TensorProto.DataType.items()).get(_ONNX_NAMES.get(name, name), 0))


def _describe(infos: Any, prefix: str, tensor: Endpoint) -> None:
    info, desc = infos.add(name=_tensor_name(prefix, *tensor)), tensor.node.get_output_desc(tensor.output)
    if not is_described(desc) and desc.data_type is DataType.DT_FLOAT:
        return
    known = is_described(desc) and desc.shape != [-2]
    shape = [size if size >= 0 else "?" for size in desc.shape] if known else None
    info.type.CopyFrom(helper.make_tensor_type_proto(_element_type(desc.data_type), shape))
    if desc.format is not Format.FORMAT_ND or not _element_type(desc.data_type):
        info.doc_string = f"{attr_text(desc.data_type)}, {attr_text(desc.format)}"


def _fill_tensor(proto: onnx.TensorProto, tensor: Tensor) -> None:
    proto.data_type = _element_type(tensor.data_type)
    proto.dims.extend(tensor.shape)
    if proto.data_type not in (0, onnx.TensorProto.STRING) and tensor.raw.nbytes <= MAX_SHOWN_BYTES:
        proto.raw_data = tensor.raw.tobytes()


def _attribute(name: str, value: Any, value_type: AttrValueType) -> onnx.AttributeProto:
    if value_type in _NATIVE_ATTRS:
        return helper.make_attribute(name, value, attr_type=_NATIVE_ATTRS[value_type])
    if not isinstance(value, Tensor):
        return helper.make_attribute(name, attr_text(value).encode(errors="backslashreplace"))
    attribute = onnx.AttributeProto(name=name, type=onnx.AttributeProto.TENSOR)
    _fill_tensor(attribute.t, value)
    return attribute
