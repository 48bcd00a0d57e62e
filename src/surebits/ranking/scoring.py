"""Score each column under its best label-blind reading, and say what it amounts to."""

from typing import NamedTuple

import numpy as np

from surebits.counting.cells import Cells
from surebits.counting.codes import Codes
from surebits.counting.weights import RowWeights
from surebits.schema.binning import BinCount
from surebits.schema.coders import Bins
from surebits.schema.readings import (
    Reading,
    all_readings,
    as_categories,
    binned,
    describe,
    distinct_values,
    is_identifier,
    placeholders,
)
from surebits.schema.summary import Profile
from surebits.schema.tally import Tally
from surebits.stats import FALSE_ALARMS, Information, assess, count_within, p_value
from surebits.stats.information import TIE
from surebits.support.threads import columns_work, thread_map
from surebits.table.scan import Survey

REFINED_BELOW = 0.002  # p-values far above this and above the verdicts' level stay approximate
WITHIN_BINS = 0.001  # the p-value below which a quantity's values tell more than its bins
GIVES_AWAY = 0.8  # of what a copy of the target would score beyond chance

INFORMATIVE, NOISE, IDENTIFIER, CONSTANT = "informative", "noise", "identifier", "constant"
LEAK = "gives the target away"


class Scored(NamedTuple):
    """A column's best reading, and what it tells of the target in bits a row."""

    reading: Reading
    information: Information
    p_value: float  # allows for the readings tried, but not for the other columns
    verdict: str
    described: str  # the reading in a few words
    states: int
    sorted_by_target: bool = False  # an identifier whose order follows the target
    rival: "tuple[Scored, Tally] | None" = None  # the bins that categories beat; the exact counts

    def simplified(self) -> "Scored":
        """The column in bins, unless the values within a bin tell more than chance would."""
        if self.rival is None:
            return self
        in_bins, exact = self.rival
        coder, (x, y, totals, (_, width)) = in_bins.reading.coder, exact.cells
        bins = np.append(coder.encode(exact.values).astype(np.int32), np.int32(coder.states - 1))
        cells, strata = count_within(
            Codes(x, len(bins)), Codes(y, width), Codes(bins[x], coder.states), RowWeights(totals)
        )
        return self if assess(cells, "none", strata).p_value < WITHIN_BINS else in_bins


class _Rules(NamedTuple):
    """What every column of one ranking is judged by."""

    correction: str
    bins: BinCount
    rows: float
    level: float  # the p-value up to which a column is informative
    leak: float  # the bits beyond chance from which it gives the target away


def score_columns(survey: Survey, correction: str, bins: BinCount) -> dict[str, Scored]:
    """Each column of a scan that had a target."""
    assert survey.target is not None
    classes = survey.target.cells
    copy = Cells(classes.x, classes.x, classes.totals, (classes.shape[0],) * 2)
    leak = GIVES_AWAY * assess(copy, "chance", test=False).score
    rules = _Rules(correction, bins, survey.rows, FALSE_ALARMS / len(survey.profiles), leak)

    def score(profile: Profile) -> Scored:
        if is_identifier(profile, survey.rows):
            return _identifier(profile, rules)
        return _best(profile, all_readings(profile, survey.rows, bins), rules)

    profiles = list(survey.profiles.values())
    cells = sum(len(profile.exact.cells.x) if profile.exact else 10**5 for profile in profiles)
    work = columns_work(3 * cells // len(profiles), len(profiles))
    return dict(zip(survey.profiles, thread_map(score, profiles, work), strict=True))


def _best(profile: Profile, readings: list[Reading], rules: _Rules) -> Scored:
    """The reading that scores highest, with the p-value of the surest, times the readings tried."""
    found = [(reading, assess(reading.cells, rules.correction)) for reading in readings]
    if profile.sampled and len(profile.sampled.sample.values):
        found.append((readings[-1], _with_sample(profile, found[-1][1], rules.correction)))
    best = 0
    for i, (_, information) in enumerate(found):
        best = i if information.score > found[best][1].score + TIE else best
    surest, evidence = min(found, key=lambda pair: pair[1].p_value)
    chance_p = p_value(surest.cells, evidence, below=max(rules.level, REFINED_BELOW))
    chance_p = min(1.0, len(found) * chance_p)

    if profile.exact and profile.exact.cells.shape[0] == 1:
        verdict = CONSTANT
    elif chance_p > rules.level:
        verdict = NOISE
    else:
        close = (reading for reading, information in found if information.raw >= rules.leak)
        leaks = any(assess(r.cells, "chance", test=False).score >= rules.leak for r in close)
        verdict = LEAK if leaks else INFORMATIVE

    def scored(reading: Reading, information: Information) -> Scored:
        coder = reading.coder
        return Scored(reading, information, chance_p, verdict, describe(coder), coder.states)

    column = scored(*found[best])
    if best == len(readings):
        column = column._replace(described="sampled", states=distinct_values(profile))
    if best and profile.exact and isinstance(readings[0].coder, Bins):
        column = column._replace(rival=(scored(*found[0]), profile.exact))
    return column


def _with_sample(profile: Profile, pooled: Information, correction: str) -> Information:
    """Add what the pooled values tell apart, from a sample of them, by the chain rule."""
    assert profile.sampled is not None
    common, others, sample, _ = profile.sampled
    share = others.cells.mass.sum() / (others.cells.mass.sum() + common.cells.mass.sum())
    within = assess(sample.cells, correction)
    return pooled._replace(
        raw=pooled.raw + share * within.raw,
        chance=pooled.chance + share * within.chance,
        score=pooled.score + share * within.score,
        p_value=within.p_value,
        rough=False,
    )


def _identifier(profile: Profile, rules: _Rules) -> Scored:
    """An identifier is worth nothing, unless its gaps or placeholders tell something."""
    gaps = _best(profile._replace(sampled=None), [placeholders(profile, rules.rows)], rules)
    if gaps.verdict in (INFORMATIVE, LEAK):
        return gaps
    in_order = (
        profile.kind == "whole"
        and not profile.categorical
        and assess(binned(profile, rules.bins).cells, "none").p_value <= rules.level / 10
    )
    correction = "none" if rules.correction == "chance" else rules.correction
    whole = _best(profile, [as_categories(profile)], rules._replace(correction=correction))
    information = whole.information
    if rules.correction == "chance":  # its few repeats would leave a trace
        information = information._replace(chance=information.raw, score=0.0)
    return whole._replace(
        information=information, p_value=1.0, verdict=IDENTIFIER, sorted_by_target=in_order
    )
