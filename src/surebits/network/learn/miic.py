"""Learn a graph by peeling off indirect information (Verny et al. 2017)."""

import math
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any, Unpack

import numpy as np

from surebits._kernels.network.families import new_counters, score_additions
from surebits._kernels.network.miic import (
    CANDIDATES,
    MAX_GIVEN,
    REMEMBERED,
    PairScores,
    Skeleton,
    Workspace,
    add_contributors,
    weigh_triples,
)
from surebits._kernels.network.scores import Kind
from surebits.io.options import ReadOptions
from surebits.network.constraints import Constraints, read_constraints
from surebits.network.graph import Graph
from surebits.network.learn.bootstrap import learned_graph
from surebits.network.learn.data import Data, read_data
from surebits.network.learn.orientation import Junction, orient
from surebits.network.learn.search import RELATIVE_PENALTY, complete
from surebits.network.learn.strength import false_discoveries, link_doubt
from surebits.schema.binning import BinCount
from surebits.stats.guard import is_sparse
from surebits.support.messages import check_amount, check_choice
from surebits.support.progress import progress_map

_SCORES = {"nml": Kind.FNML, "bic": Kind.BIC}

# Past this design effect NML takes its quotient form, which is weaker but can allow for it.
MILD_EFFECT = 4
ROWS_A_TASK = 2_000_000  # pairs × rows, which takes well under a second


def miic(
    data: Any,
    *,
    correction: str = "nml",
    required: Iterable[Any] = (),
    forbidden: Iterable[Any] = (),
    tiers: Iterable[Any] | None = None,
    max_parents: int | None = None,
    arc_penalty: float | None = None,
    relative_penalty: float = RELATIVE_PENALTY,
    gaps: str = "auto",
    bootstrap: int = 0,
    seed: int = 0,
    bins: BinCount = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Graph:
    """Learn which columns are directly linked, and the directions that the data shows.

    Columns x and y stay linked while N·I(x;y|U) − k − `arc_penalty` > 0 bits, as U takes in
    the columns that most probably carry information between them. The cost k is that of
    `correction`, `"nml"` or `"bic"`. The penalty pays for trying many pairs: it is
    ½ log₂(columns − 1) by default, and 0 in the published method. Numbers, `relative_penalty`
    and `gaps` are as in `search`.

    The graph has `edges` where no direction shows, and `confounded` pairs where tests show
    both ends as effects. `required` and `forbidden` are (parent, child) pairs, and `tiers` are
    lists of columns, earliest first. `max_parents` holds for `to_dag()`, and is met by
    dropping the weakest links. `bootstrap` halves of the rows, drawn from `seed`, add frequencies.

    >>> table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "total": [0, 1, 1, 2]}
    >>> miic(table, counts=[50, 50, 50, 50]).arcs
    (('a', 'total'), ('b', 'total'))
    """
    check_choice("correction", correction, _SCORES)
    reading: dict[str, Any] = {
        "gaps": gaps,
        "bins": bins,
        "categorical": categorical,
        "numeric": numeric,
    }
    table = read_data(data, terms=True, counts=counts, weights=weights, **reading, **options)
    constraints = read_constraints(
        table.names, required, forbidden, tiers, max_parents, table.left_out
    )
    if arc_penalty is None:
        arc_penalty = math.log2(max(len(table.names) - 1, 1)) / 2
    charge = check_amount("arc_penalty", arc_penalty)
    share = check_amount("relative_penalty", relative_penalty)
    settings = {
        "learner": "miic",
        "correction": correction,
        "arc_penalty": charge,
        "relative_penalty": share,
        **reading,
    }
    return learned_graph(
        table,
        lambda sample: _learn(
            complete(sample, seed), _SCORES[correction], charge, share, constraints
        ),
        constraints,
        settings,
        bootstrap,
        seed,
    )


def _learn(
    data: Data, kind: Kind, charge: float, share: float, constraints: Constraints
) -> tuple[Graph, Data]:
    required, allowed = data.arcs_under(constraints)
    scores = _weigh_pairs(data, kind, charge, share)
    skeleton = _peel(data, scores, required | required.T)
    # A pair that may not be linked stays in the skeleton, where it shields its triples.
    linked = skeleton.linked & (allowed | allowed.T)
    links = {
        (data.names[x], data.names[y]): skeleton.information[skeleton.pair_of[x, y]]
        for x, y in np.argwhere(np.triu(linked)).tolist()
    }
    junctions, witness = _junctions(scores, skeleton, linked), partial(_borne_out, data, skeleton)
    return orient(data.names, links, junctions, constraints, witness), data


def _borne_out(
    data: Data, skeleton: Skeleton, far: str, middle: str, near: str, parents: Collection[str]
) -> bool:
    """Whether the ends of a collider pass for independent, and depend given its middle.

    They must do so given the `near` end's other `parents` too, which with the middle would part
    them if that were simply one more parent.
    """
    x, z, y, *others = map(data.names.index, (far, middle, near, *sorted(parents)))
    pair = skeleton.pair_of[x, y]
    parting = skeleton.given[pair, : skeleton.sizes[pair]].tolist() if pair >= 0 else []
    apart = link_doubt(data, x, y, [column for column in parting if column != z]) > 0
    return apart and link_doubt(data, x, y, [z, *others]) <= 0


def _weigh_pairs(data: Data, kind: Kind, charge: float, share: float) -> PairScores:
    rows, columns = data.rows, len(data.names)
    scoring = data.scoring(kind, arc_penalty=charge, exact=False, relative_penalty=share)
    paired = np.empty((columns, columns))
    effects = scoring.design_effects
    if kind == Kind.FNML and not 1 / MILD_EFFECT <= effects.min() <= effects.max() <= MILD_EFFECT:
        scoring = data.scoring(Kind.QNML, arc_penalty=charge, relative_penalty=share)

    def score(child: int) -> float:
        none = np.empty(0, np.int64)
        return score_additions(
            rows, scoring, new_counters(rows, scoring), child, none, paired[child]
        )

    alone = np.array(progress_map("Comparing columns", score, range(columns), rows.codes.size * 8))
    gains = paired - alone[:, None]
    marginal = (gains + gains.T) / 2
    keys = np.random.default_rng(0).integers(1, 2**63, (2, columns))
    return PairScores(rows, scoring, alone, paired, marginal, keys, data.tie)


def _peel(data: Data, scores: PairScores, kept: np.ndarray) -> Skeleton:
    """Give each pair one contributor a round, until it falls apart or finds none.

    Links go only between rounds, so the order of the pairs and the threads change nothing.
    """
    linked = (scores.marginal > scores.tie) | kept
    x, y = np.nonzero(np.triu(linked))
    pair_of = np.full(linked.shape, -1, np.int32)
    pair_of[x, y] = pair_of[y, x] = np.arange(len(x))
    skeleton = Skeleton(
        ends=np.column_stack([x, y]),
        given=np.empty((len(x), MAX_GIVEN), np.int32),
        sizes=np.zeros(len(x), np.int64),
        information=scores.marginal[x, y],
        pair_of=pair_of,
        linked=linked,
    )

    def work(pairs: np.ndarray) -> None:
        add_contributors(scores, _new_workspace(scores), skeleton, pairs)

    active, length = np.flatnonzero(~kept[x, y]), len(scores.rows.weights)
    for size in range(MAX_GIVEN + 1):
        if size:
            share = max(1, min(ROWS_A_TASK // length, len(active) // 8))
            tasks = [active[start : start + share] for start in range(0, len(active), share)]
            progress_map(f"Peeling links, round {size}", work, tasks, len(active) * length * size)
            active = active[skeleton.sizes[active] == size]
        _guard(data, skeleton, active[skeleton.information[active] > scores.tie], size)
        holds = skeleton.information[active] > scores.tie
        linked[x[active], y[active]] = linked[y[active], x[active]] = holds
        if not len(active := active[holds]):
            break
    if data.terms:
        pairs = np.flatnonzero(linked[x, y])
        links = [(x[i], y[i], skeleton.given[i, : skeleton.sizes[i]].tolist()) for i in pairs]
        for a, b, _ in false_discoveries(data, links):
            linked[a, b] = linked[b, a] = kept[a, b]
    return skeleton


def _guard(data: Data, skeleton: Skeleton, pairs: np.ndarray, size: int) -> None:
    """Set I′ to 0 where the correction may mislead, and a test finds that chance explains it."""
    members = np.column_stack([skeleton.ends[pairs], skeleton.given[pairs, :size]])
    cells = data.rows.sizes[members].prod(axis=1, dtype=float)
    tested = is_sparse(cells, data.rows.weights.sum()) | data.sampled

    def test(columns: list[int]) -> float:
        return link_doubt(data, columns[0], columns[1], columns[2:])

    work = 4 * len(data.rows.weights)
    doubts = progress_map("Testing links", test, members[tested].tolist(), work)
    skeleton.information[pairs[tested][np.array(doubts) > 0]] = 0


def _junctions(scores: PairScores, skeleton: Skeleton, linked: np.ndarray) -> list[Junction]:
    def weigh(z: int) -> Junction:
        around = np.flatnonzero(linked[z])
        shared, left = np.zeros((2, len(around), len(around)))
        weigh_triples(scores, _new_workspace(scores), skeleton, z, around, shared, left)
        return Junction(z, around, shared + shared.T, left > scores.tie)

    degrees = linked.sum(axis=1)
    work = (degrees**2).sum() * len(scores.rows.weights)
    return progress_map("Finding directions", weigh, np.flatnonzero(degrees > 1).tolist(), work)


def _new_workspace(scores: PairScores) -> Workspace:
    return Workspace(
        counters=new_counters(scores.rows, scores.scoring),
        given=np.empty(MAX_GIVEN + 2, np.int64),
        candidates=np.empty(CANDIDATES + 1, np.int64),
        closeness=np.empty(CANDIDATES + 1),
        keys=np.zeros(REMEMBERED, np.int64),
        scores=np.empty(REMEMBERED),
    )
