"""Finds the regions in which a rewritten graph differs from the old one, so that each can be run alone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from esgen._core import rewrite
from esgen.graph.graph import Endpoint, Graph, Node
from esgen.graph.op_types import READS_ONLY_SHAPES, VARIABLES
from esgen.graph.order import needed_nodes
from esgen.passes import Replacement
from esgen.testing.pairing import has_effects

_DATA_SOURCES = re.compile(r"(?!Trans).*Data|Variable(V2)?|.*(Random|Multinomial|Bernoulli|TruncatedNormal|DropOut).*")


class Origin(IntEnum):
    """What the values of a tensor follow from."""

    CONSTANTS = 0
    SETTINGS = 1  # Also from the sizes of tensors, and from the scalar inputs that the user gave.
    DATA = 2


@dataclass(eq=False)
class Side:
    """The old or the new half of a region. `inputs` has the number of each among the inputs of the region."""

    nodes: dict[Node, None] = field(default_factory=dict)
    inputs: dict[Endpoint, int] = field(default_factory=dict)
    outputs: list[Endpoint] = field(default_factory=list)

    def as_graph(self, input_count: int) -> Graph:
        """Its inputs keep their layouts, and take any type and shape."""
        graph = Graph("region")
        arguments = [graph.builder.create_input(index, name=f"_operand_{index}") for index in range(input_count)]
        for tensor, index in self.inputs.items():
            if tensor.format is not None:
                arguments[index].set_format(tensor.format)
        fed = {tensor: Endpoint(arguments[index].node, 0) for tensor, index in self.inputs.items()}
        rewrite.copy_nodes(graph, list(self.nodes), list(fed), list(fed.values()))
        copies = dict(zip(self.nodes, graph.nodes[input_count:], strict=True))
        for copy in filter(has_effects, copies.values()):
            copy.set_attr("_force_skip_prune", True)
        graph.set_outputs([fed.get(each) or Endpoint(copies[each.node], each.output) for each in self.outputs])
        return graph


@dataclass(eq=False)
class Region:
    """Two sets of nodes that must give equal outputs from equal inputs."""

    old: Side = field(default_factory=Side)
    new: Side = field(default_factory=Side)
    inputs: list[Endpoint] = field(default_factory=list)  # Tensors of the old graph.
    replacements: list[int] = field(default_factory=list)  # Those of the report that it holds.

    @property
    def nodes(self) -> set[Node]:
        return {*self.old.nodes, *self.new.nodes}


class Changes:
    """Two versions of one graph, without its subgraphs. `twins` has the old node for each new one that is the same.

    A region ends where an unchanged node or the graph's caller reads it, and where the next replacement begins.
    """

    def __init__(
        self,
        old: Graph,
        new: Graph,
        twins: dict[Node, Node],
        replaced: Sequence[Replacement],
        settings: Sequence[Node],
    ) -> None:
        self.old, self.new, self.replaced = old, new, replaced
        self.old_nodes, self._new_nodes = _needed(old), _needed(new)
        self.sources = self.old_nodes | self._new_nodes
        self._positions = {node: position for position, node in enumerate(self.old_nodes)}
        self.twins = {b: a for b, a in twins.items() if a in self.old_nodes and b in self._new_nodes}
        self.origins = _origins(self.sources, {*settings, *(b for b, a in twins.items() if a in settings)})
        numbers = {name: number for number, each in enumerate(replaced) for name in each.nodes}
        new_numbers = {name: number for number, each in enumerate(replaced) for name in each.new_nodes}
        self._numbers = {node: numbers[node.name] for node in self.old_nodes if node.name in numbers}
        self._numbers |= {node: new_numbers[node.name] for node in self._new_nodes if node.name in new_numbers}
        chains = _Sets()  # A replacement of new nodes continues the one that made them.
        for name in numbers.keys() & new_numbers.keys():
            chains.join(numbers[name], new_numbers[name])
        self._groups = {node: chains.find(number) for node, number in self._numbers.items()}

    def enlarge(self, nodes: set[Node], unbounded: Sequence[Region]) -> None:
        """Makes these old nodes count as changed, and joins the `unbounded` regions to changed nodes beside them."""
        self.twins = {b: a for b, a in self.twins.items() if a not in nodes}
        for node in (node for region in unbounded for node in region.nodes):
            self._groups.pop(node, None)

    def regions(self) -> list[Region]:
        """In the order of the replacements, and otherwise of the old graph."""
        kept = {*self.twins, *self.twins.values()}
        changed = [node for node in self.sources if node not in kept]
        pairs = list(dict.fromkeys(self._rewired()))
        cuts = self._cuts(changed, pairs)
        cut_tensors = {*cuts, *cuts.values()}

        def is_inside(tensor: Endpoint, reader: Node) -> bool:
            node = tensor.node
            if node in kept or self.origins[node] is Origin.CONSTANTS:
                return False
            return tensor not in cut_tensors or self._groups.get(node) == self._groups.get(reader)

        sets = _Sets()
        for node in changed:
            for source in filter(None, self.sources[node]):
                if source.node.type in VARIABLES:
                    sets.join(node, source.node.name)
                elif is_inside(source, node):
                    sets.join(node, source.node)
        pairs = list(dict.fromkeys([*pairs, *((a, b) for b, a in cuts.items())]))
        for pair in pairs:
            for tensor in pair:
                if is_inside(tensor, pair[0].node):
                    sets.join(pair, tensor.node)
        read = {source.node for sources in self.sources.values() for source in sources if source}
        read |= {each.node for graph in (self.old, self.new) for each in graph.outputs}
        effects = [node for node in changed if has_effects(node) and node not in read]
        for node in effects:
            sets.join(node, effects[0])

        found: dict[Hashable, Region] = defaultdict(Region)
        for pair in pairs:
            region = found[sets.find(pair)]
            region.old.outputs.append(pair[0])
            region.new.outputs.append(pair[1])
        for node in effects:
            region = found[sets.find(node)]
            (region.old if node in self.old_nodes else region.new).nodes[node] = None
        for name, region in found.items():
            self._fill(region, cuts, lambda node, name=name: sets.find(node) == name)  # type: ignore[misc]
        return sorted(found.values(), key=lambda region: region.replacements[:1] or [len(self.replaced)])

    def _rewired(self) -> Iterator[tuple[Endpoint, Endpoint]]:
        """What an unchanged node or the graph's caller read before and reads now, where the two differ."""
        readers = sorted(self.twins.items(), key=lambda twin: self._positions[twin[1]])
        slots = [pair for b, a in readers for pair in zip(self.sources[a], self.sources[b], strict=True)]
        for old, new in (*slots, *zip(self.old.outputs, self.new.outputs, strict=True)):
            if old and new and (self.twins.get(new.node), new.output) != old:
                yield old, new

    def _cuts(self, changed: list[Node], pairs: list[tuple[Endpoint, Endpoint]]) -> dict[Endpoint, Endpoint]:
        """The old tensor for each new output of a replacement, as far as that is certain."""
        group_of = self._groups.get
        cuts = {b: a for a, b in pairs if group_of(a.node) is not None and group_of(a.node) == group_of(b.node)}
        known = {*cuts, *cuts.values(), *self.twins, *self.twins.values()}
        leaving = [
            each for node in changed for each in self.sources[node] if each and group_of(each.node) != group_of(node)
        ]
        unpaired: dict[Hashable, tuple[set[Endpoint], set[Endpoint]]] = defaultdict(lambda: (set(), set()))
        for tensor in (*leaving, *(each for pair in pairs for each in pair)):
            if tensor not in known and tensor.node not in known and tensor.node in self._groups:
                unpaired[self._groups[tensor.node]][tensor.node in self._new_nodes].add(tensor)
        return cuts | {new.pop(): old.pop() for old, new in unpaired.values() if len(old) == len(new) == 1}

    def _fill(self, region: Region, cuts: dict[Endpoint, Endpoint], is_member: Callable[[Node], bool]) -> None:
        """Walks back from the outputs of both sides, to the inputs."""
        entering: tuple[dict[Endpoint, Endpoint], ...] = ({}, {})  # For each side, by the tensor of the old graph.
        sides = (region.old, region.new)

        def walk(is_new: bool, pending: list[Endpoint | None]) -> None:
            nodes = sides[is_new].nodes
            for tensor in pending:
                if tensor is None or (node := tensor.node) in nodes:
                    continue
                twin = self.twins.get(node)
                old = (Endpoint(twin, tensor.output) if twin else cuts.get(tensor)) if is_new else tensor
                if old and not (is_member(node) or self.origins[node] is Origin.CONSTANTS or node.type in VARIABLES):
                    entering[is_new][old] = tensor
                else:
                    nodes[node] = None
                    pending += self.sources[node]

        for is_new, side in enumerate(sides):
            walk(bool(is_new), [*side.outputs, *(each for node in side.nodes for each in self.sources[node])])
        numbers = {
            self._numbers[node] for side in sides for node in side.nodes if node in self._numbers and is_member(node)
        }
        region.replacements = sorted(numbers)

        # An input that only the new side reads is related to the old side's inputs: go back to where they meet.
        while any(self.origins[each.node] is Origin.DATA for each in entering[1].keys() - entering[0].keys()):
            one_sided = [each for each in entering[0].keys() ^ entering[1].keys() if any(self.sources[each.node])]
            if not one_sided:
                break
            latest = max(one_sided, key=lambda each: self._positions[each.node])
            is_new = latest in entering[1]
            node = entering[is_new].pop(latest).node
            sides[is_new].nodes[node] = None
            walk(is_new, list(self.sources[node]))

        region.inputs = list(entering[0] | entering[1])
        for side, tensors in zip(sides, entering, strict=True):
            side.inputs = {tensors[old]: index for index, old in enumerate(region.inputs) if old in tensors}


class _Sets:
    """Disjoint sets."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find(self, item: Hashable) -> Hashable:
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = parent
        return item

    def join(self, first: Hashable, second: Hashable) -> None:
        self._parents[self.find(first)] = self.find(second)


def _needed(graph: Graph) -> dict[Node, list[Endpoint | None]]:
    """The sources of each input, and of each node that runs, producers first."""
    nodes = [*graph.inputs, *needed_nodes(graph)]
    return {node: [slot.source for slot in node.inputs] for node in nodes if node.type != "NetOutput"}


def _origins(sources: dict[Node, list[Endpoint | None]], settings: set[Node]) -> dict[Node, Origin]:
    origins: dict[Node, Origin] = {}
    for node, tensors in sources.items():
        op_type = node.type
        if node in settings or op_type in READS_ONLY_SHAPES:
            origins[node] = Origin.SETTINGS
        elif _DATA_SOURCES.fullmatch(op_type) or node.subgraphs:
            origins[node] = Origin.DATA
        else:
            origins[node] = max(
                (origins.get(each.node, Origin.DATA) for each in tensors if each), default=Origin.CONSTANTS
            )
    return origins
