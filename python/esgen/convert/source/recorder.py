"""What the planner knows while it works through one graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from esgen.convert.source import values
from esgen.convert.source.constant_files import ConstantFiles
from esgen.convert.source.steps import Describe, Holder, LeftOut, NewNode, Program, Setting, SourceFunction, Value
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import AttrValueType
from esgen.graph.errors import GraphError
from esgen.graph.graph import Graph, Node
from esgen.graph.tensor import Tensor
from esgen.prototypes import declare_operator
from gen_esb.schema.model import Operator

Made = tuple[Holder, TensorHolder]  # A tensor in the program, and in the twin.


class SourceError(GraphError):
    """The graph cannot be written as a program. The message names the graph and the node."""


class UnknownOperatorError(SourceError):
    """A node's operator has no prototype."""

    def __init__(self, place: str, operator: str) -> None:
        super().__init__(f"{place}: there is no prototype of this operator")
        self.operator = operator


class LossError(SourceError):
    """A program could build the graph, but not all of it."""


@dataclass
class Shared:
    """Among the graphs of one program."""

    operators: Mapping[str, Operator]
    files: ConstantFiles  # The constants that are too large, or too unusual, to be spelt out.
    program: Program
    lossy: bool
    is_python: bool  # Only Python can declare an operator by what a node shows of it.
    exact: bool  # Whether to keep the descriptors that only repeat what inference gives.
    losses: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.functions = values.Identifiers(self.operators)
        self.prototype_of = cache(declare_operator)


class Recorder:
    builder: GraphBuilder  # It builds the twin.

    def __init__(self, shared: Shared, graph: Graph, function_name: str) -> None:
        self.shared, self.graph = shared, graph
        self.function = SourceFunction(function_name, graph.name or "graph")
        self.emit = self.function.steps.append
        self.current: str | None = None  # The name of the node in hand.
        self.made: dict[str, list[Made]] = {}  # Each node's outputs; or if it has none, its control handle.
        self.unreachable: dict[str, Node] = {}  # The twins of nodes that give no holder.
        self.once_built: list[tuple[str, Callable[[], object]]] = []

    @property
    def place(self) -> str:
        if self.current is None:
            return f"graph {self.graph.name!r}"
        return f"graph {self.graph.name!r}, node {self.current!r} of type {self.node(self.current).type!r}"

    def node(self, name: str) -> Node:
        return self.graph.find_node_by_name(name)

    def twin(self, name: str) -> Node:
        return self.unreachable.get(name) or self.made[name][0][1].node

    def use(self, holder: Holder) -> Holder:
        self.function.used.add(holder.variable)
        return holder

    def adopt(self, node: Node, tensors: list[Made]) -> None:
        """Records what stands for the node's outputs, and gives the twin the node's name."""
        self.made[node.name] = tensors
        holder, tensor = tensors[0]
        if tensor.name != node.name:
            tensor.set_name(node.name)
            self.describe(holder, {"name": node.name})

    def describe(self, holder: Holder, settings: dict[str, Setting]) -> None:
        """Calls setters of a tensor, in the last statement if that is about the same tensor."""
        last = self.function.steps[-1]
        if isinstance(last, (NewNode, Describe)) and holder == last.holder:
            last.settings |= settings
        else:
            self.emit(Describe(self.use(holder), settings))

    def tensor(self, name: str, output: int) -> Made:
        try:
            made = self.made[name][output]
        except LookupError:
            raise GraphError(f"it reads {name!r}, which is part of a cycle or gives no tensor") from None
        self.function.used.add(made[0].variable)
        return made

    def value(self, name: str, value: Any, value_type: AttrValueType, stem: str) -> Value:
        if isinstance(value, Tensor) and values.describes_more(value):
            self.lose(f"the origin and the attributes of the tensor in {name!r}")
        try:
            return values.attr_value(value, value_type, self.shared.files, stem)
        except values.InexpressibleError as error:
            raise values.InexpressibleError(f"attribute {name!r}, which {error}") from None

    def lose(self, what: str) -> None:
        if not self.shared.lossy:
            raise LossError(f"{self.place}: no call can express {what}")
        self.shared.losses.append(f"{self.place}: left out {what}")
        self.emit(LeftOut(what))

    @contextmanager
    def naming_the_place(self) -> Iterator[None]:
        try:
            yield
        except SourceError:
            raise
        except values.InexpressibleError as error:
            raise SourceError(f"{self.place}: no call can express {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise SourceError(f"{self.place}: {error}") from None
