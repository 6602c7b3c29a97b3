"""`esgen singleop`: write, check and compile descriptions for `atc --singleop`."""

from __future__ import annotations

import argparse
import signal
import sys
import textwrap
from collections import Counter
from pathlib import Path

from esgen.commands import _protos
from esgen.optools.singleop.atc_json import cases_of_json
from esgen.optools.singleop.runner import DEFAULT_TIMEOUT, default_jobs
from esgen.optools.singleop.spec import cases_of_spec
from esgen.optools.specs.document import load
from esgen.prototypes.installed import installed_prototypes
from esgen.singleop import Case, Soc, Status, Toolkit, compile_cases, to_json, write_json
from gen_esb.diagnostics import InputError, Location, describe, warn_on_stderr
from gen_esb.files import read_text


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    summaries = {
        _write: "turn a spec into atc's JSON",
        _check: "check a spec, or a JSON file for atc, against the prototypes",
        _compile: "compile a spec, or a JSON file for atc, in parallel",
        _socs: "list the SoCs of the installed toolkit",
    }
    for action, summary in summaries.items():
        sub = actions.add_parser(action.__name__.lstrip("_"), help=summary, description=summary)
        sub.set_defaults(action=action)
        sub.add_argument("--atc", metavar="PATH", help="default: the one in ASCEND_HOME_PATH, else on PATH")
        if action is _socs:
            continue
        sub.add_argument("file", type=Path, metavar="FILE")
        sub.add_argument("--soc", "--soc_version", required=action is _compile, help="such as 310P or Ascend910B3")
        if action is _write:
            sub.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
        if action is _compile:
            _add_compile_arguments(sub)
        _protos.add_arguments(sub)


def _add_compile_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the .om files")
    add("-j", "--jobs", type=int, default=default_jobs(), help="atc processes at a time (default: %(default)s)")
    add("--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="SECONDS", help="per case (default: %(default)g)")
    add("--cores", type=int, metavar="N", help="AI cores to compile for (default: all)")
    add("--force", action="store_true", help="also compile what is up to date")
    add("--atc-option", action="append", default=[], metavar="OPTION", help="as in --atc-option=--log=error")


def run(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _soc(args: argparse.Namespace) -> Soc | None:
    return Toolkit.find(args.atc).soc(args.soc) if args.soc else None


def _cases(args: argparse.Namespace, soc: Soc | None) -> list[Case]:
    installed_prototypes()  # A compiled shape function exists only in its package.
    document = load(args.file)
    operators = _protos.read_catalog(args).operators
    if document.is_list and args.file.suffix.lower() == ".json":
        return cases_of_json(document, operators, warn_on_stderr)
    return cases_of_spec(document, operators, soc)


def _count(cases: list[Case]) -> str:
    return f"{len(cases)} case{'s' * (len(cases) != 1)}"


def _write(args: argparse.Namespace) -> int:
    cases = _cases(args, _soc(args))
    if args.output is None:
        sys.stdout.write(to_json(cases))
        return 0
    if _is_spec(args.output):
        raise InputError("is a spec, and may hold your edits; give the output another name", Location(str(args.output)))
    write_json(cases, args.output)
    print(f"{args.output}: {_count(cases)}")
    return 0


def _is_spec(path: Path) -> bool:
    """A spec is a mapping, in JSON or YAML, and atc's JSON is a list. A spec with a mistake in it counts too."""
    if not path.is_file() or path.stat().st_size == 0:
        return False
    opening = read_text(path, lenient=True).lstrip()
    return opening.startswith("{") or (path.suffix.lower() != ".json" and not opening.startswith("["))


def _check(args: argparse.Namespace) -> int:
    print(f"{args.file}: {_count(_cases(args, _soc(args)))}, no faults")
    return 0


def _compile(args: argparse.Namespace) -> int:
    toolkit = Toolkit.find(args.atc)
    soc = toolkit.soc(args.soc)
    cases = _cases(args, soc)
    try:
        results = compile_cases(
            cases,
            args.output,
            soc,
            toolkit=toolkit,
            cores=args.cores,
            atc_options=args.atc_option,
            jobs=args.jobs,
            timeout=args.timeout,
            force=args.force,
        )
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from here", file=sys.stderr)
        return 128 + signal.SIGINT
    for result in results:
        if result.status is Status.FAILED:
            case = result.case
            cause, _, details = f"{result.message}\nfull log: {result.path}".partition("\n")
            cause = case.source.explain(f"{case.operator.name} ({case.name}): {cause}")
            print(describe("error", cause, case.source.location), file=sys.stderr)
            print(textwrap.indent(details, "    "), file=sys.stderr)
    counts = Counter(result.status for result in results)
    print(f"{args.output} for {soc.name}: " + ", ".join(f"{counts[status]} {status.value}" for status in Status))
    return 1 if counts[Status.FAILED] else 0


def _socs(args: argparse.Namespace) -> int:
    print(f"{'SoC':<20}{'AI cores':>10}{'Vector cores':>14}")
    for soc in Toolkit.find(args.atc).socs():
        print(f"{soc.name:<20}{soc.ai_cores:>10}{soc.vector_cores:>14}")
    return 0
