"""Score each column under its best label-blind reading, and say what it amounts to."""

from typing import NamedTuple

from surebits.binning import BinCount
from surebits.measures import Information, assess, p_value
from surebits.measures.corrections import TIE
from surebits.sources.scan import Survey
from surebits.support.threads import columns_work, thread_map
from surebits.table.readings import (
    Reading,
    all_readings,
    as_categories,
    binned,
    describe,
    distinct_values,
    is_identifier,
    placeholders,
)
from surebits.table.summary import Profile

FALSE_ALARMS = 0.05  # the chance that any of the columns is called informative in error
REFINED_BELOW = 0.002  # p-values far above this and above the verdicts' level stay approximate
GIVES_AWAY = 0.8  # of the target's entropy, beyond chance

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


def score_columns(survey: Survey, correction: str, bins: BinCount) -> dict[str, Scored]:
    """Each column of a scan that had a target."""
    level = FALSE_ALARMS / len(survey.profiles)
    profiles = list(survey.profiles.values())
    cells = sum(len(profile.exact.cells.x) if profile.exact else 10**5 for profile in profiles)
    work = columns_work(3 * cells // len(profiles), len(profiles))

    def score(profile: Profile) -> Scored:
        if is_identifier(profile, survey.rows):
            return _identifier(profile, survey.rows, correction, bins, level)
        return _best(profile, all_readings(profile, survey.rows, bins), correction, level)

    return dict(zip(survey.profiles, thread_map(score, profiles, work), strict=True))


def _best(profile: Profile, readings: list[Reading], correction: str, level: float) -> Scored:
    """The reading that scores highest, with the p-value of the surest, times the readings tried."""
    found = [(reading, assess(reading.cells, correction)) for reading in readings]
    if profile.sampled and len(profile.sampled.sample.values):
        found.append((readings[-1], _with_sample(profile, found[-1][1], correction)))
    best = surest = 0
    for i, (_, information) in enumerate(found):
        best = i if information.score > found[best][1].score + TIE else best
        surest = i if information.p_value < found[surest][1].p_value else surest
    refine = max(level, REFINED_BELOW)
    chance_p = min(
        1.0, len(found) * p_value(found[surest][0].cells, found[surest][1], below=refine)
    )
    reading, information = found[best]
    verdict = INFORMATIVE if chance_p <= level else NOISE
    if profile.exact and profile.exact.cells.shape[0] == 1:
        verdict = CONSTANT
    elif verdict == INFORMATIVE and information.raw >= GIVES_AWAY * information.y_entropy:
        beyond_chance = max(assess(r.cells, "chance", test=False).score for r in readings)
        verdict = LEAK if beyond_chance >= GIVES_AWAY * information.y_entropy else verdict
    if best == len(readings):
        return Scored(reading, information, chance_p, verdict, "sampled", distinct_values(profile))
    return Scored(
        reading, information, chance_p, verdict, describe(reading.coder), reading.coder.states
    )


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


def _identifier(
    profile: Profile, rows: float, correction: str, bins: BinCount, level: float
) -> Scored:
    """An identifier is worth nothing, unless its gaps or placeholders tell something."""
    in_order = (
        profile.kind == "whole"
        and not profile.categorical
        and assess(binned(profile, bins).cells, "none").p_value <= level / 10
    )
    gaps = _best(profile._replace(sampled=None), [placeholders(profile, rows)], correction, level)
    if gaps.verdict in (INFORMATIVE, LEAK):
        return gaps
    whole = _best(profile, [as_categories(profile)], "none", 0.0)
    information = whole.information
    if correction != "none":
        information = information._replace(chance=information.raw, score=0.0)
    return whole._replace(
        information=information, p_value=1.0, verdict=IDENTIFIER, sorted_by_target=in_order
    )
