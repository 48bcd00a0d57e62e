"""How much a link carries beyond what chance gives, and whether it stands up to a test."""

import math
from collections.abc import Sequence

from surebits.network.learn.data import Data
from surebits.network.structure import Pair, both_ways, parents_of
from surebits.stats.guard import doubt_of
from surebits.stats.information import assess
from surebits.support.threads import thread_map


def p_value(data: Data, x: int, y: int, given: Sequence[int]) -> float:
    """Of a link given some columns: by terms where a number is among them, and else by counts."""
    if data.terms and data.has_numbers(x, y, *given):
        return data.terms.p_value(x, y, given)
    cells, strata = data.folded.count(x, y, given)
    return assess(cells, "chance", strata).p_value


def link_doubt(data: Data, x: int, y: int, given: Sequence[int], picked: int = 1) -> float:
    """Above 0 if chance explains a link given some columns, after the best `picked` were sought."""
    if not data.has_numbers(x, y):  # terms do not hold all that categories tell of each other
        given = [column for column in given if not data.has_numbers(column)]
    return doubt_of(p_value(data, x, y, given), math.log2(math.comb(len(data.names), picked)))


def strengths(data: Data, arcs: Sequence[Pair]) -> dict[Pair, float]:
    """Each arc's information given the child's other parents, under both orders of its ends."""
    position, parents = {name: i for i, name in enumerate(data.names)}, parents_of(arcs)

    def strength(arc: Pair) -> float:
        parent, child = arc
        others = sorted(position[other] for other in parents[child] - {parent})
        link = position[parent], position[child], others
        cells, strata = data.folded.count(*link)
        bits = assess(cells, "chance", strata, test=False).score
        return max(bits + (float(data.terms.information(*link)) if data.terms else 0.0), 0.0)

    # The work of one arc decides on threads, since short columns spend their time in Python.
    found = thread_map(strength, arcs, 4 * len(data.rows.weights))
    return {pair: bits for arc, bits in zip(arcs, found, strict=True) for pair in both_ways([arc])}
