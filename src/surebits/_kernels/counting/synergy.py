"""Every pair of columns by class, from bit counts.

A column has a *plane* for each state: the set of its rows, as bits. Rows are sorted by class, and
each class fills whole groups of `STRIDE` words.
"""

import numpy as np

from surebits._kernels.compiler import inline_step, kernel
from surebits._kernels.counting.bitsets import popcount

STRIDE = 4  # words that are counted between two writes to memory


@kernel
def joint_entropies(
    planes: np.ndarray,
    starts: np.ndarray,
    tile: np.ndarray,
    tile_starts: np.ndarray,
    tile_sizes: np.ndarray,
    bounds: np.ndarray,
    k_log_k: np.ndarray,
) -> np.ndarray:
    """n·H(class | a, b) in nats, as float64[a, b].

    Column a has ``planes[starts[a]:starts[a + 1], word]``, and b likewise ``tile[word, plane]``,
    with ``tile_sizes[class, plane]`` rows. ``bounds`` are the words at which classes start.
    """
    classes, width = tile_sizes.shape
    found = np.empty((len(starts) - 1, len(tile_starts) - 1))
    rest, counts = np.empty((classes, width), np.int64), np.empty(width, np.int64)
    totals, nats = np.empty(width, np.int64), np.empty(width)
    for a in range(len(starts) - 1):
        nats[:] = 0.0
        for c in range(classes):
            for j in range(width):
                rest[c, j] = tile_sizes[c, j]
        for plane in range(starts[a], starts[a + 1]):
            totals[:] = 0
            for c in range(classes):
                cells = rest[c]  # the last state has the rows that the others leave
                if plane < starts[a + 1] - 1:
                    _count(planes[plane], tile, bounds[c], bounds[c + 1], counts)
                    for j in range(width):
                        cells[j] -= counts[j]
                    cells = counts
                for j in range(width):
                    totals[j] += cells[j]
                for j in range(width):
                    nats[j] -= k_log_k[np.uint64(cells[j])]
            for j in range(width):
                nats[j] += k_log_k[np.uint64(totals[j])]
        for b in range(len(tile_starts) - 1):
            total = 0.0
            for j in range(tile_starts[b], tile_starts[b + 1]):
                total += nats[np.uint64(j)]
            found[a, b] = total
    return found


@inline_step
def _count(plane: np.ndarray, tile: np.ndarray, start: int, stop: int, counts: np.ndarray) -> None:
    """The rows that one plane shares with each of a tile's. The loop across those vectorises."""
    for j in range(len(counts)):
        counts[j] = 0
    for at in range(start, stop, STRIDE):
        p, q, r, s = plane[at], plane[at + 1], plane[at + 2], plane[at + 3]
        ps, qs, rs, ss = tile[at], tile[at + 1], tile[at + 2], tile[at + 3]
        for j in range(len(counts)):
            counts[j] += (
                popcount(p & ps[j])
                + popcount(q & qs[j])
                + popcount(r & rs[j])
                + popcount(s & ss[j])
            )
