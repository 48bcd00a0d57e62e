"""Graphs as text for Graphviz."""

import re
from collections.abc import Collection, Mapping
from textwrap import wrap
from typing import Any

from surebits.report.text import printable

LABEL_WIDTH = 24  # characters a line
THINNEST, THICKEST = 0.7, 5.0  # points

_HEADER = """digraph network {
  graph [nodesep=0.3, ranksep=0.45];
  node [shape=box, style="rounded,filled", color="#8a99a8", fillcolor="#f1f5f9",
        fontname="Helvetica", fontsize=12, height=0.35];
  edge [color="#44546a", arrowsize=0.7];
"""


def dot_text(
    nodes: Collection[str], links: Collection[Mapping[str, Any]], strongest: float = 0
) -> str:
    """DOT for nodes and rows of a graph's table. ``strongest`` gives parts of it one scale."""
    strongest = max([strongest, *(link.get("strength", 0) for link in links)])
    lines = [f"{_identifier(node)} [label={_label(node)}]" for node in nodes]
    lines += [
        f"{_identifier(link['source'])} -> {_identifier(link['target'])}{_style(link, strongest)}"
        for link in links
    ]
    return _HEADER + "".join(f"  {line};\n" for line in lines) + "}\n"


def _style(link: Mapping[str, Any], strongest: float) -> str:
    style = []
    if link["kind"] == "confounded":
        style.append("dir=both, style=dashed")
    elif not link["decided"]:
        style.append("dir=none")
    if strongest > 0:
        # The root keeps weak links apart where one link is far stronger than the rest.
        width = THINNEST + (THICKEST - THINNEST) * (link["strength"] / strongest) ** 0.5
        style.append(f'penwidth={width:.2f}, tooltip="{link["strength"]:.3g} bits a row"')
    return f" [{', '.join(style)}]" if style else ""


def _identifier(name: str) -> str:
    """The name in quotes. Backslashes are doubled first, so that no two names merge."""
    text = printable(name.replace("\\", "\\\\"))
    return '"' + text.replace('"', '\\"') + '"'


def _label(name: str) -> str:
    """The name as Graphviz must be given it to show it: labels expand escapes and entities."""
    lines = wrap(printable(name), LABEL_WIDTH)
    escaped = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
