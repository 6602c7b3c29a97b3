"""Graphs to which GE gives another meaning than one would think. The CPU follows GE, and `check` tells."""

import numpy as np
import pytest

from esgen import DataType, Format, GraphBuilder, GraphError, Session, ops, passes
from esgen.onnx import NodeError
from support.passes import graph_of

X = np.arange(9, dtype=np.float32).reshape(3, 3)
ONES = np.ones((3, 3), np.float32)


def variable(beside):
    return beside.get_owner_builder().create_variable(0, "v").set_shape([3, 3])


def inner(name, body):
    return graph_of(body, name, None)


def loop(start, body):
    condition, step = (
        inner("cond", lambda i, a: i < np.int32(3)),
        inner("body", lambda i, a: [i + np.int32(1), body(a)]),
    )
    return ops.While([start.get_owner_builder().create_scalar_int32(0), start], 2, condition, step)[1]


def choice(condition, x):
    return ops.If(condition, [x], 1, inner("then", lambda x: ops.Abs(x)), inner("else", lambda x: ops.Neg(x)))


def first_row(x, value):
    return ops.ScatterUpdate(x, [0], np.full((1, 3), value, np.float32))


def chained_updates(x):
    first = first_row(old := ops.Neg(x), 5)
    return (second := first_row(first, 7)) - old + (second - first)


def kept_update(x):
    update = ops.AssignAdd(variable(x), x)
    x.get_owner_builder().add_control_dependency(result := ops.Neg(x), [update])
    return result


def branch_that_updates(x):
    branches = inner("then", lambda v, x: ops.AssignAdd(v, x)), inner("else", lambda v, x: v + x)
    return ops.If(ops.ReduceSum(x, [0, 1]) > 0, [variable(x), x], 1, *branches)


@pytest.mark.parametrize(
    ("body", "result", "held", "warning"),
    [
        (lambda x: [ops.AssignAdd(variable(x), x), ops.Neg(x)][1], -ONES, X, "drops this update"),
        (kept_update, -ONES, X + 1, None),
        (lambda x: loop(variable(x), lambda a: a * 2.0), X, X, "does not carry the variable 'v'"),
        (lambda x: loop(ops.Identity(variable(x)), lambda a: a * 2.0), X * 8, X, None),
        (lambda x: loop(variable(x), lambda a: ops.AssignAdd(a, ONES)), X + 3, X + 3, None),
        (lambda x: loop(variable(x), lambda a: ops.AssignAdd(a.set_name("v"), ONES)), X + 3, X + 3, None),
        (branch_that_updates, X + 1, X + 1, None),
        (lambda x: first_row(old := ops.Neg(x), 5) - old, 0 * X, X, "reads the new value"),
        (lambda x: first_row(ops.TensorMove(x), 5) - x, np.outer([4, 0, 0], [1, 1, 1]), X, None),
        (chained_updates, np.outer([2, 0, 0], [1, 1, 1]), X, "reads the new value"),
        (lambda x: choice(np.float32(0.5), x), -ONES, X, "0.5 is false"),
        (lambda x: choice(np.int64(2**32), x), -ONES, X, "4294967296 is false"),
        (lambda x: choice(ops.ReduceSum(x, [0, 1]) / 10.0, x), -ONES, X, "0.5 is false"),
        (lambda x: choice(np.float32(-1.5), x), ONES, X, None),
    ],
)
def test_the_cpu_does_what_ge_does(body, result, held, warning):
    graph = graph_of(body)
    messages = [problem.message for problem in graph.check()]
    assert bool(messages) == bool(warning)
    assert all(warning in message for message in messages)
    for each in (graph, passes.prepare(graph.copy(), "AfterInferShape")):
        with Session(device="cpu") as session:
            session.run(graph_of(lambda x: ops.Assign(variable(x), x)), [X])
            np.testing.assert_array_equal(session.run(each, [ONES])[0], result)
            np.testing.assert_array_equal(session.run(graph_of(lambda x: ops.Identity(variable(x))), [X])[0], held)


def test_a_constant_cannot_be_overwritten():
    graph = graph_of(lambda x: ops.ScatterUpdate(X, [0, 1, 2], x))
    assert [(problem.node.type, problem.severity) for problem in graph.check()] == [("ScatterUpdate", "error")]
    with pytest.raises(NodeError, match="refuses to overwrite a constant"):
        Session(device="cpu").run(graph, [X])


@pytest.mark.parametrize("data_type", [DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_UINT32])
def test_conditions_of_some_types_are_refused(data_type):
    builder = GraphBuilder("g")
    condition, x = builder.create_input(0, shape=[], data_type=data_type), builder.create_input(1)
    with pytest.raises(GraphError, match="no scalar condition of type"):
        choice(condition, x)
    with pytest.raises(GraphError, match="no scalar condition of type"):
        ops.While([condition], 1, inner("cond", lambda c: c), inner("body", lambda c: c))


def test_branches_of_two_types_are_refused():
    branches = inner("then", lambda x: x), inner("else", lambda x: ops.Cast(x, dst_type=DataType.DT_INT32))
    with pytest.raises(GraphError, match="one branch gives float32 where another gives int32"):
        graph_of(lambda x: ops.If(x, [x], 1, *branches))


def test_a_variable_with_no_shape():
    [problem] = graph_of(lambda x: ops.Assign(x.get_owner_builder().create_variable(0, "v"), x)).check()
    assert (problem.node.name, problem.severity) == ("v", "warning")
    assert "for a scalar" in problem.message


def test_an_input_in_blocks_needs_an_origin_format():
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([builder.create_input(0, shape=[2, 2, 16, 16], format=Format.FORMAT_FRACTAL_NZ)])
    [problem] = graph.check()
    assert "origin format is FRACTAL_NZ" in problem.message
    desc = problem.node.get_output_desc(0).set_origin_format(Format.FORMAT_ND).set_origin_shape([32, 32])
    problem.node.update_output_desc(0, desc)
    assert graph.check() == []
