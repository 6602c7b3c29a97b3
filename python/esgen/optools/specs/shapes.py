"""Shapes as specs have them: a dynamic dimension is a range."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Range:
    """A dynamic dimension. A `high` of -1 means no upper bound."""

    low: int
    high: int


Dim = int | Range
Shape = tuple[Dim, ...]


def format_shape(shape: Shape | None, separator: str = ", ") -> str:
    """As in `[1..128, 64]`. None is a shape of unknown rank."""
    if shape is None:
        return "[-2]"
    dims = (f"{dim.low}..{'' if dim.high < 0 else dim.high}" if isinstance(dim, Range) else str(dim) for dim in shape)
    return f"[{separator.join(dims)}]"
