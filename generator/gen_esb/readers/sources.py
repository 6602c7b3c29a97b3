"""Turns a file or a folder into the definitions that it holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.files import read_bytes, read_json
from gen_esb.readers.cpp.headers import SOURCE_SUFFIXES, HeaderSearch
from gen_esb.readers.cpp.preprocessor import Preprocessor
from gen_esb.readers.definition import Definition
from gen_esb.readers.folders import Sieve, list_folder
from gen_esb.readers.registry_index import read_index
from gen_esb.readers.unit_definitions import UnitReader


class SourceReader:
    """Reads one source after another, and keeps what they have to say beside their definitions."""

    def __init__(
        self, include_dirs: Sequence[Path], defines: Mapping[str, str | None], ignore: Sequence[str], warn: Warn
    ) -> None:
        self.faults: list[InputError] = []  # Files of a folder that cannot be read.
        self.losses: list[InputError] = []  # Places where operators are or may be lost, whose names are not known.
        self.inactive: dict[str, tuple[str, Location]] = {}  # Operators that a conditional leaves out, and why.
        self.rule_files: list[Path] = []  # Those in the folders that were read.
        self._search = HeaderSearch(include_dirs)
        self._sieve = Sieve(self._search)
        self._preprocessor = Preprocessor(self._search, defines)
        self._sifts = not any("REG_OP" in (body or "") or "OP_ADD" in (body or "") for body in defines.values())
        self._ignore = ignore
        self._warn = warn
        self._consulted: set[str] = set()

    @property
    def files(self) -> tuple[Path, ...]:
        """Each file that was read, folder that was listed, and path that was looked for in vain."""
        paths = self._consulted.union(self._sieve.paths, self._preprocessor.paths, self._search.absent)
        return tuple(map(Path, sorted(paths)))

    def read(self, source: Path) -> list[Definition]:
        """The definitions of a file or a folder."""
        definitions = []
        try:
            for each in self._read_folder(source) if source.is_dir() else self._read_named_file(source):
                if isinstance(each, Definition):
                    definitions.append(each)
                else:
                    self.losses.append(each)
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", Location(str(error.filename or source))) from None
        return definitions

    def _read_named_file(self, path: Path) -> Iterator[Definition | InputError]:
        """A header that defines operators stands for those; any other file also stands for what it includes."""
        if path.suffix.lower() == ".json":
            yield from self._read_json(path)
            return
        if path.suffix.lower() == ".rules":
            read_bytes(path)  # Raises if it cannot be read.
            self.rule_files.append(path)
            return
        if re.search(r"\.so(\.\d+)*$", path.name):
            self._consulted.add(str(path))
            yield from _read_libraries([str(path)], named=True)
            return
        self._search.search_under("", ())
        unit = self._preprocessor.run(self._preprocessor.source(str(path)))
        reader = UnitReader(unit, self._warn)
        own = [*reader.read(own=True)]
        self.inactive.update(reader.inactive())
        yield from own
        if not own or path.suffix.lower() in SOURCE_SUFFIXES:
            yield from reader.read(own=False)
        if own or not unit.missing:
            yield from reader.unexpanded_macros()
            return
        for missing in unit.missing:
            cause = f"cannot find {missing.header}, so any operators in it are lost; name its folder with --include_dir"
            yield InputError(cause, missing.location)

    def _read_json(self, path: Path) -> Iterator[Definition | InputError]:
        from gen_esb.readers import msopgen, operators_json  # Here and below, so that headers do not pay for them.

        self._consulted.add(str(path))
        document, location = read_json(path), Location(str(path))
        if isinstance(document, dict) and "operators" in document:
            return operators_json.read_operators_json(document, location, self._warn)
        return msopgen.read(document, location, self._warn)

    def _read_folder(self, folder: Path) -> Iterator[Definition | InputError]:
        if (registry := self._newest_release(folder)) is not None:
            yield from self._read_json(registry)
            return
        listing = list_folder(str(folder), self._ignore)
        self._consulted.update(listing.folders, listing.code)
        self.rule_files += map(Path, listing.rules)
        self._search.search_under(str(folder), listing.code)
        found: list[Definition | InputError] = []
        for path in listing.code:
            try:
                if not self._sifts or self._sieve.may_define(path):
                    found += self._read_found_file(path)
            except InputError as error:
                self.faults.append(error)
        found += self._read_found_json(listing.json)
        yield from found
        places = {each.location.path for each in found if isinstance(each, Definition)}
        if libraries := [path for path in listing.libraries if _lacks_text(path, places)]:
            self._consulted.update(libraries)
            yield from _read_libraries(libraries, named=False)

    def _read_found_file(self, path: str) -> Iterator[Definition | InputError]:
        reader = UnitReader(self._preprocessor.run(self._preprocessor.source(path)), self._warn)
        self.inactive.update(reader.inactive())
        yield from reader.read(own=True)
        yield from reader.unexpanded_macros()

    def _read_found_json(self, paths: Iterable[str]) -> Iterator[Definition | InputError]:
        """Folders hold JSON of all kinds, so only what is plainly msopgen's counts."""
        for path in paths:
            from gen_esb.readers import msopgen

            self._consulted.add(path)
            with suppress(InputError):
                if not msopgen.looks_like(read_bytes(path)):
                    continue
                try:
                    yield from self._read_json(Path(path))
                except InputError as error:
                    yield InputError(f"operators may be lost: {error.cause}", error.location)

    def _newest_release(self, folder: Path) -> Path | None:
        if (folder / "operators.json").is_file():
            return folder / "operators.json"
        index = folder / "index.json"
        if not (index.is_file() and (folder / "registry").is_dir()):
            return None
        self._consulted.update([str(index), str(folder / "operators.json")])
        releases = read_index(folder).releases
        if not releases:
            raise InputError("the registry holds no release", Location(str(index)))
        return releases[-1].folder / "operators.json"


def _lacks_text(library: str, places: Collection[str]) -> bool:
    """Whether a library has to be loaded: nothing was found as text, in the whole folder or in its own package."""
    package = re.match(r"(?:.*/)?op_(?:proto|graph)/", library)
    return not places or (package is not None and not any(place.startswith(package[0]) for place in places))


def _read_libraries(paths: list[str], *, named: bool) -> Iterator[Definition | InputError]:
    from gen_esb.readers import compiled

    for library in map(Path, paths) if named else compiled.prototype_libraries(paths):
        try:
            yield from compiled.read_library(library)
        except compiled.CannotLoadError as error:
            if named:
                raise
            yield error
