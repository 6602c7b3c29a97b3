"""Puts a graph's nodes in an order that can be read from top to bottom."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

_T = TypeVar("_T")


def producers_first(producers: Mapping[_T, Iterable[_T]]) -> list[_T]:
    """The keys, each after its producers and otherwise in their own order. An edge that closes a cycle is ignored."""
    ordered: list[_T] = []
    seen: set[_T] = set()
    for start in producers:
        if start in seen:
            continue
        seen.add(start)
        path = [(start, iter(producers[start]))]
        while path:
            node, remaining = path[-1]
            producer = next((each for each in remaining if each not in seen), None)
            if producer is None:
                ordered.append(node)
                path.pop()
            else:
                seen.add(producer)
                path.append((producer, iter(producers[producer])))
    return ordered
