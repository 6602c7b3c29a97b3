"""The `esgen` command. Each subcommand is a module with `configure(parser)` and `run(args) -> int`.

Its `OUTPUTS`, by default `["output"]`, lists the arguments that name the files that it writes.
"""

from __future__ import annotations

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

import gen_esb
from esgen.commands import _inputs
from gen_esb.console import exit_status
from gen_esb.resources import share_dir

SUMMARIES = {
    "new": "start a package for your own operators",
    "cross": "cross-compile for aarch64",
    "list": "list or search operators",
    "show": "print an operator's signatures, defaults and documentation",
    "diff": "compare two graphs, or two sets of prototypes",
    "passes": "apply fusion passes to a model, and verify them",
    "check": "list what is wrong or doubtful in a model, and where its nodes run",
    "convert": "turn a model into an .air file, ONNX, source code or a dump",
    "view": "open a model in Netron",
    "run": "run a script written for CANN's `ge` package",
    "singleop": "write, check and compile `atc --singleop` descriptions",
    "dumpargs": "read operator argument dumps",
    "torch": "write the PyTorch bindings of a custom operator",
}


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(sys.argv[1:] if argv is None else argv))


def _run(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="esgen", description="Build, inspect and run GE graphs. A model is an ONNX, .air or .om file, or a dump."
    )
    parser.add_argument("--version", action="version", version=gen_esb.__version__)
    parser.add_argument("--cmakedir", action="store_true", help="print the folder of ESGen's CMake package")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for name, summary in SUMMARIES.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # Only the chosen command pays for its imports.
            command = importlib.import_module(f"{__name__}.{name}")
            command.configure(subparser)
            subparser.set_defaults(run=command.run, outputs=getattr(command, "OUTPUTS", ["output"]))

    args = parser.parse_args(argv)
    if args.cmakedir:
        print(share_dir() / "cmake")
        return 0
    if "run" not in args:
        parser.error("a command is required")
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack characters that a prototype's comment has.
        sys.stdout.reconfigure(errors="backslashreplace")
    _inputs.protect(args)
    return int(args.run(args))
