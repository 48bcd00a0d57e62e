"""Make a table ready to score: estimate its gaps, and turn its numbers into terms."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from surebits._kernels.network.gibbs import Tables, redraw
from surebits.counting.families import Folded, fold_rows
from surebits.counting.weights import RowWeights
from surebits.network.learn.data import Data
from surebits.network.learn.terms import find_terms

ROUNDS = 6  # of stochastic structural EM (Friedman 1997): a graph, its tables, and new draws
SWEEPS = 6  # of Gibbs sampling in a round, each with tables counted anew
MAX_DRAWS = 2**20  # repeats of rows with gaps; larger counts are scaled down to so many
MAX_CELLS = 2**18  # in one table by which gaps are drawn; a larger family loses parents

# From a table and a graph to start from, a better one. Graphs are bool[parent, child].
Descent = Callable[[Data, np.ndarray], np.ndarray]


def completed(data: Data, descend: Descent, seed: int) -> Data:
    """All that is left to count of a number is whether it is blank, where that is a state."""
    if not data.levels and not data.gaps:
        return data
    random, folded = np.random.default_rng(seed), data.folded
    filled = np.ones(len(data.names))
    for column, gap in data.gaps.items():
        filled[column] = np.average(folded.column(column) != gap, weights=folded.rows.weights)
    if data.gaps:
        folded = _one_by_one(folded, data.gaps)
    terms = find_terms(folded, data.levels, data.gaps, data.waves, random) if data.levels else None
    columns = [folded.column(column) for column in range(len(data.names))]
    for column, levels in data.levels.items():
        columns[column] = (columns[column] >= levels + (column in data.gaps)).view(np.uint8)
    inflation = 1 / np.where(filled > 0, filled, 1)
    ready = replace(data, levels={}, gaps={}, inflation=inflation)
    blank = {
        column: np.flatnonzero(columns[column] == gap)
        for column, gap in data.gaps.items()
        if column not in data.levels and 0 < filled[column] < 1
    }
    if blank:
        _fill(ready, columns, blank, folded.row_weights, descend, random)
    return replace(ready, folded=fold_rows(columns, folded.row_weights), terms=terms)


def _one_by_one(folded: Folded, gaps: Mapping[int, int]) -> Folded:
    """Rows with gaps are repeated by their counts, so that each repeat gets draws of its own."""
    length = len(folded.rows.weights)
    gappy = np.zeros(length, bool)
    for column, gap in gaps.items():
        gappy |= folded.column(column) == gap
    counts = folded.row_weights.counts(length)
    scale = min(1, max(MAX_DRAWS, length) / max(counts[gappy].sum(), 1))
    return folded.repeated(np.where(gappy, np.ceil(counts * scale), 1).astype(np.int64), scale)


def _fill(
    data: Data,
    columns: list[np.ndarray],
    blank: Mapping[int, np.ndarray],
    row_weights: RowWeights,
    descend: Descent,
    random: np.random.Generator,
) -> None:
    """Draw the `blank` rows of the columns, in place; at first from each column's own values."""
    masses = row_weights.effective(len(columns[0]))
    for column, rows in blank.items():
        sizes = np.bincount(columns[column], masses)[:-1]
        columns[column][rows] = random.choice(len(sizes), len(rows), p=sizes / sizes.sum())
    arcs = np.zeros((len(columns),) * 2, bool)
    for _ in range(ROUNDS):
        arcs = descend(replace(data, folded=fold_rows(columns, row_weights)), arcs)
        _sweep(columns, blank, masses, arcs, random)


def _sweep(
    columns: list[np.ndarray],
    blank: Mapping[int, np.ndarray],
    masses: np.ndarray,
    arcs: np.ndarray,
    random: np.random.Generator,
) -> None:
    sizes = [int(codes.max()) + 1 for codes in columns]
    children = [c for c in range(len(arcs)) if c in blank or arcs[list(blank), c].any()]
    strides = np.zeros((len(columns), len(children)), np.int64)
    cells, starts = np.empty((len(children), len(masses)), np.int32), [0]
    for family, child in enumerate(children):
        cells[family], stride = starts[-1], 1
        for member in (child, *np.flatnonzero(arcs[:, child])):
            if stride * sizes[member] <= MAX_CELLS:
                cells[family] += np.int32(stride) * columns[member]
                strides[member, family], stride = stride, stride * sizes[member]
        starts.append(starts[-1] + stride)
    tables = Tables(np.empty(starts[-1]), cells)
    for _ in range(SWEEPS):
        for family, child in enumerate(children):
            start, stop = starts[family : family + 2]
            counts = np.bincount(cells[family] - start, masses, stop - start)
            odds = counts.reshape(-1, sizes[child]) + 1 / sizes[child]
            tables.probabilities[start:stop] = (odds / odds.sum(axis=1, keepdims=True)).ravel()
        for column, rows in blank.items():
            families = np.flatnonzero(strides[column])
            steps, uniform = strides[column, families], random.random(len(rows))
            redraw(tables, families, steps, sizes[column], columns[column], rows, uniform)
