"""Tells CMake what a run read and wrote."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_if_changed

_SPECIAL = re.compile(r'[\\"$;]')


@dataclass(frozen=True)
class Manifest:
    operators: Collection[str]
    looked_at: Collection[Path]  # Files, folders, and paths that turned out not to exist.
    output_dir: Path
    written: Collection[str]

    def write(self, path: Path) -> None:
        """Sets a CMake list for the operators, one for the files read, and one for each kind of file written."""
        root = _escape(str(self.output_dir.absolute()))
        package = {name for name in self.written if name.startswith("python/")}
        outputs = {
            "ESGEN_OUTPUTS": self.written,
            "ESGEN_HEADERS": [name for name in self.written if name.endswith(".h") and "/" not in name],
            "ESGEN_PLUGIN_FILES": [name for name in self.written if name.endswith(".py") and name not in package],
            "ESGEN_PACKAGE_FILES": package,
        }
        read = {_escape(str(file.absolute())) for file in self.looked_at if file.is_file()}
        text = _set("ESGEN_OPERATORS", self.operators) + _set("ESGEN_INPUTS", read)
        text += "".join(_set(variable, [f"{root}/{name}" for name in names]) for variable, names in outputs.items())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_if_changed(path, text.encode(errors="surrogateescape"))
        except OSError as error:
            raise InputError(f"cannot write: {error.strerror}", Location(str(path))) from None


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _set(variable: str, items: Iterable[str]) -> str:
    return f"set({variable}\n" + "".join([f'  "{item}"\n' for item in sorted(items)]) + ")\n"
