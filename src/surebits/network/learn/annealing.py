"""Run a few searches over orders side by side, and combine the best parts of their graphs."""

import math
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.network.orders import (
    DRAWS,
    NODE,
    PERTURBATION,
    Perturbation,
    improve,
    new_walk,
)
from surebits._kernels.network.parents import Problem, empty, is_full, new_workspace
from surebits.support.progress import progress
from surebits.support.threads import thread_count, thread_map

# These fix the work whatever the number of threads, so that the graph does not depend on it.
TEMPERATURES = (2.0, 8.0, 32.0, 128.0)  # in bits, one for each chain
EPOCHS = 4  # at effort 1
ROUNDS = 8  # times √nodes, for each chain in each epoch
MIN_ROUNDS = 40
DENSE = 3  # parents a node. Numbers can afford many more, and a round's work grows as the cube
SHARES = {Perturbation.REVERSE: 0.7, Perturbation.PROMOTE: 0.2, Perturbation.RANDOM_PARENTS: 0.1}


class Dag(NamedTuple):
    parents: np.ndarray  # int64[node, max_parents + 1], a parent set for each node
    scores: np.ndarray  # float64[node]

    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        """The parent and the child of each arc."""
        counts, sets = self.parents[:, :1], self.parents[:, 1:]
        children, places = np.nonzero(np.arange(sets.shape[1]) < counts)
        return sets[children, places], children


def anneal(problem: Problem, start: Dag, priority: np.ndarray, effort: float, seed: int) -> Dag:
    """The best graph found from `start`, where `priority` is a first guess at the order."""
    nodes, epochs = len(priority), math.ceil(EPOCHS * effort)
    rounds = math.ceil(max(ROUNDS * nodes**0.5, MIN_ROUNDS) * EPOCHS * effort / max(epochs, 1))
    with progress("Searching", 1 + len(TEMPERATURES) * epochs if epochs else None) as advance:

        def run(task: tuple[Dag, int, int]) -> Dag:
            dag, epoch, chain = task
            random = np.random.default_rng([seed, epoch, chain])
            order, draws = random.permutation(nodes), _draw_rounds(dag, rounds, random)
            temperature = TEMPERATURES[chain] * (1 - epoch / epochs)
            dag = _improved(problem, dag, False, order, order, draws, temperature)
            advance(1)
            return dag

        best = _descend(problem, start, priority)
        advance(1)
        if len(problem.scoring.gram.bounds):
            rounds = math.ceil(rounds / max(best.parents[:, 0].mean() / DENSE, 1) ** 3)
        chains, idle = [best] * len(TEMPERATURES), 0
        for epoch in range(epochs):
            if problem.interrupted[0] or problem.expired[0]:
                break
            if is_full(problem.cache):
                empty(problem.cache)
            chains = thread_map(run, [(dag, epoch, chain) for chain, dag in enumerate(chains)])
            before = best.scores.sum()
            for dag in chains:
                best = _better_parts(best, dag, problem.min_gain)
            idle = 0 if best.scores.sum() > before + problem.min_gain else idle + 1
            if idle >= effort and problem.rows.sizes.max() == 1:  # numbers alone settle early
                break
            chains = [_better_parts(dag, best, problem.min_gain) for dag in chains]
    return best


def _descend(problem: Problem, start: Dag, priority: np.ndarray) -> Dag:
    """A single descent. Other threads fill the cache for it, by doing the same from other nodes."""
    helping, count = problem._replace(expired=np.zeros(1, np.int64)), thread_count()

    def descend(number: int) -> Dag:
        turns = np.roll(priority, len(priority) * number // count)
        if number:
            return _improved(helping, start, True, priority, turns, np.empty((0, DRAWS)), 0.0)
        try:
            return _improved(problem, start, True, priority, turns, np.empty((0, DRAWS)), 0.0)
        finally:
            helping.expired[0] = 1

    return thread_map(descend, range(count), problem.rows.codes.size * 20)[0]


def _draw_rounds(dag: Dag, rounds: int, random: np.random.Generator) -> np.ndarray:
    """Rounds start more often at nodes in triangles, which is what a wrong order leaves."""
    parents, children = dag.arcs()
    links = np.zeros((len(dag.scores),) * 2, bool)
    links[parents, children] = links[children, parents] = True
    shared = np.count_nonzero(links[parents] & links[children], axis=1)
    odds = 1 + np.bincount(np.append(parents, children), np.tile(shared, 2), len(links))
    draws = random.random((rounds, DRAWS))
    draws[:, NODE] = random.choice(len(odds), rounds, p=odds / odds.sum())
    draws[:, PERTURBATION] = random.choice(list(SHARES), rounds, p=list(SHARES.values()))
    return draws


def _improved(problem: Problem, dag: Dag, unsettled: bool, *plan: Any) -> Dag:
    walk = new_walk(problem)
    walk.now.parents[:], walk.now.scores[:] = dag
    walk.pending[:] = unsettled
    improve(problem, new_workspace(problem), walk, *plan)
    return Dag(walk.kept.parents, walk.kept.scores)


def _better_parts(ours: Dag, theirs: Dag, min_gain: float) -> Dag:
    """Our graph, with their families in each part where those score higher.

    The parts are the strong components of both graphs' arcs together. Any cycle would lie within
    one part, which comes whole from one graph, so there is none.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    if (theirs.scores <= ours.scores).all():
        return ours
    nodes = len(ours.scores)
    keys = np.union1d(
        *(parents * nodes + children for parents, children in map(Dag.arcs, (ours, theirs)))
    )
    starts = keys.searchsorted(np.arange(nodes + 1) * nodes)
    both = csr_array((np.ones(len(keys)), keys % nodes, starts), shape=(nodes, nodes))
    _, part = connected_components(both, connection="strong")
    taken = (np.bincount(part, theirs.scores - ours.scores) > min_gain)[part]
    parents = np.where(taken[:, None], theirs.parents, ours.parents)
    return Dag(parents, np.where(taken, theirs.scores, ours.scores))
