"""Does one thing with an ONNX file, and prints what that cost as JSON. Imports are not counted.

Usage: models.py FUNCTION FILE perf_counter|process_time
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnxruntime

import esgen
import esgen.cpu.ops
import esgen.onnx

RUNS = 7
OPEN_SIZE = 128  # Of each open size but the batch, which is 1.
WORK, MODEL, CLOCK = sys.argv[1:]
now = getattr(time, CLOCK)


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = now()
    return action(), now() - start


def sample_inputs() -> dict[str, Any]:
    """Integers are ones, which are valid as token ids, masks and segment numbers."""
    graph = onnx.load(MODEL, load_external_data=False).graph
    weights, inputs = {each.name for each in graph.initializer}, {}
    for each in (each for each in graph.input if each.name not in weights):
        declared = each.type.tensor_type
        shape = [size.dim_value or (OPEN_SIZE if axis else 1) for axis, size in enumerate(declared.shape.dim)]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(declared.elem_type)
        values = np.random.default_rng(0).standard_normal(shape) if dtype.kind == "f" else np.ones(shape)
        inputs[each.name] = values.astype(dtype)
    return inputs


def esgen_runner(inputs: dict[str, Any]) -> Callable[[], object]:
    session = esgen.Session(device="cpu")
    session.add_graph(1, esgen.Graph.load(MODEL))
    return lambda: session.run_graph(1, list(inputs.values()))


def onnxruntime_runner(inputs: dict[str, Any]) -> Callable[[], object]:
    session = onnxruntime.InferenceSession(MODEL)
    return lambda: session.run(None, inputs)


def running(prepare: Callable[[dict[str, Any]], Callable[[], object]], runs: int) -> dict[str, float]:
    inputs = sample_inputs()
    run, loading = timed(lambda: prepare(inputs))
    first, *later = (timed(run)[1] for _ in range(1 + runs))
    return {"first": loading + first, "run": statistics.median(later or [first])}


def esgen_infer() -> dict[str, float]:
    graph = esgen.Graph.from_bytes(esgen.Graph.load(MODEL).to_bytes())  # Importing has inferred every node already.
    return {"infer": timed(graph.infer)[1] / len(graph.nodes)}


def onnx_infer() -> dict[str, float]:
    """Without the large weights, which ONNX would spend most of the time copying."""
    model = onnx.load(MODEL)
    del model.graph.value_info[:]
    for weight in model.graph.initializer:
        if len(weight.raw_data) > 1024:
            weight.ClearField("raw_data")
    return {"infer": timed(lambda: onnx.shape_inference.infer_shapes(model, data_prop=True))[1] / len(model.graph.node)}


WORKS = {
    "esgen_run": lambda: running(esgen_runner, RUNS),
    "esgen_once": lambda: running(esgen_runner, 0),
    "onnxruntime_run": lambda: running(onnxruntime_runner, RUNS),
    "esgen_infer": esgen_infer,
    "onnx_infer": onnx_infer,
}
print(json.dumps(WORKS[WORK]()))
