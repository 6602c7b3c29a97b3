"""`esgen list`: the operators whose names or documentation hold some words."""

from __future__ import annotations

import argparse
import json
import shutil
import sys

from esgen.commands import _protos
from gen_esb.diagnostics import InputError, nearest_hint
from gen_esb.reference import search, summary, to_json
from gen_esb.schema.model import Operator


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="part of a name, or a pattern such as 'Conv*D'")
    parser.add_argument("--docs", action="store_true", help="also search documentation, ports and attributes")
    parser.add_argument("--json", action="store_true", help="print each operator whole, as JSON")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    operators = _protos.read_catalog(args, tolerant=True, with_packages=True).operators
    if not operators:
        raise InputError("every operator was skipped or excluded")
    found = search(operators.values(), args.words, in_docs=args.docs)
    if not found:
        wanted = " ".join(args.words)
        is_path = "/" in wanted or wanted.endswith((".h", ".cpp", ".json", ".so"))
        hint = "; name a file or folder with --protos" if is_path else nearest_hint(wanted, operators)
        raise InputError(f"no operator matches {wanted!r}{hint}")
    print(json.dumps([to_json(op) for op in found], indent=2) if args.json else _table(found))
    return 0


def _table(operators: list[Operator]) -> str:
    column = min(max(len(operator.name) for operator in operators), 32)
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    return "\n".join(f"{operator.name:{column}}  {summary(operator)}"[:width].rstrip() for operator in operators)
