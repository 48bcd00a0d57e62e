"""The small tables that a result keeps of its columns, and how their states are joined to show."""

from collections.abc import Collection, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells, occupied, regroup
from surebits.counting.codes import Codes, recode
from surebits.ranking.scoring import Scores
from surebits.report.figures import SHOWN_CLASSES
from surebits.schema.block import Block
from surebits.schema.coders import Bins, Categories, Coder
from surebits.schema.fields import Reading
from surebits.schema.summary import Profile
from surebits.schema.values import from_floats, kind_of, order_of, pick
from surebits.stats.information import assess, best_first
from surebits.support.lazy import Lazy
from surebits.table.crosstab import target_codes

SHOWN_STATES = 12
KEPT_CELLS = 4096  # a table of so many is kept as it is
KEPT_VALUES = 256  # the commonest categories of a larger one; the others are kept as one
MOST_TIED = 2**14  # more values of one frequency are not worth sorting, and none of them is kept
STEPS = 32  # between the quantiles that are kept of each of a quantity's bins
TAIL_LEVEL = 1e-3  # the p-value from which a tail is shown apart from the rest of its bin


class States(NamedTuple):
    """One side of a kept table."""

    coder: Coder
    ordered: bool = False
    groups: np.ndarray | None = None  # each state's plain bin, if its bins are finer
    others: int = 0  # how many values were pooled to keep the table small
    design_effect: float = 1.0  # how many related rows tell as much as an independent one


class Tables(NamedTuple):
    """Columns against one target, in the finest states that were counted."""

    columns: Mapping[str, tuple[Cells, States]]
    target: States
    quantiles: np.ndarray | None  # [state of the target, step], if it is a quantity


class Breakdown(NamedTuple):
    """How the target varies with a column. The rarest states and classes are shown as one."""

    states: list[str]
    classes: list[str]
    amounts: np.ndarray  # float64, [state, class]: rows, or their weight
    binned: bool = False  # whether the classes are ranges of a quantity, in order


def kept_tables(scores: Scores, names: Collection[str]) -> Tables:
    """Hold on to these columns' cells. Only those of very many states cost any work."""
    target = scores.target.finer or scores.target
    classes, class_places = _trimmed(target, target.coder.states)
    columns, wide = {}, None if scores.related else scores.survey.wide
    for name in (name for name in names if not (wide and name in wide.block.places)):
        field, reading = scores.survey.fields[name], scores.readings[name]
        reading = field.main if field.identifier else reading.finer or reading
        cells = scores.crosstab(reading, target)
        states, places = _trimmed(reading, len(cells.x))
        if places is not None:
            cells = regroup(cells, places, states.coder.states)
        if class_places is not None:
            cells = regroup(cells, class_places, classes.coder.states, 1)
        if scores.related:
            states = states._replace(design_effect=scores.related.effects.get(reading, 1.0))
        columns[name] = cells, states
    profile = scores.survey.target_profile if is_quantity(target) else None
    quantiles = None if profile is None else state_quantiles(target, profile)
    if not wide:
        return Tables(columns, classes, quantiles)
    y = target_codes(wide, target)
    y = y if class_places is None else recode(y, class_places, classes.coder.states)
    return Tables(Lazy(names, partial(_from_block, wide.block, y), columns), classes, quantiles)


def _from_block(block: Block, y: Codes, name: str) -> tuple[Cells, States]:
    reading = block.field(name, y).main
    return reading.cells, States(reading.coder, True, reading.groups)


def is_quantity(target: Reading) -> bool:
    """Whether a target is better told by a typical value than class by class."""
    coder = target.coder
    return isinstance(coder, Bins) or (target.ordered and coder.levels > SHOWN_CLASSES)


def _trimmed(reading: Reading, cells: int) -> tuple[States, np.ndarray | None]:
    """The states to keep, and the place of each among them if they are fewer."""
    coder = reading.coder
    if not isinstance(coder, Categories) or len(coder.values) <= KEPT_VALUES or cells <= KEPT_CELLS:
        return States(coder, reading.ordered, reading.groups), None
    rows = reading.sizes[0, : len(coder.values)]
    least = np.sort(rows)[-KEPT_VALUES]
    kept, tied = np.flatnonzero(rows > least), np.flatnonzero(rows == least)
    if len(tied) <= MOST_TIED:
        kept = np.append(kept, tied[order_of(pick(coder.values, tied))[: KEPT_VALUES - len(kept)]])
    kept.sort()
    places = np.full(coder.states, len(kept), np.int32)
    places[kept], places[coder.levels :] = np.arange(len(kept)), len(kept) + 1
    fewer = Categories(pick(coder.values, kept), coder.has_missing, pooled=True)
    return States(fewer, others=0 if coder.pooled else len(rows) - len(kept)), places


def state_quantiles(target: Reading, profile: Profile) -> np.ndarray:
    """Values at even steps through each of the target's states, from its least to its greatest."""
    line, masses = profile.line, target.masses
    steps = np.linspace(0, 1, STEPS + 1).clip(1e-6, 1 - 1e-6)  # so that rounding crosses no edge
    wanted = (masses.cumsum() - masses)[:, None] + masses[:, None] * steps
    below = line.cells.margin(0, line.cells.mass).cumsum()
    values = line.values.take(below.searchsorted(wanted.ravel()), mode="clip")
    if not profile.exact and profile.kind != "number" and profile.dtype is not None:
        values = from_floats(values, profile.dtype)
    return values.reshape(wanted.shape)


def breakdown(cells: Cells, column: States, target: States) -> Breakdown:
    """A column's cells as a small table with labels."""
    states, cells = joined(cells, column, SHOWN_STATES)
    classes, cells = joined(cells, target, SHOWN_CLASSES, axis=1)
    amounts = dense(cells)[len(cells.totals) // 2]
    return Breakdown(states.labels, classes.labels, amounts, isinstance(target.coder, Bins))


def dense(cells: Cells) -> np.ndarray:
    """float64[layer, x, y]."""
    table = np.zeros((len(cells.totals), *cells.shape))
    table[:, cells.x, cells.y] = cells.totals
    return table


def p_value_of(table: np.ndarray) -> float:
    """For a small ``[layer, x, y]``."""
    return assess(occupied(table.reshape(len(table), -1), table.shape[2]), "chance").p_value


class Shown(NamedTuple):
    """States as people see them."""

    labels: list[str]
    in_order: int = 0  # how many of the first are in order
    edges: np.ndarray | None = None  # between those, if they are bins


def joined(
    cells: Cells, states: States, most: int, *, axis: int = 0, tails: bool = False
) -> tuple[Shown, Cells]:
    """One side of a table in its plain bins or commonest categories, ``most`` at most, and gaps.

    ``tails`` splits the two outer bins wherever the other side surely differs.
    """
    coder = states.coder
    if isinstance(coder, Bins):
        plain = np.arange(coder.levels) if states.groups is None else states.groups[: coder.levels]
        bins = plain * min(most, plain[-1] + 1) // (plain[-1] + 1)
        cuts = np.diff(bins) > 0
        if tails and states.groups is not None:
            table = dense(cells)
            for end in (np.flatnonzero(bins == 0), np.flatnonzero(bins == bins[-1])):
                _cut_where_different(table, end[0], end[-1] + 1, cuts)
        wider = Bins(coder.edges[cuts], coder.has_missing)
        shown = Shown(wider.labels, wider.levels, wider.edges)
        places = np.cumsum([0, *cuts, 1])
    elif states.ordered and axis == 0:  # a few numbers, or a unit of the calendar
        return Shown(coder.labels, coder.levels), cells
    else:
        shown, places = _commonest(states, cells.margin(axis, cells.rows), most)
    return shown, regroup(cells, places, len(shown.labels), axis)


def _cut_where_different(table: np.ndarray, start: int, stop: int, cuts: np.ndarray) -> None:
    """Mark the surest cut among some states, and go on with the two parts."""
    p_values = [
        p_value_of(np.stack([table[:, a:b].sum(axis=1) for a, b in pairwise((start, at, stop))], 1))
        for at in range(start + 1, stop)
    ]
    if p_values and min(p_values) * len(p_values) <= TAIL_LEVEL:
        at = start + 1 + int(np.argmin(p_values))
        cuts[at - 1] = True
        _cut_where_different(table, start, at, cuts)
        _cut_where_different(table, at, stop, cuts)


def _commonest(states: States, rows: np.ndarray, most: int) -> tuple[Shown, np.ndarray]:
    """Numbers stay in order, and text goes by frequency. Then come the others, and the gaps."""
    coder = states.coder
    assert isinstance(coder, Categories)
    labels, named = coder.labels, len(coder.values)
    kept = best_first(rows[:named], labels)[:most]
    if kind_of(coder.values) != "text" or states.ordered:
        kept.sort()
    left = named - len(kept) + states.others
    if coder.pooled and not states.others:  # how many it pooled is not known
        rest = ["(all others)" if left else labels[named]]
    else:
        rest = [f"({left:,} other{'s' * (left > 1)})"] * (left > 0)
    shown = [labels[state] for state in kept]
    for label in [*rest, *labels[coder.levels :]]:
        while label in shown:
            label = f"({label})"
        shown.append(label)
    places = np.full(coder.states, len(kept), np.int32)
    places[kept], places[coder.levels :] = np.arange(len(kept)), len(shown) - 1
    return Shown(shown), places
