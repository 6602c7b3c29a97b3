"""The table of importers, and the node that each one is given."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from numpy.typing import NDArray
from onnx import GraphProto, NodeProto

from esgen.convert.from_onnx.reading import captured_names, domain_name, text
from esgen.graph.arrays import numpy_dtype
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import DataType
from esgen.graph.tensor import TensorLike

if TYPE_CHECKING:
    from esgen.convert.from_onnx.scope import Scope

# An ONNX sequence is a list of tensors, so it leaves no node in the graph.
Value: TypeAlias = TensorHolder | list[TensorHolder]
Results: TypeAlias = TensorHolder | tuple[TensorHolder, ...]  # A tuple has an entry for each output.

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Importer(NamedTuple):
    """`attributes` are those that the function names. With `takes_more`, it also has `**attributes`."""

    function: Callable[..., Any]
    attributes: frozenset[str]
    takes_more: bool = False
    takes_sequences: bool = False


IMPORTERS: dict[tuple[str, str], Importer] = {}


def importer(*op_types: str, domain: str = "", sequences: bool = False) -> Callable[[_Function], _Function]:
    """Makes a function the importer of these ONNX operators, in place of any earlier one.

    It gets an `OnnxNode`, the inputs by position (None for an omitted one) and the attributes by keyword. It calls
    operators, and returns a tensor, or a tuple with one for each output. If it raises NotImplementedError, or lacks a
    keyword for an attribute that the node sets, the node becomes opaque. With `sequences`, an input may be a list.
    """
    if not op_types or not all(isinstance(op_type, str) for op_type in op_types):
        raise TypeError('importer needs the names of ONNX operators, as in @importer("MyOp")')

    def register(function: _Function) -> _Function:
        parameters = inspect.signature(function).parameters.values()
        keywords = frozenset(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)
        takes_more = any(each.kind is each.VAR_KEYWORD for each in parameters)
        for op_type in op_types:
            IMPORTERS[domain_name(domain), op_type] = Importer(function, keywords, takes_more, sequences)
        return function

    return register


class OnnxNode:
    """The node that is being imported. It has a `name`, an `op_type`, an `opset`, and the `builder` of its graph."""

    def __init__(self, proto: NodeProto, name: str, scope: Scope) -> None:
        self.proto = proto
        self.name = name
        self.domain = domain_name(proto.domain)
        self.op_type = text(proto.op_type)
        self.opset = scope.opsets.get(self.domain, 1)
        self.builder = scope.builder
        self.output_count = len(proto.output)
        self.parser_faults: list[str] = []
        self._scope = scope

    def is_used(self, output: int) -> bool:
        """Whether anything reads this output."""
        return output < self.output_count and self.proto.output[output] in self._scope.used

    def const(self, value: TensorLike, data_type: DataType | None = None) -> TensorHolder:
        """Adds a constant."""
        return self.builder.create_const(value, data_type=data_type)

    def value_of(self, tensor: TensorHolder | None) -> NDArray[Any] | None:
        """The elements of a tensor that is a constant, and otherwise None."""
        casts = []
        while tensor is not None and (source := tensor.node).type != "Const":
            casts += [tensor.data_type] if source.type == "Cast" else []
            is_passed_on = source.type in ("Identity", "Cast")
            tensor = source.input(0) if is_passed_on else self._scope.model.captured.get(source)
        if tensor is None or len(casts) > 1:
            return None
        array: NDArray[Any] = tensor.node.get_attr("value").numpy()
        if not casts or casts[0] is None:
            return array
        converted = array.astype(numpy_dtype(casts[0]))  # Exporters cast constants. Follow it if no value changes.
        return converted if (converted == array).all() else None

    def ints_of(self, tensor: TensorHolder | None) -> list[int] | None:
        """`value_of`, as a flat list of integers."""
        value = self.value_of(tensor)
        return None if value is None else [int(each) for each in value.flat]

    def parser_refuses(self, what: str, condition: object = True) -> None:
        """Records that `atc` fails on this form of the operator, as in "refuses Pad with axes"."""
        if condition:
            self.parser_faults.append(f"atc's parser refuses {self.op_type} {what}")

    def parser_differs(self, how: str, condition: object = True) -> None:
        """Records that `atc` silently computes something else, as in "it ignores start and end"."""
        if condition:
            self.parser_faults.append(f"atc's parser changes the meaning of {self.op_type}: {how}")

    def captures(self) -> dict[str, Value]:
        """What the node's subgraphs read from outside, sorted by name."""
        return {name: self._scope.value(name, self.name) for name in sorted(captured_names(self.proto), key=text)}

    def mark_captured(self, inner: TensorHolder, outer: TensorHolder) -> None:
        """Says that an input of a subgraph is always this outer tensor, so that `value_of` can follow it."""
        self._scope.model.captured[inner.node] = outer

    def subgraph_builder(self, port: str) -> GraphBuilder:
        """A builder for one of the node's subgraphs, with a name that no other graph has.

        It refuses nothing: exporters write branches that do not fit the shapes for which they are never taken.
        """
        return GraphBuilder(f"{self.name}/{port}_{next(self._scope.model.numbers)}", check=False)

    def import_subgraph(self, graph: GraphProto, builder: GraphBuilder, values: Mapping[str, Value]) -> list[Value]:
        """Adds the nodes of `graph` to `builder`, and returns its outputs. `values` has its inputs and captures."""
        return self._scope.for_subgraph(self.name, builder, values).import_graph(graph)
