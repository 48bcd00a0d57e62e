"""One score and one p-value for a pair of columns, whichever job asks.

The two main readings are judged first. An alternative takes their place only where it is sure,
and tells clearly more.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from surebits._kernels.counting.tiles import Tables
from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits._kernels.stats.ladder import BEYOND, COPULA, FINDINGS, MERIT, PHI, RUNG, TABLE
from surebits.counting.cells import Cells, stacked
from surebits.counting.pairs import Use
from surebits.schema.fields import Field, Reading
from surebits.stats.information import assess
from surebits.stats.ladders import Ladders
from surebits.support.threads import thread_count, thread_map

# Counts int[pair, 2] of `readings_of` the fields, and hands their tables to a function.
Count = Callable[[np.ndarray, Use], None]
# From two readings, their findings and the correction: the findings when rows are related.
Revise = Callable[[Reading, Reading, np.ndarray, str], np.ndarray]

SURE = 2e-4  # the p-value that an alternative needs, so that among many columns none wins by luck
CLEARLY_MORE = 0.1  # of the main score. Bins blur an order a little, which is no sign of codes
ALTERNATIVES_WEIGHT = 0.1  # in the p-value, shared among a column's alternatives


@dataclass(frozen=True, eq=False)
class Dependences:
    """What was found for some pairs of columns."""

    ladders: Ladders
    findings: np.ndarray  # float64[pair, finding], as the ladder's kernel names them
    used: np.ndarray  # int32[pair, 2], the readings that they are of
    void: np.ndarray  # bool[pair], whether one is an identifier and tells nothing

    def reading(self, pair: int, side: int) -> Reading:
        """The states in which one column of a pair is best seen."""
        return self.ladders.readings[self.used[pair, side]].plain

    def readings(self, pair: int) -> tuple[Reading, Reading]:
        """The readings whose table was judged."""
        a, b = self.used[pair].tolist()
        return self.ladders.readings[a], self.ladders.readings[b]

    def describe(self, pair: int, side: int) -> tuple[str, int]:
        """How one column of a pair was read, and into how many states."""
        return self.ladders.describe(self.used[pair, side], int(self.findings[pair, RUNG]), side)

    def descriptions(self, side: int) -> tuple[list[str], list[int]]:
        """`describe` for all the pairs."""
        keys = self.used[:, side].astype(np.int64) << 8 | self.findings[:, RUNG].astype(np.int64)
        _, examples, which = np.unique(keys, return_index=True, return_inverse=True)
        found = np.array([self.describe(pair, side) for pair in examples], object)
        return found[which, 0].tolist(), found[which, 1].tolist()


def readings_of(fields: Sequence[Field], raw_identifiers: bool) -> list[Reading]:
    """Each field's main reading, and after those the others that may be counted."""
    others = ([f.whole] * raw_identifiers if f.identifier else f.alternatives for f in fields)
    return [*(field.main for field in fields), *(reading for own in others for reading in own)]


def one_by_one(readings: Sequence[Reading], crosstab: Callable[[Reading, Reading], Cells]) -> Count:
    """A `Count` from a function that gives one table."""

    def count(pairs: np.ndarray, use: Use) -> None:
        def turn(positions: np.ndarray) -> None:
            tables = [crosstab(readings[a], readings[b]) for a, b in pairs[positions].tolist()]
            use(positions, pairs[positions], stacked(tables))

        cells = sum(len(readings[a].cells.x) for a in pairs[:, 0].tolist())
        turns = min(len(pairs), 4 * thread_count()) if cells > 50_000 else 1
        thread_map(turn, [np.arange(first, len(pairs), turns) for first in range(turns)])

    return count


def judge_pairs(
    fields: Sequence[Field],
    pairs: np.ndarray,
    count: Count,
    correction: str,
    raw_identifiers: bool,
    revise: Revise | None = None,
) -> Dependences:
    """Judge int[pair, 2] of the fields.

    An identifier scores 0 unless its gaps or placeholders surely tell something. With
    ``raw_identifiers``, it then shows its plain information, under the correction asked for.
    """
    ladders = Ladders(readings := readings_of(fields, raw_identifiers))

    def judge(tried: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        found = np.empty((len(tried), FINDINGS))

        def use(positions: np.ndarray, counted: np.ndarray, tables: Tables) -> None:
            least = None if floors is None or revise else floors[positions]
            found[positions] = ladders.judge(tables, counted, correction, least)

        if len(tried):
            count(tried, use)
        if revise and len(tried):
            tasks = [(readings[a], readings[b], found[at]) for at, (a, b) in enumerate(tried)]
            found[:] = thread_map(lambda task: revise(*task, correction), tasks)
        return found

    findings, used = judge(pairs), pairs.astype(np.int32)
    if any(field.alternatives for field in fields):
        _try_alternatives(fields, readings, judge, findings, used)
    identifiers = np.array([field.identifier for field in fields])
    void = identifiers[pairs].any(axis=1) & (findings[:, P_VALUE] > SURE)
    findings[void] = 0.0
    findings[void, P_VALUE], findings[void, RUNG] = 1.0, TABLE
    if raw_identifiers and len(blank := np.flatnonzero(void)):
        place = {reading: at for at, reading in enumerate(readings)}
        whole = np.array([place[field.whole] for field in fields])
        used[blank] = whole[pairs[blank]]

        def show(positions: np.ndarray, counted: np.ndarray, tables: Tables) -> None:
            for at, pair in enumerate(blank[positions]):
                cells = ladders.plain_cells(tables, at, counted[at])
                found = assess(cells, "none" if correction == "chance" else correction, test=False)
                chance = found.raw if correction == "chance" else found.chance
                findings[pair, [RAW, CHANCE, SCORE]] = found.raw, chance, found.raw - chance

        count(used[blank], show)
    return Dependences(ladders, findings, used, void)


def _try_alternatives(
    fields: Sequence[Field],
    readings: Sequence[Reading],
    judge: Callable[[np.ndarray, np.ndarray], np.ndarray],
    findings: np.ndarray,
    used: np.ndarray,
) -> None:
    """Try each alternative against the other column's main reading, and write in the winners.

    Both columns are then tried as codes, where finer readings of either have told more.
    """
    place = {reading: at for at, reading in enumerate(readings)}
    others = np.full((len(fields), max(len(field.alternatives) for field in fields)), -1, np.int32)
    for own, field in zip(others, fields, strict=True):
        own[: len(field.alternatives)] = [place[reading] for reading in field.alternatives]
    codes = np.array(
        [
            place.get(f.values, -1) if f.order and f.values and not f.identifier else -1
            for f in fields
        ]
    )
    rivalled = np.flatnonzero((others[:, 0] >= 0)[used].any(axis=1))
    pairs, main = used[rivalled], findings[rivalled]
    # Codes that cannot win are passed over by their φ², which takes far less than their score.
    screened = np.array([not reading.ordered for reading in readings])

    def judge_rivals(of: np.ndarray, tried: np.ndarray) -> np.ndarray:
        floors = np.maximum(main[of, PHI], 0) * (1 + CLEARLY_MORE / 2)
        return judge(tried, np.where(screened[tried.max(axis=1)], floors, -np.inf))

    of, side, which = np.nonzero(others[pairs] >= 0)
    tried = pairs[of]
    tried[np.arange(len(of)), side] = others[pairs[of, side], which]
    found = judge_rivals(of, tried)
    finer = (main[:, RUNG] > COPULA) & (main[:, P_VALUE] <= SURE)
    finer[of[found[:, P_VALUE] <= SURE]] = True
    both = np.flatnonzero(finer & (codes[pairs] >= 0).all(axis=1))
    rivals = np.append((others >= 0).sum(axis=1)[pairs[of, side]], np.ones(len(both)))
    found = np.vstack([found, judge_rivals(both, codes[pairs[both]])])
    of, tried = np.append(of, both), np.vstack([tried, codes[pairs[both]]])

    needed = main[of, MERIT] + CLEARLY_MORE * np.maximum(main[of, BEYOND], 0)
    winners = np.flatnonzero((found[:, P_VALUE] <= SURE) & (found[:, MERIT] > needed))
    winners = winners[np.argsort(-found[winners, MERIT], kind="stable")]
    won, best = np.unique(of[winners], return_index=True)
    found, tried, rivals = found[winners[best]], tried[winners[best]], rivals[winners[best]]
    with np.errstate(divide="ignore", over="ignore"):
        found[:, P_VALUE] = 1 / (
            1 / main[won, P_VALUE] + ALTERNATIVES_WEIGHT / rivals / found[:, P_VALUE]
        )
    findings[rivalled[won]], used[rivalled[won]] = found, tried
