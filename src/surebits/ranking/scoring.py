"""Score each column against the target, and say what that amounts to."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits._kernels.stats.ladder import BEYOND, ERROR, SIGN
from surebits.counting.cells import Cells
from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.stats.dependence import SURE, Dependences, judge_pairs, one_by_one, readings_of
from surebits.stats.doubts import Doubts, notice
from surebits.stats.information import as_correlation, assess, margin_entropy
from surebits.stats.related import RelatedRows
from surebits.stats.significance import FALSE_ALARMS, allowing_for_all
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
    readings: dict[str, Reading]  # the states in which each column is best seen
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
        if not field.order:
            return False
        found = _judge([field], self.survey, self.crosstab, "chance")
        return bool(found.findings[0, P_VALUE] <= FALSE_ALARMS / 10 / len(self.rows))


def score_columns(
    survey: Survey, correction: str = "chance", alpha: float = FALSE_ALARMS, fdr: bool = False
) -> Scores:
    """Each column of a scan that had a target."""
    assert survey.target is not None
    fields, crosstab = list(survey.fields.values()), against_target(survey)
    related = RelatedRows.of(survey, readings_of([*fields, survey.target], raw_identifiers=False))
    found = _judge(fields, survey, crosstab, correction, related)
    figures, ladders = found.findings, found.ladders

    # Whole numbers are classes if any column tells clearly more of them as such.
    number, target = len(fields), survey.target.plain
    if (codes := survey.target.values) and codes in ladders.readings[number + 1 :]:
        as_codes = found.used[:, 1] == ladders.readings.index(codes)
        if (figures[as_codes, P_VALUE] <= SURE / len(fields)).any():
            number, target = ladders.readings.index(codes), codes
    samples = {
        at: _add_sample(figures[at], crosstab(field.sample, target), field, correction)
        for at, field in enumerate(fields)
        if field.sample and len(field.sample.cells.x) and (field.identifier or not related)
    }

    entropy, most = margin_entropy(target.masses), ladders.copy_scores([number])[0]
    correlations = as_correlation(figures[:, BEYOND], most)
    leaks = figures[:, BEYOND] >= GIVES_AWAY * most
    if isinstance(target.coder, Bins):
        leaks |= correlations >= NEAR_COPY
    verdicts = np.select(
        [
            found.void,
            np.array([field.main.coder.states == 1 for field in fields]),
            allowing_for_all(figures[:, P_VALUE], fdr) > alpha,
            leaks,
        ],
        [IDENTIFIER, CONSTANT, NOISE, LEAK],
        INFORMATIVE,
    ).tolist()
    claims = {
        field.name: found.readings(at)
        for at, field in enumerate(fields)
        if verdicts[at] in (INFORMATIVE, LEAK) and not samples.get(at)
    }
    level = alpha * (len(claims) if fdr else 1) / len(fields)
    doubts = notice(survey, survey.target, claims, crosstab, level)
    shares = (figures[:, SCORE] / (entropy or np.inf)).clip(max=1)
    signed = np.where(figures[:, SIGN] < 0, -correlations, correlations) + 0.0
    measures = np.column_stack([figures[:, [SCORE, RAW, CHANCE]], shares]).tolist()
    rest = np.column_stack([figures[:, P_VALUE], signed, figures[:, ERROR]]).tolist()
    rows = {}
    for at, field in enumerate(fields):
        words, states = ("sampled", field.distinct) if samples.get(at) else found.describe(at, 0)
        (score, raw, chance, share), (p_value, correlation, error) = measures[at], rest[at]
        rows[field.name] = ColumnScore(
            field.name,
            score,
            raw,
            chance,
            share,
            states,
            words,
            p_value,
            DOUBTFUL if field.name in doubts else verdicts[at],
            correlation,
            error,
        )
    readings = {field.name: found.reading(at, 0) for at, field in enumerate(fields)}
    return Scores(survey, rows, readings, target, entropy, crosstab, doubts, related)


def _judge(
    fields: list[Field],
    survey: Survey,
    crosstab: Crosstab,
    correction: str,
    related: RelatedRows | None = None,
) -> Dependences:
    assert survey.target is not None
    pairs = np.column_stack([np.arange(len(fields)), np.full(len(fields), len(fields))])
    fields = [*fields, survey.target]
    count = one_by_one(readings_of(fields, raw_identifiers=True), crosstab)
    return judge_pairs(fields, pairs, count, correction, True, related.revise if related else None)


def _add_sample(figures: np.ndarray, cells: Cells, field: Field, correction: str) -> bool:
    """Add what the pooled values tell apart, from a sample of them, by the chain rule.

    That is done if they surely tell something, or for the plain information of an identifier.
    """
    assert field.sample is not None and field.values is not None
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
