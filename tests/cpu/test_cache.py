"""Updates of a cache, against NumPy."""

import numpy as np
import pytest

from esgen import ops
from esgen.onnx import NodeError
from support.cpu import BF16, Draw, check, run


def scattered(cache, places, updates, axis):
    cache = cache.copy()
    for (entry, start), update in zip(places, updates, strict=True):
        cache.swapaxes(1, axis)[entry, start : start + updates.shape[axis]] = update[None].swapaxes(1, axis)[0]
    return cache


def int8(x):
    return np.rint(x).clip(-128, 127).astype("i1")


@pytest.mark.parametrize("dtype", ["f2", BF16, "i1"])
@pytest.mark.parametrize("axis", [1, -2, -1])
def test_scatter(dtype, axis):
    cache = Draw("cache").tensor([3, 5, 5, 5], dtype)
    updates = Draw("updates").tensor(cache.shape, dtype).take([0, 1], axis)
    starts, places = np.int32([3, 0, 1]), np.int64([[2, 1], [0, 3]])
    attrs = {"reduce": "update", "axis": axis}
    check("Scatter", [cache, starts, updates], scattered(cache, enumerate(starts), updates, axis), **attrs)
    check("Scatter", [cache, places, updates[:2]], scattered(cache, places, updates[:2], axis), **attrs)


@pytest.mark.parametrize("indices", [[4], [-1], [[1, 0]], [[-1, 0]]])
def test_an_update_past_the_cache_fails(indices):
    with pytest.raises(NodeError, match="lies outside"):
        run(
            lambda *x: ops.Scatter(*x, reduce="update", axis=1),
            np.ones((1, 5, 2), "f4"),
            np.int64(indices),
            np.ones((1, 2, 2), "f4"),
        )


def test_scatter_list():
    caches, updates = Draw("caches").tensor([3, 2, 5, 4], "f2"), Draw("updates").tensor([3, 2, 2, 4], "f2")

    def scatter(*operands):
        return ops.ScatterList(*operands, ref_var_num=3)

    starts = np.int32([3, 0, 1])
    check(scatter, [list(caches), starts, updates, None], list(scattered(caches, enumerate(starts), updates, 2)))
    expected = caches.copy()
    expected[0, :, 4], expected[2, :, 1:3] = updates[0, :, 0], updates[2]
    check(scatter, [list(caches), np.int64([[4, 1], [9, 2], [1, 2]]), updates, np.uint8([1, 0, 1])], list(expected))


def test_quantizing_scatters():
    draw, starts = Draw("quantizing"), np.int32([2, 0])
    cache, updates = draw.tensor([2, 2, 4, 8], "i1"), draw.tensor([2, 2, 2, 8], "f2")
    scales, zeros, attrs = (
        draw.tensor([8], "f4", 0.02, 0.1),
        draw.tensor([8], "i4", -9, 9),
        {"reduce": "update", "axis": -2},
    )
    expected = scattered(cache, enumerate(starts), int8(updates / scales + zeros), 2)
    check("QuantUpdateScatter", [cache, starts, updates, scales, zeros], expected, quant_axis=-1, **attrs)

    kept, scale = draw.tensor([2, 2, 4, 1]), abs(updates.astype("f4")).max(-1, keepdims=True) / 127
    expected = [
        scattered(old, enumerate(starts), new, 2) for old, new in [(cache, int8(updates / scale)), (kept, scale)]
    ]
    check("DynamicQuantUpdateScatter", [cache, kept, starts, updates], expected, **attrs)


@pytest.mark.parametrize("paged", [False, True])
def test_dequant_rope_quant_kvcache(paged):
    draw = Draw("fused")
    x, (cos, sin) = draw.tensor([2, 2, 16], "i4", -99, 99), draw.tensor([2, 2, 2, 1, 4], "f2", -1, 1)
    caches, scales, offsets = (
        draw.tensor([2, 2, 4, 1, 4], "i1"),
        draw.tensor([2, 1, 4], "f4", 0.1, 1),
        draw.tensor([2, 1, 4]),
    )
    by_column, by_token = draw.tensor([16], "f4", 0.1, 0.2), draw.tensor([4], "f4", 0.5, 1)
    q, k, v = np.split(
        (x * by_column * by_token.reshape(2, 2, 1)).astype("f2").astype("f4").reshape(2, 2, 4, 4), [2, 3], 2
    )
    q, k = ((each * cos + np.concatenate([-each[..., 2:], each[..., :2]], -1) * sin).astype("f2") for each in (q, k))
    expected = [q, k, v.astype("f2")]
    for cache, new, scale, offset in zip(caches, [k, v], scales, offsets, strict=True):
        expected.append(scattered(cache, enumerate([2, 1]), int8(new / scale + offset), 1))
    indices = np.int32([2, 3, 5, 6] if paged else [2, 1])
    attrs = {"size_splits": [8, 4, 4], "kv_output": True, "cache_mode": "page" if paged else "contiguous"}
    check(
        "DequantRopeQuantKvcache",
        [x, cos, sin, *caches, indices, *scales, *offsets, by_column, by_token],
        expected,
        **attrs,
    )
