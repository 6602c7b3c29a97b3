"""Turns a graph into a Python or C++ program that builds it again."""

from __future__ import annotations

import os
from collections.abc import Mapping

from esgen.convert.source import cpp, python
from esgen.convert.source.constant_files import ConstantFiles
from esgen.convert.source.planner import plan
from esgen.convert.source.recorder import LossError, SourceError, UnknownOperatorError
from esgen.graph.graph import Graph
from gen_esb.diagnostics import Warn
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

    What no call can express raises LossError. With `on_loss` it is reported there and left out instead, and the
    program declares the operators of nodes that fit no prototype.
    """
    constants = ConstantFiles(path)
    constants.write(python.render(plan(graph, operators, constants, on_loss, is_python=True), packages or {}).encode())


def save_cpp(
    graph: Graph, path: str | os.PathLike[str], operators: Mapping[str, Operator], *, on_loss: Warn | None = None
) -> None:
    """Like `save_python`, for a program that links `ESGen::ops`."""
    constants = ConstantFiles(path)
    constants.write(cpp.render(plan(graph, operators, constants, on_loss, is_python=False)).encode())
