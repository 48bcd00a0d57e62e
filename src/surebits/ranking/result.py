"""The ranking that users get."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, overload

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.ranking.scoring import INFORMATIVE, LEAK, ColumnScore, Scores
from surebits.report.figures import SHOWN_CLASSES, Bars, Row, Split, bars, split
from surebits.results import Result
from surebits.schema.coders import Bins, Categories, Coder
from surebits.stats.information import best_first
from surebits.support.messages import find_name, plural, quoted

SHOWN_STATES = 12
BROKEN_DOWN = 6  # leading columns whose cells the result keeps


class Breakdown(NamedTuple):
    """How the target varies with a column. The rarest states and classes are shown as one."""

    states: list[str]
    classes: list[str]
    amounts: np.ndarray  # float64, [state, class]: rows, or their weight
    binned: bool = False  # whether the classes are ranges of a quantity, in order


@dataclass(frozen=True, repr=False)
class Ranking(Result):
    """Columns, best first. Iterate over it, or index it by position or by name."""

    rows: tuple[ColumnScore, ...]
    target: str
    target_entropy: float  # bits a row
    correction: str
    row_count: float
    dropped_rows: float  # for want of a target
    notes: tuple[str, ...]
    _leading: Mapping[str, tuple[Cells, Coder, Coder]] = field(compare=False)

    @property
    def title(self) -> str:
        return (
            f"What each column tells about {quoted(self.target)}, in bits a row "
            f"({plural(self.row_count, 'row')}; the target holds {self.target_entropy:.3f} bits)"
        )

    @property
    def names(self) -> list[str]:
        """The columns' names, best first."""
        return [row.name for row in self.rows]

    def to_dict(self) -> dict[str, list[Any]]:
        return dict(zip(ColumnScore._fields, map(list, zip(*self.rows, strict=True)), strict=True))

    def breakdowns(self) -> dict[str, Breakdown]:
        """How the target varies across the values of each leading informative column."""
        return {name: breakdown(*table) for name, table in self._leading.items()}

    def _figure(self, top: int | None = None) -> Bars:
        return bars(self.title, self._table(), top, self.correction, _is_useful)

    def _figure_of(self, name: Any) -> Split:
        name = find_name(name, self._leading, "leading informative column")
        return split(name, self.target, *breakdown(*self._leading[name]))

    def _facts(self) -> dict[str, Any]:
        rows = [row._asdict() for row in self.rows]
        return {
            "rows": rows,
            "useful": list(filter(_is_useful, rows)),
            "leaks": [row.name for row in self.rows if row.verdict == LEAK],
            "splits": list(map(self._figure_of, self._leading)),
        }

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[ColumnScore]:
        return iter(self.rows)

    def __contains__(self, item: object) -> bool:
        return item in (self.names if isinstance(item, str) else self.rows)

    @overload
    def __getitem__(self, key: int | str) -> ColumnScore: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[ColumnScore, ...]: ...
    def __getitem__(self, key: int | str | slice) -> ColumnScore | tuple[ColumnScore, ...]:
        if isinstance(key, str):
            key = self.names.index(find_name(key, self.names))
        return self.rows[key]


def _is_useful(row: Row) -> bool:
    return row["verdict"] in (INFORMATIVE, LEAK)


def leading_tables(scores: Scores, names: Sequence[str]) -> dict[str, tuple[Cells, Coder, Coder]]:
    """What `breakdown` needs for the first few of these columns."""
    return {
        name: (scores.cells(name), scores.readings[name].coder, scores.target.coder)
        for name in names[:BROKEN_DOWN]
    }


def breakdown(cells: Cells, column: Coder, target: Coder) -> Breakdown:
    """A column's cells as a small table with labels."""
    states, x = _shown(column, cells.margin(0, cells.mass), SHOWN_STATES)
    classes, y = _shown(target, cells.margin(1, cells.mass), SHOWN_CLASSES)
    shown = count_cells(
        Codes(x[cells.x], len(states)), Codes(y[cells.y], len(classes)), RowWeights.of(cells.mass)
    )
    amounts = np.zeros(shown.shape)
    amounts[shown.x, shown.y] = shown.rows
    return Breakdown(states, classes, amounts, isinstance(target, Bins))


def _shown(coder: Coder, amounts: np.ndarray, most: int) -> tuple[list[str], np.ndarray]:
    """At most ``most`` labels, or one more for missing, and the place of each state among them."""
    labels = coder.labels
    if isinstance(coder, Bins):  # neighbours are joined, which keeps the order
        step = -(-(len(coder.edges) + 1) // most)
        wider = Bins(coder.edges[step - 1 :: step], coder.has_missing)
        places = np.arange(coder.states, dtype=np.int32) // step
        places[len(coder.edges) + 1 :] = wider.states - 1
        return wider.labels, places
    count = len(labels) if len(labels) <= most else most - 1
    kept = best_first(amounts / amounts.sum(), labels)[:count]
    if not isinstance(coder, Categories) or isinstance(coder.values, np.ndarray):
        kept.sort()
    places = np.full(len(labels), count, np.int32)
    places[kept] = np.arange(count)
    others = [f"({len(labels) - count:,} others)"] if count < len(labels) else []
    return [*(labels[state] for state in kept), *others], places
