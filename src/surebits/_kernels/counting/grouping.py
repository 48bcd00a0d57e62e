"""Sort rows into the cells of a family, and count every other column within a cell."""

from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, step
from surebits._kernels.counting.bitsets import popcount

MAX_STATES = 1 << 16  # codes and sort keys are uint16
LOW_BITS = np.uint64(0x0101010101010101)
LANE_LIMIT = 255  # what a byte can count


class DistinctRows(NamedTuple):
    """The distinct rows of a table. Those that count exactly once come first."""

    codes: np.ndarray  # uint16[column, row]
    sizes: np.ndarray  # int64[column], the number of states
    weights: np.ndarray  # float64[row], how much each row counts
    singles: int  # how many rows have weight 1
    offsets: np.ndarray  # int64[column + 1], a column's states among the marks; none if too many
    marks: np.ndarray  # uint64[row, word], a bit for each state that the row is in


class Grouping(NamedTuple):
    """One thread's workspace for the cells of a family, by parents' states, then child's."""

    family: np.ndarray  # int64[column + 1], the child and then its parents
    order: np.ndarray  # uint32[row], the rows, cell by cell and ascending within each
    bounds: np.ndarray  # int64[cell + 1], where each cell starts in `order`
    mass: np.ndarray  # float64[cell]
    closes: np.ndarray  # bool[cell], whether it is the last of its parents' configuration
    keys: np.ndarray  # uint16[row]
    spare: np.ndarray  # uint32[row]
    key_rows: np.ndarray  # uint32[key]
    key_extra: np.ndarray  # float64[key], weight beyond one a row
    lanes: np.ndarray  # uint8[64]


def new_grouping(rows: DistinctRows) -> Grouping:
    columns, length = rows.codes.shape
    return Grouping(
        family=np.empty(columns + 1, np.int64),
        order=np.empty(length, np.uint32),
        bounds=np.zeros(length + 1, np.int64),
        mass=np.empty(length),
        closes=np.empty(length, bool),
        keys=np.empty(length, np.uint16),
        spare=np.empty(length, np.uint32),
        key_rows=np.empty(MAX_STATES, np.uint32),
        key_extra=np.empty(MAX_STATES),
        lanes=np.empty(64, np.uint8),
    )


@inplace_kernel
def set_marks(rows: DistinctRows, start: int, stop: int) -> None:
    """Fill in these rows' marks. In a word, state 8k + j is bit k of byte j."""
    for block in range(start, stop, 512):  # a block's marks stay in the cache for all columns
        marks = rows.marks[block : min(block + 512, stop)]
        for column in range(len(rows.sizes)):
            if rows.offsets[column] == rows.offsets[column + 1]:
                continue
            codes, offset = rows.codes[column, block:], rows.offsets[column]
            for row in range(len(marks)):
                state = offset + codes[row]
                marks[row, np.uint64(state >> 6)] |= np.uint64(1) << np.uint64(_swap(state & 63))


@inline_step
def _swap(position: int) -> int:
    return (position & 7) << 3 | position >> 3


@step
def find_cells(rows: DistinctRows, cells: Grouping, members: int, ordered: bool) -> int:
    """Find the cells of `cells.family[:members]` and return how many there are.

    Only with `ordered` is `cells.order` sure to be filled in.
    """
    family = cells.family[:members]
    used, bound = _make_keys(rows, cells, family)
    if used == members:
        count = _cells_from_keys(rows, cells, bound)
        if ordered:
            place_rows(cells.keys, cells.key_rows[:bound], cells.order)
        return count
    # The table is too large to lay out, so sort by a few columns at a time.
    place_rows(cells.keys, cells.key_rows[:bound], cells.order)
    while used < members:
        more, bound = _make_keys(rows, cells, family[used:])
        _place_rows_again(cells, bound)
        used += more
    return _cells_from_order(rows, cells, family)


@step
def _make_keys(rows: DistinctRows, cells: Grouping, columns: np.ndarray) -> tuple[int, int]:
    """Combine as many columns as fit into one key, and count the rows that have each key."""
    keys, key_rows = cells.keys, cells.key_rows
    limit = min(MAX_STATES, 8 * len(keys))
    codes = rows.codes[columns[0]]
    for row in range(len(keys)):
        keys[row] = codes[row]
    used, bound = 1, rows.sizes[columns[0]]
    while used < len(columns) and bound * rows.sizes[columns[used]] <= limit:
        codes, stride = rows.codes[columns[used]], np.uint16(bound)
        for row in range(len(keys)):
            keys[row] += codes[row] * stride
        bound *= rows.sizes[columns[used]]
        used += 1
    for key in range(bound):
        key_rows[key] = 0
    for row in range(len(keys)):
        key_rows[keys[row]] += 1
    return used, bound


@step
def _cells_from_keys(rows: DistinctRows, cells: Grouping, bound: int) -> int:
    extra, keys, weights = cells.key_extra, cells.keys[rows.singles :], rows.weights[rows.singles :]
    for key in range(bound):
        extra[key] = 0.0
    for row in range(len(keys)):
        extra[keys[row]] += weights[row] - 1.0
    count, states = 0, rows.sizes[cells.family[0]]
    for first in range(0, bound, states):
        for key in range(first, first + states):
            if cells.key_rows[key]:
                cells.bounds[count + 1] = cells.bounds[count] + cells.key_rows[key]
                cells.mass[count] = cells.key_rows[key] + extra[key]
                cells.closes[count] = False
                count += 1
        if count:
            cells.closes[count - 1] = True
    return count


@inline_step
def _counts_to_starts(counts: np.ndarray) -> None:
    start = 0
    for key in range(len(counts)):
        counts[key], start = start, start + counts[key]


@step
def place_rows(keys: np.ndarray, counts: np.ndarray, order: np.ndarray) -> None:
    """Sort the rows by key into `order`. Each key's count becomes where its rows end."""
    _counts_to_starts(counts)
    for row in range(len(keys)):
        place = counts[keys[row]]
        counts[keys[row]] = place + 1
        order[place] = row


@step
def _place_rows_again(cells: Grouping, bound: int) -> None:
    """A stable sort, so that rows with equal keys keep the order that they have."""
    keys, places, order, before = cells.keys, cells.key_rows[:bound], cells.order, cells.spare
    _counts_to_starts(places)
    for place in range(len(order)):
        before[place] = order[place]
    for row in before:
        order[places[keys[row]]] = row
        places[keys[row]] += 1


@step
def _cells_from_order(rows: DistinctRows, cells: Grouping, family: np.ndarray) -> int:
    order, count, mass = cells.order, 0, 0.0
    for place in range(len(order)):
        row, last = order[place], place + 1 == len(order)
        mass += rows.weights[row]
        member = len(family) - 1  # the most significant one in which the next row differs
        while member >= 0 and not last:
            if rows.codes[family[member], row] != rows.codes[family[member], order[place + 1]]:
                break
            member -= 1
        if member >= 0:
            cells.bounds[count + 1], cells.mass[count] = place + 1, mass
            cells.closes[count] = last or member > 0
            count, mass = count + 1, 0.0
    return count


@inline_step
def count_marks(
    rows: DistinctRows, members: np.ndarray, lanes: np.ndarray, counts: np.ndarray
) -> None:
    """Add up how much of these rows is in each state of every marked column."""
    singles = len(members)
    while singles and members[singles - 1] >= rows.singles:
        singles -= 1
        _add_row(rows.marks[members[singles]], rows.weights[members[singles]], counts)
    for start in range(0, singles, LANE_LIMIT):
        block = members[start : min(start + LANE_LIMIT, singles)]
        for word in range(rows.marks.shape[1]):
            _count_bits(rows.marks[:, word], block, lanes.view(np.uint64))
            states = counts[64 * word : 64 * word + 64]
            for state in range(len(states)):
                states[state] += lanes[state]


@inline_step
def _add_row(marks: np.ndarray, weight: float, counts: np.ndarray) -> None:
    for word in range(len(marks)):
        bits = marks[word]
        while bits:
            below = bits - np.uint64(1)
            counts[np.uint64(64 * word + _swap(popcount(~bits & below)))] += weight
            bits &= below


@inline_step
def _count_bits(words: np.ndarray, block: np.ndarray, lanes: np.ndarray) -> None:
    """Count all 64 bit positions at once: byte j of sum k counts bit k of byte j."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = np.uint64(0)
    for place in range(len(block)):
        word = words[block[place]]
        s0 += word & LOW_BITS
        s1 += word >> np.uint64(1) & LOW_BITS
        s2 += word >> np.uint64(2) & LOW_BITS
        s3 += word >> np.uint64(3) & LOW_BITS
        s4 += word >> np.uint64(4) & LOW_BITS
        s5 += word >> np.uint64(5) & LOW_BITS
        s6 += word >> np.uint64(6) & LOW_BITS
        s7 += word >> np.uint64(7) & LOW_BITS
    lanes[0], lanes[1], lanes[2], lanes[3] = s0, s1, s2, s3
    lanes[4], lanes[5], lanes[6], lanes[7] = s4, s5, s6, s7
