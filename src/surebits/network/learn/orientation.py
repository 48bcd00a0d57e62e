"""MIIC's second half: give links directions, surest first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from surebits.network.constraints import Constraints
from surebits.network.graph import Graph
from surebits.network.structure import Pair, both_ways, parents_of, unordered


class Junction(NamedTuple):
    """The triples x − z − y that meet at one column z."""

    column: int
    around: np.ndarray  # int64[neighbour], ascending
    shared: np.ndarray  # float64[x, y], I′(x;y;z|U): below 0 at a collider, 0 if x and y are linked
    opened: np.ndarray  # bool[x, y] for x before y, whether they are dependent given U and z


# Whether tests bear out that x and y meet head to head at z, where y has these other parents.
Witness = Callable[[str, str, str, Collection[str]], bool]


class _Collider(NamedTuple):
    shared: float
    x: str
    z: str
    y: str
    opened: bool


def orient(
    names: Sequence[str],
    links: Mapping[Pair, float],
    junctions: Collection[Junction],
    constraints: Constraints,
    witness: Witness,
) -> Graph:
    """The graph of ``links``, which map to their I′, less the weakest past the limit on parents."""
    triples = _Triples(names, junctions)
    kept = sorted(links, key=lambda link: (-_rounded(links[link]), link))
    kept.sort(key=lambda link: constraints.required.isdisjoint(both_ways([link])))
    while True:
        graph = _Orientation(triples, kept, constraints).graph(names, witness)
        if not (surplus := _surplus(graph, kept, constraints.max_parents)):
            return graph
        kept = [link for link in kept if link not in surplus]


def _surplus(graph: Graph, best_first: list[Pair], limit: int | None) -> set[Pair]:
    if limit is None:
        return set()
    rank = {link: place for place, link in enumerate(best_first)}
    return {
        link
        for child, parents in parents_of(graph.to_dag().arcs).items()
        for link in sorted((unordered((p, child)) for p in parents), key=rank.__getitem__)[limit:]
    }


def _rounded(bits: float) -> float:
    """Values that are equal but for rounding then sort by name."""
    return round(float(bits), 6)


class _Triples:
    """The junctions by name. A hub has too many triples to list, and few are colliders."""

    def __init__(self, names: Sequence[str], junctions: Collection[Junction]) -> None:
        self.colliders: list[_Collider] = []
        self._rows: dict[Pair, tuple[list[str], np.ndarray]] = {}
        for column, around, shared, opened in junctions:
            z, ends = names[column], [names[end] for end in around.tolist()]
            self._rows |= {(x, z): (ends, row) for x, row in zip(ends, shared, strict=True)}
            self.colliders += [
                _Collider(_rounded(shared[i, j]), ends[i], z, ends[j], opened[i, j])
                for i, j in zip(*np.nonzero(shared < 0), strict=True)
                if i < j
            ]
        self.colliders.sort()

    def onward(self, x: str, z: str) -> Iterator[tuple[str, float]]:
        """Each y for which z passes on, rather than joins, what x and y share, and how much."""
        ends, shared = self._rows.get((x, z), ([], np.empty(0)))
        return ((ends[j], _rounded(shared[j])) for j in np.flatnonzero(shared > 0))


class _Orientation:
    """Constraints come first, then colliders, then the arrows that must carry on from them."""

    def __init__(self, triples: _Triples, links: list[Pair], constraints: Constraints) -> None:
        self.triples, self.constraints = triples, constraints
        self.links = set(both_ways(links))
        self.parents: defaultdict[str, set[str]] = defaultdict(set)
        self.sureness: dict[Pair, float] = {}  # of each arc, in bits
        # The arrowheads that a clear collider asks for, with the far end of each such collider.
        self.opened: defaultdict[Pair, list[str]] = defaultdict(list)
        for a, b in both_ways(links):
            if not constraints.allows(b, a):
                self._force(a, b)
        for collider in triples.colliders:
            self._collide(collider)
        self._propagate()

    def graph(self, names: Sequence[str], witness: Witness) -> Graph:
        hidden = {
            (a, b)
            for a, b in self.sureness
            if self._is_effect(a, b) and self._is_effect(b, a)
            if all(
                any(witness(x, z, y, self.parents[y] - {x, z}) for x in self.opened[y, z])
                for y, z in both_ways([(a, b)])
            )
        }
        edges = self.links.difference(both_ways(self.sureness))
        arcs = self.sureness.keys() - hidden
        return Graph(names, [*arcs], [*edges], [*hidden], constraints=self.constraints).cpdag()

    def _force(self, a: str, b: str) -> None:
        if self._can_point(a, b):
            self._point(a, b, np.inf)
        else:  # its only direction would close a cycle of stronger links
            self.links -= {(a, b), (b, a)}

    def _collide(self, collider: _Collider) -> None:
        shared, x, z, y, opened = collider
        if not self.links.issuperset([(x, z), (y, z)]):
            return
        if opened:
            self.opened[x, z].append(y)
            self.opened[y, z].append(x)
        possible = [end for end in (x, y) if self._can_point(end, z)]
        if opened or len(possible) == 2:  # a faint collider is believed whole or not at all
            for end in possible:
                self._point(end, z, -shared)

    def _propagate(self) -> None:
        queue = [step for arc in self.sureness for step in self._onward(*arc)]
        heapify(queue)
        while queue:
            doubt, a, b = heappop(queue)
            if (a, b) not in self.sureness and self._can_point(a, b):
                self._point(a, b, -doubt)
                for step in self._onward(a, b):
                    heappush(queue, step)

    def _onward(self, x: str, z: str) -> list[tuple[float, str, str]]:
        return [
            (-min(self.sureness[x, z], shared), z, y)
            for y, shared in self.triples.onward(x, z)
            if (z, y) in self.links
        ]

    def _is_effect(self, other: str, node: str) -> bool:
        """Whether the link clearly has a head at ``node``, and nothing says it leads away."""
        return (
            (other, node) in self.opened
            and self.constraints.allows(other, node)
            and self.parents[node].isdisjoint(y for y, _ in self.triples.onward(other, node))
        )

    def _point(self, a: str, b: str, sureness: float) -> None:
        self.parents[b].add(a)
        self.sureness.setdefault((a, b), sureness)

    def _can_point(self, a: str, b: str) -> bool:
        """Whether a → b closes no cycle."""
        if a in self.parents[b]:
            return True
        seen, front = {a}, {a}
        while front and b not in seen:
            front = {parent for node in front for parent in self.parents[node]} - seen
            seen |= front
        return b not in seen
