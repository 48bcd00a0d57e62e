"""Score each token's presence, and put the tokens in order."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from surebits._kernels.compiler import readonly
from surebits._kernels.stats.presence import Tables, assess_counted, assess_weighted
from surebits.counting.cells import Cells, occupied
from surebits.counting.codes import sort_order
from surebits.io.arrow import text_array, text_buffers
from surebits.io.hashed import index_text
from surebits.schema.encoding import factorize
from surebits.schema.values import Values, order_of, pick
from surebits.stats.information import TIE, assess, check_correction
from surebits.stats.significance import in_doubt, k_log_k, refined_alike
from surebits.support.progress import progress
from surebits.support.threads import thread_count, thread_map

SCORE, INFORMATION, CHANCE, P_VALUE, POINTER = range(5)
TURN = 2**19  # cells that a thread assesses at a time


class Profiles(NamedTuple):
    """The distinct ways in which tokens spread over the classes. Most rare tokens share a few."""

    of_token: np.ndarray  # whole numbers, [token]
    starts: np.ndarray  # int64, [profile + 1]: where each one's cells start
    cells: np.ndarray  # float64, [cell, (class, documents)]; with weights also Σw and Σw²
    sizes: np.ndarray  # float64, [layer, class]: the same totals over all documents

    def only(self, tokens: np.ndarray) -> "Profiles":
        """The profiles of some tokens, in their order."""
        of_token = self.of_token.take(tokens)
        if len(tokens) == len(self.of_token):
            return self._replace(of_token=of_token)
        codes, used = factorize(of_token)
        return _unpacked(codes.array, pick(_packed(self.starts, self.cells), used), self.sizes)

    def assess(self, correction: str, *, test: bool) -> np.ndarray:
        """``[profile, measure]``, with `SCORE` and the like as measures."""
        tables, code = Tables(*map(readonly, self[1:])), check_correction(correction)
        found = np.empty((len(self.starts) - 1, POINTER + 1))
        if not len(found):
            return found
        order = np.arange(len(found))
        if not (weighted := len(self.sizes) > 1):
            order = sort_order(np.add.reduceat(self.cells[:, 1], self.starts[:-1]))
        kernel = assess_weighted if weighted else assess_counted
        # Each thread takes several short turns, and those of common tokens, which cost most, first.
        step = 1 + min(
            len(order) // (4 * thread_count()), TURN // (self.sizes.size if weighted else 16)
        )
        turns = [order[start : start + step] for start in range(0, len(order), step)][::-1]
        with progress("Scoring", len(order)) as advance:

            def take_turn(some: np.ndarray) -> None:
                kernel(tables, some, code, test, found)
                advance(len(some))

            thread_map(take_turn, turns, 50 * self.cells.size)
        return found

    def table(self, profile: int) -> np.ndarray:
        """``[layer, with the token or without, class]``."""
        cells = self.cells[self.starts[profile] : self.starts[profile + 1]]
        holding = np.zeros(self.sizes.shape)
        holding[:, cells[:, 0].astype(np.intp)] = cells[:, 1:].T
        return np.stack([holding, np.maximum(self.sizes - holding, 0)], axis=1)

    def p_values(self) -> np.ndarray:
        """Each token's own. Draws refine those in doubt, as they do for any other table.

        Tokens in equally many documents have the same margins, and so share their draws.
        """
        found, sizes = self.assess("none", test=True)[:, P_VALUE], self.sizes[0]
        doubtful = np.flatnonzero(in_doubt(found, 1))
        if len(sizes) < 3 or not len(doubtful) or (self.cells[:, 1] % 1).any():
            return found[self.of_token]  # 2 × 2 is exact, and only whole counts can be drawn
        rows, whole = self.cells[:, 1], sizes[self.cells[:, 0].astype(np.intp)]
        changes = k_log_k(rows) + k_log_k(whole - rows) - k_log_k(whole)
        observed = k_log_k(sizes).sum() + np.add.reduceat(changes, self.starts[:-1])
        holders = np.add.reduceat(rows, self.starts[:-1])
        doubtful = doubtful[holders[doubtful].argsort()]

        def refine(alike: np.ndarray) -> None:
            cells = occupied(self.table(alike[0]).reshape(len(self.sizes), -1), len(sizes))
            if assess(cells, "none").rough:
                found[alike] = refined_alike(found[alike], observed[alike], cells)

        thread_map(refine, np.split(doubtful, np.flatnonzero(np.diff(holders[doubtful])) + 1))
        return found[self.of_token]


def profiles_of(cells: Cells, sizes: np.ndarray) -> Profiles:
    """Find the tokens with equal cells, by hashing each one's cells as if they were text."""
    starts = np.append(0, np.bincount(cells.x).cumsum())
    flat = np.column_stack([cells.y, *cells.totals])
    if len(sizes) > 1:  # sampling weights leave hardly any equal
        return Profiles(np.arange(len(starts) - 1, dtype=np.int32), starts, flat, sizes)
    return _unpacked(*index_text([_packed(starts, flat)]), sizes)


def _packed(starts: np.ndarray, cells: np.ndarray) -> pa.Array:
    return text_array(starts * (cells.itemsize * cells.shape[1]), cells.ravel())


def _unpacked(of_token: np.ndarray, packed: pa.Array, sizes: np.ndarray) -> Profiles:
    offsets, data = text_buffers(packed)
    cells = data[: offsets[-1]].view(np.float64).reshape(-1, 1 + len(sizes))
    return Profiles(of_token, offsets // (cells.itemsize * cells.shape[1]), cells, sizes)


def best_tokens(
    scores: np.ndarray, profiles: Profiles, names: Values, most: int | None
) -> np.ndarray:
    """The first ``most`` that `best_first` would give, from the scores of the profiles.

    Nearly every token ties with others, so all names are sorted at once rather than tie by tie.
    """
    order = sort_order(-scores)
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
