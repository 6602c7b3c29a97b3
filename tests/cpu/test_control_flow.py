import signal

import numpy as np
import pytest

from esgen import DataType, Graph, GraphBuilder, Session, TensorHolder, control_dependency_scope, declare_operator, ops
from esgen.onnx import NodeError, to_onnx
from gen_esb.readers import read_operators
from support.cpu import Draw, assert_close, check, graph_of, run, run_onnx

X = Draw("x").tensor([2, 3])


def subgraph(name, inputs, build):
    """Its inputs declare nothing, as in most programs."""
    builder = GraphBuilder(name)
    results = build(*builder.create_inputs(inputs))
    return builder.build_and_reset([results] if isinstance(results, TensorHolder) else list(results))


def if_(cond, inputs, then, otherwise, outputs=1, name=""):
    branches = subgraph(f"then{name}", len(inputs), then), subgraph(f"else{name}", len(inputs), otherwise)
    return ops.If(cond, inputs, outputs, *branches)


def while_(inputs, cond, body, name=""):
    count = len(inputs)
    return ops.While(inputs, count, subgraph(f"cond{name}", count, cond), subgraph(f"body{name}", count, body))


def variable(beside, name="v"):
    return beside.get_owner_builder().create_variable(0, name)


@pytest.mark.parametrize(
    ("cond", "holds"),
    [
        *[(True, True), (False, False), (np.int32(-2), True), (-1.5, True), ([False], True), ([], False)],
        *[(0.25, False), (np.int64(2**32), False)],  # GE casts them to int32.
    ],
)
def test_if_tests_scalars_for_zero_and_other_tensors_for_elements(cond, holds):
    def build(cond, x):
        return if_(cond, [x], lambda x: (x + 1.0, x), lambda x: (x * 2.0, ops.Neg(x)), outputs=2)

    check(build, [np.array(cond), X], [X + 1, X] if holds else [X * 2, -X])


@pytest.mark.parametrize("cond", [True, False])
def test_branches_may_differ_in_size(cond):
    def build(cond, x):
        return ops.Shape(if_(cond, [x], lambda x: x, lambda x: ops.Tile(x, [2, 1]))[0])

    check(build, [np.array(cond), X], np.int32([2 if cond else 4, 3]))


def test_the_other_branch_does_not_run():
    def safe_divide(a, b):
        return if_(b, [a, b], lambda a, b: ops.FloorDiv(a, b), lambda a, b: a)

    check(safe_divide, [np.array(7), np.array(0)], np.array(7))


@pytest.mark.parametrize(("index", "taken"), [(0, 0), (1, 1), (2, 2), (3, 3), (4, 4), (5, 4), (-1, 4)])
def test_case_takes_the_last_branch_when_out_of_range(index, taken):
    def build(index, x):
        return ops.Case(index, [x], 1, [subgraph(f"b{k}", 1, lambda x, k=k: x + float(k)) for k in range(5)])

    check(build, [np.array(index, "i4"), X], X + taken)


def test_stateless_forms(tmp_path):
    ports = ".DYNAMIC_INPUT(input, T).DYNAMIC_OUTPUT(output, T)"
    (tmp_path / "stateless.h").write_text(
        f"REG_OP(StatelessIf).INPUT(cond, T){ports}.GRAPH(then_branch).GRAPH(else_branch)"
        ".OP_END_FACTORY_REG(StatelessIf)\n"
        f"REG_OP(StatelessWhile){ports}.GRAPH(cond).GRAPH(body).ATTR(parallel_iterations, Int, 10)"
        ".OP_END_FACTORY_REG(StatelessWhile)"
    )
    choose, repeat = (declare_operator(op).function for op in read_operators([tmp_path]).operators.values())

    def step(n):
        return choose(ops.FloorMod(n, 2), [n], 1, subgraph("odd", 1, lambda n: n + 1), subgraph("even", 1, ops.Square))

    def build(n):
        return repeat([n], 1, subgraph("cond", 1, lambda n: ops.Less(n, 100)), subgraph("body", 1, step))

    check(build, [np.array(3)], np.array(256))


def test_partitioned_call():
    check(lambda x: ops.PartitionedCall([x, x + 1.0], 1, subgraph("f", 2, lambda a, b: a / b)), [X], X / (X + 1))


@pytest.mark.parametrize(("start", "steps"), [(1, 0), (6, 8), (27, 111)])
def test_while_with_a_branch_inside(start, steps):
    def step(n, count):
        return [*if_(ops.FloorMod(n, 2), [n], lambda n: n * 3 + 1, lambda n: ops.FloorDiv(n, 2)), count + 1]

    def collatz(n, count):
        return while_([n, count], lambda n, count: ops.NotEqual(n, 1), step)

    check(collatz, [np.array(start), np.array(0)], [np.array(1), np.array(steps)])


def test_while_may_grow_a_tensor_and_index_by_its_counter():
    def append_row(i, x, rows):
        row = ops.Slice(x, ops.Pack([i, i * 0], N=2), [1, -1])
        return i - 1, x, ops.ConcatV2([rows, row], 0, N=2)

    def reverse(i, x, rows):
        return while_([i, x, rows], lambda i, x, rows: ops.GreaterEqual(i, 0), append_row)[2]

    check(reverse, [np.array(1), X, X[:0]], X[::-1])


def test_nested_loops_that_all_change_a_size():
    def grow(x, depth):
        if not depth:
            return ops.Pad(x, [[0, 1]])
        return while_([x], lambda x: ops.Less(ops.Size(x), np.int32(3)), lambda x: grow(x, depth - 1), name=depth)

    assert_close(run(lambda x: grow(x, 8), np.ones(1, "f4")), [np.float32([1, 0, 0])])


def test_nesting_has_a_limit():
    def nest(x, depth):
        return if_(x, [x], lambda x: nest(x, depth - 1), ops.Neg, name=depth) if depth else x + 1.0

    assert_close(run(lambda x: nest(x, 64), np.array(1, "f4")), [np.float32(2)])
    with pytest.raises(NodeError, match="limit of 64"):
        run(lambda x: nest(x, 65), np.array(1, "f4"))
    with pytest.raises(NodeError, match="limit of 12"):
        to_onnx(graph_of(lambda x: nest(x, 13), np.array(1, "f4"))[0])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda x: if_(x, [x], lambda x: x, ops.IsNan), r"'If_0'.*float32\[2, 3\] where another gives bool\[2, 3\]"),
        (lambda x: if_(x, [x], lambda x: x, lambda x: ops.MatMul(x, x)), r"'MatMul_0' \(MatMul\) of graph 'else'"),
        (lambda x: while_([x], ops.IsNan, ops.Neg), r"'While_0'.*always holds"),
        (lambda x: while_([x], ops.Size, ops.IsNan), r"'While_0'.*changes value 0 from float32\[2, 3\] to bool"),
        (lambda x: ops.Assign(x, x), r"'Assign_0'.*must be a variable"),
        (lambda x: x + variable(x), r"'Add_0'.*variable 'v' has no value"),
        (lambda x: ops.Assign(variable(x).set_shape([5]), x), r"'Assign_0'.*does not fit the declared float32\[5\]"),
    ],
)
def test_errors_name_the_node(build, message):
    with pytest.raises(NodeError, match=message):
        Session(device="cpu").run(*graph_of(build, X, check=False))


def test_a_failure_inside_a_loop_names_the_inner_node():
    def count_down(n):
        return while_([n], lambda n: ops.Greater(n, -5), lambda n: n - 1 + ops.FloorDiv(0, n))

    with pytest.raises(NodeError, match=r"\(FloorDiv\) of graph 'body': integer division by zero"):
        run(count_down, np.array(2))


def test_ctrl_c_stops_an_endless_loop():
    session = Session(device="cpu")
    session.add_graph(1, graph_of(lambda n: while_([n], lambda n: n, ops.Neg), np.array(0))[0])
    session.run(1, [0])
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            session.run(1, [1])
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert_close(session.run(1, [0]), [np.array(0)])


@pytest.fixture
def session():
    """It holds the variable v = X."""
    session = Session(device="cpu")
    session.run(*graph_of(lambda x: ops.Assign(variable(x), x), X))
    return session


def value_of_v(session):
    return session.run(*graph_of(variable, X))


def test_variables_last_across_runs_and_graphs_but_not_sessions(session):
    session.add_graph(1, graph_of(lambda x: ops.AssignSub(ops.AssignAdd(variable(x), x * 3.0), x), X)[0])
    session.run(1, [X])[0][:] = 0
    assert_close(session.run(1, [X]), [X * 5])
    session.remove_graph(1)
    assert_close(value_of_v(session), [X * 5])
    with pytest.raises(NodeError, match="no value"):
        value_of_v(Session(device="cpu"))


def test_a_variable_does_not_share_memory_with_the_input():
    session, x = Session(device="cpu"), X.copy()
    session.run(*graph_of(lambda x: ops.Assign(variable(x), x), x))[0][:] = 0
    x[:] = 0
    assert_close(value_of_v(session), [X])


def test_control_edges_order_reads_and_writes(session):
    def build(x):
        v = variable(x)
        after = ops.Neg(v)
        before = ops.Identity(v)
        with control_dependency_scope([before]):
            written = ops.Assign(v, x)
        builder = x.get_owner_builder()
        done = ops.NoOp(builder)
        builder.add_control_dependency(done, [written])
        builder.add_control_dependency(after, [done])
        return before, after

    assert_close(session.run(*graph_of(build, X + 1)), [X, -(X + 1)])


def test_variables_change_inside_branches_and_loops(session):
    def add_when_odd(i, x):
        [x] = if_(ops.FloorMod(i, 2), [x], lambda x: (spared(update(x)), x)[1], lambda x: x)
        return i - 1, x

    session.run(*graph_of(lambda i, x: while_([i, x], lambda i, x: i, add_when_odd), np.array(5), X))
    assert_close(value_of_v(session), [X * 4])


def test_a_failed_run_leaves_variables_alone(session):
    with pytest.raises(NodeError, match="division by zero"):
        session.run(*graph_of(lambda x, n: [ops.AssignAdd(variable(x), x), n / n], X, np.array(0)))
    assert_close(value_of_v(session), [X])


def test_variables_are_exported_as_inputs_and_outputs():
    def build(x):
        return ops.AssignAdd(variable(x).set_shape([2, 3]).set_data_type(DataType.DT_FLOAT), x) * 2.0

    model = to_onnx(graph_of(build, X)[0])
    assert [port.name for port in (*model.graph.input, *model.graph.output)] == ["input_0", "v", "output_0", "v.new"]
    assert_close(run_onnx(model.SerializeToString(), [X, X * 2]), [X * 6, X * 3])


A, B = Draw("a").tensor([2, 4]), Draw("b").tensor([2, 4])


@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("add", [A, B], [A + B]),
        ("if", [A, B, False], [A - B]),
        ("case", [A, B, 0], [A + B]),
        ("control_edge", [A, B], [A - B]),
        ("concat_v2", [A, B], [np.concatenate([A, B, A])]),
        ("split_d", [A], np.split(A, 2, 1)),
        ("variable", [A], [A]),
    ],
)
def test_files_saved_by_ge(reference_dir, name, inputs, expected):
    assert_close(Session(device="cpu").run(Graph.load(reference_dir / "graphs" / f"{name}.air"), inputs), expected)


def update(x):
    return ops.AssignAdd(variable(x), x)


def spared(tensor):
    tensor.node.set_attr("_force_skip_prune", True)


@pytest.mark.parametrize("outputs", [0, 1])
@pytest.mark.parametrize(
    ("unused", "runs"),
    [
        (update, False),
        (lambda x: spared(update(x)), True),
        (lambda x: ops.Neg(update(x)), False),
        (lambda x: if_(x, [x], update, update), False),
        (lambda x: spared(ops.Neg(update(x))), True),
        (lambda x: spared(if_(x, [x], update, update)[0]), True),
    ],
)
def test_unused_nodes_are_pruned_as_ge_prunes_them(session, unused, runs, outputs):
    session.run(*graph_of(lambda x: (unused(x), [x][:outputs])[1], X))
    assert_close(value_of_v(session), [X * (1 + runs)])


@pytest.mark.parametrize(("start", "limit", "delta"), [(1, 6, 2), (3, 0, -1), (2, 2, 1)])
def test_for(start, limit, delta):
    def counted(x):
        body = subgraph("body", 2, lambda index, x: x + ops.Cast(index, dst_type=DataType.DT_FLOAT))
        return ops.For(*map(np.int32, (start, limit, delta)), [x], 1, body)

    assert_close(run(counted, X), [X + sum(range(start, limit, delta))], slack=1e-6)
