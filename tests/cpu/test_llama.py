"""examples/llama.py, against a Llama in plain PyTorch. ESGEN_LLAMA_DIR names a download of a real one."""

import json
import os
import runpy
from itertools import islice
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")
F = torch.nn.functional

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "llama.py"))
WIDTH, HEAD, HIDDEN, VOCABULARY = 128, 64, 96, 50
CONFIG = {
    "hidden_size": WIDTH,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "num_hidden_layers": 2,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100,
}
LAYER = {
    "input_layernorm": [WIDTH],
    "self_attn.q_proj": [WIDTH, WIDTH],
    "self_attn.k_proj": [HEAD, WIDTH],
    "self_attn.v_proj": [HEAD, WIDTH],
    "self_attn.o_proj": [WIDTH, WIDTH],
    "post_attention_layernorm": [WIDTH],
    "mlp.gate_proj": [HIDDEN, WIDTH],
    "mlp.up_proj": [HIDDEN, WIDTH],
    "mlp.down_proj": [WIDTH, HIDDEN],
}
# Where two logits are nearer than the type's rounding can tell, either token is the greedy one.
MARGINS = {"float32": 0, "float16": 0.02, "bfloat16": 0.4}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    shapes = {"model.embed_tokens": [VOCABULARY, WIDTH], "model.norm": [WIDTH], "lm_head": [VOCABULARY, WIDTH]}
    shapes |= {f"model.layers.{layer}.{name}": shape for layer in range(2) for name, shape in LAYER.items()}
    generator = torch.Generator().manual_seed(0)
    weights = {name: torch.randn(shape, generator=generator) / 6 + (len(shape) == 1) for name, shape in shapes.items()}
    folder = tmp_path_factory.mktemp("llama")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    safetensors.save_file(
        {f"{name}.weight": each.bfloat16() for name, each in weights.items()}, folder / "model.safetensors"
    )
    return folder


def plain_logits(folder, tokens):
    """After each token, with no cache."""
    weights = {
        name.removesuffix(".weight"): each.double()
        for name, each in safetensors.load_file(folder / "model.safetensors").items()
    }
    turns = torch.exp(1j * torch.outer(torch.arange(len(tokens)), 100 ** -(torch.arange(0, HEAD, 2).double() / HEAD)))

    def turned(x):
        product = torch.complex(*x.chunk(2, -1)) * turns
        return torch.cat([product.real, product.imag], -1)

    x = weights["model.embed_tokens"][tokens]
    for layer in range(2):
        norm1, q, k, v, o, norm2, gate, up, down = (weights[f"model.layers.{layer}.{name}"] for name in LAYER)
        q, k, v = (
            F.linear(F.rms_norm(x, [WIDTH], norm1, 1e-5), w).unflatten(1, [-1, HEAD]).transpose(0, 1) for w in (q, k, v)
        )
        attended = F.scaled_dot_product_attention(turned(q), turned(k), v, is_causal=True, enable_gqa=True)
        x = x + F.linear(attended.transpose(0, 1).flatten(1), o)
        normal = F.rms_norm(x, [WIDTH], norm2, 1e-5)
        x = x + F.linear(F.silu(F.linear(normal, gate)) * F.linear(normal, up), down)
    return F.linear(F.rms_norm(x, [WIDTH], weights["model.norm"], 1e-5), weights["lm_head"])


def assert_greedy(tokens, logits, dtype):
    shortfall = logits.max(1).values - logits[range(len(tokens)), tokens]
    assert shortfall.max() <= MARGINS[dtype]
    assert (shortfall == 0).float().mean() > 0.8
    assert len(set(tokens)) > 5


@pytest.mark.parametrize("dtype", MARGINS)
@pytest.mark.parametrize("prompt", [[3, 14, 15, 9, 26], [7]])
def test_greedy_tokens(folder, dtype, prompt):
    tokens = list(EXAMPLE["Llama"](folder, EXAMPLE["DATA_TYPES"][dtype], capacity=24).generate(prompt))
    assert len(prompt + tokens) == 24
    assert_greedy(tokens, plain_logits(folder, prompt + tokens)[len(prompt) - 1 : -1], dtype)


@pytest.mark.skipif(not os.environ.get("ESGEN_LLAMA_DIR"), reason="ESGEN_LLAMA_DIR is not set")
@pytest.mark.parametrize("dtype", MARGINS)
def test_published_weights(dtype):
    transformers, folder = pytest.importorskip("transformers"), Path(os.environ["ESGEN_LLAMA_DIR"])
    prompt = transformers.AutoTokenizer.from_pretrained(folder).encode("The sky is blue because")
    tokens = list(islice(EXAMPLE["Llama"](folder, EXAMPLE["DATA_TYPES"][dtype]).generate(prompt), 32))
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=getattr(torch, dtype))
    with torch.inference_mode():
        assert_greedy(tokens, model(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1].float(), dtype)


@pytest.mark.parametrize("prefill", [True, False])
def test_float16_has_kernels_on_a_910b(folder, cann81_headers, prefill):
    graph = EXAMPLE["Llama"](folder, EXAMPLE["DATA_TYPES"]["float16"]).graph(prefill=prefill)
    assert graph.check("910B3", opp_path=cann81_headers.parents[2]) == []
