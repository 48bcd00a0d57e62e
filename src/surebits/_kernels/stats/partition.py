"""Cut a line of values into the bins that describe their labels in the fewest bits."""

import math

import numpy as np

from surebits._kernels.compiler import inline, kernel
from surebits._kernels.special.regret import log2_regret


@kernel
def bin_lengths(
    labels: np.ndarray, rows: np.ndarray, starts: np.ndarray, classes: int, regrets: np.ndarray
) -> np.ndarray:
    """float64[last, first]: the NML code length of the labels in a bin of these groups.

    Group ``i`` is the cells from ``starts[i]``. ``regrets[n]`` remembers log2 C(classes, n), and
    is 0 until that is known.
    """
    groups = len(starts) - 1
    lengths = np.empty((groups, groups))
    sizes, terms = np.empty(classes), np.empty(classes)
    for first in range(groups):
        for label in range(classes):
            sizes[label] = terms[label] = 0.0
        n = total = 0.0
        for last in range(first, groups):
            for cell in range(starts[last], starts[last + 1]):
                label = labels[cell]
                n, sizes[label] = n + rows[cell], sizes[label] + rows[cell]
                term = _n_log_n(sizes[label])
                total, terms[label] = total + (term - terms[label]), term
            lengths[last, first] = _n_log_n(n) - total + _regret(classes, n, regrets)
    return lengths


@inline
def _n_log_n(n: float) -> float:
    return n * math.log2(n) if n > 0 else 0.0


@inline
def _regret(classes: int, n: float, known: np.ndarray) -> float:
    """On a line between whole n, as far as those are remembered."""
    if n >= len(known) - 1:
        return log2_regret(float(classes), np.rint(n))
    below = int(n)
    for whole in range(below, below + 2):
        if known[whole] == 0:
            known[whole] = log2_regret(float(classes), float(whole))
    return known[below] + (n - below) * (known[below + 1] - known[below])


@kernel
def shortest_cuts(lengths: np.ndarray, cut_bits: float, most_bins: int, tie: float) -> np.ndarray:
    """Which groups start a new bin in the shortest description.

    Each round allows one more cut. Of descriptions within ``tie`` bits of each other, the one with
    fewer and earlier cuts wins.
    """
    groups = len(lengths)
    best = np.empty(groups)  # for the groups up to each one
    for last in range(groups):
        best[last] = lengths[last, 0]
    starts = np.zeros((most_bins, groups), np.int32)  # of the last bin, if that round changed it
    rounds, improved = 0, True
    while improved and rounds < most_bins - 1:
        improved = False
        for last in range(groups - 1, 0, -1):
            shortest = best[last]
            for first in range(1, last + 1):
                length = best[first - 1] + cut_bits + lengths[last, first]
                if length < shortest - tie:
                    shortest, starts[rounds, last], improved = length, first, True
            best[last] = shortest
        rounds += 1
    cuts, last = np.zeros(groups, np.bool_), groups - 1
    for earlier in range(rounds - 1, -1, -1):
        start = starts[earlier, last]
        if start:
            cuts[start] = True
            last = start - 1
    return cuts
