"""The regret, or parametric complexity, C(n, r) of a multinomial with r states and n rows."""

import math

import numpy as np

from surebits._kernels.compiler import inline, inline_step, kernel, step
from surebits._kernels.special.hypergeometric import LN2, NEGLIGIBLE

MANY_ROWS = 1000  # from here Ramanujan's expansion of C(n, 2) is exact to rounding
FEW_STATES = 32  # up to here the recurrence in r is quick, and cannot overflow below 2**53 rows
RESCALE_BITS = 64


@kernel
def log2_regret(r: float, n: float) -> float:
    """log2 C(n, r), in bounded time. Pass floats: each other type compiles again."""
    if r <= 1 or n <= 0:
        return 0.0
    if n < MANY_ROWS and n == np.floor(n):
        return _finite_sum(r, n)
    if MANY_ROWS <= n <= 2**53 and r <= FEW_STATES and r == np.floor(r):
        return _recurrence(r, n)
    return _integral(r, n)


@inline
def look_up_regret(table: np.ndarray, r: float, n: float) -> float:
    """``table[r, n]`` where `regret_table` holds it, else the value computed."""
    if r < table.shape[0] and n < table.shape[1] and r == int(r) and n == int(n):
        return table[int(r), int(n)]
    return log2_regret(float(r), float(n))


@kernel
def regret_table(max_r: int, max_n: int) -> np.ndarray:
    """float64[max_r + 1, max_n + 1] of log2 C, indexed by r and n. Row 0 is unused, and 0."""
    table = np.zeros((max_r + 1, max_n + 1))
    if max_r < 2:
        return table
    growth = np.empty(max_n + 1)  # C(n, r) / C(n, r − 1) − 1
    for n in range(max_n + 1):
        table[2, n] = log2_regret(2.0, float(n))
        growth[n] = math.expm1(table[2, n] * LN2)
    for r in range(3, max_r + 1):
        for n in range(max_n + 1):
            growth[n] = n / ((r - 2) * (1 + growth[n]))
            table[r, n] = table[r - 1, n] + math.log1p(growth[n]) / LN2
    return table


@inline_step
def _finite_sum(r: float, n: float) -> float:
    """The n + 1 terms of Mononen and Myllymäki, which rise and then fall."""
    term, total, bits = 1.0, 1.0, 0.0
    for k in range(1, int(n) + 1):
        term *= (n - k + 1) / (n * k) * (k + r - 2)
        total += term
        if term < NEGLIGIBLE * total:
            break
        while total > 2.0**RESCALE_BITS:
            term, total = term * 0.5**RESCALE_BITS, total * 0.5**RESCALE_BITS
            bits += RESCALE_BITS
    return bits + math.log2(total)


@inline_step
def _recurrence(r: float, n: float) -> float:
    """Ramanujan's C(n, 2), then C(n, r) = C(n, r − 1) + n C(n, r − 2) / (r − 2)."""
    z = 1 / n
    before = 1.0
    value = math.sqrt(math.pi * n / 2) * (1 + z * (1 / 12 + z * (1 / 288 - z * 139 / 51840)))
    value += 2 / 3 + z * (-4 / 135 + z * (8 / 2835 + z * 16 / 8505))
    for below in range(1, int(r) - 1):
        before, value = value, value + n / below * before
    return math.log2(value)


@step
def _integral(r: float, n: float) -> float:
    """C = 1/Γ(r) ∫ tʳ e⁻ᵗ (1 + t/n)ⁿ t/(n + t) d ln t, by the trapezoid rule around its peak."""
    peak = (r + math.sqrt(r) * math.sqrt(r + 4 * n)) / 2
    share = peak / (n + peak)
    # Under the bump's width, and under a sixth of the strip in which the integrand is analytic.
    pitch = 1 / math.sqrt(2.2 * r * (2 - share) + 50)
    area = share
    for direction in (pitch, -pitch):
        term, v = share, 0.0
        while term > NEGLIGIBLE * area:
            v += direction
            rise = math.expm1(v)
            t = peak * (1 + rise)
            term = math.exp(-r * _log_gap(rise) - n * _log_gap(rise * share)) * t / (n + t)
            area += term
    # The peak's height over Γ(r), with the large terms of Stirling's formula cancelled by hand.
    if n > r:
        height = r * (1 + math.log(peak / r)) - n * _log_gap(peak / n)
    else:
        height = n * (math.log(n + peak) - math.log(n)) - r * _log_gap(n / peak)
    return (
        height - _stirling_error(r) + math.log(area * pitch * math.sqrt(r / (2 * math.pi)))
    ) / LN2


@step
def _log_gap(z: float) -> float:
    """z − ln(1 + z), to full precision near 0."""
    if abs(z) > 0.1:
        return z - math.log1p(z)
    u = z / (2 + z)
    w = u * u
    return u * (
        z - 2 * w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w * (1 / 9 + w * (1 / 11 + w / 13)))))
    )


@inline_step
def _stirling_error(r: float) -> float:
    """ln Γ(r) less Stirling's formula."""
    if r < 30:
        return math.lgamma(r) - (r - 0.5) * math.log(r) + r - 0.5 * math.log(2 * math.pi)
    w = 1 / (r * r)
    return (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w / 1680))) / r
