"""The project that `esgen new` writes: prototypes in, a Python wheel out."""

from __future__ import annotations

import keyword
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import gen_esb
from esgen.project.scaffold.sample_calls import sample_call
from esgen.project.scaffold.sources import read_sources
from gen_esb import templating
from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_atomically
from gen_esb.schema.model import Operator
from gen_esb.selection import why_no_function

_CPP_TEMPLATES = ("src/layers.cpp.j2", "tests/test_layers.py.j2")
_TAKEN_NAMES = {"esgen", "gen_esb", "ge", "numpy", "jinja2", "pytest", *sys.stdlib_module_names}


def create_project(folder: Path, paths: Sequence[Path] = (), *, cpp: bool = False) -> str:
    """Writes a project that is named after its folder, and returns the name of its Python package.

    The operators in `paths`, such as msopgen's JSON or an Ascend C project, take the place of the example operator.
    With `cpp`, the package also has a pybind11 module.
    """
    package = _package_name(folder)
    sources = read_sources(paths) if paths else None
    in_place = [_cmake_argument(path, folder) for path in sources.in_place] if sources else []
    major, minor = map(int, gen_esb.__version__.split(".")[:2])
    values = {
        "package": package,
        "library": "es_" + package.removeprefix("es_"),
        "cpp": cpp,
        "has_example": sources is None,
        "protos": in_place if sources and not sources.copies else ["protos", *in_place],
        "shape_functions": in_place if sources and sources.has_shape_functions else [],
        "include_dirs": [_cmake_argument(path, folder) for path in sources.include_dirs] if sources else [],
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
    if sources:
        files = {path: data for path, data in files.items() if path.parent != folder / "protos"}
        files |= {folder / "protos" / name: data for name, data in sources.copies.items()}
        files[folder / "tests/test_operators.py"] = _tests(sources.operators, package).encode()
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError("exists already; nothing was written", Location(str(path)))
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)
    return package


def _tests(operators: Mapping[str, Operator], package: str) -> str:
    callable_ones = [op for op in operators.values() if not op.subgraphs and not why_no_function(op.name)]
    calls = {op.name: sample_call(op, operators) for op in callable_ones}
    return (
        templating.environment(Path(__file__).parent)
        .get_template("own_test.py.j2")
        .render(package=package, calls=calls)
    )


def _cmake_argument(path: Path, project: Path) -> str:
    """The path from the project's folder, quoted where CMake needs that."""
    text = os.path.relpath(path.resolve(), project.resolve())
    if re.search(r"[;\n\\]", text):
        raise InputError("CMake cannot take a path with ';', '\\' or a line break", Location(str(path)))
    is_plain = re.fullmatch(r"[\w./+-]+", text) and not text.isupper()  # It must not look like a keyword.
    return text if is_plain else '"' + re.sub(r'["$]', r"\\\g<0>", f"./{text}") + '"'


def _package_name(folder: Path) -> str:
    name = folder.resolve().name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a package: use letters and digits, joined by single '-' or '_'")
    package = name.replace("-", "_")
    if keyword.iskeyword(package) or package in _TAKEN_NAMES:
        raise InputError(f"{name!r} cannot name a package: Python or ESGen uses that name")
    return package
