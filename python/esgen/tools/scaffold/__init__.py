"""The project that `esgen new` writes: prototypes in, a Python wheel out."""

from __future__ import annotations

import keyword
import re
import sys
from pathlib import Path

import gen_esb
from gen_esb import templating
from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_atomically

_TAKEN_NAMES = {"esgen", "gen_esb", "ge", "numpy", "jinja2", "pytest", *sys.stdlib_module_names}


def create_project(folder: Path) -> str:
    """Writes a project that is named after its folder, and returns the name of its Python package."""
    package = _package_name(folder)
    major, minor = map(int, gen_esb.__version__.split(".")[:2])
    values = {
        "package": package,
        "library": "es_" + package.removeprefix("es_"),
        "esgen_version": f"{major}.{minor}",
        "next_incompatible_version": f"{major + 1}" if major else f"0.{minor + 1}",
    }
    environment = templating.environment(Path(__file__).parent / "templates")
    files = {
        folder / name.removesuffix(".j2"): environment.get_template(name).render(values)
        for name in environment.list_templates(["j2"])
    }
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError("exists already; nothing was written", Location(str(path)))
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    return package


def _package_name(folder: Path) -> str:
    name = folder.resolve().name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a package: use letters and digits, joined by single '-' or '_'")
    package = name.replace("-", "_")
    if keyword.iskeyword(package) or package in _TAKEN_NAMES:
        raise InputError(f"{name!r} cannot name a package: Python or ESGen uses that name")
    return package
