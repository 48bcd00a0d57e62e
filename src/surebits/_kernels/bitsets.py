"""Sets of rows as bits: a cell of a table is then an AND and a count of the ones."""

from typing import Any

import numpy as np
from numba.extending import intrinsic, overload

from surebits._kernels.compiler import inline, kernel


def popcount(word: np.uint64) -> int:
    """How many bits of a word are set; one instruction when compiled."""
    return int(word).bit_count()


@intrinsic
def _ctpop(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda word: np.int64(_ctpop(word))


def word_count(bits: int) -> int:
    """How many 64-bit words hold this many bits."""
    return (bits + 63) // 64


@kernel
def pack_states(codes: np.ndarray, bitsets: np.ndarray) -> None:
    """Set each row's bit in the bitset of its state. `bitsets` is zeroed uint64[state, word].

    States past the last bitset are skipped, since the last one follows from the margins.
    """
    for word in range(bitsets.shape[1]):
        block = codes[64 * word : 64 * word + 64]
        for bit in range(len(block)):
            state = np.uint64(block[bit])
            if state < np.uint64(len(bitsets)):
                bitsets[state, word] |= np.uint64(1) << np.uint64(bit)


@inline
def count_both(first: np.ndarray, second: np.ndarray) -> int:
    """How many rows are in both of two bitsets."""
    count = 0
    for word in range(len(first)):
        count += popcount(first[word] & second[word])
    return count


@kernel
def count_table(first: np.ndarray, second: np.ndarray, table: np.ndarray) -> None:
    """Fill `table[i, j]` with the number of rows in both `first[i]` and `second[j]`."""
    for i in range(len(first)):
        for j in range(len(second)):
            table[i, j] = count_both(first[i], second[j])
