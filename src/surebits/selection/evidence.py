"""What each candidate adds to each pick, worked out only when it is needed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from surebits._kernels.stats.information import P_VALUE, SCORE
from surebits.counting.bands import Band, as_band, band_spans
from surebits.counting.cells import count_cells
from surebits.schema.coders import Bins
from surebits.schema.fields import Reading
from surebits.selection.conditions import Condition
from surebits.stats.design import Design
from surebits.stats.given import Given
from surebits.stats.information import TIE
from surebits.support.threads import thread_map
from surebits.table.table import Table

R = TypeVar("R")

MAX_MARKED_ROWS = 2**24  # over all bands; each takes 32 bytes


class Extreme:
    """For each candidate, the test given a single pick in which one field is least."""

    def __init__(self, count: int, field: int) -> None:
        self.field = field
        self.found = np.full((count, P_VALUE + 1), np.inf)
        self.given = np.full(count, -1)

    def update(self, columns: np.ndarray, found: np.ndarray, given: int) -> None:
        """Take in the tests of these candidates. Of equal ones, the earlier stays."""
        least = self.found[columns, self.field]
        lower = found[:, self.field] < (least - TIE if self.field == SCORE else least * (1 - 1e-9))
        self.found[columns[lower]], self.given[columns[lower]] = found[lower], given


class Candidates:
    """Candidates are numbered best first, so that those worth testing share a few bands."""

    def __init__(
        self,
        table: Table,
        readings: Sequence[Reading],
        target: Reading,
        alone: np.ndarray,
        entropies: np.ndarray,
        overlap: bool,
        design: Design | None,
    ) -> None:
        count, self._readings, self._target = len(readings), readings, target
        self.columns = columns = [table[reading] for reading in readings]
        self.target, self.row_weights = table[target], table.row_weights
        # The table's own codes are let go, so that they are freed as they move into bands.
        codes, places = self.target, {reading.name: at for at, reading in enumerate(readings)}
        held = replace(table, codes=lambda n: [columns[places[n]] if n in places else codes])
        self._tests = Given(held, [*readings, target], design)
        self.alone = alone  # float64[candidate, field], given nothing
        self.picks: list[int] = []
        self.open = np.ones(count, bool)  # neither picked nor the duplicate of a pick
        self.weakest, self.surest = Extreme(count, SCORE), Extreme(count, P_VALUE)
        self.highest_p = alone[:, P_VALUE].copy()  # given nothing or any one pick
        self.p_values: list[np.ndarray] = []  # given each pick
        self.gains = np.zeros(count)  # Σ I(candidate; target | pick)
        self.overlaps = np.zeros(count)  # Σ I(candidate; pick), if asked for
        self._overlap = overlap
        self._entropies = entropies
        self._spans = band_spans([column.size for column in columns])
        self._band_of = np.repeat(range(len(self._spans)), [s.stop - s.start for s in self._spans])
        self._bands: dict[int, Band] = {}
        self._conditions: dict[int, Condition] = {}
        self._tested = np.zeros(len(self._spans), int)  # against how many picks
        self._ceilings, self._bounded = np.zeros(count), np.zeros(len(self._spans), int)

    @property
    def stale(self) -> np.ndarray:
        """Which candidates have yet to be tested against some pick."""
        return self._tested[self._band_of] < len(self.picks)

    def pick(self, picked: int) -> None:
        """Add a pick, and close the columns that only rename its states."""
        self.picks.append(picked)
        self.p_values.append(np.zeros(len(self.open)))
        self.open[picked], column = False, self.columns[picked]
        alike = np.abs(self._entropies - self._entropies[picked]) <= TIE
        for other in np.flatnonzero(alike & self.open):
            if self.columns[other].size == column.size:
                self.open[other] = len(count_cells(column, self.columns[other]).x) > column.size

    def refresh(self, candidates: np.ndarray, most_bands: int | None = None) -> None:
        """Test candidates and their bands against the picks so far, from the first one on."""
        bands = list(dict.fromkeys(self._band_of[candidates].tolist()))[:most_bands]
        tasks = [(b, pick) for b in bands for pick in range(self._tested[b], len(self.picks))]
        results = self._map(self._measure, [(b, self.given_pick(pick)) for b, pick in tasks])
        for (_, pick), (columns, found, overlaps) in zip(tasks, results, strict=True):
            self.weakest.update(columns, found, self.picks[pick])
            self.surest.update(columns, found, self.picks[pick])
            self.highest_p[columns] = np.maximum(self.highest_p[columns], found[:, P_VALUE])
            self.p_values[pick][columns] = found[:, P_VALUE]
            self.gains[columns] += found[:, SCORE]
            self.overlaps[columns] += overlaps
            self._ceilings[columns] = self.gains[columns]
        self._tested[bands] = self._bounded[bands] = len(self.picks)

    def most_gains(self, candidates: np.ndarray) -> np.ndarray:
        """What the ``gains`` of these candidates cannot exceed, for less work than a refresh."""
        bands = np.unique(self._band_of[candidates]).tolist()
        tasks = [
            (b, self.given_pick(pick))
            for b in bands
            for pick in range(self._bounded[b], len(self.picks))
        ]
        results = self._map(lambda band, condition: condition.ceilings(self._bands[band]), tasks)
        for (band, _), ceilings in zip(tasks, results, strict=True):
            self._ceilings[self._spans[band]] += ceilings
        self._bounded[bands] = len(self.picks)
        return self._ceilings[candidates]

    def needs_pooling(self, pick: int) -> bool:
        """Whether tables given it mislead: bins hold it fixed only roughly, or rows are related."""
        return isinstance(self._readings[pick].coder, Bins) or self._tests.design is not None

    def tested(self, candidate: int, picks: Sequence[int], binned: bool = False) -> np.ndarray:
        """The pooled test, as float64[field]. One that is doubtful shows nothing.

        If ``binned``, it sees no more than the table does, and so runs on cells instead of rows.
        """
        x, *given = readings = [self._readings[at] for at in (candidate, *picks)]
        tests = self._tests.on_cells([*readings, self._target]) if binned else self._tests
        test = tests.test(x, self._target, tuple(given), pool=True)
        return np.array([test.raw, test.chance, test.score, 1.0 if test.doubtful else test.p_value])

    def given(self, condition: Condition, candidate: int) -> np.ndarray:
        """One candidate's table, as float64[field]."""
        array, states, _ = self.columns[candidate]
        return condition.measure(as_band([array], [states]), np.zeros(1, int))[0][0]

    def all_given(self, condition: Condition) -> np.ndarray:
        """The tables of the open candidates, as float64[candidate, field]; 1 for the others."""
        tasks = [(band, condition) for band in np.unique(self._band_of[self.open]).tolist()]
        tests = np.ones_like(self.alone)
        for columns, found, _ in self._map(self._measure, tasks):
            tests[columns] = found
        return tests

    def given_pick(self, number: int) -> Condition:
        """The rows split by one pick, counted from the first."""
        if number not in self._conditions:
            strata = self.columns[self.picks[number]]
            self._conditions[number] = Condition(strata, self.target, self.row_weights).grouped()
        return self._conditions[number]

    def _measure(self, band: int, condition: Condition) -> tuple[np.ndarray, ...]:
        places = np.flatnonzero(self.open[span := self._spans[band]])
        return span.start + places, *condition.measure(self._bands[band], places, self._overlap)

    def _map(
        self, function: Callable[[int, Condition], R], tasks: list[tuple[int, Condition]]
    ) -> list[R]:
        cells = 32 * len(self.target.array)
        new = list({band for band, _ in tasks} - self._bands.keys())
        thread_map(self._make_band, new, cells * len(new))
        return thread_map(lambda task: function(*task), tasks, (cells + 100_000) * len(tasks))

    def _make_band(self, number: int) -> None:
        arrays, states, _ = zip(*self.columns[span := self._spans[number]], strict=True)
        band = as_band(arrays, states)
        self.columns[span] = map(band.column, range(len(states)))  # one copy is enough
        room = (number + 1) * len(self.target.array) <= MAX_MARKED_ROWS
        self._bands[number] = band.marked() if room and band.suits_lanes(self.row_weights) else band
