"""A Llama on CANN's fused operators: one graph reads the prompt, and another decodes against the cache that it fills.

python llama.py SmolLM2-135M-Instruct "The capital of France is" [--dtype float16] [--save]

The folder holds config.json, model.safetensors and the tokenizer. Needs `pip install safetensors transformers`.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16, for safetensors.
import numpy as np
from safetensors import safe_open

from esgen import DataType, Graph, GraphBuilder, Session, Tensor, TensorHolder, ops

DATA_TYPES = {"float32": DataType.DT_FLOAT, "float16": DataType.DT_FLOAT16, "bfloat16": DataType.DT_BF16}
FUTURE = Tensor(~np.tri(2048, dtype=bool))  # CANN builds a causal mask of any size from this one.
PREFILL, DECODE = 0, 1


class Llama:
    """The weights are Tensors, so both graphs share one copy. The cache has room for `capacity` tokens."""

    def __init__(self, folder: Path, data_type: DataType, capacity: int = 256) -> None:
        self.config = config = json.loads((folder / "config.json").read_text())
        rope = config.get("rope_parameters", config)  # Where newer files keep it.
        scaled = config.get("rope_scaling") or rope.get("rope_type", "default") != "default"
        if scaled or config.get("attention_bias") or config.get("mlp_bias"):
            raise ValueError("this example has neither scaled positions nor biases")
        self.data_type, self.capacity = data_type, capacity
        self.heads, self.kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.head_size = config.get("head_dim") or config["hidden_size"] // self.heads

        def load(name: str) -> Tensor:  # Opened anew each time, so that the whole file is never in memory.
            with safe_open(folder / "model.safetensors", "numpy") as file:
                return Tensor(file.get_tensor(name), data_type=data_type)

        with safe_open(folder / "model.safetensors", "numpy") as file:
            self.weights = {name.removeprefix("model.").removesuffix(".weight"): load(name) for name in file.keys()}  # noqa: SIM118
        self.weights.setdefault("lm_head", self.weights["embed_tokens"])

        angles = np.outer(range(capacity), rope["rope_theta"] ** -np.linspace(0, 1, self.head_size // 2, False))
        angles = np.tile(angles, 2).reshape(1, capacity, 1, self.head_size)
        self.turns = [Tensor(table(angles), data_type=data_type) for table in (np.cos, np.sin)]
        self.empty_cache = Tensor(np.zeros((1, capacity, self.kv_heads, self.head_size)), data_type=data_type)

    def graph(self, *, prefill: bool) -> Graph:
        """From tokens and their positions to the logits of the next token."""
        builder = GraphBuilder("prefill" if prefill else "decode")
        tokens, positions = (
            builder.create_input(index, name=name, data_type=DataType.DT_INT64, shape=[-1 if prefill else 1])
            for index, name in enumerate(["tokens", "positions"])
        )
        start, length = positions[:1], positions[-1:] + 1
        cos, sin = (ops.GatherV2(table, positions, 1) for table in self.turns)

        def cached(name: str, new: TensorHolder) -> TensorHolder:
            cache = builder.create_variable(0, name).set_data_type(self.data_type).set_shape(self.empty_cache.shape)
            cache = ops.Assign(cache, self.empty_cache) if prefill else cache
            return ops.Scatter(cache, start, new, reduce="update", axis=1)

        def attention(x: TensorHolder, name: str) -> TensorHolder:
            query, key, value = (
                ops.Reshape(self.linear(x, f"{name}.{part}_proj"), [1, -1, heads, self.head_size])
                for part, heads in [("q", self.heads), ("k", self.kv_heads), ("v", self.kv_heads)]
            )
            query, key = ops.RotaryMul(query, cos, sin), ops.RotaryMul(key, cos, sin)
            keys, values = cached(f"{name}.keys", key), cached(f"{name}.values", value)
            options: dict[str, Any] = {
                "num_heads": self.heads,
                "num_key_value_heads": self.kv_heads,
                "scale_value": self.head_size**-0.5,
                "input_layout": "BSND",
            }
            if prefill:
                x = ops.PromptFlashAttention(query, keys, values, None, FUTURE, None, length, sparse_mode=3, **options)
            else:
                x = ops.IncreFlashAttention(query, [keys], [values], actual_seq_lengths=length, **options)
            return self.linear(ops.Reshape(x, [-1, self.heads * self.head_size]), f"{name}.o_proj")

        def feed_forward(x: TensorHolder, name: str) -> TensorHolder:
            halves = [self.linear(x, f"{name}.gate_proj"), self.linear(x, f"{name}.up_proj")]
            return self.linear(ops.SwiGlu(ops.ConcatD(halves, concat_dim=-1, N=2)), f"{name}.down_proj")

        epsilon = self.config["rms_norm_eps"]
        x = ops.GatherV2(self.weights["embed_tokens"], tokens, 0)
        residual = ops.ZerosLike(x)
        for layer in (f"layers.{number}" for number in range(self.config["num_hidden_layers"])):
            x, _, residual = ops.AddRmsNorm(x, residual, self.weights[f"{layer}.input_layernorm"], epsilon=epsilon)
            x = attention(x, f"{layer}.self_attn")
            gamma = self.weights[f"{layer}.post_attention_layernorm"]
            x, _, residual = ops.AddRmsNorm(x, residual, gamma, epsilon=epsilon)
            x = feed_forward(x, f"{layer}.mlp")
        x = ops.AddRmsNorm(x, residual, self.weights["norm"], epsilon=epsilon).y
        return builder.build_and_reset([self.linear(x[-1:], "lm_head")])

    def linear(self, x: TensorHolder, name: str) -> TensorHolder:
        """The product with a weight, which PyTorch stores transposed."""
        return ops.MatMul(x, self.weights[name], transpose_x2=True)

    def generate(self, prompt: Sequence[int]) -> Iterator[int]:
        """The likeliest tokens after the prompt, until the cache is full."""
        with Session() as session:  # The NPU, or the CPU where ESGen was built without CANN.
            session.add_graph(PREFILL, self.graph(prefill=True))
            session.add_graph(DECODE, self.graph(prefill=False))
            [logits] = session.run(PREFILL, [prompt, range(len(prompt))])
            for position in range(len(prompt), self.capacity):
                yield (token := int(logits.argmax()))
                [logits] = session.run(DECODE, [[token], [position]])


def main() -> None:
    from transformers import AutoTokenizer

    parser = argparse.ArgumentParser(description="Continues a text.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("text")
    parser.add_argument("--dtype", choices=DATA_TYPES, default="float32")
    parser.add_argument("--tokens", type=int, default=32, help="the most tokens to add")
    parser.add_argument("--save", action="store_true", help="also write prefill.air and decode.air")
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.folder)
    tokens = tokenizer.encode(arguments.text)
    llama = Llama(arguments.folder, DATA_TYPES[arguments.dtype], capacity=len(tokens) + arguments.tokens)
    if arguments.save:
        for graph in (llama.graph(prefill=True), llama.graph(prefill=False)):
            graph.save_to_air(f"{graph.name}.air")
    ends = np.ravel(llama.config["eos_token_id"])
    print(tokenizer.decode([*tokens, *takewhile(lambda token: token not in ends, llama.generate(tokens))]))


if __name__ == "__main__":
    main()
