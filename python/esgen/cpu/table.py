"""CPU implementations that are written in ONNX operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from esgen.cpu.implementations import IMPLEMENTATIONS, registrar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def lowering(
    *op_types: str, in_place: bool | tuple[int, ...] = False, keeps_format: bool = True
) -> Callable[[_Function], _Function]:
    """Makes the decorated function the CPU implementation of these operators, in place of any earlier one.

    It is called as `function(op, *inputs, **attributes)` and returns a Value per output. Inputs come in prototype
    order: a Value, None if unconnected, or a list if dynamic. Attributes come by keyword, with the prototype's
    defaults. A node that connects an input or changes an attribute which the function does not take is refused.
    The function refuses anything else by raising ValueError.

    With `in_place`, the first input, or each at the given positions, is a Variable to read and write. Without
    `keeps_format`, the results of an operator with no rule do not inherit a layout such as NCHW from the inputs.
    """
    positions = in_place if isinstance(in_place, tuple) else (0,) * in_place
    return registrar("lowering", op_types, in_place=positions, keeps_format=keeps_format)


def lowered_operators() -> list[str]:
    """The operator types that run on the CPU."""
    return sorted(IMPLEMENTATIONS)
