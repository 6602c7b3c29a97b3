"""Constants, shapes, and rearranging the elements of tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import BOOL, FLOAT, INT64, cast, data_type, int32
from esgen.convert.from_onnx.operands import Ints, axis_of, constant_ints, rank_of, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import END, concat, counting, operator, reshaped, size, sizes, sliced, unsqueezed
from esgen.convert.from_onnx.table import OnnxNode, Results, Value, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.errors import GraphError
from esgen.graph.tensor import Tensor
from esgen.prototypes import find_prototype


@importer("Constant")
def constant(node: OnnxNode, **attributes: Any) -> TensorHolder:
    if len(attributes) != 1:
        raise GraphError("it needs exactly one attribute")
    [(name, value)] = attributes.items()
    require("string" not in name, "for numbers")
    node.parser_differs(f"it ignores {name}", name != "value")
    return node.const(value, FLOAT if "float" in name else INT64 if "int" in name else None)


@importer("ConstantOfShape")
def constant_of_shape(node: OnnxNode, shape: TensorHolder, *, value: Tensor | None = None) -> TensorHolder:
    return ops.Fill(shape, np.float32(0) if value is None else value.numpy().reshape(()))


@importer("Identity", sequences=True)
def identity(node: OnnxNode, x: Value) -> Value:
    return x if isinstance(x, list) else ops.Identity(x)


@importer("Shape")
def shape_(node: OnnxNode, x: TensorHolder, *, start: int = 0, end: int = END) -> TensorHolder:
    if start == 0 and end >= (END if x.shape is None else len(x.shape)):
        return sizes(x)
    node.parser_differs("it ignores start and end")
    return sliced(sizes(x), 0, start, end)


@importer("Reshape")
def reshape(
    node: OnnxNode, x: TensorHolder, target: TensorHolder | None = None, *, allowzero: int = 0, shape: Ints = ()
) -> TensorHolder:
    target = node.const(shape, INT64) if target is None else target
    return reshaped(x, target) if allowzero else ops.Reshape(x, target)


@importer("Squeeze")
def squeeze(node: OnnxNode, x: TensorHolder, over: TensorHolder | None = None, *, axes: Ints = ()) -> TensorHolder:
    return ops.SqueezeV3(x, over) if node.opset >= 13 else ops.Squeeze(x, axis=axes)


@importer("Unsqueeze")
def unsqueeze(node: OnnxNode, x: TensorHolder, over: TensorHolder | None = None, *, axes: Ints = ()) -> TensorHolder:
    return ops.Unsqueeze(x, axes=axes) if over is None else ops.UnsqueezeV3(x, over)


@importer("Transpose")
def transpose(node: OnnxNode, x: TensorHolder, *, perm: Ints = ()) -> TensorHolder:
    node.parser_refuses("without perm", not perm)
    return ops.Transpose(x, int32(perm or range(rank_of(x))[::-1]))


@importer("Concat")
def concat_(node: OnnxNode, *inputs: TensorHolder, axis: int = 1) -> TensorHolder:
    return concat(inputs, axis)


@importer("Split")
def split_(
    node: OnnxNode,
    x: TensorHolder,
    lengths: TensorHolder | None = None,
    *,
    axis: int = 0,
    split: Ints = (),
    num_outputs: int = 0,
) -> Results:
    count = node.output_count
    if lengths is None and not split and not num_outputs:
        return tuple(ops.Split(int32(axis), x, count, num_split=count))
    if lengths is None:
        lengths = node.const(split, INT64) if split else _equal_parts(node, x, axis, count)
    return tuple(ops.SplitV(x, lengths, int32(axis), count, num_split=count))


def _equal_parts(node: OnnxNode, x: TensorHolder, axis: int, count: int) -> TensorHolder:
    """The last part may be shorter."""
    whole = shape_of(x)[axis_of(axis, rank_of(x))]
    if whole >= 0:
        node.parser_refuses("into unequal parts", whole % count)
        ends = np.minimum(np.arange(count + 1) * -(-whole // count), whole)
        return node.const(np.diff(ends), INT64)
    total = size(x, axis)
    part = (total + (count - 1)) // count
    return ops.Maximum(ops.Minimum(total - part * list(range(count)), part), 0)


@importer("Slice")
def slice_(
    node: OnnxNode, x: TensorHolder, *bounds: Any, starts: Ints = (), ends: Ints = (), axes: Ints | None = None
) -> TensorHolder:
    if not bounds:
        return ops.StridedSliceV2(x, starts, ends, axes)
    begin, end, over, strides = bounds + (None,) * (4 - len(bounds))
    steps, firsts = node.ints_of(strides), node.ints_of(begin)
    if steps and min(steps) < 0 and firsts and x.shape:
        # Going backward from before the first element, ONNX takes that element, and CANN takes none.
        lengths = [x.shape[axis] for axis in node.ints_of(over) or range(len(firsts))]
        if any(step < 0 and first < -length < 0 for step, first, length in zip(steps, firsts, lengths, strict=True)):
            node.parser_differs("a backward slice that starts before the first element is empty")
            lowest = [-length if length > 0 else first for first, length in zip(firsts, lengths, strict=True)]
            begin = ops.Maximum(begin, lowest)
    return ops.StridedSliceV2(x, begin, end, over, strides)


@importer("Pad")
def pad(
    node: OnnxNode,
    x: TensorHolder,
    amounts: TensorHolder | None = None,
    filler: TensorHolder | None = None,
    axes: TensorHolder | None = None,
    *,
    mode: str,
    pads: Ints = (),
    value: float = 0,
) -> TensorHolder:
    if amounts is None:
        pairs = int32(pads).reshape(2, -1).transpose().flatten()
        if mode == "reflect":
            return ops.MirrorPad(x, pairs, mode="REFLECT")
        return ops.PadV3(x, pairs, node.const(value, x.data_type), mode=mode)
    if axes is not None:
        node.parser_refuses("with axes")
        rank = rank_of(x)
        places = cast(axes, INT64) % rank
        amounts = ops.ScatterElements(np.zeros(2 * rank, np.int64), concat([places, places + rank], 0), amounts)
    if mode == "wrap":
        node.parser_differs("it passes the mode 'wrap' on, which PadV3 calls 'circular'")
        if min(node.ints_of(amounts) or [-1]) < 0:  # ONNX crops first, and wraps what is left.
            x = ops.PadV3(x, ops.Minimum(amounts, 0), paddings_contiguous=False)
            amounts = ops.Maximum(amounts, 0)
        elif any(
            0 <= size < each for size, each in zip(2 * (x.shape or ()), node.ints_of(amounts) or (), strict=False)
        ):
            raise NotImplementedError("it wraps around an axis more than once")
    return ops.PadV3(x, amounts, filler, mode="circular" if mode == "wrap" else mode, paddings_contiguous=False)


@importer("ReverseSequence")
def reverse_sequence(node: OnnxNode, *inputs: TensorHolder, batch_axis: int, time_axis: int) -> TensorHolder:
    return operator("ReverseSequence")(*inputs, seq_dim=time_axis, batch_dim=batch_axis)


@importer("Trilu")
def trilu(node: OnnxNode, x: TensorHolder, k: TensorHolder | None = None, *, upper: int) -> TensorHolder:
    if find_prototype("Trilu"):  # CANN 8.1 lacks it.
        return operator("Trilu")(x, k, upper=upper)
    if k is None or node.value_of(k) is not None:
        return (ops.Triu if upper else ops.Tril)(x, diagonal=0 if k is None else constant_ints(node, k, "k")[0])
    return ops.SelectV2(_diagonals(x) >= k if upper else _diagonals(x) <= k, x, ops.ZerosLike(x))


def _diagonals(x: TensorHolder) -> TensorHolder:
    """The number of the diagonal that each cell of the last two axes lies on."""
    return counting(size(x, -1)) - unsqueezed(counting(size(x, -2)), [1])


@importer("EyeLike")
def eye_like(node: OnnxNode, x: TensorHolder, *, k: int, dtype: int | None = None) -> TensorHolder:
    element = type_of(x) if dtype is None else data_type(dtype)
    node.parser_differs("without dtype, the result is always float32", dtype is None and element is not FLOAT)
    height, width = x.shape or (-1, -1)
    length = min(height + min(k, 0), width - max(k, 0))
    if min(height, width, length) <= 0 or element is BOOL:
        return cast(ops.Equal(_diagonals(x), k), element)
    rows, columns = ops.Split(int32(0), ops.Shape(x), 2, num_split=2)
    ones = ops.Cast(ops.Fill(ops.Adds(rows, value=length - height), int32(1)), dst_type=element)
    rows, columns = ops.Squeeze(rows, axis=[0]), ops.Squeeze(columns, axis=[0])
    return ops.MatrixDiagV2(ones, int32(k), rows, columns, node.const(0, element))
