"""A running count of every pair of columns.

Rows are held as codes for as long as those take less room than their tables would. So a tall
table costs the memory of its cells, and a wide one never has all its tables at once.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from surebits._kernels.compiler import readonly
from surebits._kernels.counting.lanes import BITS
from surebits._kernels.stats.information import FIELDS
from surebits.counting.bands import Band, as_band, assess_tile, band_spans, cross
from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import UNWEIGHTED, RowWeights
from surebits.io.base import Batch
from surebits.schema.coders import Coder
from surebits.stats import assess
from surebits.support.progress import progress
from surebits.support.threads import thread_count, thread_map
from surebits.table.dataset import Roles, Rows

R = TypeVar("R")

# The tables of two bands: side by side, or as each pair's cells if the first band is wide.
Tile = np.ndarray | list[Cells]
Place = tuple[int, int]  # the two bands of a tile; the first is never the later

LEAST_HELD = 2**25  # bytes of codes that are not yet worth counting


class _TooLargeError(Exception):
    """The tables have outgrown the codes that they were to replace."""


class PairCounter:
    """Counts that pickle, and that merge in any order."""

    def __init__(self, roles: Roles, coders: Mapping[str, Coder]) -> None:
        self.roles, self.coders = roles, coders
        self.names = sorted(coders, key=lambda name: (-coders[name].states, name))
        self.states = [coders[name].states for name in self.names]
        self.spans = band_spans(self.states)
        self.tiles: dict[Place, Tile] = {}
        self.held: list[tuple[list[Band], RowWeights]] = []  # rows not yet in the tiles
        dense = sum(states for states in self.states if states <= BITS)
        self.most_held = max(LEAST_HELD, 4 * dense**2 * (3 if roles.weights else 1))

    def add(self, batch: Batch) -> None:
        """Count a batch."""
        rows = Rows(batch, self.roles)
        codes = thread_map(lambda name: self.coders[name].encode(rows.column(name)), self.names)
        self.add_codes(codes, rows.row_weights)

    def add_codes(self, codes: Sequence[np.ndarray], row_weights: RowWeights) -> None:
        """Count rows that are coded already, with the columns in the order of ``names``."""
        step = -(-self.most_held // len(codes))
        for start in range(0, len(codes[0]), step):
            part = [column[start : start + step] for column in codes]
            bands = [as_band(part[span], self.states[span]) for span in self.spans]
            self.held.append((bands, row_weights[start : start + step]))
            self._settle()

    def merge(self, other: "PairCounter") -> None:
        """Count another counter's rows."""
        self._add_tiles(other.tiles)
        self.held += other.held
        self._settle()

    def assess(self, correction: str) -> tuple[np.ndarray, np.ndarray]:
        """int[pair, 2] of places in ``names``, and float64[pair, field of `Information`]."""
        offsets = [np.cumsum([0, *self.states[span]]) for span in self.spans]

        def finish(place: Place, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
            (i, j), pairs = place, self._pairs(place)
            tile = _sum(self.tiles.get(place), tile)
            if isinstance(tile, list):
                found = np.array([assess(cells, correction)[:FIELDS] for cells in tile])
            else:
                found = assess_tile(tile[:, None], offsets[i], offsets[j], pairs, correction)
            return (pairs + np.array([self.spans[i].start, self.spans[j].start])), found

        done = self._each_tile(finish).values()
        return (
            np.concatenate([np.empty((0, 2), int), *(pairs for pairs, _ in done)], dtype=np.int32),
            np.concatenate([np.empty((0, FIELDS)), *(found for _, found in done)]),
        )

    def _settle(self) -> None:
        """Turn the held rows into tables, if it is time to and that saves room."""
        held = sum(band.codes.nbytes for bands, _ in self.held for band in bands)
        held += sum(own.layers.nbytes for _, own in self.held if own.layers is not None)
        if held < self.most_held:
            return
        room = held

        def keep(_: Place, tile: Tile) -> Tile:
            nonlocal room
            size = _sparse_bytes(tile)
            if (room := room - size) < 0:
                raise _TooLargeError
            return tile

        with suppress(_TooLargeError):
            self._add_tiles(self._each_tile(keep))
            self.held, held = [], 0
        # Waiting for as much again keeps the work of merging, or of trying again, linear.
        self.most_held = max(self.most_held, 2 * held, sum(map(_sparse_bytes, self.tiles.values())))

    def _add_tiles(self, tiles: Mapping[Place, Tile]) -> None:
        for place, tile in tiles.items():
            self.tiles[place] = _sum(self.tiles.get(place), tile)

    def _pairs(self, place: Place) -> np.ndarray:
        """int[pair, 2]: the columns of a tile's two bands, each pair once."""
        wanted = np.ones([len(self.states[self.spans[band]]) for band in place], bool)
        return np.ascontiguousarray(
            np.argwhere(np.triu(wanted, 1) if len(set(place)) < 2 else wanted)
        )

    def _joined(self) -> tuple[list[Band], RowWeights]:
        """The held rows, of which there may be none, as one batch."""
        if not self.held:
            nothing = [np.empty(0, np.uint8)] * len(self.states)
            weighted = self.roles.weights is not None
            bands = [as_band(nothing[span], self.states[span]) for span in self.spans]
            return bands, RowWeights(np.empty((3, 0))) if weighted else UNWEIGHTED
        if len(self.held) > 1:
            parts, row_weights = zip(*self.held, strict=True)
            bands = [
                same[0]._replace(codes=readonly(np.hstack([band.codes for band in same])))
                for same in zip(*parts, strict=True)
            ]
            self.held = [(bands, RowWeights.concatenate(row_weights))]
        return self.held[0]

    def _each_tile(self, use: Callable[[Place, Tile], R]) -> dict[Place, R]:
        """Count the held rows tile by tile, and keep what ``use`` makes of each."""
        bands, row_weights = self._joined()
        # A few bands leave the threads to share out the columns within each.
        work = np.inf if len(bands) >= 2 * thread_count() else 0
        if any(band.suits_lanes(row_weights) for band in bands):
            bands = thread_map(lambda band: band if band.is_wide else band.grouped(), bands, work)
        done: dict[Place, R] = {}
        with progress("Comparing", len(bands) * (len(bands) + 1) / 2) as advance:

            def against(j: int) -> None:
                y = bands[j].marked() if bands[j].suits_lanes(row_weights) else bands[j]
                for i, x in enumerate(bands[: j + 1]):
                    if len(pairs := self._pairs((i, j))):
                        done[i, j] = use((i, j), _count(x, y, pairs, row_weights))
                    advance(1)

            thread_map(against, range(len(bands))[::-1], work)
        return done


def _count(x: Band, y: Band, pairs: np.ndarray, row_weights: RowWeights) -> Tile:
    if x.is_wide:
        return [count_cells(x.column(a), y.column(b), row_weights) for a, b in pairs]
    return cross(x, y, pairs, row_weights)


def _sum(first: Tile | None, second: Tile) -> Tile:
    if first is None:
        return second
    if isinstance(first, np.ndarray):
        return first + second
    return [_merged(*both) for both in zip(first, second, strict=True)]


def _merged(first: Cells, second: Cells) -> Cells:
    x, y, totals = (np.hstack(both) for both in zip(first[:3], second[:3], strict=True))
    return count_cells(Codes(x, first.shape[0]), Codes(y, first.shape[1]), RowWeights(totals))


def _sparse_bytes(tile: Tile) -> int:
    return sum(2 * c.x.nbytes + c.totals.nbytes for c in tile) if isinstance(tile, list) else 0
