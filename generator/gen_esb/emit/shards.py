"""A fixed set of translation units, so that adding or changing an operator recompiles one of them."""

from __future__ import annotations

from collections.abc import Mapping
from zlib import crc32

from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render


def emit(module: Module, count: int, files: Mapping[str, str]) -> dict[str, str]:
    shards: list[list[str]] = [[] for _ in range(count)]
    for name, stem in module.stems.items():
        shards[crc32(name.encode()) % count].append(stem)
    return {f"shards/{module.name}_{index}.cpp": _shard(stems, files) for index, stems in enumerate(shards)}


def _shard(stems: list[str], files: Mapping[str, str]) -> str:
    """Its text changes with what it includes, since a build tool that runs gen_esb watches only the shards."""
    included = "".join(files[f"{stem}.cpp"] for stem in stems)
    return render("c/shard.cpp.j2", stems=stems, checksum=f"{crc32(included.encode()):08x}")
