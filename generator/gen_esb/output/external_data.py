"""Files that belong to another: the weights of a model, the constants of a program."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.output.atomic import Chunks, real_file, write_atomically
from gen_esb.output.locking import exclusive

_HASH_SIZE = 12
_ENDING = re.compile(rb"-[0-9a-f]{%d}\.bin" % _HASH_SIZE)
_ENDING_SIZE = len("-.bin") + _HASH_SIZE
_BLOCK_SIZE = 1 << 20


class ExternalData:
    """Collects the companions of the file at `path`, and writes them with it.

    They are named after their contents, so an earlier file stays whole, even one that was since renamed or copied.
    `folder_name` may hold `{stem}`. `may_name_any` tells from the start of a file whether it could refer to them.
    """

    def __init__(self, path: Path, folder_name: str, may_name_any: Callable[[bytes], bool]) -> None:
        self._path, self._may_name_any = path, may_name_any
        target = real_file(path)
        self.folder = target.parent / folder_name.format(stem=target.stem)
        self._files: dict[str, tuple[str, Chunks]] = {}  # By their hashes.

    def __bool__(self) -> bool:
        return bool(self._files)

    def add(self, stem: str, chunks: Chunks) -> str:
        """Returns the name that these bytes will have in the folder."""
        key = _hash(chunks)
        return self._files.setdefault(key, (f"{stem}-{key[:_HASH_SIZE]}.bin", chunks))[0]

    def write(self, data: bytes) -> None:
        """Writes the companions and then the file itself, and removes those that no file beside it names."""
        if self._files and self._path.exists() and not self._path.is_file():
            raise InputError("is no regular file, so its constants have nowhere to go", Location(str(self._path)))
        if not self._files and not self.folder.is_dir():
            write_atomically(self._path, data)
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with exclusive(self.folder):
            for name, chunks in self._files.values():
                write_atomically(self.folder / name, chunks)
            write_atomically(self._path, data)
            with suppress(OSError):  # A file that cannot be read may need any of them.
                self._reclaim()

    def _reclaim(self) -> None:
        if self.folder.is_symlink():  # Files elsewhere may share it.
            return
        ours = {name for name, _ in self._files.values()}
        others = [path for path in self.folder.iterdir() if path.name not in ours and _ENDING.fullmatch(_ending(path))]
        unneeded = set(map(_ending, others))
        for neighbour in self.folder.parent.iterdir():
            if unneeded and neighbour.is_file():
                unneeded.difference_update(self._endings_in(neighbour))
        for path in others:
            if _ending(path) in unneeded and path.name.endswith(f"-{_hash(_blocks(path))[:_HASH_SIZE]}.bin"):
                path.unlink()

    def _endings_in(self, path: Path) -> Iterator[bytes]:
        tail = b""
        for block in _blocks(path):
            if not tail and not self._may_name_any(block):
                return
            yield from _ENDING.findall(tail + block)
            tail = block[-_ENDING_SIZE:]


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(_BLOCK_SIZE):
            yield block


def _hash(chunks: Iterable[bytes | memoryview]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _ending(path: Path) -> bytes:
    return path.name[-_ENDING_SIZE:].encode(errors="replace")
