"""Writing users' files, with failures reported as `InputError`."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gen_esb.diagnostics import InputError, Location

_Chunks = Iterable[bytes | memoryview]


def write_atomically(path: Path, data: bytes | _Chunks, *, durable: bool = False) -> None:
    """Replaces the file in one step, so that a failed or killed run leaves the old one whole.

    An existing file keeps its permissions, and a symbolic link stays one. `durable` also guards against power
    loss, at the price of a disk flush: it is for files that cannot be generated again.
    """
    chunks = [data] if isinstance(data, bytes) else data
    try:
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            mode = None
        if mode is None or stat.S_ISREG(mode):
            _replace(path.resolve() if path.is_symlink() else path, chunks, mode, durable)
        else:
            with path.open("wb") as file:  # A device or a pipe cannot be replaced.
                file.writelines(chunks)
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", Location(str(path))) from None


def _replace(target: Path, chunks: _Chunks, mode: int | None, durable: bool) -> None:
    temporary = target.parent / f".{os.urandom(8).hex()}.tmp"
    try:
        with temporary.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.writelines(chunks)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        temporary.replace(target)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
