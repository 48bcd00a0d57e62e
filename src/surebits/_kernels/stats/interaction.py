"""What two columns tell of a target beyond their separate effects, from a table [a, b, class].

All amounts are in nats for the whole sample. The interaction is the least of three:

- the synergy I(a, b; t) − I(a; t) − I(b; t), which copies of one cause do not have;
- the deviance of the model in which the two effects add up in log odds (Bartlett 1935);
- the misfit of the model in which they add up in the target's mean, or in the rates of its classes.

Which scale effects add up on matters only as far as both columns have one. So the third takes no
more off the second than the weaker column adds.

Both models may be fitted on finer *parts* of the states. Otherwise a column that goes with the
other could tell where a row lies within a wide bin, and a curve in one column would pass for both.

Effects that add up may also hide each other, as when the target is the difference of two columns
that go together. So the synergy counts as well as far as the pair tells `HIDDEN` times what its
columns tell alone.
"""

import math

import numpy as np

from surebits._kernels.compiler import kernel, routine, step
from surebits._kernels.stats.tails import gamma_tail

# Bins and other links bend effects that add up. Down to that is put this share of what the weaker
# column adds, and of what the stronger tells times the nats that the two have in common. The rule
# is ours, and was set to silence sums and curves like those in benchmarks/pairs.py.
BEND = 0.05
HIDDEN = 4  # the exact sum of two independent columns, on any of the grids, stays below this
HIDDEN_SHARE = 0.1  # of the level, which the test for that gets
ROUNDS = 100  # of either fit, at most
CONVERGED = 1e-4
SUMMED_BELOW = 8  # the expected count under which a cell's bias is summed term by term


@kernel
def interaction(
    x: np.ndarray,
    y: np.ndarray,
    totals: np.ndarray,
    a_sides: np.ndarray,
    b_sides: np.ndarray,
    t_groups: np.ndarray,
    values: np.ndarray,
) -> tuple[float, float, float, float, float, float]:
    """Judge cells, whose ``x`` is a·(states of b) + b. Sides are ``[group or part, state]``.

    ``values`` are those of the target's states, or none if it has classes. The figures are per row
    and less chance: the interaction, the information of both, of a and of b; then the standard
    deviation under chance, and the p-value.
    """
    shape = _count(a_sides[0]), _count(b_sides[0]), _count(t_groups)
    table, squares = np.zeros(shape), np.zeros(shape)
    fine = np.zeros((_count(a_sides[1]), _count(b_sides[1]), shape[2]))
    homes = np.zeros(fine.shape[:2], np.int64)  # the cell of the groups that holds two parts
    terms = 1 if len(values) else shape[2]
    sums, sum_squares = np.zeros((terms, fine.shape[0], fine.shape[1])), np.zeros(terms)
    for cell in range(len(x)):
        i, j = divmod(x[cell], b_sides.shape[1])
        a, b, a_part, b_part = a_sides[0, i], b_sides[0, j], a_sides[1, i], b_sides[1, j]
        t, mass = t_groups[y[cell]], totals[len(totals) // 2, cell]
        table[a, b, t] += mass
        squares[a, b, t] += totals[len(totals) - 1, cell]
        fine[a_part, b_part, t] += mass
        homes[a_part, b_part] = a * shape[1] + b
        term, value = (0, values[y[cell]]) if len(values) else (t, 1.0)
        sums[term, a_part, b_part] += mass * value
        sum_squares[term] += mass * value**2
    ab, at, bt, ts = _margins(table)
    fine_ab, fine_at, fine_bt, _ = _margins(fine)
    unit = _design_effect(table, squares, ab, at, bt, ts) if len(totals) > 1 else 1.0
    n = _sum(ts[0]) / unit

    fitted = _gathered(_additive_odds(fine_ab, fine_at, fine_bt), homes, ab.size)
    cells = table.reshape(-1, shape[2])
    base, base_bias = _entropy(ts, ts) / unit, _bias(ts, unit)
    joint = _entropy(cells, cells) / unit
    first, second = base - _entropy(at, at) / unit, base - _entropy(bt, bt) / unit
    joint_chance = _bias(fitted, unit) - base_bias
    first_chance, second_chance = _bias(at, unit) - base_bias, _bias(bt, unit) - base_bias
    chance = max(joint_chance - first_chance - second_chance, 0.0)
    free = max(_occupied(cells) - _occupied(at) - _occupied(bt) + 1, 0)

    deviance = _entropy(cells, fitted) / unit - joint
    additive = base - joint - deviance - first_chance - second_chance
    weaker = max(additive - max(first - first_chance, second - second_chance), 0.0)
    in_means = 0.0
    for term in range(terms):
        share = 1.0 if len(values) else 1 - ts[0, term] / (n * unit)
        misfit = _misfit(sums[term], sum_squares[term], fine_ab, homes, ab.ravel())
        in_means += share * (n * misfit - free / 2)
    in_odds, synergy = deviance - chance, base - joint - first - second - chance
    found = min(synergy, in_odds, max(in_means, in_odds - weaker))

    first, second = first - first_chance, second - second_chance
    together = base - joint - joint_chance
    apart = 0.0
    for side in (fine_at, fine_bt):
        apart += max(base - _entropy(side, side) / unit - _bias(side, unit) + base_bias, 0.0)
    hidden = min(synergy, together - HIDDEN * apart)

    bs = _margins(ab.reshape(shape[0], 1, shape[1]))[3]
    shared = (_entropy(bs, bs) - _entropy(ab, ab)) / (n * unit)
    bent = n * math.expm1(weaker / n) + shared * max(first, second, 0.0)
    half_dof = free * (shape[2] - 1) / 2
    joint_half_dof = (_occupied(cells) - 1) * (shape[2] - 1) / 2
    p_value = min(
        _tail(found, chance, half_dof, BEND * bent) / (1 - HIDDEN_SHARE),
        _tail(hidden, joint_chance, joint_half_dof, 0.0) / HIDDEN_SHARE,
    )
    spread = math.sqrt(max(half_dof, chance))
    return max(found, hidden) / n, together / n, first / n, second / n, spread / n, p_value


@step
def _tail(nats: float, chance: float, half_dof: float, bend: float) -> float:
    """Of half a noncentral χ² less chance, by the gamma law with its three cumulants.

    It is stretched where sparse cells make chance larger than the textbook says, and never shrunk.
    """
    if not half_dof:
        return 1.0
    nats = (nats + chance) / max(chance / half_dof, 1.0)
    mean, variance, skew = half_dof + bend, half_dof + 2 * bend, 2 * half_dof + 6 * bend
    scale = skew / (2 * variance)
    shape = variance / scale**2
    return gamma_tail(shape, shape + (nats - mean) / scale)


@routine
def _margins(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """[a, b], [a, class], [b, class] and [1, class]."""
    rows, columns, classes = table.shape
    ab, ts = np.zeros((rows, columns)), np.zeros((1, classes))
    at, bt = np.zeros((rows, classes)), np.zeros((columns, classes))
    for a, b, t in np.ndindex(table.shape):
        ab[a, b] += table[a, b, t]
        at[a, t] += table[a, b, t]
        bt[b, t] += table[a, b, t]
        ts[0, t] += table[a, b, t]
    return ab, at, bt, ts


@step
def _design_effect(
    table: np.ndarray,
    squares: np.ndarray,
    ab: np.ndarray,
    at: np.ndarray,
    bt: np.ndarray,
    ts: np.ndarray,
) -> float:
    """The weight that counts as one row: Satterthwaite's Σhd²/Σhd (Rao and Scott 1984).

    A cell's d is Σw²/Σw, and its h is the part that it has in the interaction's variance.
    """
    total, above, below = _sum(ts[0]), 0.0, 0.0
    for a in range(len(at)):
        for b in range(len(bt)):
            h = (1 - _sum(at[a]) / total) * (1 - _sum(bt[b]) / total)
            for t in range(ts.shape[1]):
                if table[a, b, t] > 0:
                    d, part = squares[a, b, t] / table[a, b, t], h * (1 - ts[0, t] / total)
                    above, below = above + part * d * d, below + part * d
    return above / below if below > 0 else 1.0


@routine
def _additive_odds(ab: np.ndarray, at: np.ndarray, bt: np.ndarray) -> np.ndarray:
    """The table with these margins and no three-way term, by iterative proportional fitting."""
    rows, columns, classes = len(at), len(bt), at.shape[1]
    fitted = np.zeros((rows, columns, classes))
    for a, b, t in np.ndindex(fitted.shape):
        fitted[a, b, t] = ab[a, b]
    for _ in range(ROUNDS):
        moved = 0.0
        for t in range(classes):
            for a in range(rows):
                moved += _scale(fitted[a, :, t], at[a, t])
            for b in range(columns):
                moved += _scale(fitted[:, b, t], bt[b, t])
        for a in range(rows):
            for b in range(columns):
                _scale(fitted[a, b], ab[a, b])
        if moved < CONVERGED:
            break
    return fitted


@routine
def _gathered(fine: np.ndarray, homes: np.ndarray, cells: int) -> np.ndarray:
    """[cell, class], from [part, part, class]."""
    found = np.zeros((cells, fine.shape[2]))
    for a, b, t in np.ndindex(fine.shape):
        found[homes[a, b], t] += fine[a, b, t]
    return found


@step
def _scale(line: np.ndarray, wanted: float) -> float:
    """Make some cells add up as wanted, and give the χ² by which they were off."""
    total = _sum(line)
    if total <= 0:
        return 0.0
    factor = wanted / total
    for at in range(len(line)):
        line[at] *= factor
    return (wanted - total) * (factor - 1)


@routine
def _misfit(
    sums: np.ndarray, sum_squares: float, ab: np.ndarray, homes: np.ndarray, sizes: np.ndarray
) -> float:
    """½ ln of a backfitted model's squared error, over what is left once cells get a mean too."""
    left, within = np.zeros(ab.shape), sum_squares
    for a, b in np.ndindex(ab.shape):
        if ab[a, b] > 0:
            left[a, b] = sums[a, b] / ab[a, b]
            within -= sums[a, b] * left[a, b]
    within, total = max(within, 1e-12 * sum_squares, 1e-300), _sum(ab.ravel())
    for _ in range(ROUNDS):
        moved = 0.0
        for a in range(ab.shape[0]):
            moved += _centre(left[a], ab[a])
        for b in range(ab.shape[1]):
            moved += _centre(left[:, b], ab[:, b])
        if moved * total < CONVERGED * within:
            break
    between, missed = 0.0, np.zeros(len(sizes))
    for a, b in np.ndindex(ab.shape):
        missed[homes[a, b]] += ab[a, b] * left[a, b]
        within += ab[a, b] * left[a, b] ** 2
    for cell in range(len(sizes)):
        between += missed[cell] ** 2 / sizes[cell] if sizes[cell] > 0 else 0.0
    return math.log(within / max(within - between, 1e-12 * within)) / 2


@step
def _centre(line: np.ndarray, masses: np.ndarray) -> float:
    """Take off the mean, and give the squared error that this removes."""
    total, mean = _sum(masses), 0.0
    for at in range(len(line)):
        mean += masses[at] * line[at] / total if total > 0 else 0.0
    for at in range(len(line)):
        line[at] -= mean
    return total * mean**2


@step
def _entropy(counts: np.ndarray, model: np.ndarray) -> float:
    """The cost of the classes in [state, class], when coded by a model of the same shape."""
    nats = 0.0
    for state in range(len(counts)):
        total = _sum(model[state])
        for t in range(counts.shape[1]):
            if counts[state, t] > 0:
                nats += counts[state, t] * math.log(total / model[state, t])
    return nats


@step
def _bias(expected: np.ndarray, unit: float) -> float:
    """Σ E[k ln(k/m)] over binomial counts k with the means m of [state, class].

    Full cells take the series of Harris (1975).
    """
    nats = 0.0
    for state in range(len(expected)):
        total = _sum(expected[state])
        for t in range(expected.shape[1]):
            mean, p = expected[state, t] / unit, expected[state, t] / total
            if not 0 < p < 1 - 1e-9:
                continue
            if mean >= SUMMED_BELOW:
                nats += (1 - p) / 2 + (1 - p * p) / (12 * mean)
                continue
            n = max(np.rint(total / unit), 1.0)
            mass = math.exp(n * math.log1p(-p))
            for k in range(1, int(min(n, 3 * mean + 8)) + 1):
                mass *= (n - k + 1) / k * p / (1 - p)
                nats += mass * k * math.log(k / (n * p))
    return nats


@step
def _occupied(counts: np.ndarray) -> int:
    found = 0
    for state in range(len(counts)):
        found += _sum(counts[state]) > 0
    return found


@step
def _count(groups: np.ndarray) -> int:
    most = 0
    for group in groups:
        most = max(most, group)
    return most + 1


@step
def _sum(line: np.ndarray) -> float:
    total = 0.0
    for amount in line:
        total += amount
    return total
