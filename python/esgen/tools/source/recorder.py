"""What the planner knows while it works through one graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from esgen.graph.builder import TensorHolder
from esgen.graph.enums import AttrValueType
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.tensor import Tensor
from esgen.tools.source import values
from esgen.tools.source.steps import Function, Holder, LeftOut, Program, Step, Value
from gen_esb.diagnostics import Warn
from gen_esb.output import Companions
from gen_esb.schema.model import Operator


class SourceError(GraphError):
    """The graph cannot be written as a program. The message names the graph and the node."""


class UnknownOperatorError(SourceError):
    pass


class LossError(SourceError):
    """A program could build the graph, but not all of it."""


@dataclass
class Shared:
    """Among the graphs of one program."""

    operators: Mapping[str, Operator]
    files: Companions  # The constants that are too large, or too unusual, to be spelt out.
    on_loss: Warn | None
    program: Program = field(default_factory=Program)
    functions: values.Identifiers = field(init=False)

    def __post_init__(self) -> None:
        self.functions = values.Identifiers(self.operators.__contains__)

    def may_be_function(self, identifier: str) -> bool:
        return identifier in self.operators or identifier.startswith(("build_", "op_"))


class Recorder:
    def __init__(self, shared: Shared, graph: Graph, function_name: str) -> None:
        self.shared = shared
        self.function = Function(function_name, graph.name or "graph")
        self.place = self._graph_place = f"graph {graph.name!r}"
        self.tensors: dict[Endpoint, tuple[Holder, TensorHolder]] = {}  # In the program, and in the twin.
        self.handles: dict[Node, Holder] = {}
        self.twins: dict[Node, Node] = {}
        self.once_built: list[tuple[Node, Callable[[], None]]] = []

    def emit(self, step: Step) -> None:
        self.function.steps.append(step)

    def use(self, holder: Holder) -> Holder:
        self.function.used.add(holder.variable)
        return holder

    def tensor(self, endpoint: Endpoint) -> tuple[Holder, TensorHolder]:
        if endpoint not in self.tensors:
            raise GraphError(f"it reads {endpoint.node.name!r}, which is part of a cycle or gives no tensor")
        holder, twin = self.tensors[endpoint]
        return self.use(holder), twin

    def value(self, name: str, value: Any, value_type: AttrValueType, stem: str) -> Value:
        if isinstance(value, Tensor) and values.describes_more(value):
            self.lose(f"the origin and the attributes of the tensor in {name!r}")
        try:
            return values.attr_value(value, value_type, self.shared.files, stem)
        except values.InexpressibleError as error:
            raise values.InexpressibleError(f"attribute {name!r}, which {error}") from None

    def lose(self, what: str) -> None:
        if self.shared.on_loss is None:
            raise LossError(f"{self.place}: no call can express {what}")
        self.shared.on_loss(f"{self.place}: left out {what}", None)
        self.emit(LeftOut(what))

    @contextmanager
    def at(self, node: Node | None) -> Iterator[None]:
        self.place = self._graph_place + (f", node {node.name!r} of type {node.type!r}" if node else "")
        try:
            yield
        except SourceError:
            raise
        except values.InexpressibleError as error:
            raise SourceError(f"{self.place}: no call can express {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise SourceError(f"{self.place}: {error}") from None
