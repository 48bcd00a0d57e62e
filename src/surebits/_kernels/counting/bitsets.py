"""Sets as the bits of 64-bit words."""

from typing import Any

import numpy as np
from numba.extending import intrinsic, overload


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
