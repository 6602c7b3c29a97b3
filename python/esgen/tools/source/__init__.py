"""Turns a graph into a Python or C++ program that builds it again."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from esgen.graph.graph import Graph
from esgen.tools.source import cpp, python
from esgen.tools.source.planner import plan
from esgen.tools.source.recorder import LossError, SourceError, UnknownOperatorError
from esgen.tools.source.steps import Program
from gen_esb.diagnostics import Warn
from gen_esb.output import write_atomically
from gen_esb.schema.model import Operator

__all__ = ["LossError", "SourceError", "UnknownOperatorError", "save_cpp", "save_python"]


def save_python(
    graph: Graph,
    path: str | os.PathLike[str],
    operators: Mapping[str, Operator],
    *,
    packages: Mapping[str, str] | None = None,
    on_loss: Warn | None = None,
) -> None:
    """`packages` says where to import an operator from, if not from `esgen.ops`.

    What no call can express raises LossError. With `on_loss` it is reported there and left out instead.
    """
    program, folder = plan(graph, operators, on_loss), _constants_folder(path)
    _save(program, python.render(program, folder.name, packages or {}), Path(path), folder)


def save_cpp(
    graph: Graph, path: str | os.PathLike[str], operators: Mapping[str, Operator], *, on_loss: Warn | None = None
) -> None:
    program, folder = plan(graph, operators, on_loss), _constants_folder(path)
    _save(program, cpp.render(program, folder.name), Path(path), folder)


def _constants_folder(path: str | os.PathLike[str]) -> Path:
    return Path(path).with_name(f"{Path(path).stem}_constants")


def _save(program: Program, text: str, path: Path, folder: Path) -> None:
    # A file's name holds a hash of its bytes, so an earlier program keeps working until the new one replaces it.
    if program.files:
        folder.mkdir(exist_ok=True)
    for name, data in program.files.items():
        write_atomically(folder / name, [data])
    write_atomically(path, text.encode())
