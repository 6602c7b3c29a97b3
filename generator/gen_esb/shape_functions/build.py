"""Turns a vendor's sources into one object file, from which a library takes its operators' shape functions."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_if_changed
from gen_esb.resources import share_dir
from gen_esb.shape_functions import cann_headers
from gen_esb.shape_functions.sources import ShapeFile, SourceTree, without_namespaces
from gen_esb.shape_functions.toolchain import ANCHOR, Toolchain
from gen_esb.signatures.literals import c_string

_RUNTIME_SOURCES = (
    "shape_functions/op_base.cpp",
    "shape_functions/runtime.cpp",
    "portable/core/enums.cpp",
    "portable/passes/platform.cpp",
    "portable/passes/type_utils.cpp",
)
_HELPERS_TRIED = 3  # For each missing symbol.


@dataclass(slots=True)
class _Unit:
    """A shape file with the helpers that it needs. Each is linked by itself, so a fault costs only its operators."""

    file: ShapeFile
    linked: Path
    objects: list[Path] = field(default_factory=list)
    failure: InputError | None = None


class Build:
    """Works in `folder`, and keeps there what a later build can use again."""

    def __init__(
        self, tools: Toolchain, folder: Path, tree: SourceTree, include_dirs: Sequence[str], macro_flags: Sequence[str]
    ) -> None:
        self._tools, self._folder, self._tree = tools, folder, tree
        self._include_dirs = include_dirs
        self._macro_flags = ["-DOP_PROTO_LIB", *macro_flags]  # CANN's build defines it for shape functions.
        ours = [folder / "last", *cann_headers.include_dirs(), share_dir() / "csrc/portable"]
        self._our_includes = [f"-I{each}" for each in ours]
        self._prelude = folder / "prelude.h"
        self._prelude_stamp = ""

    def run(self, files: Sequence[ShapeFile], symbol: str, result: Path) -> list[InputError]:
        """Writes `result`, which defines only `symbol`. Returns why some operators have no shape function."""
        self._prepare_headers()
        units = [_Unit(file, self._work_file(file.path, ".linked.o")) for file in files]
        with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)) as pool:
            compiling_runtime = pool.submit(self._compile_runtime, symbol)
            list(pool.map(self._compile_unit, units))
        runtime = compiling_runtime.result()

        def objects() -> list[Path]:
            return [runtime, *(unit.linked for unit in units if unit.failure is None)]

        while missing := self._tools.unresolved(objects(), self._folder / "probe.so"):
            needs = [(unit, self._needs(unit) & missing) for unit in units if unit.failure is None]
            if not any(symbols for _, symbols in needs):
                raise InputError(f"cannot link shape functions: nothing defines {min(missing)}")
            for unit, symbols in needs:
                if symbols:
                    self._add_helper(unit, min(symbols))
        self._tools.combine(objects(), self._folder / "all.o", export=symbol)
        write_if_changed(result, (self._folder / "all.o").read_bytes())
        return [loss for unit in units if (loss := _loss(unit))]

    def _prepare_headers(self) -> None:
        cann_headers.write_forwarding_headers(self._folder / "first", self._folder / "last")
        flags = [*self._macro_flags, *self._our_includes]
        precompiled = self._tools.compile(self._prelude, '#include "gert/prelude.h"\n', flags, is_header=True)
        self._prelude_stamp = f"// {precompiled.stat().st_mtime_ns}\n"  # Dependency files leave out what it holds.

    def _compile(self, source: Path, text: str, include_dirs: Sequence[str] = ()) -> Path:
        includes = [*(f"-I{each}" for each in [self._folder / "first", *include_dirs]), *self._our_includes]
        flags = [*self._macro_flags, *includes, "-include", str(self._prelude)]
        return self._tools.compile(source, self._prelude_stamp + text, flags)

    def _compile_runtime(self, symbol: str) -> Path:
        includes = "".join(f'#include "{share_dir() / "csrc" / name}"\n' for name in _RUNTIME_SOURCES)
        return self._compile(self._folder / "runtime.cpp", f"#define ESGEN_FOR_SHAPE_FUNCTIONS {symbol}\n{includes}")

    def _compile_source(self, path: str) -> Path:
        shown = c_string("/".join(Path(path).parts[-2:]))
        include_dirs = [*self._include_dirs, *self._tree.include_dirs(path, self._include_dirs)]
        text = f'__attribute__((weak)) char {ANCHOR};\n#define ESGEN_SHAPE_FILE {shown}\n#include "{path}"\n'
        return self._compile(self._work_file(path, ".cpp"), text, include_dirs)

    def _compile_unit(self, unit: _Unit) -> None:
        try:
            unit.objects.append(self._compile_source(unit.file.path))
            self._tools.combine(unit.objects, unit.linked, capture_printf=True)
        except InputError as error:
            unit.failure = error

    def _needs(self, unit: _Unit) -> set[str]:
        return self._tools.symbols(unit.linked, defined=False)

    def _add_helper(self, unit: _Unit, symbol: str) -> None:
        """Links in the source that defines `symbol`, or else marks the unit as failed."""
        cause = f"{without_namespaces(symbol)} is not defined by ESGen, or by a source in SHAPE_FUNCTIONS"
        failure = InputError(cause, Location(unit.file.path))
        for path in self._tree.may_define(symbol, unit.file.path)[:_HELPERS_TRIED]:
            try:
                helper = self._compile_source(path)
                if helper not in unit.objects and symbol in self._tools.symbols(helper, defined=True):
                    unit.objects.append(helper)
                    self._tools.combine(unit.objects, unit.linked, capture_printf=True)
                    return
            except InputError as error:
                failure = error
        unit.failure = failure

    def _work_file(self, source: str, suffix: str) -> Path:
        stem = re.sub(r"\W", "_", Path(source).stem, flags=re.ASCII)[:80]
        return self._folder / f"{stem}_{crc32(os.fsencode(source)):08x}{suffix}"


def _loss(unit: _Unit) -> InputError | None:
    """The text may mention an operator that the compiler never sees, as under an `#if` that is off."""
    file = unit.file
    if unit.failure is not None:
        cause = f"{', '.join(sorted(file.operators))}: {Path(file.path).name} is left out: {unit.failure.cause}"
        return InputError(cause, unit.failure.location or Location(file.path))
    compiled = unit.objects[0].read_bytes()
    absent = sorted(name for name in file.operators if f"esgen_registers_{name}_".encode() not in compiled)
    cause = f"{', '.join(absent)}: the registration was not compiled; is a macro missing from DEFINES?"
    return InputError(cause, Location(file.path)) if absent else None
