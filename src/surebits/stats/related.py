"""Judge a pair of columns whose rows are related: by their table, in which each row counts for
less, and by what changes within groups or from one moment to the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from surebits._kernels.stats.information import P_VALUE
from surebits.counting.cells import Cells, count_cells, regroup, stacked
from surebits.counting.weights import RowWeights
from surebits.schema.fields import Reading
from surebits.stats.design import Clusters, Design, Effects, Persistence, design_effects
from surebits.stats.ladders import Ladders
from surebits.stats.terms import Variable, products
from surebits.stats.variables import Variables
from surebits.support.lazy import cached
from surebits.table.design import read_design
from surebits.table.rows import DataChangedError
from surebits.table.scan import Survey
from surebits.table.table import Table, code_rows, schema_of

DEGREE, INDICATORS = 2, 4  # of the terms that stand for a number, and for categories
TREND_WEIGHT = 0.95  # of a number's terms, in the test of changes
CHANGES_WEIGHT = 0.8  # in the p-value, where the table is worth next to nothing
BORNE_OUT = 0.01  # the p-value at which changes bear a dependence out
FEWEST_SCORED_ROWS = 200  # such a dependence is scored on no fewer effective rows
BEYOND_DOUBT = 1e-12  # a table's p-value, that no test of the changes need improve on


class Side(Persistence):
    """One column in related rows."""

    def __init__(self, design: Design, variable: Variable) -> None:
        self.ordered, self._variable = variable.levels > 0, variable
        terms = [variable.smooth(DEGREE), variable.gaps()] if self.ordered else []
        super().__init__(design, np.vstack(terms or [variable.indicators(INDICATORS)]))

    @cached
    def changes(self) -> list[tuple[Persistence, Clusters]]:
        """`Design.changes` of the terms. A gap changes only its own term, and not the number."""
        design, terms, variable = self.design, self.terms, self._variable
        if not variable.has_gaps:
            return [(Persistence(design, left), by) for left, by in design.changes(terms, True)]
        numbers = design.changes(terms[:-1], variable.states < variable.levels)
        return [
            (Persistence(design, np.vstack([left, gaps])), by)
            for (left, by), (gaps, _) in zip(numbers, design.changes(terms[-1:], True), strict=True)
        ]


class RelatedRows:
    """A table and its design. Columns are worked out as they are asked for; the target is kept."""

    def __init__(self, table: Table, design: Design, readings: Sequence[Reading]) -> None:
        self.table, self.design = table, design
        self.masses = table.row_weights.effective(len(design.counts))
        self.variable = Variables(table, readings)
        self._kept: dict[Reading, Side] = {}
        self.effects: dict[Reading, float] = {}  # the design effect of each that was revised

    @classmethod
    def of(
        cls, survey: Survey, readings: Sequence[Reading], table: Table | None = None
    ) -> Self | None:
        """All the rows of a survey, if its dataset says how they are related."""
        if not survey.dataset.roles.related:
            return None
        table = table or code_rows(survey.dataset, schema_of(readings))
        groups, times = read_design(survey.dataset)
        rows = len(table[readings[0]].array)
        if any(found is not None and len(found) != rows for found in (groups, times)):
            raise DataChangedError
        return cls(table, Design.of(groups, times, table.row_weights.counts(rows)), readings)

    def sides(self, a: Reading, b: Reading) -> tuple[Side, Side]:
        """A column and the target."""
        if b not in self._kept:
            self._kept[b] = Side(self.design, self.variable(b))
        return Side(self.design, self.variable(a)), self._kept[b]

    def revise(self, a: Reading, b: Reading, found: np.ndarray, correction: str) -> np.ndarray:
        """What is found for two readings, given what would be if rows were independent."""
        x, y = self.sides(a, b)
        if np.max(effects := design_effects(x, y)) == 1:
            return found
        found, rows = self.judge(a, b, effects, correction), self.design.counts
        self.effects[a] = max(self.effects.get(a, 1.0), rows.sum() / (rows / effects).sum())
        changes = partial(self.test_changes, x, y)
        p_value, milder = with_changes(found[P_VALUE], changes, rows, effects)
        found = found if milder is None else self.judge(a, b, milder, correction)
        found[P_VALUE] = p_value
        return found

    def judge(self, a: Reading, b: Reading, effects: Effects, correction: str) -> np.ndarray:
        """The findings for two readings, when each row counts for 1 / its effect."""
        weights = discounted(self.table.row_weights, len(self.masses), effects)
        return judge_cells(a, b, count_cells(self.table[a], self.table[b], weights), correction)

    def test_changes(self, x: Side, y: Side) -> float | None:
        """The p-value of the columns' changing together, or None if one never changes."""
        if not (len(x.terms) and len(y.terms)):
            return None
        found = (
            self.test_products(a, b, blocks, (x.ordered, y.ordered))
            for (a, blocks), (b, _) in zip(x.changes, y.changes, strict=True)
        )
        p_values = [p_value for p_value in found if p_value is not None]
        return min(min(p_values) * len(p_values), 1.0) if p_values else None

    def test_products(
        self,
        x: Persistence,
        y: Persistence,
        blocks: Clusters,
        ordered: tuple[bool, bool],
        slack: float = 0.0,
    ) -> float | None:
        """One p-value for all the products of two columns' terms, if both have any.

        A sum of products must stand out against its rows' own spread, widened by whatever design
        effect is left, and against the spread between blocks (Ibragimov and Müller, 2010).
        A correlation counts only by how far it exceeds ``slack``.
        """
        from scipy.special import ndtr, stdtr

        if not (len(x.terms) and len(y.terms)):
            return None
        masses, counts = self.masses, self.design.counts
        weights, shares = masses / counts, masses / masses.sum()
        squares, effect = masses * weights, np.average(design_effects(x, y) + 0 * counts, 0, counts)
        xs, ys = (side.terms - (side.terms @ shares)[:, None] for side in (x, y))
        means, (a, b) = products(xs, ys, shares), (xs**2, ys**2)
        allowed = means.clip(-slack, slack)
        seen = products(a, b, squares)
        if slack:
            seen += allowed * (allowed * squares.sum() - 2 * products(xs, ys, squares))
        variances = np.maximum(seen, np.outer(a @ shares, b @ squares)) * effect
        priors = np.outer(*map(_priors, means.shape, ordered))
        found = 2 * ndtr(-abs(means - allowed) * masses.sum() / np.sqrt(variances)) / priors
        if len(blocks.sizes) >= len(counts) / 2 and blocks is not self.design.groups:
            return min(float(found.min()), 1.0)  # blocks so small say no more than rows
        used, best = blocks.sizes > (blocks is self.design.groups), 1.0
        for j, k in sorted(np.ndindex(found.shape), key=found.__getitem__):
            if found[j, k] >= best:
                break
            sums = blocks.sums(((xs[j] * ys[k] - allowed[j, k]) * weights)[None])[0, used]
            sums /= np.sqrt(blocks.sizes[used])
            error = np.sqrt(sums.var() / (len(sums) - 1)) if len(sums) > 1 else np.inf
            t = abs(sums.sum() / max(len(sums), 1)) / max(error, 1e-300)
            best = min(best, max(found[j, k], 2 * stdtr(max(len(sums) - 1, 1), -t) / priors[j, k]))
        return float(best)


def _priors(terms: int, ordered: bool) -> np.ndarray:
    """How a p-value is shared out among so many terms."""
    if not ordered or terms == 1:
        return np.full(terms, 1 / terms)
    return np.append(TREND_WEIGHT, np.full(terms - 1, (1 - TREND_WEIGHT) / (terms - 1)))


def with_changes(
    table: float, test_changes: Callable[[], float | None], counts: np.ndarray, effects: Effects
) -> tuple[float, Effects | None]:
    """One p-value from both tests; and milder effects, if the pair is to be scored again.

    The less of the rows' worth the table keeps, the more the changes count.
    """
    rows = (counts / effects).sum()
    kept = rows / counts.sum()
    share = (1 - kept) * (1 - kept / 2) * CHANGES_WEIGHT
    if table <= BEYOND_DOUBT and rows >= FEWEST_SCORED_ROWS:
        return table / (1 - share), None
    if (changes := test_changes()) is None:
        return table, None
    p_value = min(table / (1 - share), changes / max(share, 1e-300), 1.0)
    if changes <= BORNE_OUT and rows < FEWEST_SCORED_ROWS:
        return p_value, np.maximum(effects * rows / FEWEST_SCORED_ROWS, 1)
    return p_value, None


def discounted(row_weights: RowWeights, rows: int, effects: Effects) -> RowWeights:
    """The weights of rows that each count for 1 / its effect."""
    layers = np.ones((1, rows)) if row_weights.layers is None else row_weights.layers
    return RowWeights(layers / effects)


def judge_cells(a: Reading, b: Reading, cells: Cells, correction: str) -> np.ndarray:
    """The ladder's findings for a table whose margins are not those of its readings."""
    turned = Cells(cells.y, cells.x, cells.totals, cells.shape[::-1])
    margins = [regroup(c, np.zeros(c.shape[1], np.int32), 1, axis=1) for c in (cells, turned)]
    ladders = Ladders(
        [replace(r, counted=m, finer=None) for r, m in zip((a, b), margins, strict=True)]
    )
    return ladders.judge(stacked([cells]), np.array([[0, 1]]), correction)[0]
