"""The history registry that `add_es_library` leaves in its output folder."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from gen_esb import cli, options
from gen_esb.cmake_steps.es_package import copy_changed
from gen_esb.cmake_steps.requests import read_request
from gen_esb.readers.registry_index import read_index


def history(folder: str, output: str, *release_flags: str) -> None:
    """Gives `output` the installed releases, or keeps its own, and adds the release that the flags name, if any.

    A release that this build tree added is updated when its prototypes change. Any other stays as it is.
    """
    flags = options.parse([*read_request(folder), "--release_version=", *release_flags])
    installed, version = flags.history_registry, flags.release_version
    added = Path(f"{folder}.release")
    with TemporaryDirectory() as scratch:
        draft, source = Path(scratch), Path(installed or output)
        if (source / "index.json").exists():
            shutil.copytree(source / "registry", draft / "registry", copy_function=shutil.copyfile)
            shutil.copyfile(source / "index.json", draft / "index.json")
        if not installed and added.exists() and added.read_text() == version and _has_release(draft, version):
            _remove_release(draft, version)
        if version and not _has_release(draft, version):
            flags.output_dir = draft
            cli.extract_history(flags)
            added.write_text(version)
        for release in draft.glob("registry/*"):
            copy_changed(release.iterdir(), output / release.relative_to(draft))
        copy_changed([draft / "index.json"], Path(output))


def _has_release(registry: Path, version: str) -> bool:
    return (registry / "index.json").exists() and any(r.version == version for r in read_index(registry).releases)


def _remove_release(registry: Path, version: str) -> None:
    index = read_index(registry).document
    index["releases"] = [entry for entry in index["releases"] if entry["release_version"] != version]
    (registry / "index.json").write_text(json.dumps(index))
    shutil.rmtree(registry / "registry" / version)
