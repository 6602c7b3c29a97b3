"""`esgen passes`: applies fusion passes to an .air graph, and reports what they did."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from esgen import passes
from esgen.commands import _graphs, _protos
from esgen.ge import importer
from esgen.graph.graph import Graph
from esgen.graph.rules import findings
from esgen.testing import Verdict, Verification, verify
from gen_esb.diagnostics import InputError, Location, describe, warn_on_stderr
from gen_esb.output import check_named
from gen_esb.selection import select

_REFUSED = 3  # 1 is bad input and 2 a bad command line.
_NOT_VERIFIED = 4
_ESGEN = str(Path(passes.__file__).parents[1])


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"The status is {_REFUSED} if a pass fails, makes a wrong node, changes a result or misses --expect, and "
        f"{_NOT_VERIFIED} if --verify could not compare everything. In both cases nothing is written."
    )
    parser.add_argument("graph", metavar="GRAPH", help=_graphs.FILE_HELP)
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="PASSES", help="a Python file, a compiled library, or a folder of them"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="where to save the result")
    parser.add_argument("--verify", action="store_true", help="compare the results before and after on the CPU")
    parser.add_argument("--expect", type=int, metavar="N", help="fail unless the passes make N replacements in all")
    parser.add_argument("--seed", type=int, default=0, help="of the inputs for --verify")
    parser.add_argument("--inputs", type=Path, metavar="NPZ", help="inputs for --verify by name, not drawn ones")
    parser.add_argument("--soc", metavar="NAME", help="the chip for the passes and their new nodes, such as 910B3")
    parser.add_argument("--opp_path", "--opp-path", metavar="DIR", help="CANN's opp folder (default: $ASCEND_OPP_PATH)")
    _graphs.add_option_argument(parser, "an option of GE, for the preparation and for get_option_value")
    parser.add_argument("--all", action="store_true", help="list every replacement and near miss, not ten of each")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--protos", action="append", default=[], metavar="PATH", help="prototypes of operators that esgen.ops lacks"
    )
    _graphs.add_arguments(parser)
    _protos.add_arguments(parser, sources=False)


def run(args: argparse.Namespace) -> int:
    if args.output:
        check_named(args.output, [Path(args.graph), *args.sources])
    operators = select(_protos.read_catalog(args), strict=False, warn=warn_on_stderr)[0] if args.protos else ()
    importer.install("cpu", operators)
    warnings.simplefilter("ignore", passes.PassWarning)  # The report has them.
    with _graphs.loaded(args.graph, args) as graph, _printing_to_stderr() if args.json else nullcontext():
        report, fault, verification = _apply(graph, _load(args.sources), args)
    fault = fault or report.miscount(args.expect)
    print(_json(report, fault, verification) if args.json else report.describe(None if args.all else 10), flush=True)
    for note in verification.notes if verification else ():
        warn_on_stderr(note, Location(args.graph))
    if fault:
        print(describe("error", fault, Location(args.graph)), file=sys.stderr)
        return _REFUSED
    if verification and verification.verdict is Verdict.NOT_VERIFIED:
        print(describe("error", f"not verified: {verification.reason}", Location(args.graph)), file=sys.stderr)
        return _NOT_VERIFIED
    if verification and not args.json:
        print("The results are the same.")
    if args.output:
        for each in (*graph.get_all_subgraphs(), graph):  # Such as the weights that a pass has folded into new ones.
            each.remove_dead_nodes()
        graph.save_to_air(args.output)
    return 0


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keeps what passes print, compiled ones too, out of the JSON."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)


def _apply(
    graph: Graph, chosen: list[passes.PassLike], args: argparse.Namespace
) -> tuple[passes.Report, str | None, Verification | None]:
    """The report, what went wrong, and with --verify the verdict."""
    options = dict(args.option)
    if args.soc:
        options["ge.socVersion"] = args.soc if args.soc.startswith("Ascend") else f"Ascend{args.soc}"
    wrong_before, verification = _wrong_nodes(graph), None
    try:
        if args.verify:
            inputs = _read_inputs(args.inputs)
            verification = verify(graph, *chosen, inputs=inputs, seed=args.seed, options=options, expect=args.expect)
        report = (verification and verification.report) or passes.run(graph, *chosen, options=options)
    except passes.PassError as error:
        _print_users_frames(error.__cause__)
        failed = Verification(Verdict.NOT_VERIFIED, str(error), [], error.report)
        return error.report, str(error), failed if args.verify else None
    if not report.errors:
        for (place, name), message in _wrong_nodes(graph).items():
            if (place, name) not in wrong_before:
                warn_on_stderr(f"after the passes, {name!r} is wrong: {message}", Location(args.graph))
        if args.soc and report.replaced:
            _check_on_chip(graph, report, args)
    if verification and verification.verdict is Verdict.DIFFERENT:
        return report, verification.reason, verification
    return report, next(iter(report.errors), None), verification


def _check_on_chip(graph: Graph, report: passes.Report, args: argparse.Namespace) -> None:
    """Adds to each pass's report what the chip's kernel tables say of its new nodes."""
    makers = {
        (each.graph, name): maker for maker in report.passes for each in maker.replaced for name in each.new_nodes
    }
    try:
        problems = graph.check(args.soc, opp_path=args.opp_path, protos=args.protos)
    except (InputError, OSError, ValueError) as error:
        if args.opp_path:
            raise
        warn_on_stderr(f"the new nodes were not checked for {args.soc}: {error}", Location(args.graph))
        return
    for node, severity, message in problems:
        if maker := makers.get((node.graph.name, node.name)):
            (maker.errors if severity == "error" else maker.warnings).append(f"{node.name}: {message}")


def _wrong_nodes(graph: Graph) -> dict[tuple[str, str], str]:
    """By graph and name. A replacement that is right in itself can give an old node the wrong type or shape."""
    return {(node.graph.name, node.name): message for node, is_error, message in findings(graph) if is_error}


def _load(sources: list[Path]) -> list[passes.PassLike]:
    compiled: list[passes.CompiledPass] = []
    for file in dict.fromkeys(file.resolve(strict=True) for source in sources for file in _files(source)):
        try:
            if file.suffix.lower() == ".py":
                _import(file)
            else:
                compiled += passes.load_library(file)
        except Exception as error:
            _print_users_frames(error)
            raise InputError(str(error), Location(str(file))) from None
    registered = passes.get_registered_passes()
    names = Counter([each.pass_name for each in registered] + [each.name for each in compiled if not each.legacy])
    for name, count in names.items():
        if count > 1:
            raise InputError(f"{count} passes are named {name!r}, and GE would run only the one that it loads first")
    found: list[passes.PassLike] = [*(descriptor.cls for descriptor in registered), *compiled]
    if not found:
        raise InputError(f"{', '.join(map(str, sources))} registered no pass")
    return found


def _files(source: Path) -> list[Path]:
    """As GE reads a folder: its modules and packages but for those that start with "_", and here its libraries."""
    if not source.is_dir():
        return [source]
    children = (child / "__init__.py" if child.is_dir() else child for child in sorted(source.glob("[!_.]*")))
    return [child for child in children if child.suffix in (".py", ".so") and child.is_file()]


def _import(file: Path) -> None:
    """Its passes register themselves. A module that another has imported is not run again."""
    home = file.parent if file.name == "__init__.py" else file.with_suffix("")
    if any(getattr(module, "__file__", None) == str(file) for module in list(sys.modules.values())):
        return
    sys.path.append(str(home.parent))
    taken = importlib.util.find_spec(home.name) if home.name.isidentifier() else None
    name = home.name if taken and taken.origin == str(file) else f"_esgen_pass_{len(sys.modules)}"
    loader = SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(sys.modules[name])


def _print_users_frames(error: BaseException | None) -> None:
    frames = traceback.extract_tb(error.__traceback__) if error else []
    own = [frame for frame in frames if not frame.filename.startswith((_ESGEN, "<frozen "))]
    if own:
        sys.stderr.writelines(["Traceback (most recent call last):\n", *traceback.format_list(own)])


def _read_inputs(path: Path | None) -> dict[str, Any] | None:
    import numpy as np

    return dict(np.load(path)) if path else None


def _json(report: passes.Report, fault: str | None, verification: Verification | None) -> str:
    def fields(outcome: passes.PassReport) -> dict[str, object]:
        lists = {name: [each._asdict() for each in getattr(outcome, name)] for name in ("replaced", "skipped")}
        return {**vars(outcome), **lists}

    document = {"graph": report.graph, "passes": list(map(fields, report.passes)), "error": fault}
    answer = {name: verification and getattr(verification, name) for name in ("verdict", "reason", "notes")}
    return json.dumps(document | answer, indent=2)
