"""The importer against ONNX's own node tests, and against the graphs of GE's parser. No result may be wrong."""

import csv
import io
import os
import unittest
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from esgen import Graph, Session
from esgen.graph.binding import why_opaque
from esgen.onnx import NodeError, from_onnx
from support.onnx_cases import is_random, outcome, structure

pytestmark = pytest.mark.slow

PLAIN_TYPES = {*range(TensorProto.FLOAT, TensorProto.COMPLEX64), TensorProto.BFLOAT16} - {TensorProto.STRING}
# ONNX Runtime leaves out the epsilon of ONNX's definition, and divides 0 by 0.
RUNTIME_FAULTS = {"MeanVarianceNormalization.mvn_zero_variance.v17"}
# Two of its 192 results are two float16 steps away. ONNX Runtime fails it too.
TOLERANCES = {"test_attention_4d_causal_fp16": {"rtol": 2e-3}}


class Backend:
    """What `onnx.backend.test` drives."""

    def __init__(self, model):
        ends = [*model.graph.input, *model.graph.output]
        if is_random(model) or any(each.type.tensor_type.elem_type not in PLAIN_TYPES for each in ends):
            raise unittest.SkipTest
        self.graph = from_onnx(model)
        assert [str(problem) for problem in self.graph.check() if problem.severity == "error"] == []
        if any(map(why_opaque, self.graph.get_all_nodes())):
            raise NotImplementedError

    @classmethod
    def prepare(cls, model, device, **tolerances):
        return cls(model)

    @staticmethod
    def supports_device(device):
        return device == "CPU"

    def run(self, inputs):
        return Session(device="cpu").run(self.graph, inputs)


def backend_verdicts(is_wanted):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # ONNX computes its expected results on loading, with overflows.
        from onnx.backend.test import BackendTest

        tests = BackendTest(Backend, test_kwargs=TOLERANCES).test_cases["OnnxBackendNodeModelTest"]
    verdicts = defaultdict(list)
    for name in filter(is_wanted, unittest.defaultTestLoader.getTestCaseNames(tests)):
        try:
            getattr(tests(name), name)()
            verdicts["same"].append(name)
        except unittest.SkipTest:
            pass
        except (NotImplementedError, NodeError):
            verdicts["left"].append(name)
        except AssertionError:
            verdicts["wrong"].append(name)
    return verdicts


def test_onnx_s_node_tests():
    verdicts = backend_verdicts(lambda name: "_expanded" not in name)  # Those repeat the others, in simpler operators.
    assert verdicts["wrong"] == []
    assert len(verdicts["same"]) > 9 * len(verdicts["left"])


@pytest.mark.skipif("ESGEN_REFERENCE_DIR" not in os.environ, reason="needs ESGEN_REFERENCE_DIR")
def test_the_cases_of_ge_s_parser():
    verdicts, has_its_nodes = defaultdict(list), []
    with zipfile.ZipFile(Path(os.environ["ESGEN_REFERENCE_DIR"], "onnx/cases.zip")) as cases:
        _, *rows = csv.reader(cases.read("index.tsv").decode().splitlines(), delimiter="\t")
        for name, _, parsed_result in rows:
            model, arrays = (
                onnx.load_from_string(cases.read(f"{name}.onnx")),
                np.load(io.BytesIO(cases.read(f"{name}.npz"))),
            )
            graph = from_onnx(model)
            inputs = {node.name: arrays[f"in:{node.name}"] for node in graph.inputs}
            expected = [arrays[f"out:{index}"] for index in range(len(graph.outputs))]
            verdicts[outcome(graph, inputs, expected, values=not is_random(model))[0]].append(name)
            if parsed_result == "same":
                has_its_nodes.append(structure(graph) == structure(Graph.from_bytes(cases.read(f"{name}.air"))))
    assert {*verdicts["wrong"], *verdicts["invalid"]} <= RUNTIME_FAULTS
    assert len(verdicts["same"]) >= 0.97 * len(rows)
    assert np.mean(has_its_nodes) >= 0.98
