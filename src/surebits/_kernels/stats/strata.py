"""Terms within strata that are runs of rows, and the splines that are fitted to them."""

import numpy as np

from surebits._kernels.compiler import inplace_kernel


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


@inplace_kernel
def scatter_runs(
    terms: np.ndarray, masses: np.ndarray, bounds: np.ndarray, scatter: np.ndarray
) -> None:
    """Fill ``scatter[run, pair]`` with Σ mass · one term · another, paired as by `tril_indices`.

    Three pairs are added up at a time, so that no sum waits for itself.
    """
    for run in range(len(scatter)):
        start, stop, pair = np.uint64(bounds[run]), np.uint64(bounds[run + 1]), 0
        for j in range(len(terms)):
            for k in range(0, j + 1, 3):
                second, third = min(k + 1, j), min(k + 2, j)
                a = b = c = 0.0
                for row in range(start, stop):
                    part = masses[row] * terms[j, row]
                    a += part * terms[k, row]
                    b += part * terms[second, row]
                    c += part * terms[third, row]
                scatter[run, pair + k], scatter[run, pair + second] = a, b
                scatter[run, pair + third] = c
            pair += j + 1


@inplace_kernel
def add_cell_powers(
    states: np.ndarray, values: np.ndarray, bounds: np.ndarray, sums: np.ndarray
) -> None:
    """With s the sum of a state's values in a run, add s, s² and s⁴ to ``sums[state, 1:]``.

    ``sums[state, 0]`` holds s meanwhile, and is 0 before and after.
    """
    for run in range(len(bounds) - 1):
        for row in range(bounds[run], bounds[run + 1]):
            sums[states[row], 0] += values[row]
        for row in range(bounds[run], bounds[run + 1]):
            state = states[row]
            total, sums[state, 0] = sums[state, 0], 0.0
            sums[state, 1] += total
            sums[state, 2] += total**2
            sums[state, 3] += total**4


@inplace_kernel
def fill_splines(values: np.ndarray, low: float, high: float, splines: np.ndarray) -> None:
    """Into zeros, write three or more cubic B-splines with even knots.

    They add up to a constant, so the middle one is left out. One at an end may hold a single row,
    and rounding would lose it in the difference.
    """
    pieces, middle = len(splines) - 2, len(splines) // 2
    scale = pieces / (high - low) if high > low else 0.0
    for row in range(len(values)):
        place = (values[row] - low) * scale
        piece = min(int(place), pieces - 1)
        f = place - piece
        own = (1 - f) ** 3, 4 + f * f * (3 * f - 6), 1 + 3 * f * (1 + f - f * f), f**3
        for spline in range(piece, piece + 4):
            if spline != middle:
                splines[spline - (spline > middle), row] = own[spline - piece]
