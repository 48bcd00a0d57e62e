"""How much a link carries beyond what chance gives, and whether it stands up to a test."""

import math
from collections.abc import Sequence

from surebits.counting.families import Folded
from surebits.network.learn.data import Data
from surebits.network.structure import Pair, both_ways, parents_of
from surebits.stats.guard import doubt
from surebits.stats.information import assess
from surebits.support.threads import thread_map


def link_doubt(folded: Folded, x: int, y: int, given: Sequence[int], picked: int = 1) -> float:
    """Above 0 if chance explains a link given some columns, after the best `picked` were sought."""
    cells, strata = folded.count(x, y, given)
    return doubt(cells, math.log2(math.comb(len(folded.rows.sizes), picked)), strata)


def strengths(data: Data, arcs: Sequence[Pair]) -> dict[Pair, float]:
    """Each arc's information given the child's other parents, under both orders of its ends."""
    position, parents = {name: i for i, name in enumerate(data.names)}, parents_of(arcs)

    def strength(arc: Pair) -> float:
        parent, child = arc
        others = sorted(position[other] for other in parents[child] - {parent})
        cells, strata = data.folded.count(position[parent], position[child], others)
        return max(assess(cells, "chance", strata, test=False).score, 0.0)

    # The work of one arc decides on threads, since short columns spend their time in Python.
    found = thread_map(strength, arcs, 4 * len(data.rows.weights))
    return {pair: bits for arc, bits in zip(arcs, found, strict=True) for pair in both_ways([arc])}
