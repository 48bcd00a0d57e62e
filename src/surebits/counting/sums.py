"""Sums of row values by state, for many columns at once."""

from collections.abc import Iterable

import numpy as np

from surebits._kernels.counting.lanes import WORDS
from surebits._kernels.counting.sums import add_by_state, add_to_digests, add_weighted
from surebits.support.threads import spans, thread_map


def sums_by_state(
    codes: np.ndarray, starts: np.ndarray, values: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """float64[state, value] from uint8[column, row] and float32[value, row], for some columns.

    The states of a column run from its entry in ``starts`` to the next, which the last one has too.

    >>> codes, starts = np.array([[0, 1, 1], [0, 0, 0]], np.uint8), np.array([0, 2, 3])
    >>> sums_by_state(codes, starts, np.array([[1.0, 2.0, 4.0]]), np.arange(2)).tolist()
    [[1.0], [6.0], [7.0]]
    """
    sums = np.zeros((-(-len(values) // WORDS), starts[-1], WORDS))
    values = np.ascontiguousarray(values, np.float32)

    def add(span: slice) -> None:
        for group, own in enumerate(sums):
            add_by_state(codes, columns[span], starts, values[group * WORDS :][:WORDS], own)

    thread_map(add, spans(len(columns), len(columns) * codes.shape[1]))
    return np.hstack([*sums])[:, : len(values)]


def weighted_sums(
    states: np.ndarray, size: int, values: np.ndarray, masses: np.ndarray
) -> np.ndarray:
    """float64[line, state]: Σ mass · values[line, row], by one column's intp states.

    >>> weighted_sums(np.array([0, 2, 2]), 3, np.array([[1.0, 2.0, 4.0]]), np.full(3, 0.5)).tolist()
    [[0.5, 0.0, 3.0]]
    """
    sums = np.zeros((size, len(values)))
    add_weighted(
        states, np.ascontiguousarray(values), np.ascontiguousarray(masses, values.dtype), sums
    )
    return sums.T


def row_digests(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """uint64[row], equal for rows that agree in all these whole numbers, and else as if random."""
    digests = np.zeros(rows, np.uint64)
    for column in columns:
        add_to_digests(np.ascontiguousarray(column, np.int64), digests)
    return digests
