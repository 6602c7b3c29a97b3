"""Replacing a file in one step, and removing the temporary files of killed runs.

A temporary file or folder is locked for as long as its process uses it, so one that can be locked is a leftover.
`csrc/portable/io/file.cpp` uses the same names and locks.
"""

from __future__ import annotations

import fcntl
import math
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gen_esb.diagnostics import InputError, Location

Chunks = Sequence[bytes | memoryview]

_TEMPORARY = re.compile(r"\.esgen-[0-9a-f]{16}\.tmp")
_SMALL_FOLDER = 16 << 10  # In bytes of names.


def write_atomically(path: Path, data: bytes | Chunks, *, durable: bool = False) -> None:
    """Makes `data` the content of the file, as `replacing` does."""
    chunks = [data] if isinstance(data, bytes) else data
    with replacing(path, durable=durable, size=sum(map(len, chunks))) as file:
        file.writelines(chunks)


@contextmanager
def replacing(path: Path, *, durable: bool = False, size: float = math.inf) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well. Missing folders are created.

    An existing file keeps its permissions, and a symbolic link stays one. `durable` also guards against power loss,
    at the price of a disk flush: it is for files that cannot be generated again. `size` is that of the content.
    """
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:  # A device or a pipe cannot be replaced.
                yield file
            return
        target = real_file(path)
        if not target.parent.is_dir():
            target.parent.mkdir(parents=True, exist_ok=True)
        if target.parent.stat().st_size <= _SMALL_FOLDER + size:  # Or else filling a folder would be quadratic.
            remove_leftovers(target.parent)
        with _temporary(target.parent, _create_file) as (temporary, descriptor):
            with suppress(FileNotFoundError):
                os.fchmod(descriptor, stat.S_IMODE(target.stat().st_mode))
            with open(os.dup(descriptor), "wb") as file:  # noqa: PTH123
                yield file
            if durable:
                os.fsync(descriptor)
            temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", Location(str(path))) from None


def write_if_changed(path: Path, data: bytes, *, durable: bool = False) -> bool:
    """Leaves an equal file, and so its time, alone. Returns whether it wrote."""
    changed = not (path.is_file() and path.read_bytes() == data)
    if changed:
        write_atomically(path, data, durable=durable)
    return changed


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder, from which files can be moved into `parent` in one step."""
    parent.mkdir(parents=True, exist_ok=True)
    remove_leftovers(parent)
    with _temporary(parent, _create_folder) as (folder, _):
        yield folder


def real_file(path: Path) -> Path:
    """Where a symbolic link leads, even if nothing is there yet."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _create_file(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)


def _create_folder(path: Path) -> int:
    path.mkdir(mode=0o700)
    return os.open(path, os.O_RDONLY)


@contextmanager
def _temporary(parent: Path, create: Callable[[Path], int]) -> Iterator[tuple[Path, int]]:
    while True:
        path = parent / f".esgen-{os.urandom(8).hex()}.tmp"
        descriptor = create(path)
        try:
            with suppress(OSError):  # Where nothing can be locked, no leftovers are removed either.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if path.exists():  # Or else another run took it for a leftover before it was locked.
                yield path, descriptor
                return
        finally:
            _remove(path)
            os.close(descriptor)


def remove_leftovers(folder: Path) -> None:
    """Removes what killed runs left in the folder."""
    with suppress(OSError):
        for name in filter(_TEMPORARY.fullmatch, os.listdir(folder)):  # noqa: PTH208
            with suppress(OSError):
                descriptor = os.open(folder / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    _remove(folder / name)
                finally:
                    os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        with suppress(OSError):
            path.unlink()
