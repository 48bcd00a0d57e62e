"""The ranking of pairs that users get."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, overload

from surebits.pairs.search import PairScore
from surebits.results import Result
from surebits.support.messages import plural, quoted


@dataclass(frozen=True, repr=False)
class PairRanking(Result):
    """Pairs of columns: the informative ones first, and then by score."""

    rows: tuple[PairScore, ...]
    target: str
    column_count: int  # of those that were paired
    row_count: float
    dropped_rows: float  # for want of a target
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        return (
            f"What pairs of columns tell about {quoted(self.target)} only together, in bits a row "
            f"({plural(self.column_count, 'column')}, {plural(self.row_count, 'row')})"
        )

    def to_dict(self) -> dict[str, list[Any]]:
        return {name: [row[at] for row in self.rows] for at, name in enumerate(PairScore._fields)}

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
