"""The gen_esb command."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Collection, Sequence
from datetime import date
from pathlib import Path

from gen_esb import options
from gen_esb.console import collector_paused, exit_status
from gen_esb.diagnostics import InputError, Location, warn_on_stderr
from gen_esb.emit.module import CANN_MODULES, Module
from gen_esb.generate import generate
from gen_esb.manifest import Manifest
from gen_esb.output import check_named
from gen_esb.readers import Catalog, read_operators
from gen_esb.readers.opp import installed_sources
from gen_esb.readers.registry_index import parse_date
from gen_esb.selection import check_names, select
from gen_esb.signatures.cpp import OverloadSet
from gen_esb.writer import write_module


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 for bad input. Bad flags exit with 2."""
    return exit_status(lambda: _run(options.parse(sys.argv[1:] if arguments is None else arguments)))


def _run(flags: Namespace) -> int:
    with collector_paused():
        report = extract_history(flags) if flags.es_mode == "extract_history" else generate_code(flags)[1]
    if not flags.quiet:
        print(report.encode(errors="backslashreplace").decode())  # A path need not be valid text.
    return 0


def generate_code(flags: Namespace) -> tuple[Manifest, str]:
    """Gives what it read and wrote, and a report."""
    catalog = read_catalog(flags, flags.exclude_ops)
    operators, left_out = select(catalog, strict=flags.strict, warn=warn_on_stderr)
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(name)
    notes = [f"Left out {', '.join(names)}: {reason}" for reason, names in by_reason.items()]
    notes += [f"{each.location}: {each.name} is {each.reason}" for each in catalog.inactive]
    if not operators:
        raise InputError(". ".join(["no operators remain to generate", *notes]))
    versioned = flags.versioned_symbols or flags.module_name not in CANN_MODULES
    module = Module(flags.module_name, operators, flags.h_guard_prefix, left_out, versioned)
    overloads, history_files = _plan_overloads(flags, module, catalog) if flags.history_registry else ({}, [])
    files = generate(
        module,
        overloads=overloads,
        shard_count=flags.shards,
        with_ge_plugin=not flags.no_ge_plugin,
        with_python_package=flags.python_package,
    )
    if flags.cmake_manifest:
        check_named(flags.cmake_manifest, [*catalog.files, *history_files])
    declaring = {Path(operator.location.path) for operator in operators if operator.location}
    changes = write_module(flags.output_dir, module.name, files, _fail if flags.strict else warn_on_stderr, declaring)
    manifest = Manifest(module.stems, [*catalog.files, *history_files], flags.output_dir, files)
    if flags.cmake_manifest:
        manifest.write(flags.cmake_manifest)
    counts = f"{changes.written} files written, {len(files) - changes.written} unchanged, {changes.removed} removed"
    return manifest, "\n".join([*notes, f"Generated {_count(len(operators))} in {flags.output_dir}: {counts}"])


def _plan_overloads(flags: Namespace, module: Module, catalog: Catalog) -> tuple[dict[str, OverloadSet], list[Path]]:
    from gen_esb.history.planner import plan_module, report_removed  # Imports are a tenth of a run.
    from gen_esb.history.window import read_history

    day = parse_date(flags.release_date) if flags.release_date else None
    history = read_history(Path(flags.history_registry), flags.release_version, day, module.stems)
    if not flags.ops:
        report_removed({*catalog.names, *flags.exclude_ops}, history.snapshots, warn_on_stderr)
    return plan_module(module.operators, history.snapshots, warn_on_stderr), history.files


def extract_history(flags: Namespace) -> str:
    """Gives a report."""
    from gen_esb.history.archive import archive, check_version

    check_version(flags.release_version)
    day = parse_date(flags.release_date) if flags.release_date else date.today()
    operators = read_catalog(flags, excluded=()).operators.values()
    if not operators:
        raise InputError("no operators remain to archive")
    archive(flags.output_dir, operators, flags.release_version, day, flags.branch_name)
    return f"Archived {_count(len(operators))} in {flags.output_dir} as release {flags.release_version}"


def read_catalog(flags: Namespace, excluded: Collection[str]) -> Catalog:
    sources = flags.protos or installed_sources()
    if not sources:
        raise InputError("no prototypes: give --protos=PATH, or set ASCEND_OPP_PATH to the opp folder of a CANN")
    catalog = read_operators(
        sources,
        only=flags.ops or None,
        exclude=excluded,
        ignore=flags.ignore_protos,
        include_dirs=flags.include_dir,
        defines=dict(flags.define),
        strict=flags.strict,
    )
    if not catalog.names:
        raise InputError(f"no operators found in {', '.join(map(str, sources))}{catalog.why_absent()}")
    check_names(catalog, flags.ops, excluded, warn_on_stderr)
    return catalog


def _fail(cause: str, location: Location | None) -> None:
    raise InputError(cause, location)


def _count(operators: int) -> str:
    return "1 operator" if operators == 1 else f"{operators} operators"
