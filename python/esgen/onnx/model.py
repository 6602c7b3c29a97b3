"""Writes the operations that some values need as an ONNX model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from esgen.onnx.values import Body, Operation, Value, stored_dtype

OPSET = 21
OPSET_IMPORTS = [helper.make_opsetid("", OPSET)]
_IR_VERSION = 10  # The one that came with the opset.
_INLINE_BYTES = 1024


def type_proto(value: Value) -> onnx.TypeProto:
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(stored_dtype(value.dtype)), value.shape)


def value_info(value: Value) -> onnx.ValueInfoProto:
    return helper.make_value_info(value.name, type_proto(value))


def attribute_proto(name: str, value: Any) -> onnx.AttributeProto:
    if isinstance(value, np.ndarray):
        value = numpy_helper.from_array(value)
    is_empty_list = isinstance(value, list | tuple) and not value
    return helper.make_attribute(name, value, attr_type=onnx.AttributeProto.INTS if is_empty_list else None)


def needed_by(values: Iterable[Value]) -> tuple[list[Operation], list[Value]]:
    """The operations, in order, and the constants that `values` depend on."""
    operations: set[Operation] = set()
    constants: dict[Value, None] = {}
    pending = list(values)
    while pending:
        value = pending.pop()
        if value.array is not None:
            constants[value] = None
        elif (operation := value.producer) and operation not in operations:
            operations.add(operation)
            pending += (operand for operand in operation.inputs if operand is not None)
            for body in _bodies(operation):
                pending += body.outputs
    return sorted(operations, key=lambda operation: operation.number), list(constants)


class Model:
    """`proto` lacks the large constants. They are left in `weights`, for the caller to feed or store uncopied."""

    def __init__(self, name: str, inputs: Sequence[Value], outputs: Sequence[Value]) -> None:
        self.operations, constants = needed_by(outputs)
        bodies = {body for operation in self.operations for body in _bodies(operation)}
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
                self.proto.graph.initializer.append(numpy_helper.from_array(array, constant.name))

    def tensors(self) -> Iterator[Value]:
        """What each operation reads and writes."""
        return (each for step in self.operations for each in (*step.inputs, *step.outputs) if each is not None)

    def _write_graph(
        self, graph: onnx.GraphProto, name: str, body: Body | None, inputs: Sequence[Value], outputs: Sequence[Value]
    ) -> None:
        graph.name = name
        graph.input.extend(map(value_info, inputs))
        graph.output.extend(map(value_info, outputs))
        for operation in self._operations_in[body]:
            node = graph.node.add(
                name=operation.name,
                op_type=operation.op_type,
                input=["" if value is None else value.name for value in operation.inputs],
                output=[value.name for value in operation.outputs],
            )
            for key, value in operation.attrs.items():
                if isinstance(value, Body):
                    subgraph = node.attribute.add(name=key, type=onnx.AttributeProto.GRAPH).g
                    self._write_graph(subgraph, f"{operation.name}/{key}", value, value.inputs, value.outputs)
                else:
                    node.attribute.append(attribute_proto(key, value))


def _bodies(operation: Operation) -> list[Body]:
    return [value for value in operation.attrs.values() if isinstance(value, Body)]
