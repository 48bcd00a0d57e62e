"""A table as the learners need it: columns in order of name, and equal rows folded into one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from surebits._kernels.network.families import Scoring, new_counters, new_scoring, score_families
from surebits._kernels.network.scores import Kind
from surebits._kernels.stats.information import P_VALUE
from surebits.counting.families import MAX_STATES, DistinctRows, Folded, fold_rows
from surebits.matrix.judging import judge_among
from surebits.schema.fields import Reading
from surebits.stats.dependence import SURE
from surebits.support.messages import listed, quoted
from surebits.support.threads import spans, thread_map
from surebits.table.dataset import open_dataset
from surebits.table.scan import Survey, scan
from surebits.table.table import read_table

Family = tuple[int, Sequence[int]]  # a child and its parents, by position


@dataclass(frozen=True)
class Data:
    """The distinct rows of the columns that take part."""

    names: tuple[str, ...]
    folded: Folded
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()  # the whole numbers that turned out to be codes

    @property
    def rows(self) -> DistinctRows:
        """The rows as the kernels take them."""
        return self.folded.rows

    @property
    def sampled(self) -> bool:
        """Whether the rows have unequal sampling weights."""
        return self.folded.row_weights.sampled

    def resample(self, random: np.random.Generator, most: float = np.inf) -> "Data":
        """The same columns, with as many rows as they have, up to `most`, drawn anew."""
        return replace(self, folded=self.folded.resample(random, most))

    def scoring(
        self, kind: Kind, prior: float = 1.0, arc_penalty: float = 0.0, exact: bool = True
    ) -> Scoring:
        """A score made ready for these rows, and for their design effects."""
        states, most = self.rows.sizes.astype(float), 1.0
        if self.sampled:
            effects = self.folded.row_weights.design_effects
            states = np.array([max(effects(codes).sum(), 1.0) for codes in self.rows.codes])
            most = max(float(effects(np.arange(len(self.rows.weights))).max()), 1.0)
        return new_scoring(self.rows, states, most, kind, prior, arc_penalty, exact)

    def scores(self, scoring: Scoring, families: Sequence[Family]) -> np.ndarray:
        """The score of each family, in bits."""
        members = np.fromiter(chain(*((child, *parents) for child, parents in families)), np.int64)
        bounds = np.cumsum([0, *(len(parents) + 1 for _, parents in families)], dtype=np.int64)
        scores = np.empty(len(families))

        def score(span: slice) -> None:
            counters = new_counters(self.rows)
            score_families(
                self.rows, scoring, counters, members, bounds[span.start :], scores[span]
            )

        thread_map(score, spans(len(families), len(families) * len(self.rows.weights) / 4))
        return scores


def read_data(
    data: Any,
    *,
    nodes: Collection[str] | None = None,
    codes: Collection[str] | None = None,
    **options: Any,
) -> Data:
    """Read a table with the options of `open_dataset`, leaving out identifiers and free text.

    Those named in `categorical` stay. With `nodes`, just those take part, whatever they hold.
    """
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
    readings = node_readings(survey, names, codes)
    for reading in readings:
        if reading.coder.states > MAX_STATES:
            raise ValueError(
                f"Column {quoted(reading.name)} has {reading.coder.states:,} states, and a network "
                f"takes at most {MAX_STATES:,}; group its values, or leave it out with ignore."
            )
    notes = [f"Left out as identifiers or free text: {listed(left_out)}."] if left_out else []
    found = tuple(r.name for r in readings if survey.fields[r.name].order and not r.ordered)
    notes += [f"The whole numbers in {listed(found)} were read as codes."] if found else []
    table = read_table(survey, readings)
    rows = fold_rows([table[reading].array for reading in readings], table.row_weights)
    return Data(tuple(names), rows, tuple(left_out), (*survey.notes, *notes), found)


def node_readings(
    survey: Survey, names: Sequence[str], codes: Collection[str] | None
) -> list[Reading]:
    """The states of these columns. Whole numbers are ``codes`` or, if that is not known, become
    codes where they tell another column clearly more than their order does.
    """
    fields = [survey.fields[name] for name in names]
    undecided = np.array([bool(f.order and f.values and not f.identifier) for f in fields])
    if codes is None and undecided.any() and len(fields) > 1:
        pairs = np.argwhere(np.triu(undecided | undecided[:, None], 1))
        found = judge_among(replace(survey, encoded=dict(survey.encoded)), fields, pairs, "chance")
        sure = found.used[found.findings[:, P_VALUE] <= SURE / len(fields)]
        won = {found.ladders.readings[number] for number in np.unique(sure)}
        codes = {field.name for field in fields if field.values in won}
    return [
        (f.values if f.values and f.name in (codes or ()) else f.plain).in_order() for f in fields
    ]
