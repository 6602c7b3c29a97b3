"""`esgen dumpargs`: print an argument dump, and turn its records into a spec or into graphs."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from esgen.commands import _inputs, _protos
from esgen.optools.dumpargs import Record, format_spec, format_table, read_dump, to_case, to_spec_entry
from esgen.optools.singleop.atc_json import check_for_atc
from esgen.singleop import Case
from gen_esb.diagnostics import InputError, Location, Warn, describe, nearest_hint
from gen_esb.output import check_derived, check_edited, write_atomically

OUTPUTS = ["spec", "graphs"]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the path given to aclopStartDumpArgs")
    add("--op", action="append", metavar="TYPE", help="only this operator (may be repeated)")
    add("--spec", type=Path, metavar="FILE", help="write a spec for `esgen singleop` (.yaml or .json)")
    add("--force", action="store_true", help="replace a spec that exists")
    add("--graphs", type=Path, metavar="DIR", help="write each record as an .air graph of one node")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    skipped: list[str] = []

    def skip(cause: str, location: Location | None) -> None:
        skipped.append(describe("error", cause, location))

    records = read_dump(args.folder, warn=skip)
    _inputs.protect(args, [record.source.path for record in records])
    types = {record.op_type for record in records}
    for name in args.op or ():
        if name not in types:
            raise InputError(f"the dump has no {name}{nearest_hint(name, types)}", Location(str(args.folder)))
    records = [record for record in records if not args.op or record.op_type in args.op]
    sys.stdout.write(format_table(records))

    if args.spec or args.graphs:
        _convert(records, args, skip)
    sys.stderr.writelines(f"{line}\n" for line in skipped)
    return 1 if skipped else 0


def _convert(records: list[Record], args: argparse.Namespace, skip: Warn) -> None:
    catalog = _protos.read_catalog(args)
    entries, graphs = {}, {}
    for record in records:
        try:
            case = to_case(record, catalog.operators)
            if args.graphs:
                graphs[args.graphs / f"{case.name}.air"] = _graph_file(case)
            if args.spec:
                entries[check_for_atc(case).name] = to_spec_entry(record, catalog.operators)
        except InputError as error:
            skip(f"skipped: {error.cause}", error.location)

    for path in graphs:
        check_derived(path, _holds_graph_of_its_name)
    if entries:
        spec = format_spec(entries.values(), args.spec.suffix).encode()
        if not args.force:
            check_edited(args.spec, spec, "--force")
        write_atomically(args.spec, spec)
        print(f"{args.spec}: {len(entries)} of {len(records)} records")
    for path, data in graphs.items():
        write_atomically(path, data)
    if graphs:
        print(f"{args.graphs}: {len(graphs)} of {len(records)} records")


def _graph_file(case: Case) -> bytes:
    from esgen.optools.singleop.graph import to_graph  # The table and the spec do without the extension.

    return to_graph(case).to_bytes()


def _holds_graph_of_its_name(path: Path) -> bool:
    from esgen.graph.graph import Graph

    try:
        return Graph.load(path).name == path.stem
    except ValueError:
        return False
