from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from esgen.onnx.convert import Op
from esgen.onnx.lowerings.operands import (
    computed,
    expect_window_fits,
    explicit_pads,
    fixed,
    image_layout,
    mean_over,
    onnx_pads,
    same_pads,
    spatial,
    sum_over,
    transposed,
)
from esgen.onnx.lowerings.reduction import extreme
from esgen.onnx.table import lowering
from esgen.onnx.values import FLOATS, Value

_Ints = Sequence[int]
_NO_PADS = (0, 0, 0, 0)


@dataclass(slots=True)
class _Windows:
    sizes: list[int]
    strides: list[int]
    pads: list[tuple[int, int]]  # With what ceil_mode adds.
    overhangs: bool = False  # ceil_mode lets a last window reach beyond the padding,
    drops_last: bool = False  # or would add one that starts in it.

    def attrs(self) -> dict[str, Any]:
        return {"kernel_shape": self.sizes, "strides": self.strides, "pads": onnx_pads(self.pads)}


def _windows(image: Value, layout: str, ksize: _Ints, strides: _Ints, mode: str, pads: _Ints, ceil: bool) -> _Windows:
    if mode not in ("SAME", "VALID", "CALCULATED") or (ceil and mode == "VALID"):
        raise ValueError(f"the padding {mode!r}{' with ceil_mode' if ceil else ''} is not covered")
    margins = explicit_pads(pads if mode == "CALCULATED" else _NO_PADS)
    windows = _Windows(spatial(ksize, layout, "ksize"), spatial(strides, layout, "strides"), margins)
    for axis, (size, window, stride) in enumerate(zip(image.shape[2:], windows.sizes, windows.strides, strict=True)):
        before, after = same_pads(size, window, stride) if mode == "SAME" else margins[axis]
        if max(before, after) >= window:
            raise ValueError("pads as large as the window are not covered")
        if ceil and mode == "CALCULATED":
            size = fixed(size, "with ceil_mode, the image size")
            extra = -(before + size + after - window) % stride
            if after + extra >= window:
                windows.drops_last = True
            elif extra:
                windows.overhangs, after = True, after + extra
        margins[axis] = (before, after)
        expect_window_fits(size, window, margins[axis])
    return windows


@lowering("MaxPoolV3")
def max_pool_v3(
    op: Op,
    x: Value,
    *,
    ksize: _Ints,
    strides: _Ints,
    padding_mode: str,
    pads: _Ints = _NO_PADS,
    data_format: str,
    global_pooling: bool = False,
    ceil_mode: bool = False,
) -> Value:
    layout = image_layout(op, x, data_format)
    image = transposed(op, computed(x, FLOATS), layout, "NCHW")
    if global_pooling:
        pooled = extreme(op, "ReduceMax", image, [2, 3])
    else:
        attrs = _windows(image, layout, ksize, strides, padding_mode, pads, ceil_mode).attrs()
        # ONNX Runtime's kernels may skip a NaN, and may turn -inf into the lowest finite number.
        kind = op.emit("IsNaN", image).cast(np.float32) + (~image.equals(-math.inf)).cast(np.float32)
        worst = op.emit("MaxPool", kind, **attrs)
        pooled = op.where(worst > 1, math.nan, op.where(worst < 1, -math.inf, op.emit("MaxPool", image, **attrs)))
    return transposed(op, pooled, "NCHW", layout).cast(x.dtype)


@lowering("MaxPool")
def max_pool(op: Op, x: Value, *, ksize: _Ints, strides: _Ints, padding: str, data_format: str) -> Value:
    return max_pool_v3(op, x, ksize=ksize, strides=strides, padding_mode=_named(padding), data_format=data_format)


@lowering("AvgPoolV2")
def avg_pool_v2(
    op: Op,
    x: Value,
    *,
    ksize: _Ints,
    strides: _Ints,
    padding_mode: str,
    pads: _Ints = _NO_PADS,
    data_format: str,
    global_pooling: bool = False,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: int = 0,
) -> Value:
    if divisor_override < 0:
        raise ValueError(f"divisor_override must not be negative, but is {divisor_override}")
    layout = image_layout(op, x, data_format)
    image = transposed(op, computed(x, FLOATS), layout, "NCHW")
    if global_pooling:
        pooled = sum_over(op, image, [2, 3]) / divisor_override if divisor_override else mean_over(op, image, [2, 3])
    else:
        windows = _windows(image, layout, ksize, strides, padding_mode, pads, ceil_mode)
        # CANN leaves the first undefined, and does not say what the second divides by.
        if windows.drops_last:
            raise ValueError("ceil_mode adds a window that lies outside the image, which is not covered")
        if windows.overhangs and not exclusive and not divisor_override:
            raise ValueError("a window that reaches beyond the padding is covered only with exclusive=True")
        if divisor_override or not exclusive:  # ONNX Runtime 1.23 miscounts the far side with count_include_pad.
            image = op.emit("Pad", image, onnx_pads([(0, 0), (0, 0), *windows.pads]))
            windows.pads = [(0, 0), (0, 0)]
        pooled = op.emit("AveragePool", image, **windows.attrs())
        if divisor_override:
            pooled *= math.prod(windows.sizes) / divisor_override
    return transposed(op, pooled, "NCHW", layout).cast(x.dtype)


@lowering("AvgPool")
def avg_pool(op: Op, x: Value, *, ksize: _Ints, strides: _Ints, padding: str, data_format: str) -> Value:
    return avg_pool_v2(op, x, ksize=ksize, strides=strides, padding_mode=_named(padding), data_format=data_format)


def _named(padding: str) -> str:
    if padding not in ("SAME", "VALID"):
        raise ValueError(f"padding must be 'SAME' or 'VALID', not {padding!r}")
    return padding
