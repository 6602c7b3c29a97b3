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
from esgen.project.scaffold.sources import ReadOptions, Sources, read_sources
from gen_esb import templating
from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_atomically
from gen_esb.schema.model import Operator
from gen_esb.selection import why_no_function

_CPP_TEMPLATES = ("src/layers.cpp.j2", "tests/test_layers.py.j2")
_TAKEN_NAMES = {"esgen", "gen_esb", "ge", "numpy", "jinja2", "pytest", *sys.stdlib_module_names}


def create_project(folder: Path, paths: Sequence[Path], options: ReadOptions, *, cpp: bool = False) -> str:
    """Writes a project that is named after its folder, and returns the name of its Python package.

    The operators in `paths`, such as msopgen's JSON or an Ascend C project, take the place of the example operator.
    With `cpp`, the package also has a pybind11 module.
    """
    package = _package_name(folder)
    sources = read_sources(paths, options) if paths else None
    major, minor = map(int, gen_esb.__version__.split(".")[:2])
    values = {
        "package": package,
        "library": "es_" + package.removeprefix("es_"),
        "cpp": cpp,
        "has_example": sources is None,
        "keywords": _library_keywords(folder, sources, options),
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


def _library_keywords(project: Path, sources: Sources | None, options: ReadOptions) -> dict[str, str]:
    """The arguments of `esgen_add_library` that say what to read, by keyword."""

    def relative(paths: Sequence[Path]) -> list[str]:
        texts = [os.path.relpath(path.resolve(), project.resolve()) for path in paths]
        return [f"./{text}" if re.fullmatch("[A-Z_]+", text) else text for text in texts]  # It is not a keyword.

    in_place = relative(sources.in_place if sources else [])
    defines = options.get("defines", {})
    keywords = {
        "PROTOS": in_place if sources and not sources.copies else ["protos", *in_place],
        "SHAPE_FUNCTIONS": in_place if sources and sources.has_shape_functions else [],
        "INCLUDE_DIRS": relative(sources.include_dirs if sources else options.get("include_dirs", ())),
        "IGNORE_PROTOS": options.get("ignore", ()),
        "EXCLUDE_OPS": options.get("exclude", ()),
        "DEFINES": [f"{name}={value}" for name, value in defines.items() if value is not None],
        "UNDEFINES": [name for name, value in defines.items() if value is None],
    }
    return {keyword: " ".join(map(_cmake_argument, values)) for keyword, values in keywords.items() if values}


def _cmake_argument(text: str) -> str:
    if re.search(r"[;\n\\]", text):
        raise InputError(f"CMake cannot take {text!r}, which has ';', '\\' or a line break")
    return text if re.fullmatch(r"[\w./+=-]+", text) else '"' + re.sub(r'["$]', r"\\\g<0>", text) + '"'


def _package_name(folder: Path) -> str:
    name = folder.resolve().name
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a package: use letters and digits, joined by single '-' or '_'")
    package = name.replace("-", "_")
    if keyword.iskeyword(package) or package in _TAKEN_NAMES:
        raise InputError(f"{name!r} cannot name a package: Python or ESGen uses that name")
    return package
