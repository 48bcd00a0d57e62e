"""The information that chance gives a table of sampling weights. See docs/mathematics.md.

The states of one column are here called *classes*. Weights are first divided by their class's
typical weight Σw²/Σw, so that weights which follow the class cost a state of the other column none
of its effective rows (Σw)²/Σw². What they do cost is then charged class by class.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.chance import fold_sizes
from surebits._kernels.compiler import inline, kernel
from surebits._kernels.counting import sum_by_state
from surebits._kernels.hypergeometric import cell_moments

# Sums of weights that differ by less than this share differ only by rounding.
ROUNDING = 1e-9
# In a nearly empty cell uneven weights cost fewer rows than Kish's formula says: about this share
# of a small loss comes back. Fitted to simulated log-normal, two-valued and class weights.
REGAINED = 0.6


class Weighted(NamedTuple):
    """Sums over the rows of each cell."""

    rows: np.ndarray
    mass: np.ndarray  # Σw
    squares: np.ndarray  # Σw²


@kernel
def all_equal(cells: Weighted) -> bool:
    """Whether every row has the same weight."""
    rows, mass, squares = cells
    for cell in range(len(rows)):
        weight = mass[0] / rows[0]
        if abs(mass[cell] - weight * rows[cell]) > ROUNDING * mass[cell]:
            return False
        if abs(squares[cell] - weight * mass[cell]) > ROUNDING * squares[cell]:
            return False
    return True


@kernel
def kish_rows(cells: Weighted) -> tuple[np.ndarray, float, float]:
    """Each cell's weight in units of Σw²/Σw; that unit; and the largest of any cell's own."""
    mass = squares = heaviest = 0.0
    for cell in range(len(cells.mass)):
        mass, squares = mass + cells.mass[cell], squares + cells.squares[cell]
        heaviest = max(heaviest, cells.squares[cell] / cells.mass[cell])
    rows = np.empty(len(cells.mass))
    for cell in range(len(rows)):
        rows[cell] = cells.mass[cell] * (mass / squares)
    return rows, squares / mass, heaviest


@kernel
def weighted_chance(
    states: np.ndarray,
    classes: np.ndarray,
    cells: Weighted,
    state_bounds: np.ndarray,
    class_bounds: np.ndarray,
) -> float:
    """The expected nats times the weight, over strata that start at the given bounds."""
    class_mass = sum_by_state(classes, cells.mass, class_bounds[-1])
    typical = sum_by_state(classes, cells.squares, class_bounds[-1])
    for j in range(len(typical)):  # squares too small to hold are taken as a single row's
        typical[j] = typical[j] / class_mass[j] if typical[j] > 0 else class_mass[j]
    sums = np.zeros((state_bounds[-1], 4))
    for cell in range(len(states)):
        i, weight = states[cell], typical[classes[cell]]
        sums[i, 0] += cells.mass[cell]
        sums[i, 1] += cells.rows[cell]
        sums[i, 2] += cells.mass[cell] / weight
        sums[i, 3] += cells.squares[cell] / weight / weight
    for i in range(len(sums)):
        sums[i, 2] = max(1.0, sums[i, 2] ** 2 / sums[i, 3]) if sums[i, 3] > 0 else 1.0
    total = 0.0
    for z in range(len(state_bounds) - 1):
        own = slice(class_bounds[z], class_bounds[z + 1])
        rows, sizes, amounts, lost = _fold_states(sums[state_bounds[z] : state_bounds[z + 1]])
        total += _over_classes(rows, sizes, amounts, lost, class_mass[own], typical[own])
    return total


@inline
def _fold_states(states: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """Share each state's (weight, rows, effective rows) between the whole sizes around it.

    Gives the effective rows in all and, for each size, its weight, and that weight times the
    share of rows that uneven weights lose.
    """
    mass = rows = 0.0
    for i in range(len(states)):
        mass, rows = mass + states[i, 0], rows + states[i, 2] * (states[i, 0] > 0)
    parts = np.zeros((3, 2 * len(states)))
    for i in range(len(states)):
        amount, size = states[i, 0], states[i, 2]
        if 0 < amount < mass and size < rows:
            # A state is compared with all the rest: by their share of the weight, not of the rows.
            amount *= ((1 - amount / mass) / (1 - size / rows)) ** (1 - 1 / size)
            lost = max(0.0, 1 - size / states[i, 1])
            below, rise = _between(size)
            for at, part in enumerate((amount * (1 - rise), amount * rise)):
                parts[0, 2 * i + at] = below + at
                parts[1, 2 * i + at], parts[2, 2 * i + at] = part, part * lost
    sizes, amounts = fold_sizes(parts[0], parts[1])
    return rows, sizes, amounts, fold_sizes(parts[0], parts[2])[1]


@inline
def _over_classes(
    rows: float,
    sizes: np.ndarray,
    amounts: np.ndarray,
    lost: np.ndarray,
    class_mass: np.ndarray,
    typical: np.ndarray,
) -> float:
    """Add up each class's cells, shrunk by the class's design effect."""
    mass = class_rows = squares = total = 0.0
    for j in range(len(class_mass)):
        if class_mass[j] > 0:
            mass += class_mass[j]
            class_rows += class_mass[j] / typical[j]
            squares += class_mass[j] * typical[j]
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
        for i in range(len(sizes)):
            if amounts[i] > 0:
                size = 1 + (sizes[i] - 1) / design_effect
                size *= 1 + REGAINED * lost[i] / amounts[i] / (1 + size * rarer)
                below, rise = _between(size)
                for x, part in ((below, 1 - rise), (below + 1, rise)):
                    if x < n:
                        total += amounts[i] * part * cell_moments(n, x, y)[0] / x
    return total


@inline
def _between(size: float) -> tuple[float, float]:
    """The whole number below a size, and how far the size lies towards the next, in logarithms."""
    below = np.floor(size)
    return below, math.log(size / below) / math.log1p(1 / below)
