"""The information that chance gives a table of sampling weights. See docs/mathematics.md.

The states of one column are here called *classes*. Weights are first divided by their class's
typical weight Σw²/Σw, so that weights which follow the class cost a state of the other column none
of its effective rows (Σw)²/Σw². What they do cost is then charged class by class.
"""

import math
from typing import NamedTuple

import numpy as np

from surebits._kernels.borrowing import stack, zeros
from surebits._kernels.compiler import inline_step, kernel, routine, step
from surebits._kernels.counting.cells import add_by_state
from surebits._kernels.special.hypergeometric import SERIES_FROM, row_moments, series_mean
from surebits._kernels.stats.chance import fold_sizes, sort_sizes

# Sums of weights that differ by less than this share differ only by rounding.
ROUNDING = 1e-9
# In a nearly empty cell uneven weights cost fewer rows than Kish's formula says: about this share
# of a small loss comes back. Fitted to simulated log-normal, two-valued and class weights.
REGAINED = 0.6
SMOOTH_SIZE = 256  # from so many effective rows, a fraction needs no whole sizes around it
MANY_CLASSES = 64  # of more, those within an eighth of an octave are worked out together


class Weighted(NamedTuple):
    """Sums over the rows of each cell."""

    rows: np.ndarray
    mass: np.ndarray  # Σw
    squares: np.ndarray  # Σw²


class _Grid(NamedTuple):
    """A stratum's states, folded onto whole numbers of effective rows."""

    rows: float  # effective rows in all
    sizes: np.ndarray  # rising
    amounts: np.ndarray  # the weight at each size
    lost: np.ndarray  # that weight times the share of its rows that uneven weights lose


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


@step
def kish_rows(cells: Weighted, rows: np.ndarray) -> tuple[float, float]:
    """Write each cell's weight in units of Σw²/Σw. Give that unit, and any cell's largest."""
    mass = squares = heaviest = 0.0
    for cell in range(len(cells.mass)):
        mass, squares = mass + cells.mass[cell], squares + cells.squares[cell]
        heaviest = max(heaviest, cells.squares[cell] / cells.mass[cell])
    for cell in range(len(rows)):
        rows[cell] = cells.mass[cell] * (mass / squares)
    return squares / mass, heaviest


@routine
def weighted_chance(
    states: np.ndarray,
    classes: np.ndarray,
    cells: Weighted,
    state_bounds: np.ndarray,
    class_bounds: np.ndarray,
) -> float:
    """The expected nats times the weight, over strata that start at the given bounds."""
    height, width = state_bounds[-1], class_bounds[-1]
    by_class, by_state = zeros(stack(np.float64), 2 * width), zeros(stack(np.float64), 4 * height)
    class_mass, typical = by_class[:width], by_class[width:]
    add_by_state(classes, cells.mass, class_mass)
    add_by_state(classes, cells.squares, typical)
    for j in range(len(typical)):  # squares too small to hold are taken as a single row's
        typical[j] = typical[j] / class_mass[j] if typical[j] > 0 else class_mass[j]
    mass, rows = by_state[:height], by_state[height : 2 * height]
    worth, squares = by_state[2 * height : 3 * height], by_state[3 * height :]
    add_by_state(states, cells.mass, mass)
    add_by_state(states, cells.rows, rows)
    for cell in range(len(states)):
        weight = typical[classes[cell]]
        worth[states[cell]] += cells.mass[cell] / weight
        squares[states[cell]] += cells.squares[cell] / weight / weight
    for i in range(len(mass)):
        worth[i] = max(1.0, worth[i] ** 2 / squares[i]) if squares[i] > 0 else min(1.0, rows[i])
    total, room = 0.0, zeros(stack(np.float64), 14 * height)
    for z in range(len(state_bounds) - 1):
        own = slice(state_bounds[z], state_bounds[z + 1])
        grid = _fold_states(mass[own], rows[own], worth[own], room)
        own = slice(class_bounds[z], class_bounds[z + 1])
        total += _over_classes(grid, class_mass[own], typical[own])
    return total


@routine
def _fold_states(mass: np.ndarray, rows: np.ndarray, worth: np.ndarray, room: np.ndarray) -> _Grid:
    """Share each state's weight between the whole sizes around its effective rows."""
    all_mass = all_worth = 0.0
    for i in range(len(mass)):
        all_mass, all_worth = all_mass + mass[i], all_worth + worth[i]
    most = 2 * len(mass)
    sizes, amounts, lost = room[:most], room[most : 2 * most], room[2 * most : 3 * most]
    for i in range(len(mass)):
        sizes[2 * i] = sizes[2 * i + 1] = 0.0
        if 0 < mass[i] < all_mass and 1 <= worth[i] < all_worth:
            # A state is compared with all the rest: by their share of the weight, not of the rows.
            rest = (1 - mass[i] / all_mass) / (1 - worth[i] / all_worth)
            amount = mass[i] * rest ** (1 - 1 / worth[i])
            below, rise = _between(worth[i])
            for at, part in enumerate((amount * (1 - rise), amount * rise)):
                sizes[2 * i + at], amounts[2 * i + at] = (below + at) * (part > 0), part
                lost[2 * i + at] = part * max(0.0, 1 - worth[i] / rows[i])
    folded = fold_sizes(sizes, amounts, room[3 * most :])
    losses = fold_sizes(sizes, lost, room[5 * most :])
    sort_sizes(folded)
    sort_sizes(losses)
    return _Grid(all_worth, folded.sizes, folded.repeats, losses.repeats)


@routine
def _over_classes(grid: _Grid, class_mass: np.ndarray, typical: np.ndarray) -> float:
    """Add up each class's cells, shrunk by the class's design effect."""
    mass = class_rows = squares = total = 0.0
    for j in range(len(class_mass)):
        if class_mass[j] > 0:
            mass += class_mass[j]
            class_rows += class_mass[j] / typical[j]
            squares += class_mass[j] * typical[j]
    many, lone = len(class_mass) > MANY_CLASSES, 0.0
    for i in range(len(grid.sizes)):
        lone += grid.amounts[i] * (grid.sizes[i] == 1)
    pooled, work = len(class_mass) * many, np.empty((7, 2 * len(grid.sizes)))
    room = zeros(stack(np.float64), 9 * pooled)
    kinds, shares, effects = room[:pooled], room[pooled : 2 * pooled], room[2 * pooled : 3 * pooled]
    for j in range(len(class_mass)):
        share = class_mass[j] / mass
        if not 0 < share < 1:
            continue
        others = max(0.0, squares - class_mass[j] * typical[j]) / (mass - class_mass[j])
        design_effect = ((1 - share) * typical[j] + share * others) * class_rows / mass
        total -= lone * share * math.log(share)  # exactly, so that an identifier scores 0
        if many and share < 1 / MANY_CLASSES:
            kinds[j] = _eighth_octave(share) << 16 | _eighth_octave(design_effect)
            shares[j], effects[j] = share, design_effect
        else:
            total += _one_class(grid, share, design_effect, work)
    if many:
        counts = fold_sizes(kinds, None, room[3 * pooled :]).repeats
        shares = fold_sizes(kinds, shares, room[5 * pooled :]).repeats
        effects = fold_sizes(kinds, effects, room[7 * pooled :]).repeats
        for at, count in enumerate(counts):
            total += count * _one_class(grid, shares[at] / count, effects[at] / count, work)
    return total


@inline_step
def _eighth_octave(amount: float) -> int:
    return np.float64(amount).view(np.int64) >> 49


@step
def _one_class(grid: _Grid, share: float, design_effect: float, work: np.ndarray) -> float:
    """Its cells with the states of more than one row. Those that are nearly empty wait in
    ``work``, to be summed side by side.
    """
    (rows, sizes, amounts, lost), xs, factors, waiting = grid, work[5], work[6], 0
    # A population in which the rarer side has a whole number of members.
    rarer, total = min(share, 1 - share), 0.0
    members = max(1.0, np.ceil(rarer * (1 + (rows - 1) / design_effect) - ROUNDING))
    n = members / rarer
    y = members if share <= 0.5 else n - members
    for i in range(len(sizes)):
        if amounts[i] > 0 and sizes[i] > 1:
            size = 1 + (sizes[i] - 1) / design_effect
            size *= 1 + REGAINED * lost[i] / amounts[i] / (1 + size * rarer)
            below, rise = _between(size)
            for x, part in ((below, 1 - rise), (below + 1, rise)):
                if x >= n or not part:
                    continue
                if x * y >= SERIES_FROM * n:
                    total += amounts[i] * part / x * series_mean(n, x, y)
                    continue
                if not waiting or xs[waiting - 1] != x:
                    xs[waiting], factors[waiting], waiting = x, 0.0, waiting + 1
                factors[waiting - 1] += amounts[i] * part / x
    row_moments(n, y, xs[:waiting], work)
    for at in range(waiting):
        total += factors[at] * work[0, at]
    return total


@inline_step
def _between(size: float) -> tuple[float, float]:
    """The whole number below a size, and how far the size lies towards the next, in logarithms."""
    if size >= SMOOTH_SIZE:
        return size, 0.0
    below = np.floor(size)
    return below, math.log(size / below) / math.log1p(1 / below)
