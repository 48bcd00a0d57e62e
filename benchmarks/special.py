"""The special functions: time a value at any size, and beside a plain Python walk."""

import math

import numpy as np

from benchmarks.timing import best_times, duration, race
from surebits import special

VALUES = 100_000


def walk(n, x, y):
    """The expectation by its definition, over the whole support."""
    least, most = max(0, x + y - n), min(x, y)
    log_p = math.lgamma(x + 1) + math.lgamma(y + 1) + math.lgamma(n - x + 1)
    log_p += math.lgamma(n - y + 1) - math.lgamma(n + 1)
    log_p -= sum(math.lgamma(c + 1) for c in (least, x - least, y - least, n - x - y + least))
    total = 0.0
    for k in range(least, most + 1):
        if k:
            total += math.exp(log_p) * k * math.log2(k * n / (x * y))
        if k < most:
            log_p += math.log((x - k) * (y - k) / ((k + 1) * (n - x - y + k + 1)))
    return total


def regret_sum(r, n):
    """The regret by its finite sum of n + 1 terms, in logarithms."""
    log_term = log_total = 0.0
    for k in range(1, n + 1):
        log_term += math.log((n - k + 1) * (k + r - 2) / (n * k))
        log_total = max(log_total, log_term) + math.log1p(math.exp(-abs(log_total - log_term)))
    return log_total / math.log(2)


def spread(rng, top):
    """Whole numbers from 1 to ``top``, even in their logarithm."""
    return np.floor(top ** rng.random(VALUES))


def beside_python(rng):
    """The peer gets a few of our values, and each time is for one value."""
    n = 10**6
    x, y, r = spread(rng, n), spread(rng, n), spread(rng, 1000) + 1
    pairs = list(zip(x.astype(int).tolist(), y.astype(int).tolist(), strict=True))[:500]
    jobs = {
        "Expected information": (
            lambda: special.partial_expected_mutual_information(n, x, y),
            lambda: [walk(n, *pair) for pair in pairs],
            len(pairs),
        ),
        "Regret": (lambda: special.log2_regret(r, n), lambda: regret_sum(int(r[0]), n), 1),
    }
    for job, (ours, peer, count) in jobs.items():
        mine, theirs = best_times(ours, peer, budget=1)
        mine, theirs = mine / VALUES, theirs / count
        print(
            f"| {job}, a value at n = 10⁶ | {duration(mine)} | Python walk | {duration(theirs)} "
            f"| {theirs / mine:,.0f}× |"
        )
    race(
        "Expected information, one call at (10⁶, 3·10⁵, 5·10⁵)",
        lambda: special.partial_expected_mutual_information(n, 300_000, 500_000),
        "Python walk",
        lambda: walk(n, 300_000, 500_000),
    )


def at_any_size(rng):
    print("\n| n | Expected information | With fractions | Regret, r ≤ 32 | Regret, r ≤ 10¹² |")
    print("|---|---|---|---|---|")
    for power in (1, 2, 3, 6, 9, 12, 15):
        n = 10.0**power
        x, y, few, many = spread(rng, n), spread(rng, n), spread(rng, 32) + 1, spread(rng, 1e12) + 1
        times = best_times(
            lambda n=n, x=x, y=y: special.partial_expected_mutual_information(n, x, y),
            lambda n=n, x=x, y=y: special.partial_expected_mutual_information(n, x - 0.25, y),
            lambda n=n, r=few: special.log2_regret(r, n),
            lambda n=n, r=many: special.log2_regret(r, n),
            repeats=2,
        )
        print(f"| 1e{power} |", " | ".join(duration(time / VALUES) for time in times), "|")


if __name__ == "__main__":
    beside_python(np.random.default_rng(0))
    at_any_size(np.random.default_rng(1))
