"""Notice rows that repeat far more often than their values explain, as after oversampling."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from math import isqrt, log
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.information import P_VALUE
from surebits.counting.cells import count_cells
from surebits.counting.codes import sort_order
from surebits.io.columns import Column, take_rows
from surebits.schema.encoding import encode
from surebits.schema.fields import Field
from surebits.stats.additions import Additions
from surebits.stats.related import discounted, judge_cells
from surebits.stats.runs import Claims, holds_up
from surebits.table.crosstab import Crosstab
from surebits.table.design import numbered
from surebits.table.rows import CountedRows
from surebits.table.scan import Survey
from surebits.table.table import code_rows, schema_of

FAR_MORE = 20  # times the copies that a row would have if its columns were independent
LEAST_EXCESS = 0.1  # copies of a row, on average: as when one row in twenty comes twice
FEWEST_REPEATED, FEWEST_DISTINCT = 5, 64  # different rows; a table with fewer lists categories
GLANCED_PAIRS = 12  # of copies that a glance at the head would find, at the least excess
SHORT_COLUMN = 2**10  # rows that are sooner coded than picked from

_MIX = np.uint64(0x9E3779B97F4A7C15)


class Copies(NamedTuple):
    """The rows of a table's head."""

    sizes: np.ndarray  # int[row]: how often each occurs there
    spread: float  # what its copies there must be multiplied by, for the whole table

    @property
    def share(self) -> float:
        """The share of these rows that repeat an earlier one."""
        return float(1 - (1 / self.sizes).mean())


def find_copies(survey: Survey, target: Field | None = None) -> Copies | None:
    """A repeat is unexplained if the row's values make it unlikely, and no row differs from it in
    just one column. Rows that repeat because their columns are few or alike have such neighbours.
    """
    values = dict(survey.wide.block.distinct) if survey.wide else {}
    if max(values.values(), default=0) > survey.rows - FEWEST_REPEATED:
        return None
    others = [*(survey.fields[name] for name in survey.fields if name not in values), target]
    values |= {field.name: field.distinct for field in others if field and not field.identifier}
    possible = sum(log(count + 1) for count in values.values())
    if survey.dataset.roles.counts or len(values) < 2 or possible < log(FAR_MORE * survey.rows):
        return None
    names = sorted(values, key=lambda name: (-values[name], name))
    batches = list(survey.dataset.head(names))
    if not _glance(batches, {name: values[name] for name in names}, survey.rows):
        return None
    states = [numbered([rows.column(name) for rows in batches])[0] for name in names]
    keys = sum(_hashed(own, at) for at, own in enumerate(states))
    distinct, first, which, sizes = np.unique_all(keys)
    repeated, rows = sizes > 1, len(which)
    chance = np.full(np.count_nonzero(repeated), rows - 1.0)
    isolated = np.ones(len(chance), bool)
    for at, own in enumerate(states):
        chance *= (np.bincount(own)[own[first[repeated]]] - 1) / (rows - 1)
        others = distinct - _hashed(own[first], at)
        isolated &= ~np.isin(others[repeated], _repeated(others))
    unexplained = sizes[repeated][isolated & (sizes[repeated] - 1 > FAR_MORE * chance)]
    if len(sizes) < FEWEST_DISTINCT or len(unexplained) < max(FEWEST_REPEATED, len(chance) / 2):
        return None
    distances = np.arange(rows) - first[which]
    shuffled = np.median(distances[distances > 0]) > rows / 20
    spread = survey.rows / rows if shuffled else 1.0
    excess = unexplained @ (unexplained - 1) / rows * spread
    return Copies(sizes[which], spread) if excess >= LEAST_EXCESS else None


def _glance(batches: Sequence[CountedRows], values: Mapping[str, int], total: float) -> bool:
    """Whether some rows, drawn from the head, still match after all columns. Most tables stop
    matching after the first few.
    """
    ends = [0, *accumulate(len(rows.column(next(iter(values)))) for rows in batches)]
    drawn = _drawn(ends[-1], isqrt(int(2 * GLANCED_PAIRS * total / LEAST_EXCESS)))
    keys, possible = np.zeros(len(drawn), np.uint64), 1
    for number, (name, distinct) in enumerate(values.items(), 1):
        keys *= _MIX
        keys += _labels([rows.column(name) for rows in batches], ends, drawn)
        possible *= distinct
        if possible > 8 * len(keys) or number == len(values):  # before then, most match anyway
            ordered = keys.take(order := sort_order(keys.view(np.int64)))
            same = np.flatnonzero(ordered[1:] == ordered[:-1])
            if len(same) < 3:
                return False
            still = np.zeros(len(keys), bool)
            still[order[same]] = still[order[same + 1]] = True
            drawn, keys, possible = drawn[still], keys[still], 1
    return True


@lru_cache(maxsize=4)
def _drawn(rows: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(rows, min(most, rows), replace=False))


def _labels(pieces: Sequence[Column], ends: Sequence[int], drawn: np.ndarray) -> np.ndarray:
    """For some rows of a column in pieces: unsigned numbers that are equal where the values are."""
    if len(pieces) > 1:
        places = np.split(drawn, drawn.searchsorted(ends[1:-1]))
        some = map(take_rows, pieces, map(np.subtract, places, ends))
        labels = numbered([*some])[0]
    elif isinstance(pieces[0], np.ndarray) and pieces[0].dtype.char in "?bBhHiIlLqQfdMm":
        labels = pieces[0].take(drawn)
    elif ends[-1] <= 4 * len(drawn) + SHORT_COLUMN:
        labels = encode(pieces[0]).codes.array.take(drawn)
    else:
        labels = encode(take_rows(pieces[0], drawn)).codes.array
    return labels.view(f"u{labels.itemsize}")


def _hashed(labels: np.ndarray, column: int) -> np.ndarray:
    """A row's key is the sum of these, so that one column can be taken out again.

    `row_digests` would not do: it is nearly linear in its last column, and its sums collide.
    """
    keys = (labels.astype(np.uint64) + np.uint64((column + 1) << 40)) * _MIX
    keys ^= keys >> np.uint64(32)
    keys *= _MIX
    return keys ^ (keys >> np.uint64(29))


def _repeated(keys: np.ndarray) -> np.ndarray:
    """Each key that is not the first of its value."""
    ordered = np.sort(keys)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def lost_to_copies(
    survey: Survey,
    copies: Copies,
    claims: Claims,
    crosstab: Crosstab,
    level: float,
    given: Additions | None,
) -> list[str]:
    """The columns whose evidence fails at ``level`` when each repeated row counts once."""
    if not claims:
        return []
    sizes, readings = copies.sizes, [reading for pair in claims.values() for reading in pair]
    whole = len(sizes) == survey.rows
    targets = [b.plain for _, b in claims.values()]
    table = code_rows(
        survey.dataset.first_rows(), schema_of(dict.fromkeys(readings if whole else targets))
    )

    def survives(name: str) -> bool:
        a, b = claims[name]
        if whole and given:
            return given.p_value_discounted(name, sizes) <= level
        if whole:
            cells = count_cells(
                table[a], table[b], discounted(table.row_weights, len(sizes), sizes)
            )
            return bool(judge_cells(a, b, cells, "chance")[P_VALUE] <= level)
        # Beyond the head, rows are taken to have as many copies as those of their class in it.
        classes = table[b.plain].array
        leverages = len(sizes) / np.bincount(classes)[classes] - 1 + 1e-9
        effect = 1 + copies.spread * np.average(sizes - 1, weights=leverages)
        if given:
            return given.p_value_discounted(name, float(effect)) <= level
        return holds_up(a, b, crosstab(a, b), float(effect), level)

    return [name for name in claims if not survives(name)]
