from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed, fixed_sizes, mean_over, sum_over
from esgen.cpu.ops.reduction import extreme, norm
from esgen.cpu.ops.windows import Ints, Layout, Pads, onnx_pads, padded, same_pads, spans
from esgen.cpu.table import lowering
from esgen.cpu.values import Value, layout_of

_NO_PADS = (0, 0, 0, 0)


@dataclass(slots=True)
class _Windows:
    sizes: list[int]
    strides: list[int]
    dilations: list[int]
    pads: Pads
    overhangs: list[int]  # How far ceil_mode lets the last window reach beyond the padding.
    drops_last: bool = False  # ceil_mode would add a window that starts in the padding.

    @property
    def all_pads(self) -> Pads:
        return [(before, after + more) for (before, after), more in zip(self.pads, self.overhangs, strict=True)]


def _windows(
    image: Value, layout: Layout, ksize: Ints, strides: Ints, mode: str, pads: Ints, ceil: bool, dilations: Ints = ()
) -> _Windows:
    if ceil and mode == "VALID":
        raise ValueError("the padding 'VALID' with ceil_mode is not covered")
    count = image.rank - 2
    windows = _Windows(
        layout.spatial(ksize),
        layout.spatial(strides),
        layout.spatial(dilations) if dilations else [1] * count,
        layout.pads(pads) if mode == "CALCULATED" else [(0, 0)] * count,
        [0] * count,
    )
    each = zip(image.shape[2:], spans(windows.sizes, windows.dilations), windows.strides, strict=True)
    for axis, (size, span, stride) in enumerate(each):
        before, after = windows.pads[axis] = same_pads(size, span, stride) if mode == "SAME" else windows.pads[axis]
        if max(before, after) >= span:
            raise ValueError("pads as large as the window are not covered")
        if ceil and mode == "CALCULATED":
            extra = -(before + fixed(size, "with ceil_mode, the image size") + after - span) % stride
            if after + extra >= span:
                windows.drops_last = True
            else:
                windows.overhangs[axis] = extra
    return windows


def _largest(op: Op, image: Value, windows: _Windows) -> Value:
    if image.dtype == np.int32:  # ONNX Runtime has no kernel for it, and float64 holds it exactly.
        image = image.cast(np.float64)
    attrs: dict[str, Any] = {"kernel_shape": windows.sizes, "strides": windows.strides}
    if max(windows.dilations) > 1:  # ONNX Runtime refuses pads that exceed the undilated window.
        image, attrs["dilations"] = padded(op, image, windows.all_pads, -math.inf), windows.dilations
    else:
        attrs["pads"] = onnx_pads(windows.all_pads)
    # ONNX Runtime's kernels may skip a NaN, and may turn -inf into the lowest finite number.
    kind = op.emit("IsNaN", image).cast(np.float32) + (~image.equals(-math.inf)).cast(np.float32)
    worst = op.emit("MaxPool", kind, **attrs)
    return op.where(worst > 1, math.nan, op.where(worst < 1, -math.inf, op.emit("MaxPool", image, **attrs)))


def _average(op: Op, image: Value, windows: _Windows, *, counts_pads: bool, divisor: int) -> Value:
    """What overhangs the padding never counts."""
    if divisor < 0:
        raise ValueError("a negative divisor_override is not covered")
    outside = windows.all_pads
    if divisor or counts_pads:  # ONNX Runtime 1.23 miscounts the far side with count_include_pad.
        image = padded(op, image, outside if divisor else windows.pads)
        outside = [(0, 0 if divisor else more) for more in windows.overhangs]
    mean = op.emit("AveragePool", image, kernel_shape=windows.sizes, strides=windows.strides, pads=onnx_pads(outside))
    return mean * (math.prod(windows.sizes) / divisor) if divisor else mean


@lowering("MaxPoolV3")
def max_pool_v3(
    op: Op,
    x: Value,
    *,
    ksize: Ints,
    strides: Ints,
    padding_mode: str,
    pads: Ints = _NO_PADS,
    data_format: str,
    global_pooling: bool = False,
    ceil_mode: bool = False,
) -> Value:
    layout = Layout.named(op, data_format)
    image = layout.enter(x)
    if global_pooling:
        return layout.leave(extreme(op, "ReduceMax", image, [2, 3]), x)
    return layout.leave(_largest(op, image, _windows(image, layout, ksize, strides, padding_mode, pads, ceil_mode)), x)


@lowering("MaxPool3D")
def max_pool_3d(
    op: Op,
    x: Value,
    *,
    ksize: Ints,
    strides: Ints,
    padding: str,
    pads: Ints,
    dilation: Ints,
    ceil_mode: int,
    data_format: str,
) -> Value:
    layout = Layout.named(op, data_format)
    image, ceil = layout.enter(x), bool(ceil_mode) and padding == "CALCULATED"
    return layout.leave(_largest(op, image, _windows(image, layout, ksize, strides, padding, pads, ceil, dilation)), x)


@lowering("MaxPoolWithArgmaxV1", "MaxPoolWithArgmaxV2")
def max_pool_with_argmax(
    op: Op, x: Value, *, ksize: Ints, strides: Ints, pads: Ints, dtype: int, dilation: Ints, ceil_mode: bool
) -> list[Value | None]:
    """The attributes are in NHWC order whatever x is. `argmax` is a mask in the chip's own layout."""
    layout = Layout.of_input(op, "NCHW")
    image, margins = layout.enter(x), [pads[1], pads[1], pads[2], pads[2]]
    windows = _windows(image, Layout(op, "NHWC"), ksize, strides, "CALCULATED", margins, ceil_mode, dilation)
    return [layout.leave(_largest(op, image, windows), x), None]


@lowering("MaxPool3DWithArgmaxV2")
def max_pool_3d_with_argmax(
    op: Op,
    x: Value,
    *,
    ksize: Ints,
    strides: Ints,
    pads: Ints,
    dilation: Ints,
    ceil_mode: bool,
    data_format: str,
    dtype: int,
) -> list[Value | None]:
    if x.rank == 4:
        raise ValueError("a volume with no batch axis is not covered")
    layout = Layout.named(op, data_format)
    image = layout.enter(x)
    windows = _windows(image, layout, ksize, strides, "CALCULATED", pads, ceil_mode, dilation)
    return [layout.leave(_largest(op, image, windows), x), None]


@lowering("MaxPool")
def max_pool(op: Op, x: Value, *, ksize: Ints, strides: Ints, padding: str, data_format: str) -> Value:
    return max_pool_v3(op, x, ksize=ksize, strides=strides, padding_mode=padding, data_format=data_format)


@lowering("AvgPoolV2")
def avg_pool_v2(
    op: Op,
    x: Value,
    *,
    ksize: Ints,
    strides: Ints,
    padding_mode: str,
    pads: Ints = _NO_PADS,
    data_format: str,
    global_pooling: bool = False,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: int = 0,
) -> Value:
    layout = Layout.named(op, data_format)
    image = layout.enter(x)
    if global_pooling:
        pooled = sum_over(op, image, [2, 3]) / divisor_override if divisor_override else mean_over(op, image, [2, 3])
        return layout.leave(pooled, x)
    windows = _windows(image, layout, ksize, strides, padding_mode, pads, ceil_mode)
    # CANN leaves the first undefined, and does not say what the second divides by.
    if windows.drops_last:
        raise ValueError("ceil_mode adds a window that lies outside the image, which is not covered")
    if any(windows.overhangs) and not exclusive and not divisor_override:
        raise ValueError("a window that reaches beyond the padding is covered only with exclusive=True")
    return layout.leave(_average(op, image, windows, counts_pads=not exclusive, divisor=divisor_override), x)


@lowering("AvgPool3D")
def avg_pool_3d(
    op: Op,
    x: Value,
    *,
    ksize: Ints,
    strides: Ints,
    pads: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int,
    data_format: str,
    padding: str = "",
) -> Value:
    """GE's TensorFlow parser sets `padding`."""
    layout = Layout.named(op, data_format)
    image, same = layout.enter(x), padding == "SAME" or max(pads) == -1
    windows = _windows(image, layout, ksize, strides, "SAME" if same else "CALCULATED", pads, ceil_mode)
    return layout.leave(_average(op, image, windows, counts_pads=count_include_pad, divisor=divisor_override), x)


@lowering("AvgPool")
def avg_pool(op: Op, x: Value, *, ksize: Ints, strides: Ints, padding: str, data_format: str) -> Value:
    return avg_pool_v2(op, x, ksize=ksize, strides=strides, padding_mode=padding, data_format=data_format)


@lowering("GlobalAveragePool")
def global_average_pool(op: Op, x: Value) -> Value:
    return mean_over(op, x.widened(), range(2, x.rank)).cast(x.dtype)


@lowering("GlobalLpPool")
def global_lp_pool(op: Op, x: Value, *, p: float) -> Value:
    return norm(op, x.widened(), range(2, x.rank), p).cast(x.dtype)


def _adaptive(op: Op, x: Value, output_size: Ints) -> Iterator[tuple[int, int]]:
    """The axes of height and width, each with its number of windows."""
    if layout_of(op.input_formats[0]) == "NHWC":
        raise ValueError("NHWC is not covered, since CANN 9 pools the last two axes whatever the format")
    return enumerate(output_size, x.rank - 2)


def _cells(op: Op, x: Value, axis: int, count: int) -> tuple[Value, Value]:
    """`x` with `axis` cut into windows that may overlap, and which of their cells only repeat the last real one."""
    size, windows = fixed_sizes(x, axis)[0], np.arange(count)[:, None]
    starts, stops = windows * size // count, -(-(windows + 1) * size // count)
    places = starts + np.arange((stops - starts).max())
    repeats = (places >= stops).reshape(*places.shape, *[1] * (x.rank - axis - 1))
    return op.emit("Gather", x, op.constant(np.minimum(places, stops - 1), np.int64), axis=axis), op.constant(repeats)


@lowering("AdaptiveAvgPool2d")
def adaptive_avg_pool(op: Op, x: Value, *, output_size: Ints) -> Value:
    y = x.widened()
    for axis, count in _adaptive(op, x, output_size):
        if count == 1:
            y = mean_over(op, y, [axis])
        else:
            cells, repeats = _cells(op, y, axis, count)
            total = sum_over(op, op.emit("Where", repeats, 0, cells), [axis + 1])
            y = op.emit("Squeeze", total / sum_over(op, (~repeats).cast(y.dtype), [1]), [axis + 1])
    return y.cast(x.dtype)


@lowering("AdaptiveMaxPool2d")
def adaptive_max_pool(op: Op, x: Value, *, output_size: Ints) -> list[Value | None]:
    """No rule says whether `argmax` is int32 or int64, and not every kernel fills it."""
    y = x.widened()
    for axis, count in _adaptive(op, x, output_size):
        y = op.emit("Squeeze", extreme(op, "ReduceMax", _cells(op, y, axis, count)[0], [axis + 1]), [axis + 1])
    return [y.cast(x.dtype), None]
