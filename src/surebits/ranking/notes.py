"""What a reader of scored columns should know, in plain words."""

from collections.abc import Iterable

from surebits.ranking.leaks import leak_notes
from surebits.ranking.scoring import IDENTIFIER, LEAK, NOISE, Scores
from surebits.support.messages import listed
from surebits.table.notes import target_notes


def notes_on(scores: Scores, names: Iterable[str]) -> tuple[str, ...]:
    """How the table and the target were read, and which of these columns need care."""
    verdicts = {
        name: scores.rows[name].verdict for name in names if scores.rows[name].verdict != NOISE
    }
    notes = [*scores.survey.notes, *target_notes(scores.target)]
    if leaks := [name for name, verdict in verdicts.items() if verdict == LEAK]:
        notes.append(
            f"The target is all but given away by {listed(leaks)}: "
            "check what is known only after the outcome."
        )
    notes += leak_notes(scores, verdicts)
    identifiers = (name for name, verdict in verdicts.items() if verdict == IDENTIFIER)
    if ordered := list(filter(scores.follows_target, identifiers)):
        notes.append(
            f"The row numbers in {listed(ordered)} follow the target. "
            "That shows only that the rows were sorted."
        )
    return (*notes, *scores.doubts.notes(verdicts))
