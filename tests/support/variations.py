"""A seeded property test of rules, which `support.cpu.check` applies to the calls of the value tests.

Each variation changes one thing in a valid call: a size, a rank, a type or an attribute. Whatever comes of that,

- the rule and the CPU must agree on the types and shapes of the results;
- a rule that knows only some sizes must not refuse a call that runs, nor contradict its results.

ESGEN_VARIATIONS sets how many variations of each call are tried.
"""

import os

import numpy as np

from esgen import GraphError, Session
from esgen.graph.arrays import data_type_of
from esgen.onnx import NodeError

COUNT = int(os.environ.get("ESGEN_VARIATIONS", "2"))


def _map_arrays(change, argument):
    if isinstance(argument, np.ndarray):
        return change(argument)
    if isinstance(argument, list):
        return [_map_arrays(change, each) for each in argument]
    if hasattr(argument, "_replace"):
        return argument._replace(array=change(argument.array))
    return argument


def _other_value(draw, value):
    if isinstance(value, bool):
        return not value
    if type(value) is int:
        return draw.choice(0, -1, value + 1, value - 1)
    if isinstance(value, list) and value and all(type(each) is int for each in value):
        at = draw.int(0, len(value) - 1)
        return draw.choice([], value[1:], [*value[:at], _other_value(draw, value[at]), *value[at + 1 :]])
    return value


def varied(draw, arguments, attrs):
    """The arguments and attributes of a similar call."""
    arrays = []
    _map_arrays(lambda array: arrays.append(array) or array, list(arguments))
    kind = draw.choice("size", "size", "rank", "type", *["attribute"] * 2 * bool(attrs), "literal")
    if kind == "attribute":
        name = draw.choice(*attrs)
        return arguments, attrs | {name: _other_value(draw, attrs[name])}
    if kind == "literal" or not arrays:
        at = draw.int(0, len(arguments) - 1)
        return [_other_value(draw, each) if index == at else each for index, each in enumerate(arguments)], attrs

    chosen, everywhere = draw.choice(*arrays), draw.flag()
    old = draw.choice(*chosen.shape or [1])
    new, dtype, grows = draw.choice(0, 1, old + 1, 2 * old), draw.choice("f2", "f4", "f8"), draw.flag()

    def change(array):
        if array is not chosen and not everywhere:
            return array
        if kind == "type":
            return array.astype(dtype) if array.dtype == chosen.dtype else array
        if kind == "size":
            return np.resize(array, [new if size == old else size for size in array.shape])
        return array[None] if grows else np.resize(array, array.shape[1:])

    with np.errstate(all="ignore"):
        return _map_arrays(change, list(arguments)), attrs


def assert_inferred(graph, results):
    for output, result in zip(graph.outputs, results, strict=True):
        assert output.data_type in (None, data_type_of(result.dtype))
        if output.shape is not None:
            assert len(output.shape) == result.ndim, (output.shape, result.shape)
            assert all(size in (-1, real) for size, real in zip(output.shape, result.shape, strict=True))


def assert_inferred_from_less(draw, graph, results):
    """Opens some of the sizes of the inputs."""
    graph = graph.copy()
    for node in graph.inputs:
        node.output().set_shape([draw.choice(size, -1) for size in node.output().shape])
    assert [problem for problem in graph.check() if problem.severity == "error"] == []
    assert_inferred(graph, results)


def assert_rule_agrees(draw, build):
    """`build` gives a graph and its feeds."""
    try:
        graph, feeds = build()
    except (GraphError, TypeError, ValueError, IndexError):
        return
    try:
        results = Session(device="cpu").run(graph, feeds)
    except NodeError as error:
        assert "but its rule says" not in str(error) or graph.check(), str(error)
        return
    assert_inferred(graph, results)
    assert_inferred_from_less(draw, graph, results)
