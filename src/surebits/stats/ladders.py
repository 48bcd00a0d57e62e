"""The ladders of some readings, and what the kernel finds for tables of them."""

from collections.abc import Sequence

import numpy as np

from surebits._kernels.counting.tiles import Tables
from surebits._kernels.stats import terms
from surebits._kernels.stats.information import P_VALUE, SCORE
from surebits._kernels.stats.ladder import (
    COPULA,
    FINDINGS,
    RUNG_GRIDS,
    TABLE,
    TABLE_P,
    TABLE_WEIGHT,
    judge_tables,
)
from surebits._kernels.stats.smooth import RUNG_TERMS
from surebits.counting.cells import Cells, regroup, stacked
from surebits.schema.calendar import Calendar
from surebits.schema.coders import Bins
from surebits.schema.fields import Reading
from surebits.stats.information import check_correction
from surebits.stats.significance import in_doubt, refined
from surebits.support.messages import plural
from surebits.support.threads import spans, thread_map


class Ladders:
    """Readings, numbered in the order given."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.readings, self.sampled = readings, len(readings[0].cells.totals) > 1
        layout = np.array(
            [
                (
                    0,
                    r.coder.states,
                    r.ordered * r.coder.levels,
                    r.groups is not None,
                    r.coder.has_missing,
                )
                for r in readings
            ],
            np.int64,
        )
        ordered = [reading for reading in readings if reading.ordered and reading.coder.levels]
        sizes = layout[:, terms.STATES] * (layout[:, terms.LEVELS] > 0)
        layout[:, terms.START], size = sizes.cumsum() - sizes, sizes.sum()
        grids = np.zeros((terms.GRIDS, size), np.int32)
        self._arrays = terms.Ladders(layout, np.zeros((size, terms.TERMS)), grids)
        if not ordered:
            return
        grids[terms.PLAIN] = np.concatenate(
            [np.arange(r.coder.states) if r.groups is None else r.groups for r in ordered]
        )
        masses, rows = np.concatenate([r.masses for r in ordered]), ordered[0].sizes[0].sum()

        def fill(span: slice) -> None:
            terms.fill_ladders(self._arrays._replace(layout=layout[span]), masses, rows)

        thread_map(fill, spans(len(layout), 100 * size))

    def judge(
        self, tables: Tables, pairs: np.ndarray, correction: str, floors: np.ndarray | None = None
    ) -> np.ndarray:
        """float64[table, finding], for tables of int[table, 2] readings: see `judge_tables`."""
        found, pairs = np.empty((len(pairs), FINDINGS)), pairs.astype(np.int64)
        least = np.full(len(pairs), -np.inf) if floors is None else floors
        settings = self._arrays, check_correction(correction), self.sampled or None

        def judge_some(span: slice) -> None:
            some = tables._replace(starts=tables.starts[span.start :])
            judge_tables(some, pairs[span], *settings, least[span], found[span])

        thread_map(judge_some, spans(len(pairs), 30 * tables.starts[-1] + 1000 * len(pairs)))

        def refine(at: int) -> None:
            rough, weight = found[at, TABLE_P], found[at, TABLE_WEIGHT]
            better = refined(rough, self.plain_cells(tables, at, pairs[at]))
            found[at, P_VALUE] = 1 / max(
                1 / found[at, P_VALUE] + weight / better - weight / rough, 1
            )

        doubtful = np.flatnonzero(in_doubt(found[:, TABLE_P], found[:, TABLE_WEIGHT])).tolist()
        thread_map(refine, doubtful)
        return found

    def plain_cells(self, tables: Tables, at: int, pair: np.ndarray) -> Cells:
        """One of some tables, in its readings' plain bins."""
        span, (a, b) = slice(*tables.starts[at : at + 2]), (self.readings[i] for i in pair)
        totals = np.array([layer[span] for layer in tables[2 : 5 if self.sampled else 3]])
        cells = Cells(tables.x[span], tables.y[span], totals, (a.coder.states, b.coder.states))
        for axis, reading in enumerate((a, b)):
            if reading.groups is not None:
                cells = regroup(cells, reading.groups, int(reading.groups[-1]) + 1, axis)
        return cells

    def copy_scores(self, numbers: Sequence[int]) -> np.ndarray:
        """What a copy of each of these readings would score against it, beyond chance."""
        copies = []
        for reading in map(self.readings.__getitem__, numbers):
            states = np.flatnonzero(reading.sizes[0]).astype(np.int32)
            copies.append(
                Cells(states, states, reading.sizes[:, states], (reading.coder.states,) * 2)
            )
        return self.judge(stacked(copies), np.column_stack([numbers] * 2), "chance")[:, SCORE]

    def describe(self, number: int, rung: int, side: int) -> tuple[str, int]:
        """How one side of a table was read on a rung, in a few words; and into how many states."""
        reading = self.readings[number]
        coder, states = reading.coder, reading.coder.states
        if reading.groups is None or coder.levels <= 2:
            return coder.description, states
        if rung <= COPULA:
            first, stop = RUNG_TERMS[rung % COPULA, 2 * side : 2 * side + 2]
            words = "wave" if first == terms.WAVES else "trend" if stop == 1 else "curve"
            bins = int(reading.groups[-1]) + 1
        else:
            grid, start = RUNG_GRIDS[rung - TABLE, side], self._arrays.layout[number, terms.START]
            bins = len(set(self._arrays.grids[grid, start : start + states].tolist()))
            words = "tails" if grid == terms.TAILS else plural(bins - coder.has_missing, "bin")
            if bins == states and not isinstance(coder, Bins):
                words = coder.description
        return coder.description if isinstance(coder, Calendar) else words, bins
