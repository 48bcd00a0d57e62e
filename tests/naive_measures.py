"""The measures from their definitions, in high precision. Nothing here imports surebits."""

import itertools
import math
from collections import Counter

import mpmath as mp

mp.mp.dps = 50


def pmf(n, x, y):
    """The hypergeometric law. Counts beyond 14 deviations and 60 steps of the mean are left out."""
    least, most = round(max(0, x + y - n)), round(min(x, y))
    n, x, y = mp.mpf(n), mp.mpf(x), mp.mpf(y)
    mean = x * y / n
    reach = 60 + 14 * mp.sqrt(mean * (1 - x / n) * (1 - y / n))
    ks = range(max(least, int(mean - reach)), min(most, int(mean + reach)) + 1)
    logs = [-sum(mp.loggamma(c + 1) for c in (k, x - k, y - k, n - x - y + k)) for k in ks]
    top = max(logs)
    odds = [mp.exp(log - top) for log in logs]
    total = sum(odds)
    return {k: odd / total for k, odd in zip(ks, odds, strict=True)}


def partial(k, x, y, n):
    return k * mp.log(mp.mpf(k) * n / (mp.mpf(x) * y), 2) if k and x and y else mp.mpf(0)


def expected(n, x, y):
    return float(sum(p * partial(k, x, y, n) for k, p in pmf(n, x, y).items())) if x and y else 0.0


def regret_by_definition(r, n):
    sequences = itertools.product(range(r), repeat=n)
    return math.log2(sum(math.prod((c / n) ** c for c in Counter(s).values()) for s in sequences))


def regret_by_sum(r, n):
    term = total = mp.mpf(1)
    for k in range(1, n + 1):
        term *= (n - k + 1) * (k + mp.mpf(r) - 2) / (n * k)
        total += term
    return float(mp.log(total, 2))


def regret_by_integral(r, n):
    a, n = mp.mpf(r) - 1, mp.mpf(n)
    peak = (a + mp.sqrt(a * a + 4 * a * n)) / 2

    def log_height(t):
        return (a - 1) * mp.log(t) - t + n * mp.log1p(t / n)

    cuts = [0, *(peak * mp.exp(z / mp.sqrt(a)) for z in (-12, -4, -1, 0, 1, 3, 6, 12))]
    area = mp.quad(lambda t: mp.exp(log_height(t) - log_height(peak)), cuts)
    return float((mp.log(area) + log_height(peak) - mp.loggamma(a)) / mp.log(2))


def entropy(*columns, weights=None):
    totals = Counter()
    for row, key in enumerate(zip(*columns, strict=True)):
        totals[key] += 1 if weights is None else weights[row]
    n = sum(totals.values())
    return -math.fsum(c / n * math.log2(c / n) for c in totals.values() if c)


def information(x, y, z=None, weights=None):
    z = [0] * len(x) if z is None else z
    parts = [entropy(*columns, weights=weights) for columns in ((x, z), (y, z), (x, y, z), (z,))]
    return parts[0] + parts[1] - parts[2] - parts[3]


def penalty(x, y, z, correction):
    """What a correction subtracts, in bits a row."""
    r, c, bits = len(set(x)), len(set(y)), 0.0
    for stratum, n in Counter(z).items():
        xs, ys = (
            Counter(v for v, s in zip(column, z, strict=True) if s == stratum).values()
            for column in (x, y)
        )
        if correction == "chance":
            pairs = Counter(itertools.product(xs, ys))
            bits += sum(count * expected(n, *pair) for pair, count in pairs.items())
        elif correction == "nml":
            for states, sizes in ((c, xs), (r, ys)):
                bits += (
                    sum(regret_by_sum(states, s) for s in sizes) - regret_by_sum(states, n)
                ) / 2
        elif correction == "bic":
            bits += (r - 1) * (c - 1) * math.log2(len(x)) / 2
    return bits / len(x)


def shuffled_information(x, y):
    """The information under each distinct arrangement of y, all of which are equally likely."""
    return [information(x, order) for order in set(itertools.permutations(y))]
