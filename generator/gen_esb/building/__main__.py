"""Runs one step of a CMake build. Most builds only ask whether anything changed, so each step imports what it needs."""

import sys
from importlib import import_module

from gen_esb.console import exit_status

_MODULES = {
    "generate": "building.requests",
    "update": "building.requests",
    "watch": "building.requests",
    "history": "building.history",
    "record": "building.record",
    "pack": "building.es_package",
    "publish": "building.es_package",
    "precompile": "schema.rules.library",
}

step, *arguments = sys.argv[1:]


def _run() -> int:
    getattr(import_module(f"gen_esb.{_MODULES[step]}"), step)(*arguments)
    return 0


sys.exit(exit_status(_run))
