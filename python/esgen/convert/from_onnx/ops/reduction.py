"""Reductions, running totals, softmax and losses."""

from __future__ import annotations

import math

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import BOOL, FLOATS, INT32, INT64, INTEGERS, cast, int32, integer_range
from esgen.convert.from_onnx.operands import Ints, axis_of, constant_ints, rank_of, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import counting, operator, reshaped, size, sizes
from esgen.convert.from_onnx.table import OnnxNode, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType

_OF_BOOLS = {"ReduceMax": "ReduceAny", "ReduceMin": "ReduceAll"}


def _all_axes(node: OnnxNode, x: TensorHolder) -> TensorHolder:
    return counting(ops.Size(sizes(x), dtype=INT64)) if x.shape is None else node.const(range(len(x.shape)), INT32)


@importer("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceLogSum", "ReduceLogSumExp")
def reduction(
    node: OnnxNode,
    x: TensorHolder,
    over: TensorHolder | None = None,
    *,
    keepdims: int,
    axes: Ints = (),
    noop_with_empty_axes: int = 0,
) -> TensorHolder:
    if over is None:
        over = node.const(axes, INT32) if axes or noop_with_empty_axes else _all_axes(node, x)
    op_type = "ReduceSum" if node.op_type == "ReduceLogSum" else node.op_type
    if x.data_type is BOOL:
        op_type = _OF_BOOLS[op_type]
    elif op_type in _OF_BOOLS and 0 in (x.shape or ()):
        x = _with_neutral_elements(node, x, over)
    may_be_empty = not node.ints_of(over) and (over.shape is None or not all(count > 0 for count in over.shape))
    if op_type == "ReduceLogSumExp":  # It reduces all axes if it is given none.
        require(not (may_be_empty and noop_with_empty_axes), "with axes")
        return ops.ReduceLogSumExp(x, over, keep_dims=keepdims == 1)
    y = operator(op_type)(x, over, keep_dims=keepdims == 1)
    if may_be_empty and not noop_with_empty_axes:
        y.node.set_attr("noop_with_empty_axes", False)
    return ops.Log(y) if node.op_type == "ReduceLogSum" else y


def _with_neutral_elements(node: OnnxNode, x: TensorHolder, over: TensorHolder) -> TensorHolder:
    """ONNX defines the largest of no elements, but CANN does not."""
    rank, element = rank_of(x), type_of(x)
    limits = (-math.inf, math.inf) if element in FLOATS else integer_range(element)
    places = cast(over, INT64) % rank
    marks = np.full(rank, over.shape == (0,), np.int64)  # No axes stand for all.
    is_reduced = ops.ScatterElements(marks, places, ops.OnesLike(places))
    return ops.Fill(ops.Maximum(sizes(x), is_reduced), node.const(limits[node.op_type == "ReduceMin"], element))


@importer("ReduceL1", "ReduceL2", "ReduceSumSquare")
def norm(
    node: OnnxNode,
    x: TensorHolder,
    over: TensorHolder | None = None,
    *,
    keepdims: int,
    axes: Ints = (),
    noop_with_empty_axes: int = 0,
) -> TensorHolder:
    if over is not None:
        node.parser_refuses("with axes as an input")
        axes = constant_ints(node, over, "axes")
    require(axes or not noop_with_empty_axes, "with axes")
    if node.op_type == "ReduceSumSquare":
        return ops.SquareSumV1(x, axis=axes, keep_dims=keepdims == 1)
    wide = cast(x, DataType.DT_DOUBLE) if x.data_type in INTEGERS else x
    y = ops.LpNormV2(wide, p=float(node.op_type[-1]), axes=axes, keepdim=keepdims == 1, epsilon=0)
    return y if wide is x else cast(y, type_of(x))


@importer("ArgMax", "ArgMin")
def arg_extreme(
    node: OnnxNode, x: TensorHolder, *, axis: int, keepdims: int, select_last_index: int = 0
) -> TensorHolder:
    search = ops.ArgMaxV2 if node.op_type == "ArgMax" else ops.ArgMin
    if select_last_index:
        node.parser_refuses("with select_last_index")
        y = size(x, axis) - 1 - search(ops.ReverseV2(x, int32([axis])), int32(axis))
    else:
        node.parser_differs("the result is int32 in place of int64", node.op_type == "ArgMin")
        y = search(x, int32(axis))
    return ops.ExpandDims(y, int32(axis)) if keepdims == 1 else y


@importer("Softmax", "LogSoftmax", "Hardmax")
def softmax(node: OnnxNode, x: TensorHolder, *, axis: int) -> TensorHolder:
    """Before opset 13, these work on all axes from `axis` on, taken together."""

    def over(tensor: TensorHolder, axes: Ints) -> TensorHolder:
        if node.op_type == "Hardmax":
            return ops.HardMax(tensor, axis=axes[0])
        return (ops.SoftmaxV2 if node.op_type == "Softmax" else ops.LogSoftmaxV2)(tensor, axes=axes)

    if node.opset >= 13 or axis == -1:
        return over(x, [axis])
    axes = None if x.shape is None else range(axis_of(axis, len(x.shape)), len(x.shape))
    if axes is not None and all(shape_of(x)[each] == 1 for each in axes[1:]):
        return over(x, [axis])
    if node.op_type == "Softmax":
        y = over(x, [axis])
        y.node.set_attr("need_fusion", 1)  # This makes CANN flatten the axes.
        return y
    node.parser_differs("it does not flatten the axes from axis on")
    if axes is not None and node.op_type == "LogSoftmax":
        return over(x, list(axes))
    return reshaped(over(ops.Flatten(x, axis=axis), [-1]), sizes(x))


@importer("SoftmaxCrossEntropyLoss")
def cross_entropy(
    node: OnnxNode,
    scores: TensorHolder,
    labels: TensorHolder,
    weights: TensorHolder | None = None,
    *,
    reduction: str,
    ignore_index: int | None = None,
) -> tuple[TensorHolder, TensorHolder]:
    node.parser_differs("the kernel does not apply ignore_index", ignore_index is not None)
    require(ignore_index is None, "without ignore_index")  # ONNX's definition then takes over.
    loss, log_probabilities = ops.SoftmaxCrossEntropyLoss(scores, labels, weights, reduction=reduction)
    return loss, log_probabilities
