"""Constants, assignments, and operators that pass tensors through."""

import numpy as np
import pytest

from esgen import Tensor, ops
from support.cpu import EVERY_TYPE, FLOATS, Draw, Fixed, assert_close, check, check_unary, run

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

X = Draw("x").tensor([3, 4, 5])
Y = Draw("y").tensor([3, 4, 5])
ROWS = np.int64([[2], [0]])


# Each with its formula, its types and any attributes.
UNARY = {
    "Identity": (lambda x: x, EVERY_TYPE),
    "StopGradient": (lambda x: x, FLOATS[:1]),
}


@pytest.mark.parametrize("name", UNARY)
def test_unary(name):
    check_unary(name, *UNARY[name])


CASES = [
    ("TensorMove", [X], {}, X),
    ("IdentityN", [[X, ROWS], 2], {}, [X, ROWS]),
]


@pytest.mark.parametrize(("operator", "arguments", "attrs", "expected"), CASES)
def test_results(operator, arguments, attrs, expected):
    check(operator, arguments, expected, slack=1e-6, **attrs)


def test_constants(draw, dtype):
    for array in (draw.tensor(draw.shape(smallest=0), dtype), draw.tensor([40, 40], dtype)):
        check(lambda x: x, [Fixed(array)], array)
        check(lambda x, value: ops.Const(x.get_owner_builder(), value=value), [array], array, value=Tensor(array))
        check(lambda x, value: ops.Constant(x.get_owner_builder(), value=value), [array], array, value=Tensor(array))


@pytest.mark.parametrize(("update", "expected"), [(ops.Assign, Y), (ops.AssignAdd, X + Y), (ops.AssignSub, X - Y)])
def test_assignments(update, expected):
    def build(x, y):
        builder = x.get_owner_builder()
        ops.NoOp(builder)
        return update(ops.Assign(builder.create_variable(0, "v"), x), y)

    assert_close(run(build, X, Y), [expected])
