"""Say how a column gives the target away, from the counts that scored it."""

from collections.abc import Iterable
from math import ceil, floor, isfinite, log10

import numpy as np

from surebits.counting.cells import Cells
from surebits.ranking.scoring import INFORMATIVE, LEAK, Scores
from surebits.ranking.tables import is_quantity, p_value_of
from surebits.schema.coders import Bins, Categories
from surebits.schema.fields import Reading
from surebits.schema.summary import Profile
from surebits.schema.values import from_floats, labels_of
from surebits.support.messages import listed, plural, quoted

EXPLAINED = 6  # columns get a sentence each, and any more are only named
LEVEL = 0.01  # the chance that luck alone earns any column one kind of note
IN_STEP = 0.95  # the rank correlation from which a leak is a copy, and not some other function
STRAYS = 0.05  # the rows that may break a rule, as a share of those that would if it meant nothing
FEWEST_ROWS = 5  # in a class that a threshold makes
OUTERMOST = 2 * FEWEST_ROWS - 1  # rows at an end of a column, most of which such a class holds
COARSEST_SHARE = 0.25  # of such a class's entropy shows even in plain bins


def leak_notes(scores: Scores, names: Iterable[str]) -> list[str]:
    """Near copies of a quantity, thresholds that make a class, and gaps that mark one."""
    target, shares = scores.target, scores.target.masses / scores.target.masses.sum()
    classes, quantity = not isinstance(target.coder, Bins), is_quantity(target)
    # The information that a column needs to be worth a look for a threshold of each class.
    entropies = -sum(part * np.log2(part.clip(1e-300)) for part in (shares, 1 - shares))
    needed = np.where(target.sizes[0] >= FEWEST_ROWS, COARSEST_SHARE * entropies, np.inf)
    least = needed.min()
    found = {}
    for name in names:
        if (row := scores.rows[name]).verdict not in (INFORMATIVE, LEAK):
            continue
        note, reading = None, scores.readings[name]
        if quantity and row.verdict == LEAK and reading.ordered:
            note = _copy(scores, name)
        if classes and not note and reading.coder.has_missing:
            note = _gaps(scores, name)
        if classes and not note and row.information >= least:
            note = _threshold(scores, name, row.information >= needed)
        if note:
            found[name] = f"{quoted(name)} {note}."
    notes, more = list(found.values())[:EXPLAINED], list(found)[EXPLAINED:]
    return [*notes, f"The like holds for {listed(more)}."] if more else notes


def _copy(scores: Scores, name: str) -> str | None:
    cells = scores.cells(name)
    present = cells.mass * (cells.x < scores.readings[name].coder.levels)
    ranks = []
    for axis, states in enumerate((cells.x, cells.y)):
        sizes = cells.margin(axis, present)
        ranks.append((sizes.cumsum() - sizes / 2 - sizes.sum() / 2)[states])
    (xx, xy), (_, yy) = (np.array(ranks) * present) @ np.transpose(ranks)
    if xy**2 <= IN_STEP**2 * xx * yy:
        return None
    how = "it puts the rows in all but the " + ("same" if xy > 0 else "opposite") + " order"
    return f"is a near copy of the target: {how} (correlation {scores.rows[name].correlation:.2f})"


def _gaps(scores: Scores, name: str) -> str | None:
    cells, sizes = scores.cells(name), scores.target.sizes[0]
    gaps = cells.x == scores.readings[name].coder.levels
    for word, chosen in (("filled in", ~gaps), ("blank", gaps)):
        rows = cells.margin(1, cells.rows * chosen)
        of = int(rows.argmax())
        strays = rows.sum() - rows[of]
        if strays > STRAYS * rows.sum() * (1 - sizes[of] / sizes.sum()) or not rows[of]:
            continue
        if _surely(cells, chosen, of, 2 * len(sizes) * len(scores.rows)):
            return (
                f"is {word} {'almost ' if strays > 0.5 else ''}only where the target is "
                f"{quoted(scores.target.coder.labels[of])} ({_tally(rows[of], sizes[of], strays)})"
                ": check whether that follows from the outcome"
            )
    return None


def _threshold(scores: Scores, name: str, possible: np.ndarray) -> str | None:
    """The scan counted each of the column's values by class, so the cut is not just a bin's."""
    survey, sizes = scores.survey, scores.target.sizes[0]
    field, profile = survey.fields[name], survey.profiles[name]
    if survey.classes is None or not field.order or field.distinct <= 2:
        return None
    line = profile.line
    values = Reading(name, Categories(line.values, line.has_missing), line.cells)
    cells, levels = scores.crosstab(values, scores.target), len(line.values)
    present, rules = cells.x.searchsorted(levels), []
    for above, step in ((False, 1), (True, -1)):
        x, y, rows = (each[:present][::step] for each in (cells.x, cells.y, cells.rows))
        outermost = slice(rows[:OUTERMOST].cumsum().searchsorted(OUTERMOST) + 1)
        of = int(np.bincount(y[outermost], rows[outermost]).argmax())
        if not possible[of]:
            continue
        ends = np.flatnonzero(np.diff(x))  # the last cell of each value
        gains = np.where(y == of, rows, -rows).cumsum()[ends]
        if len(ends) and sizes[of] - gains.max() <= STRAYS * min(
            sizes[of], sizes.sum() - sizes[of]
        ):
            end = ends[gains.argmax()]
            rules.append((sizes[of], not above, of, *sorted(x[end : end + 2].tolist())))
    if not rules:
        return None
    size, below, of, last, first = min(rules)
    chosen = cells.x <= last if below else (cells.x >= first) & (cells.x < levels)
    if not _surely(cells, chosen, of, 2 * len(sizes) * len(scores.rows)):
        return None
    rows = cells.margin(1, cells.rows * chosen)
    return (
        f"{'<' if below else '≥'} {_between(profile, last, first)} marks where the target is "
        f"{quoted(scores.target.coder.labels[of])} "
        f"({_tally(rows[of], size, rows.sum() - rows[of])}): check whether that defines it"
    )


def _surely(cells: Cells, chosen: np.ndarray, of: int, tried: int) -> bool:
    """Whether more than chance ties the chosen cells to a class, among so many tries."""
    places = 2 * chosen + (cells.y == of)
    table = np.array([np.bincount(places, layer, 4) for layer in cells.totals])
    return p_value_of(table.reshape(-1, 2, 2)) * tried <= LEVEL


def _tally(hits: float, size: float, strays: float) -> str:
    others = plural(strays, "other") if strays > 0.5 else "no others"
    return f"{hits:,.0f} of those {plural(size, 'row')}, and {others}"


def _between(profile: Profile, last: int, first: int) -> str:
    """The roundest value above one of a column's values, and not above the next."""
    ends, about = profile.line.values[[last, first]], "" if profile.exact else "about "
    if not profile.exact and profile.kind != "number" and profile.dtype is not None:
        ends = from_floats(ends, profile.dtype)
    if ends.dtype.kind == "M" and (day := ends[1:].astype("M8[D]")) > ends[0]:
        return about + labels_of(day)[0]
    low, high = ends.tolist()
    if ends.dtype.kind in "fiu" and isfinite(high - low):
        widest = ceil(log10(max(abs(low), abs(high))))
        for digits in range(-widest - 1, 1 - floor(log10(high - low))):
            if low < (value := round(low + (high - low) / 2, digits)) <= high:
                return f"{about}{value:z,.{max(digits, 0)}f}"
    return about + labels_of(ends)[1]
