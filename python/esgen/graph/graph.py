"""A built or loaded graph, and its nodes."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from esgen import _core
from esgen.graph.attributes import HasAttrs, type_number
from esgen.graph.enums import AttrValueType, DumpFormat, PortKind
from esgen.graph.errors import GraphError
from esgen.graph.onnx_files import is_onnx_file, starts_as_onnx
from esgen.graph.tensor_desc import TensorDesc
from esgen.graph.tensor_info import Inferred

if TYPE_CHECKING:
    from pathlib import Path

    from esgen.checking import Problem
    from esgen.graph.builder import GraphBuilder, TensorHolder
    from esgen.prototypes import Prototype

_PORT_KINDS = {int(kind): kind for kind in PortKind}
_T = TypeVar("_T")


class Port(NamedTuple):
    """An input, an output or a subgraph of a prototype."""

    name: str
    kind: PortKind


class _NodeAndOutput(NamedTuple):
    node: Node
    output: int


class Endpoint(_NodeAndOutput, Inferred):
    """One output of a node."""

    __slots__ = ()

    def _place(self) -> tuple[_core.Node, int]:
        return self.node._native, self.output

    @property
    def tensor(self) -> TensorHolder:
        """This output, as an argument for operators."""
        return self.node.output(self.output)


class InputSlot(NamedTuple):
    """A dynamic port `x` has the slots `x0`, `x1` and so on. `source` is None where nothing is connected."""

    name: str
    port: str | None
    source: Endpoint | None


class OutputSlot(NamedTuple):
    """A dynamic port `y` has the slots `y0`, `y1` and so on."""

    name: str
    port: str | None


class Node(HasAttrs):
    """A live view of one node. Two views of the same node are equal."""

    __slots__ = ("_native", "_root")

    _native: _core.Node

    def __init__(self, native: _core.Node, root: _core.Graph) -> None:
        self._native = native
        self._root = root  # It holds the subgraphs of every depth.

    @property
    def name(self) -> str:
        """Unique within its graph."""
        return self._native.name()

    @property
    def type(self) -> str:
        """The operator's name."""
        return self._native.type()

    @property
    def prototype(self) -> Prototype | None:
        """The operator that was called; for a loaded node, the known one that is most like what the node records."""
        function = _core.function_of(self._native)
        return function and function.prototype

    @property
    def all_attrs(self) -> dict[str, Any]:
        """`attrs`, with the defaults of the attributes that the node does not store."""
        return self._native.defaults().values() | self.attrs

    @property
    def graph(self) -> Graph:
        """The graph or subgraph that it is directly in."""
        return Graph._wrap(self._native.graph(), self._root)

    @property
    def inputs(self) -> list[InputSlot]:
        """Every input slot, connected or not."""
        slots = zip(self._native.slots(True), self._native.sources(), strict=True)
        return [InputSlot(name, port, source and _endpoint(source, self._root)) for (name, port), source in slots]

    @property
    def outputs(self) -> list[OutputSlot]:
        """Every output slot."""
        return list(map(OutputSlot._make, self._native.slots(False)))

    @property
    def control_inputs(self) -> list[Node]:
        """The nodes that it waits for."""
        return [Node(native, self._root) for native in self._native.control_inputs()]

    @property
    def subgraphs(self) -> list[Graph]:
        """In the prototype's order."""
        names = self._native.subgraph_names()
        return [_found(self.graph.get_subgraph(name), self, f"subgraph {name!r}") for name in names]

    @property
    def ir_inputs(self) -> list[Port]:
        """The input ports that the node records of its prototype."""
        return [Port(name, _PORT_KINDS[kind]) for name, kind in self._native.ports(True)]

    @property
    def ir_outputs(self) -> list[Port]:
        """The output ports that the node records of its prototype."""
        return [Port(name, _PORT_KINDS[kind]) for name, kind in self._native.ports(False)]

    @property
    def ir_attr_names(self) -> list[str]:
        """The prototype's attributes in order, also those left at their default."""
        return self._native.attr_names()

    def output(self, index: int = 0) -> TensorHolder:
        """An output, as an argument for operators: calling them adds to this node's graph."""
        return _core.holder_of(self._native, index)

    def input(self, index: int) -> TensorHolder | None:
        """The tensor that an input slot takes, or None where nothing is connected."""
        source = self._native.source(index)
        return None if source is None else _core.holder_of(*source)

    def set_input(self, index: int, tensor: TensorHolder | Endpoint | None) -> None:
        """Reconnects an input slot. None disconnects an optional one."""
        _core.reconnect(self._native, index, None if tensor is None else _holder(tensor))

    def set_attr(self, key: str, value: object, value_type: AttrValueType | None = None) -> None:
        """An attribute of the prototype keeps its type, and a constant's descriptor follows its value."""
        declared = self._native.declared_type(key) if value_type is None else 0
        self._native.set_attr(key, declared or type_number(key, value, value_type), value)

    def get_inputs_size(self) -> int:
        """The number of input slots, connected or not."""
        return self._native.slot_count(True)

    def get_outputs_size(self) -> int:
        """The number of output slots."""
        return self._native.slot_count(False)

    def get_in_data_nodes_and_port_indexes(self, in_index: int) -> Endpoint:
        """The producer of an input. Raises GraphError where there is none."""
        return _endpoint(_found(self._native.source(in_index), self, f"producer for input {in_index}"), self._root)

    def get_out_data_nodes_and_port_indexes(self, out_index: int) -> list[tuple[Node, int]]:
        """Each consumer, with the input slot that it uses."""
        return [(Node(native, self._root), slot) for native, slot in self._native.uses(out_index)]

    def get_in_control_nodes(self) -> list[Node]:
        """The nodes that it waits for."""
        return self.control_inputs

    def get_out_control_nodes(self) -> list[Node]:
        """The nodes that wait for it."""
        return [Node(native, self._root) for native, _ in self._native.uses(-1)]

    def get_input_desc(self, index: int) -> TensorDesc:
        """A copy of an input's descriptor."""
        return TensorDesc._wrap(self._native.desc(True, index))

    def get_output_desc(self, index: int) -> TensorDesc:
        """A copy of an output's descriptor."""
        return TensorDesc._wrap(self._native.desc(False, index))

    def update_input_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        """Replaces an input's descriptor. The producer's stays as it is."""
        self._native.set_desc(True, index, _native(tensor_desc, TensorDesc, "tensor_desc"))

    def update_output_desc(self, index: int, tensor_desc: TensorDesc) -> None:
        """Replaces an output's descriptor. Those of the consumers stay as they are."""
        self._native.set_desc(False, index, _native(tensor_desc, TensorDesc, "tensor_desc"))

    def get_input_attr(self, attr_name: str, input_index: int) -> Any:
        """An attribute of an input's descriptor."""
        return self.get_input_desc(input_index).get_attr(attr_name)

    def get_output_attr(self, attr_name: str, output_index: int) -> Any:
        """An attribute of an output's descriptor."""
        return self.get_output_desc(output_index).get_attr(attr_name)

    def set_input_attr(
        self, attr_name: str, input_index: int, value: object, value_type: AttrValueType | None = None
    ) -> None:
        """Sets an attribute of an input's descriptor."""
        self._native.set_desc_attr(True, input_index, attr_name, type_number(attr_name, value, value_type), value)

    def set_output_attr(
        self, attr_name: str, output_index: int, value: object, value_type: AttrValueType | None = None
    ) -> None:
        """Sets an attribute of an output's descriptor."""
        self._native.set_desc_attr(False, output_index, attr_name, type_number(attr_name, value, value_type), value)

    def __eq__(self, other: object) -> bool:
        return self._native is other._native if isinstance(other, Node) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._native)

    def __repr__(self) -> str:
        return f"<Node {self.name!r}: {self.type}>"


class Graph(HasAttrs):
    """A GE graph. `GraphBuilder.build_and_reset`, `Graph.load` and `Graph.from_bytes` make one."""

    __slots__ = ("__weakref__", "_native", "_root")

    _native: _core.Graph

    def __init__(self, name: str = "graph") -> None:
        self._native = self._root = _core.Graph(name)

    @classmethod
    def _wrap(cls, native: _core.Graph, root: _core.Graph | None = None) -> Graph:
        graph = cls.__new__(cls)
        graph._native, graph._root = native, root or native
        return graph

    @classmethod
    def load(cls, file_path: str | os.PathLike[str]) -> Graph:
        """Reads an ONNX model, an .air file, a ge_proto dump, or the graph inside an .om."""
        if is_onnx_file(file_path):
            return _from_onnx(file_path)
        return cls._wrap(_core.Graph.load(os.fsencode(file_path)))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Graph:
        """Reads the content of a file that `load` would read."""
        content = data if isinstance(data, bytes) else memoryview(data).tobytes()
        return _from_onnx(content) if starts_as_onnx(content) else cls._wrap(_core.Graph.decode(content))

    def load_from_air(self, file_path: str | os.PathLike[str]) -> None:
        """Makes this object the graph in the file."""
        self._native = self._root = self.load(file_path)._native

    def save_to_air(self, file_path: str | os.PathLike[str]) -> None:
        """Replaces the file only once the new one is whole. Above 2 GiB, constants go to files beside it."""
        self._native.save(os.fsencode(file_path))

    def to_bytes(self) -> bytes:
        """What `save_to_air` would write, for a graph of at most 2 GiB."""
        return self._native.encode()

    def dump_to_stream(self, format: DumpFormat = DumpFormat.kReadable) -> str:
        """The graph as text."""
        blocks: list[bytes] = []
        self.write_dump(format, blocks.append)
        return b"".join(blocks).decode()

    def write_dump(self, format: DumpFormat, write: Callable[[bytes], object]) -> None:
        """Hands the dump to `write` in blocks, which takes little memory. The graph must not change meanwhile."""
        self._native.dump(_dump_number(format), write)

    def dump_to_file(self, format: DumpFormat = DumpFormat.kReadable, suffix: str = "") -> Path:
        """Writes the dump under the name that GE would give it, and returns that path."""
        from pathlib import Path

        return Path(os.fsdecode(self._native.dump_to_file(_dump_number(format), suffix)))

    def check(
        self,
        soc: str | None = None,
        *,
        opp_path: str | os.PathLike[str] | None = None,
        protos: Sequence[str | os.PathLike[str]] = (),
    ) -> list[Problem]:
        """Every error and warning, in the order of the nodes. `soc`, such as "910B3", adds what lacks a kernel there.

        `opp_path` is CANN's opp folder, by default the installed one. `protos` names the sources of custom operators.
        """
        from esgen.checking import check_graph

        return check_graph(self, soc, opp_path=opp_path, protos=protos)

    def compile(
        self, output: str | os.PathLike[str], *, soc_version: str, options: Mapping[str, str] | None = None
    ) -> Path:
        """Compiles the graph to an offline model with CANN, and returns the path of the .om file."""
        from esgen.npu import compile_graph

        return compile_graph(self, output, soc_version=soc_version, options=options)

    @property
    def name(self) -> str:
        """Unique among a graph and its subgraphs."""
        return self._native.name()

    @property
    def nodes(self) -> list[Node]:
        """This graph's own nodes in stored order, which in a loaded graph need not put producers first."""
        return self._wrap_nodes(self._native.nodes())

    @property
    def inputs(self) -> list[Node]:
        """The input nodes, by their `index`."""
        return self._wrap_nodes(self._native.inputs())

    @property
    def outputs(self) -> list[Endpoint]:
        """What the graph returns, in order."""
        sources = enumerate(self._native.outputs())
        return [_endpoint(_found(source, self, f"producer for output {i}"), self._root) for i, source in sources]

    @property
    def builder(self) -> GraphBuilder:
        """A builder that adds constants, inputs and variables to this graph."""
        return _core.editor_of(self._native)

    def sorted_nodes(self, *, control_edges: bool = True) -> list[Node]:
        """`nodes`, each after those that it reads or waits for. An edge that closes a cycle in a file is ignored."""
        return self._wrap_nodes(self._native.sorted_nodes(bool(control_edges)))

    def infer(self, input_shapes: Mapping[str, Sequence[int]] | Sequence[Sequence[int] | None] | None = None) -> Graph:
        """Writes the inferred types, shapes and formats into the descriptors of all nodes, and returns this graph.

        `input_shapes`, by name or in index order, are declared first. A wrong node raises, and nothing changes.
        """
        shapes = self._by_input({} if input_shapes is None else input_shapes)
        _core.write_descs(self._native, [node._native for node in shapes], list(shapes.values()))
        return self

    def _by_input(self, values: Mapping[str, _T] | Sequence[_T | None]) -> dict[Node, _T]:
        inputs = {node.name: node for node in self.inputs}
        if not isinstance(values, Mapping):
            if len(values) != len(inputs):
                raise GraphError(f"{self!r} has the inputs {list(inputs)}, but the list has {len(values)}")
            return {node: value for node, value in zip(inputs.values(), values, strict=True) if value is not None}
        for name in values.keys() - inputs.keys():
            raise GraphError(f"{self!r} has the inputs {list(inputs)}, but no {name!r}")
        return {inputs[name]: value for name, value in values.items()}

    def copy(self, name: str | None = None) -> Graph:
        """An independent graph, with copies of the subgraphs. Constants share their bytes, which never change."""
        return Graph._wrap(_core.clone(self._native, self.name if name is None else name))

    def replace_all_uses(self, old: TensorHolder | Endpoint, new: TensorHolder | Endpoint) -> None:
        """Gives `new` to everything that reads `old`, the graph's outputs included."""
        _core.replace_all_uses(self._native, _holder(old), _holder(new))

    def insert_after(self, old: TensorHolder | Endpoint, new: TensorHolder | Endpoint) -> None:
        """As `replace_all_uses`, for a `new` that is computed from `old`: the nodes between the two keep `old`."""
        _core.insert_after(self._native, _holder(old), _holder(new))

    def replace_node(
        self, node: Node, results: TensorHolder | Endpoint | Sequence[TensorHolder | Endpoint | None]
    ) -> None:
        """Removes `node`. Its consumers get `results`: a tensor for each output, or None for one that is unused."""
        each = [results] if isinstance(results, (_core.Holder, Endpoint)) else results
        holders = [None if result is None else _holder(result) for result in each]
        _core.replace_node(self._native, _native(node, Node, "node"), holders)

    def set_outputs(self, outputs: Sequence[TensorHolder | Endpoint]) -> None:
        """Makes these the graph's outputs 0, 1 and so on."""
        _core.set_outputs(self._native, [_holder(output) for output in outputs])

    def splice(self, piece: Graph, inputs: Sequence[TensorHolder | Endpoint]) -> list[TensorHolder]:
        """Copies the nodes of `piece` in, with `inputs` for its inputs, and returns what stands for its outputs."""
        return _core.splice(self._native, _native(piece, Graph, "piece"), [_holder(each) for each in inputs])

    def remove_dead_nodes(self) -> int:
        """Removes the nodes that no output needs, as GE does. Inputs stay. Returns how many."""
        return _core.remove_dead_nodes(self._native)

    def get_direct_nodes(self) -> list[Node]:
        """The same as `nodes`."""
        return self.nodes

    def get_all_nodes(self) -> list[Node]:
        """With the nodes of each subgraph after the node that owns it."""
        return self._wrap_nodes(self._native.all_nodes())

    def find_node_by_name(self, name: str) -> Node:
        """One of this graph's own nodes. Raises GraphError if there is none."""
        return Node(_found(self._native.find(name), self, f"node {name!r}"), self._root)

    def remove_node(self, node: Node) -> None:
        """Removes its edges and subgraphs too."""
        self._native.remove(_native(node, Node, "node"))

    def add_data_edge(self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int) -> None:
        """Connects an input that is not connected. An edge that would make a cycle is refused."""
        source, target = _native(src_node, Node, "src_node"), _native(dst_node, Node, "dst_node")
        self._native.connect(source, src_port_index, target, dst_port_index)

    def add_control_edge(self, src_node: Node, dst_node: Node) -> None:
        """Makes `dst_node` wait for `src_node`. An edge that would make a cycle is refused."""
        self._native.add_control_edge(_native(src_node, Node, "src_node"), _native(dst_node, Node, "dst_node"))

    def remove_edge(self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int) -> None:
        """Both indexes are -1 for a control edge."""
        source, target = _native(src_node, Node, "src_node"), _native(dst_node, Node, "dst_node")
        self._native.disconnect(source, src_port_index, target, dst_port_index)

    def get_all_subgraphs(self) -> list[Graph]:
        """Of every depth. Only the outermost graph holds any."""
        return [Graph._wrap(native, self._root) for native in self._native.subgraphs()]

    def get_subgraph(self, name: str) -> Graph | None:
        """The subgraph of this name, at any depth of the outermost graph, or None."""
        native = self._native.find_subgraph(name)
        return None if native is None else Graph._wrap(native, self._root)

    def add_subgraph(self, subgraph: Graph) -> None:
        """Adds a subgraph that belongs to no node."""
        self._native.add_subgraph(_native(subgraph, Graph, "subgraph"))

    def remove_subgraph(self, name: str) -> None:
        """Removes a subgraph that no node uses."""
        self._native.remove_subgraph(name)

    def _wrap_nodes(self, natives: list[_core.Node]) -> list[Node]:
        return [Node(native, self._root) for native in natives]

    def __eq__(self, other: object) -> bool:
        """Whether both are views of one graph."""
        return self._native is other._native if isinstance(other, Graph) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._native)

    def __reduce__(self) -> tuple[object, ...]:
        return Graph.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<Graph {self.name!r}>"

    def __str__(self) -> str:
        return self.dump_to_stream()

    def _repr_svg_(self) -> str | None:
        from esgen.convert.pictures.picture import to_svg

        return to_svg(self)


def _from_onnx(model: str | os.PathLike[str] | bytes) -> Graph:
    from esgen.convert.from_onnx.model import from_onnx

    return from_onnx(model)


def _endpoint(source: tuple[_core.Node, int], root: _core.Graph) -> Endpoint:
    return Endpoint(Node(source[0], root), source[1])


def _holder(tensor: object) -> _core.Holder:
    if isinstance(tensor, Endpoint):
        return tensor.tensor
    if not isinstance(tensor, _core.Holder):
        raise TypeError(f"a tensor must be a TensorHolder or an Endpoint, not {type(tensor).__name__}")
    return tensor


def _dump_number(format: DumpFormat) -> int:
    if not isinstance(format, DumpFormat):
        raise TypeError(f"parameter 'format' must be a DumpFormat, not {type(format).__name__}")
    return format.value


def _found(value: _T | None, owner: object, what: str) -> _T:
    if value is None:
        raise GraphError(f"{owner!r} has no {what}")
    return value


def _native(value: object, expected: type[HasAttrs], parameter: str) -> Any:
    if not isinstance(value, expected):
        raise TypeError(f"parameter {parameter!r} must be an esgen.{expected.__name__}, not {type(value).__name__}")
    return value._native
