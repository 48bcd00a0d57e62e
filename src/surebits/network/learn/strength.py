"""How much a link carries beyond what chance gives, and whether it stands up to a test."""

import math
from collections.abc import Sequence

import numpy as np

from surebits.network.learn.data import Data
from surebits.network.structure import Pair, both_ways, parents_of
from surebits.stats.guard import LEVEL, doubt, doubt_of
from surebits.stats.information import assess
from surebits.stats.significance import allowing_for_all
from surebits.support.threads import thread_map

EARLY = LEVEL / 1000  # passes a link on a sample of the rows, and adds next to no false ones
CHAINED_CELLS = 2**20  # of a table of two columns, that are worked out at a time
Link = tuple[int, int, Sequence[int]]  # two columns, and those that are held fixed


def link_doubt(data: Data, x: int, y: int, given: Sequence[int], picked: int = 1) -> float:
    """Above 0 if chance explains a link given some columns, after the best `picked` were sought."""
    tries = math.log2(math.comb(len(data.names), picked))
    if data.terms and data.has_numbers(x, y):
        return doubt_of(data.terms.sandwich_p_value(x, y, given, EARLY * 2**-tries), tries)
    # Terms do not hold all that categories tell of each other.
    cells, strata = data.folded.count(x, y, [c for c in given if not data.has_numbers(c)])
    return doubt(cells, tries, strata)


def false_discoveries(data: Data, links: Sequence[Link]) -> list[Link]:
    """The links to numbers that Benjamini and Hochberg's rule rejects, over all pairs of columns.

    Links between categories have guards of their own, and count as found.
    """
    if not (links and data.terms) or data.inflation is None:
        return []
    total, p_values = data.rows.weights.sum(), np.zeros(len(links))
    for place, (x, y, given) in enumerate(links):
        if data.terms.parameters[x, y]:
            rows = total / data.inflation[x] / data.inflation[y]
            p_values[place] = data.terms.gaussian_p_value(x, y, given, rows)
    allowed = allowing_for_all(p_values, True, math.comb(len(data.names), 2))
    return [link for link, p in zip(links, allowed, strict=True) if p > LEVEL]


def doubted_arcs(data: Data, arcs: np.ndarray) -> tuple[Pair, ...]:
    """The arcs b → c among categories that are cheaper than c → b, but fit the rows worse.

    Beside a → b, the first makes a and c depend on each other by way of b. The second leaves them
    independent, but multiplies the cells of b's table, which a score may be unable to afford.
    """
    from scipy.sparse import csr_array

    def table(x: int, y: int) -> csr_array:
        return csr_array((data.rows.weights, (data.rows.codes[x], data.rows.codes[y])))

    def log_ratio(a: int, b: int, c: int) -> float:
        first, last, ends = table(a, b), table(c, b), table(a, c).tocoo()
        onward, chained = (last / first.sum(axis=0)).T.tocsr(), np.empty(ends.nnz)
        for start in range(0, first.shape[0], step := CHAINED_CELLS // last.shape[0] + 1):
            span = slice(*ends.row.searchsorted([start, start + step]))
            block = (first[start : start + step] @ onward).toarray()
            chained[span] = block[ends.row[span] - start, ends.col[span]]
        apart = first.sum(axis=1)[ends.row] * last.sum(axis=1)[ends.col] / ends.sum()
        return float(ends.data @ np.log2(chained / apart))

    def doubted(b: int, c: int) -> bool:
        others = np.flatnonzero(among[:, b]).tolist()
        return sum(log_ratio(a, b, c) for a in others) < -data.tie

    counted = np.array([not data.has_numbers(column) for column in range(len(arcs))])
    among = arcs & counted & counted[:, None]
    single = np.argwhere(among & (among.sum(axis=0) == 1)).tolist()
    return tuple((data.names[b], data.names[c]) for b, c in single if doubted(b, c))


def strengths(data: Data, arcs: Sequence[Pair]) -> dict[Pair, float]:
    """Each arc's information given the child's other parents, under both orders of its ends."""
    position, parents = {name: i for i, name in enumerate(data.names)}, parents_of(arcs)

    def strength(arc: Pair) -> float:
        parent, child = arc
        others = sorted(position[other] for other in parents[child] - {parent})
        link = position[parent], position[child], others
        bits = 0.0
        if data.rows.sizes[list(link[:2])].min() > 1:  # nothing is counted of most numbers
            cells, strata = data.folded.count(*link)
            bits = assess(cells, "chance", strata, test=False).score
        if data.terms:
            chance = data.terms.parameters[link[:2]] / (2 * math.log(2) * data.rows.weights.sum())
            bits += data.terms.information(*link) - float(chance)
        return max(bits, 0.0)

    # The work of one arc decides on threads, since short columns spend their time in Python.
    found = thread_map(strength, arcs, 4 * len(data.rows.weights))
    return {pair: bits for arc, bits in zip(arcs, found, strict=True) for pair in both_ways([arc])}
