"""Counts and sampling weights, as users hold them, become checked numbers."""

from typing import Any

import numpy as np

from surebits.counting.weights import RowWeights, rescaled
from surebits.io.columns import Column, as_column, holds_text, plain_values


def row_weights_of(rows: int, counts: Any = None, weights: Any = None) -> RowWeights:
    """The weights of a whole table. A row of weight 0 counts for nothing; all may not."""
    found = RowWeights.of(
        None if counts is None else amounts(counts, "counts", rows),
        None if weights is None else rescaled(amounts(weights, "weights", rows)),
    )
    if rows and not found.total(rows):
        raise ValueError("There are no rows to count: every count or weight is 0.")
    return found


def amounts(values: Any, what: str, rows: int | None = None) -> np.ndarray:
    """Counts or weights as floats, each finite and not negative."""
    column: Column = as_column(values, what)
    if rows is not None and len(column) != rows:
        raise ValueError(f"Unequal lengths: {rows:,} rows but {len(column):,} {what}.")
    if holds_text(column):
        raise ValueError(f"The {what} must be numbers, not text.")
    data, present = plain_values(column)
    if data.dtype.kind in "Mm":
        raise ValueError(f"The {what} must be numbers, not dates or times.")
    if present is not None:
        raise ValueError(f"The {what} must be finite, but one is missing.")
    data = data.astype(np.float64, copy=False)
    if data.size and not (data.min() >= 0 and data.max() < np.inf):
        bad = data[~((data >= 0) & (data < np.inf))][0]
        problem = f"{bad:g}" if bad < 0 else "missing (NaN)" if np.isnan(bad) else "infinite"
        raise ValueError(f"The {what} must be finite and not negative, but one is {problem}.")
    return data
