"""The options of every command that reads prototypes."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from esgen import _core
from esgen.commands import _inputs
from esgen.prototypes import declare_operator
from esgen.prototypes.descriptors import operator_of
from esgen.prototypes.installed import installed_prototypes
from gen_esb.diagnostics import InputError, nearest_hint
from gen_esb.options import macro_definition, name_list, no_macro
from gen_esb.readers import Catalog, read_operators
from gen_esb.readers.opp import installed_sources
from gen_esb.resources import share_dir
from gen_esb.schema.model import Operator


def add_arguments(parser: argparse.ArgumentParser, *, sources: bool = True) -> None:
    """`sources=False` leaves out --protos, for a command that names its sources in another way."""
    group = parser.add_argument_group("reading prototypes (each option may be repeated)")

    def add(name: str, metavar: str, summary: str, convert: Callable[[str], object] = str) -> None:
        spellings = dict.fromkeys([name, "--" + name[2:].replace("_", "-")])  # gen_esb's, and this command's.
        group.add_argument(*spellings, action="append", default=[], type=convert, metavar=metavar, help=summary)

    if sources:
        add("--protos", "PATH", "a file or folder (default: those of esgen.ops, installed packages and CANN)")
    add("--ignore_protos", "GLOB", "files and folders to leave out of a folder")
    add("--exclude_ops", "A,B", "operators to leave out", name_list)
    add("--include_dir", "DIR", "where to look for #included headers")
    add("--define", "NAME[=VALUE]", "a macro", macro_definition)
    group.add_argument(
        "--undefine",
        action="append",
        dest="define",
        type=no_macro,
        metavar="NAME",
        help="a macro that no header defines",
    )


def default_sources(opp: Path | None = None) -> list[Path]:
    """The prototypes of `opp` or the installed CANN, and those that `esgen.ops` was built from."""
    kept = Path(_core.__file__).with_name("ops") / "prototypes"
    sources = [*kept.glob("chosen"), *(installed_sources(opp) or kept.glob("installed"))]
    return sources or [share_dir() / "ops"]


def read_catalog(
    args: argparse.Namespace,
    sources: Sequence[Path] | None = None,
    only: Collection[str] | None = None,
    *,
    tolerant: bool = False,
    with_packages: bool = False,
) -> Catalog:
    """A command that only looks at operators is `tolerant`: it warns of faults and conflicts, and goes on.

    `with_packages` adds the operators of installed packages, unless --protos names the sources.
    """
    with_packages = with_packages and not args.protos
    excluded = [name for names in args.exclude_ops for name in names]
    sources = sources or [Path(path) for path in args.protos] or default_sources()
    catalog = read_operators(
        sources,
        only=only,
        exclude=excluded,
        ignore=args.ignore_protos,
        include_dirs=[Path(folder) for folder in args.include_dir],
        defines=dict(args.define),
        tolerant=tolerant,
    )
    _inputs.protect(args, catalog.files)
    if not catalog.names:
        raise InputError(f"no operators found in {', '.join(map(str, sources))}{catalog.why_absent()}")
    if with_packages:
        operators = catalog.operators | installed_operators(only)
        kept = {name: operators[name] for name in sorted(operators) if name not in excluded}
        return replace(catalog, operators=kept, names=catalog.names.union(installed_prototypes()))
    return catalog


def declare_named(args: argparse.Namespace) -> None:
    """Declares the operators of --protos, so that their nodes have rules."""
    for operator in read_catalog(args).operators.values() if getattr(args, "protos", None) else ():
        declare_operator(operator)


def installed_operators(only: Collection[str] | None) -> dict[str, Operator]:
    """Those of the installed packages. As in a loaded graph, they take the place of CANN's of the same name."""
    return {name: operator_of(each) for name, each in installed_prototypes().items() if only is None or name in only}


def find_operator(catalog: Catalog, name: str) -> Operator:
    if name in catalog.operators:
        return catalog.operators[name]
    if name in catalog.names:
        raise InputError(f"{name} was skipped or excluded")
    raise InputError(f"there is no operator {name}{catalog.why_absent(name) or nearest_hint(name, catalog.names)}")
