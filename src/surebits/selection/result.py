"""The selection that users get."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from surebits.ranking import Ranking
from surebits.support.messages import plural, quoted

ADDS_NOTHING = "no more than chance"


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


@dataclass(frozen=True, repr=False)
class Selection(Ranking):
    """Columns in the order picked. Iterate over it, or index it by position or by name."""

    rows: tuple[Pick, ...]  # type: ignore[assignment]
    method: str

    @property
    def title(self) -> str:
        return (
            f"What each pick adds about {quoted(self.target)}, in bits a row ({self.method}; "
            f"{plural(self.row_count, 'row')}; the target holds {self.target_entropy:.3f} bits)"
        )

    def to_dict(self) -> dict[str, list[Any]]:
        return {name: [getattr(row, name) for row in self.rows] for name in Pick._fields}
