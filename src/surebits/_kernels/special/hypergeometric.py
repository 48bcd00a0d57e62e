"""The information in one cell of a table, and what chance makes of it.

A cell holds k of n rows and has margins x and y. By chance alone k is hypergeometric, with mean
μ = xy/n. docs/mathematics.md derives the series.
"""

import math

import numpy as np

from surebits._kernels.compiler import inline, inline_step, kernel, step

LN2 = math.log(2)

# The series errs by about exp(-μ). A fractional table also needs a variance this large, since
# only then does the rounding of its support not show.
SERIES_FROM = 36
NEGLIGIBLE = 1e-17

_LOGS = np.log(np.arange(128).clip(1))  # covers every walk with μ below SERIES_FROM


def _series_coefficients(count: int) -> np.ndarray:
    """c[d] = d! |G[d+1]|, with G the Gregory coefficients: 1/2, 1/12, 1/12, 19/120, ..."""
    gregory: list[float] = []
    for d in range(count):
        gregory.append(1 / (d + 2) - sum(g / (d + 1 - i) for i, g in enumerate(gregory)))
    return np.array([g * math.factorial(d) for d, g in enumerate(gregory)])


_SERIES = _series_coefficients(SERIES_FROM)


@kernel
def partial_information(k: float, x: float, y: float, n: float) -> float:
    """k log2(k/μ), and 0 if k, x or y is 0."""
    if k == 0 or x == 0 or y == 0:
        return 0.0
    seen, expected = k * n, x * y
    if not 0.5 * expected < seen < 2 * expected:
        return k * math.log2(k / x * (n / y))
    # Near k = μ the two products cancel, and their rounding errors are much of what is left.
    surplus = (seen - expected) + (_product_error(k, n) - _product_error(x, y))
    return k * math.log1p(surplus / expected) / LN2


@inline_step
def _product_error(a: float, b: float) -> float:
    """Exactly what rounding takes from a * b (Dekker)."""
    a_wide, b_wide = a * (2**27 + 1), b * (2**27 + 1)
    a_high, b_high = a_wide - (a_wide - a), b_wide - (b_wide - b)
    a_low, b_low = a - a_high, b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


@kernel
def expected_information(n: float, x: float, y: float) -> float:
    """The mean of k log2(k/μ), in bounded time. Margins above n count as n."""
    if x == 0 or y == 0:
        return 0.0
    return cell_moments(n, min(x, n), min(y, n))[0] / LN2


@step
def cell_moments(n: float, x: float, y: float) -> tuple[float, float, float]:
    """How a cell's information varies by chance, in nats.

    Gives the mean of k ln(k/μ), then the slope on k of the deviance k ln(k/μ) − (k − μ) and the
    variance that this slope leaves. Where μ is large the last two are those of a scaled χ².
    """
    if x * y >= SERIES_FROM * n and (
        x * y * (n - x) * (n - y) >= SERIES_FROM * n * n * n
        or (n == np.floor(n) and x == np.floor(x) and y == np.floor(y))
    ):
        mean = series_mean(n, x, y)
        return mean, 0.0, 2 * mean * mean
    return _walk(n, x, y)


@inline_step
def series_mean(n: float, x: float, y: float) -> float:
    """μ Σ c[d] (1 − X/N)(1 − Y/N) N/(XY), with N, X, Y the rising factorials of d + 1 factors."""
    x_rest, y_rest = (n - x) / n, (n - y) / n
    scale = 1.0
    total = 0.5 * x_rest * y_rest
    for d in range(1, SERIES_FROM):
        share = 1 / (n + d)
        x_rest += (1 - x_rest) * (n - x) * share
        y_rest += (1 - y_rest) * (n - y) * share
        scale *= (n + d) / ((x + d) * (y + d))
        term = _SERIES[d] * scale
        total += term * x_rest * y_rest
        if term < NEGLIGIBLE:
            break
    return total


@inline
def support(n: float, x: float, y: float) -> tuple[float, float, float]:
    """The least, the likeliest and the greatest k."""
    least = np.rint(max(0.0, min(x, y) - (n - max(x, y))))
    most = np.rint(min(x, y))
    return least, min(max(np.floor((x + 1) * (y + 1) / (n + 2)), least), most), most


@inline_step
def odds_of_next(k: float, move: float, n: float, x: float, y: float) -> float:
    """p(k + move) / p(k), for a move of 1 or −1."""
    neither = (n - x) - (y - k)
    if move > 0:
        return (x - k) * (y - k) / ((k + 1) * (neither + 1))
    return k * neither / ((x - k + 1) * (y - k + 1))


@inline_step
def _walk(n: float, x: float, y: float) -> tuple[float, float, float]:
    """Sum outward from the mode until the terms vanish. No deviance is negative, so none cancel."""
    least, mode, most = support(n, x, y)
    mu = x * y / n
    log_mu = math.log(mu)
    # The mode's distance from μ, as a determinant, keeps its digits when both are near n.
    offset = (mode * ((n - x) - (y - mode)) - (x - mode) * (y - mode)) / n
    at_mode = mode * math.log1p(offset / mu) - offset if mode > 0 else mu
    # Sums of p times 1, d, d², f, fd and f², where d and f are k and its deviance less the mode's.
    total, d1, d2, f1, fd, f2 = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for move in (1.0, -1.0):
        k, p, floor = mode, 1.0, 0.0
        for _ in range(int(most - mode if move > 0 else mode - least)):
            p *= odds_of_next(k, move, n, x, y)
            k += move
            d = k - mode
            log_ratio = _LOGS[int(k)] - log_mu if k < len(_LOGS) else math.log1p((d + offset) / mu)
            f = k * log_ratio - (d + offset) - at_mode
            total, d1, d2 = total + p, d1 + p * d, d2 + p * d * d
            f1, fd, f2 = f1 + p * f, fd + p * f * d, f2 + p * f * f
            floor = max(floor, p * NEGLIGIBLE)
            if p <= floor:
                break
    d1, f1 = d1 / total, f1 / total
    spread, covariance = d2 / total - d1 * d1, fd / total - f1 * d1
    slope = covariance / spread if spread > 0 else 0.0
    whole = n == np.floor(n) and x == np.floor(x) and y == np.floor(y)
    drift = 0.0 if whole else d1 + offset  # the mean of k − μ
    return at_mode + f1 + drift, slope, max(0.0, f2 / total - f1 * f1 - slope * covariance)


@step
def row_moments(n: float, x: float, ys: np.ndarray, out: np.ndarray) -> None:
    """Put `cell_moments` for each of the rising ``ys`` in the first rows of float64[5, len(ys)].

    Cells with small whole margins walk up from k = 0 side by side, which vector instructions do
    several times faster than one at a time.
    """
    small = 0
    if x == np.floor(x):
        # Margins near n would leave k = 0 impossible, or so unlikely that the odds overflow.
        limit = min(SERIES_FROM * n / x, n - x, 0.9 * n) if x < 0.9 * n else 0.0
        while small < len(ys) and ys[small] < limit and ys[small] == np.floor(ys[small]):
            small += 1
    f1, fk, f2, odds, total = out[0], out[1], out[2], out[3], out[4]  # f is k ln k
    for j in range(small):
        f1[j], fk[j], f2[j], odds[j], total[j] = 0.0, 0.0, 0.0, 1.0, 1.0
    first, k = 0, 0.0
    while first < small:
        shared, rest, f = (x - k) / (k + 1), n - x + k + 1, (k + 1) * _LOGS[int(k) + 1]
        for j in range(np.uint64(first), np.uint64(small)):  # unsigned indexes can be vectorised
            p = odds[j] * (shared * max(ys[j] - k, 0.0) / (rest - ys[j]))
            odds[j], total[j], f1[j] = p, total[j] + p, f1[j] + p * f
            fk[j], f2[j] = fk[j] + p * (f * (k + 1)), f2[j] + p * (f * f)
        k += 1
        while first < small and odds[first] < NEGLIGIBLE * total[first]:
            first += 1
    for j in range(small):
        mu, unit = x * ys[j] / n, 1 / total[j]
        mean, log_mu = f1[j] * unit, math.log(mu)
        covariance = fk[j] * unit - mean * mu
        slope = covariance * n * (n - 1) / (mu * (n - x) * (n - ys[j]))
        out[0, j], out[1, j] = mean - mu * log_mu, slope - log_mu - 1
        out[2, j] = max(0.0, f2[j] * unit - mean * mean - slope * covariance)
    for j in range(small, len(ys)):
        out[0, j], out[1, j], out[2, j] = cell_moments(n, x, ys[j])
