"""Algorithms on links alone: orders, equivalence classes and their members."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter
from heapq import heapify, heappop, heappush
from itertools import combinations

from surebits.support.messages import quoted

Pair = tuple[str, str]


def unordered(pair: Pair) -> Pair:
    """The form in which a link with no direction is kept."""
    return min(pair), max(pair)


def parents_of(arcs: Iterable[Pair]) -> defaultdict[str, set[str]]:
    """The nodes that point to each node."""
    parents = defaultdict(set)
    for parent, child in arcs:
        parents[child].add(parent)
    return parents


def both_ways(pairs: Iterable[Pair]) -> list[Pair]:
    """Each pair and its reverse."""
    return [arc for a, b in pairs for arc in ((a, b), (b, a))]


def parents_first(nodes: Iterable[str], arcs: Iterable[Pair], what: str = "The arcs") -> list[str]:
    """The nodes in an order that every arc follows. A cycle is refused by name."""
    sorter = TopologicalSorter(dict.fromkeys(sorted(nodes), ()))
    for parent, child in sorted(arcs):
        sorter.add(child, parent)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        ring = error.args[1][1:]
        start = ring.index(min(ring))
        cycle = " → ".join(map(quoted, ring[start:] + ring[: start + 1]))
        raise ValueError(f"{what} form a cycle, {cycle}; drop one of them.") from None


def blanket(node: str, dag: Iterable[Pair], confounded: Collection[Pair]) -> set[str]:
    """The districts of a node and of its children, with their parents (Richardson 2003)."""
    arcs = set(dag).difference(both_ways(confounded))
    parents, spouses = parents_of(arcs), parents_of(both_ways(confounded))
    found = {node, *(child for parent, child in arcs if parent == node)}
    while more := set().union(*(spouses[member] for member in found)) - found:
        found |= more
    return found.union(*(parents[member] for member in found)) - {node}


def extension(arcs: Collection[Pair], edges: Collection[Pair]) -> list[Pair]:
    """Directions for ``edges`` that close no cycle and, where that can be, add no collider.

    Dor and Tarsi (1992): keep taking away a node that could come last. If each such node
    would become a new collider, the one with the fewest new pairs of parents is taken.
    """
    children = parents_of((child, parent) for parent, child in arcs)
    loose = parents_of(both_ways(edges))
    linked = parents_of(both_ways([*arcs, *edges]))
    rank = {node: -i for i, node in enumerate(sorted(linked))}  # ties point to the later name

    def entry(node: str) -> tuple[int, int, str]:
        around = linked[node]
        colliders = sum(len(around) - 1 - len(around & linked[other]) for other in loose[node])
        return colliders, rank[node], node

    queue = [entry(node) for node in rank if not children[node]]
    heapify(queue)
    directed = []
    while queue:
        last = heappop(queue)[-1]  # its count only falls, so its newest entry comes first
        for other in linked.pop(last, ()):
            if other in loose[last]:
                directed.append((other, last))
            for around in (linked, loose, children):
                around[other].discard(last)
            if not children[other]:
                heappush(queue, entry(other))
    return directed


def collider_arcs(arcs: Iterable[Pair], links: Iterable[Pair]) -> set[Pair]:
    """The arcs that meet head to head with one from a node not linked to their own parent."""
    linked = parents_of(both_ways(links))
    return {
        (parent, child)
        for child, parents in parents_of(arcs).items()
        for parent in parents
        if len(parents - linked[parent]) > 1
    }


def compelled(dag: Collection[Pair], known: Iterable[Pair], but: Iterable[Pair] = ()) -> set[Pair]:
    """The arcs of a DAG whose direction follows from the ``known`` ones (Meek 1995), `but` some."""
    decided = set(known)
    linked, parents = parents_of(both_ways(dag)), parents_of(decided)

    def follows(a: str, b: str) -> bool:
        if parents[a] - linked[b]:  # rule 1: b → a would add a collider
            return True
        shared = parents[b] & linked[a]
        return (
            any(a in parents[c] for c in shared)  # rule 2: it would close a cycle
            or any(d not in linked[c] for c, d in combinations(shared - parents[a], 2))  # rule 3
            or any(parents[c] & linked[a] - linked[b] for c in shared)  # rule 4
        )

    position = {node: i for i, node in enumerate(parents_first((), dag))}
    waiting = sorted(set(dag).difference(decided, but), key=lambda arc: position[arc[1]])
    while True:
        before = len(decided)
        for a, b in waiting:
            if (a, b) not in decided and follows(a, b):
                decided.add((a, b))
                parents[b].add(a)
        if len(decided) == before:
            return decided
