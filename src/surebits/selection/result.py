"""The selection that users get."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from surebits.ranking import Ranking
from surebits.report.text import Table
from surebits.support.messages import plural, quoted

LIKELY, ADDS_NOTHING = "likely to help", "no more than chance"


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
    _labels: tuple[Any, ...] = field(compare=False)

    @property
    def names(self) -> list[Any]:
        """The picks in order, by the frame's own labels, so that ``frame[selection.names]`` works."""
        return list(self._labels)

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
        """Forward selection holds all the earlier picks fixed, and only it has the last fields."""
        table = self.to_dict()
        unused = ["given", "reading"] if self.method == "forward" else []
        unused += [name for name in Pick._field_defaults if set(table[name]) <= {None}]
        return {name: values for name, values in table.items() if name not in unused}
