"""Finds the file that an #include names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx")
SOURCE_SUFFIXES = (".cc", ".cpp", ".cxx")

_CANN = re.compile(
    r'["<](?:(?:external/)?(?:graph|register|exe_graph)/|(?:operator|operator_reg|op_def_registry)\.h'
    r"|(?:tiling/)?(?:tiling_api|platform/platform_ascendc)\.h|(?:base/|toolchain/)?(?:err_msg|[ad]log_pub|slog)\.h)"
)
_STANDARD = re.compile(
    r'["<](?:\w+|(?:sys|linux|bits)/.*|(?:std\w+|assert|ctype|dlfcn|errno|fcntl|float|inttypes|limits|math|pthread'
    r'|securec|signal|string|time|unistd)\.h)[">]'
)


def is_familiar(header: str) -> bool:
    """Whether it is CANN's or the system's, and so has no operator or setting of the user's. It may stay unfound."""
    return bool(_CANN.match(header) or _STANDARD.fullmatch(header))


class HeaderSearch:
    """Looks where a compiler would, and then in the folder that is being read. Paths are strings, for speed."""

    def __init__(self, include_dirs: Sequence[Path]) -> None:
        self._include_dirs = [str(folder) for folder in include_dirs]
        self._root = ""
        self._by_name: dict[str, list[str]] = {}
        self._found: dict[tuple[str, str], str | None] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self.absent: set[str] = set()  # Where a header was looked for in vain, outside the folder that is being read.

    def search_under(self, root: str, files: Iterable[str]) -> None:
        """Sets the folder that is being read. An empty `root` means none."""
        self._root, self._by_name, self._found = root, {}, {}
        for path in files:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def find(self, header: str, folder: str) -> str | None:
        """`header` has its quotes or angle brackets, and `folder` holds the file that includes it."""
        key = header, folder
        if key not in self._found:
            found = self._first(header[1:-1], [folder] * (header[0] == '"') + self._include_dirs)
            if found is None and self._root and not is_familiar(header):
                found = self._first(header[1:-1], self._up_to_root(folder)) or self._only_match(header)
            self._found[key] = found
        return self._found[key]

    def find_next(self, header: str, including_file: str) -> str | None:
        """For #include_next: in the include folders after the one that holds the including file."""
        folders = self._include_dirs
        passed = next((index + 1 for index, base in enumerate(folders) if including_file.startswith(f"{base}/")), 0)
        return self._first(header[1:-1], folders[passed:])

    def _first(self, name: str, folders: Iterable[str]) -> str | None:
        first_part = name.partition("/")[0]
        for folder in folders:
            if first_part in ("", ".", "..") or first_part in self._listing(folder):
                path = os.path.join(folder, name)  # noqa: PTH118
                if os.path.isfile(path):  # noqa: PTH113
                    return os.path.realpath(path) if "./" in name else path
                self.absent.add(path)
            elif not (self._root and f"{folder}/".startswith(f"{self._root}/")):
                self.absent.add(f"{folder}/{first_part}")
        return None

    def _listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))  # noqa: PTH208
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def _up_to_root(self, folder: str) -> Iterator[str]:
        while folder.startswith(f"{self._root}/"):
            yield folder
            folder = folder.rpartition("/")[0]
        yield self._root

    def _only_match(self, header: str) -> str | None:
        """Projects put many folders on the include path. A name that fits just one file can only mean that one."""
        ending = f"/{header[1:-1]}"
        matches = [path for path in self._by_name.get(ending.rpartition("/")[2], ()) if path.endswith(ending)]
        return matches[0] if len(matches) == 1 else None
