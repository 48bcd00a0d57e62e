"""Estimate a graph's probability tables from data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any, Unpack

import numpy as np

from surebits._kernels.coding.quantiles import equal_count_starts
from surebits.counting.cells import merge_runs
from surebits.io.columns import Column, as_column
from surebits.io.options import ReadOptions
from surebits.network.estimation import estimate_tables
from surebits.network.graph import Graph, reading
from surebits.network.learn.data import FEW_VALUES
from surebits.network.learn.gaps import GAPS, explain_gaps, gap_states
from surebits.network.learn.readings import node_readings, unusual
from surebits.network.model import Network
from surebits.network.states import label, listed_states
from surebits.network.structure import parents_of
from surebits.network.tables import MAX_CELLS, Node, State, check_sizes
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins, Categories
from surebits.schema.encoding import factorize
from surebits.schema.fields import Reading
from surebits.schema.values import as_floats, floats_of
from surebits.support.messages import check_amount, check_choice, find_name, quoted
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import read_table

AUTO_CELLS, FEWEST_BINS = 2**21, 3  # automatic bins widen until each table is within the first


def fit(
    graph: Graph,
    data: Any,
    *,
    smoothing: float | None = None,
    gaps: str | None = None,
    states: Mapping[str, Any] | None = None,
    bins: BinCount | None = None,
    categorical: Any = None,
    numeric: Any = None,
    counts: Any = None,
    weights: Any = None,
    **options: Unpack[ReadOptions],
) -> Network:
    """A network on `graph.to_dag()`, with P(state | parents) = (count + s) / (total + r·s).

    The node has r states, and s is `smoothing`, by default 0.5. With s = 0 this is maximum
    likelihood, and parents' states that never occur together get a uniform row. Unless `smoothing`
    or a number of `bins` is given, a table that has a number among its axes is instead shrunk
    towards a regression on the parents.

    `gaps` is `"auto"`, `"estimate"` or `"state"`, as in `search`. An estimated gap is no state,
    and is summed over. `states` maps a column to values that the data may lack, with `None` for
    missing. `gaps`, `bins`, `categorical` and `numeric` are by default as the graph was learned.

    >>> graph = Graph(["rain", "wet"], [("rain", "wet")])
    >>> network = fit(graph, {"rain": [0, 0, 0, 1], "wet": ["no", "no", "no", "yes"]})
    >>> network.tables["wet"].tolist()
    [[0.875, 0.125], [0.25, 0.75]]
    """
    learned = reading(graph, bins, categorical, numeric)
    dag, auto = graph.to_dag(), learned["bins"] == "auto"
    smoothing = None if smoothing is None else check_amount("smoothing", smoothing)
    blank = set(graph.settings.get("gap_states", ()) if gaps in (None, "auto") else ())
    gaps = graph.settings.get("gaps", "auto") if gaps is None else gaps
    check_choice("gaps", gaps, GAPS)
    named = {
        find_name(name, dag.nodes, "node"): _declared_states(name, values)
        for name, values in (states or {}).items()
    }
    known = learned.pop("read_as")
    dataset = open_dataset(data, counts=counts, weights=weights, **learned, **options).only(
        dag.nodes
    )
    names = dict(zip(dag.nodes, dataset.columns, strict=True))
    valued = {names[node] for node in named if set(named[node]) - {None}}  # and so never binned
    survey = scan(replace(dataset, categorical=dataset.categorical | valued), keep_codes=True)
    readings = node_readings(survey, dataset.columns, known)
    columns = dict(zip(dag.nodes, readings, strict=True))
    above = parents_of(dag.arcs)
    families = {name: (*sorted(above[name]), name) for name in columns}
    numbers = [
        name
        for name, column in columns.items()
        if isinstance(column.coder, Bins)
        or (auto and column.ordered and column.coder.levels > FEW_VALUES)
    ]
    if auto:
        columns |= _widened(columns, families, numbers)
    coded = read_table(survey, used := list(columns.values()))
    blank.update(gap_states(used, explain_gaps(coded, used) if gaps == "auto" else {}, gaps))
    masses = coded.row_weights.effective(len(coded[columns[dag.nodes[0]]].array))
    raw = coded.columns([names[name] for name in numbers]) if numbers else []
    values = dict(zip(numbers, raw, strict=True))
    nodes, codes, read_as = {}, {}, unusual(survey, readings)
    for name, column in columns.items():
        own, codes[name] = _with_states(
            column, coded[column].array, named.get(name, []), bool(blank & {name, column.name})
        )
        nodes[name] = Node(own, families[name][:-1], read_as=read_as.get(column.name))
        if name in values:
            edges = _edges(column)
            means = _means(values.pop(name), codes[name], masses, edges)
            nodes[name] = nodes[name]._replace(edges=edges, means=means)
    check_sizes({name: [len(nodes[m].states) for m in families[name]] for name in nodes})
    ordered = {name: columns[name].coder.levels for name in numbers if auto and smoothing is None}
    return Network(estimate_tables(nodes, codes, coded.row_weights, smoothing, ordered), dag)


def _widened(
    columns: Mapping[str, Reading], families: Mapping[str, Sequence[str]], numbers: Sequence[str]
) -> dict[str, Reading]:
    """The numbers that need fewer bins for their tables to stay small. The finest yields first."""
    levels = {name: column.coder.levels for name, column in columns.items()}
    most = min(AUTO_CELLS, MAX_CELLS // len(columns))

    def cells(family: Sequence[str]) -> int:
        return prod(levels[m] + columns[m].coder.has_missing for m in family)

    for family in sorted(families.values(), key=cells, reverse=True):
        own = [member for member in family if member in numbers]
        while cells(family) > most and (free := [m for m in own if levels[m] > FEWEST_BINS]):
            levels[max(free, key=levels.__getitem__)] -= 1
    found = {}
    for name in (name for name in numbers if levels[name] < columns[name].coder.levels):
        column, coder = columns[name], columns[name].coder
        starts = equal_count_starts(np.array(column.sizes[0, : coder.levels]), levels[name])
        wider = Bins(_edges(column)[starts[1:] > 0], coder.has_missing)
        found[name] = Reading(
            column.name, wider, merge_runs(column.cells, starts, wider.states), True
        )
    return found


def _edges(column: Reading) -> np.ndarray:
    """Where a number's values are its states, a new one takes the nearest."""
    coder: Any = column.coder
    if isinstance(coder, Bins):
        return coder.edges
    low, high = coder.values[:-1], coder.values[1:]
    if high.dtype.kind != "f":
        return high - (high - low) // 2
    return np.clip(low / 2 + high / 2, np.nextafter(low, np.inf), high)


def _means(column: Column, codes: np.ndarray, masses: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Of each bin's finite values. One that has none takes its edge."""
    values, count = floats_of(column), len(edges) + 1
    finite = np.isfinite(values)
    values, codes, masses = values[finite], codes[finite], masses[finite]
    sizes = np.bincount(codes, masses, count)
    means = np.bincount(codes, masses / sizes.take(codes) * values, count)
    near = np.pad(as_floats(edges), (1, 0), "edge") if len(edges) else 0
    return np.where(sizes > 0, means, np.nan_to_num(near))


def _declared_states(name: str, values: Any) -> list[State]:
    encoded = factorize(as_column(values, f"states of {name}"))
    distinct = listed_states(Categories(encoded.values, encoded.has_missing))
    return [distinct[code] for code in dict.fromkeys(encoded.codes.array.tolist())]


def _with_states(
    column: Reading, codes: np.ndarray, named: Sequence[State], blank: bool
) -> tuple[tuple[State, ...], np.ndarray]:
    """The states that only the data shows, then the listed ones, and the rows' codes.

    Gaps are coded past the states, unless being `blank` is one.
    """
    if isinstance(column.coder, Categories) and column.coder.pooled:
        raise ValueError(
            f"Column {quoted(column.name)} has too many values to be a node; leave it out."
        )
    seen = listed_states(column.coder)
    shown = seen if blank else seen[: column.coder.levels]
    if not named:
        return shown, codes

    def key(state: State) -> str | None:
        return None if state is None else label(state)

    listed = {key(state): state for state in named}
    states = {key(state): state for state in shown if key(state) not in listed} | listed
    places = {name: place for place, name in enumerate(states)}
    lookup = np.array([places.get(key(state), len(places)) for state in seen], np.int32)
    return tuple(states.values()), lookup.take(codes)
