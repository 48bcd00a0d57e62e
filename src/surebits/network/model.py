"""A Bayesian network: a graph with a probability table for each node."""

import gzip
import zlib
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from surebits._kernels.compiler import readonly
from surebits._kernels.network.sampling import draw_states
from surebits.counting.weights import RowWeights
from surebits.io.columns import as_column
from surebits.io.options import ReadOptions
from surebits.network.answers import Predictions, filled, predictions, whole_table
from surebits.network.formats.bif_reader import parse_bif
from surebits.network.formats.bif_writer import bif_lines, plain_names
from surebits.network.graph import BIF, EXTENSIONS, Graph
from surebits.network.inference import ImpossibleError, Solver
from surebits.network.states import States, decoded
from surebits.network.structure import parents_first
from surebits.network.tables import Node, State, table_rows
from surebits.schema.calendar import holds_dates
from surebits.support.messages import check_choice, check_whole, find_name, listed, plural, quoted
from surebits.support.output import PathLike, whole_file
from surebits.table.dataset import Dataset, open_dataset
from surebits.table.table import code_rows


class Network:
    """What `fit` and `read` return.

    - `graph`: its `Graph`, whose `nodes` and `arcs` are here too.
    - `states[node]`: the node's values, or the labels of its bins, with `None` for missing.
    - `parents[node]`: its parents, in the order of its table's axes.
    - `tables[node]`: P(state | parents), with an axis for each parent and a last for the state.
    """

    def __init__(self, nodes: Mapping[str, Node], graph: Graph | None = None) -> None:
        self._nodes = dict(nodes)
        self._schema = {
            name: States(name, node.states, node.edges, node.read_as)
            for name, node in nodes.items()
        }
        self.states = {name: node.states for name, node in nodes.items()}
        self.parents = {name: node.parents for name, node in nodes.items()}
        self.tables = {name: readonly(node.table) for name, node in nodes.items()}
        arcs = [(parent, name) for name, node in nodes.items() for parent in node.parents]
        self.graph = Graph(list(nodes), arcs) if graph is None else graph
        self.nodes, self.arcs = self.graph.nodes, self.graph.arcs

    def __repr__(self) -> str:
        cells = sum(table.size for table in self.tables.values())
        size = f"{plural(len(self.nodes), 'node')}, {plural(len(self.arcs), 'arc')}"
        return f"<Network of {size} and {cells:,} probabilities>"

    def sample(self, n: int, *, seed: int = 0) -> pa.Table:
        """Draw `n` rows, as an Arrow table of dictionary columns (see its `.to_pandas()`)."""
        n = check_whole("n", n, 0)
        random = np.random.default_rng(check_whole("seed", seed, 0))
        codes: dict[str, np.ndarray] = {}
        for name in parents_first(self.nodes, self.arcs):
            size = len(self.states[name])
            cumulative = self.tables[name].reshape(-1, size).cumsum(axis=1)
            rows = table_rows(self.parents[name], self.states, codes, n)
            drawn = draw_states(cumulative, rows, random.random(n))
            codes[name] = drawn.astype(np.min_scalar_type(-size))
        return pa.table({name: decoded(codes[name], self.states[name]) for name in self.nodes})

    def predict(self, data: Any, node: str, **options: Unpack[ReadOptions]) -> np.ndarray:
        """For each row, the node's likeliest state, or the expected value of a number or time.

        The evidence is as in `predict_proba`. A number that is likelier missing than not is NaN.
        """
        node = find_name(node, self.nodes, "node")
        return predictions(self._nodes[node], self.predict_proba(data, node, **options))

    def predict_proba(self, data: Any, node: str, **options: Unpack[ReadOptions]) -> np.ndarray:
        """P(state | the row's other values), exactly, as an array of rows × `states[node]`.

        Nodes that `data` lacks are summed over, and so are gaps, except where a node has a
        missing state. The node's own column, and any that is no node, is ignored.
        """
        node = find_name(node, self.nodes, "node")
        dataset = open_dataset(data, **options)
        codes, _ = self._codes(dataset, self._columns(dataset, but=node))
        with self._explaining(codes):
            return self._solver.posterior(self._solver.rows(codes), node)

    def impute(self, data: Any, **options: Unpack[ReadOptions]) -> pa.Table:
        """`data` as an Arrow table, with what `predict` gives in each gap of a node's column.

        Gaps stay where a node has a missing state, and in dates that are read by the calendar.
        Other columns come back as they were read.
        """
        table = whole_table(open_dataset(data, **options))
        dataset = open_dataset(table)
        columns = self._columns(dataset)
        codes, _ = self._codes(dataset, columns)
        rows = self._solver.rows(codes)
        with self._explaining(codes):
            self._solver.check(rows)
        found = dict(zip(table.column_names, table.columns, strict=True))
        for node, column in columns.items():
            known, own = found[column], self._nodes[node]
            gaps = codes[node] == len(own.states)
            if gaps.any() and not (own.read_as and holds_dates(known)):
                posterior = self._solver.posterior(rows[gaps], node, checked=True)
                found[column] = filled(known, codes[node], own, posterior)
                if own.read_as and known.null_count < len(known):  # a new code is no gap
                    found[column] = known.cast(found[column].type).fill_null(found[column])
        return pa.table(found)

    def query(
        self,
        node: str,
        evidence: Mapping[str, Any] | None = None,
        do: Mapping[str, Any] | None = None,
    ) -> dict[State, float]:
        """P(state | do, evidence) for each of the node's states.

        Both map nodes to values. `evidence` is seen, whereas `do` is forced, so that it tells
        nothing about a node's parents. That is a causal effect only if the arcs are causes.

        >>> from surebits.network import Graph, fit
        >>> rows = {"rain": [0, 0, 0, 1], "wet": ["no", "no", "yes", "yes"]}
        >>> network = fit(Graph(rows, [("rain", "wet")]), rows, smoothing=0)
        >>> network.query("rain", {"wet": "yes"}), network.query("rain", do={"wet": "yes"})
        ({0: 0.5, 1: 0.5}, {0: 0.75, 1: 0.25})
        """
        node = find_name(node, self.nodes, "node")
        seen, forced = self._given("evidence", evidence), self._given("do", do)
        if both := sorted(seen.keys() & forced.keys()):
            raise ValueError(f"{quoted(both[0])} is in both evidence and do; keep it in one.")
        cut = {
            name: Node(self.states[name], (), np.ones(len(self.states[name]))) for name in forced
        }
        solver, codes = Solver(self._nodes | cut) if cut else self._solver, seen | forced
        rows = solver.rows(codes)
        with self._explaining(codes, "The evidence"):
            if node in codes:
                solver.check(rows)
                posterior = np.arange(len(self.states[node])) == codes[node]
            else:
                posterior = solver.posterior(rows, node)[0]
        return dict(zip(self.states[node], map(float, posterior), strict=True))

    def log_likelihood(
        self,
        data: Any,
        *,
        per_row: bool = False,
        counts: Any = None,
        weights: Any = None,
        **options: Unpack[ReadOptions],
    ) -> Any:
        """Σ log₂ P(row) over the rows of `data`, in bits; with `per_row`, an array of the terms.

        Numbers fall into the bins that were fitted, and other columns of `data` are ignored.
        A gap is summed over, unless its node has a missing state. An impossible row gives −∞.
        """
        if per_row and (counts is not None or weights is not None):
            raise ValueError("Counts and weights change only the sum; drop them, or per_row.")
        dataset = open_dataset(data, counts=counts, weights=weights, **options).only(self.nodes)
        codes, row_weights = self._codes(
            dataset, dict(zip(self.nodes, dataset.columns, strict=True))
        )
        bits = self._solver.bits(self._solver.rows(codes))
        if per_row:
            return bits
        if not len(bits):
            raise ValueError("There are no rows to count.")
        return float((bits * row_weights.effective(len(bits))).sum())

    def bif_names(self) -> dict[str, tuple[str, dict[State, str]]]:
        """For each node, its name in a BIF file and the name there of each of its states."""
        return {
            name: (plain, dict(zip(self.states[name], states, strict=False)))
            for name, (plain, states) in plain_names(self._nodes).items()
        }

    def write(self, path: PathLike) -> None:
        """Save the network as `.bif` or `.bif.gz`, or its graph as `Graph.write` does."""
        name = Path(path).name.lower()
        if not name.endswith(BIF):
            check_choice("file extension", Path(name).suffix, (*BIF, *EXTENSIONS))
            self.graph.write(path)
            return
        with (
            whole_file(path) as file,
            gzip.GzipFile("", "wb", 6, file, 0)
            if name.endswith(".gz")
            else nullcontext(file) as out,
        ):
            out.writelines(line.encode() for line in bif_lines(self._nodes))

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._nodes)

    def _predictions(self, data: Any, node: str, every_state: bool, **options: Any) -> Predictions:
        """`predict` as a result, for the command line."""
        node, dataset = find_name(node, self.nodes, "node"), open_dataset(data, **options)
        posterior, notes = self.predict_proba(dataset.source, node, **options), []
        if absent := sorted({*self.nodes} - {node, *self._columns(dataset, but=node)}):
            notes.append(f"Summed over, since the data lacks them: {listed(absent)}.")
        notes += dataset.source.notes()
        return Predictions(node, self._nodes[node], posterior, every_state, tuple(notes))

    def _columns(self, dataset: Dataset, but: str | None = None) -> dict[str, str]:
        """The column of each node that has one: of its own name, or of that in another case."""
        names = set(dataset.columns)
        others = {name.strip().casefold(): name for name in sorted(names.difference(self.nodes))}
        found = {
            node: column
            for node in self.nodes
            if (column := node if node in names else others.get(node.strip().casefold()))
            is not None
            if node != but
        }
        if not found:
            wanted = listed([node for node in self.nodes if node != but])
            raise ValueError(f"The data has none of the columns to answer from: {wanted}.")
        return found

    def _codes(
        self, dataset: Dataset, columns: Mapping[str, str]
    ) -> tuple[dict[str, np.ndarray], RowWeights]:
        rows = code_rows(dataset, {name: [self._schema[node]] for node, name in columns.items()})
        return {node: rows.codes(name)[0].array for node, name in columns.items()}, rows.row_weights

    def _given(self, what: str, values: Mapping[str, Any] | None) -> dict[str, np.ndarray]:
        """One row's codes, less its unknown values."""
        if not hasattr({} if values is None else values, "items"):
            raise ValueError(f"{what} maps nodes to values, as in {{'rain': True}}.")
        codes = {}
        for name, value in () if values is None else values.items():
            node = find_name(name, self._nodes, "node")
            if np.ndim(value) or isinstance(value, Set | Mapping):
                raise ValueError(f"{what} takes one value for {quoted(node)}, not {quoted(value)}.")
            single = np.array([value]) if isinstance(value, np.generic) else [value]
            code = self._schema[node].encode(as_column(single, node))
            if code[0] < len(self.states[node]):
                codes[node] = code
            elif what == "do":
                raise ValueError(f"do needs a value for {quoted(node)} that is one of its states.")
        return codes

    @contextmanager
    def _explaining(self, codes: Mapping[str, np.ndarray], what: str = "") -> Iterator[None]:
        try:
            yield
        except ImpossibleError as error:
            values = {node: self.states[node][codes[node][error.row]] for node in error.nodes}
            shown = " with ".join(f"{quoted(n)} = {quoted(value)}" for n, value in values.items())
            raise ValueError(
                f"{what or f'Row {error.row + 1:,}'} is impossible: the network gives {shown} a "
                "probability of 0. Correct a value, or fit with some smoothing."
            ) from None


def read(path: PathLike) -> Network:
    """Read a network from a BIF file, which is taken as gzip if its name ends in `.gz`."""
    if Path(path).suffix.lower() == ".json":
        raise ValueError(f"{str(path)!r} is not BIF; read a graph with Graph.read, and fit it.")
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return Network(parse_bif(file.read()))
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"Cannot read {str(path)!r} as BIF: {error}") from None
