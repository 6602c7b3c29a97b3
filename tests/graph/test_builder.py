"""Inputs, outputs, private attributes, scopes, threads and lifetimes."""

import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from esgen import (
    DataType,
    Format,
    GraphBuilder,
    GraphError,
    InputType,
    Tensor,
    TensorDesc,
    attr_scope,
    control_dependency_scope,
)
from esgen.ops import Add, Conv2D, Relu, TopKV2
from support.native import run


def test_inputs(builder):
    third = builder.create_input(
        2, name="c", type_str=InputType.REF_DATA, data_type=DataType.DT_INT8, format=Format.FORMAT_NHWC, shape=(-1, 4)
    )
    builder.create_inputs(2)
    inputs = builder.build_and_reset([third]).inputs
    assert [(node.name, node.type) for node in inputs] == [("input_0", "Data"), ("input_1", "Data"), ("c", "RefData")]
    expected = TensorDesc([-1, 4], Format.FORMAT_NHWC, DataType.DT_INT8)
    expected.set_origin_shape([-1, 4]).set_origin_format(Format.FORMAT_NHWC)
    assert inputs[2].get_input_desc(0) == inputs[2].get_output_desc(0) == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda b, x: b.create_input(1, name="x"), GraphError, "already has a node named 'x'"),
        (lambda b, x: b.create_variable(0, "x"), GraphError, "already has a node named 'x'"),
        (lambda b, x: b.create_input(0), GraphError, "already has input 0"),
        (lambda b, x: b.create_input(-1), GraphError, "negative"),
        (lambda b, x: b.create_input(2**64 + 1), ValueError, "'index' does not fit"),
        (lambda b, x: b.create_input("1"), TypeError, "'index' must be an int"),
        (lambda b, x: b.create_input(1, shape=[1.5]), TypeError, "'shape' at position 0 must be an int"),
        (lambda b, x: b.create_input(1, format=200), GraphError, "format"),
        (lambda b, x: b.create_inputs(10**9, 1), ValueError, "'num' must be from 0"),
        (lambda b, x: b.create_inputs(2, 0), GraphError, "already has input 0"),
        (lambda b, x: b.set_graph_output(1, 0), TypeError, "'tensor' must be a TensorHolder"),
        (lambda b, x: b.set_graph_output(GraphBuilder().create_input(0), 0), GraphError, "another builder"),
        (lambda b, x: b.set_node_attr_bool(GraphBuilder().create_input(0), "a", True), GraphError, "another builder"),
        (lambda b, x: b.set_node_attr_int64(x, "a", "1"), TypeError, "'a' must be an int"),
        (lambda b, x: b.add_control_dependency(x, [GraphBuilder("h").create_input(0)]), GraphError, "not in graph"),
        (lambda b, x: b.add_control_dependency(x, [x]), GraphError, "itself"),
        (lambda b, x: b.build_and_reset(x), TypeError, "'outputs' must be a list"),
        (lambda b, x: b.build_and_reset([x, None]), TypeError, "'outputs' must be a TensorHolder, not None"),
        (lambda b, x: GraphBuilder(0), TypeError, "'name' must be a str"),
    ],
)
def test_a_refused_call_changes_nothing(builder, x, call, error, message):
    with pytest.raises(error, match=message):
        call(builder, x)
    assert [(node.name, node.attrs) for node in builder.build_and_reset([x]).nodes[:-1]] == [("x", {"index": 0})]


def test_a_failed_build_can_be_mended(builder, x):
    builder.set_graph_output(x, 1)
    with pytest.raises(GraphError, match="has output 1 but no output 0"):
        builder.build_and_reset()
    builder.set_graph_output(Relu(x), 0)
    assert [node.name for node, _ in builder.build_and_reset().outputs] == ["Relu_0", "x"]


def test_private_attributes_and_descriptors(builder, x):
    indices = TopKV2(x, 1).indices
    for kind, value in (("int64", 1), ("string", "s"), ("bool", True)):
        getattr(builder, f"set_graph_attr_{kind}")(kind, value)
        getattr(builder, f"set_node_attr_{kind}")(indices, kind, value)
        getattr(builder, f"set_tensor_attr_{kind}")(indices, kind, value)
    indices.set_data_type(DataType.DT_INT32).set_format(Format.FORMAT_NC).set_shape([2, 1]).set_name("top/k")
    graph = builder.build_and_reset([indices])
    node = graph.find_node_by_name("top/k")
    desc = node.get_output_desc(1)
    assert graph.attrs == node.attrs == desc.attrs == {"bool": True, "int64": 1, "string": "s"}
    assert (desc.data_type, desc.origin_format, desc.origin_shape) == (DataType.DT_INT32, Format.FORMAT_NC, [2, 1])
    assert node.get_output_desc(0) == TensorDesc()


def test_attr_scopes_nest_and_reach_inputs_and_constants(builder):
    with attr_scope({"a": 1, "b": "outer"}):
        x = builder.create_input(0)
        with attr_scope({"b": [DataType.DT_INT8]}):
            inner = x + 1
        outer = Relu(x)
    assert x.node.attrs == {"a": 1, "b": "outer", "index": 0}
    assert inner.node.attrs == {"a": 1, "b": [DataType.DT_INT8]}
    assert inner.node.inputs[1].source.node.attrs["b"][0] is DataType.DT_INT8
    assert outer.node.attrs == {"a": 1, "b": "outer"}
    assert Relu(x).node.attrs == {}


def test_control_scopes_nest(builder):
    first, second = builder.create_inputs(2)
    with control_dependency_scope([first]), attr_scope({"a": 1}):
        with control_dependency_scope([second, first]):
            inner = Relu(first)
        constant = builder.create_scalar_float(1)
    assert inner.node.control_inputs == [first.node, second.node]
    assert constant.node.control_inputs == [first.node]
    assert first.node.get_out_control_nodes() == [inner.node, constant.node]
    assert Relu(first).node.control_inputs == []


def test_wrong_scopes(builder, x):
    with pytest.raises(TypeError, match="'a' cannot hold a dict"), attr_scope({"a": {}}):
        pass
    with pytest.raises(TypeError, match="must be a TensorHolder"), control_dependency_scope([1]):
        pass
    with (
        pytest.raises(GraphError, match="Add: the control_dependency_scope holds a tensor of another builder"),
        attr_scope({"a": 1}),
        control_dependency_scope([GraphBuilder().create_input(0)]),
    ):
        Add(x, 1)
    after = Relu(x)
    assert (after.name, after.node.attrs) == ("Relu_0", {})


def test_builders_in_parallel_threads_see_only_their_own_scopes():
    threads = 8
    everyone_inside = threading.Barrier(threads)

    def build(number, wait=everyone_inside.wait):
        builder = GraphBuilder(f"g{number}", check=False)
        x = first = builder.create_input(0)
        with attr_scope({"thread": number}), control_dependency_scope([first]):
            wait()
            for step in range(300):
                x = TopKV2(Conv2D(x, [[step]], strides=[number] * 4, pads=[step] * 4) * 0.5, 1).values
            wait()
        return builder.build_and_reset([x]).to_bytes()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(threads) as pool:
            together = list(pool.map(build, range(threads)))
    finally:
        sys.setswitchinterval(interval)
    assert together == [build(number, lambda: None) for number in range(threads)]


def test_a_builder_that_holds_its_own_tensors_is_collected():
    class Model(GraphBuilder):
        pass

    model = Model()
    model.result = Relu(model.create_input(0))
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_calls_keep_no_reference_to_their_arguments():
    x = GraphBuilder(check=False).create_input(0)
    arguments = [x, Tensor(1.0), [1, 1, 1, 1], "".join(["NC", "HW"]), x.get_owner_builder()]
    before = list(map(sys.getrefcount, arguments))
    for _ in range(10):
        Conv2D(x, arguments[1], strides=arguments[2], pads=arguments[2], data_format=arguments[3])
        with pytest.raises(TypeError):
            Conv2D(x, arguments[1], strides=arguments[2], pads=arguments[2], data_format=arguments[3], offset_x="")
    gc.collect()
    assert list(map(sys.getrefcount, arguments)) == before


LEAK_PROBE = """
import contextlib, gc, os, sys
import numpy
from esgen import Graph, GraphBuilder, attr_scope, control_dependency_scope
from esgen.ops import *

def branch(name):
    builder = GraphBuilder(name)
    return builder.build_and_reset([builder.create_input(0) + 1])

def one_builder():
    builder = GraphBuilder(check=False)
    x = builder.create_input(0, shape=[4])
    with attr_scope({"a": ["b"]}), control_dependency_scope([x]):
        y = Conv2D(x, numpy.ones(64), strides=[1] * 200, pads=[0] * 4, data_format="NCHW")
    for wrong in (lambda: Add(y, [[1], []]), lambda: ConcatV2([y, 1.0], 0, N=3), lambda: Add(y, None)):
        with contextlib.suppress(TypeError, ValueError):
            wrong()
    outputs = If(TopKV2(y, 1).values, [x], 1, branch("a"), branch("b"))
    for node in Graph.from_bytes(builder.build_and_reset(outputs).to_bytes()).nodes:
        node.attrs, node.inputs, node.subgraphs

def use_after(count):
    for _ in range(count):
        one_builder()
    gc.collect()
    with open("/proc/self/statm") as statm:
        return sys.getallocatedblocks(), int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

print(*[after - before for before, after in zip(use_after(500), use_after(10_000))])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_thousand_builders_leak_nothing():
    python_blocks, resident_bytes = map(int, run(sys.executable, "-c", LEAK_PROBE).stdout.split())
    assert python_blocks < 1000
    assert resident_bytes < 300_000  # The smallest allocation, once a builder, would be 320,000.


def test_refused_inputs_leave_none_behind(builder):
    builder.create_input(5, name="input_1")
    with pytest.raises(GraphError, match="already has a node named 'input_1'"):
        builder.create_inputs(2)
    assert builder.create_input(0).name == "input_0"


def test_tensors_that_a_sequence_makes_on_demand_stay_alive(builder, x):
    class Strangers:
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return GraphBuilder("other").create_inputs(2)[index]

    with pytest.raises(GraphError, match="belongs to another builder"):
        builder.build_and_reset(Strangers())
    with pytest.raises(GraphError, match="node 'input_0' is not in graph 'g'"):
        builder.add_control_dependency(x, Strangers())


def test_a_subclass_must_initialize_its_base_first():
    class Hasty(GraphBuilder):
        def __init__(self):
            self.create_input(0)
            super().__init__()

    with pytest.raises(GraphError, match=r"before GraphBuilder\.__init__"):
        Hasty()
