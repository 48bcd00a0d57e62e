"""How often a 5% test rejects when rows come in groups, or follow time.

Each line gives the share with no link, which should be at most 5%, and then with one. Arguments
set the number of tables drawn, the seed, and a word that the designs' names must hold.
"""

import sys
from functools import partial

import numpy as np
from scipy.signal import lfilter

import surebits as sb

ROWS = 1000
EQUAL = [20] * 50


def panel(rng, link, share=0.3, sizes=EQUAL):
    """Groups that hold ``share`` of the variance. A link acts within them."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    e, f = rng.normal(size=(2, len(group)))
    own = (1 - share) ** 0.5 * np.array([e, f + link * e])
    return *(share**0.5 * rng.normal(size=(2, len(sizes)))[:, group] + own), {"grouped_by": group}


def series(rng, link, memory=1.0, rows=ROWS, pattern=None, tied=1):
    """Series that keep ``memory`` of each last value, where 1 is a random walk."""
    x, y = lfilter([1], [1, -memory], rng.normal(size=(2, rows)))
    time = np.arange(rows)
    a, b = (pattern(rng, time) if pattern else 0 for _ in "xy")
    return x + a, y + link * x + b, {"ordered_by": time // tied}


def trend(rng, time):
    return 8 * time / len(time)


def season(rng, time, period):
    return 2 * np.sin(2 * np.pi * (time / period + rng.random()))


def steps(rng, link, states=4, length=50):
    """Categories that change about once in ``length`` rows. A link copies that share of steps."""
    x, y = (rng.integers(states, size=ROWS)[(rng.random(ROWS) < 1 / length).cumsum()] for _ in "xy")
    y = np.where((rng.random(ROWS) < link)[(np.diff(x, prepend=0) != 0).cumsum()], x, y)
    return x.astype(str), y.astype(str), {"ordered_by": np.arange(ROWS)}


def weekdays(rng, link):
    """A calendar against a drifting series."""
    time = np.arange(ROWS)
    y = lfilter([1], [1, -0.9], rng.normal(size=ROWS)) + link * (time % 7 >= 5)
    return np.datetime64("2020-01-06") + time, y, {"ordered_by": time}


def histories(rng, link, customers=40, length=25, shared=0.0):
    """A random walk for each customer, and perhaps one that all of them share."""
    x, y = rng.normal(size=(2, customers, length)).cumsum(axis=2)
    a, b = shared * rng.normal(size=(2, 1, length)).cumsum(axis=2)
    group, time = np.indices(x.shape).reshape(2, -1)
    return (x + a).ravel(), (y + link * x + b).ravel(), {"grouped_by": group, "ordered_by": time}


def independent(rng, link, by=None):
    """Rows that are not related at all, to show what passing a design costs."""
    x, y = rng.normal(size=(2, ROWS))
    design = {"grouped_by": np.arange(ROWS) // 20, "ordered_by": np.arange(ROWS)}
    return x, y + link * x, {by: design[by]} if by else {}


def shown(draw, x=None, y=None):
    """The same design, with its columns changed."""

    def changed(rng, link):
        a, b, design = draw(rng, link)
        return x(rng, a) if x else a, y(rng, b) if y else b, design

    return changed


def above(rng, values, level=0.6):
    return values > np.quantile(values, level)


def words(rng, values, count=100):
    return (values.argsort().argsort() * count // len(values)).astype(str)


def gappy(rng, values):
    return np.where(rng.random(len(values)) < 0.2, np.nan, values)


# Each design, and the strength of its link.
DESIGNS = {
    "Panel": (panel, 0.15),
    "Panel, two classes": (shown(panel, y=above), 0.15),
    "Panel, rare classes": (shown(panel, *[partial(above, level=0.97)] * 2), 1),
    "Panel, constant in groups": (partial(panel, share=1), None),
    "Panel, constant, two classes": (shown(partial(panel, share=1), y=above), None),
    "Panel, 100 words": (shown(partial(panel, share=0.7), words, above), 1),
    "Panel, pairs, 300 words": (
        shown(partial(panel, share=0.9, sizes=[2] * 500), partial(words, count=300), above),
        None,
    ),
    "Panel, four groups": (partial(panel, sizes=[250] * 4), 0.3),
    "Panel, unequal": (partial(panel, sizes=np.geomspace(1, 100, 50).astype(int)), 0.15),
    "Panel, very unequal": (partial(panel, sizes=1 + 500 // np.arange(1, 200) ** 2), 0.15),
    "Panel, one large group, constant": (partial(panel, share=1, sizes=[400] + [1] * 600), None),
    "Series, memory 0.5": (partial(series, memory=0.5), 0.12),
    "Series, memory 0.9": (partial(series, memory=0.9), 0.12),
    "Series, random walks": (series, 0.12),
    "Series, 60 rows": (partial(series, rows=60), 0.7),
    "Series, two classes": (shown(partial(series, memory=0.95), y=above), 0.3),
    "Series, 100 words": (shown(series, words, above), None),
    "Series, gaps": (shown(series, gappy, gappy), 0.3),
    "Series, tied times": (partial(series, tied=10), 0.3),
    "Series, trends": (partial(series, memory=0, pattern=trend), 0.15),
    "Series, period 12": (partial(series, memory=0, pattern=partial(season, period=12)), 0.15),
    "Series, period 365": (partial(series, memory=0.5, pattern=partial(season, period=365)), 0.15),
    "Series, categories in steps": (steps, 0.7),
    "Series, weekdays": (weekdays, 1),
    "Histories": (histories, 0.15),
    "Histories, short": (partial(histories, customers=300, length=3), 0.15),
    "Histories, three long": (partial(histories, customers=3, length=300), 0.15),
    "Histories, shared drift": (partial(histories, shared=1), 0.3),
    "Independent": (independent, 0.1),
    "Independent, grouped": (partial(independent, by="grouped_by"), 0.1),
    "Independent, ordered": (partial(independent, by="ordered_by"), 0.1),
}


def rejected(draw, link, runs, seed):
    rng, count = np.random.default_rng(seed), 0
    for _ in range(runs):
        x, y, design = draw(rng, link)
        count += sb.rank_columns({"x": x, "y": y}, "y", **design)["x"].p_value <= 0.05
    return count / runs


def main(runs=1000, seed=0, word=""):
    print("| Design | False alarms | Power |\n|---|--:|--:|")
    for name, (draw, link) in DESIGNS.items():
        if word in name:
            power = f"{rejected(draw, link, int(runs) // 2, int(seed)):.0%}" if link else ""
            print(
                f"| {name} | {rejected(draw, 0, int(runs), int(seed)):.1%} | {power} |", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
