"""Row values added up by the states of many columns, and a digest of each row's states."""

import numpy as np

from surebits._kernels.coding.hashing import mix
from surebits._kernels.compiler import inplace_kernel, kernel
from surebits._kernels.counting.lanes import WORDS, load, store

BLOCK = 2048  # rows whose values stay in the cache while the columns go by


@kernel
def add_by_state(
    codes: np.ndarray, columns: np.ndarray, starts: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    """``sums[starts[column] + codes[column, row]] += values[:, row]``, of up to WORDS values."""
    lanes = np.zeros((BLOCK, WORDS))
    for first in range(0, values.shape[1], BLOCK):
        for word in range(len(values)):
            line = values[word, first : first + BLOCK]
            for row in range(len(line)):
                lanes[row, word] = line[row]
        for column in columns:
            states, own = codes[column, first : first + BLOCK], sums[starts[column] :]
            for row in range(len(states)):
                store(own, states[row], load(own, states[row]) + load(lanes, row))


@inplace_kernel
def add_weighted(
    states: np.ndarray, values: np.ndarray, masses: np.ndarray, sums: np.ndarray
) -> None:
    """``sums[states[row], line] += values[line, row] * masses[row]``."""
    for row in range(len(states)):
        state, mass = np.uint64(states[row]), masses[row]
        for line in range(len(values)):
            sums[state, line] += values[line, row] * mass


@inplace_kernel
def add_to_digests(states: np.ndarray, digests: np.ndarray) -> None:
    """Mix one more column into each row's uint64 digest."""
    for row in range(len(states)):
        digests[row] = mix(digests[row], np.uint64(states[row]) + np.uint64(1))
