"""A running count of every pair of columns.

Rows are held as codes for as long as those take less room than their tables would. So a tall
table costs the memory of its cells, and a wide one never has all its tables at once.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.counting.lanes import BITS
from surebits._kernels.counting.tiles import Tables
from surebits.counting.bands import Band, as_band, band_spans, cross, tables_of
from surebits.counting.cells import Cells, add_cells, count_cells, stacked
from surebits.counting.weights import RowWeights
from surebits.support.progress import progress
from surebits.support.threads import thread_count, thread_map

# The tables of two bands: side by side, or as each pair's cells if either band is wide.
Tile = np.ndarray | list[Cells]
Place = tuple[int, int]  # the two bands of a tile; the first is never the later
# Takes some of the pairs asked for: their positions, their columns as counted, and their tables.
Use = Callable[[np.ndarray, np.ndarray, Tables], None]

LEAST_HELD = 2**25  # bytes of codes that are not yet worth counting


class _TooLargeError(Exception):
    """The tables have outgrown the codes that they were to replace."""


class PairCounter:
    """Counts that pickle, and that merge in any order.

    Columns have so many ``states``. Those from ``usual`` on are seldom asked for, and lie apart.
    """

    def __init__(self, states: Sequence[int], usual: int, sampled: bool) -> None:
        self.order = np.lexsort([np.negative(states), np.arange(len(states)) >= usual])
        self.states = [states[column] for column in self.order]
        self.spans = band_spans(self.states[:usual]) + band_spans(self.states[usual:], usual)
        self.tiles: dict[Place, Tile] = {}
        self.held: list[tuple[list[Band], RowWeights]] = []  # rows not yet in the tiles
        dense = sum(size for size in states if size <= BITS)
        self.most_held = max(LEAST_HELD, 4 * dense**2 * (3 if sampled else 1))

    def add_codes(self, codes: Sequence[np.ndarray], row_weights: RowWeights) -> None:
        """Count some rows."""
        step = -(-self.most_held // len(codes))
        for start in range(0, len(codes[0]), step):
            rows = slice(start, start + step)
            self.held.append((self._bands([codes[c][rows] for c in self.order]), row_weights[rows]))
            self._settle()

    def merge(self, other: "PairCounter") -> None:
        """Count another counter's rows."""
        self._add_tiles(other.tiles)
        self.held += other.held
        self._settle()

    def tables(self, pairs: np.ndarray, use: Use) -> None:
        """Hand the tables of int[pair, 2] columns to ``use``, a tile at a time, on any thread."""
        starts = np.array([span.start for span in self.spans])
        seats = np.sort(self.order.argsort().astype(np.int32)[pairs])
        bands = starts.searchsorted(seats, "right") - 1
        keys = bands[:, 0] * len(starts) + bands[:, 1]
        order = keys.argsort(kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        positions = {divmod(int(keys[group[0]]), len(starts)): group for group in groups}
        del bands, keys

        def wanted(place: Place) -> np.ndarray:
            return seats[positions[place]] - starts[list(place)]

        def finish(place: Place, x: Band, y: Band, own: np.ndarray, tile: Tile) -> None:
            before = self.tiles.get(place)
            if isinstance(before, list):  # one of the bands has a single column
                before = [before[column] for column in own.sum(axis=1)]
            tile = _sum(before, tile)
            found = stacked(tile) if isinstance(tile, list) else tables_of(tile, x, y, own)
            use(positions[place], self.order[seats[positions[place]]], found)

        self._each_tile(list(positions), wanted, finish)

    def _settle(self) -> None:
        """Turn the held rows into tables, if it is time to and that saves room."""
        held = sum(band.codes.nbytes for bands, _ in self.held for band in bands)
        held += sum(own.layers.nbytes for _, own in self.held if own.layers is not None)
        if held < self.most_held:
            return
        room, counted = held, {}

        def keep(place: Place, x: Band, y: Band, own: np.ndarray, tile: Tile) -> None:
            nonlocal room
            if (room := room - _sparse_bytes(tile)) < 0:
                raise _TooLargeError
            counted[place] = tile

        with suppress(_TooLargeError):
            places = combinations_with_replacement(range(len(self.spans)), 2)
            self._each_tile(list(places), self._all_pairs, keep)
            self._add_tiles(counted)
            row_weights = self.held[0][1]
            nothing = self._bands([np.empty(0, np.uint8)] * len(self.states))
            self.held, held = [(nothing, RowWeights.concatenate([row_weights[:0]] * 2))], 0
        # Waiting for as much again keeps the work of merging, or of trying again, linear.
        self.most_held = max(self.most_held, 2 * held, sum(map(_sparse_bytes, self.tiles.values())))

    def _bands(self, codes: Sequence[np.ndarray]) -> list[Band]:
        return [as_band(codes[span], self.states[span]) for span in self.spans]

    def _add_tiles(self, tiles: Mapping[Place, Tile]) -> None:
        for place, tile in tiles.items():
            self.tiles[place] = _sum(self.tiles.get(place), tile)

    def _all_pairs(self, place: Place) -> np.ndarray:
        """int[pair, 2]: the columns of a tile's two bands, each pair once."""
        pairs = np.ones([len(self.states[self.spans[band]]) for band in place], bool)
        return np.ascontiguousarray(
            np.argwhere(np.triu(pairs, 1) if place[0] == place[1] else pairs)
        )

    def _each_tile(
        self,
        places: Sequence[Place],
        wanted: Callable[[Place], np.ndarray],
        use: Callable[[Place, Band, Band, np.ndarray, Tile], None],
    ) -> None:
        """Count the held rows in these tiles, for the pairs wanted of each."""
        if len(self.held) > 1:
            parts, weights = zip(*self.held, strict=True)
            joined = [
                Band(readonly(np.hstack([band.codes for band in same])), same[0].offsets)
                for same in zip(*parts, strict=True)
            ]
            self.held = [(joined, RowWeights.concatenate(weights))]
        bands, row_weights = self.held[0]
        firsts: dict[int, list[int]] = {}
        for i, j in places:
            firsts.setdefault(j, []).append(i)
        # A few bands leave the threads to share out the columns within each.
        work = np.inf if len(firsts) >= 2 * thread_count() else 0
        marked = {j for j in firsts if bands[j].suits_lanes(row_weights)}
        narrow = list({i for j in marked for i in firsts[j] if not bands[i].is_wide})
        grouped = dict(
            zip(narrow, thread_map(lambda i: bands[i].grouped(), narrow, work), strict=True)
        )
        with progress("Comparing", len(places)) as advance:

            def against(j: int) -> None:
                y = bands[j].marked() if j in marked else bands[j]
                for i in firsts[j]:
                    x, pairs = grouped.get(i, bands[i]), wanted((i, j))
                    if len(pairs):
                        use((i, j), x, y, pairs, _count(x, y, pairs, row_weights))
                    advance(1)

            thread_map(against, sorted(firsts, reverse=True), work)


def _count(x: Band, y: Band, pairs: np.ndarray, row_weights: RowWeights) -> Tile:
    if x.is_wide or y.is_wide:
        return [count_cells(x.column(a), y.column(b), row_weights) for a, b in pairs]
    return cross(x, y, pairs, row_weights)


def _sum(first: Tile | None, second: Tile) -> Tile:
    if first is None:
        return second
    if isinstance(first, np.ndarray):
        return first + second
    return [add_cells(both) for both in zip(first, second, strict=True)]


def _sparse_bytes(tile: Tile) -> int:
    return sum(2 * c.x.nbytes + c.totals.nbytes for c in tile) if isinstance(tile, list) else 0
