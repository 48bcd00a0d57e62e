"""The pairs of columns with most synergy about some classes, found a tile at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surebits._kernels.counting.synergy import STRIDE, joint_entropies
from surebits.counting.codes import Codes
from surebits.counting.sums import row_digests
from surebits.counting.weights import RowWeights
from surebits.support.progress import progress
from surebits.support.threads import (
    MIN_THREADED_WORK,
    columns_work,
    share_out,
    thread_count,
    thread_map,
)

TILE_PLANES = 256
TILE_WORK = 2**27  # in words counted, which takes some milliseconds: Ctrl-C is seen between tiles
CELL_WORK = 16  # a cell's logarithm costs about as much as counting so many words
MOST_REPEATS = 4  # with counts, the rows drawn for each that is stored
WEIGHT_REPEATS = 2  # with weights; rounding them to halves adds about 4% to their variance
LEAST_DRAWN = 2**16

Found = tuple[np.ndarray, np.ndarray]  # int64[pair, 2] and their merits


class Layout(NamedTuple):
    """Which row each bit stands for."""

    rows: np.ndarray  # int64[bit]
    used: np.ndarray  # uint64[word], the bits that are not padding
    bounds: np.ndarray  # int64[class + 1], in words
    sizes: np.ndarray  # int64[class]
    evidence: float  # the rows that a bit is worth

    def work(self, states: np.ndarray) -> np.ndarray:
        """What it takes to screen the first 1, 2, … of columns with so many states, in words."""
        cells = (states - 1) * (states.cumsum() - states)
        return cells.cumsum() * float(len(self.used) + 2 * CELL_WORK * len(self.sizes))


def lay_out(classes: Codes, row_weights: RowWeights, columns: Iterable[Codes] = ()) -> Layout:
    """Sort the rows by class. A bit has no weight, so rows are repeated in step with theirs.

    The steps are taken in an order that the ``columns`` set, so that the rows' own does not matter.
    """
    rows = np.argsort(classes.array, kind="stable")
    evidence = 1.0
    if not row_weights.plain:
        digests = row_digests((column.array for column in columns), len(rows))
        rows = np.lexsort((digests, classes.array))
        ends = row_weights.effective(len(rows))[rows].cumsum()
        most = max(MOST_REPEATS * len(rows), LEAST_DRAWN)
        total = row_weights.total(len(rows)) * (WEIGHT_REPEATS if row_weights.sampled else 1)
        drawn = int(np.clip(total, len(rows), most))
        rows = rows[ends.searchsorted((np.arange(drawn) + 0.5) * (ends[-1] / drawn))]
        evidence = min(ends[-1] / drawn, 1.0)
    sizes = np.bincount(classes.array[rows])
    sizes = sizes[sizes > 0]
    bounds = np.append(0, -(-sizes // (64 * STRIDE)) * STRIDE).cumsum()
    places = np.arange(len(rows)) + np.repeat(64 * bounds[:-1] - sizes.cumsum() + sizes, sizes)
    padded, used = np.zeros(64 * bounds[-1], np.int64), np.zeros(64 * bounds[-1], np.bool_)
    padded[places], used[places] = rows, True
    return Layout(padded, np.packbits(used).view(np.uint64), bounds, sizes, evidence)


def leading_pairs(
    column: Callable[[int], Codes], states: np.ndarray, owners: np.ndarray, layout: Layout, top: int
) -> Found:
    """int64[pair, 2] and their merits. Columns of one owner are never paired.

    With S = n·(I(a, b; class) − I(a; class) − I(b; class)) in nats, the merit is 2√S − √(2·dof),
    which is about standard normal under chance (Fisher's approximation to χ²).

    Two normal effects that only add up have an S near n/2 times both their e^(2I) − 1, so strong
    columns could fill the list. It holds the ``top`` by merit, and the ``top`` with twice that off.
    """
    starts = np.append(0, states).cumsum()
    planes = np.empty((starts[-1], len(layout.used)), np.uint64)
    sizes = np.empty((len(layout.sizes), starts[-1]), np.int64)

    def pack(at: int) -> None:
        own, codes = slice(starts[at], starts[at + 1]), column(at).array.take(layout.rows)
        bits = np.packbits(codes == np.arange(states[at], dtype=codes.dtype)[:, None], axis=1)
        np.bitwise_and(bits.view(np.uint64), layout.used, out=planes[own])
        counts = np.bitwise_count(planes[own])
        sizes[:, own] = np.add.reduceat(counts, layout.bounds[:-1], axis=1, dtype=np.int64).T

    thread_map(pack, range(len(states)), columns_work(len(layout.rows), len(states)))
    k = np.arange(layout.sizes.sum() + 1.0)
    k_log_k = k * np.log(np.maximum(k, 1))
    alone = np.add.reduceat(k_log_k[sizes.sum(axis=0)] - k_log_k[sizes].sum(axis=0), starts[:-1])
    whole = k_log_k[-1] - k_log_k[layout.sizes].sum()
    strengths = np.expm1(2 * (whole - alone).clip(0) / k[-1]) * np.sqrt(k[-1])
    alone -= whole / 2
    roots = np.sqrt((states - 1) * np.sqrt(2 * (len(layout.sizes) - 1)))
    total = layout.work(states)[-1]

    def merit(synergy: np.ndarray, chance: np.ndarray) -> np.ndarray:
        return np.sqrt(4 * layout.evidence * synergy.clip(0)) - chance

    def work(mine: Iterator[tuple[slice, slice]]) -> Found:
        pairs, merits, floor, held = np.empty((0, 2), np.int64), np.empty((0, 2)), -np.inf, None
        for a, b in mine:
            if b != held:
                held, own = b, slice(starts[b.start], starts[b.stop])
                tile = (
                    np.ascontiguousarray(planes[own].T),
                    starts[b.start : b.stop + 1] - own.start,
                    np.ascontiguousarray(sizes[:, own]),
                )
            left = starts[a.start : a.stop + 1]
            joint = joint_entropies(planes, left, *tile, layout.bounds, k_log_k)
            synergy, chance = alone[a, None] + alone[b] - joint, roots[a, None] * roots[b]
            near = np.flatnonzero(merit(synergy, chance) >= floor)
            i, j = np.add(np.divmod(near, joint.shape[1]), [[a.start], [b.start]])
            kept = (i < j) & (owners[i] != owners[j])
            i, j, near = i[kept], j[kept], near[kept]
            both = synergy.take(near) - [np.zeros(len(i)), strengths[i] * strengths[j]]
            found = np.column_stack([i, j]), merit(both, chance.take(near)).T
            pairs, merits = _best([(pairs, merits), found], top)
            floor = np.sort(merits[:, 1])[-top] - 1e-6 if len(merits) >= top else floor
            advance(joint.size)
        return pairs, merits

    tiles = list(_tiles(starts, len(layout.used) + 2 * CELL_WORK * len(layout.sizes)))
    area = sum((a.stop - a.start) * (b.stop - b.start) for a, b in tiles)
    with progress("Screening pairs", area) as advance:
        parts = share_out(tiles, work, thread_count() if total > 32 * MIN_THREADED_WORK else 1)
    pairs, merits = _best(parts, top)
    return pairs, merits[:, 0]


def _tiles(starts: np.ndarray, cell_work: int) -> Iterator[tuple[slice, slice]]:
    """Spans of columns that between them hold every pair with the first before the second."""

    def spans(planes: int, stop: int) -> list[slice]:
        firsts = np.unique(starts[:stop] // planes, return_index=True)[1].tolist()
        return list(map(slice, firsts, [*firsts[1:], stop]))

    for b in spans(TILE_PLANES, len(starts) - 1):
        for a in spans(max(TILE_WORK // (TILE_PLANES * cell_work), 1), b.stop):
            yield a, b


def _best(parts: Sequence[Found], top: int) -> Found:
    """The leaders by either merit. Ties go to earlier columns, so threads change nothing."""
    pairs, merits = map(np.vstack, zip(*parts, strict=True))
    kept = np.zeros(len(pairs), bool)
    for merit in merits.T:
        near = np.flatnonzero(merit >= np.sort(merit)[-top:].min(initial=np.inf))
        kept[near[np.lexsort((pairs[near, 1], pairs[near, 0], -merit[near]))[:top]]] = True
    return pairs[kept], merits[kept]
