"""Rotary position embeddings and their gradients."""

from functools import partial

import numpy as np
import pytest

from support.cpu import (
    NO_DOUBLE,
    Draw,
    check,
    check_rounded,
    exact,
)
from support.oracles import gradient


def turned(x, cos, sin, mode=0):
    if mode == 1:
        return x * cos + np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape) * sin
    first, second = np.split(x, 2, -1)
    return x * cos + np.concatenate([-second, first], -1) * sin


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize("mode", [0, 1])
def test_rotary(dtype, mode):
    (x, dy), (cos, sin) = Draw(mode).tensor([2, 2, 3, 2, 8], dtype), Draw("angles").tensor([2, 1, 3, 1, 8], dtype)
    a, c, s = map(exact, (x, cos, sin))
    y, agrees = turned(a, c, s, mode), partial(check_rounded, dtypes=dtype, slack=1e-5)
    gradients = [
        gradient(lambda a: turned(a, c, s, mode), a, dy, step=1),
        gradient(lambda c: turned(a, c, s, mode), c, dy, step=1),
        gradient(lambda s: turned(a, c, s, mode), s, dy, step=1),
    ]
    agrees("RotaryPositionEmbedding", [x, cos, sin], y, mode=mode)
    agrees("RotaryPositionEmbeddingGrad", [dy, cos, sin, x], gradients, mode=mode)
    if mode == 0:
        agrees("RotaryMul", [x, cos, sin], y)
        agrees("RotaryMulGrad", [x, cos, sin, dy], gradients)
        agrees("ApplyRotaryPosEmb", [x, dy, cos.repeat(2, 0), sin.repeat(2, 0)], [y, turned(exact(dy), c, s)])


@pytest.mark.parametrize("neox", [True, False])
@pytest.mark.parametrize("sections", [[0, 0, 0], [1, 2, 1]])
def test_rope_from_a_cache_is_a_complex_product(neox, sections):
    draw = Draw(neox)
    angles, query, key = draw.tensor([9, 4], "f8"), draw.tensor([5, 3 * 10]), draw.tensor([5, 10])
    positions = draw.tensor([3, 5] if any(sections) else [5], "i8", 0, 8)
    chosen = angles[positions[[0, 1, 1, 2]].T, range(4)] if any(sections) else angles[positions]
    first, second = (slice(0, 4), slice(4, 8)) if neox else (slice(0, 8, 2), slice(1, 8, 2))
    expected = [query.copy(), key.copy()]
    for x in (each.reshape(5, -1, 10) for each in expected):
        product = (x[..., first] + 1j * x[..., second]) * np.exp(1j * chosen[:, None])
        x[..., first], x[..., second] = product.real, product.imag
    cache = np.hstack([np.cos(angles), np.sin(angles)]).astype("f4")
    attrs = {"numQHeads": 3, "numKHeads": 1, "headSize": 10, "mropeSection": sections, "isNeoxStyle": neox}
    check("RopeWithSinCosCache", [positions, query, key, cache], expected, slack=1e-5, **attrs)
