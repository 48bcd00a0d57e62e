"""What the first rows say against taking all rows to be independent."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from surebits.schema.fields import Field
from surebits.stats.additions import Additions
from surebits.stats.copies import Copies, find_copies, lost_to_copies
from surebits.stats.runs import Claims, column_runs, likely_design, lost_to_runs
from surebits.support.messages import listed, quoted
from surebits.table.crosstab import Crosstab
from surebits.table.scan import Survey

LEADING_COLUMNS = 6  # of a matrix, that are checked for runs


@dataclass(frozen=True)
class Doubts:
    """The columns whose evidence may come only from rows that repeat, or that come in runs."""

    copies: Copies | None = None
    copied: frozenset[str] = frozenset()
    running: frozenset[str] = frozenset()
    likely: tuple[str | None, str | None] = (None, None)  # columns to group and to order by

    def __contains__(self, name: object) -> bool:
        return name in self.copied or name in self.running

    def notes(self, names: Collection[str]) -> list[str]:
        """What was noticed, and what that means for these columns."""
        notes = []
        if self.copies:
            copied = [name for name in names if name in self.copied]
            fails = f"With each counted once, {listed(copied)} could be luck. " if copied else ""
            notes.append(
                "Rows repeat far more often than their values explain, as after oversampling: "
                f"{self.copies.share:.0%} of the first {len(self.copies.sizes):,} are copies. "
                f"{fails}Leave copies out, or pass counts if each was really observed."
            )
        if running := [name for name in names if name in self.running]:
            group, time = (f" (perhaps {quoted(name)})" if name else "" for name in self.likely)
            notes.append(
                f"Neighbouring rows are alike, which alone could explain the evidence for "
                f"{listed(running)}. If rows belong together, pass grouped_by{group}; if they "
                f"follow time, pass ordered_by{time}."
            )
        return notes


def table_notes(survey: Survey, leading: Sequence[Field]) -> list[str]:
    """For a job with no target: whether rows repeat, or several of its leading columns run."""
    notes = Doubts(find_copies(survey)).notes(())
    running = [f.name for f in leading[:LEADING_COLUMNS] if column_runs(survey.dataset, f.main)]
    if len(running) > 1:
        notes.append(
            f"Neighbouring rows are alike in {listed(running)}. If rows belong together or follow "
            "time, p-values are too small: rank columns with grouped_by or ordered_by to check."
        )
    return notes


def notice(
    survey: Survey,
    target: Field,
    claims: Claims,
    crosstab: Crosstab,
    level: float,
    given: Additions | None = None,
) -> Doubts:
    """Check the columns that were found informative at ``level``, unless the design is known.

    With ``given``, the claims are of what each column adds to others.
    """
    if survey.dataset.roles.related:
        return Doubts()
    copies = find_copies(survey, target)
    copied = lost_to_copies(survey, copies, claims, crosstab, level, given) if copies else []
    rest = {name: claims[name] for name in claims if name not in copied} if copied else claims
    running = lost_to_runs(survey, target, rest, crosstab, level, given)
    likely = likely_design(survey) if running else (None, None)
    return Doubts(copies, frozenset(copied), frozenset(running), likely)
