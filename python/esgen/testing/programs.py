"""Runs a graph on the CPU again and again: as it is, in a wider type, or with its constants slightly changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from esgen.graph.arrays import data_type_of
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import DataType
from esgen.graph.graph import Graph, Node
from esgen.graph.op_types import CONSTANTS, VARIABLES
from esgen.graph.tensor import Tensor
from esgen.session import Session

Array = NDArray[Any]
Values = dict[int | str, Array]  # Inputs and outputs by their index, and variables by their name.

RUN_ERRORS = (RuntimeError, ValueError, TypeError)
FLOAT_BITS = {DataType.DT_BF16: 8, DataType.DT_FLOAT16: 11, DataType.DT_FLOAT: 24, DataType.DT_DOUBLE: 53}
_LARGEST_FED_CONSTANT = 1 << 16  # Elements.


def is_float(array: Array) -> bool:
    return data_type_of(array.dtype) in FLOAT_BITS


def variables_of(*graphs: Graph) -> dict[str, Node]:
    return {node.name: node for graph in graphs for node in graph.get_all_nodes() if node.type in VARIABLES}


class Program:
    """A graph, and the variables that are set before each run and read after it."""

    def __init__(self, graph: Graph, variables: Mapping[str, Node]) -> None:
        self.graph, self.variables = graph, variables
        self._wide: np.dtype[Any] | None = None
        self._constants: list[Array] = []  # Those that became further inputs.
        self._session: Session | None = None

    def variant(self, wide: np.dtype[Any] | None) -> Program:
        """A program whose small float constants `run` can change. With `wide`, it computes every float in that type."""
        graph = self.graph.copy()
        variant, first_index = Program(graph, self.variables), len(graph.inputs)
        variant._wide = wide
        declaring = {*graph.inputs, *(node for each in graph.get_all_subgraphs() for node in each.inputs)}
        for node in graph.get_all_nodes():
            value = node.attrs.get("value") if node.type in CONSTANTS else None
            if isinstance(value, Tensor) and value.data_type in FLOAT_BITS:
                array = value.numpy()
                if wide is not None:
                    array = variant._widened(array)
                    node.set_attr("value", Tensor(array, format=value.format))
                if array.size <= _LARGEST_FED_CONSTANT and node.graph == graph:
                    index, layout = first_index + len(variant._constants), node.get_output_desc(0).format
                    fed = graph.builder.create_input(index, name=f"_constant_{index}", format=layout)
                    graph.replace_all_uses(node.output(0), fed)
                    variant._constants.append(array)
            elif wide is not None and (node in declaring or node.type in VARIABLES):
                variant._widen_declaration(node)
            elif wide is not None and node.type == "Cast" and node.get_attr("dst_type") in FLOAT_BITS:
                node.set_attr("dst_type", int(data_type_of(wide)))
        return variant

    def run(self, values: Values, change: Callable[[Array], Array] | None = None) -> Values:
        """The outputs, and what the variables hold afterwards. `change` is applied to the constants of a variant."""
        if self._session is None or self.variables:  # A variable keeps the shape of its first value.
            self._session = None
            session = Session(device="cpu")
            session.add_graph(0, self.graph)
            self._session = session
        constants = self._constants if change is None else map(change, self._constants)
        self._assign(self._session, values)
        results: Values = dict(enumerate(self._session.run(0, [*self._inputs(values), *constants])))
        for name in self.variables:
            builder = GraphBuilder("reader")
            with suppress(RuntimeError):  # It has no value.
                [results[name]] = self._session.run(builder.build_and_reset([self._variable(builder, name)]))
        return results

    def tensors(self, values: Values, names: Sequence[str]) -> list[Array]:
        """As `Session.run` gives them for `outputs`."""
        with Session(device="cpu") as session:
            self._assign(session, values)
            return session.run(self.graph, self._inputs(values), outputs=names)

    def _inputs(self, values: Values) -> list[Array]:
        return [self._widened(array) for key, array in values.items() if isinstance(key, int)]

    def _assign(self, session: Session, values: Values) -> None:
        for name in self.variables.keys() & values.keys():
            from esgen.ops import Assign

            builder = GraphBuilder("writer")
            assigned = Assign(self._variable(builder, name), builder.create_input(0))
            session.run(builder.build_and_reset([assigned]), [self._widened(values[name])])

    def _variable(self, builder: GraphBuilder, name: str) -> TensorHolder:
        variable = builder.create_variable(1, name)
        variable.node.update_output_desc(0, self.variables[name].get_output_desc(0))
        self._widen_declaration(variable.node)
        return variable

    def _widened(self, array: Array) -> Array:
        return array.astype(self._wide) if self._wide is not None and is_float(array) else array

    def _widen_declaration(self, node: Node) -> None:
        if self._wide is not None and node.output(0).data_type in FLOAT_BITS:
            node.update_output_desc(0, node.get_output_desc(0).set_data_type(data_type_of(self._wide)))
