"""The ranking of pairs that users get."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, overload

from surebits.pairs.picture import Crossed
from surebits.pairs.search import PairScore
from surebits.ranking.scoring import INFORMATIVE
from surebits.ranking.tables import Tables
from surebits.report.figures import Bars, PairMap, bars
from surebits.report.text import Table
from surebits.results import Result
from surebits.support.messages import plural, quoted

DRAWN = 100  # the leading pairs that can be plotted
LEADERS = 6  # and those that get a picture on the page


@dataclass(frozen=True, repr=False)
class PairRanking(Result):
    """Pairs of columns: the informative ones first, and then by score.

    Iterate over it, or index it by position or by two names. ``plot(of=(a, b))`` draws a pair.
    """

    rows: tuple[PairScore, ...]
    target: str
    column_count: int  # of those that were paired
    row_count: float
    dropped_rows: float  # for want of a target
    notes: tuple[str, ...]
    _crossed: tuple[Crossed, ...] = field(compare=False)
    _tables: Tables = field(compare=False)  # the target's side of those

    @property
    def title(self) -> str:
        return (
            f"What pairs of columns tell about {quoted(self.target)} only together, in bits a row "
            f"({plural(self.column_count, 'column')}, {plural(self.row_count, 'row')})"
        )

    def to_dict(self) -> dict[str, list[Any]]:
        return {name: [row[at] for row in self.rows] for at, name in enumerate(PairScore._fields)}

    def _readable(self) -> Table:
        shown = "first", "second", "score", "together", "reading", "p_value", "verdict"
        return {name: values for name, values in self.to_dict().items() if name in shown}

    def _figure(self, top: int | None = None) -> Bars:
        table = {"name": [f"{row.first} × {row.second}" for row in self.rows], **self.to_dict()}
        return bars(self.title, table, top, "none", lambda row: row["verdict"] == INFORMATIVE)

    def _figure_of(self, name: Any, top: int | None = None) -> PairMap:
        if (at := self._place(name)) >= DRAWN:
            raise ValueError(f"Only the first {DRAWN} pairs can be drawn; rank these two alone.")
        return self._crossed[at].figure(self.target, self._tables)

    def _facts(self) -> dict[str, Any]:
        sure = [row[:2] for row in self.rows if row.verdict == INFORMATIVE]
        return {"sure": len(sure), "maps": list(map(self._figure_of, sure[:LEADERS]))}

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[PairScore]:
        return iter(self.rows)

    @overload
    def __getitem__(self, key: int | tuple[str, str]) -> PairScore: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[PairScore, ...]: ...
    def __getitem__(self, key: int | tuple[str, str] | slice) -> PairScore | tuple[PairScore, ...]:
        return self.rows[self._place(key) if isinstance(key, str | tuple) else key]

    def _place(self, names: Any) -> int:
        if not isinstance(names, tuple | list) or len(names) != 2:
            raise ValueError(f"A pair takes two names, as in ('a', 'b'), not {quoted(names)}.")
        for at, row in enumerate(self.rows):
            if {row.first, row.second} == set(map(str, names)):
                return at
        raise ValueError(
            f"{quoted(names[0])} and {quoted(names[1])} are not among the "
            f"{plural(len(self), 'pair')} kept."
        )
