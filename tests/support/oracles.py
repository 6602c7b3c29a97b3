"""What operators should give, written from their formulas in NumPy and float64. Nothing here uses ESGen's own code."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper
from onnx.reference import ReferenceEvaluator

erf = np.vectorize(math.erf, otypes=["f8"])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def silu(x):
    return x * sigmoid(x)


def softplus(x):
    return np.logaddexp(x, 0)


def gelu(x, approximate="tanh"):
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + erf(x / math.sqrt(2)))


def log_sum_exp(x, axis=-1):
    """The axis stays."""
    return np.logaddexp.reduce(x, axis, keepdims=True)


def log_softmax(x, axis=-1):
    return x - log_sum_exp(x, axis)


def softmax(x, axis=-1):
    return np.exp(log_softmax(x, axis))


def normalized(x, axes, epsilon):
    """The result, the mean and the variance. The axes stay."""
    mean, variance = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean, variance


def rms_norm(x, gamma, epsilon):
    """The result, and 1 / the root mean square."""
    rstd = 1 / np.sqrt(np.square(x).mean(tuple(range(-gamma.ndim, 0)), keepdims=True) + epsilon)
    return x * rstd * gamma, rstd


def group_norm(x, gamma, beta, groups, epsilon):
    """The result, the mean and the variance."""
    y, mean, variance = normalized(x.reshape(len(x), groups, -1), -1, epsilon)
    y = y.reshape(*x.shape[:2], -1) * gamma[:, None] + beta[:, None]
    return y.reshape(x.shape), mean[..., 0], variance[..., 0]


def gradient(function, x, upstream, step=1e-6):
    """Of sum(function(x) * upstream), by central differences. For a linear function, a step of 1 is exact."""
    x, result = x.astype("f8"), np.empty(x.shape)
    for index in np.ndindex(x.shape):
        change = np.zeros(x.shape)
        change[index] = step
        result[index] = ((function(x + change) - function(x - change)) * upstream.astype("f8")).sum() / (2 * step)
    return result


def laid_out(channels_first, layout):
    """An array, or a list with an entry per axis, in the order of `layout`."""
    order = [("NCDHW" if "D" in layout else "NCHW").index(axis) for axis in layout]
    if isinstance(channels_first, np.ndarray):
        return channels_first.transpose(order).copy()
    return [channels_first[axis] for axis in order]


def same_padding(sizes, window, strides):
    """TensorFlow's SAME, as the amounts before and after each axis in turn."""
    totals = [max((-(-size // s) - 1) * s + k - size, 0) for size, k, s in zip(sizes, window, strides, strict=True)]
    return [side for total in totals for side in (total // 2, total - total // 2)]


def padded(image, pads, filler=0.0):
    amounts = [(0, 0), (0, 0), *np.reshape(pads, (-1, 2))]
    return np.pad(image.astype("f8"), amounts, constant_values=filler)


def windows(image, window, strides, dilations=None):
    """The axes are batch, channel, the position of a window, and the position within it."""
    dilations = dilations or [1] * len(window)
    spans = [(size - 1) * gap + 1 for size, gap in zip(window, dilations, strict=True)]
    every = sliding_window_view(image, spans, tuple(range(2, image.ndim)))
    return every[(..., *(slice(None, None, step) for step in (*strides, *dilations)))]


def convolve(x, weights, strides, pads, dilations=None, groups=1):
    """With the channels first."""
    cells = windows(padded(x, pads), weights.shape[2:], strides, dilations)
    space = cells.shape[2 : x.ndim]
    cells = cells.reshape(len(x), groups, weights.shape[1], math.prod(space), -1)
    filters = weights.astype("f8").reshape(groups, len(weights) // groups, weights.shape[1], -1)
    return np.einsum("ngcpk,gfck->ngfp", cells, filters).reshape(len(x), len(weights), *space)


def onnx_reference(op_type, *inputs, outputs=1, **attrs):
    """The results of ONNX's reference implementation, which shares no code with ONNX Runtime."""
    names = ["" if each is None else f"x{index}" for index, each in enumerate(inputs)]
    node = helper.make_node(op_type, names, [f"y{index}" for index in range(outputs)], **attrs)
    feeds = {name: np.asarray(each) for name, each in zip(names, inputs, strict=True) if name}
    results = ReferenceEvaluator(node).run(None, feeds)
    return results if outputs > 1 else results[0]
