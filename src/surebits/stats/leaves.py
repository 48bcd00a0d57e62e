"""The rows, arranged in leaves; and what a fit to the loose numbers leaves of a column there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surebits._kernels.coding.quantiles import FEW_VALUES
from surebits._kernels.stats.strata import centre_runs, scatter_runs
from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes, joint_codes, rank_keys, sort_order
from surebits.counting.weights import RowWeights
from surebits.stats.information import margin_entropy
from surebits.stats.splines import CROSSED_STATES, Projection, design, factors, write_splines
from surebits.stats.terms import FINE_RANKS, Variable
from surebits.support.threads import thread_map

LEAF_ROWS = 8  # centring a leaf costs one of them
DEGREE, MOST_STATES = 8, 12  # of a column's terms
HEAVY_TIE = 0.1  # of the rows. Ranks of their residuals would only magnify the errors of the fit
INDEX_SPLINES = 7
GAP_ROUNDS = 6
NARROW = 0.01  # of √rows: the most Σ `Leaves.offsets`², and so the bias of a test, with no fit
MOST_MODIFIERS = 12
NEGLIGIBLE = 1e-8  # a variance, of a term's 1, that is only rounding


class Residuals(NamedTuple):
    """What the conditions leave of a column, with the rows in `Leaves.order`."""

    variable: Variable
    terms: np.ndarray  # float32[term, row], with mean 0 in each leaf
    first: np.ndarray  # float32[row], the first term before it was centred in the leaves
    scatter: np.ndarray  # float64[leaf, pair of terms]
    spent: float  # degrees of freedom, by the fit
    entropy: float  # about what is left of it, in bits
    unexplained: float  # the share of a number's variance that the fit leaves; or else 1

    @property
    def pairs(self) -> np.ndarray:
        """int[term, term]: where each pair is in `scatter`."""
        j, k = np.indices((len(self.terms),) * 2)
        return (later := np.maximum(j, k)) * (later + 1) // 2 + np.minimum(j, k)

    def count(self, degree: int) -> int:
        """How many terms make up a polynomial of this degree, with any gaps from the second."""
        wanted = degree + (degree > 1 and self.variable.has_gaps)
        return min(wanted, len(self.terms)) if self.variable.levels else len(self.terms)


def _bounds(labels: np.ndarray) -> np.ndarray:
    """Where each run of equal labels starts, and where the last ends."""
    return np.flatnonzero(np.r_[True, labels[1:] != labels[:-1], True])


def _cut(
    groups: np.ndarray, numbers: Sequence[Variable], masses: np.ndarray, size: float
) -> np.ndarray:
    """Each point's leaf: groups are sliced by each number in turn, about equally often."""
    for done, number in enumerate(numbers):
        order = sort_order(groups * len(number.sizes) + number.states)
        bounds, mass = _bounds(groups[order]), masses[order]
        totals, lengths = np.add.reduceat(mass, bounds[:-1]), np.diff(bounds)
        slices = np.rint((totals / size) ** (1 / (len(numbers) - done)) + 1e-6).clip(1, 2**31)
        below = mass.cumsum() - mass / 2 - (totals.cumsum() - totals).repeat(lengths)
        own = np.floor(below * (slices / totals).repeat(lengths) + 1e-6)
        own = np.minimum(own, slices.repeat(lengths) - 1)
        labels = own + (slices.cumsum() - slices).repeat(lengths)
        groups[order] = np.r_[0, np.cumsum(labels[1:] != labels[:-1])]
    return groups


class Leaves:
    """The rows in order of cell, leaf and point, and the fit to the loose numbers.

    No leaf spans more than one ``step`` of a number's normal score.
    """

    def __init__(
        self,
        cells: Codes,
        loose: Sequence[Variable],
        exact: Sequence[Variable],
        row_weights: RowWeights,
        step: float,
    ) -> None:
        length = len(cells.array)
        masses = row_weights.effective(length)
        self.rows, self.numbers, self.step = float(masses.sum()), len(loose), step
        point = Variable.of_codes(joint_codes([cells, *(v.codes for v in loose)]), masses)
        some_row = np.empty(len(point.sizes), np.int64)
        some_row[point.states] = np.arange(length)

        def at_points(variables: Sequence[Variable]) -> list[Variable]:
            return [replace(v, states=v.states[some_row]) for v in variables]

        # Weights that depend on both columns bias each leaf a little, so there must be fewer.
        size = max(LEAF_ROWS, row_weights.sampled * self.rows**0.5)
        leaf = _cut(cells.array[some_row].astype(np.int64), at_points(loose), point.sizes, size)
        for number in at_points(loose) if step < np.inf else ():
            steps = rank_keys(np.rint(number.normal_scores / step).astype(np.int64))[0]
            leaf = rank_keys(leaf * steps.size + steps.array)[0].array.astype(np.int64)
        by_leaf = sort_order(leaf)
        some_row, place = some_row[by_leaf], np.empty_like(by_leaf)
        place[by_leaf] = np.arange(len(place))
        self.order = sort_order(place[point.states])  # the rows' positions in the table
        self.points = _bounds(point.states[self.order])
        self.bounds = self.points[_bounds(leaf[by_leaf])]  # of the leaves
        self._cells = _bounds(cells.array[some_row])  # among the points
        self._point_masses = point.sizes[by_leaf]

        self.masses, self.counts = masses[self.order], row_weights.counts(length)[self.order]
        self.weights = np.ones(length)  # of one row; Σw² / Σw, where it stands for several
        if row_weights.sampled:
            self.weights = row_weights.design_effects(np.arange(length))[self.order]
        self.sizes = self.sums(self.masses)
        free = self.sizes - self.sums(self.masses * self.weights) / self.sizes  # m − 1, unweighted
        self.per_free = np.divide(1, free, np.zeros_like(free), where=free > 1e-6 * self.sizes)
        self.frees, self.free = free, float(free.clip(0).sum())
        self.sampled = row_weights.sampled
        self.unbiased = self.masses * self.spread(self.sizes * self.per_free)

        loose, exact = at_points(loose), at_points(exact)
        self._loose = loose
        degree = 2 if len(loose) + len(exact) <= 2 else 1
        own = thread_map(lambda v: factors(v, degree), [*loose, *exact], 10 * length)
        modifiers = [f for parts in own for part in parts for f in part]
        constant = np.ones(len(place), np.float32)
        self.modifiers = self._to_rows(np.array([constant, *modifiers[:MOST_MODIFIERS]]))
        self.offsets = np.empty((len(loose), length), np.float32)  # from the leaf's mean
        for parts, out in zip(own, self.offsets, strict=False):
            out[:] = self._to_rows(parts[0])
        centre_runs(self.offsets, self.masses, self.bounds)
        distances = (self.offsets**2 @ self.masses).sum()
        self.width = (distances / max(self.free * self.numbers, 1e-9)) ** 0.5
        self._wide = distances > NARROW * self.rows**0.5
        self.may_drift = self._wide and len(self._cells) - 1 > CROSSED_STATES + 1
        lengths = np.diff(ends := self.points[self._cells])
        squares, sizes = np.add.reduceat([self.masses * self.weights, self.masses], ends[:-1], 1)
        self._spare = self.rows - float((squares / sizes).sum()) + 1  # each cell costs a row
        self._scales: np.ndarray | float = 1.0
        if row_weights.sampled:  # a heavy row is nearer its cell's mean, in both columns
            squares, sizes = squares.repeat(lengths), sizes.repeat(lengths)
            variances = 1 - 2 * self.weights / sizes + squares / sizes**2
            self._scales = np.sqrt(variances.clip(1e-3) / (1 - squares / sizes**2).clip(1e-3))
        functions = np.empty((0, len(place)), np.float32)
        if loose and self._spare > 0:
            functions = design(loose, exact, self._spare)
        if len(self._cells) > 2:
            self._centred(functions)
        self._fit = Projection(functions, self._point_masses)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows in each leaf."""
        return np.add.reduceat(values, self.bounds[:-1], -1)

    def spread(self, by_leaf: np.ndarray) -> np.ndarray:
        """Each row's value, from its leaf's."""
        return by_leaf.repeat(np.diff(self.bounds))

    def unshrunk(self, spent: float) -> tuple[np.ndarray, np.ndarray]:
        """The masses, given back what centring and a fit take from heavy rows more than light.

        And the weights of the rows' squares. A heavy row lends its residual to its neighbours, so
        it shows too little of its own part in a sum, as MacKinnon and White (1985) found.
        """
        if not self.sampled:
            return self.masses, self.weights
        sizes, free = self.spread(self.sizes), self.spread(self.frees)
        excess = self.weights - (sizes - free)
        fit = 1 + excess * spent / self.rows
        raised, lent = fit + excess / sizes, fit * free / np.maximum(sizes - self.weights, 1e-9)
        return self.masses * raised, self.weights * (raised * lent) ** 2

    def residuals(self, variable: Variable) -> Residuals:
        """A number's terms are those of its residual, unless it has few values or a heavy tie."""
        scale = self._loose[0].scale if self._loose else variable.scale
        variable = replace(variable, states=variable.states[self.order], scale=scale)
        fits, levels, source, unexplained = [self._fit], variable.levels, variable, 1.0
        distinct = levels > FEW_VALUES and (
            variable.sizes[:levels].max() < HEAVY_TIE * variable.sizes[:levels].sum()
        )
        if self.numbers and len(variable.sizes) > 1 and (distinct or self._wide):
            first = variable.normal_scores[None] if levels else variable.indicators(1)
            present = variable.states < (levels or len(variable.sizes))
            fitted = self._fitted(first, fits)
            for _ in range(GAP_ROUNDS * variable.has_gaps):  # so that gaps do not flatten the fit
                fitted = self._fitted(first := np.where(present, first, fitted), fits)
            if self.numbers > 1 and self._spare > 8 * INDEX_SPLINES:
                # A curve of the fit, or of its spread, is what products of pairs follow badly.
                spread = self._fitted(np.abs(first - fitted), fits)
                fits.append(self._curves_of(np.vstack([fitted, spread])))
                fitted += self._fitted(first - fitted, fits[1:])
            left = (first - fitted)[0]
            unexplained = left**2 @ self.masses / self.rows if distinct else 1.0
            if distinct and unexplained > NEGLIGIBLE:
                source = Variable.of_numbers(
                    np.where(present, left / self._scales, np.nan), self.masses
                )
        source = source.coarsened(FINE_RANKS)
        basis = source.basis(0 if levels and self._holds(variable) else DEGREE, MOST_STATES - 1)
        terms = basis.take(source.states, axis=1)
        if self._wide:
            terms -= self._fitted(terms, fits)
        first = terms[:1].sum(axis=0)
        centre_runs(terms, self.masses, self.bounds)
        scatter = np.empty((len(self.sizes), len(terms) * (len(terms) + 1) // 2))
        scatter_runs(terms, self.masses, self.bounds, scatter)
        spent = sum(fit.rank for fit in fits) / max(self._spare, 1e-300) * self.free
        return Residuals(
            variable, terms, first, scatter, spent, self._entropy(variable), unexplained
        )

    def _holds(self, variable: Variable) -> bool:
        """Whether a condition has its order or the reverse, and leaves only the fit's errors."""
        states, levels = variable.states[self.points[:-1]], variable.levels
        if len(states) < len(self.order) and (self._to_rows(states[None]) != variable.states).any():
            return False
        gaps, ways = states == levels, (states, levels - 1 - states)
        alike = (v.states for v in self._loose if v.levels == levels)
        return any(((own == way) | gaps).all() for own in alike for way in ways)

    def fitted_ratio(self, variable: Variable, states: int) -> float:
        """Within the cells, the variance that the fit explains beyond chance, over what it leaves.

        It is that of the normal score, or the greatest among so many categories.
        """
        terms = variable.normal_scores[None] if variable.levels else variable.indicators(states)
        terms = terms[:, self.order]
        whole, left = (
            (terms - self._fitted(terms, f)) ** 2 @ self.masses for f in ([], [self._fit])
        )
        ratio = (whole / np.maximum(left, NEGLIGIBLE)).max(initial=0) - 1
        return max(float(ratio) - self._fit.rank / max(self._spare, 1), 0.0)

    def _entropy(self, variable: Variable) -> float:
        """Within the leaves, by Miller and Madow's correction, if they can show so few states."""
        whole = margin_entropy(variable.sizes)
        if len(variable.sizes) > LEAF_ROWS:
            return whole
        leaf = Codes(self.spread(np.arange(len(self.sizes))), len(self.sizes))
        cells = count_cells(leaf, variable.codes, RowWeights(self.masses[None]))
        missed = (len(cells.x) - leaf.size) / (2 * self.rows * np.log(2))
        return min(margin_entropy(cells.mass) - margin_entropy(self.sizes) + missed, whole)

    def _curves_of(self, indices: np.ndarray) -> Projection:
        """The fit by splines of each of ``indices[index, row]``, beyond the shared fit."""
        indices = self._centred(indices.take(self.points[:-1], axis=1), within_cells=False)
        functions = np.zeros((len(indices), INDEX_SPLINES, indices.shape[1]), np.float32)
        for index, out in zip(indices, functions, strict=True):
            variance = index**2 @ self._point_masses / self.rows
            if variance > NEGLIGIBLE:
                write_splines(np.tanh(index / (3 * np.sqrt(variance))), out)
        functions = self._centred(functions.reshape(-1, indices.shape[1]))
        functions -= self._fit(functions)
        return Projection(functions, self._point_masses)

    def _fitted(self, values: np.ndarray, fits: Sequence[Projection]) -> np.ndarray:
        """The fit to ``values[column, row]``. It is the same for all the rows of a point."""
        if len(self.points) <= len(self.order):
            values = np.add.reduceat(values * self.masses, self.points[:-1], 1) / self._point_masses
        fitted = self._centred(values.astype(np.float32, "C"))
        explained = [fit(fitted) for fit in fits]
        np.subtract(values, fitted, out=fitted)  # which leaves the cells' means
        for part in explained:
            fitted += part
        return self._to_rows(fitted)

    def _centred(self, at_points: np.ndarray, within_cells: bool = True) -> np.ndarray:
        bounds = self._cells if within_cells else self._cells[[0, -1]]
        centre_runs(at_points, self._point_masses, bounds)
        return at_points

    def _to_rows(self, at_points: np.ndarray) -> np.ndarray:
        if len(self.points) > len(self.order):
            return at_points
        return at_points.repeat(np.diff(self.points), axis=1)
