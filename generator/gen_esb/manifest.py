"""Tells CMake what a run read and wrote."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.writer import write_if_changed

_SPECIAL = re.compile(r'[\\"$;]')


def write_manifest(
    path: Path, operators: Iterable[str], read: Iterable[Path], output_dir: Path, written: Collection[str]
) -> None:
    """Sets a CMake list for the operators, one for the files read, and one for each kind of file written."""
    root = _escape(str(output_dir.absolute()))
    package = {name for name in written if name.startswith("python/")}
    outputs = {
        "ESGEN_OUTPUTS": written,
        "ESGEN_HEADERS": [name for name in written if name.endswith(".h") and "/" not in name],
        "ESGEN_PLUGIN_FILES": [name for name in written if name.endswith(".py") and name not in package],
        "ESGEN_PACKAGE_FILES": package,
    }
    text = _set("ESGEN_OPERATORS", operators) + _set("ESGEN_INPUTS", {_escape(str(file.absolute())) for file in read})
    text += "".join(_set(variable, [f"{root}/{name}" for name in names]) for variable, names in outputs.items())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_if_changed(path, text)
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", Location(str(path))) from None


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _set(variable: str, items: Iterable[str]) -> str:
    return f"set({variable}\n" + "".join([f'  "{item}"\n' for item in sorted(items)]) + ")\n"
