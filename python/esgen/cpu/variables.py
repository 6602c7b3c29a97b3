"""Variables while a graph is lowered: each read finds the value of the last write before it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from esgen.cpu.values import Declared, NodeError, Origin, TensorType, Value, may_equal
from esgen.graph.graph import Graph
from esgen.graph.updates import OVERWRITES_CONSTANT, copy_variables_into_subgraphs, later_readers, overwritten_constants


class Declaration(NamedTuple):
    name: str
    type: Declared

    def check(self, new: TensorType, earlier: TensorType | None) -> None:
        """Raises ValueError unless the variable can take such a value."""
        self.type.check(new)
        if earlier and (earlier.dtype != new.dtype or not may_equal(earlier.shape, new.shape)):
            raise ValueError(f"the variable {self.name!r} holds {earlier}, and cannot take {new}")


class Variables:
    """`initial` gives the value that a variable has beforehand, if any. It is told whether one is needed."""

    def __init__(self, initial: Callable[[Declaration, bool], Value | None]) -> None:
        self.initial = initial
        self.written: ChainMap[str, Value] = ChainMap()
        self.by_name: dict[str, Variable] = {}

    def declare(self, declaration: Declaration) -> Variable:
        variable = self.by_name[declaration.name] = Variable(self, declaration)
        return variable

    @contextmanager
    def apart(self) -> Iterator[dict[str, Value]]:
        """Collects what a branch or a loop writes, which does not count outside the block."""
        outer = self.written
        written: dict[str, Value] = {}
        self.written = outer.new_child(written)
        try:
            yield written
        finally:
            self.written = outer


@dataclass(frozen=True, slots=True)
class Variable:
    """A reference, as in GE: a node that uses it sees the value that the variable has when the node runs."""

    _all: Variables
    declaration: Declaration

    def read(self) -> Value:
        """The current value."""
        value = self._current(needed=True)
        if value is None:
            raise unassigned(self.declaration)
        self.declaration.type.check(TensorType.of(value))
        return value

    def write(self, value: Value) -> Variable:
        """Replaces the value with one of the same type and shape."""
        earlier = self.peek()
        self.declaration.check(TensorType.of(value), None if earlier is None else TensorType.of(earlier))
        self._all.written[self.declaration.name] = value
        return self

    def peek(self) -> Value | None:
        """The current value, if there is one already."""
        return self._current(needed=False)

    def _current(self, *, needed: bool) -> Value | None:
        written = self._all.written.get(self.declaration.name)
        return self._all.initial(self.declaration, needed) if written is None else written

    def __repr__(self) -> str:
        return f"variable {self.declaration.name!r}"


@dataclass(frozen=True, slots=True)
class Temporary:
    """Stands for a Variable where an operator updates a plain tensor. The node's output has the new value."""

    _value: Value

    def read(self) -> Value:
        """The tensor as it reaches the node."""
        return self._value

    def write(self, value: Value) -> Value:
        """The node's output."""
        return value

    def __repr__(self) -> str:
        return repr(self._value)


def with_updates_as_in_ge(graph: Graph) -> Graph:
    """A copy in which each node reads the tensor or the variable that it would read on GE."""
    graph = graph.copy()
    for node, *_ in overwritten_constants(graph):
        raise NodeError(Origin(node.name, node.type, graph.name), OVERWRITES_CONSTANT)
    copy_variables_into_subgraphs(graph)
    for each in (graph, *graph.get_all_subgraphs()):
        for update, readers in later_readers(each).items():
            for reader, slot in readers:
                reader.set_input(slot, update.node.output(update.output))
    return graph


def unassigned(variable: Declaration) -> ValueError:
    return ValueError(f"the variable {variable.name!r} has no value yet; run a graph that assigns it first")
