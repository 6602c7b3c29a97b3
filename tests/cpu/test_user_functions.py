"""Operators that users give a meaning in NumPy, or compose of others."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import esgen
from esgen import GraphBuilder, Session, declare_operator, ops
from esgen.cpu.implementations import IMPLEMENTATIONS
from esgen.onnx import NodeError, to_onnx
from gen_esb.readers import read_operators
from support.cpu import Draw, assert_close, check, graph_of, run

X = Draw("x").tensor([2, 3])
PROTOS = """
REG_OP(Mix).OPTIONAL_INPUT(bias, T).DYNAMIC_INPUT(x, T).OUTPUT(y, T).OUTPUT(first, T).ATTR(gain, Float, 2.0)
  .OP_END_FACTORY_REG(Mix)
REG_OP(Decay).INPUT(var, T).OUTPUT(var, T).ATTR(rate, Float, 0.5).OP_END_FACTORY_REG(Decay)
REG_OP(Positives).INPUT(x, T).OUTPUT(y, T).OP_END_FACTORY_REG(Positives)
"""


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    path = tmp_path_factory.mktemp("protos") / "mine.h"
    path.write_text(PROTOS)
    return path


@pytest.fixture
def mine(header):
    operators = read_operators([header]).operators
    functions = {name: declare_operator(operator).function for name, operator in operators.items()}
    yield [functions["Mix"], functions["Positives"]]
    for name in operators:
        IMPLEMENTATIONS.pop(name, None)


def mix(bias, x, *, gain):
    """The same text serves arrays and TensorHolders."""
    total = sum(x[1:], x[0]) * np.float32(gain)
    return total if bias is None else total + bias, x[0]


def repeat(times, step, x):
    def body():
        builder = GraphBuilder("body")
        count, value = builder.create_inputs(2)
        return builder.build_and_reset([count + 1, step(value)])

    cond = GraphBuilder("cond")
    start = x.get_owner_builder().create_const(0)
    return ops.While([start, x], 2, cond.build_and_reset([ops.Less(cond.create_inputs(2)[0], times)]), body())[1]


@pytest.mark.parametrize("decorator", [esgen.reference, esgen.composite])
def test_between_other_nodes_and_in_a_loop(mine, decorator):
    Mix, _ = mine
    decorator("Mix")(mix)
    assert_close(run(lambda x: [ops.Neg(y) + x for y in Mix(None, [ops.Abs(x), x])], X), [-2 * abs(X) - X, X - abs(X)])
    assert_close(run(lambda x: repeat(3, lambda value: Mix(value, [value], gain=1.0).y, x), X), [X * 8])


def test_only_a_composite_exports(mine):
    Mix, _ = mine
    esgen.composite("Mix")(mix)
    check(lambda x: Mix(x, [x, x], gain=3.0), [X], [X * 7, X])
    esgen.reference("Mix")(mix)
    with pytest.raises(NodeError, match=r"'Mix_0'.*implemented in NumPy"):
        to_onnx(graph_of(lambda x: Mix(x, [x]), X)[0])


def test_a_size_that_depends_on_data_and_a_composite_around_it(mine):
    Mix, Positives = mine
    esgen.reference("Positives")(lambda x: x[x > 0])
    esgen.composite("Mix")(lambda bias, x: [ops.Neg(Positives(x[0])), None])
    session = Session(device="cpu")
    session.add_graph(1, graph_of(lambda x: ops.Square(Mix(None, [x]).y), X)[0])
    for x in (X, -X, abs(X), -abs(X)):
        assert_close(session.run(1, [x]), [x[x > 0] ** 2])


@pytest.mark.parametrize("decorator", [esgen.reference, esgen.composite])
def test_attributes_need_no_star_before_them(mine, decorator):
    decorator("Mix")(lambda bias, x, gain=5.0: mix(bias, x, gain=gain))
    assert_close(run(lambda x: [mine[0](None, [x]).y, mine[0](x, [x], gain=3.0).y], X), [X * 2, X * 4])


def with_total(build):
    """A session whose variable `total` is 8, and whose graph 1 gives `build(total)`."""
    session, setting, using = Session(device="cpu"), GraphBuilder("set"), GraphBuilder("use")
    session.run(setting.build_and_reset([ops.Assign(setting.create_variable(0, "total"), 8.0)]))
    session.add_graph(1, using.build_and_reset([build(using.create_variable(0, "total"))]))
    return session


@pytest.mark.parametrize("decorator", [esgen.reference, esgen.composite])
def test_an_output_named_like_an_input_updates_the_variable(mine, decorator):
    Decay = esgen.find_prototype("Decay").function
    decorator("Decay")(lambda var, *, rate: var * np.float32(rate))
    session = with_total(lambda total: Decay(Decay(total)))
    assert [session.run(1)[0] for _ in range(2)] == [2, 0.5]
    assert_close(run(lambda x: [Decay(x), x], X), [X / 2, X / 2])  # The graph's end waits for the update.
    decorator("Decay")(lambda var: var * np.ones(2, "f4"))
    with pytest.raises(NodeError, match=r"'total' holds float32\[\], and cannot take float32\[2\]"):
        with_total(Decay).run(1)


def test_an_update_before_a_reference_in_a_subgraph_happens_once(mine):
    esgen.reference("Positives")(lambda x: x)
    body = GraphBuilder("body")
    inner = body.build_and_reset([mine[1](ops.AssignAdd(body.create_variable(0, "total"), body.create_input(0)))])
    session = with_total(lambda total: ops.PartitionedCall([total.get_owner_builder().create_const(1.0)], 1, inner)[0])
    assert [session.run(1)[0] for _ in range(2)] == [9, 10]


def overwrite(x):
    x[0] = 0


@pytest.mark.parametrize(
    ("decorator", "function", "message"),
    [
        (esgen.reference, lambda x: x @ x, r"matmul.*\(inputs: float32\[2, 3\]\)"),
        (esgen.reference, lambda x: [x, x], "gives 2 results"),
        (esgen.reference, lambda x: 1.0, "must return NumPy arrays, not float"),
        (esgen.reference, overwrite, "read-only"),
        (esgen.composite, lambda x: np.ones(3), "must return TensorHolders"),
        (esgen.composite, lambda x: ops.MatMul(x, x), "3"),
        (esgen.composite, lambda x: esgen.find_prototype("Positives").function(x), "comes back to itself"),
        (esgen.composite, lambda x: esgen.find_prototype("Mix").function(x, [x]).y, "Mix: the operator is not covered"),
    ],
)
def test_mistakes_name_the_users_node(mine, decorator, function, message):
    decorator("Positives")(function)
    with pytest.raises(NodeError, match=f"^node 'Positives_0'.*{message}"):
        run(mine[1], X)


def test_all_uncovered_operators_are_named_at_once(mine):
    Mix, Positives = mine
    with pytest.raises(NodeError, match=r"'Mix_0'.*not covered, nor is Positives \(node 'Positives_2'\); esgen.ref"):
        run(lambda x: repeat(1, Positives, Mix(None, [Mix(None, [x]).y]).y), X)


def test_an_installed_package_carries_meanings_for_the_commands(mine, tmp_path):
    graph_of(mine[1], X)[0].save_to_air(tmp_path / "m.air")
    (tmp_path / "my_meanings.py").write_text(
        "import esgen.ops\nesgen.composite('Positives')(lambda x: esgen.ops.Relu(x))"
    )
    (info := tmp_path / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[esgen.meanings]\nmine = my_meanings\n")
    command = [sys.executable, "-m", "esgen", "convert", "m.air", "--to", "onnx", "-o", "m.onnx"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
    assert b"Relu" in (tmp_path / "m.onnx").read_bytes()


@pytest.mark.parametrize(("name", "attribute"), [("SwiGlu", "limit"), ("ApplyRotaryPosEmb", "rotary_mode")])
def test_an_attribute_that_no_cann_release_has_makes_another_operator(tmp_path, name, attribute):
    header = Path(__file__).parents[2] / "ops" / ("gated.h" if name == "SwiGlu" else "rotary.h")
    end = f".OP_END_FACTORY_REG({name})"
    (tmp_path / "mine.h").write_text(header.read_text().replace(end, f'.ATTR({attribute}, String, "half"){end}'))
    function = declare_operator(read_operators([tmp_path / "mine.h"]).operators[name]).function
    x = np.ones((1, 1, 1, 2), "f4")
    if name == "SwiGlu":
        with pytest.raises(NodeError, match="not covered: CANN's operator of this name has no attribute limit"):
            run(function, x)
    else:  # CANN 9 added it.
        assert run(function, x, x, x, x)[0].ravel().tolist() == [0, 2]
