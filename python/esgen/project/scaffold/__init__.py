"""The project that `esgen new` writes: prototypes in, a Python wheel out."""

from __future__ import annotations

import keyword
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gen_esb
from esgen.project.scaffold.sample_calls import sample_call
from gen_esb import templating
from gen_esb.diagnostics import InputError, Location
from gen_esb.files import read_bytes
from gen_esb.output import write_atomically
from gen_esb.readers import read_operators
from gen_esb.selection import why_no_function

_CPP_TEMPLATES = ("src/layers.cpp.j2", "tests/test_layers.py.j2")
_TAKEN_NAMES = {"esgen", "gen_esb", "ge", "numpy", "jinja2", "pytest", *sys.stdlib_module_names}


def create_project(folder: Path, prototypes: Path | None = None, *, cpp: bool = False) -> str:
    """Writes a project that is named after its folder, and returns the name of its Python package.

    A file of `prototypes`, such as msopgen's JSON, takes the place of the example operator.
    With `cpp`, the package also has a pybind11 module.
    """
    package = _package_name(folder)
    major, minor = map(int, gen_esb.__version__.split(".")[:2])
    values = {
        "package": package,
        "library": "es_" + package.removeprefix("es_"),
        "cpp": cpp,
        "has_example": prototypes is None,
        "release": gen_esb.__version__,
        "esgen_version": f"{major}.{minor}",
        "next_incompatible_version": f"{major + 1}" if major else f"0.{minor + 1}",
    }
    environment = templating.environment(Path(__file__).parent / "templates")
    files = {
        folder / name.removesuffix(".j2"): environment.get_template(name).render(values).encode()
        for name in environment.list_templates(["j2"])
        if cpp or name not in _CPP_TEMPLATES
    }
    if prototypes:
        files = {path: data for path, data in files.items() if path.parent != folder / "protos"}
        files[folder / "protos" / prototypes.name] = read_bytes(prototypes)
        files[folder / "tests/test_operators.py"] = _tests(prototypes, package).encode()
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError("exists already; nothing was written", Location(str(path)))
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    return package


def _tests(prototypes: Path, package: str) -> str:
    """Reads a copy, on its own as the project will have it, so that nothing is written that would not build."""
    wanted = read_operators([prototypes], strict=True).operators
    with TemporaryDirectory() as protos:
        Path(protos, prototypes.name).write_bytes(read_bytes(prototypes))
        copied = read_operators([Path(protos)], tolerant=True, warn=lambda cause, location: None).operators
    if not wanted or copied != wanted:
        cause = "its operators cannot be read from this file alone" if wanted else "no operators found"
        raise InputError(f"{cause}; nothing was written", Location(str(prototypes)))
    callable_ones = [op for op in wanted.values() if not op.subgraphs and not why_no_function(op.name)]
    calls = {op.name: sample_call(op, wanted) for op in callable_ones}
    return (
        templating.environment(Path(__file__).parent)
        .get_template("own_test.py.j2")
        .render(package=package, calls=calls)
    )


def _package_name(folder: Path) -> str:
    name = folder.resolve().name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a package: use letters and digits, joined by single '-' or '_'")
    package = name.replace("-", "_")
    if keyword.iskeyword(package) or package in _TAKEN_NAMES:
        raise InputError(f"{name!r} cannot name a package: Python or ESGen uses that name")
    return package
