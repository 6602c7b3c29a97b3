"""What GE does to a graph before each stage of passes, as far as its source is open."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count

from esgen._core import preparation
from esgen.graph import updates
from esgen.graph.builtin import operator
from esgen.graph.enums import Format
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.scopes import for_cann
from esgen.passes.base import PassStage
from esgen.passes.preparation.editing import isolate_with_producers, named
from esgen.passes.preparation.folding import Folder
from esgen.passes.preparation.options import Options
from esgen.passes.preparation.removal import prune, remove_pass_through_nodes
from esgen.passes.preparation.subgraphs import cast_condition, for_to_while, wire_subgraphs
from esgen.passes.report import PassWarning
from gen_esb.console import collector_paused

BUILT_IN_FUSIONS_COME_FIRST = (
    "on CANN, built-in fusions run before this stage and may have replaced these nodes already; ESGen cannot run them"
)

_STAGES = list(PassStage)


def prepare(graph: Graph, stage: PassStage | str, *, options: Mapping[str, str] | None = None) -> Graph:
    """Changes the graph in place into what GE would show to a pass of this stage, and returns it.

    `options` are GE's. Raises GraphError where GE would refuse the graph. Where GE's graph may differ, as when a
    constant could not be folded, it gives a PassWarning.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"parameter 'graph' must be an esgen.Graph, not {type(graph).__name__}")
    for note in Preparation(graph, options or {}).advance(PassStage(stage)):
        warnings.warn(note, PassWarning, stacklevel=2)
    return graph


class Preparation:
    """Takes one graph through GE's stages, so that passes can run in between."""

    def __init__(self, graph: Graph, options: Mapping[str, str]) -> None:
        self._graph = graph
        self._options = Options(options)
        self._folder = Folder(self._options)
        self._stage = PassStage.BEFORE_INFER_SHAPE

    def advance(self, stage: PassStage) -> list[str]:
        """Does the steps that are still missing before this stage, and returns where GE's graph may differ."""
        crossed = _STAGES[_STAGES.index(self._stage) + 1 : _STAGES.index(stage) + 1]
        if not crossed:
            return []
        self._stage = stage
        with for_cann(False), collector_paused():
            if PassStage.AFTER_INFER_SHAPE in crossed:
                self._normalize()
                self._folder.fold(self._graph, removes_branches=self._options.runs("CondRemovePass"))
            if PassStage.COMPATIBLE_INHERITED in crossed:
                self._simplify(is_last=False)
            if PassStage.AFTER_ORIGIN_GRAPH_OPTIMIZE in crossed:
                self._folder.fold(self._graph, removes_branches=False)
                self._simplify(is_last=True)
            preparation.describe(self._graph._native, stage is not PassStage.AFTER_INFER_SHAPE)
            return list(self._notes())

    def _normalize(self) -> None:
        graph, options = self._graph, self._options
        for update in updates.overwritten_constants(graph):
            raise GraphError(f"node {update.node.name!r} ({update.node.type}): {updates.OVERWRITES_CONSTANT}")
        preparation.declare_scalars(graph._native)
        if options.input_format != "ND":
            _label_inputs(graph, Format[f"FORMAT_{options.input_format}"])
        for node in reversed(updates.owners_in(graph)):  # Inner loops first.
            if node.type == "For":
                for_to_while(node)
        wire_subgraphs(graph)
        updates.copy_variables_into_subgraphs(graph)
        names = (f"inner_identity_{number}" for number in count())
        for each in _tree(graph):
            _protect_operands(each, names)
            if options.sorts_depth_first:
                preparation.sort_depth_first(each._native)
        if options.runs("AssertPass"):
            for node in [node for node in graph.get_all_nodes() if node.type == "Assert"]:
                isolate_with_producers(node)

    def _simplify(self, *, is_last: bool) -> None:
        for node in updates.owners_in(self._graph):
            cast_condition(node)
        for each in _tree(self._graph):
            remove_pass_through_nodes(each, self._options, casts=is_last, is_subgraph=each != self._graph)
        if self._options.runs("PrunePass"):
            for each in reversed(_tree(self._graph)):
                prune(each, keeps_updates=not is_last)

    def _notes(self) -> Iterator[str]:
        left, unknown = self._folder.left, Counter[str]()
        reasons: dict[str, Counter[str]] = {}
        for node in self._graph.get_all_nodes():
            if node in left:
                reasons.setdefault(left[node], Counter())[node.type] += 1
            elif _loses_shape(node):
                unknown[node.type] += 1
        for reason, types in reasons.items():
            yield f"not folded, although all operands are constant: {_listed(types)}; {reason}"
        if unknown:
            yield f"ESGen cannot infer the results of {_listed(unknown)}, so they have the shape [-2]; GE may know more"


def _tree(graph: Graph) -> list[Graph]:
    """The graph and the subgraphs of its nodes, outermost first."""
    return [graph, *(subgraph for node in updates.owners_in(graph) for subgraph in node.subgraphs)]


def _label_inputs(graph: Graph, format: Format) -> None:
    """As atc does, at any rank. A saved file protects an image that a node reads as NHWC."""
    for node in graph.inputs:
        desc = node.get_output_desc(0)
        if desc.format == Format.FORMAT_ND and not (len(desc.shape) == 4 and _reads_channels_last(graph)):
            node.update_output_desc(0, desc.set_format(format).set_origin_format(format))


def _reads_channels_last(graph: Graph) -> bool:
    return any(node.get_outputs_size() and Endpoint(node, 0).format == Format.FORMAT_NHWC for node in graph.nodes)


def _protect_operands(graph: Graph, names: Iterator[str]) -> None:
    """An in-place operator gets a copy of a plain tensor to overwrite. The later readers move to that copy."""
    for update, readers in updates.later_readers(graph).items():
        update.node.set_attr("reference", True)
        source, output = update.target
        is_own_copy = source.type == "TensorMove" and len(source.get_out_data_nodes_and_port_indexes(output)) == 1
        if not is_own_copy and not source.has_attr("_inner_identity"):
            copy = named(operator("Identity")(source.output(output)), next(names))
            for name in ("_inner_identity", "_cannot_be_deleted", "no_need_constant_folding"):
                copy.node.set_attr(name, True)
            for reader, slot in [(update.node, update.slot), *readers]:
                reader.set_input(slot, copy)


def _loses_shape(node: Node) -> bool:
    """Whether the rank of a result is unknown although that of each operand is known."""
    if not node.get_outputs_size() or Endpoint(node, 0).shape is not None:
        return False
    sources = [slot.source for slot in node.inputs if slot.source]
    return bool(sources) and all(source.shape is not None for source in sources)


def _listed(types: Counter[str]) -> str:
    return ", ".join(name if number == 1 else f"{name} x{number}" for name, number in types.most_common())
