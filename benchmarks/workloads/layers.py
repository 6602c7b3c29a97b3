"""Does one thing with a loaded graph of dense layers, and prints what that cost as JSON. Imports are not counted.

Usage: layers.py WORK NODES
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import esgen
from esgen.ops import Add, MatMul, Relu

SHAPES = {"x": [4, 8], "w": [8, 8], "b": [8]}


def loaded_graph(nodes: int, path: Path) -> esgen.Graph:
    builder = esgen.GraphBuilder("layers")
    y, w, b = (builder.create_input(index, shape=shape) for index, shape in enumerate(SHAPES.values()))
    for _ in range(nodes // 3):
        y = Relu(Add(MatMul(y, w), b))
    builder.build_and_reset([y]).save_to_air(path)
    return esgen.Graph.load(path)


def onnx_inference(nodes: int) -> Callable[[], object]:
    from onnx import TensorProto, helper, shape_inference

    steps, y = [], "x"
    for number in range(nodes):
        op_type, *others = [("MatMul", "w"), ("Add", "b"), ("Relu",)][number % 3]
        steps.append(helper.make_node(op_type, [y, *others], [y := f"y{number}"]))
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in SHAPES.items()]
    model = helper.make_model(helper.make_graph(steps, "layers", inputs, [helper.make_empty_tensor_value_info(y)]))
    return lambda: shape_inference.infer_shapes(model, strict_mode=True)


def prepare(work: str, nodes: int, folder: Path) -> Callable[[], object]:
    if work == "infer_onnx":
        return onnx_inference(nodes)
    graph = loaded_graph(nodes, folder / "layers.air")
    if work == "infer":
        return graph.infer
    if work in ("to_python", "to_cpp"):
        from esgen.commands import main

        output = str(folder / "source")
        return lambda: (
            sys.exit(1) if main(["convert", str(folder / "layers.air"), "--to", work[3:], "-o", output]) else 0
        )
    if work == "to_viewer":
        is_peer = find_spec("esgen.viewer")  # The release that this row is measured against.
        module, name = ("esgen.viewer", "to_viewable_onnx") if is_peer else ("esgen.graph.files", "viewer_model")
        model_of = getattr(import_module(module), name)
        return lambda: model_of(graph)
    from esgen.onnx import to_onnx

    session = esgen.Session(device="cpu")
    return (lambda: to_onnx(graph)) if work == "to_onnx" else lambda: session.add_graph(1, graph)


def seconds(work: str, nodes: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        action = prepare(work, nodes, Path(folder))
        start = time.process_time()
        action()
        return time.process_time() - start


if __name__ == "__main__":
    work, nodes = sys.argv[1], int(sys.argv[2])
    if not work.startswith("infer"):
        seconds(work, 3)  # These import on first use.
    print(json.dumps({"infer" if work == "infer_onnx" else work: seconds(work, nodes)}))
