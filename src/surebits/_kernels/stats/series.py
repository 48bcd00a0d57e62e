"""Series that lie end to end in one array."""

import numpy as np

from surebits._kernels.compiler import inplace_kernel


@inplace_kernel
def predict_from_past(
    values: np.ndarray, starts: np.ndarray, coefficients: np.ndarray, out: np.ndarray
) -> None:
    """``out[t] = Σ coefficients[k] · values[t − 1 − k]``, where a series that starts at
    ``starts[t]`` is taken to have always had its first value.
    """
    for t in range(len(values)):
        total = 0.0
        for lag in range(len(coefficients)):
            total += coefficients[lag] * values[max(t - 1 - lag, starts[t])]
        out[t] = total
