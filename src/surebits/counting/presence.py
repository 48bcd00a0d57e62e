"""Count the documents of each class that hold each token."""

import numpy as np

from surebits._kernels.counting.lanes import WORDS
from surebits._kernels.counting.presence import RUN, count_presence
from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.support.threads import spans, thread_map


def presence_cells(
    tokens: Codes, starts: np.ndarray, stops: np.ndarray, classes: Codes, row_weights: RowWeights
) -> Cells:
    """Cells of token by class. Row ``i`` holds ``tokens[starts[i]:stops[i]]``, each once."""
    order = classes.array.argsort(kind="stable")
    size, codes = tokens.size, tokens.array
    if codes.itemsize > 4:  # an entry outside the columns must stay outside
        codes = codes.clip(-1, size)
    codes = np.ascontiguousarray(codes, np.int32)

    def count(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = order[span]
        documents = np.array([part.take(rows) for part in (starts, stops, classes.array)], np.int64)
        seen, sums = (
            np.zeros(size, np.uint32),
            np.zeros((0 if row_weights.plain else size + 1, WORDS)),
        )
        runs = classes.size + len(rows) // RUN
        most = min(int((documents[1] - documents[0]).sum()), size * runs)
        (x, y), totals = np.empty((2, most), np.int32), np.empty((row_weights.depth, most))
        found = count_presence(codes, documents, row_weights[rows].layers, seen, sums, x, y, totals)
        if found < 0:
            raise ValueError("The sparse matrix has an entry outside its columns.")
        return x[:found], y[:found], totals[:, :found]

    parts = thread_map(count, spans(len(order), len(codes) // 2))
    x, y, totals = (np.concatenate(pieces, axis=-1) for pieces in zip(*parts, strict=True))
    return count_cells(Codes(x, size), Codes(y, classes.size), RowWeights(totals))
