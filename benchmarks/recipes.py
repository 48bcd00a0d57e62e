"""Seeded synthetic data that several benchmarks share."""

import numpy as np


def zipf(rng, k, size):
    """Draw i of ``k`` values in proportion to 1/i, numbered from 0."""
    cumulative = np.cumsum(1 / np.arange(1, k + 1))
    return np.searchsorted(cumulative, rng.random(size) * cumulative[-1]).astype(np.int32)


def plain_information(table):
    """Uncorrected mutual information of a dense table, in bits: what peers' loops compute."""
    joint = table / table.sum()
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    seen = joint > 0
    return float(joint[seen] @ np.log2(joint[seen] / independent[seen]))
