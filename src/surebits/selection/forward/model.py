"""A small additive model: least squares for a quantity's normal score, and logistic for classes.

Its terms have a ridge. A category of many states has an effect for each instead, fitted in turn
with the rest (backfitting), so that its indicators are never written out.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from surebits.counting.sums import weighted_sums
from surebits.selection.forward.views import Terms
from surebits.stats.terms import products

RIDGE = 3.0  # on a term of variance 1, or on an indicator
MOST_CLASSES = 32  # the rarer ones are taken together
MOST_STEPS = 12
SETTLED = (0.02, 0.5)  # nats in all that one more step would gain: `SETTLED_A_ROW` within these
SETTLED_A_ROW = 1e-5
STALE = 5e-3  # nats a row: a fall in the loss that has changed the curvature
LEAST_VARIANCE = 1e-6  # of a quantity's residuals, below which only rounding is left
LEAST_SCATTER = 0.25  # lower, and a column seems to help classes that are already settled
ROUNDING = 1e-6  # of a loss in single precision


class Block(NamedTuple):
    """What a view adds to the model: terms with their ridges, or else an effect for each state."""

    terms: np.ndarray  # float32[term, row]
    ridges: np.ndarray
    dof: float  # that it spends on each output
    states: np.ndarray | None = None


class Effects(NamedTuple):
    """A category's part of the model."""

    block: Block
    states: np.ndarray  # intp[row]
    values: np.ndarray  # float64[output, state]
    curvature: np.ndarray  # likewise; 0 until it is needed, and again when it is stale


class Outcome:
    """The target as float32[output, row]: its normal score, its rarer class, or all its classes."""

    def __init__(self, target: Terms, is_quantity: bool) -> None:
        self.is_quantity = is_quantity
        if is_quantity:
            self.values = target.by_row(1)
            return
        classes = target.variable.commonest(MOST_CLASSES)
        named = np.arange(len(classes.sizes))[len(classes.sizes) == 2 :]
        self.values = (classes.states == named[:, None]).astype(np.float32)

    def start(self, masses: np.ndarray) -> np.ndarray:
        """The best constant for each output."""
        sums = self.values @ masses
        if self.is_quantity:
            return sums / masses.sum()
        return np.log((sums + 0.01) / (masses.sum() - sums * (len(sums) == 1) + 0.01))

    def expect(self, linear: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Fill in the means, and give each row's loss: half its squared error, or its surprise."""
        if self.is_quantity:
            means[:] = linear
            return (self.values[0] - linear[0]) ** 2 / 2
        top = linear.max(axis=0) if len(linear) > 1 else np.maximum(linear[0], 0)
        np.exp(np.maximum(np.subtract(linear, top, out=means), -30, out=means), out=means)
        total = means.sum(axis=0) if len(linear) > 1 else means[0] + np.exp(-top.clip(max=30))
        means /= total
        top -= np.einsum("or,or->r", self.values, linear)
        return np.add(np.log(total, out=total), top, out=top)

    def nats(self, before: float, after: float) -> float:
        """The information a row that a fall in the mean loss stands for."""
        if not self.is_quantity:
            return before - after
        return float(np.log(max(before, LEAST_VARIANCE) / max(after, LEAST_VARIANCE)) / 2)


class Model:
    """Rows of mass 0 are held out: they are predicted, and not learned from.

    A row's residuals have covariance ``spread × Σ``, with one Σ for all rows. That is exact for
    one output, and lets many classes share one matrix of curvatures.
    """

    _curvature: np.ndarray  # float64[term, term]

    def __init__(self, outcome: Outcome, masses: np.ndarray, slack: float = 1.0) -> None:
        """With more ``slack``, a fit stops so many times further from the best."""
        self.outcome, self.masses, self.mass = outcome, masses.astype(np.float32), masses.sum()
        self._room = np.ones((1, len(masses)), np.float32)
        self._settled = slack * np.clip(SETTLED_A_ROW * self.mass, *SETTLED)
        self.ridges = np.full(1, 1e-6)
        self.coefficients = outcome.start(masses)[None]  # [term, output]
        self.effects: list[Effects] = []
        self.linear = self.coefficients.T.astype(np.float32) * self._room
        self.means, self.residuals = np.empty((2, *self.linear.shape), np.float32)
        self.dispersion = self.scatter = self.dof = 1.0
        self._evaluate()
        self._curve()
        self._whiten()

    @property
    def terms(self) -> np.ndarray:
        """float32[term, row]."""
        return self._room[: len(self.ridges)]

    def add(self, *blocks: Block, like: "Model | None" = None) -> None:
        """Take in some views, and refit. Categories start from their effects in ``like``."""
        known = len(self.ridges)
        for block in blocks:
            self._append(block)
        if like and self.effects:
            self._start_from(like)
        new = products(self.terms[known:], self.terms, self.weights)
        self._curvature = np.block([[self._curvature, new[:, :known].T], [new]])
        self._invert()
        self._fit()
        if len(blocks) > 1:  # the ridges go with the dispersion, which has just changed much
            self._whiten()
            self._invert()
            self._fit()
        self._whiten()

    def rise_without(self, block: Block, start: int) -> float:
        """About how much greater the loss a row would be without a block (Wald, 1943).

        Its terms begin at ``start``. For a category, no other pick is taken to make up for it.
        """
        unwhitened = np.linalg.pinv(self._whitening)
        if block.states is not None:
            (category,) = (effects for effects in self.effects if effects.block is block)
            own, sizes = category.values.T @ unwhitened, np.bincount(category.states, self.weights)
            own -= sizes @ own / sizes.sum()
            return float((sizes @ own**2).sum() / 2 / self.mass)
        terms = slice(start, start + len(block.terms))
        own = self.coefficients[terms] @ unwhitened
        return float((own * np.linalg.solve(self.inverse[terms, terms], own)).sum() / 2 / self.mass)

    def _append(self, block: Block) -> None:
        outputs, size = len(self.linear), len(self.ridges) + len(block.terms)
        if block.states is not None:
            states = block.states.astype(np.intp)  # or NumPy converts them at every use
            self.effects.append(Effects(block, states, *np.zeros((2, outputs, states.max() + 1))))
        if size > len(self._room):
            terms, self._room = self.terms, np.empty((size * 3, len(self.masses)), np.float32)
            self._room[: len(terms)] = terms
        self._room[len(self.ridges) : size] = block.terms
        self.ridges = np.append(self.ridges, block.ridges)
        self.coefficients = np.vstack([self.coefficients, np.zeros((len(block.terms), outputs))])
        self.dof += block.dof

    def _start_from(self, like: "Model") -> None:
        for own, other in product(self.effects, like.effects):
            if own.block is other.block:
                own.values[:] = other.values
                self.linear = self.linear + own.values.astype(np.float32).take(own.states, axis=1)
        self._evaluate()

    def _evaluate(self) -> None:
        self.losses = self.outcome.expect(self.linear, self.means)
        np.subtract(self.outcome.values, self.means, out=self.residuals)
        self.loss = float((self.losses * self.masses).sum(dtype=np.float64)) / self.mass

    def _variances(self) -> np.ndarray:
        quantity = self.outcome.is_quantity
        return np.ones_like(self.means) if quantity else self.means * (1 - self.means)

    def _curve(self) -> None:
        """Find Σ, each row's spread, and the inverse of the terms' curvature."""
        means, variances = self.means, self._variances()
        covariance = -products(means, means, self.masses) / self.mass
        np.fill_diagonal(covariance, variances @ self.masses / self.mass + 1e-9)
        sizes, axes = np.linalg.eigh(covariance)
        used = np.arange(len(sizes))[len(sizes) > 1 :]  # classes add up to 1
        sizes, axes = sizes[used].clip(1e-9), axes[:, used]
        self._whitening, self._size = (axes / np.sqrt(sizes)).T.astype(np.float32), sizes.mean()
        if len(means) == 1:
            self.spread = variances[0] / np.float32(self._size)
        else:
            whitened = (self._whitening**2).sum(axis=0) @ means
            self.spread = (whitened - ((self._whitening @ means) ** 2).sum(0)).clip(0) / len(sizes)
        self.weights, self._curved_at = self.spread * self.masses, self.loss
        self._curvature = products(self.terms, self.terms, self.weights)
        for effects in self.effects:
            effects.curvature[:] = 0
        self._invert()

    def _invert(self) -> None:
        self.penalty = self.dispersion / self._size  # what a ridge of 1 adds to the curvature
        curvature = self._curvature
        floor = 1e-6 * curvature.diagonal()  # for the rounding of single precision
        self.inverse = np.linalg.inv(curvature + np.diag(self.ridges * self.penalty + floor))

    def _whiten(self) -> None:
        left = max(self.mass - self.dof, self.mass / 4)
        if self.outcome.is_quantity:
            self.dispersion = max(2 * self.loss * self.mass / left, LEAST_VARIANCE)
        self.whitened = self._whitening @ self.residuals / np.float32(self.dispersion**0.5)
        if not self.outcome.is_quantity:
            # Where classes are nearly told apart, the ridge makes the model expect larger
            # residuals than it leaves. This is their ratio, as in Wedderburn (1974).
            seen = (self.whitened**2 @ self.masses).mean() * self.mass / left
            self.scatter = float(np.clip(seen / (self.weights.sum() + 1e-30), LEAST_SCATTER, 1))

    def _fit(self) -> None:
        """Newton's method; with many classes, conjugate gradients that it preconditions."""
        direction, last = np.zeros_like(self.coefficients), np.inf
        for _ in range(MOST_STEPS):
            least = self._settled * self.dispersion
            moved = sum(self._backfit(effects, least) for effects in reversed(self.effects))
            if self._curved_at - self.loss > STALE and not self.outcome.is_quantity:
                self._curve()
            ridges = self.ridges[:, None] * self.dispersion
            slope = products(self.residuals, self.terms, self.masses).T - ridges * self.coefficients
            newton = self.inverse @ slope @ (self._whitening.T @ self._whitening)
            steepness = max((slope * newton).sum(), 1e-300)
            if steepness / 2 + moved < least:
                return
            direction = newton + direction * (len(self.linear) > 1) * min(steepness / last, 1)
            change, last = direction.T.astype(np.float32) @ self.terms, steepness
            self._step(self.coefficients, ridges, slope, direction, change)

    def _backfit(self, category: Effects, least: float) -> float:
        """One step for a category's effects, unless it would gain under ``least``; and its gain."""
        _, states, effects, curvature = category

        by_state = partial(weighted_sums, states, effects.shape[1], masses=self.masses)
        if not curvature.any():
            curvature[:] = by_state(self._variances())
        ridge = RIDGE * self.dispersion
        slope = by_state(self.residuals) - ridge * effects
        direction = slope / (curvature + ridge)
        if (slope * direction).sum() / 2 < least:
            return 0.0
        change = direction.astype(np.float32).take(states, axis=1)
        return self._step(effects, ridge, slope, direction, change)

    def _step(
        self,
        values: np.ndarray,
        ridges: np.ndarray | float,
        slope: np.ndarray,
        direction: np.ndarray,
        change: np.ndarray,
    ) -> float:
        """Move some coefficients as far as the curvature says, or less if that gains nothing.

        ``change`` is what the direction does to the predictions. It returns about what was gained.
        """
        rise, ridge = (slope * direction).sum(), (ridges * direction**2).sum()
        lean = (ridges * values * direction).sum()
        if len(change) == 1:
            bend = self._variances()[0] * change[0] ** 2
        else:
            bend = np.einsum("or,or,or->r", self.means, change, change)
            bend -= np.einsum("or,or->r", self.means, change) ** 2
        length = rise / max(float((bend * self.masses).sum()) + ridge, 1e-300)
        start, loss = self.linear, self.loss
        for _ in range(MOST_STEPS):
            self.linear = np.float32(length) * change
            self.linear += start
            self._evaluate()
            if self.loss + length * (lean + length * ridge / 2) / self.mass <= loss + ROUNDING:
                break
            length /= 2
        else:
            self.linear, length = start, 0.0
            self._evaluate()
        values += length * direction
        return float(length * rise / 2)
