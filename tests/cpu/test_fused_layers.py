"""Gated activations, rotary embeddings and fused norms, against PyTorch and its gradients."""

import numpy as np
import pytest

from esgen import GraphBuilder, Session, ops
from support.cpu import BF16, Draw, check

torch = pytest.importorskip("torch")
F = torch.nn.functional

DTYPES = [np.dtype("f4"), np.dtype("f2"), BF16]


def exactly(function, *arrays, gradient=None):
    """The results of `function` in float64, then the gradients of the first if one is given."""
    tensors = [torch.from_numpy(array.astype("f8")).requires_grad_() for array in arrays]
    results = function(*tensors)
    results = list(results) if isinstance(results, tuple | list) else [results]
    if gradient is not None:
        results += torch.autograd.grad(results[0], tensors, torch.from_numpy(gradient.astype("f8")))
    return [result.detach().numpy() for result in results]


def agrees(operator, arguments, expected, dtypes, **attrs):
    dtypes = dtypes if isinstance(dtypes, list) else [dtypes] * len(expected)
    check(
        operator, arguments, [x.astype(dtype) for x, dtype in zip(expected, dtypes, strict=True)], slack=1e-5, **attrs
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("dim", [0, -1])
def test_swi_glu_and_glu(dtype, dim):
    x = Draw(dim).tensor([4, 6], dtype)
    dy = Draw("dy").tensor(np.split(x, 2, dim)[0].shape, dtype)
    for name, function in [
        ("SwiGlu", lambda x: F.silu(x.chunk(2, dim)[0]) * x.chunk(2, dim)[1]),
        ("GLU", lambda x: F.glu(x, dim)),
    ]:
        y, dx = exactly(function, x, gradient=dy)
        agrees(name, [x], [y], dtype, dim=dim)
        agrees(f"{name}Grad", [dy, x], [dx], dtype, dim=dim)


@pytest.mark.parametrize("approximate", [0, 1])
@pytest.mark.parametrize("left", [False, True])
def test_ge_glu(approximate, left):
    def ge_glu(x):
        gelu = F.gelu(x.chunk(2, -1)[not left], approximate=["none", "tanh"][approximate])
        return x.chunk(2, -1)[left] * gelu, gelu

    x, dy = Draw("x").tensor([3, 8]), Draw("dy").tensor([3, 4])
    y, gelu, dx = exactly(ge_glu, x, gradient=dy)
    agrees("GeGluV2", [x], [y, gelu], "f4", approximate=approximate, activate_left=left)
    agrees("GeGluGradV2", [dy, x, gelu.astype("f4")], [dx], "f4", approximate=approximate, activate_left=left)


def turned(x, cos, sin, neighbours=False):
    if neighbours:
        return x * cos + torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2) * sin
    return x * cos + torch.cat([-x.chunk(2, -1)[1], x.chunk(2, -1)[0]], -1) * sin


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("mode", [0, 1])
def test_rotary(dtype, mode):
    (x, dy), (cos, sin) = Draw(mode).tensor([2, 2, 3, 2, 8], dtype), Draw("angles").tensor([2, 1, 3, 1, 8], dtype)
    y, *gradients = exactly(lambda *operands: turned(*operands, mode), x, cos, sin, gradient=dy)
    agrees("RotaryPositionEmbedding", [x, cos, sin], [y], dtype, mode=mode)
    agrees("RotaryPositionEmbeddingGrad", [dy, cos, sin, x], gradients, dtype, mode=mode)
    if mode == 0:
        agrees("RotaryMul", [x, cos, sin], [y], dtype)
        agrees("RotaryMulGrad", [x, cos, sin, dy], gradients, dtype)
        cos, sin = cos.repeat(2, 0), sin.repeat(2, 0)
        agrees("ApplyRotaryPosEmb", [x, dy, cos, sin], [y, *exactly(turned, dy, cos, sin)], dtype)


@pytest.mark.parametrize("neox", [True, False])
@pytest.mark.parametrize("sections", [[0, 0, 0], [1, 2, 1]])
def test_rope_from_a_cache_is_a_complex_product(neox, sections):
    draw = Draw(neox)
    angles, query, key = draw.tensor([9, 4], "f8"), draw.tensor([5, 3 * 10]), draw.tensor([5, 10])
    positions = draw.tensor([3, 5] if any(sections) else [5], "i8", 0, 8)
    chosen = angles[positions[[0, 1, 1, 2]].T, range(4)] if any(sections) else angles[positions]
    first, second = (slice(0, 4), slice(4, 8)) if neox else (slice(0, 8, 2), slice(1, 8, 2))
    expected = [query.copy(), key.copy()]
    for x in (each.reshape(5, -1, 10) for each in expected):
        product = (x[..., first] + 1j * x[..., second]) * np.exp(1j * chosen[:, None])
        x[..., first], x[..., second] = product.real, product.imag
    cache = np.hstack([np.cos(angles), np.sin(angles)]).astype("f4")
    attrs = {"numQHeads": 3, "numKHeads": 1, "headSize": 10, "mropeSection": sections, "isNeoxStyle": neox}
    agrees("RopeWithSinCosCache", [positions, query, key, cache], expected, "f4", **attrs)


def layer_norm(x, gamma, beta):
    return torch.native_layer_norm(x, gamma.shape, gamma, beta, 0.01)


def rms_norm(x, gamma):
    return F.rms_norm(x, gamma.shape, gamma, 0.01), (x.square().mean(-1, keepdim=True) + 0.01).rsqrt()


@pytest.mark.parametrize("dtype", DTYPES)
def test_fused_norms(dtype):
    (x1, x2), (gamma, beta, bias) = Draw("x").tensor([2, 2, 3, 8], dtype), Draw("parameters").tensor([3, 8], dtype)
    operands = [x1, x2, gamma, beta, bias]
    expected = exactly(lambda a, b, g, t, c: [*layer_norm(a + b + c, g, t), a + b + c], *operands)
    for name in ("AddLayerNorm", "InplaceAddLayerNorm"):
        agrees(name, operands, expected, [dtype, "f4", "f4", dtype], epsilon=0.01, additional_output=True)
    y, mean, rstd = exactly(lambda a, b, g, t: layer_norm(a * 0.5 + b, g, t), *operands[:4])
    agrees("DeepNorm", [x1, x2, beta, gamma], [mean, rstd, y], ["f4", "f4", dtype], alpha=0.5, epsilon=0.01)

    expected = exactly(lambda a, b, g: [*rms_norm(a + b, g), a + b], x1, x2, gamma)
    agrees("InplaceAddRmsNorm", [x1, x2, gamma], expected, [dtype, "f4", dtype], epsilon=0.01)
    scales, zeros = Draw("scales").tensor([8], dtype, 0.02, 0.1), Draw("zeros").tensor([8], dtype)
    results = [np.rint(expected[0] / scales.astype("f8") + zero).clip(-128, 127) for zero in (zeros.astype("f8"), 0)]
    arguments = [x1, x2, gamma, scales, scales, zeros]
    agrees("AddRmsNormQuant", arguments, [*results, expected[2]], ["i1", "i1", dtype], epsilon=0.01)

    agrees(
        "GemmaRmsNorm", [x1, gamma], exactly(lambda x, g: rms_norm(x, g + 1), x1, gamma), [dtype, "f4"], epsilon=0.01
    )
    _, rstd, *gradients = exactly(rms_norm, x1, gamma, gradient=x2)
    agrees("RmsNormGrad", [x2, x1, rstd.astype("f4"), gamma], gradients, [dtype, "f4"])


@pytest.mark.parametrize("dtype", DTYPES)
def test_group_norms(dtype):
    x, (gamma, beta) = Draw("x").tensor([2, 6, 3, 2], dtype), Draw("parameters").tensor([2, 6], dtype)
    y, *statistics = exactly(lambda *operands: torch.native_group_norm(*operands, 2, 6, 6, 3, 0.01), x, gamma, beta)
    common = {"dtypes": dtype, "num_groups": 3, "eps": 0.01}
    agrees("GroupNormSilu", [x, gamma, beta], [y / (1 + np.exp(-y)), *statistics], **common)
    agrees("GroupNormSilu", [x, gamma, beta], [y, *statistics], activate_silu=False, **common)
    agrees("GroupNormSwish", [x, gamma, beta], [y / (1 + np.exp(-2 * y)), *statistics], swish_scale=2.0, **common)


def test_both_variables_of_an_operator_are_updated():
    builder = GraphBuilder("both")
    x1, x2 = (ops.Assign(builder.create_variable(0, name), np.float32([[3, 3]])) for name in ("x1", "x2"))
    session = Session(device="cpu")
    session.run(builder.build_and_reset([ops.InplaceAddRmsNorm(x1, x2, np.float32([1, 2]), epsilon=0.0).rstd]))
    builder = GraphBuilder("read")
    held = session.run(builder.build_and_reset([builder.create_variable(0, name) for name in ("x1", "x2")]))
    assert [each.tolist() for each in held] == [[[1, 2]], [[6, 6]]]
