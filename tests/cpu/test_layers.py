"""Neural network layers, and whole networks, against PyTorch in float64."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from esgen import Graph, Session, ops
from support.cpu import FLOATS, Draw, Formatted, assert_close, check, exact, ints, run
from support.pytorch import F, laid_out, n, padded, t, torch

NO_DOUBLE = FLOATS[:3]


def same_padding(sizes, windows, strides):
    totals = [max((-(-size // s) - 1) * s + k - size, 0) for size, k, s in zip(sizes, windows, strides, strict=True)]
    return [side for total in totals for side in (total // 2, total - total // 2)]


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("i4"), np.dtype("i1")], ids=str)
def test_matrix_products(dtype):
    draw = Draw("MatMul", dtype)
    result = np.dtype("i4") if dtype == "i1" else dtype
    for name in ("MatMul", "MatMulV2", "BatchMatMul", "BatchMatMulV2") * 2:
        batch = draw.shape(0, 2) if name.startswith("Batch") else []
        rows, inner, columns = (draw.int(0, 5) for _ in range(3))
        a, b = (
            draw.tensor([*batch, rows, inner], dtype),
            draw.tensor([*draw.broadcastable(batch), inner, columns], dtype),
        )
        bias = [draw.tensor([columns], result)] if name != "BatchMatMul" and draw.flag() else []
        expected = sum(map(exact, bias), exact(a.astype(result)) @ exact(b.astype(result))).astype(result)
        swaps = [draw.flag(), draw.flag()]
        operands = [x.swapaxes(-1, -2).copy() if swap else x for x, swap in zip((a, b), swaps, strict=True)]
        prefix = "adj" if name.startswith("Batch") else "transpose"
        check(name, operands + bias, expected, slack=1e-5, **{f"{prefix}_x1": swaps[0], f"{prefix}_x2": swaps[1]})


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize(("layout", "kernel"), [("NCHW", "NCHW"), ("NCHW", "HWCN"), ("NHWC", "HWCN"), ("NHWC", "NHWC")])
def test_convolution(dtype, layout, kernel):
    draw = Draw("Conv2D", dtype, layout, kernel)
    for _ in range(4):
        groups, depth = draw.int(1, 3), draw.int(1, 3)
        x = draw.tensor([draw.int(1, 2), groups * depth, draw.int(5, 9), draw.int(5, 9)], dtype)
        w = draw.tensor([groups * draw.int(1, 3), depth, draw.int(1, 3), draw.int(1, 3)], dtype)
        bias = draw.choice(None, draw.tensor(w.shape[:1], dtype))
        strides, dilations = ([draw.int(1, most), draw.int(1, most)] for most in (3, 2))
        pads = [draw.int(0, 3) for _ in range(4)]
        expected = F.conv2d(padded(t(x), pads), t(w), t(bias), strides, 0, dilations, groups)
        check(
            "Conv2D",
            [Formatted(laid_out(x, layout), layout), Formatted(laid_out(w, kernel), kernel), bias],
            laid_out(n(expected, dtype), layout),
            strides=laid_out([1, 1, *strides], layout),
            dilations=laid_out([1, 1, *dilations], layout),
            pads=pads,
            groups=groups,
            slack=2e-5,
        )


def test_convolution_as_imported_from_tensorflow():
    def convolve(x, w):
        y = ops.Conv2D(x, w, strides=[1, 1, 2, 3], pads=[-1] * 4, data_format="NCHW")
        y.node.set_attr("padding", "SAME")
        return y

    x, w = Draw("x").tensor([1, 2, 8, 7]), Draw("w").tensor([3, 2, 3, 4])
    expected = F.conv2d(padded(t(x), same_padding([8, 7], [3, 4], [2, 3])), t(w), stride=(2, 3))
    check(convolve, [x, w], n(expected, "f4"), slack=2e-5)


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_pooling(dtype, layout):
    draw = Draw("pooling", dtype, layout)

    def pools(name, expected, **attrs):
        window = {"ksize": laid_out([1, 1, *sizes], layout), "strides": laid_out([1, 1, *strides], layout)}
        expected = laid_out(n(expected, dtype), layout)
        check(name, [laid_out(x, layout)], expected, data_format=layout, slack=1e-6, **window, **attrs)

    for _ in range(4):
        x = draw.tensor([draw.int(1, 2), draw.int(1, 3), draw.int(4, 9), draw.int(4, 9)], dtype, -4, 1)
        sizes, strides = ([draw.int(1, 4), draw.int(1, 4)] for _ in range(2))
        for padding, pads in {"VALID": [0] * 4, "SAME": same_padding(x.shape[2:], sizes, strides)}.items():
            pools("MaxPool", F.max_pool2d(padded(t(x), pads, -np.inf), sizes, strides), padding=padding)
            total, count = (F.avg_pool2d(padded(each, pads), sizes, strides) for each in (t(x), t(np.ones_like(x))))
            pools("AvgPool", total / count, padding=padding)

        half, ceil = [draw.int(0, size // 2) for size in sizes], draw.flag()
        pads = [half[0], half[0], half[1], half[1]]
        pools("MaxPoolV3", F.max_pool2d(t(x), sizes, strides, half, ceil_mode=ceil), pads=pads, ceil_mode=ceil)
        exclusive, divisor = draw.flag(), draw.choice(0, 0, 5)
        expected = F.avg_pool2d(t(x), sizes, strides, half, False, not exclusive, divisor or None)
        pools("AvgPoolV2", expected, pads=pads, exclusive=exclusive, divisor_override=divisor)

    pools("MaxPoolV3", t(x).amax((2, 3), keepdim=True), global_pooling=True)
    pools("AvgPoolV2", t(x).mean((2, 3), keepdim=True), global_pooling=True)
    x, sizes, strides = draw.tensor([1, 2, 6, 8], dtype), [3, 3], [2, 2]
    pools("AvgPoolV2", F.avg_pool2d(t(x), 3, 2, 1, True, False), pads=[1] * 4, ceil_mode=True)


def test_max_pooling_keeps_nan_and_infinity():
    x = Draw("special").tensor([1, 2, 6, 40])
    x[0, 0, :3], x[0, 1, 0, 0], x[0, 1, 3, 21], x[0, 1, 5, 39] = -np.inf, np.nan, np.nan, np.inf
    expected = n(F.max_pool2d(t(x), 3, 2, 1), "f4")
    check("MaxPoolV3", [x], expected, ksize=[1, 1, 3, 3], strides=[1, 1, 2, 2], pads=[1] * 4)


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_per_channel_layers(dtype, layout):
    draw = Draw("channels", dtype, layout)
    x = draw.tensor([2, 3, draw.int(1, 5), draw.int(2, 5)], dtype)
    scale, offset, mean, variance = (draw.tensor([3], "f4", 0.5, 2) for _ in range(4))
    image, epsilon = Formatted(laid_out(x, layout), layout), draw.choice(2**-10, 0.25)

    def result(tensor):
        return laid_out(n(tensor, dtype), layout)

    def batch_norm(*operands, **attrs):
        return ops.BatchNorm(*operands, epsilon=epsilon, data_format=layout, **attrs)[:3]

    y = result(F.batch_norm(t(x), t(mean), t(variance), t(scale), t(offset), eps=epsilon))
    check("BNInfer", [image, scale, offset, mean, variance], y, epsilon=epsilon, slack=1e-5)
    check(batch_norm, [image, scale, offset, mean, variance], [y, mean, variance], is_training=False, slack=1e-5)
    running = [t(mean), t(variance)]
    y = result(F.batch_norm(t(x), *running, t(scale), t(offset), training=True, momentum=1.0, eps=epsilon))
    check(batch_norm, [image, scale, offset], [y, *(n(each, "f4") for each in running)], slack=1e-5)

    vector = scale.astype(dtype)
    check("BiasAdd", [image, vector], result(t(x) + t(vector)[:, None, None]), data_format=layout)
    for weight in (vector, vector[:1]) if layout == "NCHW" else (vector[:1],):
        check("PRelu", [image, weight], result(F.prelu(t(x), t(weight))))


@pytest.mark.parametrize("dtype", NO_DOUBLE * 3, ids=str)
def test_layer_norms(dtype, request):
    draw = Draw(request.node.name)
    shape, epsilon = [*draw.shape(0, 3), draw.int(2, 9)], draw.choice(2**-12, 0.25)
    x, other, start = draw.tensor(shape, dtype), draw.tensor(shape, dtype), draw.axis(len(shape))
    tail, axes = shape[start:], tuple(range(len(shape))[start:])
    gamma, beta = draw.tensor(tail, dtype), draw.tensor(tail, dtype)
    common = {"epsilon": epsilon, "slack": 2e-5}

    y, mean, rstd = torch.native_layer_norm(t(x), tail, t(gamma), t(beta), epsilon)
    expected = [n(each, dtype) for each in (y, mean, t(x).var(axes, correction=0, keepdim=True))]
    check("LayerNorm", [x, gamma, beta], expected, begin_norm_axis=start, begin_params_axis=start, **common)
    mixed = [n(y, dtype), n(mean, "f4"), n(t(x).var(axes, correction=0, keepdim=True), "f4")]
    wide = [each.astype("f4") for each in (gamma, beta)]
    check("LayerNorm", [x, *wide], mixed, begin_norm_axis=start, begin_params_axis=start, **common)
    statistics = [n(mean, "f4"), n(rstd, "f4")]
    check("LayerNormV4", [x, ints(tail), gamma, beta], [n(y, dtype), *statistics], **common)
    check("LayerNormV4", [x, ints(tail)], [n(F.layer_norm(t(x), tail, eps=epsilon), dtype), *statistics], **common)

    def rms_norm(x):
        rstd = (x.square().mean(axes, keepdim=True) + epsilon).rsqrt()
        return [n(F.rms_norm(x, tail, t(gamma), epsilon), dtype), n(rstd, "f4")]

    check("RmsNorm", [x, gamma], rms_norm(t(x)), **common)
    check("AddRmsNorm", [x, other, gamma], [*rms_norm(t(x) + t(other)), n(t(x) + t(other), dtype)], **common)


class Residual(torch.nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.main = torch.nn.Sequential(
            *conv_norm(inputs, outputs, 3, stride), torch.nn.ReLU(), *conv_norm(outputs, outputs, 3, 1)
        )
        self.skip = torch.nn.Sequential(*conv_norm(inputs, outputs, 1, stride) if stride > 1 else ())

    def forward(self, x):
        return F.relu(self.main(x) + self.skip(x))


def conv_norm(inputs, outputs, size, stride):
    norm = torch.nn.BatchNorm2d(outputs)
    for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        torch.nn.init.uniform_(values, 0.5, 1.5)
    return torch.nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), norm


def translate(module, x):
    """The same layer from GE operators. Only the network's input states a format."""
    nn, weights = torch.nn, {name: n(value, "f4") for name, value in module.state_dict().items()}
    match module:
        case nn.Sequential():
            for layer in module:
                x = translate(layer, x)
            return x
        case Residual():
            return ops.Relu(translate(module.main, x) + translate(module.skip, x))
        case nn.Conv2d():
            return ops.Conv2D(x, weights["weight"], strides=[1, 1, *module.stride], pads=[module.padding[0]] * 4)
        case nn.BatchNorm2d():
            vectors = (weights[name] for name in ("weight", "bias", "running_mean", "running_var"))
            return ops.BNInfer(x, *vectors, epsilon=module.eps)
        case nn.MaxPool2d():
            return ops.MaxPoolV3(x, ksize=[1, 1, 3, 3], strides=[1, 1, 2, 2], pads=[1] * 4)
        case nn.AdaptiveAvgPool2d():
            return ops.ReduceMean(x, [2, 3], keep_dims=True)
        case nn.Linear():
            return ops.MatMul(x, weights["weight"], weights["bias"], transpose_x2=True)
    return {nn.ReLU: ops.Relu, nn.Flatten: ops.Flatten}[type(module)](x)


def test_small_resnet():
    torch.manual_seed(0)
    nn = torch.nn
    stem = [*conv_norm(3, 8, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    blocks = [Residual(8, 8, 1), Residual(8, 16, 2), Residual(16, 16, 1), Residual(16, 32, 2)]
    network = nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10)).double().eval()
    images = Draw("images").tensor([2, 3, 45, 38])
    check(lambda x: translate(network, x), [Formatted(images, "NCHW")], n(network(t(images)), "f4"), slack=1e-5)


def test_transformer_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "transformer.py"))
    example["main"]()
    printed = capsys.readouterr().out

    rng = np.random.default_rng(0)
    weights, tokens = example["random_weights"](rng), example["random_tokens"](rng)
    sizes = [example[name] for name in ("WIDTH", "HEADS", "HIDDEN")]
    gelu = torch.nn.GELU("tanh")
    block = torch.nn.TransformerEncoderLayer(*sizes, 0.0, lambda x: gelu(x), batch_first=True, norm_first=True).double()
    names = {"qkv": "self_attn.in_proj_", "out": "self_attn.out_proj.", "up": "linear1.", "down": "linear2."}
    names |= {"norm1": "norm1.", "norm2": "norm2."}
    block.load_state_dict(
        {names[name] + part: t(array) for name in weights for part, array in weights[name]._asdict().items()}
    )
    mask = torch.nn.Transformer.generate_square_subsequent_mask(tokens.shape[1], dtype=torch.float64)
    expected = n(block(t(tokens), mask), "f4")

    assert_close(Session(device="cpu").run(Graph.load("transformer.air"), [tokens]), [expected], slack=1e-5)
    numbers = printed.rpartition("[")[2].partition("]")[0].split()
    np.testing.assert_allclose(list(map(float, numbers)), expected[0, -1, : len(numbers)], atol=1e-4)
    assert len(numbers) == 6


def test_layout_does_not_survive_a_transpose():
    def to_channels_last_and_pool(x):
        return ops.MaxPool(ops.Transpose(x, [0, 2, 3, 1]), ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")

    x = Draw("layout").tensor([1, 3, 4, 4])
    assert_close(
        run(to_channels_last_and_pool, Formatted(x, "NCHW")), [laid_out(n(F.max_pool2d(t(x), 2), "f4"), "NHWC")]
    )
