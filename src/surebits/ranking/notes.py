"""What a reader of scored columns should know, in plain words."""

from collections.abc import Mapping

from surebits.ranking.scoring import LEAK, Scored
from surebits.schema.coders import Bins
from surebits.schema.readings import MAX_CODES, Reading, describe
from surebits.schema.values import kind_of
from surebits.support.messages import listed
from surebits.table.scan import Survey


def notes_on(survey: Survey, scored: Mapping[str, Scored]) -> tuple[str, ...]:
    """How the table and the target were read, and which of these columns need care."""
    assert survey.target is not None
    return (*survey.notes, *_target_notes(survey.target, survey.rows), *_flags(scored))


def _target_notes(target: Reading, rows: float) -> list[str]:
    if isinstance(target.coder, Bins):
        return [
            f"The target is a quantity, so it was cut into {describe(target.coder)} of equal "
            "count. If its values are classes, name it as categorical."
        ]
    if target.coder.states == 1:
        return ["The target has only one value, so no column can tell anything about it."]
    if kind_of(target.coder.values) == "whole" and target.coder.states > MAX_CODES:
        return [
            f"The target's {target.coder.states:,} whole numbers were taken as classes. "
            "If they are a quantity, set a number of bins."
        ]
    if target.coder.states > rows / 2:
        return ["Most rows have a target value of their own, which leaves little to be learned."]
    return []


def _flags(scored: Mapping[str, Scored]) -> list[str]:
    notes = []
    if leaks := [name for name, column in scored.items() if column.verdict == LEAK]:
        notes.append(
            f"The target is all but given away by {listed(leaks)}: "
            "check what is known only after the outcome."
        )
    if ordered := [name for name, column in scored.items() if column.sorted_by_target]:
        notes.append(
            f"The row numbers in {listed(ordered)} follow the target. "
            "That shows only that the rows were sorted."
        )
    return notes
