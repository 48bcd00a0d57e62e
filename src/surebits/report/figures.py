"""What a picture holds, as plain data. Results make these, and pages and plots draw them.

A new kind needs its class here, a macro of that name in ``templates/figures.html``, and a
function registered in ``plots.py``.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from surebits.report.colors import REAL, class_colors
from surebits.report.text import Table, label, percent, records, row_count, spelled
from surebits.schema.values import as_floats

BARS, LINKS, NAMED_COLUMNS, SHOWN_CLASSES = 25, 100, 40, 8  # the most that are drawn by default
MOST_LINKS = 600  # beyond these, Graphviz takes too long and a drawing shows nothing
TICKS = 6  # about the most along an axis
FEW_ROWS = 10  # the interval of a state with fewer may run off the picture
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


class Series(NamedTuple):
    """One class's rates, or a quantity's medians. Dates and durations are in seconds."""

    name: str
    color: str
    values: np.ndarray  # [estimate or low or high, state]
    texts: list[tuple[str, str, str]]  # the same, by state, as people read them
    overall: float  # of all the rows together


class Estimates(NamedTuple):
    """What the target does in each state of a column, with 95% intervals."""

    name: str
    measure: str  # what is along the axis
    states: list[str]
    counts: np.ndarray
    series: list[Series]
    ticks: list[tuple[float, str]]  # from one end of the axis to the other
    joined: int  # how many of the first states a curve joins; with none, each state is a line
    marks: list[tuple[float, str]]  # along the states, which stand at 0, 1, 2 and so on

    @property
    def on_curve(self) -> list[int]:
        """The states that the curve runs through. A handful of rows would only make it jump."""
        enough = min(FEW_ROWS, self.counts[: self.joined].max(initial=0) / 2)
        return np.flatnonzero(self.counts[: self.joined] >= enough).tolist()

    def place(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        return (value - self.ticks[0][0]) / (self.ticks[-1][0] - self.ticks[0][0])


class HeatMap(NamedTuple):
    """Correlations, with related columns together. The arrays are ``[column, column]``."""

    names: list[str]
    total: int  # columns in the matrix
    sizes: np.ndarray  # from 0 to 1
    signs: np.ndarray  # 0 where a pair neither rises nor falls
    sure: np.ndarray  # more than luck explains

    @property
    def levels(self) -> np.ndarray:
        """How dark each square is. What may be luck is left pale."""
        return self.sizes * self.sure

    def text(self, row: int, column: int) -> str:
        """A square's correlation. It has a sign, plus too, only where it rises or falls."""
        sign = ("", "+", "−")[self.signs[row, column] * self.sure[row, column]]
        return sign + f"{self.sizes[row, column]:.2f}".removeprefix("0")


class PairMap(NamedTuple):
    """What the target does in each cell of two columns. The arrays are ``[first, second]``."""

    names: list[str]
    states: list[list[str]]  # of each
    measure: str
    counts: np.ndarray
    levels: np.ndarray  # how dark each square is, from 0 to 1
    texts: np.ndarray  # [first, second, estimate or low or high]; empty where there is no row

    @property
    def faint(self) -> np.ndarray:
        """The squares that rest on few rows, while others do not. They get no shade."""
        return self.counts < min(FEW_ROWS, self.counts.max() / 2)


class Diagram(NamedTuple):
    """A network. Its links are rows of a graph's table, strongest first."""

    nodes: Sequence[str]
    links: Sequence[Row]
    top: int | None = None  # the links to draw; by default all, if they fit a page


def bars(
    title: str, table: Table, top: int | None, correction: str, sure: Callable[[Row], bool]
) -> Bars:
    """A bar for the ``score`` of each leading row, and one for its ``chance``."""
    found = []
    for row in records(table, top or BARS):
        whole = max(row["score"] + row.get("chance", 0), 0)
        real = min(max(row["score"], 0), whole)
        found.append(Bar(label(row.get("name", "information")), real, whole - real, sure(row), row))
    longest = max((bar.real + bar.chance for bar in found), default=0)
    best = max((bar.real for bar in found if bar.sure), default=0)
    charge = f"charged for the number of values ({correction.upper()})"
    taken_off = {"none": None, "chance": "owed to chance"}.get(correction, charge)
    limit = min(longest, LONGEST_CHANCE * best or longest)
    return Bars(title, found, limit if limit > 1e-9 else 1.0, row_count(table), taken_off)


def estimates(
    name: str,
    target: str,
    states: Sequence[str],
    in_order: int,
    edges: np.ndarray | None,
    counts: np.ndarray,
    classes: Sequence[str],
    figures: np.ndarray,
    overall: np.ndarray,
) -> Estimates:
    """From ``[estimate or low or high, state, class]``. With no classes they are medians."""
    values, middle = as_floats(figures), as_floats(overall)
    seen = np.concatenate([values[0].ravel(), values[:, counts >= FEW_ROWS].ravel(), middle])
    seen = np.append(seen, 0) if classes else seen
    seen = (seen if counts.max() >= FEW_ROWS else np.append(seen, values)).clip(-1e300, 1e300)
    ticks = _round_steps(seen.min(), seen.max())
    if classes:
        measure = f"Rate of {label(target)}" + f" = {label(classes[0])}" * (len(classes) == 1)
        words = [f"{100 * tick:g}%" for tick in ticks]
        texts = np.reshape(list(map(percent, values.ravel())), values.shape)
    else:
        measure, kind = f"Median of {label(target)}", figures.dtype.kind
        words = spelled((ticks * 1e6).astype(f"{kind}8[us]") if kind in "Mm" else ticks, 2)
        texts = np.reshape(spelled(figures.ravel()), values.shape)
    values = values.clip(ticks[0], ticks[-1])
    names = list(map(label, classes)) or [measure]
    colors = class_colors(len(names), False) if len(names) > 1 else [REAL]
    series = [
        Series(
            of, color, values[..., at], texts[..., at].T.tolist(), middle[at].clip(*ticks[[0, -1]])
        )
        for at, (of, color) in enumerate(zip(names, colors, strict=True))
    ]
    states, joined = list(map(label, states)), in_order if in_order > 2 else 0
    marks: list[tuple[float, str]] = list(enumerate(states[:joined]))
    if edges is not None and joined:
        marks = [(at + 0.5, edge) for at, edge in enumerate(spelled(edges))]
    room = 9 * TICKS // max([len(text) + 2 for _, text in marks], default=1)
    marks = marks[:: -(-len(marks) // max(room, 2)) or 1]
    axis = list(zip(ticks.tolist(), words, strict=True))
    return Estimates(label(name), measure, states, counts, series, axis, joined, marks)


def pair_map(names: Sequence[str], states: Sequence[Sequence[str]], cells: Estimates) -> PairMap:
    """From estimates whose states number the cells. Of many classes, the one that varies most."""
    series = max(cells.series, key=lambda own: cells.counts @ (own.values[0] - own.overall) ** 2)
    measure = cells.measure + f" = {series.name}" * (len(cells.series) > 1)
    shape = len(states[0]), len(states[1])
    at = np.unravel_index(list(map(int, cells.states)), shape)
    counts, levels, texts = np.zeros(shape), np.zeros(shape), np.full((*shape, 3), "", object)
    counts[at], levels[at], texts[at] = cells.counts, series.values[0], series.texts
    shown = [list(map(label, own)) for own in states]
    figure = PairMap(list(map(label, names)), shown, measure, counts, levels, texts)
    firm = levels[~figure.faint]
    levels = (0.1 + 0.75 * (levels - firm.min()) / (np.ptp(firm) or 1)) * ~figure.faint
    return figure._replace(levels=levels)


def _round_steps(low: float, high: float) -> np.ndarray:
    """Round numbers at even steps, from at most ``low`` to at least ``high``."""
    span = max(high - low, 1e-9 * abs(high)) if high > low else abs(high) or 1
    power = 10 ** np.floor(np.log10(span / (TICKS - 1)))
    step = next(power * k for k in (1, 2, 5, 10, 20) if power * k * (TICKS - 1) >= span * 0.999)
    first = np.floor(low / step + 1e-9)
    return step * np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1)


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
