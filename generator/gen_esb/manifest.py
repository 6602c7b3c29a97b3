"""Tells CMake what a run read and wrote."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.writer import write_if_changed

_SPECIAL = re.compile(r'[\\"$;]')


def write_manifest(path: Path, read: Iterable[Path], written: Iterable[str]) -> None:
    """Sets ESGEN_FILES_READ (absolute) and ESGEN_FILES_WRITTEN (relative to the output folder)."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        text = _set("ESGEN_FILES_READ", {str(file.absolute()) for file in read}) + _set("ESGEN_FILES_WRITTEN", written)
        write_if_changed(path, text)
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", Location(str(path))) from None


def _set(variable: str, items: Iterable[str]) -> str:
    escaped = [_SPECIAL.sub(r"\\\g<0>", item) if _SPECIAL.search(item) else item for item in sorted(items)]
    return f"set({variable}\n" + "".join([f'  "{item}"\n' for item in escaped]) + ")\n"
