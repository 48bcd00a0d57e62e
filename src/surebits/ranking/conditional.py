"""Score each column by what it adds to some that are given."""

from dataclasses import replace
from itertools import compress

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
from surebits.stats.additions import MISFIT, Additions
from surebits.stats.doubts import notice
from surebits.stats.given import description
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
    design = alone.related.design if alone.related else None
    added = Additions(table, list(fields.values()), survey.target, given, correction, design)
    found = [added.found[name] for name in fields]
    sure = allowing_for_all(np.array([one.test.p_value for one in found]), fdr) <= alpha
    claims = {x.name: (x.finer or x, y.finer or y) for _, x, y, _ in compress(found, sure)}
    level = alpha * (len(claims) if fdr else 1) / len(fields)
    doubts = notice(survey, survey.target, claims, alone.crosstab, level, added)
    rows = {}
    for (test, reading, *_), row in zip(found, alone.rows.values(), strict=True):
        words, states = description(reading, test.words), reading.coder.states
        if row.verdict in (IDENTIFIER, CONSTANT):
            verdict, words, states = row.verdict, row.reading, row.states
        elif row.name not in claims:
            verdict = NOISE
        elif test.doubtful or row.name in doubts:
            verdict = DOUBTFUL
        else:
            verdict = LEAK if row.verdict == LEAK else INFORMATIVE
        correlation = float(as_correlation(test.beyond, test.most))
        rows[row.name] = row._replace(
            score=test.score,
            information=test.raw,
            chance=test.chance,
            share=min(test.score / (alone.entropy or np.inf), 1.0),
            states=states,
            reading=words,
            p_value=test.p_value,
            verdict=verdict,
            correlation=-correlation if test.sign < 0 < correlation else correlation,
            error=test.error,
        )
    notes = []
    if doubtful := sorted(
        name for name, row in rows.items() if row.verdict == DOUBTFUL and name not in doubts
    ):
        notes.append(f"Doubtful: {listed(doubtful)}. {MISFIT}.")
    notes = [*survey.notes, *notes, *added.notes()]
    return replace(alone, survey=replace(others, notes=notes), rows=rows, doubts=doubts)
