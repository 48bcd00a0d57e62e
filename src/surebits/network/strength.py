"""How much a link carries beyond what chance gives."""

from collections.abc import Iterable, Sequence

from surebits._kernels.counting.grouping import Rows
from surebits.counting.codes import Codes, joint_codes
from surebits.counting.weights import RowWeights
from surebits.network.data import Data
from surebits.network.structure import Pair, both_ways, parents_of
from surebits.stats import Information, assess, count_within
from surebits.support.threads import thread_map

LEVEL = 0.05  # the chance that a column of many values gets a link by chance


def assess_link(rows: Rows, x: int, y: int, given: Iterable[int], *, test: bool) -> Information:
    """I(x; y | given) less its mean under shuffling, with a p-value if ``test``."""
    xs, ys, *others = (Codes(rows.codes[i], int(rows.sizes[i])) for i in (x, y, *given))
    row_weights = RowWeights.of(None if rows.singles == len(rows.weights) else rows.weights)
    cells, strata = count_within(xs, ys, joint_codes(others) if others else None, row_weights)
    return assess(cells, "chance", strata, test=test)


def strengths(data: Data, arcs: Sequence[Pair]) -> dict[Pair, float]:
    """Each arc's information given the child's other parents, under both orders of its ends."""
    position, parents = {name: i for i, name in enumerate(data.names)}, parents_of(arcs)

    def strength(arc: Pair) -> float:
        parent, child = arc
        others = sorted(position[other] for other in parents[child] - {parent})
        found = assess_link(data.rows, position[parent], position[child], others, test=False)
        return max(found.score, 0.0)

    # The work of one arc decides on threads, since short columns spend their time in Python.
    found = thread_map(strength, arcs, 4 * len(data.rows.weights))
    return {pair: bits for arc, bits in zip(arcs, found, strict=True) for pair in both_ways([arc])}
