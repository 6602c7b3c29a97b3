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
