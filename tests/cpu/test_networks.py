"""Whole networks, against PyTorch in float64."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from esgen import DataType, Graph, Session, ops
from support.cpu import Draw, Formatted, assert_close, check, exact

torch = pytest.importorskip("torch")
F = torch.nn.functional


def t(array):
    return torch.from_numpy(exact(array).copy())


def n(tensor, dtype):
    return tensor.detach().numpy().astype(dtype)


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
