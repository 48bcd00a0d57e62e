"""Find a node's best parents among the nodes before it, from a cache of growths.

A family's growth is its score and the parents that would raise it, best first, as in BOSS
(Andrews et al. 2023). It does not depend on the order, so all orders and threads share it.
"""

from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, intrinsic, macro, step
from surebits._kernels.counting.grouping import DistinctRows
from surebits._kernels.network.families import Counters, local_score, new_counters, score_additions
from surebits._kernels.network.scoring import Scoring

SLOTS_A_NODE = 1024
MAX_SLOTS = 1 << 20
NUMBERS_A_SLOT = 32  # so at most 264 MiB, of which only the part in use is ever touched

# A growth is a run of `Cache.growths`: these three, then (score, parent) for each branch.
KEY, SCORE, END, BRANCHES = range(4)
USED, FILLED = range(2)  # the entries of `Cache.taken`


class Cache(NamedTuple):
    """Growths by the hash of their family."""

    slots: np.ndarray  # int64[a power of two], where a growth starts; 0 if free
    growths: np.ndarray  # float64
    taken: np.ndarray  # int64[2], how many of `growths` and of `slots`


class Problem(NamedTuple):
    """What all threads share."""

    rows: DistinctRows
    scoring: Scoring
    keys: np.ndarray  # int64[2, node], random words for a child and for a parent
    cache: Cache
    required: np.ndarray  # bool[parent, child]
    allowed: np.ndarray  # bool[parent, child]
    max_parents: int
    min_gain: float  # scores that are closer than this differ only by rounding
    interrupted: np.ndarray  # int64[1], set by another thread, for all searches of a call
    expired: np.ndarray  # int64[1], the same for this search alone


class Workspace(NamedTuple):
    """One thread's own arrays."""

    counters: Counters
    cache: Cache  # for when the shared one is full
    scores: np.ndarray  # float64[node]
    growth: np.ndarray  # float64[BRANCHES + 2 * nodes], the last growth that was found
    others: np.ndarray  # int64[max_parents + 1], a parent set


def new_cache(nodes: int, share: int = 1) -> Cache:
    slots = min(MAX_SLOTS, SLOTS_A_NODE << nodes.bit_length()) // share
    growths = np.empty(slots * NUMBERS_A_SLOT)
    return Cache(np.zeros(slots, np.int64), growths, np.array([1, 0], np.int64))


def new_workspace(problem: Problem) -> Workspace:
    nodes = len(problem.allowed)
    return Workspace(
        counters=new_counters(problem.rows, problem.scoring),
        cache=new_cache(nodes, share=16),
        scores=np.empty(nodes),
        growth=np.empty(BRANCHES + 2 * nodes),
        others=np.empty(problem.max_parents + 1, np.int64),
    )


# A parent set is an int64 array: how many parents there are, and then they, ascending.


@inline_step
def holds(parents: np.ndarray, node: int) -> bool:
    found = False
    for parent in parents[1 : parents[0] + 1]:
        found |= parent == node
    return found


@inline_step
def copy_without(source: np.ndarray, node: int, target: np.ndarray) -> None:
    count = 0
    for parent in source[1 : source[0] + 1]:
        if parent != node:
            count += 1
            target[count] = parent
    target[0] = count


@inline_step
def add(parents: np.ndarray, node: int) -> None:
    parents[0] = place = parents[0] + 1
    while place > 1 and parents[place - 1] > node:
        parents[place] = parents[place - 1]
        place -= 1
    parents[place] = node


@step
def climb(
    problem: Problem,
    work: Workspace,
    child: int,
    parents: np.ndarray,
    position: np.ndarray,
    limit: int,
    candidates: np.ndarray,
) -> float:
    """Improve `parents`, in place, with nodes whose position is below `limit`; return the score.

    Parents are added while that helps, and then dropped or exchanged. The score is −∞ if a
    required parent comes too late. `candidates`, unless it is empty, marks the later nodes that
    would improve the result.
    """
    for place in range(parents[0], 0, -1):
        if position[parents[place]] >= limit:
            if problem.required[parents[place], child]:
                return -np.inf
            copy_without(parents, parents[place], parents)
    while True:
        for node in range(len(candidates)):
            candidates[node] = False
        score, best, dropped, added = -np.inf, -np.inf, -1, -1
        for place in range(parents[0] + 1):
            without = parents[place] if place else -1
            if place and problem.required[without, child]:
                continue
            copy_without(parents, without, work.others)
            growth = _find_growth(problem, work, child, work.others)
            if not place:
                score = best = growth[SCORE]
            elif growth[SCORE] > best + problem.min_gain:
                best, dropped, added = growth[SCORE], without, -1
            for branch in range(BRANCHES, int(growth[END]), 2):
                node = int(growth[branch + 1])
                if growth[branch] <= best + problem.min_gain:
                    break
                if position[node] < limit:
                    best, dropped, added = growth[branch], without, node
                elif len(candidates):
                    candidates[node] = True
            if halted(problem):
                return score
            if not place and added >= 0:
                break
        if best == score:
            return score
        copy_without(parents, dropped, parents)
        if added >= 0:
            add(parents, added)


@inline_step
def halted(problem: Problem) -> bool:
    return (_acquire(problem.interrupted, 0) | _acquire(problem.expired, 0)) != 0


@macro
def _find_growth(problem: Problem, work: Workspace, child: int, parents: np.ndarray) -> np.ndarray:
    """An array that starts with the family's growth."""
    key = problem.keys[0, child]
    for parent in parents[1 : parents[0] + 1]:
        key ^= problem.keys[1, parent]
    cache = problem.cache
    if is_full(cache):
        cache = work.cache
        if is_full(cache):
            empty(cache)
    slots, growths, taken = cache
    slot = key & (len(slots) - 1)
    start = _acquire(slots, slot)
    while start:
        if growths[start + KEY] == key >> 10:
            return growths[start:]
        slot = (slot + 1) & (len(slots) - 1)
        start = _acquire(slots, slot)
    _grow(problem, work, child, parents)
    work.growth[KEY] = key >> 10  # what a float holds; the slot depends on the rest
    length = int(work.growth[END])
    start = _take(taken, USED, length)
    if start + length <= len(growths):
        _take(taken, FILLED, 1)
        for place in range(length):
            growths[start + place] = work.growth[place]
        _release(slots, slot, start)  # may hide another thread's growth, which is found again
    return work.growth


@inplace_kernel
def is_full(cache: Cache) -> bool:
    used, filled = _acquire(cache.taken, USED), _acquire(cache.taken, FILLED)
    return used > len(cache.growths) or 2 * filled > len(cache.slots)


@inplace_kernel
def empty(cache: Cache) -> None:
    """No other thread may be using the cache."""
    for slot in range(len(cache.slots)):
        cache.slots[slot] = 0
    cache.taken[USED], cache.taken[FILLED] = 1, 0


@step
def _grow(problem: Problem, work: Workspace, child: int, parents: np.ndarray) -> None:
    growth, scores, end = work.growth, work.scores, BRANCHES
    if parents[0] == problem.max_parents:
        score = local_score(
            problem.rows, problem.scoring, work.counters, child, parents[1 : parents[0] + 1]
        )
        scores = scores[:0]
    else:
        score = score_additions(
            problem.rows, problem.scoring, work.counters, child, parents[1 : parents[0] + 1], scores
        )
    for node in range(len(scores)):
        if scores[node] > score + problem.min_gain and problem.allowed[node, child]:
            place = end  # an insertion sort, in which ties stay in order of name
            while place > BRANCHES and scores[node] > growth[place - 2] + problem.min_gain:
                growth[place], growth[place + 1] = growth[place - 2], growth[place - 1]
                place -= 2
            growth[place], growth[place + 1] = scores[node], node
            end += 2
    growth[SCORE], growth[END] = score, end


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def _acquire(typing: Any, array: Any, index: Any) -> Any:
    """Read `array[index]`, and see all that the thread which released it wrote before."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load_atomic(_pointer(context, builder, *call), "acquire", 8)

    return array.dtype(array, array.dtype), generate


def _atomic(operation: str) -> Any:
    @intrinsic
    def change(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = _pointer(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, pointer, arguments[2], "release")

        return array.dtype(array, array.dtype, array.dtype), generate

    return change


_take, _release = _atomic("add"), _atomic("xchg")  # each returns the value before
