"""Convolutions of images and volumes, and their gradients."""

import numpy as np
import pytest

from support.cpu import NO_DOUBLE, Draw, check, check_rounded, exact, formatted, ints, with_stored
from support.oracles import convolve, gradient, laid_out, padded, windows

LAYOUTS = [("NCHW", "NCHW"), ("NHWC", "HWCN"), ("NCDHW", "NCDHW"), ("NDHWC", "DHWCN")]
NAMES = {
    2: ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2DTranspose"),
    3: ("Conv3D", "Conv3DBackpropInput", "Conv3DBackpropFilter", "Conv3DTranspose"),
}
X = Draw("x").tensor([2, 4, 6, 8])


def transposed(dy, w, shape, strides, pads, dilations=None, groups=1):
    """The gradient of an image of `shape`: each element of `dy` adds its filter to the cells that it came from."""
    image = padded(np.zeros(shape), pads)
    numbers = windows(np.arange(image.size).reshape(image.shape), w.shape[2:], strides, dilations)
    filters = exact(w).reshape(groups, len(w) // groups, w.shape[1], -1)
    terms = np.einsum("ngfp,gfck->ngcpk", exact(dy).reshape(len(dy), groups, len(w) // groups, -1), filters)
    image = np.bincount(numbers.ravel(), terms.ravel(), image.size).reshape(image.shape)
    return image[(..., *(slice(before, before + size) for before, size in zip(pads[::2], shape[2:], strict=True)))]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("layout", "kernel"), LAYOUTS)
def test_convolutions_and_their_gradients(draw, layout, kernel, seed):
    axes, groups, depth = len(layout) - 2, draw.int(1, 2), draw.int(1, 2)
    x = draw.tensor([2, groups * depth, *(draw.int(5, 7) for _ in range(axes))], low=-1, high=1)
    w = draw.tensor([groups * draw.int(1, 2), depth, *(draw.int(1, 3) for _ in range(axes))], low=-1, high=1)
    strides, dilations = ([draw.int(1, most) for _ in range(axes)] for most in (3, 2))
    pads = [draw.int(0, 2) for _ in range(2 * axes)]
    attrs = {"pads": pads, "groups": groups, "data_format": layout, "slack": 1e-4}
    attrs |= {"strides": laid_out([1, 1, *strides], layout), "dilations": laid_out([1, 1, *dilations], layout)}

    y = convolve(x, w, strides, pads, dilations, groups).astype("f4")
    dx = transposed(y, w, x.shape, strides, pads, dilations, groups)
    dw = gradient(lambda w: convolve(x, w, strides, pads, dilations, groups), w, y, step=1)
    image, filter, result = formatted(x, layout), formatted(w, kernel), formatted(y, layout)
    size, bias = ints(image.array.shape, "i4"), draw.tensor(x.shape[1:2])
    forward, to_input, to_filter, transpose = NAMES[axes]
    check(forward, [image, filter], result.array, **attrs)
    check_rounded(to_input, [size, filter, result], laid_out(dx, layout), **attrs)
    check_rounded(to_filter, [image, ints(filter.array.shape, "i4"), result], laid_out(dw, kernel), **attrs)
    biased = laid_out((dx.T + bias[:, None]).T, layout)
    check_rounded(transpose, [size, result, filter, bias], biased, **attrs)
    if axes == 2:
        check_rounded("Conv2DTransposeD", [result, filter, bias], biased, input_size=list(image.array.shape), **attrs)


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize(("layout", "kernel"), [("NCHW", "NCHW"), ("NCHW", "HWCN"), ("NHWC", "HWCN"), ("NHWC", "NHWC")])
def test_types_layouts_and_bias(draw, dtype, layout, kernel):
    groups, depth = draw.int(1, 3), draw.int(1, 3)
    x = draw.tensor([draw.int(1, 2), groups * depth, draw.int(5, 9), draw.int(5, 9)], dtype)
    w = draw.tensor([groups * draw.int(1, 3), depth, draw.int(1, 3), draw.int(1, 3)], dtype)
    bias, pads = draw.tensor(w.shape[:1], dtype), [draw.int(0, 3) for _ in range(4)]
    expected = laid_out(convolve(x, w, [1, 1], pads, groups=groups) + exact(bias)[:, None, None], layout)
    for stated in (groups, 1):  # GE derives the groups where the attribute is left at 1.
        operands = [formatted(x, layout), formatted(w, kernel), bias]
        check_rounded("Conv2D", operands, expected, dtype, strides=[1] * 4, pads=pads, groups=stated, slack=2e-5)


@pytest.mark.parametrize(
    ("stored", "given", "pads"),
    [
        ({"padding": "SAME"}, -1, [0, 1, 1, 1]),
        ({}, -1, [0, 1, 1, 1]),
        ({"padding": "VALID"}, 1, [0, 0, 0, 0]),
        ({"auto_pad": "SAME_UPPER"}, 0, [0, 1, 1, 1]),
        ({"auto_pad": "SAME_LOWER"}, 0, [1, 0, 1, 1]),
    ],
)
def test_padding_as_the_parsers_state_it(stored, given, pads):
    w, attrs = Draw("w").tensor([3, 4, 3, 4]), {"strides": [1, 1, 2, 3], "pads": [given] * 4, "data_format": "NCHW"}
    check_rounded(with_stored("Conv2D", **stored), [X, w], convolve(X, w, [2, 3], pads), slack=2e-5, **attrs)


@pytest.mark.parametrize("size", [[0, 0, 0, 0], [2, 2, 12, 22]])
def test_transposed_convolution_with_output_padding(size):
    w = Draw("w").tensor([4, 2, 3, 2])
    attrs = {"strides": [1, 1, 2, 3], "pads": [1] * 4, "output_padding": [0, 0, 1, 1], "data_format": "NCHW"}
    expected = transposed(X, w, [2, 2, 12, 22], [2, 3], [1] * 4)
    check_rounded("Conv2DTranspose", [ints(size), X, w], expected, slack=1e-5, **attrs)


@pytest.mark.parametrize(
    ("stored", "shape", "pads"),
    [
        ({"auto_pad": "SAME_UPPER"}, [12, 16], [0, 1, 0, 1]),
        ({"auto_pad": "SAME_LOWER"}, [12, 16], [1, 0, 1, 0]),
        ({"auto_pad": "SAME_LOWER", "output_shape": [10, 17]}, [10, 17], [2, 1, 0, 0]),
    ],
)
def test_transposed_convolution_with_the_padding_of_onnx(stored, shape, pads):
    w, attrs = Draw("w").tensor([4, 2, 3, 3]), {"strides": [1, 1, 2, 2], "pads": [0] * 4, "data_format": "NCHW"}
    expected = transposed(X, w, [2, 2, *shape], [2, 2], pads)
    check_rounded(with_stored("Conv2DTranspose", **stored), [ints([0] * 4), X, w], expected, slack=1e-5, **attrs)


@pytest.mark.parametrize(("layout", "kernel"), LAYOUTS[:2])
def test_depthwise_convolution(layout, kernel):
    w = Draw("w").tensor([2, 4, 3, 3], low=-1, high=1)
    filters, geometry = w.swapaxes(0, 1).reshape(8, 1, 3, 3), {"strides": [1, 1], "pads": [1] * 4, "groups": 4}
    y = convolve(X, filters, **geometry).astype("f4")
    attrs = {"strides": [1] * 4, "pads": [1] * 4, "data_format": layout, "slack": 1e-4}
    check("DepthwiseConv2D", [formatted(X, layout), formatted(w, kernel)], laid_out(y, layout), **attrs)
    operands = [ints(laid_out(X.shape, layout)), formatted(w, kernel), formatted(y, layout)]
    dx = laid_out(transposed(y, filters, X.shape, **geometry), layout)
    check_rounded("DepthwiseConv2DBackpropInput", operands, dx, **attrs)


def test_deformable_convolution():
    draw = Draw("deform")
    w, offsets = draw.tensor([3, 4, 2, 3]), draw.tensor([2, 3, 2, 2, 3, 3, 6], low=-2, high=2)
    cells = np.zeros((2, 4, 3, 2, 6, 3))
    for image, channel, row, i, column, j in np.ndindex(cells.shape):
        dx, dy, weight = offsets[image, :, channel // 2, i, j, row, column]
        rows, columns = (
            np.maximum(1 - abs(np.arange(size) - at), 0)
            for size, at in ((6, 2 * row - 1 + i + dy), (8, column + j + dx))
        )
        cells[image, channel, row, i, column, j] = rows @ X[image, channel] @ columns * weight
    cells, offsets = cells.reshape(2, 4, 6, 18), offsets.reshape(2, 36, 3, 6)
    attrs = {
        "strides": [1, 1, 2, 1],
        "pads": [1, 0, 0, 0],
        "data_format": "NCHW",
        "deformable_groups": 2,
        "slack": 1e-4,
    }
    check("DeformableOffsets", [X, offsets], cells.astype("f4"), ksize=[2, 3], **attrs)
    check_rounded("DeformableConv2D", [X, w, offsets], convolve(cells, w, [2, 3], [0] * 4), **attrs)
