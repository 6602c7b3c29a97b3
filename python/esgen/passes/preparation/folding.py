"""Constant folding, and what GE does in the same walk: it removes branches that cannot run."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from itertools import count
from pathlib import Path

from esgen._core import byte_size, preparation
from esgen.graph.binding import results_for_owner
from esgen.graph.builder import GraphBuilder, TensorHolder
from esgen.graph.enums import DataType, Format
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import CASES, CONSTANTS, IFS, RANDOM_PREFIXES, READS_ONLY_SHAPES, WHILES
from esgen.graph.tensor import Tensor
from esgen.graph.updates import owner_slot, updates_of
from esgen.passes.preparation.editing import Edges, call, is_read, isolate, isolate_with_producers, named
from esgen.passes.preparation.options import Options
from esgen.passes.preparation.subgraphs import branch_to_call, chosen_branch

# GE 9.2 has a kernel of its own for each of these.
_FOLDED_BY_GE = """
    Add BroadcastArgs BroadcastGradientArgs Cast ConcatOffset ConcatV2 DynamicStitch Empty ExpandDims Fill FlattenV2
    FloorDiv FloorMod GatherV2 Greater Identity Maximum Mul Pack Permute PlaceholderWithDefault Range ReduceProd
    ReFormat Reshape Rsqrt Slice SliceD Squeeze SqueezeV2 SqueezeV3 StridedSlice Sub TransData Transpose TransposeD
    Unpack Unsqueeze UnsqueezeV2 UnsqueezeV3
"""
# The tables of CANN 8.1 list a kernel on the host for these, and allow folding.
_FOLDED_BY_CANN = """
    Acosh AdaptiveMaxPool2d Asin Bucketize Ceil ClipByValueV2 Cumsum Diag DiagPart Div Elu Equal Expand Gather
    GreaterEqual InvertPermutation Less LinSpace Log LogSoftmaxV2 NotEqual Pad PadD RealDiv ReduceAll ReduceMean
    ReverseSequence RightShift Round SearchSorted SelectV2 SoftmaxV2 SparseToDense Split SplitD SplitV Sqrt Square
    SquaredDifference StridedSliceD StridedSliceV2 TensorScatterUpdate Tile TopK Trace Where
"""
FOLDABLE = frozenset(_FOLDED_BY_GE.split() + _FOLDED_BY_CANN.split())
_NEVER_EMPTIED = frozenset({"LoopCond", "Stack", "StackPop", "StackPush"})
_FLOW_SUFFIXES = ("Switch", "Merge", "Enter", "NextIteration", "Exit")
_CPU_FAILURES = (ModuleNotFoundError, RuntimeError, ValueError)

_BATCH_BYTES = 2**28  # The old and the new values of a batch are in memory together.
_MOST_BYTES = 2**31


class Folder:
    """Folds a graph and its subgraphs. `left` has the nodes on constants that stay, each with the reason.

    Starting the CPU costs far more than most nodes do. So nodes are collected, and computed together when their values
    are needed to go on.
    """

    def __init__(self, options: Options) -> None:
        self.left: dict[Node, str] = {}
        self._options = options
        self._names = (f"dynamic_const_0_{number}" for number in count())
        self._passed: dict[Node, Node] = {}  # The constant that an input of a subgraph stands for.
        self._batch: dict[Node, None] = {}
        self._batch_bytes = 0
        self._changed = self._removes_branches = False

    def fold(self, graph: Graph, *, removes_branches: bool) -> None:
        """Repeats until nothing changes, since a folded value can fix a shape that was open."""
        self.left, self._passed, self._removes_branches = {}, {}, removes_branches
        self._changed = True
        while self._changed:
            self._changed = False
            self._walk(graph)

    def _walk(self, graph: Graph) -> None:
        # A removal takes only earlier nodes with it.
        for node in graph.sorted_nodes():
            if node.type not in CONSTANTS and node not in self.left:
                self._visit(node)
        self._compute_batch()

    def _visit(self, node: Node) -> None:
        sources = [slot.source for slot in node.inputs if slot.source]
        if node.subgraphs:
            self._compute_batch()
            self._visit_owner(node)
        elif node.type == "FileConstant":
            self._read_file(node)
        elif not sources or node.attrs.get("_do_not_constant_folding"):
            return
        elif self._is_empty(node):
            infos = [output.facts for output in _outputs(node)]
            self._replace(node, [Tensor(b"", data_type=info.data_type, shape=info.shape) for info in infos])
        elif node.has_attr("no_need_constant_folding"):
            return
        elif node.type in READS_ONLY_SHAPES:
            self._fold_sizes(node, sources)
        elif self._options.runs("ConstantFoldingPass") and all(self._is_constant(each.node) for each in sources):
            self._collect(node, sources)
        elif any(source.node in self._batch for source in sources):
            operands_are_fixed = all(source.node in self._batch or _is_fixed(source) for source in sources)
            if operands_are_fixed and not all(map(_is_fixed, _outputs(node))):  # The values may fix its shape.
                self._compute_batch()

    def _visit_owner(self, node: Node) -> None:
        is_choice = node.type in IFS or node.type in CASES
        if is_choice and self._removes_branches and (branch := chosen_branch(node)):
            node, self._changed = branch_to_call(node, branch), True
        sources = dict(enumerate(slot.source for slot in node.inputs))
        for subgraph in (subgraphs := node.subgraphs):
            results = dict(enumerate(output.node for output in results_for_owner(subgraph)))
            for parameter in subgraph.inputs:
                slot = owner_slot(node, parameter)
                varies = node.type in WHILES and (subgraph == subgraphs[0] or results.get(slot) != parameter)
                if not varies and (source := sources.get(slot)) and self._is_constant(source.node):
                    self._passed[parameter] = self._passed.get(source.node, source.node)
            self._walk(subgraph)

    def _read_file(self, node: Node) -> None:
        """GE reads the file into a Const of the same name. It leaves a node that has only a `file_id`."""
        name, path = node.name, node.attrs.get("location") or node.attrs.get("file_path")
        if path and not Path(str(path)).resolve().is_relative_to(Path.cwd()):
            # Otherwise someone else's graph could copy any file into the graph that is saved afterwards.
            self.left[node] = "only files under the working directory are read"
        elif path:
            try:
                [value] = _run(self._copy_of([], _outputs(node)))
            except _CPU_FAILURES as error:
                self.left[node] = str(getattr(error, "cause", error))
            else:
                constant = _put_constant(Endpoint(node, 0), value)
                isolate(node)
                named(constant, name)

    def _is_constant(self, node: Node) -> bool:
        return node.type in CONSTANTS or node in self._batch or node in self._passed

    def _is_empty(self, node: Node) -> bool:
        """Whether no output has any element."""
        outputs = _outputs(node)
        if not outputs or not all(0 in (each.shape or ()) and _is_fixed(each) for each in outputs):
            return False
        op_type = node.type
        is_kept = op_type in _NEVER_EMPTIED or op_type.endswith(_FLOW_SUFFIXES) or "Hcom" in op_type
        has_types = all(each.data_type is not None for each in outputs)
        return has_types and not is_kept and self._options.runs("ReplaceWithEmptyConstPass")

    def _fold_sizes(self, node: Node, sources: list[Endpoint]) -> None:
        shapes = [source.shape for source in sources]
        fixed = list(map(_is_fixed, sources))
        if node.type == "ShapeN" and any(fixed) and not all(fixed) and self._options.runs("SplitShapeNPass"):
            known = _split_shape_n(node, fixed)
            self._changed = True
            return self._visit(known)
        known_shapes = [shape for shape in shapes if shape is not None]
        if len(known_shapes) < len(shapes) or not self._options.runs("DimensionComputePass"):
            return None
        values: Sequence[int | Sequence[int]] = known_shapes
        if node.type == "GatherShapes":
            sizes = [known_shapes[operand][axis] for operand, axis in node.get_attr("axes")]
            values, fixed = [sizes], [-1 not in sizes]
        elif node.type == "Rank":
            values, fixed = [len(known_shapes[0])], []
        elif node.type == "Size":
            values = [math.prod(known_shapes[0])]
        if all(fixed):
            data_type = node.output().data_type or DataType(node.all_attrs.get("dtype", DataType.DT_INT32))
            self._replace(node, [Tensor(value, data_type=data_type) for value in values])
        return None

    def _collect(self, node: Node, sources: list[Endpoint]) -> None:
        if node.type not in FOLDABLE:
            if node.get_outputs_size() and not updates_of(node) and not node.type.startswith(RANDOM_PREFIXES):
                self.left[node] = "GE 9.2 and CANN 8.1 list no kernel that folds it, but another release may have one"
            return
        if self._options.saves_memory and any(map(_is_large_and_shared, sources)):
            return
        size = sum(byte_size(each.data_type or 0, each.shape or ()) for each in _outputs(node) if _is_fixed(each))
        if size > _MOST_BYTES:
            self.left[node] = "its result is larger than 2 GiB"
            return
        self._batch[node] = None
        self._batch_bytes += size
        if self._batch_bytes > _BATCH_BYTES:
            self._compute_batch()

    def _compute_batch(self) -> None:
        nodes, self._batch, self._batch_bytes = list(self._batch), {}, 0
        if nodes and self._try_to_fold(nodes):
            for node in nodes:  # One at a time, to find those that fail.
                is_ready = all(self._is_constant(slot.source.node) for slot in node.inputs if slot.source)
                if reason := is_ready and self._try_to_fold([node]):
                    self.left[node] = reason

    def _try_to_fold(self, nodes: list[Node]) -> str | None:
        """Folds all of these nodes, or returns why it folded none."""
        members = set(nodes)
        wanted = [
            output
            for node in nodes
            for output in _outputs(node)
            if any(reader not in members for reader, _ in node.get_out_data_nodes_and_port_indexes(output.output))
        ]
        try:
            values = dict(zip(wanted, _run(self._copy_of(nodes, wanted)), strict=True)) if wanted else {}
        except _CPU_FAILURES as error:
            return str(getattr(error, "cause", error))
        ends = dict.fromkeys([node for node in nodes if not is_read(node)] + [output.node for output in wanted])
        for node in (node for node in nodes if node in ends):
            self._replace(node, [values.get(output) for output in _outputs(node)], members)
        return None

    def _copy_of(self, nodes: list[Node], outputs: list[Endpoint]) -> Graph:
        """A graph of only these nodes and the constants that they read."""
        piece = GraphBuilder("constants").build_and_reset()
        copies: dict[Node, Node] = {}

        def copy_of(node: Node) -> Node:
            node = self._passed.get(node, node)
            if node not in copies:
                copies[node] = preparation.copy_node(piece._native, node._native, node.name)
            return copies[node]

        for node in nodes:
            sources = [(index, slot.source) for index, slot in enumerate(node.inputs) if slot.source]
            for index, source, output in [(index, copy_of(source.node), source.output) for index, source in sources]:
                piece.add_data_edge(source, output, copy_of(node), index)
        piece.set_outputs([Endpoint(copy_of(node), index) for node, index in outputs])
        return piece

    def _replace(self, node: Node, values: Sequence[Tensor | None], folded: Container[Node] = ()) -> None:
        """Gives the readers of each output a constant. The nodes in `folded` go as soon as nothing reads them."""
        for output, value in zip(_outputs(node), values, strict=True):
            if value is not None and node.get_out_data_nodes_and_port_indexes(output.output):
                named(_put_constant(output, value), next(self._names)).node.set_attr("_is_from_constant_folding", True)
        for removed in isolate_with_producers(node, folded or self._batch):
            self._batch.pop(removed, None)
            self.left.pop(removed, None)
        self._changed = True


def _put_constant(output: Endpoint, value: Tensor) -> TensorHolder:
    """Gives the readers of an output a new constant, which waits for that output's node."""
    graph = output.node.graph
    constant = graph.builder.create_const(value, format=output.format or Format.FORMAT_ND)
    preparation.move_after(constant.node._native, output.node._native)
    graph.replace_all_uses(output, constant)
    graph.add_control_edge(output.node, constant.node)
    return constant


def _run(graph: Graph) -> list[Tensor]:
    from esgen.cpu.device import CpuDevice  # It needs the `cpu` extra.

    device = CpuDevice({})
    device.add_graph(0, graph, {})
    return [Tensor(array) for array in device.run_graph(0, [])]


def _outputs(node: Node) -> list[Endpoint]:
    return [Endpoint(node, index) for index in range(node.get_outputs_size())]


def _is_fixed(tensor: Endpoint) -> bool:
    shape = tensor.shape
    return shape is not None and -1 not in shape


def _is_large_and_shared(tensor: Endpoint) -> bool:
    return math.prod(tensor.shape or ()) > 8 and len(tensor.node.get_out_data_nodes_and_port_indexes(tensor.output)) > 1


def _split_shape_n(node: Node, fixed: list[bool]) -> Node:
    """Makes one ShapeN for the open shapes and one for the fixed ones, and returns the second."""
    attrs = {"dtype": node.get_attr("dtype")} if node.has_attr("dtype") else {}
    edges = Edges(node)
    for wanted, suffix in ((False, "_unknown"), (True, "_known")):
        indexes = [index for index, is_fixed in enumerate(fixed) if is_fixed is wanted]
        shapes = call("ShapeN", [node.input(index) for index in indexes], len(indexes), **attrs)
        part = named(shapes[0], node.name + suffix).node
        part.set_attr("_split_shapen_origin_name", node.name)
        edges.give_to(part, {index: at for at, index in enumerate(indexes)})
    node.graph.remove_node(node)
    return part
