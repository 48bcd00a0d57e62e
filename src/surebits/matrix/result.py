"""The dependence matrix that users get."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from surebits._kernels.compiler import readonly
from surebits.report.figures import NAMED_COLUMNS, HeatMap
from surebits.report.text import Coded, Table, label
from surebits.results import Result
from surebits.results.levels import are_sure
from surebits.stats.information import best_first
from surebits.support.messages import check_choice, find_name, plural, quoted

MOST_FINELY_ORDERED = 500  # columns; turning the tree's branches takes cubic time


class Pair(NamedTuple):
    """What two columns tell of each other, in bits a row."""

    first: str  # the earlier of the two names
    second: str
    score: float  # information − chance
    information: float  # plain mutual information
    chance: float  # what the correction takes off
    share: float  # score, over the lesser of the two entropies
    p_value: float  # for this pair alone, unless alpha or fdr was given
    correlation: float  # the score as a correlation; negative if one falls as the other rises
    error: float  # the score's standard error
    from_gaps: float  # the part of the score that comes from which rows are blank in the two


@dataclass(frozen=True, repr=False, eq=False)
class DependenceMatrix(Result):
    """Pairs of columns, best first. Iterate over it, or index it by position or by two names."""

    names: list[str]  # in the data's order
    entropies: np.ndarray  # of each column as it was read, in bits a row
    readings: tuple[str, ...]  # how each column was read
    correction: str
    row_count: float
    notes: tuple[str, ...]
    alpha: float | None  # the level, if the p-values allow for all the pairs
    fdr: bool
    _pairs: np.ndarray  # int32[2, pair], places in names
    _measures: np.ndarray  # float64[field of Pair after the names, pair]
    _signs: np.ndarray  # int8[pair]; 0 where a pair neither rises nor falls

    @property
    def title(self) -> str:
        return (
            "What each pair of columns tells about each other, in bits a row "
            f"({plural(len(self.names), 'column')}, {plural(self.row_count, 'row')})"
        )

    def to_dict(self) -> dict[str, np.ndarray]:
        return {name: column[:] for name, column in self._table().items()}

    def _table(self) -> Table:
        names = [Coded(np.array(self.names, object), places) for places in self._pairs]
        return dict(zip(Pair._fields, [*names, *self._measures], strict=True))

    @cached_property
    def sure(self) -> np.ndarray:
        """For each pair, whether it is more than luck, at ``alpha`` or else 5%, among so many."""
        return readonly(are_sure(self._table()["p_value"], self.alpha, len(self)))

    def to_numpy(
        self, unit: Literal["bits", "share", "correlation"] = "bits", *, ordered: bool = False
    ) -> np.ndarray:
        """The symmetric matrix of scores, shares or correlations, by ``names`` or by ``order``.

        The diagonal holds each column's entropy, or else 1 (0 for a constant).
        """
        check_choice("unit", unit, ("bits", "share", "correlation"))
        matrix = self._square(self._table()["score" if unit == "bits" else unit])
        np.fill_diagonal(matrix, self.entropies if unit == "bits" else np.sign(self.entropies))
        return matrix[np.ix_(self._leaves, self._leaves)] if ordered else matrix

    def _square(self, values: np.ndarray) -> np.ndarray:
        matrix, (first, second) = np.zeros((len(self.names),) * 2, values.dtype), self._pairs
        matrix[first, second] = matrix[second, first] = values
        return matrix

    @property
    def order(self) -> list[str]:
        """The names, with related columns together: by average linkage on 1 − share."""
        return [self.names[i] for i in self._leaves]

    @cached_property
    def _leaves(self) -> np.ndarray:
        by_name = np.array(sorted(range(len(self.names)), key=self.names.__getitem__))
        if len(by_name) < 3:
            return by_name
        from scipy.cluster.hierarchy import leaves_list, linkage
        from scipy.spatial.distance import squareform

        shares = squareform(self.to_numpy("share")[np.ix_(by_name, by_name)], checks=False)
        distances = 1 - shares.clip(0, 1).round(9)  # so that rounding breaks no tie
        tree = linkage(distances, "average", optimal_ordering=len(by_name) <= MOST_FINELY_ORDERED)
        return by_name[leaves_list(tree)]

    def _figure(self, top: int | None = None) -> HeatMap:
        """The columns that are most closely tied to another."""
        sizes, sure = self._square(np.abs(self._table()["correlation"])), self._square(self.sure)
        leading = best_first((sizes + sure).max(axis=1), self.names)[: top or NAMED_COLUMNS]
        kept = self._leaves[np.isin(self._leaves, leading)]
        squares = (each[np.ix_(kept, kept)] for each in (sizes, self._square(self._signs), sure))
        return HeatMap([label(self.names[i]) for i in kept], len(self.names), *squares)

    def _facts(self) -> dict[str, Any]:
        # The best pair that luck does not explain. A better one may owe its score to many values.
        best = int(self.sure.argmax()) if self.sure.any() else None
        return {
            "pair": None if best is None else self[best],
            "sign": 0 if best is None else self._signs[best],
            "sure": np.count_nonzero(self.sure),
            "overview": self._figure(len(self.names)),
            "columns": [
                {"name": name, "reading": reading}
                for name, reading in zip(self.names, self.readings, strict=True)
            ],
        }

    def __len__(self) -> int:
        return self._pairs.shape[1]

    def __iter__(self) -> Iterator[Pair]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, key: int | tuple[str, str]) -> Pair: ...
    @overload
    def __getitem__(self, key: slice) -> tuple[Pair, ...]: ...
    def __getitem__(self, key: int | tuple[str, str] | slice) -> Pair | tuple[Pair, ...]:
        if isinstance(key, slice):
            return tuple(self[i] for i in range(len(self))[key])
        if isinstance(key, str) or (isinstance(key, tuple) and len(key) != 2):
            raise ValueError(f"A pair takes two names, as in matrix['a', 'b'], not {quoted(key)}.")
        if isinstance(key, tuple):
            a, b = map(self.names.index, sorted(find_name(name, self.names) for name in key))
            if a == b:
                raise ValueError(
                    f"A pair is two different columns, not {quoted(self.names[a])} twice."
                )
            key = int(np.argmax((self._pairs[0] == a) & (self._pairs[1] == b)))
        first, second = self._pairs[:, key]
        return Pair(self.names[first], self.names[second], *self._measures[:, key].tolist())
