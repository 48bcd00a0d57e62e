"""Tables of standard normal numbers, beside peers that see only a line or a difference of means.

python -m benchmarks.floats [tall] [wide] [matrix]
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif, f_regression

import surebits as sb
from benchmarks.timing import race


def race_ranking(rows, columns, classes=True):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(rows, columns))
    target = table[:, :5].sum(axis=1) + rng.normal(size=rows)
    target, peer = (target > 0, f_classif) if classes else (target, f_regression)
    race(
        f"Rank {rows:,} rows × {columns:,} numbers, {'two classes' if classes else 'a number'}",
        lambda: sb.rank_columns(table, target),
        f"`{peer.__name__}`",
        lambda: peer(table, target),
    )


def tall():
    race_ranking(10**6, 100)
    race_ranking(10**6, 100, classes=False)


def wide():
    race_ranking(10**4, 2000)
    race_ranking(200, 20_000)


def matrix():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10**5, 200)))
    race(
        "All pairs of 200 numbers × 100,000 rows",
        lambda: sb.dependence_matrix(frame),
        "pandas' Spearman",
        lambda: frame.corr("spearman"),
    )


if __name__ == "__main__":
    for which in sys.argv[1:] or ["tall", "wide", "matrix"]:
        {job.__name__: job for job in (tall, wide, matrix)}[which]()
