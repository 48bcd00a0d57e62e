"""Terms within strata that are runs of rows, and the splines that are fitted to them."""

import numpy as np

from surebits._kernels.compiler import inplace_kernel, kernel


@inplace_kernel
def centre_runs(terms: np.ndarray, masses: np.ndarray, bounds: np.ndarray) -> None:
    """Take from ``terms[term, row]`` their means in each run of rows between the bounds."""
    for term in terms:
        for run in range(len(bounds) - 1):
            values, weights = term[bounds[run] : bounds[run + 1]], masses[bounds[run] :]
            total = mass = 0.0
            for row in range(len(values)):
                total, mass = total + weights[row] * values[row], mass + weights[row]
            mean = total / mass
            for row in range(len(values)):
                values[row] -= mean


@kernel
def scatter_of_runs(terms: np.ndarray, masses: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """float64[run, term, term]: Σ mass · one term · another."""
    count = len(terms)
    scatter, values = np.zeros((len(bounds) - 1, count, count)), np.empty(count)
    for run in range(len(scatter)):
        for row in range(bounds[run], bounds[run + 1]):
            for j in range(count):
                values[j] = terms[j, row]
            for j in range(count):
                part = masses[row] * values[j]
                for k in range(count):
                    scatter[run, j, k] += part * values[k]
    return scatter


@inplace_kernel
def fill_splines(values: np.ndarray, low: float, high: float, splines: np.ndarray) -> None:
    """Into zeros, write three or more cubic B-splines with even knots; the first is left out."""
    pieces = len(splines) - 2
    scale = pieces / (high - low) if high > low else 0.0
    for row in range(len(values)):
        place = (values[row] - low) * scale
        piece = min(int(place), pieces - 1)
        f = place - piece
        if piece:
            splines[piece - 1, row] = (1 - f) ** 3
        splines[piece, row] = 4 + f * f * (3 * f - 6)
        splines[piece + 1, row] = 1 + 3 * f * (1 + f - f * f)
        splines[piece + 2, row] = f**3
