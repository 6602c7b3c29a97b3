"""A folder that holds the target's Python: its headers for building, and all that qemu needs to run it."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from esgen.project.cross.tools import require, run
from gen_esb.diagnostics import InputError, Location
from gen_esb.output import scratch_folder

BASE_PACKAGES = ("python3", "libpython3-dev", "libstdc++6")

# The system's hooks would act on the system's own package lists.
_APT_CONFIG = """\
#clear APT::Architectures;
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Install-Recommends "false";
Acquire::Languages "none";
"""


@dataclass(frozen=True)
class TargetPython:
    version: tuple[int, int]
    include_dir: Path


def find_python(sysroot: Path) -> TargetPython:
    """The one Python in a system's root folder, or in a prefix such as a conda environment."""
    found = [
        TargetPython((3, int(match[1])), header.parent.resolve())
        for include in ("usr/include", "usr/local/include", "include")
        for header in sorted((sysroot / include).glob("python3.*/Python.h"))
        if (match := re.fullmatch(r"python3\.(\d+)", header.parent.name))
    ]
    if not found:
        cause = "holds no include/python3.*/Python.h; make a sysroot with `esgen cross sysroot`"
        raise InputError(cause, Location(str(sysroot)))
    if len(found) > 1:
        folders = ", ".join(str(python.include_dir) for python in found)
        raise InputError(f"holds the headers of several Pythons: {folders}", Location(str(sysroot)))
    return found[0]


def make_sysroot(folder: Path, packages: Sequence[str] = (), sources: Path | None = None) -> None:
    """Unpacks the distribution's arm64 Python, `packages` and their dependencies. Needs no privileges.

    `sources` is an apt source list to use in place of the system's.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("exists and is not an empty folder", Location(str(folder)))
    for program in ("apt-get", "dpkg-deb"):
        require(program, "without it, copy the target's Python installation and give that as --sysroot")
    folder = folder.resolve()
    with scratch_folder(folder.parent) as scratch:
        scratch.chmod(0o755)  # Run by root, apt downloads as a user of its own.
        root = scratch / "root"
        root.mkdir()
        for archive in _download(scratch, [*BASE_PACKAGES, *packages], sources):
            run("dpkg-deb", "--extract", archive, root)
        _link_merged_folders(root)
        _make_links_relative(root)
        root.replace(folder)


def _download(scratch: Path, packages: Sequence[str], sources: Path | None) -> list[Path]:
    for name in ("lists", "archives"):
        (scratch / name / "partial").mkdir(parents=True)
    (scratch / "status").touch()  # Nothing counts as installed, so each dependency is fetched.
    (scratch / "apt.conf").write_text(_APT_CONFIG, encoding="utf-8")
    settings = {"Dir::State": scratch, "Dir::State::status": scratch / "status", "Dir::Cache": scratch}
    if sources:
        settings |= {"Dir::Etc::sourcelist": sources.resolve(strict=True), "Dir::Etc::sourceparts": Path(os.devnull)}
    apt = ["apt-get", "-qq", "-c", str(scratch / "apt.conf"), *(f"-o{key}={path}" for key, path in settings.items())]
    subprocess.run([*apt, "update"], check=False)  # A source without arm64 fails this, though the others may do.
    run(*apt, "install", "--download-only", "--", *packages)
    return sorted((scratch / "archives").glob("*.deb"))


def _link_merged_folders(root: Path) -> None:
    """Newer packages keep the loader in /usr/lib and rely on the system for /lib."""
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")


def _make_links_relative(root: Path) -> None:
    """An absolute link would lead to the build machine's own files."""
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))
