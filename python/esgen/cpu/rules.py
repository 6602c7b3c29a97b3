"""Holds a node to its operator's rule: for errors, for the layouts that a saved file states, and for its results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.plan import Step
from esgen.cpu.values import (
    FLOATS,
    TILINGS,
    Dims,
    NodeError,
    TensorType,
    Value,
    dims_of,
    graph_shape,
    layout_of,
    may_equal,
    show_dims,
)
from esgen.graph.arrays import data_type_of
from esgen.graph.enums import Format
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Node
from esgen.graph.rules import Applied, apply_rule
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_info import TensorInfo

_Tensor = Value | NDArray[Any]

# Rules follow no more elements than these.
_MOST_INTEGERS, _MOST_FLOATS = 1024, 16


class Ruling:
    """What the rule says of a step whose input slots hold these tensors; None stands for one that is not known."""

    def __init__(self, step: Step, slots: Sequence[tuple[_Tensor | None, Format]]) -> None:
        self._step = step
        applied = _apply(step, slots)
        self._outputs = applied.outputs
        self.input_formats = [
            first_set(declared, given) if read is None or read in TILINGS else read
            for read, declared, (_, given) in zip(applied.input_formats, step.form.input_formats, slots, strict=True)
        ]

    def format_of(self, index: int, output: object) -> Format:
        """The format of an output. Raises ValueError if the rule gives it another type or shape."""
        form, facts = self._step.form, self._outputs[index]
        declared = form.output_formats[index]
        if not isinstance(output, Value | np.ndarray):
            return first_set(declared, Format.FORMAT_ND if facts.format is None else facts.format)
        if declared not in TILINGS and facts.format not in TILINGS:
            _expect(facts, output, index, self._step.node)
        if self._step.subgraphs:  # Only the graph's own inference looks into them.
            return first_set(declared, _fitting(Endpoint(self._step.node, index).format, output))
        if facts.format is not None:
            return first_set(declared, facts.format)
        inherited = first_set(*self.input_formats) if form.implementation and form.implementation.keeps_format else None
        return first_set(declared, _fitting(inherited, output))


def first_set(*formats: Format) -> Format:
    for format in formats:
        if format != Format.FORMAT_ND:
            return format
    return Format.FORMAT_ND


def is_followed(tensor: _Tensor) -> bool:
    """Whether a rule could use its elements."""
    most = _MOST_FLOATS if tensor.dtype in FLOATS else _MOST_INTEGERS
    return None not in tensor.shape and math.prod(size or 0 for size in tensor.shape) <= most


def _apply(step: Step, slots: Sequence[tuple[_Tensor | None, Format]]) -> Applied:
    if not slots or step.form.type == "RefData":  # Their descriptors say all that there is.
        return Applied([None] * len(slots), [TensorInfo()] * len(step.form.output_formats))
    operands = [source and _operand(*slot) for source, slot in zip(step.sources, slots, strict=True)]
    try:
        return apply_rule(step.node, operands)
    except GraphError as error:
        raise NodeError(step.origin, str(error).removeprefix(f"{step.origin.type}: ")) from None


def _operand(tensor: _Tensor | None, format: Format) -> Tensor | TensorInfo:
    if tensor is None:
        return TensorInfo()
    array = tensor.array if isinstance(tensor, Value) else tensor
    if array is not None and is_followed(array):
        return Tensor(array, format=format)
    return _facts(tensor.dtype, tensor.shape, format)


@lru_cache
def _facts(dtype: np.dtype[Any], shape: Dims, format: Format) -> TensorInfo:
    return TensorInfo(data_type_of(dtype), graph_shape(shape), format)


def _expect(facts: TensorInfo, output: _Tensor, index: int, node: Node) -> None:
    """Raises if the CPU result's type or shape differs from that of the rule or the shape function."""
    shape = output.shape if facts.shape is None else dims_of(facts.shape)
    given = _facts(output.dtype, (), Format.FORMAT_ND).data_type
    data_type = given if facts.data_type is None else facts.data_type
    if data_type != given or not may_equal(shape, output.shape):
        wanted = f"{getattr(data_type, 'name', data_type)}{show_dims(shape)}"
        source = node.prototype._shape_source if node.prototype else "its rule"
        raise ValueError(f"the CPU gives {TensorType.of(output)} for output {index}, but {source} says {wanted}")


def _fitting(format: Format | None, output: _Tensor) -> Format:
    fits = format is not None and len(layout_of(format) or "") == len(output.shape)
    return format if format is not None and fits else Format.FORMAT_ND
