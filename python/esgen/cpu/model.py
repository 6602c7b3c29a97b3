"""Writes the operations that some values need as an ONNX model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from esgen.cpu.values import WITH_BODIES, Body, Dims, Operation, Value, stored_dtype

OPSET = 21
OPSET_IMPORTS = [helper.make_opsetid("", OPSET)]
_IR_VERSION = 10  # The one that came with the opset.
_INLINE_BYTES = 1024


def type_proto(value: Value) -> onnx.TypeProto:
    return _type_proto(value.dtype, value.shape)


@lru_cache
def _type_proto(dtype: np.dtype[Any], shape: Dims) -> onnx.TypeProto:
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(stored_dtype(dtype)), shape)


def value_info(value: Value) -> onnx.ValueInfoProto:
    return helper.make_value_info(value.name, type_proto(value))


def attribute_proto(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        value = numpy_helper.from_array(value)
    is_empty_list = isinstance(value, list | tuple) and not value
    return helper.make_attribute(name, value, attr_type=onnx.AttributeProto.INTS if is_empty_list else None)


def add_initializer(graph: onnx.GraphProto, name: str, array: NDArray[Any]) -> None:
    data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
    graph.initializer.add(name=name, data_type=data_type, dims=array.shape, raw_data=array.tobytes())


def add_external_initializer(graph: onnx.GraphProto, name: str, array: NDArray[Any], **place: object) -> None:
    """`place` has ONNX's keys: location, offset and length."""
    data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
    tensor = graph.initializer.add(name=name, data_type=data_type, dims=array.shape)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in place.items():
        tensor.external_data.add(key=key, value=str(value))


def needed_by(values: Iterable[Value]) -> tuple[list[Operation], list[Value]]:
    """The operations, in order, and the constants that `values` depend on."""
    operations: dict[int, Operation] = {}
    constants: dict[Value, None] = {}
    pending: list[Value | None] = list(values)
    while pending:
        value = pending.pop()
        if value is None:
            continue
        if value.array is not None:
            constants[value] = None
        elif (operation := value.producer) and operation.number not in operations:
            operations[operation.number] = operation
            pending += operation.inputs
            if operation.op_type in WITH_BODIES:
                pending += (output for body in _bodies(operation) for output in body.outputs)
    return [operations[number] for number in sorted(operations)], list(constants)


class Model:
    """`proto` lacks the large constants. They are left in `weights`, for the caller to feed or store uncopied."""

    def __init__(self, name: str, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        self.operations, constants = needed_by(outputs)
        bodies = {body for each in self.operations if each.op_type in WITH_BODIES for body in _bodies(each)}
        self._operations_in: dict[Body | None, list[Operation]] = defaultdict(list)
        for operation in self.operations:
            # Constants are folded out of their subgraph, which is then not part of the model.
            self._operations_in[operation.body if operation.body in bodies else None].append(operation)

        self.proto = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=OPSET_IMPORTS, producer_name="ESGen")
        self._write_graph(self.proto.graph, name, None, inputs, outputs)
        self.weights: dict[Value, np.ndarray[Any, Any]] = {}
        for constant in constants:
            assert constant.array is not None
            array = constant.array.astype(stored_dtype(constant.dtype), copy=False)
            if array.nbytes > _INLINE_BYTES:
                self.weights[constant] = array
            else:
                add_initializer(self.proto.graph, constant.name, array)

    def _write_graph(
        self, graph: onnx.GraphProto, name: str, body: Body | None, inputs: Sequence[Value], outputs: Sequence[Value]
    ) -> None:
        graph.name = name
        graph.input.extend(map(value_info, inputs))
        graph.output.extend(map(value_info, outputs))
        add_node = graph.node.add
        for operation in self._operations_in[body]:
            node = add_node()
            node.name, node.op_type = operation.name, operation.op_type
            for value in operation.inputs:
                node.input.append("" if value is None else value.name)
            for value in operation.outputs:
                node.output.append(value.name)
            if operation.op_type in WITH_BODIES:
                for key, inner in operation.attrs.items():
                    subgraph = node.attribute.add(name=key, type=onnx.AttributeProto.GRAPH).g
                    self._write_graph(subgraph, f"{operation.name}/{key}", inner, inner.inputs, inner.outputs)
            else:
                node.attribute.extend(attribute_proto(key, value) for key, value in operation.attrs.items())


def _bodies(operation: Operation) -> list[Body]:
    return [value for value in operation.attrs.values() if isinstance(value, Body)]
