"""What a reader of a selection should know, in plain words."""

from collections.abc import Sequence
from dataclasses import replace

from surebits.ranking.notes import notes_on
from surebits.ranking.scoring import DOUBTFUL, IDENTIFIER, LEAK, Scores
from surebits.selection.request import Request
from surebits.selection.result import ADDS_NOTHING, LIKELY, Pick
from surebits.support.messages import listed, plural


def notes_on_picks(rows: Sequence[Pick], scores: Scores, request: Request) -> tuple[str, ...]:
    """The ranking's notes, also on leaks that a pick hides, and why the selection ended."""
    odd = sorted(name for name, row in scores.rows.items() if row.verdict in (LEAK, IDENTIFIER))
    doubts, doubtful = scores.doubts, {row.name for row in rows if row.verdict == DOUBTFUL}
    if doubts.running:
        doubts = replace(doubts, running=doubts.running | (doubtful - doubts.copied))
    else:
        doubts = replace(doubts, copied=doubts.copied | doubtful)
    notes = [*notes_on(replace(scores, doubts=doubts), [*(row.name for row in rows), *odd])]
    required = request.names[: request.required]
    if barred := [n for n in odd if scores.rows[n].verdict == IDENTIFIER and n not in required]:
        notes.append(f"Identifiers are never picked: {listed(barred)}.")
    return (*notes, *_ending(rows, request))


def _ending(rows: Sequence[Pick], request: Request) -> list[str]:
    k, allowing, notes = request.k, f"allowing for {request.tested:,} being tested", []
    if rows and all(row.verdict in (LIKELY, ADDS_NOTHING) for row in rows):
        notes.append(f"No pick is sure, {allowing}, so all of them may be chance.")
    if k is not None and not request.only_sure:
        if len(rows) < k:
            notes.append(
                f"Only {plural(len(rows), 'column')} could be picked, not {k:,}: "
                "identifiers, constants and duplicates never are."
            )
    elif not rows:
        notes.append(f"No column tells more than chance, {allowing}.")
    elif len(rows) not in (k, len(request.names)):
        predicts = request.method == "forward" and not request.only_sure
        rest = (
            "is likely to help a prediction" if predicts else f"adds more than chance, {allowing}"
        )
        notes.append(f"No other column {rest}.")
    return notes
