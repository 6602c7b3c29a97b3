"""Imported operators give ONNX Runtime's results, above all in the forms that GE's parser gets wrong."""

import re

import numpy as np
import pytest
from onnx import defs

from esgen import Graph
from esgen.convert.from_onnx.table import IMPORTERS
from esgen.onnx import from_onnx
from support import ROOT
from support.onnx_cases import outcome, parsed, random_inputs, runtime_results

IMAGE = "(float[2,2,6,7] x) => (float[] y)"
SQUEEZE_IF = """<int64 one = {1}, int64[1] last = {1}> {
    s = Shape(x) n = Gather(s, one) c = Equal(n, one)
    y = If(c) <then_branch = t () => (float[] a) { a = Squeeze(x, last) },
               else_branch = e () => (float[] b) { b = Identity(x) }> }"""

# The opset, the graph, and what the finding about GE's parser says. None stands for no finding.
CASES = {
    "gemm": (17, "(float[3,4] a, float[5,4] b, float[5] c) => (float[] y) { y = Gemm<transB=1>(a, b, c) }", None),
    "gemm alpha": (17, "(float[3,3] a) => (float[] y) { y = Gemm<alpha=2.0>(a, a) }", "ignores alpha"),
    "dot": (17, "(float[3] a) => (float[] y) { y = MatMul(a, a) }", "two vectors"),
    "layer norm": (17, "(float[N,4] x, float[4] g) => (float[] y) { y = LayerNormalization(x, g) }", None),
    "shape": (17, "(float[2,3,4] x) => (int64[] y) { y = Shape<start=1, end=-1>(x) }", "start and end"),
    "mod": (17, "(int32[9] x) => (int32[] y) <int32 d = {3}> { y = Mod(x, d) }", "fmod=0"),
    "clip": (17, "(float[9] x) => (float[] y) <float a = {1}, float b = {0}> { y = Clip(x, a, b) }", "above max"),
    "clip to cast bounds": (
        17,
        "(float[9] x) => (float[] y) <int64 a = {0}, float b = {1}> { c = Cast<to=1>(a) y = Clip(x, c, b) }",
        None,
    ),
    "old softmax": (11, "(float[2,3,4] x) => (float[] y) { y = Softmax(x) }", None),
    "old log softmax": (11, "(float[2,3,4] x) => (float[] y) { y = LogSoftmax(x) }", "does not flatten"),
    "old hardmax": (11, "(float[2,3,4] x) => (float[] y) { y = Hardmax(x) }", "does not flatten"),
    "prelu": (17, "(float[2,3,3] x, float[3] s) => (float[] y) { y = PRelu(x, s) }", "lies along it"),
    "transpose": (17, "(float[2,3,4] x) => (float[] y) { y = Transpose(x) }", "without perm"),
    "uneven split": (18, "(float[7] x) => (float[] a, float[] b) { a, b = Split<num_outputs=2>(x) }", "unequal"),
    "open split": (18, "(float[N] x) => (float[] a, float[] b) { a, b = Split<num_outputs=2>(x) }", None),
    "backward slice": (
        17,
        "(float[4] x) => (float[] y) <int64[1] a = {-6}, int64[1] b = {-9}, int64[1] s = {-1}> "
        "{ y = Slice(x, a, b, s, s) }",
        "backward slice",
    ),
    "pad axes": (18, f'{IMAGE} <int64[2] p = {{1,2}}, int64[1] a = {{-1}}> {{ y = Pad(x, p, "", a) }}', "with axes"),
    "top k": (17, "(float[9] x) => (float[] v, int64[] i) <int64[1] k = {3}> { v, i = TopK(x, k) }", "int32"),
    "last arg max": (17, "(int32[40] x) => (int64[] y) { y = ArgMax<select_last_index=1>(x) }", "select_last"),
    "only 1 keeps the axes": (
        17,
        "(float[2,3] x) => (float[] a, float[] b, float[] c, float[] d, int64[] e) { a = ReduceMax<keepdims=2>(x) "
        "b = ReduceL2<keepdims=2>(x) c = ReduceSumSquare<keepdims=-1>(x) d = ReduceLogSumExp<keepdims=2>(x) "
        "e = ArgMax<keepdims=2>(x) }",
        None,
    ),
    "unique": (
        17,
        "(float[20] x) => (float[] y, int64[] i, int64[] v, int64[] c) "
        "{ r = Round(x) y, i, v, c = Unique<sorted=0>(r) }",
        "first occurrence",
    ),
    "scatter": (
        18,
        "(float[4,2] x, float[3,2] u) => (float[] y) <int64[3,1] i = {1,-3,0}> "
        '{ y = ScatterND<reduction="max">(x, i, u) }',
        "ignores reduction",
    ),
    "dilated pool": (17, f"{IMAGE} {{ y = MaxPool<kernel_shape=[2,2], dilations=[2,1]>(x) }}", "dilations"),
    "large pool": (
        17,
        "(float[1,1,17,17] x) => (float[] y) { y = MaxPool<kernel_shape=[16,16], pads=[1,0,0,1]>(x) }",
        None,
    ),
    "pool indices": (
        17,
        "(float[2,2,6,7] x) => (float[] y, int64[] i) { y, i = MaxPool<kernel_shape=[2,3], pads=[1,1,0,1]>(x) }",
        "with indices",
    ),
    "same lower": (17, f'{IMAGE} {{ y = AveragePool<kernel_shape=[2,2], auto_pad="SAME_LOWER">(x) }}', "SAME_LOWER"),
    "overhanging average": (
        17,
        f"{IMAGE} {{ y = AveragePool<kernel_shape=[3,2], strides=[2,2], ceil_mode=1, count_include_pad=1>(x) }}",
        None,
    ),
    "open convolution": (
        17,
        '(float[1,2,H,W] x, float[3,2,2,2] w) => (float[] y) { y = Conv<strides=[2,2], auto_pad="SAME_LOWER">(x, w) }',
        None,
    ),
    "channels last": (
        17,
        "(float[1,5,5,5] x, float[5,5,2,2] w) => (float[] y) { t = Transpose<perm=[0,3,1,2]>(x) "
        "c = Conv<kernel_shape=[2,2]>(t, w) u = Transpose<perm=[0,2,3,1]>(c) y = LRN<size=3, alpha=1.0>(u) }",
        None,
    ),
    "transposed line": (
        17,
        "(float[1,2,N] x, float[2,3,3] w) => (float[] y) { y = ConvTranspose<strides=[2], pads=[1,0]>(x, w) }",
        "without kernel_shape",
    ),
    "nearest": (17, f'{IMAGE} <float[4] s = {{1,1,2,3}}> {{ y = Resize(x, "", s) }}', None),
    "fractional": (17, f'{IMAGE} <float[4] s = {{1,1,0.6,1.3}}> {{ y = Resize<mode="linear">(x, "", s) }}', "rounds"),
    "antialias": (
        18,
        f'{IMAGE} <int64[4] s = {{2,2,3,4}}> {{ y = Resize<mode="linear", antialias=1>(x, "", "", s) }}',
        "antialias",
    ),
    "gru": (
        17,
        "(float[3,2,4] x, float[2,6,4] w, float[2,6,2] r, float[2,12] b) => (float[] y, float[] h) "
        '{ y, h = GRU<hidden_size=2, direction="bidirectional">(x, w, r, b) }',
        "linear_before_reset",
    ),
    "quantized": (
        17,
        "(float[3,4] x) => (float[] y) <float[4] s = {0.01,0.1,1,2}, int8[4] z = {1,2,3,4}> "
        "{ q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z) }",
        "no published parser",
    ),
    "stft": (
        17,
        "(float[2,20,1] x, float[8] w) => (float[] y) <int64 s = {3}> { y = STFT(x, s, w) }",
        "no published parser",
    ),
    "gelu": (20, "(float[9] x) => (float[] y) { y = Gelu(x) }", "no published parser"),
    "rms norm": (23, "(float[2,4] x, float[4] g) => (float[] y) { y = RMSNormalization(x, g) }", "no published"),
    "attention": (23, "(float[1,2,3,4] q) => (float[] y) { y = Attention<is_causal=1>(q, q, q) }", "no published"),
    "sequence": (
        17,
        "(float[3,2] x) => (float[] y) "
        "{ s = SplitToSequence(x) t = SequenceErase(s) y = ConcatFromSequence<axis=1>(t) }",
        None,
    ),
    "branch that squeezes": (17, f"(float[3,1] x) => (float[] y) {SQUEEZE_IF}", None),
    "branch on an open size": (17, f"(float[3,N] x) => (float[] y) {SQUEEZE_IF}", None),
    "loop": (
        17,
        """(float[N] x) => (float[] last, float[] all) <int64 n = {3}> {
            last, all = Loop(n, "", x) <body = b (int64 i, bool c, float[M] a) => (bool d, float[K] o, float[N] p) {
                d = Identity(c) o = Concat<axis=0>(a, x) f = Cast<to=1>(i) p = Mul(x, f) }> }""",
        "no published parser",
    ),
    "scan": (
        17,
        """(float[2] s, float[2,4] x) => (float[] last, float[] all) {
            last, all = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1],
                body = b (float[2] a, float[2] e) => (float[2] o, float[2] p) { o = Add(a, e) p = Neg(o) }>(s, x) }""",
        "no published parser",
    ),
    "constant output": (17, "(float[2] x) => (float[] y) <float[1] w = {2}> { y = Neg(w) }", "depends on no input"),
}


@pytest.mark.parametrize("name", CASES)
def test_results_and_findings(name):
    opset, text, finding = CASES[name]
    model = parsed(text, opset)
    inputs, graph = random_inputs(model), from_onnx(model)
    assert outcome(Graph.from_bytes(graph.to_bytes()), inputs, runtime_results(model, inputs)) == ("same", "")
    messages = [problem.message for problem in graph.check() if "atc" in problem.message]
    assert any(finding in message for message in messages) if finding else messages == []


def test_broadcasting_before_opset_7():
    graph = from_onnx(parsed("(float[2,3,4] a, float[3] b) => (float[] y) { y = Add<broadcast=1, axis=1>(a, b) }", 6))
    a, b = np.zeros((2, 3, 4), np.float32), np.arange(3, dtype=np.float32)
    assert outcome(graph, [a, b], [a + b[:, None]]) == ("same", "")


def test_the_nodes_are_those_of_the_parser():
    graph = from_onnx(parsed(CASES["layer norm"][1].replace("(x, g)", "(x, g, g)")))
    assert len(graph.nodes) == 2 + 13 + 1
    types = [node.type for node in from_onnx(parsed(CASES["gemm"][1])).nodes]
    assert types[3:] == ["MatMulV2", "Add", "NetOutput"]


def test_the_manual_lists_the_operators_that_are_left():
    page = (ROOT / "docs/reference/onnx.md").read_text()
    listed = set(re.search(r"^\| In any form \| (.*) \|$", page, re.MULTILINE)[1].split(", "))
    newest = int(re.search(r"up to opset (\d+)", page)[1])
    schemas = {each.name: each for each in defs.get_all_schemas() if not each.domain}
    left = {
        name
        for name, each in schemas.items()
        if ("", name) not in IMPORTERS and not each.has_function and not each.has_context_dependent_function
    }
    assert {name for name in left if schemas[name].since_version <= newest} <= listed
    assert listed & schemas.keys() <= left
