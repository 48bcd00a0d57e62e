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
from surebits.schema.lists import order_by_name
from surebits.schema.values import Values, pick
from surebits.stats.information import TIE, assess, check_correction
from surebits.stats.significance import LEAST_REFINED, in_doubt, refined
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
        order = np.add.reduceat(self.cells[:, 1], self.starts[:-1]).argsort()
        weighted = len(self.sizes) > 1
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
        """Each token's own. Draws refine those in doubt, as they do for any other table."""
        found, (layers, classes) = self.assess("none", test=True)[:, P_VALUE], self.sizes.shape
        if layers > 1 or classes < 3 or (self.cells[:, 1] % 1).any() or not len(found):
            return found[self.of_token]  # only whole counts can be drawn, and 2 × 2 is exact
        # Among classes of nearly one size, the smooth law can be far too low for a rare token.
        floors = self._chances()
        rough, found = (
            np.where(found > LEAST_REFINED, found, floors.clip(found)),
            floors.clip(found),
        )

        def refine(profile: int) -> None:
            cells = occupied(self.table(profile).reshape(1, -1), classes)
            if assess(cells, "none").rough:
                better = refined(rough[profile], cells)
                found[profile] = found[profile] if better == rough[profile] else better

        thread_map(refine, np.flatnonzero(in_doubt(rough, 1)).tolist())
        return found[self.of_token]

    def _chances(self) -> np.ndarray:
        """The hypergeometric chance of each profile itself, which no p-value is below."""
        from scipy.special import betaln

        def log_ways(n: np.ndarray, k: np.ndarray) -> np.ndarray:
            return -np.log1p(n) - betaln(n - k + 1, k + 1)

        (classes, rows), starts = self.cells.T, self.starts[:-1]
        ways = np.add.reduceat(log_ways(self.sizes[0, classes.astype(np.intp)], rows), starts)
        return np.exp(ways - log_ways(self.sizes.sum(), np.add.reduceat(rows, starts))).clip(max=1)


def profiles_of(cells: Cells, sizes: np.ndarray) -> Profiles:
    """Find the tokens with equal cells, by hashing each one's cells as if they were text."""
    starts = np.append(0, np.bincount(cells.x).cumsum())
    return _unpacked(
        *index_text([_packed(starts, np.column_stack([cells.y, *cells.totals]))]), sizes
    )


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
    order = np.argsort(-scores)
    ranks = np.empty(len(scores), np.int64)
    ranks[order] = np.cumsum(np.diff(scores[order], prepend=np.inf) < -TIE)
    ranks = ranks.take(profiles.of_token)
    if most and most < len(ranks):
        near = np.flatnonzero(ranks <= np.partition(ranks, most - 1)[most - 1])
        by_name = near.take(order_by_name(pick(names, near)))
    else:
        by_name = order_by_name(names)
    keys = ranks.take(by_name) * len(by_name) + np.arange(len(by_name))
    return by_name.take(sort_order(keys)[:most])
