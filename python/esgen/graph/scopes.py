"""Blocks that change what the calls inside them make. Each belongs to the thread or asyncio task that entered it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from esgen import _core
from esgen.graph.attributes import type_number

_T = TypeVar("_T")


class _Scope(NamedTuple):
    """csrc/python/core/scope.cpp reads it."""

    attrs: _core.Attrs
    awaited: tuple[_core.Holder, ...] = ()
    prefix: str = ""


building_for_cann = ContextVar("esgen.building_for_cann", default=False)
building_patterns = ContextVar("esgen.building_patterns", default=False)


@contextmanager
def attr_scope(attr_maps: Mapping[str, Any]) -> Iterator[None]:
    """Gives these attributes to each node that is added inside the block. An inner scope wins."""
    outer = _current()
    attrs = _core.Attrs(outer.attrs)
    for name, value in attr_maps.items():
        attrs.set(name, type_number(name, value), value)
    yield from _enter(_core.current_scope, outer._replace(attrs=attrs))


@contextmanager
def control_dependency_scope(tensors: Iterable[_core.Holder]) -> Iterator[None]:
    """Makes each node that is added inside the block wait for these tensors, and for an outer scope's."""
    outer = _current()
    awaited = (*outer.awaited, *tensors)
    for tensor in awaited:
        _core.node_of(tensor)  # Raises for anything but a TensorHolder.
    yield from _enter(_core.current_scope, outer._replace(awaited=awaited))


@contextmanager
def name_scope(name: str) -> Iterator[None]:
    """Starts the names of the operators and constants that are added inside the block with `name` and a slash."""
    if not isinstance(name, str):
        raise TypeError(f"parameter 'name' must be a str, not {type(name).__name__}")
    if not name or "\0" in name:
        raise ValueError(f"{name!r} cannot name a scope")
    outer = _current()
    yield from _enter(_core.current_scope, outer._replace(prefix=f"{outer.prefix}{name}/"))


@contextmanager
def for_cann(active: bool = True) -> Iterator[None]:
    """Builders made inside the block build as CANN's do: a number is int64 or float32, and `==` is `is`."""
    yield from _enter(building_for_cann, active)


@contextmanager
def for_patterns() -> Iterator[None]:
    """Builders made inside the block refuse nothing for types or shapes, which mean nothing in a pattern."""
    yield from _enter(building_patterns, True)


def _current() -> _Scope:
    scope: _Scope = _core.current_scope.get(_Scope(_core.Attrs()))
    return scope


def _enter(variable: ContextVar[_T], value: _T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
