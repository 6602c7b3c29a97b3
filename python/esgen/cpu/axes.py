"""Rearranges the axes of values, whose sizes may be known only when an exported model runs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from esgen.cpu.emitter import Emitter
from esgen.cpu.values import Dims, Value

Size = int | Value  # A Value is an int64 scalar.


def sizes_of(op: Emitter, x: Value) -> list[Size]:
    """The size of each axis: a number where it is known."""
    return [
        op.emit("Gather", op.shape_of(x), op.constant(axis, np.int64)) if size is None else size
        for axis, size in enumerate(x.shape)
    ]


def product_of(sizes: Sequence[Size]) -> Size:
    """How many elements these axes hold."""
    total: Size = 1
    for size in sizes:
        total = total * size
    return total


def _known(sizes: Sequence[Size]) -> Dims:
    return tuple(None if isinstance(size, Value) else size for size in sizes)


def _vector(op: Emitter, sizes: Sequence[Size]) -> Value | list[int]:
    numbers = [size for size in sizes if not isinstance(size, Value)]
    if len(numbers) == len(sizes):
        return numbers
    entries = [op.emit("Unsqueeze", size, [0]) if isinstance(size, Value) else [size] for size in sizes]
    return op.emit("Concat", *entries, axis=0)


def reshaped(op: Emitter, x: Value, *sizes: Size) -> Value:
    """The same elements in another shape. No size is left to be worked out, so empty tensors need no care."""
    shape = _known(sizes)
    if None not in shape and None not in x.shape:
        if shape == x.shape:
            return x
        if math.prod(size or 0 for size in shape) != math.prod(size or 0 for size in x.shape):
            raise ValueError(f"{x} cannot be read as {list(shape)}")
        if x.array is not None:
            return op.constant(x.array.reshape([size or 0 for size in shape]))
    return op.emit("Reshape", x, _vector(op, sizes), allowzero=1, shape=shape)


def flattened(op: Emitter, x: Value) -> Value:
    """A vector of all the elements."""
    return reshaped(op, x, product_of(sizes_of(op, x)))


def as_rows(op: Emitter, x: Value) -> Value:
    """A matrix with the last axis of `x`."""
    *leading, last = sizes_of(op, x)
    return reshaped(op, x, product_of(leading), last)


def spread(op: Emitter, x: Value, *sizes: Size) -> Value:
    """`x` broadcast to these sizes."""
    return op.emit("Expand", x, _vector(op, sizes), shape=_known(sizes))


def permuted(op: Emitter, x: Value, *order: int) -> Value:
    """Reorders the axes, without moving elements where only axes of size 1 change places."""
    moved = [axis for axis in order if x.shape[axis] != 1]
    if moved == sorted(moved) and None not in x.shape:
        return reshaped(op, x, *(x.shape[axis] or 0 for axis in order))
    return op.emit("Transpose", x, perm=order)


def swapped(op: Emitter, x: Value) -> Value:
    """Transposes the last two axes."""
    return permuted(op, x, *range(x.rank - 2), x.rank - 1, x.rank - 2)


def sliced(op: Emitter, x: Value, axis: int, start: Size, stop: Size) -> Value:
    """x[start:stop] along an axis, for bounds that lie within it."""
    axis %= x.rank
    first, last = _known([start, stop])
    if first == 0 and last is not None and last == x.shape[axis]:
        return x
    if last is not None and last > (x.shape[axis] or last):
        raise ValueError(f"{x} is shorter than {last} along axis {axis}")
    length = None if first is None or last is None else last - first
    shape = (*x.shape[:axis], length, *x.shape[axis + 1 :])
    return op.emit("Slice", x, _vector(op, [start]), _vector(op, [stop]), [axis], shape=shape)


def padded(op: Emitter, x: Value, axis: int, size: Size) -> Value:
    """`x` with zeros at the end of an axis, up to `size`."""
    [length] = _known([size])
    if length is not None and length == x.shape[axis]:
        return x
    pads = _vector(op, [0, size - sizes_of(op, x)[axis]])
    shape = (*x.shape[:axis], length, *x.shape[axis + 1 :])
    return op.emit("Pad", x.widened(), pads, None, [axis], shape=shape).cast(x.dtype)


def counting(op: Emitter, size: Size, trailing: int = 0) -> Value:
    """0, 1, ... up to `size`, followed by `trailing` axes of size 1."""
    if isinstance(size, Value):
        return reshaped(op, op.emit("Range", 0, size, 1), size, *[1] * trailing)
    return op.constant(np.arange(size).reshape(size, *[1] * trailing), np.int64)
