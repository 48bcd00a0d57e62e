"""A column row by row, as a few functions of its values: its *terms*.

Terms are float64[term, row], with mean 0 under the rows' masses. One that a column has too few
values for is left out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from surebits._kernels.stats.terms import polynomials_at
from surebits.counting.codes import Codes, narrowest
from surebits.io.columns import Column
from surebits.schema.encoding import factorize
from surebits.schema.values import floats_of
from surebits.support.lazy import cached
from surebits.support.threads import thread_map

FINE_RANKS = 4096  # at even steps of the normal score: as many as a polynomial has use for
# Ranks ignore how values are spaced, which a very close fit needs. See docs/mathematics.md.
SCALES = ("ranks", "smoothed ranks", "values")
KNOT_STEP = 0.5  # of the normal score; 1 and 2 raised more false alarms on skewed columns
BLOCK = 8192  # rows that stay in the cache, and whose products may be added in single precision


@dataclass(frozen=True, eq=False)
class Variable:
    """Each row's state. All states occur, and any gaps are in the last.

    >>> dose = Variable.of_numbers(np.array([0.5, 9.0, np.nan, 0.5]), np.ones(4))
    >>> dose.ranks.round(2).tolist(), dose.smooth(4).round(2).tolist()
    ([0.33, 0.83, nan, 0.33], [[-0.82, 1.63, 0.0, -0.82]])
    """

    states: np.ndarray  # int[row]
    sizes: np.ndarray  # float64[state], the mass in each
    levels: int  # how many states are in order, which is 0 for categories
    values: np.ndarray | None = None  # float64[level], if they are known
    scale: str = SCALES[0]  # of what stands for the normal scores

    @classmethod
    def of_numbers(cls, column: Column, masses: np.ndarray) -> Self:
        """From numbers, dates or ranks, with a state for each value. Masses are above 0."""
        codes, values = factorize(floats_of(column))
        return cls(codes.array, np.bincount(codes.array, masses), len(values), values)

    @classmethod
    def of_codes(cls, codes: Codes, masses: np.ndarray, levels: int = 0) -> Self:
        """From codes, of which the first ``levels`` are in order."""
        states = codes.array - codes.base
        sizes = np.bincount(states, masses, codes.size)
        used = sizes > 0
        states = states if used.all() else (used.cumsum() - 1).take(states)
        return cls(states, sizes[used], int(used[:levels].sum()))

    @property
    def codes(self) -> Codes:
        """The states, for counting."""
        return Codes(self.states, len(self.sizes))

    @property
    def has_gaps(self) -> bool:
        """Whether it has an order, and some rows have no place in that."""
        return 0 < self.levels < len(self.sizes)

    @property
    def ranks(self) -> np.ndarray:
        """Each row's mid-rank, from 0 to 1, among those present; or NaN."""
        return self._by_row(self._ranks, np.nan)

    @cached
    def normal_scores(self) -> np.ndarray:
        """Each row's Φ⁻¹(mid-rank), or 0 in a gap. They are neither centred nor scaled."""
        return self._by_row(self._scores)

    def coarsened(self, most: int, *, even: bool = False) -> Self:
        """With at most so many levels, at equal steps of the normal score or else of the rank."""
        if self.levels <= most:
            return self
        line = self._ranks if even else (self._scores - self._scores[0]) / np.ptp(self._scores)
        steps = (line * most).astype(np.int32).clip(max=most - 1)
        places = np.cumsum(np.diff(steps, prepend=steps[0]) > 0, dtype=np.int32)
        levels = int(places[-1]) + 1
        return self._merged(np.append(places, np.full(int(self.has_gaps), levels)), levels)

    def commonest(self, most: int) -> Self:
        """With at most so many states. The rarest categories are taken together, in the last."""
        if len(self.sizes) <= most:
            return self
        if self.levels:
            return self.coarsened(most - 1, even=True)
        places = np.full(len(self.sizes), most - 1)
        places[self._by_size()[: most - 1]] = np.arange(most - 1)
        return self._merged(places, 0)

    def _merged(self, places: np.ndarray, levels: int) -> Self:
        sizes = np.bincount(places, self.sizes)
        return type(self)(places.astype(narrowest(len(sizes))).take(self.states), sizes, levels)

    def _by_size(self) -> np.ndarray:
        return np.argsort(-self.sizes.astype(np.float32), kind="stable")

    def basis(self, degree: int, indicators: int) -> np.ndarray:
        """float32[term, state]: a number's normal score, gaps and bends; or else indicators."""
        states = Variable(np.arange(len(self.sizes)), self.sizes, self.levels)
        if not self.levels:
            return states.indicators(indicators).astype(np.float32)
        smooth = states.smooth(degree, normal=True)
        return np.vstack([smooth[:1], states.gaps(), smooth[1:]], dtype=np.float32)

    def smooth(self, degree: int, *, normal: bool = False) -> np.ndarray:
        """Orthonormal polynomials of the rank, of degree 1 and up, which are 0 in gaps.

        With ``normal``, the first is the normal score instead, and the others are orthogonal to it.
        """
        shares = self.sizes[: self.levels] / self.sizes.sum()
        basis = polynomials_at(self._ranks - 0.5, shares, max(min(degree, self.levels - 1), 0))[1:]
        basis = basis[: np.count_nonzero(basis.any(axis=1))]
        if normal and len(basis):
            basis[0] = self._scores - self._scores @ shares / shares.sum()
            basis = np.linalg.inv(np.linalg.cholesky((basis * shares) @ basis.T)) @ basis
        return self._by_row(basis)

    def gaps(self) -> np.ndarray:
        """The indicator of any gaps, with variance 1. It is orthogonal to `smooth`."""
        return self._indicators(np.arange(self.levels, self.levels + self.has_gaps))

    def indicators(self, most: int, least_mass: float = 0.0) -> np.ndarray:
        """Orthonormal indicators of the commonest states, each against all that are rarer.

        Of states that are equally common, the lower comes first.
        """
        commonest = self._by_size()[:-1][:most]
        return self._indicators(commonest[self.sizes[commonest] >= least_mass])

    def _indicators(self, states: np.ndarray) -> np.ndarray:
        """Helmert's contrasts, under this margin."""
        shares = self.sizes / self.sizes.sum()
        basis, rest = np.zeros((len(states), len(shares))), np.ones(len(shares))
        for term, state in zip(basis, states.tolist(), strict=True):
            rest[state] = 0
            term[:] = -rest / (rest @ shares)
            term[state] = 1 / shares[state]
            term /= np.sqrt(term**2 @ shares)
        return basis.take(self.states, axis=1)

    @cached
    def _ranks(self) -> np.ndarray:
        sizes = self.sizes[: self.levels]
        return (sizes.cumsum() - sizes / 2) / sizes.sum()

    @cached
    def _scores(self) -> np.ndarray:
        from scipy.special import ndtri

        scores = ndtri(self._ranks.clip(1e-15, 1 - 1e-15))
        if self.scale == "ranks" or self.values is None or np.isinf(self.values[[0, -1]]).any():
            return scores
        values = self.values / np.abs(self.values).max()
        values = (values - values.mean()) / values.std()
        return values if self.scale == "values" else _smoothed(scores, values)

    def _by_row(self, by_level: np.ndarray, gap: float = 0.0) -> np.ndarray:
        if others := len(self.sizes) - self.levels:
            by_level = np.append(by_level, np.full((*by_level.shape[:-1], others), gap), axis=-1)
        return by_level.take(self.states, axis=-1)


def _smoothed(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A rising curve of the values, through both ends and the means of steps of the score."""
    from scipy.interpolate import PchipInterpolator

    steps = np.rint(scores / KNOT_STEP)
    _, step, sizes = np.unique(steps, return_inverse=True, return_counts=True)
    x, y = (np.r_[a[0], (np.bincount(step, a) / sizes)[1:-1], a[-1]] for a in (values, scores))
    x, distinct = np.unique(x, return_index=True)
    return PchipInterpolator(x, y[distinct])(values)


def over_blocks(sums: Callable[[slice], np.ndarray], rows: int, work: float) -> np.ndarray:
    """The total, in double precision, of some sums over each block of rows."""
    if rows <= BLOCK:
        return sums(slice(None)).astype(np.float64)
    blocks = [slice(start, start + BLOCK) for start in range(0, rows, BLOCK)]
    return np.array(thread_map(sums, blocks, work), np.float64).sum(axis=0)


def products(a: np.ndarray, b: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """float64[term, term]: the weighted sums over rows of each product. ``a`` has fewer terms."""

    def block(rows: slice) -> np.ndarray:
        return (a[:, rows] if weights is None else a[:, rows] * weights[rows]) @ b[:, rows].T

    return over_blocks(block, a.shape[1], (len(a) + 4) * b.size // 64)
