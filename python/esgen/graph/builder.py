"""Building a graph call by call, under the names of CANN's `ge.es`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import final

from esgen import _core
from esgen.graph.enums import AttrValueType, DataType, Format, InputType
from esgen.graph.errors import GraphError
from esgen.graph.graph import Graph, Node
from esgen.graph.operators import Operators
from esgen.graph.scopes import building_for_cann, building_patterns
from esgen.graph.tensor import TensorLike, as_cann_constant, as_constant
from esgen.graph.tensor_desc import TensorDesc

_MAX_INPUTS = 2**22


@final
class TensorHolder(_core.Holder, Operators):
    """One output of a node in a graph that is being built. It keeps its builder alive.

    Python's operators and indexing add nodes, as in NumPy; the other operand may be a number, a list or an array.
    """

    __slots__ = ()

    _owner: GraphBuilder

    @property
    def node(self) -> Node:
        """The node that produces this tensor."""
        return Node(_core.node_of(self), self._owner._root)

    @property
    def name(self) -> str:
        """The name of its node."""
        return _core.node_of(self).name()

    def get_owner_builder(self) -> GraphBuilder:
        """The builder that operators on this tensor add to."""
        return self._owner

    def set_name(self, name: str) -> TensorHolder:
        """Renames the node."""
        self._owner._rename(self, name)
        return self

    def set_data_type(self, data_type: DataType) -> TensorHolder:
        """Declares the data type; nothing is converted."""
        return self._update(self._desc().set_data_type(data_type))

    def set_format(self, format: Format) -> TensorHolder:
        """Declares the layout, both as given and as stored."""
        return self._update(self._desc().set_format(format).set_origin_format(format))

    def set_node_format(self, format: Format) -> TensorHolder:
        """Declares the layout on every connected input and every output of its node."""
        node = self.node
        for index in (index for index, slot in enumerate(node.inputs) if slot.source is not None):
            node.update_input_desc(index, node.get_input_desc(index).set_format(format).set_origin_format(format))
        for index in range(node.get_outputs_size()):
            node.update_output_desc(index, node.get_output_desc(index).set_format(format).set_origin_format(format))
        return self

    def set_shape(self, shape: Sequence[int]) -> TensorHolder:
        """Declares the shape, with -1 for an unknown size and [-2] for an unknown rank."""
        return self._update(self._desc().set_shape(shape).set_origin_shape(shape))

    def set_origin_symbol_shape(self, shape: Sequence[str]) -> TensorHolder:
        """Declares the sizes as expressions, such as `["batch", "2"]`."""
        return self._update(self._desc().set_origin_symbol_shape(shape))

    def add(self, other: TensorHolder | TensorLike) -> TensorHolder:
        """`self + other`."""
        return self + other

    def sub(self, other: TensorHolder | TensorLike) -> TensorHolder:
        """`self - other`."""
        return self - other

    def mul(self, other: TensorHolder | TensorLike) -> TensorHolder:
        """`self * other`."""
        return self * other

    def div(self, other: TensorHolder | TensorLike) -> TensorHolder:
        """`self / other`."""
        return self / other

    def _place(self) -> tuple[_core.Node, int]:
        return _core.node_of(self), self.output

    def _get_node_snapshot(self) -> Node:
        """CANN's name for `node`. Though it is private, CANN's sample passes call it."""
        return self.node

    def _desc(self) -> TensorDesc:
        self._owner._check_open()
        return self.node.get_output_desc(self.output)

    def _update(self, desc: TensorDesc) -> TensorHolder:
        self.node.update_output_desc(self.output, desc)
        return self

    def __repr__(self) -> str:
        return f"<TensorHolder {self.name}:{self.output} {self.type_text}>"


class GraphBuilder(_core.Builder):
    """Makes the inputs and constants of one graph. Operator functions add the rest; `build_and_reset` ends it.

    With `check=False`, it infers what it can but refuses nothing for types or shapes.
    """

    def __init__(self, name: str | None = None, *, check: bool = True) -> None:
        checks = bool(check) and not building_patterns.get()
        super().__init__("graph" if name in (None, "") else name, checks, building_for_cann.get())
        self._root = self._graph()

    @classmethod
    def _editing(cls, graph: _core.Graph, root: _core.Graph) -> GraphBuilder:
        """What `Graph.builder` gives."""
        builder = cls.__new__(cls)
        _core.Builder.__init__(builder, graph)
        builder._root = root
        builder._for_cann = building_for_cann.get()
        return builder

    @property
    def name(self) -> str:
        """The graph's name."""
        return self._graph().name()

    @property
    def graph(self) -> Graph:
        """The graph as it stands so far. Raises GraphError once it is built."""
        self._check_open()
        return Graph._wrap(self._graph(), self._root)

    def create_input(
        self,
        index: int,
        *,
        name: str | None = None,
        type_str: InputType = InputType.DATA,
        data_type: DataType | None = None,
        format: Format = Format.FORMAT_ND,
        shape: Sequence[int] | None = None,
    ) -> TensorHolder:
        """Input number `index` of the graph, called `input_<index>` unless told otherwise.

        Without `shape`, that is unknown. Without `data_type`, it is float32 if it has a shape, and otherwise unknown.
        """
        return self._add_input(index, "" if name is None else name, InputType(type_str).value, data_type, format, shape)

    def create_inputs(self, num: int, start_index: int = 0) -> list[TensorHolder]:
        """Inputs `start_index` and on, as `create_input` makes them by default."""
        if not 0 <= num <= _MAX_INPUTS:
            raise ValueError(f"parameter 'num' must be from 0 to {_MAX_INPUTS}, not {num}")
        return self._add_inputs(start_index, num)

    def create_variable(self, index: int, name: str) -> TensorHolder:
        """A variable, whose value a session keeps between runs under this name."""
        return self._add_variable(index, name)

    def create_const(
        self,
        value: TensorLike,
        *,
        data_type: DataType | None = None,
        format: Format | None = None,
        shape: Sequence[int] | None = None,
    ) -> TensorHolder:
        """A constant. Unless told otherwise, its type and shape are those that `value` has as an operator's input."""
        tensor = (as_cann_constant if self._for_cann else as_constant)(value, data_type, format, shape)
        if tensor is None:
            raise TypeError(f"parameter 'value' must be a number, a list or an array, not {type(value).__name__}")
        return self._add_const(tensor._native)

    def create_const_int64(self, value: TensorLike, shape: Sequence[int] | None = None) -> TensorHolder:
        """A DT_INT64 constant."""
        return self.create_const(value, data_type=DataType.DT_INT64, shape=shape)

    def create_const_int32(self, value: TensorLike, shape: Sequence[int] | None = None) -> TensorHolder:
        """A DT_INT32 constant."""
        return self.create_const(value, data_type=DataType.DT_INT32, shape=shape)

    def create_const_uint64(self, value: TensorLike, shape: Sequence[int] | None = None) -> TensorHolder:
        """A DT_UINT64 constant."""
        return self.create_const(value, data_type=DataType.DT_UINT64, shape=shape)

    def create_const_uint32(self, value: TensorLike, shape: Sequence[int] | None = None) -> TensorHolder:
        """A DT_UINT32 constant."""
        return self.create_const(value, data_type=DataType.DT_UINT32, shape=shape)

    def create_const_float(self, value: TensorLike, shape: Sequence[int] | None = None) -> TensorHolder:
        """A DT_FLOAT constant."""
        return self.create_const(value, data_type=DataType.DT_FLOAT, shape=shape)

    def create_vector_int64(self, value: Sequence[int]) -> TensorHolder:
        """A DT_INT64 constant with one dimension."""
        return self.create_const_int64(value, [len(value)])

    def create_scalar_int64(self, value: int) -> TensorHolder:
        """A DT_INT64 constant with no dimensions."""
        return self.create_const_int64(value, ())

    def create_scalar_int32(self, value: int) -> TensorHolder:
        """A DT_INT32 constant with no dimensions."""
        return self.create_const_int32(value, ())

    def create_scalar_uint64(self, value: int) -> TensorHolder:
        """A DT_UINT64 constant with no dimensions."""
        return self.create_const_uint64(value, ())

    def create_scalar_uint32(self, value: int) -> TensorHolder:
        """A DT_UINT32 constant with no dimensions."""
        return self.create_const_uint32(value, ())

    def create_scalar_float(self, value: float) -> TensorHolder:
        """A DT_FLOAT constant with no dimensions."""
        return self.create_const_float(value, ())

    def set_graph_attr_int64(self, attr_name: str, value: int) -> None:
        """Sets an integer attribute of the graph."""
        self.graph.set_attr(attr_name, value, AttrValueType.VT_INT)

    def set_graph_attr_string(self, attr_name: str, value: str) -> None:
        """Sets a string attribute of the graph."""
        self.graph.set_attr(attr_name, value, AttrValueType.VT_STRING)

    def set_graph_attr_bool(self, attr_name: str, value: bool) -> None:
        """Sets a boolean attribute of the graph."""
        self.graph.set_attr(attr_name, value, AttrValueType.VT_BOOL)

    def set_node_attr_int64(self, tensor: TensorHolder, attr_name: str, value: int) -> None:
        """Sets an integer attribute of the tensor's node."""
        self._own_node(tensor).set_attr(attr_name, value, AttrValueType.VT_INT)

    def set_node_attr_string(self, tensor: TensorHolder, attr_name: str, value: str) -> None:
        """Sets a string attribute of the tensor's node."""
        self._own_node(tensor).set_attr(attr_name, value, AttrValueType.VT_STRING)

    def set_node_attr_bool(self, tensor: TensorHolder, attr_name: str, value: bool) -> None:
        """Sets a boolean attribute of the tensor's node."""
        self._own_node(tensor).set_attr(attr_name, value, AttrValueType.VT_BOOL)

    def set_tensor_attr_int64(self, tensor: TensorHolder, attr_name: str, value: int) -> None:
        """Sets an integer attribute of the tensor's descriptor."""
        self._own_node(tensor).set_output_attr(attr_name, tensor.output, value, AttrValueType.VT_INT)

    def set_tensor_attr_string(self, tensor: TensorHolder, attr_name: str, value: str) -> None:
        """Sets a string attribute of the tensor's descriptor."""
        self._own_node(tensor).set_output_attr(attr_name, tensor.output, value, AttrValueType.VT_STRING)

    def set_tensor_attr_bool(self, tensor: TensorHolder, attr_name: str, value: bool) -> None:
        """Sets a boolean attribute of the tensor's descriptor."""
        self._own_node(tensor).set_output_attr(attr_name, tensor.output, value, AttrValueType.VT_BOOL)

    def add_control_dependency(self, dst_tensor: TensorHolder, src_tensors: Sequence[TensorHolder]) -> None:
        """Makes the node of `dst_tensor` wait for the nodes of `src_tensors`."""
        self._add_control_edges(dst_tensor, src_tensors)

    def set_graph_output(self, tensor: TensorHolder, output_index: int) -> None:
        """Makes `tensor` the output with this index."""
        self._set_output(tensor, output_index)

    def build_and_reset(self, outputs: Sequence[TensorHolder] | None = None) -> Graph:
        """Sets `outputs` as outputs 0, 1 and so on, and returns the graph. The builder takes no more calls."""
        return Graph._wrap(self._build(() if outputs is None else outputs), self._root)

    def _own_node(self, tensor: TensorHolder) -> Node:
        node = Node(_core.node_of(tensor), self._root)
        if node.graph != self.graph:
            raise GraphError(f"parameter 'tensor' belongs to another builder than {self!r}")
        return node

    def __repr__(self) -> str:
        return f"<GraphBuilder {self.name!r}>"


_core.use_builder_classes(GraphBuilder, TensorHolder)
