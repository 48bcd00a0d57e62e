"""Tests given numbers: how often they reject at 5%, and their speed beside causal-learn's RCoT.

python -m benchmarks.conditions [errors] [groups] [close] [small] [large] [million] [speed]
"""

import sys

import numpy as np

import surebits as sb
from benchmarks.timing import race

SHAPES = {
    "line": lambda c, t, e, f: (t + e, t + f),
    "tight": lambda c, t, e, f: (5 * t + e, 5 * t + f),
    "curved": lambda c, t, e, f: (_curve(c) + e, _curve(c) + f),
    "spread": lambda c, t, e, f: (np.exp(t / 2) * e, np.exp(t / 2) * f),
    "product": lambda c, t, e, f: (c[0] * c[-1] + e, c[0] * c[-1] + f),
    "skewed": lambda c, t, e, f: (np.exp(t + e), (t + f) ** 3),
    "long tails": lambda c, t, e, f: (np.exp(c).sum(0) + e, np.exp(c).sum(0) + f),
    "binary": lambda c, t, e, f: (2 * t + e, 2 * t + f > 0.5),
    "rare": lambda c, t, e, f: (t + e > 2.3, t + f > 2.3),
    "ratings": lambda c, t, e, f: (np.rint(t + e).clip(-2, 2), np.rint(t + f).clip(-2, 2)),
    "mostly zero": lambda c, t, e, f: ((2 * t + e - 1).clip(0), (2 * t + f - 1).clip(0)),
}


def _curve(causes):
    return (np.sin(2 * causes) + causes**2 / 2).sum(0) / len(causes) ** 0.5


def common_cause(rng, shape, rows, count, link=0.0):
    """x, y and their causes. A direct link has a strength of link / √rows."""
    causes, (e, f) = rng.normal(size=(count, rows)), rng.normal(size=(2, rows))
    x, y = SHAPES[shape](causes, causes.sum(0) / count**0.5, e, f + link / rows**0.5 * e)
    return x, y, list(causes)


def rejected(shape, rows, count, runs, link=0.0):
    rng = np.random.default_rng([rows, count, list(SHAPES).index(shape)])
    tables = (common_cause(rng, shape, rows, count, link) for _ in range(runs))
    return np.mean([sb.independence_test(x, y, given=z).p_value <= 0.05 for x, y, z in tables])


def report(sizes, counts, runs):
    print(f"| Rows | Given | {' | '.join(SHAPES)} | Power |")
    for rows in sizes:
        for count in counts:
            rates = [rejected(shape, rows, count, runs) for shape in SHAPES]
            rates.append(rejected("line", rows, count, runs, link=3.5))
            print(f"| {rows:,} | {count} |", *(f"{rate:.1%} |" for rate in rates), flush=True)


def errors():
    report([1000], [1, 2, 5], 400)


def in_groups(rng, rows=1000, size=4, slopes=0.0, sigma=0.0, link=0.0, wave=False):
    """Both follow a number, with slopes that differ so much between groups of about that size."""
    z, e, f, w = rng.normal(size=(4, rows))
    group = np.arange(rows).repeat(rng.integers(size - 1, size + 2, rows))[:rows]
    level, slope = rng.normal(size=(2, rows))[:, group]
    cause = level + z + slopes * (np.sin(2 * z + 3 * slope) if wave else slope * z)
    options = {"given": [z, group.astype(str)], "weights": np.exp(sigma * w)}
    return cause + e, cause + f + link * e, options


def groups(runs=400):
    """A number and many categories are given."""
    designs = {
        "One slope": {},
        **{f"Slopes that vary by {s}": {"slopes": s} for s in (0.2, 0.5, 1, 3)},
        "A wave of its own in each": {"slopes": 1, "wave": True},
        "Groups of 25, slopes that vary by 2": {"slopes": 2, "size": 25},
        "Groups of 20 in 2,000 rows, log-normal weights": {"sigma": 1, "size": 20, "rows": 2000},
    }
    print("| Design | False alarms | Power for a link of 0.2 |")
    for name, design in designs.items():
        rng, rates = np.random.default_rng(1), []
        for link, count in ((0, runs), (0.2, runs // 4)):
            tables = (in_groups(rng, link=link, **design) for _ in range(count))
            tests = (sb.independence_test(x, y, **options) for x, y, options in tables)
            rates.append(np.mean([test.p_value <= 0.05 for test in tests]))
        print(f"| {name} | {rates[0]:.1%} | {rates[1]:.0%} |", flush=True)


# Both columns, less their noise, and what is given; from two normal causes.
CLOSE = {
    "A line": lambda a, b: (a, [a]),
    "The logarithm of what is given": lambda a, b: (a, [np.exp(2 * a)]),
    "A square": lambda a, b: (a * a, [a]),
    "A sum of two": lambda a, b: (a + b, [a, b]),
    "A product of two": lambda a, b: (a * b, [a, b]),
}


def close(runs=200):
    """False alarms that are not doubted, and all, where the noise is so small beside a cause."""
    noises = (0.3, 0.1, 0.03, 0.01, 0.001)
    print("| Shape |", *(f"{noise} |" for noise in noises))
    for name, shape in CLOSE.items():
        rng, cells = np.random.default_rng(11), []
        for noise in noises:
            tests = []
            for a, b, e, f in rng.normal(size=(runs, 4, 1000)):
                both, given = shape(a, b)
                tests.append(sb.independence_test(both + noise * e, both + noise * f, given=given))
            alarms = ["doubtful" in str(test) for test in tests if test.p_value <= 0.05]
            cells.append(f"{alarms.count(False) / runs:.1%} ({len(alarms) / runs:.0%}) |")
        print(f"| {name} |", *cells, flush=True)


def small():
    report([50, 200], [1, 2, 5], 400)


def large():
    report([100_000], [1, 2, 5], 40)


def million():
    report([1_000_000], [1, 5], 3)


def speed():
    from causallearn.utils.cit import CIT

    x, y, causes = common_cause(np.random.default_rng(0), "line", 100_000, 5)
    table = np.column_stack([x, y, *causes])
    race(
        "A test given 5 numbers, 100,000 rows",
        lambda: sb.independence_test(x, y, given=causes),
        "causal-learn's RCoT",
        lambda: CIT(table, "rcit", rcit=False)(0, 1, range(2, 7)),
    )


if __name__ == "__main__":
    for which in sys.argv[1:] or ["errors", "speed"]:
        {job.__name__: job for job in (errors, groups, close, small, large, million, speed)}[
            which
        ]()
