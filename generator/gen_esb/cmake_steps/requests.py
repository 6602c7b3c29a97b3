"""Generates what CMake asks for, and again whenever that would give another result.

`<folder>.request` holds gen_esb's flags for a folder of generated code, one a line.
"""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gen_esb.cmake_steps import inputs
from gen_esb.console import collector_paused
from gen_esb.diagnostics import InputError
from gen_esb.resources import share_dir

if TYPE_CHECKING:
    from gen_esb.manifest import Manifest


def generate(folder: str) -> Manifest:
    """The step of configuring. It leaves `<folder>.manifest.cmake`."""
    started = time.time_ns()
    record = Path(f"{folder}.inputs")
    record.unlink(missing_ok=True)
    from gen_esb import cli, options
    from gen_esb.emit import shards

    with collector_paused():
        flags = options.parse(
            [*read_request(folder), f"--output_dir={folder}", f"--cmake_manifest={folder}.manifest.cmake"]
        )
        flags.shards = flags.shards or shards.AUTOMATIC
        manifest, _ = cli.generate_code(flags)
    read = {str(path.absolute()) for path in manifest.looked_at}
    # A file of rules counts as soon as it is beside a prototype.
    beside = {str(path.absolute().parent) for path in manifest.looked_at if path.is_file()}
    beside.discard(str(record.parent))  # It changes with every run.
    written = {f"{folder}/{subfolder}" for subfolder in {name.rpartition("/")[0] for name in manifest.written}}
    inputs.remember(record, [f"{folder}.request", *read, *beside, *_own_files()], written, started)
    return manifest


def update(folder: str) -> None:
    """The step of building, for prototypes that the build itself may make.

    By now the build tool has looked at the operators' headers. It looks again only at the outputs that it was told
    of: the shards, whose text follows their operators, and esgen_c.h, which every header includes.
    """
    record = Path(f"{folder}.inputs")
    if not inputs.have_changed(record):
        return
    last_run = record.stat().st_mtime_ns if record.exists() else 0
    written = generate(folder).written
    if any(Path(folder, name).stat().st_mtime_ns > last_run for name in written):
        Path(folder, "esgen_c.h").touch()
        record.touch()


def watch(signal: str, *folders: str) -> None:
    """The step before building, for what was generated while configuring. Writes `signal` to ask for configuring."""
    changed = [folder for folder in folders if inputs.have_changed(Path(f"{folder}.inputs"))]
    if not all(map(_regenerate, changed)) or not Path(signal).exists():
        Path(signal).write_text("configure")


def read_request(folder: str) -> list[str]:
    """The flags. A line that starts with a name sets that variable of the environment."""
    lines = os.fsdecode(Path(f"{folder}.request").read_bytes()).split("\n")
    os.environ.update(line.partition("=")[::2] for line in lines if line[:1].isalpha())
    return [line for line in lines if line.startswith("-")]


def _regenerate(folder: str) -> bool:
    """Whether the build can go on as it was configured."""
    manifest = Path(f"{folder}.manifest.cmake")
    try:
        before = manifest.read_bytes()
        generate(folder)
    except (InputError, OSError):
        return False  # Configuring reports it, unless the project has changed and no longer asks for this.
    return manifest.read_bytes() == before


def _own_files() -> list[str]:
    """The generator, the sources that it copies, and the rules that come with it."""
    share = share_dir()
    files = [str(share / "ops"), *map(str, share.glob("ops/*.rules"))]
    for root in (Path(__file__).parents[1], share / "csrc/common", share / "csrc/cann"):
        for parent, subfolders, names in os.walk(root):
            subfolders[:] = set(subfolders) - {"__pycache__", "share"}
            files += [f"{parent}/{name}" for name in names]
    return files
