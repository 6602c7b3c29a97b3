"""Random numbers, of the distributions that CANN draws from. They are not the numbers that a seed gives on an NPU."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.cpu.axes import flattened, reshaped
from esgen.cpu.implementations import PerNode, reference
from esgen.cpu.lowering import Op
from esgen.cpu.ops.operands import fixed_sizes, scalar
from esgen.cpu.table import lowering
from esgen.cpu.values import Value, covered_dtype
from esgen.graph.enums import DataType

_Array = NDArray[Any]
_STATE = PerNode()


def _seeded(*seeds: int) -> np.random.Generator:
    return np.random.default_rng([seed % 2**64 for seed in seeds])


def _stream(state: PerNode, seed: int, seed2: int) -> np.random.Generator:
    """A node goes on with its numbers from run to run. Seeds of 0 ask for new ones in each session."""
    if not state:
        state["generator"] = _seeded(seed, seed2) if seed or seed2 else np.random.default_rng()
    generator: np.random.Generator = state["generator"]
    return generator


@reference("RandomUniform")
def random_uniform(shape: _Array, *, dtype: int, seed: int, seed2: int, _state: PerNode = _STATE) -> Any:
    kind = covered_dtype(dtype)
    steps = round(1 / float(np.spacing(kind.type(1))))  # Rounding a finer number could give 1.
    return (_stream(_state, seed, seed2).integers(steps, size=shape.tolist()) / steps).astype(kind)


@reference("RandomStandardNormal")
def random_normal(shape: _Array, *, dtype: int, seed: int, seed2: int, _state: PerNode = _STATE) -> Any:
    return _stream(_state, seed, seed2).standard_normal(shape.tolist()).astype(covered_dtype(dtype))


@reference("TruncatedNormal")
def truncated_normal(shape: _Array, *, dtype: int, seed: int, seed2: int, _state: PerNode = _STATE) -> Any:
    y = np.full(shape.tolist(), np.inf)
    while (outside := abs(y) > 2).any():
        y[outside] = _stream(_state, seed, seed2).standard_normal(outside.sum())
    return y.astype(covered_dtype(dtype))


@reference("RandomUniformInt")
def random_integers(
    shape: _Array, low: _Array, high: _Array, *, seed: int, seed2: int, _state: PerNode = _STATE
) -> Any:
    return _stream(_state, seed, seed2).integers(low.item(), high.item(), shape.tolist(), low.dtype)


@reference("Multinomial")
def multinomial(
    logits: _Array, num_samples: _Array, *, dtype: int, seed: int, seed2: int, _state: PerNode = _STATE
) -> Any:
    wide = logits.astype(np.float64)
    shares = np.exp(wide - wide.max(1, keepdims=True))
    stream, count = _stream(_state, seed, seed2), num_samples.item()
    draws = [stream.choice(len(row), count, p=row / row.sum()) for row in shares]
    return np.array(draws, covered_dtype(dtype)).reshape(len(logits), count)


@reference("StatelessBernoulliV2")
def bernoulli(x: _Array, seed: _Array, offset: _Array, *, dtype: int) -> Any:
    seeds = seed.item(), offset.item()
    draws = (np.random.default_rng() if seeds == (-1, 0) else _seeded(*seeds)).random(x.shape)
    return (draws < x.astype(np.float64)).astype(x.dtype if dtype == DataType.DT_UNDEFINED else covered_dtype(dtype))


@lowering("DropOutDoMask")
def drop_out(op: Op, x: Value, mask: Value, keep_prob: Value) -> Value:
    """Each byte of `mask` holds eight elements, the first in its lowest bit."""
    dims, wide = fixed_sizes(x), x.widened()
    bits = op.emit(
        "BitwiseAnd", op.emit("Unsqueeze", flattened(op, mask), [1]), op.constant(1 << np.arange(8), np.uint8)
    )
    kept = reshaped(op, op.emit("Slice", flattened(op, bits), [0], [math.prod(dims)]), *dims).cast(bool)
    share = scalar(op, keep_prob, "keep_prob").cast(wide.dtype)
    return op.where((kept | share.equals(1)) & ~share.equals(0), wide * (1 / share), 0).cast(x.dtype)


@lowering("Dropout")
def dropout(op: Op, x: Value, **ignored: float) -> Value:
    return x
