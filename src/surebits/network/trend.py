"""Shrink a table towards a regression, since most combinations of bins hold few rows or none."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from surebits.stats.terms import Variable

DEGREE = 3  # of a number's terms
MAX_INDICATORS, MAX_INTERCEPTS = 16, 64
MAX_COMBINATIONS = 2**14  # of the parents' states, that the regression is fitted to
MAX_STEPS, SETTLED = 30, 0.05  # Newton's steps, and the gain in nats at which they stop
STRENGTHS = 2.0 ** np.arange(-5, 14)  # the rows that the regression may count for

# The best of a few powers of ten, for held-out rows of simulated and real tables.
LOOSE, TIGHT = 0.1, 10.0  # ridges: on intercepts and straight terms, and on curved ones
STRAYS = 0.1  # rows for each state, in the whole table, that follow no trend


class Trend:
    """A multinomial logit of a node on its parents, in products of their terms.

    For numbers that are jointly normal in their ranks it is the Gaussian regression. Each member
    comes as the rows in its states, and how many of those states are in order. The node is last.
    """

    def __init__(self, members: Sequence[tuple[np.ndarray, int]]) -> None:
        columns = [Variable(np.arange(len(n)), n + 0.5, levels) for n, levels in members]
        *given, (own, own_curved) = map(_terms, columns)
        self.parents = [terms for terms, _ in given]
        self.shape = [len(column.sizes) for column in columns[:-1]]
        self.offsets = np.log(columns[-1].sizes)
        self.basis = np.vstack([own, columns[-1].indicators(MAX_INTERCEPTS)])
        curved = np.concatenate([[False], *(curved for _, curved in given)])
        used = np.zeros((len(curved), len(self.basis)), bool)
        used[0, len(own) :] = used[1:, : len(own)] = True
        self.inputs, self.outputs = used.nonzero()  # each coefficient's pair of terms
        own_curved = np.pad(own_curved, (0, len(self.basis) - len(own)))
        self.ridge = np.where(curved[self.inputs] | own_curved[self.outputs], TIGHT, LOOSE)
        self.coefficients = np.zeros(len(self.ridge))

    def fitted(self, counts: np.ndarray) -> np.ndarray:
        """P(state | parents), by combination and state as the counts are. It starts warm."""
        chosen, sample = _thinned(counts)
        states = np.unravel_index(chosen, self.shape)
        terms = [own.take(at, axis=1) for own, at in zip(self.parents, states, strict=True)]
        self._climb(np.vstack([np.ones(len(chosen)), *terms]).T, sample)
        effects = self._effects(self.coefficients)
        parts = np.split(effects[1:], np.cumsum([len(own) for own in self.parents[:-1]]))
        table = _softmax(
            reduce(
                lambda above, more: (above[:, None] + more).reshape(-1, more.shape[1]),
                (own.T @ part for own, part in zip(self.parents, parts, strict=True)),
                effects[:1],
            )
        )
        stray = STRAYS / (counts.sum() + STRAYS * counts.shape[1])
        return table * (1 - stray * counts.shape[1]) + stray

    def _effects(self, coefficients: np.ndarray) -> np.ndarray:
        """float64[term, state]: what a constant and each term of the parents add to the logits."""
        products = np.zeros((1 + sum(map(len, self.parents)), len(self.basis)))
        products[self.inputs, self.outputs] = coefficients
        effects = products @ self.basis
        effects[0] += self.offsets
        return effects

    def _climb(self, terms: np.ndarray, counts: np.ndarray) -> None:
        """Newton's method on the penalised likelihood, with steps halved until they gain."""
        totals, outputs = counts.sum(axis=1, keepdims=True), self.basis[self.outputs]
        cells = np.flatnonzero(counts)

        def assess(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            shares = _softmax(terms @ self._effects(coefficients))
            fit = counts.take(cells) @ np.log(shares.take(cells) + 1e-300)
            return fit - self.ridge @ coefficients**2 / 2, shares

        worth, shares = assess(self.coefficients)
        for _ in range(MAX_STEPS):
            expected = totals * shares
            slope = (terms.T @ (counts - expected) @ self.basis.T)[self.inputs, self.outputs]
            slope -= self.ridge * self.coefficients
            means = terms[:, self.inputs] * (shares @ self.basis.T)[:, self.outputs]
            means *= np.sqrt(totals)
            curvature = np.diag(self.ridge + 1e-12 * totals.sum()) - means.T @ means
            for masses, output in zip(expected.T, outputs.T, strict=True):
                moments = (terms.T * masses) @ terms
                curvature += moments[self.inputs][:, self.inputs] * np.outer(output, output)
            step = np.linalg.solve(curvature, slope)
            while (
                step @ slope > SETTLED and (tried := assess(self.coefficients + step))[0] <= worth
            ):
                step /= 2
            if not step @ slope > SETTLED:
                return
            self.coefficients += step
            worth, shares = tried


def strength(counts: np.ndarray, totals: np.ndarray, prior: np.ndarray, unit: np.ndarray) -> float:
    """The s for which (count + s·prior) / (total + s) best predicts a row that is left out.

    The arrays run over the cells that occur. `unit` is the mass of one row in each.
    """
    fits = [counts @ np.log((counts - unit + s * prior) / (totals - unit + s)) for s in STRENGTHS]
    return float(STRENGTHS[::-1][np.round(fits[::-1], 6).argmax()])


def _terms(column: Variable) -> tuple[np.ndarray, np.ndarray]:
    """float64[term, state], and which terms are curved."""
    if not column.levels:
        terms = column.indicators(MAX_INDICATORS)
        return terms, np.zeros(len(terms), bool)
    gaps, smooth = column.gaps(), column.smooth(DEGREE, normal=True)
    return np.vstack([gaps, smooth]), np.arange(len(gaps) + len(smooth)) > len(gaps)


def _thinned(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The combinations that occur, or a systematic sample in proportion to their rows."""
    totals = counts.sum(axis=1)
    chosen = np.flatnonzero(totals)
    most = int(np.clip(totals.sum(), 2**10, MAX_COMBINATIONS)) + 1
    if len(chosen) <= most:
        return chosen, counts[chosen]
    step = totals.sum() / most
    hits = totals.cumsum().searchsorted((np.arange(most) + 0.5) * step)
    chosen, times = np.unique(hits, return_counts=True)
    return chosen, counts[chosen] * (times * step / totals[chosen])[:, None]


def _softmax(logits: np.ndarray) -> np.ndarray:
    from scipy.special import softmax

    return softmax(logits, axis=1)
