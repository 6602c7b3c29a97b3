"""Generating and building a library of operators."""

from __future__ import annotations

import itertools
from dataclasses import replace
from functools import cache

from contenders import ESGEN_GENERATOR, WORKLOADS, Build, Contender
from measure import Figures, typical

_NUMBERS = itertools.count()


@cache
def library(contender: Contender) -> Build:
    """A shared library of all the prototypes. The measurements share its folder."""
    build = Build(contender, contender.work / "library", contender.copy_of_protos())
    build.configure()
    return build


@cache
def _compiling_prototypes(contender: Contender) -> float:
    """The original loads its prototypes from a library, and that counts as part of its work."""
    return library(contender).make("protos").seconds if contender.name == "original" else 0.0


def _generate(contender: Contender, *flags: str) -> float:
    build, output = library(contender), contender.work / f"generated_{next(_NUMBERS)}"
    command = ["gen_esb"] if contender.name == "original" else [*ESGEN_GENERATOR, f"--protos={build.protos}"]
    compiling = _compiling_prototypes(contender)
    usage = build.run(*command, f"--output_dir={output}", *flags, ASCEND_OPP_PATH=str(build.folder / "opp"))
    return compiling + usage.seconds


def generating(contender: Contender) -> Figures:
    return typical(lambda: {"generate": _generate(contender)})


def generating_with_history(contender: Contender) -> Figures:
    registry, version = contender.work / "registry", "--release_version=1.0"
    _generate(contender, "--es_mode=extract_history", f"--output_dir={registry}", version)
    return typical(lambda: {"history": _generate(contender, f"--history_registry={registry}", version)})


def _build_clean(build: Build, *options: str) -> Figures:
    build.remove()
    steps = [build.configure(*options), build.make()]
    return {"clean": sum(step.seconds for step in steps), "build_memory": max(step.peak_bytes for step in steps)}


def clean(contender: Contender) -> Figures:
    build = library(contender)
    figures = typical(lambda: _build_clean(build))
    build.run("strip", "-o", build.folder / "stripped.so", build.library())
    return figures | {"size": (build.folder / "stripped.so").stat().st_size}


def clean_compiled(contender: Contender) -> Figures:
    build = replace(library(contender), folder=contender.work / "compiled")
    return typical(lambda: {"clean_compiled": _build_clean(build, "-DESGEN_READY_MADE=OFF")["clean"]})


def edit(contender: Contender) -> Figures:
    build, end = library(contender), b".OP_END_FACTORY_REG(Relu)"
    header = next(path for path in build.protos.rglob("*.h") if end in path.read_bytes())

    def edit_and_build() -> Figures:
        header.write_bytes(header.read_bytes().replace(end, b".ATTR(edit_%d, Int, 0)%s" % (next(_NUMBERS), end)))
        seconds, step = 0.0, build.make()
        while "Building CXX" in step.output:  # The original's library follows only with a second build.
            seconds, step = seconds + step.seconds, build.make()
        return {"edit": seconds}

    build.make()
    figures = typical(edit_and_build)
    build.configure()
    return figures | {"recompiled": build.make().output.count("Building CXX")}


def including(contender: Contender) -> Figures:
    build = library(contender)

    def compile_again() -> Figures:
        (build.folder / "include_all.cpp").touch()
        return {"include": build.make("include_all").seconds - build.make("include_all").seconds}

    build.make("include_all")
    return typical(compile_again)


def custom(contender: Contender) -> Figures:
    build = Build(contender, contender.work / "custom", WORKLOADS.parents[1] / "examples/custom_op/protos")
    return typical(lambda: {"custom": _build_clean(build, "-DWITH_PYTHON=ON")["clean"]}, runs=5)
