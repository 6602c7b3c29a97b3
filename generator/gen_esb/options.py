"""The command line of gen_esb, which accepts every flag and spelling of CANN's tool."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from gen_esb import __version__

MAX_SHARDS = 1024
# An abbreviation keeps the meaning that it has in CANN's tool, whatever flags were added here.
_CANN_FLAGS = (
    "branch_name",
    "es_mode",
    "exclude_ops",
    "h_guard_prefix",
    "help",
    "history_registry",
    "module_name",
    "output_dir",
    "release_date",
    "release_version",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="gen_esb",
        usage="%(prog)s [--protos=PATH] [--output_dir=DIR] [--module_name=NAME] [flags]",
        description="Turns Ascend operator prototypes into C, C++ and Python functions that build GE graphs.",
    )
    takes_value = {"help": False}

    def group(title: str) -> Callable[..., None]:
        section = parser.add_argument_group(title)

        def add(name: str, metavar: str | None, description: str, **settings: Any) -> None:
            takes_value[name] = metavar is not None
            settings = {"metavar": metavar, **settings} if metavar else {"action": "store_true", **settings}
            section.add_argument(f"--{name}", help=description, **settings)

        return add

    repeated: dict[str, Any] = {"action": "append", "default": []}
    add = group("general")
    add("es_mode", "MODE", "codegen (default) or extract_history", choices=("codegen", "extract_history"))
    add("output_dir", "DIR", "where to write (default: the current folder)", type=_path, default=Path())
    add("quiet", None, "print only warnings and errors")
    add("version", None, "print the version and exit", action="version", version=f"gen_esb {__version__}")

    add = group("prototypes")
    add("protos", "PATH", "a file or folder; repeatable, the first wins (default: CANN's)", type=_path, **repeated)
    add("ignore_protos", "GLOB", "files to leave out of folders; repeatable", **repeated)
    add("include_dir", "DIR", "where #include looks; repeatable", type=_path, **repeated)
    add("define", "NAME[=VALUE]", "a preprocessor macro; repeatable", type=macro_definition, **repeated)
    add("undefine", "NAME", "a macro that no header defines; repeatable", type=no_macro, dest="define", **repeated)
    add("ops", "A,B", "only these operators", type=name_list, default=[])
    add("exclude_ops", "A,B", "not these operators (codegen only)", type=name_list, default=[])
    add("strict", None, "fail, rather than warn, when an operator is or may be lost or overwritten")

    add = group("codegen")
    add("module_name", "NAME", "names es_<NAME>_ops.h and the library (default: all)", type=_identifier, default="all")
    add("h_guard_prefix", "TEXT", "goes into every include guard", type=_guard_prefix, default="")
    add("history_registry", "DIR", "keep C++ calls written for this registry's releases compiling", default="")
    add("no_ge_plugin", None, "leave out the Python plugin for CANN's ge.es")
    add("versioned_symbols", None, "use versioned symbols on CANN even if CANN has a module of this name")
    add("python_package", None, "also write the sources of an esgen package")
    add("shards", "N", "also write N source files that include all the others", type=_shard_count, default=0)
    add("cmake_manifest", "FILE", "list the files read and written, for CMake", type=_path)

    add = group("releases")
    add("release_version", "VERSION", "the release being built, or being archived", default="")
    add("release_date", "YYYY-MM-DD", "its date (default when archiving: today)", default="")
    add("branch_name", "TEXT", "recorded with an archived release", default="")
    return parser.parse_args(_canonical(arguments, takes_value, parser))


def _canonical(arguments: Sequence[str], takes_value: dict[str, bool], parser: _Parser) -> list[str]:
    """Rewrites one dash, hyphens, abbreviations and a separate value to `--flag=value`."""
    result = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "--":
            if (extra := next(remaining, None)) is None:
                break
            parser.error(f"unexpected argument {extra!r}")
        spelling, equals, value = argument.partition("=")
        name = spelling.removeprefix("-").removeprefix("-").replace("-", "_")
        if not spelling.startswith("-") or not name:
            parser.error(f"unexpected argument {argument!r}")
        name = "help" if name == "h" else name
        matches = [flag for flag in _CANN_FLAGS if flag.startswith(name)]
        matches = [name] if name in takes_value else matches or [flag for flag in takes_value if flag.startswith(name)]
        if not matches:
            parser.error(f"unknown flag {spelling}")
        if len(matches) > 1:
            parser.error(f"{spelling} could be " + " or ".join(f"--{flag}" for flag in matches))
        if takes_value[matches[0]] and not equals:
            if (following := next(remaining, None)) is None:
                parser.error(f"--{matches[0]} needs a value")
            equals, value = "=", following
        result.append(f"--{matches[0]}{equals}{value}")
    return result


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text)


def name_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def macro_definition(text: str) -> tuple[str, str]:
    """`NAME`, `NAME=VALUE` or `NAME(a,b)=VALUE`, as for a compiler's -D."""
    head, equals, value = text.partition("=")
    name, parenthesis, parameters = head.partition("(")
    return _identifier(name) + parenthesis + parameters, value if equals else "1"


def no_macro(text: str) -> tuple[str, None]:
    return _identifier(text), None


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,199}", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not an identifier of up to 200 ASCII letters, digits and _")
    return text


def _guard_prefix(text: str) -> str:
    if not re.fullmatch(r"\w*", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} may hold only ASCII letters, digits and _")
    return text


def _shard_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) > MAX_SHARDS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to {MAX_SHARDS}")
    return int(text)
