"""The NPU's blocked formats, which cut two axes into tiles and pad the last tiles with zeros."""

from __future__ import annotations

import math
from collections.abc import Sequence

from esgen.cpu.axes import padded, permuted, reshaped, sliced
from esgen.cpu.emitter import Emitter, NeedsData
from esgen.cpu.values import INT4, TILINGS, Value, layout_of
from esgen.graph.enums import Format

_ROWS = 16


def tile_width(x: Value) -> int:
    """The usual size of the last axis of a block."""
    return 64 if x.dtype == INT4 else 32 if x.dtype.itemsize == 1 else 16


def to_blocks(op: Emitter, x: Value, plain: Format, blocked: Format, width: int) -> Value:
    """`x`, which has the format `plain`, cut into tiles that are `width` wide."""
    tiling = _Tiling(plain, blocked, x.shape, width)
    x = reshaped(op, x, *tiling.shape)
    for axis, size in enumerate(tiling.padded_shape):
        x = padded(op, x, axis, size)
    x = reshaped(op, x, *tiling.sizes.values())
    x = permuted(op, x, *map(list(tiling.sizes).index, tiling.order))
    return reshaped(op, x, *tiling.blocked_shape)


def from_blocks(op: Emitter, x: Value, blocked: Format, plain: Format, shape: Sequence[int]) -> Value:
    """The tensor of this `shape` and the format `plain` that the tiles of `x` hold."""
    tiling = _Tiling(plain, blocked, shape, _fixed(x.shape)[-1])
    if x.shape[-4:] != tuple(tiling.blocked_shape[-4:]):
        raise ValueError(f"{list(shape)} has the shape {tiling.blocked_shape} as {layout_of(blocked)}, but it is {x}")
    x = reshaped(op, x, *(tiling.sizes[axis] for axis in tiling.order))
    x = reshaped(op, permuted(op, x, *map(tiling.order.index, tiling.sizes)), *tiling.padded_shape)
    for axis, size in enumerate(tiling.shape):
        x = sliced(op, x, axis, 0, size)
    return reshaped(op, x, *shape)


def _fixed(shape: Sequence[int | None]) -> list[int]:
    if None in shape:
        raise NeedsData("the shape of a tensor in blocks must be known before the graph runs")
    return [size or 0 for size in shape]


class _Tiling:
    """Names each axis by a letter. A tiled axis splits in two: a capital counts tiles, a small letter lies in one."""

    def __init__(self, plain: Format, blocked: Format, shape: Sequence[int | None], width: int) -> None:
        self.shape = _fixed(shape)
        groups = TILINGS[blocked].split()
        axes = list(layout_of(plain) or "")
        if blocked == Format.FORMAT_FRACTAL_NZ:
            self.shape = [1] * (2 - len(shape)) + self.shape
            batch = [f"B{axis}" for axis in range(len(self.shape) - 2)]
            axes, merged = [*batch, "N", "C"], [[axis] for axis in [*batch, *groups]]
        else:
            merged = [list(group) for group in groups]
        self.order = [axis for group in merged for axis in group]
        if len(axes) != len(self.shape) or set(axes) != {axis.upper() for axis in self.order}:
            raise ValueError(f"{list(shape)} in {plain.name} has no form in {blocked.name}")

        self.sizes: dict[str, int] = {}
        self.padded_shape = []
        for axis, size in zip(axes, self.shape, strict=True):
            tile = {"N": _ROWS, "C": width}[axis] if axis.lower() in self.order else None
            self.sizes |= {axis: size} if tile is None else {axis: -(-size // tile), axis.lower(): tile}
            self.padded_shape.append(self.sizes[axis] * (tile or 1))
        self.blocked_shape = [math.prod(self.sizes[axis] for axis in group) for group in merged]
