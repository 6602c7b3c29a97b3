"""Right and wrong passes, after the fusions that CANN ships. Each case gives a graph and a pass that changes it."""

# ruff: noqa: E501
import inspect

import numpy as np
from ml_dtypes import bfloat16

from esgen import DataType, Format, GraphBuilder, Tensor, ops, passes
from esgen.graph.arrays import data_type_of
from esgen.ops import Cast, MatMul, ReduceMean, Relu, RmsNorm, Rsqrt, Sigmoid, SoftmaxV2, Square, Swish, Tanh
from support.passes import by_hand, graph_of

F, H, B, I = np.float32, np.float16, bfloat16, np.int32  # noqa: E741
RIGHT, WRONG = {}, {}


def weights(*shape, t=F):
    return (np.random.default_rng(shape).standard_normal(shape) / np.sqrt(shape[0])).astype(t)


def gains(size, t=F):
    return np.random.default_rng(size).uniform(0.5, 1.5, size).astype(t)


def to(x, t):
    return Cast(x, dst_type=data_type_of(np.dtype(t)))


def number(value, t):
    return np.array(value, t)


def model(body, *inputs):
    """An input is a shape, or a shape and a type."""
    builder = GraphBuilder("model")
    typed = [each if isinstance(each, tuple) else (each, F) for each in inputs]
    result = body(
        *(
            builder.create_input(i, shape=shape, data_type=data_type_of(np.dtype(t)))
            for i, (shape, t) in enumerate(typed)
        )
    )
    return builder.build_and_reset(result if isinstance(result, list) else [result])


def fusion(old, new):
    count = sum(each.default is each.empty for each in inspect.signature(old).parameters.values())

    class Fusion(passes.PatternFusionPass):
        @passes.pattern
        def matched(self, inputs):
            return old(*inputs[:count])

        def replacement(self, inputs):
            return new(*inputs[:count])

    return Fusion


def case(table, name, old, new, *inputs, body=None):
    """The graph is `body`, or else the pattern itself."""
    assert name not in table
    table[name] = lambda: (model(body or old, *inputs), fusion(old, new))


def hand_case(table, name, edit, body, *inputs):
    table[name] = lambda: (model(body, *inputs), by_hand(lambda graph, context: edit(graph) and None))


def nodes_of(graph, op_type):
    return [node for node in graph.nodes if node.type == op_type]


def bypass(op_type):
    return lambda graph: graph.replace_node(node := nodes_of(graph, op_type)[0], node.input(0))


def swish(x):
    return x * Sigmoid(x)


def gelu(x, t=F):
    return x * number(0.5, t) * (ops.Erf(x / number(2**0.5, t)) + number(1, t))


def tanh_gelu(x):
    return x * 0.5 * (Tanh((x + x * x * x * 0.044715) * 0.7978845608) + 1.0)


def rms(x, epsilon=1e-6, t=F):
    return x * Rsqrt(ReduceMean(Square(x), [-1], keep_dims=True) + number(epsilon, t))


def layer_norm(x, gamma, beta, epsilon=1e-12, t=F):
    centred = x - ReduceMean(x, [-1], keep_dims=True)
    return centred / ops.Sqrt(ReduceMean(Square(centred), [-1], keep_dims=True) + number(epsilon, t)) * gamma + beta


def fused_layer_norm(x, gamma, beta, epsilon=1e-12, axis=-1):
    return ops.LayerNorm(x, gamma, beta, begin_norm_axis=axis, begin_params_axis=-1, epsilon=epsilon).y


def scores(q, k):
    return ops.BatchMatMulV2(q, k, adj_x2=True)


def attention(q, k, v, t=F):
    return ops.BatchMatMulV2(SoftmaxV2(scores(q, k) * number(0.25, t)), v)


def flash(q, k, v, scale=0.25):
    return ops.PromptFlashAttention(q, k, v, num_heads=2, scale_value=scale, input_layout="BNSD", next_tokens=2**31 - 1)


def rotate(x, cos, sin):
    return x * cos + ops.ConcatV2D([-x[..., 8:], x[..., :8]], concat_dim=-1, N=2) * sin


def conv(x, t=F, pad=0):
    filters = x.get_owner_builder().create_const(weights(8, 4, 3, 3, t=t), format=Format.FORMAT_NCHW)
    x = x.set_format(Format.FORMAT_NCHW)
    return ops.Conv2D(x, filters, strides=[1] * 4, pads=[pad] * 4, data_format="NCHW")


def conv_and_norm(x, t=F):
    return Relu(ops.BNInfer(conv(x, t), gains(8), weights(8), gains(8) - 1, gains(8) / 100, epsilon=1e-3))


def value_of(tensor):
    return tensor.node.get_attr("value").numpy()


def fold_batch_norm(epsilon):
    def edit(graph):
        [norm] = nodes_of(graph, "BNInfer")
        scale, offset, mean, variance = (value_of(norm.input(slot)) for slot in range(1, 5))
        factor = scale / np.sqrt(variance + epsilon)
        filters = norm.input(0).node.input(1)
        old = value_of(filters)
        folded = (old * factor[:, None, None, None]).astype(old.dtype)
        filters.node.set_attr("value", Tensor(folded, format=Format.FORMAT_NCHW))
        graph.replace_node(norm, norm.input(0) + (offset - mean * factor).astype(old.dtype)[:, None, None])

    return edit


def fold_scale(factor):
    def edit(graph):
        matrix = nodes_of(graph, "MatMul")[0].input(1)
        matrix.node.set_attr("value", Tensor(value_of(matrix) * F(factor)))
        bypass("Mul")(graph)

    return edit


def scaled_later(x):
    return Tanh(ops.Transpose(Relu(MatMul(x, weights(16, 8))), [1, 0]) * 0.125)


def relu_before_concat(count):
    def edit(graph):
        [concat] = nodes_of(graph, "ConcatV2D")
        for slot in range(count):
            concat.set_input(slot, Relu(concat.input(slot)))
        bypass("Relu")(graph)

    return edit


def concat_and_relu(x, y):
    return Relu(ops.ConcatV2D([x, y], concat_dim=1, N=2))


def swap_operands(op_type):
    def edit(graph):
        [node] = nodes_of(graph, op_type)
        first, second = node.input(0), node.input(1)
        node.set_input(0, second)
        node.set_input(1, first)

    return edit


def merge_twins(graph):
    first, second = nodes_of(graph, "LeakyRelu")
    graph.replace_all_uses(second.output(0), first.output(0))


def twins(slope):
    return lambda x: ops.LeakyRelu(x, negative_slope=0.1) * Tanh(ops.LeakyRelu(x, negative_slope=slope))


def in_a_branch(body):
    """Drawn inputs never take the branch."""
    branches = graph_of(body, "then", None), graph_of(lambda x: -x, "else", None)
    return lambda x: ops.If(ops.ReduceMin(x, [0, 1]) > 1e6, [x], 1, *branches)[0]


def in_a_loop(body):
    def loop(x):
        count = x.get_owner_builder().create_const(I(3))
        going = graph_of(lambda n, x: ops.Greater(n, I(0)), "cond", None)
        return ops.While([count, x], 2, going, graph_of(lambda n, x: [n - I(1), body(x)], "body", None))[1]

    return loop


def descent(x):
    state = x.get_owner_builder().create_variable(1, "state").set_data_type(DataType.DT_FLOAT).set_shape([4, 16])
    return [ops.Shape(ops.AssignAdd(state, -x))]


def deep(layer, t, count=6):
    def body(x):
        for index in range(count):
            x = RmsNorm(
                x + MatMul(layer(MatMul(x, weights(32, 48 + index, t=t))), weights(48 + index, 32, t=t)), gains(32, t)
            ).y
        return [x, ops.ArgMaxV2(x, -1)]

    return body


def positions(x):
    return ops.Range(I(0), ops.Shape(x)[1], I(1))


def with_position_table(x):
    return x + ops.GatherV2(weights(512, 8), positions(x), 0)


def cut_table(rows):
    def edit(graph):
        table = nodes_of(graph, "GatherV2")[0].input(0)
        table.node.set_attr("value", Tensor(np.resize(value_of(table), (rows, 8))))

    return edit


def angles_in_float16(graph):
    [product] = nodes_of(graph, "Mul")
    graph.replace_node(product, to(to(product.input(0), H) * to(product.input(1), H), F))


ROWS, HEADS, IMAGE = [4, 64], [1, 2, 8, 16], [1, 4, 8, 8]
CAUSAL = np.triu(np.full((8, 8), -1e9, F), 1)
ONE_ALLOWED = np.where(np.arange(200) == 7, 0, -1e9).astype(F)

# fmt: off
for t in (F, H, B):
    kind = np.dtype(t).name
    case(RIGHT, f"swish in {kind}", swish, lambda x: Swish(x), (ROWS, t))
    case(RIGHT, f"bias into MatMul in {kind}", lambda x, w, b: ops.BiasAdd(MatMul(x, w), b), lambda x, w, b: MatMul(x, w, b), (ROWS, t),
         body=lambda x, t=t: ops.BiasAdd(MatMul(x, weights(64, 32, t=t)), weights(32, t=t)))
    case(RIGHT, f"RmsNorm with its upcast in {kind}", lambda x, g, t=t: to(rms(to(x, F)), t) * g, lambda x, g: RmsNorm(x, g).y, (ROWS, t), ([64], t))
    case(RIGHT, f"LayerNorm from its pieces in {kind}", lambda x, g, b, t=t: layer_norm(x, g, b, 2**-14, t),
         lambda x, g, b: fused_layer_norm(x, g, b, 2**-14), (ROWS, t), ([64], t), ([64], t))
    case(RIGHT, f"Gelu's halving moved in {kind}", lambda x, t=t: gelu(x, t),
         lambda x, t=t: x * (ops.Erf(x * number(0.5**0.5, t)) * number(0.5, t) + number(0.5, t)), (ROWS, t))
    case(RIGHT, f"a deep network in {kind}", swish, lambda x: Swish(x), ([16, 32], t), body=deep(swish, t))
    case(WRONG, f"epsilon dropped from AddRmsNorm in {kind}", lambda x, r, g: RmsNorm(x + r, g, epsilon=1e-5).y,
         lambda x, r, g: ops.AddRmsNorm(x, r, g).y, (ROWS, t), (ROWS, t), ([64], t))
    case(WRONG, f"Relu6 to Relu in {kind}", lambda x: ops.Relu6(x), lambda x: Relu(x), (ROWS, t))
    case(WRONG, f"Swish with FastGelu's slope in {kind}", swish, lambda x: Swish(x, scale=1.702), ([16, 32], t), body=deep(swish, t))
    case(WRONG, f"a scale that is 6% off in {kind}", lambda x, t=t: x / number(8, t), lambda x: ops.Muls(x, value=0.1325), (ROWS, t))
for t in (H, B):
    kind = np.dtype(t).name
    case(RIGHT, f"flash attention in {kind}", lambda q, k, v, t=t: attention(q, k, v, t), flash, *[(HEADS, t)] * 3)
    case(RIGHT, f"AddRmsNorm with both outputs in {kind}", lambda x, r, g: [RmsNorm(s := x + r, g).y, s],
         lambda x, r, g: [(n := ops.AddRmsNorm(x, r, g)).y, n.x], (ROWS, t), (ROWS, t), ([64], t))
    case(RIGHT, f"Swish taken apart in {kind}", lambda x: Swish(x), lambda x, t=t: x / (ops.Exp(-x) + number(1, t)), (ROWS, t))
    case(WRONG, f"flash attention without its scale in {kind}", lambda q, k, v, t=t: attention(q, k, v, t), lambda q, k, v: flash(q, k, v, 1.0), *[(HEADS, t)] * 3)

case(RIGHT, "Gelu from tanh", tanh_gelu, lambda x: ops.Gelu(x), ROWS)
case(RIGHT, "Gelu taken apart", lambda x: ops.Gelu(x), tanh_gelu, ROWS)
case(RIGHT, "Tanh from Sigmoid", lambda x: Tanh(x), lambda x: Sigmoid(x * 2.0) * 2.0 - 1.0, ROWS)
case(RIGHT, "HardSwish", lambda x: x * ops.Relu6(x + 3.0) / 6.0, lambda x: ops.HardSwish(x), ROWS)
case(RIGHT, "Mish", lambda x: x * Tanh(ops.Softplus(x)), lambda x: ops.Mish(x), ROWS)
case(RIGHT, "LogSoftmax, which overflows less", lambda x: ops.Log(SoftmaxV2(x)), lambda x: ops.LogSoftmaxV2(x), ROWS)
case(RIGHT, "Softmax from its pieces", lambda x: (e := ops.Exp(x)) / ops.ReduceSum(e, [-1], keep_dims=True), lambda x: SoftmaxV2(x), ROWS)
case(RIGHT, "Rsqrt of an input", lambda x, v: x / ops.Sqrt(v), lambda x, v: x * Rsqrt(v), ROWS, [64])
case(RIGHT, "a scale moved before a mask", lambda q, k, m: scores(q, k) * 0.3 + m, lambda q, k, m: scores(q * 0.3, k) + m, HEADS, HEADS,
     body=lambda q, k: scores(q, k) * 0.3 + CAUSAL)
case(RIGHT, "a transpose into MatMul", lambda x, w: MatMul(x, ops.Transpose(w, [1, 0])), lambda x, w: MatMul(x, w, transpose_x2=True), [-1, 64],
     body=lambda x: MatMul(x, ops.Transpose(x.get_owner_builder().create_const(weights(32, 64)), [1, 0])))
case(RIGHT, "a long sum in another order", lambda x: ops.ReduceSum(Square(x), [1]), lambda x: ops.ReduceSum(MatMul(x * x, np.ones((4096, 1), F)), [1]), [4, 4096])
case(RIGHT, "a mean over open sizes", lambda x: ReduceMean(x, [1]), lambda x: ops.ReduceSum(x, [1]) / to(ops.Shape(x)[1], F), [-1, -1, 8])
case(RIGHT, "Axpy in float16", lambda x, y: x + y * H(0.3), lambda x, y: ops.Axpy(x, y, alpha=0.3), (ROWS, H), (ROWS, H))
case(RIGHT, "quantizing in float16", lambda x: to(ops.ClipByValue(ops.Round(x / H(0.07)), H(-128), H(127)), np.int8),
     lambda x: ops.AscendQuant(x, scale=1 / float(H(0.07)), offset=0.0), (ROWS, H))
case(RIGHT, "swish behind token ids", swish, lambda x: Swish(x), ([-1, -1], I), ([-1, -1], I),
     body=lambda ids, kinds: swish(ops.GatherV2(weights(50, 16), ids, 0) + ops.GatherV2(weights(2, 16), kinds, 0)))
case(RIGHT, "a halving of integers", lambda x: ops.FloorDiv(x, I(2)), lambda x: ops.RightShift(x, I(1)), ([256], I))
case(RIGHT, "swish in a branch", swish, lambda x: Swish(x), ROWS, body=lambda x: in_a_branch(swish)(x))
case(RIGHT, "swish in a loop", swish, lambda x: Swish(x), ROWS, body=lambda x: in_a_loop(swish)(x))
case(RIGHT, "AssignSub", lambda v, x: ops.AssignAdd(v, -x), lambda v, x: ops.AssignSub(v, x), [4, 16], body=descent)
case(RIGHT, "a Reshape to its own shape", lambda x, s: ops.Reshape(x, s), lambda x, s: ops.Identity(x), [-1, -1], body=lambda x: ops.Reshape(Relu(x), ops.Shape(x)))
case(RIGHT, "a Relu behind a Sigmoid", lambda x: Relu(x), lambda x: ops.Identity(x), ROWS, body=lambda x: Relu(Sigmoid(x)))
hand_case(RIGHT, "batch norm folded by hand", fold_batch_norm(1e-3), conv_and_norm, IMAGE)
hand_case(RIGHT, "batch norm folded by hand in float16", fold_batch_norm(1e-3), lambda x: conv_and_norm(x, H), (IMAGE, H))
hand_case(RIGHT, "a scale folded into far weights", fold_scale(0.125), scaled_later, [4, 16])
hand_case(RIGHT, "Relu moved before Concat", relu_before_concat(2), concat_and_relu, ROWS, ROWS)
hand_case(RIGHT, "operands of Add swapped", swap_operands("Add"), lambda x, y: Relu(x) + Tanh(y), ROWS, ROWS)
hand_case(RIGHT, "equal nodes merged", merge_twins, twins(0.1), ROWS)
hand_case(RIGHT, "the first of two Reshapes removed", bypass("Reshape"), lambda x: ops.Reshape(ops.Reshape(x, [256]), [16, 16]), ROWS)
hand_case(RIGHT, "a broadcast removed", bypass("BroadcastTo"), lambda x, y: x + ops.BroadcastTo(y, ROWS), ROWS, [64])
hand_case(RIGHT, "rotary embedding by hand", lambda graph: graph.replace_all_uses(graph.outputs[0], ops.RotaryMul(*(n.output(0) for n in graph.inputs))),
          rotate, (HEADS, H), ([1, 1, 8, 16], H), ([1, 1, 8, 16], H))
case(RIGHT, "Gelu's halving moved, on many elements", gelu, lambda x: x * (ops.Erf(x * 0.5**0.5) * 0.5 + 0.5), [128, 3072])
hand_case(RIGHT, "a position table made longer", cut_table(1024), with_position_table, [-1, -1, 8])

case(WRONG, "a scale dropped before a causal mask", lambda q, k, m: scores(q, k) * 0.25 + m, lambda q, k, m: scores(q, k) + m, HEADS, HEADS,
     body=lambda q, k: scores(q, k) * 0.25 + CAUSAL)
case(WRONG, "a temperature 1% off with one token allowed", lambda x, m: x / 0.7 + m, lambda x, m: x * 1.44 + m, [4, 200], body=lambda x: x / 0.7 + ONE_ALLOWED)
case(WRONG, "a mask scaled with the scores", lambda x, m: SoftmaxV2(x * 0.25 + m), lambda x, m: SoftmaxV2((x + m) * 0.25), [8, 8], [8, 8])
case(WRONG, "a smaller mask", lambda x, m: SoftmaxV2(ops.MaskedFill(x, m, F(-1e9))), lambda x, m: SoftmaxV2(x - to(m, F) * 100.0), [8, 8], ([8, 8], bool))
case(WRONG, "masked scores in float16", lambda q, k, m: scores(q, k) + m, lambda q, k, m: to(scores(to(q, H), to(k, H)), F) + m, HEADS, HEADS,
     body=lambda q, k: scores(q, k) + CAUSAL)
case(WRONG, "an error behind ArgMax", swish, lambda x: Relu(x), [1, 64], body=lambda x: ops.ArgMaxV2(swish(x), -1))
case(WRONG, "an error that is small beside the rest", swish, lambda x: Tanh(x), ROWS, body=lambda x: x + swish(x) * 1e-7)
case(WRONG, "tanh for erf in Gelu", gelu, lambda x: ops.Gelu(x), ROWS)
case(WRONG, "FastGelu for Gelu", lambda x: ops.Gelu(x), lambda x: ops.FastGelu(x), ROWS)
case(WRONG, "BERT's epsilon changed", layer_norm, lambda x, g, b: fused_layer_norm(x, g, b, 1e-7), ROWS, [64], [64])
case(WRONG, "BERT's epsilon dropped", layer_norm, lambda x, g, b: fused_layer_norm(x, g, b, 0.0), ROWS, [64], [64])
case(WRONG, "LayerNorm over two axes", layer_norm, lambda x, g, b: fused_layer_norm(x, g, b, axis=1), [2, 3, 256], [256], [256])
case(WRONG, "epsilon outside the root", lambda x: x / (ops.Sqrt(ReduceMean(Square(x), [-1], keep_dims=True)) + 1e-6), rms, ROWS)
case(WRONG, "RmsNorm's upcast dropped", lambda x: to(rms(to(x, F)), H), lambda x: rms(x, t=H), (ROWS, H))
case(WRONG, "an upcast of the result dropped", lambda x, y: to(x, F) * to(y, F), lambda x, y: to(x * y, F), (ROWS, B), (ROWS, B))
case(WRONG, "a MatMul in bfloat16", lambda x, w: MatMul(x, w), lambda x, w: to(MatMul(to(x, B), to(w, B)), F), ROWS, [64, 8])
case(WRONG, "Softmax without its maximum", lambda x: SoftmaxV2(x), lambda x: (e := ops.Exp(x)) / ops.ReduceSum(e, [-1], keep_dims=True), ROWS)
case(WRONG, "Softplus that overflows", lambda x: ops.LogSigmoid(x), lambda x: -ops.Log(ops.Exp(-x) + 1.0), ROWS)
case(WRONG, "HardSigmoid with ONNX's slope", lambda x: ops.Relu6(x + 3.0) / 6.0, lambda x: ops.HardSigmoid(x, alpha=0.2), ROWS)
case(WRONG, "a clip to float16's range dropped", lambda x: ops.ClipByValue(x, -65504.0, 65504.0), lambda x: ops.Identity(x), ROWS)
case(WRONG, "a clip at 1e9 dropped", lambda x: ops.Maximum(x, -1e9), lambda x: ops.Identity(x), ROWS)
case(WRONG, "a clip at 50,000 dropped in float16", lambda x: ops.Minimum(x, H(5e4)), lambda x: ops.Identity(x), (ROWS, H))
case(WRONG, "a padding token kept", lambda i: ops.Select(ops.Equal(i, I(50256)), -i, i), lambda i: ops.Identity(i), (ROWS, I))
case(WRONG, "Greater for GreaterEqual at 7.25", lambda x: ops.GreaterEqual(x, 7.25), lambda x: ops.Greater(x, 7.25), ROWS)
case(RIGHT, "two wide clips joined", lambda x: ops.Minimum(ops.Maximum(x, -1e9), 1e9), lambda x: ops.ClipByValue(x, -1e9, 1e9), ROWS)
case(WRONG, "Div for DivNoNan", lambda x, y: ops.DivNoNan(x, y), lambda x, y: x / y, ROWS, ROWS)
case(WRONG, "Greater for GreaterEqual", lambda x, y: ops.GreaterEqual(x, y), lambda x, y: ops.Greater(x, y), ROWS, ROWS)
case(WRONG, "halves rounded up", lambda x: ops.Round(x), lambda x: ops.Floor(x + 0.5), ROWS)
case(WRONG, "quantizing that rounds down", lambda x: to(ops.ClipByValue(ops.Round(x * H(16)), H(-128), H(127)), np.int8),
     lambda x: ops.AscendQuant(x, scale=16.0, offset=0.0, round_mode="Floor"), (ROWS, H))
case(WRONG, "Relu moved before a scale of either sign", lambda x, s: Relu(x * s), lambda x, s: Relu(x) * s, ROWS, [])
case(WRONG, "a Relu dropped beside Rsqrt", lambda x, v: ops.ReduceSum(Relu(x) * Rsqrt(v), [1]), lambda x, v: ops.ReduceSum(x * Rsqrt(v), [1]), ROWS, [64])
case(WRONG, "a Relu dropped beside token ids", lambda i, t, x: ops.GatherV2(t, i, 0) + Relu(x), lambda i, t, x: ops.GatherV2(t, i, 0) + x, ([4], I), ROWS,
     body=lambda i, x: ops.GatherV2(weights(100, 64), i, 0) + Relu(x))
case(WRONG, "token ids narrowed to int8", lambda t, i: ops.GatherV2(t, i, 0), lambda t, i: ops.GatherV2(t, to(to(i, np.uint8), I), 0), ([2, 16], I),
     body=lambda i: ops.GatherV2(weights(1000, 8), i, 0))
case(WRONG, "integers divided as floats", lambda x: ops.FloorDiv(x, I(3)), lambda x: to(ops.Floor(to(x, F) / 3.0), I), ([256], I))
case(WRONG, "TruncateDiv for FloorDiv", lambda x, y: ops.FloorDiv(x, y), lambda x, y: ops.TruncateDiv(x, y), ([256], I), body=lambda x: ops.FloorDiv(x, I(2)))
case(WRONG, "the batch for the length", lambda x: ReduceMean(x, [1]), lambda x: ops.ReduceSum(x, [1]) / to(ops.Shape(x)[0], F), [-1, -1, 8])
case(WRONG, "a Squeeze of every axis", lambda x: ops.Squeeze(x, axis=[1]), lambda x: ops.Squeeze(x), [-1, 1, 8])
case(WRONG, "an error beyond the first columns", lambda x: Relu(x), lambda x: ops.Abs(x), [2, -1], body=lambda x: Relu(x[:, 12:]))
case(WRONG, "AddRmsNorm's outputs swapped", lambda x, r, g: [RmsNorm(s := x + r, g).y, s], lambda x, r, g: [(n := ops.AddRmsNorm(x, r, g)).x, n.y], ROWS, ROWS, [64])
case(WRONG, "a wrong second output", lambda x, r, g: [RmsNorm(s := x + r, g).y, s], lambda x, r, g: [ops.AddRmsNorm(x, r, g).y, x], ROWS, ROWS,
     body=lambda x, r: [RmsNorm(s := x + r * 1e-3, gains(64)).y, ops.ArgMaxV2(s, -1)])
case(WRONG, "a bias dropped that is zero in the first layer", lambda x, w, b: ops.BiasAdd(MatMul(x, w), b), lambda x, w, b: MatMul(x, w), ROWS,
     body=lambda x: ops.ArgMaxV2(ops.BiasAdd(MatMul(Tanh(ops.BiasAdd(MatMul(x, weights(64, 64)), np.zeros(64, F))), weights(64, 64)), weights(64) / 100), -1))
case(WRONG, "two mistakes that cancel", lambda x: -x, lambda x: ops.Identity(x), ROWS, body=lambda x: -Tanh(-x))
case(WRONG, "an error in a branch that is not taken", swish, lambda x: Relu(x), ROWS, body=lambda x: in_a_branch(swish)(x))
case(WRONG, "Relu6 to Relu in a loop", lambda x: ops.Relu6(x), lambda x: Relu(x), ROWS, body=lambda x: in_a_loop(lambda x: ops.Relu6(x))(x))
case(WRONG, "Assign for AssignAdd", lambda v, x: ops.AssignAdd(v, -x), lambda v, x: ops.Assign(v, -x), [4, 16], body=descent)
case(WRONG, "an update that is lost", lambda v, x: ops.AssignAdd(v, -x), lambda v, x: v - x, [4, 16], body=descent)
case(WRONG, "padding into MaxPool", lambda x: ops.MaxPoolV3(ops.Pad(x, [[0, 0], [0, 0], [1, 1], [1, 1]]), ksize=[1, 1, 3, 3], strides=[1] * 4),
     lambda x: ops.MaxPoolV3(x, ksize=[1, 1, 3, 3], strides=[1] * 4, pads=[1] * 4), IMAGE)
hand_case(WRONG, "batch norm folded without epsilon", fold_batch_norm(0), conv_and_norm, IMAGE)
hand_case(WRONG, "batch norm folded without epsilon in float16", fold_batch_norm(0), lambda x: conv_and_norm(x, H), (IMAGE, H))
hand_case(WRONG, "a scale folded badly", fold_scale(0.126), scaled_later, [4, 16])
hand_case(WRONG, "Relu moved before one operand of Concat", relu_before_concat(1), lambda x, y: ops.ArgMaxV2(concat_and_relu(x, y), -1), ROWS, ROWS)
hand_case(WRONG, "operands of Sub swapped", swap_operands("Sub"), lambda x, y: Relu(x) - Tanh(y), ROWS, ROWS)
hand_case(WRONG, "unequal nodes merged", merge_twins, twins(0.101), ROWS)
hand_case(WRONG, "a clip removed by hand", bypass("ClipByValue"), lambda x: ops.ArgMaxV2(ops.ClipByValue(x, -50.0, 50.0) * 2.0, -1), ROWS)
hand_case(WRONG, "epsilon changed by hand", lambda graph: nodes_of(graph, "RmsNorm")[0].set_attr("epsilon", 1e-5), lambda x: RmsNorm(x, gains(64)).y, ROWS)
case(WRONG, "attention in a window of 128", lambda k, q: ops.LessEqual(k, q), lambda k, q: ops.LogicalAnd(ops.LessEqual(k, q), ops.Less(q - k, I(128))),
     [-1, -1], body=lambda x: ops.LessEqual(at := positions(x), at[:, None]))
hand_case(WRONG, "rotary angles in float16", angles_in_float16, lambda x: to(ops.Cos(to(positions(x), F) * 0.3), H), [-1, -1])
# fmt: on
