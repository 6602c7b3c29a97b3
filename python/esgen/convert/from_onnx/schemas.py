"""What the `onnx` package knows of an operator: its attributes' defaults, the form of a node, and its definition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import onnx
from onnx import AttributeProto, FunctionProto, NodeProto, checker, defs, helper, shape_inference

from esgen.convert.from_onnx.datatypes import OTHER_TYPE
from esgen.convert.from_onnx.reading import domain_name, text
from esgen.convert.from_onnx.table import Value
from esgen.graph.arrays import numpy_dtype
from esgen.graph.builder import TensorHolder
from esgen.graph.errors import GraphError

_REFUSALS = (shape_inference.InferenceError, checker.ValidationError)


class Schema(NamedTuple):
    """An operator at one opset. `proto` builds its lists anew on each access, so they are kept here."""

    proto: defs.OpSchema
    defaults: dict[str, AttributeProto]
    attribute_types: dict[str, int]
    required_attributes: frozenset[str]
    required_inputs: list[int]


@lru_cache(4096)
def find_schema(domain: str, op_type: str, opset: int) -> Schema | None:
    try:
        proto = defs.get_schema(op_type, opset, domain)
    except defs.SchemaError:
        return None
    attributes: dict[str, Any] = proto.attributes
    return Schema(
        proto,
        {name: each.default_value for name, each in attributes.items() if each.default_value.type},
        {name: int(each.type) for name, each in attributes.items()},
        frozenset(name for name, each in attributes.items() if each.required),
        [index for index, port in enumerate(proto.inputs) if port.option == defs.OpSchema.FormalParameterOption.Single],
    )


def check_form(node: NodeProto, attributes: Mapping[str, AttributeProto], schema: Schema) -> None:
    """Raises GraphError for a node that no ONNX tool accepts."""
    if not schema.proto.min_input <= len(node.input) <= schema.proto.max_input:
        raise GraphError(f"it cannot have {len(node.input)} inputs")
    if not schema.proto.min_output <= len(node.output) <= schema.proto.max_output:
        raise GraphError(f"it cannot have {len(node.output)} outputs")
    for index in schema.required_inputs:
        if not node.input[index]:
            raise GraphError(f"it lacks input {index}")
    for name in sorted(schema.required_attributes - attributes.keys()):
        raise GraphError(f"it lacks the attribute {name!r}")
    for name, attribute in attributes.items():
        if (expected := schema.attribute_types.get(name, attribute.type)) != attribute.type:
            raise GraphError(f"its attribute {name!r} must be of type {AttributeProto.AttributeType.Name(expected)}")


def plain_value(attribute: AttributeProto) -> Any:
    """The value, with strings as text."""
    value = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.STRINGS:
        return list(map(text, value))
    return text(value) if attribute.type == AttributeProto.STRING else value


def definition(
    schema: Schema,
    node: NodeProto,
    opset: int,
    attributes: Mapping[str, AttributeProto],
    inputs: Sequence[Value | None],
) -> FunctionProto | None:
    """The function by which ONNX defines the operator in terms of others, if there is one."""
    proto: Any = schema.proto  # The stubs of onnx lack these methods.
    if versions := proto.function_opset_versions:
        encoded = proto.get_function_with_opset_version(_newest(versions, opset))
    elif versions := proto.context_dependent_function_opset_versions:
        call = NodeProto(op_type=node.op_type, domain=node.domain, input=node.input, output=node.output)
        for name, attribute in attributes.items():
            call.attribute.append(attribute)
            call.attribute[-1].name = name
        types = [_type_proto(each).SerializeToString() for each in inputs]
        build = proto.get_context_dependent_function_with_opset_version
        try:
            encoded = build(_newest(versions, opset), call.SerializeToString(), types)
        except _REFUSALS as error:
            raise GraphError(str(error)) from None
    else:
        return None
    function = FunctionProto()
    return function if function.ParseFromString(encoded) else None


def inferred_types(node: NodeProto, opset: int, inputs: Sequence[Value | None]) -> dict[str, onnx.TypeProto]:
    """ONNX's own inference for a valid node's outputs, by name. It is empty if ONNX cannot tell."""
    schema = find_schema(domain_name(node.domain), text(node.op_type), opset)
    try:
        types = {name: _type_proto(each) for name, each in zip(node.input, inputs, strict=True) if name}
        return shape_inference.infer_node_outputs(schema.proto, node, types) if schema else {}
    except (NotImplementedError, TypeError, ValueError, *_REFUSALS):
        return {}


def _newest(versions: Sequence[int], opset: int) -> int:
    return max((version for version in versions if version <= opset), default=min(versions))


def _type_proto(value: Value | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    if not isinstance(value, TensorHolder) or value.data_type is None or value.data_type is OTHER_TYPE:
        raise NotImplementedError("its definition needs the types of its inputs")
    shape = None if value.shape is None else [None if size < 0 else size for size in value.shape]
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(numpy_dtype(value.data_type)), shape)
