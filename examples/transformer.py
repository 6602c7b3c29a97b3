"""Builds a transformer block from GE operators, saves it as transformer.air, and runs it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from esgen import DataType, Graph, GraphBuilder, Session, TensorHolder
from esgen.ops import BatchMatMul, BatchMatMulV2, Gelu, LayerNorm, MaskedFill, Reshape, SoftmaxV2, Transpose, Unpack

BATCH, LENGTH, WIDTH, HEADS, HIDDEN = 2, 16, 64, 4, 256


class Layer(NamedTuple):
    weight: NDArray[np.float32]
    bias: NDArray[np.float32]


def linear(x: TensorHolder, layer: Layer) -> TensorHolder:
    return BatchMatMulV2(x, layer.weight, layer.bias, adj_x2=True)  # NumPy arrays become constants.


def layer_norm(x: TensorHolder, layer: Layer) -> TensorHolder:
    return LayerNorm(x, layer.weight, layer.bias, begin_norm_axis=-1, begin_params_axis=-1, epsilon=1e-5).y


def causal_attention(x: TensorHolder, weights: dict[str, Layer]) -> TensorHolder:
    head_width = WIDTH // HEADS
    qkv = Reshape(linear(x, weights["qkv"]), [-1, LENGTH, 3, HEADS, head_width])
    query, key, value = Unpack(Transpose(qkv, [2, 0, 3, 1, 4]), 3, num=3)

    scores = BatchMatMul(query, key, adj_x2=True) * head_width**-0.5
    future = ~np.tri(LENGTH, dtype=bool)
    attended = BatchMatMul(SoftmaxV2(MaskedFill(scores, future, -np.inf)), value)
    return linear(Reshape(Transpose(attended, [0, 2, 1, 3]), [-1, LENGTH, WIDTH]), weights["out"])


def transformer_block(weights: dict[str, Layer]) -> Graph:
    builder = GraphBuilder("transformer")
    x = builder.create_input(0, name="tokens", data_type=DataType.DT_FLOAT, shape=[BATCH, LENGTH, WIDTH])
    x = x + causal_attention(layer_norm(x, weights["norm1"]), weights)
    x = x + linear(Gelu(linear(layer_norm(x, weights["norm2"]), weights["up"])), weights["down"])
    return builder.build_and_reset([x])


def random_weights(rng: np.random.Generator) -> dict[str, Layer]:
    def layer(*shape: int, mean: float = 0) -> Layer:
        return Layer(rng.normal(mean, 0.1, shape).astype(np.float32), rng.normal(0, 0.1, shape[0]).astype(np.float32))

    return {
        "norm1": layer(WIDTH, mean=1),
        "qkv": layer(3 * WIDTH, WIDTH),
        "out": layer(WIDTH, WIDTH),
        "norm2": layer(WIDTH, mean=1),
        "up": layer(HIDDEN, WIDTH),
        "down": layer(WIDTH, HIDDEN),
    }


def random_tokens(rng: np.random.Generator) -> NDArray[np.float32]:
    return rng.standard_normal((BATCH, LENGTH, WIDTH), np.float32)


def main() -> None:
    rng = np.random.default_rng(0)
    graph = transformer_block(random_weights(rng))
    graph.save_to_air("transformer.air")
    print(f"Saved transformer.air: {len(graph.nodes)} nodes")

    with Session() as session:  # The NPU, or the CPU where ESGen was built without CANN.
        [output] = session.run(graph, [random_tokens(rng)])
        print(f"Ran it on the {session.device.upper()}: {output.dtype} output of shape {output.shape}")
    print("The last token begins", output[0, -1, :6].round(4))


if __name__ == "__main__":
    main()
