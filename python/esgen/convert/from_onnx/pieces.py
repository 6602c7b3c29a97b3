"""Small pieces of graph that several importers build."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import INT64, int32
from esgen.convert.from_onnx.operands import Ints, axis_of, rank_of
from esgen.graph.builder import TensorHolder

END = 2**63 - 1


def operator(name: str) -> Callable[..., TensorHolder]:
    function: Callable[..., TensorHolder] | None = getattr(ops, name, None)
    if function is None:
        raise NotImplementedError(f"it needs the operator {name}, and ESGen was built without it")
    return function


def sizes(x: TensorHolder) -> TensorHolder:
    """The shape, as ONNX's int64 vector."""
    return ops.Shape(x, dtype=INT64)


def size(x: TensorHolder, axis: int) -> TensorHolder:
    """One size, as an int64 scalar."""
    return ops.GatherV2(sizes(x), int32(axis_of(axis, rank_of(x))), int32(0))


def reshaped(x: TensorHolder, shape: TensorHolder | Ints) -> TensorHolder:
    """Reshape, where a 0 is a size like any other."""
    y = ops.Reshape(x, shape if isinstance(shape, TensorHolder) else np.array(shape, np.int64))
    y.node.set_attr("allowzero", 1)
    return y


def flat(x: TensorHolder) -> TensorHolder:
    return ops.Reshape(x, int32([-1]))


def scalar(x: TensorHolder) -> TensorHolder:
    """A tensor of one element, without its axes."""
    return x if x.shape == () else reshaped(x, [])


def unsqueezed(x: TensorHolder, axes: Ints) -> TensorHolder:
    return ops.Unsqueeze(x, axes=list(axes)) if axes else x


def along(vector: TensorHolder, axis: int, rank: int) -> TensorHolder:
    """The vector, ready to broadcast along one axis of a tensor."""
    return unsqueezed(vector, range(1, rank - axis_of(axis, rank)))


def counting(count: TensorHolder) -> TensorHolder:
    """0, 1 and so on, below an int64 scalar."""
    return ops.Range(np.int64(0), count, np.int64(1))


def concat(parts: Sequence[TensorHolder], axis: int) -> TensorHolder:
    return parts[0] if len(parts) == 1 else ops.ConcatD(list(parts), concat_dim=axis, N=len(parts))


def stack(parts: Sequence[TensorHolder], axis: int) -> TensorHolder:
    return ops.Pack(list(parts), axis=axis, N=len(parts))


def sliced(x: TensorHolder, axis: int, start: int, stop: int = END) -> TensorHolder:
    return ops.StridedSliceV2(x, [start], [stop], [axis])


def moved(x: TensorHolder, source: int, target: int) -> TensorHolder:
    """`x`, with one axis at another place."""
    order = list(range(rank_of(x)))
    order.insert(axis_of(target, len(order)), order.pop(axis_of(source, len(order))))
    return x if order == sorted(order) else ops.Transpose(x, int32(order))
