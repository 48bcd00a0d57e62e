"""The graph that both learners return."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from surebits.network.constraints import Constraints, read_pairs
from surebits.network.formats.graph_json import graph_fields, graph_member
from surebits.network.structure import (
    Pair,
    blanket,
    both_ways,
    collider_arcs,
    compelled,
    extension,
    parents_first,
    unordered,
)
from surebits.report.dot import dot_text
from surebits.report.figures import Diagram
from surebits.report.text import records
from surebits.results import PICTURES, Result
from surebits.results.files import json_pieces
from surebits.support.messages import check_choice, find_name, listed, plural, quoted, require
from surebits.support.output import PathLike, whole_file

BIF = (".bif", ".bif.gz")
EXTENSIONS = (".dot", ".gv", ".csv", ".json", *PICTURES)


@dataclass(frozen=True, repr=False)
class Graph(Result):
    """Nodes and their links. Its table has a row for each link, strongest first.

    Links are pairs of names: `arcs` point from the first to the second, `edges` have no
    direction, and `confounded` pairs seem to share a hidden cause. All are kept sorted, and
    two graphs are equal when their nodes and links are.

    A learned graph also has, for each link in either order of its ends:

    - `strength[a, b]`: I(parent; child | the child's other parents) in `to_dag()`, in bits a
      row, less what chance gives and at least 0.
    - `frequency[a, b]`: the share of bootstrap samples that link the two.
    - `direction_frequency[a, b]`: the share that decide on a → b.

    >>> graph = Graph(["rain", "wet", "slip"], [("rain", "wet"), ("wet", "slip")])
    >>> graph.undecided
    (('rain', 'wet'), ('wet', 'slip'))
    >>> graph.distance(Graph(graph.nodes, [("rain", "wet"), ("slip", "wet")]))
    2
    """

    nodes: Sequence[str]
    arcs: Sequence[Pair] = ()
    edges: Sequence[Pair] = ()
    confounded: Sequence[Pair] = ()
    _: KW_ONLY
    strength: Mapping[Pair, float] = field(default_factory=dict, compare=False)
    frequency: Mapping[Pair, float] = field(default_factory=dict, compare=False)
    direction_frequency: Mapping[Pair, float] = field(default_factory=dict, compare=False)
    left_out: tuple[str, ...] = field(default=(), compare=False)  # identifiers and free text
    doubted: tuple[Pair, ...] = field(default=(), compare=False)  # arcs that the rows go against
    constraints: Constraints = field(default=Constraints(), compare=False)
    settings: Mapping[str, Any] = field(default_factory=dict, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        store = partial(object.__setattr__, self)
        nodes = Counter(map(str, self.nodes))
        if repeated := [node for node, count in nodes.items() if count > 1]:
            raise ValueError(f"The node {quoted(repeated[0])} is listed twice.")
        store("nodes", tuple(sorted(nodes)))
        store("arcs", tuple(sorted(set(read_pairs("arcs", self.arcs, nodes)))))
        for kind in ("edges", "confounded"):
            pairs = read_pairs(kind, getattr(self, kind), nodes, ordered=False)
            store(kind, tuple(sorted(set(map(unordered, pairs)))))
        parents_first((), self.arcs)
        for (a, b), count in Counter(map(unordered, self.links)).items():
            if count > 1:
                raise ValueError(f"{quoted(a)} and {quoted(b)} are linked in two ways; keep one.")

    @property
    def links(self) -> tuple[Pair, ...]:
        """The arcs, edges and confounded pairs together."""
        return (*self.arcs, *self.edges, *self.confounded)

    @cached_property
    def undecided(self) -> tuple[Pair, ...]:
        """The arcs and edges whose direction neither the data nor the constraints decide."""
        decided = self._decided(self.constraints, self.doubted)
        return tuple(sorted([*self.edges, *(arc for arc in self.arcs if arc not in decided)]))

    def parents(self, node: str) -> tuple[str, ...]:
        """The nodes with an arc to this one."""
        node = find_name(node, self.nodes, "node")
        return tuple(parent for parent, child in self.arcs if child == node)

    def markov_blanket(self, node: str) -> tuple[str, ...]:
        """The nodes that, once known, leave the others nothing to tell about this one.

        They are its parents, its children and their other parents. A confounded pair counts as
        two children of a hidden parent, so the blanket reaches through it.
        """
        node = find_name(node, self.nodes, "node")
        return tuple(sorted(blanket(node, self._dag, self.confounded)))

    def cpdag(self) -> "Graph":
        """The equivalence class: arcs whose direction is undecided become edges.

        Directions that the constraints decide stay, and so do confounded pairs.
        """
        return self._equivalence_class(self.constraints, self.doubted)

    def to_dag(self) -> "Graph":
        """A graph of arcs alone, with all the same links.

        Edges and confounded pairs get a direction that closes no cycle and adds no collider,
        or as few as are found where some must be added.
        """
        return replace(self, arcs=self._dag, edges=(), confounded=())

    def distance(self, other: "Graph") -> int:
        """The structural Hamming distance between two graphs' equivalence classes.

        It counts the pairs of nodes that are linked differently. Constraints play no part.
        """
        check_graph(other)
        if strays := sorted({*self.nodes} - {*other.nodes, *other.left_out}) or sorted(
            {*other.nodes} - {*self.nodes, *self.left_out}
        ):
            raise ValueError(f"Only one of the two graphs has {listed(strays)}.")
        ours, theirs = (graph._equivalence_class(Constraints())._kinds() for graph in (self, other))
        return len({unordered(pair) for pair, _ in ours.items() ^ theirs.items()})

    @property
    def title(self) -> str:
        size = f"{plural(len(self.links), 'link')} among {plural(len(self.nodes), 'column')}"
        return f"{size}, with strength in bits a row" if self.strength else size

    def to_dict(self) -> dict[str, list[Any]]:
        kinds, undecided = self._kinds(), {*self.undecided, *self.confounded}
        # Rounding keeps strengths that are equal but for the order of a sum in order of name.
        links = sorted(kinds, key=lambda link: (-round(self.strength.get(link, 0), 10), link))
        table: dict[str, list[Any]] = {
            "source": [source for source, _ in links],
            "target": [target for _, target in links],
            "kind": [kinds[link] for link in links],
            "decided": [link not in undecided for link in links],
        }
        for name in ("strength", "frequency", "direction_frequency"):
            if values := getattr(self, name):
                table[name] = [values[link] for link in links]
        return table

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` with the table's columns on its edges.

        An undirected edge or a confounded pair becomes two edges, one each way.
        """
        graph = require("networkx", "networkx").DiGraph()
        graph.add_nodes_from(self.nodes)
        for row in records(self.to_dict()):
            link = row.pop("source"), row.pop("target")
            for ends in [link] if row["kind"] == "arc" else both_ways([link]):
                if self.direction_frequency:
                    row["direction_frequency"] = self.direction_frequency[ends]
                graph.add_edge(*ends, **row)
        return graph

    def to_dot(self) -> str:
        """The graph for Graphviz: width for strength, and no arrowhead where undecided."""
        return dot_text(self.nodes, records(self.to_dict()))

    def write(self, path: PathLike) -> None:
        """Save Graphviz text (`.dot`, `.gv`), the table of links (`.csv`, `.json`), the page
        (`.html`) or the drawing (`.png`, `.svg`, `.pdf`). `Graph.read` takes the JSON back.
        """
        if str(path).lower().endswith(BIF):
            raise ValueError("BIF holds probabilities; write network.fit(graph, data) instead.")
        suffix = Path(path).suffix.lower()
        check_choice("file extension", suffix, EXTENSIONS)
        if suffix not in (".dot", ".gv"):
            super().write(path)
            return
        with whole_file(path) as stream:
            stream.write(self.to_dot().encode())

    @classmethod
    def read(cls, path: PathLike) -> "Graph":
        """The graph that was saved as `.json`, with its strengths, constraints and settings."""
        try:
            return cls(**graph_fields(Path(path).read_text("utf-8-sig", errors="replace")))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            cause = error if isinstance(error, ValueError) else "it is damaged; save it again."
            raise ValueError(f"Cannot read {str(path)!r} as a graph: {cause}") from None

    def _pieces(self, kind: str, stream: TextIO | None = None) -> Iterator[str]:
        if kind != "json":
            return super()._pieces(kind, stream)
        settings = {  # names may have come as a set, an array or a pandas index
            name: sorted(map(str, value)) if isinstance(value, Set) or np.ndim(value) else value
            for name, value in self._settings().items()
        }
        return json_pieces(
            self.title, settings, self.notes, self._table(), graph=graph_member(self)
        )

    def _figure(self, top: int | None = None) -> Diagram:
        return Diagram(self.nodes, records(self.to_dict()), top)

    def _facts(self) -> dict[str, Any]:
        return {"loose": sorted({*self.nodes}.difference(*self.links, self.left_out))}

    def _kinds(self) -> dict[Pair, str]:
        kinds = {"arc": self.arcs, "edge": self.edges, "confounded": self.confounded}
        return {link: kind for kind, links in kinds.items() for link in links}

    @cached_property
    def _dag(self) -> list[Pair]:
        return [*self.arcs, *extension(self.arcs, [*self.edges, *self.confounded])]

    def _decided(self, constraints: Constraints, doubted: Sequence[Pair]) -> set[Pair]:
        colliders = collider_arcs([*self.arcs, *both_ways(self.confounded)], self.links)
        fixed = {(a, b) for a, b in self.arcs if not constraints.allows(b, a)}
        return compelled(self._dag, fixed | colliders.intersection(self.arcs), doubted)

    def _equivalence_class(self, constraints: Constraints, doubted: Sequence[Pair] = ()) -> "Graph":
        decided, hidden = self._decided(constraints, doubted), set(both_ways(self.confounded))
        arcs, edges = decided - hidden, set(self._dag) - decided - hidden
        return replace(self, arcs=list(arcs), edges=list(edges))


def check_graph(graph: Any) -> None:
    """Refuse anything but a graph with nodes."""
    if not isinstance(graph, Graph):
        kind = type(graph).__name__
        raise ValueError(f"Expected a Graph, such as a Network's .graph, not a {kind}.")
    if not graph.nodes:
        raise ValueError("The graph has no nodes.")


def reading(graph: Graph, bins: Any, categorical: Any, numeric: Any) -> dict[str, Any]:
    """How to read a graph's columns: as it was learned, unless told otherwise."""
    check_graph(graph)
    told = {"bins": bins, "categorical": categorical, "numeric": numeric, "read_as": None}
    learned = {"bins": "auto", "categorical": (), "numeric": (), "read_as": None, **graph.settings}
    return {name: learned[name] if given is None else given for name, given in told.items()}
