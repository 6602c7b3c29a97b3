"""Reads a compiled prototype library. It is someone's code and has to run, so a child process loads it."""

from __future__ import annotations

import atexit
import mmap
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from gen_esb.diagnostics import InputError, Location
from gen_esb.readers.cpp.constants import Constants
from gen_esb.readers.cpp.headers import HeaderSearch
from gen_esb.readers.cpp.preprocessor import Preprocessor
from gen_esb.readers.cpp.source import Source
from gen_esb.readers.definition import Definition, UnsupportedError
from gen_esb.readers.reg_op import read_reg_ops
from gen_esb.resources import share_dir
from gen_esb.schema.dtypes import DATA_TYPES

TIME_LIMIT = 60  # Seconds. All of CANN's own operators take one.

_CANNOT_LOAD = 3  # The probe's exit status.
_PROCESSORS = {62: "x86_64", 183: "aarch64"}
_REGISTERS_OPERATORS = b"_ZN2ge23OperatorCreatorRegisterC"
_DECLARING_FUNCTION = re.compile(
    rb"_ZN2ge(?:23OperatorCreatorRegisterC|8Operator\d+\w*?(?:put|Attr|WithType|Subgraph|DataType)RegisterE)\w+"
)
_DATA_TYPE_NAMES = {f"DataType({number})": name for name, number in DATA_TYPES.items()}
_WHAT_TO_DO = (
    "Ask its vendor for the headers. Or, on a machine that can load it, run `gen_esb --es_mode=extract_history "
    "--protos=LIBRARY --release_version=1 --output_dir=DIR`, and give DIR in its place"
)


class CannotLoadError(InputError):
    """The library may be fine, but this machine cannot load it."""

    def __init__(self, library: Path, why: str) -> None:
        super().__init__(
            f"the operators of this compiled library are lost: {why}. {_WHAT_TO_DO}", Location(str(library))
        )


def read_library(library: Path) -> list[Definition]:
    """Raises `CannotLoadError` where this machine is the obstacle, and `InputError` where the library is."""
    if (processor := _processor(library)) != (own := os.uname().machine):
        raise CannotLoadError(library, f"it is built for {processor}, and this machine is {own}")
    graph_library = _graph_library(library)
    if graph_library is None:
        raise CannotLoadError(library, "loading it takes CANN, and none was found; source CANN's set_env.sh")
    compiler = next(filter(None, map(shutil.which, ("c++", "g++", "clang++"))), None)  # CXX may be a cross compiler.
    if compiler is None:
        raise CannotLoadError(library, "loading it takes a C++ compiler, and there is none on the PATH")
    try:
        probe = _build_probe(compiler)
    except subprocess.CalledProcessError as error:
        raise CannotLoadError(library, f"{compiler} cannot build the loader:\n{error.stderr[-2000:]}") from None
    if unknown := _declaring_functions(library) - _declaring_functions(probe):
        raise CannotLoadError(library, f"it was built with a CANN whose {min(unknown).decode()} is not known here")
    with tempfile.TemporaryDirectory(prefix="gen_esb-") as folder:
        return list(_definitions(_run_probe(probe, graph_library, library, Path(folder)), library))


@cache
def _build_probe(compiler: str) -> Path:
    probe = Path(tempfile.mkdtemp(prefix="gen_esb-"), "prototypes")
    atexit.register(shutil.rmtree, probe.parent, ignore_errors=True)
    command = [compiler, "-std=c++17", "-rdynamic", str(share_dir() / "csrc/probe/prototypes.cpp"), "-ldl", "-o"]
    subprocess.run([*command, probe], capture_output=True, text=True, errors="replace", check=True)
    return probe


def _run_probe(probe: Path, graph_library: Path, library: Path, folder: Path) -> str:
    output, log = folder / "output", folder / "log"
    search_path = filter(None, [str(graph_library.parent), os.environ.get("LD_LIBRARY_PATH")])
    with log.open("wb") as sink:
        child = subprocess.Popen(
            [probe, graph_library, library.resolve(), output],
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            cwd=folder,
            env={**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(search_path)},
            start_new_session=True,
        )
    try:
        status = child.wait(TIME_LIMIT)
    except subprocess.TimeoutExpired:
        raise InputError(f"this library hangs: it was given {TIME_LIMIT} s to load", Location(str(library))) from None
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
    if status == 0 and output.exists():
        return output.read_text(encoding="utf-8", errors="replace")
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 1000, 0))
        said = file.read().decode(errors="replace").strip()
    if status == _CANNOT_LOAD:
        raise CannotLoadError(library, f"the loader says: {said}")
    how = f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
    raise InputError(f"this library {how} while it was loaded", Location(str(library)), said)


def prototype_libraries(paths: list[str]) -> list[Path]:
    """Those that register operators. Of a package that holds several processors' builds, this machine's."""
    libraries = [path for path in map(Path, paths) if _matches(path, re.compile(_REGISTERS_OPERATORS))]
    native = {path.name for path in libraries if _processor(path) == os.uname().machine}
    return [path for path in libraries if path.name not in native or _processor(path) == os.uname().machine]


def _matches(library: Path, pattern: re.Pattern[bytes]) -> set[bytes]:
    with library.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            return set()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return set(pattern.findall(data))


def _declaring_functions(binary: Path) -> set[bytes]:
    return _matches(binary, _DECLARING_FUNCTION)


def _processor(library: Path) -> str:
    with library.open("rb") as file:
        header = file.read(20)
    if not header.startswith(b"\x7fELF"):
        raise InputError("not a shared library for Linux", Location(str(library)))
    return _PROCESSORS.get(int.from_bytes(header[18:], "little"), "another processor")


def _graph_library(library: Path) -> Path | None:
    """That of the CANN which the environment names, or in which the library is installed."""
    homes = [Path(os.environ[name]) for name in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME") if os.environ.get(name)]
    homes += [Path(os.environ["ASCEND_OPP_PATH"]).parent] if os.environ.get("ASCEND_OPP_PATH") else []
    homes += [folder.parent for folder in library.absolute().parents if folder.name == "opp"]
    folders = [home / "lib64" for home in homes]
    folders += map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    return next((path.absolute() for folder in folders if (path := folder / "libgraph.so").is_file()), None)


def _definitions(text: str, library: Path) -> Iterator[Definition]:
    """The text has no lines that a user could look at, so every place is the library itself."""
    text = re.sub(r"DataType\(\d+\)", lambda match: _DATA_TYPE_NAMES.get(match[0], match[0]), text)
    unit = Preprocessor(HeaderSearch([]), {}).run(Source(library, text))
    location = Location(str(library))
    for each in read_reg_ops(Constants(unit), 0, len(unit.code), lambda cause, place: None):
        if not isinstance(each, Definition):
            raise InputError(each.cause, location)
        if isinstance(each.result, InputError):
            yield Definition(each.name, location, UnsupportedError(each.result.cause, location))
        else:
            yield Definition(each.name, location, replace(each.result, location=location))
