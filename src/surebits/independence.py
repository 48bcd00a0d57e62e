"""A test of independence whose p-value holds on sparse and lopsided tables too."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surebits.measures import code_columns
from surebits.report.figures import Bars, bars
from surebits.results import Result
from surebits.schema.binning import BinCount
from surebits.stats import FALSE_ALARMS, assess, count_within, p_value, permutation_p_value
from surebits.support.messages import check_whole


@dataclass(frozen=True, repr=False)
class IndependenceTest(Result):
    """How much two columns tell of each other, in bits a row, and how surely."""

    bits: float  # plain mutual information
    chance: float  # the part of it that independent columns would show on average
    score: float  # bits − chance
    p_value: float
    rows: float
    permutations: int | None
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        """What was tested, and the unit."""
        how = f" by {self.permutations:,} permutations" if self.permutations else ""
        return f"Test of independence{how} on {self.rows:,.0f} rows, in bits a row"

    def to_dict(self) -> dict[str, list[float]]:
        """A table of one row."""
        return {name: [getattr(self, name)] for name in ("bits", "chance", "score", "p_value")}

    def _figure(self, top: int | None = None) -> Bars:
        return bars(
            self.title, self._table(), top, "chance", lambda _: self.p_value <= FALSE_ALARMS
        )


def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    bins: BinCount | None = "auto",
    counts: Any = None,
    weights: Any = None,
    permutations: int | None = None,
    seed: int = 0,
) -> IndependenceTest:
    """Test whether `x` and `y` are independent within each state of the `given` columns.

    `.bits` is `I(x; y | given)` in bits a row, and `.p_value` the chance of at least as much if
    `y` were shuffled within those states. By default it is exact for a 2 × 2 table, and otherwise
    comes from the cumulants of that law, with seeded draws where these are too rough.
    `permutations` asks for `(1 + hits) / (1 + permutations)` from shuffles seeded by `seed`; it
    needs whole counts and no sampling weights. The rest is as in `mutual_information`, but that
    `bins="auto"` also cuts whole numbers in `x` and `y` that seldom repeat, such as incomes.

    >>> test = independence_test([0, 0, 0, 1, 1, 1], list("aaabbb"))
    >>> test.bits, round(test.p_value, 12)  # 2 of the 20 arrangements match so well
    (1.0, 0.1)
    """
    seed = check_whole("seed", seed, 0)
    (xs, ys), fixed, row_weights, notes = code_columns(
        {"x": x, "y": y}, given, bins, counts, weights, testing=True
    )
    cells, strata = count_within(xs, ys, fixed, row_weights)
    found = assess(cells, "chance", strata)
    if permutations is None:
        p = p_value(cells, found, strata)
    else:
        permutations = check_whole("permutations", permutations, 1)
        p = permutation_p_value(cells, strata, permutations, seed)
    if found.raw > 0 and found.score == 0 and p == 1:
        notes += ("Every shuffle gives this much information, so the test can find nothing.",)
    rows = float(np.sum(cells.rows))
    return IndependenceTest(found.raw, found.chance, found.score, p, rows, permutations, notes)
