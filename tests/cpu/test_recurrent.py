from functools import partial

import numpy as np
import pytest

from esgen import ops
from support.cpu import Draw, Fixed, check_rounded, graph_of
from support.oracles import sigmoid

X = Draw("x").tensor([3, 4, 5])


def lstm_step(w, r, h, c):
    """`w` and `r` are the linear steps of the input and of the state, in ONNX's order of gates."""
    entry, output, forget, cell = np.hsplit(w + r, 4)
    c = sigmoid(forget) * c + sigmoid(entry) * np.tanh(cell)
    return sigmoid(output) * np.tanh(c), c


def gru_step(w, r, h, c):
    update, reset, _ = np.hsplit(sigmoid(w + r), 3)
    return update * h + (1 - update) * np.tanh(np.hsplit(w, 3)[2] + reset * np.hsplit(r, 3)[2]), c


@pytest.mark.parametrize(
    ("name", "attrs"),
    [
        ("CommonLSTM", {"hidden_size": 2}),
        ("CommonLSTM", {"hidden_size": 0}),  # As GE's ONNX parser leaves it.
        ("CommonGRU", {"hidden_size": 2, "linear_before_reset": 1}),
        ("CommonGRU", {"hidden_size": 2, "linear_before_reset": 0}),  # CANN takes it as 1.
    ],
)
def test_layers_in_both_directions(draw, name, attrs):
    step, rows = (lstm_step, 8) if name == "CommonLSTM" else (gru_step, 6)
    w, r, b = (draw.tensor(shape, low=-1, high=1) for shape in ([2, rows, 5], [2, rows, 2], [2, 2 * rows]))
    y, last = np.zeros((3, 2, 4, 2)), np.zeros((2, 2, 4, 2))
    for way, times in enumerate([range(3), range(2, -1, -1)]):
        h = c = np.zeros((4, 2))
        for time in times:
            h, c = step(X[time] @ w[way].T + b[way, :rows], h @ r[way].T + b[way, rows:], h, c)
            y[time, way], last[:, way] = h, (h, c)
    expected = [y, *last] if name == "CommonLSTM" else [y, last[0]]
    check_rounded(name, [X, *map(Fixed, (w, r, b))], expected, direction="bidirectional", slack=1e-5, **attrs)


@pytest.mark.parametrize("stated", [0, 1])
def test_a_gru_that_states_another_order_gets_a_warning(stated):
    weights = np.ones((1, 6, 5), "f4"), np.ones((1, 6, 2), "f4")
    graph, _ = graph_of(partial(ops.CommonGRU, hidden_size=2, linear_before_reset=stated), X, *weights)
    assert ("linear_before_reset is 0" in str(graph.check())) == (stated == 0)
