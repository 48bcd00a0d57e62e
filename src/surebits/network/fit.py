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
from surebits.network.learn.data import node_readings
from surebits.network.model import Network
from surebits.network.states import label, listed_states
from surebits.network.structure import parents_of
from surebits.network.tables import Node, State, check_sizes, table_rows
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins, Categories
from surebits.schema.encoding import factorize
from surebits.schema.fields import Reading
from surebits.schema.values import floats_of
from surebits.support.messages import check_amount, find_name, quoted
from surebits.support.threads import thread_map
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table


def fit(
    graph: Graph,
    data: Any,
    *,
    smoothing: float = 0.5,
    states: Mapping[str, Any] | None = None,
    bins: BinCount | None = None,
    categorical: Any = None,
    numeric: Any = None,
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Network:
    """A network on `graph.to_dag()`, with P(state | parents) = (count + s) / (total + r·s).

    The node has r states, and s is `smoothing`. With s = 0 this is maximum likelihood, and
    parents' states that never occur together get a uniform row. Missing is a state.

    `states` maps a column to values that the data may lack, with `None` for missing.
    `bins`, `categorical` and `numeric` are by default those that the graph was learned with.

    >>> graph = Graph(["rain", "wet"], [("rain", "wet")])
    >>> network = fit(graph, {"rain": [0, 0, 0, 1], "wet": ["no", "no", "no", "yes"]})
    >>> network.tables["wet"].tolist()
    [[0.875, 0.125], [0.25, 0.75]]
    """
    learned = reading(graph, bins, categorical, numeric)
    dag, smoothing = graph.to_dag(), check_amount("smoothing", smoothing)
    named = {
        find_name(name, dag.nodes, "node"): _declared_states(name, values)
        for name, values in (states or {}).items()
    }
    known = learned.pop("codes")
    dataset = open_dataset(data, counts=counts, weights=weights, **learned, **options).only(
        dag.nodes
    )
    names = dict(zip(dag.nodes, dataset.columns, strict=True))
    valued = {names[node] for node in named if set(named[node]) - {None}}  # and so never binned
    survey = scan(replace(dataset, categorical=dataset.categorical | valued), keep_codes=True)
    columns = dict(zip(dag.nodes, node_readings(survey, dataset.columns, known), strict=True))
    coded = read_table(survey, list(columns.values()))
    all_states, codes = {}, {}
    for name, column in columns.items():
        all_states[name], codes[name] = _with_states(
            column, coded[column].array, named.get(name, [])
        )
    row_weights = RowWeights.of(None if coded.row_weights.plain else coded.row_weights.effective(0))
    above = parents_of(dag.arcs)
    parents = {name: tuple(sorted(above[name])) for name in columns}
    shapes = {name: [len(all_states[axis]) for axis in (*parents[name], name)] for name in columns}
    check_sizes(shapes)

    binned = [name for name, column in columns.items() if isinstance(column.coder, Bins)]
    raw = coded.columns([names[name] for name in binned]) if binned else []
    numbers = dict(zip(binned, raw, strict=True))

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
        if not isinstance(coder, Bins):
            return Node(all_states[name], parents[name], table)
        masses = row_weights.effective(len(rows))
        sums = np.bincount(codes[name], masses * floats_of(numbers[name]))
        means = (sums / np.bincount(codes[name], masses))[: coder.levels]
        return Node(all_states[name], parents[name], table, coder.edges, means)

    nodes = thread_map(estimate, list(columns), sum(map(len, codes.values())) / 4)
    return Network(dict(zip(columns, nodes, strict=True)), dag)


def _declared_states(name: str, values: Any) -> list[State]:
    encoded = factorize(as_column(values, f"states of {name}"))
    distinct = listed_states(Categories(encoded.values, encoded.has_missing))
    return [distinct[code] for code in dict.fromkeys(encoded.codes.array.tolist())]


def _with_states(
    column: Reading, codes: np.ndarray, named: Sequence[State]
) -> tuple[tuple[State, ...], np.ndarray]:
    """The states that only the data shows, then the listed ones, and the rows' codes."""
    if isinstance(column.coder, Categories) and column.coder.pooled:
        raise ValueError(
            f"Column {quoted(column.name)} has too many values to be a node; leave it out."
        )
    seen = listed_states(column.coder)
    if not named:
        return seen, codes

    def key(state: State) -> str | None:
        return None if state is None else label(state)

    listed = {key(state): state for state in named}
    states = {key(state): state for state in seen if key(state) not in listed} | listed
    places = {name: place for place, name in enumerate(states)}
    lookup = np.array([places[key(state)] for state in seen], np.int32)
    return tuple(states.values()), lookup.take(codes)
