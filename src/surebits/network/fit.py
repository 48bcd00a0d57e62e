"""Estimate a graph's probability tables from data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from surebits.counting.cells import count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.io.columns import as_column
from surebits.io.options import ReadOptions
from surebits.network.graph import Graph, reading
from surebits.network.model import Network
from surebits.network.states import label, open_nodes, states_of
from surebits.network.structure import parents_of
from surebits.network.tables import Node, State, check_sizes, table_rows
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins, Categories
from surebits.schema.encoding import factorize
from surebits.support.messages import check_amount, find_name
from surebits.support.threads import thread_map
from surebits.table.dataset import Dataset
from surebits.table.gather import CodedColumn, coded_table, plain_coders
from surebits.table.scan import scan


def fit(
    graph: Graph,
    data: Any,
    *,
    smoothing: float = 0.5,
    states: Mapping[str, Any] | None = None,
    bins: BinCount | None = None,
    categorical: Any = None,
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Network:
    """A network on `graph.to_dag()`, with P(state | parents) = (count + s) / (total + r·s).

    The node has r states, and s is `smoothing`. With s = 0 this is maximum likelihood, and
    parents' states that never occur together get a uniform row. Missing is a state.

    `states` maps a column to values that the data may lack, with `None` for missing.
    `bins` and `categorical` are by default those that the graph was learned with.

    >>> graph = Graph(["rain", "wet"], [("rain", "wet")])
    >>> network = fit(graph, {"rain": [0, 0, 0, 1], "wet": ["no", "no", "no", "yes"]})
    >>> network.tables["wet"].tolist()
    [[0.875, 0.125], [0.25, 0.75]]
    """
    learned = reading(graph, bins, categorical)
    dag, smoothing = graph.to_dag(), check_amount("smoothing", smoothing)
    named = {
        find_name(name, dag.nodes, "node"): _listed_states(name, values)
        for name, values in (states or {}).items()
    }
    dataset = open_nodes(data, dag.nodes, counts=counts, weights=weights, **learned, **options)
    columns, row_weights = _read(dataset, list(dag.nodes), named)
    all_states, codes = {}, {}
    for name, column in columns.items():
        all_states[name], codes[name] = _with_states(column, named.get(name, []))
    above = parents_of(dag.arcs)
    parents = {name: tuple(sorted(above[name])) for name in columns}
    shapes = {name: [len(all_states[axis]) for axis in (*parents[name], name)] for name in columns}
    check_sizes(shapes)

    def estimate(name: str) -> Node:
        table = np.zeros(shapes[name])
        flat = table.reshape(-1, table.shape[-1])
        rows = table_rows(parents[name], all_states, codes, len(codes[name]))
        cells = count_cells(Codes(rows, len(flat)), Codes(codes[name], flat.shape[1]), row_weights)
        flat[cells.x, cells.y] = cells.rows
        flat += smoothing
        flat[~flat.any(axis=1)] = 1
        flat /= flat.sum(axis=1, keepdims=True)
        coder = columns[name].coder
        edges = coder.edges if isinstance(coder, Bins) else None
        return Node(all_states[name], parents[name], table, edges)

    nodes = thread_map(estimate, list(columns), sum(map(len, codes.values())) / 4)
    return Network(dict(zip(columns, nodes, strict=True)), dag)


def _listed_states(name: str, values: Any) -> list[State]:
    encoded = factorize(as_column(values, f"states of {name}"))
    distinct = states_of(Categories(encoded.values, encoded.has_missing))
    return [distinct[code] for code in dict.fromkeys(encoded.codes.array.tolist())]


def _read(
    dataset: Dataset, nodes: list[str], named: Mapping[str, list[State]]
) -> tuple[dict[str, CodedColumn], RowWeights]:
    """Each node's column, and each row's mass. A column with values listed is not binned."""
    valued = [name for name in named if set(named[name]) - {None}]
    declared = {dataset.columns[nodes.index(name)] for name in valued}
    dataset = replace(dataset, categorical=dataset.categorical | declared)
    survey = scan(dataset, keep_codes=True)
    table = coded_table(dataset, survey, plain_coders(survey, dataset.bins))
    by_name = {column.name: column for column in table.columns}
    columns = {node: by_name[name] for node, name in zip(nodes, dataset.columns, strict=True)}
    return columns, RowWeights.of(table.row_weights.effective(len(table.columns[0].codes)))


def _with_states(
    column: CodedColumn, named: Sequence[State]
) -> tuple[tuple[State, ...], np.ndarray]:
    """The states that only the data shows, then the listed ones, and the rows' codes."""
    if isinstance(column.coder, Categories) and column.coder.pooled:
        raise ValueError(f"Column {column.name!r} has too many values to be a node; leave it out.")
    seen = states_of(column.coder)
    if not named:
        return seen, column.codes

    def key(state: State) -> str | None:
        return None if state is None else label(state)

    listed = {key(state): state for state in named}
    states = {key(state): state for state in seen if key(state) not in listed} | listed
    places = {name: place for place, name in enumerate(states)}
    lookup = np.array([places[key(state)] for state in seen], np.int32)
    return tuple(states.values()), lookup.take(column.codes)
