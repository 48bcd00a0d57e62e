"""Which gaps are a state of their column, and which are values to estimate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.schema.fields import Reading
from surebits.stats.guard import doubt
from surebits.stats.information import assess
from surebits.support.messages import listed, quoted
from surebits.support.threads import thread_map
from surebits.table.table import Table

GAPS = ("auto", "estimate", "state")
SETTLED = 0.7  # of a blank's entropy; a rule that holds in 19 rows of 20 explains about so much
NAMED = 5  # pairs in a note


class Blanks(NamedTuple):
    """What is known of why a column has gaps."""

    mostly: bool  # whether most of it is blank
    follows: str | None  # the column that tells most about whether it is, beyond chance
    settled: bool  # whether some column's filled-in values nearly settle that


def gap_states(
    readings: Sequence[Reading], blanks: dict[str, Blanks], gaps: str
) -> tuple[str, ...]:
    """The names of the columns whose gaps are a state. Those of the others are to be estimated.

    With ``"auto"`` they are the columns that are mostly blank, or whose being blank another
    column's filled-in values nearly settle, as `explain_gaps` has found. One that is wholly blank
    has nothing to estimate from.
    """
    facts = {name for name, why in blanks.items() if why.mostly or why.settled}
    return tuple(
        r.name
        for r in readings
        if r.coder.has_missing
        and (gaps == "state" or not r.coder.levels or (gaps == "auto" and r.name in facts))
    )


def gap_notes(blanks: dict[str, Blanks], states: Sequence[str]) -> list[str]:
    """What was done with the gaps, and where estimating them may mislead."""
    estimated = [name for name in blanks if name not in states]
    kept = [name for name in blanks if name in states]
    follow = [f"{quoted(n)} on {quoted(blanks[n].follows)}" for n in estimated if blanks[n].follows]
    notes = [f"The gaps in {listed(estimated)} were estimated."] if estimated else []
    notes += [f"Being blank is a state of {listed(kept)}."] if kept else []
    if follow:
        more = f", and {len(follow) - NAMED:,} more" if len(follow) > NAMED else ""
        notes.append(
            f"Being blank depends on another column: {', '.join(follow[:NAMED])}{more}. "
            "To see such links, make gaps a state."
        )
    return notes


def explain_gaps(table: Table, readings: Sequence[Reading]) -> dict[str, Blanks]:
    """Test each column with gaps against the columns that seem to tell most about them."""
    from scipy.special import xlogy

    gappy = [i for i, reading in enumerate(readings) if reading.coder.has_missing]
    if not gappy:
        return {}
    codes = [table[reading] for reading in readings]
    masses = table.row_weights.effective(len(codes[0].array))
    starts = np.cumsum([0, *(column.size for column in codes)])
    sizes = np.concatenate([np.bincount(c.array, masses, c.size) for c in codes])
    filled = np.ones(len(sizes))
    filled[starts[1:][gappy] - 1] = 0
    tries = math.log2(len(gappy) * len(codes))

    def entropy(blank: np.ndarray, total: np.ndarray) -> np.ndarray:
        rest = np.maximum(total - blank, 0)
        return xlogy(total, total) - xlogy(blank, blank) - xlogy(rest, rest)

    def by_column(amounts: np.ndarray) -> np.ndarray:
        return np.add.reduceat(amounts, starts[:-1])

    def explain(i: int) -> Blanks:
        blank = codes[i].array == codes[i].size - 1
        rows = np.flatnonzero(blank)
        weights = None if table.row_weights.plain else masses[rows]
        counts = np.concatenate([np.bincount(c.array.take(rows), weights, c.size) for c in codes])

        def closest(used: np.ndarray) -> tuple[int, Cells]:
            """By Akaike's criterion, among the rows in these states."""
            gains = entropy(by_column(counts * used), by_column(sizes * used))
            gains -= by_column((entropy(counts, sizes) + 1) * used)
            gains[i] = -np.inf
            other = int(gains.round(6).argmax())
            cells = count_cells(codes[other], Codes(blank.view(np.uint8), 2), table.row_weights)
            kept = used[starts[other] + cells.x] > 0
            return other, Cells(cells.x[kept], cells.y[kept], cells.totals[:, kept], cells.shape)

        other, cells = closest(np.ones(len(sizes)))
        follows = readings[other].name if other != i and doubt(cells, tries) <= 0 else None
        mass, (other, cells) = masses[rows].sum(), closest(filled)
        # A column that is itself blank in most of those rows settles nothing.
        seen = by_column(counts * filled)[other]
        settled = bool(follows and 2 * seen > mass and doubt(cells, tries) <= 0)
        if settled:
            found = assess(cells, "chance", test=False)
            settled = found.score >= SETTLED * (found.y_entropy - found.chance)
        return Blanks(bool(2 * mass > masses.sum() * (1 + 1e-9)), follows, settled)

    found = thread_map(explain, gappy, len(gappy) * len(codes) * len(masses) / 10)
    return {readings[i].name: blanks for i, blanks in zip(gappy, found, strict=True)}
