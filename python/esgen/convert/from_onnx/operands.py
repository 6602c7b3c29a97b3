"""What importers share: questions about a tensor, and small pieces of graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.table import OnnxNode
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType
from esgen.graph.errors import GraphError

Ints: TypeAlias = Sequence[int]

BOOL, INT32, INT64, FLOAT = DataType.DT_BOOL, DataType.DT_INT32, DataType.DT_INT64, DataType.DT_FLOAT
FLOATS = frozenset({DataType.DT_FLOAT16, DataType.DT_BF16, FLOAT, DataType.DT_DOUBLE})
UNSIGNED = frozenset({DataType.DT_UINT8, DataType.DT_UINT16, DataType.DT_UINT32, DataType.DT_UINT64})
INTEGERS = UNSIGNED | {DataType.DT_INT8, DataType.DT_INT16, INT32, INT64}
END = 2**63 - 1

MAX_TABLE = 2**26  # The most elements of a constant that an importer computes.


def operator(name: str) -> Callable[..., TensorHolder]:
    function: Callable[..., TensorHolder] | None = getattr(ops, name, None)
    if function is None:
        raise NotImplementedError(f"it needs the operator {name}, and ESGen was built without it")
    return function


def require(condition: object, what: str) -> None:
    """Makes the node opaque, unless the condition holds."""
    if not condition:
        raise NotImplementedError(f"it is supported only {what}")


def type_of(x: TensorHolder) -> DataType:
    if x.data_type is None:
        raise NotImplementedError("the data type of an input is not known")
    return x.data_type


def shape_of(x: TensorHolder) -> tuple[int, ...]:
    """With -1 for an open size."""
    if x.shape is None:
        raise NotImplementedError("the rank of an input is not known")
    return x.shape


def rank_of(x: TensorHolder) -> int:
    return len(shape_of(x))


def fixed(sizes: Ints) -> list[int]:
    require(-1 not in sizes, "with fixed sizes; --input_shape can set them")
    return list(sizes)


def constant_ints(node: OnnxNode, tensor: TensorHolder | None, what: str) -> list[int]:
    values = node.ints_of(tensor)
    if values is None:
        raise NotImplementedError(f"it is supported only with a constant as {what}")
    return values


def axis_of(axis: int, rank: int) -> int:
    """The axis, counted from the front."""
    if not -rank <= axis < rank:
        raise GraphError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def int32(values: int | Ints) -> np.typing.NDArray[np.int32]:
    """`atc`'s parser gives axes and other small constants this type."""
    return np.array(values, np.int32)


def cast(x: TensorHolder, data_type: DataType) -> TensorHolder:
    return x if x.data_type is data_type else ops.Cast(x, dst_type=data_type)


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


def positions(x: TensorHolder) -> TensorHolder:
    """In the shape of `x`, the place that each element has when `x` is flattened."""
    return reshaped(counting(ops.Size(x, dtype=INT64)), sizes(x))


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
