"""Small CMake projects that use the ESGen under test, with the portable backend."""

import os
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from gen_esb.resources import share_dir
from support.native import require
from support.prototypes import reg_op

CMAKE_DIR = share_dir() / "cmake"
LAUNCHER = "CMAKE_CXX_COMPILER_LAUNCHER"


def environment(**variables):
    """The caller's, without CANN and without search paths that could hide a missing file."""
    hidden = ("ASCEND", "CANN_ROOT", "LD_LIBRARY_PATH", "PYTHONPATH")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    kept["CMAKE_GENERATOR"] = "Ninja"  # Unlike Make, it comes with the test extra.
    return kept | {name: str(value) for name, value in variables.items()}


def run(*command, cwd=None, fails=False, **variables):
    """The command's stdout and stderr, after checking its exit status."""
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=environment(**variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (result.returncode != 0) == fails, f"{shlex.join(result.args)}\n{result.stdout}"
    return result.stdout


def prototype(name, *attributes):
    return reg_op(name, "INPUT(x, TensorType::ALL())", "OUTPUT(y, TensorType::ALL())", *attributes)


def saves_a_chain(*operators, function="main"):
    """C source that applies the operators in turn and saves chain.air."""
    includes = "".join(f'#include "es_{name}_c.h"\n' for name in operators)
    calls = "".join(f"  x = Es{name}(x);\n" for name in operators)
    return f"""{includes}
int {function}(void) {{
  EsCGraphBuilder *builder = EsCreateGraphBuilder("chain");
  EsCTensorHolder *x = EsCreateGraphInput(builder, 0);
{calls}  EsSetGraphOutput(x, 0);
  EsCGraph *graph = EsBuildGraphAndReset(builder);
  const int status = (int)EsgenSaveGraph(graph, "chain.air");
  EsgenDestroyGraph(graph);
  EsDestroyGraphBuilder(builder);
  return status;
}}
"""


@dataclass(frozen=True)
class Tools:
    generator: str = "Ninja"
    cmake: str = "cmake"
    settings: dict = field(default_factory=dict)


@dataclass
class Project:
    source: Path
    tools: Tools = field(default_factory=Tools)

    @property
    def binary(self):
        return self.source.with_name(self.source.name + " build")

    def write(self, name, text):
        path = self.source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def define(self, body, find="find_package(ESGen REQUIRED)", languages="C CXX"):
        head = f"cmake_minimum_required(VERSION 3.16...4.0)\nproject(consumer {languages})\n{find}\n"
        self.write("CMakeLists.txt", head + textwrap.dedent(body))

    def configure(self, fails=False, **settings):
        """A setting of None is left out."""
        require({"Ninja": "ninja", "Unix Makefiles": "make"}[self.tools.generator])
        defaults = {"ESGen_DIR": CMAKE_DIR, "ESGEN_BACKEND": "portable", "ESGEN_PYTHON": sys.executable}
        defaults[LAUNCHER] = os.environ.get(LAUNCHER)  # CMake 3.16 does not look there itself.
        settings = defaults | self.tools.settings | settings
        defines = [f"-D{name}={value}" for name, value in settings.items() if value is not None]
        folders = ["-S", self.source, "-B", self.binary]
        warnings = ["-Werror=dev", "-Wno-error=non-target-directive"]  # Users' projects have add_compile_options.
        return run(self.tools.cmake, "-G", self.tools.generator, *warnings, *folders, *defines, fails=fails)

    def build(self, *targets, jobs=2, fails=False, **variables):
        selection = ["--target", *targets] if targets else []
        return run(self.tools.cmake, "--build", self.binary, "--parallel", jobs, *selection, fails=fails, **variables)

    def install(self, prefix):
        return run(self.tools.cmake, "--install", self.binary, "--prefix", prefix)

    def run(self, program):
        return run(self.binary / program, cwd=self.binary)

    def python(self, code):
        """Runs Python with the project's packages importable."""
        return run(sys.executable, "-B", "-c", code, cwd=self.binary, PYTHONPATH=self.binary / "python").strip()
