"""Run a few searches over orders side by side, and combine the best parts of their graphs."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from surebits._kernels.orders import DRAWS, Walk, improve, new_walk
from surebits._kernels.parents import Problem, Room, make_room, new_room
from surebits.support.progress import progress
from surebits.support.threads import thread_count, thread_map

# These fix the work whatever the number of threads, so that the graph does not depend on it.
CHAINS = 4
EPOCHS = 4  # at effort 1
ROUNDS_A_NODE = 1.5  # for each chain in each epoch
MIN_ROUNDS = 40
EPOCHS_APART = 2  # before the chains take over each other's better parts
TEMPERATURE = 4.0  # bits


class Dag(NamedTuple):
    parents: np.ndarray  # int64[node, max_parents + 1], a parent set for each node
    scores: np.ndarray  # float64[node]

    def arcs(self) -> np.ndarray:
        """int64[arc, (parent, child)]."""
        counts, sets = self.parents[:, :1], self.parents[:, 1:]
        children, places = np.nonzero(np.arange(sets.shape[1]) < counts)
        return np.column_stack([sets[children, places], children])


class Task(NamedTuple):
    """What `improve` does to a graph."""

    dag: Dag
    priority: np.ndarray
    turns: np.ndarray
    draws: np.ndarray = np.empty((0, DRAWS))
    temperature: float = 0.0


def anneal(problem: Problem, start: Dag, priority: np.ndarray, effort: float, seed: int) -> Dag:
    """The best graph found from `start`, where `priority` is a first guess at the order."""
    nodes, epochs = len(priority), math.ceil(EPOCHS * effort)
    with progress("Searching", 1 + CHAINS * (epochs + 1) if effort else None) as advance:
        best = _descend(problem, start, priority)
        advance(1)
        if not effort:
            return best
        random = np.random.default_rng(seed)
        rounds = math.ceil(max(ROUNDS_A_NODE * nodes, MIN_ROUNDS) * EPOCHS * effort / epochs)
        chains = [best, *[start] * (CHAINS - 1)]
        for epoch in range(epochs):
            if problem.interrupted[0] or problem.expired[0]:
                break
            make_room(problem.cache)
            temperature = TEMPERATURE * (1 - epoch / epochs)
            tasks = [
                Task(dag, order, order, random.random((rounds, DRAWS)), temperature)
                for dag in chains
                for order in [random.permutation(nodes)]
            ]
            chains = _run_all(problem, tasks, start, advance)
            for dag in chains:
                best = _better_parts(best, dag, problem.min_gain)
            if (epoch + 1) % EPOCHS_APART == 0:
                chains = [_better_parts(dag, best, problem.min_gain) for dag in chains]
    return best


def _descend(problem: Problem, start: Dag, priority: np.ndarray) -> Dag:
    """A single descent. Other threads fill the cache for it, by the same from other nodes."""
    helping = problem._replace(expired=np.zeros(1, np.int64))
    count = min(thread_count(), CHAINS)

    def descend(number: int) -> Dag:
        mine = helping if number else problem
        turns = np.roll(priority, len(priority) * number // count)
        try:
            return _run(mine, new_room(mine), new_walk(mine), Task(start, priority, turns), True)
        finally:
            helping.expired[0] |= not number

    return thread_map(descend, range(count), problem.rows.codes.size * 20)[0]


def _run_all(
    problem: Problem, tasks: list[Task], start: Dag, advance: Callable[[float], None]
) -> list[Dag]:
    def run(task: Task) -> Dag:
        dag = _run(problem, new_room(problem), new_walk(problem), task, task.dag is start)
        advance(1)
        return dag

    return thread_map(run, tasks)


def _run(problem: Problem, room: Room, walk: Walk, task: Task, fresh: bool) -> Dag:
    walk.now.parents[:], walk.now.scores[:] = task.dag
    walk.pending[:] = fresh
    improve(problem, room, walk, task.priority, task.turns, task.draws, task.temperature)
    return Dag(walk.kept.parents, walk.kept.scores)


def _better_parts(ours: Dag, theirs: Dag, min_gain: float) -> Dag:
    """Our graph, with their families in each part where those score higher.

    The parts are the strong components of both graphs' arcs together. Any cycle would lie within
    one part, which comes whole from one graph, so there is none.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    arcs, nodes = np.concatenate([ours.arcs(), theirs.arcs()]), len(ours.scores)
    both = csr_array((np.ones(len(arcs)), tuple(arcs.T)), shape=(nodes, nodes))
    _, part = connected_components(both, connection="strong")
    taken = (np.bincount(part, theirs.scores - ours.scores) > min_gain)[part]
    parents = np.where(taken[:, None], theirs.parents, ours.parents)
    return Dag(parents, np.where(taken, theirs.scores, ours.scores))
