from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

import esgen.ops as ops
from esgen.cpu.axes import flattened, reshaped, sliced
from esgen.cpu.implementations import composite
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import (
    axis_of,
    channel_axis,
    count_over,
    expect_shape,
    fixed,
    fixed_sizes,
    known_ints,
    mean_over,
    per_channel,
)
from esgen.cpu.ops.scaling import real
from esgen.cpu.ops.windows import Layout
from esgen.cpu.table import lowering
from esgen.cpu.values import Value, layout_of
from esgen.cpu.variables import Variable
from esgen.graph.builder import TensorHolder


@lowering("BatchNorm")
def batch_norm(
    op: Op,
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value | None,
    variance: Value | None,
    *,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> list[Value | None]:
    """What the last reserve spaces hold differs between chips, so they are not covered."""
    channel = channel_axis(op, x, data_format)
    if not is_training:
        assert mean is not None and variance is not None
        y = _normalize_channels(op, x, channel, scale, offset, mean, variance, epsilon)
        return [y, mean, variance, mean, variance, None]

    wide, axes = x.widened(), [axis for axis in range(x.rank) if axis != channel]
    mean, variance = (op.emit("Squeeze", moment, axes) for moment in _moments(op, wide, axes))
    count = count_over(op, x, axes).cast(wide.dtype)
    unbiased = variance * (count / op.emit("Max", count - 1, 1))
    return [
        _normalize_channels(op, x, channel, scale, offset, mean, variance, epsilon),
        mean,
        unbiased,
        mean,
        None,
        None,
    ]


@lowering("BatchNormV3")
def batch_norm_v3(
    op: Op,
    x: Value,
    weight: Value,
    bias: Value,
    running_mean: Value,
    running_var: Value,
    *,
    epsilon: float,
    momentum: float,
    is_training: bool,
) -> list[Value | None]:
    data_format = layout_of(op.input_formats[0]) or "NCHW"
    statistics = running_mean.widened(), running_var.widened()
    y, mean, unbiased, *_ = batch_norm(
        op, x, weight, bias, *statistics, epsilon=epsilon, data_format=data_format, is_training=is_training
    )
    if not is_training:
        return [y, running_mean, running_var, None, None]
    assert mean is not None and unbiased is not None
    axes = [axis for axis in range(x.rank) if axis != channel_axis(op, x, data_format)]
    variance = op.emit("Squeeze", _moments(op, x.widened(), axes)[1], axes)
    moved = [old * (1 - momentum) + new * momentum for old, new in zip(statistics, (mean, unbiased), strict=True)]
    return [y, moved[0].cast(running_mean.dtype), moved[1].cast(running_var.dtype), mean, _rstd(op, variance, epsilon)]


@lowering("BNInfer")
def bn_infer(op: Op, x: Value, scale: Value, offset: Value, mean: Value, variance: Value, *, epsilon: float) -> Value:
    channel = Layout.of_input(op).letters.index("C")
    return _normalize_channels(op, x, channel, scale, offset, mean, variance, epsilon)


@lowering("InstanceNorm")
def instance_norm(op: Op, x: Value, gamma: Value, beta: Value, *, data_format: str, epsilon: float) -> list[Value]:
    """The rule has applied `data_format`, as it does for a saved file."""
    wide, channel = x.widened(), x.rank - 1 if (layout_of(op.input_formats[0]) or "").endswith("C") else 1
    mean, variance = _moments(op, wide, [axis for axis in range(1, x.rank) if axis != channel])
    y = _scaled(op, (wide - mean) * _rstd(op, variance, epsilon), gamma, beta, channel)
    return [y.cast(x.dtype), mean.cast(gamma.dtype), variance.cast(gamma.dtype)]


@lowering("GroupNorm", "GroupNormV2")
def group_norm(
    op: Op,
    x: Value,
    gamma: Value,
    beta: Value,
    *,
    num_groups: int,
    eps: float,
    data_format: str = "",
    is_training: bool = True,
) -> list[Value]:
    """CANN's kernel takes the channels from axis 1, whatever `data_format` says."""
    if (layout := layout_of(op.input_formats[0]) or "NC")[1] != "C":
        raise ValueError(f"x has the format {layout}, but the channels must be on axis 1")
    y, mean, variance, rstd = normalized_groups(op, x, gamma, beta, num_groups, eps)
    statistics = (flattened(op, mean), flattened(op, rstd)) if op.step.form.type == "GroupNormV2" else (mean, variance)
    return [each.cast(x.dtype) for each in (y, *statistics)]


def normalized_groups(op: Op, x: Value, gamma: Value | None, beta: Value | None, count: int, eps: float) -> list[Value]:
    """The widened result, then the mean, the variance and the reciprocal standard deviation of each group."""
    batch, channels, *sizes = fixed_sizes(x)
    groups = reshaped(op, x.widened(), batch, count, channels // count * math.prod(sizes))
    mean, variance = _moments(op, groups, [2])
    rstd = _rstd(op, variance, eps)
    y = _scaled(op, reshaped(op, (groups - mean) * rstd, batch, channels, *sizes), gamma, beta, 1)
    return [y, *(reshaped(op, each, batch, count) for each in (mean, variance, rstd))]


@composite("GroupNormRelu")
def group_norm_relu(x: TensorHolder, gamma: TensorHolder, beta: TensorHolder, *, num_groups: int, eps: float) -> Any:
    return ops.Relu(ops.GroupNorm(x, gamma, beta, num_groups=num_groups, data_format="NCHW", eps=eps).y)


def _scaled(op: Op, x: Value, gamma: Value | None, beta: Value | None, channel: int) -> Value:
    y = x if gamma is None else x * per_channel(op, gamma, x, channel)
    return y if beta is None else y + per_channel(op, beta, x, channel)


def _normalize_channels(
    op: Op, x: Value, channel: int, scale: Value, offset: Value, mean: Value, variance: Value, epsilon: float
) -> Value:
    wide = x.widened()
    scale, offset, mean, variance = (
        per_channel(op, vector, wide, channel) for vector in (scale, offset, mean, variance)
    )
    return ((wide - mean) * (scale * _rstd(op, variance, epsilon)) + offset).cast(x.dtype)


@lowering("LayerNorm")
def layer_norm(
    op: Op, x: Value, gamma: Value, beta: Value, *, begin_norm_axis: int, begin_params_axis: int, epsilon: float
) -> list[Value]:
    wide = x.widened()
    mean, variance = _moments(op, wide, range(axis_of(begin_norm_axis, x.rank), x.rank))
    start = axis_of(begin_params_axis, x.rank)
    y = (wide - mean) * _rstd(op, variance, epsilon) * _parameter(gamma, "gamma", wide, start)
    y += _parameter(beta, "beta", wide, start)
    # In each of CANN's kernels, the statistics have the type of gamma.
    return [y.cast(x.dtype), mean.cast(gamma.dtype), variance.cast(gamma.dtype)]


@lowering("LayerNormV4")
def layer_norm_v4(
    op: Op, x: Value, normalized_shape: Value, gamma: Value | None, beta: Value | None, *, epsilon: float
) -> list[Value]:
    sizes = known_ints(op, normalized_shape, "normalized_shape")
    start = x.rank - len(sizes)
    expect_shape(x, "x", [*x.shape[:start], *sizes])
    wide = x.widened()
    mean, variance = _moments(op, wide, range(start, x.rank))
    rstd = _rstd(op, variance, epsilon)
    y = (wide - mean) * rstd
    if gamma is not None:
        y *= _parameter(gamma, "gamma", wide, start)
    if beta is not None:
        y += _parameter(beta, "beta", wide, start)
    return [y.cast(x.dtype), mean.cast(np.float32), rstd.cast(np.float32)]


@lowering("RmsNorm")
def rms_norm(op: Op, x: Value, gamma: Value, *, epsilon: float) -> list[Value]:
    return _rms_norm(op, x.widened(), gamma, epsilon, like=x)


@lowering("AddRmsNorm")
def add_rms_norm(op: Op, x1: Value, x2: Value, gamma: Value, *, epsilon: float) -> list[Value]:
    total = x1.widened() + x2.widened()
    return [*_rms_norm(op, total, gamma, epsilon, like=x1), total.cast(x1.dtype)]


@lowering("InplaceAddRmsNorm", in_place=(0, 1))
def inplace_add_rms_norm(op: Op, x1: Variable, x2: Variable, gamma: Value, *, epsilon: float) -> list[Value | Variable]:
    y, rstd, total = add_rms_norm(op, x1.read(), x2.read(), gamma, epsilon=epsilon)
    return [x1.write(y), rstd, x2.write(total)]


@lowering("GemmaRmsNorm")
def gemma_rms_norm(op: Op, x: Value, gamma: Value, *, epsilon: float) -> list[Value]:
    y, rstd = rms_norm(op, real(x), real(gamma) + 1, epsilon=epsilon)
    return [y.cast(x.dtype), rstd]


def _rms_norm(op: Op, wide: Value, gamma: Value, epsilon: float, like: Value) -> list[Value]:
    start = wide.rank - gamma.rank
    rstd = _rstd(op, mean_over(op, wide * wide, range(start, wide.rank)), epsilon)
    return [(wide * rstd * _parameter(gamma, "gamma", wide, start)).cast(like.dtype), rstd.cast(np.float32)]


@lowering("MVNV2")
def mean_variance_norm(op: Op, x: Value, *, eps: float, axes: Sequence[int]) -> Value:
    wide = x.widened()
    mean, variance = _moments(op, wide, [axis_of(axis, x.rank) for axis in axes])
    return ((wide - mean) / (op.emit("Sqrt", variance) + eps)).cast(x.dtype)


@lowering("LRN")
def local_response_norm(op: Op, x: Value, *, depth_radius: int, bias: float, alpha: float, beta: float) -> Value:
    wide, channel = x.widened(), Layout.of_input(op).letters.index("C")
    count = fixed(x.shape[channel], "the number of channels")
    radius = min(depth_radius, count)
    squares = op.emit("Pad", wide * wide, [radius, radius], None, [channel])
    total = reduce(add, (sliced(op, squares, channel, start, start + count) for start in range(2 * radius + 1)))
    return (wide * op.emit("Pow", total * alpha + bias, -beta)).cast(x.dtype)


def _moments(op: Op, x: Value, axes: Sequence[int]) -> tuple[Value, Value]:
    mean = mean_over(op, x, axes)
    deviation = x - mean
    return mean, mean_over(op, deviation * deviation, axes)


def _rstd(op: Op, variance: Value, epsilon: float) -> Value:
    return 1 / op.emit("Sqrt", variance + epsilon)


def _parameter(value: Value, what: str, wide: Value, start: int) -> Value:
    expect_shape(value, what, wide.shape[start:])
    return value.widened()
