"""The types of an ONNX operator's results, by ONNX's own rules."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from esgen.cpu.model import OPSET, OPSET_IMPORTS, attribute_proto, type_proto
from esgen.cpu.values import Dims, Value

Inferred = list[tuple[np.dtype[Any], Dims | None]]  # None: the rules cannot tell the rank.

_LONGEST_SHAPE = 128  # Two paddings for each of NumPy's 64 axes.
_KEPT_ANSWERS = 1 << 14
_answers: dict[object, Inferred] = {}
_ERROR_TAGS = re.compile(r"\[\w+Error\] |\(op_type:.*?\): ")


def infer(op_type: str, inputs: Sequence[Value | None], attrs: dict[str, Any], count: int) -> Inferred:
    """Remembers its answers, since graphs ask the same few questions many times."""
    operands = [None if value is None else (value.dtype, value.shape, _shape_data(value)) for value in inputs]
    question = (op_type, count, _text_of(attrs), *operands)
    answer = _answers.get(question)
    if answer is None:
        if len(_answers) >= _KEPT_ANSWERS:
            _answers.clear()
        answer = _answers[question] = _infer(op_type, inputs, attrs, count)
    return answer


def _text_of(attrs: dict[str, Any]) -> object:
    """NumPy abbreviates large arrays, so those questions are never taken for one another."""
    text = repr(attrs)
    return object() if "..." in text else text


def _shape_data(value: Value) -> bytes | None:
    """The elements of a constant that may hold sizes or axes."""
    array = value.array
    could_be_shape = array is not None and array.dtype == np.int64 and array.size <= _LONGEST_SHAPE
    return array.tobytes() if array is not None and could_be_shape else None


def _infer(op_type: str, inputs: Sequence[Value | None], attrs: dict[str, Any], count: int) -> Inferred:
    present = {f"input {index}": value for index, value in enumerate(inputs) if value is not None}
    node = onnx.NodeProto(
        op_type=op_type,
        input=["" if value is None else f"input {index}" for index, value in enumerate(inputs)],
        output=[f"output {index}" for index in range(count)],
        attribute=[attribute_proto(name, value) for name, value in attrs.items()],
    )
    types = {"": onnx.TypeProto(), **{name: type_proto(value) for name, value in present.items()}}
    data = {
        name: numpy_helper.from_array(value.array)
        for name, value in present.items()
        if value.array is not None and _shape_data(value) is not None
    }
    try:
        schema = onnx.defs.get_schema(op_type, OPSET)
        results = onnx.shape_inference.infer_node_outputs(schema, node, types, data, opset_imports=OPSET_IMPORTS)
    except (onnx.defs.SchemaError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise ValueError(_in_plain_words(str(error))) from None
    if not all(name in results for name in node.output):
        raise ValueError(f"ONNX has no rule for the result types of {op_type}")
    return [_unpack(results[name].tensor_type) for name in node.output]


def _in_plain_words(message: str) -> str:
    """ONNX speaks of its own operators' parameters, which the user's graph does not have."""
    if "has unsupported type" in message:
        return "its data type is not covered"
    if "has inconsistent type" in message:
        return "its operands must have one data type"
    return _ERROR_TAGS.sub("", message).strip()


def _unpack(tensor: onnx.TypeProto.Tensor) -> tuple[np.dtype[Any], Dims | None]:
    dims = tuple(dim.dim_value if dim.HasField("dim_value") else None for dim in tensor.shape.dim)
    return helper.tensor_dtype_to_np_dtype(tensor.elem_type), dims if tensor.HasField("shape") else None
