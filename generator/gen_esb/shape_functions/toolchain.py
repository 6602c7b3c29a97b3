"""Runs the compiler and the binary utilities of the build."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gen_esb.cmake_steps import inputs
from gen_esb.diagnostics import InputError, Location
from gen_esb.output import write_if_changed

# -Og is the quickest level that removes the references to tiling functions which a registration ignores.
_COMPILE = (
    *("-std=gnu++17", "-Og", "-g0", "-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections"),
    *("-fexceptions", "-fno-builtin-printf", "-U_FORTIFY_SOURCE", "-fdiagnostics-color=never"),
    *("-Wno-error", "-Werror=return-type"),
)
ANCHOR = "esgen_anchor"  # The linker drops unused code only if it is given a symbol to keep.
_ALWAYS = ("-fno-lto", "-fno-sanitize=all")
_ERROR = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: (.*)", re.M)
_UNDEFINED = re.compile(r"undefined (?:reference to|symbol:) [`']?([\w.$]+)")
_DEPENDENCY = re.compile(r"(?:\\.|[^\s\\])+")


@dataclass(frozen=True, slots=True)
class Toolchain:
    compiler: Sequence[str]  # With the project's own flags.
    is_gcc: bool
    nm: str
    objcopy: str

    def compile(self, source: Path, text: str, flags: Sequence[str], *, is_header: bool = False) -> Path:
        """Writes `source` and compiles it, unless nothing has changed. Raises InputError with the first error."""
        result = source.with_name(source.name + (".gch" if is_header else ".o"))
        record, depfile = source.with_suffix(".inputs"), source.with_suffix(".d")
        command = [*self.compiler, *_ALWAYS, *_COMPILE, *["-fno-gnu-unique"] * self.is_gcc, *flags]
        write_if_changed(source, os.fsencode(f"// {command!a}\n{text}"))
        if inputs.have_changed(record):
            started = time.time_ns()
            language = "c++-header" if is_header else "c++"
            _run(*command, "-MMD", "-MF", depfile, "-x", language, "-c", source, "-o", result)
            inputs.remember(record, _dependencies(depfile), [str(source), str(result)], started)
        return result

    def combine(self, objects: Iterable[Path], result: Path, *, export: str = "", capture_printf: bool = False) -> None:
        """Makes one object that holds only what registrations and `export` reach, and keeps all other names private.

        So tiling code is dropped, and files may use the same names for different things.
        """
        roots = f"-Wl,--gc-sections,--force-group-allocation,-u,{export or ANCHOR}"
        _run(*self.compiler, *_ALWAYS, "-r", "-nostdlib", roots, *objects, "-o", result)
        renaming = ["--redefine-sym=printf=esgen_captured_printf"] * capture_printf
        _run(self.objcopy, "--strip-unneeded", f"--keep-global-symbol={export or 'esgen_none'}", *renaming, result)

    def symbols(self, path: Path, *, defined: bool) -> set[str]:
        """The external symbols that an object defines, or those that it needs."""
        listing = _run(self.nm, "-P", "-g", "--defined-only" if defined else "-u", path)
        return {line.partition(" ")[0] for line in listing.splitlines()}

    def unresolved(self, objects: Iterable[Path], scratch: Path) -> set[str]:
        """The symbols that neither the objects nor the standard libraries define."""
        try:
            _run(*self.compiler, *_ALWAYS, "-shared", "-Wl,-z,defs,--no-demangle", *objects, "-o", scratch)
        except InputError as error:
            if symbols := set(_UNDEFINED.findall(error.cause)):
                return symbols
            raise
        return set()


def dependencies(folder: Path) -> set[str]:
    """All files that the compiler read for the sources in `folder`."""
    return {path for depfile in folder.glob("*.d") for path in _dependencies(depfile)}


def _dependencies(depfile: Path) -> list[str]:
    rule = os.fsdecode(depfile.read_bytes()).replace("\\\n", " ").partition(": ")[2]
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in _DEPENDENCY.findall(rule)]


def _run(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, env=os.environ | {"LC_ALL": "C"}, check=False)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    messages = done.stderr.decode(errors="replace")
    if first := _ERROR.search(messages):
        raise InputError(first[4], Location(first[1], int(first[2]), int(first[3])))
    raise InputError(f"{command[0]} failed: {messages.strip()}")
