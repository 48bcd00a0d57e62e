"""Score each token's presence, and put the tokens in order."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from surebits._kernels.compiler import readonly
from surebits._kernels.presence import assess_presence
from surebits.counts import Cells, sort_order
from surebits.measures.corrections import TIE
from surebits.support.threads import thread_count, thread_map
from surebits.table.arrow import text_array
from surebits.table.hashed import index_text
from surebits.table.lists import text_buffers
from surebits.table.values import Values, order_of, pick


class Profiles(NamedTuple):
    """The distinct ways in which tokens spread over the classes. Most rare tokens share a few."""

    of_token: np.ndarray  # int32, [token]
    packed: pa.Array  # [profile]: the bytes of its cells
    width: int  # numbers in a cell: its class, and then its totals

    def cells(self, tokens: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Where the cells of each profile start, or those of some tokens; and the cells."""
        packed = self.packed if tokens is None else pick(self.packed, self.of_token.take(tokens))
        offsets, data = text_buffers(packed)
        cells = data[: offsets[-1]].view(np.float64).reshape(-1, self.width)
        return offsets // (8 * self.width), cells


def profiles_of(cells: Cells) -> Profiles:
    """Find the tokens with equal cells, by hashing each one's cells as if they were text."""
    packed = np.column_stack([cells.y, *cells.totals])
    starts = np.append(np.flatnonzero(np.diff(cells.x, prepend=-1)), len(packed))
    width = packed.shape[1]
    return Profiles(*index_text([text_array(starts * (8 * width), packed.ravel())]), width)


def assess_profiles(profiles: Profiles, sizes: np.ndarray, correction: int) -> np.ndarray:
    """``[profile, (score, information, chance, p-value, class pointed to)]``."""
    starts, cells = profiles.cells()
    count, classes = len(starts) - 1, sizes.shape[1]
    found = np.empty((count, 5))

    def assess(first: int) -> None:
        weighted = np.empty((2, 1, 2, classes)) if len(sizes) > 1 else None
        own = starts[first : first + step + 1]
        assess_presence(own, cells, readonly(sizes), weighted, correction, found[first:])

    # Common tokens cost the most and come first, so each thread takes many small turns.
    step = max(1, min(count // (8 * thread_count()), 2**19 // classes))
    thread_map(assess, range(0, count, step), 100 * count * classes)
    return found


def best_tokens(
    scores: np.ndarray, profiles: Profiles, names: Values, most: int | None
) -> np.ndarray:
    """The first ``most`` that `best_first` would give, from the scores of the profiles.

    Nearly every token ties with others, so all names are sorted at once rather than tie by tie.
    """
    order = np.argsort(-scores)
    ranks = np.empty(len(scores), np.int64)
    ranks[order] = np.cumsum(np.diff(scores[order], prepend=np.inf) < -TIE)
    ranks = ranks.take(profiles.of_token)
    if most and most < len(ranks):
        near = np.flatnonzero(ranks <= np.partition(ranks, most - 1)[most - 1])
        by_name = near.take(order_of(pick(names, near)))
    else:
        by_name = order_of(names)
    keys = ranks.take(by_name) * len(by_name) + np.arange(len(by_name))
    return by_name.take(sort_order(keys)[:most])
