"""Compiles programs against the portable runtime, without CMake."""

import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gen_esb
from support import ROOT

CSRC = ROOT / "csrc"
INCLUDES = [f"-I{CSRC / 'common'}", f"-I{CSRC / 'portable/include'}"]
PASS_HEADERS = CSRC / "portable/passes/include"
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1"]


def run(*command, **options):
    """Runs a command that must succeed, and returns the finished process."""
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command[0]} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done


def require(program):
    """Skips the test where `program` is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def generate(output_dir, *protos, flags=()):
    """Runs gen_esb, and returns the sources that define the operators."""
    sources = [f"--protos={path}" for path in protos]
    run(sys.executable, "-m", "gen_esb", *sources, f"--output_dir={output_dir}", "--shards=2", "--quiet", *flags)
    return sorted(Path(output_dir, "shards").glob("*.cpp"))


def compile_objects(sources, folder, *, includes=(), compiler="g++", flags=()):
    """Compiles C as C99 and C++ as C++17, in parallel, with warnings as errors."""

    def compile_one(source):
        target = Path(folder, f"{source.parent.name}_{source.name}.o")
        language = ["-xc", "-std=c99"] if source.suffix == ".c" else ["-std=c++17"]
        folders = [f"-I{include}" for include in includes]
        run(require(compiler), *language, *WARNINGS, *folders, *INCLUDES, *flags, "-c", source, "-o", target)
        return target

    Path(folder).mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, map(Path, sources)))


def one_unit_per_folder(root, scratch):
    """As CMake compiles the runtime, in a fraction of the time."""
    units = {}
    for source in sorted(root.rglob("*.cpp")):
        units.setdefault(scratch / f"{source.relative_to(root).parts[0]}.cpp", []).append(f'#include "{source}"\n')
    for unit, lines in units.items():
        unit.write_text("".join(lines))
    return list(units)


@functools.cache
def runtime_library(sanitize=False):
    """The runtime and ESGen::passes as a shared library, built once for each state of its sources."""
    files = sorted(path for folder in ("common", "portable") for path in (CSRC / folder).rglob("*") if path.is_file())
    version = f'-DESGEN_PASSES_VERSION="{gen_esb.__version__}"'
    flags = ["-fPIC", "-fvisibility=hidden", version, *(SANITIZERS if sanitize else [])]
    digest = hashlib.sha256(b"".join([*map(str.encode, flags), *map(Path.read_bytes, files)])).hexdigest()
    folder = Path(tempfile.gettempdir(), f"esgen-tests-{os.getuid()}", digest[:16])
    folder.mkdir(parents=True, exist_ok=True)
    library = folder / "libesgen_runtime.so"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                sources = one_unit_per_folder(CSRC / "portable", Path(scratch))
                objects = compile_objects(sources, scratch, includes=[CSRC / "portable", PASS_HEADERS], flags=flags)
                run("g++", "-shared", *flags, *objects, "-o", Path(scratch, library.name))
                Path(scratch, library.name).rename(library)
    return library


def build_program(program, sources, *, includes=(), compiler="g++", flags=(), sanitize=False):
    """Compiles `sources` (objects are taken as they are), links them with the runtime, and returns `program`."""
    flags = [*flags, *(SANITIZERS if sanitize else [])]
    ready = [source for source in sources if Path(source).suffix == ".o"]
    pending = [source for source in sources if source not in ready]
    objects = compile_objects(pending, f"{program}.objects", includes=includes, compiler=compiler, flags=flags)
    run(compiler, *flags, *objects, *ready, runtime_library(sanitize), "-pthread", "-o", program)
    return Path(program)
