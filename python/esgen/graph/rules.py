"""The rules of operators, for tools that need more of them than a tensor's `shape`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from esgen import _core
from esgen.graph.enums import Format, decode_format
from esgen.graph.graph import Graph, Node
from esgen.graph.tensor import Tensor
from esgen.graph.tensor_info import TensorInfo


class Applied(NamedTuple):
    """What a node's rule says for given operands."""

    input_formats: list[Format | None]  # As the operator reads them, and as a saved file states them.
    outputs: list[TensorInfo]


class Finding(NamedTuple):
    """An error or a warning of a rule, or a type that a prototype does not list."""

    node: Node
    is_error: bool
    message: str


def apply_rule(node: Node, operands: Sequence[Tensor | TensorInfo | None]) -> Applied:
    """Infers the node for other operands, one for each input slot, without changing it or running its subgraphs.

    A `Tensor` also gives its elements. An open size is -1, or any object that is to be found again in the results.
    Raises GraphError if the rule refuses the operands.
    """
    natives = [operand._native if isinstance(operand, Tensor) else operand for operand in operands]
    formats, outputs = _core.infer_with(node._native, natives)
    decoded = [None if format is None else decode_format(format) for format in formats]
    return Applied(decoded, [TensorInfo._decode(*output) for output in outputs])


def findings(subject: Graph | Node) -> list[Finding]:
    """For one node, or for all the nodes of a graph and its subgraphs."""
    native = subject._native
    found = _core.node_problems(native) if isinstance(native, _core.Node) else _core.graph_problems(native)
    return [Finding(Node(node, subject._root), is_error, message) for node, is_error, message in found]


@contextmanager
def for_soc(graph: Graph, soc: str | None) -> Iterator[None]:
    """Inside the block, shape functions that ask for the chip are told this one, and `graph` is inferred for it."""
    if not soc:
        yield
        return
    former = _core.set_soc(graph._native, "Ascend" + re.sub("(?i)^ascend", "", soc))
    try:
        yield
    finally:
        _core.set_soc(graph._native, former)


def evaluate_program(program: str, arguments: list[Any]) -> Any:
    """Runs a compiled expression on ints, bools and tuples of them.

    Any other object is an unknown, which the result holds where the expression only moves it. It has `...` for an
    unknown that the expression computes.
    """
    return _core.evaluate_rule(program, arguments)
