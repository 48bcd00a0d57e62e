"""How much less rows tell when they come in groups, or follow each other in time.

The *design effect* of a pair of columns is the factor by which that widens the variance of their
terms' products under independence. It is 1 unless both columns are alike in related rows.
docs/repeated-rows-method.md has the method. Terms are float64[term, row].
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from surebits._kernels.stats.series import predict_from_past
from surebits.counting.codes import rank_keys
from surebits.counting.sums import weighted_sums
from surebits.support.lazy import cached
from surebits.table.design import NO_TIME

NEGLIGIBLE = 0.03  # an excess that raises false alarms from 5% to 5.3%
SHORT_LAGS = 5  # always summed. The others are, where their sum is more than noise
LONG_LAG_NOISE = 5.0  # three standard deviations of that sum, times √(moments)
LEAST_OVERLAP = 0.25  # of a series with itself, that a long lag's covariance is scaled up from
CYCLE, FEWEST_CYCLES = 0.98, 3  # the autocorrelation that a calendar comes back to; how often
MOST_LAGS, MOMENTS_A_LAG, FITTED_MOMENTS = 28, 40, 2**13  # of an autoregression
STRETCH = 4  # rows in a block of time: enough to be centred, and too few to drift far

Effects = np.ndarray | float  # float64[row], or one design effect for all
Present = np.ndarray | bool  # bool[row], or True for all


class Clusters(NamedTuple):
    """Rows that share something: a group, a time, or both."""

    codes: np.ndarray  # intp[row]; every cluster occurs
    counts: np.ndarray  # float64[row]: how many rows each stands for
    sizes: np.ndarray  # float64[cluster]

    @classmethod
    def of(cls, keys: np.ndarray, counts: np.ndarray) -> Self:
        """Clusters in the order of their keys."""
        codes = rank_keys(keys.astype(np.int64))[0].array.astype(np.intp)
        return cls(codes, counts, np.bincount(codes, counts))

    def sums(self, terms: np.ndarray) -> np.ndarray:
        """float64[term, cluster]."""
        return weighted_sums(self.codes, len(self.sizes), terms, self.counts)

    def means(self, terms: np.ndarray) -> np.ndarray:
        """float64[term, cluster], and 0 for a cluster that counts for nothing."""
        return self.sums(terms) / np.where(self.sizes > 0, self.sizes, 1)

    def only(self, present: Present) -> "Clusters":
        """The same clusters, in which other rows count for nothing."""
        if present is True:
            return self
        return Clusters(
            self.codes, counts := self.counts * present, np.bincount(self.codes, counts)
        )

    def within(self, terms: np.ndarray) -> np.ndarray:
        """Each term less its cluster's mean."""
        return (terms - self.means(terms).take(self.codes, axis=1)) * (self.counts > 0)

    def correlations(self, terms: np.ndarray) -> np.ndarray:
        """Each term's correlation between two rows of a cluster."""
        shared = self.sizes >= 2
        sums, squares = self.sums(terms)[:, shared], self.sums(terms**2)[:, shared]
        pairs = ((sums**2 - squares) / (self.sizes[shared] - 1)).sum(axis=1)
        return (pairs / np.maximum(squares.sum(axis=1), 1e-300)).clip(-1, 1)


@dataclass(frozen=True, eq=False)
class Series:
    """Moments in order of time: one series, or one for each group, end to end."""

    moments: Clusters
    starts: np.ndarray  # intp[moment]: the first moment of its series

    def levels(self, terms: np.ndarray) -> np.ndarray:
        """float64[term, moment], with variance 1 if rows are independent."""
        return self.moments.means(terms) * np.sqrt(self.moments.sizes)

    def changes(self, terms: np.ndarray, present: Present) -> np.ndarray:
        """Each term less what its own past predicts; 0 in rows that have no past, time or value."""
        moments = self.moments.only(present)
        used = moments.sizes > 0
        starts, codes = self.starts[used], (used.cumsum() - 1)[moments.codes]
        starts = starts.searchsorted(starts)
        age = np.arange(len(starts)) - starts
        later, changes = np.flatnonzero(age), np.zeros_like(terms)
        if len(later) < 2 * SHORT_LAGS:
            return changes
        lags = min(max(len(later) // MOMENTS_A_LAG, 3), MOST_LAGS, age.max())
        fitted = later[:: len(later) // FITTED_MOMENTS + 1]
        before = np.maximum(fitted - np.arange(1, lags + 1)[:, None], starts[fitted])
        predicted = np.empty(len(starts))
        for term, means, change in zip(
            terms, moments.means(terms).compress(used, 1), changes, strict=True
        ):
            past = means[before]  # the ridge leaves plain differences where nothing is learned
            gram = past @ past.T + 1e-9 * len(fitted) * np.eye(lags)
            coefficients = np.linalg.solve(gram, past @ (means[fitted] - past[0]))
            coefficients[0] += 1
            predict_from_past(means, starts, coefficients, predicted)
            np.subtract(term, predicted[codes], out=change)
        return changes * ((age[codes] > 0) & (moments.counts > 0))


@dataclass(frozen=True, eq=False)
class Design:
    """Which rows are related."""

    counts: np.ndarray  # float64[row]
    groups: Clusters | None
    clusters: list[Clusters]  # each way in which several rows share something
    series: list[Series]  # the table over time; and last, if there are groups, each of those

    @classmethod
    def of(cls, groups: np.ndarray | None, times: np.ndarray | None, counts: np.ndarray) -> Self:
        """From a number for each row's group, one that rises with its time, or both."""
        grouped, series = None if groups is None else Clusters.of(groups, counts), []
        if times is not None:
            moments = Clusters.of(times, counts * (times != NO_TIME))
            series.append(Series(moments, np.zeros(len(moments.sizes), np.intp)))
        if grouped and series:
            timed = moments.counts > 0  # the others are put aside, as a series of one moment
            cells = Clusters.of(
                (grouped.codes * len(moments.sizes) + moments.codes + 1) * timed, moments.counts
            )
            owners = np.empty(len(cells.sizes), np.intp)
            owners[cells.codes] = (grouped.codes + 1) * timed
            series.append(Series(cells, owners.searchsorted(owners)))
        clusters = [c for c in (grouped, *(s.moments for s in series)) if c and c.sizes.max() >= 2]
        return cls(counts, grouped, clusters, series)

    @cached
    def blocks(self) -> Clusters:
        """The closest relatives: short stretches of each series, or else the groups."""
        if not self.series:
            assert self.groups is not None
            return self.groups
        moments, starts = self.series[-1].moments, self.series[-1].starts
        span = max(round(STRETCH * len(starts) / len(self.counts)), 1)
        firsts = starts + (np.arange(len(starts)) - starts) // span
        return Clusters.of(firsts[moments.codes], self.counts)

    def changes(self, terms: np.ndarray, present: Present) -> list[tuple[np.ndarray, Clusters]]:
        """What is left of some terms within clusters, and after their own past. With each come
        the blocks of rows that are then taken to be independent.
        """
        found = [(self.groups.only(present).within(terms), self.groups)] if self.groups else []
        if self.series:
            moments, own = self.series[0].moments, self.series[-1]
            found.append((changes := own.changes(terms, present), own.moments))
            if moments.sizes.sum() >= 2 * len(moments.sizes):  # take out what a moment's rows share
                left = moments.only(present).within(changes if self.groups else terms)
                found.append((left, own.moments))
        return found


class Persistence:
    """How alike one column's terms are in related rows."""

    def __init__(self, design: Design, terms: np.ndarray) -> None:
        shares = design.counts / design.counts.sum()
        terms = terms - (terms @ shares)[:, None]
        spreads = np.sqrt(np.einsum("tr,tr,r->t", terms, terms, shares))
        terms /= spreads.clip(1e-5)[:, None]
        self.design, self.terms = design, terms if (spreads > 1e-5).all() else terms[spreads > 1e-5]

    @cached
    def correlations(self) -> list[np.ndarray]:
        """float64[term], for each of the design's clusters."""
        return [clusters.correlations(self.terms) for clusters in self.design.clusters]

    @cached
    def memories(self) -> list["Memory"]:
        """For each of the design's series. A group's own level is left to `correlations`."""
        terms, design = self.terms, self.design
        found = [Memory.of(series.levels(terms)) for series in design.series[:1]]
        if design.groups and design.series:
            found.append(Memory.of(design.series[1].levels(design.groups.within(terms))))
        return found


class Memory(NamedTuple):
    """How a column's terms follow their own past."""

    levels: np.ndarray  # float64[term, moment]
    covariances: np.ndarray  # float64[term, lag]: Σ level · later level, over the moments
    period: int  # if it goes round like a calendar, and else 0

    @classmethod
    def of(cls, levels: np.ndarray) -> Self:
        """By Wiener and Khinchin's theorem."""
        from scipy import fft

        length = levels.shape[1]
        size = fft.next_fast_len(2 * length, real=True)
        spectrum = fft.rfft(levels.astype(np.float32), size)
        spectrum *= spectrum.conj()
        covariances = fft.irfft(spectrum, size)[:, :length] / np.float64(length)
        lags = np.arange(length // FEWEST_CYCLES + 1)
        alike = covariances[0, lags] / (1 - lags / length)
        back = (alike > CYCLE * alike[0]) & (np.minimum.accumulate(alike) < 0)
        peaks = back & (alike >= np.append(alike[1:], -np.inf))
        return cls(levels, covariances, int(peaks.argmax()))


def design_effects(x: Persistence, y: Persistence) -> Effects:
    """How many rows like each one it takes to tell as much as an independent row.

    It is Kish's 1 + (m − 1)·ρₓ·ρᵧ for a cluster of m rows, plus Bartlett's sum over time.
    """
    if not (len(x.terms) and len(y.terms)):
        return 1.0
    design, excess = x.design, 0.0
    for series, *memories in zip(design.series, x.memories, y.memories, strict=True):
        sizes = series.moments.sizes
        excess += _serial_excess(*memories) * len(sizes) * design.counts.sum() / sizes.sum() ** 2
    effects: Effects = 1 + excess
    for clusters, a, b in zip(design.clusters, x.correlations, y.correlations, strict=True):
        alike = max(np.outer(a, b).max(), 0) * (1 + 1 / max(len(clusters.sizes) - 1, 1))
        effects = effects + min(alike, 1) * np.maximum(clusters.sizes - 1, 0)[clusters.codes]
    return effects if np.max(effects) > 1 + NEGLIGIBLE else 1.0


def _serial_excess(x: Memory, y: Memory) -> float:
    """The greatest 2 Σ Cₓ(k) Cᵧ(k) of any two terms, over the lags from 1."""
    length = x.levels.shape[1]
    at_once = np.outer(x.covariances[:, 0], y.covariances[:, 0])
    if period := min(filter(None, (x.period, y.period)), default=0):
        return max(_between_cycles(x.levels, y.levels, period, at_once), 0.0)
    scaled = 2 * x.covariances / np.maximum(1 - np.arange(length) / length, LEAST_OVERLAP)
    short, whole = (scaled[:, 1:stop] @ y.covariances[:, 1:stop].T for stop in (SHORT_LAGS, None))
    # Columns that depend on each other share their chance autocorrelations too.
    noise = LONG_LAG_NOISE * at_once / length**0.5 + 2.5 * (x.levels @ y.levels.T / length) ** 2
    lasting = (whole > noise) | (short > at_once / 2)
    return max(np.where(lasting, np.maximum(whole, short), short).max(), 0.0)


def _between_cycles(x: np.ndarray, y: np.ndarray, period: int, at_once: np.ndarray) -> float:
    """A calendar is no accident of the sample, so what counts is whether each cycle agrees."""
    cycles = x.shape[1] // period
    a, b = (side[:, : cycles * period].reshape(len(side), cycles, period) for side in (x, y))
    variances = np.einsum("icp,jcp->ijc", a, b).var(axis=2, ddof=1) / period
    return float((variances * (1 + 4 / (cycles - 1)) - at_once).max())
