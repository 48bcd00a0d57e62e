"""What each result's pictures hold. Pages and plots draw the same figures."""

from typing import Any, NamedTuple

import numpy as np

from surebits.matrix import DependenceMatrix, Pair
from surebits.network.graph import Graph
from surebits.ranking import Breakdown
from surebits.ranking.result import SHOWN_CLASSES
from surebits.ranking.scoring import FALSE_ALARMS, INFORMATIVE, LEAK, NOISE
from surebits.report.colors import class_colors
from surebits.report.layout import WIDEST_LEGIBLE, Drawing, lay_out
from surebits.results import Result
from surebits.results.text import as_text, first_rows, label, row_count
from surebits.stats import best_first
from surebits.support.messages import find_name
from surebits.tokens import TokenRanking

BARS, LINKS, NAMED_COLUMNS, SPLIT_TOKENS = 25, 100, 40, 6  # the most that are drawn by default
MOST_LINKS = 600  # beyond these, Graphviz takes too long and a drawing shows nothing
GAMMA = 0.7  # below 1, so that weak pairs stay visible beside a pair of duplicates
LONGEST_CHANCE = 4  # times the best score; a longer bar is cut, so that the real ones can be seen


class Bar(NamedTuple):
    """``real`` and ``chance`` add up to the plain information."""

    name: str
    real: float
    chance: float
    sure: bool  # more than luck explains
    row: dict[str, Any]  # of the result's table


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

    @property
    def levels(self) -> np.ndarray:
        """How dark each square is, from 0 to 1."""
        return (self.shares / self.limit) ** GAMMA


def main_figure(result: Result, top: int | None = None) -> Bars | Split | HeatMap | Drawing:
    """The one picture that sums up a result."""
    if isinstance(result, Graph):
        return lay_out(result, top) if top else _legible(result)
    if isinstance(result, DependenceMatrix):
        return heat_map(result, top or NAMED_COLUMNS)
    return bars(result, top or BARS) if "score" in result.to_dict() else splits(result)[0]


def _legible(graph: Graph) -> Drawing:
    """All of the network if it fits a page, or else its strongest links."""
    if len(graph.links) <= MOST_LINKS:
        whole = lay_out(graph, MOST_LINKS)
        if whole.width <= WIDEST_LEGIBLE or len(graph.links) <= LINKS:
            return whole
    return lay_out(graph, LINKS)


def bars(result: Result, top: int) -> Bars:
    """A bar for each leading row, split in two if the result has a correction."""
    table = result.to_dict()
    shown, total = first_rows(table, top), row_count(table)
    tested = getattr(result, "tested", total)
    found = [
        _bar(dict(zip(shown, row, strict=True)), tested)
        for row in zip(*shown.values(), strict=True)
    ]
    longest = max((bar.real + bar.chance for bar in found), default=0)
    best = max((bar.real for bar in found if bar.sure), default=0)
    correction = getattr(result, "correction", "chance" if "chance" in table else "none")
    charge = f"charged for the number of values ({correction.upper()})"
    taken_off = {"none": None, "chance": "owed to chance"}.get(correction, charge)
    limit = min(longest, LONGEST_CHANCE * best or longest)
    return Bars(result.title, found, limit if limit > 1e-9 else 1.0, total, taken_off)


def _bar(row: dict[str, Any], tested: int) -> Bar:
    score = row["score"]
    whole = max(score + row.get("chance", 0), 0)
    real = min(max(score, 0), whole)
    lucky = row.get("p_value", 0) > FALSE_ALARMS / tested
    sure = row.get("verdict", NOISE if lucky else INFORMATIVE) in (INFORMATIVE, LEAK)
    return Bar(label(row.get("name", "information")), real, whole - real, sure, row)


def splits(result: Any) -> list[Split]:
    """How the target varies with each leading column or token."""
    if isinstance(result, TokenRanking):
        leading = bars(result, SPLIT_TOKENS).bars
        return [split_of(result, bar.row["name"]) for bar in leading if bar.sure]
    return [_split(name, result.target, counted) for name, counted in result.breakdowns().items()]


def split_of(result: Any, name: Any) -> Split:
    """How the target varies with one column or token."""
    if isinstance(result, TokenRanking):
        if name not in result:
            raise ValueError(f"The ranking has no token {name!r}.")
        return _split(name, result.target, _token_breakdown(result, name))
    if not hasattr(result, "breakdowns"):
        raise ValueError("This result has no target to break down; plot it without 'of'.")
    counted = result.breakdowns()
    name = find_name(name, counted, "leading informative column")
    return _split(name, result.target, counted[name])


def _token_breakdown(ranking: TokenRanking, token: Any) -> Breakdown:
    amounts = ranking.class_counts(token, weighted=True)
    classes = list(map(as_text, ranking.classes))
    if len(classes) > SHOWN_CLASSES:  # those that hold the token most, and the rest as one
        kept = best_first(amounts[0] / amounts.sum(), classes)[: SHOWN_CLASSES - 1]
        amounts = np.column_stack([amounts[:, kept], np.delete(amounts, kept, axis=1).sum(axis=1)])
        classes = [*(classes[i] for i in kept), f"({len(classes) - len(kept):,} others)"]
    return Breakdown(["with it", "without it"], classes, amounts)


def _split(name: Any, target: str, counted: Breakdown) -> Split:
    amounts = np.vstack([counted.amounts.sum(axis=0), counted.amounts])
    sizes = amounts.sum(axis=1)
    used = sizes > 0
    return Split(
        label(name),
        label(target),
        [label(state) for state, kept in zip(["all", *counted.states], used, strict=True) if kept],
        sizes[used] / sizes[0],
        list(map(label, counted.classes)),
        class_colors(len(counted.classes), counted.binned),
        amounts[used] / sizes[used, None],
    )


def heat_map(matrix: DependenceMatrix, top: int) -> HeatMap:
    """The columns that are most closely tied to another."""
    shares, names = matrix.to_numpy("share", ordered=True).clip(0, 1), matrix.order
    np.fill_diagonal(shares, 0)
    limit = max(shares.max(), 0.05)  # a table of noise stays pale
    kept = np.sort(best_first(shares.max(axis=0), names)[:top])
    shares = shares[np.ix_(kept, kept)]
    np.fill_diagonal(shares, np.nan)
    return HeatMap([label(names[i]) for i in kept], shares, limit, len(names))


def loose_nodes(graph: Graph) -> list[str]:
    """The columns that took part and have no link."""
    return sorted({*graph.nodes}.difference(*graph.links, graph.left_out))


def closest_pair(matrix: DependenceMatrix) -> Pair | None:
    """The best pair that luck does not explain. A better one may owe its score to many values."""
    sure = np.flatnonzero(matrix.to_dict()["p_value"] * len(matrix) <= FALSE_ALARMS)
    return matrix[int(sure[0])] if len(sure) else None
