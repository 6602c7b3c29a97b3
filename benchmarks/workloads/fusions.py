"""Fuses each MatMul and Add of a chain into one node, and prints how long the pass took as JSON.

Usage: fusions.py esgen|onnxscript COUNT
"""

import gc
import json
import sys
import time
from collections.abc import Callable
from typing import Any


def with_esgen(count: int) -> Callable[[], int]:
    from esgen import GraphBuilder, passes
    from esgen.ops import MatMul

    class Fuse(passes.PatternFusionPass):
        @passes.pattern
        def product_plus_bias(self, inputs: passes.PatternInputs) -> Any:
            a, b, bias = inputs[:3]
            return MatMul(a, b) + bias

        def replacement(self, inputs: Any) -> Any:  # type: ignore[override]
            a, b, bias = inputs[:3]
            return MatMul(a, b, bias)

    builder = GraphBuilder("chain")
    y, weight, bias = (builder.create_input(index, shape=shape) for index, shape in enumerate([[8, 8], [8, 8], [8]]))
    for _ in range(count):
        y = MatMul(y, weight) + bias
    graph = builder.build_and_reset([y])
    return lambda: len(passes.run(graph, Fuse).replaced)


def with_onnxscript(count: int) -> Callable[[], int]:
    from onnx import TensorProto, helper
    from onnxscript import ir
    from onnxscript.rewriter import pattern

    def declared(name: str, *shape: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    nodes = []
    for i in range(count):
        nodes.append(helper.make_node("MatMul", [f"y{i}", "weight"], [f"product{i}"]))
        nodes.append(helper.make_node("Add", [f"product{i}", "bias"], [f"y{i + 1}"]))
    inputs = [declared("y0", 8, 8), declared("weight", 8, 8), declared("bias", 8)]
    model = ir.from_proto(helper.make_model(helper.make_graph(nodes, "chain", inputs, [declared(f"y{count}", 8, 8)])))
    rule = pattern.RewriteRule(
        lambda op, a, b, bias: op.Add(op.MatMul(a, b), bias), lambda op, a, b, bias: op.Gemm(a, b, bias)
    )
    return lambda: int(rule.apply_to_model(model))


def main(contender: str, count: int) -> None:
    fuse = {"esgen": with_esgen, "onnxscript": with_onnxscript}[contender](count)
    gc.collect()
    start = time.process_time()
    fused = fuse()
    seconds = time.process_time() - start
    if fused != count:
        sys.exit(f"{fused} of {count} were fused")
    print(json.dumps({"fuse": seconds}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
