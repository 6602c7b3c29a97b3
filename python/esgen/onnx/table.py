"""The one table of lowerings, by operator type."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Lowering:
    function: Callable[..., Any]
    input_count: int | None  # None: any number.
    attrs: dict[str, Any]  # Name to default, or to `inspect.Parameter.empty`.
    any_attrs: bool  # It has `**attrs`, the only way to take an attribute with a name such as `lambda`.
    in_place: bool
    keeps_format: bool


LOWERINGS: dict[str, Lowering] = {}


def lowering(*op_types: str, in_place: bool = False, keeps_format: bool = True) -> Callable[[_Function], _Function]:
    """Makes the decorated function the meaning of these operators, in place of any earlier one.

    It is called as `function(op, *inputs, **attributes)` and returns a Value per output. Inputs come in prototype
    order: a Value, None if unconnected, or a list if dynamic. Attributes come by keyword, with the prototype's
    defaults. A node that connects an input or changes an attribute which the function does not take is refused.
    The function refuses anything else by raising ValueError.

    With `in_place`, the first input is a Variable to read and write. Without `keeps_format`, results do not inherit
    a layout such as NCHW from the inputs.
    """
    if not op_types or not all(isinstance(op_type, str) for op_type in op_types):
        raise TypeError('name the operator: @lowering("MyOp")')

    def register(function: _Function) -> _Function:
        parameters = list(inspect.signature(function).parameters.values())[1:]
        attrs = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
        any_inputs = any(each.kind is each.VAR_POSITIONAL for each in parameters)
        any_attrs = any(each.kind is each.VAR_KEYWORD for each in parameters)
        inputs = sum(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
        entry = Lowering(function, None if any_inputs else inputs, attrs, any_attrs, in_place, keeps_format)
        LOWERINGS.update(dict.fromkeys(op_types, entry))
        return function

    return register


def lowered_operators() -> list[str]:
    """The operator types that run on the CPU."""
    return sorted(LOWERINGS)
