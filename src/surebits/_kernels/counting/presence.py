"""Count the documents of each class that hold each token."""

import numpy as np

from surebits._kernels.compiler import inplace_kernel
from surebits._kernels.counting.cells import prefetch
from surebits._kernels.counting.lanes import load, store

RUN = 2**16 - 1  # documents that are counted together, so that two counters fit in 32 bits
AHEAD = 4  # documents. In order of class they lie scattered, which the processor cannot foresee


@inplace_kernel
def count_presence(
    tokens: np.ndarray,
    documents: np.ndarray,
    weights: np.ndarray | None,
    seen: np.ndarray,
    sums: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Write the cells of token ``x`` and class ``y``, and return how many. They may repeat.

    ``documents[(start, stop, class), document]`` is sorted by class, so one running count for
    each token is enough however many classes there are. ``seen[token]`` packs the last document
    with it above that count, and the lane ``sums[token]`` adds up any ``weights``; a last lane is
    scratch. Both start as zeros. A token out of range gives -1.
    """
    size = documents.shape[1]
    found = flushed = first = 0
    for document in range(size):
        mark = (document - first + 1) << 16
        ahead = min(document + AHEAD, size - 1)
        for at in range(
            documents[0, ahead], min(documents[1, ahead], documents[0, ahead] + 256), 16
        ):
            prefetch(np.int64(tokens.ctypes.data) + at * tokens.itemsize)
        if weights is not None:
            for layer in range(len(weights)):
                sums[-1, layer] = weights[layer, document]
            weight = load(sums, len(seen))
        for at in range(np.uint64(documents[0, document]), np.uint64(documents[1, document])):
            token = np.uint64(tokens[at])
            if token >= np.uint64(len(seen)):
                return -1
            last = np.int64(seen[token])
            if last >= mark:
                continue
            seen[token] = (mark + 1) + (last & RUN)
            if last == 0:
                x[found] = token
                found += 1
            if weights is not None:
                store(sums, token, load(sums, token) + weight)
        if document + 1 < min(size, first + RUN) and (
            documents[2, document + 1] == documents[2, document]
        ):
            continue
        for cell in range(flushed, found):
            token, y[cell] = np.uint64(x[cell]), documents[2, document]
            totals[0, cell], seen[token] = seen[token] & RUN, 0
            if weights is not None:
                for layer in range(len(weights)):
                    totals[layer, cell], sums[token, layer] = sums[token, layer], 0.0
        flushed, first = found, document + 1
    return found
