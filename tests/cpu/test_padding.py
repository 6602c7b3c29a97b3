from functools import partial

import numpy as np
import pytest

from esgen import GraphError, ops
from support.cpu import Draw, Fixed, check, graph_of

X = Draw("x").tensor([3, 4, 5])
ZERO = np.zeros((), "f4")
PADS = [[1, 2], [0, 0], [3, 1]]


CASES = [
    ("PadV2", [X, PADS, ZERO + 9], {}, np.pad(X, PADS, constant_values=9)),
    ("PadV3", [X, [0, -1, 0, 0, -2, 1]], {"mode": "circular"}, X[:2, :, [2, 3, 4, 0]]),
    *(("MirrorPad", [X, PADS], {"mode": mode.upper()}, np.pad(X, PADS, mode)) for mode in ("reflect", "symmetric")),
    ("PadD", [X], {"paddings": PADS}, np.pad(X, PADS)),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def test_padding(draw, dtype):
    x, filler = draw.tensor(draw.shape(1), dtype), draw.tensor([], dtype)
    pads = np.array([[draw.int(0, size - 1), draw.int(0, size - 1)] for size in x.shape])
    check("Pad", [x, Fixed(pads + 1)], np.pad(x, pads + 1))
    expected = np.where(np.pad(np.ones(x.shape, bool), pads), np.pad(x, pads), filler)
    check("PadV3", [x, Fixed(pads.T.ravel()), filler], expected, paddings_contiguous=False)
    for mode in ("reflect", "edge"):
        check("PadV3", [x, Fixed(pads.ravel())], np.pad(x, pads, mode), mode=mode)


@pytest.mark.parametrize(("mode", "widest"), [("REFLECT", 2), ("SYMMETRIC", 3)])
def test_a_mirror_wider_than_the_axis_is_refused_at_the_call(mode, widest):
    x = np.float32([1, 2, 3])
    check("MirrorPad", [x, [[0, widest]]], np.pad(x, (0, widest), mode.lower()), mode=mode)
    with pytest.raises(GraphError, match="too short"):
        graph_of(partial(ops.MirrorPad, mode=mode), x, [[0, widest + 1]])
