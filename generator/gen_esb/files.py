"""Reading and writing users' files, with failures reported as `InputError`."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from gen_esb.diagnostics import InputError, Location

MAX_TEXT_BYTES = 128 << 20

_Chunks = Iterable[bytes | memoryview]


def read_text(path: Path, *, lenient: bool = False) -> str:
    """The file as UTF-8, with "\\n" line ends. Other bytes are an error or, if `lenient`, become U+FFFD."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace" if lenient else "strict") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES
            text = "" if too_large else file.read(MAX_TEXT_BYTES + 1)  # A pipe reports no size.
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", Location(str(path))) from None
    except UnicodeDecodeError:
        text = read_text(path, lenient=True) if path.is_file() else ""  # A pipe cannot be read twice.
        line = text.count("\n", 0, text.find("\ufffd")) + 1
        raise InputError("not UTF-8 text; save it as UTF-8", Location(str(path), line)) from None
    if too_large or len(text) > MAX_TEXT_BYTES:
        raise InputError(f"larger than the limit of {MAX_TEXT_BYTES >> 20} MiB", Location(str(path)))
    if "\0" in text:
        raise InputError("holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text", Location(str(path)))
    return text


def read_json(path: Path, make_object: Callable[[list[tuple[str, object]]], object] | None = None) -> object:
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=make_object)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", Location(str(path), error.lineno, error.colno)) from None
    except (RecursionError, ValueError):
        raise InputError("not valid JSON: nested too deeply, or a number is too long", Location(str(path))) from None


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
