"""The information in one cell of a table, and what chance makes of it.

A cell holds k of n rows and has margins x and y. By chance alone k is hypergeometric, with mean
μ = xy/n. docs/mathematics.md derives the series.
"""

import math

import numpy as np

from surebits._kernels.compiler import inline, kernel

LN2 = math.log(2)

# The series errs by about exp(-μ). A fractional table also needs a variance this large, since
# only then does the rounding of its support not show.
SERIES_FROM = 36
NEGLIGIBLE = 1e-17

_LOGS = np.log(np.arange(128).clip(1))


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


@inline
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


@inline
def cell_moments(n: float, x: float, y: float) -> tuple[float, float, float]:
    """How a cell's information varies by chance, in nats.

    Gives the mean of k ln(k/μ), then the slope on k of the deviance k ln(k/μ) − (k − μ) and the
    variance that this slope leaves. Where μ is large the last two are those of a scaled χ².
    """
    if x * y >= SERIES_FROM * n and (
        x * y * (n - x) * (n - y) >= SERIES_FROM * n * n * n
        or (n == np.floor(n) and x == np.floor(x) and y == np.floor(y))
    ):
        mean = _series(n, x, y)
        return mean, 0.0, 2 * mean * mean
    return _walk(n, x, y)


@inline
def _series(n: float, x: float, y: float) -> float:
    """μ Σ c[d] (1 − X/N)(1 − Y/N) N/(XY), with N, X, Y the rising factorials of d + 1 factors."""
    x_rest, y_rest = (n - x) / n, (n - y) / n
    scale = 1.0
    total = 0.5 * x_rest * y_rest
    for d in range(1, SERIES_FROM):
        step = 1 / (n + d)
        x_rest += (1 - x_rest) * (n - x) * step
        y_rest += (1 - y_rest) * (n - y) * step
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


@inline
def odds_of_next(k: float, step: float, n: float, x: float, y: float) -> float:
    """p(k + step) / p(k), for a step of 1 or −1."""
    neither = (n - x) - (y - k)
    if step > 0:
        return (x - k) * (y - k) / ((k + 1) * (neither + 1))
    return k * neither / ((x - k + 1) * (y - k + 1))


@kernel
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
    for step in (1.0, -1.0):
        k, p, floor = mode, 1.0, 0.0
        for _ in range(int(most - mode if step > 0 else mode - least)):
            p *= odds_of_next(k, step, n, x, y)
            k += step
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
