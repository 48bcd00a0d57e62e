"""What a table of sampling weights is worth in rows. docs/mathematics.md gives the reasoning.

A *class* is a state of the column with the lower entropy, and a *state* one of the other. Weights
are first divided by their class's typical weight Σw²/Σw, so that weights which follow the class
cost a state none of its effective rows (Σw)²/Σw².
"""

import numpy as np

from surebits._kernels.chance import fold_sizes
from surebits._kernels.compiler import inline, kernel
from surebits._kernels.counting import sum_by_state
from surebits._kernels.hypergeometric import cell_moments

# Sums of weights that differ by less than this share differ only by rounding.
ROUNDING = 1e-9


@kernel
def all_equal(rows: np.ndarray, mass: np.ndarray, squares: np.ndarray) -> bool:
    """Whether every row has the same weight."""
    for cell in range(len(rows)):
        weight = mass[0] / rows[0]
        if abs(mass[cell] - weight * rows[cell]) > ROUNDING * mass[cell]:
            return False
        if abs(squares[cell] - weight * mass[cell]) > ROUNDING * squares[cell]:
            return False
    return True


@kernel
def effective_rows(
    states: np.ndarray,
    classes: np.ndarray,
    mass: np.ndarray,
    squared: np.ndarray,
    typical: np.ndarray,
    size: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's effective rows rounded to whole ones, and each state's unrounded.

    Scaling whole rows and columns of a table keeps it independent, or not.
    """
    cells, sums, squares = np.empty(len(states)), np.zeros(size), np.zeros(size)
    for cell in range(len(states)):
        scale = 1 / typical[classes[cell]]
        cells[cell] = mass[cell] * scale
        sums[states[cell]] += cells[cell]
        squares[states[cell]] += squared[cell] * scale * scale
    for cell in range(len(states)):
        state = states[cell]
        worth = cells[cell] * sums[state] / squares[state] if squares[state] > 0 else 1.0
        cells[cell] = np.floor(worth + 0.5 + ROUNDING)
    for state in range(size):
        sums[state] = max(1.0, sums[state] ** 2 / squares[state]) if squares[state] > 0 else 1.0
    return cells, sums


@kernel
def typical_weights(classes: np.ndarray, squares: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """Σw²/Σw of each class, given its Σw. Squares too small to hold count as a single row's."""
    typical = sum_by_state(classes, squares, len(mass))
    for j in range(len(mass)):
        typical[j] = typical[j] / mass[j] if typical[j] > 0 else mass[j]
    return typical


@kernel
def weighted_chance(
    state_mass: np.ndarray, state_rows: np.ndarray, class_mass: np.ndarray, typical: np.ndarray
) -> float:
    """The expected nats of one stratum, times its weight."""
    mass = rows = class_rows = squares = 0.0
    for j in range(len(class_mass)):
        if class_mass[j] > 0:
            mass += class_mass[j]
            class_rows += class_mass[j] / typical[j]
            squares += class_mass[j] * typical[j]
    # Share each state out between the whole numbers of rows around it, where states can be folded.
    sizes, amounts = np.zeros(2 * len(state_mass)), np.zeros(2 * len(state_mass))
    for i in range(len(state_mass)):
        rows += state_rows[i] if state_mass[i] > 0 else 0.0
    for i in range(len(state_mass)):
        size, amount = state_rows[i], state_mass[i]
        if 0 < amount < mass and size < rows:
            # A state is compared with all the rest: by their share of the weight, not of the rows.
            amount *= ((1 - amount / mass) / (1 - size / rows)) ** (1 - 1 / size)
            below = np.floor(size)
            sizes[2 * i], amounts[2 * i] = below, amount * (below + 1 - size)
            sizes[2 * i + 1], amounts[2 * i + 1] = below + 1, amount * (size - below)
    grid = fold_sizes(sizes, amounts)
    total = 0.0
    for j in range(len(class_mass)):
        share = class_mass[j] / mass
        if not 0 < share < 1:
            continue
        others = max(0.0, squares - class_mass[j] * typical[j]) / (mass - class_mass[j])
        design_effect = ((1 - share) * typical[j] + share * others) * class_rows / mass
        rarer = min(share, 1 - share)
        members = max(1.0, np.ceil(rarer * (1 + (rows - 1) / design_effect) - ROUNDING))
        n = members / rarer
        y = members if share <= 0.5 else n - members
        for size, amount in zip(grid.sizes, grid.repeats):
            total += amount * _per_row(n, 1 + (size - 1) / design_effect, y)
    return total


@inline
def _per_row(n: float, x: float, y: float) -> float:
    """A cell's expected nats for each of its state's x rows, on a line between whole x."""
    below, total = np.floor(x), 0.0
    for size, part in ((below, below + 1 - x), (below + 1, x - below)):
        if size < n and part > 0:
            total += part * cell_moments(n, size, y)[0] / size
    return total
