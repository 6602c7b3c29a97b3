"""Random numbers. They have the distribution that ONNX asks for, but not the numbers of another runtime."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import esgen.ops as ops
from esgen.convert.from_onnx.datatypes import FLOAT, INT32, data_type, int32
from esgen.convert.from_onnx.operands import Ints, require, type_of
from esgen.convert.from_onnx.pieces import sizes
from esgen.convert.from_onnx.table import OnnxNode, Results, importer
from esgen.graph.builder import TensorHolder
from esgen.graph.enums import DataType


def _random(
    node: OnnxNode,
    generate: Callable[..., TensorHolder],
    like: TensorHolder | None,
    factor: float,
    shift: float,
    *,
    shape: Ints = (),
    dtype: int | None = None,
    seed: float = 0,
) -> TensorHolder:
    element = data_type(dtype) if dtype is not None else FLOAT if like is None else type_of(like)
    dimensions = node.const(shape, INT32) if like is None else ops.Shape(like)
    y = generate(dimensions, dtype=element, seed=int(seed), seed2=int(seed))
    if like is None:
        return ops.Adds(ops.Muls(y, value=factor), value=shift)
    factors, shifts = (ops.Cast(node.const(each, FLOAT), dst_type=element) for each in (factor, shift))
    return y * factors + shifts


@importer("RandomNormal", "RandomNormalLike")
def random_normal(
    node: OnnxNode, like: TensorHolder | None = None, *, mean: float, scale: float, **attributes: Any
) -> TensorHolder:
    return _random(node, ops.RandomStandardNormal, like, scale, mean, **attributes)


@importer("RandomUniform", "RandomUniformLike")
def random_uniform(
    node: OnnxNode, like: TensorHolder | None = None, *, low: float, high: float, **attributes: Any
) -> TensorHolder:
    return _random(node, ops.RandomUniform, like, high - low, low, **attributes)


@importer("Bernoulli")
def bernoulli(node: OnnxNode, x: TensorHolder, *, dtype: int | None = None, seed: float = -1) -> TensorHolder:
    element = DataType.DT_UNDEFINED if dtype is None else data_type(dtype)
    return ops.StatelessBernoulliV2(x, np.int64(seed), np.int64(0), dtype=element)


@importer("Multinomial")
def multinomial(node: OnnxNode, x: TensorHolder, *, dtype: int, sample_size: int, seed: float = 0) -> TensorHolder:
    has_defaults = (data_type(dtype), sample_size, seed) == (INT32, 1, 0)
    node.parser_differs("it ignores dtype, sample_size and seed", not has_defaults)
    return ops.Multinomial(x, int32(sample_size), dtype=data_type(dtype), seed=int(seed))


@importer("Dropout")
def dropout(
    node: OnnxNode,
    x: TensorHolder,
    rate: TensorHolder | None = None,
    training: TensorHolder | None = None,
    *,
    ratio: float = 0,
    seed: int = 0,
    is_test: int = 1,
) -> Results:
    """Outside training, it passes `x` on, and its mask is all true."""
    node.parser_refuses("with a ratio input or a mask", len(node.proto.input) > 1 or node.output_count > 1)
    rates = node.value_of(rate)
    drops_nothing = rates is not None and not rates.any()
    require(training is None or node.ints_of(training) == [0] or drops_nothing, "for inference")
    y = ops.Dropout(x)
    if not node.is_used(1):
        return y
    return y, ops.OnesLike(x) if node.opset < 10 else ops.Fill(sizes(x), True)
