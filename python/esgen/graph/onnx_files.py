"""Tells an ONNX file from GE's own, without the `onnx` package."""

from __future__ import annotations

import os

# A model starts with its IR version. None of GE's files can start with this byte.
ONNX_START = b"\x08"


def is_onnx_file(path: str | os.PathLike[str]) -> bool:
    """By its name, or else by its first byte. A pipe is not read, since that would take the byte away."""
    if os.fsdecode(path).lower().endswith(".onnx"):
        return True
    if not os.path.isfile(path):  # noqa: PTH113  Importing pathlib would slow every start.
        return False
    with open(path, "rb") as file:  # noqa: PTH123
        return file.read(1) == ONNX_START
