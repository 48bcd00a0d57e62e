"""A table as the learners need it: columns in order of name, and equal rows folded into one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from surebits._kernels.network.families import new_counters, score_families
from surebits._kernels.network.scores import Kind
from surebits._kernels.network.scoring import Scoring, new_scoring
from surebits.counting.families import MAX_STATES, DistinctRows, Folded, fold_rows
from surebits.network.constraints import Constraints
from surebits.network.learn.blind_spots import blind_spots
from surebits.network.learn.copies import find_copies
from surebits.network.learn.gaps import GAPS, explain_gaps, gap_notes, gap_states
from surebits.network.learn.readings import node_readings, reading_notes, unusual
from surebits.network.learn.terms import Terms
from surebits.stats.information import TIE
from surebits.stats.terms import Variable
from surebits.support.messages import check_choice, listed, quoted
from surebits.support.threads import spans, thread_map
from surebits.table.dataset import open_dataset
from surebits.table.scan import scan
from surebits.table.table import Table, read_table

Family = tuple[int, Sequence[int]]  # a child and its parents, by position

FEW_VALUES = 10  # a number with no more is counted as a category, unless it is named `numeric`
MAX_RANKS = 4095  # what so many steps lose of a number is below the ridge on its terms


@dataclass(frozen=True)
class Data:
    """The distinct rows of the columns that take part.

    One with `levels` or `gaps` can be resampled, but must be `completed` before it is scored.
    """

    names: tuple[str, ...]
    folded: Folded
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    read_as: Mapping[str, str] = field(default_factory=dict)  # as for `node_readings`
    gap_states: tuple[str, ...] = ()
    copies: Sequence[Sequence[int]] = ()
    levels: Mapping[int, int] = field(default_factory=dict)  # how many ranks each number has
    gaps: Mapping[int, int] = field(default_factory=dict)  # the code of those to be estimated
    waves: Mapping[int, np.ndarray] = field(default_factory=dict)  # a further term, by rank
    leads: Sequence[Family] = ()  # parents that matter only together, to start a search from
    terms: Terms | None = None
    inflation: np.ndarray | None = None  # of what chance gives a column, by its estimated gaps

    @property
    def tie(self) -> float:
        """Scores this close differ only by rounding, of which determinants have more."""
        return (1e-8 if self.terms else TIE) * float(self.rows.weights.sum())

    def has_numbers(self, *columns: int) -> bool:
        """Whether any of these columns is scored by number terms."""
        return bool(self.terms and any(self.terms.parameters[c, c] for c in columns))

    @property
    def rows(self) -> DistinctRows:
        """The rows as the kernels take them."""
        return self.folded.rows

    @property
    def sampled(self) -> bool:
        """Whether the rows have unequal sampling weights."""
        return self.folded.row_weights.sampled

    def arcs_under(self, constraints: Constraints) -> tuple[np.ndarray, np.ndarray]:
        """Those required and those allowed, as bool[parent, child].

        The ridge makes copies of a number look noisy, so each would take all the others as parents.
        """
        required, allowed = constraints.arrays(self.names)
        for _, *later in self.copies:
            allowed[np.ix_(later, later)] &= not self.has_numbers(*later)
        return required, allowed | required

    def resample(self, random: np.random.Generator, most: float = np.inf) -> "Data":
        """The same columns, with a random half of the rows, or about `most` if that is fewer."""
        return replace(self, folded=self.folded.resample(random, most))

    def scoring(
        self,
        kind: Kind,
        prior: float = 1.0,
        arc_penalty: float = 0.0,
        exact: bool = True,
        relative_penalty: float = 0.0,
    ) -> Scoring:
        """A score made ready for these rows, and for their design effects."""
        states, most = self.rows.sizes.astype(float), 1.0
        if self.sampled:
            effects = self.folded.row_weights.design_effects
            states = np.array([max(effects(codes).sum(), 1.0) for codes in self.rows.codes])
            most = max(float(effects(np.arange(len(self.rows.weights))).max()), 1.0)
        scoring = new_scoring(self.rows, states, most, kind, prior, arc_penalty, exact)
        if self.inflation is None:
            return scoring
        if self.terms:
            charges = self.terms.charges(scoring.total, relative_penalty, self.inflation)
            scoring = scoring._replace(charges=charges, gram=self.terms.gram)
        return scoring._replace(
            design_effects=scoring.design_effects * self.inflation,
            max_design_effect=most * float(self.inflation.max()) ** 2,
        )

    def scores(self, scoring: Scoring, families: Sequence[Family]) -> np.ndarray:
        """The score of each family, in bits."""
        members = np.fromiter(chain(*((child, *parents) for child, parents in families)), np.int64)
        bounds = np.cumsum([0, *(len(parents) + 1 for _, parents in families)], dtype=np.int64)
        scores = np.empty(len(families))

        def score(span: slice) -> None:
            counters = new_counters(self.rows, scoring)
            score_families(
                self.rows, scoring, counters, members, bounds[span.start :], scores[span]
            )

        thread_map(score, spans(len(families), len(families) * len(self.rows.weights) / 4))
        return scores


def read_data(
    data: Any,
    *,
    nodes: Collection[str] | None = None,
    read_as: Mapping[str, str] | None = None,
    gaps: str = "state",
    terms: bool = False,
    **options: Any,
) -> Data:
    """Read a table with the options of `open_dataset`, leaving out identifiers and free text.

    Those named in `categorical` stay. With `nodes`, just those take part, whatever they hold.
    With `terms`, numbers keep their ranks, unless bins are asked for or show far more.
    """
    check_choice("gaps", gaps, GAPS)
    if "target" in options:
        raise ValueError("A network has no target; to make a column an effect only, use tiers.")
    dataset = open_dataset(data, **options)
    survey = scan(dataset if nodes is None else dataset.only(nodes), keep_codes=True)
    names, left_out = list(survey.fields), []
    if nodes is None:
        labels = {
            name for name, field in survey.fields.items() if field.identifier or field.is_free_text
        }
        left_out = sorted(labels - dataset.named)
        names = sorted(survey.fields.keys() - left_out)
    if not names:
        raise ValueError(f"No column is left to link; {listed(left_out)} are identifiers or text.")
    readings = node_readings(survey, names, read_as)
    for reading in readings:
        if reading.coder.states > MAX_STATES:
            raise ValueError(
                f"Column {quoted(reading.name)} has {reading.coder.states:,} states, and a network "
                f"takes at most {MAX_STATES:,}; group its values, or leave it out with ignore."
            )
    notes = [f"Left out as identifiers or free text: {listed(left_out)}."] if left_out else []
    read_as = unusual(survey, readings)
    notes += reading_notes(read_as)
    table = read_table(survey, readings)
    blanks = explain_gaps(table, readings) if gaps != "state" else {}
    states = gap_states(readings, blanks, gaps)
    columns = [table[reading].array for reading in readings]
    numbers = [
        column
        for column, (name, reading) in enumerate(zip(names, readings, strict=True))
        if terms and dataset.bins == "auto" and reading.ordered and reading.coder.levels > 1
        if survey.fields[name].distinct > FEW_VALUES or name in dataset.numeric & dataset.named
    ]
    levels = {}
    for column, ranked in zip(numbers, _ranks(table, [names[c] for c in numbers]), strict=True):
        columns[column], levels[column] = ranked
    folded = fold_rows(columns, table.row_weights)
    waves, pairs = blind_spots(folded, levels)
    if pairs:
        for column in pairs:
            columns[column] = table[readings[column]].array
            del levels[column]
        folded = fold_rows(columns, table.row_weights)
        shown = listed([names[column] for column in sorted(pairs)])
        notes.append(f"Counted in bins, since categories matter to them in combination: {shown}.")
    estimated = {
        column: levels.get(column, reading.coder.levels)
        for column, reading in enumerate(readings)
        if reading.coder.has_missing and reading.name not in states
    }
    copies = find_copies(folded, levels)
    notes += gap_notes(blanks, states)
    notes += [
        f"Exact copies of each other, but for labels or scale: {listed([names[c] for c in group])}."
        for group in copies
    ]
    return Data(
        tuple(names),
        folded,
        tuple(left_out),
        (*survey.notes, *notes),
        read_as,
        states,
        copies,
        levels,
        estimated,
        waves,
        list(pairs.items()),
    )


def _ranks(table: Table, names: Sequence[str]) -> list[tuple[np.ndarray, int]]:
    """Codes in order of value, with any gaps last, and how many of them are in order."""

    def rank(column: Any) -> tuple[np.ndarray, int]:
        number = Variable.of_numbers(column, np.ones(len(column)))
        steps = np.arange(number.levels)
        if number.levels > MAX_RANKS:  # rounded alike from both ends
            half = MAX_RANKS // 2
            steps = np.rint((2 * steps - steps[-1]) * half / steps[-1]) + half
        levels = min(number.levels, MAX_RANKS)
        return np.append(steps, levels).astype(np.uint16).take(number.states), levels

    return thread_map(rank, table.columns(names)) if names else []
