"""ESGen's own C and Python copies of the schema's enumerations. In a checkout, running this module rewrites them."""

from __future__ import annotations

from pathlib import Path

from gen_esb.emit.rendering import render
from gen_esb.schema import dtypes, enums


def emit() -> dict[str, str]:
    """The text of each copy, by its path in the repository."""
    tables = vars(dtypes) | vars(enums)
    origin = "Generated from gen_esb.schema by `python -m gen_esb.emit.enums`. Do not edit."
    return {
        path: render(f"enums/{Path(path).name}.j2", **tables, origin=origin)
        for path in ("csrc/common/esgen_enums.h", "python/esgen/graph/_enums.py")
    }


if __name__ == "__main__":
    for name, text in emit().items():
        Path(name).write_text(text, encoding="utf-8")
