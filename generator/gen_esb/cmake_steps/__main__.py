"""Runs one step of a CMake build. Most builds only ask whether anything changed, so each step imports what it needs."""

import sys
from importlib import import_module

from gen_esb.console import exit_status

_MODULES = {
    "generate": "cmake_steps.requests",
    "update": "cmake_steps.requests",
    "watch": "cmake_steps.requests",
    "history": "cmake_steps.history",
    "record": "cmake_steps.record",
    "shape_functions": "shape_functions.step",
    "pack": "cmake_steps.es_package",
    "publish": "cmake_steps.es_package",
    "precompile": "rules.library",
}

step, *arguments = sys.argv[1:]


def _run() -> int:
    getattr(import_module(f"gen_esb.{_MODULES[step]}"), step)(*arguments)
    return 0


sys.exit(exit_status(_run))
