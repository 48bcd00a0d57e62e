"""The distinct rows of a table, laid out for the kernels that count a child with its parents."""

import numpy as np

from surebits._kernels.counting.bitsets import word_count
from surebits._kernels.counting.grouping import Rows, set_marks
from surebits.counting.weights import RowWeights
from surebits.support.threads import spans, thread_map

MAX_MARKED_STATES = 128  # past this, counting a column by itself is quicker than by its marks


def fold_rows(columns: list[np.ndarray], row_weights: RowWeights) -> Rows:
    """The distinct rows with their weights, in an order that the table's own does not affect."""
    order, starts = _equal_rows(columns)
    if row_weights.plain:
        return arrange(columns, order[starts], np.diff(starts, append=len(order)).astype(float))
    folded = np.add.reduceat(row_weights.effective(len(order)).take(order), starts)
    whole = folded.round()
    folded = np.where(abs(folded - whole) < 1e-14 * whole, whole, folded)  # as for equal weights
    return arrange(columns, order[starts][folded > 0], folded[folded > 0])


def _equal_rows(columns: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows' lexicographic order, and where in it each run of equal rows starts."""
    keys, bound = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        size = int(codes.max()) + 1
        if bound * size >= 2**63:
            distinct, keys = np.unique(keys, return_inverse=True)
            if (bound := len(distinct)) == len(keys):
                break
        keys *= size
        keys += codes
        bound *= size
    order = keys.argsort()
    return order, np.flatnonzero(np.diff(keys.take(order), prepend=-1))


def arrange(columns: list[np.ndarray], picked: np.ndarray, row_weights: np.ndarray) -> Rows:
    """Lay out the picked rows for the kernels, numbering the states that occur, rarest first."""
    single = row_weights == 1
    order = np.concatenate([np.flatnonzero(single), np.flatnonzero(~single)])
    picked = picked[order]
    codes = np.empty((len(columns), len(picked)), np.uint16)

    def renumber(column: int) -> int:
        taken = columns[column].take(picked).astype(np.intp)
        counts = np.bincount(taken)
        size = np.count_nonzero(counts)
        ranks = counts.argsort(kind="stable").argsort() - (len(counts) - size)
        ranks.astype(np.uint16).take(taken, out=codes[column], mode="clip")
        return int(size)

    sizes = np.array(thread_map(renumber, range(len(columns)), len(picked) * 2), np.int64)
    offsets = np.append(0, np.where(sizes <= MAX_MARKED_STATES, sizes, 0).cumsum())
    marks = np.zeros((len(picked), word_count(offsets[-1])), np.uint64)
    rows = Rows(codes, sizes, row_weights[order], int(single.sum()), offsets, marks)
    thread_map(lambda span: set_marks(rows, span.start, span.stop), spans(len(picked), codes.size))
    return rows
