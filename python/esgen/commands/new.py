from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from esgen.commands import _protos
from esgen.project.scaffold import create_project
from esgen.project.scaffold.sources import ReadOptions


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="NAME", help="the folder to write; it also names the package")
    parser.add_argument(
        "--from",
        dest="sources",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="msopgen's JSON or a header, which is copied; or Ascend C sources, which are used in place; repeatable",
    )
    parser.add_argument("--cpp", action="store_true", help="add a pybind11 module, for layers and rewrites in C++")
    _protos.add_arguments(parser, sources=False)


def run(args: argparse.Namespace) -> int:
    options = ReadOptions(
        exclude=[name for names in args.exclude_ops for name in names],
        ignore=args.ignore_protos,
        include_dirs=[Path(folder) for folder in args.include_dir],
        defines=dict(args.define),
    )
    package = create_project(args.folder, args.sources, options, cpp=args.cpp)
    next_step = "Next:" if args.sources else "Declare your operators in protos/, then:"
    print(f"Wrote the package {package}. {next_step}")
    print(f"  cd {shlex.quote(str(args.folder))} && pip install '.[test]' && pytest")
    return 0
