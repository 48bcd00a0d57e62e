"""The selection that users get."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from surebits.ranking import ColumnScore, Ranking
from surebits.ranking.scoring import INFORMATIVE, LEAK
from surebits.report.figures import Bars, bars
from surebits.report.text import Table
from surebits.stats.information import as_correlation
from surebits.support.messages import plural, quoted

MOST_DRAWN = 100  # picks, on the held-out curve
LIKELY, ADDS_NOTHING, SUPERSEDED = "likely to help", "no more than chance", "superseded"


class Pick(NamedTuple):
    """What one column adds to the picks before it, in bits a row."""

    name: str
    score: float  # information − chance
    information: float  # plain I(column; target | given)
    chance: float  # what shuffling would give
    share: float  # score, over the target's entropy
    given: str | None  # the earlier pick, or picks, that these figures hold fixed
    alone: float  # its score in the ranking
    states: int
    reading: str
    p_value: float
    verdict: str
    together: float | None = None  # what it and the earlier picks tell about held-out rows
    stands_for: tuple[str, ...] = ()  # the unpicked columns that it mostly explains


@dataclass(frozen=True, repr=False)
class Selection(Ranking):
    """Columns in the order picked. Iterate over it, or index it by position or by name."""

    rows: tuple[Pick, ...]  # type: ignore[assignment]
    method: str
    alone: tuple[ColumnScore, ...] = field(compare=False)  # all columns, in the table's order
    _labels: Mapping[str, Any] = field(compare=False, default_factory=dict)

    @property
    def names(self) -> list[Any]:
        """The picks in order. Whole-number labels stay so, for ``frame[selection.names]``."""
        return [self._labels.get(row.name, row.name) for row in self.rows]

    @property
    def title(self) -> str:
        return (
            f"What each pick adds about {quoted(self.target)}, in bits a row ({self.method}; "
            f"{plural(self.row_count, 'row')}; the target holds {self.target_entropy:.3f} bits)"
        )

    def to_dict(self) -> dict[str, list[Any]]:
        table = {name: [getattr(row, name) for row in self.rows] for name in Pick._fields}
        return table | {"stands_for": [", ".join(row.stands_for) or None for row in self.rows]}

    def _readable(self) -> Table:
        """The last fields are forward selection's alone, and take the place of some details."""
        table = self.to_dict()
        unused = (
            ["given", "reading", "states", "information", "chance"]
            if self.method == "forward"
            else []
        )
        unused += [name for name in Pick._field_defaults if set(table[name]) <= {None}]
        return {name: values for name, values in table.items() if name not in unused}

    def _figure(self, top: int | None = None) -> Bars:
        """What a superseded pick added was no luck."""
        real = INFORMATIVE, LEAK, SUPERSEDED
        return bars(self.title, self._table(), top, "chance", lambda row: row["verdict"] in real)

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"curve": self._curve()}

    def _curve(self) -> Bars | None:
        """What the first pick tells of held-out rows, what the first two do, and so on."""
        bits = [row.together for row in self.rows if row.together is not None]
        table = {
            "name": [f"{k}. {row.name}" for k, row in enumerate(self.rows, 1)],
            "score": bits,
            "share": [min(told / (self.target_entropy or inf), 1.0) for told in bits],
            "correlation": [float(as_correlation(told, inf)) for told in bits],
        }
        return bars(self.title, table, MOST_DRAWN, "none", lambda row: True) if bits else None
