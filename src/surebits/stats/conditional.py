"""The pooled test: whether what the conditions leave of two columns goes together.

Products of terms are added over the leaves first and squared afterwards, as Cochran, Mantel and
Haenszel do. Each choice of terms is a rung, and rungs are combined as those of a pair's ladder.
docs/mathematics.md has the formulas.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.ladder import LUCK, SIGNED_SHARE
from surebits._kernels.stats.strata import add_cell_powers
from surebits.stats.leaves import MOST_STATES, NEGLIGIBLE, Leaves, Residuals
from surebits.stats.significance import check_permutations
from surebits.stats.terms import over_blocks, products
from surebits.support.lazy import cached
from surebits.support.progress import progress

# The degrees of x and y on each rung, and its weight in the p-value.
RUNGS = {(1, 1): 0.55, (2, 2): 0.2, (4, 4): 0.09, (8, 1): 0.03, (1, 8): 0.03}
VARYING_WEIGHT = 0.1  # of a trend that changes with the conditions
STATES_WEIGHT = 0.5  # of a table, or of a category with more states than terms
ROWS_A_TERM = 2.4  # with fewer, correlations are near 1 by chance
MOST_EXPLAINED = 0.999  # 5 bits, which is about what a pair's ladder can show
# Neighbours show a missed common cause from this many standard errors, if they hold this share
# of the rows' own covariance.
MISFIT_Z, MISFIT_SHARE = 2.0, 0.03
BIT = np.log(2)


class Rung(NamedTuple):
    """One reading of a pair given the conditions. Amounts are in bits a row."""

    weight: float
    p_value: float
    raw: float
    chance: float
    spread: float  # under chance
    dof: float
    words: str = ""  # how x was read, if not by its states
    sign: float = 0.0

    @property
    def merit(self) -> float:
        """The score, less a charge for luck."""
        return self.raw - self.chance - LUCK * self.spread


def combined_p_value(rungs: Sequence[Rung]) -> float:
    """The weighted harmonic mean. The rungs overlap so much that it needs no scaling."""
    if len(rungs) == 1:
        return rungs[0].p_value
    evidence = sum(rung.weight / max(rung.p_value, 1e-300) for rung in rungs)
    return min(sum(rung.weight for rung in rungs) / evidence, 1.0)


class Pooled:
    """The products of two columns' residual terms."""

    def __init__(self, leaves: Leaves, x: Residuals, y: Residuals) -> None:
        self.leaves, self.x, self.y = leaves, x, y
        self.unexplained = (x.unexplained * y.unexplained) ** 0.5
        self.rows = leaves.free - max(x.spent, y.spent)
        self._kept = self.rows / max(leaves.free, 1e-300)  # a fit shrinks the variances twice
        self._masses, self._weights = leaves.unshrunk(max(x.spent, y.spent))
        self._sums, self._seen = self._moments(x.terms, y.terms)
        shuffled = products(y.scatter.T, x.scatter.T, leaves.per_free).T
        self._shuffled = shuffled[x.pairs][..., y.pairs]
        self._scatters = [(np.ones(len(s.scatter)) @ s.scatter)[s.pairs] for s in (x, y)]
        self._sizes: dict[tuple[int, int], float] = {}
        for (j, k), weight in RUNGS.items() if self._sums.size else ():
            size = x.count(j), y.count(k)
            if self.rows >= ROWS_A_TERM * sum(size):
                self._sizes[size] = self._sizes.get(size, 0.0) + weight

    @property
    def p_value(self) -> float:
        """Of its rungs together."""
        return combined_p_value(self.rungs) if self.rungs else 1.0

    @cached
    def rungs(self) -> list[Rung]:
        """Those that have anything to test."""
        found = [self._smooth(j, k, weight) for (j, k), weight in self._sizes.items()]
        if found:
            found += [self._varying(), *self._by_states()]
        return [rung for rung in found if rung.dof]

    def misfit(self) -> bool:
        """Whether a row's x goes with its neighbours' y, as only a missed common cause makes it."""
        leaves = self.leaves
        if leaves.numbers < 2:  # the leaves are then so narrow that they hold it fixed alone
            return False
        a, b, mass = (
            np.add.reduceat(leaves.masses * values, leaves.points[:-1])
            for values in (self.x.first, self.y.first, 1.0)
        )
        starts = leaves.points.searchsorted(leaves.bounds[:-1])
        others, pairs = (
            np.add.reduceat(p, starts) * np.add.reduceat(q, starts) - np.add.reduceat(p * q, starts)
            for p, q in ((a, b), (mass, mass))
        )
        own = (self.x.first * leaves.masses) @ self.y.first / leaves.rows
        least = max(MISFIT_Z * np.sqrt(others @ others), MISFIT_SHARE * abs(own) * pairs.sum())
        return bool(np.sign(own) * others.sum() > least)

    def permutation_p_value(self, permutations: int, seed: int) -> float:
        """(1 + hits) / (1 + permutations), for the smooth rungs and shuffles within the leaves."""
        leaves, x, y = self.leaves, self.x, self.y
        check_permutations(permutations, leaves.counts, leaves.sampled)
        observed = [self._smooth(j, k, weight) for (j, k), weight in self._sizes.items()]
        point = np.arange(len(leaves.points) - 1).repeat(np.diff(leaves.points))
        rows = np.lexsort((y.variable.states, x.variable.states, point))
        rows = rows.repeat(leaves.counts[rows].astype(np.int64))
        leaf = leaves.spread(np.arange(len(leaves.sizes)))[rows]
        a, b, rng = x.terms[:, rows], y.terms.T[rows], np.random.default_rng(seed)
        sums = np.empty((permutations, *self._sums.shape), np.float32)
        with progress("Permuting", permutations) as advance:
            for drawn in sums:
                drawn[:] = a @ b[np.argsort(leaf + rng.random(len(leaf)))]
                advance(1)
        excess = np.zeros(permutations)
        for (j, k), rung in zip(self._sizes, observed, strict=True):
            whitener = _whitener(self._variance(j, k), leaves.rows)
            squares = ((sums[:, :j, :k].reshape(permutations, -1) @ whitener) ** 2).sum(axis=1)
            excess += rung.weight / _tail(whitener.shape[1], squares)
            excess -= rung.weight / rung.p_value * (1 - 1e-5)  # a tie is a hit
        return (1 + np.count_nonzero(excess >= 0)) / (1 + permutations)

    def _moments(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Σ mass · product; and Σ mass · product², without and with each row's weight once more."""
        leaves = self.leaves

        def block(rows: slice) -> np.ndarray:
            a, b = left[:, rows].astype(float), right[:, rows].astype(float)
            sums = a @ (b * self._masses[rows]).T
            plain = np.square(a, out=a) @ (b := b * b * leaves.unbiased[rows]).T
            weighted = a @ (b * self._weights[rows]).T if leaves.sampled else plain
            return np.array([sums, plain, weighted])

        found = over_blocks(block, left.shape[1], left.size // 4)
        return found[0], found[1:]

    def _variance(self, j: int, k: int) -> np.ndarray:
        return self._shuffled[:j, :j, :k, :k].transpose(0, 2, 1, 3).reshape(j * k, j * k)

    def _test(
        self, sums: np.ndarray, variance: np.ndarray, seen: np.ndarray
    ) -> tuple[float, int, float]:
        """χ², its degrees of freedom, and the effect of sampling weights.

        Each sum has its variance under shuffles, or what its own squares show if that is more.
        Where sums are nearly collinear, scaling them unequally could raise χ², which is not let.
        """
        floor = NEGLIGIBLE * self.leaves.rows
        plain, weighted = seen + floor
        scales = weighted / np.minimum(plain, variance.diagonal() + floor)
        whitener = _whitener(variance, self.leaves.rows)
        scaled = sums / np.sqrt([scales, np.full_like(scales, scales.min())])
        squares = self._kept * ((scaled @ whitener) ** 2).sum(axis=1).min()
        return float(squares), whitener.shape[1], float(weighted.sum() / plain.sum())

    def _smooth(self, j: int, k: int, weight: float) -> Rung:
        sums, seen = self._sums[:j, :k], self._seen[:, :j, :k].reshape(2, -1)
        squares, dof, effect = self._test(sums.ravel(), self._variance(j, k), seen)
        a, b = (
            _whitener(scatter[:size, :size], self.leaves.rows)
            for scatter, size in zip(self._scatters, (j, k), strict=True)
        )
        explained = np.linalg.svd(a.T @ sums @ b, compute_uv=False) ** 2
        expected = (
            np.einsum("ij,kl,ijkl", a @ a.T, b @ b.T, self._shuffled[:j, :j, :k, :k]) * effect
        )
        trend = sums[0, 0] ** 2 / max(self._scatters[0][0, 0] * self._scatters[1][0, 0], 1e-300)
        signed = self.x.variable.levels > 1 < self.y.variable.levels
        sign = np.sign(sums[0, 0]) * (signed and trend >= SIGNED_SHARE * explained.sum())
        words = "trend" if j == 1 else "curve"
        bartlett = 1 - (j + k) / 2 / self.rows
        chance = expected / self._kept / 2 / BIT / bartlett
        return self._rung(weight, squares, dof, self._bits(explained), chance, words, sign)

    def _varying(self) -> Rung:
        """The first terms' product, times each of the conditions' own first terms."""
        leaves, modifiers = self.leaves, self.leaves.modifiers
        shuffled = self.x.scatter[:, 0] * self.y.scatter[:, 0] * leaves.per_free / leaves.sizes
        variance = products(modifiers, modifiers, leaves.masses * leaves.spread(shuffled))
        sums, seen = (
            m[..., 0] for m in self._moments(modifiers, self.x.terms[:1] * self.y.terms[:1])
        )
        squares, dof, effect = self._test(sums, variance, seen)
        bits = self._bits(np.array([squares * effect / self.rows]))
        chance = dof * effect / self.rows / 2 / BIT
        return self._rung(VARYING_WEIGHT, squares, dof, bits, chance, "changing trend")

    def _by_states(self) -> Iterator[Rung]:
        """Each category that has more states than terms, against each leading term of the other."""
        for side, other in ((self.x, self.y), (self.y, self.x)):
            wide = not side.variable.levels and len(side.variable.sizes) > MOST_STATES
            if wide and self.leaves.numbers:
                terms = range(other.count(2))
                found = [self._across_leaves(side, other, term) for term in terms]
                if found := [rung for rung in found if rung.dof]:
                    p_value, amounts = combined_p_value(found), np.array([r[2:6] for r in found])
                    raw, chance, _, dof = amounts.sum(axis=0).tolist()
                    spread = float(np.linalg.norm(amounts[:, 2]))
                    yield Rung(STATES_WEIGHT, p_value, raw, chance, spread, dof)

    def _across_leaves(self, side: Residuals, other: Residuals, term: int) -> Rung:
        """Whether a term agrees among a state's rows in different leaves, which has mean 0."""
        leaves, scatter = self.leaves, other.scatter[:, other.pairs[term, term]]
        states, sizes, total = (
            side.variable.states.astype(np.intp),
            side.variable.sizes,
            scatter.sum(),
        )
        variances = leaves.spread(scatter * leaves.per_free) * leaves.weights
        powers = np.zeros((2, len(sizes), 4))
        for values, out in zip((other.terms[term], variances), powers, strict=True):
            add_cell_powers(states, values * leaves.masses, leaves.bounds, out)
        (_, sums, squares, fourths), (_, expected, expected_squares, _) = powers.transpose(0, 2, 1)
        by_state = (2 * (expected**2 - expected_squares) / sizes**2).clip(0)
        variance = max(by_state.sum(), 2 * ((squares**2 - fourths) / sizes**2).sum())
        agreed = ((sums**2 - squares) / sizes).sum()
        if by_state.sum() <= NEGLIGIBLE:
            return Rung(1.0, 1.0, 0.0, 0.0, 0.0, 0)
        dof = by_state.sum() ** 3 / (by_state**1.5).sum() ** 2
        chi2 = dof + self._kept * agreed * np.sqrt(2 * dof / variance)
        chance = np.sqrt(dof * variance / 2) / total / 2 / BIT
        beyond = self._bits(np.array([agreed / total])) if agreed > 0 else agreed / total / 2 / BIT
        return self._rung(1.0, max(chi2, 0), dof, max(beyond + chance, 0), chance)

    def _bits(self, explained: np.ndarray) -> float:
        """The information of Gaussian columns with these squared canonical correlations, or of
        fair coins if both are categories; but no more than either column has left to give.

        A Gaussian pair's are ρ², ρ⁴ and so on, so both the first and their sum give it exactly.
        """
        squares = explained.clip(0, MOST_EXPLAINED)
        nats = max(-np.log1p(-squares.max(initial=0)), np.log1p(squares.sum()))
        if max(self.x.variable.levels, self.y.variable.levels) <= 2:
            r = np.sqrt(squares)
            nats = ((1 + r) * np.log1p(r) + (1 - r) * np.log1p(-r)).sum()
        return float(min(nats / 2 / BIT, self.x.entropy, self.y.entropy))

    def _rung(
        self,
        weight: float,
        squares: float,
        dof: float,
        raw: float,
        chance: float,
        words: str = "",
        sign: float = 0.0,
    ) -> Rung:
        spread = chance * np.sqrt(2 / max(dof, 1))
        return Rung(weight, float(_tail(dof, squares)), raw, chance, spread, dof, words, sign)


def _whitener(matrix: np.ndarray, rows: float) -> np.ndarray:
    """W such that WᵀMW is the identity, without the directions that are only rounding."""
    values, vectors = np.linalg.eigh(matrix)
    kept = values > NEGLIGIBLE * rows
    return vectors[:, kept] / np.sqrt(values[kept])


def _tail(dof: float, squares: float | np.ndarray) -> np.ndarray:
    from scipy.special import chdtrc

    return np.maximum(chdtrc(max(dof, 1), squares), 1e-300)
