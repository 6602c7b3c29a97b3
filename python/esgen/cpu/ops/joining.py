"""Concatenating and splitting."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, fixed, known_int, known_ints, one_type
from esgen.cpu.table import lowering
from esgen.cpu.values import TensorType, Value


@lowering("ConcatD", "ConcatV2D")
def concat_d(op: Op, x: list[Value], *, concat_dim: int, N: int) -> Value:
    parts = [each for each in x if each.shape != (0,)] or x[:1]  # PyTorch's graphs join an empty vector to anything.
    one_type(*(each.dtype for each in parts))
    x = [each.cast(x[0].dtype) if each.rank else op.emit("Unsqueeze", each.cast(x[0].dtype), [0]) for each in parts]
    axis = axis_of(concat_dim, x[0].rank)
    # ONNX is asked about one operand of each type, since thousands would take it long.
    dims = op.emit("Concat", *{TensorType.of(each): each for each in x}.values(), axis=axis).shape
    lengths = [each.shape[axis] for each in x]
    length = None if None in lengths else sum(size or 0 for size in lengths)
    return op.emit_typed(
        "Concat", x, {"axis": axis}, [TensorType(x[0].dtype, (*dims[:axis], length, *dims[axis + 1 :]))]
    )[0]


@lowering("ConcatV2")
def concat_v2(op: Op, x: list[Value], concat_dim: Value, *, N: int) -> Value:
    return concat_d(op, x, concat_dim=known_int(op, concat_dim, "concat_dim"), N=N)


@lowering("Concat")
def concat(op: Op, concat_dim: Value, x: list[Value], *, N: int) -> Value:
    return concat_v2(op, x, concat_dim, N=N)


@lowering("PhonyConcat")
def phony_concat(op: Op, x: list[Value], *, concat_dim: Sequence[int], N: Sequence[int]) -> Value:
    return concat_d(op, x, concat_dim=_only(concat_dim), N=_only(N))


@lowering("PhonySplit")
def phony_split(op: Op, x: Value, *, split_dim: Sequence[int], num_split: Sequence[int]) -> list[Value]:
    return split_d(op, x, split_dim=_only(split_dim), num_split=_only(num_split))


def _only(entries: Sequence[int]) -> int:
    if len(entries) != 1:
        raise ValueError("it is covered only along one axis")
    return entries[0]


@lowering("Pack")
def pack(op: Op, x: list[Value], *, axis: int, N: int) -> Value:
    axis = axis_of(axis, x[0].rank + 1) if x[0].rank else 0
    return concat_d(op, [op.emit("Unsqueeze", each, [axis]) for each in x], concat_dim=axis, N=N)


@lowering("Unpack")
def unpack(op: Op, x: Value, *, num: int, axis: int) -> list[Value]:
    axis = axis_of(axis, x.rank)
    return [op.emit("Squeeze", part, [axis]) for part in _split(op, x, axis, [1] * num)]


@lowering("SplitD")
def split_d(op: Op, x: Value, *, split_dim: int, num_split: int) -> list[Value]:
    axis = axis_of(split_dim, x.rank)
    size = fixed(x.shape[axis], "the size of the axis to split")
    return _split(op, x, axis, [size // num_split] * num_split)


@lowering("Split")
def split(op: Op, split_dim: Value, x: Value, *, num_split: int) -> list[Value]:
    return split_d(op, x, split_dim=known_int(op, split_dim, "split_dim"), num_split=num_split)


@lowering("SplitVD")
def split_vd(op: Op, x: Value, *, size_splits: Sequence[int], split_dim: int, num_split: int) -> list[Value]:
    axis, sizes = axis_of(split_dim, x.rank), list(size_splits)
    if -1 in sizes:
        sizes[sizes.index(-1)] = fixed(x.shape[axis], "the size of the axis to split") - sum(sizes) - 1
    return _split(op, x, axis, sizes)


@lowering("SplitV")
def split_v(op: Op, x: Value, size_splits: Value, split_dim: Value, *, num_split: int) -> list[Value]:
    sizes, axis = known_ints(op, size_splits, "size_splits"), known_int(op, split_dim, "split_dim")
    return split_vd(op, x, size_splits=sizes, split_dim=axis, num_split=num_split)


def _split(op: Op, x: Value, axis: int, sizes: list[int]) -> list[Value]:
    types = [TensorType(x.dtype, (*x.shape[:axis], size, *x.shape[axis + 1 :])) for size in sizes]
    return op.emit_typed("Split", [x, op.constant(sizes, np.int64)], {"axis": axis}, types)
