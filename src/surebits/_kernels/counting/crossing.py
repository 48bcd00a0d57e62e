"""Count the tables of many columns against many others at once.

A *band* is some columns side by side: ``codes[column, row]``, with the states of column ``i``
numbered from ``offsets[i]``. One band's rows are grouped by state. In the other, each row is a
lane with a bit set for each of its states. Adding up a group's lanes, in counters that are sliced
into a lane for each binary digit, gives one line of all the tables in a few cycles a row.
"""

from typing import NamedTuple

import numpy as np

from surebits._kernels.compiler import inline_step, inplace_kernel, kernel, step
from surebits._kernels.counting.grouping import place_rows
from surebits._kernels.counting.lanes import BITS, WORDS, Lane, load, store

DIGITS = 16
BLOCK = 2 ** (DIGITS - 1)  # rows grouped together; their lanes stay in the cache
STREAMS = 8  # counters for each state, so that a run of one state does not wait on itself

_BIT = (1 << np.arange(32)).astype(np.uint32)


class Groups(NamedTuple):
    """Each block's rows, in order of state."""

    order: np.ndarray  # uint16[column, row], counted from the start of the block
    sizes: np.ndarray  # int64[block, state]


class Adder(NamedTuple):
    """One thread's workspace for adding lanes."""

    digits: np.ndarray  # uint64[digit, word], the sliced counters; zero between sums
    halves: np.ndarray  # uint32, a flat view of the digits
    carries: np.ndarray  # uint64[turn, word]
    turns: np.ndarray  # uint16: 0, 1, 2, ...
    sums: np.ndarray  # uint32[state], of one group
    totals: np.ndarray  # uint32[state], of one block


def new_adder() -> Adder:
    digits, turns = np.zeros((DIGITS, WORDS), np.uint64), np.arange(BLOCK // 16, dtype=np.uint16)
    carries, (sums, totals) = np.empty((len(turns), WORDS), np.uint64), np.empty((2, BITS), "u4")
    return Adder(digits, digits.view(np.uint32).ravel(), carries, turns, sums, totals)


@kernel
def group_rows(codes: np.ndarray, offsets: np.ndarray, groups: Groups) -> None:
    """Fill in the groups, by a counting sort."""
    keys = np.empty(BLOCK, np.uint16)
    for column in range(len(codes)):
        states = offsets[column + 1] - offsets[column]
        places = np.empty(states * STREAMS, np.uint32)
        for block in range(len(groups.sizes)):
            rows = codes[column, block * BLOCK : (block + 1) * BLOCK]
            order, sizes = groups.order[column, block * BLOCK :], groups.sizes[block]
            for key in range(len(places)):
                places[key] = 0
            for row in range(len(rows)):
                keys[row] = rows[row] * STREAMS + (row & (STREAMS - 1))
            for row in range(len(rows)):
                places[keys[row]] += 1
            place_rows(keys[: len(rows)], places, order)
            start = 0
            for state in range(states):
                end = np.int64(places[(state + 1) * STREAMS - 1])
                sizes[offsets[column] + state], start = end - start, end


@kernel
def mark_rows(codes: np.ndarray, offsets: np.ndarray, lanes: np.ndarray) -> None:
    """Write each row's lane."""
    words = np.zeros((WORDS, 512), np.uint64)
    for start in range(0, len(lanes), 512):
        marks = lanes[start : start + 512]
        for column in range(len(codes)):
            states = codes[column, start:]
            for word in range(offsets[column] // 64, (offsets[column + 1] + 63) // 64):
                bits, first = words[word], offsets[column] - 64 * word
                for row in range(len(marks)):
                    bit = np.uint64(first + states[row])
                    bits[row] |= np.uint64(1) << bit if bit < np.uint64(64) else np.uint64(0)
        for row in range(len(marks)):
            for word in range(WORDS):
                marks[row, word], words[word, row] = words[word, row], 0


@inplace_kernel
def cross_lanes(
    groups: Groups, offsets: np.ndarray, lanes: np.ndarray, adder: Adder, joint: np.ndarray
) -> None:
    """Add to ``joint[grouped state, marked state]`` the rows that are in both.

    The first column gives a block's totals. They spare each later one its largest group.
    """
    sums, totals = adder.sums[: joint.shape[1]], adder.totals[: joint.shape[1]]
    for block in range(len(groups.sizes)):
        marks, sizes = lanes[block * BLOCK :], groups.sizes[block]
        # Reading the block in order brings it from memory far sooner than its groups would.
        for row in range(0, min(len(marks), BLOCK), 2):
            adder.carries[0, 0] ^= marks[row, 0]
        for i in range(len(totals)):
            totals[i] = 0
        for column in range(len(groups.order)):
            largest = offsets[column]
            for state in range(offsets[column], offsets[column + 1]):
                largest = state if sizes[state] > sizes[largest] else largest
            order, rest = groups.order[column, block * BLOCK :], joint[largest]
            for i in range(len(totals) if column else 0):
                rest[i] += totals[i]
            for state in range(offsets[column], offsets[column + 1]):
                rows, order, line = order[: sizes[state]], order[sizes[state] :], joint[state]
                if len(rows) and not (column and state == largest):
                    _sum_lanes(marks, rows, adder)
                    for i in range(len(sums)):
                        line[i] += sums[i]
                    for i in range(len(sums)):
                        if column:
                            rest[i] -= sums[i]
                        else:
                            totals[i] += sums[i]


@step
def _sum_lanes(lanes: np.ndarray, rows: np.ndarray, adder: Adder) -> None:
    """Set ``adder.sums`` to how many of these rows have each bit set."""
    digits, used = adder.digits, 0
    while len(rows) >> used:
        used += 1
    for digit in range(0, used, 4):
        for i in range(len(rows) // 16 * 16, len(rows)):
            carry = load(lanes, rows[i])
            for higher in range(digit, used):
                before = load(digits, higher)
                store(digits, higher, before ^ carry)
                carry = before & carry
        _add_sixteens(lanes, rows, digits[digit:], adder.carries)
        lanes, rows = adder.carries, adder.turns[: len(rows) // 16]
    for half in range(2 * WORDS):
        sums = adder.sums[32 * half : 32 * half + 32]
        for bit in range(len(sums)):
            sums[bit] = 0
        for digit in range(used):
            bits, worth = adder.halves[2 * WORDS * digit + half], np.uint32(1 << digit)
            adder.halves[2 * WORDS * digit + half] = 0
            for bit in range(len(sums)):
                sums[bit] += worth if bits & _BIT[bit] else np.uint32(0)


@inline_step
def _add_sixteens(
    lanes: np.ndarray, rows: np.ndarray, digits: np.ndarray, carries: np.ndarray
) -> None:
    """Harley and Seal's tree of adders: every 16 rows change four digits and leave one carry."""
    ones, twos, fours, eights = load(digits, 0), load(digits, 1), load(digits, 2), load(digits, 3)
    for turn in range(len(rows) // 16):
        ones, twos, a = _add_four(lanes, rows, 16 * turn, ones, twos)
        ones, twos, b = _add_four(lanes, rows, 16 * turn + 4, ones, twos)
        fours, first = _add(fours, a, b)
        ones, twos, a = _add_four(lanes, rows, 16 * turn + 8, ones, twos)
        ones, twos, b = _add_four(lanes, rows, 16 * turn + 12, ones, twos)
        fours, second = _add(fours, a, b)
        eights, sixteens = _add(eights, first, second)
        store(carries, turn, sixteens)
    store(digits, 0, ones)
    store(digits, 1, twos)
    store(digits, 2, fours)
    store(digits, 3, eights)


@inline_step
def _add_four(
    lanes: np.ndarray, rows: np.ndarray, at: int, ones: Lane, twos: Lane
) -> tuple[Lane, Lane, Lane]:
    a, b = load(lanes, rows[np.uint64(at)]), load(lanes, rows[np.uint64(at + 1)])
    ones, first = _add(ones, a, b)
    a, b = load(lanes, rows[np.uint64(at + 2)]), load(lanes, rows[np.uint64(at + 3)])
    ones, second = _add(ones, a, b)
    twos, fours = _add(twos, first, second)
    return ones, twos, fours


@inline_step
def _add(total: Lane, a: Lane, b: Lane) -> tuple[Lane, Lane]:
    """The sum of three bits, and its carry, in every position."""
    either = a ^ b
    return total ^ either, (a & b) | (total & either)
