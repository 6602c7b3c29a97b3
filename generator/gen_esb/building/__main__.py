"""Runs one step of a CMake build. Most builds only ask whether anything changed, so each step imports what it needs."""

import sys
from importlib import import_module

from gen_esb.console import exit_status

_MODULES = {
    "generate": "requests",
    "update": "requests",
    "watch": "requests",
    "history": "history",
    "record": "record",
    "pack": "es_package",
    "publish": "es_package",
}

step, *arguments = sys.argv[1:]


def _run() -> int:
    getattr(import_module(f"gen_esb.building.{_MODULES[step]}"), step)(*arguments)
    return 0


sys.exit(exit_status(_run))
