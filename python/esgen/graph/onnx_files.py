"""Tells an ONNX file from GE's own, without the `onnx` package."""

from __future__ import annotations

import os


def starts_as_onnx(content: bytes) -> bool:
    """A model starts with its IR version, and then the tag of a later field. None of GE's files starts so."""
    return len(content) > 2 and content[0] == 0x08 and content[2] >= 0x12


def is_onnx_file(path: str | os.PathLike[str]) -> bool:
    """By its name, or else by its first bytes. A pipe is not read, since that would take them away."""
    if os.fsdecode(path).lower().endswith(".onnx"):
        return True
    if not os.path.isfile(path):  # noqa: PTH113  Importing pathlib would slow every start.
        return False
    with open(path, "rb") as file:  # noqa: PTH123
        return starts_as_onnx(file.read(3))
