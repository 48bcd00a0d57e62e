"""MIIC's corrected information (Affeldt and Isambert 2015), in bits for the whole sample.

I′(x;y|U) is the mean of what the score gains from adding x to y's parents U and y to x's.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, step
from surebits._kernels.counting.grouping import DistinctRows
from surebits._kernels.network.families import Counters, local_score
from surebits._kernels.network.scoring import Scoring

MAX_GIVEN = 16  # contributors to one pair
# Trying more of either than this made no fewer errors on the benchmark networks.
CANDIDATES = 12  # columns considered for each contributor
FINALISTS = 3  # of those, how many likely ones are compared
REMEMBERED = 2048  # family scores a task; a newer one takes the slot of an older
TIE_WON = 2.0  # bits; two of these make even odds favour the contributor


class PairScores(NamedTuple):
    """The score, and its values for the families of up to one parent."""

    rows: DistinctRows
    scoring: Scoring
    alone: np.ndarray  # float64[child], its score with no parent
    paired: np.ndarray  # float64[child, parent], its score with one
    marginal: np.ndarray  # float64[x, y], I′(x;y)
    keys: np.ndarray  # int64[2, column], random words that hash a child and its parents
    tie: float  # differences this small are rounding


class Skeleton(NamedTuple):
    """The pairs that depend on each other before any conditioning, and what became of them."""

    ends: np.ndarray  # int64[pair, 2], the lower column first
    given: np.ndarray  # int32[pair, MAX_GIVEN], U
    sizes: np.ndarray  # int64[pair], how many columns U has
    information: np.ndarray  # float64[pair], I′(x;y|U)
    pair_of: np.ndarray  # int32[x, y], or -1
    linked: np.ndarray  # bool[x, y]


class Workspace(NamedTuple):
    """One task's own arrays."""

    counters: Counters
    given: np.ndarray  # int64[MAX_GIVEN + 2], U and then the columns on trial
    candidates: np.ndarray  # int64[CANDIDATES + 1]
    closeness: np.ndarray  # float64[CANDIDATES + 1]
    keys: np.ndarray  # int64[REMEMBERED]
    scores: np.ndarray  # float64[REMEMBERED]


@inplace_kernel
def add_contributors(
    scores: PairScores, work: Workspace, skeleton: Skeleton, pairs: np.ndarray
) -> None:
    """Add to each pair's U the column that most probably contributes, if one is likely to."""
    for pair in pairs:
        x, y, size = skeleton.ends[pair, 0], skeleton.ends[pair, 1], skeleton.sizes[pair]
        _load_given(work, skeleton, pair, -1)
        now, best, likely = skeleton.information[pair], scores.tie, 0
        for z in work.candidates[: _find_candidates(scores, work, skeleton, pair)]:
            lead_x = _lead(scores, _information(scores, work, x, z, size) - now, z < y)
            if lead_x <= best:
                continue
            lead_y = _lead(scores, _information(scores, work, y, z, size) - now, z < x)
            between = _soft_minimum(lead_x, lead_y)  # the log-odds of P₂
            if between <= best:
                continue
            work.given[size] = z
            left = _information(scores, work, x, y, size + 1)
            odds = min(between, now - left)
            if odds > best:
                best = odds + scores.tie
                skeleton.given[pair, size], skeleton.sizes[pair] = z, size + 1
                skeleton.information[pair] = left
            likely += odds > scores.tie
            if likely == FINALISTS or skeleton.information[pair] <= scores.tie:
                break


@inplace_kernel
def weigh_triples(
    scores: PairScores,
    work: Workspace,
    skeleton: Skeleton,
    z: int,
    around: np.ndarray,
    shared: np.ndarray,
    left: np.ndarray,
) -> None:
    """For each x and y `around` z that are not linked, I′(x;y;z|U) and I′(x;y|U,z).

    They go into the upper triangles of `shared` and `left`. U is what parted x and y, less z.
    """
    for i, x in enumerate(around):
        for j in range(i + 1, len(around)):
            y = around[j]
            if skeleton.linked[x, y]:
                continue
            pair = skeleton.pair_of[x, y]
            size = _load_given(work, skeleton, pair, z) if pair >= 0 else 0
            known = skeleton.information[pair] if pair >= 0 else scores.marginal[x, y]
            if pair >= 0 and size < skeleton.sizes[pair]:
                before, after = _information(scores, work, x, y, size), known
            else:
                work.given[size] = z
                before, after = known, _information(scores, work, x, y, size + 1)
            shared[i, j] = before - after if abs(before - after) > scores.tie else 0.0
            left[i, j] = after


@step
def _load_given(work: Workspace, skeleton: Skeleton, pair: int, without: int) -> int:
    size = 0
    for column in skeleton.given[pair, : skeleton.sizes[pair]]:
        work.given[size] = column
        size += column != without
    return size


@step
def _find_candidates(scores: PairScores, work: Workspace, skeleton: Skeleton, pair: int) -> int:
    """The neighbours of x or y that tell most about both, closest first."""
    x, y, count = skeleton.ends[pair, 0], skeleton.ends[pair, 1], 0
    for z in range(len(scores.alone)):
        closeness = min(scores.marginal[x, z], scores.marginal[y, z])
        if count == CANDIDATES and closeness <= work.closeness[count - 1] + scores.tie:
            continue
        usable = (skeleton.linked[x, z] or skeleton.linked[y, z]) and z != x and z != y
        for column in work.given[: skeleton.sizes[pair]]:
            usable &= column != z
        if usable:
            place = count
            while place and work.closeness[place - 1] + scores.tie < closeness:
                work.candidates[place] = work.candidates[place - 1]
                work.closeness[place] = work.closeness[place - 1]
                place -= 1
            work.candidates[place], work.closeness[place] = z, closeness
            count = min(count + 1, CANDIDATES)
    return count


@inline_step
def _lead(scores: PairScores, difference: float, first: bool) -> float:
    """Copies of a column tie, and the first by name takes the links of the others."""
    if abs(difference) > scores.tie:
        return difference
    return TIE_WON if first else 0.0


@inline_step
def _soft_minimum(a: float, b: float) -> float:
    """−log₂(2⁻ᵃ + 2⁻ᵇ), without overflow."""
    return min(a, b) - math.log2(1 + 2 ** -abs(a - b))


@step
def _information(scores: PairScores, work: Workspace, x: int, y: int, size: int) -> float:
    """I′(x;y|U), where U is `work.given[:size]`."""
    gain = 0.0
    for child, parent in ((x, y), (y, x)):
        work.given[size] = parent
        gain += _score(scores, work, child, size + 1) - _score(scores, work, child, size)
    return gain / 2


@step
def _score(scores: PairScores, work: Workspace, child: int, size: int) -> float:
    if size < 2:
        return scores.paired[child, work.given[0]] if size else scores.alone[child]
    parents, key = work.given[:size], scores.keys[0, child]
    for parent in parents:
        key ^= scores.keys[1, parent]
    slot = key % REMEMBERED
    if work.keys[slot] != key:
        work.keys[slot] = key
        work.scores[slot] = local_score(scores.rows, scores.scoring, work.counters, child, parents)
    return work.scores[slot]
