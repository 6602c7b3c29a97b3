"""Writes a graph as an ONNX model for Netron to draw. The nodes keep their GE types, so the model cannot be run."""

from __future__ import annotations

from typing import Any

import onnx
from onnx import helper

from esgen.convert.pictures.labels import attr_text
from esgen.graph.enums import AttrValueType, DataType, Format
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.tensor import Tensor

MAX_NESTING = 30  # Each level takes three of the hundred messages that protobuf nests.
MAX_SHOWN_BYTES = 4096  # A larger constant shows only its type and shape.

_DOMAIN = "ge"
_ELEMENT_TYPES = dict(onnx.TensorProto.DataType.items())
_ONNX_NAMES = {"BF16": "BFLOAT16", "FLOAT8_E5M2": "FLOAT8E5M2", "FLOAT8_E4M3FN": "FLOAT8E4M3FN"}
_ATTR_TYPES = {
    AttrValueType.VT_INT: onnx.AttributeProto.INT,
    AttrValueType.VT_FLOAT: onnx.AttributeProto.FLOAT,
    AttrValueType.VT_LIST_INT: onnx.AttributeProto.INTS,
    AttrValueType.VT_LIST_FLOAT: onnx.AttributeProto.FLOATS,
}


def netron_model(graph: Graph) -> onnx.ModelProto:
    model = onnx.ModelProto(ir_version=10, producer_name="ESGen")
    model.opset_import.add(domain=_DOMAIN, version=1)
    _fill_graph(model.graph, graph, 0)
    return model


def _fill_graph(proto: onnx.GraphProto, graph: Graph, depth: int) -> None:
    if depth > MAX_NESTING:
        raise GraphError(f"subgraph {graph.name!r} is nested more than {MAX_NESTING} deep, too deep to view")
    proto.name = _text(graph.name)
    prefix = f"{graph.name}/" if depth else ""  # Netron joins tensors of one name, even across graphs.
    nodes, inputs = graph.nodes, set(graph.inputs)
    awaited = {each for node in nodes for each in node.control_inputs}
    for node in nodes:
        # Netron draws inputs, constants and outputs in its own way, which cannot show control edges.
        is_plain = node not in awaited and not node.control_inputs
        sources = [slot.source for slot in node.inputs if slot.source]
        is_source = is_plain and not sources and node.get_outputs_size() == 1
        if is_source and node in inputs:
            _describe(proto.input, prefix, Endpoint(node, 0))
        elif is_source and node.type in ("Const", "Constant"):
            _fill_constant(proto.initializer.add(name=_tensor_name(prefix, node, 0)), node)
        elif is_plain and node.type == "NetOutput" and not node.outputs:
            for source in sources:
                _describe(proto.output, prefix, source)
        else:
            _fill_node(proto.node.add(), node, prefix, node in awaited, depth)
            for number in range(node.get_outputs_size()):
                _describe(proto.value_info, prefix, Endpoint(node, number))


def _fill_node(proto: onnx.NodeProto, node: Node, prefix: str, is_awaited: bool, depth: int) -> None:
    proto.name, proto.op_type, proto.domain = _text(node.name), _text(node.type), _DOMAIN
    inputs = [(slot.name, slot.source) for slot in node.inputs if slot.source]
    inputs += [("after", Endpoint(source, -1)) for source in node.control_inputs]
    proto.input.extend(_tensor_name(prefix, *source) for _, source in inputs)
    proto.metadata_props.add(key="input_names", value=repr([name for name, _ in inputs]))  # Netron labels with these.
    proto.output.extend(_tensor_name(prefix, node, number) for number in range(node.get_outputs_size()))
    if is_awaited:
        proto.output.append(_tensor_name(prefix, node, -1))
    types = node.attr_types
    proto.attribute.extend(_attribute(_text(name), value, types[name]) for name, value in node.attrs.items())
    for number, subgraph in enumerate(node.subgraphs):
        attribute = proto.attribute.add(name=f"subgraph {number}", type=onnx.AttributeProto.GRAPH)
        _fill_graph(attribute.g, subgraph, depth + 1)


def _text(name: str) -> str:
    """Protobuf takes only valid UTF-8, and a file's names may be any bytes."""
    return name.encode(errors="backslashreplace").decode()


def _tensor_name(prefix: str, node: Node, output: int) -> str:
    return _text(f"{prefix}{node.name}:{output}" if output or ":" in node.name else prefix + node.name)


def _element_type(data_type: DataType | None) -> int:
    name = attr_text(data_type).removeprefix("DT_")
    return int(_ELEMENT_TYPES.get(_ONNX_NAMES.get(name, name), 0))


def _describe(value_infos: Any, prefix: str, tensor: Endpoint) -> None:
    value_info, known = value_infos.add(name=_tensor_name(prefix, *tensor)), tensor.facts
    has_layout = known.format not in (None, Format.FORMAT_ND)
    if known.data_type is None and known.shape is None and not has_layout:
        return
    shape = None if known.shape is None else [size if size >= 0 else "?" for size in known.shape]
    value_info.type.CopyFrom(helper.make_tensor_type_proto(_element_type(known.data_type), shape))
    desc = tensor.node.get_output_desc(tensor.output)
    if desc.origin_format not in (desc.format, Format.FORMAT_ND) or desc.format not in (known.format, Format.FORMAT_ND):
        layout = attr_text(desc.format).removeprefix("FORMAT_")
        value_info.doc_string = f"{tensor.type_text}, stored as {desc.shape} {layout}"
    elif has_layout or not _element_type(known.data_type):
        value_info.doc_string = tensor.type_text


def _fill_constant(proto: onnx.TensorProto, node: Node) -> None:
    if isinstance(value := node.attrs.get("value"), Tensor):
        _fill_tensor(proto, value)
    else:  # A dump leaves the values out.
        desc = node.get_output_desc(0)
        proto.data_type = _element_type(desc.data_type)
        proto.dims.extend(desc.shape)


def _fill_tensor(proto: onnx.TensorProto, tensor: Tensor) -> None:
    proto.data_type = _element_type(tensor.data_type)
    proto.dims.extend(tensor.shape)
    if proto.data_type not in (0, onnx.TensorProto.STRING) and 0 < tensor.raw.nbytes <= MAX_SHOWN_BYTES:
        proto.raw_data = tensor.raw.tobytes()


def _attribute(name: str, value: Any, value_type: AttrValueType) -> onnx.AttributeProto:
    if value_type in _ATTR_TYPES:
        return helper.make_attribute(name, value, attr_type=_ATTR_TYPES[value_type])
    if not isinstance(value, Tensor):
        return helper.make_attribute(name, _text(attr_text(value)))
    attribute = onnx.AttributeProto(name=name, type=onnx.AttributeProto.TENSOR)
    _fill_tensor(attribute.t, value)
    return attribute
