"""A cell's information, its expectation and its law, and the regret of a multinomial."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from surebits._kernels.special import elementwise as kernels
from surebits._kernels.special.hypergeometric import support
from surebits.special.arguments import check_within, checked_counts, elementwise

MAX_SUPPORT = 10**8


def partial_mutual_information(
    n_ij: ArrayLike, x_i: ArrayLike, y_j: ArrayLike, n: ArrayLike
) -> Any:
    """One cell's part of the mutual information: `n_ij · log2(n_ij · n / (x_i · y_j))` bits.

    The cell holds `n_ij` of `n` rows and has margins `x_i` and `y_j`. The part is 0 if any of the
    first three is 0. Summed over a table and divided by `n`, it gives bits a row. Counts may be
    fractional. Arrays broadcast, and scalars give a float.

    >>> partial_mutual_information(4, 4, 4, 8)
    4.0
    >>> partial_mutual_information([0, 1, 2], 4, 4, 8).tolist()
    [0.0, -1.0, 0.0]
    """
    k, x, y, total = checked_counts(n_ij=n_ij, x_i=x_i, y_j=y_j, n=n)
    check_within(total, x_i=x, y_j=y, n_ij=k * (np.minimum(x, y) > 0))
    return elementwise(kernels.each_partial, k, x, y, total)


def partial_expected_mutual_information(n: ArrayLike, x_i: ArrayLike, y_j: ArrayLike) -> Any:
    """What chance gives one cell: `Σ p(k) · k · log2(k · n / (x_i · y_j))` bits.

    `p` is `hypergeometric_pmf`. The time does not grow with the counts. They may be fractional,
    and the result can then be negative. Arrays broadcast, and scalars give a float.

    >>> round(partial_expected_mutual_information(4, 1, 1), 12)  # 2 bits, one time in four
    0.5
    """
    total, x, y = checked_counts(n=n, x_i=x_i, y_j=y_j)
    check_within(total, x_i=x, y_j=y)
    return elementwise(kernels.each_expected, total, x, y)


def hypergeometric_pmf(n: float, x_i: float, y_j: float) -> tuple[np.ndarray, np.ndarray]:
    """The counts `k` that a cell with these margins can hold, and the probability of each.

    `p(k)` is in proportion to `1 / (k! (x_i − k)! (y_j − k)! (n − x_i − y_j + k)!)`. With
    fractional counts the factorials are gamma functions, and the ends of the support are rounded,
    halves to even. It takes scalars only, and gives at most 10⁸ + 1 values.

    >>> counts, probabilities = hypergeometric_pmf(4, 1, 1)
    >>> counts.tolist(), probabilities.tolist()
    ([0, 1], [0.75, 0.25])
    """
    arrays = checked_counts(n=n, x_i=x_i, y_j=y_j)
    if any(array.ndim for array in arrays):
        raise ValueError("hypergeometric_pmf takes scalars only: call it once for each cell.")
    check_within(arrays[0], x_i=arrays[1], y_j=arrays[2])
    total, x, y = (min(float(array), float(arrays[0])) for array in arrays)
    least, _, most = support(total, x, y)
    if most - least > MAX_SUPPORT or most >= 2**53:
        raise ValueError(
            f"The support, {least:,.0f} to {most:,.0f}, is too large: the limit is {MAX_SUPPORT:,} "
            "steps, all below 2**53. partial_expected_mutual_information has no such limit."
        )
    odds = kernels.relative_probabilities(total, x, y)
    odds /= odds.sum()
    return np.arange(int(least), int(most) + 1), odds


def log2_regret(r: ArrayLike, n: ArrayLike) -> Any:
    """The parametric complexity `log2 C(n, r)` of `n` rows in `r` states, in bits.

    `C` is the sum, over every sequence of `n` rows, of its likelihood under the multinomial that
    fits it best. It is smooth between whole `r` and `n`, and 1 for `r ≤ 1` or `n = 0`. The time
    does not grow with either. Arrays broadcast, and scalars give a float.

    >>> log2_regret(8, 1)
    3.0
    >>> (2 ** log2_regret(2, [0, 1, 2])).round(12).tolist()
    [1.0, 2.0, 2.5]
    """
    return elementwise(kernels.each_regret, *checked_counts(r=r, n=n))
