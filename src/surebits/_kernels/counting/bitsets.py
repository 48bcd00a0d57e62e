"""Sets as the bits of 64-bit words."""

from typing import Any

from surebits._kernels.compiler import intrinsic


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    """How many bits of a word are set, in one instruction."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def word_count(bits: int) -> int:
    """How many 64-bit words hold this many bits."""
    return (bits + 63) // 64
