"""How the target varies across one column's states, with intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from surebits._kernels.compiler import readonly
from surebits.ranking.tables import SHOWN_STATES, Shown, Tables, dense, joined
from surebits.report.figures import SHOWN_CLASSES, Estimates, estimates
from surebits.report.text import Table, label, percent, spelled
from surebits.results import Result
from surebits.support.messages import plural, quoted

Z = 1.959964  # standard errors to each side of a 95% interval
MOST_STATES, MOST_CLASSES = 32, 32  # in the table, by default
PRINTED_CLASSES = 4
ROUNDING = 1e-12


@dataclass(frozen=True, repr=False, eq=False)
class Effect(Result):
    """A row for each state of a column, with its ``state`` and its ``count`` of rows.

    For each class of the target there follow ``rate_<class>``, ``low_<class>`` and
    ``high_<class>``. For a quantity there follow ``median``, ``low``, ``high``,
    ``lower_quartile`` and ``upper_quartile``, in its own units. Low to high is a 95% interval.
    """

    column: str
    target: str
    classes: tuple[str, ...]  # none for a quantity
    row_count: float
    notes: tuple[str, ...]
    _columns: Mapping[str, np.ndarray]
    _tables: Tables  # of this column alone

    @property
    def title(self) -> str:
        what = "The rate of each class of" if self.classes else "The median of"
        return (
            f"{what} {quoted(self.target)} by {quoted(self.column)}, with 95% intervals "
            f"({plural(self.row_count, 'row')})"
        )

    def to_dict(self) -> dict[str, np.ndarray]:
        return dict(self._columns)

    def __len__(self) -> int:
        return len(self._columns["state"])

    def _readable(self) -> Table:
        """Each estimate beside its interval, as text."""
        state, count, *figures = self._columns.values()
        table: dict[str, Any] = {"state": state, "count": count}
        if not self.classes:
            median, low, high, lower, upper = np.reshape(spelled(np.concatenate(figures)), (5, -1))
            return table | {
                "median": median,
                "interval": list(map("{} to {}".format, low, high)),
                "middle half": list(map("{} to {}".format, lower, upper)),
            }
        for at, name in enumerate(self.classes[:PRINTED_CLASSES]):
            texts = (map(percent, values) for values in figures[3 * at : 3 * at + 3])
            table[f"rate of {label(name)}"] = list(map("{:>5} ({}–{})".format, *texts))
        return table

    def _figure(self, top: int | None = None) -> Estimates:
        return figure_of(self.column, self.target, self._tables, top)


def effect_of(name: str, target: str, tables: Tables, top: int | None) -> Effect:
    """The table of one of the kept columns."""
    states, classes, table = _counted(name, tables, top or MOST_STATES, MOST_CLASSES)
    columns = {"state": np.array(states.labels, object), "count": table[0].sum(axis=1)}
    notes, effect = [], tables.columns[name][1].design_effect
    if tables.quantiles is None:
        for of, figures in zip(classes, _rates(table, effect).transpose(2, 0, 1), strict=True):
            columns |= dict(zip((f"rate_{of}", f"low_{of}", f"high_{of}"), figures, strict=True))
        if len(classes) > PRINTED_CLASSES:
            notes.append(
                f"Only {PRINTED_CLASSES} of the classes are printed; "
                "to_pandas and write give the rest."
            )
    else:
        names = "median", "low", "high", "lower_quartile", "upper_quartile"
        columns |= dict(zip(names, _medians(table, tables.quantiles, effect), strict=True))
        if (tables.quantiles[:, 0] != tables.quantiles[:, -1]).any():
            notes.append(
                f"The target was counted in {plural(table.shape[2], 'bin')}. Medians and quartiles "
                "are interpolated within a bin, and intervals reach out to the ends of theirs."
            )
    if effect >= 1.05:
        notes.append(f"Rows are related, so the intervals take {effect:,.1f} of them as one.")
    if len(table) > 1:
        notes.append("The figures are weighted, but count is the number of rows.")
    columns = {key: readonly(values) for key, values in columns.items()}
    alone = tables._replace(columns={name: tables.columns[name]})
    return Effect(name, target, tuple(classes), float(table[0].sum()), tuple(notes), columns, alone)


def figure_of(name: str, target: str, tables: Tables, top: int | None = None) -> Estimates:
    """The same estimates for a picture. Of two classes, the rarer one says it all."""
    column = tables.columns[name][1]
    most = top or (MOST_STATES if column.ordered else SHOWN_STATES)
    states, classes, table = _counted(name, tables, most, SHOWN_CLASSES - 1)
    table = np.concatenate([table, table.sum(axis=1, keepdims=True)], axis=1)
    if tables.quantiles is not None:
        figures = _medians(table, tables.quantiles, column.design_effect)[:3, :, None]
    else:
        figures = _rates(table, column.design_effect)
        if len(classes) == 2:
            rarer = int(figures[0, -1, 1] <= 0.5)
            classes, figures = [classes[rarer]], figures[:, :, [rarer]]
    counts = table[0, :-1].sum(axis=1)
    return estimates(name, target, *states, counts, classes, figures[:, :-1], figures[0, -1])


def _counted(
    name: str, tables: Tables, most: int, most_classes: int
) -> tuple[Shown, list[str], np.ndarray]:
    """The states that occur, any classes, and their ``[layer, state, class or bin]``."""
    cells, column = tables.columns[name]
    classes: list[str] = []
    if tables.quantiles is None:
        (classes, _, _), cells = joined(cells, tables.target, most_classes, axis=1)
    states, cells = joined(cells, column, most, tails=bool(classes))
    table = dense(cells)
    used = table[0].any(axis=1)
    labels = [state for state, occurs in zip(states.labels, used, strict=True) if occurs]
    return Shown(labels, int(used[: states.in_order].sum()), states.edges), classes, table[:, used]


def _rates(table: np.ndarray, design_effect: float) -> np.ndarray:
    """``[rate or low or high, state, class]``, by Wilson's score interval.

    Under sampling weights, n is the sample that would be as precise by the linearized variance.
    """
    mass, squares = table[len(table) // 2], table[-1]
    total, all_squares = mass.sum(axis=1, keepdims=True), squares.sum(axis=1, keepdims=True)
    rate = mass / total
    variance = ((1 - rate) ** 2 * squares + rate**2 * (all_squares - squares)) / total**2
    kish = np.broadcast_to(total**2 / all_squares, rate.shape).copy()
    n = np.divide(rate * (1 - rate), variance, out=kish, where=(variance > 0) & (rate < 1))
    n /= design_effect
    middle, half = rate + Z**2 / (2 * n), Z * np.sqrt(rate * (1 - rate) / n + (Z / (2 * n)) ** 2)
    low, high = (middle - half) / (1 + Z**2 / n), (middle + half) / (1 + Z**2 / n)
    return np.array([rate, low.clip(0, rate), high.clip(rate, 1)])


def _medians(table: np.ndarray, quantiles: np.ndarray, design_effect: float) -> np.ndarray:
    """``[median or low or high or lower quartile or upper, state]``, by Woodruff's interval.

    Within a bin, a state's rows are taken to lie as all rows do. The interval does not lean on
    that: it takes in the whole of the bins in which it ends.
    """
    mass = table[len(table) // 2]
    total, states = mass.sum(axis=1), np.arange(len(mass))
    shares, n = mass / total[:, None], total**2 / table[-1].sum(axis=1) / design_effect
    below = shares.cumsum(axis=1)

    def bins(level: Any) -> np.ndarray:
        return (
            (below < np.reshape(level, (-1, 1)) - ROUNDING).sum(axis=1).clip(max=mass.shape[1] - 1)
        )

    def quantile(level: float) -> np.ndarray:
        at = bins(level)
        within = 1 - (below[states, at] - level) / shares[states, at]
        return quantiles[at, np.rint(within.clip(0, 1) * (quantiles.shape[1] - 1)).astype(np.intp)]

    half = (Z * np.sqrt(n) + 1) / (2 * n)
    low, high = quantiles[bins(0.5 - half), 0], quantiles[bins(0.5 + half), -1]
    return np.array([quantile(0.5), low, high, quantile(0.25), quantile(0.75)])
