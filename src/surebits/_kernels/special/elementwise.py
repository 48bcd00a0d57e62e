"""The special functions over arrays of equal length."""

import numpy as np

from surebits._kernels.compiler import kernel
from surebits._kernels.special.hypergeometric import (
    expected_information,
    odds_of_next,
    partial_information,
    support,
)
from surebits._kernels.special.regret import log2_regret, look_up_regret


@kernel
def each_partial(
    out: np.ndarray, k: np.ndarray, x: np.ndarray, y: np.ndarray, n: np.ndarray
) -> None:
    for i in range(len(out)):
        out[i] = partial_information(k[i], min(x[i], n[i]), min(y[i], n[i]), n[i])


@kernel
def each_expected(out: np.ndarray, n: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = expected_information(n[i], x[i], y[i])


@kernel
def each_regret(out: np.ndarray, r: np.ndarray, n: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = log2_regret(r[i], n[i])


@kernel
def each_look_up(table: np.ndarray, out: np.ndarray, r: np.ndarray, n: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = look_up_regret(table, r[i], n[i])


@kernel
def relative_probabilities(n: float, x: float, y: float) -> np.ndarray:
    """p(k) / p(mode) over the whole support."""
    least, mode, most = support(n, x, y)
    odds = np.zeros(int(most - least) + 1)
    for step in (1.0, -1.0):
        k, p = mode, 1.0
        while least <= k <= most and p > 1e-307:  # smaller ones would stick at the least float
            odds[int(k - least)] = p
            p *= odds_of_next(k, step, n, x, y)
            k += step
    return odds
