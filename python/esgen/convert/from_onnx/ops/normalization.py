"""Normalization layers."""

from __future__ import annotations

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import FLOAT, cast, int32
from esgen.convert.from_onnx.operands import rank_of, require, shape_of, type_of
from esgen.convert.from_onnx.pieces import along, counting, size
from esgen.convert.from_onnx.table import OnnxNode, Results, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import Format

_SMALLEST_FLOAT = float(np.finfo(np.float32).tiny)


@importer("BatchNormalization")
def batch_norm(
    node: OnnxNode,
    x: TensorHolder,
    scale: TensorHolder,
    bias: TensorHolder,
    mean: TensorHolder,
    variance: TensorHolder,
    *,
    epsilon: float,
    momentum: float,
    training_mode: int = 0,
    is_test: int = 1,
) -> Results:
    def normalized(*statistics: TensorHolder) -> TensorHolder:
        y = ops.BatchNorm(x, scale, bias, *statistics, epsilon=epsilon, data_format="NCHW", is_training=False).y
        y.node.set_attr("onnx", "onnx")  # `atc`'s parser marks the node in this way.
        return y

    if not training_mode:
        require(not any(map(node.is_used, range(1, 5))), "for inference, before opset 14")
        return normalized(mean, variance)
    node.parser_differs("it gives the statistics of the batch in place of the running ones")
    axes = int32([axis for axis in range(rank_of(x)) if axis != 1])
    batch_mean = ops.ReduceMean(x, axes)
    batch_variance = ops.ReduceMean(ops.Square(x - along(batch_mean, 1, rank_of(x))), axes)
    y = normalized(batch_mean, batch_variance)
    pairs = ((mean, batch_mean), (variance, batch_variance))
    return y, *(old * momentum + cast(new, type_of(old)) * (1 - momentum) for old, new in pairs)


@importer("InstanceNormalization")
def instance_norm(
    node: OnnxNode, x: TensorHolder, scale: TensorHolder, bias: TensorHolder, *, epsilon: float
) -> TensorHolder:
    return ops.InstanceNorm(x, scale, bias, data_format="NCHW", epsilon=epsilon).y


@importer("LayerNormalization")
def layer_norm(
    node: OnnxNode, x: TensorHolder, scale: TensorHolder, bias: TensorHolder | None = None, *, axis: int, epsilon: float
) -> tuple[TensorHolder, TensorHolder, TensorHolder]:
    """These are the 13 nodes of `atc`'s parser, which a fusion pass has to match."""
    x = ops.Identity(x)
    shape = ops.Shape(x)
    bias = node.const(0, x.data_type or FLOAT) if bias is None else bias
    gamma, beta = (ops.BroadcastTo(ops.Identity(each), shape) for each in (scale, bias))
    y, mean, variance = ops.LayerNorm(x, gamma, beta, begin_norm_axis=axis, epsilon=epsilon)
    inverse_deviation = ops.Rsqrt(ops.Adds(variance, value=epsilon))
    return y, ops.Cast(ops.Identity(mean), dst_type=FLOAT), ops.Cast(ops.Identity(inverse_deviation), dst_type=FLOAT)


@importer("RMSNormalization")
def rms_norm(node: OnnxNode, x: TensorHolder, scale: TensorHolder, *, axis: int, epsilon: float) -> TensorHolder:
    """CANN's RmsNorm takes the axes from the rank of the scale. ONNX's definition takes over for other forms."""
    require(shape_of(scale) == shape_of(x)[axis:] and scale.data_type is x.data_type, "with a scale for each element")
    return ops.RmsNorm(x, scale, epsilon=epsilon).y


@importer("GroupNormalization")
def group_norm(
    node: OnnxNode, x: TensorHolder, scale: TensorHolder, bias: TensorHolder, *, num_groups: int, epsilon: float
) -> TensorHolder:
    if node.opset < 21 and shape_of(scale) != shape_of(x)[1:2]:  # It had one scale and one bias for each group.
        channels = size(x, 1)
        groups = counting(channels) // (channels // num_groups)
        scale, bias = (ops.GatherV2(each, groups, int32(0)) for each in (scale, bias))
    return ops.GroupNorm(x, scale, bias, num_groups=num_groups, data_format="NCHW", eps=epsilon).y


@importer("LpNormalization")
def lp_norm(node: OnnxNode, x: TensorHolder, *, axis: int, p: int) -> TensorHolder:
    node.parser_differs("where the norm is 0, the result is NaN in place of 0")
    x = ops.Identity(x)
    return x / ops.LpNormV2(x, p=p, axes=[axis], keepdim=True, epsilon=_SMALLEST_FLOAT)


@importer("LRN")
def local_response_norm(
    node: OnnxNode, x: TensorHolder, *, size: int, alpha: float, beta: float, bias: float
) -> TensorHolder:
    node.parser_differs("it makes an even size odd", size % 2 == 0)
    require(size % 2, "with an odd size")
    require(x.shape is None or len(x.shape) == 4, "for images")
    if x.format is not Format.FORMAT_NCHW:  # LRN has no attribute that names the axis of the channels.
        x = ops.Identity(x).set_format(Format.FORMAT_NCHW)
    return ops.LRN(x, depth_radius=size // 2, bias=bias, alpha=alpha / size, beta=beta)
