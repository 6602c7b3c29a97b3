"""Real files of GE's: the graphs that its ONNX parser made, and models that atc compiled."""

import csv
import io
import os
import runpy
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest

from esgen import Graph, GraphBuilder, Session
from esgen.commands import main
from esgen.onnx import from_onnx
from esgen.ops import Assign
from esgen.testing import graph_differences
from support.onnx_cases import is_random, outcome

# ONNX Runtime leaves out the epsilon of ONNX's definition, and divides 0 by 0.
RUNTIME_FAULTS = {"MeanVarianceNormalization.mvn_zero_variance.v17"}


@pytest.fixture
def cases(reference_dir):
    with zipfile.ZipFile(reference_dir / "onnx/cases.zip") as archive:
        yield archive


@pytest.mark.slow
def test_the_parsers_graphs_run(cases):
    verdicts = defaultdict(list)
    for name, parser, earlier in csv.reader(cases.read("index.tsv").decode().splitlines(), delimiter="\t"):
        if parser != "parsed" or earlier == "differs":
            continue
        model, graph = onnx.load_from_string(cases.read(f"{name}.onnx")), Graph.from_bytes(cases.read(f"{name}.air"))
        arrays = np.load(io.BytesIO(cases.read(f"{name}.npz")))
        inputs = {node.name: arrays[f"in:{node.name}"] for node in graph.inputs}
        expected = [arrays[f"out:{index}"] for index in range(len(model.graph.output))]
        verdict, _ = outcome(graph, inputs, expected, values=not is_random(model))
        verdicts[verdict].append(name)
        # Where the parser dropped a part of the model, only `check` of the model itself can tell.
        if verdict == "wrong" and name not in RUNTIME_FAULTS:
            assert graph.check() or from_onnx(model).check(), name
    assert len(verdicts["same"]) + len(verdicts["wrong"]) >= 0.93 * sum(map(len, verdicts.values()))
    assert len(verdicts["wrong"]) < 20


@pytest.mark.parametrize("name", ["mobilenet_v2.v13", "bert.v17"])
@pytest.mark.parametrize("suffix", [".air", ".onnx"])
def test_a_model_becomes_a_program_with_a_statement_for_each_node(cases, name, suffix, tmp_path):
    path, program = cases.extract(f"model.{name}{suffix}", tmp_path), tmp_path / "model.py"
    assert main(["convert", path, "--to", "python", "-o", str(program)]) == 0
    graph = Graph.load(path)
    assert graph_differences(graph, runpy.run_path(program)["build"]()) == []
    statements = [line for line in program.read_text().splitlines() if not line.startswith(8 * " ")]
    assert len(statements) < len(graph.nodes) + 40


@pytest.mark.skipif("ESGEN_COMPILED_DIR" not in os.environ, reason="needs models that atc compiled")
def test_compiled_models_have_no_error_and_show_their_stated_shapes():
    paths = [path for path in Path(os.environ["ESGEN_COMPILED_DIR"]).iterdir() if path.suffix in (".om", ".json")]
    assert paths
    for graph in map(Graph.load, paths):
        assert [str(problem) for problem in graph.check() if problem.severity == "error"] == []
        for node in graph.get_all_nodes():
            for index in range(node.get_outputs_size()):
                stated, shown = node.get_output_desc(index), node.output(index)
                assert (shown.data_type, list(shown.shape)) == (stated.data_type, stated.shape), node


def test_a_variable_runs_with_the_defaults_that_ge_stored():
    builder = GraphBuilder("state")
    total = builder.create_variable(0, "total").set_shape([2])
    for name in ("container", "shared_name"):
        total.node.set_attr(name, "")
    graph = builder.build_and_reset([Assign(total, np.float32([1, 2]))])
    assert Session(device="cpu").run(Graph.from_bytes(graph.to_bytes()))[0].tolist() == [1, 2]
