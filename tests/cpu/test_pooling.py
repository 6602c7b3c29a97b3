import math

import numpy as np
import pytest

from esgen import ops
from support.cpu import (
    NO_DOUBLE,
    Draw,
    Formatted,
    assert_close,
    check_rounded,
    exact,
    outputs,
    run,
    with_stored,
)
from support.oracles import (
    laid_out,
    padded,
    same_padding,
    windows,
)

X = Draw("x").tensor([2, 4, 6, 8])


def cells(x, window, strides, pads, filler, ceil=False, dilations=None):
    """The cells of each window along the last axis. Those that `ceil` adds beyond the padding are masked."""
    image, beyond = padded(x, pads, filler), []
    for axis, step in enumerate(strides):
        span = (window[axis] - 1) * (dilations[axis] if dilations else 1) + 1
        extra = (span - image.shape[axis + 2]) % step
        starts_inside = image.shape[axis + 2] + extra - span < x.shape[axis + 2] + pads[2 * axis]
        beyond += [0, extra if ceil and starts_inside else 0]
    every = windows(padded(image, beyond, np.nan), window, strides, dilations)
    every = every.reshape(*every.shape[: x.ndim], -1)
    return np.ma.masked_where(np.isnan(every), every)


def largest(x, window, strides, pads, ceil=False, dilations=None):
    return cells(x, window, strides, pads, -np.inf, ceil, dilations).max(-1).data


def average(x, window, strides, pads, ceil=False, counts_pads=False, divisor=0):
    each = cells(x, window, strides, pads, 0 if counts_pads else np.nan, ceil)
    return (each.sum(-1) / divisor if divisor else each.mean(-1)).data


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_images(draw, dtype, layout):
    def pools(name, expected, **attrs):
        attrs |= {"ksize": laid_out([1, 1, *window], layout), "strides": laid_out([1, 1, *strides], layout)}
        expected = laid_out(expected, layout)
        check_rounded(name, [laid_out(x, layout)], expected, dtype, data_format=layout, slack=1e-6, **attrs)

    for _ in range(3):
        x = draw.tensor([draw.int(1, 2), draw.int(1, 3), draw.int(4, 9), draw.int(4, 9)], dtype, -4, 1)
        window, strides = ([draw.int(1, 4), draw.int(1, 4)] for _ in range(2))
        for padding, pads in {"VALID": [0] * 4, "SAME": same_padding(x.shape[2:], window, strides)}.items():
            pools("MaxPool", largest(x, window, strides, pads), padding=padding)
            pools("AvgPool", average(x, window, strides, pads), padding=padding)

        pads, ceil = [draw.int(0, size // 2) for size in window for _ in range(2)], draw.flag()
        pools("MaxPoolV3", largest(x, window, strides, pads, ceil), pads=pads, ceil_mode=ceil)
        exclusive, divisor = draw.flag(), draw.choice(0, 0, 5)
        expected = average(x, window, strides, pads, False, not exclusive, divisor)
        pools("AvgPoolV2", expected, pads=pads, exclusive=exclusive, divisor_override=divisor)

    pools("MaxPoolV3", exact(x).max((2, 3), keepdims=True), global_pooling=True)
    pools("AvgPoolV2", exact(x).mean((2, 3), keepdims=True), global_pooling=True)
    x, window, strides = draw.tensor([1, 2, 6, 8], dtype), [3, 3], [2, 2]
    pools("AvgPoolV2", average(x, window, strides, [1] * 4, ceil=True), pads=[1] * 4, ceil_mode=True)


@pytest.mark.parametrize("seed", range(6))
def test_volumes(draw, seed):
    x, layout, ceil = draw.tensor([1, 2, 7, 8, 9]), draw.choice("NCDHW", "NDHWC"), bool(seed % 2)
    window, strides = ([draw.int(least, 3) for _ in range(3)] for least in (2, 1))
    pads, gaps = np.repeat([draw.int(0, 1) for _ in range(3)], 2).tolist(), [draw.int(1, 2) for _ in range(3)]

    def pools(operator, expected, **attrs):
        attrs |= {"ksize": laid_out([1, 1, *window], layout), "strides": strides, "pads": pads, "data_format": layout}
        check_rounded(operator, [laid_out(x, layout)], laid_out(expected, layout), slack=1e-6, **attrs)

    expected = largest(x, window, strides, pads, ceil, gaps)
    pools("MaxPool3D", expected, padding="CALCULATED", dilation=gaps, ceil_mode=int(ceil))
    for counts_pads, divisor in ((True, 0), (False, 0), (False, 5)):
        expected = average(x, window, strides, pads, ceil, counts_pads, divisor)
        pools("AvgPool3D", expected, ceil_mode=ceil, count_include_pad=counts_pads, divisor_override=divisor)
    expected = average(x, window, strides, same_padding(x.shape[2:], window, strides))
    pools(with_stored("AvgPool3D", padding="SAME"), expected, count_include_pad=False)


def test_max_pooling_keeps_nan_and_infinity():
    x = Draw("special").tensor([1, 2, 6, 40])
    x[0, 0, :3], x[0, 1, 0, 0], x[0, 1, 3, 21], x[0, 1, 5, 39] = -np.inf, np.nan, np.nan, np.inf
    expected = windows(padded(x, [1] * 4, -np.inf), [3, 3], [2, 2]).max((4, 5))
    check_rounded("MaxPoolV3", [x], expected, ksize=[1, 1, 3, 3], strides=[1, 1, 2, 2], pads=[1] * 4)


def test_max_pooling_of_bytes():
    x = Draw("bytes").tensor([1, 2, 4, 4], "u1")
    expected = largest(x, [2, 2], [2, 2], [0] * 4)
    check_rounded("MaxPoolV3", [x], expected, "u1", ksize=[1, 1, 2, 2], strides=[1, 1, 2, 2])


def adaptive(x, sizes, reduce):
    for axis, count in enumerate(sizes, 2):
        size = x.shape[axis]
        bins = [range(at * size // count, math.ceil((at + 1) * size / count)) for at in range(count)]
        x = np.stack([reduce(x.take(each, axis), axis) for each in bins], axis)
    return x


WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 2, 1], "pads": [1, 1, 0, 1], "ceil_mode": True}

FORMULAS = [
    *(
        (outputs(name, 0), [Formatted(X, "NCHW")], WINDOW, largest(X, [3, 2], [2, 2], [1, 1, 0, 0], ceil=True))
        for name in ("MaxPoolWithArgmaxV1", "MaxPoolWithArgmaxV2")
    ),
    ("GlobalAveragePool", [X], {}, X.mean((2, 3), keepdims=True)),
    ("GlobalLpPool", [X], {"p": 3.0}, np.cbrt((abs(X) ** 3).sum((2, 3), keepdims=True))),
    *(("AdaptiveAvgPool2d", [X], {"output_size": size}, adaptive(X, size, np.mean)) for size in ([1, 1], [4, 11])),
    (outputs("AdaptiveMaxPool2d", 0), [X], {"output_size": [4, 3]}, adaptive(X, [4, 3], np.max)),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=2e-5, **attrs)


def test_layout_does_not_survive_a_transpose():
    def to_channels_last_and_pool(x):
        return ops.MaxPool(ops.Transpose(x, [0, 2, 3, 1]), ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")

    x = Draw("layout").tensor([1, 3, 4, 4])
    assert_close(
        run(to_channels_last_and_pool, Formatted(x, "NCHW")),
        [laid_out(largest(x, [2, 2], [2, 2], [0] * 4).astype("f4"), "NHWC")],
    )


def test_max_pooling_of_a_volume_as_torchair_writes_it():
    x = Draw("volume").tensor([2, 3, 5, 6, 7])
    expected = largest(x, [2, 3, 2], [2, 1, 3], [1, 1, 0, 0, 1, 1], True, [1, 2, 1])
    attrs = {"ksize": [2, 3, 2], "strides": [2, 1, 3], "pads": [1, 0, 1], "dilation": [1, 2, 1], "ceil_mode": True}
    check_rounded(outputs("MaxPool3DWithArgmaxV2", 0), [x], expected, **attrs)
