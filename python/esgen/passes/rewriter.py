"""For a pass that finds its own places: boundaries, replacing what they enclose, and GE's checks around that."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from esgen._core import rewrite
from esgen.graph.errors import GraphError
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.passes.context import FAILED, SUCCESS, PassContext
from esgen.passes.patterns import MatchResult

_End = TypeVar("_End")


class SubgraphInput:
    """One tensor that enters a boundary, given by the input slots that consume it inside."""

    def __init__(self, node_inputs: Iterable[tuple[Node, int]] = ()) -> None:
        self.slots = [(node, index) for node, index in node_inputs]

    def add_input(self, node: Node, out_index: int) -> int:
        """Adds input slot `out_index` of `node`. Returns 0, unless it is unconnected or reads another tensor."""
        source = _source(node, out_index)
        if source is None or (self.slots and source != _source(*self.slots[0])):
            return FAILED
        self.slots.append((node, out_index))
        return SUCCESS


class SubgraphOutput:
    """One tensor that leaves a boundary."""

    def __init__(self, node: Node | None = None, out_index: int = 0) -> None:
        self.slot = None if node is None else (node, out_index)

    def set_output(self, node: Node, out_index: int) -> int:
        """Returns 0, unless it was set before or the node has no such output."""
        if self.slot is not None or not 0 <= out_index < node.get_outputs_size():
            return FAILED
        self.slot = node, out_index
        return SUCCESS


class SubgraphBoundary:
    """Encloses the nodes between its inputs and its outputs, which are numbered as the replacement's."""

    def __init__(self) -> None:
        self._inputs: dict[int, list[tuple[Node, int]]] = {}
        self._outputs: dict[int, list[tuple[Node, int]]] = {}

    def add_input(self, index: int, input: SubgraphInput) -> int:
        """Returns 0, unless the index is taken."""
        return _add_end(self._inputs, index, input.slots[:1])

    def add_output(self, index: int, output: SubgraphOutput) -> int:
        """Returns 0, unless the index is taken."""
        return _add_end(self._outputs, index, [output.slot] if output.slot else [])


class SubgraphRewriter:
    """Replaces what a boundary encloses."""

    @staticmethod
    def replace(boundary: SubgraphBoundary, replacement: Graph, *, context: PassContext | None = None) -> int | None:
        """Without a context it returns a status, 0 for success; with one it also checks `can_fuse`, and raises."""
        try:
            inputs, outputs = _in_order(boundary._inputs, "input"), _in_order(boundary._outputs, "output")
            rewrite.replace(inputs, outputs, replacement, context.get_pass_name() if context else None)
        except GraphError as error:
            if context is not None:
                context.set_error_message(str(error))
                raise
            rewrite.warn(replacement, f"SubgraphRewriter.replace failed: {error}")
            return FAILED
        return SUCCESS if context is None else None


@dataclass(frozen=True)
class FuseCheckResult:
    """Whether nodes can become one, and if not, why."""

    ok: bool
    reason: str = ""


def can_fuse(nodes: Iterable[Node]) -> FuseCheckResult:
    """They cannot if they disagree on a stream label or the like, or if a path leaves them and returns."""
    obstacle = rewrite.fusion_obstacle(list(nodes))
    return FuseCheckResult(not obstacle, obstacle)


def report_fuse(nodes_before: Iterable[Node], nodes_after: Iterable[Node], context: PassContext) -> None:
    """Records a replacement that was made edge by edge. Call it before the old nodes are removed."""
    rewrite.report_fusion(list(nodes_before), list(nodes_after), context.get_pass_name())


def infer_shape(replacement: Graph, source: MatchResult | Node | SubgraphBoundary) -> None:
    """Gives the replacement's inputs the shapes, types and formats of those of `source`, and infers the rest."""
    if isinstance(source, MatchResult):
        rewrite.infer_for_match(replacement, source.native)
    elif isinstance(source, Node):
        rewrite.infer_for_node(replacement, source)
    elif isinstance(source, SubgraphBoundary):
        rewrite.infer_for_slots(replacement, _in_order(source._inputs, "input"))
    else:
        raise TypeError(f"source must be a MatchResult, a Node or a SubgraphBoundary, not {type(source).__name__}")


def _source(node: Node, slot: int) -> Endpoint | None:
    try:
        return node.get_in_data_nodes_and_port_indexes(slot)
    except GraphError:
        return None


def _add_end(ends: dict[int, _End], index: int, end: _End) -> int:
    return SUCCESS if ends.setdefault(index, end) is end else FAILED


def _in_order(ends: dict[int, list[tuple[Node, int]]], side: str) -> list[tuple[Node, int]]:
    for index, slots in ends.items():
        if not slots:
            raise GraphError(f"{side} {index} of the boundary names no node")
    return [ends[index][0] for index in sorted(ends)]
