import shutil

import numpy as np
import onnx
import pytest

from esgen import GraphBuilder, Session, ops
from esgen.convert import export
from esgen.onnx import NodeError, save_onnx, to_onnx
from support.cpu import Draw, Fixed, assert_close, graph_of, run_onnx

X, W1, W2 = Draw("x").tensor([5, 30], low=0), Draw("w1").tensor([30, 41], low=0), Draw("w2").tensor([41, 9], low=0)


def two_layers():
    return graph_of(lambda x: ops.MatMul(ops.MatMul(x, W1), W2), X, shapes=False)[0]


@pytest.mark.parametrize(("embedded", "files"), [(export.EMBEDDED_BYTES, ["m.onnx"]), (0, ["m.onnx", "onnx_weight"])])
def test_saved_model_runs_with_any_batch_size(tmp_path, monkeypatch, embedded, files):
    monkeypatch.setattr(export, "EMBEDDED_BYTES", embedded)
    save_onnx(two_layers(), tmp_path / "m.onnx", input_shapes={"input_0": [-1, 30]})
    assert sorted(path.name for path in tmp_path.iterdir()) == files
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    for x in (X, X[:1]):
        assert_close(run_onnx(tmp_path / "m.onnx", [x]), [x @ W1 @ W2])


def test_each_model_keeps_its_own_weights_and_no_others_stay(tmp_path, monkeypatch):
    def save(weights, name):
        save_onnx(graph_of(lambda x: ops.MatMul(x, weights), X)[0], tmp_path / name)

    monkeypatch.setattr(export, "EMBEDDED_BYTES", 0)
    (tmp_path / "latest.onnx").symlink_to("v1/m.onnx")
    save(W1, "latest.onnx")
    (tmp_path / "v1/m.onnx").rename(tmp_path / "v1/first")
    for factor in 2, 3:
        save(factor * W1, "v1/m.onnx")
    assert_close(run_onnx(tmp_path / "v1/first", [X]), [X @ W1])
    assert_close(run_onnx(tmp_path / "v1/m.onnx", [X]), [X @ (3 * W1)])
    (tmp_path / "v1/first").rename(tmp_path / "elsewhere")
    save(4 * W1, "v1/m.onnx")
    assert len(list((tmp_path / "v1/onnx_weight").iterdir())) == 2


def test_equal_graphs_give_equal_bytes():
    first, second = (to_onnx(two_layers(), input_shapes={"input_0": [5, 30]}) for _ in range(2))
    assert first.SerializeToString() == second.SerializeToString()


def test_a_refusal_keeps_the_old_file(tmp_path):
    path = tmp_path / "m.onnx"
    path.write_text("old")
    with pytest.raises(NodeError, match=r"'MatMul_1'.*float32\[\].*\['input_0'\] have no shape"):
        save_onnx(two_layers(), path)
    with pytest.raises(ValueError, match=r"no input 'x'; its inputs are \['input_0'\]"):
        save_onnx(two_layers(), path, input_shapes={"x": [1]})
    with pytest.raises(ValueError, match="no outputs"):
        save_onnx(graph_of(lambda x: [], X)[0], path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("shape", [(0, 5, 2), (2, 5, 0), (3, 5, 2)])
def test_top_k_of_a_batch_that_may_be_empty(shape):
    builder = GraphBuilder("top")
    values, _ = ops.TopK(builder.create_input(0, shape=[-1, 5, -1]), np.int32(2), dim=1)
    model = to_onnx(builder.build_and_reset([values]))
    x = np.random.default_rng(0).random(shape, "f4")
    assert_close(run_onnx(model.SerializeToString(), [x]), [np.sort(x, 1)[:, :-3:-1]])
    # Recent releases of ONNX Runtime no longer crash, so look at what its TopK is given too.
    batch = next(node.input[0] for node in model.graph.node if node.op_type == "TopK")
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(batch))
    assert run_onnx(model.SerializeToString(), [x])[1].shape == tuple(max(size, 1) for size in shape)


def test_names_never_collide():
    builder = GraphBuilder("names")
    a, b = (builder.create_input(index, name=name, shape=[1]) for index, name in enumerate(["output_0", "Neg_0#2:0"]))
    model = to_onnx(builder.build_and_reset([ops.Neg(a) + b, a]))
    onnx.checker.check_model(model, full_check=True)
    assert_close(run_onnx(model.SerializeToString(), [np.float32([1]), np.float32([5])]), np.float32([[4], [1]]))


@pytest.mark.slow
def test_a_constant_above_2_gib(tmp_path):
    table = np.zeros((2**19 + 1, 1024), "f4")
    table[-1] = np.arange(1024)
    graph, feeds = graph_of(lambda table, row: ops.GatherV2(table, row, 0), Fixed(table), np.array([2**19]))
    assert_close(Session(device="cpu").run(graph, feeds), [table[-1:]])
    save_onnx(graph, tmp_path / "big.onnx")
    assert_close(run_onnx(tmp_path / "big.onnx", feeds), [table[-1:]])
    shutil.rmtree(tmp_path / "onnx_weight")
