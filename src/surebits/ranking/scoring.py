"""Score each column against the target, and say what that amounts to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surebits._kernels.stats.information import CHANCE, P_VALUE, RAW, SCORE
from surebits._kernels.stats.ladder import BEYOND, ERROR, SIGN
from surebits.counting.cells import Cells
from surebits.counting.pairs import Use
from surebits.schema.coders import Bins
from surebits.schema.fields import Field, Reading
from surebits.stats.dependence import SURE, Count, Dependences, judge_pairs, one_by_one, readings_of
from surebits.stats.doubts import Doubts, notice
from surebits.stats.information import as_correlation, assess, margin_entropy
from surebits.stats.related import RelatedRows
from surebits.stats.significance import FALSE_ALARMS, allowing_for_all
from surebits.support.lazy import Lazy
from surebits.support.threads import thread_count, thread_map
from surebits.table.crosstab import Crosstab, against_target, target_codes
from surebits.table.scan import Survey

GIVES_AWAY = 0.8  # of what a copy of the target would score beyond chance
NEAR_COPY = 0.98  # the correlation from which a column gives a quantity away
TABLES_A_TURN = 1024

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
        found = _judge(pair, np.arange(1), _counter(pair, self.crosstab), "chance")
        return bool(found.findings[0, P_VALUE] <= FALSE_ALARMS / 10 / len(self.rows))


def score_columns(
    survey: Survey, correction: str = "chance", alpha: float = FALSE_ALARMS, fdr: bool = False
) -> Scores:
    """Each column of a scan that had a target."""
    assert survey.target is not None
    names, crosstab = list(survey.fields), against_target(survey)
    fields, which, count = _stand_ins(survey, crosstab)
    related = RelatedRows.of(survey, readings_of([*fields, survey.target], raw_identifiers=False))
    found = _judge([*fields, survey.target], which, count, correction, related)
    figures, ladders = found.findings, found.ladders

    # Whole numbers are classes if any column tells clearly more of them as such.
    number, target = len(fields), survey.target.plain
    if (codes := survey.target.values) and codes in ladders.readings[number + 1 :]:
        as_codes = found.used[:, 1] == ladders.readings.index(codes)
        if (figures[as_codes, P_VALUE] <= SURE / len(names)).any():
            number, target = ladders.readings.index(codes), codes
    sampled = {
        at: fields[which[at]].distinct
        for at in np.flatnonzero(np.array([bool(f.sample) for f in fields])[which]).tolist()
        for field in [fields[which[at]]]
        if field.sample
        and len(field.sample.cells.x)
        and (field.identifier or not related)
        and _add_sample(figures[at], crosstab(field.sample, target), field, correction)
    }

    entropy, most = margin_entropy(target.masses), ladders.copy_scores([number])[0]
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
        return column if column.name == name else survey.fields[name].main, target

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
    rows = dict(zip(names, map(ColumnScore, names, *amounts, *judged), strict=True))
    readings = Lazy(names, lambda name: pair_of(name)[0].plain, {})
    return Scores(survey, rows, readings, target, entropy, crosstab, doubts, related)


def _stand_ins(survey: Survey, crosstab: Crosstab) -> tuple[list[Field], np.ndarray, Count]:
    """Fields; which of them stands for each column; and how their pairs with the target count.

    Columns of a block that have one margin differ only in their tables, so one stands for all.
    """
    target, wide = survey.target, survey.wide
    assert target is not None
    if not wide or target.alternatives or survey.dataset.roles.related or survey.dataset.given:
        fields = list(survey.fields.values())
        return fields, np.arange(len(fields)), _counter([*fields, target], crosstab)
    block, (examples, margins) = wide.block, wide.block.margins
    inside = np.array([name in block.places for name in survey.fields])
    names = np.array(list(survey.fields), object)
    fields = [survey.fields[name] for name in (*names[inside][examples], *names[~inside])]
    which = np.empty(len(names), np.int64)
    which[inside], which[~inside] = margins, np.arange(len(examples), len(fields))
    singly, y = _counter([*fields, target], crosstab), target_codes(wide, target.main)

    def count(pairs: np.ndarray, use: Use) -> None:
        own = pairs[:, 0] < len(examples)
        together, others = np.flatnonzero(own), np.flatnonzero(~own)

        def turn(start: int) -> None:
            some = together[span := slice(start, start + size)]
            use(some, pairs[some], block.tables(span, y))

        size = min(TABLES_A_TURN, len(together) // (2 * thread_count()) + 1)
        thread_map(turn, range(0, len(together), size))
        if len(others):
            singly(pairs[others], lambda at, *counted: use(others[at], *counted))

    return fields, which, count


def _counter(fields: list[Field], crosstab: Crosstab) -> Count:
    return one_by_one(readings_of(fields, raw_identifiers=True), crosstab)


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
