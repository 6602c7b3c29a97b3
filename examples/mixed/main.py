"""Python begins a graph, C++ adds a layer to it and rewrites it, and Python saves it."""

from gated import Gate
from gated.layers import fuse_gates, gated_linear

from esgen import GraphBuilder

builder = GraphBuilder("mixed")
x = builder.create_input(0, name="x", shape=(8, 2))
weight = builder.create_const([[1.0, 2.0], [3.0, 4.0]])
y = gated_linear(x, weight, gate_weight=weight)
graph = builder.build_and_reset([Gate(y, x)])

print(fuse_gates(graph), "fused:", *(node.type for node in graph.sorted_nodes()))
graph.save_to_air("mixed.air")
