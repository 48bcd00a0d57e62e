"""p-values, refined by drawing tables where the approximation is rough."""

from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np

from surebits._kernels.stats.tails import TIE_NATS, add_drawn_tables
from surebits._kernels.stats.weighting import Weighted, all_equal
from surebits.counting.cells import Cells
from surebits.counting.strata import Strata, one_stratum
from surebits.stats.information import Information
from surebits.support.messages import check_amount, check_whole
from surebits.support.progress import progress
from surebits.support.threads import thread_map

FALSE_ALARMS = 0.05  # the chance that any of a result's rows is called informative in error
LEAST_REFINED = 1e-5  # so few draws say nothing of smaller p-values
ROUNDS = (256, 768, 3072)  # of draws, until enough of them reach the information observed
ENOUGH_HITS = 100
MAX_ROWS_DRAWN = 1000  # in each table, which holds a refinement to some 10 ms
MAX_URN = 10**6
MAX_ROWS_SHUFFLED = 10**8
MAX_PERMUTATIONS = 10**7
ROWS_PER_BATCH = 10**5  # of a stratum, shuffled in one call

Margins = list[tuple[np.ndarray, np.ndarray]]


def p_value(cells: Cells, information: Information, strata: Strata | None = None) -> float:
    """The chance of at least this much information if x and y were independent in each stratum.

    ``information`` is from `assess`, under any correction.
    """
    approximate = information.p_value
    return (
        refined(approximate, cells, strata)
        if in_doubt(approximate, information.rough)
        else approximate
    )


def in_doubt(approximate: Any, weight: Any) -> Any:
    """Whether to refine a table's p-value, given its weight in the pair's, or 0 if it is not rough.

    One of little weight matters only where it is small.
    """
    return (approximate > LEAST_REFINED) & (approximate <= weight**2)


def refined(approximate: float, cells: Cells, strata: Strata | None = None) -> float:
    """A rough p-value, checked against tables that are drawn with the same margins."""
    margins, observed = _margins(cells, strata)
    return _refined(np.array([approximate]), np.array([observed]), margins, cells).item()


def refined_alike(approximate: np.ndarray, observed: np.ndarray, cells: Cells) -> np.ndarray:
    """`refined` for tables that have the margins of ``cells``, from each one's Σ `k_log_k`."""
    return _refined(approximate, observed, _margins(cells, None)[0], cells)


def _refined(
    approximate: np.ndarray, observed: np.ndarray, margins: Margins, cells: Cells
) -> np.ndarray:
    if sum(xs[:-1].sum() for xs, _ in margins) > MAX_ROWS_DRAWN or cells.rows.sum() > MAX_URN:
        return approximate
    seed, hits, draws = _seed(0), np.zeros(len(observed)), np.zeros(len(observed))
    for count in ROUNDS:
        short = hits < ENOUGH_HITS
        hits, draws = hits + short * _hits(margins, observed, count, seed), draws + short * count
        if hits.min() >= ENOUGH_HITS:
            return (hits + 1) / (draws + 1)
    # Few hits are a coarse measure: keep the approximation as far as they bear it out.
    margin = np.sqrt(hits)
    kept = approximate.clip((hits - margin) / draws, (hits + margin + 1) / draws)
    return np.where(hits < ENOUGH_HITS, kept, (hits + 1) / (draws + 1))


def check_permutations(permutations: Any, counts: np.ndarray, weighted: bool) -> int:
    """Refuse to shuffle what are not whole rows of equal weight."""
    permutations = check_whole("permutations", permutations, 1, MAX_PERMUTATIONS)
    if weighted:
        raise ValueError("Permutations cannot allow for sampling weights; leave permutations out.")
    if (counts % 1).any() or counts.sum() > MAX_ROWS_SHUFFLED:
        raise ValueError(
            f"Permutations need whole counts of at most {MAX_ROWS_SHUFFLED:,} rows in all; "
            "leave permutations out."
        )
    return int(permutations)


def permutation_p_value(cells: Cells, strata: Strata | None, permutations: int, seed: int) -> float:
    """(1 + hits) / (1 + permutations), among shuffles of y within each stratum."""
    weighted = cells.squares is not None and not all_equal(Weighted(*cells.totals))
    permutations, rows = check_permutations(permutations, cells.rows, weighted), cells.rows.sum()
    margins, observed = _margins(cells, strata)
    batch = int(np.clip(ROWS_PER_BATCH * len(margins) // rows, 16, 4096))
    with progress("Permuting", permutations) as advance:

        def run(start: int) -> int:
            draws = min(batch, permutations - start)
            hits = int(_hits(margins, observed, draws, _seed(seed, start)))
            advance(draws)
            return hits

        hits = sum(thread_map(run, range(0, permutations, batch), rows * permutations))
    return (1 + hits) / (1 + permutations)


def _seed(*keys: int) -> np.ndarray:
    return np.frombuffer(blake2b(repr(keys).encode(), digest_size=8).digest(), "<u8").astype("u8")


def _margins(cells: Cells, strata: Strata | None) -> tuple[Margins, float]:
    """The margins of the strata that can vary, in an order that no numbering changes; Σ k ln k."""
    x_sizes, y_sizes = (cells.margin(axis, cells.rows).astype(np.int64).tolist() for axis in (0, 1))
    terms = k_log_k(cells.rows)
    found, observed = [], 0.0
    for start, stop in pairwise((strata or one_stratum(cells)).bounds.tolist()):
        xs = sorted(filter(None, x_sizes[start[0] : stop[0]]))
        ys = sorted(filter(None, y_sizes[start[1] : stop[1]]))
        if len(xs) > 1 and len(ys) > 1:
            found.append((xs, ys) if xs[::-1] > ys[::-1] else (ys, xs))
            observed += terms[start[2] : stop[2]].sum()
    return [(np.array(xs), np.array(ys)) for xs, ys in sorted(found)], observed


def k_log_k(counts: np.ndarray) -> np.ndarray:
    """Its sum over the cells orders tables of the same margins as their information does."""
    return counts * np.log(np.maximum(counts, 1))


def _hits(margins: Margins, observed: Any, draws: int, seed: np.ndarray) -> Any:
    """How many of so many random tables hold at least the information observed."""
    sums = np.zeros(draws)
    for xs, ys in margins:
        add_drawn_tables(xs, ys, sums, seed)
    sums.sort()
    return draws - sums.searchsorted(observed - np.maximum(TIE_NATS, 1e-14 * observed))


def check_level(alpha: Any) -> float:
    """Refuse anything but a chance of error."""
    if not 0 < check_amount("alpha", alpha) < 1:
        raise ValueError(f"alpha must lie between 0 and 1, not {alpha!r}.")
    return float(alpha)


def allowing_for_all(p_values: np.ndarray, fdr: bool, tested: int | None = None) -> np.ndarray:
    """P-values that allow for all those ``tested``, of which these are the smallest.

    Those up to α then hold any false alarm with a chance of α (Bonferroni); or with ``fdr``, a
    share α of them are false on average (Benjamini and Hochberg).

    >>> allowing_for_all(np.array([0.02, 0.01, 0.5]), fdr=True).round(3).tolist()
    [0.03, 0.03, 0.5]
    """
    allowed = p_values * (tested or len(p_values))
    if fdr:
        order = np.argsort(p_values)[::-1]
        allowed[order] = np.minimum.accumulate(allowed[order] / np.arange(len(order), 0, -1))
    return allowed.clip(max=1)
