"""Reads the releases that came before the one being built."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.readers import read_operators
from gen_esb.readers.registry_index import Release, read_index
from gen_esb.schema.model import Operator

WINDOW_DAYS = 365


@dataclass(frozen=True, slots=True)
class Snapshot:
    version: str
    in_window: bool
    operators: dict[str, Operator]
    names: frozenset[str]  # Of all its operators, wanted or not.


@dataclass(frozen=True, slots=True)
class History:
    snapshots: list[Snapshot]  # Oldest first.
    files: list[Path]


def read_history(registry: Path, version: str, day: date | None, wanted: Collection[str]) -> History:
    """The window ends at `version` if that is archived, else at `day`, else at the newest release: never today."""
    if not os.path.exists(registry / "index.json"):  # noqa: PTH110 (Path.exists can raise)
        raise InputError("not a history registry: it has no index.json", Location(str(registry)))
    releases = read_index(registry).releases
    versions = [release.version for release in releases]
    if version in versions:
        releases, day = releases[: versions.index(version) + 1], None
    end = day.toordinal() if day else max((release.day for release in releases), default=0)
    releases = [release for release in releases if release.day <= end]
    return History(
        [_snapshot(release, end - release.day <= WINDOW_DAYS, wanted) for release in releases],
        [registry / "index.json", *(release.folder / "operators.json" for release in releases)],
    )


def _snapshot(release: Release, in_window: bool, wanted: Collection[str]) -> Snapshot:
    # An operator that a release could not generate had no callers, so skipping it is not worth a warning.
    catalog = read_operators([release.folder / "operators.json"], only=wanted, warn=lambda cause, location: None)
    return Snapshot(release.version, in_window, catalog.operators, catalog.names)
