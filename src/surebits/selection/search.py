"""Pick columns one at a time, for as long as one adds more than chance.

Tables order the candidates and screen them. They hold a quantity fixed only to the width of a bin,
and find little when they are sparse, so the pooled test has the last word in both cases.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.information import P_VALUE, RAW, SCORE
from surebits.counting.cells import count_cells
from surebits.counting.codes import joint_codes
from surebits.selection.conditions import Condition
from surebits.selection.evidence import Candidates
from surebits.stats.information import TIE, best_first
from surebits.support.threads import thread_count

METHODS = ("cmim", "jmi", "mrmr")

SILENT_SHARE = 0.2  # of the level, for a column that tells nothing alone
# The picks' joint table is consulted at every step while it is well filled, and small.
ROWS_PER_STRATUM = 10
MOST_STRATA = 4096
# Up to here, a column whose tables fail is tested given all the picks. That costs far more than
# given each, and in simulation it picked better at 500 rows but no longer at 3,000.
SHORT_TABLE = 10_000


class Step(NamedTuple):
    """A pick, and the test that shows what it adds."""

    column: int
    found: np.ndarray  # float64[field of Information]
    given: Sequence[int]
    beyond_chance: bool = True


class Search:
    """The method orders the candidates, and tests at ``level`` say which of them add anything."""

    def __init__(
        self, evidence: Candidates, names: Sequence[str], method: str, level: float, rows: float
    ) -> None:
        self.evidence, self.names = evidence, np.array(names, object)
        self.method, self.level = method, level
        self.most_strata = min(rows / ROWS_PER_STRATUM, MOST_STRATA)
        self.retest = self._given_all if rows <= SHORT_TABLE else self._given_each
        self.silent = evidence.alone[:, P_VALUE] > level
        self.refuted = np.zeros(len(names), bool)
        self.joint: Condition | None = None  # all the picks, from two on, if that can be trusted
        self.joining = True  # whether another pick can change that

    def step(self, pad: bool) -> Step | None:
        """Make the next pick. With ``pad``, the best of the rest will do if none adds anything."""
        evidence = self.evidence
        if not evidence.open.any():
            return None
        self._join_picks()
        step = None
        while step is None and (column := self._best_steady()) >= 0:
            test = self._least if self._steady()[column] else self._given_all
            step = self._confirmed(test(column))
        if step is None and evidence.picks:
            step = next(filter(None, map(self._confirmed, self._others())), None)
        if step is None and pad:
            step = self._least(self._leader(lambda: evidence.open))._replace(beyond_chance=False)
            self.joint, self.joining = None, False  # a pick of noise would only thin it out
        if step is not None:
            evidence.pick(step.column)
        return step

    def require(self, column: int) -> Step:
        """Pick a column, whatever it adds."""
        self._join_picks()
        self.evidence.open[column] = True
        self.evidence.refresh(np.array([column]))
        step = self._least(column)
        self.evidence.pick(column)
        return step._replace(beyond_chance=bool(step.found[P_VALUE] <= self.level))

    def _steady(self) -> np.ndarray:
        """The candidates whose tables tell something alone, and still do given each pick."""
        return self.evidence.open & ~self.refuted & (self.evidence.highest_p <= self.level)

    def _partners(self) -> np.ndarray:
        """The silent candidates, among those up to date, that tell something beside some pick."""
        evidence = self.evidence
        level = self.level * SILENT_SHARE / max(len(evidence.picks), 1)
        fresh = evidence.open & ~self.refuted & ~evidence.stale
        return fresh & self.silent & (evidence.surest.found[:, P_VALUE] <= level)

    def _criterion(self) -> np.ndarray:
        evidence = self.evidence
        alone, picks = evidence.alone[:, SCORE], len(evidence.picks)
        if self.method == "cmim" or not picks:
            return np.minimum(alone, evidence.weakest.found[:, SCORE])
        return evidence.gains / picks if self.method == "jmi" else alone - evidence.overlaps / picks

    def _leader(self, eligible: Callable[[], np.ndarray]) -> int:
        """The eligible candidate that the method puts first, or -1.

        CMIM's criterion only falls, so a stale one below the best fresh one needs no test.
        """
        evidence, bands = self.evidence, thread_count()
        while len(columns := np.flatnonzero(eligible())):
            criterion, stale = self._criterion()[columns], evidence.stale[columns]
            best = criterion[~stale].max(initial=-np.inf)
            close = criterion >= best - TIE
            if self.method != "cmim" and stale.any():
                evidence.refresh(columns[stale])
            elif (due := stale & close).any():
                evidence.refresh(columns[due][np.argsort(-criterion[due])], bands)
                bands *= 2
            else:
                return int(min(columns[close], key=self.names.__getitem__))
        return -1

    def _best_steady(self) -> int:
        """The leader of the steady candidates. Under JMI, a partner may overtake it."""
        evidence, leader = self.evidence, self._leader(self._steady)
        if self.method != "jmi" or leader < 0:
            return leader
        due = np.flatnonzero(evidence.open & ~self.refuted & self.silent & evidence.stale)
        least = evidence.gains[leader] - TIE * len(evidence.picks)
        evidence.refresh(due[evidence.most_gains(due) >= least])
        return self._leader(lambda: self._steady() | self._partners())

    def _others(self) -> Iterator[Step]:
        """Tests of the partners, of those that tell alone, and of what the joint table shows."""
        evidence = self.evidence

        def in_order(eligible: np.ndarray, scores: np.ndarray) -> list[int]:
            columns = np.flatnonzero(eligible)
            return columns[best_first(scores[columns], self.names[columns])].tolist()

        evidence.refresh(np.flatnonzero(evidence.open & self.silent & evidence.stale))
        yield from map(self._given_all, in_order(self._partners(), evidence.surest.found[:, SCORE]))
        telling = evidence.open & ~self.silent & ~self.refuted
        yield from map(self.retest, in_order(telling, evidence.alone[:, SCORE]))
        if self.joint is not None:
            found = evidence.all_given(self.joint)
            sure = found[:, P_VALUE] <= self.level * SILENT_SHARE
            if any(map(evidence.needs_pooling, evidence.picks)):
                sure &= self.silent  # or any copy of a pick would seem to tell within its bins
            yield from map(self._given_all, in_order(sure, found[:, SCORE]))

    def _confirmed(self, step: Step) -> Step | None:
        if step.found[P_VALUE] <= self.level and not self._is_crowded_out(step):
            return step
        self.refuted[step.column] = True
        return None

    def _given_all(self, column: int) -> Step:
        picks = [*self.evidence.picks]
        return Step(column, self.evidence.tested(column, picks), picks)

    def _given_each(self, column: int) -> Step:
        """`_least` among the tables that fail, read by their terms in case they are too sparse."""
        evidence, steps = self.evidence, []
        evidence.refresh(np.array([column]))
        tables = zip((p[column] for p in evidence.p_values), evidence.picks, strict=True)
        for _, pick in sorted((table for table in tables if table[0] > self.level), reverse=True):
            steps.append(Step(column, evidence.tested(column, [pick], binned=True), [pick]))
            if steps[-1].found[P_VALUE] > self.level:
                return steps[-1]
        least = min(steps, key=lambda step: step.found[SCORE])
        if evidence.needs_pooling(least.given[0]):
            return least._replace(found=evidence.tested(column, least.given))
        return least

    def _least(self, column: int) -> Step:
        """What a column adds to the pick that it adds least to."""
        evidence = self.evidence
        if not evidence.picks:
            return Step(column, evidence.alone[column], [])
        pick, found = evidence.weakest.given[column], evidence.weakest.found[column]
        return Step(
            column,
            evidence.tested(column, [pick]) if evidence.needs_pooling(pick) else found,
            [pick],
        )

    def _is_crowded_out(self, step: Step) -> bool:
        """Whether the picks together leave no room for this gain, even with chance left in."""
        if self.joint is None:
            return False
        found = self.evidence.given(self.joint, step.column)
        return bool(found[P_VALUE] > self.level and found[RAW] < step.found[SCORE])

    def _join_picks(self) -> None:
        """Keep the picks' joint table while it is well filled, or once it settles the target.

        Any table settles a class whose rows each have a stratum of their own, so they must repeat.
        """
        evidence = self.evidence
        if len(evidence.picks) < 2 or not self.joining:
            return
        strata = joint_codes([evidence.columns[pick] for pick in evidence.picks])
        cells = count_cells(strata, evidence.target, evidence.row_weights)
        classes, homes = np.bincount(cells.x), np.bincount(cells.y, minlength=cells.shape[1])
        filled = np.count_nonzero(classes) <= self.most_strata
        repeats = (cells.margin(1, cells.rows) >= 2 * homes).all()
        settled = repeats and classes.max() == 1
        nearly = repeats and cells.rows[classes[cells.x] == 1].sum() > cells.rows.sum() / 2
        self.joining = bool((filled or nearly) and not settled)
        usable = filled or settled
        self.joint = Condition(strata, evidence.target, evidence.row_weights) if usable else None
