"""Short texts for the parts of a graph, as pictures and viewers show them."""

from __future__ import annotations

from esgen.graph.tensor import Tensor


def shortened(text: str, limit: int = 40) -> str:
    """Printable, and without its middle if it is longer than `limit`."""
    if len(text) > limit:
        text = f"{text[: limit // 2 - 1]}...{text[2 - limit // 2 :]}"
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def attr_text(value: object) -> str:
    if isinstance(value, Tensor):
        return f"{attr_text(value.data_type)} {list(value.shape)}" if value.raw or value.shape else "an empty tensor"
    if isinstance(value, list):
        return f"[{', '.join(map(attr_text, value[:100]))}{', ...' if len(value) > 100 else ''}]"
    if isinstance(value, float):
        return f"{value:.7g}"
    return "(not shown)" if value is None else str(getattr(value, "name", value))
