"""A quick look at all the views: which are worth a test, and which are close to a pick."""

import numpy as np

from surebits.counting.sums import sums_by_state
from surebits.selection.forward.model import RIDGE, Model
from surebits.selection.forward.views import DEGREE, Terms, Views

SAMPLED_ROWS = 2048  # that closeness is judged on
LEAST_NOVELTY = 0.1
LEAST_CHARGE = 2.0  # standard deviations of a χ², that come off a rough merit


class Screen:
    """Sums of the residuals by state give every view's score. A sample of rows gives the rest."""

    def __init__(self, views: Views, outcome: np.ndarray) -> None:
        from scipy import sparse

        self.views, self._known = views, dict[int, np.ndarray]()
        self.starts = np.cumsum([0, *(len(terms.variable.sizes) for terms in views.screened)])
        self.ordered = np.array([terms.variable.levels > 0 for terms in views.screened])
        table, known = np.zeros((DEGREE + 1, self.starts[-1])), dict[bytes, np.ndarray]()
        for at in np.flatnonzero(self.ordered):
            terms = views.screened[at]
            margin = np.append(terms.variable.sizes, terms.variable.levels).tobytes()
            if (basis := known.get(margin)) is None:
                basis = known[margin] = terms.basis
            table[: len(basis), self.starts[at] : self.starts[at + 1]] = basis
        shape, states = (len(self.ordered), table.shape[1]), np.arange(table.shape[1])
        self.bases = sparse.vstack(
            [sparse.csr_array((row, states, self.starts), shape) for row in table], "csr"
        )
        self.squares = self.bases.power(2)

        # A number stands for its trend, and a category for the target's mean in each state.
        sums = sums_by_state(
            views.codes, self.starts, views.masses * outcome[:1], np.flatnonzero(~self.ordered)
        )
        sizes = np.concatenate([terms.variable.sizes for terms in views.screened])
        leads = np.where(self.ordered.repeat(np.diff(self.starts)), table[0], sums[:, 0] / sizes)
        self.sample = np.arange(0, len(views.masses), len(views.masses) // SAMPLED_ROWS + 1)
        self.counts = views.masses[self.sample]
        self.leads = leads.astype(np.float32)[views.codes[:, self.sample].T + self.starts[:-1]]
        self.leads -= (self.counts @ self.leads / self.counts.sum()).astype(np.float32)
        self.spreads = self.counts @ self.leads**2 + 1e-9

    def merits(
        self, model: Model, heads: np.ndarray, along: np.ndarray, wanted: np.ndarray
    ) -> np.ndarray:
        """Roughly what these views would gain. ``along`` is the residual for each head."""
        outputs = len(model.whitened)
        values = np.vstack([model.spread, model.whitened, heads * along]) * model.masses
        sums = sums_by_state(self.views.codes, self.starts, values, wanted)
        weights, ridge = sums[:, 0], RIDGE * model.penalty
        by_state = np.array([(sums[:, 1 : 1 + outputs] ** 2).sum(axis=1), outputs * weights])
        apart = _merit(*np.add.reduceat(by_state / (weights + ridge), self.starts[:-1], axis=1))
        squares = (self.bases @ sums[:, 1:]) ** 2 / (self.squares @ weights + ridge)[:, None]
        squares = squares.reshape(DEGREE + 1, len(apart), -1)
        squares[0, wanted, :outputs] /= self._novelty(model, wanted)[:, None]
        nested = squares[..., :outputs].sum(axis=2).cumsum(axis=0)
        smooth = _merit(nested, outputs * np.arange(1, DEGREE + 2)[:, None]).max(axis=0)
        crossed = _merit(squares[0].sum(axis=1), outputs + len(heads))
        return np.where(self.ordered, np.maximum(smooth, crossed), apart)[wanted]

    def _novelty(self, model: Model, wanted: np.ndarray) -> np.ndarray:
        """The share of each view's trend that the model's terms do not explain."""
        terms = model.terms[:, self.sample]
        weighted = terms * self.counts.astype(np.float32)
        gram, shared = weighted @ terms.T, weighted @ self.leads[:, wanted]
        gram = gram + np.diag(RIDGE + 1e-4 * gram.diagonal())
        explained = (np.linalg.solve(gram, shared) * shared).sum(axis=0) / self.spreads[wanted]
        return (1 - explained).clip(LEAST_NOVELTY)

    def closeness(self, view: int) -> np.ndarray:
        """The share of each view's variance that this one's states explain, beyond chance."""
        if view not in self._known:
            self._known[view] = self._explained_by(*self.views.terms([view]))
        return self._known[view]

    def _explained_by(self, pick: Terms) -> np.ndarray:
        from scipy import sparse

        rows = len(self.sample)
        strata = pick.variable.coarsened(int(self.counts.sum() ** 0.5) + 2, even=True).states
        members = sparse.csr_array((self.counts, (strata[self.sample], np.arange(rows))))
        sizes = members.sum(axis=1)
        explained = 1 / sizes.clip(1e-9) @ (members.astype(np.float32) @ self.leads) ** 2
        chance = min((np.count_nonzero(sizes) - 1) / self.views.counts[self.sample].sum(), 0.9)
        return (explained / self.spreads - chance) / (1 - chance)


def _merit(chi2: np.ndarray, dof: np.ndarray | int) -> np.ndarray:
    return chi2 - dof - LEAST_CHARGE * np.sqrt(dof)
