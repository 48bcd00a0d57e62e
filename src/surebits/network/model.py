"""A Bayesian network: a graph with a probability table for each node."""

import gzip
import zlib
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from surebits._kernels.compiler import readonly
from surebits._kernels.network.sampling import draw_states
from surebits.io.options import ReadOptions
from surebits.network.bif_reader import parse_bif
from surebits.network.bif_writer import bif_lines, plain_names
from surebits.network.graph import BIF, EXTENSIONS, Graph
from surebits.network.states import States, decoded
from surebits.network.structure import parents_first
from surebits.network.tables import Node, State, table_rows
from surebits.support.messages import check_choice, check_whole, plural
from surebits.support.output import PathLike, whole_file
from surebits.table.dataset import open_dataset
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
        self._schema = {name: States(name, node.states, node.edges) for name, node in nodes.items()}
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

    def log_likelihood(
        self, data: Any, *, counts: Any = None, weights: Any = None, **options: Unpack[ReadOptions]
    ) -> float:
        """Σ log₂ P(row) over the rows of `data`, in bits for the whole sample.

        Numbers fall into the bins that were fitted, and other columns of `data` are ignored.
        A value that is not one of its node's states is refused.
        """
        dataset = open_dataset(data, counts=counts, weights=weights, **options).only(self.nodes)
        columns = dict(zip(self.nodes, dataset.columns, strict=True))
        rows = code_rows(dataset, {columns[name]: [coder] for name, coder in self._schema.items()})
        codes = {name: rows.codes(column)[0].array for name, column in columns.items()}
        bits = np.zeros(len(codes[self.nodes[0]]))
        if not len(bits):
            raise ValueError("There are no rows to count.")
        for name, table in self.tables.items():
            cells = table_rows([*self.parents[name], name], self.states, codes, len(bits))
            with np.errstate(divide="ignore"):  # a probability of 0 rightly gives −∞
                bits += np.log2(table).take(cells)
        return float((bits * rows.row_weights.effective(len(bits))).sum())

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


def read(path: PathLike) -> Network:
    """Read a network from a BIF file, which is taken as gzip if its name ends in `.gz`."""
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return Network(parse_bif(file.read()))
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"Cannot read {str(path)!r} as BIF: {error}") from None
