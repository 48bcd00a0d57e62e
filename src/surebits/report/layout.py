"""Where a network's boxes and lines go. Graphviz is told their sizes, and never a user's text."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from textwrap import wrap
from typing import Any, NamedTuple

from rich.cells import cell_len

from surebits.report.dot import dot_text
from surebits.report.figures import LINKS, MOST_LINKS, Diagram, Row
from surebits.report.graphviz import laid_out
from surebits.report.text import label, shortened

FONT_SIZE, LINE_HEIGHT = 12, 14  # points, as are all lengths here
LINE_CELLS, LABEL_CELLS = 20, 56
PAGE_WIDTH, WIDEST_LEGIBLE = 940, 1200  # the second still shrinks to a page
MARGIN, PART_GAP = 4, 16
DRAWN_LOOSE_NODES = 12  # more nodes without links than this are left to a list

Point = tuple[float, float]


class Box(NamedTuple):
    """A node."""

    name: str
    lines: list[str]
    center: Point
    width: float
    height: float
    linked: bool


class Line(NamedTuple):
    """A link: a start and then three points for each cubic Bézier curve."""

    link: Row
    curve: list[Point]
    heads: list[list[Point]]
    width: float


class Drawing(NamedTuple):
    """The origin is at the top left."""

    width: float
    height: float
    boxes: list[Box]
    lines: list[Line]
    caption: str = ""  # says what was left out


def lay_out(graph: Diagram) -> Drawing:
    """The links asked for; or else all of the network if it fits a page, or its strongest links."""
    if not graph.top and LINKS < len(graph.links) <= MOST_LINKS:
        whole = _strongest(graph, MOST_LINKS)
        if whole.width <= WIDEST_LEGIBLE:
            return whole
    return _strongest(graph, graph.top or LINKS)


def _strongest(graph: Diagram, top: int) -> Drawing:
    """A layered drawing of the strongest links. Parts that are not connected lie side by side."""
    links = graph.links[:top]
    parts = _parts(links)
    loose = sorted(set(graph.nodes).difference(*parts))
    if len(links) < len(graph.links):
        which = "strongest" if "strength" in links[0] else "first"
        caption = f"The {which} {len(links):,} of {len(graph.links):,} links"
    elif len(loose) > DRAWN_LOOSE_NODES:
        caption = f"{len(loose):,} columns that have no link are not drawn"
    else:
        caption, parts = "", [*parts, *({node} for node in loose)]
    strongest = max((link.get("strength", 0) for link in links), default=0)
    drawings = []
    for part in parts:
        draw = partial(_drawing, sorted(part), [k for k in links if k["source"] in part], strongest)
        drawing = draw("TB")
        if drawing.width > WIDEST_LEGIBLE:
            drawing = min(drawing, draw("LR"), key=lambda tried: tried.width)
        drawings.append(drawing)
    return _in_rows(drawings)._replace(caption=caption)


def _parts(links: Sequence[Row]) -> list[set[str]]:
    """The connected sets of nodes, largest first."""
    parts: list[set[str]] = []
    for ends in ({link["source"], link["target"]} for link in links):
        joined = ends.union(*(part for part in parts if part & ends))
        parts = [*(part for part in parts if not part & ends), joined]
    return sorted(parts, key=lambda part: (-len(part), min(part)))


def _in_rows(drawings: Sequence[Drawing]) -> Drawing:
    """Set the drawings from left to right and top to bottom, like words on a page."""
    room = max([PAGE_WIDTH, *(drawing.width for drawing in drawings)])
    boxes, lines = [], []
    left = top = right = bottom = 0.0

    def moved(points: list[Point]) -> list[Point]:
        return [(round(x + left, 1), round(y + top, 1)) for x, y in points]

    for drawing in drawings:
        if left + drawing.width > room:
            left, top = 0.0, bottom + PART_GAP
        boxes += [box._replace(center=moved([box.center])[0]) for box in drawing.boxes]
        for line in drawing.lines:
            lines.append(line._replace(curve=moved(line.curve), heads=[*map(moved, line.heads)]))
        right, bottom = max(right, left + drawing.width), max(bottom, top + drawing.height)
        left += drawing.width + PART_GAP
    return Drawing(right, bottom, boxes, lines)


def _drawing(
    nodes: Sequence[str], links: Sequence[Row], strongest: float, direction: str
) -> Drawing:
    labels = [wrap(shortened(label(node), LABEL_CELLS), _line_length(node)) for node in nodes]
    number = {node: str(i) for i, node in enumerate(nodes)}
    numbered = {(number[link["source"]], number[link["target"]]): link for link in links}
    stand_ins = [{**link, "source": a, "target": b} for (a, b), link in numbered.items()]
    settings = [f"rankdir={direction}; nodesep=0.2; ranksep=0.5; nslimit=8;"]
    for i, lines in enumerate(labels):
        width, height = max(map(_width, lines), default=0) + 16, len(lines) * LINE_HEIGHT + 11
        settings.append(f'"{i}" [label="", width={width / 72:.3f}, height={height / 72:.3f}];')
    source = dot_text(list(number.values()), stand_ins, strongest).removesuffix("}\n")
    found = json.loads(laid_out(source + "\n".join(settings) + "}"))
    left, bottom, right, top = map(float, found["bb"].split(","))

    def place(x: float, y: float) -> Point:
        return x - left + MARGIN, top - y + MARGIN

    def shapes(edge: Mapping[str, Any], *parts: str) -> list[list[Point]]:
        steps = (step for part in parts for step in edge.get(part, ()) if "points" in step)
        return [[place(*point) for point in step["points"]] for step in steps]

    placed = {node["_gvid"]: node for node in found["objects"]}
    boxes = [
        Box(
            nodes[int(node["name"])],
            labels[int(node["name"])],
            place(*map(float, node["pos"].split(","))),
            float(node["width"]) * 72,
            float(node["height"]) * 72,
            bool(links),
        )
        for node in placed.values()
    ]
    drawn = [
        Line(
            numbered[placed[edge["tail"]]["name"], placed[edge["head"]]["name"]],
            shapes(edge, "_draw_")[0],
            shapes(edge, "_hdraw_", "_tdraw_"),
            float(edge.get("penwidth", 1.2)),
        )
        for edge in found.get("edges", ())
    ]
    return Drawing(right - left + 2 * MARGIN, top - bottom + 2 * MARGIN, boxes, drawn)


def _line_length(name: str) -> int:
    """In characters, of which those of East Asian scripts take two cells."""
    return LINE_CELLS * max(len(name), 1) // max(cell_len(name), len(name), 1)


def _width(line: str) -> float:
    """A generous guess, as the font is the reader's."""
    narrow = sum(c in "fijlrtI.,:;'|!() " for c in line)
    broad = sum(c.isupper() + 2 * (c in "mwMW@%") for c in line)
    return FONT_SIZE * (0.6 * cell_len(line) - 0.22 * narrow + 0.14 * broad)
