"""Probability tables from coded rows, by EM where some values are unknown."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import prod

import numpy as np

from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.network.inference import Solver
from surebits.network.tables import Node, State, table_rows
from surebits.network.trend import Trend, strength
from surebits.support.threads import columns_work, thread_map

SMOOTHING = 0.5  # Jeffreys's prior
MAX_ROUNDS = 50
SETTLED = 1e-5  # bits a row for each table that has gaps: a round that gains less is the last
ROW_CELLS = 2**13  # the most to sum over at once, in each row of each round


def estimate_tables(
    nodes: Mapping[str, Node],
    codes: Mapping[str, np.ndarray],
    row_weights: RowWeights,
    smoothing: float | None,
    ordered: Mapping[str, int],
) -> dict[str, Node]:
    """The nodes with their tables. A code past a node's states is unknown.

    A table with parents is shrunk towards a `Trend` if any of its axes has `ordered` states.
    """
    length = len(next(iter(codes.values())))
    masses = row_weights.effective(length)

    @cache
    def margin(name: str) -> np.ndarray:
        return np.bincount(codes[name], masses, len(nodes[name].states) + 1)[:-1]

    def start(name: str) -> _Family:
        members = [*nodes[name].parents, name]
        family = _Family({m: nodes[m].states for m in members}, codes, row_weights)
        if len(members) > 1 and any(m in ordered for m in members):
            family.shrink(Trend([(margin(m), ordered.get(m, 0)) for m in members]))
        else:
            family.smooth(SMOOTHING if smoothing is None else smoothing)
        return family

    def finished() -> dict[str, Node]:
        return {n: nodes[n]._replace(table=f.table.reshape(f.shape)) for n, f in families.items()}

    started = thread_map(start, list(nodes), columns_work(length, len(nodes)))
    families = dict(zip(nodes, started, strict=True))
    if gappy := {name: family for name, family in families.items() if family.gappy}:
        _maximize(Solver(finished()), gappy, codes, masses)
    return finished()


class _Family:
    """One node's table. It starts from the rows in which all its members are known."""

    trend: Trend | None = None
    table: np.ndarray  # float64[combination, state]
    weight: float  # of the prior, in rows

    def __init__(
        self,
        states: Mapping[str, Sequence[State]],
        codes: Mapping[str, np.ndarray],
        row_weights: RowWeights,
    ) -> None:
        *parents, name = states
        self.shape = list(map(len, states.values()))
        unknown = np.logical_or.reduce([codes[m] >= len(states[m]) for m in states])
        self.gappy, combinations = bool(unknown.any()), prod(self.shape[:-1])
        rows = table_rows(parents, states, codes, len(unknown))
        rows[unknown] = combinations
        cells = count_cells(
            Codes(rows, combinations + 1), Codes(codes[name], self.shape[-1] + 1), row_weights
        )
        counts = RowWeights(cells.totals).effective(0)
        unit = 1 if cells.squares is None else cells.squares / cells.mass * (counts / cells.mass)
        kept = cells.x < combinations
        self.cells = cells.x[kept], cells.y[kept]
        self.counts, self.unit = counts[kept], np.minimum(unit, counts)[kept]

    def smooth(self, smoothing: float) -> None:
        """Add so much to every count. EM cannot start from a probability of 0."""
        self.weight = (smoothing or SMOOTHING * self.gappy) * self.shape[-1]
        self.update(self._dense())
        self.weight = smoothing * self.shape[-1]

    def shrink(self, trend: Trend) -> None:
        """Add the trend's probabilities, for as many rows as predicts best."""
        counts = self._dense()
        prior, totals = trend.fitted(counts), counts.sum(axis=1)
        self.weight = strength(self.counts, totals[self.cells[0]], prior[self.cells], self.unit)
        self.trend = trend
        self._blend(counts, prior)

    def update(self, counts: np.ndarray) -> None:
        self._blend(counts, self.trend.fitted(counts) if self.trend else 1 / self.shape[-1])

    def _blend(self, counts: np.ndarray, prior: np.ndarray | float) -> None:
        self.table = counts + self.weight * prior
        self.table[~self.table.any(axis=1)] = 1
        self.table /= self.table.sum(axis=1, keepdims=True)

    def _dense(self) -> np.ndarray:
        counts = np.zeros((prod(self.shape[:-1]), self.shape[-1]))
        counts[self.cells] = self.counts
        return counts


def _maximize(
    solver: Solver,
    families: Mapping[str, _Family],
    codes: Mapping[str, np.ndarray],
    masses: np.ndarray,
) -> None:
    """EM (Lauritzen 1995), with exact expectations and so with no draws."""
    rows, last = solver.rows(codes), -np.inf
    for _ in range(MAX_ROUNDS):
        counts, bits = solver.expected_counts(rows, masses, families, ROW_CELLS)

        def update(name: str, counts: np.ndarray = counts) -> None:
            families[name].update(solver.part(counts, name))
            solver.part(solver.net.cells, name)[:] = families[name].table

        thread_map(update, list(families), len(counts))
        if bits - last <= SETTLED * len(families) * masses.sum():
            return
        last = bits
