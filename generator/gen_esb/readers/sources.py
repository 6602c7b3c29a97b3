"""Turns a file or a folder into the definitions that it holds."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.files import read_text
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.preprocessor import File, Preprocessor
from gen_esb.readers.definition import Definition
from gen_esb.readers.op_def import read_op_defs
from gen_esb.readers.op_def_statements import Constructors
from gen_esb.readers.operators_json import read_operators_json
from gen_esb.readers.reg_op import read_reg_ops
from gen_esb.readers.registry_index import read_index

_HEADER_SUFFIXES = (".h", ".hh", ".hpp")
_SOURCE_SUFFIXES = (".cc", ".cpp", ".cxx")
_FOLDERS_OF_SAMPLES = ("test", "tests", "examples")  # Their sources redefine real operators.
_DEFINING_MACRO = re.compile(r"\b(REG_OP|OP_ADD)\s*\(")
_CANN_HEADER = re.compile(r"cannot find (graph|register|exe_graph)/")


class SourceReader:
    def __init__(
        self, include_dirs: Sequence[Path], defines: Mapping[str, str], ignore: Sequence[str], warn: Warn
    ) -> None:
        self._preprocessor = Preprocessor(include_dirs, defines)
        self._ignore = [f"*/{pattern.removeprefix('./').strip('/')}" for pattern in ignore]
        self._warn = warn
        self._other_files: list[Path] = []

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(sorted({*self._other_files, *self._preprocessor.paths}, key=str))

    def read(self, source: Path) -> list[Definition]:
        try:
            return list(self._read(source))
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", Location(str(error.filename or source))) from None

    def _read(self, source: Path) -> Iterator[Definition]:
        if not source.is_dir():
            yield from self._read_json(source) if source.suffix.lower() == ".json" else self._read_named_file(source)
        elif (registry := self._newest_release(source)) is not None:
            yield from self._read_json(registry)
        else:
            for path in self._walk(source):
                yield from self._read_found_file(path)

    def _read_json(self, path: Path) -> Iterator[Definition]:
        self._other_files.append(path)
        return read_operators_json(path, self._warn)

    def _newest_release(self, folder: Path) -> Path | None:
        if (folder / "operators.json").is_file():
            return folder / "operators.json"
        index = folder / "index.json"
        if not (index.is_file() and (folder / "registry").is_dir()):
            return None
        self._other_files.append(index)
        releases = read_index(folder).releases
        if not releases:
            raise InputError("the registry holds no release", Location(str(index)))
        return releases[-1].folder / "operators.json"

    def _walk(self, root: Path) -> Iterator[Path]:
        visited = set()
        for folder, subfolders, names in os.walk(root, onerror=_raise, followlinks=True):
            here = Path(folder)
            status = here.stat()
            identity = status.st_dev, status.st_ino
            if identity in visited or ("CMakeCache.txt" in names and here != root):
                subfolders.clear()
                continue
            visited.add(identity)
            subfolders[:] = sorted(
                n for n in subfolders if n not in _FOLDERS_OF_SAMPLES and self._counts(here, n, root)
            )
            for name in sorted(names):
                if name.lower().endswith(_HEADER_SUFFIXES + _SOURCE_SUFFIXES) and self._counts(here, name, root):
                    yield here / name

    def _counts(self, folder: Path, name: str, root: Path) -> bool:
        if name.startswith("."):
            return False
        return not any(fnmatchcase(f"/{(folder / name).relative_to(root)}", pattern) for pattern in self._ignore)

    def _read_found_file(self, path: Path) -> Iterator[Definition]:
        text = read_text(path, lenient=True)
        if "REG_OP" in text or "OP_ADD" in text:
            source = self._preprocessor.source(path, text)
            unit = self._preprocessor.run(source)
            yield from self._definitions(unit.files[source], Constructors(Constants(unit)))
        else:
            self._other_files.append(path)

    def _read_named_file(self, path: Path) -> Iterator[Definition]:
        """A header that defines operators stands for those; any other file also stands for what it includes."""
        unit = self._preprocessor.run(self._preprocessor.source(path))
        constructors = Constructors(Constants(unit))
        file, *included = unit.files.values()
        own = list(self._definitions(file, constructors))
        yield from own
        if not own or path.suffix.lower() in _SOURCE_SUFFIXES:
            for header in included:
                yield from self._definitions(header, constructors)
        if not own:
            for error in unit.missing_includes:
                if not _CANN_HEADER.match(error.cause):
                    self._warn(f"{error.cause}, so any operators in it are missing", error.location)

    def _definitions(self, file: File, constructors: Constructors) -> Iterator[Definition]:
        source = file.source
        for directive in source.directives:
            inner = _DEFINING_MACRO.search(source.code, directive.start, directive.end)
            if inner and directive.name == "define" and not source.argument(directive).startswith(inner[1]):
                self._warn("operators that a macro defines are not read", source.location(inner.start()))
        yield from read_reg_ops(file, constructors.constants, self._warn)
        yield from read_op_defs(file, constructors, self._warn)


def _raise(error: OSError) -> NoReturn:
    raise error
