from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from esgen.tools.scaffold import create_project


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="NAME", help="the folder to write; it also names the package")


def run(args: argparse.Namespace) -> int:
    package = create_project(args.folder)
    print(f"Wrote the package {package}. Declare your operators in protos/, then:")
    print(f"  cd {shlex.quote(str(args.folder))} && pip install '.[test]' && pytest")
    return 0
