"""Patterns with choices, such as operands in either order. Each combination becomes one plain GE pattern.

This file imports nothing of ESGen and uses only the public names of `ge.passes`. So it works with CANN's own classes
too, and can be copied to a machine that lacks ESGen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextvars import ContextVar
from importlib import import_module
from typing import Any, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")

MAX_VARIANTS = 4096


class _Choices:
    """Steps through all combinations. Which choices a method makes may depend on its earlier ones."""

    def __init__(self) -> None:
        self._made: list[tuple[int, int]] = []  # The alternative that is taken, and how many there are.
        self._next = 0

    def choose(self, count: int) -> int:
        if self._next == len(self._made):
            self._made.append((0, count))
        self._next += 1
        return self._made[self._next - 1][0]

    def advance(self) -> bool:
        """False after the last combination."""
        self._next = 0
        while self._made:
            taken, count = self._made.pop()
            if taken + 1 < count:
                self._made.append((taken + 1, count))
                return True
        return False


_choices: ContextVar[_Choices] = ContextVar("pattern choices")


def one_of(first: _T, *others: _T) -> _T:
    """Each alternative in turn, as in `one_of(Div, RealDiv)(x, y)`. Earlier ones are searched for first."""
    choices = _choices.get(None)
    if choices is None:
        raise RuntimeError("one_of, commutative and optional work only in a method marked @pattern_variants")
    return (first, *others)[choices.choose(1 + len(others))]


def commutative(operator: Callable[..., _R], x: object, y: object, **attributes: object) -> _R:
    """`operator(x, y)` and `operator(y, x)`."""
    return operator(x, y, **attributes) if x is y or one_of(True, False) else operator(y, x, **attributes)


def optional(operator: Callable[..., _T], x: _T, *operands: object, **attributes: object) -> _T:
    """`operator(x, ...)` and `x` alone, as for a `Cast` or an `Identity` that only some exporters write."""
    return operator(x, *operands, **attributes) if one_of(True, False) else x


class pattern_variants:
    """Like `@pattern`, for a method that calls `one_of`, `commutative` or `optional`.

    It gives the class its `patterns()`, so the other patterns of that class must be marked in this way too.
    """

    def __init__(self, method: Callable[[Any, Any], object]) -> None:
        self._method = method

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        members = [member for member in vars(owner).values() if isinstance(member, pattern_variants)]
        if self is not members[0]:
            return
        if "patterns" in vars(owner):
            raise TypeError(f"{owner.__name__} cannot combine @pattern_variants methods with patterns()")
        patterns = lambda instance: [each for member in members for each in member._expand(instance)]  # noqa: E731
        setattr(owner, "patterns", patterns)  # noqa: B010

    def _expand(self, instance: object) -> Iterator[Any]:
        # The base class, CANN's or ESGen's, traces each variant as it would a @pattern method.
        base = [each for each in type(instance).__mro__ if each.__name__ == "PatternFusionPass"][-1]
        mark = import_module(base.__module__.rpartition(".")[0]).pattern

        def variant(_: object, inputs: object) -> object:
            token = _choices.set(choices)
            try:
                return self._method(instance, inputs)
            finally:
                _choices.reset(token)

        variant.__name__, choices = self._name, _Choices()
        tracer = type(type(instance).__name__, (base,), {self._name: mark(variant)})()
        for _ in range(MAX_VARIANTS):
            yield from tracer.patterns()
            if not choices.advance():
                return
        raise ValueError(f"pattern {self._name!r} has more than {MAX_VARIANTS} variants: fuse it in two passes")
