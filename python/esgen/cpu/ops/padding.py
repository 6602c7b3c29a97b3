from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import filler_for, fixed, known_ints, scalar
from esgen.cpu.ops.windows import onnx_pads
from esgen.cpu.table import lowering
from esgen.cpu.values import Value


@lowering("PadV3")
def pad_v3(
    op: Op, x: Value, paddings: Value, constant_values: Value | None, *, mode: str, paddings_contiguous: bool
) -> Value:
    """A negative amount crops."""
    amounts = known_ints(op, paddings, "paddings")
    sides = (amounts[::2], amounts[1::2]) if paddings_contiguous else (amounts[: x.rank], amounts[x.rank :])
    pairs = list(zip(*sides, strict=True))
    if mode != "constant":
        for axis, pair in enumerate(pairs):
            x = _repeating(op, x, axis, pair, mode.lower()) if any(pair) else x
        return x
    filler = None
    if constant_values is not None:
        filler = filler_for(x, scalar(op, constant_values, "constant_values"), "constant_values").widened()
    return op.emit("Pad", x.widened(), onnx_pads(pairs), filler).cast(x.dtype) if any(amounts) else x


def _repeating(op: Op, x: Value, axis: int, pair: tuple[int, int], mode: str) -> Value:
    size, (before, after) = fixed(x.shape[axis], "the size of a padded axis"), pair
    how: Any = "wrap" if mode == "circular" else mode
    places = np.pad(np.arange(size), (max(before, 0), max(after, 0)), how)
    return op.emit("Gather", x, op.constant(places[max(-before, 0) : len(places) + min(after, 0)], np.int64), axis=axis)


@lowering("Pad", "PadV2")
def pad(op: Op, x: Value, paddings: Value, constant_values: Value | None) -> Value:
    return pad_v3(op, x, paddings, constant_values, mode="constant", paddings_contiguous=True)


@lowering("PadD")
def pad_d(op: Op, x: Value, *, paddings: Sequence[Sequence[int]]) -> Value:
    return pad(op, x, op.constant(paddings, np.int64), None)


@lowering("MirrorPad")
def mirror_pad(op: Op, x: Value, paddings: Value, *, mode: str) -> Value:
    return pad_v3(op, x, paddings, None, mode=mode, paddings_contiguous=True)
