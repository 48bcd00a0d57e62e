"""Adjusted mutual information beside scikit-learn's. An argument picks one number of labels."""

import sys
from functools import partial

import numpy as np
from sklearn import metrics

from benchmarks.recipes import zipf
from benchmarks.timing import race
from surebits import clustering

SIZES = [(1_000, 10), (10**6, 10), (10**6, 100), (10**6, 1_000)]


def labelings(rows, labels, seed=0):
    """Zipf labels, and a copy in which half of the rows are drawn afresh."""
    rng = np.random.default_rng(seed)
    first = zipf(rng, labels, rows)
    return first, np.where(rng.random(rows) < 0.5, first, zipf(rng, labels, rows))


if __name__ == "__main__":
    for rows, labels in SIZES:
        if sys.argv[1:] in ([], [str(labels)]):
            pair = labelings(rows, labels)
            race(
                f"AMI, {rows:,} rows, {labels:,} labels",
                partial(clustering.adjusted_mutual_info_score, *pair),
                "scikit-learn",
                partial(metrics.adjusted_mutual_info_score, *pair),
                repeats=10,
            )
