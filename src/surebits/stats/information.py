"""Corrected information from counted cells, and the order of scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.stats.information import P_VALUE, assess_counts, assess_weights
from surebits._kernels.stats.tiles import assess_pairs
from surebits._kernels.stats.weighting import Weighted
from surebits.counting.cells import Cells
from surebits.counting.codes import sort_order
from surebits.counting.strata import Strata, one_stratum
from surebits.support.messages import check_choice
from surebits.support.threads import spans, thread_map

CORRECTIONS = ("none", "chance", "nml", "bic")  # in the order of the kernels' numbers

# Scores this close, in bits a row, differ only by rounding.
TIE = 1e-12


class Information(NamedTuple):
    """What two columns tell of each other, in bits a row, given any strata."""

    raw: float  # plain mutual information
    chance: float  # what the correction subtracts
    score: float  # raw − chance, not clipped
    p_value: float  # without draws, and the same under every correction; NaN if not asked for
    x_entropy: float
    y_entropy: float
    spread: float  # the standard deviation of the information under chance, if p_value is asked for
    rough: float  # 1 if draws could improve on that p-value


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
        return Information(*assess_counts(cells.x, cells.y, totals[0], *settings))
    return Information(*assess_weights(cells.x, cells.y, Weighted(*totals), *settings))


def assess_tile(
    joint: np.ndarray,
    x_offsets: np.ndarray,
    y_offsets: np.ndarray,
    pairs: np.ndarray,
    correction: str,
) -> np.ndarray:
    """float64[pair, first four of `Information`], from ``joint[layer, stratum, x, y]``."""
    found, weighted = np.empty((len(pairs), P_VALUE + 1)), joint[1:] if len(joint) > 1 else None
    settings = check_correction(correction), True

    def assess_some(span: slice) -> None:
        sides = x_offsets, y_offsets
        assess_pairs(joint[0], weighted, *sides, pairs[span], *settings, found[span])

    thread_map(assess_some, spans(len(pairs), 16 * joint.size))
    return found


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
    order = sort_order(-scores)
    ordered = scores[order]
    tied = ordered[1:] >= ordered[:-1] - TIE
    for start, last in (
        np.flatnonzero(np.diff(tied, prepend=False, append=False)).reshape(-1, 2).tolist()
    ):
        order[start : last + 1] = sorted(order[start : last + 1].tolist(), key=names.__getitem__)
    return order


def as_correlation(score: Any, most: Any) -> Any:
    """√(1 − 4^−score), the correlation of Gaussian columns that share so many bits (Linfoot 1957),
    over that of the ``most`` that a copy would score.

    >>> round(float(as_correlation(1.0, np.inf)), 3)
    0.866
    """
    explained, copy = (-np.expm1(-np.log(4) * np.maximum(bits, 0)) for bits in (score, most))
    return np.sqrt(np.minimum(explained / np.maximum(copy, TIE), 1))
