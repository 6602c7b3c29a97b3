"""The constants of a program that are not written out in its text."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.output import real_file, write_atomically


class ConstantFiles:
    """Collects the constants of the program at `path`, and writes them with it.

    They are named after their contents and never removed, since people copy and edit the programs that read them.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        target = real_file(self._path)
        self.folder = target.parent / f"{target.stem}_constants"
        self._files: dict[str, tuple[str, memoryview]] = {}  # By their hashes.

    def __bool__(self) -> bool:
        return bool(self._files)

    def add(self, stem: str, content: memoryview) -> str:
        """Returns the name that these bytes will have in the folder."""
        key = hashlib.sha256(content).hexdigest()
        return self._files.setdefault(key, (f"{stem}-{key[:12]}.bin", content))[0]

    def write(self, program: bytes) -> None:
        """Writes the constants, and then the program."""
        if self._files and self._path.exists() and not self._path.is_file():
            raise InputError("is no regular file, so its constants have nowhere to go", Location(str(self._path)))
        for name, content in self._files.values():
            write_atomically(self.folder / name, [content])
        write_atomically(self._path, program)
