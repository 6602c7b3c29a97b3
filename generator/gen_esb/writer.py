"""Brings an output folder up to date, touching only what changed, and only what a generator wrote.

`.gen_esb/<module>.files` lists each module's files. Changed files are staged in full before any is moved into
place, and are listed before they are moved: a full disk changes nothing, and a killed run leaves whole files that
the next run knows about. A folder that does not exist yet is staged as a whole, which saves a move for each file.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from gen_esb.diagnostics import InputError, Location, Warn
from gen_esb.output import NOTICE, check_derived, has_notice
from gen_esb.output.locking import exclusive

_STATE = ".gen_esb"
# Files that may have no notice, so that only the record says who wrote them.
_UNMARKED = re.compile(r"_?esgen_.*|es_log\.h|_docs\.json|_ops\.pyi|py\.typed")


class Changes(NamedTuple):
    written: int
    removed: int


def write_module(
    folder: Path, module: str, files: Mapping[str, str], warn: Warn, inputs: Collection[Path] = ()
) -> Changes:
    """`files` has the text of each by its path in the folder. `inputs` are the files that declare the operators."""
    state = folder / _STATE
    try:
        if _create_folder(folder, module, files):
            return Changes(len(files), 0)
        state.mkdir(parents=True, exist_ok=True)
        with exclusive(state):
            staging = state / "staging"
            shutil.rmtree(staging, ignore_errors=True)
            try:
                return _update(folder, state / f"{module}.files", staging, files, warn, inputs)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot write the output folder: {error.strerror}", Location(str(folder))) from None


def _create_folder(folder: Path, module: str, files: Mapping[str, str]) -> bool:
    """False if the folder exists, or if another run makes it first."""
    staging = folder.parent / f"{_STATE}-{crc32(os.fsencode(folder.name)):08x}"  # The next run finds what is left.
    if folder.name == ".." or (os.path.lexists(folder) and not os.path.lexists(staging)):
        return False
    staged = f"{staging}/new/"
    staging.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError), exclusive(staging):  # It is gone once another run is done.
        try:
            if os.path.lexists(folder):
                return False
            shutil.rmtree(staged, ignore_errors=True)
            for subfolder in {_STATE, *(name.rpartition("/")[0] for name in files)}:
                Path(staged, subfolder).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                _create(staged + name, text.encode())
            _create(f"{staged}{_STATE}/{module}.files", _record_of(files))
            with suppress(OSError):
                Path(staged).rename(folder)
                return True
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return False


def _update(
    folder: Path, record: Path, staging: Path, files: Mapping[str, str], warn: Warn, inputs: Collection[Path]
) -> Changes:
    # Thousands of files pass through here, so paths are plain strings.
    root, staged = f"{folder}/", f"{staging}/"
    previous = _read_record(record)
    shared = {
        name: other.stem for other in record.parent.glob("*.files") if other != record for name in _read_record(other)
    }
    # On a disk that ignores case, the last of two such names wins.
    identity = str.lower if (folder / _STATE.upper()).exists() else str
    files = dict({identity(name): (name, text) for name, text in files.items()}.values())
    present = set(os.listdir(folder))  # noqa: PTH208

    real_folder = folder.resolve()
    inputs_inside = (
        [path for path in inputs if path.resolve().is_relative_to(real_folder)] if present - {_STATE} else []
    )

    def is_generated(path: Path) -> bool:
        name = str(path.relative_to(folder))
        return has_notice(path) or (_UNMARKED.fullmatch(path.name) is not None and (name in previous or name in shared))

    staging.mkdir()
    changed: list[str] = []
    listed = set(files)
    for name, text in files.items():
        if name.partition("/")[0] in present:
            if _has_content(root + name, text.encode()):
                if name not in previous and NOTICE not in text and not is_generated(folder / name):
                    listed.remove(name)  # It happens to be equal, as an empty py.typed would be.
                continue
            check_derived(folder / name, is_generated, inputs_inside)
        _create(f"{staged}{len(changed)}", text.encode())
        changed.append(name)
    if overwritten := [name for name in changed if name in shared and name.partition("/")[0] in present]:
        warn(
            f"module {shared[overwritten[0]]} wrote {overwritten[0]} differently; generate it again",
            Location(str(folder)),
        )
    for subfolder in {name.rpartition("/")[0] for name in changed}:
        (folder / subfolder).mkdir(parents=True, exist_ok=True)

    _write_record(record, staging, previous | listed)
    for index, name in enumerate(changed):
        os.replace(f"{staged}{index}", root + name)  # noqa: PTH105
    needed = {identity(name) for name in (*files, *shared)}
    stale = [name for name in previous if identity(name) not in needed]
    removed = _remove(folder, stale, lambda path: is_generated(path) and not any(map(path.samefile, inputs_inside)))
    _write_record(record, staging, listed)
    return Changes(len(changed), removed)


def _has_content(path: str, data: bytes) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return False
    try:
        return os.read(descriptor, len(data) + 1) == data
    except IsADirectoryError:
        return False
    finally:
        os.close(descriptor)


def _create(path: str, data: bytes) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def _remove(folder: Path, names: Iterable[str], may_remove: Callable[[Path], bool]) -> int:
    removed = 0
    for name in names:
        if (folder / name).is_file() and may_remove(folder / name):
            (folder / name).unlink()
            removed += 1
            with suppress(OSError):  # A folder that still holds something stays.
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
    return removed


def _read_record(record: Path) -> set[str]:
    """The files listed, except any that a damaged record places outside the folder."""
    try:
        lines = record.read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return set()
    return {line for line in lines if line and line[0] != "/" and ".." not in line and "\0" not in line}


def _record_of(names: Iterable[str]) -> bytes:
    return "".join([f"{name}\n" for name in sorted(names)]).encode()


def _write_record(record: Path, staging: Path, names: Iterable[str]) -> None:
    data = _record_of(names)
    if not _has_content(str(record), data):
        (staging / record.name).write_bytes(data)
        (staging / record.name).replace(record)
