"""Search over orders of the nodes, in which each node takes its parents from those before it.

A descent moves one node at a time to its best place. A round perturbs a few neighbouring families,
descends again, and is kept or undone as in annealing.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, step
from surebits._kernels.network.parents import (
    Problem,
    Workspace,
    add,
    climb,
    copy_without,
    halted,
    holds,
)

MAX_REVERSALS = 6
MAX_RANDOM_PARENTS = 3
ROWS_A_CELL = 4  # random parents that thin a table further are slow to count and never stay
# A round is drawn beforehand: a node, a `Perturbation`, and then uniform random numbers.
NODE, PERTURBATION, ACCEPT, LENGTH, PICKS = range(5)
DRAWS = PICKS + MAX_REVERSALS


class Perturbation(IntEnum):
    REVERSE = 0  # the arcs of a short random path from the node
    PROMOTE = 1  # the node to first place, which frees a hub that is caught behind its children
    RANDOM_PARENTS = 2  # which finds parents that help only together, as in XOR


class State(NamedTuple):
    order: np.ndarray  # int64[position]
    parents: np.ndarray  # int64[node, max_parents + 1], a parent set for each node
    scores: np.ndarray  # float64[node]


class Walk(NamedTuple):
    """One thread's search."""

    now: State
    kept: State  # what a failed round goes back to
    position: np.ndarray  # int64[node]
    candidates: np.ndarray  # bool[child, node], the later nodes that would improve a family
    pending: np.ndarray  # bool[node], whose family has changed since it was last moved
    flags: np.ndarray  # bool[node], scratch
    spare: np.ndarray  # int64[node], scratch
    sets: np.ndarray  # int64[3, max_parents + 1], scratch parent sets


def new_walk(problem: Problem) -> Walk:
    nodes, width = len(problem.allowed), problem.max_parents + 1
    now, kept = (
        State(np.empty(nodes, np.int64), np.zeros((nodes, width), np.int64), np.empty(nodes))
        for _ in range(2)
    )
    position, spare = np.empty((2, nodes), np.int64)
    pending, flags = np.empty((2, nodes), bool)
    candidates, sets = np.empty((nodes, nodes), bool), np.empty((3, width), np.int64)
    return Walk(now, kept, position, candidates, pending, flags, spare, sets)


@inplace_kernel
def improve(
    problem: Problem,
    work: Workspace,
    walk: Walk,
    priority: np.ndarray,
    turns: np.ndarray,
    draws: np.ndarray,
    temperature: float,
) -> None:
    """Improve the graph of `walk.now` into that of `walk.kept`, with a round for each of `draws`.

    The order starts as near to `priority` as the graph allows, and nodes are visited in the
    order of `turns`. The temperature, in bits, falls to 0 over the rounds.
    """
    _sort_parents_first(walk, priority)
    for turn in range(len(turns)):
        if not halted(problem):
            _refit(problem, work, walk, turns[turn : turn + 1], turns[turn : turn + 1])
    _descend(problem, work, walk, turns)
    _copy(walk.now, walk.kept)
    for done in range(len(draws)):
        if halted(problem):
            return
        if _perturb(problem, work, walk, draws[done]):
            _descend(problem, work, walk, turns)
        gain = problem.min_gain
        for node in range(len(turns)):
            gain += walk.now.scores[node] - walk.kept.scores[node]
        if gain > temperature * (1 - done / len(draws)) * math.log2(1 - draws[done, ACCEPT]):
            _copy(walk.now, walk.kept)
        else:
            _undo(problem, work, walk)


@step
def _sort_parents_first(walk: Walk, priority: np.ndarray) -> None:
    """Place each node in turn, right after those of its ancestors that are not yet placed."""
    path, placed = walk.spare, 0
    for node in priority:
        walk.position[node] = -1
    for node in priority:
        path[0], depth = node, int(walk.position[node] < 0)
        while depth:
            last = path[depth - 1]
            for parent in walk.now.parents[last, 1 : walk.now.parents[last, 0] + 1]:
                if walk.position[parent] < 0:
                    path[depth], depth = parent, depth + 1
                    break
            else:
                walk.now.order[placed], walk.position[last] = last, placed
                placed, depth = placed + 1, depth - 1


@step
def _refit(
    problem: Problem, work: Workspace, walk: Walk, nodes: np.ndarray, movers: np.ndarray
) -> bool:
    """Refit those of `nodes` that are `movers`, or have one as a parent or candidate.

    The result is false if the order breaks a required arc.
    """
    for node in nodes:
        parents, limit, affected = walk.now.parents[node], walk.position[node], False
        for mover in movers:
            affected |= mover == node or walk.candidates[node, mover] or holds(parents, mover)
        if not affected:
            continue
        score = climb(problem, work, node, parents, walk.position, limit, walk.candidates[node])
        if score != walk.now.scores[node]:
            walk.now.scores[node], walk.pending[node] = score, True
        if score == -np.inf:
            return False
    return True


@step
def _descend(problem: Problem, work: Workspace, walk: Walk, turns: np.ndarray) -> None:
    moved = True
    while moved:
        moved = False
        for node in turns:
            if walk.pending[node] and not halted(problem):
                start, target = walk.position[node], _best_place(problem, work, walk, node)
                if target != start:
                    _shift(walk, start, target)
                    passed = walk.now.order[min(start, target) : max(start, target) + 1]
                    _refit(problem, work, walk, passed, walk.now.order[target : target + 1])
                    moved = True
                walk.pending[node] = False


@step
def _best_place(problem: Problem, work: Workspace, walk: Walk, node: int) -> int:
    """Slide a node both ways, until passing a parent or a child makes a loss.

    If some place is better than its own, the node is given the parents that it would have there.
    """
    order, position, now, candidates = walk.now.order, walk.position, walk.now, walk.flags
    own, theirs, chosen = walk.sets[0], walk.sets[1], walk.sets[2]
    start = target = position[node]
    best = 0.0
    for direction, end in ((-1, -1), (1, len(order))):
        copy_without(now.parents[node], node, own)
        for other in range(len(order)):
            candidates[other] = walk.candidates[node, other]
        position[node] = end  # before all those that it passes, or after
        own_gain = their_gain = 0.0
        for place in range(start + direction, end, direction):
            other = order[place]
            if direction < 0:
                mine = cut = holds(own, other)
                yours = walk.candidates[other, node]
            else:
                yours = cut = holds(now.parents[other], node)
                mine = candidates[other]
            if mine:
                limit = place + (direction > 0)
                score = climb(problem, work, node, own, position, limit, candidates)
                own_gain = score - now.scores[node]
            if yours:
                copy_without(now.parents[other], other, theirs)
                score = climb(problem, work, other, theirs, position, place, candidates[:0])
                their_gain += score - now.scores[other]
            if own_gain + their_gain > best + problem.min_gain:
                best, target = own_gain + their_gain, place
                copy_without(own, node, chosen)
            elif cut and own_gain + their_gain < -problem.min_gain:
                break
    position[node] = start
    if target != start:
        copy_without(chosen, node, now.parents[node])
    return target


@inline_step
def _shift(walk: Walk, start: int, target: int) -> None:
    order, node = walk.now.order, walk.now.order[start]
    direction = 1 if target > start else -1
    for place in range(start, target, direction):
        order[place] = order[place + direction]
        walk.position[order[place]] = place
    order[target], walk.position[node] = node, target


@step
def _perturb(problem: Problem, work: Workspace, walk: Walk, draws: np.ndarray) -> bool:
    order, node = walk.now.order, int(draws[NODE])
    start = walk.position[node]
    if draws[PERTURBATION] == Perturbation.PROMOTE.value:
        _shift(walk, start, np.int64(0))
        return _refit(problem, work, walk, order[: start + 1], order[:1])
    if draws[PERTURBATION] == Perturbation.RANDOM_PARENTS.value:
        _add_random_parents(
            problem, walk, node, draws[PICKS:][: 1 + int(draws[LENGTH] * MAX_RANDOM_PARENTS)]
        )
        return _refit(problem, work, walk, order[start : start + 1], order[start : start + 1])
    for pick in draws[PICKS:][: 1 + int(draws[LENGTH] * MAX_REVERSALS)]:
        count = _list_neighbours(walk, node)
        if not count:
            break
        other = walk.spare[int(pick * count)]
        first = min(walk.position[node], walk.position[other])
        last = max(walk.position[node], walk.position[other])
        moved = _tuck(walk, first, last)
        if not _refit(problem, work, walk, order[first : last + 1], order[first : first + moved]):
            return False
        node = other
    return True


@step
def _list_neighbours(walk: Walk, node: int) -> int:
    """Put the node's parents and children in `walk.spare`, and count them."""
    parents, count = walk.now.parents, 0
    for other in range(len(parents)):
        if holds(parents[node], other) or holds(parents[other], node):
            walk.spare[count], count = other, count + 1
    return count


@inline_step
def _add_random_parents(problem: Problem, walk: Walk, node: int, picks: np.ndarray) -> None:
    parents, sizes = walk.now.parents[node], problem.rows.sizes
    cells = float(sizes[node])
    for parent in parents[1 : parents[0] + 1]:
        cells *= sizes[parent]
    for pick in picks:
        other = walk.now.order[int(pick * walk.position[node])]
        cells *= sizes[other]
        if parents[0] == problem.max_parents or cells * ROWS_A_CELL > problem.scoring.total:
            return
        if problem.allowed[other, node] and not holds(parents, other):
            add(parents, other)


@step
def _tuck(walk: Walk, first: int, last: int) -> int:
    """Move the node at `last`, with its ancestors, before the one at `first`; count them."""
    order, parents, ahead = walk.now.order, walk.now.parents, walk.flags
    for place in range(first, last + 1):
        ahead[order[place]], walk.spare[place] = place == last, order[place]
    for place in range(last, first, -1):
        if ahead[order[place]]:
            for parent in parents[order[place], 1 : parents[order[place], 0] + 1]:
                ahead[parent] = True
    ahead[order[first]] = False
    place = first
    for wanted in (True, False):
        for node in walk.spare[first : last + 1]:
            if ahead[node] == wanted:
                order[place], walk.position[node] = node, place
                place += 1
    return walk.position[walk.spare[first]] - first


@step
def _copy(source: State, target: State) -> None:
    for node in range(len(source.order)):
        target.order[node], target.scores[node] = source.order[node], source.scores[node]
        copy_without(source.parents[node], node, target.parents[node])


@step
def _undo(problem: Problem, work: Workspace, walk: Walk) -> None:
    changed = 0
    for node in range(len(walk.position)):
        walk.position[walk.kept.order[node]], walk.pending[node] = node, False
        if walk.now.scores[node] != walk.kept.scores[node]:
            walk.spare[changed], changed = node, changed + 1
    _copy(walk.kept, walk.now)
    _refit(problem, work, walk, walk.spare[:changed], walk.spare[:changed])  # for their candidates
