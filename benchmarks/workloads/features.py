"""Uses one feature on a graph of a given form, and prints what that cost as JSON. Imports are not counted.

Usage: features.py FEATURE chain|fan|nested NODES
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import esgen
from esgen import DumpFormat, Graph, GraphBuilder, passes
from esgen.ops import AddN, Neg, PartitionedCall, Relu, Sigmoid
from esgen.testing import assert_same_graph

NODES_PER_LEVEL = 400


def built(form: str, nodes: int) -> Graph:
    builder = GraphBuilder(f"{form}_{nodes}")
    y = builder.create_input(0, shape=[4, 8])
    if form == "fan":
        return builder.build_and_reset([AddN([Relu(Neg(y)) for _ in range(nodes // 2)], N=nodes // 2)])
    if form == "nested" and nodes > NODES_PER_LEVEL:
        [y] = PartitionedCall([y], 1, built(form, nodes - NODES_PER_LEVEL))
        nodes = NODES_PER_LEVEL
    for _ in range(nodes // 2):
        y = Relu(Neg(y))
    return builder.build_and_reset([y])


class Fuse(passes.PatternFusionPass):
    @passes.pattern
    def negated_then_clipped(self, inputs: passes.PatternInputs) -> Any:
        return Relu(Neg(inputs[0]))

    def replacement(self, inputs: Any) -> Any:  # type: ignore[override]
        return Sigmoid(inputs[0])


def replace_each_relu(graph: Graph) -> None:
    for each in (graph, *graph.get_all_subgraphs()):
        for node in each.nodes:
            if node.type == "Relu":
                each.replace_node(node, Sigmoid(node.input(0)))


def prepare(feature: str, form: str, nodes: int, folder: Path) -> Callable[[], object]:
    if feature == "build":
        return lambda: built(form, nodes)
    graph = built(form, nodes)
    if feature == "dump":
        (folder / "dump.txt").write_text(graph.dump_to_stream(DumpFormat.kTxt))
        return lambda: Graph.load(folder / "dump.txt")
    if feature == "diff":
        twin = built(form, nodes)
        return lambda: assert_same_graph(graph, twin)
    if feature == "reference":
        esgen.reference("Relu")(lambda x: np.maximum(x, 0))
    if feature in ("run", "reference"):
        return lambda: esgen.Session(device="cpu").run(graph, [np.ones((4, 8), np.float32)])
    actions = {"check": Graph.check, "edit": replace_each_relu, "pass": lambda graph: passes.run(graph, Fuse)}
    return lambda: actions[feature](graph)


def seconds(feature: str, form: str, nodes: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        action = prepare(feature, form, nodes, Path(folder))
        start = time.process_time()
        action()
        return time.process_time() - start


if __name__ == "__main__":
    feature, form, nodes = sys.argv[1:]
    seconds(feature, form, 2)  # These import on first use.
    print(json.dumps({"time": seconds(feature, form, int(nodes))}))
