"""Generating and building libraries of operators, and ESGen itself."""

from __future__ import annotations

import itertools
import os
import shutil
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

from contenders import ESGEN_GENERATOR, ROOT, Build, Contender
from measure import Figures, run, typical

_NUMBERS = itertools.count()


@cache
def _library(contender: Contender) -> tuple[Build, float]:
    """A configured build of all operators, which the measurements share, and the time that it has taken so far.

    The original loads its prototypes from a library, so compiling that one is part of generating and of building.
    """
    protos = shutil.copytree(contender.inputs.protos, contender.work / "protos")
    build = Build(contender, contender.work / "library", protos)
    seconds = build.configure().seconds
    return build, seconds + build.make("protos").seconds if contender.name == "original" else 0.0


def generating(contender: Contender) -> Figures:
    build, compiling = _library(contender)
    command = ["gen_esb"] if contender.name == "original" else [*ESGEN_GENERATOR, f"--protos={build.protos}"]

    def generate() -> Figures:
        output = contender.work / f"generated_{next(_NUMBERS)}"
        usage = build.run(*command, f"--output_dir={output}", ASCEND_OPP_PATH=str(build.folder / "opp"))
        return {"generate": compiling + usage.seconds}

    return typical(generate)


def _build_clean(build: Build, *options: str) -> float:
    build.remove()
    return build.configure(*options).seconds + build.make().seconds


@cache
def clean(contender: Contender) -> Figures:
    build, seconds = _library(contender)
    if contender.name == "original":  # It takes minutes, so it goes on from where it is.
        return {"clean": seconds + build.make().seconds}
    return typical(lambda: {"clean": _build_clean(build)})


def clean_compiled(contender: Contender) -> Figures:
    if contender.name == "original":
        return clean(contender)
    build = replace(_library(contender)[0], folder=contender.work / "compiled")
    return typical(lambda: {"clean": _build_clean(build, "-DESGEN_READY_MADE=OFF")})


def edit(contender: Contender) -> Figures:
    clean(contender)
    build, end = _library(contender)[0], b".OP_END_FACTORY_REG(Relu)"
    header = next(path for path in build.protos.rglob("*.h") if end in path.read_bytes())

    def edit_and_build() -> Figures:
        header.write_bytes(header.read_bytes().replace(end, b".ATTR(edit_%d, Int, 0)%s" % (next(_NUMBERS), end)))
        seconds, step = 0.0, build.make()
        while "Building CXX" in step.output:  # The original's library follows only with a second build.
            seconds, step = seconds + step.seconds, build.make()
        return {"edit": seconds}

    return typical(edit_and_build)


def including(contender: Contender) -> Figures:
    build = Build(contender, contender.work / "including", contender.inputs.protos)
    build.configure(*(["-DUSE_INSTALLED=ON"] if contender.name == "original" else []))

    def compile_again() -> Figures:
        (build.folder / "include_all.cpp").touch()
        return {"include": build.make("include_all").seconds - build.make("include_all").seconds}

    build.make("include_all")
    return typical(compile_again)


def _custom(contender: Contender, figure: str, *options: str) -> Figures:
    build = Build(contender, contender.work / "custom", ROOT / "examples/custom_op/protos")
    return typical(lambda: {figure: _build_clean(build, *options)}, runs=5)


def custom(contender: Contender) -> Figures:
    return _custom(contender, "custom")


def custom_with_python(contender: Contender) -> Figures:
    return _custom(contender, "custom_python", "-DWITH_PYTHON=ON")


def shape_functions(contender: Contender) -> Figures:
    """Those of ops-math's `math` folder. The peer only compiles each file, with CANN's headers and on every core."""
    checkout = contender.inputs.ops_math
    if checkout is None:
        return {}
    sources = sorted(checkout.glob("math/*/op_host/*_infershape.cpp"))
    build = Build(contender, contender.work / "shape_functions", checkout / "math")
    options = f"-DOPS_MATH={checkout}", f"-DSHAPE_FUNCTIONS={';'.join(map(str, sources))}"
    if contender.name == "g++":
        build.configure(*options, "-DCMAKE_BUILD_TYPE=")
        return {"shape_functions": build.make("plain").seconds}
    build.configure(*options)
    return {"shape_functions": build.make("es_bench_shape_functions").seconds}


def install(contender: Contender) -> Figures:
    """In a new environment, with neither CANN nor a build folder, and with pip's own cache as it is."""
    source = contender.inputs.before if contender.name == "before" else ROOT
    assert source
    copy = shutil.copytree(source, contender.work / "checkout", ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    command = next(line for line in (copy / "README.md").read_text().splitlines() if line.startswith("python3 -m venv"))
    hidden = ("ASCEND", "PYTHONPATH", "LD_LIBRARY_PATH")
    env = {name: value for name, value in contender.env.items() if not name.startswith(hidden)}
    env["PATH"] = os.pathsep.join([str(Path(sys.base_prefix, "bin")), env["PATH"]])
    return {"install": run("bash", "-c", f'cd "$0" && {command}', copy, env=env).seconds}
