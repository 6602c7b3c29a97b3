"""A fixed set of translation units, so that adding or changing an operator recompiles one of them."""

from __future__ import annotations

from zlib import crc32

from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render


def emit(module: Module, count: int) -> dict[str, str]:
    shards: list[list[str]] = [[] for _ in range(count)]
    for name, stem in module.stems.items():
        shards[crc32(name.encode()) % count].append(stem)
    return {
        f"shards/{module.name}_{index}.cpp": render("c/shard.cpp.j2", stems=stems) for index, stems in enumerate(shards)
    }
