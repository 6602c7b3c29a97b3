"""PyTorch in float64, as the source of what to expect."""

import numpy as np
import pytest

from support.cpu import exact

torch = pytest.importorskip("torch")
F = torch.nn.functional


def t(array):
    return None if array is None else torch.from_numpy(exact(array).copy())


def n(tensor, dtype):
    return tensor.detach().numpy().astype(dtype)


def laid_out(channels_first, layout):
    """An array, or a list with an entry per axis, in the order of `layout`."""
    order = [("NCDHW" if "D" in layout else "NCHW").index(axis) for axis in layout]
    if isinstance(channels_first, np.ndarray):
        return channels_first.transpose(order).copy()
    return [channels_first[axis] for axis in order]


def padded(x, pads, value=0.0):
    """`pads` has the amounts before and after each spatial axis in turn."""
    return F.pad(x, [pads[at + side] for at in range(len(pads) - 2, -1, -2) for side in (0, 1)], value=value)


def gradient(function, x, upstream):
    x = t(x).requires_grad_()
    return torch.autograd.grad(function(x), x, t(upstream))[0]
