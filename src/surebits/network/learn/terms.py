"""The terms by which numbers are scored, and their products with those of all other columns.

The constants were fitted to the simulated and the real tables of `benchmarks/measurements.py`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surebits._kernels.network.gram import SMOOTH, START, STOP, Gram, add_informations, new_factor
from surebits.counting.families import Folded
from surebits.stats.terms import Variable, over_blocks

DEGREE = 3  # a number's normal score, and two curves of its rank
INDICATORS = 16  # of a category's commonest states
ROWS_A_TERM = 10  # off a number's commonest value, or in a category's state
BEND_SHARE, BEND_BITS = 1.05, 0.002  # curves must tell this much more than a line, a row
LEAST_BITS = 0.0005  # a row, that a link to a number must carry: no model of numbers is exact
RIDGE = 1e-4  # keeps the information between copies finite
EM_ROUNDS = 16  # the products of the later half are averaged
FIRST_LOOK = 4096  # rows
BLOCK = 2**21  # terms × rows that are multiplied at a time


@dataclass(frozen=True, eq=False)
class Terms:
    """Each column's terms as float64[term, state]. Estimated gaps are NaN."""

    folded: Folded  # with a state for each of a number's ranks
    by_state: Sequence[np.ndarray]
    bounds: np.ndarray  # as in `Gram`
    products: np.ndarray

    @property
    def gram(self) -> Gram:
        """As the kernels take them."""
        return Gram(self.products, self.bounds)

    def charges(self, total: float, relative_penalty: float, inflation: np.ndarray) -> np.ndarray:
        """The bits that each link pays in so many rows, where gaps inflate what chance gives."""
        pairs = self.parameters
        least = LEAST_BITS + relative_penalty * np.minimum.outer(self.closest, self.closest)
        # What NML charges for a parameter (Rissanen 1996), and at least what Akaike does.
        bits = math.log2(max(total / (2 * math.pi), math.e**2)) / 2
        cost = pairs * np.outer(inflation, inflation) * bits
        return cost + (pairs > 0) * total * least

    @cached_property
    def parameters(self) -> np.ndarray:
        """int[column, column]: the products of two columns' terms that counts do not cover."""
        every, counted = (self.bounds[:, end] - self.bounds[:, START] for end in (STOP, SMOOTH))
        return np.outer(every, every) - np.outer(counted, counted)

    @cached_property
    def closest(self) -> np.ndarray:
        """Each column's largest information with any other, up to a bit."""
        starts, _, stops = self.bounds.T
        return (
            _pairwise(self.products, stops > starts, starts, stops).max(axis=(0, 1, 2)).clip(0, 1)
        )

    def information(self, x: int, y: int, given: Sequence[int]) -> float:
        """What numbers add to I(x;y|given), in bits a row."""
        return self._information(x, y, given, STOP) - self._information(x, y, given, SMOOTH)

    def gaussian_p_value(self, x: int, y: int, given: Sequence[int], rows: float) -> float:
        """Of what two columns' terms share, by Wilks's test with Bartlett's correction."""
        from scipy.special import chdtrc

        own, other, held = (len(self._among(columns, STOP)) for columns in ([x], [y], given))
        free = max(rows - held - (own + other + 3) / 2, 0)
        statistic = 2 * math.log(2) * free * max(self._information(x, y, given, STOP), 0)
        return float(chdtrc(own * other, statistic)) if own * other else 1.0

    def _information(self, x: int, y: int, given: Sequence[int], end: int) -> float:
        own, other, held = (self._among(columns, end) for columns in ([x], [y], given))
        return (self._left(own, held) - self._left(own, held + other)) / 2 if own and other else 0.0

    def _among(self, columns: Sequence[int], end: int) -> list[int]:
        return [t for c in columns for t in range(self.bounds[c, START], self.bounds[c, end])]

    def _left(self, terms: list[int], held: list[int]) -> float:
        """log₂ of the generalised variance that some terms keep, given others."""
        both = held + terms
        lower = np.linalg.cholesky(self.products[both][:, both])
        return 2 * float(np.log2(lower.diagonal()[len(held) :]).sum())

    def sandwich_p_value(self, x: int, y: int, given: Sequence[int], enough: float) -> float:
        """Of the products of two columns' residuals, with their sandwich variance.

        That holds under sampling weights and unequal spread. Rows with a gap are left out. A long
        table is tried on samples of its distinct rows first, until one gives less than `enough`.
        """
        rows, weights, members = self.folded.rows, self.folded.row_weights, [x, y, *given]
        mass = squares = rows.weights
        if weights.layers is not None and weights.sampled:
            _, mass, squares = weights.layers
        codes, size, random = rows.codes[members], FIRST_LOOK, np.random.default_rng(0)
        while 4 * size <= len(mass):
            at, size = random.integers(len(mass), size=size), 4 * size
            spread = np.maximum(mass[at] ** 2, squares[at])
            if (p_value := self._sandwich(members, codes[:, at], mass[at], spread)) < enough:
                return p_value
        return self._sandwich(members, codes, mass, squares)

    def _sandwich(
        self, members: list[int], codes: np.ndarray, mass: np.ndarray, squares: np.ndarray
    ) -> float:
        from scipy.special import chdtrc

        tables = [self.by_state[column] for column in members]
        own, both = len(tables[0]), len(tables[0]) + len(tables[1])

        def terms(rows: slice) -> np.ndarray:
            """With a constant last, and all 0 in a row that has a gap."""
            parts = [t.take(c, axis=1) for t, c in zip(tables, codes[:, rows], strict=True)]
            stacked = np.vstack([*parts, np.ones(len(mass[rows]))])
            stacked[:, np.isnan(stacked.sum(axis=0))] = 0
            return stacked

        def moments(rows: slice) -> np.ndarray:
            left = (block := terms(rows))[:both] - slopes @ block[both:]
            products = (left[:own, None] * left[own:]).reshape(-1, block.shape[1])
            return np.vstack([products @ mass[rows], _products(products, squares[rows])])

        gram = over_blocks(lambda rows: _products(terms(rows), mass[rows]), len(mass), codes.size)
        slopes = gram[:both, both:] @ np.linalg.pinv(gram[both:, both:], hermitian=True)
        sums, variance = np.split(over_blocks(moments, len(mass), codes.size), [1])
        statistic = (sums @ np.linalg.pinv(variance, hermitian=True) @ sums.T).item()
        return float(chdtrc(sums.size, max(statistic, 0))) if sums.size else 1.0


def find_terms(
    folded: Folded,
    levels: Mapping[int, int],
    gaps: Mapping[int, int],
    waves: Mapping[int, np.ndarray],
    random: np.random.Generator,
) -> Terms:
    """The codes below `levels` are a number's ranks, and those in `gaps` are to be estimated."""
    counted, smooth = zip(
        *(
            _terms_of(folded, c, levels.get(c, 0), gaps.get(c, -1), waves.get(c))
            for c in range(len(folded.codes))
        ),
        strict=True,
    )
    masses = folded.rows.weights
    by_state, bounds = _laid_out(counted, smooth)
    products = sum(_products(*block) for block in _blocks(folded, by_state)) / masses.sum()
    curved = _bends(_standardized(products), bounds, masses.sum())
    smooth = tuple(terms if bent else terms[:1] for terms, bent in zip(smooth, curved, strict=True))
    starts, (by_state, bounds) = bounds[:, START], _laid_out(counted, smooth)
    if gaps:
        products = _estimated(folded, by_state, bounds, gaps, random)
    else:
        kept = np.concatenate(
            [at + np.arange(len(t)) for at, t in zip(starts, by_state, strict=True)]
        )
        products = products[np.ix_(kept, kept)]
    return Terms(folded, by_state, bounds, _standardized(products))


def _terms_of(
    folded: Folded, column: int, levels: int, gap: int, wave: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """A column's category terms and its number terms, by state."""
    codes = folded.codes[column]
    sizes = np.bincount(folded.rows.codes[column], folded.rows.weights)
    order = codes.argsort()[: len(codes) - (gap in codes)]  # a gap has the last code
    variable = Variable(np.arange(len(order)), sizes[order], int((codes < levels).sum()))
    counted = smooth = np.empty((0, len(order)))
    if ordered := variable.sizes[: variable.levels].sum():
        spread = ordered - variable.sizes[: variable.levels].max()
        degree = int(np.clip(spread / ROWS_A_TERM + 1e-9, 1, DEGREE))
        counted, smooth = variable.gaps(), variable.smooth(degree, normal=True)
        if wave is not None and np.ptp(own := wave.take(codes[order[: variable.levels]])):
            own -= own @ variable.sizes[: variable.levels] / ordered
            own /= np.sqrt(own**2 @ variable.sizes[: variable.levels] / ordered)
            smooth = np.vstack([smooth, np.pad(own, (0, variable.has_gaps * 1))])
    elif len(order):
        counted = variable.indicators(INDICATORS, ROWS_A_TERM)
    terms = np.full((len(counted) + len(smooth), len(codes)), np.nan)
    terms[:, order] = np.vstack([counted, smooth])
    return terms[: len(counted)], terms[len(counted) :]


def _laid_out(
    counted: Sequence[np.ndarray], smooth: Sequence[np.ndarray]
) -> tuple[list[np.ndarray], np.ndarray]:
    by_state = [np.vstack(both) for both in zip(counted, smooth, strict=True)]
    widths = np.array([(0, len(c), len(t)) for c, t in zip(counted, by_state, strict=True)])
    return by_state, widths + (widths[:, STOP].cumsum() - widths[:, STOP])[:, None]


def _blocks(
    folded: Folded, by_state: Sequence[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A few rows at a time: float64[term, row], with 0 in gaps, and their masses."""
    tables, codes = [np.nan_to_num(terms) for terms in by_state], folded.rows.codes
    step = _block_rows(by_state)
    for start in range(0, codes.shape[1], step):
        rows = slice(start, start + step)
        parts = [t.take(c, axis=1) for t, c in zip(tables, codes[:, rows], strict=True)]
        yield np.vstack(parts), folded.rows.weights[rows]


def _block_rows(by_state: Sequence[np.ndarray]) -> int:
    return max(BLOCK // (1 + sum(map(len, by_state))), 4096)


def _products(terms: np.ndarray, masses: np.ndarray) -> np.ndarray:
    scaled = terms * np.sqrt(masses)
    return scaled @ scaled.T


def _standardized(products: np.ndarray) -> np.ndarray:
    scale = np.sqrt(products.diagonal())
    scaled = products / np.outer(scale, scale)
    scaled.flat[:: len(scale) + 1] += RIDGE
    return scaled


def _estimated(
    folded: Folded,
    by_state: Sequence[np.ndarray],
    bounds: np.ndarray,
    gaps: Mapping[int, int],
    random: np.random.Generator,
) -> np.ndarray:
    """The products by stochastic EM: each gap is redrawn as if all terms were jointly Gaussian."""
    blocks = [(terms.T.astype(np.float32, "C"), mass) for terms, mass in _blocks(folded, by_state)]
    total, size, step = folded.rows.weights.sum(), bounds[-1, STOP], _block_rows(by_state)
    blank = {column: folded.column(column) == gap for column, gap in gaps.items()}
    products, summed = np.eye(size), np.zeros((size, size))
    for done in range(EM_ROUNDS):
        # The ridge grows where there are too few rows to regress each term on all the others.
        precision = np.linalg.inv(products + (RIDGE + (size / total) ** 2) * np.eye(size))
        for column, rows in blank.items():
            own = slice(*bounds[column, [START, STOP]])
            variance = np.linalg.inv(precision[own, own])
            slopes, spread = precision[:, own] @ variance, np.linalg.cholesky(variance).T
            for number, (terms, _) in enumerate(blocks):
                at = np.flatnonzero(rows[number * step : (number + 1) * step])
                noise = random.standard_normal((len(at), len(spread))) @ spread
                terms[at, own] += noise - terms[at] @ slopes
        products = sum(_products(terms.T, mass) for terms, mass in blocks) / total
        summed += products * (2 * done >= EM_ROUNDS)
    return summed


def _bends(products: np.ndarray, bounds: np.ndarray, total: float) -> np.ndarray:
    """Whether another column follows each number's curves by more than they cost.

    It may do so by its line, or by its own curves, as where one sets the other's spread. Those of
    Gaussian columns follow each other too, but no closer than their lines do.
    """
    start, smooth, stop = bounds.T
    line = np.minimum(smooth + 1, stop)
    (straight, theirs), (ours, both) = _pairwise(products, stop > line, start, line, stop)
    bits = math.log2(max(total, 1)) / 2 / total
    by_line = ours - BEND_SHARE * straight - np.outer(stop - line, line - start) * bits
    by_curves = both - DEGREE * np.maximum(ours, theirs) - np.outer(*[stop - line] * 2) * bits
    gains = np.maximum(by_line, by_curves).max(axis=1) - BEND_BITS
    return total * gains > math.log2(len(bounds))


def _pairwise(
    products: np.ndarray, wanted: np.ndarray, starts: np.ndarray, *stops: np.ndarray
) -> np.ndarray:
    """[a, b, i, j]: the bits that i's terms up to `stops[a]` share with j's up to `stops[b]`.

    They are 0 unless i is `wanted`.
    """
    gram = Gram(products, np.vstack([np.column_stack([starts, starts, stop]) for stop in stops]))
    columns = np.flatnonzero(np.tile(wanted, len(stops)))
    bits = np.zeros((len(gram.bounds),) * 2)
    add_informations(gram, new_factor(gram), columns, found := bits[columns])
    bits[columns] = found
    blocks = bits.reshape((len(stops), len(starts)) * 2).swapaxes(1, 2)
    return np.where(np.eye(len(starts), dtype=bool), 0, blocks)
