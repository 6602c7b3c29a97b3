"""Convolving, pooling and resampling images and volumes, against PyTorch."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from esgen import DataType, Session
from support.cpu import Draw, Fixed, Formatted, assert_close, check, ints, outputs
from support.pytorch import F, gradient, laid_out, n, padded, t

LAYOUTS = [("NCHW", "NCHW"), ("NHWC", "HWCN"), ("NCDHW", "NCDHW"), ("NDHWC", "DHWCN")]
X = Draw("x").tensor([2, 4, 6, 8])


def formatted(array, layout):
    return Formatted(laid_out(array, layout), layout)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("layout", "kernel"), LAYOUTS)
def test_convolutions_and_their_gradients(layout, kernel, seed):
    draw, axes = Draw(layout, seed), len(layout) - 2
    groups, depth = draw.int(1, 2), draw.int(1, 3)
    x = draw.tensor([2, groups * depth, *(draw.int(5, 7) for _ in range(axes))], low=-1, high=1)
    w = draw.tensor([groups * draw.int(1, 3), depth, *(draw.int(1, 3) for _ in range(axes))], low=-1, high=1)
    strides, dilations, pads = (
        [draw.int(*span) for _ in range(count)] for *span, count in ((1, 3, axes), (1, 2, axes), (0, 2, 2 * axes))
    )
    attrs = {"pads": pads, "groups": groups, "data_format": layout, "slack": 1e-5}
    attrs |= {"strides": laid_out([1, 1, *strides], layout), "dilations": laid_out([1, 1, *dilations], layout)}

    def convolve(x, w):
        return getattr(F, f"conv{axes}d")(padded(x, pads), w, None, strides, 0, dilations, groups)

    y = n(convolve(t(x), t(w)), "f4")
    dx, dw = n(gradient(lambda x: convolve(x, t(w)), x, y), "f4"), n(gradient(lambda w: convolve(t(x), w), w, y), "f4")
    image, filter, result = formatted(x, layout), formatted(w, kernel), formatted(y, layout)
    size, bias = ints(image.array.shape, "i4"), draw.tensor(x.shape[1:2])
    check(f"Conv{axes}D", [image, filter], result.array, **attrs)
    check(f"Conv{axes}DBackpropInput", [size, filter, result], laid_out(dx, layout), **attrs)
    check(
        f"Conv{axes}DBackpropFilter",
        [image, ints(filter.array.shape, "i4"), result],
        laid_out(dw, kernel),
        **attrs | {"slack": 1e-4},
    )
    check(f"Conv{axes}DTranspose", [size, result, filter, bias], laid_out((dx.T + bias[:, None]).T, layout), **attrs)


@pytest.mark.parametrize("size", [[0, 0, 0, 0], [2, 2, 12, 22]])
def test_transposed_convolution_with_output_padding(size):
    w = Draw("w").tensor([4, 2, 3, 2])
    expected = n(F.conv_transpose2d(t(X), t(w), None, (2, 3), 1, 1), "f4")
    attrs = {"strides": [1, 1, 2, 3], "pads": [1] * 4, "output_padding": [0, 0, 1, 1], "data_format": "NCHW"}
    check("Conv2DTranspose", [ints(size), X, w], expected, slack=1e-5, **attrs)


@pytest.mark.parametrize(("layout", "kernel"), LAYOUTS[:2])
def test_depthwise_convolution(layout, kernel):
    w = Draw("w").tensor([2, 4, 3, 3], low=-1, high=1)

    def convolve(x):
        return F.conv2d(x, t(w).transpose(0, 1).reshape(8, 1, 3, 3), padding=1, groups=4)

    y, attrs = n(convolve(t(X)), "f4"), {"strides": [1] * 4, "pads": [1] * 4, "data_format": layout, "slack": 1e-4}
    check("DepthwiseConv2D", [formatted(X, layout), formatted(w, kernel)], laid_out(y, layout), **attrs)
    operands = [ints(laid_out(X.shape, layout)), formatted(w, kernel), formatted(y, layout)]
    check("DepthwiseConv2DBackpropInput", operands, laid_out(n(gradient(convolve, X, y), "f4"), layout), **attrs)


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
    check("DeformableConv2D", [X, w, offsets], n(F.conv2d(t(cells), t(w), stride=(2, 3)), "f4"), **attrs)


@pytest.mark.parametrize("seed", range(6))
def test_pooling_volumes(seed):
    draw = Draw("volumes", seed)
    x, layout, ceil = draw.tensor([1, 2, 7, 8, 9]), draw.choice("NCDHW", "NDHWC"), bool(seed % 2)
    sizes, strides = ([draw.int(least, 3) for _ in range(3)] for least in (2, 1))
    pads, gaps = [draw.int(0, 1) for _ in range(3)], [draw.int(1, 2) for _ in range(3)]
    attrs = {"ksize": laid_out([1, 1, *sizes], layout), "strides": strides, "data_format": layout, "slack": 1e-6}
    attrs |= {"pads": np.repeat(pads, 2).tolist()}
    largest = laid_out(n(F.max_pool3d(t(x), sizes, strides, pads, gaps, ceil), "f4"), layout)
    check(
        "MaxPool3D", [laid_out(x, layout)], largest, padding="CALCULATED", dilation=gaps, ceil_mode=int(ceil), **attrs
    )
    for counts_pads, divisor in ((True, 0), (False, 0), (False, 5)):
        mean = laid_out(n(F.avg_pool3d(t(x), sizes, strides, pads, ceil, counts_pads, divisor or None), "f4"), layout)
        check(
            "AvgPool3D",
            [laid_out(x, layout)],
            mean,
            ceil_mode=ceil,
            count_include_pad=counts_pads,
            divisor_override=divisor,
            **attrs,
        )


NCHW, NHWC = formatted(X, "NCHW"), formatted(X, "NHWC")
WINDOW = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 2, 1], "pads": [1, 1, 0, 1], "ceil_mode": True}
GRID, THETA = Draw("grid").tensor([2, 3, 5, 2], low=-1.3, high=1.3), Draw("theta").tensor([2, 3, 4])
VOLUME, POINTS = X.reshape(2, 2, 2, 6, 8), Draw("points").tensor([2, 2, 3, 2, 3], low=-1.3, high=1.3)
FOLD = {"dilation": [1, 2], "padding": [1, 0], "stride": [2, 1]}


def resized(mode, **options):
    return F.interpolate(t(X), (9, 5), mode=mode, **options)


CASES = [
    *(
        (outputs(f"MaxPoolWithArgmaxV{v}", 0), [NCHW], WINDOW, F.max_pool2d(t(X), (3, 2), 2, (1, 0), 1, True))
        for v in (1, 2)
    ),
    ("GlobalAveragePool", [X], {}, t(X).mean((2, 3), keepdim=True)),
    ("GlobalLpPool", [X], {"p": 3.0}, t(X).norm(3, (2, 3), keepdim=True)),
    *(
        ("AdaptiveAvgPool2d", [X], {"output_size": size}, F.adaptive_avg_pool2d(t(X), size))
        for size in ([1, 1], [4, 11])
    ),
    (outputs("AdaptiveMaxPool2d", 0), [X], {"output_size": [4, 3]}, F.adaptive_max_pool2d(t(X), [4, 3])),
    ("ResizeNearestNeighborV2", [NHWC, [9, 5]], {}, resized("nearest").permute(0, 2, 3, 1)),
    ("ResizeNearestNeighborV2", [NCHW, [9, 5]], {"half_pixel_centers": True}, resized("nearest-exact")),
    ("ResizeNearestNeighborV2", [NCHW, [3, 2]], {"align_corners": True}, t(X)[:, :, [0, 3, 5]][..., [0, 7]]),
    ("ResizeBilinearV2", [NCHW, [9, 5]], {"half_pixel_centers": True}, resized("bilinear")),
    ("ResizeBilinearV2", [NCHW, [9, 5]], {"align_corners": True}, resized("bilinear", align_corners=True)),
    ("Resize", [X, None, None, [2, 4, 9, 5]], {"mode": "cubic"}, resized("bicubic")),
    ("Resize", [X, None, Fixed(np.float32([1, 1, 1.5, 0.625]))], {"mode": "linear"}, resized("bilinear")),
    *(
        (
            "GridSampler2D",
            [X, GRID],
            {"interpolation_mode": mode, "padding_mode": outside, "align_corners": corners},
            F.grid_sample(t(X), t(GRID), mode, outside, corners),
        )
        for mode, outside, corners in (
            ("bilinear", "zeros", False),
            ("nearest", "border", True),
            ("bicubic", "reflection", False),
        )
    ),
    ("GridSampler3D", [VOLUME, POINTS], {}, F.grid_sample(t(VOLUME), t(POINTS), align_corners=False)),
    ("AffineGrid", [THETA, [2, 1, 2, 3, 4]], {}, F.affine_grid(t(THETA), [2, 1, 2, 3, 4], False)),
    (
        "AffineGrid",
        [THETA[:, :2, :3], [2, 1, 3, 4]],
        {"align_corners": True},
        F.affine_grid(t(THETA[:, :2, :3]), [2, 1, 3, 4], True),
    ),
    (
        "DepthToSpace",
        [X.reshape(1, 8, 6, 8)],
        {"block_size": 2, "mode": "CRD", "data_format": "NCHW"},
        F.pixel_shuffle(t(X).reshape(1, 8, 6, 8), 2),
    ),
    ("DepthToSpace", [X], {"block_size": 2}, t(X).reshape(2, 4, 6, 2, 2, 2).transpose(2, 3).reshape(2, 8, 12, 2)),
    ("SpaceToDepth", [X], {"block_size": 2}, t(X).reshape(2, 2, 2, 3, 2, 8).transpose(2, 3).reshape(2, 2, 3, 32)),
    ("Col2im", [X, [4, 6]], {"kernel_size": [3, 2], **FOLD}, F.fold(t(X).flatten(1, 2), (4, 6), (3, 2), **FOLD)),
    ("Col2ImV2", [X[0], [4, 6], [3, 2]], FOLD, F.fold(t(X[0]), (4, 6), (3, 2), **FOLD)),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_pooling_and_resampling(operator, arguments, attrs, expected):
    check(operator, arguments, n(expected, "f4"), slack=2e-5, **attrs)


@pytest.mark.parametrize(
    ("data_type", "dtype", "slack"), [(DataType.DT_FLOAT, "f4", 1e-4), (DataType.DT_FLOAT16, "f2", 0.03)]
)
def test_the_resnet_example(data_type, dtype, slack):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "resnet.py"))
    weights = example["random_weights"](np.random.default_rng(0), width=4, classes=5)
    images, w = Draw("images").tensor([2, 3, 64, 48], dtype, -1, 1), {name: t(array) for name, array in weights.items()}

    def layer(x, conv, norm, stride=1):
        filter, statistics = (
            w[f"{conv}.weight"],
            (w[f"{norm}.{name}"] for name in ("running_mean", "running_var", "weight", "bias")),
        )
        return F.batch_norm(F.conv2d(x, filter, None, stride, filter.shape[2] // 2), *statistics)

    x = F.max_pool2d(layer(t(images), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in range(1, 5) for block in range(2)):
        shrinks = f"{name}.downsample.0.weight" in w
        y = layer(layer(x, f"{name}.conv1", f"{name}.bn1", 1 + shrinks).relu(), f"{name}.conv2", f"{name}.bn2")
        x = (y + (layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if shrinks else x)).relu()
    expected = n(F.linear(x.mean((2, 3)), w["fc.weight"], w["fc.bias"]), dtype)
    assert expected.std() > 10 * slack
    graph = example["resnet18"](weights, data_type, image_size=(64, 48))
    assert_close(Session(device="cpu").run(graph, [images]), [expected], slack)
