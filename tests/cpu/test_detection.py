"""Operators on boxes, against values worked out by hand from the formulas of CANN's kernels."""

import math

import numpy as np
import pytest

from support.cpu import check, check_in_session

f4 = np.float32
# Squares of the areas 16 and 4 that share 1, within a square of 25; their centers lie sqrt(8) apart.
A, B = f4([[0, 0, 4, 4]]), f4([[3, 3, 5, 5]])
PAIRS, IOU = {"is_cross": False}, 1 / 19
ANGLE = math.atan(2) - math.atan(1)
SKEW = 4 / math.pi**2 * ANGLE**2
DELTAS = f4([[0.4, 0.4, math.log(0.6), math.log(0.6)]])
RAMP = np.arange(16, dtype="f4").reshape(1, 1, 4, 4)

CASES = [
    ("Iou", [np.vstack([A, B]), B], {}, f4([[4 / 30, 1]])),
    ("Iou", [A, B], {"mode": "iof", "eps": 0.0}, f4([[1 / 4]])),
    ("Iou", [A.T, B.T], {"aligned": True, "eps": 0.0}, f4([[IOU]])),
    ("GIoU", [A.T, B.T], PAIRS, f4([[IOU - 6 / 25]])),
    ("DIoU", [f4([[2, 2, 4, 4]]).T, f4([[4, 4, 2, 2]]).T], PAIRS | {"trans": True}, f4([[IOU - 8 / 50]])),
    (
        "CIoU",
        [A.T, f4([[0, 1, 4, 3]]).T],
        PAIRS | {"atan_sub_flag": True},
        [f4([[0.5 - SKEW**2 / (0.5 + SKEW)]]), f4([[ANGLE]])],
    ),
    ("BoundingBoxEncode", [A, B], {"stds": [0.5] * 4}, DELTAS * 2),
    ("BoundingBoxDecode", [A, DELTAS * 2], {"stds": [0.5] * 4, "max_shape": [5, 9]}, f4([[3, 3, 5, 4]])),
    (
        "AnchorResponseFlags",
        [f4([[8, 0, 12, 2]])],
        {"featmap_size": [2, 3], "strides": [4, 4], "num_base_anchors": 2},
        np.uint8([0, 0, 1, 0, 0, 0]).repeat(2),
    ),
    (
        "ROIPooling",
        [RAMP, f4([[0, 0, 2, 6, 4]])],
        {"pooled_h": 2, "pooled_w": 2, "spatial_scale_h": 0.5, "spatial_scale_w": 0.5},
        f4([[[[5, 7], [9, 11]]]]),
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_boxes(operator, arguments, attrs, expected):
    check_in_session(operator, arguments, expected, slack=1e-6, **attrs)


@pytest.mark.parametrize(("mode", "center"), [(0, 1.5), (1, 2), (2, 1)])
def test_roi_align_of_a_ramp_is_its_value_at_the_center(mode, center):
    attrs = {"spatial_scale": 1.0, "pooled_height": 1, "pooled_width": 1, "roi_end_mode": mode}
    check("ROIAlign", [RAMP, f4([[0, 1, 1, 2, 2]])], f4([[[[5 * center]]]]), **attrs)


def test_suppression():
    boxes, scores = f4([[0, 0, 4, 4], [0, 0, 4, 3], [3, 3, 5, 5], [7, 7, 8, 8]]), f4([0.5, 0.9, 0.7, 0.1])
    limits = [np.int32(3), f4(0.5), f4(0.2)]
    check("NonMaxSuppressionV4", [boxes, scores, *limits], [np.int32([1, 2]), np.int32(2)])
    check(
        "NonMaxSuppressionV4", [boxes, scores, *limits], [np.int32([1, 2, 0]), np.int32(2)], pad_to_max_output_size=True
    )
    check("NonMaxSuppressionV6", [boxes[None], scores[None, None], *limits], np.int32([[0, 0, 1], [0, 0, 2]]))
