"""A fixed set of translation units, so that adding or changing an operator recompiles one of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from zlib import crc32

from gen_esb.emit.module import Module
from gen_esb.emit.rendering import render

AUTOMATIC = -1  # As a count: a power of two, so that it seldom changes, that gives a shard up to 128 operators.


def emit(module: Module, count: int, files: Mapping[str, str]) -> dict[str, str]:
    if count == AUTOMATIC:
        count = 1 << ((len(module.operators) - 1) // 128).bit_length()
    shards: list[dict[str, str]] = [{} for _ in range(count)]
    for name, stem in module.stems.items():
        shards[crc32(name.encode()) % count][name] = stem
    anchor = "esgen_shard_" + re.sub(r"\W", "_", module.name, flags=re.ASCII)
    return {
        f"shards/{module.name}_{index}.cpp": render(
            "c/shard.cpp.j2",
            module=module.name,
            stems=stems,
            anchor=f"{anchor}_{index}",
            next_anchor=f"{anchor}_{(index + 1) % count}",
            checksum=_checksum(stems.values(), files),
        )
        for index, stems in enumerate(shards)
    }


def _checksum(stems: Iterable[str], files: Mapping[str, str]) -> str:
    """A shard's text changes with what it includes, since a build tool that runs gen_esb watches only the shards."""
    included = "".join(files[f"{stem}.cpp"] for stem in stems)
    return f"{crc32(included.encode()):08x}"
