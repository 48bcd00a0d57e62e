"""What the first k picks tell together about rows that neither chose nor fitted them."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from math import log

import numpy as np

from surebits.selection.forward.model import Model
from surebits.selection.forward.search import Forward, Move, Problem
from surebits.selection.forward.views import Views
from surebits.support.progress import progress
from surebits.support.threads import columns_work, thread_map

FOLDS = 5
ENOUGH_ROWS = 2000  # held out in all, after which no more folds are run
SLACK = 10.0  # in the fits of a large table, which leaves some 0.0001 nats a row
LITTLE_LUCK = 0.002  # nats a row, that the picks which are not sure may gain without a new search


def held_out(problem: Problem, moves: Sequence[Move], required: int) -> list[float | None]:
    """Bits a row after each pick; None if no rows can be held out.

    Each fold keeps the leading picks that are required or sure. It makes the others anew, or their
    luck would look like information.
    """
    unsure = (n for n, move in enumerate(moves) if n >= required and move.p_value > problem.level)
    settled = next(unsure, len(moves))
    luck = sum(problem.outcome.nats(move.before, move.after) for move in moves[settled:])
    settled = len(moves) if luck < LITTLE_LUCK else settled
    picks = sum(move.column is not None for move in moves)
    sums, rows = np.zeros(picks + 1), 0.0
    with progress("Checking on held-out rows", None) as advance:
        for learned, held in folds(problem.views):
            if rows >= ENOUGH_ROWS:
                break
            if not (learned.any() and held.any()):
                continue
            if settled < len(moves):
                losses = _searched(problem, moves[:settled], learned, held)
                found = list(islice(losses, picks + 1))
            else:
                found = _refitted(problem, moves, learned, held)
            advance(1)
            sums += np.pad(found, (0, len(sums) - len(found)), "edge")
            rows += held.sum()
    if not rows:
        return [None] * picks
    return [
        problem.outcome.nats(float(sums[0] / rows), float(s / rows)) / log(2)
        for s in sums[1:].tolist()
    ]


def _searched(
    problem: Problem, settled: Sequence[Move], learned: np.ndarray, held: np.ndarray
) -> Iterator[float]:
    """The held-out loss before any pick and after each, of a search that starts with these."""
    search = Forward(problem, learned)
    yield search.model.losses @ held
    for move in chain(map(search.repeat, settled), search.moves()):
        if move.column is not None:
            yield search.model.losses @ held


def _refitted(
    problem: Problem, moves: Sequence[Move], learned: np.ndarray, held: np.ndarray
) -> list[float]:
    """The same for moves that are all settled. A large table's halves can take a thread each."""
    ends = [0, *(n + 1 for n, move in enumerate(moves) if move.column is not None)]
    held, work = held.astype(np.float32), columns_work(len(held), 10 * len(moves))

    def losses(own: np.ndarray) -> list[float]:
        model, found = Model(problem.outcome, learned, SLACK if work else 1), []
        for start, end in pairwise([0, *own]):
            if end:
                model.add(*(move.block for move in moves[start:end]))
            found.append(float((model.losses * held).sum(dtype=np.float64)))
        return found

    halves = np.split(np.array(ends), [len(ends) * 3 // 5] if work else [])
    return list(chain(*thread_map(losses, halves, work)))


def folds(views: Views) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The masses of the rows to learn from, and of those to hold out.

    Rows are dealt out in turn, so a count is shared among the folds. Groups are dealt out whole.
    In time, each fold is a later stretch than all that is learned from, and the last comes first.
    """
    (groups, times), counts = views.related, views.counts
    stretches = None if times is None else _stretches(times, counts)
    for fold in range(FOLDS):
        learned = held = views.masses
        if groups is not None or times is None:
            share = _dealt(counts, fold) if groups is None else groups % FOLDS == fold
            learned, held = learned * (1 - share), held * share
        if stretches is not None:
            ahead = stretches - (FOLDS - fold)
            learned, held = learned * (ahead < 0), held * (ahead == 0)
        yield learned, held


def _dealt(counts: np.ndarray, fold: int) -> np.ndarray:
    """The share of each row's count that falls to a fold."""
    rounds, rest = np.divmod(np.append(0, counts.cumsum()), FOLDS)
    return (np.diff(rounds + (rest - fold).clip(0, 1)) / counts).clip(0, 1)


def _stretches(times: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which of `FOLDS` + 1 stretches with about as many rows each row's time is in."""
    moments = np.unique(times, return_inverse=True)[1]
    sizes = np.bincount(moments, counts)
    return ((sizes.cumsum() - sizes / 2) / sizes.sum() * (FOLDS + 1)).astype(int)[moments]
