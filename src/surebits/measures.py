"""Entropy and mutual information of columns as users hold them."""

from typing import Any, NamedTuple

import numpy as np

from surebits._kernels.stats.information import P_VALUE
from surebits.counting.cells import count_cells
from surebits.counting.codes import one_state
from surebits.counting.strata import count_within
from surebits.schema.binning import BinCount
from surebits.stats.additions import MISFIT, Additions
from surebits.stats.dependence import judge_pairs, one_by_one, readings_of
from surebits.stats.doubts import notice
from surebits.stats.given import description
from surebits.stats.information import assess, check_correction
from surebits.stats.related import RelatedRows
from surebits.stats.significance import FALSE_ALARMS, permutation_p_value
from surebits.table.arguments import Arguments
from surebits.table.table import read_table


def entropy(
    x: Any,
    *,
    given: Any = None,
    bins: BinCount | None = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
) -> float:
    """The entropy `H(x | given) = −Σ p(x, given) · log2 p(x | given)`, in bits a row.

    Missing is a state of its own. The other arguments are those of `mutual_information`.

    >>> entropy(["heads", "tails"])
    1.0
    >>> entropy(["a", "a", "b", None], given=[[0, 0, 1, 1]])
    0.5
    """
    arguments = Arguments.of({"x": x}, given, bins, categorical, numeric, counts, weights)
    states = arguments.states()
    strata = states.get("given") or one_state(len(states["x"].array))
    cells = count_cells(strata, states["x"], arguments.row_weights)
    within = cells.mass / cells.margin(0, cells.mass)[cells.x]
    return abs(float((cells.mass * np.log2(within)).sum() / cells.mass.sum()))


def mutual_information(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    correction: str = "none",
    bins: BinCount | None = "auto",
    categorical: Any = (),
    numeric: Any = (),
    counts: Any = None,
    weights: Any = None,
) -> float:
    """The information `I(x; y | given) = H(x | given) − H(x | y, given)`, in bits a row.

    `x` and `y` are columns, or tables whose columns are taken together. Missing is a state.

    - `given`: a list of columns to hold fixed; a single column or a table of them will do too.
    - `correction`: `"chance"` subtracts the mean over all shuffles of `y` within each state of
      `given`; `"nml"` and `"bic"` subtract the cost of the model. The result can be negative.
      Corrected, it is the score that a ranking or the matrix gives the pair. Uncorrected, whole
      numbers are states, and other numbers and dates go into about `n^⅓` equal-count bins.
    - `bins`: a number sets how many bins quantities go into. `None` makes each value a state.
    - `categorical`, `numeric`: which of `"x"`, `"y"` and `"given"`, or of their columns, hold
      codes, and which quantities; `True` for all.
    - `counts`: how often each row occurs. `weights`: sampling weights, whose scale means nothing.

    >>> a, b, differ = [0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]
    >>> mutual_information(a, differ), mutual_information(a, differ, given=[b])
    (0.0, 1.0)
    >>> mutual_information(["r1", "r2", "r3", "r4"], differ, correction="chance")
    0.0
    """
    check_correction(correction)
    arguments = Arguments.of({"x": x, "y": y}, given, bins, categorical, numeric, counts, weights)
    if correction != "none":
        return measure(arguments, correction).score
    states = arguments.states()
    cells, strata = count_within(
        states["x"], states["y"], states.get("given"), arguments.row_weights
    )
    return assess(cells, correction, strata, test=False).score


class Measured(NamedTuple):
    """What ``x`` and ``y`` tell of each other, in bits a row."""

    raw: float
    chance: float
    score: float
    p_value: float
    rows: float
    notes: tuple[str, ...]


def measure(
    arguments: Arguments, correction: str, permutations: int | None = None, seed: int = 0
) -> Measured:
    """With nothing given, permutations take the plain states of the readings that suit the pair."""
    survey = arguments.survey()
    fields = [survey.fields["x"], survey.fields["y"]]
    given = [survey.fields[name] for name in arguments.parts["given"]]
    readings = [r for field in (*fields, *given) for r in field.readings]
    table = read_table(survey, readings)
    related = RelatedRows.of(survey, readings, table)
    if related and permutations is not None:
        raise ValueError("Permutations cannot allow for groups or time; leave permutations out.")
    cautions, added = [], None
    if given:
        design = related.design if related else None
        added = Additions(
            table, fields[:1], fields[1], given, correction, design, permutations, seed
        )
        test, *plain, _ = added.found["x"]
        figures = [test.raw, test.chance, test.score, test.p_value]
        read = [description(reading, test.words) for reading in plain]
        claim = plain[0].finer or plain[0], plain[1].finer or plain[1]
        cautions = [*added.notes(), *[f"The result is doubtful. {MISFIT}."] * test.doubtful]
    else:
        count = one_by_one(readings_of(fields, raw_identifiers=True), table.crosstab)
        revise = related.revise if related else None
        found = judge_pairs(fields, np.array([[0, 1]]), count, correction, True, revise)
        figures, claim = found.findings[0, : P_VALUE + 1].tolist(), found.readings(0)
        read = [found.describe(0, side)[0] for side in (0, 1)]
        if permutations is not None:
            cells = table.crosstab(*(reading.plain for reading in claim))
            drawn = permutation_p_value(cells, None, permutations, seed)
            figures = [*assess(cells, correction)[:P_VALUE], drawn]
            read = [reading.plain.coder.description for reading in claim]
    notes = [
        f"{field.name} was read as an identifier: pass numeric={field.name!r} if it is a quantity."
        if field.identifier and field.order
        else f"{field.name} was read as: {words}."
        for field, words in zip(fields, read, strict=True)
        if words != "categories" or (field.identifier and field.order)
    ]
    raw, chance, score, p = figures
    claims = {"x": claim} if p <= FALSE_ALARMS else {}
    notes += notice(survey, fields[1], claims, table.crosstab, FALSE_ALARMS, added).notes(claims)
    return Measured(raw, chance, score, p, survey.rows, (*notes, *cautions))
