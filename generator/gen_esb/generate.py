"""Runs the emitters that a request needs."""

from __future__ import annotations

from collections.abc import Mapping

from gen_esb.emit import c, cpp, ge_plugin, shards, support
from gen_esb.emit.module import Module
from gen_esb.signatures.cpp import OverloadSet


def generate(
    module: Module,
    *,
    overloads: Mapping[str, OverloadSet],
    shard_count: int = 0,
    with_ge_plugin: bool = True,
    with_python_package: bool = False,
) -> dict[str, str]:
    """The text of every file, by its path in the output folder."""
    files = support.emit() | c.emit(module) | cpp.emit(module, overloads)
    if with_ge_plugin:
        files |= ge_plugin.emit(module)
    if shard_count:
        files |= shards.emit(module, shard_count, files)
    if with_python_package:
        from gen_esb.emit import python_package

        files |= python_package.emit(module)
    return files
