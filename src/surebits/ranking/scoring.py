"""Score each column against the target, and say what that amounts to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits._kernels.stats.ladder import BEYOND, ERROR, SIGN
from surebits.counting.cells import Cells
from surebits.ranking.counting import counter, stand_ins
from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.stats.dependence import SURE, Count, Dependences, judge_pairs, readings_of
from surebits.stats.doubts import Doubts, notice
from surebits.stats.information import as_correlation, assess, margin_entropy
from surebits.stats.related import RelatedRows
from surebits.stats.significance import FALSE_ALARMS, allowing_for_all
from surebits.support.lazy import Lazy
from surebits.table.crosstab import Crosstab, against_target
from surebits.table.scan import Survey

GIVES_AWAY = 0.8  # of what a copy of the target would score beyond chance
NEAR_COPY = 0.98  # the correlation from which a column gives a quantity away

INFORMATIVE, NOISE, IDENTIFIER, CONSTANT = "informative", "noise", "identifier", "constant"
LEAK, DOUBTFUL = "gives the target away", "doubtful"


class ColumnScore(NamedTuple):
    """What one column tells of the target, in bits a row."""

    name: str
    score: float  # information − chance
    information: float  # plain mutual information
    chance: float  # what the correction takes off
    share: float  # score, over the target's entropy
    states: int  # as the column was read; missing is one
    reading: str
    p_value: float  # allows for the readings tried
    verdict: str  # allows for the number of columns too
    correlation: float  # the score as a correlation; negative if the target falls as it rises
    error: float  # the score's standard error


@dataclass(frozen=True)
class Scores:
    """The columns of a survey against its target."""

    survey: Survey
    rows: dict[str, ColumnScore]
    readings: Mapping[str, Reading]  # the states in which each column is best seen
    target: Reading  # likewise
    entropy: float  # of the target in those states
    crosstab: Crosstab
    doubts: Doubts
    related: RelatedRows | None

    def cells(self, name: str) -> Cells:
        """A column's table with the target."""
        return self.crosstab(self.readings[name], self.target)

    def follows_target(self, name: str) -> bool:
        """Whether the order of an identifier's numbers tells about the target."""
        field = replace(self.survey.fields[name], values=None, identifier=False)
        if not (field.order and self.survey.target):
            return False
        pair = [field, self.survey.target]
        found = _judge(pair, np.arange(1), counter(pair, self.crosstab), "chance")
        return bool(found.findings[0, P_VALUE] <= FALSE_ALARMS / 10 / len(self.rows))


def score_columns(
    survey: Survey, correction: str = "chance", alpha: float = FALSE_ALARMS, fdr: bool = False
) -> Scores:
    """Each column of a scan that had a target."""
    assert survey.target is not None
    names, crosstab = list(survey.fields), against_target(survey)
    fields, which, count = stand_ins(survey, crosstab)
    related = RelatedRows.of(survey, readings_of([*fields, survey.target], raw_identifiers=False))
    found = _judge([*fields, survey.target], which, count, correction, related)
    figures, (number, target) = found.findings, _target_states(survey.target, len(fields), found)
    sampled = {}
    for at in np.flatnonzero(np.array([bool(f.sample) for f in fields])[which]).tolist():
        field = fields[which[at]]
        usable = field.identifier or not related
        if usable and _add_sample(figures[at], field, target, crosstab, correction):
            sampled[at] = field.distinct

    entropy, most = margin_entropy(target.masses), found.ladders.copy_scores([number])[0]
    correlations = as_correlation(figures[:, BEYOND], most)
    leaks = figures[:, BEYOND] >= GIVES_AWAY * most
    if isinstance(target.coder, Bins):
        leaks |= correlations >= NEAR_COPY
    verdicts = np.select(
        [
            found.void,
            np.array([field.main.coder.states == 1 for field in fields])[which],
            allowing_for_all(figures[:, P_VALUE], fdr) > alpha,
            leaks,
        ],
        [IDENTIFIER, CONSTANT, NOISE, LEAK],
        INFORMATIVE,
    )
    places = dict(zip(names, range(len(names)), strict=True))

    def pair_of(name: str) -> tuple[Reading, Reading]:
        """How a column and the target were read. A stand-in has only its main reading."""
        column, target = found.readings(places[name])
        together = survey.wide and name in survey.wide.block.places
        return survey.fields[name].main if together else column, target

    sure = np.flatnonzero(np.isin(verdicts, (INFORMATIVE, LEAK))).tolist()
    claims = Lazy([names[at] for at in sure if at not in sampled], pair_of, {})
    level = alpha * (len(claims) if fdr else 1) / len(names)
    doubts, verdicts = notice(survey, survey.target, claims, crosstab, level), verdicts.tolist()
    for name in doubts.copied | doubts.running:
        verdicts[places[name]] = DOUBTFUL
    words, states = found.descriptions(0)
    for at, distinct in sampled.items():
        words[at], states[at] = "sampled", distinct
    shares = (figures[:, SCORE] / (entropy or np.inf)).clip(max=1)
    signed = np.where(figures[:, SIGN] < 0, -correlations, correlations) + 0.0
    amounts = *figures.T[[SCORE, RAW, CHANCE]].tolist(), shares.tolist(), states, words
    judged = figures[:, P_VALUE].tolist(), verdicts, signed.tolist(), figures[:, ERROR].tolist()
    rows = dict(
        zip(names, map(ColumnScore._make, zip(names, *amounts, *judged, strict=True)), strict=True)
    )
    readings = Lazy(names, lambda name: pair_of(name)[0].plain, {})
    return Scores(survey, rows, readings, target, entropy, crosstab, doubts, related)


def _target_states(target: Field, main: int, found: Dependences) -> tuple[int, Reading]:
    """Its place among the readings, and its states. Whole numbers are classes if any column tells
    clearly more of them as such.
    """
    readings, p_values = found.ladders.readings, found.findings[:, P_VALUE]
    if (codes := target.values) and codes in readings[main + 1 :]:
        place = readings.index(codes)
        if (p_values[found.used[:, 1] == place] <= SURE / len(p_values)).any():
            return place, codes
    return main, target.plain


def _judge(
    fields: list[Field],
    which: np.ndarray,
    count: Count,
    correction: str,
    related: RelatedRows | None = None,
) -> Dependences:
    """Some of the fields against the last."""
    pairs = np.column_stack([which, np.full(len(which), len(fields) - 1)])
    return judge_pairs(fields, pairs, count, correction, True, related.revise if related else None)


def _add_sample(
    figures: np.ndarray, field: Field, target: Reading, crosstab: Crosstab, correction: str
) -> bool:
    """Add what the pooled values tell apart, from a sample of them, by the chain rule.

    That is done if they surely tell something, or for the plain information of an identifier.
    """
    assert field.sample is not None and field.values is not None
    if not len(field.sample.cells.x):
        return False
    cells = crosstab(field.sample, target)
    drawn = cells.x < field.sample.coder.levels - 1
    cells = Cells(cells.x[drawn], cells.y[drawn], cells.totals[:, drawn], cells.shape)
    masses = field.values.masses
    share = masses[field.values.coder.levels - 1] / masses.sum()
    beyond, within = assess(cells, "chance"), assess(cells, correction, test=False)
    if field.identifier:
        if figures[P_VALUE] < 1:  # it is read by its gaps and placeholders
            return False
        within = within._replace(chance=within.raw, score=0.0) if correction == "chance" else within
    elif beyond.p_value > SURE:
        return False
    else:
        figures[BEYOND] += share * beyond.score
        figures[P_VALUE] = min(figures[P_VALUE], 10 * beyond.p_value)
    figures[[RAW, CHANCE, SCORE]] += share * np.array(within[: SCORE + 1])
    return True
