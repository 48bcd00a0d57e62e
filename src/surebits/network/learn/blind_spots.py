"""Find the strong links that a number's usual terms cannot see: waves, and pairs of categories."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from surebits.counting.codes import Codes
from surebits.counting.families import Folded
from surebits.network.learn.terms import DEGREE, ROWS_A_TERM
from surebits.stats.terms import Variable

# Such a link must hold this many bits a row beyond the terms, and this many times the variance that
# they explain. With less, the simulated and real tables of `benchmarks/measurements.py` lose links.
STRONG, TIMES = 0.1, 5
MAX_STEPS, ROWS_A_STEP = 64, 20  # by which a wave is traced
INDICATORS = 4  # of a category's commonest states
MAX_ROWS = 2048  # show any link that is so strong
TILE = 128  # indicators whose products with all others stay in the cache
MAX_PRODUCTS = 2**34  # of two indicators and a number in a row; a wide table gives fewer rows


class BlindSpots(NamedTuple):
    """By the position of each number that has one."""

    waves: Mapping[int, np.ndarray]  # float64[rank], the mean of the column that follows it
    pairs: Mapping[int, tuple[int, int]]  # two categories that set it together


def blind_spots(folded: Folded, levels: Mapping[int, int]) -> BlindSpots:
    """The codes below `levels` are a number's ranks."""
    if not levels:
        return BlindSpots({}, {})
    rows = slice(None, None, -(-len(folded.rows.weights) // MAX_ROWS))
    masses = folded.rows.weights[rows]
    codes = [own.take(at) for own, at in zip(folded.codes, folded.rows.codes[:, rows], strict=True)]
    columns = [
        Variable.of_codes(Codes(own, int(own.max()) + 1), masses, levels.get(column, 0))
        for column, own in enumerate(codes)
    ]
    terms = [
        _line(column, masses) if column.levels else column.indicators(INDICATORS, ROWS_A_TERM)
        for column in columns
    ]
    numbers = [column for column in levels if columns[column].levels > 1]
    waves = {}
    for number, means in _waves(numbers, columns, terms, masses):
        ranks = np.unique(codes[number])[: len(means)]
        waves[number] = np.interp(np.arange(levels[number]), ranks, means)
    return BlindSpots(waves, dict(_combinations(numbers, columns, terms, masses)))


def _line(number: Variable, masses: np.ndarray) -> np.ndarray:
    """Its rank as one term, which is 0 in gaps."""
    ranks = np.nan_to_num(number.ranks - 0.5)
    return ranks[None] / np.sqrt(ranks**2 @ masses / masses.sum() + 1e-12)


def _waves(
    numbers: Sequence[int],
    columns: Sequence[Variable],
    terms: Sequence[np.ndarray],
    masses: np.ndarray,
) -> Iterator[tuple[int, np.ndarray]]:
    """The numbers along which another column's mean follows no cubic, and that mean by level."""
    from scipy.sparse import csc_array

    followers, total = np.ascontiguousarray(np.vstack(terms).T), masses.sum()
    for number in numbers:
        column = columns[number]
        sizes = column.sizes[: column.levels]
        ranks = (sizes.cumsum() - sizes / 2) / sizes.sum()
        steps = (ranks * min(sizes.sum() // ROWS_A_STEP, MAX_STEPS)).astype(np.int32)
        steps = np.cumsum(np.diff(steps, prepend=steps[0]) > 0, dtype=np.int32)
        if (free := steps[-1] - DEGREE) < 1:
            continue
        by_row = np.append(steps, steps[-1] + 1).take(column.states)  # gaps come last
        sums = csc_array((masses, by_row, np.arange(len(masses) + 1))) @ followers
        held = np.bincount(steps, sizes)[:, None]
        middles = np.bincount(steps, sizes * ranks) / held[:, 0]
        cubic = np.linalg.qr(np.vander(middles, DEGREE + 1) * np.sqrt(held))[0]
        shown = sums[: len(held)] / np.sqrt(held * total)
        seen = ((cubic.T @ shown) ** 2).sum(axis=0)
        more = (shown**2).sum(axis=0) - seen
        if (found := more * _unseen(more, seen, free, total, len(terms) ** 2)).any():
            yield number, (sums[: len(held)] / held)[steps, found.round(9).argmax()]


def _combinations(
    numbers: Sequence[int],
    columns: Sequence[Variable],
    terms: Sequence[np.ndarray],
    masses: np.ndarray,
) -> Iterator[tuple[int, tuple[int, int]]]:
    """For each number, try the two categories whose products follow it best, beyond their sum."""
    owners = np.array([c for c, own in enumerate(terms) if not columns[c].levels for _ in own])
    if len(set(owners)) < 2 or not numbers:
        return
    rows = slice(None, None, 1 + len(masses) * len(numbers) * len(owners) ** 2 // MAX_PRODUCTS)
    flags = np.vstack([terms[column][:, rows] for column in np.unique(owners)])
    lines = np.vstack([terms[column][:, rows] for column in numbers])
    weighted, total = flags * (masses[rows] / masses[rows].mean()), masses.sum()
    gram = weighted @ flags.T + np.eye(len(flags))
    residuals = lines - np.linalg.solve(gram, weighted @ lines.T).T @ flags
    scales = (owners[:, None] < owners) / ((weighted * flags) @ flags.T**2 + 1)
    weighted, flags, residuals, scales = (
        part.astype(np.float32) for part in (weighted, flags, residuals, scales)
    )

    def fits(residual: np.ndarray, start: int, count: int) -> np.ndarray:
        """Of a few flags, each with all from the first of them on."""
        few = slice(start, start + count)
        return ((weighted[few] * residual) @ flags[start:].T) ** 2 * scales[few, start:]

    tried, starts = [], range(0, len(flags), TILE)
    for number, residual in zip(numbers, residuals, strict=True):
        tops = np.concatenate([fits(residual, start, TILE).max(axis=1) for start in starts])
        if (best := tops.max()) > 0:  # of those that only rounding parts, take the first
            first = int((tops >= 0.999 * best).argmax())
            second = first + (fits(residual, first, 1) >= 0.998 * best).argmax()
            tried.append((-best, number, *owners[[first, second]].tolist()))
    found: dict[tuple[int, int], list[np.ndarray]] = {}
    for _, number, a, b in sorted(tried):  # one that just follows a stronger needs no bins
        products = (terms[a][:, None] * terms[b]).reshape(-1, len(masses))
        line, both = terms[number][0], [terms[a], terms[b]]
        weaker = _explained(line, both, masses) - max(_explained(line, [t], masses) for t in both)
        held = both + found.setdefault((a, b), [])
        more = _explained(line, [*held, products], masses) - _explained(line, held, masses)
        if _unseen(more, weaker, len(products), total, len(terms) ** 3):
            found[a, b].append(terms[number])
            yield number, (a, b)


def _explained(line: np.ndarray, terms: Sequence[np.ndarray], masses: np.ndarray) -> np.ndarray:
    """The share of its variance, by least squares."""
    design = np.vstack([np.ones(len(line)), *terms])
    weighted = design * (masses / masses.sum())
    sums = weighted @ line
    return sums @ np.linalg.solve(weighted @ design.T + 1e-9 * np.eye(len(sums)), sums)


def _unseen(more: np.ndarray, seen: np.ndarray, free: int, total: float, tries: int) -> np.ndarray:
    """Whether a further share of variance is strong, and pays for its parameters and its tries."""
    bits = -np.log2(np.maximum(1 - more, 1e-9)) / 2
    cost = (free * np.log2(max(total, 2)) / 2 + np.log2(tries)) / total
    return (more > TIMES * seen) & (bits > max(STRONG, cost))
