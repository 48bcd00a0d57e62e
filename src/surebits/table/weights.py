"""Counts and sampling weights become the loads that the counting kernels add up."""

import math
from typing import Any

import numpy as np

from surebits.table.columns import Column, as_column, holds_text, plain_values

# Squares of weights are summed, and must neither overflow nor vanish.
MAX_WEIGHT = 1e100
MAX_COUNT = 1e50  # so too are products of counts


def row_loads(rows: int, counts: Any = None, weights: Any = None) -> np.ndarray | None:
    """``[count]`` for each row, or ``[count, count·w, count·w²]`` with sampling weights ``w``.

    A row of weight 0 counts for nothing, and rows that all do are refused.

    >>> row_loads(2, counts=[3, 1], weights=[1.5, 0]).tolist()
    [[3.0, 0.0], [4.5, 0.0], [6.75, 0.0]]
    """
    loads = batch_loads(
        None if counts is None else amounts(counts, "counts", rows),
        None if weights is None else rescaled(amounts(weights, "weights", rows)),
    )
    if loads is not None and rows and not loads[0].any():
        raise ValueError("There are no rows to count: every count or weight is 0.")
    return loads


def batch_loads(counts: np.ndarray | None, weights: np.ndarray | None) -> np.ndarray | None:
    """Loads from checked amounts, on the scale that they come in, so that batches add up."""
    if counts is not None and (most := counts.max(initial=0)) > MAX_COUNT:
        raise ValueError(f"A count of {most:g} is above the limit of {MAX_COUNT:g}.")
    if weights is None:
        return None if counts is None else np.array(counts[None])
    if (
        weights.size
        and (heaviest := weights.max())
        and not 1 / MAX_WEIGHT <= heaviest <= MAX_WEIGHT
    ):
        raise ValueError(f"Weights as extreme as {heaviest:g} cannot be squared; rescale them.")
    loads = np.empty((3, len(weights)))
    np.multiply(weights > 0, 1.0 if counts is None else counts, out=loads[0])
    np.multiply(loads[0], weights, out=loads[1])
    np.multiply(loads[1], weights, out=loads[2])
    return loads


def rescaled(weights: np.ndarray) -> np.ndarray:
    """Weights whose largest is about 1. Scaling by a power of two rounds nothing."""
    return weights * 2.0 ** min(1 - math.frexp(weights.max(initial=0))[1], 1023)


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
