"""A history registry's index.json: which releases it holds, and where."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.readers.operators_json import load_json


@dataclass(frozen=True, slots=True)
class Release:
    version: str
    date: str  # YYYY-MM-DD


def is_version(text: str) -> bool:
    """A version names a folder, so it must not be able to lead out of the registry."""
    return re.fullmatch(r"\w[\w.+ -]{0,99}", text) is not None


def read_index(index: Path) -> list[Release]:
    """The releases, oldest first."""
    document = load_json(index)
    entries = document.get("releases") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise InputError('the index is damaged: expected {"releases": [...]}', Location(str(index)))
    releases = []
    for position, entry in enumerate(entries):
        match entry:
            case {"release_version": str(version), "release_date": str(day)} if is_version(version) and _is_date(day):
                releases.append(Release(version, day))
            case _:
                cause = f"the index is damaged: releases[{position}] needs a valid release_version and release_date"
                raise InputError(cause, Location(str(index)))
    return sorted(releases, key=lambda release: release.date)


def _is_date(text: str) -> bool:
    return re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text) is not None
