"""Builds small graphs, runs them on the CPU and compares the results."""

import os
import re
import zlib
from functools import partial
from typing import NamedTuple

import ml_dtypes
import numpy as np
import onnx
import onnxruntime

from esgen import Format, GraphBuilder, Session, TensorHolder, ops
from esgen.graph.arrays import data_type_of
from esgen.onnx import NodeError, to_onnx
from support import variations
from support.oracles import laid_out

BF16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype("f4"), np.dtype("f2"), BF16, np.dtype("f8")]
NO_DOUBLE = FLOATS[:3]
INTEGERS = [np.dtype(code) for code in ("i4", "i8", "i1", "i2", "u1", "u2", "u4")]
NUMBERS = FLOATS + INTEGERS
EVERY_TYPE = [*NUMBERS, np.dtype("u8"), np.dtype(bool)]

# Half-precision results are rounded once, so they may be one step from the rounded exact result.
_RELATIVE_ERROR = {np.dtype("f8"): 1e-7, np.dtype("f4"): 2e-5, np.dtype("f2"): 2**-10, BF16: 2**-7}
_SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, 1, -1, 0.5, 1.5, -2.5, 1e-6, -1e-6, 30, -15, -30], "f4")
_varied = set()
# The value tests try more types than kernels take, and some calls that GE treats in a surprising way.
_EXPECTED_WARNINGS = re.compile("does not list|no kernel takes|differ in type|GE casts|atc refuses|linear_before_reset")


class Draw:
    """Seeded shapes, tensors and choices."""

    def __init__(self, *seed):
        self.rng = np.random.default_rng(zlib.crc32(repr(seed).encode()))

    def int(self, low, high):
        """Both ends are included."""
        return int(self.rng.integers(low, high + 1))

    def flag(self):
        return bool(self.int(0, 1))

    def choice(self, *options):
        return options[self.int(0, len(options) - 1)]

    def shape(self, least_rank=0, most_rank=4, smallest=1):
        return [self.int(smallest, 4) for _ in range(self.int(least_rank, most_rank))]

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank, least=0):
        """Distinct, in any order, and counted from either end."""
        return [int(axis) - rank * self.flag() for axis in self.rng.permutation(rank)[: self.int(least, rank)]]

    def broadcastable(self, shape):
        return [self.choice(size, size, 1) for size in shape[self.int(0, len(shape)) :]]

    def tensor(self, shape, dtype="f4", low=None, high=None):
        """Floats lie in [-4, 4] and integers span their type, unless bounds are given."""
        dtype = np.dtype(dtype)
        if dtype in FLOATS:
            return np.asarray(self.rng.uniform(-4 if low is None else low, high or 4, shape)).astype(dtype)
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = least if low is None else max(low, least), most if high is None else high
        return np.asarray(self.rng.integers(low, high, shape, dtype, endpoint=True))


class Formatted(NamedTuple):
    array: np.ndarray
    layout: str


def formatted(channels_first, layout):
    return Formatted(laid_out(channels_first, layout), layout)


class Fixed(NamedTuple):
    """A constant in place of a graph input."""

    array: np.ndarray


def exact(array):
    """Floats as float64, for computing what to expect."""
    return array.astype("f8") if array.dtype in FLOATS else array


def graph_of(build, *arguments, shapes=True, check=True):
    """The graph of `build(*arguments)`, and its inputs: each array among the arguments, or in a list, becomes one."""
    builder, feeds = GraphBuilder("test", check=check), []

    def operand(argument):
        if isinstance(argument, Fixed):
            return builder.create_const(argument.array)
        if isinstance(argument, list) and any(isinstance(each, np.ndarray) for each in argument):
            return [operand(each) for each in argument]
        array, layout = argument if isinstance(argument, Formatted) else (argument, "ND")
        if not isinstance(array, np.ndarray):
            return argument
        feeds.append(array)
        return builder.create_input(
            len(feeds) - 1,
            data_type=data_type_of(array.dtype) if shapes else None,
            format=Format[f"FORMAT_{layout}"],
            shape=list(array.shape) if shapes else None,
        )

    results = build(*map(operand, arguments))
    return builder.build_and_reset([results] if isinstance(results, TensorHolder) else list(results)), feeds


def run(build, *arguments):
    return Session(device="cpu").run(*graph_of(build, *arguments))


def ints(values, dtype="i8"):
    return Fixed(np.array(values, dtype))


def either(draw, values):
    """Integers as a constant or as an input."""
    array = np.array(values, draw.choice("i4", "i8"))
    return draw.choice(array, Fixed(array))


def run_onnx(model, feeds):
    """On a plain ONNX Runtime session, as a user of the exported model would."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return session.run(None, {port.name: feed for port, feed in zip(session.get_inputs(), feeds, strict=True)})


def assert_close(actual, expected, slack=0.0):
    """`slack` is an absolute error, for sums whose terms cancel."""
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, map(np.asarray, expected), strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if got.dtype in FLOATS:
            tiniest = float(ml_dtypes.finfo(got.dtype).smallest_subnormal)
            np.testing.assert_allclose(exact(got), exact(wanted), _RELATIVE_ERROR[got.dtype], max(slack, tiniest))
        else:
            np.testing.assert_array_equal(got, wanted)


def check(operator, arguments, expected, *, slack=0.0, **attrs):
    """An operator, or a function of operators, gives `expected` in a Session, and as ONNX with open sizes."""
    expected = expected if isinstance(expected, list) else [expected]
    graph, feeds = check_in_session(operator, arguments, expected, slack=slack, **attrs)
    shapes = {node.name: [-1] * feed.ndim for node, feed in zip(graph.inputs, feeds, strict=True)}
    try:
        model = to_onnx(graph, input_shapes=shapes)
    except NodeError as error:
        assert "known before the graph runs" in str(error)
        model = to_onnx(graph)
    onnx.checker.check_model(model, full_check=True)
    # Types that its Python API cannot pass.
    if all(np.asarray(array).dtype not in (BF16, ml_dtypes.int4) for array in (*feeds, *expected)):
        assert_close(run_onnx(model.SerializeToString(), feeds), expected, slack)


def check_in_session(operator, arguments, expected, *, slack=0.0, **attrs):
    """Like `check`, for what does not export: an operator in NumPy, or a parameter that is not constant."""
    function = getattr(ops, operator) if isinstance(operator, str) else operator

    def build(arguments, attrs):
        return graph_of(lambda *operands: function(*operands, **attrs), *arguments)

    graph, feeds = build(arguments, attrs)
    results = Session(device="cpu").run(graph, feeds)
    assert_close(results, expected if isinstance(expected, list) else [expected], slack)
    assert [str(problem) for problem in graph.check() if not _EXPECTED_WARNINGS.search(problem.message)] == []

    # Only a test's first call of an operator is varied, so that a test does the same whichever others run.
    key = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition("::")[2], graph.outputs[0].node.type
    if key not in _varied:
        _varied.add(key)
        draw = Draw(key)
        variations.assert_inferred_from_less(draw, graph, results)
        for _ in range(variations.COUNT):
            call = variations.varied(draw, arguments, attrs)
            variations.assert_rule_agrees(draw, partial(build, *call))
    return graph, feeds


def check_rounded(operator, arguments, expected, dtypes="f4", **options):
    """Like `check`, after rounding exact results to one type, or each to its own."""
    expected = expected if isinstance(expected, list) else [expected]
    dtypes = dtypes if isinstance(dtypes, list) else [dtypes] * len(expected)
    results = [np.asarray(each).astype(dtype) for each, dtype in zip(expected, dtypes, strict=True)]
    check(operator, arguments, results, **options)


def rounded(result, dtype):
    result = np.asarray(result)
    return result if result.dtype == bool else result.astype(dtype)


def check_unary(name, formula, dtypes, attrs=None):
    """In each type, for no elements, and for special values."""
    draw, attrs = Draw(name), attrs or {}
    for x in [*(draw.tensor(draw.shape(), dtype) for dtype in dtypes), draw.tensor([2, 0], dtypes[0])]:
        check(name, [x], rounded(formula(exact(x)), x.dtype), **attrs)
    if _SPECIAL.dtype in dtypes:
        check(name, [_SPECIAL], rounded(formula(exact(_SPECIAL)), "f4"), slack=1e-37, **attrs)


def check_binary(name, formula, dtypes):
    """In each type, with either operand broadcast, and for each pair of special values."""
    draw = Draw(name)
    for dtype in dtypes:
        shape = draw.shape(least_rank=2)
        a, b = draw.tensor(shape, dtype), draw.tensor(draw.broadcastable(shape), dtype)
        a.flat[0] = b.flat[0]
        for x1, x2 in [(a, b), (b, a)]:
            check(name, [x1, x2], rounded(formula(exact(x1), exact(x2)), dtype))
    if _SPECIAL.dtype in dtypes:
        check(name, [_SPECIAL[:, None], _SPECIAL], formula(_SPECIAL[:, None], _SPECIAL))


def check_attributes(name, formula, attributes):
    """With random values for these float attributes."""
    draw = Draw(name)
    for dtype in FLOATS * 2:
        x, values = draw.tensor([9], dtype), [draw.choice(0.125, 0.375, 1.5, 2.25) for _ in attributes]
        expected = rounded(formula(exact(x), *values), dtype)
        check(name, [x], expected, slack=1e-6, **dict(zip(attributes, values, strict=True)))


def with_stored(operator, **stored):
    """The operator, with attributes that its prototype lacks, as GE's parsers and later releases set them."""

    def call(*operands, **attrs):
        result = getattr(ops, operator)(*operands, **attrs)
        for name, value in stored.items():
            result.node.set_attr(name, value)
        return result

    return call


def outputs(operator, *indexes):
    """The operator, with only these of its outputs."""

    def chosen(*operands, **attrs):
        results = getattr(ops, operator)(*operands, **attrs)
        return [results[index] for index in indexes]

    return chosen
