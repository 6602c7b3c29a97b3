"""Finds the unchanged nodes that a region must take in, because it is right only together with them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from esgen.graph.enums import DataType
from esgen.graph.graph import Endpoint, Node
from esgen.testing.regions import Changes, Origin, Region

# Operators that give only some values, and those that hand their operand's values on.
_LIMITING = re.compile(
    "Abs|Cast|Ceil|ClipByValue(V2)?|Cos|Erf|Exp|Floor|(Hard)?Sigmoid|Relu6?|Round|Rsqrt|Sign|Sin|SoftmaxV2|Softplus|"
    "Sqrt|Square|Tanh"
)
_MOVING = re.compile("ExpandDims|Flatten|Identity|MaxPool(V3)?|Reshape|(Strided)?Slice|Squeeze|TransposeD?|Unsqueeze")
_DISCRETE = (DataType.DT_BOOL, DataType.DT_INT32, DataType.DT_INT64)


def limiting_producers(changes: Changes, region: Region) -> set[Node]:
    """The nodes that keep some of the drawn values from the region, as a Sigmoid does for a Relu behind it."""
    found: set[Node] = set()
    for tensor in region.inputs:
        path = [tensor.node]
        while _MOVING.fullmatch(path[-1].type) and (source := changes.sources[path[-1]][0]):
            path.append(source.node)
        if _LIMITING.fullmatch(path[-1].type) and changes.origins[tensor.node] is Origin.DATA:
            found.update(path)
    return found


def compensating_consumers(changes: Changes, regions: Sequence[Region]) -> set[Node]:
    """The nodes behind these differing regions in which the differences may cancel.

    An edit by hand has no stated boundary. It may scale the weights of one node and drop a Mul far behind it, or
    remove the first of two Reshapes.
    """
    pairs = [pair for region in regions for pair in zip(region.old.outputs, region.new.outputs, strict=True)]
    bits: dict[Endpoint, int] = defaultdict(int)  # Which of those outputs reach a tensor.
    for number, (old, _) in enumerate(pairs):
        bits[old] |= 1 << number
    reshaped = {a for a, b in pairs if a.facts[:2] != b.facts[:2] or changes.origins[a.node] is not Origin.DATA}
    inside = {node for region in regions for node in region.old.nodes}
    outputs, reached, found = set(bits), dict[Node, int](), set[Node]()
    for node, sources in changes.old_nodes.items():
        tensors = [each for each in sources if each]
        incoming = [bits.get(each, 0) | reached.get(each.node, 0) for each in tensors]
        if not any(incoming):
            continue
        reached[node] = 0
        for each in incoming:
            reached[node] |= each
        data = {each for each in tensors if changes.origins[each.node] is Origin.DATA}
        # ArgMax and comparisons hide errors, so they are no excuse.
        is_only_reader = bool(data) and data <= outputs and not _hides_errors(node, tensors[0])
        if node in inside or reached[node] not in incoming or is_only_reader or not reshaped.isdisjoint(tensors):
            found.add(node)
    for node in reversed(reached):  # With the paths that lead to them.
        if node in found:
            found.update(each.node for each in changes.sources[node] if each and each.node in reached)
    return found


def _hides_errors(node: Node, operand: Endpoint) -> bool:
    types = [Endpoint(node, index).data_type for index in range(node.get_outputs_size())]
    return all(each in _DISCRETE for each in types) and operand.data_type not in _DISCRETE
