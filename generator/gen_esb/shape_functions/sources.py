"""Finds the files of a vendor's project that register shape functions, and the headers and helpers that they need."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_bytes
from gen_esb.readers.cpp.headers import SOURCE_SUFFIXES, is_familiar
from gen_esb.readers.folders import list_folder
from gen_esb.shape_functions.cann_headers import PROJECTS_OWN, is_provided

_TEXT_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//.*|/\*[\s\S]*?\*/')
_INCLUDE = re.compile(r'#[ \t]*include[ \t]*("[^"\n]+"|<[^>\n]+>)')
_DEFINE = re.compile(r"#[ \t]*define[ \t]+(\w+)((?:\\[ \t\r]*\n|[^\n])*)")
_REGISTRATION = re.compile(r"\b(?:IMPL_OP(?:_INFERSHAPE)?|OP_ADD)\s*\(\s*(\w+)")
_SETS_SHAPE = re.compile(r"(?:\.\s*|\bSet)InferShape\s*\(")
_SETS_TYPE = re.compile(r"(?:\.\s*|\bSet)Infer(?:DataType|OutDataTypeSameWithFirstInput)\s*\(")
_DECLARES_VALUES = re.compile(r"\.\s*(?:InputsDataDependency|ValueDepend)\s*\(")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class ShapeFile:
    """A source file that registers something about these operators."""

    path: str
    operators: frozenset[str]
    sets_shape: bool
    sets_type: bool


class SourceTree:
    """The code in some files and folders. Paths are absolute strings, since a repository has tens of thousands."""

    def __init__(self, places: Sequence[Path], ignore: Sequence[str] = ()) -> None:
        self.folders: list[str] = []
        files: list[str] = []
        for place in map(os.path.abspath, places):
            if Path(place).is_file():
                files.append(place)
                continue
            try:
                listing = list_folder(place, ignore)
            except OSError as error:
                raise InputError(f"cannot read: {error.strerror}", Location(str(error.filename))) from None
            self.folders += listing.folders
            files += listing.code
        self.files = list(dict.fromkeys(files))
        self._by_name: dict[str, list[str]] = {}
        for path in self.files:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)
        self._bytes = cache(read_bytes)
        self.code = cache(self._code)

    @property
    def sources(self) -> list[str]:
        """Kernels are left out: they are code for the device."""
        return [path for path in self.files if path.lower().endswith(SOURCE_SUFFIXES) and "/op_kernel/" not in path]

    def shape_files(self, operators: Collection[str]) -> list[ShapeFile]:
        """A file that only declares value dependencies counts if another file has a function for its operator."""
        macros = {
            name: body
            for path in self.files
            if b"IMPL_OP" in self._bytes(path) or b"SetInfer" in self._bytes(path)
            for name, body in _DEFINE.findall(self.code(path))
            if _REGISTRATION.search(body)
        }
        marks = [b"IMPL_OP", b"OP_ADD", *(name.encode() for name in macros)]
        marked = [path for path in self.sources if any(mark in self._bytes(path) for mark in marks)]
        found = [file for path in marked if (file := self._shape_file(path, operators, macros))]
        served = {name for file in found if file.sets_shape or file.sets_type for name in file.operators}
        return [file for file in found if file.operators & served]

    def include_dirs(self, source: str, given: Sequence[str], missing: Callable[[str], object] = str) -> list[str]:
        """The folders that `source` needs beyond the `given` ones. Calls `missing` for each header that is not found.

        Projects put many folders on the include path, and often hold several copies of a header. The nearest counts.
        """
        folders: dict[str, None] = {}
        reached, pending = {source}, [source]
        while pending:
            path = pending.pop()
            for spelling in _INCLUDE.findall(self.code(path)):
                name = spelling[1:-1]
                beside = [path.rpartition("/")[0]] if spelling[0] == '"' else []
                folder = next((each for each in [*beside, *given, *folders] if Path(each, name).is_file()), None)
                if folder is None and not is_familiar(spelling) and (name == PROJECTS_OWN or not is_provided(name)):
                    if folder := self.folder_with(name, source):
                        folders[folder] = None
                    elif not is_provided(name):
                        missing(name)
                if folder is not None and (header := os.path.normpath(f"{folder}/{name}")) not in reached:
                    reached.add(header)
                    pending.append(header)
        return list(folders)

    def folder_with(self, header: str, source: str) -> str | None:
        """The nearest folder from which the relative path `header` leads to a file of the tree."""
        if header.startswith("../"):
            return next((str(up) for up in Path(source).parents if (up / header).is_file()), None)
        ending = "/" + os.path.normpath(header)
        matches = [path for path in self._by_name.get(ending.rpartition("/")[2], ()) if path.endswith(ending)]
        return nearest_first(matches, source)[0].removesuffix(ending) if matches else None

    def may_define(self, symbol: str, user: str) -> list[str]:
        """The sources whose text seems to define a symbol, the nearest to its `user` first."""
        name = without_namespaces(symbol)
        definition = re.compile(rf"\b{re.escape(name)}\s*(?:\([^;{{}}]*\{{|(?:\[\w*\]\s*)?[={{])")
        mentions = [path for path in self.sources if name.encode() in self._bytes(path)]
        return nearest_first([path for path in mentions if definition.search(self.code(path))], user)

    def _code(self, path: str) -> str:
        """The text without comments, and with one kind of line end."""
        return _TEXT_OR_COMMENT.sub(r"\1", os.fsdecode(b"\n".join(self._bytes(path).splitlines())))

    def _shape_file(self, path: str, operators: Collection[str], macros: Mapping[str, str]) -> ShapeFile | None:
        code = self.code(path)
        names = set(_REGISTRATION.findall(code))
        for macro, body in macros.items():
            for arguments in re.findall(rf"\b{macro}\s*\(([^;()]*)", code):
                names.update(_WORD.findall(arguments))
                code += body
        file = ShapeFile(
            path,
            frozenset(name for name in names if name in operators),
            sets_shape=bool(_SETS_SHAPE.search(code)),
            sets_type=bool(_SETS_TYPE.search(code)),
        )
        return file if file.operators and (file.sets_shape or file.sets_type or _DECLARES_VALUES.search(code)) else None


def nearest_first(paths: Iterable[str], origin: str) -> list[str]:
    """Host code comes before a kernel's file of the same name."""
    return sorted(paths, key=lambda path: ("/op_kernel/" in path, -len(os.path.commonpath([path, origin])), path))


def without_rivals(files: Sequence[ShapeFile], prototypes: Callable[[set[str]], Mapping[str, str]]) -> list[ShapeFile]:
    """Repositories keep several versions of an operator. The version beside the prototype that is used counts.

    `prototypes` gives the files that declare some operators. A file that is kept for only some of its operators comes
    last, because the first registration wins.
    """
    rivals: dict[str, list[str]] = {}
    for file in files:
        for name in file.operators if file.sets_shape else ():
            rivals.setdefault(name, []).append(file.path)
    contested = {name for name, paths in rivals.items() if len(paths) > 1}
    homes = {
        name: os.path.commonpath([prototype, nearest_first(rivals[name], prototype)[0]])
        for name, prototype in (prototypes(contested) if contested else {}).items()
    }

    def losses(file: ShapeFile) -> int:
        return sum(not Path(file.path).is_relative_to(homes.get(name, "/")) for name in file.operators)

    return sorted((file for file in files if losses(file) < len(file.operators)), key=losses)


def without_namespaces(symbol: str) -> str:
    """`Pad` for the mangled name of `ops::Pad(int)`, and the class for a constructor."""
    return [symbol, *_names_in(symbol)][-1]


def _names_in(symbol: str) -> Iterator[str]:
    start = re.match(r"_Z[A-Z]*", symbol)
    rest = symbol[start.end() :] if start else ""
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        yield rest[length.end() : end]
        rest = rest[end:] if "N" in symbol[:5] else ""
