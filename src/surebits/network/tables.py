"""A node's conditional probability table, and how large tables may be."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from surebits.support.messages import plural, quoted

MAX_CELLS = 50_000_000  # in all of a network's tables, at 8 bytes each
MAX_PARENTS = 62  # a NumPy array has at most 64 axes
CODES = "codes"

State = str | int | float | None  # None is the missing value


class Node(NamedTuple):
    """All that a network holds about one column."""

    states: tuple[State, ...]
    parents: tuple[str, ...] = ()
    table: np.ndarray = np.empty(0)  # float64, an axis for each parent and a last for the state
    edges: np.ndarray | None = None  # where numbers or dates were cut, if the states are bins
    means: np.ndarray | None = None  # float64, of the values in each bin; of times, in seconds
    read_as: str | None = None  # `CODES` for whole numbers, or for dates a unit of the calendar


def table_rows(
    axes: Sequence[str],
    states: Mapping[str, Sequence[State]],
    codes: Mapping[str, np.ndarray],
    length: int,
) -> np.ndarray:
    """Where each row of data falls in a table with these axes, once it is flattened."""
    places = np.zeros(length, np.int32)
    for axis in axes:
        places *= len(states[axis])
        places += codes[axis]
    return places


def check_sizes(shapes: Mapping[str, Sequence[int]]) -> None:
    """Refuse tables that are too large, before any is allocated."""
    for name, shape in shapes.items():
        if len(shape) - 1 > MAX_PARENTS:
            raise ValueError(
                f"{quoted(name)} has {len(shape) - 1} parents; the limit is {MAX_PARENTS}."
            )
    cells = {name: prod(map(int, shape)) for name, shape in shapes.items()}
    if sum(cells.values()) > MAX_CELLS:
        name = max(cells, key=cells.__getitem__)
        raise ValueError(
            f"The table of {quoted(name)} would hold {cells[name]:,} probabilities, for "
            f"{plural(len(shapes[name]) - 1, 'parent')}, and a whole network may hold "
            f"{MAX_CELLS:,}. Give it fewer parents (max_parents) or fewer states (bins)."
        )
