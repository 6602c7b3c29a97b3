"""Adds a release to a registry. Nothing that was archived is ever rewritten.

A release exists once the index names it, and the index is replaced last, in one step. Until then a marker names
the unfinished folder, so that after a killed run, the next run knows that the folder was not archived.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_text
from gen_esb.output import write_atomically
from gen_esb.output.atomic import remove_leftovers
from gen_esb.output.locking import exclusive
from gen_esb.readers.operators_json import format_operators
from gen_esb.readers.registry_index import Index, is_folder_name, read_index
from gen_esb.schema.model import Operator

_MARKER = ".unfinished"


def check_version(version: str) -> None:
    if not version:
        raise InputError("--es_mode=extract_history needs --release_version")
    if not is_folder_name(version):
        raise InputError(f"--release_version: {version!r} cannot be the name of a folder")


def archive(registry: Path, operators: Iterable[Operator], version: str, day: date, branch: str) -> None:
    check_version(version)
    if not branch.isprintable():
        raise InputError(f"--branch_name: {branch!r} is not printable text")
    metadata = {"release_version": version, **({"branch_name": branch} if branch else {})}
    files = {"metadata.json": _format(metadata), "operators.json": format_operators(operators)}
    try:
        registry.mkdir(parents=True, exist_ok=True)
        with exclusive(registry):
            _add(registry, version, day, files)
    except OSError as error:
        raise InputError(f"cannot write the registry: {error.strerror}", Location(str(registry))) from None


def _add(registry: Path, version: str, day: date, files: dict[str, str]) -> None:
    index = _current_index(registry)
    remove_leftovers(registry)
    for release in index.releases:
        if release.version.casefold() == version.casefold():
            raise InputError(f"release {release.version} is already archived", Location(str(registry / "index.json")))
    _clear_unfinished(registry, index)
    folder = registry / "registry" / version
    if folder.exists():
        cause = "this release is not in the index; add it there, or remove the folder"
        raise InputError(cause, Location(str(folder)))

    entries = [*index.document["releases"], {"release_date": day.isoformat(), "release_version": version}]
    document = {"version": "1.0.0", **index.document, "releases": sorted(entries, key=lambda e: e["release_date"])}
    write_atomically(registry / _MARKER, version.encode(), durable=True)
    try:
        folder.mkdir(parents=True)
        for name, text in files.items():
            write_atomically(folder / name, text.encode(), durable=True)
        write_atomically(registry / "index.json", _format(document).encode(errors="backslashreplace"), durable=True)
    finally:
        _clear_unfinished(registry, _current_index(registry))


def _current_index(registry: Path) -> Index:
    if (registry / "index.json").exists():
        return read_index(registry)
    unfinished = _unfinished(registry)
    if any(path.parent.name != unfinished for path in registry.glob("registry/*/operators.json")):
        raise InputError("the registry holds releases but its index.json is missing", Location(str(registry)))
    return Index({"releases": []}, [])


def _unfinished(registry: Path) -> str:
    marker = registry / _MARKER
    return read_text(marker) if marker.exists() else ""


def _clear_unfinished(registry: Path, index: Index) -> None:
    version = _unfinished(registry)
    if is_folder_name(version) and all(release.version != version for release in index.releases):
        folder = registry / "registry" / version
        remove_leftovers(folder)
        with suppress(OSError):  # Whatever else it holds is the user's.
            for name in "metadata.json", "operators.json":
                (folder / name).unlink(missing_ok=True)
            folder.rmdir()
    (registry / _MARKER).unlink(missing_ok=True)


def _format(document: object) -> str:
    return json.dumps(document, indent=2, sort_keys=True, ensure_ascii=False)
