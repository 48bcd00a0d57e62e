"""A test of independence whose p-value holds on sparse and lopsided tables too."""

from dataclasses import dataclass
from typing import Any

from surebits.measures import measure
from surebits.report.figures import Bars, bars
from surebits.results import Result
from surebits.schema.binning import BinCount
from surebits.stats.significance import FALSE_ALARMS
from surebits.support.messages import check_whole
from surebits.table.arguments import Arguments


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
    grouped_by: Any = None,
    ordered_by: Any = None,
    bins: BinCount | None = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
    permutations: int | None = None,
    seed: int = 0,
) -> IndependenceTest:
    """Test whether `x` and `y` are independent once the `given` columns are held fixed.

    `.bits` is `I(x; y | given)` in bits a row. With nothing given, `.score` and `.p_value` are
    those that a ranking or the matrix gives the pair. For codes, the p-value is the chance of at
    least as many bits if `y` were shuffled: exact for a 2 × 2 table, and otherwise from the
    cumulants of that law, with seeded draws where these are too rough.
    `permutations` asks for `(1 + hits) / (1 + permutations)` from shuffles, seeded by `seed`, of
    the table of plain bins; it needs whole counts and no sampling weights. `grouped_by` and
    `ordered_by` hold each row's group and time, as in `rank_columns`. The rest is as in
    `mutual_information`.

    >>> test = independence_test([0, 0, 0, 1, 1, 1], list("aaabbb"))
    >>> test.bits, round(test.p_value, 12)  # 2 of the 20 arrangements match so well
    (1.0, 0.1)
    """
    seed = check_whole("seed", seed, 0)
    design = {"grouped_by": grouped_by, "ordered_by": ordered_by}
    arguments = Arguments.of(
        {"x": x, "y": y}, given, bins, categorical, numeric, counts, weights, **design
    )
    raw, chance, score, p_value, rows, notes = measure(arguments, "chance", permutations, seed)
    if raw > 0 and score == 0 and p_value == 1:
        notes += ("Every shuffle gives this much information, so the test can find nothing.",)
    return IndependenceTest(raw, chance, score, p_value, rows, permutations, notes)
