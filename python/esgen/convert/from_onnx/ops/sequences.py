"""Sequences and optional values whose structure is known while importing. A sequence is a Python list of tensors."""

from __future__ import annotations

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import INT64, int32
from esgen.convert.from_onnx.operands import constant_ints, fixed, rank_of, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import concat, stack
from esgen.convert.from_onnx.table import OnnxNode, Value, importer
from esgen.graph.builder import TensorHolder

_MAX_LENGTH = 2**16


def _items(sequence: Value) -> list[TensorHolder]:
    """A copy, since other nodes may read the same sequence."""
    if not isinstance(sequence, list):
        raise NotImplementedError("it is supported only for a sequence whose length is known before the model runs")
    return list(sequence)


def _position(node: OnnxNode, position: TensorHolder | None, otherwise: int) -> int:
    return otherwise if position is None else constant_ints(node, position, "position")[0]


@importer("SequenceConstruct", "SequenceEmpty")
def construct(node: OnnxNode, *items: TensorHolder, dtype: int = 0) -> list[TensorHolder]:
    return list(items)


@importer("SequenceInsert", sequences=True)
def insert(
    node: OnnxNode, sequence: Value, item: TensorHolder, position: TensorHolder | None = None
) -> list[TensorHolder]:
    items = _items(sequence)
    items.insert(_position(node, position, len(items)), item)
    return items


@importer("SequenceErase", sequences=True)
def erase(node: OnnxNode, sequence: Value, position: TensorHolder | None = None) -> list[TensorHolder]:
    items = _items(sequence)
    del items[_position(node, position, -1)]
    return items


@importer("SequenceAt", sequences=True)
def at(node: OnnxNode, sequence: Value, position: TensorHolder) -> TensorHolder:
    return _items(sequence)[_position(node, position, 0)]


@importer("SequenceLength", sequences=True)
def length(node: OnnxNode, sequence: Value) -> TensorHolder:
    return node.const(len(_items(sequence)), INT64)


@importer("ConcatFromSequence", sequences=True)
def concat_from_sequence(node: OnnxNode, sequence: Value, *, axis: int, new_axis: int) -> TensorHolder:
    return (stack if new_axis else concat)(_items(sequence), axis)


@importer("SplitToSequence")
def split_to_sequence(
    node: OnnxNode, x: TensorHolder, lengths: TensorHolder | None = None, *, axis: int, keepdims: int
) -> list[TensorHolder]:
    if lengths is not None and rank_of(lengths) == 1:
        [count] = fixed(shape_of(lengths))
    else:
        [whole] = fixed([shape_of(x)[axis]])
        step = 1 if lengths is None else constant_ints(node, lengths, "split")[0]
        count = -(-whole // step)
    require(0 < count <= _MAX_LENGTH, f"for 1 to {_MAX_LENGTH} parts")
    if lengths is None and not keepdims:
        return ops.Unpack(x, count, num=count, axis=axis)
    if lengths is None or rank_of(lengths) == 0:
        lengths = node.const([min(step, whole - start) for start in range(0, whole, step)], INT64)
    return ops.SplitV(x, lengths, int32(axis), count, num_split=count)


@importer("OptionalGetElement", sequences=True)
def optional_element(node: OnnxNode, x: Value) -> Value:
    """An input of an optional type never gets here, so `x` is a tensor or a sequence."""
    if isinstance(x, TensorHolder):
        type_of(x)
    return x


@importer("OptionalHasElement", sequences=True)
def optional_has_element(node: OnnxNode, x: Value | None = None) -> TensorHolder:
    return node.const(x is not None and optional_element(node, x) is x)
