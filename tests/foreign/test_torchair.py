"""Real exports of torchair's check, run, export to ONNX and convert to Python."""

import runpy

import numpy as np
import onnxruntime
import pytest

from esgen import Graph, GraphError, Session
from esgen.commands import main
from esgen.onnx import to_onnx
from esgen.testing import graph_differences

MODELS = ["bert", "kv_decode", "llama", "mobilenet_v2", "mobilenet_v3", "moe", "qwen2_fp16", "resnet", "unet", "vit"]
EXPORTS = ["gpt2_static", "prelu_rsub", *(f"{name}_{kind}" for name in MODELS for kind in ("static", "dynamic"))]


@pytest.fixture(params=EXPORTS)
def export(request, reference_dir):
    return reference_dir / "torchair" / f"{request.param}.air"


@pytest.fixture
def other(reference_dir):
    return reference_dir / "torchair/other"


def runs_of(export):
    """The inputs and PyTorch's results of each run."""
    arrays = np.load(export.with_suffix(".npz"))

    def numbered(prefix):
        return [arrays[f"{prefix}{number}"] for number in range(sum(key.startswith(prefix) for key in arrays))]

    return [(numbered(f"{run}_in"), numbered(f"{run}_out")) for run in sorted({key.split("_")[0] for key in arrays})]


def assert_close(results, expected, export):
    # GE's Gelu is the tanh form, and these two models use the erf form.
    tolerance = 1e-2 if export.stem.startswith(("bert", "vit")) or "fp16" in export.stem else 1e-4
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=tolerance, atol=tolerance, strict=True)


def test_check_finds_nothing_and_knows_the_ranks(export):
    graph = Graph.load(export)
    assert graph.check() == []
    tensors = [node.output(index) for node in graph.nodes for index in range(node.get_outputs_size())]
    assert np.mean([tensor.shape is not None for tensor in tensors]) >= 0.97


def test_the_cpu_and_the_onnx_export_give_pytorchs_results(export):
    graph, session = Graph.load(export), Session(device="cpu")
    for inputs, expected in runs_of(export):
        assert_close(session.run(graph, inputs), expected, export)
        feeds = {node.name: array for node, array in zip(graph.inputs, inputs, strict=True)}
        model = to_onnx(graph, input_shapes={name: array.shape for name, array in feeds.items()})
        assert_close(onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds), expected, export)


def test_it_comes_back_from_a_short_python_program(export, tmp_path):
    graph, program = Graph.load(export), tmp_path / "model.py"
    assert main(["convert", str(export), "--to", "python", "-o", str(program)]) == 0
    rebuilt = runpy.run_path(program)["build"]()
    assert graph_differences(graph, rebuilt) == []
    inputs, expected = runs_of(export)[-1]
    assert_close(Session(device="cpu").run(rebuilt, inputs), expected, export)
    assert len(program.read_text().splitlines()) < 50 + 1.2 * len(graph.nodes)


def test_the_corrupted_export_gets_an_error(other):
    assert "error" in {problem.severity for problem in Graph.load(other / "corrupted_by_torchair.air").check()}


@pytest.mark.parametrize(
    "name", ["add_rms_norm_graph_dump.txt", "fused_infer_attention.air", "moe_static_before_ge.air"]
)
def test_its_other_forms_load_and_check(other, name):
    assert Graph.load(other / name).check() == []


def test_an_export_that_ge_has_not_saved_comes_back_from_python(other, tmp_path):
    export, program = other / "moe_static_before_ge.air", tmp_path / "model.py"
    assert main(["convert", str(export), "--to", "python", "-o", str(program)]) == 0
    assert graph_differences(Graph.load(export), runpy.run_path(program)["build"]()) == []


def test_the_file_for_viewing_points_to_the_air_file(other):
    with pytest.raises(GraphError, match=r"use the \.air file"):
        Graph.load(other / "moe_static_dynamo.pbtxt")
