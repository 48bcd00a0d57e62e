"""What a picture holds, as plain data. Results make these, and pages and plots draw them.

A new kind needs its class here, a macro of that name in ``templates/figures.html``, and a
function registered in ``plots.py``.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from surebits.report.colors import class_colors
from surebits.report.text import Table, first_rows, label, row_count

BARS, LINKS, NAMED_COLUMNS, SHOWN_CLASSES = 25, 100, 40, 8  # the most that are drawn by default
MOST_LINKS = 600  # beyond these, Graphviz takes too long and a drawing shows nothing
GAMMA = 0.7  # below 1, so that weak pairs stay visible beside a pair of duplicates
LONGEST_CHANCE = 4  # times the best score; a longer bar is cut, so that the real ones can be seen

Figure = tuple[Any, ...]  # one of the kinds below
Row = Mapping[str, Any]  # of a result's table


class Bar(NamedTuple):
    """``real`` and ``chance`` add up to the plain information."""

    name: str
    real: float
    chance: float
    sure: bool  # more than luck explains
    row: Row


class Bars(NamedTuple):
    """The leading rows of a result."""

    title: str
    bars: list[Bar]
    limit: float  # where the axis ends
    total: int  # rows in the result
    taken_off: str | None  # what the second part of a bar is; None if there is none

    @property
    def shows_luck(self) -> bool:
        """Whether a bar that may be luck is long enough to be seen."""
        return any(not bar.sure and bar.real > self.limit / 500 for bar in self.bars)


class Split(NamedTuple):
    """How the target varies across a column's values. The first row is all of them together."""

    name: str
    target: str
    states: list[str]
    sizes: np.ndarray  # each state's share of the rows
    classes: list[str]
    colors: list[str]
    shares: np.ndarray  # [state, class], adding up to 1 for each state


class HeatMap(NamedTuple):
    """Related columns lie together. The diagonal is NaN."""

    names: list[str]
    shares: np.ndarray
    limit: float  # the darkest share
    total: int  # columns in the matrix

    def levels(self, shares: np.ndarray) -> np.ndarray:
        """How dark squares with these shares are, from 0 to 1."""
        return (shares / self.limit) ** GAMMA


class Diagram(NamedTuple):
    """A network. Its links are rows of a graph's table, strongest first."""

    nodes: Sequence[str]
    links: Sequence[Row]
    top: int | None = None  # the links to draw; by default all, if they fit a page


def bars(
    title: str, table: Table, top: int | None, correction: str, sure: Callable[[Row], bool]
) -> Bars:
    """A bar for the ``score`` of each leading row, and one for its ``chance``."""
    shown, found = first_rows(table, top or BARS), []
    for values in zip(*shown.values(), strict=True):
        row = dict(zip(shown, values, strict=True))
        whole = max(row["score"] + row.get("chance", 0), 0)
        real = min(max(row["score"], 0), whole)
        found.append(Bar(label(row.get("name", "information")), real, whole - real, sure(row), row))
    longest = max((bar.real + bar.chance for bar in found), default=0)
    best = max((bar.real for bar in found if bar.sure), default=0)
    charge = f"charged for the number of values ({correction.upper()})"
    taken_off = {"none": None, "chance": "owed to chance"}.get(correction, charge)
    limit = min(longest, LONGEST_CHANCE * best or longest)
    return Bars(title, found, limit if limit > 1e-9 else 1.0, row_count(table), taken_off)


def split(
    name: Any,
    target: str,
    states: Sequence[str],
    classes: Sequence[str],
    amounts: np.ndarray,
    binned: bool = False,
) -> Split:
    """From the amounts by ``[state, class]``. ``binned`` classes are ranges, in order."""
    amounts = np.vstack([amounts.sum(axis=0), amounts])
    sizes = amounts.sum(axis=1)
    used = sizes > 0
    return Split(
        label(name),
        label(target),
        [label(state) for state, kept in zip(["all", *states], used, strict=True) if kept],
        sizes[used] / sizes[0],
        list(map(label, classes)),
        class_colors(len(classes), binned),
        amounts[used] / sizes[used, None],
    )
