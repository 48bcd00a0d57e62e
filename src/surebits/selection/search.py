"""Pick columns one at a time, for as long as one adds more than chance."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.information import P_VALUE, RAW, SCORE
from surebits.counting.cells import count_cells
from surebits.counting.codes import joint_codes
from surebits.selection.conditions import Condition
from surebits.selection.evidence import Candidates
from surebits.stats.information import TIE, assess, best_first
from surebits.support.threads import thread_count

METHODS = ("cmim", "jmi", "mrmr")

SECOND_LOOK = 0.2  # of the level, for each further way in which a column can be picked
UNRELATED = 0.05  # the p-value above which a column counts as unrelated to a pick
# The picks' joint table is consulted at every step while it is well filled, and small.
ROWS_PER_STRATUM = 10
MOST_STRATA = 4096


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
        self.refuted = np.zeros(len(names), bool)
        self.partners: list[int] = []  # picks that told nothing alone
        self.joint: Condition | None = None  # all the picks, from two on, if that can be trusted
        self.joining = True  # whether another pick can change that
        self.padding = False  # whether the last pick added no more than chance

    def step(self, pad: bool) -> Step | None:
        """Make the next pick. With ``pad``, the best of the rest will do if none adds anything."""
        evidence = self.evidence
        if not evidence.open.any():
            return None
        self._join_picks()
        step = (
            self._best_of(self._best_steady)
            or self._best_of(self._best_partner)
            or self._best_unrelated()
            or self._best_given_all()
        )
        if step is None and pad:
            step = self._least(self._leader(lambda: evidence.open))._replace(beyond_chance=False)
        if step is not None:
            self.padding = not step.beyond_chance
            evidence.pick(step.column)
        return step

    def _steady(self) -> np.ndarray:
        """The candidates that tell something alone, and still do given each pick."""
        return self.evidence.open & ~self.refuted & (self.evidence.highest_p <= self.level)

    def _silent(self) -> np.ndarray:
        """The candidates that tell nothing alone."""
        return self.evidence.open & ~self.refuted & (self.evidence.alone[:, P_VALUE] > self.level)

    def _partner(self) -> np.ndarray:
        """The silent candidates, among those up to date, that tell something beside some pick."""
        evidence = self.evidence
        level = self.level * SECOND_LOOK / max(len(evidence.picks), 1)
        return self._silent() & ~evidence.stale & (evidence.surest.found[:, P_VALUE] <= level)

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
        if self.method != "jmi":
            return leader
        due = np.flatnonzero(self._silent() & evidence.stale)
        if leader >= 0:
            due = due[
                evidence.most_gains(due) >= evidence.gains[leader] - TIE * len(evidence.picks)
            ]
        evidence.refresh(due)
        return self._leader(lambda: self._steady() | self._partner())

    def _best_partner(self) -> int:
        self.evidence.refresh(np.flatnonzero(self._silent() & self.evidence.stale))
        columns = np.flatnonzero(self._partner())
        order = best_first(self.evidence.surest.found[columns, SCORE], self.names[columns])
        return int(columns[order[0]]) if len(order) else -1

    def _best_of(self, leader: Callable[[], int]) -> Step | None:
        """The first leader that stands up to the picks together."""
        while (column := leader()) >= 0:
            steady = self.evidence.highest_p[column] <= self.level
            step = self._least(column) if steady else self._beside_partner(column)
            if step.beyond_chance and not self._is_refuted(step):
                self.partners += [] if steady else [column]
                return step
            self.refuted[column] = True
        return None

    def _least(self, column: int) -> Step:
        """What a column adds to the pick that it adds least to."""
        evidence = self.evidence
        if not evidence.picks:
            return Step(column, evidence.alone[column], [])
        return Step(column, evidence.weakest.found[column], [evidence.weakest.given[column]])

    def _beside_partner(self, column: int) -> Step:
        """What a column adds to its partner, together with the earlier picks of its kind."""
        surest = self.evidence.surest
        given = list(dict.fromkeys([surest.given[column], *self.partners]))
        if len(given) == 1:
            return Step(column, surest.found[column], given)
        found = self.evidence.given(self.evidence.condition(given), column)
        return Step(column, found, given, found[P_VALUE] <= self.level * SECOND_LOOK)

    def _is_refuted(self, step: Step) -> bool:
        """Whether the picks together leave no room for this gain, even with chance left in."""
        if self.joint is None:
            return False
        found = self.evidence.given(self.joint, step.column)
        return bool(found[P_VALUE] > self.level and found[RAW] < step.found[SCORE])

    def _best_unrelated(self) -> Step | None:
        """The best column that tells something alone, and that no pick explains away.

        Given a pick with many states, a test can miss what a column adds. But it adds at least
        what it tells alone, less what it shares with that pick.
        """
        evidence = self.evidence
        alone = evidence.alone
        doubtful = evidence.open & ~self.refuted & (alone[:, P_VALUE] <= self.level * SECOND_LOOK)
        evidence.refresh(np.flatnonzero(doubtful & evidence.stale))
        for column in np.flatnonzero(
            doubtful & (evidence.weakest.found[:, RAW] >= alone[:, SCORE])
        ):
            step = Step(int(column), alone[column], [])
            spared = (self._is_spared(step, number) for number in range(len(evidence.picks)))
            if all(spared) and not self._is_refuted(step):
                return step
            self.refuted[column] = True
        return None

    def _is_spared(self, step: Step, number: int) -> bool:
        """Whether a column adds to a pick, or else has room to and is unrelated to that pick."""
        evidence = self.evidence
        found = evidence.given(evidence.given_pick(number), step.column)
        if found[P_VALUE] <= self.level or found[RAW] < step.found[SCORE]:
            return bool(found[P_VALUE] <= self.level)
        both = evidence.columns[evidence.picks[number]], evidence.columns[step.column]
        return assess(count_cells(*both, evidence.row_weights), "chance").p_value > UNRELATED

    def _best_given_all(self) -> Step | None:
        """The best candidate that tells something given all the picks together."""
        evidence = self.evidence
        if len(evidence.picks) < 2 or (self.padding and self.joint is None):
            return None
        columns, found = evidence.all_given(self.joint or evidence.condition(evidence.picks))
        sure = np.flatnonzero(found[:, P_VALUE] <= self.level * SECOND_LOOK)
        if not len(sure):
            return None
        best = sure[best_first(found[sure, SCORE], self.names[columns[sure]])[0]]
        return Step(int(columns[best]), found[best], list(evidence.picks))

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
