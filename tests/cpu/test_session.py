import copy
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import ModuleSpec

import numpy as np
import pytest

from esgen import DataType, Format, GraphBuilder, Session, Tensor, declare_operator, ops
from esgen.cpu.implementations import IMPLEMENTATIONS
from esgen.onnx import NodeError, lowering
from gen_esb.readers import read_operators
from support.cpu import Draw, assert_close, graph_of, run

X = Draw("x").tensor([2, 3])


@pytest.fixture
def session():
    """Graph 1 is x - y, for x of shape [any, 3] and an int32 y that declares no shape."""
    builder = GraphBuilder("difference")
    x = builder.create_input(0, name="x", shape=[-1, 3])
    y = builder.create_input(1, name="y", data_type=DataType.DT_INT32)
    with Session({"ge.graphRunMode": "0"}, device="cpu") as session:
        assert session.add_graph(1, builder.build_and_reset([x - ops.Cast(y, dst_type=DataType.DT_FLOAT)])) == 0
        yield session


def test_tensors_in_and_out(session):
    x = Tensor([1.0, 2.0, 3.0], None, DataType.DT_FLOAT, Format.FORMAT_ND, [1, 3])
    [result] = session.run_graph(1, [x, Tensor([2], None, DataType.DT_INT32, Format.FORMAT_ND, [])])
    assert (result.data, result.data_type, result.shape) == ([[-1, 0, 1]], DataType.DT_FLOAT, [1, 3])


@pytest.mark.parametrize("x", [X, X[:1], X[::-1, ::-1], np.asfortranarray(X), X.astype(">f4"), X[:0]])
def test_arrays_of_any_size_and_memory_layout(session, x):
    assert_close(session.run(1, [x, np.int32(1)]), [x - 1])


def test_inputs_by_name_and_as_plain_numbers(session):
    assert_close(session.run(1, {"y": [1, 2, 3], "x": [[0, 0, 0]]}), [np.float32([[-1, -2, -3]])])


def test_an_input_that_declares_nothing_takes_anything():
    graph, _ = graph_of(ops.Neg, X, shapes=False)
    for x in (X, np.arange(5)):
        assert_close(Session(device="cpu").run(graph, [x]), [-x])


def test_outputs_are_separate_arrays():
    first, second, constant = run(lambda x: [x, x, x.get_owner_builder().create_const(np.ones(999, "f4"))], X)
    first[:] = constant[:] = 0
    assert_close([second], [X])
    assert X.all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.run(1, [X.astype("f8"), 1]), NodeError, r"'x'.*float64\[2, 3\] does not fit .* float32\[-1, 3\]"),
        (lambda s: s.run(1, [X.T, 1]), NodeError, r"'x'.*float32\[3, 2\] does not fit"),
        (lambda s: s.run(1, [X, np.array("a")]), NodeError, "'y'.*not covered"),
        (lambda s: s.run(1, [Tensor(X, format=Format.FORMAT_C1HWNCoC0), 1]), NodeError, "'x'.*C1HWNCoC0"),
        (lambda s: s.run(1, [X, [1, 2]]), NodeError, r"'Sub_1'.*x1: float32\[2, 3\], x2: float32\[2\]"),
        (lambda s: s.run(1, [np.ma.masked_less(X, 0), 1]), (TypeError, ValueError), "input 'x'.*mask"),
        (lambda s: s.run(1, [X, None]), TypeError, "input 'y'"),
        (lambda s: s.run(1, [X]), ValueError, r"\['x', 'y'\], but the list has 1"),
        (lambda s: s.run(1, {"x": X, "z": 1}), ValueError, r"not \['x', 'z'\]"),
        (lambda s: s.run(1, X), TypeError, "must be a list"),
        (lambda s: s.run_graph(2, []), RuntimeError, "no graph 2"),
        (lambda s: s.remove_graph("1"), TypeError, "must be an int"),
        (lambda s: s.add_graph(1, graph_of(ops.Neg, X)[0]), RuntimeError, "already has a graph 1"),
        (lambda s: s.add_graph(-1, graph_of(ops.Neg, X)[0]), ValueError, "between 0 and"),
        (lambda s: s.add_graph(2, "model.air"), TypeError, "expected a Graph"),
        (lambda s: Session({"ge.exec.deviceId": 0}, device="cpu"), TypeError, "str to str"),
        (lambda s: Session(device="gpu"), ValueError, "not 'gpu'"),
        (copy.copy, RuntimeError, "cannot be copied"),
    ],
)
def test_a_wrong_call_leaves_the_session_usable(session, call, error, message):
    with pytest.raises(error, match=message):
        call(session)
    assert_close(session.run(1, [X, 0]), [X])


def test_removing_and_closing(session):
    session.remove_graph(1)
    session.add_graph(1, graph_of(ops.Neg, X)[0])
    assert_close(session.run(1, [X]), [-X])
    session.close()
    with pytest.raises(RuntimeError, match="closed"):
        session.run(1, [X])


def test_later_edits_do_not_reach_an_added_graph(session):
    graph, _ = graph_of(lambda x: ops.Adds(x, value=1.0), X, shapes=False)
    session.add_graph(2, graph)
    graph.find_node_by_name("Adds_0").set_attr("value", 5.0)
    assert_close(session.run(2, [X]), [X + 1])


def test_threads_share_a_session(session):
    def counter(x):
        return x.get_owner_builder().create_variable(0, "count")

    session.run(*graph_of(lambda x: ops.Assign(counter(x), x), np.array(0)))
    session.add_graph(2, graph_of(lambda x: ops.AssignAdd(counter(x), x), np.array(1))[0])
    with ThreadPoolExecutor(4) as pool:
        counts = [int(count) for [count] in pool.map(lambda _: session.run(2, [1]), range(200))]
        sums = list(pool.map(lambda k: session.run(graph_of(lambda x: x + float(k), X)[0], [X])[0], range(16)))
    assert sorted(counts) == list(range(1, 201))
    assert_close(sums, [X + k for k in range(16)])


def test_the_default_is_the_cpu_only_without_cann(monkeypatch):
    def no_npu(options):
        raise RuntimeError("no NPU answers")

    monkeypatch.setitem(sys.modules, "esgen._cann", None)
    assert Session().device == "cpu"
    monkeypatch.setitem(sys.modules, "esgen._cann", types.SimpleNamespace(__spec__=ModuleSpec("esgen._cann", None)))
    monkeypatch.setitem(sys.modules, "esgen.npu", types.SimpleNamespace(NpuDevice=no_npu))
    with pytest.raises(RuntimeError, match="no NPU answers"):
        Session()


def test_the_missing_extra_is_named():
    script = "import sys; sys.modules['onnxruntime'] = None; import esgen; esgen.Session(device='cpu')"
    assert (
        "pip install 'esgen[cpu]'"
        in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    )


def test_adding_a_lowering(monkeypatch):
    monkeypatch.delitem(IMPLEMENTATIONS, "LeakyRelu")
    with pytest.raises(NodeError, match=r"'LeakyRelu_0'.*operator is not covered"):
        run(ops.LeakyRelu, X)
    assert_close(run(lambda x: (ops.LeakyRelu(x), x)[1], X), [X])  # GE prunes it too.

    lowering("LeakyRelu")(lambda op, x: op.emit("Relu", x))
    assert_close(run(ops.LeakyRelu, X), [np.maximum(X, 0)])
    with pytest.raises(NodeError, match=r"negative_slope=0\.5 is not covered"):
        run(lambda x: ops.LeakyRelu(x, negative_slope=0.5), X)

    lowering("LeakyRelu")(lambda op, x, *, negative_slope: op.emit("LeakyRelu", x, alpha=negative_slope))
    assert_close(run(ops.LeakyRelu, X), [np.maximum(X, 0)])
    assert_close(run(lambda x: ops.LeakyRelu(x, negative_slope=0.5), X), [np.maximum(X, X / 2)])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda op, x: None, "output 0 is not covered"),
        (lambda op, x: [x, x], "gives 2 results"),
        (lambda op, x: np.ones(3), "must return Values"),
        (lambda op, x: op.emit("NoSuch", x), "NoSuch"),
        (lambda op, x: x if x > 0 else -x, "op.where"),
        (lambda op, x: x if x == 0 else -x, "x.equals"),
        (lambda op, x: x * np.ones(3), "needs op.constant"),
        (lambda op, x: op.emit("Gather", x, [0.7]), "'float' object cannot be interpreted as an integer"),
        (lambda op, x: x.cast("i4") * np.float32(0.5), "fraction 0.5"),
        (lambda op, x: op.where(x > 0, x.cast("f2"), x), "one data type"),
        (lambda op, x, *, gain: x * gain, "attribute gain is not set"),
    ],
)
def test_mistakes_in_a_lowering_name_the_node(monkeypatch, function, message):
    monkeypatch.delitem(IMPLEMENTATIONS, "Abs")
    lowering("Abs")(function)
    with pytest.raises(NodeError, match=f"'Abs_0'.*{message}"):
        run(ops.Abs, X)


def test_a_users_own_operator(tmp_path, monkeypatch):
    (tmp_path / "blend.h").write_text(
        "REG_OP(Blend).OPTIONAL_INPUT(bias, T).DYNAMIC_INPUT(x, T).INPUT(last, T).OUTPUT(y, T).OUTPUT(count, T)"
        ".ATTR(gain, Float, 2.0).OP_END_FACTORY_REG(Blend)"
    )
    blend = declare_operator(read_operators([tmp_path / "blend.h"]).operators["Blend"]).function
    monkeypatch.setitem(IMPLEMENTATIONS, "Blend", None)

    @lowering("Blend")
    def lower(op, bias, x, last, *, gain):
        return sum(x, 0 if bias is None else bias) * gain - last, op.constant(len(x))

    assert_close(run(lambda x: blend(None, [x, x, x], x), X), [X * 5, np.array(3)])
    assert_close(run(lambda x: blend(x, [x], x, gain=4.0), X), [X * 7, np.array(1)])


def test_a_lowering_may_take_all_attributes(tmp_path, monkeypatch):
    (tmp_path / "affine.h").write_text(
        "REG_OP(KeywordAffine).INPUT(x, T).OUTPUT(y, T).ATTR(lambda, Float, 2.0).ATTR(shift, Float, 1.0)"
        ".OP_END_FACTORY_REG(KeywordAffine)"
    )
    affine = declare_operator(read_operators([tmp_path / "affine.h"]).operators["KeywordAffine"]).function
    monkeypatch.setitem(IMPLEMENTATIONS, "KeywordAffine", None)
    lowering("KeywordAffine")(lambda op, x, **attrs: x * attrs["lambda"] + attrs["shift"])
    assert_close(run(lambda x: affine(x, attr_lambda=4.0), X), [X * 4 + 1])


@pytest.mark.parametrize(
    ("declared", "message"),
    [(Format.FORMAT_NDHWC, "declared as NDHWC, but is given as NCDHW"), (Format.FORMAT_ND, "x has the format NCDHW")],
)
def test_the_format_of_a_given_tensor_counts(declared, message):
    volume = np.ones((1, 2, 1, 1, 2), "f4")
    builder = GraphBuilder("g")
    x = builder.create_input(0, format=declared, shape=volume.shape)
    graph = builder.build_and_reset([ops.BiasAdd(ops.Relu(x), np.float32([1, 2]), data_format="NDHWC")])
    session = Session(device="cpu")
    assert_close(session.run(graph, [volume]), [volume + np.float32([1, 2])])
    with pytest.raises(NodeError, match=message):
        session.run(graph, [Tensor(volume, format=Format.FORMAT_NCDHW)])


@pytest.mark.parametrize("other", [X.astype("f2"), X[:1]], ids=["type", "shape"])
def test_a_variable_keeps_its_type_and_shape(other):
    def assign(x):
        return ops.Assign(x.get_owner_builder().create_variable(0, "v"), x)

    session = Session(device="cpu")
    session.run(*graph_of(assign, X))
    with pytest.raises(NodeError, match=r"\(Assign\).*'v' holds float32\[2, 3\], and cannot take"):
        session.run(*graph_of(assign, other))


def test_a_chain_longer_than_the_recursion_limit():
    def chain(x):
        for _ in range(3000):
            x = ops.Adds(x, value=1.0)
        return x

    assert_close(run(chain, np.zeros(2, "f4")), [np.float32([3000, 3000])])


def test_repeated_calls_keep_their_own_constants_and_names():
    def layers(x):
        for step in range(1, 5):
            weight = np.full((3, 3), step, "f4")
            x = ops.GatherV2(ops.MatMul(ops.Reshape(x, [2, 3]), weight) * np.float32(step), [step % 2, 1], 0)
        return x

    expected = X
    for step in range(1, 5):
        expected = (expected @ np.full((3, 3), step, "f4") * step)[[step % 2, 1]]
    assert_close(run(layers, X), [expected])
    with pytest.raises(NodeError, match=r"'third'.*division by zero"):
        run(lambda a, b: [a / a, a / a, (a / b).set_name("third"), a / a], np.array(1), np.array(0))
