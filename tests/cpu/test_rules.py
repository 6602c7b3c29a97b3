"""What inference says of a graph is what the CPU computes, and what the saved file states."""

import numpy as np
import pytest

import esgen
from esgen import DataType, Format, Graph, GraphBuilder, GraphError, Session, ops
from esgen.cpu.implementations import IMPLEMENTATIONS
from esgen.graph.arrays import data_type_of
from esgen.onnx import NodeError
from support.cpu import Draw, Formatted, assert_close, graph_of, run

WINDOW = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 1], "data_format": "NCHW"}


def filter_for(draw, x):
    return x.get_owner_builder().create_const(np.ones((draw.int(1, 4), x.shape[1], 2, 1)), data_type=x.data_type)


# Each takes a Draw and two tensors, and is drawn again where its rule refuses them.
CALLS = [
    lambda d, x, y: d.choice(ops.Add, ops.Mul, ops.Maximum, ops.Less)(x, ops.CastLike(y, x)),
    lambda d, x, y: d.choice(ops.Relu, ops.Neg, ops.ZerosLike, ops.Shape, ops.Flatten, ops.NonZero)(x),
    lambda d, x, y: ops.Cast(x, dst_type=d.choice(DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_INT32)),
    lambda d, x, y: d.choice(ops.ReduceSum, ops.ReduceProd)(x, [d.int(-3, 2)], keep_dims=d.flag()),
    lambda d, x, y: ops.Reshape(x, d.choice([-1], [2, -1], [1, 0, -1], ops.Shape(x))),
    lambda d, x, y: ops.Transpose(x, np.int64(d.rng.permutation(len(x.shape)))),
    lambda d, x, y: ops.ExpandDims(x, d.int(-2, 2)),
    lambda d, x, y: d.choice(ops.Pack([x, x], axis=d.int(-1, 1), N=2), ops.ConcatV2([x, x, x], d.int(-1, 1), N=3)),
    lambda d, x, y: ops.Split(d.int(-2, 1), x, 2, num_split=2)[1],
    lambda d, x, y: ops.StridedSlice(x, [d.int(-3, 2)], [d.int(-3, 5)], [d.choice(1, 2, -1)], end_mask=d.int(0, 1)),
    lambda d, x, y: ops.Tile(x, [d.int(1, 2) for _ in range(d.int(1, 3))]),
    lambda d, x, y: ops.Pad(x, np.int64(d.rng.integers(0, 3, (len(x.shape), 2)))),
    lambda d, x, y: ops.GatherV2(ops.Pad(x, np.ones((len(x.shape), 2), "i8")), [[0], [1]], d.int(-1, 1)),
    lambda d, x, y: ops.BatchMatMul(x, x, adj_x1=(swap := d.flag()), adj_x2=not swap),
    lambda d, x, y: ops.OneHot(ops.Cast(x, dst_type=DataType.DT_INT32), 2, 1.0, 0.0, axis=d.int(-1, 1)),
    lambda d, x, y: ops.Fill(ops.Shape(x), 1.0),
    lambda d, x, y: ops.Conv2D(x, filter_for(d, x), strides=[1, 1, 1, 2], pads=[1, 0, 1, 1], data_format="NCHW"),
    lambda d, x, y: ops.MaxPoolV3(x, pads=[0, 1, 0, 1], ceil_mode=d.flag(), **WINDOW),
    lambda d, x, y: ops.TopKV2(x, 1)[d.int(0, 1)],
]
FLOATS_ONLY = CALLS[-3:]


@pytest.mark.parametrize("seed", range(25))
def test_inferred_types_and_shapes_are_those_of_the_results(seed):
    draw, builder = Draw("graph", seed), GraphBuilder("random")
    arrays = [draw.tensor([draw.int(2, 4) for _ in range(rank)], draw.choice("f4", "f2")) for rank in (4, 4, 2, 1)]
    tensors = [
        builder.create_input(at, data_type=data_type_of(x.dtype), shape=[-1 if seed % 2 else len(x), *x.shape[1:]])
        for at, x in enumerate(arrays)
    ]
    while len(tensors) < 30:
        call, x, y = draw.choice(*CALLS), draw.choice(*tensors), draw.choice(*tensors)
        is_float = x.data_type in (DataType.DT_FLOAT, DataType.DT_FLOAT16)
        if x.data_type == DataType.DT_BOOL or not 1 <= len(x.shape) <= 4 or (call in FLOATS_ONLY and not is_float):
            continue
        try:
            result = call(draw, x, y)
        except (GraphError, IndexError, ValueError):
            continue
        try:
            [array] = Session(device="cpu").run(result.node.graph, arrays, outputs=[f"{result.name}:{result.output}"])
        except NodeError:  # A call may fit the open sizes, but not the real ones.
            assert -1 in (*x.shape, *y.shape) or 0 in x.shape
            continue
        assert result.data_type == data_type_of(array.dtype)
        assert len(result.shape) == array.ndim
        assert all(size in (-1, real) for size, real in zip(result.shape, array.shape, strict=True))
        if array.size < 2000:
            tensors.append(result)


def test_the_file_states_the_layouts_that_the_cpu_used():
    x, w = Draw("x").tensor([1, 3, 3, 3]), Draw("w").tensor([3, 3, 3, 3])
    graph, feeds = graph_of(lambda x, w: ops.Conv2D(x, w, strides=[1] * 4, pads=[0] * 4), x, w)
    conv = Graph.from_bytes(graph.to_bytes()).find_node_by_name("Conv2D_0")
    assert [conv.get_input_desc(slot).format for slot in (0, 1)] == [Format.FORMAT_NHWC, Format.FORMAT_HWCN]
    expected = np.einsum("nhwc,hwcf->nf", x, w).reshape(1, 1, 1, 3)
    assert_close(Session(device="cpu").run(graph, feeds), [expected], 1e-4)


def test_a_layout_passes_out_of_a_subgraph():
    inner = GraphBuilder("inner")
    body = inner.build_and_reset([ops.Relu(inner.create_input(0))])
    image, w = np.ones((1, 3, 3, 3), "f4"), np.ones((2, 3, 3, 3), "f4")

    def build(x):
        return ops.Conv2D(ops.PartitionedCall([x], 1, body)[0], w, strides=[1] * 4, pads=[0] * 4)

    assert_close(run(build, Formatted(image, "NCHW")), [np.full((1, 2, 1, 1), 27, "f4")])


def test_a_meaning_that_contradicts_the_rule_is_refused(monkeypatch):
    monkeypatch.delitem(IMPLEMENTATIONS, "Abs")
    esgen.reference("Abs")(lambda x: abs(x.astype("f8")))
    with pytest.raises(NodeError, match=r"gives float64\[2\] for output 0, but its rule says DT_FLOAT\[2\]"):
        run(ops.Abs, np.ones(2, "f4"))


def test_a_scalar_is_not_an_unknown_shape():
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([ops.Neg(builder.create_input(0, shape=[]))])
    with pytest.raises(NodeError, match=r"float32\[2\] does not fit the declared float32\[\]"):
        Session(device="cpu").run(graph, [np.ones(2, "f4")])
