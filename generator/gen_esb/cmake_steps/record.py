"""Keeps the prototypes of `esgen.ops` in the wheel, where the commands and `ESGen::ops` find them."""

from __future__ import annotations

import shutil
from pathlib import Path

from gen_esb import cli, options
from gen_esb.cmake_steps.requests import read_request
from gen_esb.schema.model import Operator, PortKind, format_default

_OPENING = '#pragma once\n\n#include <cmath>\n\n#include "graph/operator_reg.h"\n\nnamespace ge {\n'
_PREFIXES = {PortKind.REQUIRED: "", PortKind.OPTIONAL: "OPTIONAL_", PortKind.DYNAMIC: "DYNAMIC_"}


def record(folder: str, destination: str) -> None:
    """Writes the operators that were generated into `folder` as one header, with their rules beside it."""
    catalog = cli.read_catalog(options.parse(read_request(folder)), excluded=())
    shutil.rmtree(destination, ignore_errors=True)
    Path(destination).mkdir(parents=True)
    text = "\n".join([_OPENING, *map(_prototype, catalog.operators.values()), "}  // namespace ge\n"])
    Path(destination, "operators.h").write_bytes(text.encode())
    for number, rules in enumerate(f for f in catalog.files if f.suffix.lower() == ".rules" and f.is_file()):
        shutil.copyfile(rules, Path(destination, f"{number}_{rules.name}"))


def _prototype(op: Operator) -> str:
    clauses = [
        *(
            f"{_PREFIXES[port.kind]}{side}({port.name}, {port.dtype or 'TensorType::ALL()'})"
            for side, ports in (("INPUT", op.inputs), ("OUTPUT", op.outputs))
            for port in ports
        ),
        *(f"{'DYNAMIC_' * graph.dynamic}GRAPH({graph.name})" for graph in op.subgraphs),
        *(
            f"REQUIRED_ATTR({attr.name}, {attr.type.value})"
            if attr.required
            else f"ATTR({attr.name}, {attr.type.value}, {format_default(attr)})"
            for attr in op.attrs
        ),
        *(f"DATATYPE({symbol}, {types})" for symbol, types in op.type_symbols),
        f"OP_END_FACTORY_REG({op.name})",
    ]
    lines = [f" * {line}\n" for line in op.doc.replace("*/", "* /").split("\n")]
    comment = f"/**\n{''.join(lines)} */\n" if op.doc else ""
    return comment + "\n    .".join([f"REG_OP({op.name})", *clauses]) + "\n"
