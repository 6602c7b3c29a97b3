"""Copies of the hand-written sources that let the output folder compile against CANN with nothing else."""

from __future__ import annotations

from gen_esb.resources import share_dir

_PATTERNS = ("common/*.h", "cann/*.cpp")


def emit() -> dict[str, str]:
    csrc = share_dir() / "csrc"
    return {path.name: path.read_text(encoding="utf-8") for pattern in _PATTERNS for path in sorted(csrc.glob(pattern))}
