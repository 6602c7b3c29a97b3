"""Remembers the state of what a run looked at, so that a build can tell whether to run again.

Build tools ask only whether a file is newer. They miss one that an older one replaced, and one that was absent.
"""

from __future__ import annotations

import marshal
import os
import time
from collections.abc import Iterable
from pathlib import Path
from zlib import adler32, crc32

_Status = tuple[int, ...]
_CHANGED_DURING_RUN = ((-1,), (-1,))


def remember(record: Path, inputs: Iterable[str], products: Iterable[str], started_ns: int) -> None:
    """An input that changed after `started_ns` may have been read before that, and so will count as changed."""
    states = {path: (_status(path), _content(path)) for path in {*inputs, *products}}
    for path in set(inputs).difference(products):
        status = states[path][0]
        if status and started_ns <= status[0] <= time.time_ns():
            states[path] = _CHANGED_DURING_RUN
    record.write_bytes(marshal.dumps(states))


def have_changed(record: Path) -> bool:
    try:
        states: dict[str, tuple[_Status, _Status]] = marshal.loads(record.read_bytes())
    except (OSError, EOFError, ValueError):
        return True
    return any(_status(path) != status and _content(path) != content for path, (status, content) in states.items())


def _status(path: str) -> _Status:
    """Unlike the modification time, the time of the last change cannot be set back."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ()
    return status.st_ctime_ns, status.st_ino, status.st_size


def _content(path: str) -> _Status:
    """Checksums of a file's bytes, or of the names in a folder."""
    place = Path(path)
    try:
        if place.is_dir():
            data = os.fsencode("/".join(sorted(entry.name for entry in place.iterdir() if entry.name[0] != ".")))
        else:
            data = place.read_bytes()
    except OSError:
        return ()
    return len(data), crc32(data), adler32(data)
