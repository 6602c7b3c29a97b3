"""A registry's index.json, which says what has been archived."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_json

_DATE = re.compile(r"(19[0-9]{2}|[2-9][0-9]{3})-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])")


@dataclass(frozen=True, slots=True)
class Release:
    version: str
    day: int  # The ordinal of its date.
    folder: Path


@dataclass(frozen=True, slots=True)
class Index:
    document: dict[str, Any]  # As read, so that adding a release keeps keys that are not known here.
    releases: list[Release]  # Oldest first.


def read_index(registry: Path) -> Index:
    path = registry / "index.json"
    document = read_json(path)
    if not (isinstance(document, dict) and isinstance(document.get("releases"), list)):
        raise InputError('damaged index: expected {"releases": [...]}', Location(str(path)))
    releases: dict[str, Release] = {}
    for position, entry in enumerate(document["releases"]):
        match entry:
            case {"release_version": str(version), "release_date": str(text)} if is_folder_name(version):
                day = _day(text)
                if day is not None and version not in releases:
                    releases[version] = Release(version, day, registry / "registry" / version)
                    continue
        cause = f"damaged index: releases[{position}] needs a release_version of its own and a YYYY-MM-DD release_date"
        raise InputError(cause, Location(str(path)))
    return Index(document, sorted(releases.values(), key=lambda release: release.day))


def is_folder_name(version: str) -> bool:
    is_plain = version.isprintable() and "/" not in version and "\\" not in version
    return is_plain and version not in ("", ".", "..") and len(version.encode()) <= 200


def parse_date(text: str) -> date:
    day = _day(text)
    if day is None or date.fromordinal(day).isoformat() != text:
        raise InputError(f"--release_date: {text!r} is not a date of the form YYYY-MM-DD, from 1900 on")
    return date.fromordinal(day)


def _day(text: str) -> int | None:
    """Counts on past the end of a month, because CANN's tool archives dates such as 31 February."""
    match = _DATE.fullmatch(text)
    return date(int(match[1]), int(match[2]), 1).toordinal() + int(match[3]) - 1 if match else None
