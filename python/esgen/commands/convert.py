"""`esgen convert`: a graph as an .air file, as a dump, as a program or as ONNX."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from esgen.commands import _graphs, _protos
from esgen.graph.binding import why_opaque
from esgen.graph.enums import DumpFormat
from esgen.graph.files import is_from_compiler, require_values
from esgen.graph.graph import Graph
from esgen.passes import PassStage
from esgen.passes.preparation import Preparation
from esgen.prototypes.installed import installed_prototypes
from gen_esb.console import collector_paused
from gen_esb.diagnostics import InputError, Location, warn_on_stderr
from gen_esb.output import check_named, replacing
from gen_esb.readers import read_operators
from gen_esb.schema.model import Operator
from gen_esb.signatures.python import signature

_DUMPS = {"readable": DumpFormat.kReadable, "proto": DumpFormat.kTxt, "onnx-text": DumpFormat.kOnnx}
_SUFFIXES = {"air": ".air", "python": ".py", "cpp": ".cpp", "onnx": ".onnx"}
_ONLY_FOR = {"package": ["python"], "lossy": ["python", "cpp"]}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_graphs.FILE_HELP)
    parser.add_argument("--to", choices=[*_DUMPS, *_SUFFIXES], help="default: all three dumps, under GE's file names")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="default: a dump is printed; the others are named after the model"
    )
    parser.add_argument("--package", help="where Python imports the operators of --protos from (default: esgen.ops)")
    parser.add_argument("--lossy", action="store_true", help="leave out, with a warning, what no call can express")
    stages = [stage.value for stage in PassStage]
    parser.add_argument("--stage", choices=stages, help="first change the graph as GE does before this stage of passes")
    _graphs.add_option_argument(parser, "an option of GE, for --stage")
    _graphs.add_arguments(parser)
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    for option, targets in _ONLY_FOR.items():
        if getattr(args, option) and args.to not in targets:
            raise InputError(f"--{option} goes with --to {' or '.join(targets)}")
    if args.option and not args.stage:
        raise InputError("--option needs --stage")
    if args.output and not args.to:
        raise InputError("--output needs --to")
    if args.package and not all(map(str.isidentifier, args.package.split("."))):
        raise InputError(f"--package {args.package!r} is not the name of a Python package")
    with _graphs.loaded(args.model, args) as graph:
        if args.stage:
            _protos.declare_named(args)
            for note in Preparation(graph, dict(args.option)).advance(PassStage(args.stage)):
                warn_on_stderr(note, Location(args.model))
        if args.to is None:
            for dump_format in _DUMPS.values():
                print(graph.dump_to_file(dump_format, Path(args.model).stem))
        elif args.to in _DUMPS and not args.output:
            graph.write_dump(_DUMPS[args.to], sys.stdout.buffer.write)
        else:
            print(_write(graph, args))
    return 0


def _write(graph: Graph, args: argparse.Namespace) -> Path:
    path = Path(args.output or Path(args.model).stem + _SUFFIXES[args.to])
    if path.is_dir() or (args.output or "").endswith("/"):
        raise InputError(f"{args.output or path} is a folder; --output names a file")
    check_named(path, [args.model])
    if path.exists() and not args.output:
        raise InputError(f"{path} exists; name it with --output to replace it")
    if args.to in _DUMPS:
        with replacing(path) as file:
            graph.write_dump(_DUMPS[args.to], file.write)
    elif args.to == "air":
        require_values(graph)
        for node in filter(why_opaque, graph.get_all_nodes()):
            warn_on_stderr(f"node {node.name!r} is opaque; `esgen check` says why", Location(args.model))
        graph.save_to_air(path)
    elif args.to == "onnx":
        from esgen.onnx import save_onnx

        save_onnx(graph, path, input_shapes=_graphs.input_shapes(args))
    else:
        with collector_paused():
            _write_source(graph, path, args)
    return path


def _write_source(graph: Graph, path: Path, args: argparse.Namespace) -> None:
    from esgen.convert import source

    types = {node.type for node in graph.get_all_nodes()}
    named = _protos.read_catalog(args, only=types).operators if args.protos else {}
    built_in = read_operators(_protos.default_sources(), only=types).operators
    used = {node.prototype for node in graph.get_all_nodes()}
    packages = {name: each.function.__module__ for name, each in installed_prototypes().items() if each in used}
    installed = _protos.installed_operators(packages)
    on_loss = warn_on_stderr if args.lossy or is_from_compiler(args.model) else None
    try:
        if args.to == "cpp":
            source.save_cpp(graph, path, {**built_in, **installed, **named}, on_loss=on_loss)
        elif args.package:
            operators = {**_importable(built_in), **installed, **named}
            packages |= dict.fromkeys(named, args.package)
            source.save_python(graph, path, operators, packages=packages, on_loss=on_loss)
        else:
            operators = _importable({**named, **built_in}) | installed
            source.save_python(graph, path, operators, packages=packages, on_loss=on_loss)
    except source.UnknownOperatorError as error:
        if error.operator in named or error.operator in built_in:
            advice = "name the package to import from with --package"
            raise InputError(f"esgen.ops lacks {error.operator}; {advice}") from None
        raise source.SourceError(f"{error}; give its header with --protos") from None
    except source.LossError as error:
        raise source.SourceError(f"{error}; --lossy leaves it out") from None


def _importable(operators: Mapping[str, Operator]) -> dict[str, Operator]:
    import esgen.ops as ops

    return {name: operator for name, operator in operators.items() if hasattr(ops, signature(operator).name)}
