from functools import partial

import numpy as np
import pytest

from esgen import ops
from esgen.onnx import NodeError
from support.cpu import Draw, check_rounded, exact, run
from support.oracles import gradient, log_softmax, softmax

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
FACTOR = np.float32([0.75])


SCORES, SHARES = X[0], softmax(Y[0])
LABELS, WEIGHTS = np.int64([4, 0, 2, 1]), abs(Y[1, 0])
PICKED, LOGS = SCORES[range(4), LABELS], log_softmax(exact(SCORES))
KEPT = WEIGHTS[LABELS] * (LABELS != 2)

FORMULAS = [
    ("MseLoss", [X, Y], {"reduction": "none"}, np.square(X - Y)),
    ("MseLoss", [X, Y], {"reduction": "sum"}, np.square(X - Y).sum()),
    ("MseLoss", [X, Y], {"reduction": "mean"}, np.square(X - Y).mean()),
    ("MseLossGrad", [X, Y, FACTOR], {}, gradient(lambda x: np.square(x - Y).mean(), X, FACTOR)),
    ("MseLossGrad", [X, Y, FACTOR], {"reduction": "sum"}, 1.5 * (X - Y)),
    ("NLLLoss", [SCORES, LABELS, WEIGHTS], {"ignore_index": 2}, [-PICKED @ KEPT / KEPT.sum(), KEPT.sum()]),
    ("NLLLoss", [SCORES[0], np.array(3)], {"reduction": "none"}, [-SCORES[0, 3], 1]),
    ("SoftmaxCrossEntropyLoss", [SCORES, LABELS], {"reduction": "none"}, [-LOGS[range(4), LABELS], LOGS]),
    ("SoftmaxCrossEntropyLoss", [SCORES, LABELS], {"ignore_index": -100}, [-LOGS[range(4), LABELS].mean(), LOGS]),
    ("SoftmaxCrossEntropyWithLogits", [SCORES, SHARES], {}, [-(LOGS * SHARES).sum(1), np.exp(LOGS) - SHARES]),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), FORMULAS)
def test_formulas(operator, arguments, attrs, expected):
    check_rounded(operator, arguments, expected, slack=3e-5, **attrs)


def test_a_label_that_cann_may_or_may_not_ignore_is_refused():
    with pytest.raises(NodeError, match="a label that equals ignore_index is not covered"):
        run(partial(ops.SoftmaxCrossEntropyLoss, ignore_index=2), SCORES, LABELS)
