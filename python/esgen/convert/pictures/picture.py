"""Draws a graph as SVG, which is how a notebook shows it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise

from esgen.convert.pictures.labels import attr_text, shortened
from esgen.graph.graph import Endpoint, Graph, Node

# Beyond these a picture is no help, and `esgen view` is.
MAX_NODES = 500
_MAX_BOXES = 20_000

_CHARACTER_WIDTH, _LINE_HEIGHT, _PADDING, _GAP, _ROW_GAP = 6.7, 14, 7, 16, 30
_SWEEPS = 5
_FILLS = {"Data": "#e3f2e1", "Const": "#f2f2f2", "Constant": "#f2f2f2", "Variable": "#fdf0d5", "NetOutput": "#e3f2e1"}


@dataclass(eq=False)
class _Box:
    """A node; or without one, the place where a long edge crosses a row."""

    node: Node | None = None
    lines: list[str] = field(default_factory=list)
    # Each neighbour, with how far to its right this box lies when the edge between them is straight.
    above: list[tuple[_Box, float]] = field(default_factory=list)
    below: list[tuple[_Box, float]] = field(default_factory=list)
    x: float = 0  # Of the middle.
    top: float = 0
    height: float = 0

    @property
    def width(self) -> float:
        return max(map(len, self.lines)) * _CHARACTER_WIDTH + 2 * _PADDING if self.node else 0


@dataclass
class _Edge:
    path: list[_Box]
    is_control: bool
    entry: float  # Where it meets the consumer's top side, from -0.5 to 0.5.


def to_svg(graph: Graph) -> str | None:
    """The graph with its subgraphs beside it, or None if it is too large to draw."""
    nodes = graph.get_all_nodes()
    if len(nodes) > MAX_NODES:
        return None
    panels, left, bottom = [], 0.0, 0.0
    for each in dict.fromkeys([graph, *(node.graph for node in nodes)]):
        laid_out = _lay_out(each)
        if laid_out is None:
            return None
        rows, edges = laid_out
        title = shortened(each.name)
        panels += [
            f'<g transform="translate({left:.0f})"><text x="{_GAP}" y="18" font-weight="bold">{escape(title)}</text>',
            *map(_edge_svg, edges),
            *(_box_svg(box, box.node) for row in rows for box in row if box.node),
            "</g>",
        ]
        boxes = [box for row in rows for box in row]
        left += max([len(title) * _CHARACTER_WIDTH + _GAP, *(box.x + box.width / 2 for box in boxes)]) + _GAP
        bottom = max([bottom, _ROW_GAP + _GAP, *(box.top + box.height + _GAP for box in boxes)])
    size = f'width="{left:.0f}" height="{bottom:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="11">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *panels, "</svg>"])


def _lay_out(graph: Graph) -> tuple[list[list[_Box]], list[_Edge]] | None:
    producers = {
        node: [*(slot.source.node for slot in node.inputs if slot.source), *node.control_inputs]
        for node in graph.sorted_nodes()
    }
    ranks = _ranks(producers)
    spans = (abs(ranks[node] - ranks[source]) for node in producers for source in producers[node])
    if sum(spans) > _MAX_BOXES:
        return None
    boxes = {node: _Box(node, list(map(shortened, _lines(node)))) for node in producers}
    rows: list[list[_Box]] = [[] for _ in range(max(ranks.values(), default=-1) + 1)]
    for node, box in boxes.items():
        rows[ranks[node]].append(box)
    edges = []
    for node, sources in producers.items():
        first_control = len(sources) - len(node.control_inputs)
        for number, source in enumerate(sources):
            path = [boxes[source]]
            for row in rows[ranks[source] + 1 : ranks[node]]:
                path.append(_Box())
                row.append(path[-1])
            path.append(boxes[node])
            entry = (number + 1) / (len(sources) + 1) - 0.5
            for upper, lower in pairwise(path):
                upper.below.append((lower, entry * lower.width))
                lower.above.append((upper, -entry * lower.width))
            edges.append(_Edge(path, number >= first_control, entry))
    _place(rows)
    return rows, edges


def _ranks(producers: dict[Node, list[Node]]) -> dict[Node, int]:
    """Each node goes below its producers, and one that has none just above its first consumer."""
    ranks: dict[Node, int] = {}
    for node in producers:
        ranks[node] = max((ranks.get(source, -1) for source in producers[node]), default=-1) + 1
    for node in sorted(producers, key=ranks.__getitem__, reverse=True):
        ranks.update({source: ranks[node] - 1 for source in producers[node] if not producers[source]})
    return ranks


def _place(rows: list[list[_Box]]) -> None:
    """Orders each row by its neighbours' places, sweeping up and down; then straightens the edges."""
    for sweep in range(_SWEEPS):
        upwards = sweep % 2 == 0
        for row in reversed(rows) if upwards else rows:
            for box in row:
                box.x = _mean(box.below if upwards else box.above, box.x)
            row.sort(key=lambda box: box.x)
            for box in row:
                box.x = 0
            _spread(row)
    for row in rows * _SWEEPS:
        for box in row:
            box.x = _mean(box.above + box.below, box.x)
        _spread(row)
    shift = _GAP - min((row[0].x - row[0].width / 2 for row in rows if row), default=0)
    top = float(_ROW_GAP)
    for row in rows:
        height = max((len(box.lines) for box in row), default=0) * _LINE_HEIGHT + _PADDING
        for box in row:
            box.x, box.top = box.x + shift, top
            box.height = len(box.lines) * _LINE_HEIGHT + _PADDING if box.node else height
        top += height + _ROW_GAP


def _mean(pulls: list[tuple[_Box, float]], default: float) -> float:
    return sum(box.x + offset for box, offset in pulls) / len(pulls) if pulls else default


def _spread(row: list[_Box]) -> None:
    """Parts the boxes that overlap, and keeps the row's mean where it was."""
    wanted = sum(box.x for box in row)
    for before, box in pairwise(row):
        box.x = max(box.x, before.x + (before.width + box.width) / 2 + _GAP)
    excess = sum(box.x for box in row) - wanted
    for box in row:
        box.x -= excess / len(row)


def _lines(node: Node) -> Iterator[str]:
    yield node.type
    if node.type != "NetOutput":
        yield node.name
    texts = [Endpoint(node, number).type_text for number in range(min(len(node.outputs), 4))]
    if set(texts) != {"unknown"}:
        yield from texts
    for subgraph in node.subgraphs[:4]:
        yield f"-> {subgraph.name}"


def _box_svg(box: _Box, node: Node) -> str:
    details = [node.name, *(f"{name} = {attr_text(value)}" for name, value in node.attrs.items())]
    tooltip = "\n".join(shortened(line, 120) for line in details)
    lines = "".join(
        f'<text x="{box.x:.0f}" y="{box.top + (number + 1) * _LINE_HEIGHT:.0f}" text-anchor="middle" '
        + ('fill="#555">' if number else 'font-weight="bold">')
        + f"{escape(line)}</text>"
        for number, line in enumerate(box.lines)
    )
    return (
        f'<g><title>{escape(tooltip)}</title><rect x="{box.x - box.width / 2:.0f}" y="{box.top:.0f}" rx="5" '
        f'width="{box.width:.0f}" height="{box.height:.0f}" fill="{_FILLS.get(node.type, "#dfeafc")}" stroke="#667"/>'
        f"{lines}</g>"
    )


def _edge_svg(edge: _Edge) -> str:
    first, *rest = edge.path
    x, y = first.x, first.top + first.height
    moves = [f"M{x:.0f},{y:.0f}"]
    for box in rest:
        to_x, middle = box.x + edge.entry * box.width, box.top - _ROW_GAP / 2
        moves.append(f"C{x:.0f},{middle:.0f} {to_x:.0f},{middle:.0f} {to_x:.0f},{box.top:.0f}")
        x = to_x
        moves.append("m-3,-5 l3,5 l3,-5" if box.node else f"v{box.height:.0f}")
    dashes = ' stroke-dasharray="4 3"' if edge.is_control else ""
    return f'<path d="{" ".join(moves)}" fill="none" stroke="#667"{dashes}/>'
