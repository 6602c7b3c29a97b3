"""Convolutions of images and volumes. Their rules settle the layouts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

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
    padding: str  # The prototypes lack `padding` and `auto_pad`, which GE's TensorFlow and ONNX parsers set.

    @classmethod
    def of(cls, layout: Layout, strides: Ints, dilations: Ints, pads: Ints, padding: str, auto_pad: str) -> _Geometry:
        padding = "SAME" if max(pads) == -1 and padding == "" else padding
        mode = padding if auto_pad == "NOTSET" else auto_pad
        if mode not in ("", "EXPLICIT", "SAME", "SAME_UPPER", "SAME_LOWER", "VALID"):
            raise ValueError(f"the padding {mode!r} is not covered")
        return cls(layout, layout.spatial(strides), layout.spatial(dilations), pads, mode)

    def margins(self, sizes: Dims, window: Ints) -> Pads:
        if self.padding.startswith("SAME"):
            pads = list(map(same_pads, sizes, spans(window, self.dilations), self.strides))
            return [(after, before) for before, after in pads] if self.padding == "SAME_LOWER" else pads
        return [(0, 0)] * len(window) if self.padding == "VALID" else self.layout.pads(self.pads)

    def cropping(self, sizes: Ints, window: Ints, extra: Ints, output_shape: Ints) -> _Geometry:
        """With the pads that ONNX gives a transposed convolution, so that it has `output_shape` or sizes * strides."""
        pads = []
        for axis, (size, span, step) in enumerate(zip(sizes, spans(window, self.dilations), self.strides, strict=True)):
            wanted = output_shape[axis - len(sizes)] if any(output_shape) else size * step
            total = max((size - 1) * step + span + extra[axis] - wanted, 0)
            before = total - total // 2 if self.padding == "SAME_LOWER" else total // 2
            pads += [before, total - before]
        return replace(self, pads=pads, padding="")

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
    return y if bias is None else y + per_channel(op, bias, y, axis=1)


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
    elif op.step.form.type == "Conv2D" and groups == 1 and image.shape[1] and weights.shape[1]:
        groups = image.shape[1] // weights.shape[1]  # As in its rule.
    window = fixed_sizes(weights, 2)
    geometry = _Geometry.of(layout, strides, dilations, pads, padding, auto_pad)
    margins = onnx_pads(geometry.margins(image.shape[2:], window))
    steps: dict[str, Any] = {"strides": geometry.strides, "dilations": geometry.dilations}
    addend = None if bias is None else reshaped(op, bias.cast(image.dtype), fixed_sizes(weights)[0])
    return layout.leave(op.emit("Conv", image, weights, addend, group=groups, pads=margins, **steps), x)


def _spread(op: Op, x: Value, weights: Value, sizes: Ints, geometry: _Geometry, groups: int, extra: Ints) -> Value:
    """The transpose of a convolution: each cell of `x` adds its multiple of the filter to an image of `sizes`."""
    window = fixed_sizes(weights, 2)
    full = op.emit("ConvTranspose", x, weights, strides=geometry.strides, dilations=geometry.dilations, group=groups)
    if not any(sizes):  # As GE's ONNX parser leaves them.
        margins = geometry.margins(x.shape[2:], window)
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
    output_shape: Ints = (),
) -> Value:
    first = int(op.step.form.type != "Conv2DTransposeD")
    layout = Layout.of_input(op, slot=first)
    geometry = _Geometry.of(layout, strides, dilations, pads, padding, auto_pad)
    sizes = _in_standard_order(op, input_size, "input_size", layout.letters, layout)[2:]
    extra = [output_padding[layout.letters.index(axis)] for axis in layout.standard[2:]]
    image, weights = layout.enter(x), _weights(op, filter, first + 1, layout)
    if not any(sizes) and geometry.padding.startswith("SAME"):
        geometry = geometry.cropping(fixed_sizes(image, 2), fixed_sizes(weights, 2), extra, output_shape)
    return layout.leave(_with_bias(op, _spread(op, image, weights, sizes, geometry, groups, extra), bias), x)


@lowering("Conv2DTransposeD")
def transposed_convolution_d(
    op: Op, x: Value, filter: Value, bias: Value | None, *, input_size: Ints, offset_x: int, **attrs: Any
) -> Value:
    if offset_x:
        raise ValueError("offset_x is not covered")
    return transposed_convolution(op, op.constant(input_size), x, filter, bias, **attrs)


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
