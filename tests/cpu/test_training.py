"""Activations, their gradients, losses, norms and recurrent layers, against PyTorch."""

import numpy as np
import pytest

from esgen import DataType
from support.cpu import BF16, Draw, Fixed, check, check_in_session
from support.pytorch import F, gradient, n, t, torch

EDGES = np.float32([np.nan, np.inf, -np.inf, 0, 1, -1, 1e-9, -1e-5, 0.5, 25, -25, 80])

# The attributes, and PyTorch's function.
FUNCTIONS = {
    **{name: ({}, getattr(torch, name.lower())) for name in ("Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh")},
    **{name: ({}, getattr(torch, name.lower())) for name in ("Asinh", "Acosh", "Atanh")},
    **{name: ({}, getattr(torch, name.lower())) for name in ("Expm1", "Log1p", "Erfinv", "Trunc", "IsInf")},
    **{name: ({}, getattr(F, name.lower())) for name in ("Selu", "Mish", "LogSigmoid", "Softsign")},
    "Rint": ({}, torch.round),
    "Inv": ({}, torch.reciprocal),
    "Celu": ({"alpha1": 2.0, "alpha2": 2.0}, lambda x: F.celu(x, 2)),
    "FastGelu": ({}, lambda x: x * torch.sigmoid(1.702 * x)),
    "SoftplusV2": ({"beta": 2.0, "threshold": 5.0}, lambda x: F.softplus(x, 2, 5)),
    "HardShrink": ({}, F.hardshrink),
    "SoftShrink": ({"lambd": 1.0}, lambda x: F.softshrink(x, 1)),
    "Shrink": ({"lambd": 1.0, "bias": 0.25}, lambda x: torch.where(x.abs() <= 1, 0, x - x.sign() / 4)),
    "Threshold": ({"threshold": 0.5}, lambda x: (x > 0.5).double()),
    "Power": ({"power": 3.0, "scale": 2.0, "shift": 1.0}, lambda x: (2 * x + 1) ** 3),
    "NanToNum": ({"nan": 1.0, "posinf": 2.0, "neginf": 3.0}, lambda x: x.nan_to_num(1, 2, 3)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    attrs, function = FUNCTIONS[name]
    for x in (EDGES, Draw(name).tensor([40], BF16, -2, 2)):
        y = function(t(x))
        compare = check_in_session if name == "Erfinv" else check
        compare(name, [x], n(y, bool if y.dtype == torch.bool else x.dtype), slack=1e-30, **attrs)


X, Y, Z = (Draw(name).tensor([3, 4, 5], low=-7, high=7) for name in "xyz")
ONE = np.float32([0.75])


def backward(function, *, from_result=False, upstream_first=True):
    """The operands of a gradient operator, and its result."""
    given = n(function(t(X)), "f4") if from_result else X
    return [Y, given] if upstream_first else [given, Y], gradient(function, X, Y)


GRADIENTS = {
    "ReluGrad": ({}, backward(F.relu)),
    "Relu6Grad": ({}, backward(F.relu6)),
    "LeakyReluGrad": ({"negative_slope": 0.25}, backward(lambda x: F.leaky_relu(x, 0.25))),
    "ThresholdGradV2D": ({"threshold": 1.0}, backward(lambda x: F.threshold(x, 1, 0))),
    "HardtanhGrad": ({"max_val": 3.0}, backward(lambda x: F.hardtanh(x, -1, 3), upstream_first=False)),
    "EluGrad": ({}, backward(F.elu, from_result=True)),
    "SigmoidGrad": ({}, backward(torch.sigmoid, from_result=True, upstream_first=False)),
    "TanhGrad": ({}, backward(torch.tanh, from_result=True, upstream_first=False)),
    "SqrtGrad": ({}, backward(torch.sqrt, from_result=True, upstream_first=False)),
    "LogSigmoidGrad": ({}, backward(F.logsigmoid)),
    "GeluGrad": ({}, ([Y, X, X], gradient(lambda x: F.gelu(x, approximate="tanh"), X, Y))),
    "FastGeluGrad": ({}, backward(FUNCTIONS["FastGelu"][1])),
    "SoftmaxGrad": ({"axes": [1]}, backward(lambda x: x.softmax(1), from_result=True, upstream_first=False)),
    "LogSoftmaxGrad": ({}, backward(lambda x: x.log_softmax(-1), from_result=True)),
    "BiasAddGrad": ({"data_format": "NCHW"}, ([Y], t(Y).sum((0, 2)))),
    "MseLossGrad": ({}, ([X, Y, ONE], gradient(lambda x: F.mse_loss(x, t(Y)), X, ONE.reshape(())))),
}
SCORES, SHARES = X[0], n(t(Y[0]).softmax(1), "f4")
LABELS, WEIGHTS = np.int64([4, 0, 2, 1]), abs(Z[0, 0])
GAMMA, BETA = Y[0, :, 0], Z[0, :, 0]
GROUPS = t(X).reshape(3, 2, 10)

CASES = [
    *((name, operands, attrs, expected) for name, (attrs, (operands, expected)) in GRADIENTS.items()),
    ("Axpy", [X, Y[0]], {"alpha": 0.5}, t(X) + t(Y[0]) / 2),
    ("AxpyV2", [X, Y.astype("f2"), np.int32([3])], {}, t(X) + 3 * t(Y.astype("f2"))),
    ("Addcmul", [X, Y, Z[0], ONE], {}, t(X).addcmul(t(Y), t(Z[0]), value=0.75)),
    ("Addcdiv", [X, Y, Z[0], ONE], {}, t(X).addcdiv(t(Y), t(Z[0]), value=0.75)),
    ("Lerp", [X, Y, Z / 7], {}, t(X).lerp(t(Y), t(Z / 7))),
    ("ClipByValueV2", [X, Y, Z], {}, t(X).clamp(t(Y), t(Z))),
    ("ThresholdV2", [X, ONE, -ONE], {}, F.threshold(t(X), 0.75, -0.75)),
    ("HardMax", [X], {"axis": 1}, F.one_hot(t(X).argmax(1), 4).transpose(1, 2)),
    *(
        ("MseLoss", [X, Y], {"reduction": how}, F.mse_loss(t(X), t(Y), reduction=how))
        for how in ("none", "sum", "mean")
    ),
    (
        "NLLLoss",
        [SCORES, LABELS, WEIGHTS],
        {"ignore_index": 2},
        [F.nll_loss(t(SCORES), t(LABELS), t(WEIGHTS), ignore_index=2), t(WEIGHTS)[[4, 0, 1]].sum()],
    ),
    (
        "SoftmaxCrossEntropyLoss",
        [SCORES, LABELS],
        {"reduction": "none"},
        [F.cross_entropy(t(SCORES), t(LABELS), reduction="none"), t(SCORES).log_softmax(1)],
    ),
    (
        "SoftmaxCrossEntropyWithLogits",
        [SCORES, SHARES],
        {},
        [F.cross_entropy(t(SCORES), t(SHARES), reduction="none"), t(SCORES).softmax(1) - t(SHARES)],
    ),
    (
        "InstanceNorm",
        [X, GAMMA, BETA],
        {"data_format": "ND"},
        [F.instance_norm(t(X), weight=t(GAMMA), bias=t(BETA), eps=1e-6), *torch.var_mean(t(X), 2, False, True)[::-1]],
    ),
    (
        "GroupNorm",
        [X, GAMMA, BETA],
        {"num_groups": 2},
        [F.group_norm(t(X), 2, t(GAMMA), t(BETA), 1e-4), *torch.var_mean(GROUPS, 2, False)[::-1]],
    ),
    ("GroupNormRelu", [X, GAMMA, BETA], {"num_groups": 2}, F.group_norm(t(X), 2, t(GAMMA), t(BETA)).relu()),
    *(
        ("LpNormV2", [X], {"p": p, "axes": [0, -1]}, torch.linalg.vector_norm(t(X), p, (0, 2)))
        for p in (0.0, 1.0, 2.0, -1.5, np.inf, -np.inf)
    ),
    ("ReduceLogSumExp", [X * 50, [1]], {"keep_dims": True}, t(X * 50).logsumexp(1, True)),
    ("ReduceLogSum", [abs(X), [0, 2]], {}, t(abs(X)).sum((0, 2)).log()),
    ("ReduceSumD", [X], {"axes": []}, t(X).sum()),
    ("ReduceProdD", [X], {"axes": [1]}, t(X).prod(1)),
    ("ReduceMeanWithCast", [X.astype("i4"), [1]], {"dtype": DataType.DT_FLOAT}, t(X).trunc().mean(1)),
    ("SquareSumV1", [X], {"axis": [1]}, t(X).square().sum(1)),
    ("L2Loss", [X], {}, t(X).square().sum() / 2),
    (
        "GEMM",
        [X[0], Y[0], Z[0, :, :4], ONE, -ONE],
        {"transpose_b": True},
        t(Z[0, :, :4]).addmm(t(X[0]), t(Y[0]).T, beta=-0.75, alpha=0.75),
    ),
    (
        "FullyConnection",
        [X, Y[:2], BETA[:2]],
        {"num_output": 2},
        F.linear(t(X).flatten(1), t(Y[:2]).flatten(1), t(BETA[:2])),
    ),
    ("FullyConnection", [X, Y[0].T], {"num_output": 4, "axis": 2, "transpose": True}, F.linear(t(X), t(Y[0]))),
    *(
        ("Einsum", [[X, Y]], {"equation": equation, "N": 2}, torch.einsum(equation, t(X), t(Y)))
        for equation in ("bik,bjk->bji", "...ik,...jk")
    ),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_against_pytorch(operator, arguments, attrs, expected):
    results = expected if isinstance(expected, list) else [expected]
    check(operator, arguments, [n(result, "f4") for result in results], slack=3e-5, **attrs)


@pytest.mark.parametrize(("kind", "gates"), [("LSTM", [0, 3, 1, 2]), ("GRU", [1, 0, 2])])
def test_recurrent_layers(kind, gates):
    """`gates` is ONNX's order of PyTorch's."""
    layer = getattr(torch.nn, kind)(5, 2, bidirectional=True)

    def both_ways(name):
        arrays = [n(getattr(layer, f"{name}_l0{suffix}"), "f4") for suffix in ("", "_reverse")]
        return np.stack([np.concatenate([array[2 * gate : 2 * gate + 2] for gate in gates]) for array in arrays])

    y, last = layer(torch.from_numpy(X))
    expected = [y.reshape(3, 4, 2, 2).transpose(1, 2), *(last if kind == "LSTM" else [last])]
    weights = [both_ways("weight_ih"), both_ways("weight_hh"), np.hstack([both_ways("bias_ih"), both_ways("bias_hh")])]
    attrs = {"hidden_size": 2, "direction": "bidirectional"} | ({"linear_before_reset": 1} if kind == "GRU" else {})
    check(f"Common{kind}", [X, *map(Fixed, weights)], [n(each, "f4") for each in expected], slack=1e-5, **attrs)


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_is_stable_and_puts_nan_above_infinity(descending):
    x = np.float32([[2, np.nan, np.inf, 2, -np.inf, 0, np.nan, 2]])
    values, indices = t(x).sort(stable=True, descending=descending)
    check("Sort", [x], [n(values, "f4"), n(indices, "i4")], descending=descending)
    check("TopK", [x, 3], [n(values[:, :3], "f4"), n(indices[:, :3], "i4")], largest=descending)
    values, indices = t(X).max(1) if descending else t(X).min(1)
    check("ArgMaxWithValue" if descending else "ArgMinWithValue", [X], [n(indices, "i4"), n(values, "f4")], dimension=1)
