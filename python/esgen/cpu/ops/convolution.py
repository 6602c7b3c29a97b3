"""Convolutions of images and volumes. Their rules settle the layouts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from esgen.cpu.axes import permuted, reshaped
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed, fixed_sizes, known_ints, one_type, per_channel, transposed
from esgen.cpu.ops.windows import Ints, Layout, Pads, onnx_pads, padded, same_pads, spans
from esgen.cpu.table import lowering
from esgen.cpu.values import Dims, Value, layout_of


@dataclass(frozen=True, slots=True)
class _Geometry:
    layout: Layout
    strides: list[int]
    dilations: list[int]
    pads: Ints
    padding: str  # The prototypes lack this attribute, but GE's TensorFlow importer sets it.

    @classmethod
    def of(cls, layout: Layout, strides: Ints, dilations: Ints, pads: Ints, padding: str, auto_pad: str) -> _Geometry:
        if padding not in ("", "EXPLICIT", "SAME", "VALID") or auto_pad != "NOTSET":
            raise ValueError(f"padding={padding!r} with auto_pad={auto_pad!r} is not covered")
        return cls(layout, layout.spatial(strides), layout.spatial(dilations), pads, padding)

    def margins(self, sizes: Dims, window: Ints) -> Pads:
        if self.padding == "SAME":
            return list(map(same_pads, sizes, spans(window, self.dilations), self.strides))
        return [(0, 0)] * len(window) if self.padding == "VALID" else self.layout.pads(self.pads)

    def expect_result(self, result: Value, sizes: Ints, window: Ints, extra: Ints) -> None:
        """`result` is what convolving an image of these sizes gives."""
        each = zip(sizes, self.margins(tuple(sizes), window), spans(window, self.dilations), self.strides, strict=True)
        wanted = [
            (size + sum(margin) - reach - more) // step + 1
            for (size, margin, reach, step), more in zip(each, extra, strict=True)
        ]
        if fixed_sizes(result, 2) != wanted:
            raise ValueError(f"convolving an image of {list(sizes)} gives {wanted}, not {fixed_sizes(result, 2)}")


def _weights(op: Op, filter: Value, slot: int, image: Layout) -> Value:
    return transposed(op, filter.widened(), Layout.of_input(op, slot=slot).letters, image.standard)


def _with_bias(op: Op, y: Value, bias: Value | None) -> Value:
    return y if bias is None else y + per_channel(op, bias, "bias", y, axis=1)


def _per_channel_filters(op: Op, weights: Value) -> Value:
    """A depthwise filter has K windows for each of C channels; window k of channel c makes channel c * K + k."""
    multiplier, channels, *window = fixed_sizes(weights)
    return reshaped(op, permuted(op, weights, 1, 0, 2, 3), channels * multiplier, 1, *window)


@lowering("Conv2D", "Conv3D", "DepthwiseConv2D")
def convolution(
    op: Op,
    x: Value,
    filter: Value,
    bias: Value | None,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int = 1,
    data_format: str,
    padding: str = "",
    auto_pad: str = "NOTSET",
) -> Value:
    layout = Layout.of_input(op)
    one_type(x.dtype, filter.dtype)
    image, weights = layout.enter(x), _weights(op, filter, 1, layout)
    if op.step.form.type == "DepthwiseConv2D":
        weights, groups = _per_channel_filters(op, weights), fixed(image.shape[1], "the number of channels")
    window = fixed_sizes(weights, 2)
    geometry = _Geometry.of(layout, strides, dilations, pads, padding, auto_pad)
    margins = onnx_pads(geometry.margins(image.shape[2:], window))
    y = op.emit(
        "Conv", image, weights, strides=geometry.strides, dilations=geometry.dilations, group=groups, pads=margins
    )
    return layout.leave(_with_bias(op, y, bias), x)


def _spread(op: Op, x: Value, weights: Value, sizes: Ints, geometry: _Geometry, groups: int, extra: Ints) -> Value:
    """The transpose of a convolution: each cell of `x` adds its multiple of the filter to an image of `sizes`."""
    window = fixed_sizes(weights, 2)
    full = op.emit("ConvTranspose", x, weights, strides=geometry.strides, dilations=geometry.dilations, group=groups)
    if not any(sizes):  # As GE's ONNX importer leaves them.
        margins = geometry.layout.pads(geometry.pads)
        return padded(op, full, [(-before, more - after) for (before, after), more in zip(margins, extra, strict=True)])
    geometry.expect_result(x, sizes, window, extra)
    each = zip(geometry.margins(tuple(sizes), window), sizes, fixed_sizes(full, 2), strict=True)
    return padded(op, full, [(-before, before + size - whole) for (before, _), size, whole in each])


def _in_standard_order(op: Op, shape: Value, what: str, letters: str, layout: Layout) -> list[int]:
    sizes = dict(zip(letters, known_ints(op, shape, what), strict=True))
    return [sizes[axis] for axis in layout.standard]


@lowering("Conv2DTranspose", "Conv3DTranspose")
def transposed_convolution(
    op: Op,
    input_size: Value,
    x: Value,
    filter: Value,
    bias: Value | None,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int,
    data_format: str,
    output_padding: Ints,
    padding: str = "",
    auto_pad: str = "NOTSET",
) -> Value:
    layout = Layout.of_input(op, slot=1)
    geometry = _Geometry.of(layout, strides, dilations, pads, padding, auto_pad)
    sizes = _in_standard_order(op, input_size, "input_size", layout.letters, layout)[2:]
    extra = [output_padding[layout.letters.index(axis)] for axis in layout.standard[2:]]
    y = _spread(op, layout.enter(x), _weights(op, filter, 2, layout), sizes, geometry, groups, extra)
    return layout.leave(_with_bias(op, y, bias), x)


@lowering("Conv2DBackpropInput", "Conv3DBackpropInput", "DepthwiseConv2DBackpropInput")
def input_gradient(
    op: Op,
    input_size: Value,
    filter: Value,
    out_backprop: Value,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int = 1,
    data_format: str,
    padding: str = "",
) -> Value:
    layout = Layout.of_input(op, slot=2)
    geometry = _Geometry.of(layout, strides, dilations, pads, padding, "NOTSET")
    _, channels, *sizes = _in_standard_order(op, input_size, "input_size", layout.letters, layout)
    weights = _weights(op, filter, 1, layout)
    if op.step.form.type.startswith("Depthwise"):
        weights, groups = _per_channel_filters(op, weights), channels
    y = _spread(op, layout.enter(out_backprop), weights, sizes, geometry, groups, [0] * len(sizes))
    return layout.leave(y, out_backprop)


@lowering("Conv2DBackpropFilter", "Conv3DBackpropFilter")
def filter_gradient(
    op: Op,
    x: Value,
    filter_size: Value,
    out_backprop: Value,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int,
    data_format: str,
    padding: str = "",
) -> Value:
    """A convolution in which the batch takes the place of the channels, and strides and dilations trade places."""
    layout = Layout.of_input(op, data_format)
    usual = layout.letters if layout.letters == layout.standard else f"{layout.standard[2:]}CN"  # As in its rule.
    letters = layout_of(op.step.form.output_formats[0]) or usual
    geometry = _Geometry.of(layout, strides, dilations, pads, padding, "NOTSET")
    _, depth, *window = _in_standard_order(op, filter_size, "filter_size", letters, layout)
    image, gradient = layout.enter(x), layout.enter(out_backprop)
    batch, _, *sizes = fixed_sizes(image)
    geometry.expect_result(gradient, sizes, window, [0] * len(sizes))

    rest = range(2, x.rank)
    grouped = permuted(op, reshaped(op, image, batch, groups, depth, *sizes), 2, 1, 0, *(axis + 1 for axis in rest))
    y = op.emit(
        "Conv",
        reshaped(op, grouped, depth, groups * batch, *sizes),
        permuted(op, gradient, 1, 0, *rest),
        strides=geometry.dilations,
        dilations=geometry.strides,
        group=groups,
        pads=onnx_pads(geometry.margins(tuple(sizes), window)),
    )
    y = op.emit("Slice", permuted(op, y, 1, 0, *rest), [0] * len(window), window, rest)
    return transposed(op, y, layout.standard, letters).cast(x.dtype)


def _deformed(op: Op, image: Value, offsets: Value, window: Ints, geometry: _Geometry, groups: int) -> Value:
    """The cells that each window reads, laid side by side. `offsets` holds all x shifts, then y, then weights."""
    batch, channels, height, width = fixed_sizes(image)
    rows, columns = fixed_sizes(offsets, 2)
    geometry.expect_result(offsets, [height, width], window, [0, 0])
    tall, wide = rows * window[0], columns * window[1]
    split = permuted(op, reshaped(op, offsets, batch, 3, groups, *window, rows, columns), 1, 0, 2, 5, 3, 6, 4)
    dx, dy, weight = op.emit_many(
        "Split", reshaped(op, split, 3 * batch * groups, 1, tall * wide), results=3, num_outputs=3
    )

    starts = [
        np.add.outer(np.arange(count) * step - before, np.arange(size) * gap).ravel()
        for count, size, step, gap, (before, _) in zip(
            (rows, columns),
            window,
            geometry.strides,
            geometry.dilations,
            geometry.margins((height, width), window),
            strict=True,
        )
    ]
    y0, x0 = (op.constant(grid.ravel(), image.dtype) for grid in np.meshgrid(*starts, indexing="ij"))
    grid = [op.emit("Unsqueeze", (2 * at + 1) / size - 1, [3]) for at, size in ((x0 + dx, width), (y0 + dy, height))]
    planes = reshaped(op, image, batch * groups, channels // groups, height, width)
    sampled = op.emit("GridSample", planes, op.emit("Concat", *grid, axis=3)) * op.emit("Unsqueeze", weight, [1])
    return reshaped(op, sampled, batch, channels, tall, wide)


@lowering("DeformableOffsets")
def deformable_offsets(
    op: Op,
    x: Value,
    offsets: Value,
    *,
    strides: Ints,
    pads: Ints,
    ksize: Ints,
    dilations: Ints,
    data_format: str,
    deformable_groups: int,
) -> Value:
    layout = Layout.of_input(op, data_format)
    geometry = _Geometry.of(layout, strides, dilations, pads, "", "NOTSET")
    return layout.leave(_deformed(op, layout.enter(x), layout.enter(offsets), ksize, geometry, deformable_groups), x)


@lowering("DeformableConv2D")
def deformable_convolution(
    op: Op,
    x: Value,
    filter: Value,
    offsets: Value,
    bias: Value | None,
    *,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    groups: int,
    data_format: str,
    deformable_groups: int,
) -> Value:
    layout = Layout.of_input(op)
    geometry = _Geometry.of(layout, strides, dilations, pads, "", "NOTSET")
    weights = _weights(op, filter, 1, layout)
    window = fixed_sizes(weights, 2)
    cells = _deformed(op, layout.enter(x), layout.enter(offsets), window, geometry, deformable_groups)
    return layout.leave(_with_bias(op, op.emit("Conv", cells, weights, strides=window, group=groups), bias), x)
