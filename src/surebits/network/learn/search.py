"""Learn a network by searching for the graph that scores best."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from threading import TIMEOUT_MAX, Timer
from typing import Any, Unpack

import numpy as np

from surebits._kernels.network.parents import Problem, new_cache
from surebits._kernels.network.scores import Kind
from surebits.counting.families import fold_rows
from surebits.counting.weights import UNWEIGHTED
from surebits.io.options import ReadOptions
from surebits.network.constraints import Constraints, read_constraints
from surebits.network.graph import Graph
from surebits.network.learn.annealing import Dag, anneal
from surebits.network.learn.bootstrap import learned_graph
from surebits.network.learn.completion import completed
from surebits.network.learn.data import Data, read_data
from surebits.network.learn.scores import allow_for_margins, read_score
from surebits.network.learn.strength import Link, doubted_arcs, false_discoveries, link_doubt
from surebits.network.learn.terms import ROWS_A_TERM
from surebits.schema.binning import BinCount
from surebits.stats.guard import is_sparse
from surebits.support.messages import check_amount, check_whole

MAX_PARENTS = 32  # unless told otherwise; only a score that charges nothing comes near it
# A family with fewer rows to each cell that occurs is grown no further, unless it is small.
ROWS_A_CELL = 4
FEW_CELLS = 256.0
PILOT_ROWS = 30_000  # a much longer table is searched on such a sample first
EFFORT_FOR_GAPS = 0.25
RELATIVE_PENALTY = 0.1  # without it, real tables of numbers gain many false links


def search(
    data: Any,
    *,
    score: str | None = None,
    effort: float = 1,
    arc_penalty: float | None = None,
    relative_penalty: float = RELATIVE_PENALTY,
    equivalent_sample_size: float = 1.0,
    gaps: str = "auto",
    required: Iterable[Any] = (),
    forbidden: Iterable[Any] = (),
    tiers: Iterable[Any] | None = None,
    max_parents: int | None = None,
    time_limit: float | None = None,
    bootstrap: int = 0,
    seed: int = 0,
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Graph:
    """Search for the directed acyclic graph with the highest score, less `arc_penalty` bits an arc.

    `score` is any that `network.score` takes, and then has no penalty unless one is given. By
    default it is `"qnml"`, with a penalty of ¾ log₂(columns − 1) for having tried many arcs. Rare
    states then pay less beside other parents, and sparse tables pay more and must pass a test of
    independence. With `weights`, all must pass.

    Numbers are scored by smooth terms of their ranks; a named `score` or a number for `bins` bins
    them instead. A link to a number also pays `relative_penalty` times the strongest link of its
    weaker end. `gaps` are values to `"estimate"` or a `"state"`; `"auto"` estimates them unless
    a column is mostly blank, or another settles whether it is.

    `effort=0` is a single descent. Above that, the rounds of perturbation grow in proportion to
    `effort`. After `time_limit` seconds of searching, the best graph so far is returned, with a
    note. Short of that, the graph depends only on the table's contents and on `seed`.

    `required` and `forbidden` are (parent, child) pairs, and `tiers` are lists of columns,
    earliest first. `bootstrap` random halves of the rows add frequencies, and share the time limit.
    Identifiers and free text are `left_out`.

    >>> table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "total": [0, 1, 1, 2]}
    >>> search(table, counts=[50, 50, 50, 50]).arcs
    (('a', 'total'), ('b', 'total'))
    """
    kind, prior = read_score("qnml" if score is None else score, equivalent_sample_size)
    effort, searches = check_amount("effort", effort), 1 + check_whole("bootstrap", bootstrap, 0)
    seconds = math.inf if time_limit is None else check_amount("time_limit", time_limit) / searches
    reading: dict[str, Any] = {
        "gaps": gaps,
        "bins": bins,
        "categorical": categorical,
        "numeric": numeric,
    }
    table = read_data(
        data, terms=score is None, counts=counts, weights=weights, **reading, **options
    )
    constraints = read_constraints(
        table.names, required, forbidden, tiers, max_parents, table.left_out
    )
    if arc_penalty is None:
        arc_penalty = _usual_penalty(table) if score is None else 0
    charge, interrupted = check_amount("arc_penalty", arc_penalty), np.zeros(1, np.int64)
    share = check_amount("relative_penalty", relative_penalty)
    learner = _Learner(
        interrupted, kind, prior, charge, share, constraints, effort, seconds, seed, score is None
    )
    settings = {
        "learner": "search",
        "score": score and kind.name.lower(),
        **({"equivalent_sample_size": prior} if kind == Kind.BDEU else {}),
        "arc_penalty": charge,
        "relative_penalty": share,
        "effort": effort,
        "time_limit": time_limit,
        **reading,
    }
    _compile()
    return _interruptibly(
        lambda: learned_graph(table, learner.learn, constraints, settings, bootstrap, seed),
        interrupted,
    )


def complete(data: Data, seed: int, flags: tuple[np.ndarray, np.ndarray] | None = None) -> Data:
    """Gaps are drawn from graphs found by the default score, whatever the learner is told.

    The `flags` say when the searches for those are interrupted, and when they have expired.
    """
    interrupted, expired = flags or np.zeros((2, 1), np.int64)
    learner = _Learner(interrupted, arc_penalty=_usual_penalty(data), seed=seed, guarded=True)

    def descend(drawn: Data, arcs: np.ndarray) -> np.ndarray:
        return learner.improved(arcs, drawn, learner.problem(drawn, expired), EFFORT_FOR_GAPS)

    return completed(data, descend, seed)


def _usual_penalty(data: Data) -> float:
    return 0.75 * math.log2(max(len(data.names) - 1, 1))


@dataclass(frozen=True)
class _Learner:
    interrupted: np.ndarray
    kind: Kind = Kind.QNML
    prior: float = 1.0
    arc_penalty: float = 0.0
    relative_penalty: float = 0.0
    constraints: Constraints = Constraints()  # noqa: RUF009 (it is frozen)
    effort: float = 0.0
    seconds: float = math.inf
    seed: int = 0
    guarded: bool = False  # as the default score is, against what chance gives

    def learn(self, data: Data) -> tuple[Graph, Data]:
        expired = np.zeros(1, np.int64)
        timer = Timer(self.seconds, expired.fill, [1])
        if self.seconds < TIMEOUT_MAX:
            timer.start()
        try:
            data = complete(data, self.seed, (self.interrupted, expired))
            required, allowed = data.arcs_under(self.constraints)
            arcs, effort = self.start(data, required, allowed), self.effort
            if effort and len(data.rows.weights) > 2 * PILOT_ROWS:
                pilot = data.resample(np.random.default_rng(self.seed), PILOT_ROWS)
                arcs = self.improved(arcs, pilot, self.problem(pilot, expired), effort)
                effort *= PILOT_ROWS / len(data.rows.weights) / 2
            problem = self.problem(data, expired)
            arcs = self.improved(arcs, data, problem, effort)
            if data.terms and self.relative_penalty:
                # Minor links help to find the order, and a search that pays for them distorts it.
                problem = self.problem(data, expired, self.relative_penalty)
                arcs = self.improved(arcs, data, problem, 0)
            # An arc of chance may have crowded out a real one, so descend again without it.
            tested = self.guarded or (data.sampled and self.kind != Kind.LOGLIK)
            while tested and ((failed := _failures(arcs, required, data)) & arcs).any():
                allowed = allowed & ~failed
                problem = problem._replace(allowed=allowed, cache=new_cache(len(arcs)))
                arcs = self.improved(arcs & ~failed, data, problem, 0)
        finally:
            timer.cancel()
        named = [(data.names[parent], data.names[child]) for parent, child in np.argwhere(arcs)]
        note = "The search was stopped by its time limit, so another run may find another graph."
        notes = (note,) if expired[0] else ()
        return Graph(data.names, named, doubted=doubted_arcs(data, arcs), notes=notes), data

    def start(self, data: Data, required: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """The required arcs, and the leads that break no constraint and so close no cycle."""
        arcs, most = required.copy(), self.most_parents(data, required)
        for child, parents in data.leads:
            fits = required[:, child].sum() + len(parents) <= most and not required[child].any()
            arcs[parents, child] |= fits and allowed[parents, child].all()
        return arcs

    def most_parents(self, data: Data, required: np.ndarray) -> int:
        most = self.constraints.max_parents
        most = MAX_PARENTS if most is None else most
        if data.terms:  # with about as many parents as rows, any number is fitted exactly
            most = min(most, max(int(data.rows.weights.sum() / ROWS_A_TERM + 1e-9), 2))
        return int(min(max(most, required.sum(axis=0).max()), len(data.names) - 1))

    def improved(self, arcs: np.ndarray, data: Data, problem: Problem, effort: float) -> np.ndarray:
        """Search from the graph `arcs`, which like the result is bool[parent, child]."""
        start = _scored(arcs, data, problem)
        best = anneal(problem, start, _first_order(problem, start), effort, self.seed)
        if self.interrupted[0]:
            raise CancelledError
        found = np.zeros_like(arcs)
        found[best.arcs()] = True
        return found

    def problem(self, data: Data, expired: np.ndarray, relative_penalty: float = 0.0) -> Problem:
        required, allowed = data.arcs_under(self.constraints)
        scoring = data.scoring(self.kind, self.prior, self.arc_penalty, False, relative_penalty)
        if self.kind != Kind.LOGLIK:
            scoring = scoring._replace(max_cells=max(FEW_CELLS, scoring.total / ROWS_A_CELL))
        if self.guarded:
            scoring = allow_for_margins(data.rows, scoring)
        return Problem(
            rows=data.rows,
            scoring=scoring,
            keys=np.random.default_rng(0).integers(2**63, size=(2, len(data.names))),
            cache=new_cache(len(data.names)),
            required=required,
            allowed=allowed,
            max_parents=self.most_parents(data, required),
            min_gain=data.tie,
            interrupted=self.interrupted,
            expired=expired,
        )


def _failures(arcs: np.ndarray, required: np.ndarray, data: Data) -> np.ndarray:
    """The arcs that chance explains, where a score may mislead. A family's worst goes first."""
    failed, sizes, total = np.zeros_like(arcs), data.rows.sizes, data.rows.weights.sum()
    links: list[Link] = []
    for child in range(len(arcs)):
        parents = np.flatnonzero(arcs[:, child]).tolist()
        while (
            sparse := is_sparse(sizes[[child, *parents]].prod(dtype=float), total)
        ) or data.sampled:
            # Any set of parents can seem to fit a sparse table, so every set counts as a try.
            picked = min(len(parents), len(arcs) // 2) if sparse else 1
            doubts = {
                one: link_doubt(data, one, child, [p for p in parents if p != one], picked)
                for one in parents
                if not required[one, child] and (data.sampled or not data.has_numbers(one, child))
            }
            if max(doubts.values(), default=0) <= 0:
                break
            parents.remove(worst := max(doubts, key=doubts.__getitem__))
            failed[worst, child] = True
        links += [(one, child, [p for p in parents if p != one]) for one in parents]
    for parent, child, _ in false_discoveries(data, links):
        failed[parent, child] = failed[child, parent] = True
    return failed & ~required


def _scored(arcs: np.ndarray, data: Data, problem: Problem) -> Dag:
    families = [(child, np.flatnonzero(marks).tolist()) for child, marks in enumerate(arcs.T)]
    sets = np.zeros((len(families), problem.max_parents + 1), np.int64)
    for child, parents in families:
        sets[child, : len(parents) + 1] = len(parents), *parents
    return Dag(sets, data.scores(problem.scoring, families))


def _first_order(problem: Problem, start: Dag) -> np.ndarray:
    """Nodes that may have few parents first, which follows the tiers; then those of low entropy."""
    return np.lexsort(
        [-np.round(start.scores / problem.min_gain / 100), problem.allowed.sum(axis=0)]
    )


@cache
def _compile() -> None:
    """Compile in the caller's thread, where Ctrl-C works and no time limit is running."""
    _Learner(np.zeros(1, np.int64)).learn(
        Data(("",), fold_rows([np.zeros(1, np.uint8)], UNWEIGHTED))
    )


def _interruptibly(job: Callable[[], Graph], interrupted: np.ndarray) -> Graph:
    """Run `job` on another thread, since a thread that is inside a kernel cannot see Ctrl-C."""
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(copy_context().run, job)
            while not wait([future], timeout=0.1).done:  # Windows cannot interrupt a plain wait
                pass
            return future.result()
        finally:
            interrupted[0] = 1
