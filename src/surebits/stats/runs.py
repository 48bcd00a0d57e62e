"""Notice evidence that may come only from a table's first rows being like their neighbours."""

from collections.abc import Mapping

import numpy as np

from surebits._kernels.stats.information import P_VALUE
from surebits.counting.cells import Cells, count_cells
from surebits.counting.codes import Codes, one_state
from surebits.schema.fields import Field, Reading
from surebits.stats.additions import Additions
from surebits.stats.design import Design, design_effects
from surebits.stats.related import BORNE_OUT, RelatedRows, Side, judge_cells
from surebits.stats.terms import Variable
from surebits.support.threads import columns_work, thread_map
from surebits.table.crosstab import Crosstab
from surebits.table.dataset import Dataset
from surebits.table.design import numbered
from surebits.table.rows import checked_codes
from surebits.table.scan import Survey
from surebits.table.table import code_rows, schema_of

RUNS = 3.5  # standard deviations, under chance, of the correlation between neighbouring rows
FEWEST_ROWS = 30
MEASURED_RUNS = 100  # with fewer effective rows in the head, runs may be longer than it can show
FEWEST_GROUPS, RISING = 5, 0.8  # of a likely group; the share of a likely time's steps that rise

Claims = Mapping[str, tuple[Reading, Reading]]  # by column, how it and the target were read


def comes_in_runs(codes: Codes, ordered: bool) -> bool:
    """Whether neighbouring rows are alike, and not because they were sorted by these states."""
    if (rows := len(states := codes.array)) < FEWEST_ROWS:
        return False
    sizes = count_cells(codes, one_state(rows)).sizes()[0]
    steps = np.diff(states.astype(np.intp))
    if ordered and len(sizes) > 2:
        ranks = (sizes.cumsum() - (sizes + rows) / 2).take(states)
        return steps.min() < 0 < steps.max() and _runs(ranks[None])
    if (changes := np.count_nonzero(steps)) < np.count_nonzero(sizes):
        return False
    same = sizes @ (sizes - 1) / (rows - 1)  # neighbours that agree by chance
    spread = np.sqrt(same * (1 - same / rows)) if len(sizes) > 2 else (rows - same) / rows**0.5
    return bool(rows - 1 - changes - same > RUNS * max(spread, 1))


def column_runs(dataset: Dataset, reading: Reading) -> bool:
    """`comes_in_runs`, for the head of a column."""
    states = [
        reading.coder.encode(rows.column(reading.name)) for rows in dataset.head([reading.name])
    ]
    return comes_in_runs(checked_codes(reading.coder, np.concatenate(states)), reading.ordered)


def _runs(terms: np.ndarray) -> bool:
    """Whether any of these centred terms is correlated with its neighbour."""
    products = terms[:, 1:] * terms[:, :-1]
    return bool((products.sum(axis=1) > RUNS * np.sqrt(np.vecdot(products, products)) + 1e-9).any())


def lost_to_runs(
    survey: Survey,
    target: Field,
    claims: Claims,
    crosstab: Crosstab,
    level: float,
    given: Additions | None,
) -> list[str]:
    """The columns whose evidence the runs could explain.

    Both must still run once each is held fixed by the other, so that sorting by either raises
    nothing. Their table must then fail at ``level`` under the design effect of the rows' order,
    and their changes must not bear it out.
    """
    if not claims or not column_runs(survey.dataset, target.main):
        return []
    fields = {name: survey.fields[name] for name in claims}
    mains = [target.main, *(field.main for field in fields.values())]
    readings = list(dict.fromkeys([*mains, *(r for pair in claims.values() for r in pair)]))
    table = code_rows(survey.dataset.first_rows(), schema_of(readings))
    rows = len(table[target.main].array)
    related = RelatedRows(table, Design.of(None, np.arange(rows), np.ones(rows)), readings)
    longer = survey.rows / table.row_weights.total(rows)

    def coarse(field: Field) -> tuple[np.ndarray, Variable]:
        """Its terms and states. A measurement gets too few states to name a panel's groups."""
        main, ones = field.main, np.ones(rows)
        variable = Variable.of_codes(table[main], ones, main.coder.levels * main.ordered)
        states = table[main.plain]
        if field.kind == "number" and main.ordered and field.distinct < 4 * states.size:
            states = Codes(np.nan_to_num(variable.ranks * 8, nan=8).astype(np.uint8), 9)
        return Side(related.design, variable).terms, Variable.of_codes(states, ones)

    def survives(a: Reading, b: Reading) -> bool:
        x, y = related.sides(a, b)
        effect = float(np.max(design_effects(x, y)))
        effect *= longer if rows < MEASURED_RUNS * effect else 1
        if effect == 1 or holds_up(a, b, crosstab(a, b), effect, level):
            return True
        return (changes := related.test_changes(x, y)) is not None and changes <= BORNE_OUT

    y, y_states = coarse(target)

    def is_sort_key(field: Field) -> bool:
        """Whether the rows were sorted by this measurement, and the target runs for that alone."""
        steps = np.diff(table[field.main].array.astype(np.intp))
        fine = field.distinct >= 4 * field.plain.coder.states  # or else it may name groups
        quantity = field.kind == "number" or (field.kind == "whole" and field.distinct < rows / 2)
        in_order = fine and quantity and min((steps > 0).sum(), (steps < 0).sum()) <= 1
        return in_order and not _runs(_left_by(*coarse(field), y))

    if any(map(is_sort_key, fields.values())):
        return []

    def is_lost(name: str) -> bool:
        (x, x_states), main = coarse(fields[name]), fields[name].main
        if not (_runs(_left_by(y, y_states, x)) and _runs(_left_by(x, x_states, y))):
            return False
        if given:
            return given.p_value_in_order(name) > max(level, BORNE_OUT)
        return not any(
            survives(*pair) for pair in dict.fromkeys([claims[name], (main, target.main)])
        )

    lost = thread_map(is_lost, list(claims), columns_work(rows, 20 * len(claims)))
    return [name for name, gone in zip(claims, lost, strict=True) if gone]


def holds_up(a: Reading, b: Reading, cells: Cells, effect: float, level: float) -> bool:
    """Whether a table is still evidence when it takes ``effect`` rows to count for one."""
    fewer = cells._replace(totals=cells.totals / effect)
    return bool(judge_cells(a, b, fewer, "chance")[P_VALUE] <= level)


def _left_by(terms: np.ndarray, variable: Variable, others: np.ndarray) -> np.ndarray:
    """The ``others``, less their means by a column's states and their slope on its terms there."""
    both, states = np.vstack([terms, others]), variable.states
    for term in both:
        term -= (np.bincount(states, term) / variable.sizes).take(states)
    own, left = both[: len(terms)], both[len(terms) :]
    return left - np.linalg.solve(own @ own.T + 1e-6 * np.eye(len(own)), own @ left.T).T @ own


def likely_design(survey: Survey) -> tuple[str | None, str | None]:
    """A column that plainly groups the first rows, and one that plainly orders them."""
    fields = survey.fields
    names = sorted(name for name in fields if fields[name].kind in ("text", "whole", "date"))
    batches = list(survey.dataset.head(names)) if names else []
    groups: list[tuple[int, str]] = []
    times: list[tuple[bool, str]] = []
    for name in names:
        states, values = numbered([rows.column(name) for rows in batches])
        steps, kind = np.diff(states)[np.diff(states) != 0], fields[name].kind
        if len(values) < FEWEST_GROUPS:
            continue
        if kind != "date" and len(steps) <= len(values) <= len(states) / 2:
            groups.append((-len(values), name))
        elif kind != "text" and max((steps > 0).mean(), (steps < 0).mean()) >= RISING:
            times.append((kind != "date", name))
    return min(groups)[1] if groups else None, min(times)[1] if times else None
