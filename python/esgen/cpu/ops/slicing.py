"""Slices, whose bounds may be computed while the graph runs, as they are in loops."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from esgen.cpu.axes import flattened, permuted, reshaped, sizes_of
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import axis_of, fixed_sizes, in_range, indices_of, int_vector, known_int, known_ints, scalar
from esgen.cpu.table import lowering
from esgen.cpu.values import Value

_END = np.iinfo(np.int64).max


@lowering("Slice")
def slice_(op: Op, x: Value, offsets: Value, size: Value) -> Value:
    (starts, firsts), (sizes, counts) = int_vector(op, offsets, "offsets"), int_vector(op, size, "size")
    shape = op.shape_of(x)
    stops = op.where(sizes.equals(-1), shape, starts + sizes)
    stops = op.checked(stops, (starts < 0) | (stops < starts) | (stops > shape), "the slice does not lie within x")
    dims = tuple(
        count if count != -1 else None if whole is None or first is None else whole - first
        for whole, first, count in zip(x.shape, firsts, counts, strict=True)
    )
    return op.emit("Slice", x, starts, stops, shape=dims) if dims else x


@lowering("SliceD")
def slice_d(op: Op, x: Value, *, offsets: Sequence[int], size: Sequence[int]) -> Value:
    return slice_(op, x, op.constant(offsets, np.int64), op.constant(size, np.int64))


@lowering("StridedSlice")
def strided_slice(
    op: Op,
    x: Value,
    begin: Value,
    end: Value,
    strides: Value,
    *,
    begin_mask: int,
    end_mask: int,
    ellipsis_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Value:
    starts, stops, steps = _bounds(op, begin, "begin"), _bounds(op, end, "end"), known_ints(op, strides, "strides")
    entries = range(len(steps))
    consumed = sum(not (ellipsis_mask | new_axis_mask) >> entry & 1 for entry in entries)
    skipped, axis = x.rank - consumed, 0
    for entry in entries:
        if ellipsis_mask >> entry & 1:
            axis += skipped
        elif new_axis_mask >> entry & 1:
            x = op.emit("Unsqueeze", x, [axis])
            axis += 1
        elif shrink_axis_mask >> entry & 1:
            x = _pick(op, x, axis, starts[entry])
        else:
            start = None if begin_mask >> entry & 1 else starts[entry]
            stop = None if end_mask >> entry & 1 else stops[entry]
            x = _cut(op, x, axis, start, stop, steps[entry])
            axis += 1
    return x


@lowering("StridedSliceD")
def strided_slice_d(
    op: Op, x: Value, *, begin: Sequence[int], end: Sequence[int], strides: Sequence[int], **masks: int
) -> Value:
    starts, stops, steps = (op.constant(each, np.int64) for each in (begin, end, strides))
    return strided_slice(op, x, starts, stops, steps, **masks)


def _bounds(op: Op, value: Value, what: str) -> list[int | Value]:
    """Each entry as a number, or else as a vector of one element."""
    vector, entries = int_vector(op, value, what)
    return [op.emit("Gather", vector, [index]) if entry is None else entry for index, entry in enumerate(entries)]


def _pick(op: Op, x: Value, axis: int, index: int | Value) -> Value:
    if isinstance(index, Value):
        return op.emit("Gather", x, op.emit("Squeeze", index, [0]), axis=axis)
    return op.emit("Gather", x, op.constant(index, np.int64), axis=axis)


def _cut(op: Op, x: Value, axis: int, start: int | Value | None, stop: int | Value | None, step: int) -> Value:
    size, count = x.shape[axis], None
    if step < 0:  # ONNX clamps the bounds of a backward slice otherwise than NumPy.
        what = "with a negative stride, each bound"
        start, stop = (known_int(op, each, what) if isinstance(each, Value) else each for each in (start, stop))
    if size is not None and not isinstance(start, Value) and not isinstance(stop, Value):
        taken = range(size)[start:stop:step]
        count = len(taken)
        start, stop, step = (taken.start, None if taken.stop < 0 else taken.stop, step) if taken else (0, 0, 1)
    elif step < 0 and (start is not None or stop is not None):
        raise ValueError("a negative stride needs a size that is known before the graph runs")
    if step == 1 and start is None and stop is None:
        return x
    start = (0 if step > 0 else -1) if start is None else start
    stop = (_END if step > 0 else -_END) if stop is None else stop
    bounds = [bound if isinstance(bound, Value) else [bound] for bound in (start, stop)]
    return op.emit("Slice", x, *bounds, [axis], [step], shape=(*x.shape[:axis], count, *x.shape[axis + 1 :]))


@lowering("StridedSliceV2")
def strided_slice_v2(op: Op, x: Value, begin: Value, end: Value, axes: Value | None, strides: Value | None) -> Value:
    starts, stops = _bounds(op, begin, "begin"), _bounds(op, end, "end")
    along = range(len(starts)) if axes is None or axes.shape == (0,) else known_ints(op, axes, "axes")
    steps = [1] * len(starts) if strides is None or strides.shape == (0,) else known_ints(op, strides, "strides")
    for axis, start, stop, step in zip(along, starts, stops, steps, strict=True):
        x = _cut(op, x, axis_of(axis, x.rank), start, stop, step)
    return x


@lowering("ReverseV2")
def reverse(op: Op, x: Value, axis: Value) -> Value:
    for each in {axis_of(each, x.rank) for each in known_ints(op, axis, "axis") if x.rank}:
        x = _cut(op, x, each, None, None, -1)
    return x


@lowering("ReverseSequence")
def reverse_sequence(op: Op, x: Value, seq_lengths: Value, *, seq_dim: int, batch_dim: int) -> Value:
    front = [axis_of(batch_dim, x.rank), axis_of(seq_dim, x.rank)]
    order = [*front, *(axis for axis in range(x.rank) if axis not in front)]
    lengths = indices_of(seq_lengths, "seq_lengths")
    y = op.emit("ReverseSequence", permuted(op, x.widened(), *order), lengths, batch_axis=0, time_axis=1)
    return permuted(op, y, *map(order.index, range(x.rank))).cast(x.dtype)


@lowering("Roll")
def roll(op: Op, x: Value, *, shifts: Sequence[int], dims: Sequence[int]) -> Value:
    if not dims or not x.rank:
        return reshaped(op, roll(op, flattened(op, x), shifts=shifts[:1], dims=[0]), *fixed_sizes(x))
    for shift, axis in zip(shifts, dims, strict=True):
        places = np.roll(np.arange(fixed_sizes(x)[axis]), shift)
        x = op.emit("Gather", x, op.constant(places, np.int64), axis=axis)
    return x


@lowering("AsStrided")
def as_strided(op: Op, x: Value, size: Value, stride: Value, storage_offset: Value) -> Value:
    storage = flattened(op, x)
    return op.emit("Gather", storage, _view_indexes(op, storage, size, stride, storage_offset))


@lowering("ViewCopy")
def view_copy(op: Op, dst: Value, dst_size: Value, dst_stride: Value, dst_offset: Value, *source: Value) -> Value:
    storage, elements = flattened(op, dst).widened(), flattened(op, as_strided(op, *source)).widened()
    indexes = flattened(op, _view_indexes(op, storage, dst_size, dst_stride, dst_offset))
    return reshaped(op, op.emit("ScatterElements", storage, indexes, elements), *sizes_of(op, dst)).cast(dst.dtype)


def _view_indexes(op: Op, storage: Value, size: Value, stride: Value, offset: Value) -> Value:
    indexes = indices_of(scalar(op, offset, "storage_offset"), "storage_offset")
    for count, step in zip(known_ints(op, size, "size"), known_ints(op, stride, "stride"), strict=True):
        indexes = op.emit("Unsqueeze", indexes, [-1]) + op.constant(np.arange(count) * step, np.int64)
    return in_range(op, indexes, storage, 0, negative=False)
