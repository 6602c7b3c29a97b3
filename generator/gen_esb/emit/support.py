"""Copies of the hand-written sources that let the output folder compile against CANN with nothing else."""

from __future__ import annotations

from gen_esb.output import NOTICE
from gen_esb.resources import share_dir

_PATTERNS = ("common/*.h", "cann/*")


def emit() -> dict[str, str]:
    csrc = share_dir() / "csrc"
    paths = [path for pattern in _PATTERNS for path in sorted(csrc.glob(pattern))]
    return {path.name: f"/* {NOTICE} */\n{path.read_text(encoding='utf-8')}" for path in paths}
