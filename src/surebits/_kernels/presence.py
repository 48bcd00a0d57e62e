"""Count the documents of each class that hold each token, and assess those counts."""

import math

import numpy as np

from surebits._kernels.compiler import kernel
from surebits._kernels.information import assess_table
from surebits._kernels.lean import inline_step, lean

# Sums of the same amounts in another order differ by less than this share.
ROUNDING = 1e-11


@lean
def count_presence(
    tokens: np.ndarray,
    documents: np.ndarray,
    loads: np.ndarray | None,
    seen: np.ndarray,
    sums: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Write the cells of token ``x`` and class ``y``, and return how many there are.

    ``documents[(start, stop, class), document]`` is sorted by class, so one running count for
    each token is enough however many classes there are. ``seen[token]`` holds the last document
    with it, from 1, and that count; ``sums[token]`` takes its place where there are ``loads``.
    Both start as zeros, and their last entry stands for any token out of range.
    """
    size, spare = documents.shape[1], np.uint64(len(seen) - 1)
    found = flushed = first = 0
    for document in range(size):
        for at in range(documents[0, document], documents[1, document]):
            token = min(np.uint64(tokens[np.uint64(at)]), spare)
            last = seen[token, 0]
            seen[token, 0] = document + 1
            x[np.uint64(found)] = token  # stands only if new to this class
            found += last <= first
            if loads is None:
                seen[token, 1] += last <= document
            elif last <= document:
                for layer in range(len(loads)):
                    sums[token, layer] += loads[layer, document]
        if document + 1 < size and documents[2, document + 1] == documents[2, document]:
            continue
        for cell in range(flushed, found):
            token, y[cell] = np.uint64(x[cell]), documents[2, document]
            if loads is None:
                totals[0, cell], seen[token, 1] = seen[token, 1], 0
            else:
                for layer in range(len(loads)):
                    totals[layer, cell], sums[token, layer] = sums[token, layer], 0.0
        flushed, first = found, document + 1
    return found


@kernel
def assess_presence(
    starts: np.ndarray,
    cells: np.ndarray,
    sizes: np.ndarray,
    weighted: np.ndarray | None,
    correction: int,
    out: np.ndarray,
) -> None:
    """Assess each token's table of presence against class.

    Its cells are ``cells[starts[i]:starts[i + 1]]``, each a class and then its totals, and
    ``sizes[layer, class]`` holds those of all documents. ``weighted`` is None, or scratch in the
    shape that `assess_table` takes. ``out[i]`` gets the score, the raw information, the chance
    part, the p-value and the class pointed to.
    """
    rows, mass = np.empty((1, 2, sizes.shape[1])), sizes[len(sizes) // 2]
    total = mass.sum()
    for token in range(len(starts) - 1):
        for j in range(sizes.shape[1]):
            rows[0, 0, j], rows[0, 1, j] = 0.0, sizes[0, j]
            if weighted is not None:
                weighted[0, 0, 1, j], weighted[1, 0, 1, j] = sizes[1, j], sizes[2, j]
        own = cells[starts[token] : starts[token + 1]]
        for cell in range(len(own)):
            j = int(own[cell, 0])
            rest = sizes[0, j] - own[cell, 1]
            rows[0, 0, j] = own[cell, 1]
            rows[0, 1, j] = rest if rest > min(ROUNDING * sizes[0, j], 0.5) else 0.0
            if weighted is not None:
                weighted[0, 0, 0, j], weighted[1, 0, 0, j] = own[cell, 2], own[cell, 3]
                # Subtraction may lose the lightest rows: keep their sums possible.
                light = max(sizes[1, j] - own[cell, 2], 1e-16 * sizes[1, j])
                least = light * light / max(rest, 1e-16)
                weighted[0, 0, 1, j] = light
                weighted[1, 0, 1, j] = max(sizes[2, j] - own[cell, 3], least)
        found = assess_table(rows, weighted, correction, np.bool_(True))
        out[token, 0], out[token, 1], out[token, 2] = found.score, found.raw, found.chance
        out[token, 3], out[token, 4] = found.p_value, _pointed_to(own, mass, total)


@inline_step
def _pointed_to(cells: np.ndarray, mass: np.ndarray, total: float) -> float:
    """The first class with the greatest k log(k/μ), or -1 if none holds more than its share."""
    layer, holders = cells.shape[1] // 2, 0.0
    for cell in range(len(cells)):
        holders += cells[cell, layer]
    best, most = -1.0, 0.0
    for cell in range(len(cells)):
        k = cells[cell, layer]
        log_lift = math.log((k / holders) / (mass[int(cells[cell, 0])] / total))
        if k * (log_lift - ROUNDING) > most:
            best, most = cells[cell, 0], k * log_lift
    return best
