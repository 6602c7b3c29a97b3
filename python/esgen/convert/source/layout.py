"""What the text of both languages has in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from esgen.convert.source.steps import Holder
from gen_esb.schema.model import Operator
from gen_esb.signatures.layout import Field

_WIDTH = 120


def call(start: str, arguments: Sequence[str], end: str, indent: str) -> list[str]:
    """Arguments that pass the width go on in further lines. The lines go inside a function."""
    lines = [f"{start}({arguments[0] if arguments else ''}"]
    for argument in arguments[1:]:
        if len(indent) + len(lines[-1]) + len(argument) < _WIDTH:
            lines[-1] += f", {argument}"
        else:
            lines[-1] += ","
            lines.append(f"    {argument}")
    lines[-1] += f"){end}"
    return lines


def holder(tensor: Holder, fields_of: Callable[[Operator], Sequence[Field]]) -> str:
    text = tensor.variable
    if tensor.operator and len(tensor.operator.outputs) > 1:
        text += f".{fields_of(tensor.operator)[tensor.port].name}"
    return text if tensor.element is None else f"{text}[{tensor.element}]"
