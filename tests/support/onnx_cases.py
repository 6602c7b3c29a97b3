"""Compares imported ONNX models with expected results, and with the graphs of GE's own parser."""

from collections import Counter

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper, parser

from esgen import Session
from esgen.graph.binding import why_opaque

# Their results are not those of another runtime.
RANDOM = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}


def is_random(model):
    return any(node.op_type in RANDOM for node in model.graph.node)


def as_array(value):
    return numpy_helper.to_array(value) if hasattr(value, "raw_data") else value


def outcome(graph, inputs, expected, *, values=True, rtol=1e-3, atol=1e-5):
    """ "same", "opaque", "not run", "invalid" or "wrong", and the cause."""
    for problem in graph.check():
        if problem.severity == "error":
            return "invalid", str(problem)
    for reason in filter(None, map(why_opaque, graph.get_all_nodes())):
        return "opaque", reason
    try:
        results = Session(device="cpu").run(graph, inputs)
    except (ValueError, RuntimeError, TypeError) as error:
        return "not run", str(error)
    for result, wanted in zip(results, map(np.asarray, expected), strict=True):
        if (result.dtype, result.shape) != (wanted.dtype, wanted.shape):
            return "wrong", f"{result.dtype}{result.shape} is not {wanted.dtype}{wanted.shape}"
        if not values:
            continue
        if wanted.dtype.kind in "biu":
            agrees = np.array_equal(result, wanted)
        else:
            relative = max(rtol, {"bfloat16": 2**-6, "float16": 2**-9}.get(wanted.dtype.name, 0))
            agrees = np.allclose(result.astype(float), wanted.astype(float), relative, atol, equal_nan=True)
        if not agrees:
            return "wrong", f"{result.ravel()[:8]} is not {wanted.ravel()[:8]}"
    return "same", ""


def structure(graph):
    """Equal for graphs with the same node types and edges, whatever their names and order."""
    keys = {}
    for node in graph.sorted_nodes():
        sources = [(slot.source.output, keys[slot.source.node]) if slot.source else None for slot in node.inputs]
        while sources and sources[-1] is None:
            sources.pop()
        awaited = frozenset(keys[each] for each in node.control_inputs)
        subgraphs = tuple(frozenset(structure(each).items()) for each in node.subgraphs)
        keys[node] = hash((node.type, node.attrs.get("index"), tuple(sources), awaited, subgraphs))
    return Counter((node.type, key) for node, key in keys.items())


def parsed(text, opset=17, *, functions="", domains=""):
    """A model from ONNX's text form of a graph, without its name."""
    return parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}{domains}]> model {text} {functions}')


def runtime_results(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)


def random_inputs(model, open_size=5):
    random, inputs = np.random.default_rng(0), {}
    for each in model.graph.input:
        tensor = each.type.tensor_type
        shape = [size.dim_value if size.HasField("dim_value") else open_size for size in tensor.shape.dim]
        inputs[each.name] = np.asarray(random.normal(size=shape) * 2, helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return inputs
