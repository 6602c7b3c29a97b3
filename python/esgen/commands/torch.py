"""`esgen torch`: write or check the PyTorch bindings of custom operators."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from esgen.commands import _protos
from esgen.optools.pytorch.python_source import NOTICE
from esgen.pytorch import Binding, converter_source, find_drift, merge_entries, meta_source, read_bindings
from gen_esb.files import read_text
from gen_esb.output import check_derived, write_if_changed

OUTPUTS = ["yaml"]  # It is merged, and loses nothing.


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("spec", type=Path, metavar="SPEC", help="the operators, and the rules for their outputs (YAML or JSON)")
    add("-o", "--output", type=Path, default=Path(), metavar="DIR", help="default: the current folder")
    add("--yaml", type=Path, metavar="FILE", help="the file to merge into (default: DIR/op_plugin_functions.yaml)")
    add("--check", action="store_true", help="write nothing, and report what has drifted from the prototypes")
    _protos.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    yaml = args.yaml = args.yaml or args.output / "op_plugin_functions.yaml"
    catalog = _protos.read_catalog(args)
    bindings = read_bindings(args.spec, catalog.operators)
    stem = re.sub(r"\W", "_", args.spec.stem)
    meta, converters = args.output / f"{stem}_meta.py", args.output / f"{stem}_converters.py"
    if args.check:
        return _check(bindings, yaml, meta, converters)
    for path in meta, converters:
        check_derived(path, lambda path: read_text(path, lenient=True).startswith(NOTICE), [yaml, args.spec])
    return _write(bindings, yaml, meta, converters)


def _write(bindings: list[Binding], yaml: Path, meta: Path, converters: Path) -> int:
    texts = {yaml: merge_entries(bindings, yaml), meta: meta_source(bindings), converters: converter_source(bindings)}
    for path, text in texts.items():
        print(f"{path}: {'written' if write_if_changed(path, text.encode(), durable=path == yaml) else 'up to date'}")
    return 0


def _check(bindings: list[Binding], yaml: Path, meta: Path, converters: Path) -> int:
    lines = [f"{drift.location}: {drift.description}" for drift in find_drift(bindings, yaml)]
    for path, source in (meta, meta_source), (converters, converter_source):
        if path.exists() and read_text(path) != source(bindings):
            lines.append(f"{path}: out of date")
    print("\n".join(lines) or f"{yaml}: no drift")
    return 1 if lines else 0
