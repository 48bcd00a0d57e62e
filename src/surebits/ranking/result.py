"""The ranking that users get."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, overload

from surebits.ranking.effect import Effect, effect_of, figure_of
from surebits.ranking.scoring import INFORMATIVE, LEAK, ColumnScore
from surebits.ranking.tables import Breakdown, Tables, breakdown
from surebits.report.figures import Bars, Estimates, Row, bars
from surebits.results import Result
from surebits.support.messages import check_whole, find_name, listed, plural, quoted

LEADERS = 6  # the columns that get a picture of their own on the page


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
    _tables: Tables = field(compare=False)
    given: tuple[str, ...] = field(default=(), kw_only=True)  # the columns that were held fixed

    @property
    def title(self) -> str:
        beyond = f" beyond {listed(self.given)}" if self.given else ""
        return (
            f"What each column tells about {quoted(self.target)}{beyond}, in bits a row "
            f"({plural(self.row_count, 'row')}; the target holds {self.target_entropy:.3f} bits)"
        )

    @property
    def names(self) -> list[str]:
        """The columns' names, best first."""
        return [row.name for row in self.rows]

    def to_dict(self) -> dict[str, list[Any]]:
        return dict(zip(ColumnScore._fields, map(list, zip(*self.rows, strict=True)), strict=True))

    def effect(self, name: Any, *, top: int | None = None) -> Effect:
        """How the target varies across the states of any one column, with 95% intervals.

        ``top`` is the most bins or categories to keep apart: by default 32. Of a large table, only
        the 256 commonest are held.
        """
        top = None if top is None else check_whole("top", top, 1)
        return effect_of(find_name(name, self._tables.columns), self.target, self._tables, top)

    def breakdowns(self) -> dict[str, Breakdown]:
        """The rows, or their weight, by state and class, for each leading informative column."""
        columns, target, _ = self._tables
        return {name: breakdown(*columns[name], target) for name in self._leaders()}

    def _leaders(self) -> list[str]:
        return [row.name for row in self.rows if row.verdict in (INFORMATIVE, LEAK)][:LEADERS]

    def _figure(self, top: int | None = None) -> Bars:
        return bars(self.title, self._table(), top, self.correction, _is_useful)

    def _figure_of(self, name: Any, top: int | None = None) -> Estimates:
        return figure_of(find_name(name, self._tables.columns), self.target, self._tables, top)

    def _facts(self) -> dict[str, Any]:
        rows = [row._asdict() for row in self.rows]
        return {
            "rows": rows,
            "given": self.given,
            "useful": list(filter(_is_useful, rows)),
            "leaks": [row.name for row in self.rows if row.verdict == LEAK],
            "effects": list(map(self._figure_of, self._leaders())),
            "quantity": self._tables.quantiles is not None,
        }

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[ColumnScore]:
        return iter(self.rows)

    def __contains__(self, item: object) -> bool:
        return item in self.rows or any(row.name == str(item) for row in self.rows)

    @overload
    def __getitem__(self, key: int | str) -> ColumnScore: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[ColumnScore, ...]: ...
    def __getitem__(self, key: int | str | slice) -> ColumnScore | tuple[ColumnScore, ...]:
        if isinstance(key, str):
            names = [row.name for row in self.rows]
            key = names.index(find_name(key, names))
        return self.rows[key]


def _is_useful(row: Row) -> bool:
    return row["verdict"] in (INFORMATIVE, LEAK)
