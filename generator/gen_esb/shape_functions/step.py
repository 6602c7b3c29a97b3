"""The step of building that compiles the SHAPE_FUNCTIONS of `esgen_add_library`."""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path

from gen_esb.cmake_steps import inputs


def shape_functions(folder: str) -> None:
    """Writes `<folder>.shape_functions/result.o` for the code that was generated into `folder`."""
    work = Path(f"{folder}.shape_functions")
    record = work / "inputs"
    if not inputs.have_changed(record):
        return
    started = time.time_ns()
    record.unlink(missing_ok=True)
    inputs.remember(record, _build(folder, work), [str(work / "result.o")], started)


def _build(folder: str, work: Path) -> list[str]:
    """Returns the files and folders that the result depends on."""
    from gen_esb import options
    from gen_esb.cmake_steps.requests import read_request
    from gen_esb.diagnostics import SeveralErrors, warn_on_stderr
    from gen_esb.readers import read_operators
    from gen_esb.readers.opp import installed_sources
    from gen_esb.shape_functions import build, sources, toolchain

    flags, request = options.parse(read_request(folder)), _read_own_request(work / "request")
    defines = dict(flags.define)

    def prototypes(names: set[str]) -> dict[str, str]:
        catalog = read_operators(
            flags.protos or installed_sources(),
            only=names,
            ignore=flags.ignore_protos,
            include_dirs=flags.include_dir,
            defines=defines,
            warn=lambda cause, location: None,  # Generating has shown them.
        )
        return {name: op.location.path for name, op in catalog.operators.items() if op.location}

    tree = sources.SourceTree(request.source, flags.ignore_protos)
    files = sources.without_rivals(tree.shape_files(set(request.operator)), prototypes)
    tools = toolchain.Toolchain(request.compiler, request.compiler_id == "GNU", request.nm, request.objcopy)
    macros = [f"-U{name}" if value is None else f"-D{name}={value}" for name, value in defines.items()]
    builder = build.Build(tools, work, tree, [str(each) for each in flags.include_dir], macros)
    losses = builder.run(files, request.symbol, work / "result.o")
    if losses and flags.strict:
        raise SeveralErrors(losses)
    for loss in losses:
        warn_on_stderr(loss.cause, loss.location)
    own = [*Path(build.__file__).parent.glob("*.py"), work / "request", f"{folder}.request", *flags.include_dir]
    theirs = [path for path in toolchain.dependencies(work) if not path.startswith(f"{work}/")]
    return [*map(str, own), *theirs, *tree.files, *tree.folders]


def _read_own_request(path: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--source", action="append", type=Path)
    for name in ("--compiler", "--operator"):
        parser.add_argument(name, action="append", default=[])
    for name in ("--compiler_id", "--nm", "--objcopy", "--symbol"):
        parser.add_argument(name)
    return parser.parse_args(os.fsdecode(path.read_bytes()).split("\n"))
