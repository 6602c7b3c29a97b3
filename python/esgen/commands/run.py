"""`esgen run`: a script written for CANN's `ge` package, on ESGen."""

from __future__ import annotations

import argparse
import runpy
import sys
import traceback
from pathlib import Path

from esgen.commands import _protos
from esgen.ge import importer
from gen_esb.diagnostics import InputError, warn_on_stderr
from gen_esb.selection import select


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["cpu", "npu"], help="where sessions run (default: the NPU, given CANN)")
    _protos.add_arguments(parser, sources=False)
    parser.add_argument(
        "--protos", action="append", default=[], metavar="PATH", help="prototypes of operators that esgen.ops lacks"
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT names a module, as for `python -m`")
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="passed to the script")


def run(args: argparse.Namespace) -> int:
    script = Path(args.script)
    if not args.is_module and not script.is_file():
        raise InputError(f"{script} is not a file")
    operators = select(_protos.read_catalog(args), strict=False, warn=warn_on_stderr)[0] if args.protos else ()
    importer.install(args.device, operators)
    sys.argv = [args.script, *args.arguments]
    sys.path.insert(0, str(Path.cwd() if args.is_module else script.resolve().parent))
    try:
        if args.is_module:
            runpy.run_module(args.script, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(args.script, run_name="__main__")
    except Exception as error:
        _print_as_python_would(error)
        return 1
    return 0


def _print_as_python_would(error: Exception) -> None:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy", "pkgutil"):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
