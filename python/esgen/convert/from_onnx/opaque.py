"""Nodes without an importer: those that map to a prototype by name, and opaque ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from esgen.convert.from_onnx.datatypes import OTHER_TYPE
from esgen.convert.from_onnx.findings import INVALID, NOT_IMPORTED
from esgen.convert.from_onnx.parser import has_plugin
from esgen.convert.from_onnx.reading import text
from esgen.convert.from_onnx.table import OnnxNode
from esgen.graph.binding import add_opaque_node
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import AttrValueType, PortKind
from esgen.graph.errors import GraphError
from esgen.graph.tensor_info import TensorInfo
from esgen.prototypes import find_prototype

# These define their own operators. For example, ONNX Runtime's FastGelu is not CANN's FastGelu.
_FOREIGN_DOMAINS = ("ai.onnx.", "com.microsoft", "com.ms.", "org.pytorch", "pkg.")
_NO_TENSOR = TensorInfo(OTHER_TYPE)


def call_by_name(node: OnnxNode, /, *inputs: Any, **attributes: Any) -> Any:
    """Calls the operator of the node's name, with inputs by position and attributes by name."""
    op_type = node.op_type.removeprefix("NPU") if has_plugin(node.domain, node.op_type) else node.op_type
    prototype = None if node.domain.startswith(_FOREIGN_DOMAINS) else find_prototype(op_type)
    if prototype is None:
        raise NotImplementedError("it has no importer, and no prototype of its name applies")
    types = {attr.name: attr.type for attr in prototype.attrs}
    keywords = {}
    for name, value in attributes.items():
        if name not in types:
            raise NotImplementedError(f"the prototype {op_type} has no attribute {name!r}")
        if types[name] is AttrValueType.VT_DATA_TYPE or types[name] is AttrValueType.VT_LIST_DATA_TYPE:
            raise NotImplementedError(f"it needs an importer, since {name!r} may be ONNX's or GE's number of a type")
        if types[name] is AttrValueType.VT_BOOL:
            value = bool(value)
        elif types[name] is AttrValueType.VT_LIST_BOOL:
            value = list(map(bool, value))
        keywords[prototype.attr_parameters[name]] = value

    ports, outputs = prototype.inputs, prototype.outputs
    arguments = [*inputs, *[None] * (len(ports) - len(inputs))]
    if dynamic := [index for index, port in enumerate(ports) if port.kind is PortKind.DYNAMIC]:
        stop = len(arguments) - (len(ports) - dynamic[0] - 1)
        arguments[dynamic[0] : stop] = [arguments[dynamic[0] : stop]]
    counts = [node.output_count - len(outputs) + 1 for port in outputs if port.kind is PortKind.DYNAMIC]
    if len(dynamic) > 1 or len(counts) > 1 or len(arguments) != len(ports):
        raise NotImplementedError(f"its inputs and outputs do not fit the prototype {op_type} by position")
    keywords |= dict(zip(prototype.parameters, arguments, strict=False))
    if "owner_builder" in prototype.parameters:
        keywords["owner_builder"] = node.builder
    first_count = len(ports) + ("owner_builder" in prototype.parameters)
    keywords |= dict(zip(prototype.parameters[first_count:], counts, strict=False))
    try:
        result = prototype.function(**keywords)
    except GraphError as error:  # A parser plugin may rearrange the arguments, so the model need not be wrong.
        raise NotImplementedError(f"it does not fit the prototype of its name: {error}") from None
    parts = result if isinstance(result, tuple) else [result]
    return tuple(each for part in parts for each in (part if isinstance(part, list) else [part]))


def add_opaque(
    builder: GraphBuilder,
    op_type: str,
    name: str,
    inputs: Sequence[TensorHolder],
    cause: Exception,
    outputs: Sequence[TensorInfo] = (_NO_TENSOR,),
) -> list[TensorHolder]:
    """Adds a node that has only what the file states. No real operator may have `op_type`, or GE would run that."""
    detail = f"the value {cause} is not supported" if isinstance(cause, KeyError) else str(cause)  # Such as a mode.
    reason = (INVALID if isinstance(cause, GraphError) else NOT_IMPORTED) + text(detail)
    node = add_opaque_node(builder, op_type, name, inputs, max(len(outputs), 1), reason)
    for index, (data_type, shape, _) in enumerate(outputs):
        if data_type is not None:
            node.output(index).set_data_type(data_type).set_shape([-2] if shape is None else shape)
    return list(map(node.output, range(node.get_outputs_size())))
