"""`esgen dumpargs`: print an argument dump, and turn its records into a spec or into graphs."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from esgen.commands import _protos
from esgen.dumpargs import format_table, read_dump, to_case, to_spec_entry, write_spec
from esgen.singleop import Case
from esgen.singleop.atc_json import check_for_atc
from gen_esb.diagnostics import InputError, Location, describe, nearest_hint


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the path given to aclopStartDumpArgs")
    add("--op", action="append", metavar="TYPE", help="only this operator (may be repeated)")
    add("--spec", type=Path, metavar="FILE", help="write a spec for `esgen singleop` (.yaml or .json)")
    add("--graphs", type=Path, metavar="DIR", help="write each record as an .air graph of one node")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    skipped: list[str] = []

    def skip(cause: str, location: Location | None) -> None:
        skipped.append(describe("error", cause, location))

    records = read_dump(args.folder, warn=skip)
    types = {record.op_type for record in records}
    for name in args.op or ():
        if name not in types:
            raise InputError(f"the dump has no {name}{nearest_hint(name, types)}", Location(str(args.folder)))
    records = [record for record in records if not args.op or record.op_type in args.op]
    sys.stdout.write(format_table(records))

    if args.spec or args.graphs:
        operators = _protos.read_catalog(args).operators
        entries, graphs = {}, set()
        for record in records:
            try:
                case = to_case(record, operators)
                if args.graphs:
                    graphs.add(_write_graph(case, args.graphs))
                if args.spec:
                    entries[check_for_atc(case).name] = to_spec_entry(record, operators)
            except InputError as error:
                skip(f"skipped: {error.cause}", error.location)
        if entries:
            write_spec(entries.values(), args.spec)
            print(f"{args.spec}: {len(entries)} of {len(records)} records")
        if graphs:
            print(f"{args.graphs}: {len(graphs)} of {len(records)} records")
    sys.stderr.writelines(f"{line}\n" for line in skipped)
    return 1 if skipped else 0


def _write_graph(case: Case, folder: Path) -> Path:
    from esgen.singleop.graph import to_graph  # The table and the spec do without the extension.

    graph, path = to_graph(case), folder / f"{case.name}.air"
    folder.mkdir(parents=True, exist_ok=True)
    graph.save_to_air(path)
    return path
