"""Wheels and virtual environments for the packaging and cross-compiling tests."""

import os
import shutil
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from support import ROOT
from support.cmake import run
from support.shared import shared_folder

# ESGen's extension compiles several times sooner, and in a form that ccache can share between build folders.
UNOPTIMISED = {"SKBUILD_CMAKE_BUILD_TYPE": "None"}


@dataclass(frozen=True)
class Venv:
    folder: Path

    @classmethod
    def create(cls, folder, python=sys.executable):
        run(python, "-m", "venv", folder)
        return cls(folder)

    def run(self, *command, **options):
        """Runs a command as if the environment were activated."""
        path = f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        return run(*command, PATH=path, VIRTUAL_ENV=self.folder, **options)

    def pip(self, *arguments, **options):
        return self.run("python", "-m", "pip", *arguments, **UNOPTIMISED, **options)


def copy_checkout(destination):
    """What a fresh clone would hold, with the changes that are not committed yet."""
    ignored = (ROOT / ".gitignore").read_text().replace("/\n", "\n").split()
    anywhere = [pattern for pattern in ignored if not pattern.startswith("/")]
    at_the_top = shutil.ignore_patterns(".git", *(pattern.lstrip("/") for pattern in ignored))

    def ignore(folder, names):
        return (at_the_top if Path(folder) == ROOT else shutil.ignore_patterns(*anywhere))(folder, names)

    shutil.copytree(ROOT, destination, ignore=ignore)
    return destination


def native_install(tmp_path_factory):
    """ESGen's wheel, and an environment that holds it. The sources that it was built from are gone."""

    def build(folder):
        venv = Venv.create(folder / "venv")
        venv.pip("wheel", "--no-deps", "--wheel-dir", folder, copy_checkout(folder / "checkout"))
        shutil.rmtree(folder / "checkout")
        venv.pip("install", f"{next(folder.glob('*.whl'))}[cpu]")

    folder = shared_folder(tmp_path_factory, "native-install", build)
    return next(folder.glob("*.whl")), Venv(folder / "venv")


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
