"""Corrected information from counted cells, and the order of scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from surebits._kernels.information import Information, assess_counts, assess_weights
from surebits._kernels.weighting import Weighted
from surebits.counts import Cells
from surebits.measures.strata import Strata, one_stratum
from surebits.support.messages import check_choice

CORRECTIONS = ("none", "chance", "nml", "bic")  # in the order of the kernels' numbers

# Scores this close, in bits a row, differ only by rounding.
TIE = 1e-12


def check_correction(correction: str) -> int:
    """Refuse an unknown correction, and give the number by which kernels know it."""
    if not isinstance(correction, str) or correction not in CORRECTIONS:
        check_choice("correction", correction, CORRECTIONS)
    return CORRECTIONS.index(correction)


def assess(
    cells: Cells, correction: str, strata: Strata | None = None, *, test: bool = True
) -> Information:
    """The information in a table, in bits a row. ``test=False`` skips the work for `p_value`."""
    settings = *(strata or one_stratum(cells)), check_correction(correction), test
    totals = np.ascontiguousarray(cells.totals)
    if len(totals) == 1:
        return assess_counts(cells.x, cells.y, totals[0], *settings)
    return assess_weights(cells.x, cells.y, Weighted(totals[0], totals[1], totals[2]), *settings)


def margin_entropy(amounts: np.ndarray) -> float:
    """The entropy, in bits, of states with these counts or weights.

    >>> margin_entropy(np.array([2, 0, 1, 1]))
    1.5
    """
    shares = amounts[amounts > 0] / amounts.sum()
    return abs(float((shares * np.log2(shares)).sum()))


def best_first(
    scores: np.ndarray | Sequence[float], names: Sequence[Any] | np.ndarray
) -> np.ndarray:
    """The positions of scores from highest to lowest. Those equal but for rounding go by name.

    >>> best_first([0.1 + 0.2, 0.3, 0.5], ["b", "a", "c"]).tolist()
    [2, 1, 0]
    """
    scores = np.asarray(scores, np.float64)
    order = np.argsort(-scores)
    ordered = scores[order]
    tied = ordered[1:] >= ordered[:-1] - TIE
    for start, last in (
        np.flatnonzero(np.diff(tied, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        order[start : last + 1] = sorted(order[start : last + 1].tolist(), key=names.__getitem__)
    return order
