from functools import partial

import numpy as np
import pytest

from esgen import GraphBuilder, Session, ops
from support.cpu import FLOATS, NO_DOUBLE, Draw, check, check_rounded, exact, formatted, ints, outputs
from support.oracles import group_norm, laid_out, normalized, rms_norm

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])


@pytest.mark.parametrize("dtype", NO_DOUBLE, ids=str)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_batch_norms(draw, dtype, layout):
    x, epsilon = draw.tensor([2, 3, draw.int(1, 5), draw.int(2, 5)], dtype), draw.choice(2**-10, 0.25)
    scale, offset, mean, variance = parameters = list(draw.tensor([4, 3], "f4", 0.5, 2))
    image, attrs = formatted(x, layout), {"epsilon": epsilon, "slack": 1e-5}

    def result(mean, variance):
        last = (laid_out(exact(x), "NHWC") - mean) / np.sqrt(variance + epsilon) * scale + offset
        return laid_out(last.transpose(0, 3, 1, 2), layout).astype(dtype)

    y, batch_norm = result(mean, variance), partial(outputs("BatchNorm", 0, 1, 2), data_format=layout)
    check("BNInfer", [image, *parameters], y, **attrs)
    check(batch_norm, [image, *parameters], [y, mean, variance], is_training=False, **attrs)
    check(outputs("BatchNormV3", 0), [image, *parameters], y, is_training=False, **attrs)

    new_mean, biased, unbiased = exact(x).mean((0, 2, 3)), *(exact(x).var((0, 2, 3), ddof=less) for less in (0, 1))
    y = result(new_mean, biased)
    check(batch_norm, [image, scale, offset], [y, *np.float32([new_mean, unbiased])], **attrs)
    statistics = [0.75 * mean + new_mean / 4, 0.75 * variance + unbiased / 4, new_mean, (biased + epsilon) ** -0.5]
    check("BatchNormV3", [image, *parameters], [y, *np.float32(statistics)], momentum=0.25, **attrs)


@pytest.mark.parametrize("dtype", NO_DOUBLE * 2 + FLOATS[3:], ids=str)
def test_layer_norms(draw, dtype):
    shape, epsilon = [*draw.shape(0, 3), draw.int(2, 9)], draw.choice(2**-12, 0.25)
    x, other, start = draw.tensor(shape, dtype), draw.tensor(shape, dtype), draw.axis(len(shape))
    tail, axes = shape[start:], tuple(range(len(shape))[start:])
    gamma, beta = draw.tensor(tail, dtype), draw.tensor(tail, dtype)
    attrs, starts = {"epsilon": epsilon, "slack": 2e-5}, {"begin_norm_axis": start, "begin_params_axis": start}

    plain, mean, variance = normalized(exact(x), axes, epsilon)
    y, rstd = plain * exact(gamma) + exact(beta), (variance + epsilon) ** -0.5
    check_rounded("LayerNorm", [x, gamma, beta], [y, mean, variance], dtype, **starts, **attrs)
    if dtype in NO_DOUBLE:
        wide = [each.astype("f4") for each in (gamma, beta)]
        check_rounded("LayerNorm", [x, *wide], [y, mean, variance], [dtype, "f4", "f4"], **starts, **attrs)
    check_rounded("LayerNormV4", [x, ints(tail), gamma, beta], [y, mean, rstd], [dtype, "f4", "f4"], **attrs)
    check_rounded("LayerNormV4", [x, ints(tail)], [plain, mean, rstd], [dtype, "f4", "f4"], **attrs)

    check_rounded("RmsNorm", [x, gamma], [*rms_norm(exact(x), exact(gamma), epsilon)], [dtype, "f4"], **attrs)
    check_rounded("GemmaRmsNorm", [x, gamma], [*rms_norm(exact(x), exact(gamma) + 1, epsilon)], [dtype, "f4"], **attrs)
    total = exact(x) + exact(other)
    for name in ("AddRmsNorm", "InplaceAddRmsNorm"):
        expected = [*rms_norm(total, exact(gamma), epsilon), total]
        check_rounded(name, [x, other, gamma], expected, [dtype, "f4", dtype], **attrs)


GAMMA, BETA, IMAGE = Y[0, :, 0], Y[1, :, 0], X.reshape(2, 5, 3, 2)
BY_CHANNEL, BY_GROUP = (group_norm(exact(X), GAMMA, BETA, groups, 0.25) for groups in (4, 2))
GROUPS = {"num_groups": 2, "eps": 0.25}
LOCAL = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}
NEIGHBOURS = np.stack([np.square(IMAGE[:, max(at - 1, 0) : at + 2]).sum(1) for at in range(5)], 1)

FORMULAS = [
    (
        "InstanceNorm",
        [X, GAMMA, BETA],
        {"data_format": "ND", "epsilon": 0.25},
        [BY_CHANNEL[0], *(each[..., None] for each in BY_CHANNEL[1:])],
    ),
    ("GroupNorm", [X, GAMMA, BETA], GROUPS, [*BY_GROUP]),
    ("GroupNormV2", [X, GAMMA, BETA], GROUPS, [BY_GROUP[0], BY_GROUP[1].ravel(), (BY_GROUP[2].ravel() + 0.25) ** -0.5]),
    ("GroupNormRelu", [X, GAMMA, BETA], GROUPS, np.maximum(BY_GROUP[0], 0)),
    ("MVNV2", [X], {"axes": [0, -1], "eps": 0.5}, (X - X.mean((0, 2))[:, None]) / (X.std((0, 2))[:, None] + 0.5)),
    *(
        ("LRN", [formatted(IMAGE, layout)], LOCAL, laid_out(IMAGE / (2 + NEIGHBOURS / 2) ** 0.75, layout))
        for layout in ("NCHW", "NHWC")
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=3e-5, **attrs)


def test_both_variables_of_an_operator_are_updated():
    builder = GraphBuilder("both")
    x1, x2 = (ops.Assign(builder.create_variable(0, name), np.float32([[3, 3]])) for name in ("x1", "x2"))
    session = Session(device="cpu")
    session.run(builder.build_and_reset([ops.InplaceAddRmsNorm(x1, x2, np.float32([1, 2]), epsilon=0.0).rstd]))
    builder = GraphBuilder("read")
    held = session.run(builder.build_and_reset([builder.create_variable(0, name) for name in ("x1", "x2")]))
    assert [each.tolist() for each in held] == [[[1, 2]], [[6, 6]]]
