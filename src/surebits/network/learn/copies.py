"""Find the columns that are exact copies of each other, but for their labels or their scale."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from hashlib import sha256

import numpy as np

from surebits.counting.families import Folded

FEW_ROWS = 256  # tell most columns apart


def find_copies(folded: Folded, levels: Mapping[int, int]) -> list[list[int]]:
    """Categories that part the rows alike, and numbers, with `levels`, that order them alike."""

    def pattern(column: int, rows: slice) -> bytes:
        codes = folded.rows.codes[column, rows]
        if column not in levels:
            _, first, states = np.unique(codes, return_index=True, return_inverse=True)
            return sha256(first[states].data).digest()
        ranks, top = folded.codes[column].take(codes).astype(np.int32), levels[column] - 1
        turned = np.where(ranks > top, ranks, top - ranks)
        return min(sha256(ranks.data).digest(), sha256(turned.data).digest())

    def alike(columns: Sequence[int], rows: slice) -> list[list[int]]:
        groups = defaultdict(list)
        for column in columns:
            groups[folded.rows.sizes[column], pattern(column, rows)].append(column)
        return [group for group in groups.values() if len(group) > 1]

    spread = slice(None, None, 1 + len(folded.rows.weights) // FEW_ROWS)
    likely = alike(np.flatnonzero(folded.rows.sizes > 1).tolist(), spread)
    return sorted(group for columns in likely for group in alike(columns, slice(None)))
