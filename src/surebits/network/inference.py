"""Exact posteriors, likelihoods and expected counts, for coded rows with unknown values."""

from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import chain
from math import prod

import numpy as np

from surebits._kernels.network.elimination import Tables, new_workspace, solve_rows
from surebits.counting.codes import Codes, joint_codes, rank_keys, transpose
from surebits.network.structure import parents_first, parents_of
from surebits.network.tables import Node
from surebits.support.messages import quoted
from surebits.support.threads import share_out, thread_count, thread_map

# Cells in the buckets of one component of one row.
QUICK_CELLS = 2**16  # larger ones wait until all rows are known to be within the limit
MAX_CELLS = 2**28  # about a second, and at most 2 GB

BATCH_ROWS, MAX_SHARES = 1024, 16
BITS, COST, NODE, POSTERIOR = 0, 1, 2, slice(3, None)  # the columns of the kernel's answers
_NONE = np.empty(0)


class ImpossibleError(ValueError):
    """A row has probability 0, and so do its values of `nodes` alone."""

    def __init__(self, row: int, nodes: list[str]) -> None:
        super().__init__(row, nodes)
        self.row, self.nodes = row, nodes


class Solver:
    """A network laid out for the kernel. Rows are int32[row, node], as `rows` makes them."""

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        arcs = [(parent, name) for name, node in nodes.items() for parent in node.parents]
        self.names = parents_first(nodes, arcs)
        self.number = {name: i for i, name in enumerate(self.names)}
        children = parents_of((child, parent) for parent, child in arcs)
        tables = [nodes[name].table for name in self.names]
        members = [[self.number[m] for m in (*nodes[name].parents, name)] for name in self.names]
        users = [sorted(self.number[u] for u in (name, *children[name])) for name in self.names]
        strides = [prod(t.shape[axis + 1 :]) for t in tables for axis in range(t.ndim)]
        sizes = np.array([table.shape[-1] for table in tables], np.int64)
        self.net = Tables(
            sizes,
            (np.log2(sizes) * 2**16).astype(np.int64),
            *_end_to_end(members),
            np.array(strides, np.int64),
            *_end_to_end(users),
            np.cumsum([0, *(table.size for table in tables)], dtype=np.int64),
            np.concatenate([table.ravel() for table in tables], dtype=np.float64),
        )
        self._every = np.ones(len(tables), bool)
        self._with_zeros = np.minimum.reduceat(self.net.cells, self.net.offsets[:-1]) == 0

    def rows(self, codes: Mapping[str, np.ndarray]) -> np.ndarray:
        """A node is unknown where it has no codes or one past its states, unless it is constant."""
        length = max(map(len, codes.values()), default=1)
        columns = np.zeros((len(self.names), length), np.int32)
        for column, name, size in zip(columns, self.names, self.net.sizes.tolist(), strict=True):
            if size > 1:
                column[:] = codes.get(name, size)
        return transpose(columns, columns.dtype) if length else columns.T

    def part(self, cells: np.ndarray, name: str) -> np.ndarray:
        """One node's share of an array that is laid out as the tables are, a row for each row."""
        start, stop = self.net.offsets[self.number[name] :][:2]
        return cells[start:stop].reshape(-1, self.net.sizes[self.number[name]])

    def bits(self, rows: np.ndarray) -> np.ndarray:
        """log₂ of the probability of each row's known values."""
        return self._solve(rows, self._every)[:, BITS].copy()

    def check(self, rows: np.ndarray) -> None:
        """Refuse rows that are impossible."""
        if self._with_zeros.any():
            self._refuse_impossible(rows, self._solve(rows, self._with_zeros))

    def posterior(self, rows: np.ndarray, name: str, checked: bool = False) -> np.ndarray:
        """P(state | row), as float64[row, state], for rows in which the node is not known."""
        target = self.number[name]
        wanted = self._with_zeros & (not checked)
        wanted[target] = True
        answers = self._solve(rows, wanted, target)
        self._refuse_impossible(rows, answers)
        return answers[:, POSTERIOR].copy()

    def expected_counts(
        self, rows: np.ndarray, masses: np.ndarray, names: Collection[str], budget: int
    ) -> tuple[np.ndarray, float]:
        """How often each cell of some nodes' tables is expected to occur; and their log-likelihood.

        Nodes with nothing known below them tell nothing, and are left out. So is any component
        above the `budget` of cells. Each is a likelihood of its own (Tian and Pearl 2002), so
        where gaps fall at random that costs precision and adds no bias.
        """
        wanted = np.array([name in names for name in self.names])
        masses = np.ascontiguousarray(masses)
        answers, cells = np.empty((len(rows), 3)), len(self.net.cells)
        batches = _batches(len(rows), BATCH_ROWS)
        # The shares do not follow the threads, so neither does the order of any sum.
        shares = max(min(len(batches), MAX_SHARES, 2**25 // cells), 1)

        def count(share: int) -> np.ndarray:
            counts = np.zeros(cells)
            work = new_workspace(len(self.names), int(self.net.sizes.max()), budget)
            for at in batches[share::shares]:
                solve_rows(self.net, work, rows[at], wanted, -1, masses[at], counts, answers[at])
            return counts

        return reduce(np.add, thread_map(count, range(shares))), float(answers[:, BITS] @ masses)

    def _solve(self, rows: np.ndarray, wanted: np.ndarray, target: int = -1) -> np.ndarray:
        """Equal rows are solved once."""
        joint = joint_codes(list(map(Codes, rows.T, (self.net.sizes + 1).tolist())))
        kinds, examples = rank_keys(joint.array.astype(np.int64))
        rows = rows.take(examples, axis=0)
        answers = self._within(QUICK_CELLS, rows, wanted, target)
        if not len(hard := np.flatnonzero(answers[:, COST])):
            return answers.take(kinds.array, axis=0)
        worst = answers[answers[:, COST].argmax()]
        if worst[COST] > MAX_CELLS:
            raise ValueError(
                "The network is too dense to solve exactly: the unknown values around "
                f"{quoted(self.names[int(worst[NODE])])} have more than {MAX_CELLS:,} combinations "
                "to sum over. Give more columns, or use fewer parents (max_parents) or bins."
            )
        answers[hard] = self._within(int(worst[COST]) + 1, rows[hard], wanted, target)
        return answers.take(kinds.array, axis=0)

    def _within(self, budget: int, rows: np.ndarray, wanted: np.ndarray, target: int) -> np.ndarray:
        sizes, rows = self.net.sizes, np.ascontiguousarray(rows)
        answers = np.ones((len(rows), 3 + (sizes[target] if target >= 0 else 0)))
        batches = _batches(len(rows), BATCH_ROWS if budget <= QUICK_CELLS else 1)

        def solve(mine: Iterator[slice]) -> None:
            work = new_workspace(len(sizes), int(sizes.max()), budget)
            for span in mine:
                solve_rows(self.net, work, rows[span], wanted, target, _NONE, _NONE, answers[span])

        share_out(batches, solve, min(thread_count(), len(batches), 2 * MAX_CELLS // budget))
        return answers

    def _refuse_impossible(self, rows: np.ndarray, answers: np.ndarray) -> None:
        """Name the first impossible row's values, less those without which it stays so."""
        if not len(impossible := np.flatnonzero(answers[:, BITS] == -np.inf)):
            return
        row, sizes = rows[impossible[:1]], self.net.sizes
        for node in np.flatnonzero((row[0] < sizes) & (sizes > 1))[::-1]:
            fewer = row.copy()
            fewer[0, node] = sizes[node]
            if self._within(QUICK_CELLS, fewer, self._with_zeros, -1)[0, BITS] == -np.inf:
                row = fewer
        known = np.flatnonzero((row[0] < sizes) & (sizes > 1))
        raise ImpossibleError(int(impossible[0]), [self.names[node] for node in known])


def _end_to_end(lists: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return starts, np.fromiter(chain.from_iterable(lists), np.int64)


def _batches(length: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]
