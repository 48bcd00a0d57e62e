"""What a view would add to the model, by Rao's score test.

Its terms are taken less their fit on the model's, and made orthonormal. Each product with a
residual is then set against the larger of two variances: the model's, and the one that the rows
show (White, 1980). Neither alone holds its level for both rare classes and uneven spread.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits.counting.sums import weighted_sums
from surebits.selection.forward.model import RIDGE, Block, Model
from surebits.selection.forward.views import Terms
from surebits.stats.design import Design, Persistence, design_effects
from surebits.stats.terms import products

CHARGE = 2.0  # for each degree of freedom, as in Akaike's criterion
INTERACTIONS_WEIGHT = 0.2  # in the p-value; a number's nested terms share the rest, by halves
DENSE_CELLS, DENSE_STATES = 2**21, (5, 64)  # what a category's indicators may take up
STRATUM_ROWS = 32  # of a pick, within which a column that is close to it is judged
NO_TERMS = np.zeros(0)


class Gain(NamedTuple):
    """A view's test, and the terms that are worth having."""

    merit: float  # χ², less its charge; as if rows were independent
    p_value: float
    block: Block


class Tests:
    """Score tests against a model as it stands."""

    def __init__(
        self, model: Model, heads: np.ndarray, weights: np.ndarray, design: Design | None
    ) -> None:
        self.model, self.heads, self.design = model, heads, design
        self.sums = model.whitened * model.masses
        expected = model.weights * np.float32(model.scatter)
        self.variances = np.vstack([expected, model.whitened * self.sums]) * weights
        self.persistence = Persistence(design, self.sums[:4].astype(float)) if design else None

    def gain(self, view: Terms, twin: Terms | None = None) -> Gain:
        """With a ``twin``, the p-value is of what the view tells at any one value of that pick.

        So whatever the model has missed of a pick's own effect is no evidence for its copy.
        """
        variable = view.variable
        most = np.clip(DENSE_CELLS // len(variable.states), *DENSE_STATES)
        if not variable.levels and len(variable.sizes) > most:
            found = self._of_states(variable.states, self.sums)
            if twin is not None:
                weights = self.model.weights
                left = self._within(self.sums / weights.clip(1e-30), twin) * weights
                p_value = self._of_states(variable.states, left).p_value
                found = found._replace(p_value=max(found.p_value, p_value))
            return found
        terms, own = view.by_row(), len(view.basis)
        if not variable.levels:
            ridges = RIDGE * np.abs(view.basis).max(axis=1, initial=1) ** 2
            nests = [(np.arange(own), np.ones(1))]
        else:
            terms = np.vstack([terms, terms[:1] * self.heads]) if len(self.heads) else terms
            ridges, halves = np.full(len(terms), RIDGE), 0.5 ** np.arange(own)
            share = INTERACTIONS_WEIGHT * (len(terms) > own)
            nests = [(np.arange(own), halves / halves.sum() * (1 - share))]
            nests += [(np.r_[0, own : len(terms)], np.full(1, share))] * (share > 0)
        found = self._of_terms(terms, ridges, nests)
        if twin is not None:
            left = self._within(terms[:own], twin)
            left = np.vstack([left, left[:1] * self.heads[: len(terms) - own]])
            judged = self._of_terms(left, ridges, nests)
            found = found._replace(p_value=max(found.p_value, judged.p_value))
        return found

    def _within(self, terms: np.ndarray, twin: Terms) -> np.ndarray:
        """Each term less its mean among the rows that have about the same value of a pick."""
        model, pick = self.model, twin.variable
        strata = pick.coarsened(max(int(model.mass / STRATUM_ROWS), 4), even=True).states
        strata = strata.astype(np.intp)
        sizes = np.bincount(strata, model.weights) + 1e-9
        means = np.array([np.bincount(strata, t * model.weights) / sizes for t in terms])
        return terms - means.astype(np.float32).take(strata, axis=1)

    def _of_terms(
        self, terms: np.ndarray, ridges: np.ndarray, nests: Sequence[tuple[np.ndarray, np.ndarray]]
    ) -> Gain:
        """A nest lists some terms, and a prior for each of its last few beginnings."""
        model = self.model
        fit = products(terms, model.terms, model.weights) @ model.inverse
        left = terms - fit.astype(np.float32) @ model.terms
        curvature = products(left, left, model.weights)
        curvature += np.diag(ridges * model.penalty + 1e-5 * curvature.diagonal())
        effect = self._design_effect(left[:4])
        merit, p_value, dof, kept = -np.inf, 1.0, 0.0, np.zeros(len(terms), bool)
        for nest, priors in nests:
            own = curvature[np.ix_(nest, nest)]
            turn = np.zeros((len(nest), len(terms)), np.float32)
            turn[:, nest] = np.linalg.inv(np.linalg.cholesky(own))
            units = turn @ left
            squares = products(units, self.sums) ** 2
            shrunk = 1 - turn**2 @ (ridges * model.penalty)
            found = _nested(squares, products(units**2, self.variances), shrunk, effect)
            merits, p_values, dofs = (figures[-len(priors) :] for figures in found)
            best = int(merits.argmax())
            if merit == -np.inf or merits[best] > found[0][0]:
                kept[nest[: len(nest) - len(priors) + best + 1]] = True
                dof += dofs[best] - (dof > 0) * found[2][0]
            merit, p_value = max(merit, merits[best]), min(p_value, (p_values / priors).min())
        return Gain(float(merit), float(p_value), Block(terms[kept], ridges[kept], float(dof)))

    def _of_states(self, states: np.ndarray, sums: np.ndarray) -> Gain:
        """Indicators as they are. Not adjusting them for the model only understates the gain."""
        model, places = self.model, states.astype(np.intp)
        size, ones = int(states.max()) + 1, np.ones(len(states), np.float32)
        lines = model.weights[None], sums, self.variances
        weights, *rest = np.vstack([weighted_sums(places, size, own, ones) for own in lines])
        scaled = np.transpose(rest) / np.sqrt(sizes := weights + RIDGE * model.penalty)[:, None]
        effect = self._design_effect(np.cos(places * 2.4)[None]) if self.design else 1.0
        squares = scaled[:, : len(self.sums)] ** 2
        variances = scaled[:, len(self.sums) :] / np.sqrt(sizes)[:, None]
        merit, p_value, dof = _nested(squares, variances, weights / sizes, effect, slice(-1, None))
        block = Block(model.terms[:0], NO_TERMS, float(dof[0]), states)
        return Gain(float(merit[0]), float(p_value[0]), block)

    def _design_effect(self, terms: np.ndarray) -> float:
        if self.design is None or self.persistence is None:
            return 1.0
        effects = design_effects(Persistence(self.design, terms), self.persistence)
        return float(np.average(effects + 0 * self.design.counts, weights=self.design.counts))


def _nested(
    squares: np.ndarray,
    variances: np.ndarray,
    shrunk: np.ndarray,
    effect: float,
    last: slice = slice(None),
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The merit, p-value and degrees of freedom of the first term, the first two, and so on.

    ``squares`` is [term, output]. ``variances`` has the model's for each term, and then the rows'
    own for each output. The ridge leaves each term a share of a χ², which are added up as
    Satterthwaite (1946) does. The design ``effect`` bears only on the p-value.
    """
    from scipy.special import chdtrc

    outputs, shrunk = squares.shape[1], shrunk.clip(1e-9)
    widest = np.maximum(variances[:, :1], variances[:, 1:]).clip(1e-9)
    chi2 = ((squares / widest).sum(axis=1) * shrunk).cumsum()[last]
    dofs, doubles = shrunk.cumsum()[last], (shrunk**2).cumsum()[last]
    p_values = chdtrc(outputs * dofs**2 / doubles, chi2 / effect * dofs / doubles)
    plain = (squares.sum(axis=1) * shrunk / variances[:, 0].clip(1e-9)).cumsum()[last]
    return plain - CHARGE * outputs * dofs, p_values, dofs
