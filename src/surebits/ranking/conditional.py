"""Score each column by what it adds to some that are given."""

from dataclasses import replace

import numpy as np

from surebits.ranking.scoring import (
    CONSTANT,
    DOUBTFUL,
    IDENTIFIER,
    INFORMATIVE,
    LEAK,
    NOISE,
    Scores,
    score_columns,
)
from surebits.stats.doubts import notice
from surebits.stats.given import MISFIT, description, gap_notes, judge_given
from surebits.stats.information import as_correlation
from surebits.stats.significance import allowing_for_all
from surebits.support.messages import listed
from surebits.table.scan import Survey
from surebits.table.table import read_table


def score_given(survey: Survey, correction: str, alpha: float, fdr: bool) -> Scores:
    """As `score_columns`, for a dataset with given columns. It holds all the rows."""
    assert survey.target is not None
    fields = dict(survey.fields)
    given = [fields.pop(name) for name in survey.dataset.given]
    others = replace(survey, fields=fields, encoded=dict(survey.encoded))
    alone = score_columns(others, correction, alpha, fdr)
    columns = [*fields.values(), survey.target, *given]
    table = read_table(survey, [reading for field in columns for reading in field.readings])
    found = judge_given(
        table, list(fields.values()), survey.target, given, correction, alone.related
    )
    allowed = allowing_for_all(np.array([test.p_value for test, _, _ in found]), fdr)
    claims = {
        name: (x.finer or x, y.finer or y)
        for name, (_, x, y), p_value in zip(fields, found, allowed, strict=True)
        if p_value <= alpha
    }
    doubts = notice(others, survey.target, claims, alone.crosstab, alpha / len(fields))
    rows = {}
    for (test, reading, _), row, p_value in zip(found, alone.rows.values(), allowed, strict=True):
        sure = (
            DOUBTFUL
            if test.doubtful or row.name in doubts
            else LEAK
            if row.verdict == LEAK
            else INFORMATIVE
        )
        verdict = sure if p_value <= alpha else NOISE
        correlation = float(as_correlation(test.beyond, test.most))
        rows[row.name] = row._replace(
            score=test.score,
            information=test.raw,
            chance=test.chance,
            share=min(test.score / (alone.entropy or np.inf), 1.0),
            states=reading.coder.states,
            reading=description(reading, test.words),
            p_value=test.p_value,
            verdict=row.verdict if row.verdict in (IDENTIFIER, CONSTANT) else verdict,
            correlation=-correlation if test.sign < 0 < correlation else correlation,
            error=test.error,
        )
    notes = [f"Each score is what a column adds to {listed(survey.dataset.given)}."]
    if doubtful := sorted(
        name for name, row in rows.items() if row.verdict == DOUBTFUL and name not in doubts
    ):
        notes.append(f"Doubtful: {listed(doubtful)}. {MISFIT}.")
    notes = [*survey.notes, *notes, *gap_notes(given)]
    return replace(alone, survey=replace(others, notes=notes), rows=rows, doubts=doubts)
