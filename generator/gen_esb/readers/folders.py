"""Lists a folder, and picks the few files that can define an operator without preprocessing the many that cannot."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NoReturn

from gen_esb.files import read_bytes, to_text
from gen_esb.readers.cpp.headers import HEADER_SUFFIXES, SOURCE_SUFFIXES, HeaderSearch, is_familiar
from gen_esb.readers.unit_definitions import could_define_operators

_FOLDERS_OF_SAMPLES = ("test", "tests", "examples")  # Their sources redefine real operators.
_MENTIONS = [  # Each starts with fixed text, which `re` finds quickly.
    re.compile(pattern)
    for pattern in (
        rb"REG_(?:OP\b|\s*(?:##|,))",
        rb"OP_(?:ADD|END_FACTORY_REG)\b",
        rb"PUT\((?:(?<=\.INPUT\()|(?<=\.OUTPUT\())",
    )
]
_IN_MACRO = re.compile(rb"#[ \t]*define(?:\\[ \t\r]*\n|[^\n])*")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*("[^"\n]+"|<[^>\n]+>)')
_MACRO_CALL = re.compile(rb"\n[ \t]*([A-Z][A-Z0-9_]+)[ \t]*\(")
_OTHER_CODE = (b"return", b"struct ", b"class ", b"void ")


@dataclass(slots=True)
class Listing:
    """Paths are strings: a repository has tens of thousands."""

    folders: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    json: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)


def list_folder(root: str, ignore: Sequence[str]) -> Listing:
    """All below `root`, in a fixed order. `ignore` holds glob patterns for the ends of paths."""
    patterns = [f"*/{pattern.removeprefix('./').strip('/')}" for pattern in ignore]

    def counts(folder: str, name: str) -> bool:
        return name[0] != "." and not any(fnmatchcase(f"/{folder[len(root) :]}/{name}", each) for each in patterns)

    listing, visited = Listing(), set()
    kinds = {".json": listing.json, ".so": listing.libraries, ".rules": listing.rules} | dict.fromkeys(
        HEADER_SUFFIXES + SOURCE_SUFFIXES, listing.code
    )
    for folder, subfolders, names in os.walk(root, onerror=_raise, followlinks=True):
        status = os.stat(folder)  # noqa: PTH116
        identity = status.st_dev, status.st_ino
        if identity in visited or ("CMakeCache.txt" in names and folder != root):
            subfolders.clear()
            continue
        visited.add(identity)
        listing.folders.append(folder)
        subfolders[:] = sorted(name for name in subfolders if name not in _FOLDERS_OF_SAMPLES and counts(folder, name))
        for name in sorted(names):
            kind = kinds.get(name[name.rfind(".") :].lower())
            if kind is not None and counts(folder, name):
                kind.append(f"{folder}/{name}")
    return listing


@dataclass(frozen=True, slots=True)
class _Glance:
    mentions: bool  # It speaks of REG_OP, OP_ADD or a clause.
    lends: bool  # What includes it may define operators without speaking of them.
    only_calls: bool  # It calls macros, and holds no class or function.
    includes: list[bytes]


class Sieve:
    """Glances at each file once, as bytes."""

    def __init__(self, search: HeaderSearch) -> None:
        self._search = search
        self._glances: dict[str, _Glance] = {}
        self._borrows: dict[str, bool] = {}

    @property
    def paths(self) -> list[str]:
        return list(self._glances)

    def may_define(self, path: str) -> bool:
        glance = self._glance(path)
        return glance.mentions or glance.only_calls or self._reaches_lender(path)

    def _glance(self, path: str) -> _Glance:
        if path not in self._glances:
            data = read_bytes(path)
            if b"\0" in data:
                to_text(data, path)  # Raises, naming the cause.
            mentions = _mentions(data)
            is_fragment = not path.lower().endswith(HEADER_SUFFIXES + SOURCE_SUFFIXES)
            lends = mentions and (is_fragment or any(map(_mentions, _IN_MACRO.findall(data))))
            only_calls = not any(word in data for word in _OTHER_CODE) and any(
                could_define_operators(name.decode()) for name in _MACRO_CALL.findall(data)
            )
            self._glances[path] = _Glance(mentions, lends, only_calls, _INCLUDE.findall(data))
        return self._glances[path]

    def _reaches_lender(self, path: str) -> bool:
        reached, pending = {path}, [path]
        while pending:
            for header in self._headers(pending.pop()):
                if self._borrows.get(header) or self._glance(header).lends:
                    self._borrows[path] = True
                    return True
                if header not in reached and header not in self._borrows:
                    reached.add(header)
                    pending.append(header)
        self._borrows |= dict.fromkeys(reached, False)
        return False

    def _headers(self, path: str) -> Iterator[str]:
        folder = path.rpartition("/")[0]
        for include in self._glance(path).includes:
            header = os.fsdecode(include)
            if not is_familiar(header) and (found := self._search.find(header, folder)):
                yield found


def _mentions(data: bytes) -> bool:
    return any(pattern.search(data) for pattern in _MENTIONS)


def _raise(error: OSError) -> NoReturn:
    raise error
