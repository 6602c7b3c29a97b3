"""esgen._cann, compiled against real headers and linked with the recording stand-ins of tests/npu/recorder."""

import ctypes
import os
import shutil
import sys
import sysconfig
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pybind11

from esgen import GraphBuilder
from esgen.ops import While
from support import ROOT, torch_npu
from support.native import WARNINGS, require, run

SOURCES = ROOT / "tests/npu/recorder"
LIBRARIES = ("graph", "ge_runner", "ge_compiler", "ascendcl")
INJECTED_CODE = 507015


def wheel_headers(include):
    """The torch-npu wheel's headers, with the two things added that every CANN has and the wheel has cut."""
    shutil.copytree(torch_npu.include_dir(), include)
    shutil.copy(SOURCES / "ge_ir_build.h", include / "ge")
    api = include / "ge/ge_api.h"
    last_method = b"bool IsGraphNeedRebuild(uint32_t graphId);"
    api.write_bytes(api.read_bytes().replace(last_method, last_method + b" uint64_t GetSessionId() const;"))
    return include


def _compile(output, sources, include, *flags, compiler="g++"):
    """A shared library whose name differs from CANN's at run time, so that neither can stand in for the other."""
    headers = [f"-isystem{include / below}" for below in ("", "ge", "external")]
    common = ["-std=c++17", "-D_GLIBCXX_USE_CXX11_ABI=0", "-shared", "-fPIC", *WARNINGS, *headers]
    output.parent.mkdir(parents=True, exist_ok=True)
    run(require(compiler), *common, *sources, *flags, f"-Wl,-soname,{output.name},-z,now", "-o", output)
    return output


def build_libraries(folder, include, *, names=LIBRARIES, flags=(), compiler="g++"):
    """Fills `folder` with lib<name>.so for each name."""

    def build(name, *needs):
        library = folder / f"librecording_{name}.so"
        _compile(library, [SOURCES / f"{name}.cpp"], include, *flags, *needs, compiler=compiler)
        (folder / f"lib{name}.so").symlink_to(library.name)
        return library

    recorder = build("recorder")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: build(name, recorder, "-Wl,-rpath,$ORIGIN"), names))


def build_extension(folder, include, libraries):
    """Also makes any Python with `folder` on its path find the extension as esgen._cann."""
    python = [f"-isystem{path}" for path in (pybind11.get_include(), sysconfig.get_path("include"))]
    links = [*(libraries / f"lib{name}.so" for name in LIBRARIES), f"-Wl,-rpath,{libraries},--enable-new-dtags"]
    sources = sorted((ROOT / "csrc/python/cann").glob("*.cpp"))
    _compile(folder / "_cann.so", sources, include, "-fvisibility=hidden", *python, *links)
    (folder / "sitecustomize.py").write_text(f"import esgen\nesgen.__path__.insert(0, {str(folder)!r})\n")


def graph_with_inputs(*inputs):
    """Each argument holds the keywords of one create_input."""
    builder = GraphBuilder("echo")
    return builder.build_and_reset([builder.create_input(index, **input) for index, input in enumerate(inputs)])


def graph_with_loop():
    def branch(name, condition):
        builder = GraphBuilder(name)
        value = builder.create_input(0)
        return builder.build_and_reset([builder.create_const(np.False_) if condition else value + 1.0])

    builder = GraphBuilder("loop")
    return builder.build_and_reset(While([builder.create_input(0)], 1, branch("test", True), branch("step", False)))


@dataclass
class Recording:
    log: Path
    libraries: Path

    def lines(self):
        return self.log.read_text().splitlines() if self.log.exists() else []

    def calls(self):
        return [line.split()[0] for line in self.lines()]

    def options(self, call):
        """Those of the last such call."""
        line = [line for line in self.lines() if line.split()[0] == call][-1]
        return dict(option.split("=") for option in line.split()[1:])

    @property
    def faults(self):
        return [line for line in self.lines() if line.startswith("FAULT")]

    @property
    def air(self):
        """The last graph that GE was given."""
        return Path(f"{self.log}.air")

    def clear(self):
        assert not self.faults
        self.log.write_text("")

    def wait_for(self, call):
        deadline = time.monotonic() + 30
        while call not in self.calls():
            assert time.monotonic() < deadline, f"{call} was never called"
            time.sleep(0.002)

    def let_go(self):
        Path(f"{self.log}.go").touch()

    def library(self, name):
        if name != "recorder":
            import_module("esgen._cann")  # It brings libgraph, which GE's other libraries need.
        return ctypes.CDLL(self.libraries / f"lib{name}.so")

    def python(self, code, **variables):
        """Runs a script in a process of its own, and returns what it printed."""
        done = run(sys.executable, "-c", textwrap.dedent(code), env=os.environ | variables, cwd=self.log.parent)
        assert not done.stderr
        return done.stdout
