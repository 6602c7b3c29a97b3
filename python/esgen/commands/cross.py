from __future__ import annotations

import argparse
from pathlib import Path

from esgen.project.cross import build_project, build_wheel, make_sysroot
from gen_esb.diagnostics import InputError, Location


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)

    sysroot = actions.add_parser("sysroot", help="unpack the distribution's arm64 Python into a new folder")
    sysroot.add_argument("folder", type=Path)
    sysroot.add_argument("--package", action="append", default=[], metavar="NAME", help="a further apt package")
    sysroot.add_argument("--sources", type=Path, metavar="FILE", help="an apt source list (default: the system's)")

    build = actions.add_parser("build", help="configure and build a CMake project")
    build.add_argument("-B", "--build-dir", type=Path, default=Path("build-aarch64"), help="default: %(default)s")
    build.add_argument("--sysroot", type=Path, help="needed if the project builds a Python package")

    wheel = actions.add_parser("wheel", help="build the wheel of a scikit-build-core project, ESGen included")
    wheel.add_argument("-w", "--wheel-dir", type=Path, default=Path("dist"), help="default: %(default)s")
    wheel.add_argument("--sysroot", type=Path, required=True, help="the folder that holds the target's Python")
    wheel.add_argument("--no-build-isolation", action="store_true", help="as in pip")

    for action in (build, wheel):
        action.add_argument("project", type=Path, help="the folder that holds CMakeLists.txt")
        action.add_argument(
            "-D", dest="defines", action="append", default=[], metavar="NAME=VALUE", help="set a CMake variable"
        )


def run(args: argparse.Namespace) -> int:
    if args.action == "sysroot":
        make_sysroot(args.folder, args.package, args.sources)
    elif not args.project.is_dir():
        raise InputError("not a folder; name the project's folder", Location(str(args.project)))
    elif args.action == "build":
        build_project(args.project, args.build_dir, args.sysroot, args.defines)
    else:
        pip_options = ["--no-build-isolation"] if args.no_build_isolation else []
        print(build_wheel(args.project, args.wheel_dir, args.sysroot, args.defines, pip_options))
    return 0
