"""Resizing, sampling and rearranging images."""

from functools import partial

import numpy as np
import pytest

from esgen import GraphError, ops
from support.cpu import Draw, Fixed, check_rounded, formatted, graph_of, with_stored
from support.oracles import laid_out, onnx_reference

X = Draw("x").tensor([2, 2, 6, 8])
NCHW, NHWC = formatted(X, "NCHW"), formatted(X, "NHWC")
GRID, THETA = Draw("grid").tensor([2, 3, 5, 2], low=-1.3, high=1.3), Draw("theta").tensor([2, 3, 4])
VOLUME, POINTS = X.reshape(2, 2, 2, 3, 8), Draw("points").tensor([2, 2, 3, 2, 3], low=-1.3, high=1.3)
DEEP, COLUMNS = X.reshape(1, 8, 3, 8), X.reshape(1, 4, 6, 8)
FOLD = {"dilation": [1, 2], "padding": [1, 0], "stride": [2, 1]}
FOLDED = onnx_reference(
    "Col2Im", X.reshape(1, 24, 8), [4, 6], [3, 2], dilations=[1, 2], pads=[1, 0, 1, 0], strides=[2, 1]
)


def resized(mode, coordinates, **attrs):
    sizes = [2, 2, 9, 5]
    return onnx_reference(
        "Resize", X, None, None, sizes, mode=mode, coordinate_transformation_mode=coordinates, **attrs
    )


NEAREST, BILINEAR = resized("nearest", "asymmetric", nearest_mode="floor"), resized("linear", "half_pixel")

FORMULAS = [
    ("ResizeNearestNeighborV2", [NHWC, [9, 5]], {}, laid_out(NEAREST, "NHWC")),
    ("ResizeNearestNeighborV2D", [NCHW], {"size": [9, 5]}, NEAREST),
    ("ResizeNearestNeighborV2", [NCHW, [4, 3]], {"half_pixel_centers": True}, X[:, :, [0, 2, 3, 5]][..., [1, 4, 6]]),
    ("ResizeNearestNeighborV2", [NCHW, [3, 2]], {"align_corners": True}, X[:, :, [0, 3, 5]][..., [0, 7]]),
    (with_stored("ResizeNearestNeighborV2", scales=[0.0, 0.5]), [NCHW, [6, 3]], {}, X[..., [0, 2, 4]]),
    ("ResizeBilinearV2", [NCHW, [9, 5]], {}, resized("linear", "asymmetric")),
    ("ResizeBilinearV2", [NCHW, [9, 5]], {"half_pixel_centers": True}, BILINEAR),
    ("ResizeBilinearV2D", [NCHW], {"size": [9, 5], "align_corners": True}, resized("linear", "align_corners")),
    ("Resize", [X, None, None, [2, 2, 9, 5]], {"mode": "cubic"}, resized("cubic", "half_pixel")),
    ("Resize", [X, None, Fixed(np.float32([1, 1, 1.5, 0.625]))], {"mode": "linear"}, BILINEAR),
    *(
        (
            "GridSampler2D",
            [X, GRID],
            {"interpolation_mode": mode, "padding_mode": outside, "align_corners": bool(corners)},
            onnx_reference(
                "GridSample", X, GRID, mode=mode.removeprefix("bi"), padding_mode=outside, align_corners=corners
            ),
        )
        for mode, outside, corners in [("bilinear", "zeros", 0), ("nearest", "border", 1), ("bicubic", "reflection", 0)]
    ),
    ("GridSampler3D", [VOLUME, POINTS], {}, onnx_reference("GridSample", VOLUME, POINTS)),
    (
        "GridSampler3D",
        [np.moveaxis(VOLUME, 1, -1), POINTS],
        {"data_format": "NDHWC"},
        np.moveaxis(onnx_reference("GridSample", VOLUME, POINTS), 1, -1),
    ),
    ("AffineGrid", [THETA, [2, 1, 2, 3, 4]], {}, onnx_reference("AffineGrid", THETA, [2, 1, 2, 3, 4])),
    (
        "AffineGrid",
        [THETA[:, :2, :3], [2, 1, 3, 4]],
        {"align_corners": True},
        onnx_reference("AffineGrid", THETA[:, :2, :3], [2, 1, 3, 4], align_corners=1),
    ),
    (
        "DepthToSpace",
        [DEEP],
        {"block_size": 2, "mode": "CRD", "data_format": "NCHW"},
        onnx_reference("DepthToSpace", DEEP, blocksize=2, mode="CRD"),
    ),
    ("DepthToSpace", [X], {"block_size": 2}, X.reshape(2, 2, 6, 2, 2, 2).swapaxes(2, 3).reshape(2, 4, 12, 2)),
    ("SpaceToDepth", [X], {"block_size": 2}, X.reshape(2, 1, 2, 3, 2, 8).swapaxes(2, 3).reshape(2, 1, 3, 32)),
    ("Col2im", [COLUMNS, [4, 6]], {"kernel_size": [3, 2], **FOLD}, FOLDED),
    ("Col2ImV2", [X.reshape(1, 24, 8), [4, 6], [3, 2]], FOLD, FOLDED),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=2e-5, **attrs)


def test_two_ways_to_place_pixels_are_refused_at_the_call():
    with pytest.raises(GraphError, match="exclude each other"):
        graph_of(partial(ops.ResizeBilinearV2, align_corners=True, half_pixel_centers=True), NCHW, [9, 5])
