from __future__ import annotations

import numpy as np

from esgen.cpu.axes import product_of, reshaped, sizes_of
from esgen.cpu.lowering import Op
from esgen.cpu.ops.gated import silu
from esgen.cpu.ops.normalization import add_rms_norm, layer_norm_v4, normalized_groups
from esgen.cpu.ops.operands import fixed, mean_over, promote, sum_over
from esgen.cpu.ops.scaling import affine, quantized, real
from esgen.cpu.table import lowering
from esgen.cpu.values import Value
from esgen.cpu.variables import Variable


def _layer_norm(op: Op, x: Value, gamma: Value, beta: Value, epsilon: float) -> list[Value]:
    shape = op.constant([fixed(size, "the shape of gamma") for size in gamma.shape], np.int64)
    return layer_norm_v4(op, x, shape, real(gamma), real(beta), epsilon=epsilon)


@lowering("AddLayerNorm")
def add_layer_norm(
    op: Op,
    x1: Value,
    x2: Value,
    gamma: Value,
    beta: Value,
    bias: Value | None,
    *,
    epsilon: float,
    additional_output: bool,
) -> list[Value | None]:
    total, dtype = affine(real(x1) + real(x2), None, bias), promote(x1.dtype, x2.dtype)
    y, mean, rstd = _layer_norm(op, total, gamma, beta, epsilon)
    return [y.cast(dtype), mean, rstd, total.cast(dtype) if additional_output else None]


@lowering("InplaceAddLayerNorm", in_place=(0, 1))
def inplace_add_layer_norm(
    op: Op,
    x1: Variable,
    x2: Variable,
    gamma: Value,
    beta: Value,
    bias: Value | None,
    *,
    epsilon: float,
    additional_output: bool,
) -> list[Value | Variable | None]:
    y, mean, rstd, total = add_layer_norm(
        op, x1.read(), x2.read(), gamma, beta, bias, epsilon=epsilon, additional_output=additional_output
    )
    assert y is not None
    return [x1.write(y), mean, rstd, None if total is None else x2.write(total)]


@lowering("AddRmsNormQuant")
def add_rms_norm_quant(
    op: Op,
    x1: Value,
    x2: Value,
    gamma: Value,
    scales1: Value,
    scales2: Value | None,
    zero_points1: Value | None,
    zero_points2: Value | None,
    *,
    epsilon: float,
    div_mode: bool,
) -> list[Value | None]:
    y, _, total = add_rms_norm(op, real(x1), real(x2), real(gamma), epsilon=epsilon)

    def scaled(scales: Value, zero_points: Value | None) -> Value:
        return quantized(op, affine(y / real(scales) if div_mode else y * real(scales), None, zero_points))

    second = None if scales2 is None or not scales2.rank else scaled(scales2, zero_points2)
    return [scaled(scales1, zero_points1), second, total.cast(x1.dtype)]


@lowering("DeepNorm")
def deep_norm(op: Op, x: Value, gx: Value, beta: Value, gamma: Value, *, alpha: float, epsilon: float) -> list[Value]:
    y, mean, rstd = _layer_norm(op, real(x) * alpha + real(gx), gamma, beta, epsilon)
    return [mean, rstd, y.cast(x.dtype)]


@lowering("RmsNormGrad")
def rms_norm_grad(op: Op, dy: Value, x: Value, rstd: Value, gamma: Value) -> list[Value]:
    sizes = sizes_of(op, x)
    rows, columns = product_of(sizes[: x.rank - gamma.rank]), product_of(sizes_of(op, gamma))
    rstd, dy = reshaped(op, rstd, rows, 1), reshaped(op, real(dy), rows, columns)
    normal = reshaped(op, real(x), rows, columns) * rstd
    weighted = dy * reshaped(op, real(gamma), columns)
    dx = (weighted - normal * mean_over(op, weighted * normal, [1])) * rstd
    return [reshaped(op, dx, *sizes).cast(x.dtype), reshaped(op, sum_over(op, dy * normal, [0]), *sizes_of(op, gamma))]


@lowering("GroupNormSilu")
def group_norm_silu(
    op: Op, x: Value, gamma: Value | None, beta: Value | None, *, num_groups: int, eps: float, activate_silu: bool
) -> list[Value]:
    return group_norm_swish(
        op, x, gamma, beta, num_groups=num_groups, eps=eps, activate_swish=activate_silu, swish_scale=1
    )


@lowering("GroupNormSwish")
def group_norm_swish(
    op: Op,
    x: Value,
    gamma: Value | None,
    beta: Value | None,
    *,
    num_groups: int,
    eps: float,
    activate_swish: bool,
    swish_scale: float,
) -> list[Value]:
    y, mean, _, rstd = normalized_groups(op, x, gamma, beta, num_groups, eps)
    y = silu(op, y, swish_scale) if activate_swish else y
    like = next(each for each in (gamma, beta, x) if each is not None)
    return [y.cast(x.dtype), mean.cast(like.dtype), rstd.cast(like.dtype)]
