"""Calls each operator of a `ge.es` plugin twice and saves the graph: call_every_operator.py PLUGIN NAMES_FROM OUT.

The first call leaves out what it can, the second passes everything. Only what both plugins hold is called.
"""

import inspect
import sys

import ge.es
from ge.es import GraphBuilder
from ge.graph import DataType, Tensor

ours = ge.es.get_plugin("ours")
plugin, other = map(ge.es.get_plugin, sys.argv[1:3])
builder = GraphBuilder("every_operator")
VALUES = {
    "int": 1,
    "float": 0.375,
    "bool": True,
    "str": "text",
    "DataType": DataType.DT_INT16,
    "Sequence[int]": [3, 4],
    "Sequence[float]": [0.5, -2.0],
    "Sequence[bool]": [False, True],
    "Sequence[DataType]": [DataType.DT_BOOL],
    "Sequence[str]": ["a", ""],
    "Sequence[Sequence[int]]": [[1], [], [2, 3]],
}


def function_of(package, name):
    """The original's packages do not export a name that starts with an underscore, though they hold its module."""
    return getattr(package, name, None) or getattr(getattr(package, f"es_{name}", None), name, None)


def subgraph(name):
    inner = GraphBuilder(name)
    return inner.build_and_reset([inner.create_input(0)])


def argument(annotation, source, unique_name):
    annotation = annotation.removesuffix(" | None")
    if "TensorHolder" in annotation:
        return [source] if annotation.startswith("Sequence") else source
    if annotation == "GraphBuilder":
        return builder
    if "Graph" in annotation:
        return [subgraph(unique_name)] if annotation.startswith("Sequence") else subgraph(unique_name)
    return Tensor([7], None, DataType.DT_INT32, shape=[1]) if annotation == "Tensor" else VALUES[annotation]


names = [name for name in ours.__all__ if inspect.isfunction(getattr(ours, name))]
names = [name for name in names if function_of(plugin, name) and function_of(other, name)]
for index, name in enumerate(names):
    source = builder.create_input(index)
    for everything in (False, True):
        values = {
            parameter.name: argument(parameter.annotation, source, f"{name}_{parameter.name}_{everything}")
            for parameter in inspect.signature(getattr(ours, name)).parameters.values()
            # The original's own defaults are inexact for floats, and work only once for tensors.
            if everything
            or parameter.default is parameter.empty
            or parameter.annotation in ("float", "Sequence[float]", "Tensor | None", "GraphBuilder | None")
        }
        function_of(plugin, name)(**values)
builder.build_and_reset().save_to_air(sys.argv[3])
print(len(names), "operators")
