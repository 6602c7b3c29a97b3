"""Short texts for the parts of a graph, as pictures and viewers show them."""

from __future__ import annotations

from esgen.graph.tensor import Tensor
from esgen.graph.tensor_desc import TensorDesc


def shortened(text: str, limit: int = 40) -> str:
    """Printable, and without its middle if it is longer than `limit`."""
    if len(text) > limit:
        text = f"{text[: limit // 2 - 1]}...{text[2 - limit // 2 :]}"
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def is_described(desc: TensorDesc) -> bool:
    """Nothing infers shapes before GE compiles a graph, so most tensors only claim to be float scalars."""
    return desc.has_origin_shape or bool(desc.shape)


def tensor_type(desc: TensorDesc) -> str:
    """Such as `float16[2,?]`, or nothing if the descriptor was never set."""
    if not is_described(desc):
        return ""
    sizes = ",".join({-1: "?", -2: "..."}.get(size, str(size)) for size in desc.shape)
    return f"{attr_text(desc.data_type).removeprefix('DT_').lower()}[{sizes}]"


def attr_text(value: object) -> str:
    if isinstance(value, Tensor):
        return tensor_type(value.get_tensor_desc()) or "an empty tensor"
    if isinstance(value, list):
        return f"[{', '.join(map(attr_text, value[:100]))}{', ...' if len(value) > 100 else ''}]"
    if isinstance(value, float):
        return f"{value:.7g}"
    return "(not shown)" if value is None else str(getattr(value, "name", value))
