"""Files, updatable inputs, int4 and the NPU's blocked formats."""

import ml_dtypes
import numpy as np
import pytest

from esgen import DataType, Format, GraphBuilder, InputType, Session, TensorDesc, control_dependency_scope, ops
from esgen.onnx import NodeError, to_onnx
from support.cpu import Draw, Fixed, Formatted, check, graph_of, ints, run, run_onnx


def tiles(x, rows=16, width=16):
    """FRACTAL_NZ, element by element."""
    blocks = np.zeros((*x.shape[:-2], -(-x.shape[-1] // width), -(-x.shape[-2] // rows), rows, width), x.dtype)
    for *batch, row, column in np.ndindex(x.shape):
        blocks[(*batch, column // width, row // rows, row % rows, column % width)] = x[(*batch, row, column)]
    return blocks


def trans(x, source, target):
    return ops.TransData(x, src_format=source, dst_format=target)


@pytest.mark.parametrize(("dtype", "width"), [("f2", 16), ("f4", 16), ("i1", 32)])
def test_to_fractal_nz_and_back(dtype, width):
    x = Draw(dtype).tensor([2, 19, 37], dtype)
    check(lambda x: trans(x, "ND", "FRACTAL_NZ"), [x], tiles(x, width=width))
    check(lambda x: trans(trans(x, "ND", "FRACTAL_NZ"), "FRACTAL_NZ", "ND"), [x], x)
    check(lambda blocks: trans(blocks, "FRACTAL_NZ", "ND").set_shape(x.shape), [tiles(x, width=width)], x)


def test_images_and_filters():
    x = Draw("image").tensor([18, 20, 2, 3], "f2")
    channels = np.zeros((18, 2, 2, 3, 16), "f2")
    filters = np.zeros((2 * 2 * 3, 2, 16, 16), "f2")
    for n, c, h, w in np.ndindex(x.shape):
        channels[n, c // 16, h, w, c % 16] = filters[c // 16 * 6 + h * 3 + w, n // 16, n % 16, c % 16] = x[n, c, h, w]
    check(lambda x: trans(x, "NCHW", "NC1HWC0"), [x], channels)
    check(lambda x: trans(trans(x, "NCHW", "NHWC"), "NHWC", "NC1HWC0"), [x], channels)
    check(lambda x: trans(x, "HWCN", "FRACTAL_Z"), [x.transpose(2, 3, 1, 0)], filters)
    check(lambda blocks: trans(blocks, "FRACTAL_Z", "NCHW").set_shape(x.shape), [filters], x)


@pytest.mark.parametrize("blocked", ["NDC1HWC0", "FRACTAL_Z_3D"])
def test_volumes(blocked):
    x = Draw("volume").tensor([3, 17, 2, 1, 2], "f2")
    [blocks, back] = run(lambda x: [(y := trans(x, "NCDHW", blocked)), trans(y, blocked, "NCDHW")], x)
    assert blocks[(2, 1, 1, 0, 1, 0) if blocked == "NDC1HWC0" else (7, 0, 2, 0)] == x[2, 16, 1, 0, 1]
    np.testing.assert_array_equal(back, x)


def test_another_order_is_known_at_the_call():
    graph, _ = graph_of(trans, np.ones((1, 2, 3, 4), "f2"), "NCHW", "NHWC")
    assert (graph.outputs[0].shape, graph.check()) == ((1, 3, 4, 2), [])


def test_operators_see_what_blocks_hold():
    x, weight = Draw("x").tensor([3, 20]), Draw("weight").tensor([20, 5])
    check(lambda x, w: ops.MatMul(x, trans(w, "ND", "FRACTAL_NZ")), [x, weight], x @ weight, slack=1e-5)

    graph, feeds = graph_of(ops.MatMul, x, Fixed(tiles(weight)), check=False)
    for node, plain in zip(graph.nodes[1:3], [weight, x @ weight], strict=True):
        desc = TensorDesc(tiles(plain).shape, Format.FORMAT_FRACTAL_NZ, DataType.DT_FLOAT)
        node.update_output_desc(0, desc.set_origin_format(Format.FORMAT_ND).set_origin_shape(plain.shape))
    np.testing.assert_allclose(Session(device="cpu").run(graph, feeds)[0], tiles(x @ weight), atol=1e-5)


def test_blocks_of_an_unknown_tensor_are_refused():
    blocks = Formatted(np.ones((1, 1, 16, 16), "f4"), "FRACTAL_NZ")
    with pytest.raises(NodeError, match="'input_0' is in FRACTAL_NZ, but has no origin shape"):
        run(ops.Sigmoid, blocks)
    with pytest.raises(NodeError, match="set the shape of the result"):
        run(lambda x: trans(x, "FRACTAL_NZ", "ND"), blocks)


def test_a_matrix_cannot_hold_blocks_whatever_its_format():
    x = Draw("label").tensor([2, 3])
    check(ops.Neg, [Formatted(x, "FRACTAL_NZ")], -x)


def test_int4_moves_and_keeps_its_type():
    x = np.arange(-8, 8).reshape(2, 8).astype(ml_dtypes.int4)
    [y] = run(lambda x, order: ops.Transpose(x, order), x, ints([1, 0]))
    assert (y.dtype, y.tolist()) == (x.dtype, x.T.tolist())


def test_a_file_constant(tmp_path, monkeypatch):
    (tmp_path / "weights").write_bytes(b"\0" + np.int32([1, 2, 3, 4]).tobytes())
    np.int32([5, 6]).tofile(tmp_path / "whole")

    def graph(shape, location=None):
        builder = GraphBuilder("file")
        y = ops.FileConstant(builder, file_path=str(tmp_path / "whole"), shape=shape, dtype=DataType.DT_INT32)
        graph = builder.build_and_reset([y])
        if location:
            graph.nodes[0].set_attr("location", str(location))
            graph.nodes[0].set_attr("offset", 5)
        return graph

    session = Session(device="cpu")
    assert session.run(graph([2]))[0].tolist() == [5, 6]
    assert session.run(graph([1, 3], tmp_path / "weights"))[0].tolist() == [[2, 3, 4]]
    with pytest.raises(NodeError, match="has 8 bytes, but 12 are needed"):
        session.run(graph([3]))
    with pytest.raises(NodeError, match="there is no file"):
        session.run(graph([1], tmp_path))
    with pytest.raises(NodeError, match="only from under the working directory"):
        to_onnx(graph([2]))
    monkeypatch.chdir(tmp_path)
    assert run_onnx(to_onnx(graph([2])).SerializeToString(), [])[0].tolist() == [5, 6]


def test_ref_data_shows_an_update_for_the_rest_of_the_run():
    builder = GraphBuilder("reference")
    state = builder.create_input(0, type_str=InputType.REF_DATA, shape=[-1])
    update = ops.AssignAdd(state, ops.OnesLike(state))
    ops.Cmo(state, max_size=8)
    with control_dependency_scope([update]):
        result = ops.Neg(state)
    session = Session(device="cpu")
    session.add_graph(0, builder.build_and_reset([result]))
    given = np.float32([1, 2])
    assert session.run(0, [given])[0].tolist() == [-2, -3]
    assert session.run(0, [given[:1]])[0].tolist() == [-2]
