"""Write the Bayesian Interchange Format, in the subset that pyAgrum, pgmpy and bnlearn read.

A name that they would refuse is replaced by a plain one. The original goes into a comment,
from which our reader restores it.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, product

import numpy as np

from surebits.network.states import label
from surebits.network.tables import Node, State

ORIGINAL = "// original:"
VERSION = 2  # of that comment; one that names none is of version 1

_KEYWORDS = {
    "default",
    "discrete",
    "network",
    "probability",
    "property",
    "table",
    "type",
    "variable",
}
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)  # bnlearn ends a node's name at a dot or a hyphen
_WORD = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_STATE = re.compile(rf"{_WORD.pattern}|-?\d+", re.ASCII)
_FALSE_ROW = re.compile(r"(table|default)(?=[\deE])")  # pgmpy takes it for a row of numbers
_SIGNS = {"<=": "_le_", "≤": "_le_", ">=": "_ge_", "≥": "_ge_", "<": "_lt_", ">": "_gt_"}


def plain_names(nodes: Mapping[str, Node]) -> dict[str, tuple[str, list[str]]]:
    """Each node's name and states as the file spells them."""
    names = _distinct(list(nodes), _NAME)
    return {
        name: (plain, _distinct(_padded(node.states), _STATE))
        for plain, (name, node) in zip(names, nodes.items(), strict=True)
    }


def bif_lines(nodes: Mapping[str, Node]) -> Iterator[str]:
    """The text of a BIF file."""
    spelled = plain_names(nodes)
    yield "network surebits {\n}\n"
    for name, (plain, states) in spelled.items():
        yield f"variable {plain} {{\n"
        yield f"  type discrete [ {len(states)} ] {{ {', '.join(states)} }};\n"
        if (plain, tuple(states)) != (name, nodes[name].states) or nodes[name].read_as:
            yield f"  {ORIGINAL} {_original(name, nodes[name])}\n"
        yield "}\n"
    for name, node in nodes.items():
        given = ", ".join(spelled[parent][0] for parent in node.parents)
        yield f"probability ( {spelled[name][0]}{' | ' if given else ''}{given} ) {{\n"
        yield from _rows(node.table, [spelled[parent][1] for parent in node.parents])
        yield "}\n"


def _original(name: str, node: Node) -> str:
    original: dict[str, object] = {"version": VERSION, "name": name, "states": node.states}
    if (edges := node.edges) is not None:
        numbers = edges.view(np.int64) if edges.dtype.kind in "Mm" else edges
        original |= {"edges": numbers.tolist(), "type": edges.dtype.name}
    if node.means is not None:
        original["means"] = node.means.tolist()
    if node.read_as:
        original["read_as"] = node.read_as
    return json.dumps(original)


def _padded(states: Sequence[State]) -> Sequence[State]:
    """pyAgrum refuses a node of one state, so a second is added that has probability 0."""
    return states if len(states) > 1 else [*states, "never"]


def _rows(table: np.ndarray, given: list[list[str]]) -> Iterator[str]:
    if table.shape[-1] == 1:
        table = table * [1, 0]
    table = np.broadcast_to(table, (*map(len, given), table.shape[-1]))
    for states, row in zip(product(*given), table.reshape(-1, table.shape[-1]), strict=True):
        start = f"({', '.join(states)})" if given else "table"
        yield f"  {start} {', '.join(map(repr, row.tolist()))};\n"


def _distinct(names: Sequence[State], legal: re.Pattern[str]) -> list[str]:
    """Legal names, which differ even to a reader that ignores case, as pgmpy does for nodes."""
    fold = str.lower if legal is _NAME else str
    stems = [_plain(name, legal) for name in names]
    chosen, taken = list(stems), set()
    numbers = count(2)
    for i in sorted(
        range(len(names)), key=lambda i: stems[i] != label(names[i])
    ):  # legal ones first
        numbered = (f"{_plain(stems[i], _WORD)}_{number}" for number in numbers)
        chosen[i] = next(name for name in chain([stems[i]], numbered) if fold(name) not in taken)
        taken.add(fold(chosen[i]))
    return chosen


def _plain(name: State, legal: re.Pattern[str]) -> str:
    text = "missing" if name is None else label(name)
    if not legal.fullmatch(text):
        text = re.sub("|".join(_SIGNS), lambda sign: _SIGNS[sign[0]], text)
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))  # accents
        text = re.sub("[^A-Za-z0-9]+" if legal is _NAME else "[^A-Za-z0-9.-]+", "_", text)
        text = text.strip("_")
    if legal is _NAME:
        text = _FALSE_ROW.sub(r"\1_", text)
    return text if legal.fullmatch(text) and text not in _KEYWORDS else f"_{text}"
