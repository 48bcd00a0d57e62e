"""Draw from the rows of a probability table."""

import numpy as np

from surebits._kernels.compiler import kernel


@kernel
def draw_states(cumulative: np.ndarray, rows: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """For each of ``rows``, the first state whose cumulative probability passes a uniform draw."""
    states = np.empty(len(rows), np.int32)
    for i, row in enumerate(rows):
        # Scaling by the row's total keeps rounding from reaching a last state of probability 0.
        target = uniform[i] * cumulative[row, -1]
        state, width = 0, cumulative.shape[1]
        while width > 1:  # a bisection with no branch on the data
            half = width // 2
            state += half * (cumulative[row, state + half - 1] <= target)
            width -= half
        states[i] = state
    return states
