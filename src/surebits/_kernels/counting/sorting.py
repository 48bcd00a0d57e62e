"""The order of whole numbers, by radix. NumPy's vector sort is several times as slow on Zen 4."""

import numpy as np

from surebits._kernels.compiler import inline_step, kernel, step

PLACE_BITS = 31  # below a key's leading bits, in one word
DIGITS, WIDEST_DIGIT = 3, 11
SHORT_RUN = 24  # so few keys are sorted by insertion
_u = np.uint64


@kernel
def radix_order(keys: np.ndarray) -> np.ndarray:
    """The positions that sort fewer than 2³¹ int64 keys. Equal ones stay in order.

    Keys are sorted by their leading digits, and then each run that shares those is sorted again.
    """
    order, words = np.empty(len(keys), np.int64), np.empty((2, len(keys)), np.uint64)
    for i in range(len(keys)):
        order[i] = i
    counts = np.empty((DIGITS, 1 << WIDEST_DIGIT), np.uint32)
    runs, waiting = np.empty((len(keys) // SHORT_RUN + 1, 2), np.int64), 1
    runs[0, 0], runs[0, 1] = 0, len(keys)
    while waiting and len(keys):
        waiting -= 1
        first, stop = runs[waiting, 0], runs[waiting, 1]
        own = order[first:stop]
        if _sort_by_leading_digits(keys, own, words, counts):
            continue
        leading, start = words[DIGITS % 2], 0
        for i in range(1, len(own) + 1):
            if i < len(own) and not (leading[_u(i)] ^ leading[_u(i - 1)]) >> _u(PLACE_BITS):
                continue
            if i - start > SHORT_RUN:
                runs[waiting, 0], runs[waiting, 1], waiting = first + start, first + i, waiting + 1
            elif i - start > 1:
                _insertion_sort(keys, own[start:i])
            start = i
    return order


@step
def _sort_by_leading_digits(
    keys: np.ndarray, order: np.ndarray, words: np.ndarray, counts: np.ndarray
) -> bool:
    """Sort some positions in place, and say whether the keys have no further digits."""
    low = high = keys[order[0]]
    for i in range(len(order)):
        words[0, i] = key = keys[_u(order[i])]
        low, high = min(low, key), max(high, key)
    if low == high:
        return True
    width = min(max((_bits(_u(len(order))) + 17) // DIGITS, 6), WIDEST_DIGIT)
    dropped, mask = _u(max(_bits(_u(high - low)) - DIGITS * width, 0)), _u((1 << width) - 1)
    for digit in range(DIGITS):
        for value in range(1 << width):
            counts[digit, value] = 0
    for i in range(len(order)):
        leading = (words[0, i] - _u(low)) >> dropped
        words[0, i] = leading << _u(PLACE_BITS) | _u(order[i])
        for digit in range(DIGITS):
            counts[digit, leading >> _u(digit * width) & mask] += 1
    for digit in range(DIGITS):
        places, below = counts[digit], np.uint32(0)
        for value in range(1 << width):
            places[value], below = below, np.uint32(below + places[value])
        source, goal, shift = words[digit % 2], words[1 - digit % 2], _u(PLACE_BITS + digit * width)
        for i in range(len(order)):
            value = source[i] >> shift & mask
            goal[places[value]] = source[i]
            places[value] += 1
    for i in range(len(order)):
        order[i] = words[DIGITS % 2, i] & _u((1 << PLACE_BITS) - 1)
    return not dropped


@inline_step
def _bits(number: np.uint64) -> int:
    bits = 0
    while number:
        number, bits = number >> _u(1), bits + 1
    return bits


@inline_step
def _insertion_sort(keys: np.ndarray, order: np.ndarray) -> None:
    for i in range(1, len(order)):
        place, at = order[i], i
        while at and keys[order[at - 1]] > keys[place]:
            order[at], at = order[at - 1], at - 1
        order[at] = place


@kernel
def sum_runs(layers: np.ndarray, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """float64[layer, run]: the sum of each run of rows, which are taken in some order."""
    totals = np.empty((len(layers), len(starts) - 1))
    for layer in range(len(layers)):
        run, total, lost = -1, 0.0, 0.0
        for i in range(len(order)):  # Kahan's sums, with no branch on the length of a run
            first = starts[_u(run + 1)] == i
            run, total, lost = run + first, total * (1 - first), lost * (1 - first)
            term = layers[layer, _u(order[i])] - lost
            total, lost = total + term, ((total + term) - total) - term
            totals[layer, _u(run)] = total
    return totals
