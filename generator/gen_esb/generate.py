"""Runs the emitters that a request needs."""

from __future__ import annotations

from collections.abc import Mapping

from gen_esb.emit import c, cpp, ge_plugin, shards, support
from gen_esb.emit.module import Module
from gen_esb.signatures.cpp import OverloadSet
from gen_esb.two_cores import both

_MANY_OPERATORS = 300


def generate(
    module: Module,
    *,
    overloads: Mapping[str, OverloadSet],
    shard_count: int = 0,
    with_ge_plugin: bool = True,
    with_python_package: bool = False,
) -> dict[str, str]:
    """The text of every file, by its path in the output folder."""
    in_c, wrappers = both(
        lambda: support.emit() | c.emit(module),
        lambda: cpp.emit(module, overloads) | (ge_plugin.emit(module) if with_ge_plugin else {}),
        worthwhile=len(module.operators) >= _MANY_OPERATORS,
    )
    files = in_c | wrappers
    if shard_count:
        files |= shards.emit(module, shard_count, files)
    if with_python_package:
        from gen_esb.emit import python_package

        files |= python_package.emit(module)
    return files
