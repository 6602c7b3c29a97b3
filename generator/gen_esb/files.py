"""Reading users' files, with failures reported as `InputError`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path

from gen_esb.diagnostics import InputError, Location

MAX_TEXT_BYTES = 128 << 20


def read_text(path: Path, *, lenient: bool = False) -> str:
    """The file as UTF-8, with "\\n" line ends. Other bytes are an error or, if `lenient`, become U+FFFD."""
    return to_text(read_bytes(path), path, lenient=lenient)


def read_bytes(path: Path | str) -> bytes:
    """A file that is to be text, within the limit on its size."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > MAX_TEXT_BYTES else file.read((size or MAX_TEXT_BYTES) + 1)  # A pipe reports no size.
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", Location(str(path))) from None
    if max(size, len(data)) > MAX_TEXT_BYTES:
        raise InputError(f"larger than the limit of {MAX_TEXT_BYTES >> 20} MiB", Location(str(path)))
    return data


def to_text(data: bytes, path: Path | str, *, lenient: bool = False) -> str:
    """As `read_text`, for bytes that were read from `path`."""
    if b"\0" in data:
        raise InputError("holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text", Location(str(path)))
    try:
        text = data.decode("utf-8-sig", "replace" if lenient else "strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("not UTF-8 text; save it as UTF-8", Location(str(path), line)) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_json(path: Path, make_object: Callable[[list[tuple[str, object]]], object] | None = None) -> object:
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=make_object)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", Location(str(path), error.lineno, error.colno)) from None
    except (RecursionError, ValueError):
        raise InputError("not valid JSON: nested too deeply, or a number is too long", Location(str(path))) from None
