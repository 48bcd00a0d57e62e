"""Notice a link that may come only from curves that each cell has of its own.

The fit cannot follow so many, and in a small cell even one leaf is wide. Both columns then change
together along the numbers, the more so the further apart two rows are. A real link is the same at
any distance. This is the score test for random slopes, with waves in the place of lines.
"""

import numpy as np

from surebits._kernels.stats.strata import centre_runs
from surebits.stats.leaves import NEGLIGIBLE, Leaves, Residuals

# In standard errors, set on the `groups` of benchmarks/conditions.py. A drift counts from FIRST in
# leaves that were not yet narrowed, if it is SHARE of a link that is at least LEAST_LINK.
FIRST, SHARE, LEAST_LINK = 1.3, 1 / 3, 1.0
MOST_TERMS = 4


def drifts(leaves: Leaves, x: Residuals, y: Residuals) -> bool:
    """Whether the products of some leading terms lie mostly in rows that are far apart."""
    if not leaves.may_drift:
        return False
    phases, masses = leaves.offsets / np.float32(leaves.width), leaves.masses.astype(np.float32)
    waves = np.vstack([np.cos(phases), np.sin(phases)])
    centre_runs(waves, leaves.masses, leaves.bounds)
    reach = leaves.sums((waves**2).sum(axis=0) * leaves.masses * leaves.weights)
    xs, ys = (
        [
            (term, leaves.sums(waves * (term * masses)))
            for term in side.terms[:MOST_TERMS][: side.count(2)]
        ]
        for side in (x, y)
    )
    for a, a_along in xs:
        for b, b_along in ys:
            whole = leaves.sums(a * b * leaves.masses)
            covariance = whole.sum() / leaves.free
            # The second part adds up to 0, and allows for the covariance being an estimate.
            far = (a_along * b_along).sum(axis=0) - covariance * reach
            far -= (whole - covariance * leaves.frees) * (reach.sum() / leaves.free)
            drift, link = (s.sum() / np.sqrt(s @ s + NEGLIGIBLE) for s in (far, whole))
            least = max(FIRST * (leaves.step == np.inf), SHARE * abs(link))
            if abs(link) > LEAST_LINK and drift * np.sign(link) > least:
                return True
    return False
