"""What an operator with several outputs returns."""

from __future__ import annotations

from collections import namedtuple
from typing import Any, NoReturn, cast


def result_class(name: str, fields: list[str], module: str) -> Any:
    """A named tuple that refuses arithmetic, which means that `.y` was forgotten and not that tuples are joined."""
    made = cast(Any, namedtuple)(name, fields, module=module)
    made.__add__, made.__eq__, made.__ne__ = _add, _equal, _unequal
    made.__mul__ = made.__rmul__ = refuse_as_tensor
    return made


def refuse_as_tensor(outputs: Any, *_: object) -> NoReturn:
    raise TypeError(
        f"{type(outputs).__name__} holds several outputs; choose one, as in .{' or .'.join(outputs._fields)}"
    )


def _add(outputs: Any, other: Any) -> tuple[Any, ...]:
    return (*outputs, *other) if type(other) is tuple else refuse_as_tensor(outputs)


def _equal(outputs: Any, other: object) -> bool:
    return refuse_as_tensor(outputs) if isinstance(other, (int, float)) else tuple.__eq__(outputs, other)


def _unequal(outputs: Any, other: object) -> bool:
    return refuse_as_tensor(outputs) if isinstance(other, (int, float)) else tuple.__ne__(outputs, other)
