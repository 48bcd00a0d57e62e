"""How much each row counts: the one home of what counts and sampling weights mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# Squares of weights are summed, and must neither overflow nor vanish.
MAX_WEIGHT = 1e100
MAX_COUNT = 1e50  # so too are products of counts


@dataclass(frozen=True, eq=False)
class RowWeights:
    """Counts repeat rows. Sampling weights ``w`` set each row's mass, and add no evidence.

    Counters add up ``layers``: nothing for plain rows, ``[count]``, or ``[count, count·w,
    count·w²]``. Those three sums are all that the statistics need of a cell.

    >>> RowWeights.of(np.array([3.0, 1.0]), np.array([1.5, 0.0])).layers.tolist()
    [[3.0, 0.0], [4.5, 0.0], [6.75, 0.0]]
    """

    layers: np.ndarray | None = None  # float64[layer, row]

    @classmethod
    def of(cls, counts: np.ndarray | None, weights: np.ndarray | None = None) -> "RowWeights":
        """From checked amounts, on the scale that they come in, so that batches add up."""
        if counts is not None and (most := counts.max(initial=0)) > MAX_COUNT:
            raise ValueError(f"A count of {most:g} is above the limit of {MAX_COUNT:g}.")
        if weights is None:
            return cls(None if counts is None else np.array(counts[None]))
        if (heaviest := weights.max(initial=0)) and not 1 / MAX_WEIGHT <= heaviest <= MAX_WEIGHT:
            raise ValueError(f"Weights as extreme as {heaviest:g} cannot be squared; rescale them.")
        layers = np.empty((3, len(weights)))
        np.multiply(weights > 0, 1.0 if counts is None else counts, out=layers[0])
        np.multiply(layers[0], weights, out=layers[1])
        np.multiply(layers[1], weights, out=layers[2])
        return cls(layers)

    @classmethod
    def concatenate(cls, parts: Sequence["RowWeights"]) -> "RowWeights":
        """The weights of some batches of one table, end to end."""
        layers = [part.layers for part in parts if part.layers is not None]
        return cls(np.hstack(layers)) if len(layers) > 1 else parts[0]

    @property
    def plain(self) -> bool:
        """Whether every row counts once."""
        return self.layers is None

    @property
    def depth(self) -> int:
        """How many sums a cell holds."""
        return 1 if self.layers is None else len(self.layers)

    @property
    def sampled(self) -> bool:
        """Whether there are sampling weights."""
        return self.depth == 3

    def counts(self, rows: int) -> np.ndarray:
        """How many rows each of these stands for."""
        return np.ones(rows) if self.layers is None else self.layers[0]

    def total(self, rows: int) -> float:
        """How many rows these stand for in all."""
        return float(rows if self.layers is None else self.layers[0].sum())

    def effective(self, rows: int) -> np.ndarray:
        """Each row's mass. Sampling weights add up to Kish's effective size, (Σw)² / Σw²."""
        if self.layers is None or not self.sampled:
            return self.counts(rows)
        return self.layers[1] * (self.layers[1].sum() / self.layers[2].sum())

    def weights(self) -> np.ndarray:
        """Each row's sampling weight, given that there are some; 0 if the row counts for none."""
        assert self.layers is not None
        return self.layers[1] / np.where(self.layers[0] > 0, self.layers[0], 1)

    def simplified(self) -> "RowWeights":
        """Without the sampling weights, if they are equal but for rounding."""
        if self.layers is None or not self.sampled:
            return self
        weights = self.weights()[self.layers[0] > 0]
        return self if np.ptp(weights) > 1e-9 * weights[0] else RowWeights(self.layers[:1])

    def design_effects(self, states: np.ndarray) -> np.ndarray:
        """Each state's typical weight Σw²/Σw, over the whole table's. All states must occur."""
        assert self.layers is not None
        mass, squares = (np.bincount(states, layer) for layer in self.layers[1:])
        return squares / mass * (mass.sum() / squares.sum())

    def __getitem__(self, rows: slice | np.ndarray) -> "RowWeights":
        """The weights of a span of rows, or of those at some positions."""
        if self.layers is None:
            return self
        return RowWeights(
            self.layers[:, rows] if isinstance(rows, slice) else self.layers.take(rows, axis=1)
        )


UNWEIGHTED = RowWeights()


def rescaled(weights: np.ndarray) -> np.ndarray:
    """Weights whose largest is about 1. Scaling by a power of two rounds nothing."""
    return weights * 2.0 ** min(1 - math.frexp(weights.max(initial=0))[1], 1023)
