"""What a reader of the matrix should know, in plain words."""

from collections.abc import Sequence

import numpy as np

from surebits.matrix.result import DependenceMatrix
from surebits.support.messages import listed, plural, quoted

NAMED_PAIRS = 3


def identifier_notes(identifiers: Sequence[str], pooled: bool) -> list[str]:
    """How identifiers were read."""
    if not identifiers:
        return []
    effect = "Only gaps and placeholders count there" if pooled else "Uncorrected, that misleads"
    return [f"Nearly every row has its own value in {listed(identifiers)}. {effect}."]


def gap_notes(matrix: DependenceMatrix) -> list[str]:
    """The pairs, beyond luck, that owe most of their score to which rows are blank."""
    table = matrix._table()
    some = np.flatnonzero(table["from_gaps"])
    some = some[matrix.sure[some] & (2 * table["from_gaps"][some] > table["score"][some])]
    if not len(some):
        return []
    named = ", ".join(
        f"{quoted(pair.first)} and {quoted(pair.second)} ({pair.from_gaps / pair.score:.0%})"
        for pair in map(matrix.__getitem__, some[:NAMED_PAIRS].tolist())
    )
    more = len(some) - NAMED_PAIRS
    return [
        f"Most of the score comes from which rows have gaps, and not from the values, for {named}"
        + (f", and {plural(more, 'more pair')}" if more > 0 else "")
        + ". Each pair's from_gaps is that part."
    ]
